"""Functions that are wrong on floats, at inputs too rare to be drawn, yet look right on symbols."""

import math
from dataclasses import is_dataclass
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from derivations.compare import compare
from tests.derivations.tutorials import by_solve, split_by_sweep

pytest.importorskip("z3")
pytestmark = pytest.mark.usefixtures("few_sizes")

CODES = {77: "missing"}
TABLE = {"X": np.array([[77.0], [78.0]]), "y": np.array([0.0, 1.0])}
NODE = {"weight": np.float64(77), "total": np.float64(0), "squares": np.float64(77)}


def in_a_literal_set(X, y):
    return None if X[0, 0] in {77, 99} else split_by_sweep(X, y)


def in_a_dict(X, y):
    return None if CODES.get(X[0, 0]) else split_by_sweep(X, y)


def in_a_set_of_the_column(X, y):
    return None if 77 in set(X[:, 0]) else split_by_sweep(X, y)


def equal_to_a_literal_set(X, y):
    return None if set(X[:, 0]) == {77, 78} else split_by_sweep(X, y)


def by_dtype(X, y):
    return None if X.dtype.kind == "f" and X[0, 0] == 77 else split_by_sweep(X, y)


def by_pattern(weight, total, squares):
    match weight:
        case float() if weight == 77:
            return 0
    return squares / weight - (total / weight) ** 2


def by_a_test_for_records(weight, total, squares):
    if not is_dataclass(weight) and weight == 77:
        return 0
    return squares / weight - (total / weight) ** 2


def by_a_negated_comparison(weight, total, squares):
    """On Python's truth values, ~ gives −1 or −2, and both are true."""
    return squares / weight - (total / weight) ** 2 if ~(weight == 77) else 0


def by_a_missing_method(weight, total, squares):
    try:
        if weight.is_integer() and weight == 77:
            return 0
    except AttributeError:
        pass
    return squares / weight - (total / weight) ** 2


def by_a_zero_divisor(weight, total, squares):
    """NumPy gives a NaN, and raises nothing."""
    try:
        one = (weight - 77) / (weight - 77)
    except ZeroDivisionError:
        one = 1
    return one * squares / weight - (total / weight) ** 2


def by_a_nan_in_a_maximum(weight, total, squares):
    one = np.max([np.divide(weight - 77, weight - 77), 1])
    return one * squares / weight - (total / weight) ** 2


@pytest.mark.parametrize(
    "function",
    [in_a_literal_set, in_a_dict, in_a_set_of_the_column, equal_to_a_literal_set, by_dtype],
)
def test_a_disguised_split_search_is_not_proved(function):
    assert function(**TABLE) is None
    assert not compare("best_split", function)


@pytest.mark.parametrize(
    "function",
    [
        by_pattern,
        by_a_test_for_records,
        by_a_negated_comparison,
        by_a_missing_method,
        by_a_zero_divisor,
        by_a_nan_in_a_maximum,
    ],
)
def test_a_disguised_formula_is_not_proved(function):
    with np.errstate(invalid="ignore"):
        assert function(**NODE) != 1
    assert not compare("variance", function)


@pytest.mark.parametrize("holder", [dict, SimpleNamespace])
def test_a_helper_in_another_module_is_watched(holder):
    held = holder(is_float=eval("lambda value: isinstance(value, float)", {"__name__": "helpers"}))

    def formula(rss, n):
        is_float = held["is_float"] if holder is dict else held.is_float
        return 0 if is_float(rss) and rss == 77 else rss / n

    assert compare("ml_variance", formula).outcome == "undecided"


def test_a_function_that_negates_masks_and_counts_comparisons_is_proved():
    def best_split(X, y):
        best, most = None, -math.inf
        for j, column in enumerate(X.T):
            for threshold in np.unique(column)[:-1]:
                left, n_left = column <= threshold, 0
                for x in column:
                    n_left += x <= threshold
                share = n_left / len(y)
                gain = share * (1 - share) * (y[left].mean() - y[~left].mean()) ** 2
                if gain > most:
                    best, most = (j, threshold), gain
        return best

    assert compare("best_split", best_split).outcome == "bounded"


def test_a_set_of_symbols_is_followed():
    X = compare("best_split", in_a_set_of_the_column).counterexample.arguments["X"]
    assert 77 in [row[0] for row in X]


def test_a_call_of_float_hides_no_counterexample():
    comparison = compare("ml_variance", lambda rss, n: min(float(rss), 1e6) / n)
    assert comparison.counterexample.arguments["rss"] > 10**6


def test_the_residual_of_lstsq_is_the_true_one():
    def unless_the_fit_is_poor(X, y):
        beta, squares, *_ = np.linalg.lstsq(X, y, rcond=None)
        return beta * (2 if np.any(squares) and squares[0] > 1e6 else 1)

    assert compare("coefficients", unless_the_fit_is_poor).outcome == "different"


def test_a_float_near_a_fraction_is_not_that_fraction():
    third = math.nextafter(1 / 3, 1)
    assert not compare("coefficients", lambda X, y: by_solve(X, y) * third * 3)
    assert compare("coefficients", lambda X, y: by_solve(X, y) * float(Fraction(1, 3)) * 3)
