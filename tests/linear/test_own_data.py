"""Tables on which a rule for rounded columns can go wrong, and rows with missing values."""

import warnings

import numpy as np
import pandas as pd
import pytest

from reference import Accumulator, CollinearityWarning, InputError, fit_formula, fit_linear
from reference.linear.engine import near_rank
from reference.models import load, save
from reference.sklearn import LinearRegression
from tests.linear.problems import noisy
from tests.linear.tables import interpolated, spectra

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def test_r_squared_on_a_gaussian_basis_is_that_of_the_residuals():
    x = np.linspace(0, 1, 100)
    X = np.exp(-((x[:, None] - np.linspace(0, 1, 50)) ** 2) / 0.01)
    y = np.sin(12 * x) + 0.05 * np.random.default_rng(0).standard_normal(100)
    fit = fit_linear(X, y)
    assert fit.r_squared == pytest.approx(0.997, abs=0.001)
    assert fit.r_squared == pytest.approx(1 - np.mean(fit.residuals(X, y) ** 2) / y.var())


def test_a_spread_of_cents_is_no_rounding():
    bid = [4100.10, 4523.47, 4890.02, 5210.55, 5604.31, 5987.76]
    ask = [4100.11, 4523.50, 4890.04, 5210.56, 5604.34, 5987.78]
    assert fit_linear(np.c_[bid, ask], [1, 3, 2, 1, 3, 2]).coef == pytest.approx([-100, 100])


def test_even_steps_of_a_clock_are_constant(tmp_path):
    (X, y), steps = noisy(200, 1), np.diff(100 + np.arange(201) * 0.01)
    save(fit := fit_linear(np.c_[steps, X], y), tmp_path / "model.json")
    chunks = Accumulator().add(np.c_[steps, X][:1], y[:1]).add(np.c_[steps, X][1:], y[1:])
    for model in (fit, load(tmp_path / "model.json"), chunks.fit()):
        assert model.coef.tolist() == [0, *fit_linear(X, y).coef]


def test_clock_readings_that_span_a_second_keep_their_slope():
    seconds = np.linspace(0, 1, 50)
    assert fit_linear(1.7e9 + seconds[:, None], 3 * seconds).coef == pytest.approx([3])


@pytest.mark.parametrize("positive", [False, True])
def test_the_estimator_keeps_farads_beside_hertz(positive):
    X = np.c_[[10e-12, 22e-12, 47e-12, 33e-12, 68e-12], [1e6, 5e6, 2e6, 8e6, 3e6]]
    with warnings.catch_warnings(action="error"):
        model = LinearRegression(positive=positive).fit(X, [10, 22, 47, 33, 68])
    assert model.coef_[0] == pytest.approx(1e12)


def test_interpolated_columns_add_no_rank():
    X, y = interpolated(np.random.default_rng(0), 500, knots=50, width=150)
    fit = fit_linear(X, y + noisy(500, 1)[0][:, 0] / 20)
    assert fit.rank == 51
    assert abs(fit.coef).max() < 1


def test_smooth_spectra_need_no_rationals(monkeypatch):
    def balls_only(attempt, max_bits):
        return settle(lambda bits: attempt(bits) if bits else pytest.fail("rationals"), max_bits)

    settle = near_rank.settle
    monkeypatch.setattr(near_rank, "settle", balls_only)
    X, y = spectra(np.random.default_rng(0), 500, width=200)
    fit = fit_linear(X, y := y + noisy(500, 1)[0][:, 0] / 20)
    assert fit.rank < 100
    assert fit.rss == pytest.approx(sum(fit.residuals(X, y) ** 2))


def test_a_rounded_dependence_on_many_levels_is_near_the_least_norm():
    (X, y), firm = noisy(120, 2), np.arange(120) % 30
    age = np.sqrt(firm) + X[:, 0] / 3
    fit = fit_linear(np.c_[firm, X, age], y, nominal=[0])
    Z = np.c_[firm[:, None] == np.arange(1, 30), X, age]
    assert fit.rounded_terms == ("x3",)
    assert fit.coef == pytest.approx(np.linalg.lstsq(Z - Z.mean(axis=0), y, rcond=1e-9)[0])


def test_an_exact_dependence_warns_unless_it_is_expected():
    X, y = [[1, 2], [2, 4], [4, 8]], [1, 2, 3]
    with pytest.warns(CollinearityWarning, match="x1: exactly a combination"):
        fit_linear(X, y)
    with warnings.catch_warnings(action="error"):
        LinearRegression().fit(X, y)
        fit_linear(X, y, ridge=1)
        fit_linear([[1, 7, 0], [2, 7, 0], [4, 7, 0]], y)


@pytest.mark.parametrize("formula", [False, True])
def test_a_fit_that_dropped_rows_predicts_its_own_table(formula, tmp_path):
    table = pd.DataFrame({"x": [1, 2, None, 4, 5, 6], "g": [*"aabb", None, "b"]})
    table["y"] = [3, 5, 0, 19, 0, 23]
    fit = fit_linear(table[["x", "g"]], table.y, drop_missing=True)
    fit = fit_formula("y ~ x + g", table, drop_missing=True) if formula else fit
    save(fit, tmp_path / "model.json")
    for model in (fit, load(tmp_path / "model.json")):
        expected = [3, 5, np.nan, 19, np.nan, 23]
        np.testing.assert_array_equal(model.predict(table), expected)
        band = model.intervals(table, "prediction", weights=[1] * 6)
        np.testing.assert_array_equal(band.upper, expected)
        assert "2 (1 in column 'g', 1 in column 'x')" in model.summary().notes[0]
    with pytest.raises(InputError, match="missing"):
        fit_formula("y ~ x + g", table.dropna()).predict(table)
