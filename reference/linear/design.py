"""The checked rows that a linear model is fitted to or asked about, and their design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from reference.data.columns import (
    Column,
    Feature,
    Floats,
    Levels,
    Numbers,
    Rationals,
    Rows,
    Schema,
    Table,
)
from reference.data.inputs import (
    Data,
    Nominal,
    Ordinal,
    as_fitted,
    as_labels,
    as_numbers,
    as_table,
    as_weights,
    require_complete,
)
from reference.data.levels import recoded, require_known, with_levels
from reference.data.pairing import has_rows, paired
from reference.errors import InputError
from reference.exact.integers import PRECISION, Mask, magnitude
from reference.exact.rational import fraction
from reference.linear.model_formula.coding import FormulaDesign, values_of, with_declared_levels
from reference.linear.model_formula.evaluation import Undefined
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.terms import (
    INTERCEPT,
    MAX_DEGREE,
    MAX_POWER_BITS,
    MAX_TERMS,
    Design,
    Effect,
    Term,
)

__all__ = [
    "INTERCEPT",
    "MAX_DEGREE",
    "MAX_POWER_BITS",
    "MAX_TERMS",
    "Design",
    "Effect",
    "Observations",
    "Term",
    "observe",
    "to_evaluate",
    "to_fit",
    "to_predict",
]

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


def observe(
    X: Data,
    y: Data,
    weights: Data = None,
    clusters: Data = None,
    *,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    degree: int = 1,
    decimals: bool = False,
    drop_missing: bool | None = None,
) -> Observations:
    """The rows that count in a fit, from the user's arguments. y may be a `ModelFormula`."""
    X, y, weights, clusters = paired(X, y=y, weights=weights, clusters=clusters)
    only = y.columns if isinstance(y, ModelFormula) else None
    table = as_table(X, nominal=nominal, ordinal=ordinal, names=names, decimals=decimals, only=only)
    if not isinstance(y, ModelFormula):
        return to_fit(
            table,
            y,
            weights,
            clusters=clusters,
            degree=degree,
            decimals=decimals,
            drop_missing=drop_missing,
        )
    rows = _complete(
        with_declared_levels(y, table), _zeros(table), weights, clusters, decimals, drop_missing
    )
    table, schema = _with_seen_levels(rows.table)
    predictors = replace(schema, features=schema.features[: len(y.predictors)])
    return _with_formula(FormulaDesign(predictors, decimals=decimals, formula=y), rows, table)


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
    y: Data = None,
    weights: Data = None,
    clusters: Data = None,
    drop_missing: bool | None = None,
) -> Observations:
    """Rows with their targets, for a fitted design. They are left out or refused as in a fit.

    With no y, a formula takes its target from X.
    """
    X, y, weights, clusters = paired(X, y=y, weights=weights, clusters=clusters)
    if isinstance(design, FormulaDesign):
        return _evaluate_formula(design, X, y, weights, clusters, drop_missing)
    if y is None:
        raise InputError("y is needed; only a formula's fit finds its target in X")
    table = as_fitted(X, design.schema, decimals=design.decimals)
    rows = _complete(table, y, weights, clusters, design.decimals, drop_missing)
    require_known(table, design.schema, among=rows.kept)
    _check_powers(rows.table, design.degree)
    return replace(rows, design=design)


def to_predict(design: Design, X: Data) -> Observations:
    """New rows for a fitted design, with a target of zero."""
    table = as_fitted(X, design.schema, decimals=design.decimals)
    for place, column in _maybe_missing(table):
        require_complete(column, place)
    require_known(table, design.schema)
    _check_powers(table, design.degree)
    return Observations(design, design.built(table), _zeros(table))


def _zeros(table: Table) -> Floats:
    return Floats(np.broadcast_to(0.0, table.n_rows))


def _evaluate_formula(
    design: FormulaDesign,
    X: Data,
    y: Data,
    weights: Data,
    clusters: Data,
    drop_missing: bool | None,
) -> Observations:
    formula, schema = design.formula, design.schema
    if has_rows(y) and not isinstance(formula.target.expression, str):
        raise InputError(
            f"y could be on either scale of {formula.target.text}. Leave y out, and pass a frame "
            "with the target's columns too"
        )
    if not has_rows(y):
        others = map(Feature, formula.columns[len(schema.features) :])
        schema = replace(schema, features=(*schema.features, *others))
    table = as_fitted(X, schema, decimals=design.decimals)
    target = y if has_rows(y) else _zeros(table)
    rows = _complete(table, target, weights, clusters, design.decimals, drop_missing)
    require_known(table, schema, among=rows.kept)
    return _with_formula(design, rows, rows.table, with_target=not has_rows(y))


def _with_formula(
    design: FormulaDesign, rows: Observations, table: Table, with_target: bool = True
) -> Observations:
    """The rows with the formula's values, which are worked out only for those that are kept."""
    try:
        target = values_of(design.formula.target, table) if with_target else rows.target
        return replace(rows, design=design, table=design.built(table), target=target)
    except Undefined as error:
        row = error.row if rows.kept is None else int(np.flatnonzero(rows.kept)[error.row])
        raise Undefined(row, error.cause) from None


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
