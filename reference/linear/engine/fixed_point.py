"""Columns of numbers to any fixed number of bits, with a bound on their error, at the BLAS's speed.

A number is its column's scale times a fraction Σ dₜ·B^−(t+1), with the digits dₜ and the base B of
`exact.digits`. No digit passes B/2, so a fraction is hardly above ½ in size. All float arithmetic
here is on digits, and exact. The only error is that digits past the last place P are cut off. It is
counted in ulps, of B^−P each. Whatever the error, the true fraction is below 1 in size too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.columns import Floats, Numbers, Rationals
from reference.exact import digit_products
from reference.exact.digit_matrix import triangle
from reference.exact.digits import BASE, BASE_BITS, BLOCK_ROWS, DIGIT_BITS, Digits, join
from reference.exact.integers import PRECISION, IndexArray, Integers, magnitude

Fractions: TypeAlias = NDArray[np.object_]
"""An array of `fmpq`s."""

CUT_ERROR = 1
"""In ulps. The digits past the last place are at most B/2 each, so hardly above ½ ulp together."""

MAX_PLACES = 800
"""With more, the products of digits that meet in one place could overflow int64."""

_MAX_FLOAT_PLACES = 45
"""Scaling a float down can lose 2⁻¹⁰⁷⁵ to underflow. Up to here, that is far below an ulp."""


@dataclass(frozen=True, eq=False)
class Fixed:
    """Each true value lies within `error` ulps of the one that is held.

    `digits` is indexed by place, column and row. Places of zeros at the end may be left out.
    """

    digits: Digits
    scales: Fractions
    places: int
    error: int = CUT_ERROR

    @staticmethod
    def of(columns: Sequence[Numbers], places: int) -> "Fixed":
        """Exact columns, cut off at a number of places."""
        cells, denominators, others = np.zeros((len(columns), len(columns[0]))), [], []
        for j, column in enumerate(columns):
            denominators.append(1 if isinstance(column, Floats) else column.denominator)
            if isinstance(column, Floats) and places <= _MAX_FLOAT_PLACES:
                cells[j] = column.values
            elif isinstance(column, Rationals) and magnitude(column.numerators) <= 2**PRECISION:
                cells[j] = column.numerators
            else:
                others.append(j)
        digits, scales = _split_floats(cells, places)
        scales /= np.array(denominators, dtype=object)
        for j in others:
            exact = columns[j].exact()
            bits = magnitude(exact.numerators).bit_length() + 1
            digits[:, j] = _split_integers(exact.numerators, bits, places)
            scales[j] = fmpq(2**bits, exact.denominator)
        while len(digits) > 1 and not digits[-1].any():
            digits = digits[:-1]
        return Fixed(digits, scales, places)

    @staticmethod
    def from_ulps(ulps: Integers, places: int, error: int) -> "Fixed":
        """One column, from integers that count B^−P, each within `error` of the truth."""
        bits = max(magnitude(ulps), 2 * error).bit_length() + 1
        excess = bits - BASE_BITS * places
        scaled = math.ceil(error / fmpq(2) ** excess)
        digits = _split_integers(ulps, bits, places)[:, None]
        return Fixed(digits, np.array([fmpq(2) ** excess]), places, int(scaled) + CUT_ERROR)

    @staticmethod
    def looked_up(table: Fractions, codes: IndexArray, places: int) -> "Fixed":
        """The entries of a table, by column and code, for rows with these codes."""
        present, rows = np.unique(codes, return_inverse=True)
        scales = np.array([_power_above(2 * size) for size in abs(table[:, present]).max(axis=1)])
        return Fixed(_split_fractions(table[:, present], scales, places)[..., rows], scales, places)

    def beside(self, other: "Fixed") -> "Fixed":
        """The columns of both."""
        parts = [
            np.pad(x.digits, [(0, x.places - len(x.digits)), (0, 0), (0, 0)]) for x in (self, other)
        ]
        scales = np.concatenate([self.scales, other.scales])
        return Fixed(np.hstack(parts), scales, self.places, max(self.error, other.error))

    def columns(self, which: slice | list[int]) -> "Fixed":
        return Fixed(self.digits[:, which], self.scales[which], self.places, self.error)

    def __mul__(self, other: "Fixed") -> "Fixed":
        """The product, cell by cell. `other` has as many columns, or one that multiplies them all.

        Either factor is below 1, so its partner's error counts at most once.
        """
        sums = np.zeros((self.places + 1, *self.digits.shape[1:]))
        for place in range(min(self.places, len(self.digits) + len(other.digits) - 1)):
            first, last = max(0, place - len(other.digits) + 1), min(place, len(self.digits) - 1)
            mine = self.digits[first : last + 1]
            theirs = other.digits[place - last : place - first + 1][::-1]
            np.einsum("pcr,pcr->cr", mine, np.broadcast_to(theirs, mine.shape), out=sums[place + 1])
        error = self.error + other.error + _skipped(self.places) + CUT_ERROR
        return Fixed(carried(sums)[:-1], self.scales * other.scales, self.places, error)

    def combined(self, matrix: Fractions, radii: Fractions | int = 0) -> "Fixed":
        """The columns Σⱼ cₖⱼ·(column j), where each cₖⱼ is within its radius of the matrix's entry.

        The new scale is the sum of all |cₖⱼ|·scaleⱼ, so the coefficients become fractions whose
        sizes add up to at most ½, and the columns' error counts once in all. Each coefficient adds
        its radius, one ulp for being cut off, and the pairs of digits that a product skips.
        """
        terms, doubts = matrix * self.scales, np.broadcast_to(radii, matrix.shape) * self.scales
        scales = np.array([_power_above(2 * size) for size in (abs(terms) + doubts).sum(axis=1)])
        factors = _split_fractions(terms, scales, self.places)
        width, stacked = len(self.scales), self.digits.reshape(-1, self.digits.shape[2])
        kind = np.float64 if len(stacked) <= MAX_PLACES else np.int64  # Floats add so many exactly.
        sums = np.zeros((self.places + 1, len(matrix), stacked.shape[1]), dtype=kind)
        for place in range(self.places):
            left = np.hstack([*factors[place::-1][: len(self.digits)]])
            for start in range(0, left.shape[1], BLOCK_ROWS):
                part = slice(start, min(start + BLOCK_ROWS, left.shape[1]))
                sums[place + 1] += (left[:, part] @ stacked[part]).astype(kind, copy=False)
        doubt = int(((doubts.sum(axis=1) / scales).max() * BASE**self.places).ceil())
        error = self.error + doubt + width * (_skipped(self.places) + CUT_ERROR) + CUT_ERROR
        return Fixed(carried(sums)[:-1], scales, self.places, error)

    def errors(self) -> Fractions:
        """For each column, how far a value can be from the truth."""
        return np.asarray(self._units(self.places) * self.error)

    def values(self, sums: Digits) -> Fractions:
        """The numbers that some of the digits, or sums of them, stand for, by column and row."""
        return np.asarray(join(sums.astype(np.int64)) * self._units(len(sums))[:, None])

    def gram(self, digits: Digits) -> Fractions:
        """For such numbers, the exact sums over the rows of the products of every two columns."""
        units = self._units(len(digits))
        if digits is not self.digits:  # Sums become digits, with a first place for what is carried.
            digits = carried(np.concatenate([np.zeros_like(digits[:1]), digits]))
        places, width, rows = digits.shape
        sums = np.zeros((2 * places - 1, width, width), dtype=np.int64)
        for start in range(0, rows, BLOCK_ROWS):
            block = digits[:, :, start : start + BLOCK_ROWS].reshape(places * width, -1)
            products = digit_products.product(block, block)
            for place, product in enumerate(products.reshape(places, width, places, width)):
                sums[place : place + places] += product.swapaxes(0, 1)
            _carry_integers(sums)
        (i, j), mirror = triangle(width)
        return np.asarray(join(sums[:, i, j]) * (units[i] * units[j]))[mirror]

    def _units(self, places: int) -> Fractions:
        """What a 1 in the last of so many places is worth, in each column."""
        return np.asarray(self.scales / fmpq(BASE) ** places)


def carried(sums: Digits | Integers) -> Digits:
    """Sums of digits as digits again, in place. The first place takes what is carried out."""
    if sums.dtype == np.int64:
        return _carry_integers(sums).astype(np.float64)
    carry = np.empty(sums.shape[1:])
    for place in range(len(sums) - 1, 0, -1):
        np.rint(np.multiply(sums[place], 1 / BASE, out=carry), out=carry)
        sums[place - 1] += carry
        carry *= BASE
        sums[place] -= carry
    return sums


def _carry_integers(sums: Integers) -> Integers:
    for place in range(len(sums) - 1, 0, -1):
        carry = (sums[place] + BASE // 2) >> BASE_BITS
        sums[place - 1] += carry
        sums[place] -= carry << BASE_BITS
    return sums


def _split_floats(cells: NDArray[np.float64], places: int) -> tuple[Digits, Fractions]:
    """The digits of floats, by column and row, and each column's scale. `cells` is used up."""
    exponents = np.frexp(np.maximum(cells.max(axis=1), -cells.min(axis=1)))[1]
    with np.errstate(under="ignore"):
        np.ldexp(cells, (DIGIT_BITS - exponents)[:, None], out=cells)
    digits = np.empty((places, *cells.shape))
    for digit in digits:
        cells -= np.rint(cells, out=digit)
        cells *= BASE
    return digits, np.array([fmpq(2) ** (exponent + 1) for exponent in exponents.tolist()])


def _split_integers(numerators: Integers, bits: int, places: int) -> Digits:
    """The digits of each numerator over 2**bits, which is at least twice its size.

    Python's integers are slow, so they give two places at a time. The first pair has the sign.
    """
    digits = np.zeros((places + 1, *numerators.shape), dtype=np.int64)
    for place in range(0, min(places, math.ceil(bits / BASE_BITS)), 2):
        shift = bits - BASE_BITS * (place + 2)
        pair = numerators >> shift if shift >= 0 else numerators << -shift
        pair = (pair & (BASE**2 - 1) if place else pair).astype(np.int64)
        digits[place], digits[place + 1] = pair >> BASE_BITS, pair & (BASE - 1)
    return carried(digits[:places])


def _split_fractions(table: Fractions, scales: Fractions, places: int) -> Digits:
    """The digits of each line of a table, over a scale that is at least twice its entries."""
    ulps = table * (BASE**places / scales)[:, None]
    floors = np.frompyfunc(lambda value: int(value.floor()), 1, 1)(ulps)
    return _split_integers(floors, BASE_BITS * places, places)


def _skipped(places: int) -> int:
    """The ulps that a product loses by skipping pairs of digits whose places add up to P or more.

    Counting places from 0, P − 1 pairs add up to P, and each is at most ¼ ulp. The later ones are B
    times smaller, and less than ¼ ulp together.
    """
    return math.ceil(places / 4)


def _power_above(value: fmpq) -> fmpq:
    """A power of two that is above a number, by less than four times unless that is zero."""
    return fmpq(2) ** (value.p.bit_length() - value.q.bit_length() + 1)
