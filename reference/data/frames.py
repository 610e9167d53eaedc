"""Columns from pandas, Polars and Arrow."""

from typing import Any

import narwhals.stable.v2 as nw

from reference.data.cells import Cells, objects, to_levels
from reference.data.columns import Levels
from reference.errors import InputError


def frame_columns(data: object) -> dict[str, Cells | Levels] | None:
    """A data frame's columns by name, or None if `data` is no frame."""
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"X repeats a column name. {error}") from None
    if not isinstance(frame, nw.DataFrame):
        return None
    columns = {str(s.name): _cells(s, f"column {s.name!r}") for s in frame.iter_columns()}
    if len(columns) < len(frame.columns):
        raise InputError(f"X repeats a column name among {frame.columns}")
    return columns


def series_cells(data: object, place: str) -> Cells | Levels | None:
    """The cells of a series or of a frame's only column, or None if `data` is neither."""
    series = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    if isinstance(series, nw.DataFrame):
        if len(series.columns) != 1:
            raise InputError(f"{place} has {len(series.columns)} columns; it must have one")
        return _cells(next(series.iter_columns()), place)
    return _cells(series, place) if isinstance(series, nw.Series) else None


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
