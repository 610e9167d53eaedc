"""Least-squares fits, held to the derived gradient."""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial

import numpy as np
from flint import fmpq, fmpq_mat

from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import MatrixFormula, as_matrix, nearest_float
from reference.data.columns import Levels
from reference.exact.rational import fraction
from reference.linear import LinearFit, fit_linear

SAMPLE_ROWS = 60
"""For all but the main check, which takes every row. The weights fill a matrix of this side."""

_MOST_TERMS = 40
"""Exact coefficients and inverses take seconds beyond this many."""


class Regression:
    """At most so many rows of a table that have no missing value, as the matrices X and Y.

    Columns are left out if they bring too many terms, or leave no complete row. A level is an
    indicator. With an intercept, each column's first level is left out.
    """

    def __init__(self, whole: Dataset, n_rows: int = SAMPLE_ROWS, intercept: bool = True) -> None:
        columns: list[int] = []
        complete, n_terms = np.ones(len(whole), dtype=bool), 1
        for index, column in enumerate(whole.X.columns):
            own = len(column.levels) if isinstance(column, Levels) else 1
            if n_terms + own <= _MOST_TERMS and (complete & ~column.missing).any():
                columns.append(index)
                complete &= ~column.missing
                n_terms += own
        self.data = data = whole.select(columns).take(complete).sample(n_rows)
        terms = [[fmpq(1)] * len(data)] if intercept else []
        for column in data.X.columns:
            if isinstance(column, Levels):
                levels = range(int(intercept), len(column.levels))
                terms += [[fmpq(int(code == level)) for code in column.codes] for level in levels]
            else:
                terms.append(column.exact().rationals())
        self.y, self.extent = fractions(data.y), data.extent(whole)
        self.X, self.Y = fmpq_mat(terms).transpose(), as_column(self.y)
        self.fit = partial(fit_linear, data.X, data.y, intercept=intercept, exact_rank=True)
        """The fit to the columns as they are, since the derived gradient takes them so."""


def coefficients(fit: LinearFit) -> fmpq_mat:
    """The exact β of a fit, as a column."""
    return as_column([fit.exact.intercept] * fit.has_intercept + [*fit.exact.coef])


def as_column(values: Sequence[Fraction]) -> fmpq_mat:
    return as_matrix([[value] for value in values])


def as_diagonal(values: Sequence[Fraction]) -> fmpq_mat:
    return as_matrix([[v * (i == j) for j in range(len(values))] for i, v in enumerate(values)])


def gradient_vanishes(gradient: MatrixFormula, loss: MatrixFormula, data: Dataset) -> str:
    whole = Regression(data, len(data))
    for problem in [whole, Regression(data, intercept=False)] if whole.data.X.columns else [whole]:
        fit, X = problem.fit(), problem.X
        beta = coefficients(fit)
        require_zero(gradient(X, problem.Y, beta))
        exact = [fit.exact.intercept, *fit.exact.coef]
        require_equal("β as floats", [fit.intercept, *fit.coef], [*map(nearest_float, exact)])
        require_equal("the RSS", fit.rss, nearest_float(*loss(X, problem.Y, beta)))
        fitted = [nearest_float(fraction(value)) for value in (X * beta).entries()[:SAMPLE_ROWS]]
        require_equal("the prediction", [*fit.predict(problem.data.X)[:SAMPLE_ROWS]], fitted)
    return whole.extent


def weighted_gradient_vanishes(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression(data)
    weights = seeded_weights(len(problem.y))
    beta = coefficients(problem.fit(weights=weights))
    require_zero(gradient(problem.X, problem.Y, as_diagonal(weights), beta))
    return problem.extent


def least_norm(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression(data)
    rows = [[*map(fraction, row), fraction(row[0] + 2 * row[-1])] for row in problem.X.tolist()]
    for intercept in (False, True):
        fit = fit_linear(rows, problem.y, intercept=intercept)
        X = as_matrix([[1] * intercept + [*row] for row in rows])
        require_zero(gradient(X, problem.Y, coefficients(fit)))
        require_equal("the rank", fit.rank, X.rank())
        # The rows less any one of them span what the centred rows do.
        span = [[a - b * intercept for a, b in zip(row, rows[0], strict=True)] for row in rows]
        shortest = as_matrix([*span, fit.exact.coef]).rank() == as_matrix(span).rank()
        require(shortest, "the slopes are not a mix of the rows, so a shorter solution exists")
    return f"{problem.extent}; rank {fit.rank} with {X.ncols()} terms"


def ridge_gradient_vanishes(gradient: MatrixFormula, data: Dataset) -> str:
    problem, root = Regression(data), Fraction(3, 2)
    roots = as_diagonal([Fraction(0), *[root] * (problem.X.ncols() - 1)])
    require_zero(gradient(problem.X, problem.Y, roots, coefficients(problem.fit(ridge=root**2))))
    return problem.extent


def require_zero(gradient: Sequence[Fraction]) -> None:
    left = [nearest_float(entry) for entry in gradient]
    require(not any(gradient), f"the derived gradient at the fitted coefficients is {left}")
