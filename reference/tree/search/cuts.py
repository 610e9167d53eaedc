"""Two-way cuts of ordered features, scored in floats for all nodes at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.tree.criteria import gain, score
from reference.tree.search.level import Level
from reference.tree.search.runs import runs_of
from reference.tree.segments import Segments, ranges


class Cuts(NamedTuple):
    """Each cut sends left the first `n_left` of the `n_present` rows that have its feature."""

    node: IndexArray
    feature: IndexArray
    n_left: IndexArray
    n_present: IndexArray
    gain: FloatArray

    def take(self, which: IndexArray | Mask) -> "Cuts":
        return Cuts._make(array[which] for array in self)

    def place(self, level: Level) -> IndexArray:
        """Where each cut's rows start in the sample's flattened order."""
        return self.feature * level.sample.n_rows + level.nodes.starts[self.node]


def leading_cuts(level: Level, wanted: Mask, best: FloatArray) -> Cuts:
    """The cuts within the slack of the best so far at their node, raising `best` as they come."""
    untied = level.sample.untied
    none = np.zeros(0, dtype=np.intp)
    found = [
        Cuts(none, none, none, none, np.zeros(0)),
        *_between_rows(level, wanted & untied, best),
        *_between_runs(level, wanted & ~untied, best),
    ]
    return Cuts(*map(np.concatenate, zip(*found, strict=True)))


def without_repeats(level: Level, cuts: Cuts) -> Cuts:
    """Sort the cuts into the order that breaks ties, and drop those that cannot beat the first.

    Those are the cuts that divide the rows just as their node's first does, through another
    feature. On continuous data no others remain.
    """
    cuts = cuts.take(np.argsort(cuts.node * len(level.order) + cuts.feature, kind="stable"))
    rivals = Segments.of_equal(cuts.node)
    first = rivals.spread(rivals.starts)
    size = level.nodes.sizes[cuts.node]
    whole = cuts.n_present == size
    same, mirrored = cuts.n_left == cuts.n_left[first], cuts.n_left == size - cuts.n_left[first]
    suspects = np.flatnonzero((same | mirrored) & whole & whole[first] & (rivals.offset > 0))
    if not len(suspects):
        return cuts
    leaders = cuts.take(rivals.starts[rivals.sizes > 1])
    went_left = np.zeros(level.sample.n_rows, dtype=np.intp)
    went_left[level.sample.order.take(ranges(leaders.place(level), leaders.n_left))] = 1
    others = cuts.take(suspects)
    shared = prefix_sums(level, [went_left], others.place(level), others.n_left)[0]
    repeats = (same[suspects] & (shared == others.n_left)) | (mirrored[suspects] & (shared == 0))
    return cuts.take(np.delete(np.arange(len(first)), suspects[repeats]))


def prefix_sums(
    level: Level, terms: list[Integers], place: IndexArray, length: IndexArray
) -> list[Integers]:
    """Each term's sum over `length` rows from `place`. Equal places are neighbours."""
    sharing = Segments.of_equal(place)
    spans = Segments(sharing.max(length))
    rows = level.sample.order.take(ranges(place[sharing.starts], spans.sizes))
    last = sharing.spread(spans.starts) + length - 1
    return [spans.running(term.take(rows)).take(last) for term in terms]


def _between_rows(level: Level, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    """For features with no ties and no gaps, which share all but the order of the rows."""
    if not wanted.any():
        return
    nodes, terms = level.nodes, level.terms_by_row
    totals = [nodes.sum(term) for term in level.terms]
    n_left = nodes.offset + 1
    scorer = _Scorer(level, nodes, totals, n_left, nodes.sizes)
    shared = [nodes.running(level.terms[0].copy())] if level.sample.equal_weights else []
    for features in level.blocks(wanted):
        order = level.order[features]
        own = range(len(shared), len(terms))
        gains = scorer.gains(shared + [nodes.running(terms[k].take(order), totals[k]) for k in own])
        np.maximum(best, nodes.max(gains.max(axis=0) if len(gains) > 1 else gains[0]), out=best)
        leading = np.flatnonzero(gains >= nodes.spread(best - level.slack))
        feature, at = np.divmod(leading, len(n_left))
        node = nodes.owner[at]
        yield Cuts(
            node, feature + features.start, n_left[at], nodes.sizes[node], gains.take(leading)
        )


def _between_runs(level: Level, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    for features in level.blocks(wanted):
        runs = runs_of(level, features)
        if not len(groups := runs.groups):
            continue
        totals = groups.sum(runs.rough)
        n_left, n_present = groups.running(runs.runs.sizes.copy()), groups.sum(runs.runs.sizes)
        scorer = _Scorer(level, groups, list(totals), n_left, n_present)
        gains = scorer.gains(list(groups.running(runs.rough.copy(), totals)))
        np.maximum.at(best, runs.node, groups.max(gains))
        at = np.flatnonzero(gains >= groups.spread((best - level.slack)[runs.node]))
        group = np.searchsorted(groups.ends, at, side="right")
        yield Cuts(runs.node[group], runs.feature[group], n_left[at], n_present[group], gains[at])


class _Scorer:
    """The gain of a cut after each element of some segments, or −∞ where none is allowed."""

    def __init__(
        self,
        level: Level,
        segments: Segments,
        totals: list[Integers],
        n_left: IndexArray,
        n_rows: IndexArray,
    ) -> None:
        settings = level.sample.settings
        self.criterion = settings.criterion
        self.totals = [segments.spread(total) for total in totals]
        self.parent = segments.spread(score(self.criterion, _floats(totals)))
        smaller = np.minimum(n_left, segments.spread(n_rows) - n_left)
        self.barred = np.flatnonzero(smaller < min(settings.min_samples_leaf, level.sample.n_rows))

    def gains(self, left: list[Integers]) -> FloatArray:
        right = [total - part for total, part in zip(self.totals, left, strict=True)]
        with np.errstate(invalid="ignore"):  # a segment's last cut has nothing on its right
            gains: FloatArray = gain(self.criterion, [_floats(left), _floats(right)], self.parent)
        gains[..., self.barred] = -np.inf
        return gains


def _floats(sums: list[Integers]) -> list[FloatArray]:
    return [values.astype(np.float64) for values in sums]
