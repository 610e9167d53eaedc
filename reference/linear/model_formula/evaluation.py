"""The values of a formula's expressions.

Sums, products and powers are exact. The value of log, exp or sqrt is the float nearest to the true
value at the exact argument. So is a quotient by a column, once the arithmetic around it is done:
kept exact, each row would bring a new denominator, and the sums would grow with the rows.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

import numpy as np
from flint import arb, fmpq

from reference.data.columns import Floats, Numbers, Rationals
from reference.errors import InputError, LimitError
from reference.exact.balls import FIRST_PRECISION, decided, refine, working_precision
from reference.exact.integers import FloatArray, Integers, Mask, magnitude, narrowed, nearest_each
from reference.exact.rounding import TO_FLOAT
from reference.linear.model_formula.factors import FUNCTIONS, Expression, Operation, columns_of
from reference.linear.terms import MAX_POWER_BITS

_EXP_RANGE = 800
"""Beyond ±800, exp(x) rounds to infinity or to zero."""


@dataclass(frozen=True)
class _Quotients:
    """Python integers over Python integers. A single denominator is shared by all rows."""

    above: Integers
    below: Integers | int

    @property
    def bits(self) -> int:
        return max(magnitude(self.above), magnitude(np.asarray(self.below))).bit_length()

    def times(self, other: "_Quotients") -> "_Quotients":
        _require_short(self.bits + other.bits)
        return _Quotients(self.above * other.above, self.below * other.below)

    def plus(self, other: "_Quotients", sign: int) -> "_Quotients":
        _require_short(self.bits + other.bits)
        above = self.above * other.below + sign * other.above * self.below
        return _Quotients(above, self.below * other.below)

    def power(self, exponent: int) -> "_Quotients":
        _require_short(self.bits * exponent)
        return _Quotients(self.above**exponent, self.below**exponent)

    def inverse(self, is_constant: bool) -> "_Quotients":
        _refuse(self.above == 0, "divides by zero")
        above, below = np.sign(self.above) * self.below, abs(self.above)
        return _Quotients(above, int(below.max(initial=1)) if is_constant else below)

    def rationals(self) -> Iterable[tuple[int, int]]:
        below = np.broadcast_to(np.asarray(self.below, dtype=object), self.above.shape)
        return zip(self.above.tolist(), below.tolist(), strict=True)


def evaluate(expression: Expression, columns: Mapping[str, Numbers], n_rows: int) -> Numbers:
    """The expression's value in each row. The columns have no missing value."""
    if isinstance(expression, str):
        return columns[expression]
    value: _Quotients | FloatArray
    if isinstance(expression, Operation) and expression.name in FUNCTIONS:
        value = _function(expression, columns, n_rows)
    elif not isinstance((value := _exact(expression, columns, n_rows)).below, int):
        value = _finite(nearest_each(value.above, value.below))
    return _column(value) if isinstance(value, _Quotients) else Floats(value)


def product(factors: list[Numbers], rows: Mask | None = None) -> Numbers:
    """The exact product of columns, and zero outside the given rows."""
    column = factors[0]
    if len(factors) > 1:
        value = _quotients(column)
        for factor in factors[1:]:
            value = value.times(_quotients(factor))
        column = _column(value)
    if rows is None:
        return column
    if isinstance(column, Floats):
        return replace(column, values=np.where(rows, column.values, 0.0))
    return replace(column, numerators=np.where(rows, column.numerators, 0))


def power(column: Numbers, exponent: int) -> Numbers:
    return column if exponent == 1 else _column(_quotients(column).power(exponent))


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


def _exact(expression: Expression, columns: Mapping[str, Numbers], n_rows: int) -> _Quotients:
    if isinstance(expression, str):
        return _quotients(columns[expression])
    if isinstance(expression, Fraction):
        numerators = np.full(n_rows, expression.numerator, dtype=object)
        return _Quotients(numerators, expression.denominator)
    if expression.name in FUNCTIONS:
        return _quotients(Floats(_function(expression, columns, n_rows)))
    first, second = expression.operands
    left = _exact(first, columns, n_rows)
    if expression.name == "^" and isinstance(second, Fraction):
        base = left.inverse(not columns_of(first)) if second < 0 else left
        return base.power(abs(int(second)))
    right = _exact(second, columns, n_rows)
    if expression.name in ("+", "-"):
        return left.plus(right, 1 if expression.name == "+" else -1)
    return left.times(right if expression.name == "*" else right.inverse(not columns_of(second)))


def _function(call: Operation, columns: Mapping[str, Numbers], n_rows: int) -> FloatArray:
    """Each value is enclosed in a ball, which nearly always decides its rounding at once."""
    argument = _exact(call.operands[0], columns, n_rows)
    if call.name == "log":
        _refuse(argument.above <= 0, "takes the log of a number that is not positive")
    if call.name == "sqrt":
        _refuse(argument.above < 0, "takes the square root of a negative number")
    on_ball: Callable[[arb], arb] = getattr(arb, call.name)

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
        return _finite(np.array([nearest(*ratio) for ratio in argument.rationals()], dtype=float))


def _quotients(column: Numbers) -> _Quotients:
    exact = column.exact()
    return _Quotients(exact.numerators.astype(object), exact.denominator)


def _column(value: _Quotients) -> Rationals:
    assert isinstance(value.below, int)
    return Rationals(narrowed(value.above), value.below, np.zeros(len(value.above), dtype=bool))


def _finite(values: FloatArray) -> FloatArray:
    _refuse(np.isinf(values), "is too large for a float")
    return values


def _refuse(rows: Mask, cause: str) -> None:
    for row in np.flatnonzero(rows)[:1]:
        raise InputError(cause, row=row)


def _require_short(bits: int) -> None:
    if bits > MAX_POWER_BITS:
        raise LimitError(
            f"the formula's exact products are past the limit of {MAX_POWER_BITS:,} bits"
        )
