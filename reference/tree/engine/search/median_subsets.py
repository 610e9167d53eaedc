"""The best subset of a nominal feature's levels under the absolute error.

No order of the levels is known to hold the best subset, so every subset is tried. A table gives
what each level loses about each possible median; a subset's loss is the least of its column sums.
"""

from collections.abc import Iterator

import numpy as np

from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.formulas.impurity import absolute_error
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.enumeration import partitions
from reference.tree.engine.search.groupings import Grouping
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.segments import Reals

MAX_MEDIAN_LEVELS = 12
"""The most levels in one node. Each one more doubles the time."""

_TILE_CELLS = 2**18
"""How many pairs of a subset and a possible median are scored at once."""


def leading_median_groupings(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Grouping]:
    """For each feature and node, the best subset if it is within the slack of `best`."""
    for features in layer.blocks(wanted):
        runs = runs_of(layer, features)
        for group in np.flatnonzero(runs.groups.sizes > 1).tolist():
            yield from _best_subset(runs, group, best)


def _best_subset(runs: Runs, group: int, best: FloatArray) -> Iterator[Grouping]:
    layer, node = runs.layer, runs.node[group]
    first, last = runs.groups.starts[group], runs.groups.ends[group] - 1
    sizes = runs.sizes[first : last + 1]
    if len(sizes) > MAX_MEDIAN_LEVELS:
        raise InputError(
            f"{layer.sample.problem.data.table.place(runs.feature[group])} has {len(sizes):,} "
            f"levels in one node. Under absolute_error every subset must be tried, for which the "
            f"limit is {MAX_MEDIAN_LEVELS} levels; merge some, or declare them ordinal"
        )
    rows = runs.rows[runs.runs.starts[first] : runs.runs.ends[last]]
    subsets = partitions(len(sizes), 2, True)
    smaller = np.minimum(subsets @ sizes, (1 - subsets) @ sizes)
    subsets = subsets[smaller >= min(layer.sample.settings.min_samples_leaf, len(rows))]
    if not len(subsets):
        return
    gains = _gains(layer.rough_targets.take(rows), sizes, subsets)
    best[node] = max(best[node], gains.max())
    if len(close := np.flatnonzero(gains >= best[node] - layer.slack[node])):
        if len(close) > 1:
            close = close[[_gains(layer.exact_targets.take(rows), sizes, subsets[close]).argmax()]]
        winner = close[0]
        yield Grouping(runs, group, subsets[winner].tolist(), gains[winner])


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
