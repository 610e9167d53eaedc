"""A node, as users read it."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from reference.data.columns import Label, Schema
from reference.exact.logarithms import Exact, LogSum, to_public
from reference.exact.rational import fraction, rounded
from reference.tree.conditions import Condition, conditions
from reference.tree.criteria import Criterion
from reference.tree.engine.growth import Grown
from reference.tree.engine.structure import REASONS
from reference.tree.settings import Reason
from reference.tree.splits import Split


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
    """A view of one node. What concerns a split is None or empty at a leaf."""

    index: int
    _grown: Grown = field(repr=False)
    _schema: Schema = field(repr=False)
    _criterion: Criterion = field(repr=False)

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
        return self._splits[0].feature if self.children else None

    @property
    def threshold(self) -> float | None:
        """Of a two-way split of a quantity: a row goes left when x ≤ threshold."""
        return self.thresholds[0] if len(self.thresholds) == 1 else None

    @property
    def thresholds(self) -> tuple[float, ...]:
        """Of any split of a quantity, in rising order."""
        return tuple(map(rounded, self._thresholds))

    @property
    def exact_thresholds(self) -> tuple[Fraction, ...]:
        return tuple(map(fraction, self._thresholds))

    @property
    def levels(self) -> tuple[tuple[Label, ...], ...]:
        """Of a split of an ordinal or nominal feature: each branch's levels."""
        return tuple(c.levels for c in self.conditions if c.levels is not None)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What each branch asks."""
        return self._conditions(self._splits[0]) if self.children else ()

    @property
    def heaviest(self) -> int | None:
        """The branch for rows that neither the split nor a surrogate can place."""
        return int(self._grown.structure.heaviest[self.index]) if self.children else None

    @property
    def surrogates(self) -> tuple[Surrogate, ...]:
        """From the best down."""
        structure = self._grown.structure
        first = int(structure.first_split[self.index])
        return tuple(
            Surrogate(
                split.feature,
                self._conditions(split),
                tuple(sorted(set(split.branches))),
                *map(fraction, agreements(self._grown, question)),
            )
            for question, split in enumerate(self._splits[1:], start=first + 1)
        )

    @property
    def n_rows(self) -> int:
        return int(self._grown.sums.n_rows[self.index])

    @property
    def weight(self) -> Fraction:
        """Of its training rows, under the priors."""
        return fraction(self._grown.sums.weights[self.index])

    @property
    def value(self) -> Any:
        """What it predicts: a float, or a class's label."""
        return self._grown.sums.predictions.item(self.index)

    @property
    def exact_value(self) -> Any:
        """The mean as a `Fraction`, or the label."""
        sums = self._grown.sums
        return self.value if sums.classes else fraction(sums.values[self.index])

    @property
    def probabilities(self) -> tuple[float, ...]:
        """Each class's share under the priors. Empty in regression."""
        sums = self._grown.sums
        return tuple(sums.probabilities[self.index].tolist()) if sums.classes else ()

    @property
    def error(self) -> Fraction:
        """The variance of its training rows, or what its label costs for each unit of weight."""
        return fraction(self._grown.sums.losses[self.index]) / self.weight

    @property
    def impurity(self) -> Fraction | LogSum:
        """i(t): the variance, the entropy in bits, or else the Gini index."""
        if not self._criterion.classifies:
            return self.error
        sums = [column[self.index] for column in self._grown.sums.splitting_sums]
        return to_public(self._criterion.impurity(sums))

    @property
    def gain(self) -> Fraction | LogSum | None:
        """Δi. With gaps: over the rows that have the feature, times their share of the weight."""
        if self.is_leaf:
            return None
        weight = self._grown.sums.splitting_sums[0][self.index]
        return to_public(weighted_gain(self._grown, self._criterion, self.index) / weight)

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
    def _splits(self) -> list[Split]:
        structure, features = self._grown.structure, self._schema.features
        splits = structure.splits
        return [
            splits.split(index, features[splits.feature[index]].kind == "nominal")
            for index in range(*structure.first_split[self.index : self.index + 2])
        ]

    @property
    def _thresholds(self) -> tuple[fmpq, ...]:
        for split in self._splits[:1]:
            if self._schema.features[split.feature].kind == "quantitative":
                return split.keys
        return ()

    def _conditions(self, split: Split) -> tuple[Condition, ...]:
        return conditions(split, self._schema.features[split.feature])


class RegressionNode(Node):
    """A node whose value is a mean."""

    value: float
    exact_value: Fraction


def weighted_gain(grown: Grown, criterion: Criterion, node: int) -> Exact:
    """W·Δi of an inner node's split, over the rows that have its feature."""
    sums = grown.direct.splitting_sums
    value: Exact = criterion.gain([[s[c] for s in sums] for c in grown.structure.children(node)])
    return value


def agreements(grown: Grown, question: int) -> tuple[fmpq, fmpq]:
    """A surrogate's plain and adjusted agreement."""
    splits = grown.structure.splits
    sent = np.asarray(grown.direct.raw_weights[grown.structure.children(splits.node[question])])
    agreed, whole, majority = int(splits.agreement[question]), int(sent.sum()), int(sent.max())
    return fmpq(agreed, whole), fmpq(agreed - majority, whole - majority)
