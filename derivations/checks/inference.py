"""A fit's statistics, held to the derived formulas.

A root, logarithm or tail is worked out to hundreds of bits, and then rounded for the comparison.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from flint import arb, fmpq_mat

from derivations.checks.datasets import Dataset, seeded_weights
from derivations.checks.linear import SAMPLE_ROWS, Regression, as_diagonal, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import (
    Formula,
    MatrixFormula,
    approximated,
    as_matrix,
    natural_log,
    nearest_float,
)
from reference.exact.rational import fraction

_TAIL = Fraction(5, 100)
"""What the default interval of 95% leaves outside."""


@dataclass(frozen=True)
class SummaryFormulas:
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
        point = self.beta_point(f, above, below), Fraction(below, 2), Fraction(above, 2)
        return approximated(lambda x, a, b: x.beta_lower(a, b, regularized=1), *point)


class WeightedFit(Regression):
    """The library's fit to a sample under seeded weights, beside the matrices of the pages.

    The weighted gradient is zero at its β, as the topic `weights` checks.
    """

    def __init__(self, data: Dataset, n_rows: int = SAMPLE_ROWS) -> None:
        super().__init__(data, n_rows)
        self.n, self.p, self.weights = len(self.y), self.X.ncols(), seeded_weights(len(self.y))
        self.found, self.W = self.fit(weights=self.weights), as_diagonal(self.weights)
        self.beta = coefficients(self.found)
        self.residuals = [*map(fraction, (self.Y - self.X * self.beta).entries())]
        self.rss = self.total([e**2 for e in self.residuals])
        if not (self.rss and 1 < self.X.rank() == self.p):
            raise Inapplicable("the fit is perfect, or the columns are dependent or none")
        self.G = (self.X.transpose() * self.W * self.X).inv()
        hat = self.X * self.G * self.X.transpose() * self.W
        self.leverages = [fraction(hat[i, i]) for i in range(self.n)]

    def total(self, values: list[Fraction]) -> Fraction:
        """Σwᵢvᵢ."""
        return sum(map(mul, self.weights, values), Fraction())


def summary_is_derived(derived: SummaryFormulas, data: Dataset) -> str:
    own = WeightedFit(data)
    n, p, rss, summary = own.n, own.p, own.rss, own.found.summary()
    covariance = [derived.covariance(rss, n, p, fraction(g)) for g in own.G.entries()]
    require_equal(
        "the covariance", [*own.found.covariance().flat], [*map(nearest_float, covariance)]
    )
    for j, row in enumerate(summary.rows):
        coef, g = fraction(own.beta[j, 0]), fraction(own.G[j, j])
        error = derived.standard_error(rss, n, p, g)
        p_value = derived.tail(derived.t_squared(rss, n, p, g, coef), 1, n - p)
        require_rounded(row, standard_error=error, t=coef / error, p_value=p_value)
    mean = own.total(own.y) / sum(own.weights)
    tss = own.total([(value - mean) ** 2 for value in own.y])
    f = derived.f(rss, tss, p - 1, n - p)
    require_rounded(
        summary,
        r_squared=derived.r_squared(rss, tss),
        adjusted_r_squared=derived.adjusted_r_squared(rss, tss, n - 1, n - p),
        f=f,
        f_p_value=derived.tail(f, p - 1, n - p),
        residual_sd=derived.standard_error(rss, n, p, 1),
    )
    return own.extent


def likelihood_is_derived(figures: Mapping[str, Formula], data: Dataset) -> str:
    """`figures` holds each attribute's formula in the RSS, n, the rank and Σlog w."""
    own = WeightedFit(data)
    arguments = own.rss, own.n, own.p, sum(map(natural_log, own.weights))
    require_rounded(own.found, **{name: figure(*arguments) for name, figure in figures.items()})
    return own.extent


def intervals_are_derived(
    derived: SummaryFormulas, form: MatrixFormula, of_new: Formula, data: Dataset
) -> str:
    """`form` takes a row and the inverse. `of_new` takes σ, that form and the row's weight."""
    own = WeightedFit(data)
    df, row = own.n - own.p, own.data.X.take(slice(1))
    (g,) = form(fmpq_mat(own.X.tolist()[:1]).transpose(), own.G)
    sd, centre = approximated(arb.sqrt, own.rss / df), own.y[0] - own.residuals[0]
    means, new = (
        own.found.intervals(row),
        own.found.intervals(row, "prediction", weights=own.weights[:1]),
    )
    for found, variance in [(means, sd**2 * g), (new, of_new(sd, g, own.weights[0]))]:
        for end, outward in [(found.lower[0], -math.inf), (found.upper[0], math.inf)]:
            near = [math.nextafter(end, way) for way in (outward, -outward)]
            if math.isfinite(near[0]) and near[1] != found.estimate[0] != end:
                beyond, within = (
                    derived.tail((Fraction(x) - centre) ** 2 / variance, 1, df) for x in near
                )
                require(beyond < _TAIL < within, f"an interval of the first row ends at {end}")
    return own.extent


def f_test_is_derived(derived: SummaryFormulas, form: MatrixFormula, data: Dataset) -> str:
    """`form` takes R, the coefficients, q and the inverse of RGRᵀ."""
    own, values = WeightedFit(data), [1, -2]
    R, df = as_matrix(equations := [[1] * own.p, [*range(own.p)]]), own.n - own.p
    (added,) = form(
        R, own.beta, as_matrix([[q] for q in values]), (R * own.G * R.transpose()).inv()
    )
    f = derived.f(own.rss, own.rss + added, 2, df)
    require_rounded(
        own.found.test(matrix=equations, values=values), f=f, p_value=derived.tail(f, 2, df)
    )
    return own.extent


def influence_is_derived(scaled_squared: Formula, data: Dataset) -> str:
    """`scaled_squared` takes a weight, a residual, its leverage and s²."""
    own = WeightedFit(data)
    w, e, h, df = own.weights[0], own.residuals[0], own.leverages[0], own.n - own.p
    without = own.fit(weights=[0, *own.weights[1:]])
    if h == 1 or not without.exact.rss:
        raise Inapplicable("the first row has a leverage of 1, or the fit without it is perfect")
    moves = (own.X * (own.beta - coefficients(without))).entries()
    distance = own.total([fraction(move) ** 2 for move in moves]) / (own.p * own.rss / df)
    variances = own.rss / df, without.exact.rss / (df - 1)
    sizes = [approximated(arb.sqrt, scaled_squared(w, e, h, s2)) for s2 in variances]
    found = own.found.influence(own.data.X, own.y, weights=own.weights)
    figures = found.leverage, found.cooks_distance, abs(found.standardized), abs(found.studentized)
    derived = [*map(nearest_float, [h, distance, *sizes])]
    require_equal("the first row's influence", [figure[0] for figure in figures], derived)
    return own.extent


def require_rounded(result: object, **derived: Fraction) -> None:
    """Each of these attributes of a result must be its derived value, rounded once."""
    for name, value in derived.items():
        require_equal(name, getattr(result, name), nearest_float(value))
