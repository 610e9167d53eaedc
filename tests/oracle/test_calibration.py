"""No false alarms and no misses. EXACTFIT_EFFORT is the number of seeds."""

import pytest

from reference.oracle import Conventions, check
from reference.oracle.adapter import answer
from reference.oracle.cases import select
from tests.oracle import solvers
from tests.oracle.subjects import (
    FAULTY,
    SOUND,
    SOUND_IN_FLOAT32,
    UNDECLARED,
    fifteen_digits,
    predictions_only,
    verdicts,
    whole,
)


def alarms(subject, seeds, view=whole, conventions=UNDECLARED):
    """What would fail a sound subject, or would leave an ordinary answer of its unjudged."""
    found, judged = [], 0
    for seed in range(seeds):
        for tier in ("ordinary", "hard"):
            for name, judgement in verdicts(subject, tier, seed, view, conventions):
                judged += judgement.judged
                vague = judgement.verdict == "inconclusive" and view is whole
                strict = judgement.faulty or (vague and conventions is UNDECLARED)
                if judgement.verdict == "wrong" or (tier == "ordinary" and strict):
                    found.append((name, judgement))
    assert judged >= 8 * seeds
    return found


def caught(subject, seed, view=whole):
    return any(j.verdict == "wrong" for _, j in verdicts(subject, "ordinary", seed, view))


def test_exactfit_is_exact_everywhere(effort):
    for seed in range(effort):
        assert check(answer, seed=seed, strict=True).counts == {"exact": len(select())}


@pytest.mark.parametrize("name", SOUND)
def test_sound_subjects_raise_no_alarm(name, effort):
    assert alarms(SOUND[name], effort) == []


@pytest.mark.parametrize("name", SOUND_IN_FLOAT32)
def test_sound_subjects_in_float32_raise_no_alarm(name, effort):
    assert alarms(SOUND_IN_FLOAT32[name], effort, whole, Conventions(precision="float32")) == []


@pytest.mark.parametrize("view", [predictions_only, fifteen_digits])
@pytest.mark.parametrize(
    "name", ["householder", "centred svd", "sgd", "last tie, lower value, stops"]
)
def test_a_poorer_reply_raises_no_alarm(name, view, effort):
    assert alarms(SOUND[name], effort, view) == []


@pytest.mark.parametrize("name", solvers.UNSTABLE)
def test_the_normal_equations_are_unstable_and_wrong_only_when_useless(name, effort):
    subject = solvers.UNSTABLE[name]
    for seed in range(effort):
        ordinary = {j.verdict for _, j in verdicts(subject, "ordinary", seed) if j.faulty}
        assert ordinary == {"unstable"}
        for _, j in verdicts(subject, "hard", seed):  # A singular matrix gives no minimiser.
            if j.verdict == "wrong" and j.kind != "fitted values":
                assert "no better than the mean" in j.message


@pytest.mark.parametrize("name", FAULTY)
def test_the_ordinary_tier_finds_each_fault(name, effort):
    assert [seed for seed in range(effort) if not caught(FAULTY[name], seed)] == []


def test_predictions_alone_show_each_fault(effort):
    names = [name for name in FAULTY if not name.startswith("path")][:: 1 if effort > 1 else 4]
    assert [name for name in names if not caught(FAULTY[name], 0, predictions_only)] == []
