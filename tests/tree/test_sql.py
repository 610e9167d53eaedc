"""`to_sql`, run by SQLite and DuckDB on the rows that `predict` is given."""

import datetime
import math
import random
import sqlite3
from contextlib import closing
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from reference import InputError, fit_classification_tree, fit_regression_tree

TYPES = {float: "DOUBLE", int: "BIGINT", str: "TEXT", bool: "BOOLEAN", datetime.date: "DATE"}


@pytest.fixture(params=["sqlite", "duckdb"])
def scored(request):
    """A function that gives the database's prediction for each row of some columns."""
    module = sqlite3 if request.param == "sqlite" else pytest.importorskip("duckdb")

    def score(tree, columns):
        kinds = [next(type(x) for x in cells if x is not None) for cells in columns.values()]
        names = ['"' + name.replace('"', '""') + '"' for name in columns]
        listed = ", ".join(f"{name} {TYPES[kind]}" for name, kind in zip(names, kinds, strict=True))
        rows = [*enumerate(zip(*columns.values(), strict=True))]
        cells = [
            str(x) if isinstance(x, datetime.date) else x for i, row in rows for x in (i, *row)
        ]
        database.execute("DROP TABLE IF EXISTS t")
        database.execute(f"CREATE TABLE t (place INTEGER, {listed})")
        marks = ", ".join([f"(?{', ?' * len(names)})"] * len(rows))
        database.execute(f"INSERT INTO t VALUES {marks}", cells)
        found = database.execute(f"SELECT {tree.to_sql()} FROM t ORDER BY place").fetchall()
        return [value for (value,) in found]

    with closing(module.connect(":memory:")) as database:
        yield score


def test_a_small_tree_reads_as_one_would_write_it():
    tree = fit_classification_tree({"age": [20, 30, 60]}, ["no", "no", "yes"])
    assert (
        tree.to_sql()
        == "CASE\n  WHEN \"age\" <= 45e0 OR \"age\" IS NULL THEN 'no'\n  ELSE 'yes'\nEND"
    )


@pytest.mark.parametrize(
    "options", [{}, {"missing": "best_side"}, {"branches": 3}, {"surrogates": False}], ids=str
)
def test_equals_predict_with_missing_values_and_unseen_levels(scored, options, effort):
    def table(r, n_rows, towns):
        sizes = [r.gauss(0, 1) for _ in range(n_rows)]
        columns = {
            'the "size"': sizes,
            "select": [round(3 * size + r.gauss(0, 1)) for size in sizes],
            "o'town": [r.choice(towns[size > 0 :]) for size in sizes],
            "grade": r.choices("bac", k=n_rows),
        }
        return {k: [x if r.random() < 0.75 else None for x in v] for k, v in columns.items()}

    for seed in range(4 * effort):
        r, towns = random.Random(seed), ["it's", '"', "a\\", "--", "größe"]
        X, new = table(r, 60, towns), table(r, 150, [*towns, "new"])
        fit = fit_classification_tree if seed % 2 else fit_regression_tree
        y = r.choices(["o'k", "no", ""], k=60) if seed % 2 else [r.random() for _ in range(60)]
        tree = fit(X, y, ordinal={"grade": "bac"}, **options)
        assert scored(tree, new) == tree.predict(new).tolist(), seed


@pytest.mark.parametrize("decimals", [False, True])
def test_thresholds_between_adjacent_floats_of_any_size(scored, decimals, effort):
    r = random.Random(0)
    for _ in range(effort):
        low = [
            math.ldexp(r.uniform(-1, 1), r.choice([r.randint(-1074, 1023), 0])) for _ in range(150)
        ]
        low += [5e-324, 0.0, 0.1, 2.0**52, 2.0**60, 1.7e308]
        X = {"x": sorted({y for x in low for y in (x, math.nextafter(x, math.inf))})}
        ranks = fit_classification_tree(X, range(len(X["x"])), decimals=decimals)
        assert scored(ranks, X) == [*range(len(X["x"]))]
        values = fit_regression_tree({"i": range(len(X["x"]))}, X["x"])
        assert scored(values, {"i": [*range(len(X["x"]))]}) == X["x"]


def test_integers_that_floats_skip(scored):
    X = {"id": [2**60 + k for k in range(4)] + [-(2**53) - 1, -(2**53)]}
    assert scored(fit_classification_tree(X, range(6)), X) == [*range(6)]


@pytest.mark.parametrize(
    "levels", [[True, False], [3, 7], [0.1, 0.2], [datetime.date(2020, 1, day) for day in (1, 2)]]
)
def test_levels_of_other_types(scored, levels):
    X = {"g": levels}
    assert scored(fit_classification_tree(X, ["a", "b"], nominal=["g"]), X) == ["a", "b"]


def test_a_tree_deeper_than_any_parser_allows(scored):
    X, y = {"x": [*range(1_100)]}, [0, 1] * 550
    tree = fit_classification_tree(X, y)
    assert tree.depth > 1_000
    assert scored(tree, X) == y


def test_a_bushy_tree_and_a_lone_root(scored):
    X = {"x": [*range(1_024)]}
    assert scored(fit_regression_tree(X, X["x"]), X) == X["x"]
    assert scored(fit_regression_tree(X, X["x"], max_depth=0), {"x": [1]}) == [511.5]


@pytest.mark.parametrize(
    ("X", "why"),
    [
        ({"a": [0, 1], "A": [0, 0]}, "cannot tell apart"),
        ({"a": ["\0", "b"]}, "NUL"),
        ({"a": [Decimal("1e400"), Decimal("2e400")]}, "past the range"),
        ({"a": pd.cut(np.arange(2), 2).as_unordered()}, "no way to write"),
    ],
)
def test_what_sql_cannot_say_is_refused(X, why):
    with pytest.raises(InputError, match=why):
        fit_regression_tree(X, [0, 1]).to_sql()
