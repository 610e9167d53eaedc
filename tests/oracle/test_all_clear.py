"""What must not pass: wrong fits to data with an offset, hangs, and runs that judged little."""

import json
from pathlib import Path

import pytest

from reference.oracle import Conventions, check
from reference.oracle.cases import find_case, select
from reference.oracle.export import exported
from reference.oracle.protocol import LINEAR_MODELS, BadReply
from reference.oracle.report import as_junit, as_text
from tests.oracle.subjects import SOUND, SOUND_IN_FLOAT32

OFFSET = ["linear/line-timestamps", "linear/line-offset-million", "linear/line-far-offset"]


def line_with(slope):
    def answer(request):
        x, y = [row[0] for row in request["X"]], request["y"]
        found = slope(len(x), x, y)
        return {"coef": [found], "intercept": (sum(y) - found * sum(x)) / len(x)}

    return answer


def one_pass(n, x, y):
    products = sum(a * b for a, b in zip(x, y, strict=True))
    return (n * products - sum(x) * sum(y)) / (n * sum(a * a for a in x) - sum(x) ** 2)


def verdict(subject, name, seed=0, **options):
    report = check(subject, ids=[f"{name}/{seed}"], shrink=False, **options)
    return report.results[0].judgement.verdict, report.passed


@pytest.mark.parametrize("name", OFFSET)
def test_qr_and_centred_sums_pass_on_data_with_an_offset(name, effort):
    for subject in ("householder", "centred svd", "simple regression"):
        for seed in range(effort):
            assert verdict(SOUND[subject], name, seed, strict=True)[1]


@pytest.mark.parametrize("name", OFFSET)
def test_the_one_pass_slope_is_unstable(name):
    assert verdict(line_with(one_pass), name, strict=True) == ("unstable", False)


def test_a_fit_no_better_than_the_mean_is_wrong_unless_a_cut_off_explains_it():
    flat = line_with(lambda n, x, y: 0.0)
    assert verdict(flat, "linear/line-far-offset") == ("wrong", False)
    assert verdict(flat, "linear/line-far-offset", conventions="sklearn") == ("wrong", False)
    assert verdict(flat, "linear/line-timestamps") == ("unstable", True)  # as R's lm does
    assert verdict(line_with(lambda n, x, y: -1e-3), "linear/line-timestamps") == ("wrong", False)

    def predicts_the_mean(request):
        return {"predictions": [flat(request)["intercept"]] * len(request["predict"])}

    assert verdict(predicts_the_mean, "linear/line-offset-million") == ("wrong", False)


def test_inconclusive_needs_a_convention_and_never_passes_a_strict_run():
    def run_with(**options):
        ids = ["linear/line/0", "linear/line-timestamps/0"]
        report = check(SOUND["svd"], ids=ids, shrink=False, **options)
        return report.results[1].judgement.verdict, report.passed

    declared = Conventions(rank_cutoff=1e-15)
    assert run_with() == ("unstable", True)
    assert run_with(conventions=declared) == ("inconclusive", True)
    assert run_with(conventions=declared, strict=True) == ("inconclusive", False)


def test_an_svd_in_float32_that_keeps_only_the_highest_power_is_not_accused():
    subject, declared = SOUND_IN_FLOAT32["svd, float32"], Conventions(precision="float32")
    assert verdict(subject, "linear/polynomial", 10, conventions=declared)[0] == "inconclusive"


def test_an_exported_bound_leaves_three_digits_or_is_null():
    bounds = {}
    for case in select(["hard", "extreme"], LINEAR_MODELS):
        own = exported(case, Conventions())
        bounds[case.id] = [b for b in own["bounds"]["predictions"] if b is not None]
        assert max(bounds[case.id], default=0) <= 2.1e-3 * max(map(abs, own["y"]))
    assert 0 < max(bounds["linear/line-far-offset/0"]) < 1e-8
    coarse = exported(find_case("linear/line-timestamps/0"), Conventions(precision="float32"))
    assert {coarse["bounds"]["coefficients"], *coarse["bounds"]["predictions"]} == {None}


@pytest.mark.parametrize(("tier", "passed"), [("hard", False), ("extreme", True)])
def test_a_hang_and_the_cases_that_it_cost_fail_every_tier_but_the_extreme(tier, passed):
    cases = select([tier], ["linear"])

    def subject(request):
        if request["id"] == cases[0].id:
            return BadReply("time-out", "the subject timed out")
        return SOUND["svd"](request)

    report = check(subject, ids=["linear/line/0", *(case.id for case in cases)], timeout=1e-9)
    assert report.passed == passed
    kinds = {result.judgement.kind for result in report.having("tolerated" if passed else "failed")}
    assert kinds == {"time-out", "not run"}


def test_a_thin_run_says_so_and_can_be_made_to_fail():
    options = {"tiers": ["hard"], "models": ["sgd", "ridge"]}
    thin = check(SOUND["sgd"], **options, min_judged=2)
    assert as_text(thin).endswith("\nPASSED: only 2 of 5 cases judged, 3 unsupported")
    short = check(SOUND["sgd"], **options, min_judged=3)
    assert as_text(short).endswith(
        "FAILED: only 2 of 5 cases judged (3 are required), 3 unsupported"
    )
    assert b'failures="1"' in as_junit(short)


def test_a_known_failure_can_cover_every_seed(exactfit):
    known = {"format": 1, "failures": {"linear/line/*": "wrong"}}
    Path("known.json").write_text(json.dumps(known))

    def status(case, reply):
        Path("answers").write_text(json.dumps({"id": case, **reply}))
        lists = ("--known-failures", "known.json", "--write-known-failures", "known.json")
        return exactfit("judge", "answers", "--case", case, *lists)[0]

    wrong = {"coef": [0], "intercept": 0}
    right = exported(find_case("linear/line/8"), Conventions())["expected"]
    assert status("linear/line/7", wrong) == status("linear/line/8", right) == 0
    assert json.loads(Path("known.json").read_text()) == known
    assert status("linear/line/7", {"error": "no"}) == status("linear/line-long/7", wrong) == 1
