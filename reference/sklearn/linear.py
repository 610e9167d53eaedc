"""`LinearRegression`, over `fit_linear`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn import linear_model

from reference.data.columns import Floats, Numbers, Table
from reference.data.inputs import Data
from reference.exact.integers import FloatArray
from reference.linear import LinearFit, fit_linear
from reference.linear.positive import positive_terms
from reference.sklearn.base import Estimator, exactly, floats_of, row_weights, unsupported

_USUAL_TOL = 1e-6
"""scikit-learn's default. Up to here `tol` only guards against rounding, of which there is none."""


class LinearRegression(Estimator, linear_model.LinearRegression):  # type: ignore[misc]
    """Least squares, with each coefficient and prediction exact and rounded once.

    The parameters are scikit-learn's. `models_` holds a `LinearFit` for each column of y.
    """

    coef_: FloatArray
    intercept_: float | FloatArray
    rank_: int
    models_: tuple[LinearFit, ...]

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            fit_intercept: bool = True,
            copy_X: bool = True,
            tol: float = 1e-6,
            n_jobs: int | None = None,
            positive: bool = False,
        ) -> None: ...

    @property
    def model_(self) -> LinearFit:
        """The fit to the only column of y."""
        if len(self.models_) > 1:
            raise AttributeError("y had several columns, so there is a fit for each in models_")
        return self.models_[0]

    def fit(self, X: Data, y: Data, sample_weight: Data = None) -> Self:
        """y may have several columns."""
        self._validate_params()
        table, targets = self._to_fit(X, y)
        weights = row_weights(sample_weight, table.n_rows)
        fits = tuple(self._fit_column(table, target, weights) for target in exactly(y, targets))
        rank = fits[0].rank - bool(self.fit_intercept)
        if not self.positive and getattr(self, "tol", 0) > _USUAL_TOL:
            self._require_no_cut(table, weights, rank)
        self.models_, self._is_vector, self.rank_ = fits, targets.ndim == 1, rank
        self.coef_, self.intercept_ = self._coefficients()
        return self

    def predict(self, X: Data) -> FloatArray:
        """X·β with the exact β, unless the caller has set `coef_` or `intercept_` since."""
        if not hasattr(self, "models_") or not all(
            map(np.array_equal, self._coefficients(), (self.coef_, self.intercept_))
        ):
            return np.asarray(super().predict(X))
        table = self._to_predict(X)
        columns = [fit.predict(table) for fit in self.models_]
        return columns[0] if self._is_vector else np.column_stack(columns)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit_column(self, table: Table, target: Numbers, weights: Numbers | None) -> LinearFit:
        if self.positive:  # a column of zeros gets the coefficient 0
            kept = positive_terms(table, target, weights, self.fit_intercept)
            zeros = Floats(np.zeros(table.n_rows))
            columns = (column if j in kept else zeros for j, column in enumerate(table.columns))
            table = replace(table, columns=tuple(columns), matrix=None)
        return fit_linear(table, target, weights, self.fit_intercept)

    def _coefficients(self) -> tuple[FloatArray, float | FloatArray]:
        coef = np.array([fit.coef for fit in self.models_])
        if self._is_vector:
            return coef[0], self.model_.intercept
        intercepts = np.array([fit.intercept for fit in self.models_])
        return coef, intercepts if self.fit_intercept else 0.0

    def _require_no_cut(self, table: Table, weights: Numbers | None, rank: int) -> None:
        """scikit-learn drops the singular values below `tol` times the largest."""
        X, w = floats_of(table), np.ones(table.n_rows) if weights is None else weights.rounded()
        centred = X - np.average(X, axis=0, weights=w) * self.fit_intercept
        if np.linalg.matrix_rank(centred * np.sqrt(w)[:, None], rtol=self.tol) < rank:
            raise unsupported("tol", self.tol, "it would cut off part of the exact solution")
