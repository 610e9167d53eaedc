"""The judge of a node's surrogate splits, and of where it sends the rows that none can place."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from reference.oracle.judges.tree.routing import UNPLACED, Visit, by_surrogates, by_threshold
from reference.oracle.protocol import SubmittedSurrogate
from reference.oracle.verdicts import Judgement
from reference.plain.options.splits import FullSplit
from reference.plain.options.surrogates import find_surrogates
from reference.plain.options.tree_problem import Row, weight_of


def judge(visit: Visit) -> Iterator[Judgement]:
    """Surrogates may tie, so their agreements are compared, and not their thresholds."""
    region, training, node = visit.region, visit.region.training, visit.node
    X = training.X[region.indices]
    rows = [
        Row(tuple(None if math.isnan(x) else Fraction(x) for x in cells), row.y, row.weight)
        for cells, row in zip(X.tolist(), region.rows, strict=True)
    ]
    highest_left = Fraction(float(visit.parts[0].column(visit.feature).max()))
    right = find_surrogates(
        training.problem, rows, FullSplit(visit.feature, (highest_left,), (0, 1))
    )
    weights = [part.sums.raw_weight for part in visit.parts]

    def agreement(surrogate: SubmittedSurrogate) -> Fraction:
        branches = by_threshold([surrogate.threshold], X[:, surrogate.feature], training)
        same = (branches != UNPLACED) & (branches ^ surrogate.reversed == visit.branches)
        return weight_of([rows[index] for index in np.flatnonzero(same)]) / sum(weights)

    expected = [(one.split.feature, one.agreement) for one in right]
    got = [(one.feature, agreement(one)) for one in node.surrogates or []]
    distinct = len({visit.feature, *(feature for feature, _ in got)}) > len(got)
    if not distinct or [share for _, share in got] != [share for _, share in expected]:
        message = f"expected surrogates on {_listed(expected)}; got {_listed(got)}"
        yield Judgement("wrong", "surrogates", message)

    # The heavier side may be taken before the surrogates have placed their rows, or after.
    # If the sides are equal, the rows may go either way, or stay behind as they do in rpart.
    placed = by_surrogates(node, X, training)
    after = [part.sums.raw_weight for part in region.children(placed, 2)]
    heavier = {None if left == right else left > right for left, right in (weights, after)}
    if (placed == UNPLACED).any() and not heavier & {None, node.missing_left}:
        message = "expected the rows that no surrogate places to go to the heavier side"
        yield Judgement("wrong", "surrogates", message)


def _listed(surrogates: list[tuple[int, Fraction]]) -> str:
    return ", ".join(f"x{feature} (agreement {share})" for feature, share in surrogates) or "none"
