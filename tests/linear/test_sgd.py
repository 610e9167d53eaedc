"""The bare rule against a plain loop, and the defaults against the least squared error."""

import contextlib
import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from reference import ConvergenceError, InputError, fit_sgd
from reference.linear import sgd_iterates
from reference.plain.options.least_squares import least_squares as plain_fit
from tests.linear.brute import dot, exact, least_squares, less, nearest
from tests.linear.problems import noisy, regression


def squared_error(X, y, descent):
    errors = [
        target - Fraction(descent.intercept) - dot(row, exact(descent.coef))
        for row, target in zip(exact(np.asarray(X)), exact(y), strict=True)
    ]
    return dot(errors, errors)


def excess(X, y, **options):
    least = least_squares(np.asarray(X), y, intercept=options.get("intercept", True)).rss
    return squared_error(X, y, fit_sgd(X, y, **options)) / least - 1


def test_exact_iterates_equal_a_plain_loop(effort):
    for seed in range(100 * effort):
        problem, generator = regression(seed), np.random.default_rng(seed)
        X, y, intercept = problem["X"], problem["y"], problem["intercept"]
        rows, visits = (
            [[1] * intercept + row for row in exact(X)],
            generator.integers(len(y), size=6),
        )
        step, path = Fraction(1, seed + 2), [exact(generator.standard_normal(len(rows[0])))]
        for i in visits:
            path.append(less(path[-1], step * (dot(path[-1], rows[i]) - Fraction(y[i])), rows[i]))
        assert sgd_iterates(X, y, step, visits, path[0], intercept) == tuple(map(tuple, path)), seed


def test_the_bare_rule_in_both_orders_and_number_types():
    X, y = [[1], [2], [3]], [1, 3, 2]
    cyclic = fit_sgd(X, y, steps=7, step=Fraction(1, 16))
    assert cyclic.iterates == sgd_iterates(X, y, Fraction(1, 16), [0, 1, 2, 0, 1, 2, 0])
    assert fit_sgd(X, y, steps=7, step=1 / 16).iterates == cyclic.iterates  # no float is rounded
    assert [epoch.epoch for epoch in cyclic.trace] == [0, 1, 2, 3]
    first, again, other = (fit_sgd(X, y, steps=9, order="random", seed=s) for s in (1, 1, 2))
    assert first.iterates == again.iterates != other.iterates


def test_levels_are_indicators_in_exact_steps_too():
    descent = fit_sgd([["a"], ["b"]], [2, 3], nominal=[0], steps=2, step=Fraction(1, 2))
    assert (descent.terms, descent.iterates) == (("x0[b]",), ((0, 0), (1, 0), (2, 1)))


@pytest.mark.parametrize("order", ["cyclic", "random"])
def test_defaults_on_mtcars(shared, order):
    cars = pd.read_csv(shared / "data/rpart/mtcars.csv")
    assert 0 <= excess(cars.drop(columns="mpg"), cars.mpg, order=order) <= Fraction(1, 1000)


def test_defaults_on_unscaled_features(shared):
    cases = json.loads((shared / "cases/hard_inputs.json").read_text())
    case = next(case for case in cases if case["id"] == "sgd-unscaled-features")
    assert 0 <= excess(case["X"], case["y"]) <= Fraction(1, 1000)


def test_longley_gets_there_or_raises():
    data = sm.datasets.longley.load_pandas()
    assert excess(data.exog, data.endog) <= Fraction(1, 1000)
    with pytest.raises(ConvergenceError, match="in 300 epochs") as caught:
        fit_sgd(data.exog, data.endog, max_epochs=300)
    error = pickle.loads(pickle.dumps(caught.value))
    assert len(error.trace) == 301
    reached = squared_error(data.exog, data.endog, error.descent)
    assert error.trace[-1].loss == pytest.approx(float(reached))


def test_the_last_epoch_settles_for_one_percent_unless_told_otherwise():
    X, y = noisy(20, 2)
    outcomes = []
    for budget in range(1, 40):
        with contextlib.suppress(ConvergenceError):
            outcomes.append((excess(X, y, max_epochs=budget), budget))
    worst, budget = max(outcomes)
    assert Fraction(1, 1000) < worst <= Fraction(1, 100)
    with pytest.raises(ConvergenceError):
        fit_sgd(X, y, max_epochs=budget, tolerance=0.001)


@pytest.mark.parametrize("intercept", [True, False])
def test_sorted_rows_repeated_columns_and_far_scales(intercept):
    X, y = noisy(60, 3)
    X, y = X[np.argsort(y)], np.sort(y)
    awkward = np.column_stack([X * [1e200, 1e-100, 1], X[:, 2], np.zeros(60)])
    assert excess(awkward, y * 1e100, intercept=intercept) <= Fraction(1, 1000)


@pytest.mark.parametrize("y", [[3, 5, 9], [0.1] * 3, [0] * 3])
def test_a_perfect_fit_is_reached(y):
    X = [[1], [2], [4]]
    assert fit_sgd(X, y).predict(X) == pytest.approx(y, rel=1e-5)


def test_awkward_inputs_give_a_good_fit_or_an_error(effort):
    reached = 0
    for seed in range(40 * effort):
        problem = regression(seed)
        X, y, intercept = problem["X"], problem["y"], problem["intercept"]
        try:
            descent = fit_sgd(X, y, intercept=intercept, max_epochs=300)
        except ConvergenceError:
            continue
        reached += 1
        squares = dot(exact(y), exact(y))
        least = plain_fit(np.asarray(X).tolist(), np.asarray(y).tolist(), None, intercept).rss
        assert squared_error(X, y, descent) <= max(least * Fraction(101, 100), squares / 10**12)
    assert reached > 15 * effort


def test_the_trace_and_predictions_are_in_the_datas_units():
    X, y = noisy(30, 2)
    X, y = X * [100, 0.01] + 7, y * 50
    descent = fit_sgd(X, y)
    Z, coef = np.column_stack([np.ones(30), X]), [descent.intercept, *descent.coef]
    errors, last = y - Z @ coef, descent.trace[-1]
    assert last.loss == pytest.approx(errors @ errors)
    assert last.gradient_norm == pytest.approx(np.linalg.norm(2 * Z.T @ errors))
    assert descent.predict(X).tolist() == [nearest(dot(row, exact(coef))) for row in exact(Z)]


@pytest.mark.parametrize(("step", "steps"), [(0.01, 4), (0.01, 5000), (Fraction(1, 100), 20)])
def test_divergence_raises_with_the_trace(step, steps):
    with pytest.raises(ConvergenceError, match="diverged") as caught:
        fit_sgd([[120], [260]], [41, 82], step=step, steps=steps)
    assert caught.value.trace[0].loss == 41**2 + 82**2
    assert caught.value.descent is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": "backwards"}, "order must be one of"),
        ({"order": [0, 3]}, r"order\[1\]"),
        ({"order": [0, 1], "steps": 3}, "order lists 2 rows"),
        ({"step": 0.1}, "give steps as well"),
        ({"steps": 2, "step": 0}, "step must be positive"),
        ({"steps": 2, "step": math.nan}, "step is nan"),
        ({"steps": 2, "start": [0]}, "start must have 2 numbers"),
        ({"steps": 2, "tolerance": 0.1}, "bare rule"),
        ({"steps": 10**12}, "steps is past its limit"),
        ({"steps": 10**4, "step": Fraction(1, 99)}, "steps is past its limit"),
        ({"max_epochs": 0}, "max_epochs must be at least 1"),
        ({"tolerance": -1}, "tolerance must not be negative"),
        ({"seed": -1}, "seed must be at least 0"),
    ],
)
def test_senseless_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_sgd([[1], [2], [4]], [1, 2, 3], **options)
