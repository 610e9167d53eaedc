"""Columns from pandas, Polars and Arrow."""

import sys
from dataclasses import replace
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.typing import IntoSeries

from reference.data.cells import Cells, objects, to_levels
from reference.data.columns import Levels
from reference.data.pairing import is_a, without_rows
from reference.errors import InputError

_Series: TypeAlias = nw.Series[IntoSeries]


def wrapped(data: object) -> object:
    """A frame or a series as one of narwhals, and anything else as it is.

    An array of Arrow or pandas, or a simple index, counts as a series.
    """
    is_index = is_a(data, "pandas", "Index") and not is_a(data, "pandas", "MultiIndex")
    if is_index or is_a(data, "pandas.api.extensions", "ExtensionArray"):
        data = sys.modules["pandas"].Series(data)
    elif is_a(data, "pyarrow", "Array"):
        data = sys.modules["pyarrow"].chunked_array([data])
    elif is_a(data, "pyarrow", "RecordBatch"):
        data = sys.modules["pyarrow"].Table.from_batches([data])
    try:
        return nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"X repeats a column name. {error}") from None


def single_column(data: object, place: str) -> Cells | Levels | None:
    """The cells of a series, or of a frame's only column, with all their digits. Else None."""
    found = data if isinstance(data, nw.Series) else wrapped(data)
    if isinstance(found, nw.DataFrame):
        if len(found.columns) != 1:
            raise InputError(f"{place} has {len(found.columns)} columns; it must have one")
        found = found.get_column(found.columns[0])
    return _cells(found, place) if isinstance(found, nw.Series) else None


def _cells(series: _Series, place: str) -> Cells | Levels:
    dtype = series.dtype
    fixed_width = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    # Beside a missing value, integers would come back as floats and lose their last digits.
    if dtype.is_float() or ((fixed_width or dtype == nw.Boolean) and not series.null_count()):
        return series.to_numpy()
    if dtype in (nw.Categorical, nw.Enum):
        return _categorical(series, place)
    if dtype in (nw.Datetime, nw.Duration) and not getattr(dtype, "time_zone", None):
        return series.to_numpy()  # A list would lose the nanoseconds.
    return objects(series.to_list())


def time_units(data: Any) -> dict[int, str]:
    """By position, what each column of dates or durations counts, such as "us since 1970"."""
    if isinstance(data, np.ndarray):
        if data.dtype.kind not in "mM":
            return {}
        unit = np.datetime_data(data.dtype)[0] + " since 1970" * (data.dtype.kind == "M")
        return dict.fromkeys(range(data.shape[-1]), unit)
    if is_a(data, "pandas", "DataFrame") and all(dtype.kind in "biuf" for dtype in data.dtypes):
        return {}
    frame: object = nw.from_native(without_rows(data), pass_through=True)
    schema = frame.collect_schema() if isinstance(frame, nw.DataFrame | nw.LazyFrame) else {}
    return {
        index: getattr(dtype, "time_unit", "D")
        + " since 1970" * (dtype != nw.Duration)
        + " UTC" * bool(getattr(dtype, "time_zone", None))
        for index, dtype in enumerate(schema.values())
        if dtype.is_temporal()
    }


def _categorical(series: _Series, place: str) -> Levels:
    """Only pandas and enums list categories on purpose; the others list them as they appear."""
    native, dtype = series.to_native(), series.dtype
    if series.implementation.is_polars():
        order = list(dtype.categories) if isinstance(dtype, nw.Enum) else None
        return to_levels(objects(series.to_list()), place, order)
    if not hasattr(native, "cat"):
        arrow = series.to_arrow()
        order = arrow.dictionary.drop_null().to_pylist() if arrow.type.ordered else None
        return to_levels(objects(arrow.to_pylist()), place, order)
    listed = native.cat.categories.tolist()
    codes = native.cat.codes.to_numpy().astype(int)
    declared = replace(to_levels(objects(listed), place, listed), codes=codes)
    if native.cat.ordered:
        return declared
    used = declared.compacted()
    levels = to_levels(objects([*used.levels, None]), place)
    categories = () if native.cat.categories.is_monotonic_increasing else declared.levels
    return Levels(levels.codes[used.codes], levels.levels, categories=categories)
