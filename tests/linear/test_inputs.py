"""What `fit_linear` takes, what it refuses, and its limits."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest

from reference import InputError, fit_linear, fit_sgd
from reference.linear import MAX_DEGREE, MAX_TERMS
from tests.linear.brute import least_squares, nearest

X, Y = [[1], [2], [4]], [1, 2, 3]
CELLS = {"size": [1.5, 2.0, 4.0, 3.0, 8.0, 1.0], "town": ["b", "a", "c", "a", "b", "c"]}
PRICES = [3, 1, 4, 1, 5, 9]


def coefficients(fit):
    return [fit.exact.intercept] * fit.has_intercept + [*fit.exact.coef]


@pytest.mark.usefixtures("either_path")
@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
def test_integers_fractions_and_decimals_are_taken_exactly():
    for offset in (2**53, 2**70):
        rows = [[offset + k * k, Fraction(1, k + 2), Decimal(k) / 10, 0.1**k] for k in range(9)]
        y, weights = [10**17 + 3**k for k in range(9)], [Fraction(k, 3) for k in range(9)]
        fit, truth = fit_linear(rows, y, weights), least_squares(rows, y, weights)
        assert coefficients(fit) == truth.coef
        assert fit.predict(rows).tolist() == [*map(nearest, truth.fitted)]


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("intercept", [True, False])
def test_frames_keep_their_names_and_text_becomes_indicators(frame, intercept):
    levels = "abc"[intercept:]
    rows = [[x, x * x, *(t == k for k in levels)] for x, t in zip(*CELLS.values(), strict=True)]
    truth = least_squares(rows, PRICES, PRICES, intercept)
    fit = fit_linear(frame(CELLS), PRICES, PRICES, intercept, degree=2)
    assert fit.terms == ("size", "size^2", *(f"town[{level}]" for level in levels))
    assert coefficients(fit) == truth.coef
    reordered = frame({"other": PRICES, "town": CELLS["town"], "size": CELLS["size"]})
    assert fit.predict(reordered).tolist() == [*map(nearest, truth.fitted)]


@pytest.mark.usefixtures("either_path")
def test_the_first_level_that_counts_is_the_baseline():
    towns = pd.Categorical(CELLS["town"], ["z", "c", "b", "a"], ordered=True)
    fit = fit_linear(pd.DataFrame({"town": towns}), PRICES)
    assert (fit.terms, coefficients(fit)) == (("town[b]", "town[a]"), [6.5, -2.5, -5.5])
    assert fit.predict(pd.DataFrame({"town": towns})).tolist() == [4, 1, 6.5, 1, 4, 6.5]
    weighted = fit_linear([[t] for t in CELLS["town"]], PRICES, [1, 0, 1, 0, 1, 1], nominal=[0])
    assert (weighted.terms, coefficients(weighted)) == (("x0[c]",), [4, 2.5])


def test_rows_are_left_out_by_a_zero_weight_or_on_request():
    rows, y = [*X, [math.nan], [7]], [*Y, 1, None]
    assert fit_linear(rows, y, drop_missing=True) == fit_linear(X, Y)
    assert fit_linear(rows, y, [1, 1, 1, 0, 0]) == fit_linear(X, Y)


@pytest.mark.parametrize("fit", [fit_linear, fit_sgd])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": [], "y": []}, "no rows"),
        ({"X": np.empty((0, 2)), "y": []}, "no rows"),
        ({"X": [[1], [2, 3], [4]]}, "row 1 has 2 cells"),
        ({"X": [1, 2, 4]}, "row 0 is not a sequence"),
        ({"X": [[1], ["two"], [4]]}, "column 0, row 1"),
        ({"X": np.array([[1], [2], [np.nan]])}, "column 0, row 2 is missing"),
        ({"X": np.array([[1], [-np.inf], [4]])}, "column 0, row 1 is -inf"),
        ({"X": np.array([[1j], [2], [4]])}, "column 0, row 0"),
        ({"X": pd.DataFrame({"a": ["u", None, "v"]})}, "column 'a', row 1 is missing"),
        ({"X": [[Decimal("1e999999999")], [2], [4]]}, "past the limit"),
        ({"y": [1, 2]}, "y has 2 rows, but X has 3"),
        ({"y": [1, math.nan, 3]}, "y, row 1 is missing"),
        ({"y": [1, 2, math.inf]}, "y, row 2 is inf"),
        ({"y": np.ones((3, 2))}, "y must hold one value"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"nominal": [3]}, "nominal names the column 3"),
    ],
)
def test_bad_input_is_named(fit, arguments, message):
    with pytest.raises(InputError, match=message):
        fit(**{"X": X, "y": Y} | arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, -1, 1]}, "weights, row 1 is negative"),
        ({"weights": [1, math.nan, 1]}, "weights, row 1 is missing"),
        ({"weights": [1, 1]}, "weights has 2 rows"),
        ({"weights": [0, 0, 0]}, "no rows"),
        ({"degree": 0}, "degree must be at least 1"),
        ({"degree": 1.5}, "degree must be a whole number"),
        ({"degree": 10**9}, f"degree is past its limit of {MAX_DEGREE}"),
        ({"X": np.ones((3, MAX_TERMS + 1)), "degree": 2}, "4,002 terms, past the limit"),
        ({"X": np.ones((3, 50)), "degree": 41}, "2,050 terms, past the limit"),
        (
            {"X": np.arange(3000)[:, None] * [1, 1], "y": range(3000), "nominal": [0, 1]},
            "3,000 lev",
        ),
        ({"X": np.arange(100_001)[:, None], "y": range(100_001), "nominal": [0]}, "100,001 levels"),
        ({"X": np.full((3000, 1), 1e-300), "y": range(3000), "degree": 50}, "powers of column 0"),
        ({"X": [[1e300], [1e-300], [1]], "degree": MAX_DEGREE}, "powers of column 0"),
    ],
)
def test_bad_options_and_sizes_past_a_limit_are_named(options, message):
    with pytest.raises(InputError, match=message):
        fit_linear(**{"X": X, "y": Y} | options)


def test_the_highest_degree_recovers_a_polynomial():
    coef = [(-1) ** k * (k + 1) for k in range(MAX_DEGREE + 1)]
    xs = [Fraction(k, 64) for k in range(-70, 70)]
    y = [sum(c * x**k for k, c in enumerate(coef)) for x in xs]
    fit = fit_linear([[x] for x in xs], y, degree=MAX_DEGREE)
    assert [fit.intercept, *fit.coef] == coef


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"size": [1.0]}, "no column 'town'"),
        ({"size": [1.0], "town": ["d"]}, "column 'town', row 0 is 'd', a level"),
        ({"size": [math.nan], "town": ["a"]}, "column 'size', row 0 is missing"),
    ],
)
def test_rows_that_cannot_be_predicted_are_named(cells, message):
    with pytest.raises(InputError, match=message):
        fit_linear(pd.DataFrame(CELLS), PRICES).predict(pd.DataFrame(cells))


def test_no_rows_give_no_predictions():
    assert fit_linear(X, Y).predict([]).shape == (0,)
