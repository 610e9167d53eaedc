"""The nodes of a tree, as users read them. Text, rules, SQL and pictures are made from these."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import starmap
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq

from reference.data.columns import Label, Schema
from reference.exact.logarithms import Exact, LogSum, to_public
from reference.exact.rational import fraction, nearest
from reference.tree.conditions import Condition, Key, Split, exact_key
from reference.tree.engine.grown import Grown
from reference.tree.engine.structure import REASONS, Structure
from reference.tree.settings import Reason

if TYPE_CHECKING:
    from reference.tree.model import Tree


@dataclass(frozen=True)
class Surrogate:
    """A stand-in split: a row that meets `conditions[i]` takes the branch `branches[i]`."""

    feature: int
    conditions: tuple[Condition, ...]
    branches: tuple[int, ...]
    agreement: Fraction
    """The share of the weight that it sends as the node's split does."""
    adjusted: Fraction
    """The share that it gets right of what the heaviest branch alone would get wrong."""


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """One node of a fitted tree. At a leaf, whatever describes a split is None or empty."""

    index: int
    _tree: "Tree"

    @property
    def parent(self) -> int | None:
        return int(self._tree.grown.structure.parent[self.index]) if self.index else None

    @property
    def children(self) -> tuple[int, ...]:
        return tuple(self._tree.grown.structure.children(self.index))

    @property
    def depth(self) -> int:
        return int(self._tree.grown.structure.depth[self.index])

    @property
    def is_leaf(self) -> bool:
        return bool(self._tree.grown.structure.is_leaf[self.index])

    @property
    def reason(self) -> Reason | None:
        """Why this is a leaf."""
        return REASONS[self._tree.grown.structure.reason[self.index]] if self.is_leaf else None

    @property
    def feature(self) -> int | None:
        """The index of the column that it splits on."""
        return None if self.is_leaf else self._splits[0].feature

    @property
    def threshold(self) -> float | None:
        """The threshold of a two-way split of a quantity: a row goes left when x ≤ threshold."""
        return own[0] if len(own := self.thresholds) == 1 else None

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The thresholds of any split of a quantity, in rising order."""
        return tuple(nearest(*exact.as_integer_ratio()) for exact in self.exact_thresholds)

    @property
    def exact_thresholds(self) -> tuple[Fraction, ...]:
        own = [split for split in self._splits[:1] if split.column.kind == "quantitative"]
        return tuple(map(exact_key, own[0].keys)) if own else ()

    @property
    def levels(self) -> tuple[tuple[Label, ...], ...]:
        """The levels that take each branch, if the feature is ordinal or nominal."""
        has_levels = not self.is_leaf and self._splits[0].column.kind != "quantitative"
        return tuple(own.levels or () for own in self.conditions) if has_levels else ()

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What each branch asks. If training rows lacked the feature here, also where those go."""
        return tuple(branch_conditions(self._tree, self.index))

    @property
    def heaviest(self) -> int | None:
        """The branch with the most training weight. It takes a level that the split never saw."""
        return None if self.is_leaf else int(self._tree.grown.structure.heaviest[self.index])

    @property
    def missing_branch(self) -> int | None:
        """The branch for a row that lacks the feature, unless a surrogate places it.

        It is the side that `missing="best_side"` chose, or else the heaviest.
        """
        side = -1 if self.is_leaf else self._splits[0].missing_branch
        return self.heaviest if side < 0 else side

    @property
    def surrogates(self) -> tuple[Surrogate, ...]:
        """The splits that stand in where the feature is missing, from the best down."""
        found = []
        for split, shares in zip(
            self._splits[1:], agreements(self._tree.grown, self.index), strict=True
        ):
            branches, conditions = zip(*split.conditions().items(), strict=True)
            found.append(Surrogate(split.feature, conditions, branches, *map(fraction, shares)))
        return tuple(found)

    @property
    def n_rows(self) -> int:
        return int(self._tree.grown.sums.n_rows[self.index])

    @property
    def weight(self) -> Fraction:
        """The weight of its training rows, under the priors."""
        return fraction(self._tree.grown.sums.weights[self.index])

    @property
    def counts(self) -> tuple[Fraction, ...]:
        """Each class's training rows, or their weight, before any priors. Empty in regression."""
        sums = self._tree.grown.sums
        if not (sums.classes and sums.counts):
            return ()
        own, labels = sums.counts.of(self.index), sums.classes.labels
        return tuple(Fraction(own.get(k, 0), sums.weight_unit) for k in range(len(labels)))

    @property
    def value(self) -> Any:
        """What it predicts: a float, or a class's label."""
        return self._tree.grown.sums.predictions.item(self.index)

    @property
    def exact_value(self) -> Any:
        """The mean or median as a `Fraction`, or the label."""
        sums = self._tree.grown.sums
        return self.value if sums.classes else fraction(sums.values[self.index])

    @property
    def probabilities(self) -> tuple[float, ...]:
        """Each class's share under the priors. Empty in regression."""
        sums = self._tree.grown.sums
        return tuple(sums.probabilities(np.array([self.index]))[0].tolist()) if sums.classes else ()

    @property
    def error(self) -> Fraction | LogSum:
        """The loss of its training rows for each unit of their weight, such as their variance."""
        return to_public(self._tree.grown.sums.losses[self.index]) / self.weight

    @property
    def impurity(self) -> Fraction | LogSum:
        """i(t): the error in regression, the entropy in bits, or else the Gini index."""
        return to_public(impurity(self._tree, self.index))

    @property
    def gain(self) -> Fraction | LogSum | None:
        """Δi over the rows that the split itself places, times their share of the weight."""
        if self.is_leaf:
            return None
        weight = self._tree.grown.sums.splitting_weight(self.index)
        return to_public(self._tree.grown.gain(self._tree.settings.rule, self.index) / weight)

    def __eq__(self, other: object) -> bool:
        return self._content == other._content if isinstance(other, Node) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.index, self.n_rows))

    def __repr__(self) -> str:
        what = f"leaf: {self.reason}" if self.is_leaf else " | ".join(map(str, self.conditions))
        return f"<Node {self.index}: {self.n_rows} rows, value {self.value!r}, {what}>"

    @property
    def _splits(self) -> Sequence[Split]:
        return self._tree._splits_of(self.index)

    @property
    def _content(self) -> tuple[object, ...]:
        splits = [
            (split.feature, [*map(exact_key, split.keys)], split.branches, split.missing_branch)
            for split in self._splits
        ]
        sums = self.n_rows, self.weight, self.exact_value, self.probabilities, self.error
        return self.index, self.children, self.reason, splits, self.heaviest, sums


class RegressionNode(Node):
    """A node whose value is a mean or a median."""

    value: float
    exact_value: Fraction


def split_reader(grown: Grown, schema: Schema) -> Callable[[int], list[Split]]:
    """A function from a node to its splits. Lists are quicker than arrays to read cell by cell."""
    structure, table = grown.structure, grown.structure.splits
    keys, branches = listed_keys(structure), table.branch.tolist()
    had_missing = np.isin(table.node, structure.parent[grown.diverted.n_rows > 0])
    columns = table.feature, table.entries.starts, table.entries.ends, table.missing_branch
    rows = [*zip(*(column.tolist() for column in (*columns, had_missing)), strict=True)]
    first = structure.first_split.tolist()

    def split(feature: int, start: int, end: int, side: int, had_missing: bool) -> Split:
        column = schema.features[feature]  # the last entry of a split by thresholds has no key
        own = keys[start : end if column.kind == "nominal" else end - 1]
        return Split(feature, column, own, branches[start:end], side, had_missing)

    return lambda node: [*starmap(split, rows[first[node] : first[node + 1]])]


def impurity(tree: "Tree", node: int) -> Exact:
    """`Node.impurity`, as the library holds exact numbers."""
    sums, rule = tree.grown.sums, tree.settings.rule
    own: Exact = (
        rule.impurity(*sums.splitting_sums([node]))
        if rule.classifies
        else sums.losses[node] / sums.weights[node]
    )
    return own


def branch_conditions(tree: "Tree", node: int) -> list[Condition]:
    """`Node.conditions`, for a walk that would be slow if it made each `Node`."""
    if not (splits := tree._splits_of(node)):
        return []
    asked = splits[0].conditions()
    if not splits[0].had_missing:
        return [*asked.values()]
    rests: dict[int | None, tuple[Condition, ...]] = {Node(node, tree).missing_branch: ()}
    for surrogate in reversed(splits[1:]):  # each falls back on the next
        stand_in, column = surrogate.conditions(), surrogate.column
        seen = {level for own in stand_in.values() for level in own.levels or ()}
        unseen = tuple(level for level in column.levels if level not in seen)
        if surrogate.feature in tree.complete_features and not unseen:
            rests = {}  # no training row got past it
        for branch in asked:
            if branch in rests:
                own = stand_in.get(branch, Condition(column.name, levels=()))
                rests[branch] = (replace(own, if_missing=rests[branch], like_missing=unseen),)
            elif branch in stand_in:
                rests[branch] = (stand_in[branch],)
    return [replace(own, if_missing=rests.get(branch)) for branch, own in asked.items()]


def listed_keys(structure: Structure) -> list[Key]:
    """Each entry's key in the table of splits, exactly."""
    pairs = zip(structure.splits.key.tolist(), structure.splits.exact_key.tolist(), strict=True)
    return [near if exact is None else exact for near, exact in pairs]


def agreements(grown: Grown, node: int) -> Iterator[tuple[fmpq, fmpq]]:
    """The plain and the adjusted agreement of each of a node's surrogates."""
    structure = grown.structure
    first, end = structure.first_split[node : node + 2]
    for agreed in structure.splits.agreement[first + 1 : end].tolist():
        sent = grown.direct.raw_weights[structure.children(node)].tolist()
        yield fmpq(agreed, sum(sent)), fmpq(agreed - max(sent), sum(sent) - max(sent))
