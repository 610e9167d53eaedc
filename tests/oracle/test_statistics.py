"""The judges of a fit's statistics, ridge and streams, and the hints that name a mistake."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from msgspec.structs import replace

from reference import InputError
from reference.oracle import Conventions, assert_linear, check
from reference.oracle.cases import find_case
from reference.oracle.judges import judge, judge_with_hint
from reference.oracle.protocol import FIGURES, Params, Request
from tests.oracle import solvers
from tests.oracle.statisticians import FAULTS, statistician, streaming
from tests.oracle.subjects import reply_of, request_of, whole

# The line is 1/2 + 9x/14, with RSS = 1/14 and TSS = 2. With one degree of freedom t is Cauchy.
LINE = Request("", "linear", [[1.0], [2.0], [4.0]], [1.0, 2.0, 3.0], predict=[[0.0]])
FIT = {"coef": [9 / 14], "intercept": 0.5}


def judged(subject, name, seed=0):
    request = request_of(find_case(f"{name}/{seed}"))
    return judge_with_hint(request, whole(reply_of(subject, request.message())), Conventions())


@pytest.mark.parametrize(
    ("figures", "verdict"),
    [
        ({"rss": 1 / 14, "r_squared": 27 / 28, "adjusted_r_squared": 13 / 14, "f": 27}, "exact"),
        ({"covariance": [[3 / 28, -1 / 28], [-1 / 28, 3 / 196]]}, "exact"),
        ({"rss": None, "standard_errors": None}, "exact"),
        ({"f_p_value": 2 / math.pi * math.atan(27**-0.5) + 1e-12}, "rounding"),
        (
            {"level": 0.5, "confidence_intervals": [[0.5 - (3 / 28) ** 0.5, 0.827326835354]]},
            "rounding",
        ),
        ({"confidence_intervals": [[0.5 - (3 / 28) ** 0.5, 0.5 + (3 / 28) ** 0.5]]}, "wrong"),
        ({"rss": 1 / 14 + 1e-10}, "wrong"),
        ({"rss": math.nan}, "wrong"),
        ({"standard_errors": [None, None]}, "wrong"),
        ({"standard_errors": [0.1]}, "error"),
        ({"covariance": [[1, 2], [3]]}, "error"),
        ({"level": 95}, "error"),
    ],
)
def test_the_figures_of_a_line(figures, verdict):
    assert judge(LINE, FIT | figures, Conventions()).verdict == verdict


def test_a_figure_that_has_no_value_may_be_anything():
    two = Request("", "linear", [[0.0], [1.0]], [1.0, 3.0])
    reply = {"coef": [2], "intercept": 1, "standard_errors": [math.nan, None], "f": math.inf}
    assert judge(two, reply | {"r_squared": 1}, Conventions()).verdict == "exact"
    assert judge(two, reply | {"r_squared": 0.9}, Conventions()).verdict == "wrong"


def test_r_squared_may_be_centred_or_not_where_the_columns_span_a_constant():
    """The groups' means are 1 and 4, so RSS = 2. TSS is 8 about the mean, and 20 about zero."""
    X = [[1.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
    request = Request("", "linear", X, [0.0, 2.0, 4.0], params=Params(intercept=False))
    replies = [{"coef": [1, 4], "r_squared": value} for value in (0.75, 0.9, 0.8)]
    assert [judge(request, r, Conventions()).verdict for r in replies] == ["exact"] * 2 + ["wrong"]


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_found_and_named(fault, effort):
    make, name, kind, words = FAULTS[fault]
    for seed in range(effort):
        found = judged(make(fault=fault), name, seed)
        assert (found.verdict, found.kind) == ("wrong", kind)
        assert words in found.hint if words else not found.hint


def test_every_figure_has_a_planted_fault():
    assert {kind for _, _, kind, _ in FAULTS.values()} >= {*FIGURES} - {"confidence_intervals"}


@pytest.mark.parametrize(("fault", "kind"), [("RSS from raw sums", "rss"), ("1 − cdf", "p_values")])
def test_a_formula_that_cancels_is_unstable(fault, kind):
    plane = request_of(find_case("linear/plane/0"))
    request = replace(plane, y=[y + 1e6 for y in plane.y])
    found = judge(request, statistician(fault=fault)(request.message()), Conventions())
    assert (found.verdict, found.kind) == ("unstable", kind)


def test_merging_two_empty_streams_is_tried():
    subject = streaming("divides by an empty stream")
    assert judged(subject, "streaming_linear/line-empty-streams").verdict == "error"


def test_robust_errors_are_not_judged_by_the_coefficients_alone():
    def subject(request):
        return solvers.linear()(request | {"model": "linear"})

    assert judged(subject, "robust_linear/HC1").verdict == "unsupported"


@pytest.mark.parametrize(
    ("fault", "name", "words"),
    [
        ("ignores weights", "weights-zero", "weights are ignored"),
        ("squares weights", "weights", "weights are squared"),
        ("drops the last row", "plane", "last row"),
        ("hidden ridge of 1e-12", "line-small-feature", "ridge penalty of 1e-12"),
        ("solves in float32", "plane", "--precision float32"),
    ],
)
def test_a_mistake_in_the_fit_is_named(fault, name, words):
    assert words in judged(solvers.FAULTY[fault], f"linear/{name}").hint


@pytest.mark.usefixtures("unhurried")
def test_a_hint_must_explain_the_shrunk_input_too():
    ignores, squares = solvers.FAULTY["ignores weights"], solvers.FAULTY["squares weights"]

    def fickle(request):
        return (ignores if len(request["y"]) > 8 else squares)(request)

    def hint(subject, **options):
        report = check(subject, ids=["linear/line-weights/0"], **options)
        return {report.groups[0].judgement.hint, report.results[0].judgement.hint}

    assert hint(ignores) == hint(fickle, shrink=False) == {"the weights are ignored"}
    assert hint(fickle) == {""}


def test_two_mistakes_of_one_kind_make_two_groups():
    def subject(request):
        fault = {"HC1": "HC0 for HC1", "HC3": "HC2 for HC3"}[request["params"]["errors"]]
        return statistician(fault=fault)(request)

    names = ("HC1", "HC1-weights", "HC3", "HC3-weights")
    report = check(subject, ids=[f"robust_linear/{name}/0" for name in names], shrink=False)
    assert [len(group.results) for group in report.groups] == [2, 2]


@pytest.mark.parametrize("rows", [30, 600])  # The larger is past the plain definition's reach.
def test_an_audit_says_why_errors_differ_from_statas(exactfit, rows):
    random = np.random.default_rng(0)
    x, firm = random.normal(size=rows), random.integers(0, 6, rows)
    y = x + random.normal(size=rows) * (1 + abs(x))
    lines = (f"{f},{a!r},{b!r}\n" for f, a, b in zip(firm, x.tolist(), y.tolist(), strict=True))
    Path("rows.csv").write_text("firm,x,y\n" + "".join(lines))

    def audit(fit, *options):
        reply = {"intercept": fit.params[0], "coef": [fit.params[1]], "standard_errors": [*fit.bse]}
        Path("fit.json").write_text(json.dumps(reply))
        return exactfit("audit", "rows.csv", "fit.json", "--target", "y", *options)[:2]

    model = sm.OLS(y, sm.add_constant(x))
    status, output = audit(model.fit(cov_type="HC0"), "--exclude", "firm", "--errors", "HC1")
    assert status == 1
    assert "Likely cause: the errors are HC0, and not HC1." in output
    clustered = model.fit(cov_type="cluster", cov_kwds={"groups": firm})
    status, output = audit(clustered, "--errors", "cluster", "--clusters", "firm")
    assert (status, output.splitlines()[-1]) == (0, "Also judged: standard_errors")


@pytest.mark.parametrize("rows", [30, 100])  # The larger is past the plain definition's reach.
def test_there_may_be_more_lags_than_rows(rows):
    """Shrinking leads there."""
    x, y = np.random.default_rng(0).normal(size=(2, rows))
    design = sm.add_constant(x)
    fit = sm.OLS(y, design).fit()
    scores = design * fit.resid[:, None] @ fit.normalized_cov_params
    bartlett = 1 - abs(np.subtract.outer(range(rows), range(rows))) / 151
    options = {"errors": "HAC", "covariance": scores.T @ bartlett @ scores}
    assert_linear(x[:, None], y, fit.params[1:], fit.params[0], lags=150, **options)
    with pytest.raises(AssertionError, match="the lags are one too many"):
        assert_linear(x[:, None], y, fit.params[1:], fit.params[0], lags=149, **options)


def test_an_assertion_takes_figures_by_name():
    X, y = LINE.X, LINE.y
    assert assert_linear(X, y, [9 / 14], 0.5, rss=1 / 14).figures == ("rss",)
    with pytest.raises(AssertionError, match="divided by n, and"):
        assert_linear(X, y, [9 / 14], 0.5, residual_sd=(1 / 42) ** 0.5)
    with pytest.raises(InputError, match="r_squared"):
        assert_linear(X, y, [9 / 14], 0.5, r2=1)
    with pytest.raises(InputError, match="`lags`"):
        assert_linear(X, y, [9 / 14], 0.5, errors="HAC")
