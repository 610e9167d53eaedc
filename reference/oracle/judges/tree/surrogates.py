"""The judge of a node's surrogate splits, and of where it sends the rows that none can place."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from msgspec.structs import replace

from reference.exact.integers import FloatArray, IndexArray, Integers
from reference.oracle.judges.tree.regions import UNPLACED
from reference.oracle.judges.tree.routing import Visit, by_surrogate, routed
from reference.oracle.protocol import SubmittedSurrogate
from reference.oracle.verdicts import Judgement
from reference.plain.options.surrogates import MAX_SURROGATES, SURROGATE_SIDE


def judge(visit: Visit) -> Iterator[Judgement]:
    """Surrogates may tie, so their agreements are compared, and not their thresholds."""
    region, training, node = visit.region, visit.region.training, visit.node
    X, sent = training.X[region.indices], visit.branches
    weights = training.moments[0, region.indices]
    sides = [weights[sent == branch].sum() for branch in (0, 1)]

    def agreement(surrogate: SubmittedSurrogate) -> int:
        branches = by_surrogate(surrogate, X, training.strict)
        return int(weights[(branches != UNPLACED) & (branches == sent)].sum())

    def listed(found: list[tuple[int, int]]) -> str:
        shares = (f"x{j} (agreement {Fraction(weight, sum(sides))})" for j, weight in found)
        return ", ".join(shares) or "none"

    best = [(j, _most_agreed(x, sent, weights)) for j, x in enumerate(X.T) if j != visit.feature]
    useful = [(feature, weight) for feature, weight in best if weight > max(sides)]
    expected = sorted(useful, key=lambda pair: -pair[1])[:MAX_SURROGATES]
    got = [(one.feature, agreement(one)) for one in node.surrogates or []]
    distinct = len({visit.feature, *(feature for feature, _ in got)}) > len(got)
    if not distinct or [weight for _, weight in got] != [weight for _, weight in expected]:
        message = f"expected surrogates on {listed(expected)}; got {listed(got)}"
        yield Judgement("wrong", "surrogates", message)

    # The heavier side may be taken before the surrogates have placed their rows, or after.
    # If the sides are equal, the rows may go either way, or stay behind as they do in rpart.
    placed = routed(replace(node, missing_left=None), X, training, training.strict)
    after = [weights[placed == branch].sum() for branch in (0, 1)]
    heavier = {None if left == right else left > right for left, right in (sides, after)}
    if (placed == UNPLACED).any() and not heavier & {None, node.missing_left}:
        message = "expected the rows that no surrogate places to go to the heavier side"
        yield Judgement("wrong", "surrogates", message)


def _most_agreed(x: FloatArray, sent: IndexArray, weights: Integers) -> int:
    """The most weight that a threshold on x, in either direction, sends as the split does."""
    known = np.flatnonzero((sent != UNPLACED) & ~np.isnan(x))
    rows = known[x[known].argsort()]
    left, right = (weights[rows] * (sent[rows] == branch) for branch in (0, 1))
    cuts = np.flatnonzero(np.diff(x[rows]) > 0)  # the last row below each threshold
    cuts = cuts[(cuts + 1 >= SURROGATE_SIDE) & (cuts + SURROGATE_SIDE < len(rows))]
    agreed = (left - right).cumsum()[cuts] + right.sum()
    return int(np.maximum(agreed, weights[rows].sum() - agreed).max(initial=0))
