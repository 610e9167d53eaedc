"""Taking the user's arrays, lists, dicts and frames apart into columns of unchecked cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, TypeAlias

import numpy as np

from reference.data.cells import Cells, objects
from reference.data.columns import Column, Floats, Levels, Rationals, Table, default_names
from reference.data.pairing import in_memory, is_a, paired_columns, require_same_index, unmarked
from reference.errors import InputError
from reference.exact.integers import FloatArray

RawColumn: TypeAlias = Cells | Column

_SMALL_FRAME = 2**20
"""Cells. A frame may have to copy them to make one array."""

_UNREAD = np.empty(0)


@dataclass(frozen=True)
class RawTable:
    """The fields of a `Table`, with cells that are not yet checked."""

    columns: Sequence[RawColumn]
    names: tuple[str, ...]
    n_rows: int
    named: bool = True


def raw_table(X: Any, wanted: Collection[str] | None = None) -> RawTable | Table:
    """The columns of X, as a `Table` if they need no further check.

    If a frame's or a dict's column is not `wanted`, it is left empty.
    """
    X = unmarked(in_memory(X))
    if isinstance(X, Table):
        return X
    if isinstance(X, Mapping):
        return _by_label(X, [*X], wanted)
    if is_a(X, "pandas", "DataFrame"):
        return _by_label(X, X.columns.tolist(), wanted)
    if not isinstance(X, np.ndarray | Sequence):
        from reference.data.frames import wrapped  # narwhals is slow to import

        found: Any = wrapped(X)
        if is_a(found, "narwhals", "DataFrame"):
            return _by_label(found, found.columns, wanted)
        if is_a(found, "narwhals", "Series"):
            named = found.name not in (None, "")
            return replace(raw_table({found.name if named else "x0": X}), named=named)
    array = _stacked(X) if isinstance(X, Sequence) else _array(X)
    if array.ndim != 2:
        found = f"has {array.ndim} dimension(s)" if array.ndim else f"is a {type(X).__name__}"
        raise InputError(f"X must be dense rows of columns, such as [[1], [2]], but {found}")
    return _from_array(array, default_names(len(array.T)), named=False)


def raw_column(values: object, place: str, n_rows: int | None = None) -> RawColumn:
    """One cell for each row. `place` is what an error message calls the column."""
    column: RawColumn | None = None
    values = unmarked(in_memory(values))
    if isinstance(values, Floats | Rationals | Levels):
        column = values
    elif isinstance(values, Sequence) and not isinstance(values, str | bytes):
        column = objects(values)
    elif not isinstance(values, np.ndarray) and not _is_plain_series(values):
        from reference.data.frames import single_column  # narwhals is slow to import

        column = single_column(values, place)
    if column is None:
        array = _array(values)
        if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
            raise InputError(f"{place} must hold one value for each row, not shape {array.shape}")
        column = array.reshape(len(array))
    if n_rows is not None and len(column) != n_rows:
        raise InputError(f"{place} has {len(column)} rows, but X has {n_rows}")
    return column


def _from_array(array: Any, names: tuple[str, ...], named: bool) -> RawTable | Table:
    if array.dtype == np.float64 and not _has_infinity(array):
        return Table.of_matrix(array, names, named)
    return RawTable(array.T, names, len(array), named)


def _by_label(X: Any, labels: Sequence[object], wanted: Collection[str] | None) -> RawTable | Table:
    """A dict or a frame, of which X[label] is a column."""
    names = tuple(map(str, labels))
    if len({*names}) < len(names):
        raise InputError(f"X repeats a column name among {labels}")
    is_dict = isinstance(X, Mapping)
    if wanted is None or (is_dict and not wanted):  # Only its columns say how many rows a dict has.
        wanted = names
    used = {*names}.intersection(wanted)
    if len(used) == len(names) and _is_small_float_frame(X):
        return _from_array(X.to_numpy(), names, named=True)
    places = {j: f"column {name!r}" for j, name in enumerate(names) if name in used}
    take = X.get_column if is_a(X, "narwhals", "DataFrame") else X.__getitem__
    given = {place: take(labels[j]) for j, place in places.items()}
    given = paired_columns(given) if is_dict else given
    columns = {place: raw_column(values, place) for place, values in given.items()}
    for (first, one), (place, other) in pairwise(columns.items()):
        if len(one) != len(other):
            raise InputError(f"{place} has {len(other)} rows, but {first} has {len(one)}")
    n_rows = len(next(iter(columns.values()), X))
    listed = [columns[places[j]] if j in places else _UNREAD for j in range(len(names))]
    return RawTable(listed, names, n_rows)


def _is_small_float_frame(X: Any) -> bool:
    """To take out each column of such a frame costs more than a fit, so they go all at once."""
    is_small = is_a(X, "pandas", "DataFrame") and X.size <= _SMALL_FRAME
    return is_small and {*X.dtypes} == {np.dtype(float)}


def _is_plain_series(values: Any) -> bool:
    """Whether this is a pandas series of text or of NumPy's numbers, which an array holds as is."""
    dtype = values.dtype if is_a(values, "pandas", "Series") else None
    return (
        dtype.kind in "biufO"
        if isinstance(dtype, np.dtype)
        else is_a(dtype, "pandas", "StringDtype")
    )


def _has_infinity(array: FloatArray) -> bool:
    """One fast pass, with no copy, clears nearly every array: a finite sum has finite terms."""
    with np.errstate(all="ignore"):
        return not np.isfinite(array.sum()) and bool(np.isinf(array).any())


def _stacked(rows: Sequence[Collection[object]]) -> Cells:
    """Nested sequences as objects, since NumPy would round large integers that stand by floats."""
    is_regular = {*map(type, rows)} <= {list, tuple} and len({*map(len, rows)}) == 1
    for index, row in enumerate(() if is_regular else rows):
        if isinstance(row, str | bytes | Mapping | set) or not isinstance(row, Collection):
            raise InputError(f"X, row {index} is not a sequence; write one column as [[1], [2]]")
        if len(row) != len(rows[0]):
            raise InputError(f"X, row {index} has {len(row)} cells, but row 0 has {len(rows[0])}")
    if len(rows) and hasattr(rows[0], "iloc"):
        require_same_index({f"X, row {index}": row for index, row in enumerate(rows)})
    listed = [*chain.from_iterable(rows)]
    cells = np.array(listed) if {*map(type, listed)} == {float} else objects(listed)
    return cells.reshape(len(rows), len(rows[0]) if len(rows) else 0)


def _array(data: Any) -> Cells:
    if isinstance(data, np.ma.MaskedArray) and np.ma.is_masked(data):
        if data.dtype.kind in "fmM":  # these have a missing value of their own
            return np.asarray(
                data.filled(data.dtype.type("nan" if data.dtype.kind == "f" else "NaT"))
            )
        return np.where(data.mask, objects([None]), np.asarray(data).astype(object))
    return np.asarray(data.to_numpy() if is_a(data, "pandas", "Series") else data)
