"""A fit's statistics, held to the derived formulas.

A root, logarithm or tail is worked out to hundreds of bits, and then rounded for the comparison.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.checks.linear import SAMPLE_ROWS, Regression, as_diagonal, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, approximated, natural_log, nearest_float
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
    X, y = problem.X(), fractions(problem.data.y)
    n, p = X.nrows(), X.ncols()
    if X.rank() < p or p == 1:
        raise Inapplicable("the columns are dependent, or there are none")
    for weights, fit, rss in _fits(problem):
        inverse, summary = (X.transpose() * as_diagonal(weights) * X).inv(), fit.summary()
        covariance = [derived.covariance(rss, n, p, fraction(g)) for g in inverse.entries()]
        require_equal("the covariance", [*fit.covariance().flat], [*map(nearest_float, covariance)])
        coefs = coefficients(fit).entries()
        for j, (row, coef) in enumerate(zip(summary.rows, coefs, strict=True)):
            _check_term(derived, row, fraction(coef), rss, n, p, fraction(inverse[j, j]))

        mean = _weighted(weights, y) / sum(weights)
        tss = _weighted(weights, [(value - mean) ** 2 for value in y])
        f = derived.f(rss, tss, p - 1, n - p)
        _require_rounded("R²", summary.r_squared, derived.r_squared(rss, tss))
        adjusted = derived.adjusted_r_squared(rss, tss, n - 1, n - p)
        _require_rounded("adjusted R²", summary.adjusted_r_squared, adjusted)
        _require_rounded("F", summary.f, f)
        _require_rounded("F's p-value", summary.f_p_value, derived.tail(f, p - 1, n - p))
        _require_rounded("s", summary.residual_sd, derived.standard_error(rss, n, p, 1))
    return problem.extent


def likelihood_is_derived(figures: Mapping[str, Formula], data: Dataset) -> str:
    """`figures` holds each attribute's formula in the RSS, n, the rank and Σlog w."""
    problem = Regression.of(data, SAMPLE_ROWS)
    for weights, fit, rss in _fits(problem):
        arguments = rss, len(weights), problem.X().rank(), sum(map(natural_log, weights))
        for name, figure in figures.items():
            _require_rounded(name, getattr(fit, name), figure(*arguments))
    return problem.extent


def _fits(problem: Regression) -> Iterator[tuple[list[Fraction], LinearFit, Fraction]]:
    """The weights, the fit and its RSS: without weights, and then with seeded ones."""
    for given in (None, seeded_weights(len(problem.data))):
        fit, weights = problem.fit(given), given or [Fraction(1)] * len(problem.data)
        residuals = (problem.Y - problem.X() * coefficients(fit)).entries()
        if not any(residuals):
            raise Inapplicable("the fit is perfect")
        yield weights, fit, _weighted(weights, [fraction(r) ** 2 for r in residuals])


def _weighted(weights: list[Fraction], values: list[Fraction]) -> Fraction:
    return sum((w * value for w, value in zip(weights, values, strict=True)), Fraction())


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
        if math.isinf(math.nextafter(end, outward)) or math.isinf(end):
            continue  # no float lies beyond it
        outside, inside = (Fraction(math.nextafter(end, way)) for way in (outward, -outward))
        inside = min(inside, coef) if outward < 0 else max(inside, coef)
        require(tail(outside) < _TAIL < tail(inside), f"the interval of {row.term} ends at {end}")


def _incomplete_beta(x: arb, a: arb, b: arb) -> arb:
    return x.beta_lower(a, b, regularized=1)


def _require_rounded(what: str, actual: float, derived: Fraction) -> None:
    require_equal(what, actual, nearest_float(derived))
