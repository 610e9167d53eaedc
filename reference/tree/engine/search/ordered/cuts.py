"""Two-way cuts of ordered features, scored in floats for all nodes at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.counting import CountedRuns, counted_runs
from reference.tree.engine.search.ordered.scoring import row_scorer, run_gains
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.segments import tiles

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
        none = np.zeros(len(gain), dtype=np.intp)
        return Cuts._make([*sizes, none, lower, upper, none + NO_SUBSET, gain])

    @staticmethod
    def joined(parts: Sequence["Cuts"]) -> "Cuts":
        fields = zip(*parts or [Cuts._make(np.zeros((len(Cuts._fields), 0), np.intp))], strict=True)
        return parts[0] if len(parts) == 1 else Cuts._make(map(np.concatenate, fields))

    def has_ties(self) -> bool:
        """Whether any node has two cuts, given that they are sorted by node."""
        return bool(np.count_nonzero(self.node[1:] == self.node[:-1]))

    def take(self, which: IndexArray | Mask) -> "Cuts":
        return Cuts._make([array[which] for array in self])


def leading_cuts(layer: Layer, best: FloatArray) -> Cuts:
    """The cuts within the slack of the best so far at their node, raising `best` as they come."""
    sample, wanted = layer.sample, layer.sample.one_cut
    found, others = list(_in_order(layer, wanted & layer.ordered, best)), ~layer.ordered
    for bins in layer.bins:
        found += _between_runs(layer, counted_runs(layer, bins), best)
        others[bins.features] = False
    if layer.drawn is not None and np.count_nonzero(drawn := layer.drawn & others[:, None]):
        found.append(_among_drawn(layer, drawn, best))
    if (
        sample.settings.best_side
        and sample.values.has_missing
        and (incomplete := wanted & ~sample.complete).any()
    ):
        turned, n_missing = layer.with_missing_first(incomplete)
        for cuts in _in_order(turned, incomplete, best):
            cuts = cuts._replace(missing_left=n_missing[cuts.feature, cuts.node])
            # The other cuts divide the rows as one of those above does.
            found.append(cuts.take((cuts.missing_left > 0) & (cuts.n_left > cuts.missing_left)))
    return Cuts.joined(found)


def _in_order(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Cuts]:
    """The leading cuts in the orders of these features."""
    sample, n_rows = layer.sample, len(layer.rows)
    by_row = wanted & sample.by_rows
    if np.count_nonzero(by_row) * n_rows >= sample.routes.run_cells:
        by_row &= sample.n_values * (len(layer.nodes) * sample.routes.long_run) > n_rows
    if np.count_nonzero(by_row):
        yield _among_ordered(layer, by_row, best)
    for features in layer.blocks(wanted ^ by_row):
        yield from _between_runs(layer, runs_of(layer, features), best)


def _among_ordered(layer: Layer, wanted: Mask, best: FloatArray) -> Cuts:
    """For features that place every row, and so share all but the order of the rows."""
    features, scorer = wanted.nonzero()[0], row_scorer(layer)
    gains, start = np.empty((len(features), len(layer.rows))), 0
    for block in layer.blocks(wanted):
        order = layer.order[block]
        mine = gains[start : (start := start + len(order))]
        mine[:] = scorer(order)
        if False in layer.sample.untied[block].tolist():
            _bar_equal_values(mine, layer.ranks(block))
        if layer.drawn is not None:
            np.copyto(mine, -np.inf, where=layer.nodes.spread(~layer.drawn[block]))
    return _between_rows(layer, layer.order, features, gains, best)


def _among_drawn(layer: Layer, drawn: Mask, best: FloatArray) -> Cuts:
    """The same where each node has few features: its first ones are sorted together, and so on."""
    counts, scorer = drawn.sum(axis=0), row_scorer(layer)
    is_used = np.arange(counts.max()) < counts[:, None]
    features = np.zeros(is_used.shape, dtype=np.intp)
    features[is_used] = drawn.T.nonzero()[1]
    gains = np.empty((features.shape[1], len(layer.rows)))
    order = np.empty_like(gains, np.intp)
    for block in tiles(len(gains), len(layer.rows)):
        order[block], keys = layer.sorted_by(features.T[block])
        gains[block] = np.where(layer.nodes.spread(is_used.T[block]), scorer(order[block]), -np.inf)
        _bar_equal_values(gains[block], keys)
    cuts = _between_rows(layer, order, np.arange(len(order)), gains, best)
    return cuts._replace(feature=features[cuts.node, cuts.feature])


def _bar_equal_values(gains: FloatArray, keys: NDArray[np.integer]) -> None:
    np.copyto(gains[:, :-1], -np.inf, where=keys[:, :-1] == keys[:, 1:])


def _between_rows(
    layer: Layer, order: IndexArray, features: IndexArray, gains: FloatArray, best: FloatArray
) -> Cuts:
    """The leading cuts, from the gain after each row in the orders of these features."""
    nodes, top = layer.nodes, np.maximum.reduce(gains)
    if layer.sample.least_rows > 1:
        top[np.minimum(*nodes.sides(np.ones_like(layer.rows))) < layer.sample.least_rows] = -np.inf
    top[nodes.ends - 1] = -np.inf
    np.maximum(best, nodes.max(top), out=best)
    floor = nodes.spread(best - layer.slack)
    close = (top >= floor).nonzero()[0]
    at, which = (gains.take(close, axis=1) >= floor.take(close)).T.nonzero()
    kept = nodes.sizes.take(nodes.owner.take(at := close.take(at))) > 2  # two rows part in one way
    kept[:1], kept[1:] = True, kept[1:] | (at[1:] != at[:-1])
    which, at = which[kept], at[kept]
    node, feature = nodes.owner.take(at), features.take(which)
    sizes = at + 1 - nodes.starts[node], nodes.sizes[node]
    rows = order[feature, at], order[feature, at + 1]
    return Cuts.of_thresholds(node, feature, *sizes, *rows, gain=gains[which, at])


def _between_runs(layer: Layer, runs: Runs | CountedRuns, best: FloatArray) -> Iterator[Cuts]:
    if not len(groups := runs.groups):
        return
    n_left, n_right = groups.sides(runs.sizes)
    gains = run_gains(layer, runs)
    gains[np.minimum(n_left, n_right) < layer.sample.least_rows] = -np.inf
    if (least := layer.sample.least_weight) and isinstance(runs, Runs):
        gains[np.minimum(*groups.sides(runs.sums(layer.sample.row_weights))) < least] = -np.inf
    np.maximum.at(best, runs.node, groups.max(gains))
    at = (gains >= groups.spread((best - layer.slack)[runs.node])).nonzero()[0]
    group = groups.ends.searchsorted(at, side="right")
    sizes, rows = (n_left[at], n_left[at] + n_right[at]), (runs.row(at), runs.row(at + 1))
    yield Cuts.of_thresholds(runs.node[group], runs.feature[group], *sizes, *rows, gain=gains[at])
