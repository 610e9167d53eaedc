"""The checks of formulas, merged chunks and SGD's steps each catch a planted fault."""

import numpy as np
import pytest

from reference.linear.model_formula import evaluation
from reference.linear.stochastic import steps
from reference.linear.terms import Design


def keep_the_first_chunks_values(merged):
    def faulty(self, other):
        design = merged(self, other)
        object.__setattr__(design, "few_values", self.few_values)
        return design

    return faulty


def one_ulp_up(decided):
    return lambda ball: None if (x := decided(ball)) is None else float(np.nextafter(x, np.inf))


def without_earlier_steps(_):
    def faulty(blocks, step, out):
        out[...] = step * np.eye(out.shape[1])

    return faulty


@pytest.mark.parametrize(
    ("claim", "owner", "name", "fault"),
    [
        ("least_squares_terms.formula", evaluation, "decided", one_ulp_up),
        ("least_squares_terms.powers", Design, "merged", keep_the_first_chunks_values),
        ("sgd.blocks", steps, "_invert", without_earlier_steps),
    ],
)
def test_a_planted_fault_fails_its_check(run, monkeypatch, claim, owner, name, fault):
    monkeypatch.setattr(owner, name, fault(getattr(owner, name)))
    status, out, _ = run(claim.split(".")[0], "--only", "checks")
    assert status == 1
    assert claim in out.strip().splitlines()[-1]
