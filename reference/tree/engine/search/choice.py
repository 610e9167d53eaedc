"""The exact choice among the splits that floats could not tell apart."""

from collections import defaultdict
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.exact.logarithms import Exact
from reference.tree.criteria import Criterion
from reference.tree.engine.search.cuts import Cuts, leading_cuts, prefix_sums, without_repeats
from reference.tree.engine.search.groupings import Grouping, leading_groupings
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.split_table import SplitTable

_Children: TypeAlias = tuple[tuple[int, ...], ...]


def best_splits(layer: Layer) -> SplitTable:
    """The best split of each node that has an allowed one, sorted by node."""
    sample = layer.sample
    one_cut = ~sample.values.nominal & (sample.settings.branches == 2)
    best = np.zeros(len(layer.nodes))  # no gain is negative
    cuts = leading_cuts(layer, one_cut, best)
    groupings = list(leading_groupings(layer, ~one_cut, best))
    floor = best - layer.slack
    cuts = without_repeats(layer, cuts.take(cuts.gain >= floor[cuts.node]))
    cuts, groupings = _decide(layer, cuts, [g for g in groupings if g.gain >= floor[g.node]])

    above = cuts.place(layer) + cuts.n_left
    lower, upper = sample.order.take(above - 1), sample.order.take(above)
    by_cuts = SplitTable.between(sample.values, cuts.node, cuts.feature, lower, upper)
    if not groupings:
        return by_cuts
    return SplitTable.joined(
        [by_cuts, SplitTable.of([(g.node, g.split()) for g in groupings])]
    ).by_node()


def _decide(layer: Layer, cuts: Cuts, groupings: list[Grouping]) -> tuple[Cuts, list[Grouping]]:
    """One split for each node: the greatest gain, then fewest branches, then lowest feature."""
    n_cuts, criterion = len(cuts.node), layer.sample.settings.rule
    node = np.concatenate([cuts.node, np.array([g.node for g in groupings], dtype=np.intp)])
    keep = np.bincount(node)[node] == 1
    contested = np.flatnonzero(~keep)
    if len(contested):
        features = [*cuts.feature.tolist(), *(g.feature for g in groupings)]
        children = _children(layer, cuts.take(~keep[:n_cuts])) + [
            tuple(map(tuple, groupings[index - n_cuts].children()))
            for index in contested[contested >= n_cuts].tolist()
        ]
        rivals = defaultdict(list)
        for index, owner, sums in zip(
            contested.tolist(), node[contested].tolist(), children, strict=True
        ):
            rivals[owner].append((len(sums), features[index], index, sums))
        for entries in rivals.values():
            keep[max(sorted(entries), key=lambda entry: _gain(criterion, entry[3]))[2]] = True
    return cuts.take(keep[:n_cuts]), [groupings[index] for index in np.flatnonzero(keep[n_cuts:])]


def _children(layer: Layer, cuts: Cuts) -> list[_Children]:
    """The exact sums on both sides of each cut."""
    if not len(cuts.node):
        return []
    lengths = np.column_stack([cuts.n_left, cuts.n_present]).ravel()
    sums = prefix_sums(layer, layer.sample.exact_sums, cuts.place(layer).repeat(2), lengths)
    left = zip(*(both[::2].tolist() for both in sums), strict=True)
    right = zip(*((both[1::2] - both[::2]).tolist() for both in sums), strict=True)
    return list(zip(left, right, strict=True))


@lru_cache(maxsize=4_096)  # small nodes have the same class counts again and again
def _gain(criterion: Criterion, children: _Children) -> Exact:
    value: Exact = criterion.gain([[*map(fmpq, sums)] for sums in children])
    return value
