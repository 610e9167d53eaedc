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
from reference.tree.engine.questions import Values
from reference.tree.engine.structure import Structure
from reference.tree.engine.tallies import Exacts, Tallies, tally
from reference.tree.problem import Observations
from reference.tree.pruning import savings


@dataclass(frozen=True, eq=False)
class Trial:
    """Rows sent down a tree: their sums in each node, beside what the node predicts."""

    grown: Grown
    tallies: Tallies

    @property
    def weight(self) -> fmpq:
        return fmpq(int(self.tallies.raw_weights[0]), self.tallies.weight_unit)

    def losses(self, squared: bool = False) -> Exacts:
        """For each node as a leaf, Σw·l over its rows' losses l, or Σw·l²."""
        reached = self._reached
        values = self.grown.tallies.values[reached]
        losses = np.full(len(self.grown.structure), fmpq(0))
        if self.tallies.classes is not None:
            losses[reached] = self.tallies.take(reached).label_costs(values, squared)
        else:
            cost = value_cost_squares if squared else value_cost
            losses[reached] = cost(self._moments.__getitem__, values)
        return losses

    def risk(self) -> fmpq:
        losses = self.losses()[self.grown.structure.is_leaf]

        def leaves(term: Any) -> Any:
            return total([term(leaf) for leaf in range(len(losses))])

        return fmpq(tree_risk(losses.__getitem__, self.weight, leaves))

    def unweighed(self) -> "Trial":
        """The same rows, with no priors and with every error costing 1."""
        if (classes := self.tallies.classes) is None:
            return self
        return replace(self, tallies=replace(self.tallies, classes=_plain(classes.labels)))

    @cached_property
    def _reached(self) -> IndexArray:
        return np.flatnonzero(self.tallies.n_rows)

    @cached_property
    def _moments(self) -> list[Exacts]:
        sums = self.tallies.take(self._reached)
        return [sums.moment(power) for power in range(sums.table.shape[1] - 1)]


def try_out(grown: Grown, data: Observations, squares: bool = False) -> Trial:
    """Send rows down a tree. `squares` prepares for the losses' squares too."""
    classes = grown.tallies.classes
    if classes is not None and isinstance(data.target, Levels):
        data = replace(data, target=(target := recoded(data.target, classes.labels)))
        if strange := target.levels[len(classes.labels) :]:
            if classes != _plain(classes.labels):
                raise InputError(f"y has the class {strange[0]!r}, which has no prior or costs")
            if len(strange) == len(set(target.codes.tolist())):
                raise InputError(f"y has none of the tree's classes, {list(classes.labels)}")
            classes = _plain(target.levels)
    leaves = grown.structure.leaves_of(Values(data.table))
    tallies = tally(data, classes, leaves, len(grown.structure), powers=4 if squares else 2)
    grown.structure.summed_upward(tallies.table)
    return Trial(grown, tallies)


def changes(structure: Structure, losses: Exacts) -> Exacts:
    """What each node adds to a tree's loss once it is not split."""
    inner, saved = savings(structure, losses)
    terms = losses.copy()
    terms[inner] = saved
    return terms


def _plain(labels: tuple[Any, ...]) -> Classes:
    return Classes(labels, (fmpq(1),) * len(labels))
