"""A fit's statistics, held to the derived formulas.

A root, logarithm or tail is worked out to hundreds of bits, and then rounded for the comparison.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.linear import SAMPLE_ROWS, Regression, coefficients
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import Formula, approximated, nearest_float
from reference.exact.rational import fraction
from reference.linear import LinearFit, TermRow

_TAIL = Fraction(5, 100)
"""What the default interval of 95% leaves outside."""


@dataclass(frozen=True)
class Derived:
    """The formulas of the page, with their arguments."""

    covariance: Formula  # RSS, n, p, an entry of the inverse
    standard_error: Formula  # the same
    t_squared: Formula  # the same, and the coefficient
    r_squared: Formula  # RSS, TSS
    adjusted_r_squared: Formula  # RSS, TSS, total and residual degrees of freedom
    f: Formula  # RSS, TSS, regression and residual degrees of freedom
    beta_point: Formula  # F, regression and residual degrees of freedom

    def tail(self, f: Fraction, above: int, below: int) -> Fraction:
        """The chance that an F ratio with those degrees of freedom exceeds `f`."""
        x = self.beta_point(f, above, below)
        return approximated(_incomplete_beta, x, Fraction(below, 2), Fraction(above, 2))


def summary_is_derived(derived: Derived, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    fit, X, y = problem.fit(), problem.X(), fractions(problem.data.y)
    (n, p), rss = (X.nrows(), X.ncols()), _rss(problem, fit)
    if not rss or X.rank() < p or p == 1:
        return "not checked, for want of residuals or of independent columns"
    inverse, summary = (X.transpose() * X).inv(), fit.summary()
    covariance = [derived.covariance(rss, n, p, fraction(g)) for g in inverse.entries()]
    require_equal("the covariance", [*fit.covariance().flat], [*map(nearest_float, covariance)])
    for j, (row, coef) in enumerate(zip(summary.rows, coefficients(fit).entries(), strict=True)):
        _check_term(derived, row, fraction(coef), rss, n, p, fraction(inverse[j, j]))

    mean = sum(y, Fraction()) / n
    tss = sum(((value - mean) ** 2 for value in y), Fraction())
    f = derived.f(rss, tss, p - 1, n - p)
    _require_rounded("R²", summary.r_squared, derived.r_squared(rss, tss))
    adjusted = derived.adjusted_r_squared(rss, tss, n - 1, n - p)
    _require_rounded("adjusted R²", summary.adjusted_r_squared, adjusted)
    _require_rounded("F", summary.f, f)
    _require_rounded("F's p-value", summary.f_p_value, derived.tail(f, p - 1, n - p))
    return problem.extent


def likelihood_is_derived(figures: Mapping[str, Formula], data: Dataset) -> str:
    """`figures` holds, for each attribute of a fit, its formula in the RSS, n and the rank."""
    problem = Regression.of(data, SAMPLE_ROWS)
    fit = problem.fit()
    if not (rss := _rss(problem, fit)):
        return "not checked, since a perfect fit has no greatest likelihood"
    rank = problem.X().rank()
    for name, figure in figures.items():
        _require_rounded(name, getattr(fit, name), figure(rss, len(problem.data), rank))
    return problem.extent


def _check_term(
    derived: Derived, row: TermRow, coef: Fraction, rss: Fraction, n: int, p: int, g: Fraction
) -> None:
    def tail(centre: Fraction) -> Fraction:
        return derived.tail(derived.t_squared(rss, n, p, g, coef - centre), 1, n - p)

    error = derived.standard_error(rss, n, p, g)
    _require_rounded(f"the standard error of {row.term}", row.standard_error, error)
    _require_rounded(f"the t of {row.term}", row.t, coef / error)
    _require_rounded(f"the p-value of {row.term}", row.p_value, tail(Fraction()))
    for end, outward in [(row.lower, -math.inf), (row.upper, math.inf)]:
        outside, inside = (Fraction(math.nextafter(end, way)) for way in (outward, -outward))
        inside = min(inside, coef) if outward < 0 else max(inside, coef)
        require(tail(outside) < _TAIL < tail(inside), f"the interval of {row.term} ends at {end}")


def _rss(problem: Regression, fit: LinearFit) -> Fraction:
    residuals = problem.Y - problem.X() * coefficients(fit)
    return fraction((residuals.transpose() * residuals)[0, 0])


def _incomplete_beta(x: arb, a: arb, b: arb) -> arb:
    return x.beta_lower(a, b, regularized=1)


def _require_rounded(what: str, actual: float, derived: Fraction) -> None:
    require_equal(what, actual, nearest_float(derived))
