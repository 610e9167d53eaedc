"""A badly behaved subject gets an error that names the cause, and leaves nothing behind."""

import asyncio
import os
import re

import pytest

from reference import InputError
from reference.oracle import check
from reference.oracle.cases import select
from reference.oracle.process import running
from reference.oracle.protocol import BadReply
from reference.oracle.timeouts import TimeoutBudget
from tests.oracle.conftest import alive

LINES = ["linear/line/0", "linear/line-long/0", "linear/line-negative/0"]


@pytest.mark.parametrize(
    ("habit", "kind", "cause"),
    [
        ("crashes", "crash", "(?s)status 1.*RuntimeError: no such solver"),
        ("is killed", "crash", "signal 9"),
        ("exits and leaves a child", "crash", "status 0, without a reply"),
        ("prints debugging lines", "stray output", "'fitting...' is not a JSON reply"),
        ("prints a debugging object", "stray output", "loss.* lacks the id"),
        ("floods one line", "flood", "a line is past 16 MiB"),
        ("floods lines", "flood", "floods its output; the line 'again'"),
        ("floods blank lines", "flood", "floods its output"),
        ("sends NaN", "not finite", r"NaN at `\$.coef\[0\]`"),
        ("sends null", "malformed", "NaN and infinity often arrive as null"),
        ("sends another id", "stray output", "lacks the id 'linear/line-long/0'"),
        ("sends bytes", "stray output", "is not a JSON reply"),
        ("nests", "malformed", "nested past the limit of 32"),
        ("indents", "malformed", "is not JSON.*one line"),
    ],
)
def test_a_fault_is_named_and_the_run_goes_on(unruly, habit, kind, cause):
    report = check(unruly(habit, LINES[1]), ids=LINES, timeout=60, shrink=False)
    before, fault, after = (result.judgement for result in report.results)
    assert (fault.verdict, fault.kind) == ("error", kind)
    assert re.search(cause, fault.message)
    assert before.passes()
    assert after.passes()
    assert not report.passed
    assert unruly.survivors() == []


@pytest.mark.parametrize(
    ("habit", "cause"),
    [
        ("hangs", "no reply in 1.5 s"),
        ("never reads", "no reply in 1.5 s"),
        ("floods standard error", "no reply in 1.5 s"),
        ("never flushes", "flush after each reply"),
        ("ends no line", "no newline ends"),
    ],
)
def test_a_silent_subject_costs_a_few_time_outs_and_not_one_a_case(unruly, habit, cause):
    report = check(unruly(habit), models=["linear"], timeout=1.5)
    assert report.counts == {"error": len(select(models=["linear"]))}
    group = report.groups[0]
    assert group.judgement.kind == "time-out"
    assert cause in group.judgement.message
    assert len(unruly.pids()) == 2  # It was started once.
    assert unruly.survivors() == []


@pytest.mark.parametrize(
    "habit",
    ["behaves", "is wordy on standard error", "writes as Windows does", "outstays its input"],
)
def test_harmless_habits_pass(unruly, habit):
    assert check(unruly(habit), ids=LINES, timeout=60).passed
    assert unruly.survivors() == []


def test_the_look_for_survivors_sees_a_live_process():
    assert alive(str(os.getpid()))


def test_a_request_larger_than_the_pipe_does_not_block(unruly):
    with running(unruly("never reads"), 0.3) as ask:
        assert "timed out" in str(ask({"id": "large", "X": [[0.5]] * 200_000}))


def test_a_command_can_be_checked_from_a_running_event_loop(unruly):
    async def notebook():
        return check(unruly("behaves"), ids=LINES, timeout=60)

    assert asyncio.run(notebook()).passed


def test_a_model_that_hangs_does_not_end_the_others():
    budget, late = TimeoutBudget(10), BadReply("time-out", "the subject timed out")
    budget.note("linear", None, 0.1)
    budget.note("linear", late, 10)
    assert budget.refusal("linear") is None
    budget.note("linear", late, 10)
    assert str(budget.refusal("linear")) == "not run, because earlier the subject timed out"
    assert budget.refusal("sgd") is None


def test_hangs_now_and_then_end_the_run_after_six():
    budget, late = TimeoutBudget(10), BadReply("time-out", "the subject timed out")
    for _ in range(6):
        assert budget.refusal("linear") is None
        budget.note("linear", None, 0.1)
        budget.note("linear", late, 10)
    assert budget.refusal("sgd").kind == "not run"


def test_a_function_that_raises_is_a_crash():
    (result,) = check(lambda request: 1 / 0, ids=LINES[:1]).results
    assert (result.judgement.kind, result.status) == ("crash", "failed")
    assert "ZeroDivisionError" in result.judgement.message


@pytest.mark.parametrize(
    ("subject", "options", "cause"),
    [
        (["./no-such-adapter"], {}, "cannot run ./no-such-adapter: No such file"),
        ("python adapter.py", {}, "a list of its words"),
        (print, {"timeout": 0}, "positive number"),
        (print, {"tiers": "hard"}, "must be lists"),
        (print, {"models": ["forest"]}, "'linear'"),
        (print, {"ids": ["linear/line"]}, "ids look like"),
        (print, {"conventions": "weka"}, "'sklearn'"),
    ],
)
def test_bad_arguments_are_named(subject, options, cause):
    with pytest.raises(InputError, match=cause):
        check(subject, **options)
