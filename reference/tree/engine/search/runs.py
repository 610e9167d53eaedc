"""Rows gathered by value: the parts that no split can separate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray, Integers, Mask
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

    @cached_property
    def rough(self) -> Integers:
        """Each run's sums in the layer's 60 bits: sums × runs."""
        return np.array([self.sums(term) for term in self.layer.terms_by_row])

    @cached_property
    def exact(self) -> NDArray[np.object_]:
        """Each run's exact sums, as Python integers: runs × sums."""
        terms = self.layer.sample.exact_terms(self.rows)
        return np.array([*map(self.runs.sum, terms)], dtype=object).T


def runs_of(layer: Layer, features: slice | Mask) -> Runs:
    order, ranks, nodes = layer.order[features], layer.ranks(features), layer.nodes
    opens = np.ones(ranks.shape, dtype=bool)
    opens[:, 1:] = ranks[:, 1:] != ranks[:, :-1]
    opens[:, nodes.starts] = True
    starts = np.flatnonzero(opens)
    sizes, rows = np.diff(starts, append=opens.size), order.ravel()
    feature, position = np.divmod(starts, order.shape[1])
    node = nodes.owner.take(position)
    kept = layer.sample.settings.best_side | (ranks.take(starts) != NO_RANK)
    if layer.drawn is not None:
        kept &= layer.drawn[features][feature, node]
    if not kept.all():
        rows = rows.compress(kept.repeat(sizes))
        sizes, feature, node = sizes[kept], feature[kept], node[kept]
    groups = Segments.of_equal(feature, node)
    first = groups.starts
    return Runs(
        layer,
        rows,
        Segments(sizes),
        groups,
        np.arange(len(layer.order))[features][feature[first]],
        node[first],
    )
