"""Sequences, arrays and frames all mean exactly what they hold."""

import math
import random
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reference import InputError
from reference.data.columns import Feature, Levels
from reference.data.inputs import as_fitted, as_numbers, as_table


def cells(column):
    if isinstance(column, Levels):
        return [None if code < 0 else column.levels[code] for code in column.codes]
    exact = column.exact()
    pairs = zip(exact.numerators.tolist(), exact.missing, strict=True)
    return [None if gap else Fraction(n, exact.denominator) for n, gap in pairs]


LONG = 2**53 + 1


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        ([[LONG], [0.5]], [LONG, 0.5]),
        ([[Decimal("0.1")], [Fraction(1, 3)], [None]], [Fraction(1, 10), Fraction(1, 3), None]),
        ([[True], [np.float32(0.1)], [math.nan]], [1, Fraction(13421773, 2**27), None]),
        ([[1], [pd.NaT]], [1, None]),
        ([[np.int64(LONG)], [10**30]], [LONG, 10**30]),
        (np.array([[2**64 - 1]], dtype=np.uint64), [2**64 - 1]),
        (np.array([[-(2**63)]]), [-(2**63)]),
        (np.array([[0.5]], dtype=">f8"), [0.5]),
        (np.ma.masked_array([[LONG], [0]], [[False], [True]]), [LONG, None]),
        (pd.DataFrame({"a": [LONG], "b": [0.5]}), [LONG]),
        (pd.DataFrame({"a": pd.array([LONG, None], dtype="Int64")}), [LONG, None]),
        (pd.DataFrame({"a": pd.array([0.5, None], dtype="Float64")}), [0.5, None]),
        (pd.DataFrame({"a": pd.array([True, None], dtype="boolean")}), [1, None]),
        (pd.DataFrame({"a": [Decimal("0.1"), None]}), [Fraction(1, 10), None]),
        (pd.DataFrame({"a": pd.arrays.SparseArray([0.0, 1.5])}), [0, 1.5]),
        (pd.DataFrame({"a": ["b", None, "None"]}), ["b", None, "None"]),
        (pd.DataFrame({"a": pd.Categorical([LONG, None, 1])}), [LONG, None, 1]),
        (pl.DataFrame({"a": [LONG, None]}), [LONG, None]),
        (pl.DataFrame({"a": [Decimal("0.1"), None]}), [Fraction(1, 10), None]),
        (pl.DataFrame({"a": [0.5, None, math.nan]}), [0.5, None, None]),
        (pa.table({"a": [LONG, None]}), [LONG, None]),
        (pa.record_batch({"a": [LONG, None], "b": [0.5, 0.5]}), [LONG, None]),
        (pa.table({"a": ["b", None]}), ["b", None]),
    ],
)
def test_cells_are_taken_exactly(X, expected):
    assert cells(as_table(X).columns[0]) == expected


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical([*"cab"], [*"bzac"], ordered=True)}),
        pl.DataFrame({"a": [*"cab"]}, schema={"a": pl.Enum([*"bzac"])}),
        pa.table({"a": pa.DictionaryArray.from_arrays([3, 2, 0], [*"bzac"], ordered=True)}),
    ],
)
def test_ordered_categories_keep_their_declared_order(X):
    table = as_table(X)
    assert table.schema.features == (Feature("a", "ordinal", (*"bzac",)),)
    assert cells(table.columns[0]) == [*"cab"]


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": pd.Categorical([*"cab"], [*"bzac"])}),
        pl.DataFrame({"a": [*"cab"]}, schema={"a": pl.Categorical}),
    ],
)
def test_unordered_categories_are_sorted(X):
    assert as_table(X).schema.features == (Feature("a", "nominal", (*"abc",)),)


@pytest.mark.parametrize(
    "y",
    [
        pa.array([LONG, None]),
        pa.chunked_array([[LONG, None]]),
        pa.record_batch({"y": [LONG, None]}),
        pd.array([LONG, None], dtype="Int64"),
        pd.Index([LONG, None], dtype="Int64"),
        pd.Categorical([LONG, None]),
        pl.Series([LONG, None]),
    ],
)
def test_a_gap_costs_a_column_no_digits(y):
    assert cells(as_numbers(y, "y", 2)) == [LONG, None]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_columns_that_a_model_does_not_use_may_hold_anything(frame):
    schema = as_table(frame({"a": [1], "b": [2]})).schema
    new = frame({"when": [datetime(2020, 1, 1)], "b": [4], "list": [[1]], "a": [3]})
    assert [*map(cells, as_fitted(new, schema).columns)] == [[3], [4]]


def test_an_entry_of_a_dict_that_is_not_wanted_may_be_anything():
    table = as_table({"a": [1, 2], "note": "text", "b": [3]}, only=["a"])
    assert [*map(cells, table.columns)] == [[1, 2]]


def test_decimals_reads_each_float_as_python_prints_it(effort):
    r = random.Random(0)
    for _ in range(300 * effort):
        digits, power = r.randint(1, 17), r.choice([r.randint(-18, 3), r.randint(-330, 290)])
        floats = [float(f"{r.randint(-(10**digits), 10**digits)}e{power}") for _ in range(3)]
        column = as_numbers(np.array(floats), "y", 3, decimals=True)
        assert cells(column) == [Fraction(repr(x)) for x in floats]
    single = np.array([0.1], dtype=np.float32)
    for y in (single, list(single)):
        assert cells(as_numbers(y, "y", 1, decimals=True)) == [Fraction(1, 10)]


def test_new_rows_are_matched_by_name_and_keep_the_fitted_codes():
    schema = as_table(pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})).schema
    table = as_fitted(pl.DataFrame({"b": ["y", "new"], "other": [0, 0], "a": [3, 4]}), schema)
    assert (cells(table.columns[0]), table.columns[1].codes.tolist()) == ([3, 4], [1, 2])
    with pytest.raises(InputError, match="X has no column 'a'"):
        as_fitted(pd.DataFrame({"A": [1], "b": ["x"]}), schema)
    with pytest.raises(InputError, match="X has 1 columns, but the model was fitted to 2"):
        as_fitted([[1]], schema)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([1, 2], {}, "row 0 is not a sequence"),
        (np.zeros(2), {}, "has 1 dimension"),
        (None, {}, "is a NoneType"),
        (pl.LazyFrame({"a": [1]}), {}, "is a LazyFrame"),
        ([[1], ["two"]], {}, "column 0, row 1 is 'two', which is not a number"),
        ([["a"]], {}, r"pass nominal=\[0\]"),
        ([[1j]], {}, "not a number"),
        ([[Decimal("Infinity")]], {}, "not a finite number"),
        ([[Decimal("1e999999999")]], {}, "limit of 1,100 digits"),
        ([[10**1100]], {}, "limit of 1,100 digits"),
        ([[Fraction(1, 10**900 + k)] for k in range(20)], {}, "limit of 10,000 digits"),
        (pd.DataFrame({"a": pd.to_datetime(["2020-01-01"])}), {}, "column 'a' holds dates"),
        (pl.DataFrame({"a": [[1]]}), {}, "column 'a', row 0"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "repeats a column name"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), {}, "repeats a column name"),
        ([[1]], {"nominal": "x0"}, "nominal must be a list"),
        ([[1]], {"nominal": [1]}, "nominal names the column 1"),
        ([[1]], {"nominal": [0], "ordinal": {0: [1]}}, "declared twice"),
        ([[1]], {"ordinal": {0: [2]}}, "row 0 is 1, which its order does not list"),
        ([[1]], {"ordinal": {0: [1, 1]}}, "repeats a level"),
        ([[1]], {"ordinal": {0: {1, 2}}}, "must list its levels in order"),
        ([[1]], {"ordinal": {0: None}}, "must list its levels in order"),
        ([[1]], {"names": ["a", "b"]}, "names must be 1 different names"),
        ([[1]], {"names": 1}, "names must be 1 different names"),
    ],
)
def test_bad_input_names_its_place(X, options, message):
    with pytest.raises(InputError, match=message):
        as_table(X, **options)


def test_columns_that_a_model_does_not_use_are_not_read():
    new = {"x1": [5], "note": object(), "x0": [7]}
    table = as_fitted(new, as_table([[1, 2]]).schema)
    assert [column.rounded().tolist() for column in table.columns] == [[7], [5]]
    with pytest.raises(InputError, match="no column 'age'"):
        as_fitted(new, as_table({"age": [1]}).schema)
