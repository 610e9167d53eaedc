"""`LinearRegression` and `Ridge`, over `fit_linear`."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_matrix
from sklearn import linear_model
from sklearn.utils import Tags

from reference.data.columns import Floats, Levels, Numbers, Table
from reference.data.inputs import ColumnLike, TableLike
from reference.data.sparse import SparseTable
from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray
from reference.linear import MAX_TERMS, CollinearityWarning, LinearFit
from reference.linear.statistics.report import rounded_away
from reference.linear.targets import (
    CHUNK_CELLS,
    MAX_CELLS,
    chunks,
    fit_positive,
    fit_targets,
    predict_targets,
    with_zeros,
)
from reference.sklearn.base import (
    Estimator,
    Seed,
    exactly,
    floats_of,
    row_weights,
    unsupported,
)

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
            map(np.array_equal, self._fitted, (self.coef_, self.intercept_))
        ):
            return np.asarray(super().predict(X))
        table = self._to_predict(X)
        parts = [predict_targets(fits, with_zeros(table, aside)) for fits, aside in self._groups]
        return parts[0][:, 0] if self.coef_.ndim == 1 else np.hstack(parts)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.array_api_support = False
        return tags

    def _table(self, X: object, floats: FloatArray | csr_matrix) -> Table:
        """X exactly. A large sparse matrix is made dense in chunks, unless its fit keeps it."""
        n_rows, width = floats.shape
        most = MAX_CELLS if n_rows <= MAX_TERMS < width else CHUNK_CELLS
        if isinstance(floats, np.ndarray) or n_rows * width <= most:
            return super()._table(X, floats)
        first = super()._table(X, floats[:1])
        return SparseTable.of(floats, first.names, first.named, first.source)

    def _given(
        self, X: object, y: object, sample_weight: object
    ) -> tuple[Table, list[Numbers], Numbers | None]:
        """The checked table, each column of y, and the weights."""
        table, target = self._to_fit(X, y)
        self._is_vector = target.ndim == 1
        return table, exactly(y, target), row_weights(sample_weight, len(target))

    def _fit_each(
        self,
        table: Table,
        targets: list[Numbers],
        weights: Numbers | None,
        ridges: Sequence[float],
    ) -> None:
        """A column that is set aside is replaced by zeros, and so gets the coefficient 0.

        The targets are fitted as one group, unless they may differ in such columns or the ridge.
        """
        tiny = set() if all(ridges) else _tiny_columns(table, weights)
        intercept, noise = bool(self.fit_intercept), set[int]()
        size = 1 if tiny or self.positive or len({*ridges}) > 1 else len(targets)
        self._groups: list[tuple[list[LinearFit], set[int]]] = []
        for start in range(0, len(targets), size):
            group = targets[start : start + size]
            own = tiny and tiny - _needed(table, group[0], weights, intercept)
            X, noise = with_zeros(table, own), noise | own
            if self.positive:
                guess = (
                    set()
                    if isinstance(X, SparseTable)
                    else _likely_zero(X, group[0], weights, intercept)
                )
                fit, held = fit_positive(X, group[0], weights, intercept, guess)
                self._groups.append(([fit], own | held))
            else:
                self._groups.append((fit_targets(X, group, weights, intercept, ridges[start]), own))
        fits = [fit for together, _ in self._groups for fit in together]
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
        self._fitted = self._coefficients()
        self.coef_, self.intercept_ = deepcopy(self._fitted)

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
        table, targets, weights = self._given(X, y, sample_weight)
        if not self.positive and getattr(self, "tol", 0) > _USUAL_TOL:
            self._require_no_cut(table, weights)
        self._fit_each(table, targets, weights, [0] * len(targets))
        self.rank_ = self.models_[0].rank - bool(self.fit_intercept)
        return self

    def _require_no_cut(self, table: Table, weights: Numbers | None) -> None:
        """scikit-learn drops the singular values below `tol` times the largest."""
        zeros, noise = Floats(np.zeros(table.n_rows)), _tiny_columns(table, weights)
        (fit,) = fit_targets(with_zeros(table, noise), [zeros], weights, bool(self.fit_intercept))
        rank = np.linalg.matrix_rank(
            _centred(floats_of(table), weights, self.fit_intercept), rtol=self.tol
        )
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
        table, targets, weights = self._given(X, y, sample_weight)
        if len(ridges := np.ravel(self.alpha).tolist()) not in (1, len(targets)):
            raise InputError(f"alpha has {len(ridges)} entries, but y has {len(targets)} columns")
        self.solver_ = "exact"
        self.n_iter_ = np.ones(len(targets), dtype=np.intp)
        self._fit_each(table, targets, weights, ridges * (len(targets) // len(ridges)))
        return self

    def _coefficients(self) -> tuple[FloatArray, float | FloatArray]:
        coef, intercept = super()._coefficients()
        return coef.ravel() if len(self.models_) == 1 else coef, intercept


def _tiny_columns(table: Table, weights: Numbers | None) -> set[int]:
    """The columns that may be all rounding, such as a last principal component."""
    highest, lowest = np.full((2, len(table.names)), [[-np.inf], [np.inf]])
    for rows, part in chunks(table):
        X = floats_of(part)
        X = X if weights is None else X[weights.take(rows).rounded() > 0]
        highest = np.maximum(highest, X.max(axis=0, initial=-np.inf))
        lowest = np.minimum(lowest, X.min(axis=0, initial=np.inf))
    with np.errstate(over="ignore"):
        spread = (highest - lowest).max()
    sizes, noise = np.maximum(highest, -lowest), set()
    for j in np.flatnonzero((sizes > 0) & (sizes < NOISE_LIMITS["float32"][1])).tolist():
        if not isinstance(column := part.columns[j], Levels) and column.source in NOISE_LIMITS:
            share, limit = NOISE_LIMITS[column.source]
            if sizes[j] < min(share * spread, limit):
                noise.add(j)
    return noise


def _centred(X: FloatArray, weights: Numbers | None, intercept: bool) -> FloatArray:
    """The columns in floats, such that a fit to them needs neither weights nor an intercept."""
    w = np.ones(len(X)) if weights is None else weights.rounded()
    return np.asarray((X - w @ X / w.sum() * intercept) * np.sqrt(w)[:, None])


def _likely_zero(table: Table, y: Numbers, weights: Numbers | None, intercept: bool) -> set[int]:
    """The columns whose slopes SciPy holds at zero. This bears on speed alone."""
    with suppress(RuntimeError, ValueError), np.errstate(all="ignore"):
        Z = _centred(np.column_stack([floats_of(table), y.rounded()]), weights, intercept)
        return {*np.flatnonzero(nnls(Z[:, :-1], Z[:, -1])[0] == 0).tolist()}
    return set()


def _needed(table: Table, y: Numbers, weights: Numbers | None, intercept: bool) -> set[int]:
    """The columns on which the target clearly depends. Dropping one adds t²/df of the RSS."""
    if table.n_rows <= len(table.names):
        return set()
    (fit,) = fit_targets(table, [y], weights, intercept)
    summary = fit.summary()
    least = NEEDED_SHARE / (1 - NEEDED_SHARE) * summary.df
    rows = enumerate(summary.rows[fit.has_intercept :])
    return {j for j, row in rows if row.p_value < NEEDED_P_VALUE and row.t * row.t >= least}
