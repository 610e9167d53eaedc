"""The exact Gram matrix ZᵀWZ of Z = [1, terms, y], which is all that a fit needs of its rows.

The indicators of a column with many levels are never written out. Their products with another
column are that column's totals for each level.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.exact import digits
from reference.exact.digit_products import product
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.exact.matrices import Mat, as_array, integer_matrix
from reference.formulas.least_squares import cross_products
from reference.linear.engine.blocks import MANY_COLUMNS, Sweep, level_codes, sweeps
from reference.linear.engine.gram_matrix import (
    Gram,
    besides,
    common_denominator,
    lowest_terms,
    many_levels,
)
from reference.linear.observations import Observations

_LINES_AT_ONCE = 64
"""So many lines of products stay in the processor's cache while they are joined."""

_BUFFER_CELLS = 1_024
"""To broadcast over lines that are shorter than its buffer, NumPy copies them. A block's aren't."""

_INTEGER_ROWS = 512
"""In a block of integers, or as many as there are levels, so that the work for those is linear."""


def gram_of(data: Observations) -> Gram:
    """ZᵀWZ, with no rounding."""
    levels, width = many_levels(data.design), data.design.width
    if not len(data):
        return Gram(np.zeros((width - len(levels), width), dtype=object), 1, levels)
    with np.errstate(all="ignore"):  # in rows that do not fit. It also restores the buffer's size.
        np.setbufsize(_BUFFER_CELLS)
        return reduce(Gram.__add__, _parts(data, levels))


def _parts(data: Observations, levels: range) -> Iterator[Gram]:
    """Matrices that add up to ZᵀWZ: one for each sweep, and for each block of the other rows."""
    pending, codes = np.ones(len(data), dtype=bool), level_codes(data, levels)
    others = besides(levels, data.design.width)
    for sweep in sweeps(data, pending, levels):
        sums, totals = _digit_sums(sweep, pending, codes, len(levels))
        order = [j for own in sweep.groups.values() for j in own]
        totals = _joined_totals(sweep, totals) if levels else np.empty((len(order), 0), object)
        units = np.concatenate([group.units for group in sweep.groups])
        weight_unit = sweep.weights.units[0] if sweep.weights else fmpq(1)
        yield _in_units(_joined(sweep, sums, order), totals, order, units, weight_unit, levels)
    left, step = np.flatnonzero(pending), max(_INTEGER_ROWS, len(levels))
    for rows in (left[start : start + step] for start in range(0, len(left), step)):
        part = data.take(rows)
        columns = [part.column(j).exact() for j in others]
        weights = columns[0] if part.weights is None else part.weights.exact()
        Z = np.array([column.numerators for column in columns], dtype=object)
        weighted = Z.T if part.weights is None else (Z * weights.numerators).T
        plain = Mat(integer_matrix(Z.T))
        right = plain if part.weights is None else Mat(integer_matrix(weighted))
        upper = objects([*map(int, as_array(cross_products(plain, right))[_upper(len(Z))])])
        totals = np.zeros((len(levels), len(Z)), dtype=object)
        if levels:
            np.add.at(totals, codes[rows], weighted)
        units = np.array([fmpq(1, column.denominator) for column in columns])
        yield _in_units(upper, totals.T, others, units, fmpq(1, weights.denominator), levels)


def _digit_sums(
    sweep: Sweep, pending: Mask, codes: IndexArray, n_levels: int
) -> tuple[Integers, FloatArray]:
    """Over the rows, the sums of each digit times each weighted digit, and of those by level."""
    size, across = len(sweep.plain.places), len(sweep.weighted.places)
    sums, totals = np.zeros((size, across), dtype=np.int64), np.zeros((across, n_levels))
    last = len([*sweep.groups][-1].units)
    may_skip = last >= MANY_COLUMNS and not sweep.weights
    for rows, plain, weighted, own in sweep.blocks(pending):
        if may_skip and (used := plain[-last:].any(axis=0)).mean() < 1 / 2:
            some, cut = plain.compress(used, axis=1), size - last
            sums[:cut, :cut] += product(plain[:cut], plain[:cut])
            sums[cut:] += (edge := product(some[cut:], some))
            sums[:cut, cut:] += edge[:, :cut].T
        else:
            sums[: len(plain), own] += product(plain, weighted)
        for total, line in zip(totals[own], weighted, strict=True) if n_levels else ():
            np.add.at(total, codes[rows], line)  # A sweep's digits add up to far less than 2⁵³.
    return sums, totals


def _upper(side: int) -> Mask:
    return np.tri(side, dtype=bool).T


def _joined(sweep: Sweep, sums: Integers, order: list[int]) -> Integers:
    """The upper triangle of the columns' products, in the given order, from their digits'."""
    left, right, area = sweep.plain, sweep.weighted, len(order) ** 2
    position = np.zeros(max(order) + 1, dtype=np.intp)
    position[order] = range(len(order))
    places = np.zeros((left.places.max() + right.places.max() + 2, area), dtype=np.int64)
    down = left.places * area + position[left.columns] * len(order)
    across = right.places * area + position[right.columns]
    for some in (slice(k, k + _LINES_AT_ONCE) for k in range(0, len(down), _LINES_AT_ONCE)):
        cells, (high, low) = np.add.outer(down[some], across).ravel(), digits.carry(sums[some])
        np.add.at(places.ravel(), cells, low.ravel())
        np.add.at(places[1:].ravel(), cells, high.ravel())
    return digits.join(places.compress(_upper(len(order)).ravel(), axis=1)[::-1])


def _joined_totals(sweep: Sweep, totals: FloatArray) -> Integers:
    """Each column's total in each level, from those of its digits."""
    by_place = (
        totals[span].reshape(-1, len(group.units), totals.shape[1]).astype(np.int64)
        for group, span in sweep.weighted.spans.items()
    )
    return np.vstack([*map(digits.join, by_place)])


def _in_units(
    upper: Integers,
    totals: Integers,
    order: list[int],
    units: Integers,
    weight_unit: fmpq,
    levels: range,
) -> Gram:
    """The matrix of an upper triangle and the levels' totals, whose columns have some order."""
    common = common_denominator(int(unit.q) for unit in units)
    factors = objects([int(unit * common) for unit in units])
    weighted, (rows, columns) = factors * int(weight_unit.p), np.nonzero(_upper(len(order)))
    numerators = np.append(
        upper * factors[rows] * weighted[columns], totals * (weighted * common)[:, None]
    )
    numerators, denominator = lowest_terms(numerators, common**2 * int(weight_unit.q))
    in_z, stored = np.array(order), np.argsort(np.argsort(order))
    matrix = np.empty((len(order), len(order) + len(levels)), dtype=object)
    upper, by_level = numerators[: len(upper)], numerators[len(upper) :]
    matrix[stored[rows], in_z[columns]] = matrix[stored[columns], in_z[rows]] = upper
    matrix[stored, levels.start : levels.stop] = by_level.reshape(totals.shape)
    return Gram(matrix, denominator, levels)
