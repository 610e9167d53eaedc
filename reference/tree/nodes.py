"""A node, as users read it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from reference.data.columns import Label
from reference.exact.logarithms import LogSum, to_public
from reference.exact.rational import fraction, rounded
from reference.tree.arrays import NodeArrays
from reference.tree.conditions import Condition
from reference.tree.engine.grown import Grown
from reference.tree.engine.structure import REASONS
from reference.tree.settings import Reason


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


@dataclass(frozen=True, eq=False)
class Node:
    """One node of a fitted tree. At a leaf, whatever describes a split is None or empty."""

    index: int
    _grown: Grown = field(repr=False)
    _arrays: NodeArrays = field(repr=False)

    @property
    def parent(self) -> int | None:
        return int(self._grown.structure.parent[self.index]) if self.index else None

    @property
    def children(self) -> tuple[int, ...]:
        return tuple(self._grown.structure.children(self.index))

    @property
    def depth(self) -> int:
        return int(self._grown.structure.depth[self.index])

    @property
    def is_leaf(self) -> bool:
        return not self.children

    @property
    def reason(self) -> Reason | None:
        """Why this is a leaf."""
        return REASONS[self._grown.structure.reason[self.index]] if self.is_leaf else None

    @property
    def feature(self) -> int | None:
        """The index of the column that it splits on."""
        return int(self._arrays.feature[self.index]) if self.children else None

    @property
    def threshold(self) -> float | None:
        """The threshold of a two-way split of a quantity: a row goes left when x ≤ threshold."""
        return self.thresholds[0] if len(self.thresholds) == 1 else None

    @property
    def thresholds(self) -> tuple[float, ...]:
        """The thresholds of any split of a quantity, in rising order."""
        return tuple(map(rounded, self._thresholds))

    @property
    def exact_thresholds(self) -> tuple[Fraction, ...]:
        return tuple(map(fraction, self._thresholds))

    @property
    def levels(self) -> tuple[tuple[Label, ...], ...]:
        """The levels that take each branch, if the feature is ordinal or nominal."""
        if (
            self.feature is None
            or self._arrays.schema.features[self.feature].kind == "quantitative"
        ):
            return ()
        return tuple(condition.levels or () for condition in self.conditions)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What each branch asks. If training rows lacked the feature here, also where those go."""
        return tuple(self._arrays.conditions(self.index))

    @property
    def heaviest(self) -> int | None:
        """The branch with the most training weight. It takes a level that the split never saw."""
        return int(self._grown.structure.heaviest[self.index]) if self.children else None

    @property
    def missing_branch(self) -> int | None:
        """The branch for a row that lacks the feature, unless a surrogate places it.

        It is the side that `missing="best_side"` chose, or else the heaviest.
        """
        return int(self._arrays.missing_branch[self.index]) if self.children else None

    @property
    def surrogates(self) -> tuple[Surrogate, ...]:
        """The splits that stand in where the feature is missing, from the best down."""
        structure, found = self._grown.structure, []
        first, end = structure.first_split[self.index : self.index + 2]
        for index in range(first + 1, end):
            feature, asked = structure.splits.feature[index], self._arrays.split_conditions(index)
            shares = map(fraction, agreements(self._grown, index))
            found.append(Surrogate(int(feature), tuple(asked.values()), tuple(asked), *shares))
        return tuple(found)

    @property
    def n_rows(self) -> int:
        return int(self._grown.sums.n_rows[self.index])

    @property
    def weight(self) -> Fraction:
        """The weight of its training rows, under the priors."""
        return fraction(self._grown.sums.weights[self.index])

    @property
    def counts(self) -> tuple[Fraction, ...]:
        """Each class's training rows, or their weight, before any priors. Empty in regression."""
        sums = self._grown.sums
        own, labels = (
            sums.counts.of(self.index) if sums.counts else {},
            sums.classes.labels if sums.classes else (),
        )
        return tuple(Fraction(own.get(k, 0), sums.weight_unit) for k in range(len(labels)))

    @property
    def value(self) -> Any:
        """What it predicts: a float, or a class's label."""
        return self._grown.sums.predictions.item(self.index)

    @property
    def exact_value(self) -> Any:
        """The mean or median as a `Fraction`, or the label."""
        sums = self._grown.sums
        return self.value if sums.classes else fraction(sums.values[self.index])

    @property
    def probabilities(self) -> tuple[float, ...]:
        """Each class's share under the priors. Empty in regression."""
        sums = self._grown.sums
        return tuple(sums.probabilities(np.array([self.index]))[0].tolist()) if sums.classes else ()

    @property
    def error(self) -> Fraction | LogSum:
        """The loss of its training rows for each unit of their weight, such as their variance."""
        return to_public(self._grown.sums.losses[self.index]) / self.weight

    @property
    def impurity(self) -> Fraction | LogSum:
        """i(t): the error in regression, the entropy in bits, or else the Gini index."""
        if not self._arrays.criterion.classifies:
            return self.error
        return to_public(
            self._arrays.criterion.impurity(*self._grown.sums.splitting_sums([self.index]))
        )

    @property
    def gain(self) -> Fraction | LogSum | None:
        """Δi over the rows that the split itself places, times their share of the weight."""
        if self.is_leaf:
            return None
        weight = self._grown.sums.splitting_weight(self.index)
        return to_public(self._grown.gain(self._arrays.criterion, self.index) / weight)

    def __eq__(self, other: object) -> bool:
        return self._content == other._content if isinstance(other, Node) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.index, self.n_rows))

    def __repr__(self) -> str:
        what = f"leaf: {self.reason}" if self.is_leaf else " | ".join(map(str, self.conditions))
        return f"<Node {self.index}: {self.n_rows} rows, value {self.value!r}, {what}>"

    @property
    def _content(self) -> tuple[object, ...]:
        sums = self.n_rows, self.weight, self.exact_value, self.probabilities, self.error
        return self.index, self.children, self.reason, self._splits, self.heaviest, sums

    @property
    def _splits(self) -> list[tuple[int, tuple[fmpq, ...], tuple[int, ...], int]]:
        """Of its split and then each surrogate: the feature, keys, branches and missing branch."""
        structure = self._grown.structure
        splits, entries = structure.splits, structure.splits.entries
        return [
            (
                int(splits.feature[index]),
                splits.keys(index),
                tuple(splits.branch[entries.starts[index] : entries.ends[index]].tolist()),
                int(splits.missing_branch[index]),
            )
            for index in range(*structure.first_split[self.index : self.index + 2])
        ]

    @property
    def _thresholds(self) -> tuple[fmpq, ...]:
        if (
            self.feature is None
            or self._arrays.schema.features[self.feature].kind != "quantitative"
        ):
            return ()
        return self._grown.structure.splits.keys(self._grown.structure.first_split[self.index])


class RegressionNode(Node):
    """A node whose value is a mean or a median."""

    value: float
    exact_value: Fraction


def agreements(grown: Grown, index: int) -> tuple[fmpq, fmpq]:
    """The plain and adjusted agreement of a surrogate, given its index in the table of splits."""
    splits = grown.structure.splits
    sent = np.asarray(grown.direct.raw_weights[grown.structure.children(splits.node[index])])
    agreed, whole, majority = int(splits.agreement[index]), int(sent.sum()), int(sent.max())
    return fmpq(agreed, whole), fmpq(agreed - majority, whole - majority)
