"""The exact Gram matrix ZᵀWZ of Z = [1, terms, y], which is all that a fit needs of its rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import compress

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.data.columns import Rows
from reference.exact import digits
from reference.exact.digit_products import add_square, product
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.exact.matrices import Mat, integer_matrix
from reference.formulas.least_squares import cross_products
from reference.linear.design import Observations
from reference.linear.engine.blocks import (
    Sweep,
    by_panel,
    integer_blocks,
    level_codes,
    lines,
    spans_of,
    sweeps,
)
from reference.linear.engine.gram_matrix import (
    Gram,
    besides,
    common_denominator,
    lowest_terms,
    many_levels,
)

_LINES_AT_ONCE = 64
"""So many lines of products stay in the processor's cache while they are joined."""

_BUFFER_CELLS = 1_024
"""To broadcast over lines that are shorter than its buffer, NumPy copies them. A block's aren't."""


def gram_of(data: Observations) -> Gram:
    """ZᵀWZ, with no rounding."""
    levels, width = many_levels(data.design), data.design.width
    if not len(data):
        return Gram(np.zeros((width - len(levels), width), dtype=object), 1, levels)
    with np.errstate():  # It restores the size of the buffer.
        np.setbufsize(_BUFFER_CELLS)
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
        order = [j for panel in sweep.panels for j in panel.columns]
        products, totals = _digit_sums(sweep, pending, codes, len(levels))
        sums, units = _joined(sweep, products, order, upper), [sweep.units[j] for j in order]
        by_level = np.empty((len(order), 0), dtype=object)
        if levels:
            by_level = np.vstack([*map(digits.join, by_panel(totals, sweep.weighted_panels))])
        yield _in_units(sums, by_level, order, units, sweep.weight_unit, levels)
    for rows, Z, units in integer_blocks(data, pending, levels):
        weighted, weight_unit = Z, fmpq(1)
        if data.weights is not None:
            weights = data.weights.take(rows).exact()
            weighted, weight_unit = Z * weights.numerators[:, None], fmpq(1, weights.denominator)
        plain = Mat(integer_matrix(Z))
        square = cross_products(plain, plain if weighted is Z else Mat(integer_matrix(weighted)))
        sums = objects([*map(int, compress(square.flint.entries(), upper.flat))])
        totals = np.zeros((len(levels), len(others)), dtype=object)
        if levels:
            np.add.at(totals, codes[rows], weighted)
        yield _in_units(sums, totals.T, others, units, weight_unit, levels)


def _digit_sums(
    sweep: Sweep, pending: Mask, codes: IndexArray, n_levels: int
) -> tuple[Integers, Integers]:
    """Over the rows, the sums of each digit times each weighted digit, and those by level.

    With weights, a panel meets only itself and those before it, and the other sums stay zero.
    """
    size = sum(panel.size for panel in sweep.weighted_panels)
    products, totals = np.zeros((sweep.size, size), dtype=np.int64), np.zeros((size, n_levels))
    spans, weighted_spans = spans_of(sweep.panels), spans_of(sweep.weighted_panels)
    widest = max(range(len(spans)), key=lambda k: len(sweep.panels[k].columns))

    def add_totals(own: FloatArray, weighted: FloatArray, rows: Rows) -> None:
        for total, line in zip(own, weighted, strict=True) if n_levels else ():
            np.add.at(total, codes[rows], line)  # a sweep's digits add up to far less than 2⁵³

    for block in sweep.blocks(pending):
        if block.weights is None:
            add_square(products, block.digits, spans[widest], sweep.panels[widest].places)
            add_totals(totals, block.digits, block.rows)
            continue
        factors = by_panel(block.digits, sweep.panels)
        for factor, span, own in zip(factors, spans, weighted_spans, strict=True):
            weighted = np.empty((len(factor) + len(block.weights), *factor.shape[1:]))
            digits.multiply(factor, block.weights, weighted)
            weighted = weighted.reshape(-1, len(block.fits))
            products[: span.stop, own] += product(block.digits[: span.stop], weighted)
            add_totals(totals[own], weighted, block.rows)
    return products, totals.astype(np.int64)


def _joined(sweep: Sweep, products: Integers, order: list[int], upper: Mask) -> Integers:
    """The upper triangle of the columns' products, in the given order, from their digits'."""
    left, rows = lines(sweep.panels)
    right, columns = lines(sweep.weighted_panels) if sweep.weight_places else (left, rows)
    position = np.zeros(len(sweep.units), dtype=np.intp)
    position[order] = range(len(order))
    places = np.zeros((left.max() + right.max() + 2, *upper.shape), dtype=np.int64)
    area = upper.size
    down, across = left * area + position[rows] * len(upper), right * area + position[columns]
    for start in range(0, len(down), _LINES_AT_ONCE):
        some = slice(start, start + _LINES_AT_ONCE)
        cells, (high, low) = np.add.outer(down[some], across).ravel(), digits.carry(products[some])
        np.add.at(places.ravel(), cells, low.ravel())
        np.add.at(places.ravel()[area:], cells, high.ravel())
    return digits.join(places.reshape(len(places), area).compress(upper.ravel(), axis=1)[::-1])


def _in_units(
    sums: Integers,
    totals: Integers,
    order: Sequence[int],
    units: Sequence[fmpq],
    weight_unit: fmpq,
    levels: range,
) -> Gram:
    """The matrix of an upper triangle and the levels' totals, whose columns have some order."""
    denominators = [int(unit.q) for unit in units]
    common = common_denominator(denominators)
    factors = objects([int(unit.p) for unit in units]) * (common // objects(denominators))
    weighted = factors * int(weight_unit.p)
    rows, columns = np.nonzero(np.tri(len(units), dtype=bool).T)
    numerators = np.append(
        sums * factors[rows] * weighted[columns], totals * (weighted * common)[:, None]
    )
    numerators, denominator = lowest_terms(numerators, common**2 * int(weight_unit.q))
    in_z, stored = np.array(order), np.argsort(np.argsort(order))
    matrix = np.empty((len(order), len(order) + len(levels)), dtype=object)
    matrix[stored[rows], in_z[columns]] = numerators[: len(sums)]
    matrix[stored[columns], in_z[rows]] = numerators[: len(sums)]
    matrix[stored, levels.start : levels.stop] = numerators[len(sums) :].reshape(totals.shape)
    return Gram(matrix, denominator, levels)
