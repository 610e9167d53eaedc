"""`compare` on functions with loops and branches: the right are proved, and the wrong refuted."""

import sys
from fractions import Fraction

import numpy as np
import pytest

from derivations.compare import assert_equal, compare
from reference.errors import InputError
from tests.derivations import tutorials

pytest.importorskip("z3")


def named(cases):
    return pytest.mark.parametrize(
        ("result", "function"), cases, ids=[f.__name__ for _, f in cases]
    )


@pytest.mark.usefixtures("few_sizes")
@named(tutorials.RIGHT)
def test_a_right_function_is_proved(result, function):
    assert_equal(result, function)


def test_a_gini_search_is_proved_at_the_full_sizes():
    """The manual's example does the same for the variance."""

    def impurity(labels):
        return len(labels) - sum(map(labels.count, labels)) / len(labels)

    found = compare("best_gini_split", lambda X, y: tutorials.split_by_score(X, y, impurity))
    assert found.sizes[-2:] == [{"n": 3, "p": 2, "K": 2}, {"n": 4, "p": 1, "K": 2}]


@named(tutorials.WRONG)
def test_a_wrong_function_gets_a_counterexample(result, function):
    example = compare(result, function).counterexample
    assert example.yours != example.derived


def test_a_margin_is_shown_on_a_small_table():
    """The table is judged here by brute force, on what the function returns in floats."""
    comparison = compare("best_split", tutorials.split_with_a_margin)
    X, y = map(np.array, comparison.counterexample.arguments.values())

    def cost(feature, threshold):
        left = X[:, feature] <= threshold
        return tutorials.sse(y[left]) + tutorials.sse(y[~left])

    chosen = tutorials.split_with_a_margin(X.astype(float), y.astype(float))
    assert (X.shape, {type(cell) for cell in y}) == ((3, 1), {Fraction})
    assert (
        0
        < cost(0, Fraction(chosen[1]) + Fraction(1, 10**20))
        - cost(*map(as_index, comparison.counterexample.derived))
        < 3e-9
    )
    assert str(comparison).splitlines()[2].split() == ["x0", "y"]


def as_index(value):
    return int(value) if value.denominator == 1 else value


def test_a_bounded_proof_names_its_sizes():
    comparison = compare("coefficients", tutorials.by_solve)
    assert (comparison.outcome, {"n": 3, "p": 2} in comparison.sizes) == ("bounded", True)
    assert "n = 3, p = 2\n  given: X has full column rank" in str(comparison)


@pytest.mark.usefixtures("few_sizes")
@pytest.mark.parametrize("function", [tutorials.by_pinv, tutorials.by_lstsq])
def test_a_cut_off_that_is_left_out_is_printed(function):
    assert "given: no singular value falls below" in str(compare("coefficients", function))


@pytest.mark.parametrize(
    ("result", "function", "factor"),
    [
        ("loss", tutorials.loss_halved_mean, "1/(2·n)"),
        ("gradient", lambda X, y, beta: X.T @ (X @ beta - y), "1/2"),
        ("entropy", tutorials.entropy_in_nats, "log(2)"),
        ("coefficients", lambda X, y: tutorials.by_solve(X, y) / len(y), "1/n"),
        ("gini_from_labels", lambda y: len(y) * tutorials.gini_by_unique(y), "n"),
        ("gini", tutorials.gini_of_two_classes, None),
        ("loss", tutorials.loss_clipped, None),
    ],
)
def test_a_constant_factor_is_named(result, function, factor):
    remark = compare(result, function).remark
    assert remark == (factor and f"Yours is the derived value times {factor}.")


def test_a_nan_on_a_pure_child_is_a_counterexample():
    example = compare("entropy_gain", tutorials.nan_on_a_pure_child).counterexample
    assert example.yours is None
    assert 0 in example.arguments["left"] + example.arguments["right"]


def test_a_function_that_escapes_the_symbols_is_never_proved():
    def by_svd(X, y, ridge=0):
        U, s, Vt = np.linalg.svd(X, full_matrices=False)
        return Vt.T @ (U.T @ y / (s + ridge))

    assert compare("coefficients", by_svd).outcome == "undecided"
    assert compare("coefficients", lambda X, y: by_svd(X, y, 0.01)).outcome == "different"


def test_a_split_must_be_a_pair():
    with pytest.raises(InputError, match=r"must return \(feature, threshold\)"):
        compare("best_split", lambda X, y: (0, X[0, 0], 1.0))


def test_the_module_and_the_screen_are_left_alone(capsys):
    before = dict(vars(tutorials))
    assert compare("gini", lambda p: print(p) or tutorials.gini_by_generator(p))
    assert compare("gini", tutorials.gini_by_generator)
    assert (vars(tutorials), capsys.readouterr().out) == (before, "")


def test_with_no_solver_nothing_is_bounded(monkeypatch):
    monkeypatch.setitem(sys.modules, "z3", None)
    comparison = compare("gini", tutorials.gini_by_generator)
    assert (comparison.outcome, "z3 is not installed" in comparison.remark) == ("undecided", True)
    assert compare("gini", tutorials.gini_of_two_classes).outcome == "different"
    assert compare("gini", lambda p: 1 - p @ p).outcome == "equal"
