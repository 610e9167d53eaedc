"""Which terms a linear model has, and the checked rows that it is fitted to or asked about."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reference.data.columns import Column, Floats, Levels, Numbers, Rows, Schema, Table
from reference.data.inputs import Data, as_fitted, as_numbers, as_weights, require_complete
from reference.data.options import whole
from reference.errors import InputError
from reference.exact.integers import PRECISION, magnitude

INTERCEPT = "(Intercept)"

MAX_TERMS = 2_000
"""Of powers and levels together. Memory grows with their square, and time with their cube."""

MAX_DEGREE = 50
"""The length of the exact powers grows with the degree, and their condition number faster."""

MAX_POWER_BITS = 50_000
"""Of a term's numerators or denominator: any column at degree 1, and any floats up to 23."""


class Term(NamedTuple):
    """A power of a numeric feature, or the indicator of the level with a given code."""

    feature: int
    power: int = 1
    code: int | None = None


@dataclass(frozen=True)
class Design:
    """How features become the columns of Z = [1, terms, y]. Here every level has a term."""

    schema: Schema
    degree: int = 1
    decimals: bool = False

    def __post_init__(self) -> None:
        whole("degree", self.degree, 1, MAX_DEGREE)
        features = self.schema.features
        counts = [self.degree if f.kind == "quantitative" else len(f.levels) for f in features]
        if sum(counts) > MAX_TERMS:
            widest = max(features, key=lambda feature: len(feature.levels))
            cause = f"; column {widest.name!r} has {len(widest.levels):,} levels"
            raise InputError(
                f"the model has {sum(counts):,} terms, past the limit of {MAX_TERMS:,}"
                + (cause if widest.levels else "")
            )

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        terms: list[Term] = []
        for index, feature in enumerate(self.schema.features):
            if feature.kind == "quantitative":
                terms += [Term(index, power) for power in range(1, self.degree + 1)]
            else:
                terms += [Term(index, code=code) for code in range(len(feature.levels))]
        return tuple(terms)

    @property
    def width(self) -> int:
        """The columns of Z."""
        return len(self.terms) + 2

    def fitted_columns(self, intercept: bool) -> list[int]:
        """The columns of Z that get a coefficient. An intercept stands for each first level."""
        kept = [j for j, term in enumerate(self.terms, 1) if not (intercept and term.code == 0)]
        return [0, *kept] if intercept else kept

    def name(self, column: int) -> str:
        """What a column of Z is called: "x", "x^2" or "group[b]"."""
        if column == 0:
            return INTERCEPT
        term = self.terms[column - 1]
        feature = self.schema.features[term.feature]
        if term.code is not None:
            return f"{feature.name}[{feature.levels[term.code]}]"
        return feature.name if term.power == 1 else f"{feature.name}^{term.power}"


@dataclass(frozen=True, eq=False)
class Observations:
    """Rows with no missing cell, no unknown level and no weight of zero."""

    design: Design
    table: Table
    target: Numbers
    weights: Numbers | None = None

    def __len__(self) -> int:
        return self.table.n_rows

    def take(self, rows: Rows) -> "Observations":
        weights = None if self.weights is None else self.weights.take(rows)
        return Observations(self.design, self.table.take(rows), self.target.take(rows), weights)


def to_fit(
    table: Table,
    y: Data,
    weights: Data = None,
    *,
    degree: int = 1,
    decimals: bool = False,
    drop_missing: bool | None = None,
) -> Observations:
    """The rows that count in a fit. Nominal levels that none of them has are left out.

    `drop_missing` is None when the user has no such option.
    """
    target = as_numbers(y, "y", table.n_rows, decimals=decimals)
    counts = None if weights is None else as_weights(weights, table.n_rows, decimals=decimals)
    keep = np.ones(table.n_rows, dtype=bool)
    if counts is not None:
        keep = (counts.values if isinstance(counts, Floats) else counts.numerators) != 0
    advice = "" if drop_missing is None else "; drop_missing=True leaves out such rows"
    for place, column in [*_maybe_missing(table), ("y", target)]:
        if drop_missing:
            keep &= ~column.missing
        else:
            require_complete(column, place, advice, among=keep)
    if not keep.all():
        table, target = table.take(keep), target.take(keep)
        counts = None if counts is None else counts.take(keep)
    columns = (
        c.compacted() if isinstance(c, Levels) and not c.ordered else c for c in table.columns
    )
    table = replace(table, columns=tuple(columns))
    design = Design(table.schema, degree, decimals)
    _check_powers(table, degree)
    return Observations(design, table, target, counts)


def to_predict(design: Design, X: Data) -> Observations:
    """New rows for a fitted design, with a target of zero."""
    table = as_fitted(X, design.schema, decimals=design.decimals)
    for place, column in _maybe_missing(table):
        require_complete(column, place)
    for index, feature in enumerate(design.schema.features):
        if isinstance(column := table.columns[index], Levels):
            for row in np.flatnonzero(column.codes >= len(feature.levels))[:1]:
                raise InputError(
                    f"{table.place(index)}, row {row} is {column.levels[column.codes[row]]!r}, "
                    "a level that the model was not fitted to"
                )
    _check_powers(table, design.degree)
    return Observations(design, table, Floats(np.broadcast_to(0.0, table.n_rows)))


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
