"""Each check of intervals, tests, diagnostics and robust errors catches a planted fault."""

import math
from dataclasses import replace

import numpy as np
import pytest

from derivations.checks.datasets import built_in
from derivations.proof.claims import decide
from reference import LinearFit
from reference.linear.engine import scores
from tests.derivations.test_faults import member, routine


def forgets_the_weights(real, self, X, kind="confidence", weights=None):
    return real(self, X, kind)


def forgets_the_values(real, self, *terms, values=None, **options):
    return real(self, *terms, **options)


def internal_for_external(real, *given):
    return replace(found := real(*given), studentized=found.standardized)


def one_float_up(real, self):
    return {term: np.nextafter(factor, math.inf) for term, factor in real(self).items()}


def hc0_for_hc1(real, *given, errors, **options):
    return real(*given, errors=errors.replace("HC1", "HC0"), **options)


def no_windows_across_blocks(monkeypatch):
    monkeypatch.setattr(scores, "_across", lambda before, after, lags: 0)


@pytest.mark.parametrize(
    ("claim", "plant", "words"),
    [
        ("intervals.intervals", member(LinearFit, "intervals", forgets_the_weights), "ends at"),
        ("intervals.tests", member(LinearFit, "test", forgets_the_values), "Rβ = q"),
        ("intervals.tests", member(LinearFit, "anova", lambda real, f, *_: real(f)), "type II"),
        ("rows.influence", member(LinearFit, "influence", internal_for_external), "studentized"),
        ("rows.influence", member(LinearFit, "vif", one_float_up), "VIF"),
        ("sandwich.covariance", routine("fit_linear", hc0_for_hc1), "HC1"),
        ("sandwich.long_table", no_windows_across_blocks, "HAC"),
    ],
)
def test_a_fault_is_caught(claims, monkeypatch, claim, plant, words):
    plant(monkeypatch)
    assert words in decide(claims[f"inference_{claim}"], built_in()).failure
