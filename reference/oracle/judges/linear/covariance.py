"""The exact covariance of the coefficients, classical or robust."""

from collections import Counter
from functools import lru_cache

from flint import arb, fmpq, fmpq_mat

from reference.exact.rational import rational
from reference.formulas import inference
from reference.oracle.judges.linear.solution import ErrorModel, ExactSolution
from reference.plain.options import sandwich
from reference.plain.options.least_squares import least_squares

PLAIN_WORK = 250
"""The plain sandwich is quick while rows times terms squared are no more than this."""


def covariance(solution: ExactSolution, errors: ErrorModel) -> fmpq_mat:
    """The matrix, if the solution `has_variances`. A large sandwich is rounded to floats."""
    if errors.kind != "classical":
        return _sandwich(solution, errors)
    noise = inference.covariance(solution.rss, fmpq(solution.residual_df), fmpq(1))
    return solution.frames["given"].inverse * noise


def sensitivity(solution: ExactSolution, errors: ErrorModel) -> arb:
    """How far the standard error of c·β moves, over √(cᵀ(AᵀA)⁻¹c) times the residuals' error.

    docs/oracle-bounds.md derives the factor of a sandwich, 5·√m·f².
    """
    count = len(solution.y)
    if errors.kind == "classical":
        return arb(solution.residual_df).rsqrt()
    together = max(Counter(errors.clusters).values(), default=min(count, errors.lags + 1))
    correction = arb(2 * count / solution.residual_df).sqrt()  # at least HC1's and a cluster's
    if errors.kind in ("HC2", "HC3"):
        correction = arb(1 / solution.least_freedom)
    return 5 * arb(together).sqrt() * correction**2


def is_plain(solution: ExactSolution) -> bool:
    """Whether a sandwich comes from the plain definition, unrounded."""
    return len(solution.y) * (len(solution.X[0]) + 1) ** 2 <= PLAIN_WORK


@lru_cache(maxsize=8)
def _sandwich(solution: ExactSolution, errors: ErrorModel) -> fmpq_mat:
    if is_plain(solution):
        fit = least_squares(
            solution.X.tolist(),
            solution.y.tolist(),
            solution.weights.tolist(),
            solution.params.intercept,
            exact_rank=True,
        )
        matrix = sandwich.covariance(fit, errors.kind, errors.clusters, errors.lags).matrix
        return fmpq_mat([[*map(rational, row)] for row in matrix.rows])
    # The library takes fewer lags than rows. As the scores add up to zero, more only shrink M.
    lags = min(errors.lags, len(solution.y) - 1)
    fast = solution.fit(
        errors=errors.kind,
        clusters=errors.clusters or None,
        lags=lags if errors.kind == "HAC" else None,
    )
    rows = [[*map(rational, row)] for row in fast.covariance().tolist()]
    return fmpq_mat(rows) * fmpq(lags + 1, errors.lags + 1)
