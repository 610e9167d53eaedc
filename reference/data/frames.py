"""Columns from pandas, Polars and Arrow."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw

from reference.data.cells import Cells, objects, to_levels
from reference.data.columns import Levels
from reference.errors import InputError

Uses: TypeAlias = Callable[[tuple[str, ...]], Sequence[str]]
"""From a frame's names, those to use."""


def as_frame(data: Any) -> nw.DataFrame[Any] | None:
    """None if `data` is no data frame."""
    if type(data).__name__ == "RecordBatch":  # Arrow's, which narwhals takes only as a stream
        return nw.from_arrow(data, backend="pyarrow")
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"X repeats a column name. {error}") from None
    return frame if isinstance(frame, nw.DataFrame) else None


def frame_columns(frame: nw.DataFrame[Any], used: Uses) -> dict[str, Cells | Levels]:
    """The columns by name. Those that are not used may hold anything."""
    series = {str(name): frame.get_column(name) for name in frame.columns}
    if len(series) < len(frame.columns):
        raise InputError(f"X repeats a column name among {frame.columns}")
    return {name: _cells(series[name], f"column {name!r}") for name in used(tuple(series))}


def series_cells(data: Any, place: str) -> Cells | Levels | None:
    """The cells of a series, a frame's only column or a bare column; else None."""
    if (frame := as_frame(data)) is not None:
        if len(frame.columns) != 1:
            raise InputError(f"{place} has {len(frame.columns)} columns; it must have one")
        return _cells(frame.get_column(frame.columns[0]), place)
    series = nw.from_native(data, series_only=True, pass_through=True)
    if isinstance(series, nw.Series):
        return _cells(series, place)
    # Where they have a gap, NumPy would turn the integers in these into floats.
    if hasattr(data, "to_pylist"):  # an Arrow array
        return objects(data.to_pylist())
    return objects(data.tolist()) if hasattr(data, "isna") else None  # a pandas array or index


def _cells(series: nw.Series[Any], place: str) -> Cells | Levels:
    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum):
        # Some versions of Polars call a categorical ordered, by where its levels first appear.
        polars = series.implementation.is_polars()
        ordered = dtype == nw.Enum if polars else nw.is_ordered_categorical(series)
        order = series.cat.get_categories().to_list() if ordered else None
        return to_levels(objects(series.to_list()), place, order)
    if dtype.is_temporal():
        raise InputError(f"{place} holds dates or durations; convert them to numbers")
    fixed_width = dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)
    # With a gap among them, integers would come back as floats and lose their last digits.
    if dtype.is_float() or ((fixed_width or dtype == nw.Boolean) and not series.null_count()):
        return series.to_numpy()
    return objects(series.to_list())
