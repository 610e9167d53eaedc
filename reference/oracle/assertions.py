"""Assertions for pytest, on a run or on one fitted model."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from reference.data.inputs import ColumnLike, TableLike
from reference.data.options import choice
from reference.errors import InputError
from reference.linear.statistics.covariance import Errors
from reference.oracle.conventions import Conventions, Precision, declared
from reference.oracle.judges import judge_with_hint
from reference.oracle.protocol import FIGURES, Message, Request, tree_model
from reference.oracle.report import as_text, unknown_fields
from reference.oracle.results import Report
from reference.oracle.user_data import linear_model, linear_terms, make_request
from reference.oracle.verdicts import Judgement
from reference.plain.options.tree_problem import Criterion

__tracebackhide__ = True  # pytest then shows a failure at the caller's own line

_FITTED_CRITERIA = {"log_loss": "entropy", "friedman_mse": "squared_error"}  # the same best splits
_UNJUDGED = {
    "max_features": None,
    "max_leaf_nodes": None,
    "class_weight": None,
    "monotonic_cst": None,
    "min_weight_fraction_leaf": 0,
    "splitter": "best",
    "positive": False,
}
"""scikit-learn's parameters that define another problem, unless they have these values."""


def assert_passes(report: Report) -> None:
    """Fail with the report's text unless the run passed.

    Parameters
    ----------
    report : Report
        What `check` returned.
    """
    if not report.passed:
        raise AssertionError(as_text(report))


def assert_linear(
    X: TableLike,
    y: ColumnLike,
    coef: ArrayLike,
    intercept: float | None = None,
    *,
    weights: ColumnLike | None = None,
    ridge: float = 0.0,
    errors: Errors = "classical",
    clusters: ColumnLike | None = None,
    lags: int | None = None,
    level: float = 0.95,
    conventions: Conventions | str | None = None,
    allow_unstable: bool = False,
    **figures: ArrayLike,
) -> Judgement:
    """Assert that the coefficients are the least-squares solution.

    Parameters
    ----------
    X, y
        The rows that were fitted, and their targets.
    coef : array
        One coefficient for each column, or for each of its levels after the first. Unless
        conventions are given, float32 coefficients are judged as a fit in float32.
    intercept : float, optional
        The fitted constant. None means that the model has none.
    weights : optional
        The weight of each row.
    ridge : float
        The penalty on the squared slopes.
    errors : str
        The kind of standard errors: "classical", "HC0" to "HC3", "cluster" or "HAC".
    clusters : optional
        Each row's cluster, for clustered errors.
    lags : int, optional
        The number of lags, for HAC errors.
    level : float
        The confidence level of any intervals.
    conventions : Conventions or str, optional
        What the subject is known to do, or the name of a preset such as "sklearn".
    allow_unstable : bool
        Whether to accept errors as large as those of a known unstable formula.
    **figures
        Further fields of a reply to be judged, such as `standard_errors` or `r_squared`.

    Returns
    -------
    Judgement
        The verdict, if it is a pass. Otherwise an AssertionError explains it.

    Examples
    --------
    >>> assert_linear([[0], [1], [2]], [1, 3, 5], [2.0], 1.0).verdict
    'exact'
    """
    for name in figures:
        choice("a figure's name", name, FIGURES)
    params = {
        "intercept": intercept is not None,
        "ridge": ridge,
        "errors": errors,
        "clusters": clusters,
        "lags": lags,
    }
    X, y = linear_terms(X, y, intercept is not None)
    request = make_request(linear_model(params), X, y, weights, params)
    if conventions is None:
        conventions = declared(precision=_precision(coef))
    reply = {"coef": coef, "intercept": intercept, "level": level, **figures}
    return _asserted(request, reply, conventions, allow_unstable)


def assert_tree(
    X: TableLike,
    y: ColumnLike,
    nodes: Sequence[Mapping[str, object]] | None = None,
    *,
    predictions: ArrayLike | None = None,
    criterion: Criterion = "squared_error",
    weights: ColumnLike | None = None,
    max_depth: int | None = None,
    min_samples_split: int = 2,
    min_samples_leaf: int = 1,
    nominal: Collection[int] = (),
    conventions: Conventions | str | None = None,
    allow_unstable: bool = False,
) -> Judgement:
    """Assert that the nodes, or the predictions for X, are those of an optimal tree.

    Parameters
    ----------
    X, y
        The rows that were fitted, and their targets.
    nodes : list of dict, optional
        The tree in the protocol's form, with its root first.
    predictions : array, optional
        What the tree predicts for X.
    criterion : str
        What the splits lower. "gini", "entropy" and "twoing" make y classes.
    weights : optional
        The weight of each row.
    max_depth, min_samples_split, min_samples_leaf : int
        The limits under which the tree was grown, as in scikit-learn.
    nominal : list of int
        The columns whose whole numbers are levels with no order. A frame's columns of text are
        nominal anyway, with their levels numbered in sorted order.
    conventions : Conventions or str, optional
        What the subject is known to do, or the name of a preset such as "sklearn".
    allow_unstable : bool
        Whether to accept errors as large as those of a known unstable formula.

    Returns
    -------
    Judgement
        The verdict, if it is a pass. Otherwise an AssertionError explains it.

    Examples
    --------
    >>> root = {"feature": 0, "threshold": 1.5, "left": 1, "right": 2}
    >>> assert_tree([[0], [1], [2]], [0, 0, 9], [root, {"value": 0}, {"value": 9}]).verdict
    'exact'
    """
    params = {
        "criterion": criterion,
        "max_depth": max_depth,
        "min_samples_split": min_samples_split,
        "min_samples_leaf": min_samples_leaf,
    }
    request = make_request(tree_model(criterion), X, y, weights, params, nominal)
    reply = {"nodes": nodes, "predictions": predictions}
    if conventions is None and not request.classifies:
        conventions = declared(precision=_precision(predictions))
    return _asserted(request, reply, conventions, allow_unstable)


class _Predictor(Protocol):
    @property
    def predict(self) -> Callable[..., ArrayLike]: ...


def assert_estimator(
    estimator: _Predictor,
    X: TableLike,
    y: ColumnLike,
    *,
    weights: ColumnLike | None = None,
    conventions: Conventions | str | None = None,
    allow_unstable: bool = False,
) -> Judgement:
    """Assert that an estimator in scikit-learn's style is rightly fitted to these rows.

    It is judged by `coef_` and `intercept_`, or by `tree_`, or else as a tree by its predictions.
    scikit-learn's own estimators are taken to follow its conventions, and one that answers in
    float32 to compute in it, unless conventions are given.

    Parameters
    ----------
    estimator
        The fitted estimator. Its parameters are read from its attributes.
    X, y
        The rows that were fitted, and their targets.
    weights : optional
        The weight of each row.
    conventions : Conventions or str, optional
        What the subject is known to do, or the name of a preset such as "sklearn".
    allow_unstable : bool
        Whether to accept errors as large as those of a known unstable formula.

    Returns
    -------
    Judgement
        The verdict, if it is a pass. Otherwise an AssertionError explains it.
    """
    settings = vars(estimator)
    for name, usual in _UNJUDGED.items():
        if (value := settings.get(name, usual)) is not usual and (usual is None or value != usual):
            raise InputError(f"the oracle judges only {name}={usual!r}, not {value!r}")
    predictions = np.asarray(estimator.predict(X))
    classes = getattr(estimator, "classes_", None)
    if conventions is None:
        preset = "sklearn" if type(estimator).__module__.startswith("sklearn.") else None
        computed = getattr(estimator, "coef_", predictions if classes is None else None)
        conventions = declared(preset, precision=_precision(computed))
    if hasattr(estimator, "coef_"):
        params = {"intercept": settings.get("fit_intercept", True)}
        if "Ridge" in type(estimator).__name__:  # Elsewhere `alpha` is another kind of penalty.
            params["ridge"] = settings.get("alpha_", settings.get("alpha"))
        request = make_request(linear_model(params), X, y, weights, params)
        reply: Message = {
            "coef": np.ravel(estimator.coef_),
            "intercept": np.ravel(getattr(estimator, "intercept_", 0.0))[0],
            "predictions": predictions.ravel(),
        }
        return _asserted(request, reply, conventions, allow_unstable)
    criterion = settings.get("criterion", "squared_error" if classes is None else "gini")
    params = settings | {"criterion": _FITTED_CRITERIA.get(criterion, criterion)}
    for name, fewest in (("min_samples_split", 2), ("min_samples_leaf", 1)):
        if isinstance(share := params.get(name), float):
            params[name] = max(fewest, math.ceil(share * len(predictions)))
    if classes is not None:
        codes = {label: code for code, label in enumerate(np.asarray(classes).tolist())}
        y, predictions = (
            np.array([codes.get(c, -1) for c in np.ravel(v).tolist()])
            for v in (np.asarray(y), predictions)
        )
    request = make_request(tree_model(params["criterion"]), X, y, weights, params)
    # Neither of these leaves a leaf where one split would gain more, for each unit of weight.
    if least := max(settings.get("ccp_alpha", 0), settings.get("min_impurity_decrease", 0)):
        least *= 2 if request.params.criterion == "poisson" else 1  # Theirs is half the deviance.
        conventions = declared(
            conventions, min_gain=least * sum(request.weights or [len(request.y)])
        )
    reply = {
        "nodes": sklearn_nodes(getattr(estimator, "tree_", None), classes is not None),
        "predictions": predictions,
        "importances": getattr(estimator, "feature_importances_", None),
    }
    if classes is not None and hasattr(estimator, "predict_proba"):
        reply["probabilities"] = np.asarray(estimator.predict_proba(X))
    return _asserted(request, reply, conventions, allow_unstable)


def sklearn_nodes(tree: Any, classifies: bool) -> list[Message] | None:
    """scikit-learn's arrays of nodes, in the protocol's form."""
    if not hasattr(tree, "children_left"):
        return None
    values = tree.value[:, 0].argmax(axis=1) if classifies else tree.value[:, 0, 0]
    arrays = (tree.feature, tree.threshold, tree.children_left, tree.children_right, values)
    rows = zip(*(array.tolist() for array in arrays), strict=True)
    return [
        {"value": value}
        if left < 0
        else {"feature": feature, "threshold": threshold, "left": left, "right": right}
        for feature, threshold, left, right, value in rows
    ]


def _precision(numbers: object) -> Precision:
    """The floats that an answer comes in. A ragged one is left for the judge to refuse."""
    try:
        return "float32" if np.asarray(numbers).dtype == np.float32 else "float64"
    except ValueError:
        return "float64"


def _asserted(
    request: Request, reply: object, conventions: Conventions | str | None, allow_unstable: bool
) -> Judgement:
    judgement = judge_with_hint(request, reply, declared(conventions))
    if not judgement.passes(allow_unstable):
        lines = [judgement.explanation, *unknown_fields(judgement.ignored)]
        raise AssertionError(f"{judgement.verdict} ({judgement.kind}): " + "\n".join(lines))
    return judgement
