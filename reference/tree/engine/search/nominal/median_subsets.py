"""The best subset of a nominal feature's levels under the absolute error.

No order of the levels is known to hold the best subset. Of a few levels, every subset is tried: a
table gives what each level loses about each possible median, and a subset's loss is the least of
its column sums. More levels go to `median_pairs`.
"""

from collections.abc import Iterator

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.formulas.impurity import absolute_error
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.enumeration import partitions
from reference.tree.engine.search.groupings import Grouping
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.nominal.median_pairs import best_subset
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.segments import Reals

_TILE_CELLS = 2**18
"""How many pairs of a subset and a possible median are scored at once."""


def leading_median_groupings(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Grouping]:
    """For each feature and node, the best subset if it is within the slack of `best`."""
    least_rows, few = layer.sample.least_rows, layer.sample.routes.median_levels
    for features in layer.blocks(wanted):
        runs = runs_of(layer, features)
        for group in np.flatnonzero(runs.groups.sizes > 1).tolist():
            span = runs.span(group)
            rows = runs.rows[runs.runs.starts[span.start] : runs.runs.ends[span.stop - 1]]
            search = _enumerated if runs.groups.sizes[group] <= few else _searched
            yield from search(runs, group, rows, least_rows, best)


def _enumerated(
    runs: Runs, group: int, rows: IndexArray, least_rows: int, best: FloatArray
) -> Iterator[Grouping]:
    layer, node, sizes = runs.layer, runs.node[group], runs.sizes[runs.span(group)]
    subsets = partitions(len(sizes), 2, True)
    subsets = subsets[np.minimum(subsets @ sizes, (1 - subsets) @ sizes) >= least_rows]
    if not len(subsets):
        return
    gains = _gains(layer.rough_targets.take(rows), sizes, subsets)
    best[node] = max(best[node], gains.max())
    if len(close := np.flatnonzero(gains >= best[node] - layer.slack[node])):
        if len(close) > 1:
            close = close[[_gains(layer.exact_targets.take(rows), sizes, subsets[close]).argmax()]]
        winner = close[0]
        yield Grouping(runs, group, subsets[winner].tolist(), gains[winner])


def _searched(
    runs: Runs, group: int, rows: IndexArray, least_rows: int, best: FloatArray
) -> Iterator[Grouping]:
    layer, node, sizes = runs.layer, runs.node[group], runs.sizes[runs.span(group)]
    right = best_subset(layer.exact_targets.take(rows), sizes, least_rows)
    if right is None:
        return
    side = right.repeat(sizes)  # to be scored in floats, each branch becomes one level
    rough = layer.rough_targets.take(rows[np.argsort(side)])
    (gain,) = _gains(rough, np.bincount(side), partitions(2, 2, True))
    best[node] = max(best[node], gain)
    yield Grouping(runs, group, right.astype(int).tolist(), gain)


def _gains(rows: Weighted, sizes: IndexArray, subsets: Integers) -> Reals:
    """The gain of each subset of the levels, whose rows come in runs of these sizes."""
    _, example, column = np.unique(rows.ranks, return_index=True, return_inverse=True)
    cell = np.arange(len(sizes)).repeat(sizes), column

    def sums(terms: Integers) -> Reals:
        """Levels × possible medians: the sum over the level's rows up to that value."""
        table = np.zeros((len(sizes), len(example)), dtype=terms.dtype)
        np.add.at(table, cell, terms)
        return table.cumsum(axis=1).astype(rows.values.dtype)

    totals, weights = sums(rows.products), sums(rows.weights)
    losses = absolute_error(rows.values[example], totals[:, -1:], weights[:, -1:], totals, weights)
    tiles = np.array_split(
        subsets.astype(losses.dtype), 1 + len(subsets) * len(example) // _TILE_CELLS
    )
    split = [(tile @ losses).min(axis=1) + ((1 - tile) @ losses).min(axis=1) for tile in tiles]
    return np.asarray(losses.sum(axis=0).min() - np.concatenate(split))
