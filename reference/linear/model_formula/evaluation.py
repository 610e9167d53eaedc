"""The values of a formula's expressions.

Sums, products and powers are exact. The value of a logarithm, exp or sqrt is the float nearest to
the true value at the exact argument. So is a quotient by a column, once the arithmetic around it is
done: kept exact, each row would bring a new denominator, and the sums would grow with the rows.
"""

import math
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce

import numpy as np
from flint import arb, fmpq

from reference.data.cells import objects
from reference.data.columns import Column, Floats, Levels, Numbers, Products, Rationals, Table
from reference.errors import InputError, LimitError
from reference.exact.balls import FIRST_PRECISION, decided, refine, working_precision
from reference.exact.double_word import DoubleWord
from reference.exact.integers import (
    PRECISION,
    FloatArray,
    IndexArray,
    Integers,
    Mask,
    magnitude,
    narrowed,
    nearest_each,
)
from reference.exact.rounding import TO_FLOAT
from reference.linear.model_formula.factors import (
    COMPARISONS,
    CONDITIONS,
    FUNCTIONS,
    STANDARDISING,
    Expression,
    Factor,
    Operation,
    columns_of,
    parts_of,
)
from reference.linear.terms import MAX_POWER_BITS

UNLEARNED = "must first see all the rows, which one pass over chunks cannot do; use fit_formula"

_MOST_FACTORS = 4
"""Of a product that is kept as its factors."""

_EXP_RANGE = 800
"""Beyond ±800, exp(x) rounds to infinity or to zero."""

_RELATIONS = operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne
_BASES = {"log10": 10, "log2": 2}

_SHORT_BITS = 10
"""With fewer, a logarithm's series needs more terms. With more, its table needs more entries."""


@dataclass(frozen=True)
class _Quotients:
    """Python integers over Python integers. A single denominator is shared by all rows."""

    above: Integers
    below: Integers | int

    @property
    def bits(self) -> int:
        return max(magnitude(self.above), magnitude(np.asarray(self.below))).bit_length()

    def times(self, other: "_Quotients") -> "_Quotients":
        require_short(self.bits + other.bits)
        return _Quotients(self.above * other.above, self.below * other.below)

    def plus(self, other: "_Quotients", sign: int) -> "_Quotients":
        require_short(self.bits + other.bits)
        above = self.above * other.below + sign * other.above * self.below
        return _Quotients(above, self.below * other.below)

    def power(self, exponent: int) -> "_Quotients":
        require_short(self.bits * exponent)
        return _Quotients(self.above**exponent, self.below**exponent)

    def inverse(self, is_constant: bool) -> "_Quotients":
        _refuse(self.above == 0, "divides by zero")
        above, below = np.sign(self.above) * self.below, abs(self.above)
        return _Quotients(above, int(below.max(initial=1)) if is_constant else below)

    def rationals(self, rows: IndexArray) -> Iterable[tuple[int, int]]:
        below = np.broadcast_to(np.asarray(self.below, dtype=object), self.above.shape)
        return zip(self.above[rows].tolist(), below[rows].tolist(), strict=True)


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


def total(first: Numbers, second: Numbers, sign: int) -> Numbers:
    """first + sign · second, exactly."""
    return _column(_quotients(first).plus(_quotients(second), sign))


def _evaluate(expression: Expression, columns: Mapping[str, Column], n_rows: int) -> Numbers:
    if isinstance(expression, str):
        if isinstance(column := booleans_as_numbers(columns[expression]), Levels):
            raise InputError(f"needs numbers, but {expression!r} holds levels")
        return column
    value: _Quotients | FloatArray
    if isinstance(expression, Operation) and expression.name in FUNCTIONS:
        value = _function(expression, columns, n_rows)
    elif not isinstance((value := _exact(expression, columns, n_rows)).below, int):
        value = finite(nearest_each(value.above, value.below))
    return _column(value) if isinstance(value, _Quotients) else Floats(value)


def product(factors: list[Numbers], rows: Mask | None = None) -> Numbers:
    """The exact product of columns, and zero outside the given rows."""
    first, *others = factors
    if rows is not None and isinstance(first, Floats):
        first = replace(first, values=np.where(rows, first.values, 0.0))
    elif rows is not None:
        first = replace(exact := first.exact(), numerators=np.where(rows, exact.numerators, 0))
    return reduce(_times, others, first)


def power(column: Numbers, exponent: int) -> Numbers:
    return column if exponent == 1 else _column(_quotients(column).power(exponent))


def _times(left: Numbers, right: Numbers) -> Numbers:
    """A product with floats stays as its factors, and short integers need no Python integers."""
    if _n_factors(left) + _n_factors(right) > _MOST_FACTORS:
        return _column(_quotients(left).times(_quotients(right)))
    if type(left) is Rationals and type(right) is Rationals:
        numerators = narrowed(left.numerators, magnitude(right.numerators)) * right.numerators
        return Rationals(numerators, left.denominator * right.denominator, left.missing)
    return Products(left, right)


def _n_factors(column: Numbers) -> int:
    """A column of long numbers counts as too many, so that the limit on their length is checked."""
    if isinstance(column, Products):
        return _n_factors(column.left) + _n_factors(column.right)
    is_short = isinstance(column, Floats) or (
        column.numerators.dtype != object and column.denominator.bit_length() <= 2 * PRECISION
    )
    return 1 if is_short else _MOST_FACTORS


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


def _exact(expression: Expression, columns: Mapping[str, Column], n_rows: int) -> _Quotients:
    if isinstance(expression, str):
        return _quotients(_evaluate(expression, columns, n_rows))
    if isinstance(expression, Fraction):
        numerators = np.full(n_rows, expression.numerator, dtype=object)
        return _Quotients(numerators, expression.denominator)
    if expression.name in FUNCTIONS:
        return _quotients(Floats(_function(expression, columns, n_rows)))
    if expression.name in CONDITIONS:
        return _Quotients(_holds(expression, columns, n_rows).astype(int).astype(object), 1)
    first, *others = expression.operands
    if expression.name in STANDARDISING:
        if not others:
            raise InputError(UNLEARNED)
        centred = Operation("-", (first, others[0]))
        return _exact(Operation("/", (centred, others[1])), columns, n_rows)
    left = _exact(first, columns, n_rows)
    if expression.name == "abs":
        return replace(left, above=abs(left.above))
    (second,) = others
    if expression.name == "^" and isinstance(second, Fraction):
        base = left.inverse(not columns_of(first)) if second < 0 else left
        return base.power(abs(int(second)))
    right = _exact(second, columns, n_rows)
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
        truths = np.array([side.above != 0 for side in sides])
        return np.asarray(truths.all(axis=0) if condition.name == "&" else truths.any(axis=0))
    types: set[str] = {
        c.source for c in map(columns.get, columns_of(condition)) if isinstance(c, Floats)
    }
    types |= {"float64" for part in parts_of(condition) if getattr(part, "name", "") in FUNCTIONS}
    relation = _RELATIONS[COMPARISONS.index(condition.name)]
    if not types:
        return np.asarray(relation(sides[0].plus(sides[1], -1).above, 0), dtype=bool)
    narrowest = next((name for name in ("float16", "float32") if name in types), "float64")
    with np.errstate(over="ignore"):
        return np.asarray(
            relation(*(nearest_each(s.above, s.below).astype(narrowest) for s in sides))
        )


def _function(call: Operation, columns: Mapping[str, Column], n_rows: int) -> FloatArray:
    """Double words decide nearly every logarithm and root, and balls decide the rest."""
    argument, base = _exact(call.operands[0], columns, n_rows), _BASES.get(call.name)
    if call.name.startswith("log"):
        least = -argument.below if call.name == "log1p" else 0
        _refuse(argument.above <= least, "takes the log of a number that is not positive")
    if call.name == "sqrt":
        _refuse(argument.above < 0, "takes the square root of a negative number")

    def on_ball(x: arb) -> arb:
        ball: arb = x.log() / arb(base).log() if base else getattr(x, call.name)()
        return ball

    @cache
    def nearest(above: int, below: int) -> float:
        x = fmpq(above, below)
        if call.name == "exp" and abs(x) > _EXP_RANGE:
            return math.inf if x > 0 else 0.0
        if (value := decided(on_ball(arb(x)))) is not None:
            return value
        if call.name == "sqrt":  # only a root can lie just between two floats
            return TO_FLOAT.exact_root(x)
        return refine(lambda: decided(on_ball(arb(x))))

    with working_precision(FIRST_PRECISION):
        values = _first_attempt(call.name, argument)
        left = np.flatnonzero(np.isnan(values))
        values[left] = [nearest(*ratio) for ratio in argument.rationals(left)]
    return finite(values)


@np.errstate(all="ignore")
def _first_attempt(name: str, argument: _Quotients) -> FloatArray:
    """NaN where the rounding stays open, or where floats do not hold the argument's two integers.

    For any c > 0 and s = (x − c)/(x + c), log x = log c + 2(s + s³/3 + s⁵/5 + …). With c the first
    bits of x, few logarithms are needed, and s is so small that the terms left out are below |s|⁷.
    """
    if name == "exp":
        return np.full(len(argument.above), np.nan)
    integers = argument.above + argument.below * (name == "log1p"), objects([0]) + argument.below
    above, below = (np.where((f := nearest_each(n, 1)) == n, f, np.nan) for n in integers)
    x = DoubleWord.exact(above) / DoubleWord.exact(below)
    if name == "sqrt":
        return x.sqrt().rounded()
    significands, exponents = np.frexp(np.where((x.high > 0) & (x.high < np.inf), x.high, 1))
    short = np.ldexp(np.rint(significands * 2**_SHORT_BITS), exponents - _SHORT_BITS)
    distinct, which = np.unique(short, return_inverse=True)
    s = (x - DoubleWord.exact(short)) / (x + DoubleWord.exact(short))
    square, factors = s * s, DoubleWord.of([fmpq(2, 3), fmpq(2, 5)])
    series = s * (2 + square * (factors[0] + square * factors[1]))
    series = replace(series, radius=series.radius + (abs(s.high) + s.radius) ** 7)
    logarithm = DoubleWord.of([arb(c).log() for c in distinct.tolist()])[which] + series
    if name in _BASES:
        logarithm *= DoubleWord.of([1 / arb(_BASES[name]).log()])
    return logarithm.rounded()


def _quotients(column: Numbers) -> _Quotients:
    exact = column.exact()
    return _Quotients(exact.numerators.astype(object), exact.denominator)


def _column(value: _Quotients) -> Rationals:
    assert isinstance(value.below, int)
    return Rationals(narrowed(value.above), value.below, np.zeros(len(value.above), dtype=bool))


def finite(values: FloatArray) -> FloatArray:
    _refuse(np.isinf(values), "is too large for a float")
    return values


def _refuse(rows: Mask, cause: str) -> None:
    for row in np.flatnonzero(rows)[:1]:
        raise InputError(cause, row=row)


def require_short(bits: int) -> None:
    if bits > MAX_POWER_BITS:
        raise LimitError(
            f"the formula's exact products are past the limit of {MAX_POWER_BITS:,} bits"
        )
