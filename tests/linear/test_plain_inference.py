"""Every figure of inference equals that of `reference.plain`, to the bit, on awkward data."""

import inspect
import math
from dataclasses import astuple
from fractions import Fraction

import numpy as np
import pytest

from reference import InputError, fit_linear
from reference.linear import ERRORS
from reference.linear.engine import fixed_point, robust, scores
from reference.plain.matrices import Matrix
from reference.plain.options import diagnostics, inference, sandwich
from reference.plain.options.least_squares import least_squares
from tests.linear.brute import nearest
from tests.linear.problems import ORDINARY, noisy, regression

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")

same = np.testing.assert_array_equal


def rounded(value):
    return math.nan if value is None else nearest(value)


def problems(count, rows=14):
    """A generator, the options, and the plain fit. Each fit leaves a residual."""
    for seed in range(count):
        problem = regression(seed, ORDINARY, rows=rows, columns=3)
        problem["exact_rank"] = seed % 2 == 0
        if seed % 5 == 0:
            problem["X"] = np.column_stack([problem["X"], np.arange(len(problem["y"])) % 3])
            problem["nominal"] = [problem["X"].shape[1] - 1]
        truth = least_squares(
            **{k: getattr(v, "tolist", lambda v=v: v)() for k, v in problem.items()}
        )
        if truth.rss and truth.rank:
            yield np.random.default_rng(seed), problem, truth


def used(problem):
    weights = problem["weights"]
    return np.ones(len(problem["y"]), bool) if weights is None else weights != 0


def same_test(found, expected):
    assert (found.df, found.residual_df) == (expected.df, expected.residual_df)
    same([found.f, found.p_value], [rounded(expected.f), expected.p_value])


def is_nearly_singular(fit, truth, covariance, R):
    """Whether the error of the meat that was kept could reach a float's bits of F."""
    ratio = (R @ covariance.matrix @ R.T).solve(R @ Matrix(truth.inverse) @ R.T)
    trace = sum(ratio[k, k] for k in range(R.height))
    return Fraction(str(fit.sandwich.error)) ** 2 * trace > Fraction(1, 2**112)


def compare(generator, problem, truth, errors):
    """Hold one fit to the plain one. False if its errors are rightly refused."""
    n, options = len(problem["y"]), {"errors": errors}
    if errors == "cluster":
        options["clusters"] = generator.integers(2 + n // 2, size=n)
    if errors == "HAC":
        options["lags"] = int(generator.integers(len(truth.rows)))
    clusters = options["clusters"][used(problem)].tolist() if errors == "cluster" else ()
    try:
        covariance = sandwich.covariance(truth, errors, clusters, options.get("lags", 0))
    except ZeroDivisionError:
        with pytest.raises(InputError, match=r"leverage of 1|two clusters"):
            fit_linear(**problem, **options)
        return False
    fit, level = fit_linear(**problem, **options), Fraction(int(generator.integers(1, 100)), 100)
    summary, size = fit.summary(level), len(truth.coef)

    expected = np.full((size, size), np.nan)
    for i, j in np.ndindex(truth.rank, truth.rank):
        if {truth.basis[i], truth.basis[j]} <= {*truth.estimable}:
            expected[truth.basis[i], truth.basis[j]] = nearest(covariance.matrix[i, j])
    same(fit.covariance(), expected)
    same(summary.standard_errors, inference.standard_errors(truth, covariance))
    variances = inference.variances(truth, covariance)
    for j, (row, coef, variance) in enumerate(
        zip(summary.rows, truth.coef, variances, strict=True)
    ):
        if variance:
            test = inference.wald_test(
                truth, covariance, Matrix([np.eye(size, dtype=int)[j].tolist()]), [0]
            )
            same([abs(row.t), row.p_value], [inference.root(test.f), test.p_value])
            same([row.lower, row.upper], inference.interval(coef, variance, covariance.df, level))
    whole = inference.regression_test(truth, covariance)
    if inference.total_squares(truth) and not truth.rounded_columns:
        same([summary.f, summary.f_p_value], [rounded(whole.f), whole.p_value])

    if not truth.rounded_columns:  # Otherwise the fitted rows are not quite the given ones.
        found = fit.intervals(problem["X"][used(problem)][:3], level=level)
        spreads = (inference.mean_variance(truth, covariance, row) for row in truth.rows[:3])
        pairs = zip(truth.fitted[:3], spreads, strict=True)
        ends = [inference.interval(*pair, covariance.df, level) for pair in pairs]
        sure = [fit.sandwich is None or not fit.sandwich.error or a != b for a, b in ends]
        same(np.transpose([found.lower, found.upper])[sure], np.array(ends)[sure])

    if chosen := truth.estimable[-2:]:
        R = np.zeros((len(chosen), size), dtype=int)
        R[:, chosen] = np.triu(generator.integers(1, 4, (len(chosen),) * 2))
        q = generator.integers(-2, 3, len(chosen)).tolist()
        expected = inference.wald_test(truth, covariance, Matrix(R.tolist()), q)
        found = fit.test(matrix=R, values=q)
        if expected.f and math.isnan(found.f):
            assert is_nearly_singular(fit, truth, covariance, Matrix(R[:, truth.basis].tolist()))
        else:
            same_test(found, expected)
    return True


@pytest.mark.parametrize("errors", ERRORS)
def test_standard_errors_intervals_and_tests(errors, effort):
    assert sum(compare(*case, errors) for case in problems(14 * effort, rows=10)) > 3 * effort


@pytest.fixture
def as_if_large(monkeypatch):
    """Small tables go the way of large ones: to a fixed number of places, in several blocks."""
    monkeypatch.setattr(robust, "FEW_CELLS", 0)
    monkeypatch.setattr(scores, "BLOCK_ROWS", 5)


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("errors", ERRORS[1:])
def test_the_same_from_enclosures(errors, effort):
    assert sum(compare(*case, errors) for case in problems(14 * effort, rows=12)) > 3 * effort


@pytest.mark.usefixtures("as_if_large")
@pytest.mark.parametrize("errors", ERRORS[1:])
def test_the_bound_holds_however_few_the_places(errors, monkeypatch):
    """With two places the error is large enough to be seen."""
    monkeypatch.setattr(robust, "_places", lambda fit, kind: [2])
    monkeypatch.setattr(robust, "_is_sharp", lambda fit: True)
    monkeypatch.setattr(robust, "_is_sharp_throughout", lambda fit: True)
    (X, y), weights, clusters = noisy(23, 2), np.linspace(0.1, 9, 23), np.arange(23) % 4
    options = {"cluster": {"clusters": clusters}, "HAC": {"lags": 7}}.get(errors, {})
    fit = fit_linear(X, y, weights, errors=errors, **options)
    truth = least_squares(X.tolist(), y.tolist(), weights.tolist())
    exact = sandwich.covariance(truth, errors, clusters.tolist(), 7).matrix
    meat = Matrix([Fraction(str(entry)) for entry in row] for row in fit.sandwich.meat)
    kept = sandwich.sandwich(truth, meat)
    for j in range(3):
        off = abs(inference.root(kept[j, j]) - inference.root(exact[j, j]))
        assert 0 < off <= float(fit.sandwich.error) * inference.root(truth.inverse[j][j]) < 1e-4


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


@pytest.mark.usefixtures("as_if_large")
def test_a_lost_carry_is_caught(monkeypatch):
    monkeypatch.setattr(fixed_point, "_carry_integers", lambda sums: sums % 2**22)
    with pytest.raises(AssertionError):
        any(not compare(*case, "HC1") for case in problems(12))


def test_the_fit_as_a_whole_and_its_diagnostics(effort):
    for _, problem, truth in problems(25 * effort, rows=10):
        fit, rows = fit_linear(**problem), used(problem)
        summary = fit.summary()
        ratios = inference.r_squared(truth), inference.adjusted_r_squared(truth)
        same([summary.r_squared, summary.adjusted_r_squared], [*map(rounded, ratios)])
        assert (fit.log_likelihood, fit.aic, fit.bic) == inference.likelihood_figures(truth)
        assert summary.residual_sd == inference.root(inference.error_variance(truth))

        found = fit.influence(problem["X"], problem["y"], problem["weights"])
        assert np.isnan(found.leverage[~rows]).all()
        for k, row, e in zip(
            np.flatnonzero(rows), diagnostics.influence(truth), truth.residuals, strict=True
        ):
            same([found.leverage[k], found.cooks_distance[k]], [*map(rounded, astuple(row)[::3])])
            for size, square in zip(
                (found.standardized, found.studentized), astuple(row)[1:3], strict=True
            ):
                if square is None:
                    assert not np.isfinite(size[k])
                else:
                    assert size[k] == inference.root(square) * (1 if e > 0 else -1)
        if truth.rounded_columns:
            continue

        for j, factor in enumerate(fit.vif().values(), problem["intercept"]):
            expected = diagnostics.variance_inflation(truth, j)
            assert not math.isfinite(factor) if expected is None else factor == nearest(expected)

        weights = problem["weights"] if problem["weights"] is None else problem["weights"][rows]
        new = fit.intervals(problem["X"][rows], "prediction", weights=weights)
        for k, (row, w) in enumerate(zip(truth.rows[:2], truth.weights, strict=False)):
            spread, df = inference.prediction_variance(truth, row, w), inference.residual_df(truth)
            ends = inference.interval(truth.fitted[k], spread, df, Fraction(95, 100))
            assert (new.lower[k], new.upper[k]) == ends


@pytest.mark.parametrize("kind", ["sequential", "II"])
def test_the_analysis_of_variance(kind, effort):
    for _, problem, truth in problems(20 * effort, rows=10):
        fit = fit_linear(**problem)
        names = ["(Intercept)"] * fit.has_intercept + [*fit.terms]
        for row in fit.anova(kind) if not truth.rounded_columns else ():
            own = [j for j, name in enumerate(names) if name.startswith(row.term)]
            end = len(names) if kind == "II" else min(own, default=0)
            others = [j for j in range(end) if j not in own]
            squares, test = inference.nested_test(truth, others, sorted(others + own))
            assert row.df == test.df
            same(
                [row.sum_of_squares, row.f, row.p_value],
                [*map(rounded, (squares, test.f)), test.p_value],
            )


def test_every_option_is_stated_in_plain():
    """The others describe how the input is read."""
    stated = {
        *inspect.signature(least_squares).parameters,
        *inspect.signature(sandwich.covariance).parameters,
    }
    reading = {"ordinal", "names", "decimals", "drop_missing"}
    assert {*inspect.signature(fit_linear).parameters} - reading <= stated
