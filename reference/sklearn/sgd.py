"""`SGDRegressor`: `fit_sgd`, or the same step under a schedule of scikit-learn's."""

import math
import warnings
from dataclasses import replace
from typing import Literal, Self, TypeAlias

import numpy as np
from sklearn import linear_model
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state

from reference.data.columns import Numbers, Table
from reference.data.inputs import ColumnLike, TableLike
from reference.exact.integers import FloatArray
from reference.formulas.least_squares import gradient, loss
from reference.linear import ConvergenceError, Descent, Design, Epoch, fit_sgd
from reference.sklearn.base import Estimator, Seed, exactly, floats_of, unsupported
from reference.sklearn.schedule import epochs

Auto: TypeAlias = Literal["auto"]

_AUTOMATIC: dict[str, list[object]] = {
    **{name: ["auto"] for name in ("learning_rate", "eta0", "power_t", "tol", "n_iter_no_change")},
    "penalty": ["auto", None],
    "alpha": ["auto", 0],
    "shuffle": ["auto", False],
    "warm_start": [False],
}
"""The values that are true of `fit_sgd`. Any other asks for scikit-learn's algorithm."""

_SUPPORTED: dict[str, list[object]] = {
    "loss": ["squared_error"],
    "penalty": ["l2", None],
    "learning_rate": ["constant", "invscaling", "adaptive"],
    "verbose": [0],
    "average": [False],
    "early_stopping": [False],
}

_SETBACK = 100
"""A sound descent may leave a small batch worse than it found it, but not this many times."""


class SGDRegressor(RegressorMixin, Estimator):  # type: ignore[misc]
    """Least squares by stochastic gradient descent.

    By default this is `fit_sgd`, which needs no scaling and stops within 0.1% of the least squared
    error. Ask for a step, stopping rule, penalty, shuffle or warm start, and it follows
    scikit-learn's algorithm instead, with scikit-learn's default for whatever is still "auto".

    Parameters
    ----------
    penalty : {"l2", None, "auto"}
        Whether each step also shrinks the slopes.
    alpha : float or "auto"
        The strength of that penalty.
    fit_intercept : bool, default True
        Whether to fit a constant.
    max_iter : int or "auto"
        The most epochs.
    tol, n_iter_no_change : float and int, or "auto"
        Stop after so many epochs in a row that each gain less than `tol`. None never stops.
    shuffle : bool or "auto"
        Whether each epoch takes the rows in a new order.
    random_state : int, RandomState or None
        The seed of that order, or of `fit_sgd`'s start.
    learning_rate : {"constant", "invscaling", "adaptive", "auto"}
        Step t is `eta0`, or `eta0`/t^`power_t`, or `eta0` divided by 5 at each stall.
    eta0, power_t : float or "auto"
        The constants of that schedule.
    warm_start : bool, default False
        Whether `fit` starts from the last coefficients.
    loss, verbose, average, early_stopping, validation_fraction, l1_ratio, epsilon
        scikit-learn's. The first four must keep their defaults, and the others have no effect.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The slopes, and the intercept as an array of one.
    n_iter_, t_ : int and float
        The epochs of the last fit, and one more than the steps so far.
    model_ : Descent
        The descent, with its trace.
    """

    coef_: FloatArray
    intercept_: FloatArray
    n_iter_: int
    t_: float
    model_: Descent

    def __init__(
        self,
        loss: Literal["squared_error"] = "squared_error",
        *,
        penalty: Literal["l2"] | Auto | None = "auto",
        alpha: float | Auto = "auto",
        fit_intercept: bool = True,
        max_iter: int | Auto = "auto",
        tol: float | Auto | None = "auto",
        shuffle: bool | Auto = "auto",
        random_state: Seed = None,
        learning_rate: Literal["constant", "invscaling", "adaptive"] | Auto = "auto",
        eta0: float | Auto = "auto",
        power_t: float | Auto = "auto",
        n_iter_no_change: int | Auto = "auto",
        warm_start: bool = False,
        verbose: Literal[0] = 0,
        average: Literal[False] = False,
        early_stopping: Literal[False] = False,
        validation_fraction: float = 0.1,
        l1_ratio: float = 0.15,
        epsilon: float = 0.1,
    ) -> None:
        self.loss, self.penalty, self.alpha = loss, penalty, alpha
        self.fit_intercept, self.max_iter, self.tol = fit_intercept, max_iter, tol
        self.shuffle, self.random_state, self.warm_start = shuffle, random_state, warm_start
        self.learning_rate, self.eta0, self.power_t = learning_rate, eta0, power_t
        self.n_iter_no_change, self.verbose, self.average = n_iter_no_change, verbose, average
        self.early_stopping, self.validation_fraction = early_stopping, validation_fraction
        self.l1_ratio, self.epsilon = l1_ratio, epsilon

    def fit(self, X: TableLike, y: ColumnLike) -> Self:
        """Descend. This warns if the epochs run out, and raises `ConvergenceError` on divergence.

        Parameters
        ----------
        X : table
            The features.
        y : column
            The target.

        Returns
        -------
        self
        """
        rule = self._rule()
        resumes = rule.warm_start and hasattr(self, "model_")
        table, target = self._to_fit(X, y, reset=not resumes)
        column, self.t_ = exactly(y, target)[0], 1.0
        if all(getattr(self, name) in values for name, values in _AUTOMATIC.items()):
            descent, converged = self._automatic(table, column)
        else:
            descent, converged = self._scheduled(rule, table, column, resumes)
        self._keep(descent, table.n_rows)
        if not converged:
            message = f"SGD did not converge in {self.n_iter_:,} epochs"
            warnings.warn(f"{message}; raise max_iter", ConvergenceWarning, 2)
        return self

    def partial_fit(self, X: TableLike, y: ColumnLike) -> Self:
        """Take one more epoch, on these rows, under scikit-learn's schedule.

        Parameters
        ----------
        X : table
            The features.
        y : column
            The target.

        Returns
        -------
        self
        """
        rule, resumes = self._rule().set_params(max_iter=1), hasattr(self, "model_")
        table, target = self._to_fit(X, y, reset=not resumes)
        self.t_ = self.t_ if resumes else 1.0
        self._keep(self._scheduled(rule, table, exactly(y, target)[0], resumes)[0], table.n_rows)
        return self

    def predict(self, X: TableLike) -> FloatArray:
        """Predict from `intercept_` and `coef_`.

        Parameters
        ----------
        X : table
            New rows, with the columns that were fitted.

        Returns
        -------
        ndarray
            The intercept plus X·coef for each row, rounded once.
        """
        table = self._to_predict(X)
        return replace(self.model_, last=tuple(self._current().tolist())).predict(table)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _rule(self) -> linear_model.SGDRegressor:
        """The parameters, completed and checked by scikit-learn's own class."""
        rule = linear_model.SGDRegressor(
            **{k: x for k, x in self.get_params().items() if x != "auto"}
        )
        rule._validate_params()
        for name, allowed in _SUPPORTED.items():
            if (value := getattr(rule, name)) not in allowed:
                raise unsupported(name, value, f"use {' or '.join(map(repr, allowed))}")
        if not rule.eta0:
            raise unsupported("eta0", rule.eta0, "the step must be positive")
        return rule

    def _automatic(self, table: Table, y: Numbers) -> tuple[Descent, bool]:
        state, most = self.random_state, None if self.max_iter == "auto" else self.max_iter
        seed = 0 if state is None else check_random_state(state).randint(2**31 - 1)
        try:
            found = fit_sgd(table, y, intercept=self.fit_intercept, max_epochs=most, seed=seed)
        except ConvergenceError as error:
            if error.descent is None:
                raise
            return error.descent, False
        return found, True

    def _scheduled(
        self, rule: linear_model.SGDRegressor, table: Table, target: Numbers, resumes: bool
    ) -> tuple[Descent, bool]:
        first = int(self.fit_intercept)
        X, y = np.hstack([np.ones((table.n_rows, first)), floats_of(table)]), target.rounded()
        start = self._current() if resumes else np.zeros(X.shape[1])
        trace: list[Epoch] = []
        with np.errstate(all="ignore"):
            for epoch, (coef, step, stops) in enumerate(epochs(rule, X, y, start, self.t_)):
                slope = math.hypot(*gradient(X, y, coef))
                trace.append(Epoch(epoch, float(loss(X, y, coef)), slope, step))
                if stops or epoch == rule.max_iter or not math.isfinite(trace[-1].loss):
                    break
            bound = _SETBACK * max(trace[0].loss, float(y @ y))
            if trace[-1].loss > bound or not math.isfinite(trace[-1].loss):
                raise ConvergenceError(
                    f"SGD diverged: with eta0={rule.eta0}, the squared error went from "
                    f"{trace[0].loss:.6g} to {trace[-1].loss:.6g}. Scale the columns, lower "
                    "eta0, or leave the schedule's parameters at 'auto'",
                    tuple(trace),
                )
        descent = Descent(Design(table.schema), bool(first), tuple(coef.tolist()), tuple(trace))
        return descent, stops or rule.tol is None

    def _current(self) -> FloatArray:
        """β, from the attributes, which the caller may have set."""
        return np.append(self.intercept_ if self.model_.has_intercept else [], self.coef_)

    def _keep(self, descent: Descent, n_rows: int) -> None:
        self.model_, self.n_iter_ = descent, descent.trace[-1].epoch
        self.coef_, self.intercept_ = descent.coef.copy(), np.array([descent.intercept])
        self.t_ += self.n_iter_ * n_rows
