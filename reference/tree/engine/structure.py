"""A tree's nodes in flat arrays, and the way that rows take through them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, get_args

import numpy as np

from reference.exact.integers import IndexArray, Integers, Mask
from reference.exact.lazy import cached_property
from reference.tree.engine.split_table import MISSING, FeatureValues, SplitTable
from reference.tree.settings import Reason

REASONS: tuple[Reason, ...] = get_args(Reason)
INNER = -1
"""Stands for the reason of a node that is no leaf."""

_CHUNK_ROWS = 8_192
"""Rows that descend together, few enough that their cells stay in the cache."""


@dataclass(frozen=True, eq=False)
class Structure:
    """Nodes layer by layer and from left to right, so a node's children are consecutive."""

    n_children: IndexArray
    heaviest: IndexArray
    """The branch with the most training weight."""
    reason: IndexArray
    """An index into REASONS, or INNER."""
    splits: SplitTable
    """Sorted by node: its split, then its surrogates from the best down."""

    def __len__(self) -> int:
        return len(self.n_children)

    @cached_property
    def first_child(self) -> IndexArray:
        return np.cumsum(self.n_children) - self.n_children + 1

    @cached_property
    def first_split(self) -> IndexArray:
        """One longer than the nodes, so that a node's splits end where the next one's start."""
        return np.searchsorted(self.splits.node, np.arange(len(self) + 1))

    @cached_property
    def is_leaf(self) -> Mask:
        return np.equal(self.n_children, 0)

    @cached_property
    def parent(self) -> IndexArray:
        """−1 for the root."""
        return np.concatenate([[-1], np.arange(len(self)).repeat(self.n_children)])

    @cached_property
    def layers(self) -> list[slice]:
        """The nodes at each depth."""
        starts = [0, 1]
        while starts[-1] < len(self):
            starts.append(int(self.first_child[starts[-1]]))
        return [slice(*pair) for pair in pairwise(starts)]

    @cached_property
    def depth(self) -> IndexArray:
        return np.arange(len(self.layers)).repeat([one.stop - one.start for one in self.layers])

    def children(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    def summed_upward(self, sums: Integers) -> Integers:
        """Add each node's row of `sums` into its ancestors' rows, in place."""
        for layer in reversed(self.layers[1:]):
            np.add.at(sums, self.parent[layer], sums[layer].copy())
        return sums

    def stretches(self, leaf: IndexArray) -> tuple[IndexArray, IndexArray, IndexArray]:
        """An order of rows that end in these nodes, and where each node's start and stop in it."""
        own = np.bincount(leaf, minlength=len(self))
        size = self.summed_upward(own.copy())
        before, parent = np.cumsum(size) - size, self.parent[1:]
        start = np.append(0, own[parent] + before[1:] - before[self.first_child[parent]])
        for layer in self.layers[1:]:
            start[layer] += start[self.parent[layer]]
        return np.argsort(start[leaf], kind="stable"), start, start + size

    def leaves_of(self, values: FeatureValues) -> IndexArray:
        """The leaf that each row reaches."""
        is_plain = not (values.has_missing or values.has_nominal or values.has_rounded)
        descend = self._by_thresholds if is_plain and self._thresholds else self._by_any_split
        leaves = np.zeros(values.n_rows, dtype=np.intp)
        for start in range(0, values.n_rows if len(self) > 1 else 0, _CHUNK_ROWS):
            rows = np.arange(start, min(start + _CHUNK_ROWS, values.n_rows))
            node = np.zeros(len(rows), dtype=np.intp)
            while len(rows):
                leaves[rows] = node = descend(node, values, rows)
                going = self.n_children.take(node).nonzero()[0]
                rows, node = rows.take(going), node.take(going)
        return leaves

    def _by_any_split(
        self, node: IndexArray, values: FeatureValues, rows: IndexArray
    ) -> IndexArray:
        """One step down."""
        branch = follow(self.splits, self.first_split, node, values, rows)
        return self.first_child.take(node) + np.where(branch < 0, self.heaviest.take(node), branch)

    def _by_thresholds(
        self, node: IndexArray, values: FeatureValues, rows: IndexArray
    ) -> IndexArray:
        """A few steps down, for rows of floats alone. A row that reaches its leaf stays there."""
        (feature, key, left), starts = self._thresholds, rows * values.width
        for _ in range(4):
            node = left.take(node) + (values.take(starts + feature.take(node)) > key.take(node))
        return node

    @cached_property
    def _thresholds(self) -> tuple[Any, ...]:
        """Each node's feature, first key and first child, if none has more than two."""
        if self.n_children.max() != 2:
            return ()
        split = self.first_split[:-1].clip(max=len(self.splits) - 1)
        key = np.where(self.is_leaf, np.inf, self.splits.key[self.splits.entries.starts[split]])
        return (
            self.splits.feature[split],
            key,
            np.where(self.is_leaf, np.arange(len(self)), self.first_child),
        )

    def cut_back(self, inner: Mask) -> tuple["Structure", IndexArray]:
        """The subtree with just these inner nodes, and the old index of each of its nodes."""
        kept = np.append(True, inner[self.parent[1:]])
        reason = np.where(inner | self.is_leaf, self.reason, REASONS.index("pruned"))
        splits = self.splits.take(np.flatnonzero(inner[self.splits.node]))
        return Structure(self.n_children * inner, self.heaviest * inner, reason, splits).take(
            kept
        ), np.flatnonzero(kept)

    def take(self, kept: Mask) -> "Structure":
        """Just these nodes, which must form a tree."""
        splits = self.splits.take(kept[self.splits.node].nonzero()[0])
        renumbered = replace(splits, node=(kept.cumsum() - 1)[splits.node])
        return Structure(self.n_children[kept], self.heaviest[kept], self.reason[kept], renumbered)


def follow(
    splits: SplitTable, first: IndexArray, node: IndexArray, values: FeatureValues, rows: IndexArray
) -> IndexArray:
    """Each row's branch at its node: by the split or, if the value is missing, by a surrogate.

    The branch is negative where none of them has an answer.
    """
    which = first.take(node)
    branch = splits.ask(which, values, rows)
    waiting = (branch == MISSING).nonzero()[0]
    while len(waiting):
        which[waiting] += 1
        waiting = waiting[which[waiting] < first[node[waiting] + 1]]
        branch[waiting] = splits.ask(which[waiting], values, rows[waiting])
        waiting = waiting[branch[waiting] < 0]
    return branch
