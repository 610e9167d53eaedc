"""Columns that are dependent but for rounding, and those that only look so."""

import io
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.preprocessing import SplineTransformer, StandardScaler

from reference import Accumulator, CollinearityWarning, fit_formula, fit_linear
from reference.models import load, save
from tests.linear.brute import least_squares
from tests.linear.problems import noisy


def with_warning(*arguments, **options):
    with pytest.warns(CollinearityWarning, match="rounding"):
        return fit_linear(*arguments, **options)


@pytest.fixture
def air(shared):
    table = pd.read_csv(shared / "data/rpart/airquality.csv").dropna()
    return table.assign(C=(table.Temp - 32) * 5 / 9)[["Wind", "Temp", "C", "Ozone"]]


@pytest.mark.parametrize("digits", [6, 8, 10, 12, 14, 15, 17])
@pytest.mark.parametrize("decimals", [False, True])
def test_celsius_beside_fahrenheit(air, tmp_path, digits, decimals):
    table = pd.read_csv(io.StringIO(air.to_csv(float_format=f"%.{digits}g")), index_col=0)
    X, y = table.drop(columns="Ozone"), table.Ozone
    fit = with_warning(X, y, decimals=decimals)
    assert (fit.rank, fit.rounded_terms) == (3, ("C",))
    assert fit.inestimable == ("(Intercept)", "Temp", "C")
    assert "C" in " ".join(fit.summary().notes)
    without = fit_linear(X[["Wind", "Temp"]], y, decimals=decimals)
    wind, alone = (model.summary().rows[1] for model in (fit, without))
    assert (wind.coefficient, wind.t) == pytest.approx((alone.coefficient, alone.t), rel=1e-4)
    save(fit, tmp_path / "model.json")
    for model in (fit, load(tmp_path / "model.json")):
        with warnings.catch_warnings(action="error"):
            model.predict(X)
            model.predict([[10, 80, float(f"{80 / 3:.{digits}g}")]])
        with pytest.warns(CollinearityWarning, match="row 0"):
            assert model.predict([[10, 80, 26.67]])[0] == pytest.approx(45.9, abs=0.05)  # as R


def test_exact_rank_takes_every_bit_as_meant(air):
    X, y = air.drop(columns="Ozone").to_numpy(), air.Ozone.to_numpy()
    fit = fit_linear(X, y, exact_rank=True)
    assert [fit.exact.intercept, *fit.exact.coef] == least_squares(X, y).coef


def test_a_version_1_model_keeps_its_exact_rank_and_its_bits(tmp_path):
    """The file, with 18 levels and °C beside °F, and these predictions come from that release."""
    old = load(Path(__file__).parent / "version1/celsius.json")
    save(old, tmp_path / "again.json")
    for fit in (old, load(tmp_path / "again.json")):
        found = fit.predict([[3, 80, 26.67, 1.0], [17, 50, 10.0, 1.0]])
        assert [x.hex() for x in found] == ["-0x1.b0d362d209f60p+42", "0x1.ebde636811b85p+5"]
        assert fit.rank == 20


def test_many_levels_take_linear_room_and_agree_with_centring_by_level(tmp_path):
    X, y = noisy(9_000, 2)
    codes = np.arange(len(y)) % 3_000
    fit = fit_linear(np.column_stack([X, codes]), y, nominal=[2])
    table = pd.DataFrame(np.column_stack([X, y]))
    within = (table - table.groupby(codes).transform("mean")).to_numpy()
    assert fit.coef[:2] == pytest.approx(np.linalg.lstsq(within[:, :2], within[:, 2])[0])
    save(fit, tmp_path / "model.json")
    assert (tmp_path / "model.json").stat().st_size < 3_000 * 300
    assert load(tmp_path / "model.json") == fit


def test_chunks_may_differ_in_which_column_has_the_most_levels():
    X, y = noisy(300, 1)
    k = np.arange(300)
    X = np.column_stack([np.where(k < 100, k % 20, k % 3), X, np.where(k < 100, k % 2, k % 25)])
    total = Accumulator(nominal=[0, 2])
    for rows in (slice(5), slice(5, 100), slice(100, None)):
        total.add(X[rows], y[rows])
    assert total.fit() == fit_linear(X, y, nominal=[0, 2])


def test_many_columns_among_few_distinct_rows(tmp_path):
    """A saved model no longer knows which rows were repeated, so it proves the rank anew."""
    X, y = noisy(6, 30)
    X[-1] = X[0]
    save(fit := fit_linear(X, y), tmp_path / "model.json")
    for model in (fit, load(tmp_path / "model.json")):
        assert [model.exact.intercept, *model.exact.coef] == least_squares(X, y).coef


def test_the_powers_of_celsius_depend_on_those_of_fahrenheit(air):
    fit = with_warning(air[["Temp", "C"]], air.Ozone, degree=3)
    assert fit.rank == 4
    assert fit.rss == pytest.approx(fit_linear(air[["Temp"]], air.Ozone, degree=3).rss, rel=1e-12)


def shares(dtype):
    parts = load_iris().data[:, :3].astype(dtype)
    return parts / parts.sum(axis=1, keepdims=True)


def with_total(X):
    return np.column_stack([X, X.sum(axis=1)])


IRIS = load_iris().data
DEPENDENT = {
    "a total": with_total(IRIS[:, :3]),
    "a total, to one decimal": with_total(IRIS[:, :3]).round(1),
    "a total, standardised": StandardScaler().fit_transform(with_total(IRIS[:, :3] + 50)),
    "shares": shares(float),
    "shares in float32": shares(np.float32),
    "shares that were float32": shares(np.float32).astype(float),
    "shares that were float32, in a file": shares(np.float32).astype(str).astype(float),
    "shares to six places": shares(float).round(6),
    "a spline basis": SplineTransformer(n_knots=3, degree=2).fit_transform(IRIS[:, :1]),
}


@pytest.mark.parametrize("X", DEPENDENT.values(), ids=DEPENDENT)
def test_these_are_dependent_in_any_order_and_chunks(X):
    y = IRIS[:, 3]
    fit, peer = with_warning(X, y), LinearRegression().fit(X[:, :-1].astype(float), y)
    assert fit.rank == X.shape[1]
    assert fit.predict(X) == pytest.approx(peer.predict(X[:, :-1]), abs=1e-4)
    total = Accumulator()
    for rows in np.array_split(np.random.default_rng(0).permutation(len(y)), 50):
        total.add(X[rows], y[rows])
    with pytest.warns(CollinearityWarning):
        assert total.fit() == fit


def test_shares_span_a_constant_without_an_intercept():
    X, y = shares(float), IRIS[:, 3]
    centred = LinearRegression().fit(X[:, :2], y).score(X[:, :2], y)
    assert fit_linear(X, y, intercept=False).summary().r_squared == pytest.approx(centred)


STEPS = np.arange(30)
YEARS = 1990.0 + STEPS
KEPT = {
    "year to its fourth power": (YEARS[:, None] + 0.1) ** [1, 2, 3, 4],
    "milliseconds since 1970": 1.7e12 + 0.7 * STEPS[:, None],
    "year and its square in float32": ((YEARS[:, None] + 0.1) ** [1, 2]).astype(np.float32),
    "large integers": 10**15 + STEPS[:, None],
    "large whole floats": 1e15 + STEPS[:, None],
    "fractions": [[10**20 + Fraction(k, 3)] for k in range(30)],
    "a large decimal with small steps": (1e6 + STEPS[:, None] / 10).round(1),
    "a square of nine digits": ((1990 + STEPS[:, None] % 15 / 10) ** [1, 2]).round(2),
    "short decimals": np.column_stack([STEPS, ((STEPS - 32) * 5 / 9).round(2)]),
    "pure noise of any size": noisy(30, 2)[0] * [1, 1e-16],
}


@pytest.mark.parametrize("X", KEPT.values(), ids=KEPT)
def test_these_are_kept(X):
    fit = fit_linear(X, np.sin(STEPS))
    assert [fit.exact.intercept, *fit.exact.coef] == least_squares(X, np.sin(STEPS)).coef


def test_exact_powers_never_depend_on_each_other():
    x = np.linspace(1000, 1001, 30)[:, None]
    assert fit_linear(np.column_stack([x, np.cos(STEPS**2)]), np.sin(STEPS), degree=8).rank == 17
    assert fit_formula("y ~ poly(x, 8, raw=True)", {"x": x[:, 0], "y": np.sin(STEPS)}).rank == 9


def test_a_constant_column_leaves_the_intercept_its_standard_error():
    x, y = np.arange(1, 9), [101, 99, 102, 100, 103, 99, 101, 102]
    fit, alone = fit_linear(np.column_stack([np.ones(8), x]), y), fit_linear(x[:, None], y)
    assert fit.inestimable == ("x0",)
    assert fit.summary().rows[0] == alone.summary().rows[0]


def test_a_new_row_that_breaks_a_dependence_is_named():
    fit = fit_linear([[a, 2 * a] for a in (1, 2, 3, 4)], [3, 5, 7, 9])
    with pytest.warns(CollinearityWarning, match="row 1"):
        assert fit.predict([[0.1, 0.2], [1, 10]]).tolist() == [1.2, 9.4]


def test_a_column_that_is_constant_within_many_levels():
    X, y = noisy(400, 1)
    codes = np.arange(400) % 40
    alone = fit_linear(np.column_stack([codes, X]), y, nominal=[0])
    fit = fit_linear(np.column_stack([codes, X, np.sqrt(codes)]), y, nominal=[0])
    assert (fit.rank, fit.rss, fit.coef[-2]) == (alone.rank, alone.rss, alone.coef[-1])
    assert "x1" not in fit.inestimable
    with pytest.warns(CollinearityWarning, match="row 1"):
        fit.predict([[4, 0, 2], [4, 0, 3]])


@pytest.mark.parametrize("shape", [(40, 5), (6, 30)])
@pytest.mark.parametrize("intercept", [True, False])
def test_ridge_is_scikit_learns(shape, intercept):
    X, y = noisy(*shape)
    peer = Ridge(0.7, fit_intercept=intercept).fit(X, y, np.abs(y))
    fit = fit_linear(X, y, np.abs(y), intercept, ridge=0.7)
    assert [fit.intercept, *fit.coef] == pytest.approx([peer.intercept_, *peer.coef_], rel=1e-9)
