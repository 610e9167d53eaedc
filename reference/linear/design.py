"""From the user's arguments to a design and its rows, for a fit or for a fitted model."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from reference.data.columns import (
    Floats,
    Levels,
    Numbers,
    Schema,
    Table,
)
from reference.data.inputs import (
    Nominal,
    Ordinal,
    as_fitted,
    as_table,
)
from reference.data.levels import recoded, require_known, with_levels
from reference.data.pairing import has_rows, paired
from reference.errors import InputError, LimitError
from reference.exact.integers import PRECISION, magnitude
from reference.exact.rational import fraction
from reference.linear.model_formula.arithmetic import total
from reference.linear.model_formula.coding import FormulaDesign, with_declared_levels
from reference.linear.model_formula.evaluation import values_of
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.observations import Observations, complete_rows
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
    "to_predict",
]

_FIRST_ROWS = 1_000
"""So many rows nearly always show that a column has more values than the degree."""


def observe(
    X: object,
    y: object,
    weights: object = None,
    clusters: object = None,
    *,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    degree: int = 1,
    decimals: bool = False,
    drop_missing: bool | None = None,
) -> Observations:
    """The rows that count in a fit, from the user's arguments. y may be a `ModelFormula`.

    Levels that none of these rows has are left out. `drop_missing` is None when the user has no
    such option.
    """
    X, y, weights, clusters = paired(X, y=y, weights=weights, clusters=clusters)
    only = y.columns if isinstance(y, ModelFormula) else None
    table = as_table(X, nominal=nominal, ordinal=ordinal, names=names, decimals=decimals, only=only)
    if isinstance(y, ModelFormula):
        table = with_declared_levels(y, table)
    target = _zeros(table) if isinstance(y, ModelFormula) else y
    rows = complete_rows(table, target, weights, clusters, decimals, drop_missing)
    table, schema = _with_seen_levels(rows.table)
    if isinstance(y, ModelFormula):
        predictors = replace(schema, features=schema.features[: len(y.predictors)])
        few = {
            pair
            for name, highest in y.degrees.items()
            for pair in _few_values(as_table(table, only=[name]), highest)
        }
        design = FormulaDesign(predictors, 1, decimals, frozenset(few), formula=y)
        return _with_formula(design, rows, table)
    _check_powers(table, degree)
    return replace(
        rows, design=Design(schema, degree, decimals, _few_values(table, degree)), table=table
    )


def to_evaluate(
    design: Design,
    X: object,
    y: object = None,
    weights: object = None,
    clusters: object = None,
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
    rows = complete_rows(table, y, weights, clusters, design.decimals, drop_missing)
    require_known(table, design.schema, among=rows.kept)
    _check_powers(rows.table, design.degree)
    return replace(rows, design=design)


def to_predict(design: Design, X: object, drop_missing: bool | None = None) -> Observations:
    """New rows for a fitted design, with a target of zero."""
    by_name = isinstance(design, FormulaDesign)
    table = as_fitted(X, design.schema, decimals=design.decimals, by_name=by_name)
    rows = complete_rows(table, _zeros(table), None, None, False, drop_missing)
    require_known(table, design.schema, among=rows.kept)
    if isinstance(design, FormulaDesign):
        return _with_formula(design, rows, rows.table, with_target=False)
    _check_powers(rows.table, design.degree)
    return replace(rows, design=design)


def _zeros(table: Table) -> Floats:
    return Floats(np.broadcast_to(0.0, table.n_rows))


def _evaluate_formula(
    design: FormulaDesign,
    X: object,
    y: object,
    weights: object,
    clusters: object,
    drop_missing: bool | None,
) -> Observations:
    formula, schema = design.formula, design.schema
    if has_rows(y) and not isinstance(formula.target.expression, str):
        raise InputError(
            f"y could be on either scale of {formula.target.text}. Leave y out, and pass a frame "
            "with the target's columns too"
        )
    if not has_rows(y):
        schema = replace(schema, features=(*schema.features, *design.target_features))
    table = as_fitted(X, schema, decimals=design.decimals, by_name=True)
    target = y if has_rows(y) else _zeros(table)
    rows = complete_rows(table, target, weights, clusters, design.decimals, drop_missing)
    predictors = replace(table, columns=table.columns[: len(formula.predictors)])
    require_known(predictors, design.schema, among=rows.kept)
    return _with_formula(design, rows, rows.table, with_target=not has_rows(y))


def _with_formula(
    design: FormulaDesign, rows: Observations, table: Table, with_target: bool = True
) -> Observations:
    """The rows with the formula's values, which are worked out only for those that are kept."""
    try:
        target = values_of(design.formula.target, table) if with_target else rows.target
        if (offset := design.offset(table)) is not None:
            target = total(target, offset, -1)
        built = design.built(table)
        return replace(rows, design=design, table=built, target=target, given=table, offset=offset)
    except InputError as error:
        if error.row is None or rows.kept is None:
            raise
        raise InputError(error.problem, row=np.flatnonzero(rows.kept)[error.row]) from None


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
            raise LimitError(
                f"at degree {degree}, the exact powers of {table.place(index)} are past the limit "
                f"of {MAX_POWER_BITS:,} bits"
            )


def _bits(column: Numbers) -> int:
    """How long the column's numerators and their common denominator can be."""
    if isinstance(column, Floats):
        exponents = np.frexp(column.values)[1]
        return int(exponents.max(initial=0) + PRECISION - exponents.min(initial=0))
    return max(column.denominator, magnitude(column.numerators)).bit_length()
