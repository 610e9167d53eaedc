"""Matrices to any fixed number of bits, with a bound on their error, at the BLAS's speed.

Balls cost a long multiplication for each term of a product. Here the entries stay as the digits of
`exact.digits`, on which float arithmetic is exact. The only error is that digits past the last
place P are cut off. A 1 in that place, which is B⁻ᴾ for the base B, is called an ulp.

>>> third = DigitMatrix.near(np.array([[fmpq(1, 3)]]), places=3)
>>> (third @ third).solve().ball(0, 0).contains(9)
True
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add, mul
from typing import Any, TypeAlias, cast

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from reference.exact.digits import (
    BASE,
    BASE_BITS,
    BLOCK_ROWS,
    BY_CELL,
    LARGEST_DIGIT,
    Digits,
    Times,
    carried_floats,
    multiply,
    places_for,
    split_integers,
)
from reference.exact.double_word import TINY
from reference.exact.integers import FloatArray, IndexArray, Integers, magnitude
from reference.exact.lazy import cached_property
from reference.exact.reals import Real, Undecided

Fractions: TypeAlias = NDArray[np.object_]
"""An array of `fmpq`s."""

Lines: TypeAlias = slice | Sequence[int] | IndexArray

EXACT_PRODUCTS = BLOCK_ROWS - 1
"""So many products of digits add exactly in a float, with room for what is carried to them."""

MAX_PLACES = 800
"""No entry keeps more digits. So no more products meet in one place of a long multiplication."""

_STEP_DIGITS = 3
"""A step of refinement is a matrix of floats, which have about so many digits."""


@dataclass(frozen=True, eq=False)
class DigitMatrix:
    """Each true entry is within `error` of the one whose digits are held.

    `digits` is indexed by place, row and column. The first `top` places stand before the point, and
    no result keeps more than `places` after it. Places of zeros at either end may be left out.
    """

    digits: Digits
    top: int
    places: int
    error: fmpq

    @staticmethod
    def of(entries: Integers, shifts: IndexArray | int, places: int) -> "DigitMatrix":
        """Integers, each over 2 to its shift."""
        up = np.asarray(BASE_BITS * places - shifts)
        ulps = (entries << up.clip(0).astype(object)) >> (-up).clip(0).astype(object)
        digits = np.empty((places_for(magnitude(ulps)), *ulps.shape))
        split_integers(ulps, digits)
        return DigitMatrix(digits, len(digits) - places, places, unit(places)).cut()

    @staticmethod
    def near(entries: Fractions, places: int, radius: fmpq | int = 0) -> "DigitMatrix":
        """Numbers that lie within a radius of these rationals."""
        ulps = np.frompyfunc(lambda x: int(x.floor()), 1, 1)(entries / unit(places))
        held = DigitMatrix.of(ulps, BASE_BITS * places, places)
        return replace(held, error=held.error + radius)

    def guess(self, values: FloatArray, count: int = _STEP_DIGITS) -> "DigitMatrix":
        """A matrix of few digits that is close to some floats, and counts as exact."""
        top = math.frexp(abs(values).max())[1] // BASE_BITS + 1
        digits = split_fractions(np.ldexp(values, -BASE_BITS * top), count)
        return DigitMatrix(digits, top, self.places, fmpq(0))

    def cut(self) -> "DigitMatrix":
        """Less the leading zeros, and the places past the limit.

        Whatever follows a digit is worth hardly more than half a 1 in its place.
        """
        zeros = next((k for k, digit in enumerate(self.digits[:-1]) if digit.any()), -1)
        digits = self.digits[zeros:]
        top = self.top - len(self.digits) + len(digits)
        kept = min(max(top + self.places, 1), MAX_PLACES)
        lost = unit(kept - top) if kept < len(digits) else 0
        return DigitMatrix(digits[:kept], top, self.places, self.error + lost)

    @property
    def units(self) -> FloatArray:
        """What a 1 is worth in each place."""
        return np.ldexp(1.0, BASE_BITS * (self.top - 1 - np.arange(len(self.digits))))

    @property
    def last_unit(self) -> fmpq:
        """What a 1 is worth in the last place that is held."""
        return unit(len(self.digits) - self.top)

    @cached_property
    def floats(self) -> FloatArray:
        """Each entry to nearly a float's precision, since its first digit outweighs the others."""
        return np.tensordot(self.units, self.digits, 1)

    @cached_property
    def size(self) -> fmpq:
        """No entry is larger, in the true matrix or in the one that is held."""
        return (magnitude(self.digits[0]) + 1) * unit(1 - self.top) + self.error

    @property
    def T(self) -> "DigitMatrix":
        return replace(self, digits=self.digits.swapaxes(1, 2))

    def __getitem__(self, index: Lines | tuple[Lines, Lines]) -> "DigitMatrix":
        every: Any = np.index_exp[:] + np.index_exp[index]
        return replace(self, digits=self.digits[every])

    def ball(self, row: int, column: int) -> arb:
        whole = 0
        for digit in self.digits[:, row, column].tolist():
            whole = whole * BASE + int(digit)
        return arb((whole, BASE_BITS * (self.top - len(self.digits))), self.error)

    def __sub__(self, other: "DigitMatrix") -> "DigitMatrix":
        return self + replace(other, digits=-other.digits)

    def __add__(self, other: "DigitMatrix") -> "DigitMatrix":
        top = max(self.top, other.top) + 1
        count = max(top - x.top + len(x.digits) for x in (self, other))
        sums = np.zeros((count, *np.broadcast_shapes(self.digits[0].shape, other.digits[0].shape)))
        for x in (self, other):
            sums[top - x.top :][: len(x.digits)] += x.digits
        return DigitMatrix(carried_floats(sums), top, self.places, self.error + other.error).cut()

    def __mul__(self, other: "DigitMatrix") -> "DigitMatrix":
        """The product, cell by cell. `other` may have one row or one column, for them all."""
        return self._product(other, BY_CELL, self.digits.shape[1:], 1)

    def __matmul__(self, other: "DigitMatrix") -> "DigitMatrix":
        """The sum of several products, if one would add up too many digits in a place."""
        (_, height, inner), width = self.digits.shape, other.digits.shape[2]
        terms = min(inner, EXACT_PRODUCTS // min(len(self.digits), len(other.digits)))
        parts = (
            self[:, k : k + terms]._product(other[k : k + terms], _matmul, (height, width), terms)
            for k in range(0, inner, terms)
        )
        return reduce(add, parts)

    def _product(
        self, other: "DigitMatrix", times: Times, shape: Sequence[int], terms: int
    ) -> "DigitMatrix":
        """Long multiplication, where an entry of the result adds up so many terms.

        The pairs of digits that fall past place P + 1 are skipped.
        """
        left, right, top = self.digits, other.digits, self.top + other.top
        sums = np.empty((min(len(left) + len(right), max(top + self.places + 1, 2)), *shape))
        multiply(left, right, sums, times)
        if magnitude(sums[0]) > LARGEST_DIGIT:
            sums, top = widened(sums), top + 1
        lost = skipped(min(len(left), len(right))) * unit(self.places)
        error = terms * (self.error * other.size + self.size * other.error + lost)
        return DigitMatrix(sums, top, self.places, error).cut()

    def solve(self, right: "DigitMatrix | None" = None) -> "DigitMatrix":
        """A⁻¹B, or else A⁻¹, by refinement. This raises `LinAlgError` if A may be singular.

        Let a norm be the largest sum of sizes in a row. For R from floats, let E = I − AR. If
        ‖E‖ ≤ ½, then A is regular, and A⁻¹ = R + A⁻¹E gives ‖A⁻¹‖ ≤ 2‖R‖. Any X is then off by
        at most that times the largest entry of B − AX.
        """
        side = len(rough := np.linalg.inv(self.floats).astype(np.float64))
        if not abs(rough).max() < 1 / TINY:
            raise np.linalg.LinAlgError
        found = self.guess(rough)
        rest, bound = self.guess(np.eye(side)) - self @ found, 2 * side * found.size
        if not 2 * side * rest.size <= 1:
            raise np.linalg.LinAlgError
        if right:
            found, rest = self.guess(0 * right.floats), right
        before = 4 * rest.size
        while 4 * rest.error < rest.size < before / 2:
            step, before = self.guess(rough @ rest.floats), rest.size
            found, rest = found + step, rest - self @ step
        return replace(found, error=found.error + bound * rest.size)

    def reciprocal_root(self, degree: int) -> "DigitMatrix":
        """1/g or 1/√g for each entry g. This raises `ZeroDivisionError` if one may not be positive.

        Newton's steps from floats give some x > 0. If |1 − g·xᵈ| ≤ ρ ≤ ½ for the degree d, then
        x is within ρ of the result as a share of that, and so within 2ρx.
        """
        if not self.floats.min() > TINY:
            raise ZeroDivisionError
        one, share = (self.guess(np.array([[x]])) for x in (1, 1 / degree))
        found = self.guess(self.floats ** (-1 / degree), self.places + 1)

        def defect(x: DigitMatrix) -> DigitMatrix:
            return one - reduce(mul, [x] * degree) * self

        # A float fills about 2½ places, and each step doubles the places that are right.
        for step in range(math.ceil(math.log2(self.places / 2.5))):
            found = replace(found, places=min(5 * 2**step + found.top, self.places))
            found = replace(found + found * defect(found) * share, error=fmpq(0))
        if not (2 * (rest := defect(found)).size <= 1 and found.floats.min() > 0):
            raise ZeroDivisionError
        return replace(found, error=2 * rest.size * found.size)


def unit(place: int) -> fmpq:
    """What a 1 is worth in a place, counted from the point."""
    return fmpq(BASE) ** -place


def skipped(pairs: int) -> fmpq:
    """The ulps that a product loses by skipping so many pairs of digits in each place past P + 1.

    A pair is at most ¼ ulp in the first of those places, and B times smaller in each later one.
    """
    return fmpq(pairs, 3)


def power_above(value: fmpq) -> fmpq:
    """A power of two that is above a number, by less than four times unless that is zero.

    As a unit, it does not lengthen the rationals that are made from digits.
    """
    return fmpq(2) ** (value.p.bit_length() - value.q.bit_length() + 1)


def scaled(entries: Fractions, radii: Fractions, places: int) -> tuple[DigitMatrix, fmpq]:
    """Numbers within their radii of some entries, over a scale that fills the first place."""
    scale = power_above(2 * abs(entries).max())
    return DigitMatrix.near(entries / scale, places, radii.max() / scale), scale


def middles_and_radii(values: NDArray[np.object_]) -> tuple[Fractions, Fractions]:
    """Those of some balls, or of rationals."""

    def of(x: Real) -> tuple[fmpq, fmpq]:
        if isinstance(x, arb) and not x.is_finite():
            raise Undecided
        return (x, fmpq(0)) if isinstance(x, fmpq) else (x.mid().fmpq(), x.rad().fmpq())

    return cast(tuple[Fractions, Fractions], np.frompyfunc(of, 1, 2)(values))


def split_fractions(fractions: FloatArray, count: int) -> Digits:
    """The first digits of floats that are at most ½. The floats are used up."""
    digits = np.empty((count, *fractions.shape))
    for digit in digits:
        fractions *= BASE
        fractions -= np.rint(fractions, out=digit)
    return digits


def widened(sums: Digits) -> Digits:
    """Sums of digits as digits again, with a first place for what is carried out."""
    return carried_floats(np.concatenate([np.zeros_like(sums[:1]), sums]))


def _matmul(left: Digits, right: Digits, out: FloatArray) -> None:
    np.matmul(np.hstack([*left]), right.reshape(-1, right.shape[2]), out=out)
