"""The exact choice among the splits that floats could not tell apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reference.exact.integers import FloatArray
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR
from reference.tree.engine.search.exact_gains import CutRows, exact_gains, gains_of
from reference.tree.engine.search.groupings import Grouping, leading_groupings
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.nominal.level_cuts import LevelTable
from reference.tree.engine.search.nominal.median_subsets import leading_median_groupings
from reference.tree.engine.search.ordered.cuts import NO_SUBSET, Cuts, leading_cuts
from reference.tree.engine.search.ordered.ties import without_ties
from reference.tree.engine.search.sorted_sample import NO_RANK
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import MISSING, SplitTable


def best_splits(layer: Layer) -> SplitTable:
    """The best split of each node that has an allowed one, sorted by node."""
    best = np.zeros(len(layer.nodes))  # no gain is negative
    parts = (_two_way if layer.sample.settings.branches == 2 else _multiway)(layer, best)
    return parts[0] if len(parts) == 1 else SplitTable.joined(parts).by_node()


def _two_way(layer: Layer, best: FloatArray) -> list[SplitTable]:
    cuts = leading_cuts(layer, layer.sample.one_cut, best)
    groupings = _groupings(layer, best)
    levels = LevelTable(groupings) if groupings else None
    if not (is_close := cuts.gain >= (best - layer.slack)[cuts.node]).all():
        cuts = cuts.take(is_close)
    cut_rows = CutRows(layer, levels)
    cuts = without_ties(cut_rows, Cuts.joined([cuts, levels.cuts()]) if levels else cuts)
    if cuts.has_ties():
        candidates = Segments.of_equal(cuts.node)
        undecided = np.flatnonzero(candidates.spread(candidates.sizes > 1))
        gains, candidates = (
            exact_gains(cut_rows, cuts.take(undecided)),
            Segments.of_equal(cuts.node[undecided]),
        )
        ends = zip(candidates.starts.tolist(), candidates.ends.tolist(), strict=True)
        winners = [start + _first_greatest(gains[start:end]) for start, end in ends]
        cuts = cuts.take(np.delete(np.arange(len(cuts.node)), np.delete(undecided, winners)))
    if levels is None:
        return _threshold_splits(layer, cuts)
    is_subset = cuts.subset != NO_SUBSET
    return _threshold_splits(layer, cuts.take(~is_subset)) + levels.splits(cuts.subset[is_subset])


def _multiway(layer: Layer, best: FloatArray) -> list[SplitTable]:
    candidates = defaultdict(list)
    for one in sorted(_groupings(layer, best), key=lambda one: (max(one.branches), one.feature)):
        candidates[one.node].append(one)
    winners = []
    for _, alike in sorted(candidates.items()):
        sums = (tuple(map(tuple, one.children())) for one in alike)
        winners.append(alike[_first_greatest(gains_of(layer, sums)) if len(alike) > 1 else 0])
    return LevelTable(winners).splits(np.arange(len(winners))) if winners else []


def _groupings(layer: Layer, best: FloatArray) -> list[Grouping]:
    """The leading splits that are not one threshold. They raise `best` for the last time."""
    if layer.sample.one_cut.all():
        return []
    by_medians = layer.sample.settings.rule is ABSOLUTE_ERROR
    search = leading_median_groupings if by_medians else leading_groupings
    found = list(search(layer, ~layer.sample.one_cut, best))
    floor = (best - layer.slack).tolist()
    return [one for one in found if one.gain >= floor[one.node]]


def _first_greatest(gains: Sequence[Exact]) -> int:
    first = 0
    for index, gain in enumerate(gains):
        if gain is not gains[first] and gain > gains[first]:  # equal logarithms are slow to compare
            first = index
    return first


def _threshold_splits(layer: Layer, cuts: Cuts) -> list[SplitTable]:
    """The chosen cuts as splits, with the side for missing values where the node has any."""
    sample = layer.sample
    if not sample.settings.best_side or sample.complete.all():
        return [SplitTable.between(sample.values, cuts.node, cuts.feature, cuts.lower, cuts.upper)]
    is_alone = sample.ranks[cuts.feature, cuts.upper] == NO_RANK
    alone, cuts = cuts.take(is_alone), cuts.take(~is_alone)
    last_row = layer.order[cuts.feature, layer.nodes.ends[cuts.node] - 1]
    has_missing = sample.ranks[cuts.feature, last_row] == NO_RANK
    splits = SplitTable.between(sample.values, cuts.node, cuts.feature, cuts.lower, cuts.upper)
    side = np.where(has_missing, cuts.missing_left == 0, MISSING)
    return [
        replace(splits, missing_branch=side),
        SplitTable.missing_alone(alone.node, alone.feature),
    ]
