"""Influence and variance inflation, held to fits that really leave out a row or a column."""

import math
from fractions import Fraction

from flint import arb

from derivations.checks.datasets import Dataset
from derivations.checks.inference import Solved, require_rounded
from derivations.proof.errors import Inapplicable, require
from derivations.proof.evaluate import Formula, approximated

_ROWS = 5
"""So many rows are left out in turn."""


def equal_real_deletions(scaled_squared: Formula, data: Dataset) -> str:
    """`scaled_squared` takes a weight, a residual, its leverage and s²."""
    problem, whole = Solved.sample(data)
    n, p, weights = whole.X.nrows(), whole.X.ncols(), whole.weights
    fit = whole.fitted_by_library(problem)
    found, variance = fit.influence(problem.data.X, whole.y, weights=weights), whole.rss / (n - p)
    for i, (w, e, h) in [*enumerate(zip(weights, whole.residuals, whole.leverages, strict=True))][
        :_ROWS
    ]:
        require_rounded(f"the leverage of row {i}", found.leverage[i], h)
        if h == 1:
            require(math.isnan(found.studentized[i]), f"row {i} has a leverage of 1, and no NaN")
            continue
        others = Solved(whole.X, whole.y, [0 * w if k == i else x for k, x in enumerate(weights)])
        if not others.rss:
            raise Inapplicable("the fit without one row is perfect")
        for name, s2 in [("standardized", variance), ("studentized", others.rss / (n - p - 1))]:
            size = approximated(arb.sqrt, scaled_squared(w, e, h, s2))
            require_rounded(
                f"{name} residual {i}", getattr(found, name)[i], size if e > 0 else -size
            )
        moves = zip(weights, whole.residuals, others.residuals, strict=True)
        moved = sum((x * (a - b) ** 2 for x, a, b in moves), Fraction(0))
        require_rounded(f"Cook's distance {i}", found.cooks_distance[i], moved / (p * variance))
    for j, (term, factor) in enumerate(fit.vif().items(), 1):
        column = whole.column(j)
        explained = whole.refit([k for k in range(p) if k != j], column)
        require_rounded(f"the VIF of {term}", factor, whole.refit([0], column).rss / explained.rss)
    return problem.extent
