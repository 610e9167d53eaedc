"""Predictions aimed at the float filter: on rounding midpoints, and at every distance from them."""

from fractions import Fraction

import numpy as np
import pytest

from reference import fit_linear
from reference.exact.double_word import DoubleWord
from reference.linear.engine import prediction
from tests.linear.brute import dot, exact, nearest
from tests.linear.problems import EXTREME, ORDINARY, column, noisy

ROWS = 150


def check(coef, X):
    fit = fit_linear(np.eye(len(coef)), coef, intercept=False)
    assert fit.predict(X).tolist() == [nearest(dot(row, coef)) for row in exact(X)], coef


def check_near_midpoints(count):
    """Two last columns steer each row to within 2⁻¹⁰ to 2⁻⁷⁰ of a float's spacing from a tie."""
    for seed in range(count):
        generator, columns = np.random.default_rng(seed), seed % 7 + 1
        coef = [x / 3 for x in exact(generator.standard_normal(columns))]
        X = np.zeros((ROWS, columns + 2))
        X[:, :-2] = generator.uniform(-1, 1, (ROWS, columns))
        for row in X:
            value = dot(exact(row[:-2]), coef)
            hair = Fraction(int(generator.choice([-1, 1])), 2 ** int(generator.integers(10, 70)))
            spacing = Fraction(np.spacing(float(value)))
            gap = Fraction(float(value)) + spacing * (Fraction(1, 2) + hair) - value
            row[-2] = gap
            row[-1] = gap - Fraction(row[-2])
        check([*coef, 1, 1], X)


def test_rows_near_midpoints(effort):
    check_near_midpoints(7 * effort)


def test_rows_near_midpoints_catch_a_filter_with_no_radius(monkeypatch):
    monkeypatch.setattr(DoubleWord, "rounded", lambda words: words.high)
    with pytest.raises(AssertionError):
        check_near_midpoints(7)


def check_ties():
    """No ball holds ⅓ exactly, so only rationals see that these rows are ties."""
    odd = 2 * np.random.default_rng(0).integers(0, 1000, ROWS) + 1
    check(
        [Fraction(1, 3), Fraction(2, 3)], np.column_stack([odd * 3.0, np.full(ROWS, 3 * 2.0**52)])
    )


def test_ties_go_to_even():
    check_ties()


def test_ties_catch_a_filter_that_never_passes_a_row_on(monkeypatch):
    monkeypatch.setattr(DoubleWord, "rounded", lambda x: x.high + (x.low + x.radius))
    with pytest.raises(AssertionError):
        check_ties()


def check_subnormals():
    """Rounded to 53 bits, each of these becomes a tie between two subnormals."""
    odd = 2.0 * np.arange(ROWS) + 1
    check([Fraction(1, 2**1075) * (1 + Fraction(1, 2**70))], odd[:, None])


def test_subnormals_are_rounded_once():
    check_subnormals()


def test_subnormals_catch_a_second_rounding(monkeypatch):
    monkeypatch.setattr(prediction, "_LEAST_NORMAL", 0)
    monkeypatch.setattr(DoubleWord, "rounded", lambda words: words.high)
    with pytest.raises(AssertionError):
        check_subnormals()


def test_the_edge_of_overflow():
    tie, steps = Fraction(2**1024 - 2**970), np.arange(ROWS) - ROWS // 2
    for step in (2**900, 2**968):
        check([tie, step], np.column_stack([(-1.0) ** steps, steps]))


def test_the_whole_float_range(effort):
    for seed in range(50 * effort):
        generator, kinds = np.random.default_rng(seed), ORDINARY + EXTREME
        coef = [x / 7 for x in exact(column(generator, seed % 3 + 1, kinds))]
        check(coef, np.column_stack([column(generator, 12, kinds) for _ in coef]))


@pytest.mark.parametrize("sizes", [(1, 1), (1e-300, 1e-300), (1, 1e-300), (1e-300, 1)])
def test_floats_settle_nearly_every_row_at_any_scale(monkeypatch, sizes):
    X, y = map(np.multiply, noisy(3000, 4), sizes)
    fit, slow = fit_linear(X, y), []
    coef = [fit.exact.intercept, *fit.exact.coef]
    values = [dot([1, *row], coef) for row in exact(X[:40])]
    assert fit.predict(X[:40]).tolist() == [*map(nearest, values)]
    errors = [nearest(Fraction(own) - value) for own, value in zip(y[:40], values, strict=True)]
    assert fit.residuals(X[:40], y[:40]).tolist() == errors
    monkeypatch.setattr(prediction, "to_float", lambda ball: slow.append(1) or float(ball))
    fit.predict(X)
    assert sum(slow) < 30


def test_levels_whose_prediction_is_exactly_zero():
    generator = np.random.default_rng(0)
    codes, y = generator.integers(0, 60, 400), (generator.random(400) < 0.15).astype(int)
    means = np.bincount(codes, y) / np.bincount(codes)
    assert 5 < (means == 0).sum() < 55
    found = fit_linear(codes[:, None], y, nominal=[0]).predict(codes[:, None])
    assert found.tolist() == means[codes].tolist()
