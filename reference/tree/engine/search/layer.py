"""The open nodes at one depth, and their rows' terms in the 60 bits that `slack` describes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, ranges
from reference.exact.lazy import cached_property
from reference.tree.criteria import GINI, POISSON
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.ordered.value_bins import ValueBins
from reference.tree.engine.search.slack import TOTAL, gain_error, sweep_error
from reference.tree.engine.search.sorted_sample import NO_RANK, SortedSample, subtractable
from reference.tree.engine.segments import Reals, Scalar, Segments

_PACKED_BITS = 21
"""A node, a rank and a row of so many bits each fit in one int64."""


@dataclass(frozen=True, eq=False)
class Layer:
    """`nodes` divides `rows`, and each feature's `order`, among the nodes still to be split."""

    sample: SortedSample
    nodes: Segments
    rows: IndexArray
    order: IndexArray
    """Features × rows. Within a node the rows rise by value, and those that lack one come last."""
    ordered: Mask
    """The features whose `order` is kept. The others are counted, or sorted where drawn."""
    bins: Sequence[ValueBins] = ()
    """The features that are counted."""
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
        shares = ratios(given, nodes.spread(nodes.max(given)))
        weights = np.ceil(shares * nodes.spread(TOTAL / nodes.sum(shares)))
        return np.maximum(weights, 1).astype(np.int64)

    @cached_property
    def terms(self) -> list[Integers]:
        """What each row adds to each of its node's sums, in the order of `rows`."""
        sample, weights = self.sample, self.weights
        if sample.settings.rule.classifies:
            y = sample.y.take(self.rows)
            return [weights, *(weights * (y == k) for k in range(sample.n_classes))]
        products = (weights * self.unit_targets).astype(np.int64)
        if sample.settings.rule is POISSON:  # a sum must be zero just where the exact one is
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
        return Weighted(ranks, self.by_row(self.unit_targets), *self.terms_by_row)

    @cached_property
    def median_votes(self) -> list[Integers]:
        """By row, a vote on whether its node's median should be higher, and one on lower.

        A vote is plus or minus the exact weight. The median is also that of any rows for which
        neither sum is positive.
        """
        nodes, ranks = self.nodes, self.rough_targets.ranks.take(self.rows)
        weights, by_rank = self.sample.weights.take(self.rows), np.lexsort((ranks, nodes.owner))
        upto = nodes.running(weights.take(by_rank))
        middle = by_rank[nodes.argmax(upto >= nodes.spread(nodes.sum(weights)) - upto)]
        median = nodes.spread(ranks[middle])
        return [
            self.by_row(np.where(side, weights, -weights))
            for side in (ranks > median, ranks < median)
        ]

    def by_row(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Values in the order of `rows`, rearranged to be looked up by row."""
        table = np.empty(self.sample.n_rows, dtype=values.dtype)
        table[self.rows] = values
        return table

    def ranks(self, features: slice | Mask) -> NDArray[np.int32]:
        """The ranks of the values in these features' orders."""
        ranks, order = self.sample.ranks[features], self.order[features]
        return ranks.take(
            order + np.arange(0, ranks.size, ranks.shape[1])[:, None] if len(ranks) > 1 else order
        )

    def blocks(self, wanted: Mask | None = None) -> Iterator[slice]:
        """The wanted features, or all that have an order, a few neighbours at a time."""
        features = (self.ordered if wanted is None else wanted).nonzero()[0].tolist()
        width, start = max(1, self.sample.routes.block_cells // len(self.rows)), 0
        for end, feature in enumerate(features, start=1):
            if end == len(features) or end - start == width or features[end] != feature + 1:
                yield slice(features[start], feature + 1)
                start = end

    def take(self, nodes: IndexArray) -> "Layer":
        """A layer of just these nodes."""
        sizes = self.nodes.sizes[nodes]
        places = ranges(self.nodes.starts[nodes], sizes)
        order = np.zeros((len(self.order), len(places)), dtype=np.intp)
        for block in self.blocks():
            order[block] = self.order[block].take(places, axis=1)
        return Layer(
            self.sample, Segments(sizes), self.rows[places], order, self.ordered, self.bins
        )

    def sorted_rows(self, feature: IndexArray, node: IndexArray) -> IndexArray:
        """For each pair in turn, the node's rows in the order of the feature."""
        sample, sizes = self.sample, self.nodes.sizes.take(node)
        features, places = feature.repeat(sizes), ranges(self.nodes.starts.take(node), sizes)
        if np.count_nonzero(self.ordered.take(feature)) == len(feature):
            return self.order[features, places]
        rows = self.rows.take(places)
        keys = (
            sample.values.at(rows, features) if sample.is_sparse else sample.ranks[features, rows]
        )
        return rows.take(Segments(sizes).argsort(keys))

    def sorted_by(self, features: IndexArray) -> tuple[IndexArray, IndexArray]:
        """Each node's rows by its own feature, and keys that are equal where the values are.

        `features` is orders × nodes, and both results are orders × rows.
        """
        n_rows, nodes = self.sample.n_rows, self.nodes
        keys = (
            self.sample.ranks.take(nodes.spread(features * n_rows) + self.rows)
            + nodes.owner * n_rows
        )
        if (bits := n_rows.bit_length()) > _PACKED_BITS:
            return self.rows.take(keys.argsort()), np.sort(keys)
        keys = np.sort((keys << bits) + self.rows)  # twice as quick as `argsort`
        return keys & ((1 << bits) - 1), keys >> bits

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
    def unit_targets(self) -> FloatArray:
        """The targets within [0, 1]."""
        nodes, y = self.nodes, self.sample.y.take(self.rows)
        if self.sample.settings.rule is not POISSON:  # the deviance allows a scale, but no shift
            y = y - nodes.spread(nodes.min(y))
        return ratios(y, nodes.spread(nodes.max(y)))


def ratios(above: Reals, below: Reals) -> FloatArray:
    with np.errstate(under="ignore"):
        return np.asarray(above / below, dtype=np.float64)
