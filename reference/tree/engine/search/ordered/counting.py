"""Features of few values need no sorted order: their rows are counted by node and value.

A feature's commonest value need not be counted, since its sums are the node's less the others'.
So a column of indicators costs only as much as its ones.
"""

import math
from dataclasses import dataclass
from itertools import repeat

import numpy as np

from reference.exact.integers import IndexArray, Integers, Mask
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.value_bins import ValueBins
from reference.tree.engine.search.sorted_sample import NO_RANK
from reference.tree.engine.segments import Segments, tiles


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


def counted_runs(layer: Layer, bins: ValueBins) -> CountedRuns:
    """The runs of each counted feature in each node where it has a rarer value."""
    nodes, table = layer.nodes, (_sorted if bins.is_rare else _counted)(layer, bins)
    index = bins.owner.take(table[1])
    if layer.drawn is not None:
        drawn = layer.drawn[bins.features.take(index), table[0]]
        table, index = table.compress(drawn, axis=1), index.compress(drawn)
    groups = Segments.of_equal(table[0], index)
    node, index = table[0].take(groups.starts), index.take(groups.starts)

    totals = np.array([nodes.sizes, *map(nodes.sum, layer.terms)])
    common = np.vstack([bins.commonest[index], totals.take(node, axis=1) - groups.sum(table[2:])])
    has_common = common[1] > 0
    merged = Segments(groups.sizes + has_common)
    runs = merged.spread(common)  # the rarer runs are written over all but one of these copies
    is_after = table[1] > groups.spread(np.where(has_common, common[0], len(bins.owner)))
    places = np.arange(len(is_after)) + groups.spread(merged.starts - groups.starts) + is_after
    for field, rarer in zip(runs, table[1:], strict=True):
        field[places] = rarer
    return CountedRuns(merged, bins.features[index], node, runs[1], runs[2:], bins.example[runs[0]])


def varies(layer: Layer) -> Mask:
    """Features × nodes: where there are two values. To `best_side`, missing is one."""
    sample, nodes = layer.sample, layer.nodes
    if sample.is_sparse:
        runs, table = (
            counted_runs(layer, *layer.bins),
            np.zeros((sample.n_features, len(nodes)), bool),
        )
        table[runs.feature, runs.node] = runs.groups.sizes > 1
        return table
    ranks = sample.ranks.take(layer.rows, axis=1)
    highest = nodes.max(ranks if sample.settings.best_side else ranks * (ranks != NO_RANK))
    return np.asarray(nodes.min(ranks) < highest)


def _sorted(layer: Layer, bins: ValueBins) -> Integers:
    """The same as `_counted`, where most pairs of a node and a bin have no rows."""
    node = np.full(layer.sample.n_rows, n_nodes := len(layer.nodes), np.min_scalar_type(n_nodes))
    node[layer.rows] = layer.nodes.owner
    cells = ((node := node.take(bins.row)) < n_nodes).nonzero()[0]
    cells = cells.take(node.take(cells).argsort(kind="stable"))
    node, value, rows = node.take(cells), bins.bin.take(cells), bins.row.take(cells)
    runs = Segments.of_equal(node, value)
    sums = [runs.sum(term.take(rows)) for term in layer.terms_by_row]
    return np.array([node.take(runs.starts), value.take(runs.starts), runs.sizes, *sums], np.int64)


def _counted(layer: Layer, bins: ValueBins) -> Integers:
    """For each node and bin that has rows, a column: the node, the bin, the rows, their sums."""
    sample, nodes, n_bins = layer.sample, layer.nodes, len(bins.owner)
    classifies, shape = sample.settings.rule.classifies, (len(nodes) + 1, sample.n_classes, n_bins)
    first = np.full(sample.n_rows, len(nodes) * shape[1])  # a last node is for all other rows
    first[layer.rows] = nodes.owner * shape[1] + (sample.y.take(layer.rows) if classifies else 0)
    terms = [] if sample.equal_weights else [layer.weights_by_row]
    terms += [] if classifies else layer.terms_by_row[1:]
    tables, first = np.zeros((1 + len(terms), math.prod(shape)), dtype=np.int64), first * n_bins
    listed = ((bins.row[some], bins.bin[some]) for some in tiles(len(bins.row)))
    for rows, values in listed if bins.bin.ndim == 1 else zip(repeat(slice(None)), bins.bin):
        np.add.at(tables[0], cells := first[rows] + values, 1)
        for table, term in zip(tables[1:], terms, strict=True):
            np.add.at(table, cells, term[rows])
    is_found = tables[0].reshape(shape)[:-1].any(axis=1)
    is_found[:, bins.commonest] = False
    node, value = is_found.nonzero()
    at = (node * shape[1] + np.arange(shape[1])[:, None]) * n_bins + value
    sums = [table.take(at) for table in tables]  # each is classes × runs
    if sample.equal_weights:
        sums.insert(1, sums[0] * layer.weights.take(nodes.starts).take(node))
    n_rows, weights, *products = sums
    return np.vstack(
        [node, value, n_rows.sum(axis=0), weights.sum(axis=0), *(products or [weights])]
    )
