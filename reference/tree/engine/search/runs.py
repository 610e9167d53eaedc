"""Rows gathered by value: the parts that no split can separate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray, Integers, Mask, ranges
from reference.exact.lazy import cached_property
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.sorted_sample import NO_RANK
from reference.tree.engine.segments import Segments


@dataclass(frozen=True, eq=False)
class Runs:
    """For a few features, each node's rows in runs of equal value.

    Features that were not drawn are left out. So are missing values, unless `best_side` makes
    them a run.

    `runs` divides `rows`. `groups` divides the runs, with one group for each feature and node.
    """

    layer: Layer
    rows: IndexArray
    runs: Segments
    groups: Segments
    feature: IndexArray
    node: IndexArray

    @property
    def sizes(self) -> IndexArray:
        """Each run's number of rows."""
        return self.runs.sizes

    def sums(self, by_row: Integers) -> Integers:
        return self.runs.sum(by_row.take(self.rows))

    def row(self, runs: IndexArray | slice) -> IndexArray:
        """One row of each of these runs."""
        return self.rows[self.runs.starts[runs]]

    def span(self, group: int) -> slice:
        """Where a group's runs stand among all."""
        return slice(self.groups.starts[group], self.groups.ends[group])

    def name(self, group: int) -> str:
        """What a message calls a group's feature."""
        return self.layer.sample.problem.data.table.place(self.feature.item(group))

    def take(self, kept: Mask) -> "Runs":
        """Just these groups."""
        runs = ranges(self.groups.starts[kept], sizes := self.groups.sizes[kept])
        rows = self.rows.take(ranges(self.runs.starts[runs], self.sizes[runs]))
        parts = Segments(self.sizes[runs]), Segments(sizes), self.feature[kept], self.node[kept]
        return Runs(self.layer, rows, *parts)

    @cached_property
    def rough(self) -> Integers:
        """Each run's sums in the layer's 60 bits: sums × runs."""
        layer = self.layer
        if not layer.sample.equal_weights:
            return np.array([*map(self.sums, layer.terms_by_row)])
        weights = self.sizes * self.groups.spread(layer.weights[layer.nodes.starts][self.node])
        return np.array([weights, *map(self.sums, layer.terms_by_row[1:])])

    @cached_property
    def exact(self) -> NDArray[np.object_]:
        """Each run's exact sums, as Python integers: runs × sums."""
        terms = self.layer.sample.exact_terms(self.rows)
        return np.array([*map(self.runs.sum, terms)], dtype=object).T


def runs_of(layer: Layer, features: slice | Mask) -> Runs:
    """The runs of these features."""
    sample, nodes, order, ranks = (
        layer.sample,
        layer.nodes,
        layer.order[features],
        layer.ranks(features),
    )
    opens = np.empty(ranks.size + 1, dtype=bool)
    np.not_equal(ranks.ravel()[1:], ranks.ravel()[:-1], out=opens[1:-1])
    firsts = np.append(
        np.arange(0, ranks.size, len(layer.rows))[:, None] + nodes.starts, ranks.size
    )
    opens[firsts] = True
    edges = opens.nonzero()[0]
    rows, sizes, n_runs = order.ravel(), edges[1:] - edges[:-1], np.diff(edges.searchsorted(firsts))
    feature, node = np.divmod(np.arange(len(n_runs)), len(nodes))
    feature = np.arange(sample.n_features)[features].take(feature)
    if sample.values.has_missing and not sample.settings.best_side:
        is_value = ranks.take(edges[:-1]) != NO_RANK
        n_runs -= ~is_value.take(n_runs.cumsum() - 1)
        rows, sizes = rows.compress(ranks.ravel() != NO_RANK), sizes.compress(is_value)
    has = n_runs > 0
    runs = Runs(layer, rows, Segments(sizes), Segments(n_runs[has]), feature[has], node[has])
    return runs if layer.drawn is None else runs.take(layer.drawn[runs.feature, runs.node])
