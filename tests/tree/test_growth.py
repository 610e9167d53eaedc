"""What follows from the definition of a tree."""

import random

import numpy as np
import pytest

from reference import InputError, fit_regression_tree
from reference.tree.engine.search import slack
from tests.tree.problems import CRITERIA, agrees, awkward, fit, with_any_options


def test_the_slack_grows_with_the_rows(monkeypatch):
    """Both cuts gain the same, and only each row's own error makes them look different."""
    x = np.arange(3.0).repeat(300_001)
    assert fit_regression_tree(x[:, None], x, max_depth=1).nodes[0].threshold == 0.5
    monkeypatch.setattr(slack, "ROW_UNITS", 0)
    monkeypatch.setattr(slack, "CENTRING_UNITS", 0)
    assert fit_regression_tree(x[:, None], x, max_depth=1).nodes[0].threshold == 1.5


@pytest.mark.parametrize("criterion", CRITERIA)
def test_row_order_changes_nothing(criterion, effort):
    for seed in range(15 * effort):
        X, y, options = with_any_options(seed, criterion)
        tree = fit(X, y, criterion, **options)
        order = random.Random(seed).sample(range(len(y)), len(y))
        if "weights" in options:
            options["weights"] = [options["weights"][row] for row in order]
        assert (
            fit([X[row] for row in order], [y[row] for row in order], criterion, **options) == tree
        )


@pytest.mark.parametrize("criterion", CRITERIA)
def test_integer_weights_equal_repeated_rows(criterion, effort):
    def content(tree):
        return [(n.conditions, n.surrogates, n.exact_value, n.weight, n.gain) for n in tree.nodes]

    for seed in range(15 * effort):
        X, y, options = awkward(seed, criterion)
        for name in ("weights", "min_samples_leaf", "min_samples_split"):
            options.pop(name, None)
        weights = random.Random(seed).choices([1, 2, 3], k=len(y))
        rows = np.arange(len(y)).repeat(weights)
        repeated = fit([X[row] for row in rows], [y[row] for row in rows], criterion, **options)
        assert content(fit(X, y, criterion, weights=weights, **options)) == content(repeated)


def test_powers_of_two_scale_the_tree(effort):
    for seed in range(10 * effort):
        rng = np.random.default_rng(seed)
        X, y, weights = rng.normal(size=(30, 3)), rng.normal(size=30), rng.random(30)
        a, b, c = 2.0 ** rng.integers(-900, 900, size=3)
        tree, scaled = (
            fit_regression_tree(X, y, weights),
            fit_regression_tree(X * a, y * b, weights * c),
        )
        assert [(n.feature, n.thresholds, n.value) for n in scaled.nodes] == [
            (n.feature, tuple(t * a for t in n.thresholds), n.value * b) for n in tree.nodes
        ]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_larger_table_equals_the_definition(criterion):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(70, 2)), rng.integers(8, size=70)])
    y = np.digitize(X[:, 0] + rng.normal(size=70), [-1, 1])
    assert agrees(np.column_stack([X, np.exp(X[:, 0])]), y, criterion)


@pytest.mark.parametrize("criterion", ["variance", "gini", "twoing", "entropy"])
@pytest.mark.parametrize("least", [1, 5])
def test_a_thousand_levels(criterion, least):
    hidden = np.random.default_rng(0).random(1000) < 0.5
    x = np.arange(1200) % 1000
    tree = fit(x[:, None], hidden[x], criterion, nominal=[0], min_samples_leaf=least)
    assert {*tree.nodes[0].levels} == {tuple(np.flatnonzero(hidden == side)) for side in (0, 1)}


def test_a_thousand_levels_whose_best_prefix_is_too_small():
    """The outlier needs company, and the two highest levels of the rest are the best for it."""
    y = np.arange(1000.0)
    y[500] = 1e9
    tree = fit_regression_tree(
        np.arange(1000)[:, None], y, nominal=[0], min_samples_leaf=3, max_depth=1
    )
    assert tree.nodes[0].levels[1] == (500, 998, 999)


def test_too_many_values_for_a_multiway_split_are_refused():
    x = np.arange(10_001)
    with pytest.raises(InputError, match=r"column 0 has 10,001 different values.*10,000"):
        fit_regression_tree(x[:, None], x, branches=3)


def test_spare_branches_go_unused_when_fewer_separate_the_rows():
    x = np.arange(2_000)
    assert fit_regression_tree(x[:, None], x >= 700, branches=5).nodes[0].thresholds == (699.5,)
