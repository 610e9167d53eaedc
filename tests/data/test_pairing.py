"""Rows and values are matched rightly or refused, for every form of input and every function."""

import datetime as dt
from decimal import Decimal
from fractions import Fraction
from itertools import product
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from reference import (
    Accumulator,
    InputError,
    candidate_splits,
    cross_validate,
    fit_classification_tree,
    fit_linear,
    fit_regression_tree,
    fit_sgd,
)
from reference.data.inputs import as_labels, as_numbers, as_table
from reference.models import load, save

D = pd.DataFrame({"x": [3, 1, 4, 2, 6, 5], "w": [1, 2, 3, 1, 2, 3], "fold": [0, 0, 1, 1, 2, 2]})
D["y"] = 2 * D.x + 1
LINE, TREE = fit_linear(D[["x"]], D.y), fit_regression_tree(D[["x"]], D.y)

OF_X_AND_Y = {
    "fit_linear": lambda X, y: fit_linear(X, y).coef.tolist(),
    "Accumulator": lambda X, y: Accumulator().add(X, y).fit().coef.tolist(),
    "fit_sgd": lambda X, y: fit_sgd(X, y).coef.round(3).tolist(),
    "residuals": lambda X, y: np.abs(LINE.residuals(X, y)).max(),
    "regression": lambda X, y: fit_regression_tree(X, y).predict(D[["x"]]).tolist(),
    "classification": lambda X, y: fit_classification_tree(X, y).predict(D[["x"]]).tolist(),
    "candidate_splits": lambda X, y: [s.gain for s in candidate_splits(X, y, "variance")],
    "error": lambda X, y: TREE.error(X, y),
    "risk": lambda X, y: TREE.risk(X, y),
    "cross_validate": lambda X, y: cross_validate(TREE, X, y, folds=2).table,
}
each_function = pytest.mark.parametrize("function", OF_X_AND_Y.values(), ids=list(OF_X_AND_Y))


@pytest.fixture(autouse=True)
def _one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


def test_every_form_of_x_goes_with_every_form_of_a_column():
    lazy = dd.from_pandas(D, npartitions=2)
    tables = [D[["x"]], D.x, {"x": D.x}, pl.DataFrame({"x": [*D.x]}), pl.Series("x", [*D.x])]
    tables += [pa.table({"x": D.x}), pa.record_batch({"x": D.x}), [[x] for x in D.x]]
    tables += [np.ma.array(D[["x"]]), lazy[["x"]], lazy.x, da.from_array(D[["x"]].to_numpy(), 4)]
    forms = [list, np.ma.array, pd.Series, pd.DataFrame, pd.Index, pd.array, pl.Series, pa.array]
    forms += [lambda x: pa.chunked_array([x[:1], x[1:]]), lambda x: da.from_array(np.array(x), 5)]
    forms += [lambda x: dd.from_pandas(pd.Series(x), npartitions=3)]
    y, weights = [1, 0, 4, 1, 5, 9], [*D.w]
    line = fit_linear(D[["x"]], y, weights).exact
    for (k, X), form in product(enumerate(tables), forms):
        assert fit_linear(X, form(y), form(weights)).exact == line, (k, form)
        assert fit_regression_tree(X, form(y), form(weights)).predict(X).tolist() == y, (k, form)


@each_function
def test_pandas_indexes_that_differ_are_refused_with_both_remedies(function):
    X = D[["x"]].sort_values("x")
    for table in (X, X.x, {"x": X.x}, dd.from_pandas(X, npartitions=2, sort=False)):
        with pytest.raises(InputError, match=r"y\.loc\[X\.index\].*y\.to_numpy\(\)"):
            function(table, D.y)
    assert function(X, D.y.loc[X.index]) == function(D[["x"]], D.y)


@pytest.mark.parametrize(
    "call",
    [
        lambda other: fit_linear(D[["x"]], D.y, other.w),
        lambda other: fit_linear(D[["x"]].to_numpy(), D.y, other.w),
        lambda other: fit_linear(D[["x"]], D.y, errors="cluster", clusters=other.fold),
        lambda other: fit_linear(dd.from_pandas(D, npartitions=2)[["x"]], D.y, other.w),
        lambda other: fit_regression_tree(D[["x"]], D.y, other.w),
        lambda other: TREE.error(D[["x"]], D.y, other.w),
        lambda other: cross_validate(TREE, D[["x"]], D.y, folds=other.fold),
        lambda other: LINE.influence(D[["x"]], other.y),
        lambda other: fit_linear({"x": D.x, "w": other.w}, [*D.y]),
        lambda other: fit_linear([D.iloc[0], D.iloc[1][::-1]], [1, 2]),
    ],
)
def test_weights_clusters_folds_and_columns_are_held_to_the_index_too(call):
    with pytest.raises(InputError, match="different pandas indexes"):
        call(D[::-1])


def merged():
    left, right = (dd.from_pandas(D[[c, "w"]].assign(k=D.x), npartitions=3) for c in "xy")
    return left.merge(right[["k", "y"]], on="k", shuffle_method="disk", broadcast=False)


@each_function
def test_columns_of_one_dask_shuffle_are_paired_and_others_refused(function):
    frame, expected = merged(), function(D[["x"]], D.y)
    if function not in (
        OF_X_AND_Y["residuals"],
        OF_X_AND_Y["fit_sgd"],
    ):  # These need an order of rows as well.
        assert function(frame[["x"]], frame.y.repartition(npartitions=2)) == expected
    for X, y in [(frame[["x"]], frame.y.values), (frame[["x"]], [*D.y]), (D[["x"]], frame.y)]:
        with pytest.raises(InputError, match=r"the same Dask shuffle|an order of rows"):
            function(X, y)


@pytest.mark.parametrize("fit", [fit_linear, fit_regression_tree])
def test_rows_that_dask_sorted_on_the_way_in_are_not_paired_by_position(fit):
    backwards = D[::-1]
    with pytest.raises(InputError, match="sort=False"):
        fit(dd.from_pandas(backwards, npartitions=2)[["x"]], backwards.y.to_numpy())
    X = dd.from_pandas(backwards, npartitions=2, sort=False)[["x"]]
    assert fit(X, backwards.y.to_numpy()).predict(D[["x"]]).tolist() == [*D.y]


def test_a_large_dask_merge_has_the_true_slope_or_is_refused():
    keys = np.random.default_rng(0).permutation(2000)
    left = dd.from_pandas(pd.DataFrame({"k": keys, "a": keys}), npartitions=5)
    right = dd.from_pandas(pd.DataFrame({"k": keys[::-1], "y": 2 * keys[::-1]}), npartitions=4)
    frame = left.merge(right, on="k")
    with dask.config.set(scheduler="threads"):
        assert fit_linear(frame[["a"]], frame.y.repartition(npartitions=3)).coef.tolist() == [2]
        with pytest.raises(InputError, match=r"persist\(\)"):
            fit_linear(frame[["a"]].values, frame.y.values)
        kept = frame.persist()
        assert fit_linear(kept[["a"]], kept.y.values).coef.tolist() == [2]


@pytest.mark.parametrize("fit", [fit_linear, fit_sgd, fit_regression_tree])
def test_decimals_that_dask_made_text_are_refused(fit):
    prices = pd.DataFrame({"price": [Decimal(x) / 2 for x in D.x]})
    lazy = dd.from_pandas(prices, npartitions=2)
    with pytest.raises(InputError, match="'price' holds numbers as text"):
        fit(lazy, D.y)
    assert len(fit(lazy, D.y, nominal=["price"]).predict(lazy)) == len(D)
    with dask.config.set({"dataframe.convert-string": False}):
        assert fit_linear(dd.from_pandas(prices, npartitions=2), D.y).coef.tolist() == [4]


DAYS = np.array(["2020-01-01", "2020-01-02"], dtype="M8[ns]")


@pytest.mark.parametrize("fit", [fit_linear, fit_regression_tree])
@pytest.mark.parametrize(
    ("fitted", "given"),
    [
        (["10", "20"], [10, 20]),
        ([10, 20], ["10", "20"]),
        ([False, True], ["False", "True"]),
        (["False", "True"], [False, True]),
        (["a", "b"], [b"a", b"b"]),
        ([0.1, 0.2], np.float32([0.1, 0.2])),
        (np.float32([0.1, 0.2]), [0.1, 0.2]),
        ([0.1, 0.2], [Decimal("0.1"), Decimal("0.2")]),
        (DAYS, ["2020-01-01", "2020-01-02"]),
        (DAYS, [dt.date(2020, 1, 1), dt.date(2020, 1, 2)]),
        (DAYS, [dt.datetime(2020, 1, day, tzinfo=dt.UTC) for day in (1, 2)]),
    ],
)
def test_levels_of_another_type_are_refused(fit, fitted, given):
    model = fit({"g": fitted}, [0, 1], nominal=["g"])
    with pytest.raises(InputError, match=r"column 'g' holds .* convert it to"):
        model.predict({"g": given})


@pytest.mark.parametrize(
    ("fitted", "given"),
    [([1, 2], [1.0, 2.0]), ([False, True], [0, 1]), (DAYS, DAYS.astype("M8[s]"))],
)
def test_equal_levels_of_another_type_or_unit_are_matched(fitted, given):
    tree = fit_regression_tree({"g": fitted}, [0, 1], nominal=["g"])
    assert tree.predict({"g": given}).tolist() == [0, 1]


def test_classes_and_chunks_of_another_type_are_refused():
    with pytest.raises(InputError, match="y holds numbers"):
        fit_classification_tree([[0], [1]], ["0", "1"]).error([[0], [1]], [0, 1])
    with pytest.raises(InputError, match="holds numbers"):
        Accumulator(nominal=[0]).add([["1"]], [1]).add([[1]], [1])


def test_a_categorical_keeps_its_baseline_in_any_chunks(tmp_path):
    groups = pd.Categorical(["a", "b", "ctl", "a", "ctl"], categories=["unseen", "ctl", "b", "a"])
    X, y = pd.DataFrame({"g": groups}), np.array([3, 7, 1, 3, 1])
    fit = fit_linear(X, y)
    assert (fit.terms, fit.intercept, fit.coef.tolist()) == (("g[b]", "g[a]"), 1, [6, 2])
    assert Accumulator().add(X[:1], y[:1]).add(X[1:], y[1:]).fit() == fit
    assert fit_linear(dd.from_pandas(X, npartitions=5), y) == fit
    assert fit_sgd(X, y).terms == fit.terms
    save(fit, tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict({"g": ["a", "ctl"]}).tolist() == [3, 1]


def test_chunks_that_list_categories_differently_have_them_sorted():
    parts = [
        Accumulator().add({"g": pd.Categorical([*order], categories=[*order])}, [1, 2, 3])
        for order in ("cab", "bca")
    ]
    assert (parts[0] + parts[1]).fit() == (parts[1] + parts[0]).fit()
    assert (parts[0] + parts[1]).fit().terms == ("g[b]", "g[c]")


def test_no_power_repeats_the_lower_ones_in_any_chunks():
    X = {"flag": [0, 1, 0, 1, 0, 1, 1], "code": [1, 1, 2, 2, 1, 2, 1], "x": [0, 0, 1, 1, 2, 2, 3]}
    y = [5 * flag + 3 * code + x * x for flag, code, x in zip(*X.values(), strict=True)]
    fit, total = fit_linear(X, y, degree=2), Accumulator(degree=2)
    assert dict(zip(fit.terms, fit.coef, strict=True)) == {"flag": 5, "code": 3, "x": 0, "x^2": 1}
    for row, target in enumerate(y):
        total.add({name: cells[row : row + 1] for name, cells in X.items()}, [target])
    assert total.fit() == fit
    assert fit_linear(X, y, intercept=False, degree=2).terms[:3] == ("flag", "code", "code^2")


@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
def test_a_version_1_model_keeps_its_powers_and_its_baseline():
    """The file and the expected values come from the release that wrote version 1."""
    fit = load(Path(__file__).parent / "version1/powers.json")
    assert fit.terms == ("flag", "flag^2", "g[b]", "g[c]")
    assert fit.predict({"flag": [0.5, 1], "g": ["a", "c"]}).tolist() == [3.125, 6.0]


TENTH = np.float32([0.1, 0.5])


@pytest.mark.parametrize(
    "cells",
    [
        TENTH,
        list(TENTH),
        np.ma.array(TENTH, mask=[False, True]),
        pa.array([0.1, None], pa.float32()),
        pa.chunked_array([TENTH]),
        pd.array([0.1, None], "Float32"),
        pd.Series([0.1, None], dtype="float32[pyarrow]"),
        pd.Index(TENTH),
        pl.Series([0.1, None], dtype=pl.Float32),
    ],
    ids=lambda cells: type(cells).__name__,
)
def test_float32_is_known_as_such_in_any_container(cells):
    assert as_numbers(cells, "y", 2).source == "float32"
    column = as_numbers(cells, "y", 2, decimals=True)
    assert Fraction(int(column.numerators[0]), column.denominator) == Fraction(1, 10)


@pytest.mark.parametrize("ordered", [False, True])
def test_arrow_dictionaries_and_enums_are_levels(ordered):
    arrow = pa.DictionaryArray.from_arrays([0, 1, None], ["low", "high"], ordered=ordered)
    enum = pl.Enum(["low", "high"]) if ordered else pl.Categorical
    for X in [
        pd.DataFrame({"g": pd.Series(arrow, dtype=pd.ArrowDtype(arrow.type))}),
        pa.table({"g": arrow}),
        pl.DataFrame({"g": pl.Series(["low", "high", None], dtype=enum)}),
    ]:
        (column,) = as_table(X).columns
        assert column.levels == (("low", "high") if ordered else ("high", "low"))
        assert column.codes.tolist() == ([0, 1, -1] if ordered else [1, 0, -1])


def test_dates_and_pairs_can_be_labels():
    days = pd.to_datetime(DAYS[[0, 1, 0]])
    pairs = pd.MultiIndex.from_tuples([(1, "a"), (1, "b"), (1, "a")])
    for cells in (days, pd.Series(days.tz_localize("UTC")), pl.Series(days.date.tolist()), pairs):
        assert as_labels(cells, "clusters", 3).codes.tolist() == [0, 1, 0]


def test_nat_is_a_gap():
    dates = pd.to_datetime(["2020-01-01", None])
    for cells in (pd.Categorical(dates), dates.to_numpy(), list(dates)):
        assert as_labels(cells, "y", 2).missing.tolist() == [False, True]


@pytest.mark.parametrize("fit", [fit_linear, fit_regression_tree])
@pytest.mark.parametrize("edges", [[0, 2, 4, 6], [0, 2.5, 4.1, np.inf]])
@pytest.mark.parametrize("right", [True, False])
def test_a_model_of_pandas_bins_is_saved(fit, edges, right, tmp_path):
    X = pd.DataFrame({"bin": pd.cut(D.x - 0.5, edges, right=right)})
    model = fit(X, D.y)
    save(model, tmp_path / "model.json")
    assert load(tmp_path / "model.json") == model
    assert load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist()


def test_bins_are_saved_as_classes_and_with_dates_for_ends(tmp_path):
    bins = pd.cut(pd.Series(pd.date_range("2020-01-01", periods=6)), 2)
    save(fit_classification_tree(D[["x"]], bins), tmp_path / "model.json")
    assert load(tmp_path / "model.json").predict(D[["x"]]).tolist() == bins.tolist()


def test_residuals_take_the_rows_of_a_fit_that_dropped_gaps():
    X, y = [[1], [None], [2], [3], [4]], [1, 5, 2, None, 4]
    residuals = fit_linear(X, y, drop_missing=True).residuals(X, y)
    np.testing.assert_array_equal(residuals, [0, np.nan, 0, np.nan, 0])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"a": [1, 2], "b": [1]}, "column 'b' has 1 rows, but column 'a' has 2"),
        ({"a": 1}, "one value for each row"),
        ({1: [1, 2], "1": [1, 2]}, "repeats a column name"),
        ([[np.timedelta64(1, "s")], [np.timedelta64(1, "D")]], "not a number"),
    ],
)
def test_bad_columns_are_named(X, message):
    with pytest.raises(InputError, match=message):
        fit_linear(X, [1, 2])
