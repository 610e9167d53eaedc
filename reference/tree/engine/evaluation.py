"""What a tree's nodes cost on rows that it was not grown on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import cast

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.data.columns import Label, Levels
from reference.data.levels import recoded
from reference.errors import InputError, LimitError
from reference.exact.integers import IndexArray, Integers, Mask, narrowed
from reference.exact.lazy import cached_property
from reference.exact.logarithms import Exact, LogSum, ln
from reference.exact.rational import rational
from reference.exact.running import total
from reference.formulas.algebra import Indexed
from reference.formulas.deviance import poisson_deviance
from reference.formulas.pruning import tree_risk, value_cost, value_cost_squares
from reference.tree.classes import Classes
from reference.tree.criteria import Criterion, Quantity
from reference.tree.engine.class_weights import ClassWeights
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import Exacts, NodeSums, over, sum_by_node
from reference.tree.engine.split_table import FeatureValues
from reference.tree.engine.structure import Structure
from reference.tree.problem import LabelledRows

_ROW_LOSSES: dict[str, Callable[[Quantity, Quantity], Exact]] = {
    "absolute_error": lambda y, value: abs(y - value),
    "poisson": lambda y, value: poisson_deviance(y, value, ln),
}
"""The loss of a row, for the criteria under which a node's sums do not give its loss."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Rows sent down a tree: their sums in each node, beside what the node predicts."""

    grown: Grown
    sums: NodeSums

    def losses(self) -> Exacts:
        """For each node as a leaf, Σw·l over its rows' losses l."""
        return self.sums.losses if self.sums is self.grown.sums else self._summed(squared=False)

    def loss_moments(self) -> tuple[Exacts, Exacts]:
        """For each node, Σw·l and Σw·l², with each l as `factor` leaves it."""
        return self.losses(), self._summed(squared=True)

    def risk(self) -> Exact:
        losses = self.losses()[self.grown.structure.is_leaf]
        weight = fmpq(int(self.sums.raw_weights[0]), self.sums.weight_unit)

        def leaves(term: Indexed[Quantity]) -> Quantity:
            return total([term(leaf) for leaf in range(len(losses))])

        return cast("Exact", tree_risk(losses.__getitem__, weight, leaves))

    def outcomes(self, leaves: Mask) -> tuple[IndexArray, IndexArray, Integers]:
        """For each class in each of these nodes: that class, the node's label, and its weight."""
        counts = self.sums.counts
        assert counts
        kept = leaves.take(counts.node)
        return counts.label[kept], self.grown.sums.values[counts.node[kept]], counts.weight[kept]

    def unweighed(self) -> "Evaluation":
        """The same rows, with no priors and with every error costing 1."""
        if (classes := self.sums.classes) is None:
            return self
        return replace(self, sums=replace(self.sums, classes=_plain(classes.labels)))

    def _summed(self, squared: bool) -> Exacts:
        reached = np.flatnonzero(self.sums.n_rows)
        sums, fitted = self.sums.take(reached), self.grown.sums
        losses = np.full(len(self.grown.structure), fmpq(0))
        if sums.classes is not None:
            losses[reached] = sums.label_costs(fitted.values[reached], squared)
            return losses
        # The targets and a node's mean are scaled to whole numbers, which are far quicker.
        cost, power = (value_cost_squares, 4) if squared else (value_cost, 2)
        ratio = fmpq(sums.target_unit, fitted.target_unit)
        scale = fitted.table[reached, 1] * int(ratio.q)
        value = fitted.table[reached, 2] * int(ratio.p)
        moments = [sums.table[:, 1 + j] * scale**j for j in range(power + 1)]
        unit = sums.weight_unit * (scale * sums.target_unit) ** power
        losses[reached] = [*map(fmpq, cost(moments.__getitem__, value), unit)]
        return losses


@dataclass(frozen=True, eq=False)
class _RowByRow(Evaluation):
    """The same under a loss that must be worked out for each target in each node."""

    row_loss: Callable[[fmpq, fmpq], Exact]
    targets: Exacts
    """The different targets."""
    tally: ClassWeights
    """The weight of each of them in each node."""

    def losses(self) -> Exacts:
        return self._by_node(self._row_losses)

    def loss_moments(self) -> tuple[Exacts, Exacts]:
        losses = objects([*map(factor, self._row_losses)])
        return self._by_node(losses), self._by_node(losses * losses)

    def _by_node(self, losses: Exacts) -> Exacts:
        terms, ends = (losses * self.tally.weight).tolist(), pairwise(self.tally.first.tolist())
        return objects([total(terms[start:end]) / self.sums.weight_unit for start, end in ends])

    @cached_property
    def _row_losses(self) -> Exacts:
        y, values = self.targets[self.tally.label], self.grown.sums.values[self.tally.node]
        return objects([*map(self.row_loss, y, values)])


def factor(value: Exact) -> fmpq:
    """A number that is ready to be multiplied: a sum of logarithms is rounded to a float.

    No method is known that always compares products of logarithms exactly.
    """
    if not isinstance(value, LogSum):
        return value
    if math.isinf(near := float(value)):
        raise LimitError("the Poisson deviance is too large for a float; divide y by a constant")
    return rational(near)


def evaluate(
    grown: Grown, criterion: Criterion, data: LabelledRows, squares: bool = False
) -> Evaluation:
    """Send rows down a tree. `squares` prepares for the losses' squares too."""
    classes = grown.sums.classes
    if classes is not None and isinstance(data.target, Levels):
        data = replace(data, target=(target := recoded(data.target, classes.labels)))
        if strange := target.levels[len(classes.labels) :]:
            if classes != _plain(classes.labels):
                raise InputError(f"y has the class {strange[0]!r}, which has no prior or costs")
            if len(strange) == len(set(target.codes.tolist())):
                raise InputError(f"y has none of the tree's classes, {list(classes.labels)}")
            classes = _plain(target.levels)
    leaves = grown.structure.leaves_of(FeatureValues(data.table))
    sums = sum_by_node(data, classes, leaves, len(grown.structure), powers=4 if squares else 2)
    sums = sums.summed_upward(grown.structure)
    if criterion.name not in _ROW_LOSSES or isinstance(data.target, Levels):
        return Evaluation(grown, sums)
    targets, code = np.unique(data.target.exact().numerators, return_inverse=True)
    criterion.check_targets(targets)
    weights = narrowed(data.weights.numerators, len(data))
    tally = ClassWeights.added(leaves, code, weights, len(grown.structure))
    return _RowByRow(
        grown,
        sums,
        _ROW_LOSSES[criterion.name],
        over(targets, sums.target_unit),
        tally.summed_upward(grown.structure),
    )


def changes(structure: Structure, losses: Exacts) -> Exacts:
    """What each node adds to a tree's loss once it is not split."""
    terms, children = losses.copy(), np.flatnonzero(losses[1:]) + 1  # few nodes have any loss
    np.subtract.at(terms, structure.parent[children], losses[children])
    return terms


def _plain(labels: tuple[Label, ...]) -> Classes:
    return Classes(labels, (fmpq(1),) * len(labels))
