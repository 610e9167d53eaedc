"""A fit's statistics, held to the derived formulas.

A root, logarithm or tail is worked out to hundreds of bits, and then rounded for the comparison.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import mul

from flint import arb, fmpq, fmpq_mat

from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.checks.linear import SAMPLE_ROWS, Regression, as_column, as_diagonal, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, approximated, natural_log, nearest_float
from reference.exact.rational import fraction, rational
from reference.linear import LinearFit, TermRow, fit_linear

_TAIL = Fraction(5, 100)
"""What the default interval of 95% leaves outside."""

_ROWS, _COLUMNS = 30, 3
"""Of a table, for the checks that make many fits."""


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


@dataclass(frozen=True)
class Solved:
    """A weighted fit of full rank, solved here with FLINT's rational matrices."""

    X: fmpq_mat
    y: list[Fraction]
    weights: list[Fraction]

    @staticmethod
    def sample(data: Dataset) -> tuple[Regression, "Solved"]:
        """Some rows and the first columns of a table, with seeded weights."""
        problem = Regression.of(data.select(range(min(len(data.X.columns), _COLUMNS))), _ROWS)
        X = problem.X()
        if not 1 < X.rank() == X.ncols() < X.nrows() - 2:
            raise Inapplicable("the columns are dependent, or there are none or too many")
        solved = Solved(X, fractions(problem.data.y), seeded_weights(X.nrows()))
        if not solved.rss:
            raise Inapplicable("the fit is perfect")
        return problem, solved

    def fitted_by_library(self, problem: Regression) -> LinearFit:
        return fit_linear(problem.data.X, self.y, weights=self.weights, exact_rank=True)

    def refit(self, columns: Sequence[int], target: list[Fraction] | None = None) -> "Solved":
        """The fit to some of the columns, of the same target or another."""
        X = fmpq_mat([[row[j] for j in columns] for row in self.X.tolist()])
        return Solved(X, target or self.y, self.weights)

    def row(self, i: int) -> fmpq_mat:
        """A row of X, as a column."""
        return fmpq_mat([[self.X[i, j]] for j in range(self.X.ncols())])

    def column(self, j: int) -> list[Fraction]:
        return [fraction(self.X[i, j]) for i in range(self.X.nrows())]

    @cached_property
    def inverse(self) -> fmpq_mat:
        return (self._weighted.transpose() * self.X).inv()

    @cached_property
    def coef(self) -> fmpq_mat:
        return self.inverse * (self._weighted.transpose() * as_column(self.y))

    @cached_property
    def residuals(self) -> list[Fraction]:
        return [*map(fraction, (as_column(self.y) - self.X * self.coef).entries())]

    @cached_property
    def rss(self) -> Fraction:
        return _weighted(self.weights, [r**2 for r in self.residuals])

    @cached_property
    def leverages(self) -> list[Fraction]:
        pairs = zip((self.X * self.inverse).tolist(), self._weighted.tolist(), strict=True)
        return [fraction(sum(map(mul, u, v), fmpq(0))) for u, v in pairs]

    @cached_property
    def _weighted(self) -> fmpq_mat:
        rows = zip(map(rational, self.weights), self.X.tolist(), strict=True)
        return fmpq_mat([[weight * cell for cell in row] for weight, row in rows])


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
        require_rounded("R²", summary.r_squared, derived.r_squared(rss, tss))
        adjusted = derived.adjusted_r_squared(rss, tss, n - 1, n - p)
        require_rounded("adjusted R²", summary.adjusted_r_squared, adjusted)
        require_rounded("F", summary.f, f)
        require_rounded("F's p-value", summary.f_p_value, derived.tail(f, p - 1, n - p))
        require_rounded("s", summary.residual_sd, derived.standard_error(rss, n, p, 1))
    return problem.extent


def likelihood_is_derived(figures: Mapping[str, Formula], data: Dataset) -> str:
    """`figures` holds each attribute's formula in the RSS, n, the rank and Σlog w."""
    problem = Regression.of(data, SAMPLE_ROWS)
    for weights, fit, rss in _fits(problem):
        arguments = rss, len(weights), problem.X().rank(), sum(map(natural_log, weights))
        for name, figure in figures.items():
            require_rounded(name, getattr(fit, name), figure(*arguments))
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
    require_rounded(f"the standard error of {row.term}", row.standard_error, error)
    require_rounded(f"the t of {row.term}", row.t, coef / error)
    require_rounded(f"the p-value of {row.term}", row.p_value, tail(Fraction()))
    require_interval(row.term, (row.lower, row.upper), coef, tail)


def require_interval(
    what: str, ends: tuple[float, float], centre: Fraction, tail: Callable[[Fraction], Fraction]
) -> None:
    """Each end lies within one float of where the two-sided `tail` about the centre is 5%."""
    for end, outward in zip(ends, (-math.inf, math.inf), strict=True):
        if math.isinf(math.nextafter(end, outward)) or math.isinf(end):
            continue  # no float lies beyond it
        outside, inside = (Fraction(math.nextafter(end, way)) for way in (outward, -outward))
        inside = min(inside, centre) if outward < 0 else max(inside, centre)
        require(tail(outside) < _TAIL < tail(inside), f"the interval of {what} ends at {end}")


def _incomplete_beta(x: arb, a: arb, b: arb) -> arb:
    return x.beta_lower(a, b, regularized=1)


def require_rounded(what: str, actual: float, derived: Fraction) -> None:
    require_equal(what, actual, nearest_float(derived))
