"""One of our binary trees in scikit-learn's arrays, worked out when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeRegressor

from reference.exact.integers import FloatArray, IndexArray
from reference.exact.logarithms import to_float
from reference.tree import Tree


@dataclass(frozen=True)
class Layout:
    """Our nodes go layer by layer. scikit-learn's go depth first, the left child first."""

    model: Tree

    @cached_property
    def number(self) -> IndexArray:
        """Each of our nodes' index in scikit-learn's order."""
        structure = self.model.grown.structure
        size = structure.summed_upward(np.ones(len(structure), dtype=np.int64))
        number = np.zeros(len(structure), dtype=np.intp)
        for layer in structure.layers[1:]:
            left = np.arange(layer.start, layer.stop, 2)
            number[left] = number[structure.parent[left]] + 1
            number[left + 1] = number[left] + size[left]
        return number

    @cached_property
    def tree(self) -> Any:
        """scikit-learn's own class, filled as when it is unpickled."""
        structure, sums = self.model.grown.structure, self.model.grown.sums
        inner = np.flatnonzero(~structure.is_leaf)
        splits, split = structure.splits, structure.first_split[inner]
        # What else a node and the constructor take varies by version, so copy it from a lone leaf.
        width = len(self.model.schema.features)
        lone = DecisionTreeRegressor().fit(np.zeros((1, width)), [0]).tree_
        kind, (_, _, _, *more), blank = lone.__reduce__()
        nodes = np.zeros(len(structure), dtype=blank["nodes"].dtype)
        nodes[structure.is_leaf] = blank["nodes"]
        nodes["left_child"][inner] = self.number[structure.first_child[inner]]
        nodes["right_child"][inner] = self.number[structure.first_child[inner] + 1]
        nodes["feature"][inner] = splits.feature[split]
        nodes["threshold"][inner] = splits.key[splits.entries.starts[split]]
        nodes["missing_go_to_left"][inner] = structure.heaviest[inner] == 0
        nodes["impurity"], nodes["n_node_samples"] = self._impurities(), sums.n_rows
        nodes["weighted_n_node_samples"] = list(map(to_float, sums.weights))
        values = sums.probabilities if sums.classes else sums.predictions[:, None]
        order = np.argsort(self.number)
        state = {"nodes": nodes[order], "values": values[order, None]}
        tree = kind(width, np.array(values.shape[1:], np.intp), 1, *more)
        tree.__setstate__(state | {"max_depth": self.model.depth, "node_count": len(nodes)})
        return tree

    def paths(self, leaves: IndexArray) -> Any:
        """Rows × nodes, with 1 at each row's leaf and its ancestors."""
        structure = self.model.grown.structure
        ends = np.cumsum(structure.depth[leaves] + 1)
        passed = np.empty(ends[-1], dtype=np.intp)
        node, at = leaves, ends - 1
        while len(node):
            passed[at] = self.number[node]
            node, at = structure.parent[node[node > 0]], at[node > 0] - 1
        parts = np.ones_like(passed), passed, np.concatenate([[0], ends])
        return csr_matrix(parts, shape=(len(leaves), len(structure)))

    def _impurities(self) -> FloatArray:
        sums, criterion = self.model.grown.sums, self.model.settings.rule
        if not sums.classes:
            return np.array(list(map(to_float, sums.losses / sums.weights)))
        nodes = zip(*sums.splitting_sums, strict=True)
        return np.array([to_float(criterion.impurity(node)) for node in nodes])
