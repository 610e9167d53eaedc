"""Drawn cases: what they find, what they let pass, and how they are dealt, shrunk and replayed."""

import hashlib
import json
import math
from itertools import compress
from pathlib import Path
from types import SimpleNamespace

import pytest

from reference import InputError
from reference.oracle import (
    Conventions,
    assert_passes,
    check,
    checking,
    drawn_cases,
    groups,
    timeouts,
)
from reference.oracle.adapter import answer
from reference.oracle.cases import DIMENSIONS, find_case
from reference.oracle.fuzzing import Fuzzer
from reference.oracle.judges import judge
from reference.oracle.protocol import BadReply, Params, Request
from reference.oracle.report import as_text
from reference.oracle.results import CaseResult
from reference.oracle.timeouts import TIMEOUT
from reference.oracle.verdicts import EXACT, Judgement
from tests.oracle.lurking import FAULTS, lurking
from tests.oracle.subjects import SOUND, predictions_only, reply_of, whole


@pytest.mark.parametrize("fault", FAULTS)
def test_a_lurking_fault_is_found_early(fault, effort):
    model, strikes, _ = FAULTS[fault]

    def shows(case):
        message = (request := case.request()).message()
        return strikes(message) and judge(request, lurking(fault)(message), Conventions()).faulty

    for seed in range(effort):
        assert any(map(shows, drawn_cases(80, models=[model], seed=seed))), seed


@pytest.mark.parametrize(
    ("name", "models", "view"),
    [
        ("statistics by QR", ["linear", "robust_linear"], whole),
        ("ridge", ["ridge"], whole),
        ("streaming", ["streaming_linear"], whole),
        ("sgd", ["sgd"], whole),
        ("random tie, upper value, <", ["classification_tree", "pruned_regression_tree"], whole),
        ("raw sums of squares", ["regression_tree", "regression_pruning_path"], whole),
        ("last tie, lower value, stops", ["regression_tree"], predictions_only),
    ],
)
def test_a_sound_subject_passes(name, models, view, effort):
    cases = drawn_cases(15 * effort, tiers=["ordinary"], models=models)
    ids = [case.id for case in cases if case.size < 1200]
    report = check(lambda request: view(reply_of(SOUND[name], request)), ids=ids, shrink=False)
    assert_passes(report)
    assert report.judged > len(ids) / 2


@pytest.mark.parametrize("model", DIMENSIONS)
def test_the_least_size_of_each_dimension_can_be_drawn_and_answered(model):
    ids = [f"{model}/{name}-2.1/0" for name in DIMENSIONS[model]]
    assert check(answer, ids=ids, strict=True, shrink=False).judged == len(ids)


def test_a_drawn_id_keeps_its_numbers():
    """Stored answers and known failures depend on it."""
    cases = [find_case(f"{m}/{name}-9.3/7") for m in DIMENSIONS for name in DIMENSIONS[m]]
    text = json.dumps([case.request().message() for case in cases])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "7ea446c8a471"


@pytest.mark.parametrize("name", ["linear/rows-5004.0/0", "linear/levels-9.0/0", "sgd/rows-1.0/0"])
def test_an_id_outside_the_dimensions_is_refused(name):
    with pytest.raises(InputError, match="no case has the id"):
        find_case(name)


@pytest.mark.parametrize(
    ("fault", "case", "words"),
    [
        ("loses a remainder past 512 rows", "rows-1103.0", "right at 512 rows, wrong at 513."),
        ("at most 16 lags", "lags-131.0", "right at 16 lags, wrong at 17."),
        ("sees 64 features", "columns-131.0", "right at 64 columns, wrong at 65."),
        ("no weights in a ridge through the origin", "rows-1103.1", "weights are ignored."),
    ],
)
@pytest.mark.usefixtures("unhurried")
def test_a_size_is_blamed_if_it_is_the_cause(monkeypatch, fault, case, words):
    monkeypatch.setattr(groups, "SHRINK_TRIES", 150)
    (group,) = check(lurking(fault), ids=[f"{FAULTS[fault][0]}/{case}/0"]).groups
    assert group.judgement.explanation.endswith(words)


def test_a_declared_depth_limit_excuses_only_leaves_at_that_depth():
    def passes(limit):
        options = {"ids": ["regression_tree/chain-71.0/0"], "shrink": False}
        subject = lurking("a hidden depth of 64")
        return check(subject, conventions=Conventions(depth_limit=limit), **options).passed

    assert [passes(limit) for limit in (None, 65, 64)] == [False, False, True]


def dealt(verdict, waited=lambda case: 0.0, count=300):
    fuzzer, cases = Fuzzer(["linear"], (), 0), []
    while len(cases) < count and (case := fuzzer.next_case()):
        cases.append(case)
        fuzzer.note(CaseResult(case, verdict(case), "passed"), waited(case), 0.01)
    return cases


def test_the_time_goes_to_what_is_answered():
    def drawn(verdict):
        cases = dealt(lambda case: verdict if case.dimension == "columns" else EXACT)
        return sum(case.dimension == "columns" for case in cases)

    assert 0 < drawn(Judgement("unsupported")) < drawn(EXACT) / 3


def test_a_slow_subject_is_not_given_the_next_size():
    assert max(case.size for case in dealt(lambda case: EXACT, count=20)) == 5003
    slow = dealt(lambda case: EXACT, lambda case: case.size / 500)
    assert max(case.size for case in slow if case.dimension == "rows") == 1103


def timed(monkeypatch, seconds, name, strict=False):
    """A run on a clock of its own, of a subject that takes `seconds(request)` to reply."""
    waits = []

    def subject(request):
        waits.append(min(seconds(request), TIMEOUT))
        if waits[-1] == TIMEOUT:
            return BadReply("time-out", "the subject timed out")
        return answer(request) if request["id"] == "linear/line/0" else {}

    for module in (checking, timeouts):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: sum(waits)))
    report = check(subject, ids=["linear/line/0", name], strict=strict)
    assert sum(waits) < 4 * TIMEOUT
    return report


@pytest.mark.parametrize(("power", "rows"), [(1, 1000), (2, 1000), (2, 100), (4, 600)])
def test_a_slow_subject_is_listed_and_fails_only_a_strict_run(monkeypatch, power, rows):
    def seconds(request):
        return TIMEOUT * (len(request["y"]) / rows) ** power

    name = "linear/rows-1103.0/0"
    assert f"Too slow to answer: {name}" in as_text(lenient := timed(monkeypatch, seconds, name))
    assert lenient.passed
    assert not timed(monkeypatch, seconds, name, strict=True).passed


@pytest.mark.parametrize(
    ("name", "hangs"),
    [
        ("linear/rows-1103.0/0", lambda request: len(request["y"]) > 1024),
        ("sgd/rows-5003.0/0", lambda request: len(request["y"]) > 256),
        ("ridge/columns-67.0/0", lambda request: len(request["X"][0]) > 64),
        ("classification_tree/labels-300.0/0", lambda request: max(request["y"]) > 50),
    ],
)
def test_a_hang_past_some_size_fails_the_run(monkeypatch, name, hangs):
    report = timed(monkeypatch, lambda request: math.inf if hangs(request) else 0.05, name)
    assert [result.case.id for result in report.having("failed")] == [name]
    assert "Too slow" not in as_text(report)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("linear/rows-1103.0/0", "failed"),
        ("classification_tree/labels-300.0/0", "failed"),
        ("nominal_regression_tree/levels-41.0/0", "failed"),
        ("linear/dependent-19.0/0", "tolerated"),
    ],
)
def test_only_awkward_numbers_excuse_a_crash_on_a_drawn_case(name, status):
    assert check(lambda request: 1 / 0, ids=[name], shrink=False).having(status)


def test_a_cluster_of_no_weight_is_drawn_early():
    def has_one(case):
        labels, weights = (request := case.request()).params.clusters, request.weights
        return labels and weights and {*compress(labels, weights)} != {*labels}

    assert any(map(has_one, drawn_cases(40, models=["robust_linear"])))


@pytest.mark.parametrize(("tss", "passes"), [(2, True), (10, True), (8, False)])
def test_a_ridge_whose_columns_span_a_constant_may_centre_its_total_squares(tss, passes):
    """X is the identity and λ is 1, so each coefficient is half its target, and RSS is 2.5."""
    request = Request("", "ridge", [[1, 0], [0, 1]], [1, 3], None, Params(False, ridge=1.0), [])
    reply = {"coef": [0.5, 1.5], "r_squared": 1 - 2.5 / tss}
    assert judge(request, reply, Conventions()).passes() == passes


def test_fuzzing_draws_only_for_models_that_were_answered():
    report = check(SOUND["sgd"], fuzz=0.2, models=["sgd", "ridge"])
    assert {result.case.model for result in report.results if result.case.size} == {"sgd"}
    assert "Drawn " in as_text(report)


def test_drawn_cases_are_exported_and_their_answers_judged(exactfit):
    only = ("--model", "sgd,poisson_tree", "--tier", "ordinary")
    cases = [*map(json.loads, exactfit("cases", "--drawn", 4, *only)[1].splitlines())]
    replies = [{"id": case["id"], **case["expected"]} for case in cases]

    def judged(replies):
        Path("answers").write_text("\n".join(map(json.dumps, replies)))
        return json.loads(exactfit("judge", "answers", "--json", *only)[1])

    assert (judged(replies)["passed"], judged(replies)["judged"]) == (True, 4 + 8 + 7)
    assert not judged(replies[:4])["passed"]
    assert not judged([replies[0] | {"coef": None, "error": "no"}, *replies[1:]])["passed"]
