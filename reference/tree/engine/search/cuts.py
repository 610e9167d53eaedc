"""Two-way cuts of ordered features, scored in floats for all nodes at once."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, ranges
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.runs import runs_of
from reference.tree.engine.search.scoring import prefix_scorer, row_scorer
from reference.tree.engine.segments import Segments

_LONG_RUN = 8
"""Where runs of equal values are this long, adding each up first is quicker than scoring rows."""


class Cuts(NamedTuple):
    """Each cut sends left the first `n_left` of the `n_present` rows that have its feature."""

    node: IndexArray
    feature: IndexArray
    n_left: IndexArray
    n_present: IndexArray
    gain: FloatArray

    def take(self, which: IndexArray | Mask) -> "Cuts":
        return Cuts._make(array[which] for array in self)

    def place(self, layer: Layer) -> IndexArray:
        """Where each cut's rows start in the sample's flattened order."""
        return self.feature * layer.sample.n_rows + layer.nodes.starts[self.node]


def leading_cuts(layer: Layer, wanted: Mask, best: FloatArray) -> Cuts:
    """The cuts within the slack of the best so far at their node, raising `best` as they come."""
    short_runs = layer.sample.n_values * len(layer.nodes) * _LONG_RUN > len(layer.rows)
    by_row = wanted & layer.sample.complete & short_runs
    by_row &= not layer.sample.least_weight
    none = np.zeros(0, dtype=np.intp)
    found = [
        Cuts(none, none, none, none, np.zeros(0)),
        *_between_rows(layer, by_row, best),
        *_between_runs(layer, wanted & ~by_row, best),
    ]
    return Cuts(*map(np.concatenate, zip(*found, strict=True)))


def without_repeats(layer: Layer, cuts: Cuts) -> Cuts:
    """Sort the cuts into the order that breaks ties, and drop those that cannot beat the first.

    Those are the cuts that divide the rows just as their node's first does, through another
    feature. On continuous data no others remain.
    """
    cuts = cuts.take(np.argsort(cuts.node * len(layer.order) + cuts.feature, kind="stable"))
    rivals = Segments.of_equal(cuts.node)
    first = rivals.spread(rivals.starts)
    size = layer.nodes.sizes[cuts.node]
    whole = cuts.n_present == size
    same, mirrored = cuts.n_left == cuts.n_left[first], cuts.n_left == size - cuts.n_left[first]
    suspects = np.flatnonzero((same | mirrored) & whole & whole[first] & (rivals.offset > 0))
    if not len(suspects):
        return cuts
    leaders = cuts.take(rivals.starts[rivals.sizes > 1])
    went_left = np.zeros(layer.sample.n_rows, dtype=np.intp)
    went_left[layer.sample.order.take(ranges(leaders.place(layer), leaders.n_left))] = 1
    others = cuts.take(suspects)
    shared = prefix_sums(layer, [went_left], others.place(layer), others.n_left)[0]
    repeats = (same[suspects] & (shared == others.n_left)) | (mirrored[suspects] & (shared == 0))
    return cuts.take(np.delete(np.arange(len(first)), suspects[repeats]))


def prefix_sums(
    layer: Layer, terms: list[Integers], place: IndexArray, length: IndexArray
) -> list[Integers]:
    """Each term's sum over `length` rows from `place`. Equal places are neighbours."""
    sharing = Segments.of_equal(place)
    spans = Segments(sharing.max(length))
    rows = layer.sample.order.take(ranges(place[sharing.starts], spans.sizes))
    last = sharing.spread(spans.starts) + length - 1
    return [spans.running(term.take(rows)).take(last) for term in terms]


def _between_rows(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    """For features with no gaps, which share all but the order of the rows."""
    if not wanted.any():
        return
    sample, nodes = layer.sample, layer.nodes
    features, n_left = np.flatnonzero(wanted), nodes.offset + 1
    scorer, barred = row_scorer(layer), _barred(layer, nodes, n_left, nodes.sizes)
    gains, start = np.empty((len(features), len(n_left))), 0
    for block in layer.blocks(wanted):
        order = layer.order[block]
        mine = gains[start : (start := start + len(order))]
        mine[:] = scorer(order)
        if not sample.untied[block].all():
            ranks = layer.ranks(block)
            np.copyto(mine[:, :-1], -np.inf, where=ranks[:, :-1] == ranks[:, 1:])
    top = gains.max(axis=0)
    top[barred] = -np.inf
    np.maximum(best, nodes.max(top), out=best)
    floor = nodes.spread(best - layer.slack)
    close = np.flatnonzero(top >= floor)
    leading = gains.take(close, axis=1) >= floor[close]
    pairs = np.flatnonzero(nodes.sizes[nodes.owner[close]] == 2)  # these divide in just one way
    leading[:, pairs] = np.arange(len(features))[:, None] == leading[:, pairs].argmax(axis=0)
    which, at = np.nonzero(leading)
    node = nodes.owner[at := close[at]]
    yield Cuts(node, features[which], n_left[at], nodes.sizes[node], gains[which, at])


def _between_runs(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    for features in layer.blocks(wanted):
        runs = runs_of(layer, features)
        if not len(groups := runs.groups):
            continue
        totals = groups.sum(runs.rough)
        n_left, n_present = groups.running(runs.runs.sizes.copy()), groups.sum(runs.runs.sizes)
        scorer = prefix_scorer(layer, groups, list(totals))
        gains = scorer(list(groups.running(runs.rough.copy(), totals)))
        gains[_barred(layer, groups, n_left, n_present)] = -np.inf
        if least := layer.sample.least_weight:
            left = groups.running(runs.sums(layer.sample.row_weights))
            gains[np.minimum(left, groups.spread(groups.max(left)) - left) < least] = -np.inf
        np.maximum.at(best, runs.node, groups.max(gains))
        at = np.flatnonzero(gains >= groups.spread((best - layer.slack)[runs.node]))
        group = np.searchsorted(groups.ends, at, side="right")
        yield Cuts(runs.node[group], runs.feature[group], n_left[at], n_present[group], gains[at])


def _barred(layer: Layer, segments: Segments, n_left: IndexArray, n_rows: IndexArray) -> Mask:
    """Which cuts leave too few rows on one side."""
    smaller: IndexArray = np.minimum(n_left, segments.spread(n_rows) - n_left)
    return smaller < min(layer.sample.settings.min_samples_leaf, layer.sample.n_rows)
