"""Which slopes are above zero when none may be below: Lawson and Hanson's method, in rationals."""

from typing import cast

import numpy as np
from flint import fmpq

from reference.data.columns import Numbers, Table
from reference.exact.matrices import Mat
from reference.linear.design import observe
from reference.linear.engine.moments import moments_of
from reference.linear.engine.solution import Solution


def positive_terms(table: Table, y: Numbers, weights: Numbers | None, intercept: bool) -> set[int]:
    """The columns whose plain least-squares fit is the best fit with no negative slope.

    Each round frees the slope along which the loss falls fastest. The free columns stay
    independent and the loss falls, so no set comes twice.
    """
    sums = Solution(moments_of(observe(table, y, weights)), intercept)
    size, first = len(sums.gram), int(intercept)

    def solved(slopes: set[int]) -> list[fmpq]:
        free = [*range(first), *slopes]
        gram, moment = Mat.of(sums.gram[np.ix_(free, free)], None), Mat.of(sums.moment[free], None)
        found = dict(zip(free, gram.solve(moment).entries() if free else [], strict=True))
        return [cast(fmpq, found.get(j, fmpq(0))) for j in range(size)]

    free = set(sums.basis[first:])  # any start with positive slopes will do, and this one is near
    coef = solved(free)
    while free != (free := {j for j in free if coef[j] > 0}):
        coef = solved(free)
    while True:
        gradient = sums.gram @ np.array(coef) - sums.moment[:, 0]
        if gradient[steepest := int(gradient.argmin())] >= 0:
            return {j - first for j in free}
        goal = solved(free := free | {steepest})
        while blocked := [j for j in free if goal[j] <= 0]:  # go as far as the first zero
            share = min(coef[j] / (coef[j] - goal[j]) for j in blocked)
            coef = [old + share * (new - old) for old, new in zip(coef, goal, strict=True)]
            goal = solved(free := {j for j in free if coef[j] > 0})
        coef = goal
