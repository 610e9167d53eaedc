"""Gini and entropy gains in a time that does not grow with the number of classes.

Both scores add up a term f(cₖ) over the classes. When a row moves from the right child to the left,
only its own class's term changes. So each sum over the classes is a running sum over the rows.
"""

from collections.abc import Callable

import numpy as np

from reference.exact.integers import IndexArray, Integers
from reference.formulas.algebra import over
from reference.formulas.impurity import weighted_gain
from reference.tree.criteria import ByClass, Quantity
from reference.tree.engine.search.ordered.spans import Spans
from reference.tree.engine.segments import Segments


def swept_gains(
    rule: ByClass,
    classes: IndexArray,
    weights: Integers,
    cuts: Spans,
    number: Callable[[Integers], Quantity] = np.asarray,
    unit: float | None = None,
) -> Quantity:
    """W·Δi of each cut, from the class and the weight of every row.

    The terms f are added up as integers, and may have more axes in front. With a `unit` they are
    worked out in floats and cut to multiples of it. `number` makes a sum fit for the criterion.
    """
    classes, weights = classes.take(cuts.rows), weights.take(cuts.rows)
    by_class = np.argsort(classes.astype(np.uint16), kind="stable")  # a radix sort
    back = np.empty_like(by_class)
    back[by_class] = np.arange(len(by_class))
    cells = Segments.of_equal(classes.take(by_class), cuts.spans.owner.take(by_class))
    upto = cells.running(weights.take(by_class))  # of a row's class in its span, with the row
    totals = upto.take(cells.ends - 1)

    def term(counts: Integers) -> Quantity:
        if unit is None:
            return rule.class_term(counts)
        return (rule.class_term(number(counts)) * (1 / unit)).astype(np.int64)

    def changes(terms: Integers, initial: Integers | int) -> tuple[Integers, Integers]:
        """By how much the rows on each side of each cut change their classes' terms."""
        steps = np.empty_like(terms)
        np.subtract(terms[..., 1:], terms[..., :-1], out=steps[..., 1:])
        steps[..., cells.starts] = terms[..., cells.starts] - initial
        return cuts.sides(steps.take(back, axis=-1))

    def score(terms: Integers, weight: Integers) -> Quantity:
        return rule.score_of_terms(terms * unit if unit else number(terms), number(weight))

    left, rest = changes(term(upto), 0)
    right = -changes(term(cells.spread(totals) - upto), term(totals))[1]  # they end at zero
    left_weight, right_weight = cuts.sides(weights)
    children = score(left, left_weight), score(right, right_weight)
    parent = score(left + rest, left_weight + right_weight)
    return weighted_gain(children.__getitem__, parent, over(2))
