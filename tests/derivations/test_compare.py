"""A user's own formula, compared with a derived result. Right formulas here are the textbook's."""

import math
import sys
from fractions import Fraction
from math import log as ln

import numpy as np
import pytest

from derivations.compare import assert_equal, compare
from derivations.compare.__main__ import main
from reference.errors import InputError

SHARES = "sum(left) * sum(right) / (sum(left) + sum(right))**2"
BITS = "sum({0}) * log2(sum({0})) - sum({0} * log2({0}))"

TYPED = {
    "loss": "sum((y - X @ beta)^2)",
    "gradient": "-2 * X.T @ (y - X @ beta)",
    "sgd_step": "beta + alpha * (y - dot(beta, x)) * x",
    "log_likelihood": "sum(log(exp(-(y - X @ beta)**2 / (2 * sigma**2)) / (sqrt(2*pi) * sigma)))",
    "log_likelihood_from_rss": "-0.5 * n * log(2 * π * variance) − rss / (2·variance)",
    "ml_variance": "0.1 * rss / (1e-1 * n)",
    "aic": "n * log(2 * pi * rss / n) + n + 2 * k",
    "bic": "n * (log(2 * pi) + log(rss) - log(n) + 1) + k * log(n)",
    "variance": "squares / weight - (total / weight)²",
    "variance_gain": "w_left * w_right"
    " * ((sum_left/w_left - sum_right/w_right) / (w_left + w_right))**2",
    "variance_gain_from_means": "w_left * w_right"
    " * (mean_left - mean_right)**2 / (w_left + w_right)**2",
    "variance_gain_from_rows": "len(left) * len(right)"
    " * ((mean(left) - mean(right)) / (len(left) + len(right)))**2",
    "gini": "sum(p * (1 - p))",
    "gini_gain": f"{SHARES} * sum((left / sum(left) - right / sum(right))**2)",
    "entropy": "sum(p * log2(1 / p))",
    "entropy_gain": f"({BITS.format('(left + right)')} - ({BITS.format('left')})"
    f" - ({BITS.format('right')})) / sum(left + right)",
    "twoing": f"{SHARES} / 4 * sum(abs(left / sum(left) - right / sum(right)))**2",
    "critical_alpha": "(root_risk - branch_risk) / (leaves - 1)",
}


@pytest.mark.usefixtures("few_sizes")
@pytest.mark.parametrize("name", TYPED)
def test_the_textbook_formula_is_equal_and_a_multiple_is_not(name):
    assert_equal(name, TYPED[name])
    wrong = compare(name, f"1.5 * ({TYPED[name]})")
    example = wrong.counterexample
    assert (wrong.outcome, bool(wrong), wrong.difference is None) == ("different", False, False)
    assert [*map(float, example.yours)] == pytest.approx([1.5 * each for each in example.derived])


def normal_log_density(error, sigma):
    return -0.5 * math.log(2 * math.pi) - ln(sigma) - 0.5 * (error / sigma) ** 2


def of_densities(X, y, beta, sigma):
    """On floats this underflows, which says nothing against the formula."""
    densities = np.exp(-((y - X @ beta) ** 2) / (2 * sigma**2)) / (np.sqrt(2 * np.pi) * sigma)
    return np.log(np.prod(densities))


def from_rows(left, right):
    n = len(left) + len(right)
    mean = (left.sum() + np.sum(right)) / n
    whole = (sum((left - mean) ** 2) + sum((right - mean) ** 2)) / n
    return whole - (left.size * np.var(left) + right.shape[0] * right.var()) / n


class Node:
    def gini(self, p):
        import numpy

        return 1 - numpy.sum(numpy.multiply(p, p.copy()))


FUNCTIONS = [
    ("loss", lambda X, y, beta: np.linalg.norm(X @ beta - y) ** 2),
    ("gini", lambda p: 1 - np.sum(np.power(p, 2))),
    ("gradient", lambda theta, X, y: 2 * np.transpose(X) @ (X @ theta - y)),
    ("ml_variance", lambda n, sse: sse / n),
    ("gradient", lambda A, b, w: 2.0 * A.T.dot(np.dot(A, w) - b)),
    ("gradient", lambda beta, y, X: np.float64(2) * (X.T @ X) @ beta - 2 * y @ X),
    ("gradient", lambda X, y, beta: 2 * (X.T * (X @ beta - y)).sum(axis=1)),
    ("log_likelihood", lambda X, y, b, s: np.sum(normal_log_density(y - X @ b, s))),
    ("log_likelihood", of_densities),
    ("variance_gain_from_rows", from_rows),
    ("gini", lambda p: 1 - np.square(np.asarray(p, dtype=float)).sum()),
    ("gini", Node().gini),
    ("gini", lambda p: (1 - sum(p * p)) * math.log(4, 2) / 2),
    ("ml_variance", lambda rss, n, scale=Fraction(1, 3): 3 * scale * rss / n),
]


@pytest.mark.usefixtures("few_sizes")
@pytest.mark.parametrize(("name", "function"), FUNCTIONS)
def test_a_function_as_people_write_it(name, function):
    assert compare(name, function).outcome == "equal"


def test_the_functions_module_is_left_alone():
    compare("log_likelihood_from_rss", lambda rss, v, n: normal_log_density(rss, v))
    assert (normal_log_density(0, 1), ln) == (-0.5 * math.log(math.tau), math.log)


def test_a_difference_comes_with_a_small_counterexample():
    comparison = compare("ml_variance", lambda rss, n: rss / (n + 1))
    rss, n = comparison.counterexample.arguments.values()
    assert comparison.difference == "−rss/(n·(n + 1))"
    assert max(rss, n) <= 2
    assert comparison.counterexample.yours == [Fraction(rss, n + 1)]
    with pytest.raises(AssertionError, match=f"at rss = {rss}, n = {n}:"):
        assert_equal("ml_variance", lambda rss, n: rss / (n + 1))


def test_a_float_stands_for_the_simple_number_that_rounds_to_it():
    assert compare("ml_variance", lambda rss, n: 0.1 * rss / n * 30 * (1 / 3))
    comparison = compare("ml_variance", "0.3333333333333333 * rss / n * 3")
    assert (comparison.outcome, "rounding" in comparison.remark) == ("different", True)


def test_a_division_that_cancels_still_counts():
    comparison = compare("variance", "(squares / weight - (total / weight)**2) * total / total")
    assert (comparison.counterexample.arguments["total"], comparison.counterexample.yours) == (
        0,
        None,
    )
    assert "n − 77 ≠ 0" in str(compare("ml_variance", "rss * (n - 77) / (n - 77) / n"))
    assert not compare("ml_variance", "rss / n + sqrt(77 - n)**2 - 77 + n")


@pytest.mark.parametrize(
    ("result", "expression"),
    [
        ("loss", "sum(sum((X @ beta - y)**2) ** (1 + 0 * y))"),
        ("critical_alpha", "(root_risk - branch_risk) ** (root_risk / root_risk) / (leaves - 1)"),
        ("ml_variance", "rss ** (1 + 0 * log(-rss)) / n"),
    ],
)
def test_an_exponent_that_cancels_keeps_its_shape_and_its_domain(result, expression):
    assert compare(result, expression).outcome == "different"


def test_nothing_is_assumed_of_a_constant():
    assert "≠" not in str(compare("entropy", "-sum(p * log2(p))"))


def test_a_wrong_shape_is_different():
    assert "shape" in str(compare("loss", "(y - X @ beta)**2"))


def right_in_place(X, y, beta):
    errors = fitted = X @ beta
    fitted -= y
    return 2 * X.T @ errors


def wrong_in_place(X, y, beta):
    return right_in_place(X, y, beta) - 2 * X.T @ y


UNDECIDED = [
    ("ml_variance", lambda rss, n: rss / n * (0.1 + 0.2) / 0.3),
    ("gini", "1 - sum(p**2) + " + "*".join(f"(len(p) - {n})" for n in range(1, 7))),
    ("ml_variance", "rss / n + exp(n + 1) - exp(n) * (exp(1) + 1) + exp(n)"),
    ("gini", lambda p: 1 - np.sum(p.astype("d") ** 2)),
    ("ml_variance", lambda rss, n: 0 if n in {77} else rss / n),
    ("ml_variance", lambda rss, n: rss / n if math.floor(rss) < 10**9 else 0),
    ("ml_variance", lambda rss, n: 0 if isinstance(n, int) and n > 100 else rss / n),
    ("ml_variance", "exp(1e999)"),
    ("ml_variance", lambda rss, n: float(rss / n)),
]


@pytest.mark.parametrize(("name", "formula"), UNDECIDED)
def test_neither_a_proof_nor_a_counterexample(name, formula):
    assert compare(name, formula).outcome == "undecided"
    with pytest.raises(AssertionError, match="Undecided"):
        assert_equal(name, formula)


def test_one_array_under_two_names_is_followed():
    assert compare("gradient", right_in_place).outcome == "bounded"


def test_another_path_for_floats_is_found():
    formula = lambda rss, n: 0 if isinstance(rss, float) else rss / n  # noqa: E731
    assert compare("ml_variance", formula).outcome == "different"
    assert compare("gradient", wrong_in_place).outcome == "different"


def swallowing(rss, n):
    try:
        if n == 77:
            return 0
    except Exception:
        pass
    return rss / n


@pytest.mark.parametrize(
    "formula",
    [
        lambda rss, n: 0 if n == 77 else rss / n,
        lambda rss, n: rss * (n - 77) / (n - 77) / n,
        swallowing,
    ],
)
def test_a_rare_branch_is_found(formula):
    assert compare("ml_variance", formula).counterexample.arguments["n"] == 77


def test_branches_on_numbers_alone_are_proved_for_all_inputs():
    assert compare("ml_variance", lambda rss, n: rss / max(n or 1, 1)).outcome == "equal"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rss / m", "'m' is not one of the names pi, rss, n"),
        ("0 if n == 77 else rss / n", "branches on a value"),
        ("2 rss", "each product with"),
        ("", "cannot read"),
        ("print(1)", "cannot hold"),
        ("rss.expr", "cannot hold"),
        ("rss // n", "cannot hold"),
        ("True * rss", "cannot hold"),
        ("log(rss, 2)", "takes 1 argument"),
        ("rss / (n - n)", "divides by zero"),
        ("rss @ n", "needs a vector"),
        ("len(n)", "needs a vector"),
        ("n ** n", "must be a number"),
        ("9 ** 9 ** 9", "limit"),
        ("((n + 1)**8 + 1)**8", "limit"),
        ("1e999999999", "limit"),
        ("n + " * 400 + "n", "limit"),
        (lambda rss: rss, r"must take the arguments \(rss, n\)"),
        (lambda rss, n: rss.missing, "raised AttributeError"),
        (lambda rss, n: None, "returned None"),
        (3, "function or a string"),
    ],
)
def test_a_formula_that_cannot_be_used(formula, message):
    with pytest.raises(InputError, match=message):
        compare("ml_variance", formula)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([*arguments])
        return ending.value.code, "".join(capsys.readouterr())

    return run


def test_the_command(command, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    file = tmp_path / "mine.py"
    file.write_text("import numpy as np\n\ndef index(p):\n    return 1 - np.sum(p**2)\n")
    assert "gradient(X[n×p], y[n], beta[p])" in command()[1]
    assert command("gradient", "-2*X.T@(y - X@beta)")[0] == 0
    assert command("sgd-step", "-alpha*x")[0] == 1
    assert command(*UNDECIDED[1])[0] == 3
    assert command("gini", "--function", f"{file}:index")[0] == 0
    file.write_text("def looped(p):\n    return 1 - sum(share**2 for share in p)\n")
    status, out = command("gini", "--function", f"{file}:looped")
    assert (status, "sizes: K = 1; K = 2; K = 3" in out) == (0, True)
    for arguments, message in [
        (["gini"], "either an expression"),
        (["best_split", "X"], "give a function"),
        (["ginni", "p"], "'gini'"),
        (["gini", "--function", str(file)], "FILE.py:NAME"),
        (["gini", "--function", f"{file}:other"], "no function 'other'"),
        (["gini", "--function", f"{tmp_path}/absent.py:index"], "absent.py"),
    ]:
        status, out = command(*arguments)
        assert (status, message in out) == (2, True)
