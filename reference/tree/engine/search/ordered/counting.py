"""Features of few values need no sorted order: their rows are counted by node and value.

A feature's commonest value need not be counted, since its sums are the node's less the others'.
So a column of indicators costs only as much as its ones.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from reference.exact.integers import IndexArray, Integers
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.value_bins import Chunk, ValueBins
from reference.tree.engine.segments import Segments


@dataclass(frozen=True, eq=False)
class CountedRuns:
    """What `Runs` tells of the runs of equal value, without their rows."""

    groups: Segments
    feature: IndexArray
    node: IndexArray
    sizes: IndexArray
    rough: Integers
    examples: IndexArray

    def row(self, runs: IndexArray) -> IndexArray:
        """For each of these runs, a row that has its value, though perhaps in another node."""
        return self.examples[runs]


class _Keys(NamedTuple):
    """For each training row, its column in a table of counts, and what it adds there."""

    column: IndexArray
    terms: list[Integers]
    shape: tuple[int, int]
    """The columns: classes × nodes, with a last node for the rows outside the layer."""


def counted_runs(layer: Layer, bins: ValueBins) -> CountedRuns:
    """The runs of each counted feature in each node where it has a rarer value."""
    nodes, keys = layer.nodes, _keys(layer)
    table = np.concatenate([_count(layer, keys, chunk) for chunk in bins.chunks], axis=1)
    index = bins.owner.take(table[1])
    if layer.drawn is not None:
        drawn = layer.drawn[bins.features.take(index), table[0]]
        table, index = table.compress(drawn, axis=1), index.compress(drawn)
    groups = Segments.of_equal(table[0], index)
    node, index = table[0].take(groups.starts), index.take(groups.starts)

    totals = np.array([nodes.sizes, *map(nodes.sum, layer.terms)])
    common = np.vstack([bins.commonest[index], totals.take(node, axis=1) - groups.sum(table[2:])])
    rarer_below = groups.sum((table[1] < groups.spread(common[0])).astype(np.intp))
    has_common = common[1] > 0
    places = (groups.starts + rarer_below)[has_common]
    value, sizes, *_ = full = np.insert(table[1:], places, common[:, has_common], axis=1)
    groups = Segments(groups.sizes + has_common)
    return CountedRuns(groups, bins.features[index], node, sizes, full[2:], bins.example[value])


def _keys(layer: Layer) -> _Keys:
    sample, nodes = layer.sample, layer.nodes
    n_classes, width = sample.n_classes, len(nodes) + 1
    column = np.full(sample.n_rows, len(nodes))
    terms = [] if sample.equal_weights else [layer.weights]
    if sample.settings.rule.classifies:
        column[layer.rows] = nodes.owner + width * sample.y.take(layer.rows)
    else:
        column[layer.rows] = nodes.owner
        terms.append(layer.terms[1])
    return _Keys(column, [*map(layer.by_row, terms)], (n_classes, width))


def _count(layer: Layer, keys: _Keys, chunk: Chunk) -> Integers:
    """For each node and bin that has rows, a column: the node, the bin, the rows, their sums."""
    (n_classes, width), n_bins = keys.shape, len(chunk.bins)
    cells = np.multiply(chunk.bin, n_classes * width, dtype=np.intp)
    cells += keys.column[chunk.row]
    tables = [np.bincount(cells, minlength=n_bins * n_classes * width)]
    for term in keys.terms:
        tables.append(np.zeros(len(tables[0]), dtype=np.int64))
        np.add.at(tables[-1], cells, term[chunk.row])
    sizes = tables[0].reshape(n_bins, n_classes, width).sum(axis=1)
    node, local = np.divmod(np.flatnonzero((sizes[:, :-1] > 0).T), n_bins)
    at = (local * (n_classes * width) + node) + width * np.arange(n_classes)[:, None]
    sums = [table.take(at) for table in tables]  # each is classes × runs
    if layer.sample.equal_weights:
        sums.insert(1, sums[0] * layer.weights.take(layer.nodes.starts).take(node))
    n_rows, weights, *products = sums
    parts = n_rows.sum(axis=0), weights.sum(axis=0), *(products or [weights])
    return np.vstack([node, chunk.bins.take(local), *parts])
