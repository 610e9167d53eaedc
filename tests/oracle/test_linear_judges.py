"""Least squares and SGD, on problems that are solved by hand."""

import math

import numpy as np
import pytest

from reference.oracle import Conventions
from reference.oracle.cases import select
from reference.oracle.judges import judge
from reference.oracle.judges.linear.bounds import MILD, Accuracy
from reference.oracle.judges.linear.solution import solve
from reference.oracle.judges.vectors import identity, norm
from reference.oracle.protocol import LINEAR_MODELS, Coefficients, Params, Request

LINE = Request("", "linear", [[0.0], [1.0], [2.0]], [0.0, 0.0, 1.0], predict=[[3.0]])  # x/2 − 1/6
TWINS = Request("", "linear", [[0.0, 0.0], [1.0, 1.0], [2.0, 2.0]], [1.0, 3.0, 5.0])


def verdict(request, reply, **conventions):
    return judge(request, reply, Conventions(**conventions)).verdict


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ({"coef": [0.5], "intercept": -1 / 6}, "exact"),
        ({"coef": [0.5], "intercept": -1 / 6, "predictions": [4 / 3]}, "exact"),
        ({"coef": [0.5], "intercept": -1 / 6, "r2": math.nan, "error": ""}, "exact"),
        ({"coef": np.array([0.5], np.float32), "intercept": np.float64(-1 / 6)}, "exact"),
        ({"predictions": [4 / 3]}, "exact"),
        ({"coef": [math.nextafter(0.5, 1)], "intercept": -1 / 6}, "rounding"),
        ({"predictions": [4 / 3 + 1e-15]}, "rounding"),
        ({"coef": [0.5 + 1e-12], "intercept": -1 / 6}, "wrong"),
        ({"coef": [0.5], "intercept": -1 / 6, "predictions": [1.5]}, "wrong"),
        ({"predictions": [4 / 3 + 1e-11]}, "wrong"),
        ({"unsupported": True}, "unsupported"),
        ({"error": "singular"}, "error"),
        ({"coef": [0.5]}, "error"),
        ({"coef": [0.5, 1], "intercept": 0}, "error"),
        ({"coef": "half", "intercept": 0}, "error"),
        ({"coef": ["NaN"], "intercept": 0}, "error"),
        ({"coef": [True], "intercept": 0}, "error"),
        ({"coef": [10**400], "intercept": 0}, "error"),
        ({"predictions": []}, "error"),
        ({}, "error"),
        (None, "error"),
    ],
)
def test_replies_for_a_line(reply, expected):
    assert verdict(LINE, reply) == expected


def test_the_bound_is_as_documented():
    """Here κ = σ = 1 in every frame, β = (3, 4), ‖b‖ = 13 and ‖r‖ = 12."""
    X, y = [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]], [3.0, 4.0, 12.0]
    request = Request("", "linear", X, y, params=Params(intercept=False))
    bound = 2**-53 * (30 * (13 + 5 + 12 + 13) + 100 * 5)
    assert verdict(request, {"coef": [3 + 0.98 * bound, 4]}) == "rounding"
    assert verdict(request, {"coef": [3 + 1.02 * bound, 4]}) == "unstable"
    assert verdict(request, {"coef": [3 + 2 * bound, 4]}) == "wrong"
    assert verdict(request, {"coef": [3 + 2**28 * bound, 4]}, precision="float32") == "rounding"
    assert verdict(request, {"coef": [3, 4], "intercept": 1e-20}) == "wrong"


def test_an_svd_may_neglect_an_entry_of_ninety_roundoffs():
    X = [[1.0, 90 * 2**-53], [0.0, 1.0]]
    request = Request("", "linear", X, [0.0, 1.0], params=Params(intercept=False))
    assert verdict(request, {"coef": [0, 1]}) == "rounding"  # although the ratio is 45


def test_a_pseudoinverse_of_dependent_columns_is_stable():
    a, b = np.random.default_rng(0).integers(-99, 99, (2, 20))
    X = np.column_stack([a, a + b / 2**20, a])
    y = X.sum(axis=1)
    request = Request("", "linear", X.tolist(), y.tolist(), params=Params(intercept=False))
    assert verdict(request, {"coef": np.linalg.pinv(X) @ y}) == "rounding"


def test_digits_are_counted():
    assert judge(LINE, {"coef": [0.50005], "intercept": -1 / 6}, Conventions()).digits == 4


def test_a_wrong_sign_on_a_large_column_is_never_rounding():
    X = [[1e9, 0.0], [0.0, 1.0], [0.0, 0.0]]
    request = Request("", "linear", X, [1.0, 1.0, 1.0], params=Params(intercept=False))
    assert verdict(request, {"coef": [-1e-9, 1]}) == "wrong"


@pytest.mark.parametrize(
    ("coef", "expected"),
    [([1, 1], "exact"), ([2, 0], "exact"), ([7, -5], "exact"), ([1, 1.001], "wrong")],
)
def test_any_minimiser_is_right_for_dependent_columns(coef, expected):
    assert verdict(TWINS, {"coef": coef, "intercept": 1}) == expected


def test_a_rank_cut_off_is_unstable_until_it_is_declared():
    X = [[1e7, 0.0], [0.0, 1.0]]
    request = Request("", "linear", X, [1e7, 1.0], params=Params(intercept=False))
    assert verdict(request, {"coef": [1, 0]}) == "unstable"
    assert verdict(request, {"coef": [1, 0]}, rank_cutoff=1e-6) == "inconclusive"
    assert verdict(request, {"coef": [1e3, 0]}, rank_cutoff=1e-6) == "wrong"


def test_ordinary_designs_have_full_rank_and_a_tight_bound(effort):
    for seed in range(effort):
        for case in select(["ordinary"], LINEAR_MODELS, seed):
            solution = solve(case.request())
            accuracy = Accuracy(solution, Conventions().roundoff, solution.coef)
            bounds = accuracy.combinations(identity(len(solution.coef)))
            assert solution.full_rank
            assert solution.frames["given"].condition < MILD
            assert max(bound.stable for bound in bounds) < 1e-7 * norm(solution.coef)


def test_each_step_of_sgd_is_judged():
    """From zero with α = 1/4: the residuals are 4 and then −1."""
    params = Params(start=Coefficients([0.0], 0.0), step=0.25, rows=(0, 1))
    request = Request("", "sgd", [[1.0], [2.0]], [4.0, 2.0], params=params, predict=[[2.0]])
    first, last = {"coef": [1], "intercept": 1}, {"coef": [0.5], "intercept": 0.75}
    assert verdict(request, {"iterates": [first, last]}) == "exact"
    assert verdict(request, last) == "exact"
    assert verdict(request, {"predictions": [1.75]}) == "exact"
    assert verdict(request, {"coef": [0.5 + 1e-15], "intercept": 0.75}) == "rounding"
    assert verdict(request, {"predictions": [1.75 + 1e-11]}) == "wrong"
    assert verdict(request, {"iterates": [first]}) == "error"
    early = judge(request, {"iterates": [first | {"coef": [1.1]}, last]}, Conventions())
    assert early.message.startswith("after step 1 expected coef[0] = 1.0, got 1.1")
