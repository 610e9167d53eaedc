"""Least-squares fits, held to the derived gradient."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from warnings import catch_warnings

import numpy as np
from flint import fmpq, fmpq_mat

from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import MatrixFormula, as_matrix, nearest_float
from reference.data.columns import Levels
from reference.exact.rational import fraction
from reference.linear import Accumulator, CollinearityWarning, LinearFit, fit_linear

SAMPLE_ROWS = 60
"""For all but the main check, which takes every row. The weights fill a matrix of this side."""

_MOST_TERMS = 40
"""Exact coefficients and inverses take seconds beyond this many."""

_DEGREE = 3


@dataclass(frozen=True)
class Regression:
    """The rows of a table that have no gaps, and the matrices X and Y that they stand for."""

    data: Dataset
    extent: str

    @classmethod
    def of(cls, whole: Dataset, n_rows: int | None = None, degree: int = 1) -> "Regression":
        """Columns are left out if they bring too many terms, or leave no row without a gap."""
        columns: list[int] = []
        complete, terms = np.ones(len(whole), dtype=bool), 1
        for index, column in enumerate(whole.X.columns):
            own = len(column.levels) if isinstance(column, Levels) else degree
            if terms + own <= _MOST_TERMS and (complete & ~column.missing).any():
                columns.append(index)
                complete &= ~column.missing
                terms += own
        data = whole.select(columns).take(complete)
        data = data if n_rows is None else data.sample(n_rows)
        return cls(data, data.extent(whole))

    def X(self, intercept: bool = True, degree: int = 1) -> fmpq_mat:
        """A level is an indicator. With an intercept, each column's first level is left out."""
        terms = [[fmpq(1)] * len(self.data)] if intercept else []
        for column in self.data.X.columns:
            if isinstance(column, Levels):
                levels = range(int(intercept), len(column.levels))
                terms += [[fmpq(int(code == level)) for code in column.codes] for level in levels]
            else:
                values = column.exact().rationals()
                terms += [values, *([x**k for x in values] for k in range(2, degree + 1))]
        return fmpq_mat(terms).transpose()

    @cached_property
    def Y(self) -> fmpq_mat:
        return as_column(fractions(self.data.y))

    def fit(
        self, weights: Sequence[Fraction] | None = None, intercept: bool = True, degree: int = 1
    ) -> LinearFit:
        with _quietly():
            return fit_linear(self.data.X, self.data.y, weights, intercept, degree)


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
        _require_zero(gradient(X, problem.Y, beta))
        exact = [fit.exact.intercept, *fit.exact.coef]
        require_equal("β as floats", [fit.intercept, *fit.coef], [*map(nearest_float, exact)])
        require_equal("the RSS", fit.rss, nearest_float(*loss(X, problem.Y, beta)))
        first = problem.data.X.take(slice(SAMPLE_ROWS))
        rows = fmpq_mat([[X[i, j] for j in range(X.ncols())] for i in range(first.n_rows)])
        fitted = [nearest_float(fraction(value)) for value in (rows * beta).entries()]
        require_equal("the prediction", fit.predict(first).tolist(), fitted)
    return whole.extent


def powers_are_exact(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS, _DEGREE)
    X, fit = problem.X(degree=_DEGREE), problem.fit(degree=_DEGREE)
    _require_zero(gradient(X, problem.Y, coefficients(fit)))
    require_equal("the rank", fit.rank, X.rank())
    return f"{problem.extent}; {X.ncols()} terms"


def weighted_gradient_vanishes(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    weights = seeded_weights(len(problem.data))
    beta = coefficients(problem.fit(weights))
    _require_zero(gradient(problem.X(), problem.Y, as_diagonal(weights), beta))
    return problem.extent


def least_norm(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    rows = [[*map(fraction, row), fraction(row[0] + 2 * row[-1])] for row in problem.X().tolist()]
    for intercept in (False, True):
        with _quietly():
            fit = fit_linear(rows, problem.data.y, intercept=intercept)
        X = as_matrix([[1] * intercept + [*row] for row in rows])
        _require_zero(gradient(X, problem.Y, coefficients(fit)))
        require_equal("the rank", fit.rank, X.rank())
        # The rows less any one of them span what the centred rows do.
        span = [[a - b * intercept for a, b in zip(row, rows[0], strict=True)] for row in rows]
        shortest = as_matrix([*span, fit.exact.coef]).rank() == as_matrix(span).rank()
        require(shortest, "the slopes are not a mix of the rows, so a shorter solution exists")
    return f"{problem.extent}; rank {fit.rank} with {X.ncols()} terms"


def blocks_add(gradient: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    X, y = problem.data.X, problem.data.y
    blocks = [slice(start, None, 3) for start in range(min(3, len(y)))]
    first, *others = (Accumulator().add(X.take(rows), y.take(rows)) for rows in blocks)
    with _quietly():
        fit = sum(others, first).fit()
    _require_zero(gradient(problem.X(), problem.Y, coefficients(fit)))
    return f"{problem.extent}, in {len(blocks)} blocks"


def _quietly() -> AbstractContextManager[None]:
    """Columns that are nearly dependent have an exact answer too, so the warning is no matter."""
    return catch_warnings(action="ignore", category=CollinearityWarning)


def _require_zero(gradient: Sequence[Fraction]) -> None:
    left = [nearest_float(entry) for entry in gradient]
    require(not any(gradient), f"the derived gradient at the fitted coefficients is {left}")
