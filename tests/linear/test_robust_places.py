"""Robust errors that are kept to a few places, or beside absorbed levels, against `plain`."""

import math
from fractions import Fraction

import numpy as np
import pytest

from reference import fit_linear
from reference.linear import ERRORS
from reference.linear.engine import robust, scores
from reference.plain.matrices import Matrix
from reference.plain.options import inference, sandwich
from reference.plain.options.least_squares import least_squares
from tests.linear.brute import nearest
from tests.linear.problems import noisy

same = np.testing.assert_array_equal


def rounded(value):
    return math.nan if value is None else nearest(value)


def same_test(found, expected):
    assert (found.df, found.residual_df) == (expected.df, expected.residual_df)
    same([found.f, found.p_value], [rounded(expected.f), expected.p_value])


@pytest.fixture
def as_if_large(monkeypatch):
    """Small tables go the way of large ones: to a fixed number of places, in several blocks."""
    monkeypatch.setattr(robust, "FEW_CELLS", 0)
    monkeypatch.setattr(scores, "BLOCK_ROWS", 5)


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("errors", ERRORS[1:])
def test_the_kept_meat_is_within_its_bound(errors):
    """The error is far too small for floats to see, so the roots are taken to 500 bits."""

    def root(square):
        return Fraction(math.isqrt(int(square * 4**500)), 2**500)

    (X, y), weights, clusters = noisy(23, 2), np.linspace(0.1, 9, 23), np.arange(23) % 4
    options = {"cluster": {"clusters": clusters}, "HAC": {"lags": 7}}.get(errors, {})
    fit = fit_linear(X, y, weights, errors=errors, **options)
    truth = least_squares(X.tolist(), y.tolist(), weights.tolist())
    exact = sandwich.covariance(truth, errors, clusters.tolist(), 7).matrix
    meat = Matrix([Fraction(str(entry)) for entry in row] for row in fit.sandwich.meat)
    kept = sandwich.sandwich(truth, meat)
    for j in range(3):
        off = abs(root(kept[j, j]) - root(exact[j, j]))
        assert 0 < off <= Fraction(str(fit.sandwich.error)) * root(truth.inverse[j][j]) < 1e-20


@pytest.mark.usefixtures("as_if_large")
def test_long_integers_may_lie_just_within_a_power_of_two():
    X = [[(-1) ** k * (2**400 - 1), k * k % 7] for k in range(12)]
    y = [k**3 % 11 for k in range(12)]
    exact = sandwich.covariance(least_squares(X, y, [1] * 12), "HC0", None, 0).matrix
    found = fit_linear(X, y, errors="HC0").covariance()
    same(found.diagonal(), [nearest(exact[j, j]) for j in range(3)])


@pytest.mark.usefixtures("as_if_large")
def test_the_meat_does_not_lengthen_with_each_block(monkeypatch):
    """Its denominators are powers of two, so a model file stays short."""
    monkeypatch.setattr(robust, "MAX_LEVELS_WITH_ERRORS", 2)
    (X, y), levels = noisy(60, 2), np.arange(60) % 7
    fit = fit_linear(np.c_[X + 9, levels], y, np.linspace(1, 2, 60), nominal=[2], errors="HC3")
    assert fit.sandwich.error
    assert {int(entry.q).bit_count() for row in fit.sandwich.meat for entry in row} == {1}


@pytest.mark.parametrize("few_cells", [0, 1000])
@pytest.mark.parametrize("errors", ERRORS[1:])
def test_absorbing_levels_changes_no_other_error(errors, few_cells, monkeypatch):
    generator = np.random.default_rng(few_cells)
    X = np.column_stack([generator.integers(-99, 99, (14, 2)) / 8, np.arange(14) % 4])
    y, weights, clusters = generator.integers(1, 9, (3, 14)).tolist()
    intercept, options = len(errors) == 3, {"cluster": {"clusters": clusters}, "HAC": {"lags": 3}}
    monkeypatch.setattr(robust, "MAX_LEVELS_WITH_ERRORS", 2)
    monkeypatch.setattr(robust, "FEW_CELLS", few_cells)
    fit = fit_linear(
        X, y, weights, intercept, nominal=[2], errors=errors, **options.get(errors, {})
    )
    truth = least_squares(X.tolist(), y, weights, intercept, nominal=[2])
    covariance, count = sandwich.covariance(truth, errors, clusters, 3), 2 + intercept
    expected = inference.standard_errors(truth, covariance)[:count]
    same(fit.summary().standard_errors, expected + [math.nan] * (6 - count))
    R = Matrix.identity(6).take([count - 2, count - 1], range(6))
    same_test(fit.test(["x0", "x1"]), inference.wald_test(truth, covariance, R, [0, 0]))


@pytest.mark.parametrize("seed", range(4))
def test_floats_bound_the_relative_error_of_every_combination(seed):
    X, y = noisy(600, 3, seed)
    X[:, 0] += 10**seed * X[:, 1]
    fit = fit_linear(X, y * np.exp(X[:, 2]), errors="HC0")
    Z, meat = np.column_stack([np.ones(600), X]), np.array(fit.sandwich.meat, dtype=float)
    worst = math.sqrt(np.linalg.eigvals(np.linalg.solve(meat, Z.T @ Z)).real.max())
    bound = float(fit._covariance.error_throughout) / float(fit.sandwich.error)
    assert worst <= bound < worst * 10 ** (seed + 2)
