"""The one way in for `X`, `y` and `weights`, whether sequences, arrays or data frames."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import starmap
from typing import Any, Protocol, TypeAlias

import numpy as np

from reference.data.cells import Cells, is_missing, to_cells, to_levels, to_numbers
from reference.data.columns import (
    Column,
    Feature,
    Floats,
    Label,
    Levels,
    Numbers,
    Rationals,
    Schema,
    Table,
)
from reference.data.deferred import cells_of
from reference.data.levels import recoded
from reference.data.pairing import FromDask, in_memory, require_order, without_rows
from reference.data.raw import RawColumn, raw_column, raw_table
from reference.errors import ColumnPlace, InputError
from reference.exact.integers import Mask
from reference.exact.rational import Number


class SupportsArray(Protocol):
    """An array, a series or a frame, from NumPy, pandas, Polars, Arrow or Dask."""

    def __array__(self) -> Cells: ...


ColumnLike: TypeAlias = Sequence[Number | Label] | SupportsArray | Column
"""A value for each row, such as y or the weights: a list, an array or a series."""

TableLike: TypeAlias = Sequence[ColumnLike] | Mapping[str, ColumnLike] | SupportsArray | Table
"""A table such as X: a list of rows, a dict of columns, an array or a data frame."""

Nominal: TypeAlias = Collection[int | str]
"""Columns, by index or name, whose values are levels with no order."""

Ordinal: TypeAlias = Mapping[int, Sequence[Label]] | Mapping[str, Sequence[Label]]
"""For columns, by index or name, their levels in order."""

_NUMERAL = re.compile(r"-?\d+(\.\d*)?([eE][-+]?\d+)?(/\d+)?|NaN")
"""What `str` makes of an integer, a float, a `Decimal` or a `Fraction`."""


def as_table(
    X: object,
    *,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
    decimals: bool = False,
    only: Sequence[str] | None = None,
) -> Table:
    """The features as checked columns. Cells may be missing, and there may be no rows.

    If `only` some columns are wanted, by name, the others may hold anything.
    """
    X = in_memory(X)
    raw = raw_table(X, only if names is None else None)
    titles = raw.names if names is None else _checked_names(names, len(raw.names))
    named = raw.named or names is not None or only is not None
    wanted = range(len(titles)) if only is None else [_find(n, titles, "the formula") for n in only]
    orders = _declared_orders(nominal, ordinal, titles)
    if isinstance(raw, Table) and not orders and not decimals and only is None:
        return replace(raw, names=titles, named=named)

    def column(index: int) -> Column:
        source, place = raw.columns[index], ColumnPlace.of(titles[index] if named else index)
        if index in orders:
            return _levels(source, place, orders[index])
        if isinstance(source, Levels):
            return source
        if not (isinstance(source, np.ndarray) and _is_text(source)):
            return _numbers(source, place, decimals)
        if not raw.named:
            raise InputError(f"{place} holds text; if those are levels, pass nominal=[{index}]")
        levels = to_levels(source, place)
        if isinstance(X, FromDask) and all(map(_NUMERAL.fullmatch, map(str, levels.levels))):
            raise InputError(
                f"{place} holds numbers as text, which Dask makes of a column of Decimals or "
                "other objects. To keep them as numbers, build the frame under "
                "dask.config.set({'dataframe.convert-string': False}); if they are levels, "
                f"pass nominal=[{titles[index]!r}]"
            )
        return levels

    return Table(tuple(map(column, wanted)), tuple(titles[j] for j in wanted), raw.n_rows, named)


def as_fitted(
    X: object,
    schema: Schema,
    *,
    decimals: bool = False,
    by_cell: bool = False,
    by_name: bool = False,
) -> Table:
    """New rows in the form that a model was fitted to, matched by name if both have names.

    Levels keep the schema's codes, and those that it lacks come after them. With `by_cell`, a
    column that mixes floats with exact numbers remembers which are which. `by_name` is for
    a schema whose order is not the user's, so that several columns cannot go by position.
    """
    require_order(X, "predictions")
    names = tuple(feature.name for feature in schema.features)
    X = in_memory(X)
    raw = raw_table(X, names)
    absent = {*names}.difference(raw.names)
    if absent and raw.named:
        if schema.named:
            name = min(absent, key=names.index)
            raise InputError(f"X has no column {name!r}, which the model was fitted to")
        raw = raw_table(X)  # All its columns go by position.
    sources = raw.columns
    if not absent and (raw.named or by_name) and raw.names != names:
        found = dict(zip(raw.names, sources, strict=True))
        sources = [found[name] for name in names]
    elif not raw.names and not raw.n_rows:
        sources = [np.empty(0)] * len(names)
    elif absent and by_name and len(names) > 1:
        raise InputError(
            f"a formula finds its columns by name, so X must be a frame or a dict with {names}"
        )
    elif len(sources) != len(names):
        raise InputError(f"X has {len(sources)} columns, but the model was fitted to {len(names)}")
    elif (
        isinstance(raw, Table)
        and raw.is_matrix
        and not (decimals or any(feature.levels for feature in schema.features))
    ):
        return replace(raw, names=names, named=schema.named)

    def column(index: int, feature: Feature) -> Column:
        place = ColumnPlace.of(feature.name if schema.named else index)
        if feature.kind == "quantitative":
            return _numbers(sources[index], place, decimals, by_cell)
        levels = _levels(sources[index], place)
        return recoded(levels, feature.levels, feature.kind == "ordinal", place)

    return Table(
        tuple(starmap(column, enumerate(schema.features))), names, raw.n_rows, schema.named
    )


def column_names(X: object, names: Sequence[str] | None = None) -> tuple[str, ...]:
    """What `as_table` would call the columns. No cell of a frame is read."""
    own = raw_table(without_rows(X), ()).names
    return own if names is None else _checked_names(names, len(own))


def per_row(X: object, option: str, values: object, names: Sequence[str] | None = None) -> Any:
    """An option's values for each row, which may be given as the name of a column of X."""
    if not isinstance(values, str):
        return values
    if values not in column_names(X, names):
        raise InputError(f"{option} names the column {values!r}, which the data does not have")
    if names is None and not isinstance(X, Sequence | np.ndarray):
        return X[values]  # type: ignore[index]
    return raw_table(X).columns[column_names(X, names).index(values)]


def as_numbers(values: object, place: str, n_rows: int, *, decimals: bool = False) -> Numbers:
    """One number, or a missing cell, for each row of X."""
    return _numbers(raw_column(values, place, n_rows), place, decimals)


def as_labels(values: object, place: str, n_rows: int) -> Levels:
    """One label, or a missing cell, for each row of X. The levels are sorted."""
    return _levels(raw_column(values, place, n_rows), place)


def as_weights(weights: object, n_rows: int, *, decimals: bool = False) -> Numbers:
    """One weight for each row of X, none missing or negative."""
    column = as_numbers(weights, "weights", n_rows, decimals=decimals)
    require_complete(column, "weights")
    for row in np.flatnonzero(cells_of(column) < 0)[:1]:
        raise InputError("is negative", "weights", row)
    return column


def require_complete(
    column: Column, place: str, advice: str = "", among: Mask | None = None
) -> None:
    """Refuse a column that has a missing cell, in any row or among some."""
    if len(rows := np.flatnonzero(column.missing if among is None else column.missing & among)):
        share = f", as {len(rows):,} of its {len(column):,} rows are" * (len(rows) > 1)
        raise InputError(f"is missing (NaN or None){share}{advice}", place, rows[0])


def _numbers(source: RawColumn, place: str, decimals: bool, by_cell: bool = False) -> Numbers:
    if isinstance(source, Rationals) or (isinstance(source, Floats) and not decimals):
        return source
    cells = source if isinstance(source, np.ndarray) else to_cells(source)
    return to_numbers(cells, place, decimals, by_cell)


def _levels(source: RawColumn, place: str, order: Sequence[Label] | None = None) -> Levels:
    if isinstance(source, Levels) and not source.ordered and order is None:
        return source
    levels = to_levels(source if isinstance(source, np.ndarray) else to_cells(source), place, order)
    return replace(levels, categories=source.levels) if isinstance(source, Levels) else levels


def _is_text(cells: Cells) -> bool:
    """Whether there is text and nothing else. A stray word among numbers is an error instead."""
    if cells.dtype.kind not in "OUT":
        return False
    others = [cell for cell in cells.tolist() if not isinstance(cell, str)]
    return len(others) < len(cells) and all(map(is_missing, others))


def _declared_orders(
    nominal: Nominal, ordinal: Ordinal | None, names: tuple[str, ...]
) -> dict[int, Sequence[Label] | None]:
    """For each column that is declared to hold levels, their order if they have one."""
    if isinstance(nominal, str) or not isinstance(nominal, Iterable):
        raise InputError(f"nominal must be a list of columns, such as [{nominal!r}]")
    if not isinstance(ordinal, Mapping | None):
        raise InputError("ordinal must map each column to its levels in order")
    orders: dict[int, Sequence[Label] | None] = {
        _find(key, names, "nominal"): None for key in nominal
    }
    for key, order in (ordinal or {}).items():
        if isinstance(order, Set) or not isinstance(order, Collection):
            raise InputError(f"ordinal[{key!r}] must list its levels in order")
        if orders.setdefault(_find(key, names, "ordinal"), order) is not order:
            raise InputError(f"column {key!r} is declared twice in nominal and ordinal")
    return orders


def _checked_names(names: Sequence[str], count: int) -> tuple[str, ...]:
    titles = tuple(map(str, names)) if isinstance(names, Iterable) else ()
    if isinstance(names, str) or len(titles) != count or len(set(titles)) != count:
        raise InputError(f"names must be {count} different names, one for each column of X")
    return titles


def _find(key: object, names: tuple[str, ...], option: str) -> int:
    if isinstance(key, str) and key in names:
        return names.index(key)
    if isinstance(key, int | np.integer) and not isinstance(key, bool) and 0 <= key < len(names):
        return int(key)
    raise InputError(f"{option} names the column {key!r}, which X does not have")
