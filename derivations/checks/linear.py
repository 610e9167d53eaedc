"""Least-squares fits, held to the derived gradient."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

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


@dataclass(frozen=True)
class Regression:
    """The rows of a table that have no gaps, and the matrices X and Y that they stand for."""

    data: Dataset
    extent: str

    @classmethod
    def of(cls, whole: Dataset, n_rows: int | None = None) -> "Regression":
        """Columns are left out if they bring too many terms, or leave no row without a gap."""
        columns: list[int] = []
        complete, terms = np.ones(len(whole), dtype=bool), 1
        for index, column in enumerate(whole.X.columns):
            own = len(column.levels) if isinstance(column, Levels) else 1
            if terms + own <= _MOST_TERMS and (complete & ~column.missing).any():
                columns.append(index)
                complete &= ~column.missing
                terms += own
        data = whole.select(columns).take(complete)
        data = data if n_rows is None else data.sample(n_rows)
        return cls(data, data.extent(whole))

    def X(self, intercept: bool = True) -> fmpq_mat:
        """A level is an indicator. With an intercept, each column's first level is left out."""
        terms = [[fmpq(1)] * len(self.data)] if intercept else []
        for column in self.data.X.columns:
            if isinstance(column, Levels):
                levels = range(int(intercept), len(column.levels))
                terms += [[fmpq(int(code == level)) for code in column.codes] for level in levels]
            else:
                terms.append(column.exact().rationals())
        return fmpq_mat(terms).transpose()

    @cached_property
    def Y(self) -> fmpq_mat:
        return as_column(fractions(self.data.y))

    def fit(self, **options: Any) -> LinearFit:
        """The fit to the columns as they are, since the derived gradient takes them so."""
        return fit_linear(self.data.X, self.data.y, exact_rank=True, **options)


def coefficients(fit: LinearFit) -> fmpq_mat:
    """The exact β of a fit, as a column."""
    return as_column([fit.exact.intercept] * fit.has_intercept + [*fit.exact.coef])


def as_column(values: Sequence[Fraction]) -> fmpq_mat:
    return as_matrix([[value] for value in values])


def as_diagonal(values: Sequence[Fraction]) -> fmpq_mat:
    return as_matrix([[v * (i == j) for j in range(len(values))] for i, v in enumerate(values)])


def gradient_vanishes(gradient: MatrixFormula, loss: MatrixFormula, data: Dataset) -> str:
    whole, sample = Regression.of(data), Regression.of(data, SAMPLE_ROWS)
    for problem, intercept in [(whole, True), (sample, False)]:
        if not intercept and not problem.data.X.columns:
            continue
        fit, X = problem.fit(intercept=intercept), problem.X(intercept)
        beta = coefficients(fit)
        require_zero(gradient(X, problem.Y, beta))
        exact = [fit.exact.intercept, *fit.exact.coef]
        require_equal("β as floats", [fit.intercept, *fit.coef], [*map(nearest_float, exact)])
        require_equal("the RSS", fit.rss, nearest_float(*loss(X, problem.Y, beta)))
        first = problem.data.X.take(slice(SAMPLE_ROWS))
        rows = fmpq_mat([[X[i, j] for j in range(X.ncols())] for i in range(first.n_rows)])
        fitted = [nearest_float(fraction(value)) for value in (rows * beta).entries()]
        require_equal("the prediction", fit.predict(first).tolist(), fitted)
    return whole.extent


def weighted_gradient_vanishes(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    weights = seeded_weights(len(problem.data))
    beta = coefficients(problem.fit(weights=weights))
    require_zero(gradient(problem.X(), problem.Y, as_diagonal(weights), beta))
    return problem.extent


def least_norm(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    rows = [[*map(fraction, row), fraction(row[0] + 2 * row[-1])] for row in problem.X().tolist()]
    for intercept in (False, True):
        fit = fit_linear(rows, problem.data.y, intercept=intercept)
        X = as_matrix([[1] * intercept + [*row] for row in rows])
        require_zero(gradient(X, problem.Y, coefficients(fit)))
        require_equal("the rank", fit.rank, X.rank())
        # The rows less any one of them span what the centred rows do.
        span = [[a - b * intercept for a, b in zip(row, rows[0], strict=True)] for row in rows]
        shortest = as_matrix([*span, fit.exact.coef]).rank() == as_matrix(span).rank()
        require(shortest, "the slopes are not a mix of the rows, so a shorter solution exists")
    return f"{problem.extent}; rank {fit.rank} with {X.ncols()} terms"


def ridge_gradient_vanishes(gradient: MatrixFormula, data: Dataset) -> str:
    problem, root = Regression.of(data, SAMPLE_ROWS), Fraction(3, 2)
    fit, X = problem.fit(ridge=root**2), problem.X()
    roots = as_diagonal([Fraction(0), *[root] * (X.ncols() - 1)])
    beta = coefficients(fit)
    require_zero(gradient(X, problem.Y, roots, beta))
    errors = (problem.Y - X * beta).entries()
    require_equal("the RSS", fit.exact.rss, sum(fraction(error) ** 2 for error in errors))
    return problem.extent


def require_zero(gradient: Sequence[Fraction]) -> None:
    left = [nearest_float(entry) for entry in gradient]
    require(not any(gradient), f"the derived gradient at the fitted coefficients is {left}")
