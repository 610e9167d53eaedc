"""All of a tree's nodes at once, for code that would be slow if it asked them one by one."""

from dataclasses import dataclass, replace

import numpy as np

from reference.data.columns import Schema
from reference.exact.integers import FloatArray, IndexArray
from reference.exact.lazy import cached_property
from reference.exact.logarithms import to_float
from reference.tree.conditions import Condition, Key, conditions
from reference.tree.criteria import Criterion
from reference.tree.engine.grown import Grown


@dataclass(frozen=True, eq=False)
class NodeArrays:
    """Each array has an entry for each node, in the order of `Tree.nodes`.

    The arrays are named after the properties of `Node`, with exact numbers rounded to floats.
    """

    grown: Grown
    schema: Schema
    criterion: Criterion
    complete_features: frozenset[int]

    @cached_property
    def depth_first(self) -> IndexArray:
        """Each node's place when every node stands before its children's subtrees, in order."""
        structure = self.grown.structure
        return structure.stretches(np.arange(len(structure)))[1]

    @cached_property
    def feature(self) -> IndexArray:
        """A leaf's is −1."""
        return self._of_splits(self.grown.structure.splits.feature, at_leaves=-1)

    @cached_property
    def threshold(self) -> FloatArray:
        """The lowest of a quantity's split. It is infinite where only missing values split off."""
        splits = self.grown.structure.splits
        lowest = np.append(splits.key[splits.entries.starts], np.nan)
        return lowest[self._of_splits(np.arange(len(splits)), at_leaves=-1)]

    @cached_property
    def missing_branch(self) -> IndexArray:
        """A leaf's is 0."""
        structure = self.grown.structure
        own = self._of_splits(structure.splits.missing_branch, at_leaves=-1)
        return np.where(own < 0, structure.heaviest, own)

    @cached_property
    def error(self) -> FloatArray:
        return self.errors(np.arange(len(self.feature)))

    @cached_property
    def impurity(self) -> FloatArray:
        if not self.criterion.classifies:
            return self.error
        sums = (self.grown.sums.splitting_sums([node]) for node in range(len(self.feature)))
        return np.array([to_float(self.criterion.impurity(*own)) for own in sums])

    def errors(self, nodes: IndexArray) -> FloatArray:
        """The errors of just these nodes. A node of one row, or a pure one, has none."""
        errors = np.zeros(len(nodes))
        several = np.flatnonzero(self.grown.sums.n_rows[nodes] > 1)
        sums = self.grown.sums.take(nodes[several])
        errors[several] = [*map(to_float, sums.losses / sums.weights)]
        return errors

    def conditions(self, node: int) -> list[Condition]:
        """What each branch asks, and where missing values go if the node had any in training."""
        first, end = self._first_split[node], self._first_split[node + 1]
        if first == end:
            return []
        asked = self.split_conditions(first)
        if not self._had_missing[node]:
            return [*asked.values()]
        rests: list[tuple[Condition, ...] | None] = [None] * len(asked)
        rests[self.missing_branch[node]] = ()
        for index in reversed(range(first + 1, end)):  # each surrogate falls back on the next
            stand_in = self.split_conditions(index)
            feature = self.schema.features[column := self._splits[0][index]]
            seen = {level for own in stand_in.values() for level in own.levels or ()}
            unseen = tuple(level for level in feature.levels if level not in seen)
            if column in self.complete_features and not unseen:  # no training row got past it
                rests = [None] * len(asked)
            for branch, rest in enumerate(rests):
                if rest is not None:
                    own = stand_in.get(branch, Condition(feature.name, levels=()))
                    rests[branch] = (replace(own, if_missing=rest, like_missing=unseen),)
                elif branch in stand_in:
                    rests[branch] = (stand_in[branch],)
        return [replace(asked[branch], if_missing=rest) for branch, rest in enumerate(rests)]

    def split_conditions(self, index: int) -> dict[int, Condition]:
        """By branch, what one of the tree's splits or surrogates asks."""
        features, bounds, sides, keys, branches = self._splits
        feature, start, end = self.schema.features[features[index]], *bounds[index : index + 2]
        own_keys = keys[start : end if feature.kind == "nominal" else end - 1]
        return conditions(
            feature, own_keys, branches[start:end], None if sides[index] < 0 else sides[index]
        )

    def _of_splits(self, values: IndexArray, at_leaves: int) -> IndexArray:
        structure = self.grown.structure
        return np.append(values, at_leaves)[
            np.where(structure.is_leaf, -1, structure.first_split[:-1])
        ]

    @cached_property
    def _splits(self) -> tuple[list[int], list[int], list[int], list[Key], list[int]]:
        """The table of splits in lists, which are quicker than arrays to read cell by cell."""
        splits = self.grown.structure.splits
        pairs = zip(splits.key.tolist(), splits.exact_key.tolist(), strict=True)
        keys = [near if exact is None else exact for near, exact in pairs]
        bounds = [0, *np.cumsum(splits.size).tolist()]
        return (
            splits.feature.tolist(),
            bounds,
            splits.missing_branch.tolist(),
            keys,
            splits.branch.tolist(),
        )

    @cached_property
    def _first_split(self) -> list[int]:
        return [*self.grown.structure.first_split.tolist()]

    @cached_property
    def _had_missing(self) -> list[bool]:
        """For each node, whether surrogates or the heaviest branch placed any training row."""
        parent = self.grown.structure.parent
        return [*np.isin(np.arange(len(parent)), parent[self.grown.diverted.n_rows > 0]).tolist()]
