"""The quick tests for ties must drop only cuts that do tie. The plain tree is the judge."""

import random

import numpy as np
import pytest

from derivations.differential.cases import Case
from derivations.differential.trees import grown, plain_tree
from reference.tree.criteria import CRITERIA as RULES
from reference.tree.engine.search import slack
from reference.tree.engine.search.ordered import ties
from reference.tree.routes import Routes
from tests.tree.problems import CRITERIA


def mirrored(seed, criterion):
    """Mirrored rows and features tie many cuts. One weight or target, off by 1, may part them."""
    r = random.Random(seed)
    half, step = r.choice([3, 6, 10, ties.SMALL_WEIGHT // 2]), r.randint(1, 3)
    if RULES[criterion].classifies:
        y = r.choices(range(r.choice([2, 3, 5, 14])), k=half)
    else:
        y = r.choices([1, 1, 2, r.choice([3, 2**20, 2**40])], k=half)
    weights = r.choices(r.choice([[1], [1], [1, 2, 3], [1, 2**39], [1e-100, 1.0, 1e100]]), k=half)
    y, weights = y + y[::-1], weights + weights[::-1]
    r.choice([y, weights])[r.randrange(len(y))] += r.randint(0, 1)
    X = [[row // step, -(row // step), r.choice([0, 1, 2, 2, None])] for row in range(len(y))]
    missing = r.choice(["best_side", "surrogates"])
    return Case(
        X, y, {"criterion": criterion, "weights": weights, "max_depth": 2, "missing": missing}
    )


def first_wrong(criterion, seeds):
    for seed in seeds:
        case = mirrored(seed, criterion)
        found = [(node.n_rows, node.feature) for node in grown(case, Routes()).nodes]
        if found != [(len(n.rows), n.split and n.split.feature) for n in plain_tree(case).nodes]:
            return seed
    return None


@pytest.fixture
def wide_slack(monkeypatch):
    """Lets many cuts that do not tie get past the floats."""
    monkeypatch.setattr(slack, "GAIN_SLOPE", 2**38)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_near_ties_are_decided_exactly(criterion, effort):
    assert first_wrong(criterion, range(15 * effort)) is None


@pytest.mark.parametrize("criterion", CRITERIA)
def test_cuts_that_do_not_tie_are_kept(criterion, effort, wide_slack):
    assert first_wrong(criterion, range(15 * effort)) is None


@pytest.mark.parametrize(
    ("criterion", "name", "fault"),
    [
        ("gini", "SEPARATION_MARGIN", 0),
        ("entropy", "_EXPONENTS", ties._EXPONENTS * (ties._PRIMES > 7)[:, None]),
        ("absolute_error", "keeps_median", lambda _, cuts: np.ones(len(cuts.cut), bool)),
    ],
)
def test_a_false_tie_is_caught(criterion, name, fault, wide_slack, monkeypatch):
    monkeypatch.setattr(ties, name, fault)
    assert first_wrong(criterion, range(15)) is not None
