"""Which slopes are above zero when none may be below: Lawson and Hanson's method, in rationals."""

import numpy as np
from flint import fmpq

from reference.data.columns import Numbers, Table
from reference.exact.double_word import DoubleWord, products
from reference.exact.integers import Integers
from reference.exact.matrices import Mat
from reference.linear.engine.kept_rows import KeptRows
from reference.linear.engine.solution import Solution


@np.errstate(all="ignore")
def is_best_positive(rows: KeptRows, table: Table, weights: Numbers | None, held: set[int]) -> bool:
    """Whether a fit that sees some columns as zeros is sure to be the best with no negative slope.

    It is if its other slopes are positive, and the loss rises with each slope that is held.
    """
    X, n_positive = table.matrix, (rows.rounded[1:-1, 0] > 0).sum()
    if X is None or rows.shared_columns or n_positive + len(held) < len(table.names):
        return False
    X = X[:, [*held]] if weights is None else X[np.ix_(weights.rounded() != 0, [*held])]
    used = np.flatnonzero(rows.rounded[:, 0] != 0).tolist()
    pull = DoubleWord.exact(rows.Y) - products(DoubleWord.exact(rows.Z.T[used]), rows.words[used])
    if rows.weights is not None:
        pull *= DoubleWord.exact(rows.weights[:, None])
    return bool((products(DoubleWord.exact(X), pull).rounded() < 0).all())


def positive_terms(sums: Solution) -> set[int]:
    """The columns whose plain least-squares fit is the best fit with no negative slope.

    Each round frees the slope along which the loss falls fastest, unless its column depends on
    the free ones but for rounding. The loss falls in each round, so no set comes twice.
    """
    first = int(sums.has_intercept)
    gram, moment, _ = sums.sums()

    def solved(slopes: set[int]) -> Integers:
        free, coef = [*range(first), *slopes], np.full(len(gram), fmpq(0))
        left, right = Mat.of(gram[np.ix_(free, free)], None), Mat.of(moment[free], None)
        coef[free] = left.solve(right).entries() if free else []
        return coef

    def is_independent(slopes: set[int]) -> bool:
        return sums.restricted([*range(first), *sorted(slopes)]).rank == first + len(slopes)

    free = set(sums.basis[first:])  # any start with positive slopes will do, and this one is near
    coef = solved(free)
    while free != (free := {j for j in free if coef[j] > 0}):
        coef = solved(free)
    while True:
        gradient = gram @ coef - moment[:, 0]
        downhill = (int(j) for j in gradient.argsort(kind="stable") if gradient[j] < 0)
        if (steepest := next((j for j in downhill if is_independent(free | {j})), None)) is None:
            return {j - first for j in free}
        goal = solved(free := free | {steepest})
        while blocked := [j for j in free if goal[j] <= 0]:  # go as far as the first zero
            share = min(coef[j] / (coef[j] - goal[j]) for j in blocked)
            coef = coef + (goal - coef) * share
            goal = solved(free := {j for j in free if coef[j] > 0})
        coef = goal
