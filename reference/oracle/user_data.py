"""From a user's own data and parameters to a request."""

from collections.abc import Collection, Mapping

import msgspec
import numpy as np

from reference.data import options
from reference.data.columns import Levels, Numbers, Table
from reference.data.inputs import (
    ColumnLike,
    TableLike,
    as_labels,
    as_numbers,
    as_table,
    as_weights,
    require_complete,
)
from reference.errors import InputError
from reference.exact.integers import FloatArray
from reference.linear.design import observe
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.statistics.covariance import ERRORS
from reference.oracle.protocol import LINEAR_MODELS, Model, Params, Request
from reference.plain.options.tree_problem import Criterion


def make_request(
    model: Model,
    X: TableLike,
    y: ColumnLike,
    weights: ColumnLike | None,
    params: Mapping[str, object],
    coded: Collection[int] = (),
) -> Request:
    """The problem in the floats that a subject saw, with every row to be predicted.

    A level, or a class that is not a number, becomes its index in sorted order. The `coded` columns
    have levels that are whole numbers already.
    """
    table = as_table(X)
    if not table.n_rows or not table.columns:
        raise InputError(f"X has no {'columns' if table.n_rows else 'rows'}")
    nominal = tuple(j for j, column in enumerate(table.columns) if is_nominal(column) or j in coded)
    columns = [_floats(column, table.place(j)) for j, column in enumerate(table.columns)]
    if nominal and model in LINEAR_MODELS:
        raise InputError(
            f"{table.place(nominal[0])} holds levels; give the numbers that were fitted"
        )
    for j in (options.whole("a nominal feature", j, 0, len(columns) - 1) for j in coded):
        if (columns[j] % 1).any():
            raise InputError(f"{table.place(j)} is nominal, so its numbers must be whole")
    rows = np.column_stack(columns).tolist()
    checked = msgspec.structs.replace(_checked(model, params, len(rows)), nominal=nominal)
    target = _floats(_target(y, table, model == "classification_tree"), "y").tolist()
    if checked.criterion == "poisson" and (min(target) < 0 or not any(target)):
        raise InputError("under the Poisson criterion y must not be negative, nor all zero")
    given = None if weights is None else _floats(as_weights(weights, len(rows)), "weights").tolist()
    if given and not any(given):
        raise InputError("weights are all zero, which leaves no rows")
    return Request("audit", model, rows, target, given, checked, rows)


def linear_terms(
    X: TableLike, y: ColumnLike | ModelFormula, intercept: bool
) -> tuple[TableLike, ColumnLike]:
    """The columns and the target of the library's own fit, where there are levels or a formula.

    Each level has an indicator. With an intercept, the first level has none.
    """
    if not isinstance(y, ModelFormula) and not any(map(is_nominal, as_table(X).columns)):
        return X, y
    rows = observe(X, y)
    if rows.offset is not None:
        raise InputError("the oracle judges no offset; subtract it from the target")
    columns = rows.design.fitted_columns(intercept)[intercept:]
    names = tuple(map(rows.design.name, columns))
    return Table(tuple(map(rows.column, columns)), names, len(rows)), rows.target


def linear_model(params: Mapping[str, object]) -> Model:
    """The model that these parameters of a least-squares fit describe."""
    robust = params.get("errors", "classical") != "classical"
    if robust and params.get("ridge"):
        raise InputError("a ridge fit has no standard errors to judge, so leave out `errors`")
    return "ridge" if params.get("ridge") else "robust_linear" if robust else "linear"


def is_nominal(column: Numbers | Levels) -> bool:
    return isinstance(column, Levels) and not column.ordered


def _checked(model: Model, params: Mapping[str, object], n_rows: int) -> Params:
    if model in LINEAR_MODELS:
        return _linear(params, n_rows)
    criteria: tuple[Criterion, ...] = ("squared_error", "absolute_error", "poisson")
    if model == "classification_tree":
        criteria = ("gini", "entropy", "twoing")
    depth = params.get("max_depth")
    return Params(
        criterion=options.choice("criterion", params.get("criterion", criteria[0]), criteria),
        max_depth=None if depth is None else options.whole("max_depth", depth, 0),
        min_samples_split=options.whole("min_samples_split", params.get("min_samples_split", 2), 2),
        min_samples_leaf=options.whole("min_samples_leaf", params.get("min_samples_leaf", 1), 1),
    )


def _linear(params: Mapping[str, object], n_rows: int) -> Params:
    errors = options.choice("errors", params.get("errors", "classical"), ERRORS)
    clusters, lags = params.get("clusters"), params.get("lags")
    for name, value, kind in (("clusters", clusters, "cluster"), ("lags", lags, "HAC")):
        if (value is None) == (errors == kind):
            raise InputError(f"give `{name}` when `errors` is {kind!r}, and only then")
    groups = None
    if clusters is not None:
        codes = _floats(as_labels(clusters, "clusters", n_rows), "clusters")
        groups = tuple(codes.astype(int).tolist())
        if len({*groups}) < 2:
            raise InputError("clustered errors need two clusters or more, and all rows are in one")
    return Params(
        intercept=options.flag("intercept", params.get("intercept", True)),
        ridge=float(options.amount("ridge", params.get("ridge", 0))),
        errors=errors,
        clusters=groups,
        lags=None if lags is None else options.whole("lags", lags, 0),
    )


def _target(y: ColumnLike, table: Table, classify: bool) -> Numbers | Levels:
    try:
        return as_numbers(y, "y", table.n_rows)
    except InputError:
        if not classify:
            raise
        return as_labels(y, "y", table.n_rows)


def _floats(column: Numbers | Levels, place: str) -> FloatArray:
    require_complete(column, place, "; the oracle judges complete data only")
    if isinstance(column, Levels):
        return column.codes.astype(np.float64)
    for row in np.flatnonzero(np.isinf(values := column.rounded()))[:1]:
        raise InputError(f"{place}, row {row} is past the range of a float")
    return values
