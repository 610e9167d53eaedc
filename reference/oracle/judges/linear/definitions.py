"""The definitions under which a fit's statistics are right: the protocol's, or those declared."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from flint import fmpq

from reference.exact.rational import rational
from reference.oracle.conventions import Conventions, setting
from reference.oracle.judges.linear.solution import ErrorModel, ExactSolution
from reference.oracle.protocol import Reply, Request

_FACTORS = {"classical": "n/(n-p)", "HC1": "n/(n-p)", "cluster": "G/(G-1)*(n-1)/(n-p)"}
"""The protocol's small-sample factors. A classical variance without one has RSS/n."""


@dataclass(frozen=True)
class Definitions:
    """The choices in defining the statistics. A well-known mistake changes one of them."""

    errors: ErrorModel
    count: fmpq  # n
    df: fmpq  # of the residuals
    test_df: fmpq | None  # of t, where None stands for the normal distribution
    centred: bool  # whether TSS is taken about the mean
    level: fmpq
    scale: fmpq  # multiplies every variance
    sides: int = 2
    log_weights: bool = True
    noise: bool = True  # whether a prediction interval includes the new row's own error
    extra_parameters: int = 0  # AIC and BIC may count σ too


def right_definitions(
    request: Request, reply: Reply, solution: ExactSolution, conventions: Conventions
) -> list[Definitions]:
    """The usual definitions, and the others that are right too.

    Where the columns span a constant without an intercept, statsmodels centres TSS and R does not.
    R counts σ as a parameter in AIC and BIC, and statsmodels does not.
    """
    errors, rank = solution.errors, solution.rank
    rows, groups = fmpq(len(solution.y)), fmpq(len({*errors.clusters}))
    counts = {"weighted-rows": rows, "all-rows": fmpq(len(request.y)), "weights": solution.weight}
    n = counts[conventions.count]
    p = rank - (_nested(solution, errors) if conventions.nested_levels == "free" else 0)
    own = _FACTORS.get(errors.kind, "1")
    factor = small_sample_factors(n, p, groups)[
        setting(conventions.small_sample, errors.kind) or own
    ]
    scale = factor / small_sample_factors(rows, rank, groups)[own]
    scale *= rows / n if errors.kind == "classical" else 1
    usual = groups - 1 if groups else n - rank
    dfs = {"": usual, "G-1": usual, "n-p": n - rank, "n-1": n - 1, "normal": None}
    test_df = dfs[setting(conventions.test_df, errors.kind)]
    centrings = {"always": [True], "never": [False]}.get(
        conventions.centre_tss, dict.fromkeys((solution.spans_constant, solution.params.intercept))
    )
    level = rational(Decimal(repr(reply.level or 0.95)))
    return [
        Definitions(errors, n, n - rank, test_df, centred, level, scale, extra_parameters=extra)
        for centred in centrings
        for extra in (0, 1)
    ]


def small_sample_factors(n: fmpq, p: int, groups: fmpq) -> dict[str, fmpq]:
    """Each factor by its formula. One that has no positive value counts as 1."""
    formulas = {
        "1": (n, n),
        "n/(n-p)": (n, n - p),
        "(n-1)/(n-p)": (n - 1, n - p),
        "n/(n-1)": (n, n - 1),
        "G/(G-1)": (groups, groups - 1),
        "G/(G-1)*(n-1)/(n-p)": (groups * (n - 1), (groups - 1) * (n - p)),
    }
    return {name: a / b if min(a, b) > 0 else fmpq(1) for name, (a, b) in formulas.items()}


def _nested(solution: ExactSolution, errors: ErrorModel) -> int:
    """How many coefficients belong to levels that each lie within one cluster.

    A level is a column of 0s and 1s, or the baseline, which has the rows that those leave.
    """
    X, clusters = solution.X, np.array(errors.clusters)
    indicators = (x == 1 for x in X.T if len(clusters) and np.isin(x, (0, 1)).all())
    levels = [rows for rows in indicators if len({*clusters[rows]}) == 1]
    baseline = {*clusters[~np.any(levels, axis=0)]} if levels else {0, 1}
    return len(levels) - (not baseline) if len(baseline) < 2 else 0
