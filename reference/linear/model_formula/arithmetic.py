"""Exact arithmetic on whole columns. It is deferred while the operands are few and short."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce

import numpy as np
from flint import fmpq

from reference.data.columns import Floats, Numbers, Rationals, Rows
from reference.data.deferred import Polynomials, Products, cells_of, words_of
from reference.errors import InputError, LimitError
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
from reference.exact.rational import rational
from reference.linear.terms import MAX_POWER_BITS

_MOST_FACTORS = 20
"""Of a deferred column. A product of so many floats, whatever they are, is within the limit."""

_WORD_ROWS = 8_192
"""Double words of so many rows stay in the processor's cache."""


@dataclass(frozen=True)
class Quotients:
    """One column over another, which has no zero. None stands for 1."""

    above: Numbers
    below: Numbers | None = None

    def times(self, other: "Quotients") -> "Quotients":
        belows = [q.below for q in (self, other) if q.below is not None]
        return Quotients(_times(self.above, other.above), product(belows) if belows else None)

    def plus(self, other: "Quotients", sign: int) -> "Quotients":
        above = total(_times(self.above, other.below), _times(other.above, self.below), sign)
        return Quotients(
            above, other.below if self.below is None else _times(self.below, other.below)
        )

    def line(self, intercept: Fraction, slope: Fraction) -> "Quotients":
        """intercept + slope · self."""
        a, b = rational(intercept), rational(slope)
        if self.below is None:
            return Quotients(polynomials((self.above, [a, b])))
        return replace(
            self, above=polynomials((self.below, [fmpq(), a]), (self.above, [fmpq(), b]))
        )

    def power(self, exponent: int) -> "Quotients":
        return self._each(lambda column: power(column, exponent))

    def __abs__(self) -> "Quotients":
        return self._each(_absolute)

    def inverse(self, is_constant: bool) -> "Quotients":
        refuse(np.flatnonzero(cells_of(self.above) == 0), "divides by zero")
        n_rows = len(self.above)
        if is_constant:
            above, below = self.take(slice(1)).integers()
            return Quotients(Rationals.constant(Fraction(*below, *above), n_rows))
        return Quotients(
            Rationals.constant(1, n_rows) if self.below is None else self.below, self.above
        )

    def take(self, rows: Rows) -> "Quotients":
        return self._each(lambda column: column.take(rows))

    def integers(self) -> tuple[Integers, Integers]:
        """Each row's numerator and positive denominator, as Python integers."""
        top = self.above.exact()
        bottom = Rationals.constant(1, len(top)) if self.below is None else self.below.exact()
        above = (top.numerators * np.sign(bottom.numerators).astype(object)) * bottom.denominator
        return above, abs(bottom.numerators.astype(object)) * top.denominator

    @np.errstate(all="ignore")
    def attempt(
        self, function: Callable[[DoubleWord], DoubleWord]
    ) -> tuple[FloatArray, IndexArray]:
        """A function's values, rounded in double words, and the rows where those cannot decide."""
        values = np.empty(len(self.above))
        for start in range(0, len(values), _WORD_ROWS):
            part = self.take(rows := slice(start, start + _WORD_ROWS))
            x = words_of(part.above)
            values[rows] = function(x if part.below is None else x / words_of(part.below)).rounded()
        return values, np.flatnonzero(np.isnan(values))

    def rounded(self) -> FloatArray:
        """The float nearest to each quotient."""
        values, left = self.attempt(lambda x: x)
        values[left] = nearest_each(*self.take(left).integers())
        return values

    def _each(self, change: Callable[[Numbers], Numbers]) -> "Quotients":
        return Quotients(change(self.above), None if self.below is None else change(self.below))


def product(factors: list[Numbers], rows: Mask | None = None) -> Numbers:
    """The exact product of columns, and zero outside the given rows."""
    first, *others = factors
    if rows is not None and isinstance(first, Floats):
        first = replace(first, values=np.where(rows, first.values, 0.0))
    elif rows is not None:
        others.append(Rationals.indicator(rows))
    return reduce(_times, others, first)


def power(column: Numbers, exponent: int) -> Numbers:
    if exponent > 1:
        return polynomials((column, [fmpq()] * exponent + [fmpq(1)]))
    return column if exponent else Rationals.constant(1, len(column))


def total(first: Numbers, second: Numbers, sign: int) -> Numbers:
    """first + sign · second, exactly."""
    return polynomials((first, [fmpq(), fmpq(1)]), (second, [fmpq(), fmpq(sign)]))


def polynomials(*parts: tuple[Numbers, Sequence[fmpq]]) -> Numbers:
    """The exact sum of a polynomial in each column, whose coefficients run from the constant up."""
    return _limited(Polynomials(*parts))


def finite(values: FloatArray) -> Floats:
    refuse(np.flatnonzero(np.isinf(values)), "is too large for a float")
    return Floats(values)


def refuse(rows: IndexArray, cause: str) -> None:
    for row in rows[:1]:
        raise InputError(cause, row=row)


def _times(left: Numbers, right: Numbers | None) -> Numbers:
    """Short integers need no Python integers, and so are multiplied at once."""
    if right is None:
        return left
    if type(left) is type(right) is Rationals and max(_bits(left), _bits(right)) < PRECISION:
        return Products(left, right).exact()
    return _limited(Products(left, right))


def _absolute(column: Numbers) -> Numbers:
    if isinstance(column, Floats):
        return Floats(abs(column.values))
    return replace(exact := column.exact(), numerators=abs(narrowed(exact.numerators)))


def _limited(column: Products | Polynomials) -> Numbers:
    """A column of many or long factors is worked out now, unless it would be too long."""
    factors = _factors(column)
    is_short = all(isinstance(x, Floats) or _bits(x) <= 4 * PRECISION for x in factors)
    if is_short and factors.total() <= _MOST_FACTORS:
        return column
    if sum(_bits(x) * count for x, count in factors.items()) > MAX_POWER_BITS:
        raise LimitError(
            f"the formula's exact products are past the limit of {MAX_POWER_BITS:,} bits"
        )
    return column.exact()


def _factors(column: Numbers) -> Counter[Numbers]:
    """The columns that a column is made of, each as often as its power says."""
    if isinstance(column, Products):
        return _factors(column.left) + _factors(column.right)
    if isinstance(column, Polynomials):
        return sum((_factors(x) for x, terms in column.parts for _ in terms[1:]), Counter())
    return Counter([column])


def _bits(column: Numbers) -> int:
    exact = column.exact()
    return max(magnitude(exact.numerators), exact.denominator).bit_length()
