"""Statistics as their users mean them. Expected values are R's, or follow from a definition."""

from fractions import Fraction

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from reference import InputError, fit_formula, fit_linear, fit_regression_tree, fit_sgd, models
from reference.plain.options import sandwich
from reference.plain.options.least_squares import least_squares
from reference.sklearn import LinearRegression

GROUPS = {"g": [*"aaaabbbb"], "x": [1, 2, 3, 4] * 2, "y": [1.1, 1.9, 3.1, 3.9, 3.1, 5.9, 9.1, 11.9]}
FIRMS = {"firm": [*"aabbccdd"], "x": [1, 2, 1, 3, 2, 5, 1, 4], "y": [1, 3, 2, 5, 4, 9, 0, 7]}


@pytest.fixture(scope="module")
def panel():
    generator = np.random.default_rng(0)
    town = generator.integers(6, size=60)
    numbers = {name: generator.integers(1, 40, 60) / 4 for name in "aby"}
    levels = {"town": [f"t{k}" for k in town], "region": [f"r{k // 2}" for k in town]}
    return pd.DataFrame({**numbers, **levels, "k": generator.integers(1, 5, 60)})


def test_a_column_covers_its_interactions():
    fit = fit_formula("y ~ g * x", GROUPS)
    test = fit.test("g")
    assert (test.f, test.df, test.residual_df) == (pytest.approx(1875), 2, 4)
    assert test == fit.test(fit_formula("y ~ x", GROUPS))
    assert fit.test("g[b]") == fit.test(matrix=[0, 1, 0, 0])


def test_a_column_covers_its_functions(panel):
    fit = fit_formula("y ~ b + a + I(a^2) + log(a):region", panel)
    assert fit.test("a") == fit.test(fit_formula("y ~ b", panel))
    assert fit.test("I(a^2)").df == 1


@pytest.mark.parametrize("weights", [[1000] * 5, [0.5, 1.5, 1, 1, 1], [0.5, 2, 1, 1, 1]])
def test_a_weighted_prediction_interval_needs_weights(weights):
    fit = fit_linear([[1], [2], [3], [4], [5]], [2.1, 3.9, 6.2, 7.8, 10.1], weights)
    with pytest.raises(InputError, match="new rows' weights"):
        fit.intervals([[3]], "prediction")
    assert fit.intervals([[3]]).lower < 6


def test_weights_cancel_from_a_prediction_interval():
    X, y = [[1], [2], [3], [4], [5]], [2.1, 3.9, 6.2, 7.8, 10.1]
    found = fit_linear(X, y, [1000] * 5).intervals([[3]], "prediction", weights=[1000])
    assert (found.lower.round(2), found.upper.round(2)) == (5.36, 6.68)
    assert fit_linear(X, y, [1.0] * 5).intervals([[3]], "prediction").lower == found.lower


@pytest.mark.parametrize("formula", ["y ~ x + firm", "y ~ 0 + x + firm"])
@pytest.mark.parametrize(("nested", "error"), [("free", 0.254128), ("count", 0.359391)])
def test_levels_nested_in_the_clusters(formula, nested, error, tmp_path):
    fit = fit_formula(formula, FIRMS, errors="cluster", clusters="firm", nested_levels=nested)
    models.save(fit, tmp_path / "fit.json")
    summary = models.load(tmp_path / "fit.json").summary(digits=6)
    assert summary.standard_errors[summary.terms.index("x")] == error
    assert any("count 2 of the 5" in note for note in summary.notes) == (nested == "free")


@pytest.mark.parametrize(("clusters", "free"), [("town", 5), ("region", 5), ("k", 0)])
def test_nested_levels_are_those_of_the_plain_definition(panel, clusters, free):
    X = panel[["a", "town", "region"]]
    coded = [[a, int(town[1]), int(region[1])] for a, town, region in X.to_numpy()]
    truth = least_squares(coded, panel.y.tolist(), nominal=[1, 2])
    effects = panel.town.tolist(), panel.region.tolist()
    expected = sandwich.clustered(truth, panel[clusters].tolist(), effects).matrix[1, 1]
    for rows in (X, dd.from_pandas(X, npartitions=9)):
        fit = fit_linear(
            rows, panel.y.to_numpy(), errors="cluster", clusters=panel[clusters].tolist()
        )
        assert (fit.covariance()[1, 1], fit.sandwich.n_nested) == (float(expected), free)


def test_a_line_is_nested_in_its_levels():
    data = {"x": [1, 1, 2, 2, 3, 3], "y": [1, 2, 5, 6, 4, 5]}
    test = fit_formula("y ~ C(x)", data).test(fit_formula("y ~ x", data))
    assert (test.f, test.df, test.residual_df) == (float(Fraction(50, 3)), 1, 3)


@pytest.mark.parametrize("errors", ["classical", "HC1"])
@pytest.mark.parametrize(
    ("larger", "smaller", "matrix"),
    [
        ("a + b", "I(a + b)", [[0, 1, -1]]),
        ("a + b", "I(2 * a - 3)", [[0, 0, 1]]),
        ("a + b", "I(a + b) + I(2 * a + 2 * b)", [[0, 1, -1]]),
        ("C(k)", "k", [[0, -2, 1, 0], [0, -3, 0, 1]]),
        ("0 + region", "1", [[1, -1, 0], [0, 1, -1]]),
        ("a:region", "a", [[0, 1, -1, 0], [0, 0, 1, -1]]),
    ],
)
def test_nesting_is_a_matter_of_spans(panel, larger, smaller, matrix, errors):
    fit = fit_formula(f"y ~ {larger}", panel, errors=errors)
    assert fit.test(fit_formula(f"y ~ {smaller}", panel)) == fit.test(matrix=matrix)


def test_only_the_rows_show_that_towns_make_up_regions(panel):
    towns, regions = (fit_formula(f"y ~ {name}", panel) for name in ("town", "region"))
    with pytest.raises(InputError, match="pass the rows as data"):
        towns.test(regions)
    pairs = [[0, 1, 0, 0, 0, 0], [0, 0, 1, -1, 0, 0], [0, 0, 0, 0, 1, -1]]
    assert towns.test(regions, data=panel) == towns.test(matrix=pairs)


def test_the_rows_that_show_a_nesting_may_hold_those_that_were_left_out():
    rows = {
        "town": [*"aabbccd", None],
        "region": [*"wwwwsss", None],
        "y": [1, 3, 4, 8, 2, 4, None, 7],
    }
    towns, regions = (fit_formula(f"y ~ {x}", rows, drop_missing=True) for x in ("town", "region"))
    assert towns.test(regions, data=rows).f == 4  # (6 − 2)² over s² = 12/3
    with pytest.raises(InputError, match="no column 'region'"):
        towns.test(regions, data={"town": rows["town"]})


@pytest.mark.parametrize("smaller", ["I(a * b)", "log(a)", "k", "C(k)"])
def test_other_spans_are_not_nested(panel, smaller):
    for data in (None, panel):
        with pytest.raises(InputError, match="not nested"):
            fit_formula("y ~ a + b + town", panel).test(
                fit_formula(f"y ~ {smaller}", panel), data=data
            )


def test_a_column_of_the_same_name_may_hold_other_values(panel):
    other = fit_formula("y ~ k", panel.assign(k=panel.k[::-1].to_numpy()))
    with pytest.raises(InputError, match="not nested"):
        fit_formula("y ~ C(k)", panel).test(other)


def test_what_needs_an_order_refuses_a_shuffle(panel):
    left = dd.from_pandas(panel[["a", "y", "k"]], npartitions=3)
    rows = left.merge(dd.from_pandas(pd.DataFrame({"k": range(9)}), npartitions=3), broadcast=False)
    fit, X = fit_formula("y ~ a", rows, errors="HC1"), panel[["a"]]
    for ask in (
        lambda: fit_formula("y ~ a", rows, errors="HAC", lags=2),
        lambda: fit_sgd(rows[["a"]], rows["y"]),
        lambda: fit.predict(rows),
        lambda: fit.intervals(rows),
        lambda: fit.residuals(rows),
        lambda: fit.influence(rows),
        lambda: fit_regression_tree(X, panel.y).predict(rows),
        lambda: LinearRegression().fit(X, panel.y).predict(rows[["a"]]),
    ):
        with pytest.raises(InputError, match="need an order of rows"):
            ask()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e6])
@pytest.mark.parametrize(
    ("larger", "smaller"),
    [("ns(a, df=4)", "a"), ("bs(a, df=5)", "poly(a, 3)"), ("log(a) + log(b)", "log(a * b)")],
)
def test_nesting_but_for_the_rounding_of_functions(panel, larger, smaller, scale):
    data = panel.assign(a=panel.a * scale)
    large, small = (fit_formula(f"y ~ {terms}", data) for terms in (larger, smaller))
    f = (small.rss / large.rss - 1) * (60 - large.rank) / (large.rank - small.rank)
    assert large.test(small).f == pytest.approx(f, rel=1e-9)
    robust = fit_formula(f"y ~ {larger}", data, errors="HC1")
    assert robust.test(small, data=data).df == large.rank - small.rank
    for other in ("I(a^4)", "sqrt(a)"):
        with pytest.raises(InputError, match="not nested"):
            large.test(fit_formula(f"y ~ {other}", data))
