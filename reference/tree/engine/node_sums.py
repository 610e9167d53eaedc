"""The exact sums of the rows in each node, and what a node predicts and costs by them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import repeat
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
from reference.formulas.algebra import Indexed
from reference.formulas.deviance import node_deviance
from reference.formulas.impurity import mean, squared_error
from reference.formulas.pruning import label_cost
from reference.tree.classes import Classes
from reference.tree.criteria import Quantity, Sums
from reference.tree.engine.class_weights import ClassWeights
from reference.tree.engine.segments import Segments
from reference.tree.engine.structure import Structure
from reference.tree.engine.targets import Targets
from reference.tree.problem import LabelledRows

Exacts: TypeAlias = NDArray[np.object_]
"""An array of objects that are rationals."""

_PLAIN_LABELS = ({str}, {int}, {float}, {bool})
"""Types of label for which NumPy has an array type of its own."""


@dataclass(frozen=True, eq=False)
class NodeSums:
    """For each node, its number of rows and then its sums, as integers.

    The sums are the moments Σw, Σwy, Σwy², …. With classes there is only Σw, beside `counts`. An
    integer weight stands for itself over `weight_unit`, and a target over `target_unit`.
    """

    table: Integers
    weight_unit: int
    target_unit: int
    classes: Classes | None
    counts: ClassWeights | None = None
    """Each class's weight, before any priors."""
    medians: Integers | None = None
    """Under the absolute error, three for each node: twice its median, its loss, and its gain."""
    targets: Targets | None = None
    """Under the Poisson deviance, each node's targets."""

    @property
    def n_rows(self) -> Integers:
        return self.table[:, 0]

    @property
    def raw_weights(self) -> Integers:
        """Each node's weight before the priors, in units of `weight_unit`."""
        return self.table[:, 1]

    def take(self, nodes: IndexArray) -> "NodeSums":
        return replace(
            self,
            table=self.table[nodes],
            counts=self.counts and self.counts.take(nodes),
            medians=None if self.medians is None else self.medians[nodes],
            targets=self.targets and self.targets.take(nodes),
        )

    def summed_upward(self, structure: Structure) -> "NodeSums":
        """The sums of all nodes, from those of the leaves."""
        counts = self.counts and self.counts.summed_upward(structure)
        return replace(self, table=structure.summed_upward(self.table), counts=counts)

    @cached_property
    def weighed(self) -> tuple[ClassWeights, int]:
        """The class weights under the priors as integers, and what those are over."""
        assert self.classes
        assert self.counts
        *multiples, unit = common_multiples([*self.classes.factors, fmpq(1)])
        weight = self.counts.weight
        if set(multiples) != {1}:
            weight = weight * objects(multiples).take(self.counts.label)
        return replace(self.counts, weight=weight), unit * self.weight_unit

    @cached_property
    def weights(self) -> Exacts:
        """Each node's weight under the priors."""
        if self.classes is None:
            return over(self.raw_weights, self.weight_unit)
        counts, unit = self.weighed
        return over(counts.by_node(counts.weight), unit)

    def splitting_sums(self, nodes: Sequence[int]) -> list[Sums]:
        """For each node, the sums that the criteria take, less the classes that all nodes lack."""
        unit = self.weight_unit
        if self.classes is None or self.counts is None:
            moments = (self.table[node, 1:3].tolist() for node in nodes)
            return [(fmpq(w, unit), fmpq(wy, unit * self.target_unit)) for w, wy in moments]
        counts, factors = [*map(self.counts.of, nodes)], self.classes.splitting_factors
        labels = {label for own in counts for label in own}
        weights = ([factors[k] * own.get(k, 0) / unit for k in labels] for own in counts)
        return [(sum(own), *own) for own in weights]

    def splitting_weight(self, node: int) -> fmpq:
        """A node's weight in the impurity: under the priors and the costs."""
        return fmpq(self.splitting_sums([node])[0][0])

    @cached_property
    def values(self) -> Cells:
        """Each node's exact mean or median, or the index of its first label of least cost."""
        if self.medians is not None:
            return over(self.medians[:, 0], 2 * self.target_unit)
        if self.classes is None:
            return mean(over(self.table[:, 2], self.weight_unit * self.target_unit), self.weights)
        if self.classes.costs is not None:
            labels = (np.full(len(self.table), k) for k in range(len(self.classes.labels)))
            return np.asarray(np.argmin([*map(self.label_costs, labels)], axis=0))
        counts = self.weighed[0]
        return counts.label[Segments(np.diff(counts.first)).argmax(counts.weight)]

    @cached_property
    def losses(self) -> Exacts:
        """Each node's squared error, absolute error or deviance, or the cost of its label."""
        if self.medians is not None:
            return over(self.medians[:, 1], self.weight_unit * self.target_unit)
        if self.targets is not None:
            # A deviance grows in step with the units of w and of y, so it takes any.
            weights, totals = over(self.table[:, 1:3], 1).T
            logarithms = map(self.targets.logarithms, range(len(self.table)))
            deviances = objects([*map(node_deviance, logarithms, totals, weights, repeat(ln))])  # type: ignore[arg-type]
            return np.asarray(deviances / fmpq(self.weight_unit * self.target_unit))
        if self.classes is not None:
            return self.label_costs(self.values)
        losses, several = np.full(len(self.table), fmpq(0)), self.n_rows > 1
        weights, totals, squares = self.table[several, 1:4].T
        unit = fmpq(1, self.weight_unit * self.target_unit**2)
        losses[several] = squared_error(squares, totals, over(weights, 1)) * unit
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

    def probabilities(self, nodes: IndexArray) -> FloatArray:
        """These nodes × the classes, under the priors."""
        assert self.classes
        return self._shares.take(nodes).dense(len(self.classes.labels))

    @cached_property
    def _shares(self) -> ClassWeights:
        counts = self.weighed[0]
        totals = counts.by_node(counts.weight).take(counts.node)
        return replace(counts, weight=nearest_each(counts.weight, totals))

    def label_costs(self, labels: IndexArray, squared: bool = False) -> Exacts:
        """Σw·l over each node's rows under its label, or Σw·l².

        A row's loss l is its cost times its class's prior factor.
        """
        assert self.classes
        counts, unit = self.weighed
        costs = self.classes.cost(counts.label, labels.take(counts.node))
        if squared:
            costs = costs * costs * objects(self.classes.factors).take(counts.label)

        def classes(term: Indexed[Quantity]) -> Quantity:
            return counts.by_node(term(0))  # all of them at once

        return np.asarray(
            label_cost(lambda _: counts.weight, lambda _: costs, classes) * fmpq(1, unit)
        )


def sum_by_node(
    data: LabelledRows, classes: Classes | None, node: IndexArray, n_nodes: int, powers: int = 2
) -> NodeSums:
    """Add each row into its node, with the moments up to `powers` in regression."""
    weights = narrowed(data.weights.numerators, len(data))
    table = np.zeros((2, n_nodes), dtype=weights.dtype)
    table[0] = np.bincount(node, minlength=n_nodes)
    np.add.at(table[1], node, weights)
    if isinstance(data.target, Levels):
        counts = ClassWeights.added(node, data.target.codes, weights, n_nodes)
        return NodeSums(table.T, data.weights.denominator, 1, classes, counts)
    target = data.target.exact()
    y, moments = target.numerators.astype(object), np.zeros((powers, n_nodes), dtype=object)
    terms = y if (weights == 1).all() else y * weights
    for power, moment in enumerate(moments):
        np.add.at(moment, node, terms := terms * y if power else terms)
    return NodeSums(
        np.vstack([table, moments]).T, data.weights.denominator, target.denominator, None
    )


def over(numerators: Integers, denominator: int) -> Exacts:
    """Each integer over the denominator, as a rational."""
    return np.asarray(np.frompyfunc(fmpq, 2, 1)(numerators.astype(object), denominator))
