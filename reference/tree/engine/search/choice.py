"""The exact choice among the splits that floats could not tell apart."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from reference.exact.integers import FloatArray, IndexArray
from reference.exact.logarithms import Exact
from reference.tree.engine.search.exact_gains import exact_gains, gains_of, spans_of
from reference.tree.engine.search.grouping_table import branch_sums
from reference.tree.engine.search.groupings import leading_groupings
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.cuts import NO_SUBSET, Cuts, leading_cuts
from reference.tree.engine.search.ordered.ties import without_ties
from reference.tree.engine.search.sorted_sample import NO_RANK
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import MISSING, NO_SPLITS, SplitTable


def best_splits(layer: Layer) -> SplitTable:
    """The best split of each node that has an allowed one, sorted by node."""
    best = np.zeros(len(layer.nodes))  # no gain is negative
    return (_two_way if layer.sample.settings.branches == 2 else _multiway)(layer, best)


def _two_way(layer: Layer, best: FloatArray) -> SplitTable:
    cuts, levels = leading_cuts(layer, best), leading_groupings(layer, best)
    cuts, spans = (
        Cuts.joined([cuts, levels.cuts()]) if levels else cuts,
        partial(spans_of, layer, levels),
    )
    cuts = without_ties(layer, _in_order_of_ties(cuts, best - layer.slack), spans)
    if cuts.has_ties():
        cuts = cuts.take(_winners(cuts.node, lambda at: exact_gains(layer, spans(cuts.take(at)))))
    if levels is None:
        return _threshold_splits(layer, cuts)
    is_subset = cuts.subset != NO_SUBSET
    by_level = levels.take(cuts.subset[is_subset]).splits(nominal=True)
    return SplitTable.joined([_threshold_splits(layer, cuts.take(~is_subset)), by_level]).by_node()


def _in_order_of_ties(cuts: Cuts, floor: FloatArray) -> Cuts:
    """The cuts that still lead, by node and then in the order that breaks ties."""
    threshold = 2 * (cuts.n_left - cuts.missing_left) + (cuts.missing_left > 0)
    place = np.where(cuts.subset == NO_SUBSET, threshold, cuts.subset)
    order = np.lexsort((place, (cuts.node << 32) + cuts.feature))
    return cuts.take(order.compress((cuts.gain >= floor.take(cuts.node)).take(order)))


def _multiway(layer: Layer, best: FloatArray) -> SplitTable:
    if (found := leading_groupings(layer, best)) is None:
        return NO_SPLITS
    runs = found.runs
    found = found.take(np.lexsort((found.entries.max(found.branch), runs.node[found.group])))

    def gains(some: IndexArray) -> list[Exact]:
        sums = (branch_sums(runs.exact[runs.span(found.group[i])], found.branches(i)) for i in some)
        return gains_of(
            layer.sample.settings.rule, (tuple(map(tuple, children)) for children in sums)
        )

    won = _winners(runs.node[found.group], gains)
    is_nominal = layer.sample.values.nominal[runs.feature[found.group[won]]]
    parts = [found.take(won[is_nominal == nominal]).splits(nominal) for nominal in (False, True)]
    return SplitTable.joined(parts).by_node()


def _winners(node: IndexArray, exact: Callable[[IndexArray], Sequence[Exact]]) -> IndexArray:
    """Each node's first candidate of greatest gain. Only nodes with several are asked for gains."""
    candidates = Segments.of_equal(node)
    won, undecided = candidates.starts, np.flatnonzero(candidates.spread(candidates.sizes > 1))
    gains = dict(zip(undecided.tolist(), exact(undecided), strict=True))
    for (index, gain), own in zip(gains.items(), candidates.owner[undecided].tolist(), strict=True):
        if gain is not gains[won[own]] and gain > gains[won[own]]:  # equal logarithms are slow
            won[own] = index
    return won


def _threshold_splits(layer: Layer, cuts: Cuts) -> SplitTable:
    """The chosen cuts as splits, with the side for missing values where the node has any."""
    sample, place = layer.sample, (cuts.node, cuts.feature)
    if not sample.settings.best_side or not sample.values.has_missing:
        return SplitTable.between(sample.values, *place, cuts.lower, cuts.upper)
    has_key = sample.ranks[cuts.feature, cuts.upper] != NO_RANK  # or the missing ones go alone
    rows = cuts.lower[has_key], cuts.upper[has_key]
    last_row = layer.order[cuts.feature, layer.nodes.ends[cuts.node] - 1]
    has_missing = sample.ranks[cuts.feature, last_row] == NO_RANK
    splits = SplitTable.between(sample.values, *place, *rows, size=1 + has_key)
    return replace(splits, missing_branch=np.where(has_missing, cuts.missing_left == 0, MISSING))
