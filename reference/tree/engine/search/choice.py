"""The exact choice among the splits that floats could not tell apart."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR
from reference.tree.engine.search.cuts import Cuts, leading_cuts
from reference.tree.engine.search.exact_gains import exact_gains, gains_of
from reference.tree.engine.search.groupings import Grouping, leading_groupings
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.median_subsets import MedianGrouping, leading_median_groupings
from reference.tree.engine.search.sorted_sample import NO_RANK
from reference.tree.engine.search.ties import without_ties
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import MISSING, SplitTable


def best_splits(layer: Layer) -> SplitTable:
    """The best split of each node that has an allowed one, sorted by node."""
    sample = layer.sample
    best = np.zeros(len(layer.nodes))  # no gain is negative
    cuts = leading_cuts(layer, sample.one_cut, best)
    search = (
        leading_median_groupings if sample.settings.rule is ABSOLUTE_ERROR else leading_groupings
    )
    groupings = [] if sample.one_cut.all() else list(search(layer, ~sample.one_cut, best))
    floor = best - layer.slack
    cuts = without_ties(layer, cuts.take(cuts.gain >= floor[cuts.node]))
    cuts, groupings = _decide(layer, cuts, [g for g in groupings if g.gain >= floor[g.node]])
    parts = _splits_of(layer, cuts)
    if subsets := [g for g in groupings if sample.values.nominal[g.feature]]:
        parts.append(_level_splits(layer, subsets))
    if intervals := [g for g in groupings if not sample.values.nominal[g.feature]]:
        parts.append(SplitTable.of([(g.node, g.split()) for g in intervals]))
    return parts[0] if len(parts) == 1 else SplitTable.joined(parts).by_node()


def _decide(layer: Layer, cuts: Cuts, groupings: list[Grouping]) -> tuple[Cuts, list[Grouping]]:
    """One split for each node: the greatest gain, then fewest branches, then lowest feature."""
    n_cuts = len(cuts.node)
    node = np.concatenate([cuts.node, np.array([g.node for g in groupings], dtype=np.intp)])
    keep = np.bincount(node)[node] == 1
    if keep.all():
        return cuts, groupings
    close_cuts = cuts.take(~keep[:n_cuts])
    close = [groupings[index] for index in np.flatnonzero(~keep[n_cuts:])]
    gains = [*exact_gains(layer, close_cuts), *(_exact_gain(layer, g) for g in close)]
    ranks = [(1, feature) for feature in close_cuts.feature.tolist()]
    ranks += [(max(g.branches), g.feature) for g in close]
    contested = np.flatnonzero(~keep)
    rivals = defaultdict(list)
    for index, owner in enumerate(node[contested].tolist()):
        rivals[owner].append(index)
    for indices in rivals.values():
        first, *others = sorted(indices, key=ranks.__getitem__)
        for index in others:
            if gains[index] is not gains[first] and gains[index] > gains[first]:
                first = index
        keep[contested[first]] = True
    return cuts.take(keep[:n_cuts]), [groupings[index] for index in np.flatnonzero(keep[n_cuts:])]


def _exact_gain(layer: Layer, grouping: Grouping) -> Exact:
    if isinstance(grouping, MedianGrouping):
        return grouping.exact_gain
    return gains_of(layer, [tuple(map(tuple, grouping.children()))])[0]


def _level_splits(layer: Layer, subsets: list[Grouping]) -> SplitTable:
    node, feature, sizes = np.array([(g.node, g.feature, len(g.branches)) for g in subsets]).T
    rows = np.concatenate([g.runs.rows_of_group(g.group) for g in subsets])
    codes = layer.sample.values.at(rows, feature.repeat(sizes))
    branches = np.concatenate([g.branches for g in subsets], dtype=np.intp)
    return SplitTable.by_level(node, feature, Segments(sizes), codes, branches)


def _splits_of(layer: Layer, cuts: Cuts) -> list[SplitTable]:
    """The chosen cuts as splits, with the side for gaps where the node has any."""
    sample = layer.sample
    if not sample.settings.best_side or sample.complete.all():
        return [SplitTable.between(sample.values, cuts.node, cuts.feature, cuts.lower, cuts.upper)]
    is_alone = sample.ranks[cuts.feature, cuts.upper] == NO_RANK
    alone, cuts = cuts.take(is_alone), cuts.take(~is_alone)
    last_row = layer.order[cuts.feature, layer.nodes.ends[cuts.node] - 1]
    has_gaps = sample.ranks[cuts.feature, last_row] == NO_RANK
    splits = SplitTable.between(sample.values, cuts.node, cuts.feature, cuts.lower, cuts.upper)
    gaps = np.where(has_gaps, cuts.gaps_left == 0, MISSING)
    return [replace(splits, gaps=gaps), SplitTable.gaps_alone(alone.node, alone.feature)]
