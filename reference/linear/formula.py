"""Fitting a model that is written as a formula."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from reference.data.inputs import Data, Nominal, Ordinal, column_names, per_row
from reference.errors import InputError
from reference.exact.rational import Number
from reference.linear.fit import LinearFit
from reference.linear.fitting import fit_linear
from reference.linear.model_formula.parsing import parse_formula
from reference.linear.statistics.covariance import Errors, NestedLevels


class _Options(TypedDict, total=False):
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
    data: Data,
    weights: Data = None,
    *,
    clusters: Data = None,
    names: Sequence[str] | None = None,
    **options: Unpack[_Options],
) -> LinearFit:
    """Least squares for a formula in R's notation, with the options of `fit_linear`.

    `data` is a frame or a dict of columns, in memory or in Dask. `weights` and `clusters` may be
    the names of its columns, which "." then leaves out. It needs the `formula` extra.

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
    return fit_linear(
        data, model, weights, model.intercept, names=names, clusters=clusters, **options
    )
