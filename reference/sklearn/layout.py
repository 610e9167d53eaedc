"""One of our two-way trees in scikit-learn's arrays, worked out when first asked for."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.tree import DecisionTreeRegressor
from sklearn.tree._tree import Tree as SklearnTree

from reference.exact.integers import FloatArray, IndexArray
from reference.exact.lazy import cached_property
from reference.exact.logarithms import to_float
from reference.tree import Tree
from reference.tree.nodes import impurity


@dataclass(frozen=True)
class SklearnLayout:
    """Our nodes go layer by layer. scikit-learn's go depth first, the left child first."""

    model: Tree
    impurity_scale: float
    """Our impurity over scikit-learn's."""
    single_precision: bool
    """Whether every training value was a float32."""

    @cached_property
    def number(self) -> IndexArray:
        """For each of our nodes, its index among scikit-learn's."""
        structure = self.model.grown.structure
        return structure.stretches(np.arange(len(structure)))[1]

    @cached_property
    def tree(self) -> SklearnTree:
        """scikit-learn's own class, filled as when it is unpickled."""
        structure, sums, number = self.model.grown.structure, self.model.grown.sums, self.number
        inner, splits = ~structure.is_leaf, structure.splits  # one for each inner node
        # What else a node and the constructor take varies by version, so copy it from a lone leaf.
        width = len(self.model.schema.features)
        lone = DecisionTreeRegressor().fit(np.zeros((1, width)), [0]).tree_
        kind, (_, _, _, *more), blank = lone.__reduce__()
        nodes = np.zeros(len(inner), dtype=blank["nodes"].dtype)
        nodes[~inner] = blank["nodes"]
        nodes["left_child"][inner] = number[structure.first_child[inner]]
        nodes["right_child"][inner] = number[structure.first_child[inner] + 1]
        nodes["feature"][inner] = splits.feature
        thresholds = splits.key[splits.entries.starts]
        nodes["threshold"][inner] = thresholds if self.single_precision else for_float32(thresholds)
        side = np.where(splits.missing_branch < 0, structure.heaviest[inner], splits.missing_branch)
        nodes["missing_go_to_left"][inner] = side == 0
        nodes["impurity"] = [
            to_float(impurity(self.model, node)) / self.impurity_scale for node in range(len(nodes))
        ]
        nodes["n_node_samples"] = sums.n_rows
        nodes["weighted_n_node_samples"] = [*map(to_float, sums.weights)]
        order = np.argsort(number)
        outputs = sums.probabilities(order) if sums.classes else sums.predictions[order, None]
        state = {"nodes": nodes[order], "values": outputs[:, None]}
        tree = kind(width, np.array(outputs.shape[1:], np.intp), 1, *more)
        tree.__setstate__(state | {"max_depth": self.model.depth, "node_count": len(nodes)})
        return tree

    def paths(self, leaves: IndexArray) -> csr_matrix:
        """Rows × nodes, with 1 at each row's leaf and its ancestors."""
        ours, number = self.model.grown.structure, self.number
        ends = np.cumsum(ours.depth[leaves] + 1)
        passed = np.empty(ends[-1], dtype=np.intp)
        node, at = leaves, ends - 1
        while len(node):
            passed[at] = number[node]
            node, at = ours.parent[node[node > 0]], at[node > 0] - 1
        parts = np.ones_like(passed), passed, np.concatenate([[0], ends])
        return csr_matrix(parts, shape=(len(leaves), len(ours.parent)))


def for_float32(thresholds: FloatArray) -> FloatArray:
    """Thresholds for readers of `tree_`, such as SHAP, which round each value to float32 first.

    Rounding keeps order, so only the values that round like a threshold are in doubt, and they must
    all go one way. Of them the shortest decimal is by far the likeliest to be met. A threshold
    moves, by at most one float32, where that decimal would else go the wrong way.

    >>> moved = for_float32(np.array([0.1, 14.399999999999999, 2.5]))
    >>> (np.float32([0.1, 14.4, 2.5]) <= moved).tolist()
    [True, False, True]
    """
    with np.errstate(over="ignore"):
        near = thresholds.astype(np.float32)
        below = np.nextafter(near, np.float32(-np.inf))
    goes_left = near.astype(str).astype(np.float64) <= thresholds
    is_wrong = goes_left != (near <= thresholds)
    return np.where(is_wrong, np.where(goes_left, near, below), thresholds)
