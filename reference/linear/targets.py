"""Fits of several targets to one table of numbers, as the estimators need them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from operator import add

import numpy as np

from reference.data.columns import Floats, Numbers, Table
from reference.data.sparse import SparseTable
from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import FloatArray
from reference.linear.design import MAX_TERMS, Design, observe
from reference.linear.engine.gram_matrix import Gram
from reference.linear.engine.kept_rows import MAX_CELLS as MAX_CELLS
from reference.linear.engine.kept_rows import KeptRows, kept_rows
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.engine.positive import is_best_positive, positive_terms
from reference.linear.engine.solution import Solution
from reference.linear.fit import LinearFit, predicted, warn_outside
from reference.linear.observations import complete_rows

CHUNK_CELLS = 2**22
"""A larger sparse matrix is made dense about so many cells at a time."""


def chunks(table: Table) -> Iterator[tuple[slice, Table]]:
    """A sparse table's rows, made dense some at a time. Any other table is one chunk."""
    if not isinstance(table, SparseTable):
        yield slice(None), table
        return
    step = max(min(BLOCK_ROWS, MAX_CELLS // len(table.names)), CHUNK_CELLS // len(table.names))
    for rows in (slice(start, start + step) for start in range(0, table.n_rows, step)):
        matrix = table.cells[rows].toarray()
        yield rows, Table.of_matrix(matrix, table.names, table.named, table.source)


def fit_targets(
    table: Table,
    targets: Sequence[Numbers],
    weights: Numbers | None,
    intercept: bool,
    ridge: float | Fraction = 0,
    exact_rank: bool = False,
) -> list[LinearFit]:
    """A fit for each target, with no warning."""
    if isinstance(table, SparseTable):
        parts = (
            _moments(part, [y.take(rows) for y in targets], weights and weights.take(rows))
            for rows, part in chunks(table)
        )
        sources: Sequence[Moments | KeptRows] = reduce(lambda a, b: [*map(add, a, b)], parts)
    else:
        data = complete_rows(table, targets[0], weights, None, False, None)
        used = targets if data.kept is None else [target.take(data.kept) for target in targets]
        kept = kept_rows(data, used, intercept, exact_rank, Fraction(ridge))
        sources = kept or _moments(data.table, used, data.weights)
    return [LinearFit(source, intercept, exact_rank, Fraction(ridge)) for source in sources]


def _moments(table: Table, targets: Sequence[Numbers], weights: Numbers | None) -> list[Moments]:
    """Each target's sums, out of one Gram matrix that has the other targets as further columns."""
    width = len(table.names)
    if len(targets) == 1 or width + len(targets) > MAX_TERMS:
        return [moments_of(observe(table, target, weights)) for target in targets]
    columns = (*table.columns, *targets[:-1])
    joint = Table(columns, tuple(map(str, range(len(columns)))), table.n_rows)
    sums, design = moments_of(observe(joint, targets[-1], weights)), Design(table.schema)
    own = ([*range(width + 1), column] for column in range(width + 1, sums.gram.width))
    grams = (Gram(sums.gram.block(kept, kept), sums.gram.denominator) for kept in own)
    return [
        replace(sums, design=design, gram=gram, rounding=sums.rounding[:width]) for gram in grams
    ]


def fit_positive(
    table: Table,
    target: Numbers,
    weights: Numbers | None,
    intercept: bool,
    guess: set[int],
) -> tuple[LinearFit, set[int]]:
    """The best fit with no negative slope, and the columns that it sees as zeros to that end.

    `guess` holds the columns whose slopes are likely to be zero.
    """

    def without(held: set[int]) -> LinearFit:
        return fit_targets(with_zeros(table, held), [target], weights, intercept)[0]

    if not isinstance(table, SparseTable):
        fit = without(guess)
        if isinstance(fit.source, KeptRows) and is_best_positive(fit.source, table, weights, guess):
            return fit, guess
    held = {*range(len(table.names))} - positive_terms(Solution(without(set()).moments, intercept))
    return without(held), held


def predict_targets(fits: Sequence[LinearFit], table: Table) -> FloatArray:
    """A column of predictions for each of the fits that `fit_targets` made together."""
    values, outside = zip(*(predicted(fits, part) for _, part in chunks(table)), strict=True)
    warn_outside(np.concatenate(outside))
    return np.concatenate(values)


def with_zeros(table: Table, indices: Collection[int]) -> Table:
    """The table with zeros in some columns, which so get the coefficient 0."""
    if not indices:
        return table
    kept = ~np.isin(np.arange(len(table.names)), [*indices])
    if isinstance(table, SparseTable):
        return SparseTable.of(table.cells.multiply(kept), table.names, table.named, table.source)
    if table.matrix is not None:
        return Table.of_matrix(
            np.where(kept, table.matrix, 0.0), table.names, table.named, table.source
        )
    zeros = Floats(np.zeros(table.n_rows))
    columns = (zeros if j in indices else column for j, column in enumerate(table.columns))
    return replace(table, columns=tuple(columns))
