"""A block of scores, as rationals or as digits, and the exact sums of their products."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from flint import fmpq

from reference.data.columns import Floats, Numbers, Rationals
from reference.exact import digits
from reference.exact.digit_matrix import DigitMatrix, Fractions, split_fractions, unit, widened
from reference.exact.digit_products import product
from reference.exact.integers import PRECISION, magnitude
from reference.exact.matrices import as_array, as_mat

MAX_FLOAT_PLACES = 45
"""Scaling a float down can lose 2⁻¹⁰⁷⁵ to underflow. Up to here, that is far below an ulp."""


@dataclass(frozen=True, eq=False)
class ExactScores:
    """Scores as rationals, by column and row."""

    cells: Fractions
    errors: Fractions
    factors: Fractions | int = 1
    """Each one's square is multiplied by this, whose root may be irrational."""

    values = staticmethod(np.asarray)

    def gram(self, scores: Fractions) -> Fractions:
        return rational_product(scores * self.factors, scores.T)


@dataclass(frozen=True, eq=False)
class DigitScores:
    """Scores as digits, by place, column and row."""

    cells: digits.Digits
    errors: Fractions
    """For each column, how far a score can be from the truth."""
    units: Fractions
    """What a 1 in the last place is worth, in each column."""

    def values(self, sums: digits.Digits) -> Fractions:
        """The numbers that some of the digits, or sums of them, stand for, by column and row."""
        return np.asarray(digits.join(sums.astype(np.int64)) * self.units[:, None])

    def gram(self, sums: digits.Digits) -> Fractions:
        """For such numbers, the exact sums over the rows of the products of every two columns."""
        sums = sums if sums is self.cells else widened(sums)
        places, width, n_rows = sums.shape
        lines = sums.reshape(places * width, n_rows)
        blocks = np.hsplit(lines, range(digits.BLOCK_ROWS, n_rows, digits.BLOCK_ROWS))
        products = reduce(add, map(product, blocks, blocks)).reshape(places, width, places, width)
        i, j = np.tril_indices(width)
        joined = np.zeros((2 * places, len(i)), dtype=np.int64)
        for place in range(places):
            high, low = digits.carry(products[place, i, :, j].T)
            joined[place : place + places] += high
            joined[place + 1 : place + places + 1] += low
        gram = np.empty((width, width), dtype=object)
        gram[i, j] = gram[j, i] = digits.join(joined) * (self.units[i] * self.units[j])
        return gram


def in_digits(columns: Sequence[Numbers], places: int) -> tuple[DigitMatrix, Fractions]:
    """Exact columns as the rows of a matrix, each over a unit that brings it to at most ½."""
    cells, units = np.zeros((len(columns), len(columns[0]))), np.full(len(columns), fmpq(1))
    long = []
    for j, column in enumerate(columns):
        if isinstance(column, Floats) and places <= MAX_FLOAT_PLACES:
            cells[j] = column.values
        elif isinstance(column, Rationals) and magnitude(column.numerators) <= 2**PRECISION:
            cells[j], units[j] = column.numerators, fmpq(1, column.denominator)
        else:
            long.append(j)
    exponents = np.frexp(np.maximum(cells.max(axis=1), -cells.min(axis=1)))[1] + 1
    held = split_fractions(np.ldexp(cells, -exponents[:, None], out=cells), places)
    units *= [fmpq(2) ** exponent for exponent in exponents.tolist()]
    for j in long:
        exact = columns[j].exact()
        bits = magnitude(exact.numerators).bit_length() + 2  # A floor may not reach −½.
        needed = min(places, math.ceil(bits / digits.BASE_BITS))
        own = DigitMatrix.of(exact.numerators.astype(object), bits, needed)
        held[-own.top : needed, j], units[j] = own.digits, fmpq(2**bits, exact.denominator)
    while len(held) > 1 and not held[-1].any():
        held = held[:-1]
    return DigitMatrix(held, 0, places, unit(places)), units


def rational_product(left: Fractions, right: Fractions) -> Fractions:
    """`left @ right` by FLINT, which is many times faster than NumPy."""
    return as_array(as_mat(left, None) @ as_mat(right, None))
