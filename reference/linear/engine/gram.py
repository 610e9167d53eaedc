"""The exact Gram matrix ZᵀWZ of Z = [1, terms, y], which is all that a fit needs of its rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import compress

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.errors import InputError
from reference.exact import digits
from reference.exact.integers import Integers, Mask
from reference.exact.matrices import Mat, integer_matrix
from reference.formulas.least_squares import cross_products
from reference.linear.design import MAX_POWER_BITS, Observations
from reference.linear.engine.blocks import Sweep, by_panel, integer_blocks, lines, sweeps

MAX_DENOMINATOR_BITS = 4 * MAX_POWER_BITS
"""Room for two terms and a weight. Only fractions with ever new denominators need more."""


@dataclass(frozen=True, eq=False)
class Gram:
    """A symmetric matrix of rationals: Python integers over their least common denominator."""

    sums: Integers
    denominator: int

    def __post_init__(self) -> None:
        common = math.gcd(self.denominator, *self.sums.flat)
        sums = self.sums // common if common > 1 else self.sums.copy()
        sums.setflags(write=False)
        object.__setattr__(self, "sums", sums)
        object.__setattr__(self, "denominator", self.denominator // max(common, 1))

    def __add__(self, other: "Gram") -> "Gram":
        common = _common_denominator([self.denominator, other.denominator])
        mine, theirs = common // self.denominator, common // other.denominator
        return Gram(self.sums * mine + other.sums * theirs, common)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Gram):
            return NotImplemented
        return self.denominator == other.denominator and np.array_equal(self.sums, other.sums)

    def __hash__(self) -> int:
        return hash((self.denominator, *self.sums.diagonal()))

    def __reduce__(self) -> tuple[type["Gram"], tuple[Integers, int]]:
        return Gram, (self.sums, self.denominator)  # or the array would come back writable

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Integers:
        """The numerators where some rows meet some columns."""
        return self.sums[np.ix_(rows, columns)]

    def take(self, columns: Sequence[int]) -> "Gram":
        return Gram(self.sums[np.ix_(columns, columns)], self.denominator)

    def placed(self, columns: Sequence[int], width: int) -> "Gram":
        """The same sums at the given columns of a wider matrix, whose others are zero."""
        sums = np.zeros((width, width), dtype=object)
        sums[np.ix_(columns, columns)] = self.sums
        return Gram(sums, self.denominator)


def gram_of(data: Observations) -> Gram:
    """ZᵀWZ, with no rounding."""
    if not len(data):
        return Gram(np.zeros((data.design.width,) * 2, dtype=object), 1)
    return reduce(Gram.__add__, _parts(data))


def _parts(data: Observations) -> Iterator[Gram]:
    pending = np.ones(len(data), dtype=bool)
    upper = np.tri(data.design.width, dtype=bool).T
    for sweep in sweeps(data, pending):
        yield _in_units(_digit_sums(sweep, pending, upper), upper, sweep.units, sweep.weight_unit)
    for rows, Z, units in integer_blocks(data, pending):
        plain = weighted = Mat(integer_matrix(Z))
        weight_unit = fmpq(1)
        if data.weights is not None:
            weights = data.weights.take(rows).exact()
            weighted = Mat(integer_matrix(Z * weights.numerators[:, None]))
            weight_unit /= weights.denominator
        sums = compress(cross_products(plain, weighted).flint.entries(), upper.flat)
        yield _in_units(objects(list(map(int, sums))), upper, units, weight_unit)


def _digit_sums(sweep: Sweep, pending: Mask, upper: Mask) -> Integers:
    """Multiply every digit by every other, add over the rows, and only then join the places."""
    longer = [replace(panel, places=panel.places + sweep.weight_places) for panel in sweep.panels]
    total = np.zeros((sweep.size, sum(panel.size for panel in longer)), dtype=np.int64)
    for block in sweep.blocks(pending):
        weighted = block.digits
        if block.weights is not None:
            weighted = np.empty((total.shape[1], len(block.fits)))
            factors = by_panel(block.digits, sweep.panels)
            for factor, product in zip(factors, by_panel(weighted, longer), strict=True):
                digits.multiply(factor, block.weights, product)
        total += cross_products(block.digits.T, weighted.T).astype(np.int64)
    (left, rows), (right, columns) = lines(sweep.panels), lines(longer)
    places = np.zeros((left.max() + right.max() + 2, *upper.shape), dtype=np.int64)
    area = upper.size
    cells = np.add.outer(left * area + rows * len(upper), right * area + columns).ravel()
    # Many products meet in one place. Each carries its high bits to the next, lest it overflow.
    np.add.at(places.ravel(), cells, total.ravel() & (digits.BASE - 1))
    np.add.at(places.ravel(), cells + area, total.ravel() >> digits.BASE_BITS)
    return digits.join(places[::-1, upper])


def _in_units(sums: Integers, upper: Mask, units: Sequence[fmpq], weight_unit: fmpq) -> Gram:
    """The matrix whose upper triangle is `sums`, counted in its columns' and the weights' units."""
    common = _common_denominator(int(unit.q) for unit in units)
    factors = objects([int((unit * common).p) for unit in units])
    rows, columns = np.nonzero(upper)
    scaled = sums * factors[rows] * (factors * int(weight_unit.p))[columns]
    matrix = np.empty(upper.shape, dtype=object)
    matrix[rows, columns] = matrix[columns, rows] = scaled
    return Gram(matrix, common**2 * int(weight_unit.q))


def _common_denominator(denominators: Iterable[int]) -> int:
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            raise InputError(
                f"the data's common denominator is past the limit of {MAX_DENOMINATOR_BITS:,} bits"
            )
    return common
