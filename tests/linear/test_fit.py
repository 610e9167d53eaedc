"""The fit against a brute force, the outside cases, and the laws of least squares."""

import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx

from reference import fit_classification_tree, fit_linear
from reference.exact import reals
from reference.exact.balls import working_precision
from reference.linear.engine import rank
from tests.linear.brute import exact, least_squares, less, nearest
from tests.linear.problems import EXTREME, ORDINARY, noisy, regression

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def coefficients(fit):
    return [fit.intercept] * fit.has_intercept + fit.coef.tolist()


def check(problem):
    fit, truth = fit_linear(**problem, exact_rank=True), least_squares(**problem)
    assert coefficients(fit) == [*map(nearest, truth.coef)], problem
    assert [fit.exact.intercept] * fit.has_intercept + [*fit.exact.coef] == truth.coef, problem
    assert (fit.rank, fit.exact.rss, fit.rss) == (truth.rank, truth.rss, nearest(truth.rss))
    names = ["(Intercept)"] * fit.has_intercept + [*fit.terms]
    assert [name not in fit.inestimable for name in names] == truth.estimable, problem
    assert fit.predict(problem["X"]).tolist() == [*map(nearest, truth.fitted)], problem
    residuals = less(exact(problem["y"]), 1, truth.fitted)
    assert fit.residuals(problem["X"], problem["y"]).tolist() == [*map(nearest, residuals)], problem


@pytest.mark.usefixtures("either_path")
def test_awkward_inputs_equal_the_brute_force(effort):
    for seed in range(80 * effort):
        check(regression(seed))


@pytest.mark.usefixtures("either_path")
def test_the_whole_float_range_equals_the_brute_force(effort):
    for seed in range(40 * effort):
        check(regression(seed, ORDINARY[:2] + EXTREME, rows=5, columns=3) | {"degree": 1})


def test_hard_cases_match_bit_for_bit(shared):
    cases = json.loads((shared / "cases/hard_inputs.json").read_text())
    cases = [case for case in cases if case["model"] == "linear"]
    assert len(cases) == 7
    for case in cases:
        intercept = case["params"].get("fit_intercept", True)
        fit = fit_linear(case["X"], case["y"], case.get("sample_weight"), intercept)
        found = {"coef": fit.coef.tolist(), "intercept": fit.intercept, "rank": fit.rank}
        found["fitted"] = fit.predict(case["X"]).tolist()
        assert {key: found[key] for key in case["expect"]} == case["expect"], case["id"]


def test_row_order_changes_no_bit(effort):
    for seed in range(25 * effort):
        problem = regression(seed, rows=400, columns=3)
        order = np.random.default_rng(seed).permutation(len(problem["y"]))
        shuffled = {k: v[order] if np.ndim(v) else v for k, v in problem.items()}
        first, second = fit_linear(**problem), fit_linear(**shuffled)
        assert first == second, seed
        assert str(first.summary(digits=17)) == str(second.summary(digits=17)), seed


@pytest.mark.usefixtures("either_path")
def test_coefficients_scale_with_powers_of_two(effort):
    for seed in range(40 * effort):
        X, y = noisy(8, 3, seed)
        generator = np.random.default_rng(seed)
        by_column, by_target = generator.integers(-490, 490, 3), int(generator.integers(-490, 490))
        weights = np.ldexp(np.ones(8), generator.integers(-1074, 1024))
        fit = fit_linear(X, y)
        scaled = fit_linear(np.ldexp(X, by_column), np.ldexp(y, by_target), weights)
        assert scaled.coef.tolist() == np.ldexp(fit.coef, by_target - by_column).tolist(), seed
        assert scaled.intercept == np.ldexp(fit.intercept, by_target), seed


@pytest.mark.usefixtures("either_path")
def test_integer_weights_equal_repeated_rows(effort):
    for seed in range(40 * effort):
        problem = regression(seed)
        X, y = problem["X"], problem["y"]
        counts = np.random.default_rng(seed).integers(0, 4, len(y)) + (np.arange(len(y)) == 0)
        repeated = {"X": X.repeat(counts, axis=0), "y": y.repeat(counts), "weights": None}
        first, second = (fit_linear(**problem | other) for other in ({"weights": counts}, repeated))
        assert (coefficients(first), first.rss) == (coefficients(second), second.rss), seed


def check_midpoints(count):
    """Lines whose coefficients lie just between two floats, or a hair to one side."""
    for seed in range(count):
        generator = np.random.default_rng(seed)
        floats = np.ldexp(generator.uniform(1, 2, 2), generator.choice([-1073, -1022, 0, 1023], 2))
        hairs = (int(generator.integers(-1, 2)) * Fraction(1, 2**k) for k in (150, 900))
        intercept, slope = (
            Fraction(x) + Fraction(np.spacing(x)) * (Fraction(1, 2) + hair)
            for x, hair in zip(floats, hairs, strict=True)
        )
        xs = exact(generator.standard_normal(3))
        fit = fit_linear([[x] for x in xs], [intercept + slope * x for x in xs])
        assert coefficients(fit) == [nearest(intercept), nearest(slope)], seed


def test_coefficients_at_rounding_midpoints(effort):
    check_midpoints(60 * effort)


def test_midpoints_catch_a_ball_rounded_by_its_centre(monkeypatch):
    monkeypatch.setattr(reals, "decided", float)
    with pytest.raises(AssertionError):
        check_midpoints(60)


def test_midpoints_catch_the_loss_of_the_rational_solve(monkeypatch):
    def in_balls_only(attempt, max_bits):
        with working_precision(max_bits):
            answer = attempt(max_bits)
            assert answer is not None
            return answer

    monkeypatch.setattr("reference.exact.matrices.settle", in_balls_only)
    with pytest.raises(AssertionError):
        check_midpoints(60)


def check_multiples_of_the_prime():
    """Modulo the prime, these columns look dependent, or these terms estimable."""
    prime = rank.PRIME
    for X in ([[1, 1], [2, 2 + prime], [3, 3]], [[prime, 0], [0, prime], [0, 0]]):
        check({"X": X, "y": [1, 5, 2]})
    check({"X": [[1, 2, 3, 4], [1, 2, 3, 4 + prime]], "y": [1, 5], "intercept": False})
    check({"X": [[1, 0, prime], [0, 1, 1]], "y": [1, 5], "intercept": False})
    check({"X": [[1, 2]], "y": [3], "weights": [prime]})


def test_rank_does_not_rest_on_the_prime():
    check_multiples_of_the_prime()


def test_multiples_of_the_prime_catch_a_rank_taken_on_trust(monkeypatch):
    monkeypatch.setattr(rank, "_confirmed", lambda *_: True)
    with pytest.raises(AssertionError):
        check_multiples_of_the_prime()


@pytest.mark.parametrize("offset", [0, 1e3, 1e8])
def test_the_condition_number_is_numpys_for_unit_columns(offset):
    X, y = noisy(50, 3)
    Z = np.column_stack([np.ones(50), X + offset])
    expected = np.linalg.cond(Z / np.linalg.norm(Z, axis=0))
    assert fit_linear(X + offset, y).condition == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("offset", [0, 1e8])
def test_the_condition_number_with_many_levels_is_that_of_their_indicators(offset):
    X, y = noisy(200, 2)
    codes = np.arange(200) % 25
    Z = np.column_stack([np.ones(200), X + offset, np.eye(25)[codes, 1:]])
    expected = np.linalg.cond(Z / np.linalg.norm(Z, axis=0))
    fit = fit_linear(np.column_stack([X + offset, codes]), y, nominal=[2])
    assert fit.condition == pytest.approx(expected, rel=1e-4)


def test_threads_get_the_same_bits_and_leave_the_precision_alone():
    def figures(seed):
        X, y = noisy(20, 1, seed)
        fit = fit_linear(X + 3, y, degree=9 if seed % 3 else 1)
        tree = fit_classification_tree(X, y > 2, criterion="entropy")
        return str(fit.summary(digits=17)), fit.condition, fit.predict(X).tolist(), str(tree)

    interval, before = sys.getswitchinterval(), ctx.prec
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(figures, range(16)))
    finally:
        sys.setswitchinterval(interval)
    assert ctx.prec == before
    assert found == [*map(figures, range(16))]


def test_a_fit_is_immutable_and_leaves_its_input_alone():
    X, y = noisy(300, 2)
    X.setflags(write=False)
    y.setflags(write=False)
    fit = pickle.loads(pickle.dumps(fit_linear(X, y, np.abs(y))))
    assert fit == fit_linear(X, y, np.abs(y))
    assert (type(fit.intercept), type(fit.rank), fit.predict(X).shape) == (float, int, (300,))
    with pytest.raises(ValueError, match="read-only"):
        fit.coef[0] = 1
    with pytest.raises(AttributeError):
        fit.intercept = 1
