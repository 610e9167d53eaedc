"""Arrays of numbers to about 100 bits, each with a proved radius, in NumPy's floats.

This is the cheap first attempt at any figure for each row. A number is the sum of a high and a low
float, and the true value lies within a radius of that sum. Almost every such number rounds to one
float, which is then the exact result rounded once. Balls and rationals decide the others.

Nothing here raises. An overflow, or a divisor that may be zero, leaves the rounding open, so call
these under `np.errstate(all="ignore")`. Below, u = 2⁻⁵³ is the unit roundoff.

>>> third = DoubleWord.exact([1.0, 2.0]) / 3
>>> (third * 3 - third).rounded().tolist() == [2 / 3, 4 / 3]
True
>>> (third * 3 - 1).rounded()  # No radius is small enough to show that a result is zero.
array([nan,  1.])
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import mul
from typing import TypeAlias

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from reference.exact.balls import working_precision
from reference.exact.integers import PRECISION, UNIT_ROUNDOFF, FloatArray, IndexArray
from reference.exact.reals import FIRST_BITS, Real

LOST = 16 * UNIT_ROUNDOFF**2
"""What the roundings of the low floats can lose, as a share of the high ones."""

GROWTH = 1 + 2.0**-16
"""Covers the roundings of a radius itself, and the low floats that its formula leaves out."""

TINY = 2.0**-900
"""Far above all that an operation can lose to underflow."""

_LEAST_SCALE = 2.0**200 * TINY
"""A line of zeros is scaled as if it were this large, so that its radius stays negligible."""

_LEAST_EXPONENT = -1022
"""Of a power of two whose reciprocal is a float too."""

_SPLITTER = 2.0**27 + 1

Index: TypeAlias = IndexArray | list[int] | int | slice | None


@dataclass(frozen=True, eq=False)
class DoubleWord:
    """The true values are within `radius` of high + low, and |low| ≤ u·|high|.

    `low` and `radius` may have an axis of length 1 where they are the same throughout.
    """

    high: FloatArray
    low: FloatArray
    radius: FloatArray

    __array_ufunc__ = None

    @staticmethod
    def exact(values: ArrayLike) -> "DoubleWord":
        """Floats, as they are."""
        high = np.asarray(values, dtype=np.float64)
        zero = np.zeros((1,) * high.ndim)
        return DoubleWord(high, zero, zero)

    @staticmethod
    def of(values: Sequence[Real | int]) -> "DoubleWord":
        """Balls or rationals."""
        with working_precision(FIRST_BITS):
            words = np.array([*map(_words, map(arb, values))]).reshape(-1, 3).T
        return normalised(*words)

    @staticmethod
    def stacked(rows: Sequence["DoubleWord"]) -> "DoubleWord":
        """Vectors of one length, as the rows of a matrix."""
        parts = zip(*((x.high, x.low, x.radius) for x in rows), strict=True)
        return DoubleWord(*(np.array(np.broadcast_arrays(*part)) for part in parts))

    def __getitem__(self, index: Index | tuple[Index, ...]) -> "DoubleWord":
        parts, shape = (self.high, self.low, self.radius), self.high.shape
        return DoubleWord(
            *((x if x.shape == shape else np.broadcast_to(x, shape))[index] for x in parts)
        )

    @property
    def T(self) -> "DoubleWord":
        return DoubleWord(self.high.T, self.low.T, self.radius.T)

    def rounded(self) -> FloatArray:
        """The float nearest to each true value, or NaN where the radius leaves that open."""
        radius = (self.radius + LOST * abs(self.high)) * GROWTH
        below, above = self.high + (self.low - radius), self.high + (self.low + radius)
        return np.where(below == above, below, np.nan)

    def scaled(self, factors: FloatArray | float) -> "DoubleWord":
        """The product with powers of two of either sign, which is exact."""
        return DoubleWord(self.high * factors, self.low * factors, self.radius * np.abs(factors))

    def __neg__(self) -> "DoubleWord":
        return DoubleWord(-self.high, -self.low, self.radius)

    def __abs__(self) -> "DoubleWord":
        return DoubleWord(abs(self.high), self.low * np.sign(self.high), self.radius)

    def __add__(self, other: "DoubleWord | int") -> "DoubleWord":
        other = _lifted(other)
        high, low = two_sum(self.high, other.high)
        lost = LOST * (abs(self.high) + abs(other.high))
        return normalised(high, low + (self.low + other.low), self.radius + other.radius + lost)

    def __sub__(self, other: "DoubleWord | int") -> "DoubleWord":
        return self + -other

    def __rsub__(self, other: int) -> "DoubleWord":
        return -self + other

    def __mul__(self, other: "DoubleWord | int") -> "DoubleWord":
        other = _lifted(other)
        high, low = two_product(self.high, other.high)
        low = low + (self.high * other.low + self.low * other.high)
        spread = abs(self.high) * other.radius + self.radius * (abs(other.high) + other.radius)
        return normalised(high, low, spread + LOST * abs(high))

    __radd__, __rmul__ = __add__, __mul__

    def __pow__(self, exponent: int) -> "DoubleWord":
        """A positive power."""
        return reduce(mul, [self] * exponent)

    def __truediv__(self, other: "DoubleWord | int") -> "DoubleWord":
        """For any float q, a/b = q + (a − bq)/b. Floats suffice for the small second term."""
        other = _lifted(other)
        high, size = self.high / other.high, abs(other.high)
        rest = self - other * DoubleWord.exact(high)
        off = rest.radius + abs(rest.high) * (4 * UNIT_ROUNDOFF + other.radius / size)
        radius = np.where(other.radius <= size / 2, 2 * off / size, np.nan)
        return normalised(high, rest.high / other.high, radius)

    def __rtruediv__(self, other: int) -> "DoubleWord":
        return _lifted(other) / self

    def sqrt(self) -> "DoubleWord":
        """For any s > 0 and d = a − s², √a = s + d/2s − (√a − s)²/2s, and |√a − s| ≤ |d|/s."""
        root = DoubleWord.exact(high := np.sqrt(self.high))
        rest = self - root * root
        step = (abs(rest.high) + rest.radius) / high
        off = rest.radius + 4 * UNIT_ROUNDOFF * abs(rest.high) + step * step
        radius = np.where(self.radius <= self.high / 2, off / (2 * high), np.nan)
        return normalised(high, rest.high / (2 * high), radius)


def products(left: DoubleWord, right: DoubleWord) -> DoubleWord:
    """leftᵀ·right: the product of every column of one matrix with every column of the other."""
    return _contracted(left, right, lambda a, b: a.T @ b, np.transpose)


def column_products(left: DoubleWord, right: DoubleWord) -> DoubleWord:
    """The diagonal of leftᵀ·right: the product of each column with its partner."""
    return _contracted(left, right, partial(np.einsum, "ij,ij->j"), np.asarray)[0]


def _contracted(
    left: DoubleWord,
    right: DoubleWord,
    product: Callable[[FloatArray, FloatArray], FloatArray],
    turned: Callable[[FloatArray], FloatArray],
) -> DoubleWord:
    """Sums of products down the columns. `turned` lays a row of `left` along the result.

    The rows of `right`, and then the columns of `left`, are scaled to at most 2ʷ, and each entry is
    cut into three parts. The products of the leading parts add up exactly, in any order. All others
    are so small that floats suffice for them.
    """
    size = len(right.high)
    bits = part_bits(size)
    units = _units(right, 1, bits)
    scales = _units(left := left.scaled(units), 0, bits)
    left, right = left.scaled(1 / scales), right.scaled(1 / units)
    (a, b, c), (x, y, z) = parts(left, bits), parts(right, bits)
    high, low = two_sum(product(a, x), product(a, y) + product(b, x))
    low = low + (product(a, z) + product(b, y + z) + product(c, right.high))
    first, second = (side.radius.sum(axis=0, keepdims=True) for side in (left, right))
    radius, scales = product_error(size, bits, turned(first), second), turned(scales)
    return normalised(high * scales, low * scales, radius * scales)


def part_bits(size: int) -> int:
    """The w for which `size` products of whole numbers up to 2ʷ add exactly."""
    return (PRECISION - max(size - 1, 0).bit_length()) // 2


def parts(number: DoubleWord, bits: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """A whole part, a multiple of 2⁻ʷ that is at most ½, and a rest of at most 2⁻ʷ."""
    rest = number.high - (whole := np.rint(number.high))
    fraction = np.rint(rest * 2.0**bits) * 2.0**-bits
    return whole, fraction, (rest - fraction) + number.low


def product_error(size: int, bits: int, first: FloatArray, second: FloatArray) -> FloatArray:
    """How far a sum of `size` scaled products is off, if its factors' radii have these sums.

    The small products are below 2.3 for each term. Their float sum errs by `size` times u of that,
    and the other roundings by less than 12u for each term.
    """
    return 3 * size * (size + 4) * UNIT_ROUNDOFF + (first + second) * 2.0**bits + first * second


def _units(number: DoubleWord, axis: int, bits: int) -> FloatArray:
    """For each line along an axis, a power of two that brings its entries to at most 2**bits."""
    largest = abs(number.high).max(axis=axis, keepdims=True, initial=0)
    tops = np.frexp(np.where(largest, largest, _LEAST_SCALE))[1]
    return np.asarray(np.ldexp(1.0, np.maximum(tops - bits, _LEAST_EXPONENT)))


def two_sum(a: FloatArray, b: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The rounded sum and exactly what it loses, after Knuth."""
    taken = (high := a + b) - a
    return high, (a - (high - taken)) + (b - taken)


def two_product(a: FloatArray, b: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The rounded product and exactly what it loses, after Dekker."""
    (a_top, a_rest), (b_top, b_rest), high = _halves(a), _halves(b), a * b
    return high, ((a_top * b_top - high) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest


def _halves(a: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Two floats of 26 bits each that add up to a, after Veltkamp."""
    top = (large := a * _SPLITTER) - (large - a)
    return top, a - top


def normalised(high: FloatArray, low: FloatArray, radius: FloatArray) -> DoubleWord:
    """The sum of any two floats, with a radius that was itself worked out in floats."""
    return DoubleWord(*two_sum(high, low), radius * GROWTH + TINY)


def _lifted(value: DoubleWord | int) -> DoubleWord:
    """An integer here is a small constant of a formula."""
    return value if isinstance(value, DoubleWord) else DoubleWord.exact(value)


def _words(ball: arb) -> tuple[float, float, float]:
    low = float(rest := ball - (high := float(ball)))
    return high, low, float((rest - low).abs_upper())
