"""The statistics of a linear fit against `plain`, under each kind of standard errors."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

import numpy as np

from derivations.differential.cases import Case, Figures
from reference.errors import InputError
from reference.linear import LinearFit, fit_linear
from reference.plain.matrices import Matrix
from reference.plain.options import diagnostics, inference, sandwich
from reference.plain.options.least_squares import FullFit

ERRORS: dict[Any, Callable[[Random, int], dict[str, Any]]] = {
    **{kind: lambda r, n: {} for kind in ("classical", "HC0", "HC1", "HC2", "HC3")},
    "cluster": lambda r, n: {
        "clusters": r.choices(range(r.choice([2, 2 + n // 2])), k=n),
        "nested_levels": r.choice(["free", "count"]),
    },
    "HAC": lambda r, n: {"lags": r.randrange(n)},
}
"""For each kind of errors, how to draw its further options for n rows."""


def figures(random: Random, case: Case, fit: LinearFit, plain: FullFit) -> Figures:
    """`case` has no row of weight zero, and `fit` has classical errors."""
    yield (
        "the likelihood",
        (fit.log_likelihood, fit.aic, fit.bic),
        inference.likelihood_figures(plain),
    )
    if not (plain.rss and plain.rank and inference.residual_df(plain)):
        return
    summary = fit.summary()
    yield "R²", summary.r_squared, inference.r_squared(plain)
    yield "adjusted R²", summary.adjusted_r_squared, inference.adjusted_r_squared(plain)
    yield "s", summary.residual_sd, inference.root(inference.error_variance(plain))
    yield from _of_rows(case, fit, plain)
    yield from _of_columns(random, fit, plain)
    yield from (
        _of_estimability(random, fit, plain) if fit.terms and not plain.rounded_columns else ()
    )
    kinds = random.sample([*ERRORS], 2)
    if case.options.get("nominal"):  # Levels may be nested in the clusters, or cross them.
        kinds[0] = "cluster"
    for errors in kinds:
        yield from _of_kind(random, case, plain, errors)


def _of_kind(random: Random, case: Case, plain: FullFit, errors: str) -> Figures:
    options = {"errors": errors, **ERRORS[errors](random, len(case.y))}
    effects = [[row[j] for row in case.X] for j in case.options.get("nominal", ())]
    if errors == "cluster" and effects and random.random() < 0.5:
        options["clusters"] = [level // 2 for level in random.choice(effects)]
    if errors == "cluster" and case.needless:  # Too few would make the meat singular.
        options["clusters"] = [i % 7 for i in range(len(case.y))]
    try:
        covariance = sandwich.covariance(plain, **options, effects=effects)
    except ZeroDivisionError:  # a leverage of 1, or one cluster
        covariance = None
    try:
        robust = fit_linear(case.X, case.y, **case.options, **options)
    except InputError:
        robust = None
    yield f"whether {options} is refused", robust is None, covariance is None
    if robust and covariance:
        for name, found, expected in _of_errors(random, case, robust, plain, covariance):
            yield f"{name}, with {options}", found, expected


def _of_rows(case: Case, fit: LinearFit, plain: FullFit) -> Figures:
    weights, rows = case.options["weights"], diagnostics.influence(plain)
    found = fit.influence(case.X, case.y, weights=weights)
    yield "the leverages", found.leverage, [row.leverage for row in rows]
    yield "Cook's distances", found.cooks_distance, [row.cooks_distance for row in rows]
    for name in ("standardized", "studentized"):
        squares = [getattr(row, f"{name}_squared") for row in rows]
        pairs = zip(squares, plain.residuals, getattr(found, name), strict=True)
        for square, e, value in pairs:
            if square is not None:
                yield f"a {name} residual", value, inference.root(square) * (1 if e > 0 else -1)
    new = fit.intervals(case.X[:1], "prediction", weights=weights and weights[:1])
    variance = inference.prediction_variance(plain, plain.rows[0], plain.weights[0])
    df, level = inference.residual_df(plain), Fraction(95, 100)
    ends = inference.interval(plain.fitted[0], variance, df, level)
    if not (plain.rounded_columns and np.isnan(new.lower[0])):  # A light row breaks a dependence.
        yield "a prediction interval", (*new.lower, *new.upper), ends


def _of_columns(random: Random, fit: LinearFit, plain: FullFit) -> Figures:
    """Each needs plain fits of its own, so one term is drawn."""
    names, apart = ["(Intercept)"] * fit.has_intercept + [*fit.terms], random.random() < 0.5
    for term in random.sample(fit.terms, min(1, len(fit.terms))):
        factor = diagnostics.variance_inflation(plain, names.index(term))
        if factor and not plain.rounded_columns:  # Plain's takes no account of the constraints.
            yield f"the VIF of {term}", fit.vif()[term], factor
        row = random.choice([*fit.anova("II" if apart else "sequential")])
        own = [j for j, name in enumerate(names) if name.startswith(row.term)]
        others = [j for j in range(len(names) if apart else min(own, default=0)) if j not in own]
        squares, test = inference.nested_test(plain, others, sorted(others + own))
        found = row.df, row.sum_of_squares, row.f, row.p_value
        yield f"the ANOVA of {row.term}", found, (test.df, squares, test.f, test.p_value)


def _of_estimability(random: Random, fit: LinearFit, plain: FullFit) -> Figures:
    """A fitted row's mean can be tested. With one slope added, it can just when that slope can."""
    row, j = random.choice(plain.rows), random.randrange(fit.has_intercept, len(plain.coef))
    for added in (0, Fraction(1, 7)):
        R = [[x + added * (k == j) for k, x in enumerate(row)]]
        expected = None
        if any(R[0]) and (j in plain.estimable or not added):
            expected = inference.wald_test(
                plain, inference.classical(plain), Matrix(R), [Fraction()]
            ).f
        try:
            found = fit.test(matrix=R).f
        except InputError:
            found = None
        yield f"F for {R}β = 0, or its refusal", found, expected


def _of_errors(
    random: Random,
    case: Case,
    fit: LinearFit,
    plain: FullFit,
    covariance: inference.CovarianceMatrix,
) -> Figures:
    """Absorbed levels and their intercept get no errors, so only the other terms are compared."""
    level, size = Fraction(random.randint(1, 99), 100), len(plain.coef)
    summary, variances = fit.summary(level), inference.variances(plain, covariance)
    absorbs = bool(fit.sandwich and fit.sandwich.absorbs_levels)
    terms = [j for j in plain.estimable if not (absorbs and "[" in summary.rows[j].term)]
    terms = [j for j in terms if not (absorbs and fit.has_intercept and j == 0)]
    expected = covariance.matrix.take(terms, terms).rows
    yield "the covariance", fit.covariance()[np.ix_(terms, terms)], expected
    for j in terms:
        row, variance = summary.rows[j], variances[j] or Fraction(0)
        yield f"the standard error of {row.term}", row.standard_error, inference.root(variance)
        if variance:
            test = inference.FStatistic(square := plain.coef[j] ** 2 / variance, 1, covariance.df)
            ends = inference.interval(plain.coef[j], variance, covariance.df, level)
            found = abs(row.t), row.p_value, row.lower, row.upper
            yield f"the test of {row.term}", found, (inference.root(square), test.p_value, *ends)
    if not absorbs:
        if inference.total_squares(plain):
            robust = partial(inference.regression_test, covariance=covariance)
            test = robust(plain) if fit.sandwich else inference.overall_test(plain)
            yield from _of_f("F", fit, (summary.f, summary.f_p_value), test)
        mean = fit.intervals(case.X[-1:], level=level)
        variance = inference.mean_variance(plain, covariance, plain.rows[-1])
        if variance and not (plain.rounded_columns and np.isnan(mean.lower[0])):
            ends = inference.interval(plain.fitted[-1], variance, covariance.df, level)
            yield "a confidence interval", (*mean.lower, *mean.upper), ends
    if chosen := terms[-2:]:
        R = [[random.randint(1, 3) * (j in chosen and j >= k) for j in range(size)] for k in chosen]
        q = [Fraction(random.randint(-2, 2)) for _ in chosen]
        wald, test = (
            fit.test(matrix=R, values=q),
            inference.wald_test(plain, covariance, Matrix(R), q),
        )
        yield from _of_f(f"the test of {R}β = {q}", fit, (wald.f, wald.p_value), test)


def _of_f(
    name: str, fit: LinearFit, found: tuple[float, float], test: inference.FStatistic
) -> Figures:
    """A covariance that was kept to some places gives no F where it is all but singular."""
    if not (fit.sandwich and fit.sandwich.error and math.isnan(found[0])):
        yield name, found, (test.f, test.p_value)
