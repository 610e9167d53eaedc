"""The one way in for `X`, `y` and `weights`, whether sequences, arrays or data frames."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from dataclasses import replace
from typing import Any, Protocol, TypeAlias

import numpy as np

from reference.data.cells import Cells, is_missing, to_cells, to_levels, to_numbers
from reference.data.columns import (
    Column,
    Floats,
    Label,
    Levels,
    Numbers,
    Rationals,
    Schema,
    Table,
    default_names,
)
from reference.data.levels import recoded
from reference.data.pairing import in_memory, require_order, without_rows
from reference.data.raw import RawColumn, raw_column, raw_table
from reference.errors import InputError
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
    titles = column_names(X := in_memory(X), names) if only is not None else ()
    wanted = [_find(name, titles, "the formula") for name in only or ()]
    sources, own_names, n_rows, matrix, from_dask = raw_table(
        X, tuple if only is None else lambda own: [own[index] for index in wanted]
    )
    if only is None:
        given = own_names if names is None else _checked_names(names, len(sources))
        titles = tuple(given or default_names(len(sources)))
        wanted = list(range(len(titles)))
    shell = Table((), titles, n_rows, named=any(x is not None for x in (own_names, names, only)))
    if isinstance(nominal, str) or not isinstance(nominal, Iterable):
        raise InputError(f"nominal must be a list of columns, such as [{nominal!r}]")
    if not isinstance(ordinal, Mapping | None):
        raise InputError("ordinal must map each column to its levels in order")
    orders: dict[int, Sequence[Label] | None] = {
        _find(key, titles, "nominal"): None for key in nominal
    }
    for key, order in (ordinal or {}).items():
        if isinstance(order, Set) or not isinstance(order, Collection):
            raise InputError(f"ordinal[{key!r}] must list its levels in order")
        if orders.setdefault(_find(key, titles, "ordinal"), order) is not order:
            raise InputError(f"column {key!r} is declared twice in nominal and ordinal")
    if matrix is not None and not orders and not decimals and only is None:
        return Table(tuple(map(Floats, matrix.T)), titles, n_rows, shell.named, matrix)

    def column(index: int, source: RawColumn) -> Column:
        place = shell.place(index)
        if index in orders:
            return _levels(source, place, orders[index])
        if isinstance(source, Levels):
            return source
        if isinstance(source, np.ndarray) and _is_text(source):
            if own_names is None:
                raise InputError(f"{place} holds text; if those are levels, pass nominal=[{index}]")
            levels = to_levels(source, place)
            if from_dask and all(_NUMERAL.fullmatch(str(level)) for level in levels.levels):
                raise InputError(
                    f"{place} holds numbers as text, which Dask makes of a column of Decimals or "
                    "other objects. To keep them as numbers, build the frame under "
                    "dask.config.set({'dataframe.convert-string': False}); if they are levels, "
                    f"pass nominal=[{titles[index]!r}]"
                )
            return levels
        return _numbers(source, place, decimals)

    sources = sources if own_names is not None else [sources[index] for index in wanted]
    columns = tuple(map(column, wanted, sources))
    return Table(columns, tuple(titles[index] for index in wanted), n_rows, shell.named)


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

    def used(own: tuple[str, ...]) -> Sequence[str]:
        absent = {*names} - {*own}
        if absent and schema.named:
            name = min(absent, key=names.index)
            raise InputError(f"X has no column {name!r}, which the model was fitted to")
        return own if absent else names

    sources, own_names, n_rows, matrix, _ = raw_table(X, used)
    if by_name and own_names is None and sources:
        numbered = {f"x{index}": source for index, source in enumerate(sources)}
        if numbered.keys() >= {*names}:
            sources, matrix = [numbered[name] for name in names], None
        elif len(names) > 1:
            raise InputError(
                f"a formula finds its columns by name, so X must be a frame or a dict with {names}"
            )
    if not sources and not n_rows:
        sources = [np.empty(0)] * len(names)
    if len(sources) != len(names):
        raise InputError(f"X has {len(sources)} columns, but the model was fitted to {len(names)}")
    if matrix is not None and not decimals and not any(f.levels for f in schema.features):
        return Table(tuple(map(Floats, matrix.T)), names, n_rows, schema.named, matrix)
    shell = Table((), names, n_rows, schema.named)
    columns = tuple(
        _numbers(source, shell.place(index), decimals, by_cell)
        if feature.kind == "quantitative"
        else recoded(
            _levels(source, shell.place(index)),
            feature.levels,
            feature.kind == "ordinal",
            shell.place(index),
        )
        for index, (feature, source) in enumerate(zip(schema.features, sources, strict=True))
    )
    return Table(columns, names, n_rows, schema.named)


def column_names(X: object, names: Sequence[str] | None = None) -> tuple[str, ...]:
    """What `as_table` would call the columns. No cell of a frame is read."""
    own: list[str] = []

    def none_used(found: tuple[str, ...]) -> Sequence[str]:
        own.extend(found)
        return ()

    count = len(raw_table(without_rows(X), none_used).columns) or len(own)
    if names is not None:
        return _checked_names(names, count)
    return tuple(own or default_names(count))


def per_row(X: object, option: str, values: object, names: Sequence[str] | None = None) -> Any:
    """An option's values for each row, which may be given as the name of a column of X."""
    if not isinstance(values, str):
        return values
    if values not in column_names(X, names):
        raise InputError(f"{option} names the column {values!r}, which the data does not have")
    if names is None and not isinstance(X, Sequence | np.ndarray):
        return X[values]  # type: ignore[index]
    return raw_table(in_memory(X), tuple).columns[column_names(X, names).index(values)]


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
    signed = column.values if isinstance(column, Floats) else column.numerators
    for row in np.flatnonzero(signed < 0)[:1]:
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
