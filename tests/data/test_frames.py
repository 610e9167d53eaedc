"""The same cells mean the same in every kind of frame."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import dask.dataframe as dd
import narwhals.stable.v2 as nw
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reference import InputError, fit_formula, fit_linear, fit_regression_tree
from reference.data.frames import time_units
from reference.data.pairing import is_dask
from reference.sklearn import LinearRegression


def test_the_hour_that_repeats_in_autumn_is_two_levels():
    times = [datetime(2023, 10, 29, hour, 30, tzinfo=UTC) for hour in (0, 1)]
    tables = [
        pd.DataFrame({"t": pd.Series(times).dt.tz_convert("Europe/Berlin")}),
        pl.DataFrame({"t": pl.Series(times).dt.convert_time_zone("Europe/Berlin")}),
        pa.table({"t": pa.array(times, pa.timestamp("us", "Europe/Berlin"))}),
        {"t": [time.astimezone(ZoneInfo("Europe/Berlin")) for time in times]},
    ]
    for fitted in tables:
        fit = fit_linear(fitted, [1, 5], nominal=["t"])
        assert [fit.predict(X).tolist() for X in (*tables, {"t": times})] == [[1, 5]] * 5


def test_dask_needs_no_backend_of_narwhals(monkeypatch):
    def from_native(data, original=nw.from_native, **options):
        assert not is_dask(data)
        return original(data, **options)

    monkeypatch.setattr(nw, "from_native", from_native)
    frame = pd.DataFrame({"x": [1, 2, 4, 5], "w": [1, 2, 1, 2], "y": [3, 5, 9, 11]})
    lazy = dd.from_pandas(frame, npartitions=2)
    for fit in (
        fit_linear(lazy[["x"]], lazy.y, errors="HC1"),
        fit_formula("y ~ x", lazy, "w"),
        fit_regression_tree(lazy[["x"]], lazy.y),
        LinearRegression().fit(lazy[["x"]], lazy.y),
    ):
        assert fit.predict(lazy[["x"]]).tolist() == [3, 5, 9, 11]
    waits = dd.from_pandas(frame.assign(w=frame.w.astype("m8[s]")), npartitions=2)
    assert time_units(waits) == {1: "s"}


@pytest.mark.parametrize(
    ("X", "weights", "column"),
    [
        ({"a": [1, 2, None]}, None, "a"),
        ({"a": [1, 2, "three"]}, None, "a"),
        ([[1, 1], [2, 3], [3, float("inf")]], None, 1),
        ([[1], [2], [3]], [1, 1, -1], "weights"),
    ],
)
def test_an_error_has_its_column_and_row(X, weights, column):
    with pytest.raises(InputError) as caught:
        fit_linear(X, [1, 2, 3], weights)
    assert (caught.value.column, caught.value.row) == (column, 2)
