"""The exact sums of the rows in each node, and what a node predicts and costs by them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.cells import Cells, objects
from reference.data.columns import Levels
from reference.exact.integers import (
    FloatArray,
    IndexArray,
    Integers,
    common_multiples,
    narrowed,
    nearest_each,
)
from reference.exact.lazy import cached_property
from reference.exact.logarithms import ln
from reference.formulas.algebra import over
from reference.formulas.deviance import node_deviance
from reference.formulas.impurity import mean, squared_error
from reference.formulas.pruning import label_cost
from reference.tree.classes import Classes
from reference.tree.criteria import Quantity
from reference.tree.engine.targets import Targets
from reference.tree.problem import Observations

Exacts: TypeAlias = NDArray[np.object_]
"""An array of objects that are rationals."""

_PLAIN_LABELS = ({str}, {int}, {float}, {bool})
"""Types of label for which NumPy has an array type of its own."""


@dataclass(frozen=True, eq=False)
class NodeSums:
    """For each node, its number of rows and then its sums, as integers.

    In regression the sums are the moments Σw, Σwy, Σwy², …. With classes they are each class's
    weight. An integer weight stands for itself over `weight_unit`, and a target over `target_unit`.
    """

    table: Integers
    weight_unit: int
    target_unit: int
    classes: Classes | None
    medians: Integers | None = None
    """Under the absolute error, three for each node: twice its median, its loss, and its gain."""
    targets: Targets | None = None
    """Under the Poisson deviance, each node's targets."""

    @property
    def n_rows(self) -> Integers:
        return self.table[:, 0]

    @cached_property
    def raw_weights(self) -> Integers:
        """Each node's weight before the priors, in units of `weight_unit`."""
        return self.table[:, 1] if self.classes is None else self.table[:, 1:].sum(axis=1)

    def take(self, nodes: IndexArray | slice) -> "NodeSums":
        medians = None if self.medians is None else self.medians[nodes]
        targets = self.targets and self.targets.take(nodes)
        return replace(self, table=self.table[nodes], medians=medians, targets=targets)

    def moment(self, power: int) -> Exacts:
        """Σw·y**power."""
        return _over(self.table[:, 1 + power], self.weight_unit * self.target_unit**power)

    def class_weights(self, factors: tuple[fmpq, ...]) -> Exacts:
        """Classes × nodes."""
        scales = np.array([factor / self.weight_unit for factor in factors], dtype=object)
        return np.asarray(self.table[:, 1:].T * scales[:, None])

    @cached_property
    def weighed(self) -> Exacts:
        """The class weights under the priors, or in regression one row of weights."""
        if self.classes is None:
            return self.moment(0)[None]
        return self.class_weights(self.classes.factors)

    @cached_property
    def weights(self) -> Exacts:
        """Each node's weight under the priors."""
        return np.asarray(self.weighed.sum(axis=0))

    @cached_property
    def splitting_sums(self) -> list[Exacts]:
        """The sums that the criteria take."""
        if self.classes is None:
            return [self.weights, self.moment(1)]
        counts = self.class_weights(self.classes.splitting_factors)
        return [counts.sum(axis=0), *counts]

    @cached_property
    def values(self) -> Cells:
        """Each node's exact mean or median, or the index of its first label of least cost."""
        if self.medians is not None:
            return _over(self.medians[:, 0], 2 * self.target_unit)
        if self.classes is None:
            return mean(self.moment(1), self.weights)
        if self.classes.costs is not None:
            labels = range(len(self.classes.labels))
            return np.asarray(np.argmin([self.label_costs(label) for label in labels], axis=0))
        return np.asarray(self._whole_class_weights.argmax(axis=1))

    @cached_property
    def losses(self) -> Exacts:
        """Each node's squared error, absolute error or deviance, or the cost of its label."""
        if self.medians is not None:
            return _over(self.medians[:, 1], self.weight_unit * self.target_unit)
        if self.targets is not None:
            sums = zip(_over(self.table[:, 2], 1), _over(self.table[:, 1], 1), strict=True)
            logarithms = map(self.targets.logarithms, range(len(self.table)))
            deviances = objects(
                [_deviance(part, *pair) for part, pair in zip(logarithms, sums, strict=True)]
            )
            return np.asarray(deviances / fmpq(self.weight_unit * self.target_unit))
        if self.classes is not None:
            return self.label_costs(self.values)
        losses, several = np.full(len(self.table), fmpq(0)), self.n_rows > 1
        weights, totals, squares = self.table[several, 1:4].T
        unit = fmpq(1, self.weight_unit * self.target_unit**2)
        losses[several] = squared_error(squares, totals, _over(weights, 1)) * unit
        return losses

    @cached_property
    def predictions(self) -> Cells:
        """Each node's mean or median, rounded once, or its label."""
        if self.medians is not None:
            return nearest_each(self.medians[:, 0], 2 * self.target_unit)
        if self.classes is None:
            return nearest_each(self.table[:, 2], self.table[:, 1] * self.target_unit)
        labels = self.classes.labels
        plain = np.array(labels) if {*map(type, labels)} in _PLAIN_LABELS else objects(labels)
        return (plain if plain.tolist() == list(labels) else objects(labels)).take(self.values)

    @cached_property
    def probabilities(self) -> FloatArray:
        """Nodes × classes, under the priors."""
        weighed = self._whole_class_weights
        return nearest_each(weighed, weighed.sum(axis=1, keepdims=True))

    @property
    def _whole_class_weights(self) -> Integers:
        """Nodes × classes: integers in proportion to the class weights under the priors."""
        assert self.classes is not None
        multiples = common_multiples(self.classes.factors)
        return self.table[:, 1:] if (multiples == 1).all() else self.table[:, 1:] * multiples

    def label_costs(self, labels: IndexArray | int, squared: bool = False) -> Exacts:
        """Σw·l over each node's rows under its label, or Σw·l².

        A row's loss l is its cost times its class's prior factor.
        """
        assert self.classes is not None
        costs, factors = self.classes.cost_matrix, self.classes.factors

        def cost(true: int) -> Exacts:
            each: Exacts = costs[true, labels]
            return each**2 * factors[true] if squared else each

        return label_cost(self.weighed.__getitem__, cost, over(len(factors)))


def sum_by_node(
    data: Observations, classes: Classes | None, node: IndexArray, n_nodes: int, powers: int = 2
) -> NodeSums:
    """Add each row into its node, with the moments up to `powers` in regression."""
    weights = narrowed(data.weights.numerators, len(data))
    if isinstance(data.target, Levels):
        table = np.zeros((n_nodes, 1 + len(data.target.levels)), dtype=weights.dtype)
        np.add.at(table, (node, 1 + data.target.codes), weights)
        unit = 1
    else:
        target = data.target.exact()
        y, unit = target.numerators.astype(object), target.denominator
        table = np.zeros((2 + powers, n_nodes), dtype=object).T
        np.add.at(totals := np.zeros(n_nodes, dtype=weights.dtype), node, weights)
        table[:, 1], terms = totals, y if (weights == 1).all() else y * weights
        for power in range(1, powers + 1):
            terms = terms * y if power > 1 else terms
            np.add.at(table[:, 1 + power], node, terms)
    table[:, 0] = np.bincount(node, minlength=n_nodes)
    return NodeSums(table, data.weights.denominator, unit, classes)


def _deviance(logarithms: Quantity, total: fmpq, weight: fmpq) -> Quantity:
    """A node's deviance grows in step with the units of w and of y, so it takes any."""
    log: Callable[[Quantity], Quantity] = ln
    return node_deviance(logarithms, total, weight, log)


def _over(numerators: Integers, denominator: int) -> Exacts:
    return np.asarray(np.frompyfunc(fmpq, 2, 1)(numerators.astype(object), denominator))
