"""The open nodes at one depth, and their rows' terms in the 60 bits that `slack` describes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, ranges
from reference.exact.lazy import cached_property
from reference.tree.criteria import GINI
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.slack import TOTAL, gain_error, sweep_error
from reference.tree.engine.search.sorted_sample import NO_RANK, SortedSample, subtractable
from reference.tree.engine.segments import Reals, Scalar, Segments


@dataclass(frozen=True, eq=False)
class Layer:
    """`nodes` divides `rows`, and each feature's `order`, among the nodes still to be split."""

    sample: SortedSample
    nodes: Segments
    rows: IndexArray
    order: IndexArray
    """Features × rows. Within a node the rows rise by value, and those that lack one come last."""
    counted: Mask
    """The features whose values are counted, and whose `order` is not kept."""
    drawn: Mask | None = None
    """Features × nodes: which ones to search, if not all."""

    @cached_property
    def slack(self) -> FloatArray:
        """For each node, twice the bound: a gain this far below another is truly smaller."""
        sample, rule = self.sample, self.sample.settings.rule
        error = gain_error(rule, self.nodes.sizes, sample.n_classes, sample.settings.branches)
        if rule is GINI and not sample.by_sums:
            error += sweep_error(self.nodes.min(self.weights), sample.n_classes)
        return 2 * error

    @cached_property
    def weights(self) -> Integers:
        """Each row's weight, in the order of `rows`."""
        nodes = self.nodes
        if self.sample.equal_weights:
            return nodes.spread(np.ceil(TOTAL / nodes.sizes).astype(np.int64))
        given = subtractable(self.sample.weights[self.rows])
        shares = _ratios(given, nodes.spread(nodes.max(given)))
        weights = np.ceil(shares * nodes.spread(TOTAL / nodes.sum(shares)))
        return np.maximum(weights, 1).astype(np.int64)

    @cached_property
    def terms(self) -> list[Integers]:
        """What each row adds to each of its node's sums, in the order of `rows`."""
        sample, weights = self.sample, self.weights
        if sample.settings.rule.classifies:
            y = sample.y.take(self.rows)
            return [weights, *(weights * (y == k) for k in range(sample.n_classes))]
        products = (weights * self._unit_targets).astype(np.int64)
        if not sample.settings.rule.admits(
            0
        ):  # then a sum must be zero just where the exact one is
            products = np.maximum(products, sample.y.take(self.rows) > 0)
        return [weights, products]

    @cached_property
    def weights_by_row(self) -> Integers:
        return self.by_row(self.weights)

    @cached_property
    def terms_by_row(self) -> list[Integers]:
        return [self.weights_by_row, *map(self.by_row, self.terms[1:])]

    @cached_property
    def rough_targets(self) -> Weighted:
        """By row, what the absolute error needs for its gains in floats."""
        nodes, ranks = self.nodes, self.sample.exact_targets.ranks.take(self.rows)
        _, ranks = np.unique(nodes.owner * self.sample.n_rows + ranks, return_inverse=True)
        ranks = self.by_row(ranks - nodes.spread(nodes.min(ranks)))  # few bits in a small node
        return Weighted(ranks, self.by_row(self._unit_targets), *self.terms_by_row)

    @cached_property
    def median_votes(self) -> list[Integers]:
        """By row, a vote on whether its node's median should be higher, and one on lower.

        A vote is plus or minus the exact weight. The median is also that of any rows for which
        neither sum is positive.
        """
        nodes, ranks = self.nodes, self.rough_targets.ranks.take(self.rows)
        weights, by_rank = self.sample.weights.take(self.rows), np.lexsort((ranks, nodes.owner))
        upto = nodes.running(weights.take(by_rank))
        middle = by_rank[nodes.first(upto >= nodes.spread(nodes.sum(weights)) - upto)]
        median = nodes.spread(ranks[middle])
        return [
            self.by_row(np.where(side, weights, -weights))
            for side in (ranks > median, ranks < median)
        ]

    @property
    def exact_targets(self) -> Weighted:
        """By row, what the absolute error needs for its exact gains."""
        return self.sample.exact_targets._replace(ranks=self.rough_targets.ranks)

    def by_row(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """FeatureValues in the order of `rows`, rearranged to be looked up by row."""
        table = np.empty(self.sample.n_rows, dtype=values.dtype)
        table[self.rows] = values
        return table

    def ranks(self, features: slice | Mask) -> NDArray[np.int32]:
        """The ranks of the values in these features' orders."""
        pairs = zip(self.sample.ranks[features], self.order[features], strict=True)
        return np.array([ranks.take(order) for ranks, order in pairs])

    def blocks(self, wanted: Mask | None = None) -> Iterator[slice]:
        """The wanted features, or all that have an order, a few neighbours at a time."""
        features = (~self.counted if wanted is None else wanted).nonzero()[0].tolist()
        width, start = max(1, self.sample.routes.block_cells // len(self.rows)), 0
        for end, feature in enumerate(features, start=1):
            if end == len(features) or end - start == width or features[end] != feature + 1:
                yield slice(features[start], feature + 1)
                start = end

    def take(self, nodes: IndexArray) -> "Layer":
        """A layer of just these nodes."""
        sizes = self.nodes.sizes[nodes]
        places = ranges(self.nodes.starts[nodes], sizes)
        order = self.order.take(places, axis=1)
        return Layer(self.sample, Segments(sizes), self.rows[places], order, self.counted)

    def varies(self, nodes: IndexArray) -> Mask:
        """Features × these nodes: where there are two values. To `best_side`, missing is one."""
        some = Segments(self.nodes.sizes[nodes])
        rows = self.rows[ranges(self.nodes.starts[nodes], some.sizes)]
        ranks = self.sample.ranks.take(rows, axis=1)
        highest = some.max(ranks if self.sample.settings.best_side else ranks * (ranks != NO_RANK))
        return np.asarray(some.min(ranks) < highest)

    def sorted_rows(self, feature: IndexArray, node: IndexArray) -> IndexArray:
        """For each pair in turn, the node's rows in the order of the feature."""
        sizes = self.nodes.sizes[node]
        features, places = feature.repeat(sizes), ranges(self.nodes.starts[node], sizes)
        if not self.counted[feature].any():
            return self.order[features, places]
        rows, pair = self.rows.take(places), np.arange(len(node)).repeat(sizes)
        return rows.take(np.argsort(pair * (NO_RANK + 1) + self.sample.ranks[features, rows]))

    def with_missing_first(self, wanted: Mask) -> tuple["Layer", IndexArray]:
        """The layer with these features' missing values first, and their number in each node."""
        order = np.empty_like(self.order)
        n_missing = np.zeros((len(order), len(self.nodes)), dtype=np.intp)
        for block in self.blocks(wanted):
            n_missing[block] = self.nodes.sum((self.ranks(block) == NO_RANK).astype(np.intp))
            places = self.nodes.rotated(n_missing[block])
            order[block] = np.take_along_axis(self.order[block], places, axis=1)
        return replace(self, order=order), n_missing

    @cached_property
    def _unit_targets(self) -> FloatArray:
        """The targets within [0, 1]."""
        nodes, y = self.nodes, self.sample.y.take(self.rows)
        y = self.sample.settings.rule.shifted(y, nodes.spread(nodes.min(y)))
        return _ratios(y, nodes.spread(nodes.max(y)))


def _ratios(above: Reals, below: Reals) -> FloatArray:
    with np.errstate(under="ignore"):
        return np.asarray(above / below, dtype=np.float64)
