"""The exact Gram matrix ZᵀWZ of Z = [1, terms, y], which is all that a fit needs of its rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.exact import digits
from reference.exact.integers import Integers, Mask
from reference.exact.matrices import Mat, integer_matrix
from reference.formulas.least_squares import cross_products
from reference.linear.design import Observations
from reference.linear.engine.blocks import (
    Sweep,
    by_panel,
    integer_blocks,
    level_codes,
    lines,
    sweeps,
)
from reference.linear.engine.gram_matrix import Gram, besides, common_denominator, many_levels


def gram_of(data: Observations) -> Gram:
    """ZᵀWZ, with no rounding."""
    levels, width = many_levels(data.design), data.design.width
    if not len(data):
        return Gram(np.zeros((width - len(levels), width), dtype=object), 1, levels)
    return reduce(Gram.__add__, _parts(data, levels))


def _parts(data: Observations, levels: range) -> Iterator[Gram]:
    """Matrices that add up to ZᵀWZ.

    The indicators `levels` are never written out. Their products with another column are that
    column's totals for each level.
    """
    pending = np.ones(len(data), dtype=bool)
    others = besides(levels, data.design.width)
    upper = np.tri(len(others), dtype=bool).T
    codes = level_codes(data, levels)
    for sweep in sweeps(data, pending, levels):
        products, totals = _digit_sums(sweep, pending, codes, len(levels))
        units = [sweep.units[j] for j in others]
        sums = _joined_products(sweep, products, others, upper)
        yield _in_units(sums, _joined_totals(sweep, totals), units, sweep.weight_unit, levels)
    for rows, Z, units in integer_blocks(data, pending, levels):
        weighted, weight_unit = Z, fmpq(1)
        if data.weights is not None:
            weights = data.weights.take(rows).exact()
            weighted, weight_unit = Z * weights.numerators[:, None], fmpq(1, weights.denominator)
        plain = Mat(integer_matrix(Z))
        product = cross_products(plain, plain if weighted is Z else Mat(integer_matrix(weighted)))
        sums = objects([*map(int, compress(product.flint.entries(), upper.flat))])
        totals = np.zeros((len(levels), len(others)), dtype=object)
        if levels:
            np.add.at(totals, codes[rows], weighted)
        yield _in_units(sums, totals.T, units, weight_unit, levels)


def _digit_sums(
    sweep: Sweep, pending: Mask, codes: Integers, n_levels: int
) -> tuple[Integers, Integers]:
    """Over the rows, the sums of each digit times each weighted digit, and those by level."""
    size = sum(panel.size for panel in sweep.weighted_panels)
    products, totals = np.zeros((sweep.size, size), dtype=np.int64), np.zeros((size, n_levels))
    for block in sweep.blocks(pending):
        weighted = block.digits
        if block.weights is not None:
            weighted = np.empty((size, len(block.fits)))
            factors = by_panel(block.digits, sweep.panels)
            for factor, out in zip(factors, by_panel(weighted, sweep.weighted_panels), strict=True):
                digits.multiply(factor, block.weights, out)
        products += cross_products(block.digits.T, weighted.T).astype(np.int64)
        if n_levels:
            own = codes[block.rows]
            for total, line in zip(totals, weighted, strict=True):
                np.add.at(total, own, line)  # a sweep's digits add up to far less than 2⁵³
    return products, totals.astype(np.int64)


def _joined_products(sweep: Sweep, products: Integers, others: list[int], upper: Mask) -> Integers:
    """The upper triangle of the columns' products, from their digits' products."""
    (left, rows), (right, columns) = lines(sweep.panels), lines(sweep.weighted_panels)
    rows, columns = np.searchsorted(others, rows), np.searchsorted(others, columns)
    places = np.zeros((left.max() + right.max() + 2, *upper.shape), dtype=np.int64)
    area = upper.size
    cells = np.add.outer(left * area + rows * len(upper), right * area + columns).ravel()
    high, low = digits.carry(products.ravel())
    np.add.at(places.ravel(), cells, low)
    np.add.at(places.ravel()[area:], cells, high)
    return digits.join(places[::-1, upper])


def _joined_totals(sweep: Sweep, totals: Integers) -> Integers:
    """Each column's total for each level, from its digits' totals."""
    panels = sweep.weighted_panels
    columns = [j for panel in panels for j in panel.columns]
    if not totals.size:
        return np.zeros((len(columns), 0), dtype=object)
    return np.vstack([*map(digits.join, by_panel(totals, panels))])[np.argsort(columns)]


def _in_units(
    sums: Integers, totals: Integers, units: Sequence[fmpq], weight_unit: fmpq, levels: range
) -> Gram:
    """The matrix of an upper triangle and the levels' totals, both counted in the given units."""
    common = common_denominator(int(unit.q) for unit in units)
    factors = objects([int((unit * common).p) for unit in units])
    weighted = factors * int(weight_unit.p)
    rows, columns = np.nonzero(np.tri(len(units), dtype=bool).T)
    square = np.empty((len(units),) * 2, dtype=object)
    square[rows, columns] = square[columns, rows] = sums * factors[rows] * weighted[columns]
    before, after = np.hsplit(square, [levels.start])
    matrix = np.hstack([before, totals * (weighted * common)[:, None], after])
    return Gram(matrix, common**2 * int(weight_unit.q), levels)
