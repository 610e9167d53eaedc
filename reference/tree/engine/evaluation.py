"""What a tree's nodes cost on rows that it was not grown on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from reference.data.columns import Levels
from reference.data.inputs import recoded
from reference.errors import InputError
from reference.exact.integers import IndexArray
from reference.exact.running import total
from reference.formulas.pruning import tree_risk, value_cost, value_cost_squares
from reference.tree.classes import Classes
from reference.tree.engine.growth import Grown
from reference.tree.engine.node_sums import Exacts, NodeSums, sum_by_node
from reference.tree.engine.split_table import Values
from reference.tree.engine.structure import Structure
from reference.tree.engine.weakest_links import savings
from reference.tree.problem import Observations


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Rows sent down a tree: their sums in each node, beside what the node predicts."""

    grown: Grown
    sums: NodeSums

    @property
    def weight(self) -> fmpq:
        return fmpq(int(self.sums.raw_weights[0]), self.sums.weight_unit)

    def losses(self, squared: bool = False) -> Exacts:
        """For each node as a leaf, Σw·l over its rows' losses l, or Σw·l²."""
        reached = self._reached
        values = self.grown.sums.values[reached]
        losses = np.full(len(self.grown.structure), fmpq(0))
        if self.sums.classes is not None:
            losses[reached] = self.sums.take(reached).label_costs(values, squared)
        else:
            cost = value_cost_squares if squared else value_cost
            losses[reached] = cost(self._moments.__getitem__, values)
        return losses

    def risk(self) -> fmpq:
        losses = self.losses()[self.grown.structure.is_leaf]

        def leaves(term: Any) -> Any:
            return total([term(leaf) for leaf in range(len(losses))])

        return fmpq(tree_risk(losses.__getitem__, self.weight, leaves))

    def unweighed(self) -> "Evaluation":
        """The same rows, with no priors and with every error costing 1."""
        if (classes := self.sums.classes) is None:
            return self
        return replace(self, sums=replace(self.sums, classes=_plain(classes.labels)))

    @cached_property
    def _reached(self) -> IndexArray:
        return np.flatnonzero(self.sums.n_rows)

    @cached_property
    def _moments(self) -> list[Exacts]:
        sums = self.sums.take(self._reached)
        return [sums.moment(power) for power in range(sums.table.shape[1] - 1)]


def evaluate(grown: Grown, data: Observations, squares: bool = False) -> Evaluation:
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
    leaves = grown.structure.leaves_of(Values(data.table))
    sums = sum_by_node(data, classes, leaves, len(grown.structure), powers=4 if squares else 2)
    grown.structure.summed_upward(sums.table)
    return Evaluation(grown, sums)


def changes(structure: Structure, losses: Exacts) -> Exacts:
    """What each node adds to a tree's loss once it is not split."""
    inner, saved = savings(structure, losses)
    terms = losses.copy()
    terms[inner] = saved
    return terms


def _plain(labels: tuple[Any, ...]) -> Classes:
    return Classes(labels, (fmpq(1),) * len(labels))
