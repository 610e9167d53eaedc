"""Faults that once passed unseen, each planted in the source of the function that it concerns."""

import inspect
import re
import textwrap

import pytest

from derivations.checks.datasets import built_in
from derivations.proof import book
from derivations.proof.claims import decide
from reference.plain import sgd
from reference.plain.options import bases, cart, least_squares, pruning, splits
from reference.tree.engine.search.ordered import scoring

FAULTS = {
    "the centred scorer drops the remainder": (
        "bounds.gains.cuts",
        scoring._centred_scorer,
        " - (n_left <= nodes.spread(excess))",
        "",
    ),
    "the sweep cuts its terms shorter than the slack allows": (
        "bounds.gains.cuts",
        scoring.run_gains,
        "term_unit(rule)",
        "term_unit(rule) * 2**40",
    ),
    "the midpoint of adjacent floats has no guard": (
        "engines.trees",
        splits.threshold,
        "middle if middle < upper else lower",
        "middle",
    ),
    "probabilities use the splitting factors": (
        "engines.trees",
        cart.probabilities,
        "prior_factors",
        "splitting_factors",
    ),
    "the risk on other rows divides by their count": (
        "engines.trees",
        pruning.risk_on,
        "/ sum(exact_weights)",
        "/ len(exact_weights)",
    ),
    "with no intercept, ridge spares column 0": (
        "engines.least_squares",
        least_squares.fit_columns,
        "Fraction(ridge) if j else",
        "Fraction(ridge) if j != used[0] else",
    ),
    "rows of weight zero are kept": (
        "engines.least_squares",
        least_squares.least_squares,
        " if weights is None or weights[i]]",
        "]",
    ),
    "the recurrence drops its third term": (
        "least_squares_bases.orthonormal",
        bases.orthogonal_polynomials,
        " - scales[j] * q[-2]",
        "",
    ),
    "a B-spline's share is from the wrong knot": (
        "least_squares_bases.partition_of_unity",
        bases.b_splines,
        "t[i + d + 1] - x",
        "t[i + d] - x",
    ),
    "the bare rule ignores its start": ("engines.sgd", sgd.bare_rule, "start or [0]", "[0]"),
}


@pytest.mark.parametrize(("name", "function", "old", "new"), FAULTS.values(), ids=FAULTS)
def test_a_fault_fails_its_claim(monkeypatch, name, function, old, new):
    source, changed = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
    assert source.count(old) == 1
    exec(source.replace(old, new), changed)
    monkeypatch.setattr(function, "__code__", changed[function.__name__].__code__)
    if name.startswith("bounds"):
        monkeypatch.setattr("derivations.bounds.gains.NAMES", ["gini", "squared_error"])
    topic, _, own = name.rpartition(".")
    (claim,) = [claim for claim in book.load(topic).claims if claim.name.endswith(f".{own}")]
    failure = decide(claim, built_in()).failure
    assert re.search("the engine gives|more than its bound|are off by|add up to", failure)
