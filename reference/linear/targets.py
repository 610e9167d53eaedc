"""Fits for the estimators, whose columns are all numbers and whose slopes may be held at zero."""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction

import numpy as np

from reference.data.columns import Floats, Numbers, Table
from reference.linear.design import observe
from reference.linear.engine.moments import moments_of
from reference.linear.engine.positive import positive_terms
from reference.linear.fit import LinearFit


def fit_target(
    table: Table,
    y: Numbers,
    weights: Numbers | None,
    intercept: bool,
    *,
    ridge: float = 0,
    positive: bool = False,
) -> tuple[LinearFit, set[int]]:
    """The fit, with no warning, and the columns that it sees as zeros to keep slopes `positive`."""
    fit = LinearFit(moments_of(observe(table, y, weights)), bool(intercept), ridge=Fraction(ridge))
    if not positive:
        return fit, set()
    held = set(range(len(table.columns))) - positive_terms(fit._solution)
    return fit_target(with_zeros(table, held), y, weights, intercept)[0], held


def with_zeros(table: Table, indices: Collection[int]) -> Table:
    """The table with zeros in some columns, which so get the coefficient 0."""
    if not indices:
        return table
    zeros = Floats(np.zeros(table.n_rows))
    columns = (zeros if j in indices else column for j, column in enumerate(table.columns))
    return replace(table, columns=tuple(columns), matrix=None)
