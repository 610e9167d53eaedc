"""One fitted tree, held at each node to every candidate split and its derived gain."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from random import Random

import numpy as np
from numpy.typing import NDArray

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.enumeration import Sums, added, groupings, how_many, intervals
from derivations.checks.rules import Rule
from derivations.proof.errors import Failure, Inapplicable, require, require_equal
from derivations.proof.evaluate import nearest_float
from reference.data.columns import Column, Levels
from reference.exact.integers import IndexArray
from reference.tree import Node, Tree

_BUDGET = 600_000
"""The sums that one audit may form, which is a few seconds. It covers some 400 rows in full."""

_NODE_BUDGET = _BUDGET // 4
"""So that one large node cannot crowd the others out of a sample."""

_PER_CHILD = 4
"""What a child of a candidate costs beyond its sums, in the same unit."""


class Membership:
    """The training rows of each node, found from the leaf that each row reaches."""

    def __init__(self, tree: Tree, data: Dataset) -> None:
        self.children = [node.children for node in tree.nodes]
        leaves = tree.apply(data.X)
        self.size: list[int] = np.bincount(leaves, minlength=len(self.children)).tolist()
        for index in reversed(range(len(self.children))):
            self.size[index] += sum(self.size[child] for child in self.children[index])
        self._start = [0] * len(self.children)
        for index, children in enumerate(self.children):
            start = self._start[index]
            for child in children:
                self._start[child], start = start, start + self.size[child]
        self._order = np.argsort(np.array(self._start)[leaves], kind="stable")

    def rows(self, index: int) -> IndexArray:
        return self._order[self._start[index] : self._start[index] + self.size[index]]


@dataclass(frozen=True)
class Audit:
    """A tree that was grown in full, and what it should have been grown by.

    `factors` weigh the classes when splitting. `label` takes class weights to the best class.
    """

    tree: Tree
    data: Dataset
    rule: Rule
    weights: Sequence[Fraction] | None = None
    min_samples_leaf: int = 1
    branches: int = 2
    factors: Sequence[Fraction] | None = None
    label: Callable[[Sums], int] = lambda counts: counts.index(max(counts))

    def run(self) -> str:
        """Check every node, or a seeded sample of all sizes if that would take too long."""
        nodes, budget = self.tree.nodes, _BUDGET
        sizes: list[int] = []
        seen: Counter[str] = Counter()
        for index in self._in_seeded_order():
            limit = min(budget, _NODE_BUDGET)
            if (cost := self._cost(index, limit)) > limit:
                continue
            budget -= cost
            sizes.append(self._members.size[index])
            try:
                seen.update(self._check(nodes[index]))
            except Failure as failure:
                raise Failure(f"node {index}: {failure}") from None
        whole, tried = len(sizes) == len(nodes), seen.pop("candidates", 0)
        if not whole and not tried:
            raise Inapplicable("no node that splits is small enough to enumerate")
        which = f"all {len(nodes):,} nodes"
        if not whole:
            which = f"a seeded sample of {len(sizes):,} of {len(nodes):,} nodes"
            which += f" (the largest has {max(sizes):,} rows)"
        kinds = ", ".join(f"{seen[kind]} {kind}" for kind in sorted(seen)) or "none"
        return f"{which}, {tried:,} candidates; splits: {kinds}"

    def gains(self, index: int) -> list[Fraction]:
        """The derived gain of each allowed split of a node."""
        rows = self._members.rows(index)
        sums = self._sums(rows, self.factors)
        weight = added(sums)[0]
        return [self._gain(children, weight) for children in self._candidates(rows, sums)]

    @cached_property
    def _members(self) -> Membership:
        return Membership(self.tree, self.data)

    @cached_property
    def _predictions(self) -> NDArray[np.generic]:
        return self.tree.predict(self.data.X)

    @cached_property
    def _n_classes(self) -> int:
        return len(self.data.y.levels) if isinstance(self.data.y, Levels) else 0

    def _in_seeded_order(self) -> list[int]:
        """One node of each order of magnitude, largest first, then a second of each, and so on."""
        by_size = defaultdict(list)
        for index in Random(0).sample(range(len(self.tree.nodes)), len(self.tree.nodes)):
            by_size[self._members.size[index].bit_length()].append(index)
        turns = zip_longest(*(by_size[size] for size in sorted(by_size, reverse=True)))
        return [index for index in chain(*turns) if index is not None]

    def _cost(self, index: int, limit: int) -> int:
        """The sums that checking a node forms. Past `limit`, it is not worked out in full."""
        columns, n_sums = self.data.X.columns, 3 + self._n_classes
        cost = (self._members.size[index] + _PER_CHILD) * (len(columns) + n_sums)
        for column in columns if cost <= limit else ():
            n_values = len({*_values(column, self._members.rows(index))} - {None})
            for width in range(2, self.branches + 1):
                splits = how_many(n_values, width, ordered=not is_nominal(column))
                cost += splits * width * (n_sums + _PER_CHILD)
        return cost

    def _check(self, node: Node) -> list[str]:
        """Check one node, and return a word for each thing that this covered."""
        rows = self._members.rows(node.index)
        require_equal("the number of rows", node.n_rows, len(rows))
        self._check_value(node, added(self._sums(rows, None)))
        sums = added(self._sums(rows, self.factors))
        require_equal("the impurity", node.impurity, self.rule.impurity(sums))
        if node.is_leaf:
            require_equal("the prediction", {*self._predictions[rows].tolist()}, {node.value})
        if len({*fractions(self.data.y.take(rows))}) == 1:
            require(node.is_leaf, "it is pure, and still splits")
            return []
        gains = self.gains(node.index)
        if node.feature is None:
            require(not gains, f"it is an impure leaf, though {len(gains)} splits are allowed")
            return []
        column = self.data.X.columns[node.feature]
        chosen = self._gain(self._chosen(node, column), sums[0])
        require_equal("the gain", node.gain, chosen)
        best = max(gains, default=chosen)
        require(chosen == best, f"its split gains {chosen}, and the best candidate {best}")
        kinds = [self.tree.schema.features[node.feature].kind]
        extras = {"multiway": len(node.children) > 2, "with gaps": column.take(rows).missing.any()}
        return [*kinds, *(kind for kind in extras if extras[kind]), *["candidates"] * len(gains)]

    def _check_value(self, node: Node, sums: Sums) -> None:
        if self.rule.mean is not None:
            mean = self.rule.mean(*sums[:2])
            require_equal("the mean", (node.exact_value, node.value), (mean, nearest_float(mean)))
        elif isinstance(self.data.y, Levels):
            require_equal("the label", node.value, self.data.y.levels[self.label(sums[1:])])

    def _sums(self, rows: IndexArray, factors: Sequence[Fraction] | None) -> list[Sums]:
        """What each of the rows adds to a node's sums."""
        sums: list[Sums] = []
        for row, y in zip(rows.tolist(), fractions(self.data.y.take(rows)), strict=True):
            w = self.weights[row] if self.weights else 1
            if not self._n_classes:
                sums.append((w, w * y, w * y * y))
                continue
            w = w * factors[int(y)] if factors else w
            sums.append((w, *(w if k == y else 0 for k in range(self._n_classes))))
        return sums

    def _candidates(self, rows: IndexArray, sums: list[Sums]) -> Iterator[list[Sums]]:
        """The children's sums for each allowed split, over the rows that have its feature."""
        for column in self.data.X.columns:
            by_value = defaultdict(list)
            for value, of_row in zip(_values(column, rows), sums, strict=True):
                if value is not None:
                    by_value[value].append((1, *of_row))  # the 1 counts rows
            parts = [added(by_value[value]) for value in sorted(by_value)]
            for width in range(2, min(self.branches, len(parts)) + 1):
                for children in (groupings if is_nominal(column) else intervals)(parts, width):
                    if all(child[0] >= self.min_samples_leaf for child in children):
                        yield [child[1:] for child in children]

    def _chosen(self, node: Node, column: Column) -> list[Sums]:
        """The children's sums for the node's own split, which must be one of the candidates."""
        members = map(self._members.rows, node.children)
        having = [rows[~column.take(rows).missing] for rows in members]
        require(2 <= len(having) <= self.branches, f"it has {len(having)} branches")
        require(min(map(len, having)) >= self.min_samples_leaf, "a branch has too few rows")
        values = [{*fractions(column.take(rows))} for rows in having]
        if is_nominal(column):
            require(sum(map(len, values)) == len({*chain(*values)}), "a level takes two branches")
        else:
            gaps = [(max(low), min(high)) for low, high in pairwise(values)]
            cuts = [low for low, _ in gaps] if isinstance(column, Levels) else node.exact_thresholds
            apart = all(low <= cut < high for (low, high), cut in zip(gaps, cuts, strict=True))
            require(apart, "its thresholds do not separate its branches")
        return [added(self._sums(rows, self.factors)) for rows in having]

    def _gain(self, children: list[Sums], weight: int | Fraction) -> Fraction:
        """Δi over the rows that have the feature, times their share of the node's weight."""
        return self.rule.gain(children) * Fraction(sum(child[0] for child in children), weight)


def is_nominal(column: Column) -> bool:
    return isinstance(column, Levels) and not column.ordered


def _values(column: Column, rows: IndexArray) -> list[int | None]:
    """Integers in the order of the column's values at those rows, and None for each gap."""
    part = column.take(rows)
    keys = part.codes if isinstance(part, Levels) else part.exact().numerators
    return [None if gap else key for key, gap in zip(keys.tolist(), part.missing, strict=True)]
