"""Each check of intervals, tests, diagnostics and robust errors catches a planted fault."""

import math
from dataclasses import replace

import numpy as np
import pytest

from derivations.checks.datasets import built_in
from derivations.proof.claims import decide
from reference import LinearFit
from reference.linear.engine import scores
from reference.linear.engine.solution import Solution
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


def looks_only_for_an_intercept(monkeypatch):
    monkeypatch.setattr(Solution, "spans_constant", property(lambda self: self.has_intercept))


def no_windows_across_blocks(monkeypatch):
    monkeypatch.setattr(scores, "_across", lambda before, after, lags: 0)


@pytest.mark.parametrize(
    ("claim", "plant", "words"),
    [
        (".centred", looks_only_for_an_intercept, "R²"),
        ("_intervals.intervals", member(LinearFit, "intervals", forgets_the_weights), "ends at"),
        ("_intervals.tests", member(LinearFit, "test", forgets_the_values), "Rβ = q"),
        ("_intervals.tests", member(LinearFit, "anova", lambda real, f, *_: real(f)), "type II"),
        ("_rows.influence", member(LinearFit, "influence", internal_for_external), "studentized"),
        ("_rows.influence", member(LinearFit, "vif", one_float_up), "VIF"),
        ("_sandwich.covariance", routine("fit_linear", hc0_for_hc1), "HC1"),
        ("_sandwich.long_table", no_windows_across_blocks, "HAC"),
    ],
)
def test_a_fault_is_caught(claims, monkeypatch, claim, plant, words):
    plant(monkeypatch)
    assert words in decide(claims[f"inference{claim}"], built_in()).failure
