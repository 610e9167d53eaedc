"""Gini and entropy gains in a time that does not grow with the number of classes.

Both scores add up a term f(cₖ) over the classes. When a row moves from the right child to the left,
only its own class's term changes. So each sum over the classes is a running sum over the rows.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from reference.exact.integers import IndexArray, Integers
from reference.formulas.algebra import over
from reference.formulas.impurity import weighted_gain
from reference.tree.criteria import ByClass, Quantity
from reference.tree.engine.segments import Segments

Term: TypeAlias = Callable[[Integers], Integers]
"""f, in integers and with f(0) = 0. It may add axes in front."""


class ClassSweep:
    """Cuts after the rows `last`, where `spans` divides the rows into the sets that are split."""

    def __init__(
        self, classes: IndexArray, weights: Integers, spans: Segments, last: IndexArray
    ) -> None:
        self._spans, self._last, self._span = spans, last, spans.owner.take(last)
        by_class = np.argsort(classes.astype(np.uint16), kind="stable")  # a radix sort
        self._back = np.empty_like(by_class)
        self._back[by_class] = np.arange(len(by_class))
        self._cells = Segments.of_equal(classes.take(by_class), spans.owner.take(by_class))
        self._upto = self._cells.running(weights.take(by_class))
        """For each row, the weight of its class in its span, up to and with itself."""
        self._totals = self._upto.take(self._cells.ends - 1)
        self._left, self._whole = self._at_cuts(weights.copy())

    def gains(
        self,
        rule: ByClass,
        to_term: Callable[[Callable[[Quantity], Quantity]], Term],
        to_sum: Callable[[Integers], Quantity],
        to_weight: Callable[[Integers], Quantity],
    ) -> Quantity:
        """W·Δi of each cut.

        `to_term` makes the criterion's f into one on integers, and `to_sum` turns a sum of those
        back. `to_weight` turns a weight into the criterion's kind of number.
        """
        term = to_term(rule.class_term)
        starts = self._cells.starts
        gained = _steps(term(self._upto), starts, 0)
        lost = _steps(
            term(self._cells.spread(self._totals) - self._upto), starts, term(self._totals)
        )
        left, whole = self._at_cuts(gained.take(self._back, axis=-1))
        right = whole + self._at_cuts(lost.take(self._back, axis=-1))[0]
        sides = (left, self._left), (right, self._whole - self._left), (whole, self._whole)
        *children, parent = (rule.score_of_terms(to_sum(s), to_weight(w)) for s, w in sides)
        return weighted_gain(children.__getitem__, parent, over(2))

    def _at_cuts(self, steps: Integers) -> tuple[Integers, Integers]:
        """For each cut, the sum of the steps on its left, and over all its span."""
        totals = self._spans.sum(steps)
        sums = self._spans.running(steps, totals)
        return sums.take(self._last, axis=-1), totals.take(self._span, axis=-1)


def _steps(values: Integers, starts: IndexArray, initial: Integers | int) -> Integers:
    """By how much each value exceeds the one before, or `initial` at the `starts`."""
    steps = np.empty_like(values)
    np.subtract(values[..., 1:], values[..., :-1], out=steps[..., 1:])
    steps[..., starts] = values[..., starts] - initial
    return steps
