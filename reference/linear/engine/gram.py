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
from reference.exact.integers import IndexArray, Integers, Mask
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
    # Of each column's products with the others, those that do not follow by symmetry.
    wanted = np.less_equal.outer(range(data.design.width), others)
    wanted[levels] = True

    def in_units(sums: Integers, units: Integers, weight_unit: fmpq) -> Gram:
        common = common_denominator(int(unit.q) for unit in units)
        factors = np.full(len(wanted), common, dtype=object)
        factors[others] = [int(unit * common) for unit in units]
        rows, columns = np.nonzero(wanted)
        sums = sums * factors[rows] * (factors[others] * int(weight_unit.p))[columns]
        matrix = np.empty(wanted.shape, dtype=object)
        matrix[wanted], denominator = lowest_terms(sums, common**2 * int(weight_unit.q))
        matrix[others] = np.where(wanted[others], matrix[others], matrix[others].T)
        return Gram(matrix.T, denominator, levels)

    for sweep in sweeps(data, pending, levels):
        sums = _joined(sweep, _digit_sums(sweep, pending, codes, len(levels)), levels, wanted)
        yield in_units(sums, sweep.units[others], sweep.weight_unit)
    left, step = np.flatnonzero(pending), max(_INTEGER_ROWS, len(levels))
    for rows in (left[start : start + step] for start in range(0, len(left), step)):
        part = data.take(rows)
        columns = [part.column(j).exact() for j in others]
        weights = columns[0] if part.weights is None else part.weights.exact()
        Z = np.array([column.numerators for column in columns], dtype=object)
        plain, weighted = Mat(integer_matrix(Z.T)), (Z * weights.numerators).T
        right = plain if part.weights is None else Mat(integer_matrix(weighted))
        sums = np.zeros(wanted.shape, dtype=object)
        sums[others] = as_array(cross_products(plain, right))
        if levels:
            np.add.at(sums, levels.start + codes[rows], weighted)
        units = np.array([fmpq(1, column.denominator) for column in columns])
        yield in_units(objects([*map(int, sums[wanted])]), units, fmpq(1, weights.denominator))


def _digit_sums(sweep: Sweep, pending: Mask, codes: IndexArray, n_levels: int) -> Integers:
    """Over the rows, the sums of each digit, and then each level, times each weighted digit."""
    size, across = len(sweep.plain.places), len(sweep.weighted.places)
    sums = np.zeros((size + n_levels, across), dtype=np.int64)
    last = len([*sweep.plain.groups][-1].units)
    may_skip = last >= MANY_COLUMNS and sweep.plain is sweep.weighted
    for rows, plain, weighted in sweep.blocks(pending):
        if may_skip and (used := plain[-last:].any(axis=0)).mean() < 1 / 2:
            some, cut = plain.compress(used, axis=1), size - last
            sums[:cut, :cut] += product(plain[:cut], plain[:cut])
            sums[cut:size] += (edge := product(some[cut:], some))
            sums[:cut, cut:] += edge[:, :cut].T
        else:
            sums[:size] += product(plain, weighted)
        for totals, line in zip(sums[size:].T, weighted, strict=True) if n_levels else ():
            np.add.at(totals, codes[rows], line.astype(np.int64))
    return sums


def _joined(sweep: Sweep, sums: Integers, levels: range, wanted: Mask) -> Integers:
    """The wanted products of the columns, from those of their digits."""
    left, right, area = sweep.plain, sweep.weighted, wanted.size
    places = np.zeros((left.places.max() + right.places.max() + 2, area), dtype=np.int64)
    stored = right.columns - len(levels) * (right.columns >= levels.stop)
    down = np.r_[
        left.places * area + left.columns * wanted.shape[1],
        np.array(levels, dtype=np.intp) * wanted.shape[1],
    ]
    for start in range(0, len(down), _LINES_AT_ONCE):
        some = slice(start, start + _LINES_AT_ONCE)
        cells = np.add.outer(down[some], right.places * area + stored).ravel()
        high, low = digits.carry(sums[some])
        np.add.at(places.ravel(), cells, low.ravel())
        np.add.at(places[1:].ravel(), cells, high.ravel())
    return digits.join(places.compress(wanted.ravel(), axis=1)[::-1])
