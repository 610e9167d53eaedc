"""The search among many nominal levels under the absolute error, against trying every subset."""

import random

import numpy as np
import pytest
from flint import fmpq

from derivations.differential.columns import EXTREME_WEIGHTS, NUMBERS, WEIGHTS
from reference import candidate_splits, fit_regression_tree
from reference.tree.engine.search.nominal import knapsack, median_pairs
from reference.tree.routes import Routes
from tests.tree.problems import fit

SEARCHED = Routes(median_levels=0)


def first_wrong(seeds):
    for seed in seeds:
        r = random.Random(seed)
        n, target, weight = (
            r.randint(4, 24),
            r.choice([*NUMBERS.values()]),
            r.choice([*(WEIGHTS | EXTREME_WEIGHTS).values()]),
        )
        X, y = [[r.choice([*range(6), None])] for _ in range(n)], [target(r) for _ in range(n)]
        options = {
            "criterion": "absolute_error",
            "weights": [weight(r) or 1 for _ in range(n)] if r.random() < 0.5 else None,
            "min_samples_leaf": r.choice([1, r.randint(2, n // 2)]),
            "missing": r.choice(["surrogates", "best_side"]),
            "nominal": [0],
        }
        if len(set(y)) == 1:
            continue
        root = fit(X, y, routes=SEARCHED, max_depth=1, **options).nodes[0]
        best = max(candidate_splits(X, y, **options), key=lambda split: split.gain, default=None)
        levels = tuple(condition.levels for condition in best.conditions) if best else ()
        if (root.levels, root.gain) != (levels, best and best.gain):
            return seed
    return None


def too_low(relaxed):
    return lambda self, values: (*relaxed(self, values)[:2], fmpq(min(0, *values)))


def test_equals_enumeration(effort):
    assert first_wrong(range(80 * effort)) is None


@pytest.mark.parametrize(
    ("owner", "name", "fault"),
    [
        (median_pairs, "product", lambda left, right: [(left[0], right[0])]),
        (knapsack.Knapsack, "relaxed", too_low(knapsack.Knapsack.relaxed)),
    ],
)
def test_a_bound_that_is_too_high_is_caught(monkeypatch, owner, name, fault):
    monkeypatch.setattr(owner, name, fault)
    assert first_wrong(range(80)) is not None


@pytest.mark.parametrize("least", [1, 25, 140])
def test_whole_trees_equal_the_engines_own_enumeration(least):
    rng = np.random.default_rng(least)
    X, y = rng.geometric(0.2, (300, 2)) % 12, rng.exponential(size=300).round(2)
    options = {"criterion": "absolute_error", "nominal": [0, 1], "min_samples_leaf": least}
    enumerated = fit_regression_tree(X, y, max_depth=4, **options)
    assert enumerated == fit(X, y, routes=SEARCHED, max_depth=4, **options)


def test_hundreds_of_levels_with_outliers():
    """Odd levels lie about 100 and even ones about 0, whatever one outlier in each says."""
    level = np.arange(2000) % 400
    y = 100 * (level % 2) + np.random.default_rng(0).normal(size=2000)
    y[:400] = 1e6 * (level[:400] % 3)
    tree = fit_regression_tree(
        level[:, None], y, criterion="absolute_error", nominal=[0], max_depth=1
    )
    assert tree.nodes[0].levels[0] == tuple(range(0, 400, 2))
