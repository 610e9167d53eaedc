"""Taking the user's arrays, lists, dicts and frames apart into columns of unchecked cells."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from reference.data.cells import Cells, objects
from reference.data.columns import Column, Floats, Levels, Rationals, Table
from reference.data.pairing import FromDask, in_memory, is_a, paired_columns, require_same_index
from reference.errors import InputError
from reference.exact.integers import FloatArray

RawColumn: TypeAlias = Cells | Column
Uses: TypeAlias = Callable[[tuple[str, ...]], Sequence[str]]
"""Given the names of a frame's columns, returns those to use."""

_SMALL_FRAME = 2**20
"""Cells. A frame may have to copy them to make one array."""


class RawTable(NamedTuple):
    columns: Sequence[RawColumn]
    names: tuple[str, ...] | None
    n_rows: int
    matrix: FloatArray | None = None
    """X itself, if it is an array of float64 with no infinity."""
    from_dask: bool = False


def raw_table(X: object, used: Uses = tuple) -> RawTable:
    """The columns of X. `used` chooses among them if they have names."""
    if isinstance(X := in_memory(X), FromDask):
        return raw_table(X.frame, used)._replace(from_dask=True)
    if isinstance(X, Table):
        if not X.named or (names := tuple(used(X.names))) == X.names:
            return RawTable(X.columns, X.names if X.named else None, X.n_rows, X.matrix)
        by_name = dict(zip(X.names, X.columns, strict=True))
        return RawTable([by_name[name] for name in names], names, X.n_rows)
    if isinstance(X, Mapping):
        return _from_dict(X, used)
    if is_a(X, "pandas", "DataFrame"):
        return _from_pandas(X, used)
    if not isinstance(X, np.ndarray | Sequence):
        from reference.data import frames  # narwhals is slow to import

        if (frame := frames.as_frame(X)) is not None:
            columns = frames.frame_columns(frame, used)
            return RawTable(list(columns.values()), tuple(columns), len(frame))
        if (series := frames.as_series(X)) is not None:
            if series.name not in (None, ""):
                return _from_dict({series.name: X}, used)
            return RawTable([frames.cells(series, "X")], None, len(series))
    array = _stacked(X) if isinstance(X, Sequence) else _array(X)
    if array.ndim != 2:
        found = f"has {array.ndim} dimension(s)" if array.ndim else f"is a {type(X).__name__}"
        raise InputError(f"X must be dense rows of columns, such as [[1], [2]], but {found}")
    return _from_array(array)


def raw_column(values: object, place: str, n_rows: int | None = None) -> RawColumn:
    """One cell for each row. `place` is what an error message calls the column."""
    column: RawColumn | None = None
    if isinstance(values := in_memory(values), FromDask):
        values = values.frame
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


def _from_array(array: Cells, names: tuple[str, ...] | None = None) -> RawTable:
    finite_floats = array.dtype == np.float64 and not _has_infinity(array)
    return RawTable(list(array.T), names, len(array), array if finite_floats else None)


def _from_pandas(frame: Any, used: Uses) -> RawTable:
    """On a small frame, taking out each column costs more than a fit, so floats go all at once."""
    own = tuple(map(str, labels := frame.columns.tolist()))
    if len(by_name := dict(zip(own, labels, strict=True))) < len(own):
        raise InputError(f"X repeats a column name among {labels}")
    names = tuple(used(own))
    if names == own and frame.size <= _SMALL_FRAME and {*frame.dtypes} == {np.dtype(float)}:
        return _from_array(frame.to_numpy(), names)
    columns = [raw_column(frame[by_name[name]], f"column {name!r}") for name in names]
    return RawTable(columns, names, len(frame))


def _is_plain_series(values: Any) -> bool:
    """Whether this is a pandas series of text or of NumPy's numbers, which an array holds as is."""
    dtype = values.dtype if is_a(values, "pandas", "Series") else None
    return (
        dtype.kind in "biufO"
        if isinstance(dtype, np.dtype)
        else is_a(dtype, "pandas", "StringDtype")
    )


def _from_dict(X: Mapping[object, object], used: Uses) -> RawTable:
    by_name = {str(name): values for name, values in X.items()}
    if len(by_name) < len(X):
        raise InputError(f"X repeats a column name among {list(X)}")
    names = tuple(used(tuple(by_name)))
    given = paired_columns({f"column {name!r}": by_name[name] for name in names or by_name})
    columns = [raw_column(values, place) for place, values in given.items()]
    for place, column in zip(given, columns, strict=True):
        if len(column) != len(columns[0]):
            first = next(iter(given))
            raise InputError(f"{place} has {len(column)} rows, but {first} has {len(columns[0])}")
    return RawTable(columns[: len(names)], names, len(columns[0]) if columns else 0)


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
