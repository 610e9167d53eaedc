"""The fit against a brute force, the outside cases, and the laws of least squares."""

import json
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx

from reference import CollinearityWarning, fit_linear
from reference.exact import matrices
from reference.linear.engine import solution
from tests.linear.brute import exact, least_squares, less, nearest
from tests.linear.problems import EXTREME, ORDINARY, noisy, regression

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def coefficients(fit):
    return [fit.intercept] * fit.has_intercept + fit.coef.tolist()


def check(problem):
    fit, truth = fit_linear(**problem), least_squares(**problem)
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
    for seed in range(150 * effort):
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


def test_midpoints_catch_a_ball_rounded_by_its_centre(plant):
    plant(matrices.to_float, "decided(value)", "float(value)")
    with pytest.raises(AssertionError):
        check_midpoints(60)


def test_midpoints_catch_the_loss_of_the_rational_solve(plant):
    plant(matrices.settle, "attempt(None)", "attempt(reach)")
    with pytest.raises(AssertionError):
        check_midpoints(60)


def check_multiples_of_the_prime():
    """Modulo the prime, these columns look dependent, or these terms estimable."""
    prime = solution.PRIME
    for X in ([[1, 1], [2, 2 + prime], [3, 3]], [[prime, 0], [0, prime], [0, 0]]):
        check({"X": X, "y": [1, 5, 2]})
    check({"X": [[1, 0, prime], [0, 1, 1]], "y": [1, 5], "intercept": False})
    check({"X": [[1, 2]], "y": [3], "weights": [prime]})


def test_rank_does_not_rest_on_the_prime():
    check_multiples_of_the_prime()


def test_multiples_of_the_prime_catch_a_rank_taken_on_trust(plant):
    plant(solution._structure, "echelon, _, rank = gram.rref()", "echelon = residues.rref()[0]")
    with pytest.raises(AssertionError):
        check_multiples_of_the_prime()


def test_columns_dependent_but_for_rounding_are_named():
    a, b = np.array([0.1, 0.7, 0.4, 1.3, 2.9]), np.array([0.2, 0.1, 1.9, 0.6, 0.3])
    X, y = np.column_stack([a, b, (a + b).round(1), [1, 0, 0, 0, 0]]), [1, 2, 4, 3, 7]
    with pytest.warns(CollinearityWarning, match="^a, b, sum: dependent but for") as caught:
        fit = fit_linear(X, y, intercept=False, names=["a", "b", "sum", "other"])
    assert caught[0].filename == __file__
    assert (fit.rank, fit.condition > 1e15) == (4, True)
    as_written = fit_linear(X, y, intercept=False, decimals=True)
    truth = least_squares([[Fraction(str(x)) for x in row] for row in X], y, intercept=False)
    assert (as_written.rank, [*as_written.exact.coef]) == (3, truth.coef)


def test_high_powers_and_offsets_draw_no_warning():
    x = np.linspace(1000, 1001, 30)[:, None]
    with warnings.catch_warnings(action="error"):
        assert fit_linear(x, np.sin(x), degree=8).condition > 1e20
        assert fit_linear(x + 1e12, np.sin(x)).condition > 1e12


@pytest.mark.parametrize("offset", [0, 1e3, 1e8])
def test_the_condition_number_is_numpys_for_unit_columns(offset):
    X, y = noisy(50, 3)
    Z = np.column_stack([np.ones(50), X + offset])
    expected = np.linalg.cond(Z / np.linalg.norm(Z, axis=0))
    assert fit_linear(X + offset, y).condition == pytest.approx(expected, rel=1e-5)


def test_threads_that_share_the_working_precision_get_the_same_bits():
    def table(seed):
        return str(fit_linear(*noisy(20, 3, seed)).summary(digits=17))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ctx.workprec(ctx.prec), ThreadPoolExecutor(4) as pool:
            found = list(pool.map(table, range(24)))
    finally:
        sys.setswitchinterval(interval)
    assert found == [*map(table, range(24))]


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
