"""The values of a formula's expressions.

Sums, products and powers are exact. The value of a logarithm, exp or sqrt is the float nearest to
the true value at the exact argument. So is a quotient by a column, once the arithmetic around it is
done: kept exact, each row would bring a new denominator, and the sums would grow with the rows.
"""

import operator
from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from reference.data.columns import Column, Floats, Levels, Numbers, Rationals, Table
from reference.data.deferred import cells_of
from reference.errors import InputError, LimitError
from reference.exact.integers import (
    IndexArray,
    Mask,
)
from reference.linear.model_formula.arithmetic import Quotients, constant, finite, indicator
from reference.linear.model_formula.factors import (
    COMPARISONS,
    CONDITIONS,
    FUNCTIONS,
    Expression,
    Factor,
    Operation,
    columns_of,
    parts_of,
)
from reference.linear.model_formula.functions import function_of

UNLEARNED = "must first see all the rows, which one pass over chunks cannot do; use fit_formula"

_RELATIONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne


def values_of(factor: Factor, table: Table, rows: IndexArray | None = None) -> Numbers:
    """The value of a factor's expression in each row, or in some, that have no missing value."""
    columns = {
        name: table.columns[table.names.index(name)] for name in columns_of(factor.expression)
    }
    if rows is not None:
        columns = {name: column.take(rows) for name, column in columns.items()}
    try:
        return _evaluate(factor.expression, columns, table.n_rows if rows is None else len(rows))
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


def _evaluate(expression: Expression, columns: Mapping[str, Column], n_rows: int) -> Numbers:
    value = _exact(expression, columns, n_rows)
    return value.above if value.below is None else finite(value.rounded())


def is_rounded(expression: Expression) -> bool:
    """Whether the expression has a function in it, or divides by a column."""
    if not isinstance(expression, Operation):
        return False
    first, last = expression.operands[0], expression.operands[-1]
    is_negative_power = expression.name == "^" and isinstance(last, Fraction) and last < 0
    divisor = last if expression.name == "/" else first if is_negative_power else Fraction(1)
    if expression.name in FUNCTIONS or columns_of(divisor):
        return True
    return any(map(is_rounded, expression.operands))


def _exact(expression: Expression, columns: Mapping[str, Column], n_rows: int) -> Quotients:
    if isinstance(expression, str):
        if isinstance(column := booleans_as_numbers(columns[expression]), Levels):
            raise InputError(f"needs numbers, but {expression!r} holds levels")
        return Quotients(column)
    if isinstance(expression, Fraction):
        return Quotients(constant(expression, n_rows))
    if expression.name in CONDITIONS:
        return Quotients(indicator(_holds(expression, columns, n_rows)))
    first, *others = expression.operands
    left = _exact(first, columns, n_rows)
    if expression.name in FUNCTIONS:
        return Quotients(function_of(expression.name, left))
    if expression.name == "abs":
        return abs(left)
    match expression.name, others:
        case _, []:
            raise InputError(UNLEARNED)
        case _, [Fraction() as mean, Fraction() as divisor]:
            return left.line(-mean / divisor, 1 / divisor)
        case "^", [Fraction() as exponent]:
            base = left.inverse(not columns_of(first)) if exponent < 0 else left
            return base.power(abs(int(exponent)))
    right = _exact(second := others[0], columns, n_rows)
    if expression.name in ("+", "-"):
        return left.plus(right, 1 if expression.name == "+" else -1)
    return left.times(right if expression.name == "*" else right.inverse(not columns_of(second)))


def _holds(condition: Operation, columns: Mapping[str, Column], n_rows: int) -> Mask:
    """Floats are compared as floats, so that the cell 0.1 is not above the constant 0.1."""
    if condition.name == "is":
        if not isinstance(column := columns[str(condition.operands[0])], Levels):
            raise InputError("compares numbers with text; leave out the quotes")
        return np.array([str(x) == condition.level for x in column.levels], bool)[column.codes]
    sides = [_exact(operand, columns, n_rows) for operand in condition.operands]
    if condition.name not in COMPARISONS:
        truths = np.array([cells_of(side.above) != 0 for side in sides])
        return np.asarray(truths.all(axis=0) if condition.name == "&" else truths.any(axis=0))
    types: set[str] = {
        c.source for c in map(columns.get, columns_of(condition)) if isinstance(c, Floats)
    }
    types |= {"float64" for part in parts_of(condition) if getattr(part, "name", "") in FUNCTIONS}
    relation = _RELATIONS[COMPARISONS.index(condition.name)]
    if not types:
        return np.asarray(relation(sides[0].plus(sides[1], -1).integers()[0], 0), dtype=bool)
    narrowest = next((name for name in ("float16", "float32") if name in types), "float64")
    with np.errstate(over="ignore"):
        return np.asarray(relation(*(s.rounded().astype(narrowest) for s in sides)))
