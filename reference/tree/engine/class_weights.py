"""The weight of each class in each node. Only the classes that a node has take any memory."""

from dataclasses import dataclass

import numpy as np

from reference.exact.integers import IndexArray, Integers, ranges
from reference.exact.lazy import cached_property
from reference.tree.engine.segments import Reals, Segments
from reference.tree.engine.structure import Structure

_FEW_CELLS = 4_000
"""A table of so few nodes × classes is quicker to add up whole than entry by entry."""


@dataclass(frozen=True, eq=False)
class ClassWeights:
    """A sparse table of nodes × classes. Its entries are sorted by node and then by class."""

    node: IndexArray
    label: IndexArray
    weight: Reals
    n_nodes: int

    @staticmethod
    def added(
        node: IndexArray, label: IndexArray, weight: Integers, n_nodes: int
    ) -> "ClassWeights":
        """From entries in any order. Those of one node and class are added up."""
        cells = node * (int(label.max(initial=0)) + 1) + label
        order = cells.argsort()
        alike = Segments.of_equal(cells.take(order))
        first = order.take(alike.starts)
        return ClassWeights(node[first], label[first], alike.sum(weight.take(order)), n_nodes)

    @cached_property
    def first(self) -> IndexArray:
        """One longer than the nodes, so that a node's entries end where the next one's start."""
        return self.node.searchsorted(np.arange(self.n_nodes + 1))

    def summed_upward(self, structure: Structure) -> "ClassWeights":
        """With each node's weights added into its ancestors'."""
        if self.n_nodes * (n_classes := int(self.label.max(initial=0)) + 1) <= _FEW_CELLS:
            table = structure.summed_upward(np.asarray(self.dense(n_classes)))
            node, label = table.nonzero()
            return ClassWeights(node, label, table[node, label], self.n_nodes)
        layers = [(self.node[:0], self.label[:0], self.weight[:0])]
        for layer in reversed(structure.layers):
            own, (node, label, weight) = slice(*self.first[[layer.start, layer.stop]]), layers[-1]
            one = ClassWeights.added(
                np.concatenate([self.node[own], structure.parent[node]]),
                np.concatenate([self.label[own], label]),
                np.concatenate([self.weight[own], weight]),
                self.n_nodes,
            )
            layers.append((one.node, one.label, one.weight))
        node, label, weight = map(np.concatenate, zip(*reversed(layers), strict=True))
        return ClassWeights(node, label, weight, self.n_nodes)

    def __sub__(self, part: "ClassWeights") -> "ClassWeights":
        node, label = np.append(self.node, part.node), np.append(self.label, part.label)
        return ClassWeights.added(node, label, np.append(self.weight, -part.weight), self.n_nodes)

    def take(self, nodes: IndexArray) -> "ClassWeights":
        starts = self.first.take(nodes)
        entries = ranges(starts, sizes := self.first.take(nodes + 1) - starts)
        node = np.arange(len(nodes)).repeat(sizes)
        return ClassWeights(node, self.label.take(entries), self.weight.take(entries), len(nodes))

    def by_node(self, terms: Reals) -> Reals:
        """Each node's sum of a term for each entry."""
        np.add.at(sums := np.zeros(self.n_nodes, dtype=terms.dtype), self.node, terms)
        return sums

    def of(self, node: int) -> dict[int, int]:
        """By class, the weights in one node."""
        own = slice(self.first[node], self.first[node + 1])
        return dict(zip(self.label[own].tolist(), self.weight[own].tolist(), strict=True))

    def dense(self, n_classes: int) -> Reals:
        table = np.zeros((self.n_nodes, n_classes), dtype=self.weight.dtype)
        table[self.node, self.label] = self.weight
        return table
