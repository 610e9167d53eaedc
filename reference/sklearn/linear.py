"""`LinearRegression` and `Ridge`, over `fit_linear`."""

import warnings
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from sklearn import linear_model
from sklearn.utils import Tags

from reference.data.columns import Floats, Levels, Numbers, Table
from reference.data.inputs import ColumnLike, TableLike
from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray
from reference.linear import CollinearityWarning, LinearFit
from reference.linear.statistics.report import rounded_away
from reference.linear.targets import fit_target, with_zeros
from reference.sklearn.base import Estimator, Seed, exactly, floats_of, row_weights, unsupported

_USUAL_TOL = 1e-6
"""scikit-learn's default. Up to here `tol` only guards against rounding, which the fit does too."""

NOISE_LIMITS = {"float64": (2.0**-43, 1e-10), "float32": (2.0**-20, 1e-4)}
"""A column is rounding noise if its values lie below this share of the widest column's spread, and
also below this size. The share alone would take a temperature beside nanosecond times for noise."""

NEEDED_P_VALUE, NEEDED_SHARE = 1e-4, 1 / 4
"""Such a column is kept after all if its p-value is below this, and it removes this much of RSS."""


class _LeastSquares(Estimator):
    """`models_` holds a `LinearFit` for each column of y."""

    coef_: FloatArray
    intercept_: float | FloatArray
    models_: tuple[LinearFit, ...]

    @property
    def model_(self) -> LinearFit:
        """The fit to the only column of y."""
        if len(self.models_) > 1:
            raise AttributeError("y had several columns, so there is a fit for each in models_")
        return self.models_[0]

    def predict(self, X: TableLike) -> FloatArray:
        """X·β with the exact β, unless the caller has set `coef_` or `intercept_` since.

        Parameters
        ----------
        X : table or sparse matrix
            The new rows.

        Returns
        -------
        ndarray
            A value for each row, or a row of them if y had several columns.
        """
        if not hasattr(self, "models_") or not all(
            map(np.array_equal, self._coefficients(), (self.coef_, self.intercept_))
        ):
            return np.asarray(super().predict(X))
        table = self._to_predict(X)
        pairs = zip(self.models_, self._set_aside, strict=True)
        columns = [fit.predict(with_zeros(table, aside)) for fit, aside in pairs]
        return columns[0] if self.coef_.ndim == 1 else np.column_stack(columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.array_api_support = False
        return tags

    def _fit_each(
        self, table: Table, targets: list[Numbers], weights: Numbers | None, ridges: Sequence[float]
    ) -> None:
        """A column that is set aside is replaced by zeros, and so gets the coefficient 0."""
        tiny = set() if all(ridges) else _tiny_columns(table, weights)
        fits, self._set_aside, noise = [], [], set[int]()
        for target, ridge in zip(targets, ridges, strict=True):
            fit_to = partial(fit_target, y=target, weights=weights, intercept=self.fit_intercept)
            own = tiny and tiny - _needed(fit_to(table)[0])
            fit, held = fit_to(with_zeros(table, own), ridge=ridge, positive=self.positive)
            fits.append(fit)
            self._set_aside.append(own | held)
            noise |= own
        if noise:
            names = ", ".join(table.names[j] for j in sorted(noise))
            message = (
                f"{names}: so small beside the other columns as to be rounding noise, and given "
                "the coefficient 0. To keep such a column, scale it up."
            )
            warnings.warn(message, CollinearityWarning, stacklevel=3)
        if rounded := dict.fromkeys(term for fit in fits for term in fit.rounded_terms):
            warnings.warn(rounded_away(rounded), CollinearityWarning, stacklevel=3)
        self.models_ = tuple(fits)
        self.coef_, self.intercept_ = self._coefficients()

    def _coefficients(self) -> tuple[FloatArray, float | FloatArray]:
        coef = np.array([fit.coef for fit in self.models_])
        if self._is_vector:
            return coef[0], np.float64(self.model_.intercept)
        intercepts = np.array([fit.intercept for fit in self.models_])
        return coef, intercepts if self.fit_intercept else 0.0


class LinearRegression(_LeastSquares, linear_model.LinearRegression):  # type: ignore[misc]
    """Least squares, with each coefficient and prediction exact and rounded once.

    The parameters are scikit-learn's. `models_` holds a `LinearFit` for each column of y.
    """

    rank_: int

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

    def fit(
        self,
        X: TableLike,
        y: ColumnLike | TableLike,
        sample_weight: ColumnLike | float | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X, y, sample_weight
            As in scikit-learn. y may have several columns.

        Returns
        -------
        self
        """
        self._validate_params()
        table, given = self._to_fit(X, y)
        targets, weights = exactly(y, given), row_weights(sample_weight, table.n_rows)
        if not self.positive and getattr(self, "tol", 0) > _USUAL_TOL:
            self._require_no_cut(table, weights)
        self._is_vector = given.ndim == 1
        self._fit_each(table, targets, weights, [0] * len(targets))
        self.rank_ = self.models_[0].rank - bool(self.fit_intercept)
        return self

    def _require_no_cut(self, table: Table, weights: Numbers | None) -> None:
        """scikit-learn drops the singular values below `tol` times the largest."""
        zeros, noise = Floats(np.zeros(table.n_rows)), _tiny_columns(table, weights)
        fit, _ = fit_target(with_zeros(table, noise), zeros, weights, self.fit_intercept)
        X, w = floats_of(table), np.ones(table.n_rows) if weights is None else weights.rounded()
        centred = X - np.average(X, axis=0, weights=w) * self.fit_intercept
        rank = np.linalg.matrix_rank(centred * np.sqrt(w)[:, None], rtol=self.tol)
        if rank < fit.rank - bool(self.fit_intercept):
            raise unsupported("tol", self.tol, "it would cut off part of the exact solution")


class Ridge(_LeastSquares, linear_model.Ridge):  # type: ignore[misc]
    """Least squares with `alpha`·‖slopes‖² added to the loss, exact and rounded once.

    The parameters are scikit-learn's. Those that choose or tune its solver have no effect.
    """

    n_iter_: IndexArray
    solver_: str

    if TYPE_CHECKING:

        def __init__(
            self,
            alpha: float | FloatArray = 1.0,
            *,
            fit_intercept: bool = True,
            copy_X: bool = True,
            max_iter: int | None = None,
            tol: float = 1e-4,
            solver: str = "auto",
            positive: bool = False,
            random_state: Seed = None,
        ) -> None: ...

    def fit(
        self,
        X: TableLike,
        y: ColumnLike | TableLike,
        sample_weight: ColumnLike | float | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X, y, sample_weight
            As in scikit-learn. y may have several columns, and `alpha` an entry for each.

        Returns
        -------
        self
        """
        self._validate_params()
        if self.positive:
            raise unsupported("positive", True, "only LinearRegression can keep slopes positive")
        table, given = self._to_fit(X, y)
        targets, ridges = exactly(y, given), np.ravel(self.alpha).tolist()
        if len(ridges) not in (1, len(targets)):
            raise InputError(f"alpha has {len(ridges)} entries, but y has {len(targets)} columns")
        self._is_vector, self.solver_ = given.ndim == 1, "exact"
        self.n_iter_ = np.ones(len(targets), dtype=np.intp)
        weights = row_weights(sample_weight, table.n_rows)
        self._fit_each(table, targets, weights, ridges * (len(targets) // len(ridges)))
        return self

    def _coefficients(self) -> tuple[FloatArray, float | FloatArray]:
        coef, intercept = super()._coefficients()
        return coef.ravel() if len(self.models_) == 1 else coef, intercept


def _tiny_columns(table: Table, weights: Numbers | None) -> set[int]:
    """The columns that may be all rounding, such as a last principal component."""
    X = floats_of(table) if table.matrix is None else table.matrix
    X = X if weights is None else X[weights.rounded() > 0]
    highest, lowest = X.max(axis=0), X.min(axis=0)
    with np.errstate(over="ignore"):
        spread = (highest - lowest).max()
    noise = set()
    for j, (column, size) in enumerate(
        zip(table.columns, np.maximum(highest, -lowest), strict=True)
    ):
        if not isinstance(column, Levels) and column.source in NOISE_LIMITS:
            share, limit = NOISE_LIMITS[column.source]
            if 0 < size < min(share * spread, limit):
                noise.add(j)
    return noise


def _needed(fit: LinearFit) -> set[int]:
    """The columns on which the target clearly depends. Dropping one adds t²/df of the RSS."""
    summary = fit.summary()
    least = NEEDED_SHARE / (1 - NEEDED_SHARE) * summary.df
    rows = enumerate(summary.rows[fit.has_intercept :])
    return {j for j, row in rows if row.p_value < NEEDED_P_VALUE and row.t * row.t >= least}
