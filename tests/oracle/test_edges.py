"""Replies at the edge between right and wrong, which a judge could take for the other."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from reference.oracle import Conventions, assert_linear, assert_tree, check
from reference.oracle.adapter import answer
from reference.oracle.cases import find_case
from reference.oracle.export import exported
from reference.oracle.report import as_text


def judgement(case, change, **options):
    """On the exact reply, with the fields that `change` makes from it."""
    report = check(lambda r: change(answer(r)), ids=[case], shrink=False, **options)
    return report.results[0].judgement


def test_a_difference_of_sums_may_fall_below_zero():
    X, y = [[0], [1], [2]], [1, 3, 5]
    assert assert_linear(X, y, [2], 1, rss=-1e-15).verdict == "rounding"
    far = [1001, 1003, 1005]
    figures = {"rss": -1e-9, "r_squared": 1 + 1e-10, "allow_unstable": True}
    assert assert_linear(X, far, [2], 1001, **figures).verdict == "unstable"
    with pytest.raises(AssertionError, match="wrong"):
        assert_linear(X, y, [2], 1, rss=-1e-9)


@pytest.mark.parametrize("preset", [None, "sklearn"])
@pytest.mark.parametrize("case", ["linear/line-timestamps/0", "linear/scales-far-apart/0"])
def test_no_rank_cutoff_explains_a_huge_prediction(case, preset):
    def huge(reply):
        return {"predictions": [1e30] * len(reply["predictions"])}

    assert judgement(case, huge, conventions=preset).verdict == "wrong"


def test_a_tail_by_subtraction_is_not_blamed_on_the_normal_distribution():
    def subtracted(reply):
        return reply | {"p_values": [2 * (1 - (1 - p / 2)) for p in reply["p_values"]]}

    assert "1 − cdf" in judgement("linear/line-offset/0", subtracted).hint


def test_a_truncated_fit_is_not_said_to_lack_an_intercept():
    def inverted(request):
        A = np.c_[np.ones(len(request["y"])), request["X"]]
        intercept, *coef = np.linalg.pinv(A.T @ A) @ A.T @ request["y"]
        return {"coef": coef, "intercept": intercept}

    found = check(inverted, ids=["linear/line-offset-million/0"], shrink=False).results[0].judgement
    assert (found.verdict, found.hint) == ("wrong", "")


@pytest.mark.parametrize(
    ("errors", "sent", "shift", "hint"),
    [
        ("classical", "HC1", 0, "are HC1"),
        ("HC1", "HC0", 0, "are HC0"),
        ("classical", "nonrobust", -1, "entry is last"),
    ],
)
def test_other_errors_on_years_and_incomes_are_wrong_and_not_unstable(errors, sent, shift, hint):
    sm = pytest.importorskip("statsmodels.api")
    draws = np.random.default_rng(1)
    X = np.c_[draws.integers(1990, 2020, 200), draws.normal(5e4, 1e4, 200).round()]
    y = X @ [0.3, 1e-4] + draws.normal(size=200)
    fit = sm.OLS(y, sm.add_constant(X)).fit(cov_type=sent)
    options = {"errors": errors, "standard_errors": np.roll(fit.bse, shift)}
    with pytest.raises(AssertionError, match=f"(?s)^wrong.*{hint}"):
        assert_linear(X, y, fit.params[1:], fit.params[0], **options)


def test_one_cluster_is_refused():
    with pytest.raises(ValueError, match="two clusters"):
        assert_linear([[0], [1], [2]], [1, 3, 5], [2], 1, errors="cluster", clusters=[7, 7, 7])


def test_a_subject_that_never_splits_fails_a_pruned_run():
    def root(request):
        return {"nodes": [{"value": np.average(request["y"], weights=request["weights"])}]}

    pruned = Conventions(pruned=True)
    models = ["poisson_tree", "best_side_regression_tree"]
    assert not check(root, models=models, tiers=["ordinary"], conventions=pruned).passed
    # Alone, such a tree may well be right.
    assert assert_tree([[0], [1], [2]], [0, 1, 0.5], [{"value": 0.5}], conventions=pruned).passes()


def test_the_report_shows_a_figure_that_went_missing():
    def subject(request):
        return answer(request) | ({"r_squared": None} if request["weights"] else {})

    text = as_text(check(subject, ids=["linear/plane/0", "linear/weights/0"]))
    assert {"rss×2,", "r_squared×1,"} <= {*text.split()}


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"error": ""}, 0),
        ({"error": "", "intercept": 99}, 1),
        ({"coef": None, "predictions": None}, 1),
        ({"level": 0.9, "intervals": [[0, 1], [0, 1]]}, 0),
    ],
)
def test_the_comparator_reads_replies_as_the_judge_does(tmp_path, change, status):
    case = exported(find_case("linear/line/0"), Conventions())
    (tmp_path / "cases").write_text(json.dumps(case))
    (tmp_path / "answers").write_text(json.dumps({"id": case["id"]} | case["expected"] | change))
    script = Path(__file__).parents[2] / "examples" / "compare.js"
    done = subprocess.run(["node", script, "cases", "answers"], cwd=tmp_path, check=False)
    assert done.returncode == status
