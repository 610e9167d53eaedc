"""From the user's arguments to a design and its rows, for a fit or for a fitted model."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from reference.data.columns import (
    Floats,
    Levels,
    Numbers,
    Rationals,
    Schema,
    Table,
)
from reference.data.deferred import cells_of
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
    formula = y if isinstance(y, ModelFormula) else None
    only = formula.columns if formula else None
    table = as_table(X, nominal=nominal, ordinal=ordinal, names=names, decimals=decimals, only=only)
    if formula:
        table, y = with_declared_levels(formula, table), Rationals.constant(0, table.n_rows)
    rows = complete_rows(table, y, weights, clusters, decimals, drop_missing)
    table, schema = _with_seen_levels(rows.table)
    if not formula:
        _check_powers(table, degree)
        design = Design(schema, degree, decimals, _few_values(table, degree))
        return replace(rows, design=design, table=table)
    predictors = replace(schema, features=schema.features[: len(formula.predictors)])
    few = (_few_values(as_table(table, only=[x]), most) for x, most in formula.degrees.items())
    design = FormulaDesign(predictors, 1, decimals, frozenset().union(*few), formula=formula)
    return _with_formula(design, replace(rows, table=table), with_target=True)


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
    if not isinstance(design, FormulaDesign):
        if y is None:
            raise InputError("y is needed; only a formula's fit finds its target in X")
    elif not has_rows(y):
        return _as_fitted(design, X, None, weights, clusters, drop_missing, with_target=True)
    elif not isinstance(design.formula.target.expression, str):
        raise InputError(
            f"y could be on either scale of {design.formula.target.text}. Leave y out, and pass a "
            "frame with the target's columns too"
        )
    return _as_fitted(design, X, y, weights, clusters, drop_missing)


def to_predict(design: Design, X: object, drop_missing: bool | None = None) -> Observations:
    """New rows for a fitted design, with a target of zero."""
    return _as_fitted(design, X, None, None, None, drop_missing)


def _as_fitted(
    design: Design,
    X: object,
    y: object,
    weights: object,
    clusters: object,
    drop_missing: bool | None,
    with_target: bool = False,
) -> Observations:
    """With no y the target is zero, unless a formula is to work it out from X."""
    schema, by_name = design.schema, isinstance(design, FormulaDesign)
    if isinstance(design, FormulaDesign) and with_target:
        schema = replace(schema, features=(*schema.features, *design.target_features))
    table = as_fitted(X, schema, decimals=design.decimals, by_name=by_name)
    target = Rationals.constant(0, table.n_rows) if y is None else y
    rows = complete_rows(table, target, weights, clusters, design.decimals, drop_missing)
    require_known(table, design.schema, among=rows.kept)
    if isinstance(design, FormulaDesign):
        return _with_formula(design, rows, with_target)
    _check_powers(rows.table, design.degree)
    return replace(rows, design=design)


def _with_formula(design: FormulaDesign, rows: Observations, with_target: bool) -> Observations:
    """The rows with the formula's values, which are worked out only for those that are kept."""
    try:
        target = values_of(design.formula.target, rows.table) if with_target else rows.target
        if (offset := design.offset(rows.table)) is not None:
            target = total(target, offset, -1)
        table, given = design.built(rows.table), rows.table
        return replace(rows, design=design, table=table, target=target, given=given, offset=offset)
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
    for name, column in zip(table.names, table.columns, strict=True) if degree > 1 else ():
        if (
            not isinstance(column, Levels)
            and len(np.unique(cells_of(column)[:_FIRST_ROWS])) <= degree
        ):
            rows = np.unique(cells_of(column), return_index=True)[1]
            if len(rows) <= degree:
                found.append(
                    (name, frozenset(map(fraction, column.take(rows).exact().rationals())))
                )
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
