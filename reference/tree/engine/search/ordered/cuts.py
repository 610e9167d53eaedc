"""Two-way cuts of ordered features, scored in floats for all nodes at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.counting import CountedRuns, counted_runs
from reference.tree.engine.search.ordered.scoring import row_scorer, run_gains
from reference.tree.engine.search.runs import Runs, runs_of

NO_SUBSET = -1


class Cuts(NamedTuple):
    """Each cut sends left the first `n_left` of the `n_placed` rows that it has an answer for.

    The rows are in the feature's order, except that `missing_left` missing values come first.
    """

    node: IndexArray
    feature: IndexArray
    n_left: IndexArray
    n_placed: IndexArray
    missing_left: IndexArray
    lower: IndexArray
    """A row with the value just below the cut."""
    upper: IndexArray
    """A row with the value just above it, or with none if the missing values go right alone."""
    subset: IndexArray
    """For a nominal feature, an index into the `GroupingTable` with its rows; else NO_SUBSET."""
    gain: FloatArray

    @staticmethod
    def of_thresholds(*fields: IndexArray, gain: FloatArray) -> "Cuts":
        """From every field up to `n_placed`, then `lower` and `upper`. None is missing_left."""
        *sizes, lower, upper = fields
        return Cuts._make([*sizes, lower * 0, lower, upper, lower * 0 + NO_SUBSET, gain])

    @staticmethod
    def joined(parts: Sequence["Cuts"]) -> "Cuts":
        fields = zip(*parts or [Cuts._make(np.zeros((len(Cuts._fields), 0), np.intp))], strict=True)
        return parts[0] if len(parts) == 1 else Cuts._make(map(np.concatenate, fields))

    def has_ties(self) -> bool:
        """Whether any node has two cuts, given that they are sorted by node."""
        return bool((self.node[1:] == self.node[:-1]).any())

    def take(self, which: IndexArray | Mask) -> "Cuts":
        return Cuts._make([array[which] for array in self])


def leading_cuts(layer: Layer, wanted: Mask, best: FloatArray) -> Cuts:
    """The cuts within the slack of the best so far at their node, raising `best` as they come."""
    sample = layer.sample
    found = list(_in_order(layer, wanted & ~layer.counted, best))
    if sample.bins is not None and layer.counted.any():
        found += _between_runs(layer, counted_runs(layer, sample.bins), best)
    if sample.settings.best_side and (incomplete := wanted & ~sample.complete).any():
        turned, n_missing = layer.with_missing_first(incomplete)
        for cuts in _in_order(turned, incomplete, best):
            cuts = cuts._replace(missing_left=n_missing[cuts.feature, cuts.node])
            # The other cuts divide the rows as one of those above does.
            found.append(cuts.take((cuts.missing_left > 0) & (cuts.n_left > cuts.missing_left)))
    return Cuts.joined(found)


def _in_order(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    """The leading cuts in the orders of these features."""
    sample = layer.sample
    short_runs = sample.n_values * (len(layer.nodes) * sample.routes.long_run) > len(layer.rows)
    by_row = wanted & sample.by_rows & short_runs
    if by_row.any():
        yield _between_rows(layer, by_row, best)
    for features in layer.blocks(wanted & ~by_row):
        yield from _between_runs(layer, runs_of(layer, features), best)


def _between_rows(layer: Layer, wanted: Mask, best: FloatArray) -> Cuts:
    """For features that place every row, and so share all but the order of the rows."""
    sample, nodes = layer.sample, layer.nodes
    features, n_left, n_rows = wanted.nonzero()[0], nodes.offset + 1, nodes.spread(nodes.sizes)
    scorer = row_scorer(layer)
    gains, start = np.empty((len(features), len(n_left))), 0
    for block in layer.blocks(wanted):
        order = layer.order[block]
        mine = gains[start : (start := start + len(order))]
        mine[:] = scorer(order)
        if not sample.untied[block].all():
            ranks = layer.ranks(block)
            np.copyto(mine[:, :-1], -np.inf, where=ranks[:, :-1] == ranks[:, 1:])
        if layer.drawn is not None:
            np.copyto(mine, -np.inf, where=nodes.spread(~layer.drawn[block]))
    top = gains.max(axis=0)
    top[_barred(layer, n_left, n_rows)] = -np.inf
    np.maximum(best, nodes.max(top), out=best)
    floor = nodes.spread(best - layer.slack)
    close = (top >= floor).nonzero()[0]
    leading = gains.take(close, axis=1) >= floor[close]
    pairs = (n_rows[close] == 2).nonzero()[0]  # these divide in just one way
    leading[:, pairs] = np.arange(len(features))[:, None] == leading[:, pairs].argmax(axis=0)
    which, at = leading.nonzero()
    at, feature = close[at], features[which]
    rows = layer.order[feature, at], layer.order[feature, at + 1]
    return Cuts.of_thresholds(
        nodes.owner[at], feature, n_left[at], n_rows[at], *rows, gain=gains[which, at]
    )


def _between_runs(layer: Layer, runs: Runs | CountedRuns, best: FloatArray) -> Iterator[Cuts]:
    if not len(groups := runs.groups):
        return
    n_placed = groups.sum(runs.sizes)
    n_left, gains = groups.running(runs.sizes.copy(), n_placed), run_gains(layer, runs)
    gains[_barred(layer, n_left, groups.spread(n_placed))] = -np.inf
    if (least := layer.sample.least_weight) and isinstance(runs, Runs):
        left = groups.running(runs.sums(layer.sample.row_weights))
        gains[np.minimum(left, groups.spread(groups.max(left)) - left) < least] = -np.inf
    np.maximum.at(best, runs.node, groups.max(gains))
    at = (gains >= groups.spread((best - layer.slack)[runs.node])).nonzero()[0]
    group = groups.ends.searchsorted(at, side="right")
    sizes, rows = (n_left[at], n_placed[group]), (runs.row(at), runs.row(at + 1))
    yield Cuts.of_thresholds(runs.node[group], runs.feature[group], *sizes, *rows, gain=gains[at])


def _barred(layer: Layer, n_left: IndexArray, n_rows: IndexArray) -> Mask:
    """Which cuts leave too few rows on one side."""
    smaller: IndexArray = np.minimum(n_left, n_rows - n_left)
    return smaller < layer.sample.least_rows
