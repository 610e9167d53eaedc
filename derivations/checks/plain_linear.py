"""The plain definitions of least squares and its statistics, held to the derived formulas."""

from collections.abc import Mapping
from fractions import Fraction
from functools import partial
from random import Random

from derivations.checks import inference, sandwich
from derivations.checks.datasets import Dataset
from derivations.checks.inference import Solved, require_interval, require_rounded
from derivations.checks.linear import as_column, as_diagonal, require_zero
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import (
    Formula,
    MatrixFormula,
    as_matrix,
    natural_log,
)
from reference.exact.rational import fraction
from reference.plain import sgd
from reference.plain.least_squares import Fit, least_squares
from reference.plain.options import diagnostics
from reference.plain.options import inference as plain
from reference.plain.options.sandwich import covariance

_ROWS = 14
"""The plain definitions are slow."""

_CLOSE = Fraction(1001, 1000)
"""The default aim of the descent: this times the least loss."""


def gradient_vanishes(gradient: MatrixFormula, ridge_gradient: MatrixFormula) -> None:
    """`ridge_gradient` also takes the roots of the penalties, before β."""
    random = Random(0)
    rows = [[random.randrange(-9, 9), k % 3] for k in range(9)]
    y = [random.randrange(50) for _ in rows]
    Y = as_matrix([[value] for value in y])
    X = as_matrix([[1, x, x * x, level == 1, level == 2] for x, level in rows])
    require_zero(gradient(X, Y, as_column(least_squares(rows, y, degree=2, nominal=[1]).coef)))

    X, roots = as_matrix([[1, *row] for row in rows]), [*map(Fraction, (0, 3, 3))]
    beta = as_column(least_squares(rows, y, ridge=9).coef)
    require_zero(ridge_gradient(X, Y, as_diagonal(roots), beta))

    # The last column is twice the first, so the least norm gives it twice the slope.
    doubled = [[*row, 2 * row[0]] for row in rows]
    for intercept in (False, True):
        fit = least_squares(doubled, y, intercept=intercept)
        X = as_matrix([[1] * intercept + row for row in doubled])
        require_zero(gradient(X, Y, as_column(fit.coef)))
        require_equal("the slope of least norm", fit.coef[-1], 2 * fit.coef[intercept])
        require_equal("the estimable terms", fit.estimable, [0, 2] if intercept else [1])

    # Thirds are written to ten digits beside the whole numbers, and replaced by their projection.
    thirds = [float(f"{x / 3:.10g}") for x, _ in rows]
    fit = least_squares([[*row, third] for row, third in zip(rows, thirds, strict=True)], y)
    require_equal("the rank and the rounded terms", (fit.rank, fit.rounded_columns), (3, [3]))
    require_zero(gradient(as_matrix(fit.rows), Y, as_column(fit.coef)))
    moves = (abs(row[3] - Fraction(third)) for row, third in zip(fit.rows, thirds, strict=True))
    require(max(moves) < Fraction(1, 10**8), "a projection is far from the column it replaces")


def statistics_are_derived(
    derived: inference.Derived, figures: Mapping[str, Formula], data: Dataset
) -> str:
    """`figures` has the log-likelihood, AIC and BIC, in the RSS, n, the rank and Σlog w."""
    extent, solved, fit = _sample(data)
    n, p, rss, tss = solved.X.nrows(), solved.X.ncols(), solved.rss, solved.refit([0]).rss
    require_equal("β", fit.coef, [*map(fraction, solved.coef.entries())])
    require_equal("the residuals", fit.residuals, solved.residuals)
    require_equal("R²", plain.r_squared(fit), derived.r_squared(rss, tss))
    adjusted = derived.adjusted_r_squared(rss, tss, n - 1, n - p)
    require_equal("adjusted R²", plain.adjusted_r_squared(fit), adjusted)
    logs = sum(map(natural_log, solved.weights))
    by_name = zip(("log_likelihood", "aic", "bic"), plain.likelihood_figures(fit), strict=True)
    for name, found in by_name:
        require_rounded(name, found, figures[name](rss, n, p, logs))

    classical, f = plain.classical(fit), derived.f(rss, tss, p - 1, n - p)
    for j, error in enumerate(plain.standard_errors(fit, classical)):
        expected = derived.standard_error(rss, n, p, fraction(solved.inverse[j, j]))
        require_rounded(f"standard error {j}", error, expected)
    added, nested = plain.nested_test(fit, [0], range(p))
    require_equal("the explained squares", added, tss - rss)
    for test in (plain.regression_test(fit, classical), nested):
        require_equal("F", test.f, f)
        require_rounded("its p-value", test.p_value, derived.tail(f, p - 1, n - p))

    def tail(centre: Fraction, variance: Fraction, end: Fraction) -> Fraction:
        return derived.tail((end - centre) ** 2 / variance, 1, n - p)

    weight, centre = solved.weights[0], solved.y[0] - solved.residuals[0]
    variance = derived.covariance(rss, n, p, (1 + solved.leverages[0]) / weight)
    require_equal(
        "a new row's variance", plain.prediction_variance(fit, fit.rows[0], weight), variance
    )
    ends = plain.interval(fit.fitted[0], variance, n - p, Fraction(95, 100))
    require_interval("a new row", ends, centre, partial(tail, centre, variance))
    return extent


def rows_are_left_out(data: Dataset) -> str:
    extent, solved, fit = _sample(data)
    n, p, weights = solved.X.nrows(), solved.X.ncols(), solved.weights
    require_equal("the leverages", diagnostics.leverages(fit), solved.leverages)
    others = Solved(solved.X, solved.y, [Fraction(0), *weights[1:]])
    if not others.rss:
        raise Inapplicable("the fit without one row is perfect")
    moves = zip(weights, solved.residuals, others.residuals, strict=True)
    moved, variance = sum(w * (a - b) ** 2 for w, a, b in moves), solved.rss / (n - p)
    dropped = solved.rss - others.rss
    expected = diagnostics.Influence(
        solved.leverages[0],
        dropped / variance,
        dropped / (others.rss / (n - p - 1)),
        moved / (p * variance),
    )
    require_equal("the first row's influence", diagnostics.influence(fit)[0], expected)
    column = solved.column(p - 1)
    inflation = solved.refit([0], column).rss / solved.refit(range(p - 1), column).rss
    require_equal("the last VIF", diagnostics.variance_inflation(fit, p - 1), inflation)
    return extent


def sandwiches_are_derived(derived: sandwich.Derived, data: Dataset) -> str:
    extent, solved, fit = _sample(data)
    for kind, options in sandwich.OPTIONS.items():
        found = covariance(fit, kind, **options(len(solved.y))).matrix.entries()
        require_equal(f"the {kind} covariance", found, sandwich.expected(derived, solved, kind))
    return extent


def descent_is_derived(move: Formula, loss: MatrixFormula) -> None:
    """`move` takes X, y, β, the number of terms, α, a row and a term."""
    rows, y = [[100, 0], [300, 1], [200, 0], [700, 1], [400, 0]], [1, 4, 3, 7, 2]
    X = [[1, *row] for row in rows]
    step = Fraction(1, max(sum(x * x for x in row) for row in X))
    path = sgd.bare_rule(rows, y, steps=7, nominal=[1])
    for number, beta in enumerate(path[:-1]):
        derived = [b + move(X, y, beta, 3, step, number % len(y), j) for j, b in enumerate(beta)]
        require_equal(f"iterate {number + 1}", path[number + 1], derived)

    solved = Solved(as_matrix(X), [*map(Fraction, y)], [Fraction(1)] * len(y))
    orders: tuple[sgd.Order, ...] = ("cyclic", "random")
    for order in orders:
        descent = sgd.descend(rows, y, order=order, max_epochs=400)
        (reached,) = loss(solved.X, as_column(solved.y), as_column(descent.coef))
        close = descent.converged and reached <= _CLOSE * solved.rss
        require(close, f"in {order} order it ends at {float(reached / solved.rss)} times the least")


def _sample(data: Dataset) -> tuple[str, Solved, Fit]:
    problem, solved = Solved.sample(data.select(range(min(2, len(data.X.columns)))).sample(_ROWS))
    if 1 in solved.leverages:
        raise Inapplicable("a row has a leverage of 1")
    rows = [[*map(fraction, row[1:])] for row in solved.X.tolist()]
    return problem.data.extent(data), solved, least_squares(rows, solved.y, solved.weights)
