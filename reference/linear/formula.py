"""Fitting a model that is written as a formula."""

from collections.abc import Sequence
from typing import Any

from reference.data.inputs import Data, column_names
from reference.errors import InputError
from reference.linear.accumulator import fit_linear
from reference.linear.fit import LinearFit
from reference.linear.model_formula.parsing import parse_formula


def fit_formula(
    formula: str,
    data: Data,
    weights: Data = None,
    *,
    clusters: Data = None,
    names: Sequence[str] | None = None,
    **options: Any,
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
    columns = column_names(data, names)
    per_row = {"weights": weights, "clusters": clusters}
    named = {option: name for option, name in per_row.items() if isinstance(name, str)}
    for option, name in named.items():
        if name not in columns or not hasattr(data, "__getitem__") or names is not None:
            raise InputError(f"{option} names the column {name!r}, which the data does not have")
        per_row[option] = data[name]
    model = parse_formula(formula, columns, skip=named.values())
    options |= {option: values for option, values in per_row.items() if values is not None}
    return fit_linear(data, model, intercept=model.intercept, names=names, **options)
