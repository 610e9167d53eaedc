"""The best subset of a nominal feature's levels under the absolute error.

No order of the levels is known to hold the best subset. Of a few levels, every subset is tried: a
table gives what each level loses about each possible median, and a subset's loss is the least of
its column sums. More levels go to `median_pairs`.
"""

import numpy as np

from reference.exact.integers import IndexArray, Integers
from reference.formulas.impurity import absolute_error
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.enumeration import partitions
from reference.tree.engine.search.grouping_table import GroupingSearch
from reference.tree.engine.search.nominal.median_pairs import best_subset
from reference.tree.engine.segments import Reals

_TILE_CELLS = 2**18
"""How many pairs of a subset and a possible median are scored at once."""


def by_medians(search: GroupingSearch) -> None:
    """Offer each group's best subset."""
    runs, layer = search.runs, search.runs.layer
    for group in range(len(runs.groups)):
        sizes, least = runs.sizes[span := runs.span(group)], layer.sample.least_rows
        rows = runs.rows[runs.runs.starts[span.start] : runs.runs.ends[span.stop - 1]]
        if len(sizes) > layer.sample.routes.median_levels:
            if (
                right := best_subset(layer.sample.exact_targets.take(rows), sizes, least)
            ) is not None:
                side = right.repeat(sizes)  # to be scored in floats, each branch becomes one level
                rough = layer.rough_targets.take(rows[np.argsort(side)])
                search.offer(group, _gains(rough, np.bincount(side), partitions(2, 2, True)), right)
            continue
        subsets = partitions(len(sizes), 2, True)
        subsets = subsets[np.minimum(subsets @ sizes, (1 - subsets) @ sizes) >= least]
        gains = _gains(layer.rough_targets.take(rows), sizes, subsets)
        search.raise_best(group, gains.max(initial=0))
        if len(close := np.flatnonzero(gains >= search.floor(group))) > 1:
            close = close[
                [_gains(layer.sample.exact_targets.take(rows), sizes, subsets[close]).argmax()]
            ]
        search.offer(group, gains[close], subsets[close])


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
