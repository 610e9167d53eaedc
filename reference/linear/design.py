"""The checked rows that a linear model is fitted to or asked about, and their design matrix."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from reference.data.columns import Column, Floats, Levels, Numbers, Rationals, Rows, Schema, Table
from reference.data.inputs import (
    Data,
    as_fitted,
    as_labels,
    as_numbers,
    as_weights,
    require_complete,
)
from reference.data.levels import recoded, require_known, with_levels
from reference.data.pairing import paired
from reference.errors import InputError
from reference.exact.integers import PRECISION, Mask, magnitude
from reference.exact.rational import fraction
from reference.linear.terms import INTERCEPT, MAX_DEGREE, MAX_TERMS, Design, Effect, Term

__all__ = [
    "INTERCEPT",
    "MAX_DEGREE",
    "MAX_POWER_BITS",
    "MAX_TERMS",
    "Design",
    "Effect",
    "Observations",
    "Term",
    "to_evaluate",
    "to_fit",
    "to_predict",
]

MAX_POWER_BITS = 50_000
"""Of a term's numerators or denominator: any column at degree 1, and any floats up to 23."""

_FIRST_ROWS = 1_000
"""So many rows nearly always show that a column has more values than the degree."""


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows with no missing cell, no unknown level and no weight of zero."""

    design: Design
    table: Table
    """The cells of `design.variables`."""
    target: Numbers
    weights: Numbers | None = None
    clusters: Levels | None = None
    kept: Mask | None = None
    """Which of the user's rows these are, if some were left out."""

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, rows: Rows) -> "Observations":
        weights = None if self.weights is None else self.weights.take(rows)
        clusters = None if self.clusters is None else self.clusters.take(rows)
        table, target = self.table.take(rows), self.target.take(rows)
        return Observations(self.design, table, target, weights, clusters)

    def column(self, index: int) -> Numbers:
        """A column of the design matrix Z = [1, terms, y], exactly."""
        if index == self.design.width - 1:
            return self.target
        complete = np.zeros(len(self), dtype=bool)
        if index == 0:
            return Rationals(np.ones(len(self), dtype=np.int64), 1, complete)
        term = self.design.terms[index - 1]
        if isinstance(variable := self.table.columns[term.feature], Levels):
            return Rationals((variable.codes == term.code).astype(np.int64), 1, complete)
        if term.power == 1:
            return variable
        base = variable.exact()
        powers = base.numerators.astype(object) ** term.power
        return Rationals(powers, base.denominator**term.power, complete)


def to_fit(
    table: Table,
    y: Data,
    weights: Data = None,
    *,
    clusters: Data = None,
    degree: int = 1,
    decimals: bool = False,
    drop_missing: bool | None = None,
) -> Observations:
    """The rows that count in a fit. Levels that none of them has are left out.

    The arguments are `paired` already. `drop_missing` is None when the user has no such option.
    """
    rows = _complete(table, y, weights, clusters, decimals, drop_missing)
    table, schema = _with_seen_levels(rows.table)
    _check_powers(table, degree)
    design = Design(schema, degree, decimals, _few_values(table, degree))
    return replace(rows, design=design, table=table)


def to_evaluate(
    design: Design,
    X: Data,
    y: Data,
    weights: Data = None,
    clusters: Data = None,
    drop_missing: bool | None = None,
) -> Observations:
    """Rows with their targets, for a fitted design. They are left out or refused as in a fit."""
    X, y, weights, clusters = paired(X, y=y, weights=weights, clusters=clusters)
    table = as_fitted(X, design.schema, decimals=design.decimals)
    rows = _complete(table, y, weights, clusters, design.decimals, drop_missing)
    return replace(rows, design=design, table=_variables(design, rows.table))


def to_predict(design: Design, X: Data) -> Observations:
    """New rows for a fitted design, with a target of zero."""
    table = as_fitted(X, design.schema, decimals=design.decimals)
    for place, column in _maybe_missing(table):
        require_complete(column, place)
    zeros = Floats(np.broadcast_to(0.0, table.n_rows))
    return Observations(design, _variables(design, table), zeros)


def _complete(
    table: Table, y: Data, weights: Data, clusters: Data, decimals: bool, drop_missing: bool | None
) -> Observations:
    """The rows of positive weight that have no gap, under a design that is still to be chosen."""
    n_rows = table.n_rows
    target = as_numbers(y, "y", n_rows, decimals=decimals)
    counts = None if weights is None else as_weights(weights, n_rows, decimals=decimals)
    groups = None if clusters is None else as_labels(clusters, "clusters", n_rows)
    keep = np.ones(n_rows, dtype=bool)
    if counts is not None:
        keep = (counts.values if isinstance(counts, Floats) else counts.numerators) != 0
    advice = "" if drop_missing is None else "; drop_missing=True leaves out such rows"
    for place, column in [*_maybe_missing(table), ("y", target), ("clusters", groups)]:
        if column is not None and drop_missing:
            keep &= ~column.missing
        elif column is not None:
            require_complete(column, place, advice, among=keep)
    rows = Observations(Design(Schema((), named=False)), table, target, counts, groups)
    return rows if keep.all() else replace(rows.take(keep), kept=keep)


def _variables(design: Design, table: Table) -> Table:
    require_known(table, design.schema)
    _check_powers(table, design.degree)
    return design.built(table)


def _with_seen_levels(table: Table) -> tuple[Table, Schema]:
    """The table and its schema with only the levels that some row has, in their declared order."""
    columns, features = list(table.columns), list(table.schema.features)
    for index, column in enumerate(columns):
        if isinstance(column, Levels):
            seen, order = column.compacted(), column.levels if column.ordered else column.categories
            feature = replace(features[index], levels=seen.levels)
            if order:
                feature = with_levels(replace(feature, orders=frozenset([order])), seen.levels)
                seen = recoded(seen, feature.levels, column.ordered)
            columns[index], features[index] = seen, feature
    return replace(table, columns=tuple(columns)), Schema(tuple(features), table.named)


def _few_values(table: Table, degree: int) -> frozenset[tuple[str, frozenset[Fraction]]]:
    found = []
    for name, column in zip(table.names, table.columns, strict=True):
        if degree > 1 and not isinstance(column, Levels):
            cells = column.values if isinstance(column, Floats) else column.numerators
            if len(np.unique(cells[:_FIRST_ROWS])) <= degree:
                rows = np.unique(cells, return_index=True)[1]
                if len(rows) <= degree:
                    values = column.take(rows).exact().rationals()
                    found.append((name, frozenset(map(fraction, values))))
    return frozenset(found)


def _check_powers(table: Table, degree: int) -> None:
    for index, column in enumerate(table.columns if degree > 1 else ()):
        if not isinstance(column, Levels) and _bits(column) * degree > MAX_POWER_BITS:
            raise InputError(
                f"at degree {degree}, the exact powers of {table.place(index)} are past the limit "
                f"of {MAX_POWER_BITS:,} bits"
            )


def _bits(column: Numbers) -> int:
    """How long the column's numerators and their common denominator can be."""
    if isinstance(column, Floats):
        exponents = np.frexp(column.values)[1]
        return int(exponents.max(initial=0) + PRECISION - exponents.min(initial=0))
    return max(column.denominator, magnitude(column.numerators)).bit_length()


def _maybe_missing(table: Table) -> list[tuple[str, Column]]:
    """The columns to search for gaps, with their places. One pass clears a whole array."""
    if table.matrix is not None and not table.has_gaps():
        return []
    return [(table.place(index), column) for index, column in enumerate(table.columns)]
