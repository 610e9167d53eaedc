"""Fitting a model that is written as a formula."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from reference.data.inputs import (
    ColumnLike,
    Nominal,
    Ordinal,
    TableLike,
    as_table,
    column_names,
    per_row,
)
from reference.data.pairing import with_only
from reference.errors import InputError
from reference.exact.rational import Number
from reference.linear.fit import LinearFit
from reference.linear.fitting import fit_linear
from reference.linear.model_formula.learning import columns_to_learn, learned
from reference.linear.model_formula.parsing import parse_formula
from reference.linear.statistics.covariance import Errors, NestedLevels


class FormulaOptions(TypedDict, total=False):
    """The options of `fit_linear` that a formula leaves open."""

    nominal: Nominal
    ordinal: Ordinal | None
    decimals: bool
    drop_missing: bool
    exact_rank: bool
    ridge: Number
    errors: Errors
    lags: int | None
    nested_levels: NestedLevels


def fit_formula(
    formula: str,
    data: TableLike,
    weights: ColumnLike | str | None = None,
    *,
    clusters: ColumnLike | str | None = None,
    names: Sequence[str] | None = None,
    **options: Unpack[FormulaOptions],
) -> LinearFit:
    """Least squares for a formula in R's notation. It needs the `formula` extra.

    Parameters
    ----------
    formula : str
        The target, "~" and the terms, such as "log(wage) ~ educ * region". It is never run as code.
    data : TableLike
        A frame or a dict of columns, in memory or in Dask. Columns that the formula does not use
        may hold anything.
    weights : ColumnLike or str, optional
        A weight for each row, or the name of the column that holds it, which "." then leaves out.
    clusters : ColumnLike or str, optional
        For `errors="cluster"`, a label for each row, or the name of its column.
    names : sequence of str, optional
        The names of the columns, if `data` is an array.
    **options
        Those of `fit_linear`, but for `intercept` and `degree`, which the formula itself states.

    Returns
    -------
    LinearFit
        The fit. It predicts on the target's scale, from a table with the predictors' columns.

    Examples
    --------
    >>> data = {"x": [1, 2, 3, 4], "y": [3, 9, 19, 33]}
    >>> fit = fit_formula("y ~ I(x^2)", data)
    >>> fit.intercept, fit.terms, fit.coef.tolist()
    (1.0, ('I(x^2)',), [2.0])
    >>> fit.predict({"x": [5]}).tolist()
    [51.0]
    """
    for option, spelling in (("intercept", "- 1"), ("degree", "poly(x, 2, raw=TRUE)")):
        if option in options:
            raise InputError(
                f"{option} is no option of fit_formula; write {spelling} in the formula"
            )
    skip = [name for name in (weights, clusters) if isinstance(name, str)]
    weights = per_row(data, "weights", weights, names)
    clusters = per_row(data, "clusters", clusters, names)
    model = parse_formula(formula, column_names(data, names), skip)
    if needed := columns_to_learn(model):
        own = data if names is not None else with_only(data, needed)
        decimals = options.get("decimals", False)
        model = learned(model, as_table(own, names=names, decimals=decimals, only=needed))
    return fit_linear(
        data, model, weights, model.intercept, names=names, clusters=clusters, **options
    )
