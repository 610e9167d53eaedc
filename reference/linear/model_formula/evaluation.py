"""The values of a formula's expressions.

Sums, products and powers are exact. The value of a logarithm, exp or sqrt is the float nearest to
the true value at the exact argument. So is a quotient by a column, once the arithmetic around it is
done: kept exact, each row would bring a new denominator, and the sums would grow with the rows.
"""

from fractions import Fraction

import numpy as np

from reference.data.columns import Column, Floats, Levels, Numbers, Rationals, Table
from reference.data.deferred import cells_of
from reference.errors import InputError, LimitError
from reference.exact.integers import (
    IndexArray,
    Mask,
)
from reference.linear.model_formula.arithmetic import Quotients, finite
from reference.linear.model_formula.factors import (
    COMPARISONS,
    CONDITIONS,
    FUNCTIONS,
    Basis,
    Expression,
    Factor,
    Operation,
    columns_of,
    parts_of,
)
from reference.linear.model_formula.functions import function_of


def values_of(factor: Factor, table: Table, rows: IndexArray | None = None) -> Numbers:
    """The value of a factor's expression in each row, or in some, that have no missing value."""
    try:
        value = _exact(factor.expression, table if rows is None else table.take(rows))
        return value.above if value.below is None else finite(value.rounded())
    except LimitError:
        raise
    except InputError as error:
        if error.row is None:
            raise InputError(f"the formula's {factor.text} {error}") from None
        row = error.row if rows is None else rows[error.row]
        raise InputError(f"{factor.text} {error.problem}", row=row) from None


def booleans_as_numbers(column: Column) -> Column:
    """The levels False and True as 0 and 1. Any other column as it is."""
    if isinstance(column, Levels) and all(isinstance(level, bool) for level in column.levels):
        return Rationals(np.array([*column.levels, 0], np.int64)[column.codes], 1, column.missing)
    return column


def is_rounded(expression: Expression) -> bool:
    """Whether the expression has a function in it, or divides by a column."""
    match expression:
        case Operation("/", [_, divisor]) if columns_of(divisor):
            return True
        case Operation("^", [base, Fraction() as power]) if power < 0 and columns_of(base):
            return True
        case Operation(name, operands):
            return name in FUNCTIONS or any(map(is_rounded, operands))
    return False


def _exact(expression: Expression, table: Table) -> Quotients:
    if isinstance(expression, Fraction):
        return Quotients(Rationals.constant(expression, table.n_rows))
    if isinstance(expression, str):
        if isinstance(column := booleans_as_numbers(table.column(expression)), Levels):
            raise InputError(f"needs numbers, but {expression!r} holds levels")
        return Quotients(column)
    if expression.name in CONDITIONS:
        return Quotients(Rationals.indicator(_holds(expression, table)))
    x, *others = (_exact(operand, table) for operand in expression.operands)
    match expression:
        case Basis(learned=()):
            raise InputError(
                "must first see all the rows, which one pass over chunks cannot do; use fit_formula"
            )
        case Basis("center" | "scale", learned=[mean, divisor]):
            return x.line(-mean / divisor, 1 / divisor)
        case Basis():  # `Pieces` makes its columns of this.
            return x
        case Operation("+" | "-" as sign):
            return x.plus(others[0], 1 if sign == "+" else -1)
        case Operation("*"):
            return x.times(others[0])
        case Operation("/", [_, below]):
            return x.times(others[0].inverse(not columns_of(below)))
        case Operation("^", [base, Fraction() as power]):
            return (x.inverse(not columns_of(base)) if power < 0 else x).power(abs(int(power)))
    return abs(x) if expression.name == "abs" else Quotients(function_of(expression.name, x))


def _holds(condition: Operation, table: Table) -> Mask:
    """Floats are compared as floats, so that the cell 0.1 is not above the constant 0.1."""
    if condition.name == "is":
        if not isinstance(column := table.column(str(condition.operands[0])), Levels):
            raise InputError("compares numbers with text; leave out the quotes")
        return np.array([str(x) == condition.level for x in column.levels], bool)[column.codes]
    sides = [_exact(operand, table) for operand in condition.operands]
    if (relation := COMPARISONS.get(condition.name)) is None:
        truths = np.array([cells_of(side.above) != 0 for side in sides])
        return np.asarray(truths.all(axis=0) if condition.name == "&" else truths.any(axis=0))
    types: set[str] = {
        c.source for c in map(table.column, columns_of(condition)) if isinstance(c, Floats)
    }
    types |= {"float64" for part in parts_of(condition) if getattr(part, "name", "") in FUNCTIONS}
    if not types:
        return np.asarray(relation(sides[0].plus(sides[1], -1).integers()[0], 0), dtype=bool)
    narrowest = next((name for name in ("float16", "float32") if name in types), "float64")
    with np.errstate(over="ignore"):
        return np.asarray(relation(*(s.rounded().astype(narrowest) for s in sides)))
