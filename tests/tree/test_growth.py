"""The fast path against the plain definition."""

import random
from fractions import Fraction

import numpy as np
import pytest

from reference import InputError, fit_classification_tree, fit_regression_tree
from reference.tree import definition
from reference.tree.engine.search import choice, cuts, groupings, layer, subsets
from tests.tree.problems import awkward, fit, problem_of

CRITERIA = ["variance", "gini", "twoing", "entropy"]


def agrees(X, y, criterion, **options):
    plain = definition.grow(problem_of(X, y, criterion, **options))
    fast = fit(X, y, criterion, **options).nodes
    expected = [(len(node.rows), node.reason, list(node.splits)) for node in plain]
    return [(node.n_rows, node.reason, node._splits) for node in fast] == expected


def disagreements(criterion, seeds):
    problems = ((seed, *awkward(seed, criterion)) for seed in seeds)
    return (seed for seed, X, y, options in problems if not agrees(X, y, criterion, **options))


@pytest.mark.parametrize("criterion", CRITERIA)
def test_equals_the_definition(criterion, effort):
    assert list(disagreements(criterion, range(250 * effort))) == []


@pytest.mark.parametrize("criterion", CRITERIA)
def test_searches_for_many_values_equal_the_definition(criterion, effort, monkeypatch):
    monkeypatch.setattr(groupings, "_FEW_GROUPINGS", 1)
    monkeypatch.setattr(layer, "_BLOCK_CELLS", 10)
    monkeypatch.setattr(cuts, "_LONG_RUN", 1)
    monkeypatch.setattr(groupings, "_MANY_TIES", 0)
    assert list(disagreements(criterion, range(-100 * effort, 0))) == []


@pytest.mark.parametrize("criterion", CRITERIA)
def test_subsets_under_a_least_leaf_equal_enumeration(criterion, effort, monkeypatch):
    monkeypatch.setattr(groupings, "_FEW_GROUPINGS", 1)
    for seed in range(120 * effort):
        r = random.Random(seed)
        n = r.randint(6, 16)
        X = [[r.randrange(7)] for _ in range(n)]
        y = r.choices([0, 0, 0, 1, 9] if criterion == "variance" else [0, 0, 1], k=n)
        options = {
            "weights": r.choice([None, r.choices([1, 2, 7], k=n)]),
            "min_samples_leaf": r.randint(2, n // 2),
            "branches": 2 if criterion == "twoing" else r.choice([2, 2, 3]),
        }
        assert agrees(X, y, criterion, nominal=[0], max_depth=1, **options), seed


@pytest.mark.parametrize("criterion", CRITERIA)
def test_without_its_slack_the_filter_loses_the_optimum(criterion, monkeypatch):
    monkeypatch.setattr(layer.Layer, "slack", property(lambda self: np.zeros(len(self.nodes))))
    assert next(disagreements(criterion, range(250)), None) is not None


@pytest.mark.parametrize("criterion", CRITERIA)
def test_without_exact_gains_the_choice_loses_the_optimum(criterion, monkeypatch):
    monkeypatch.setattr(choice, "_gain", lambda criterion, children: 0)
    assert next(disagreements(criterion, range(250)), None) is not None


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("branches", [2, 3])
def test_gains_that_differ_by_about_the_slack(criterion, branches, effort):
    """Mirrored rows tie two splits, and one weight, off by 2⁻ᵏ, must decide between them."""
    for seed in range(effort):
        r = random.Random(seed)
        for k in range(36, 72, 2):
            half = [(r.randrange(3), Fraction(r.random())) for _ in range(4)]
            y, weights = map(list, zip(*half, *reversed(half), strict=True))
            weights[r.randrange(8)] += Fraction(r.choice([-1, 1]), 2**k)
            options = {"weights": weights, "branches": 2 if criterion == "twoing" else branches}
            assert agrees([[x] for x in range(8)], y, criterion, **options), (seed, k)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_row_order_changes_nothing(criterion, effort):
    for seed in range(40 * effort):
        X, y, options = awkward(seed, criterion)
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

    for seed in range(40 * effort):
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
    X = np.column_stack([rng.normal(size=(300, 2)), rng.integers(8, size=300)])
    y = np.digitize(X[:, 0] + rng.normal(size=300), [-1, 1])
    assert agrees(np.column_stack([X, np.exp(X[:, 0])]), y, criterion)


@pytest.mark.parametrize("criterion", ["variance", "gini", "twoing", "entropy"])
@pytest.mark.parametrize("least", [1, 5])
def test_a_thousand_levels(criterion, least):
    hidden = np.random.default_rng(0).random(1000) < 0.5
    x = np.arange(3000) % 1000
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


def test_a_knapsack_past_its_limit_is_refused_but_only_under_unequal_weights(monkeypatch):
    monkeypatch.setattr(subsets, "MAX_CORNERS", 0)
    x, y = np.arange(30)[:, None], [*range(29), 1e9]
    options = {"nominal": [0], "names": ["town"], "min_samples_leaf": 3, "max_depth": 1}
    assert fit_regression_tree(x, y, **options).nodes[0].levels[1] == (27, 28, 29)
    with pytest.raises(InputError, match=r"column 'town' has 30 levels.*unequal weights"):
        fit_regression_tree(x, y, np.arange(30) % 7 + 1, **options)


def test_twenty_levels_of_three_classes_are_enumerated_and_more_are_refused():
    x = np.arange(21)
    y = np.array(list("abcaabacaaabacaaaabca"))
    tree = fit_classification_tree(x[:20, None], y[:20], nominal=[0], max_depth=1)
    assert tree.nodes[0].levels[0] == tuple(np.flatnonzero(y[:20] == "a"))
    with pytest.raises(InputError, match=r"column 'town' has 21 levels.*limit is 20 levels"):
        fit_classification_tree(x[:, None], y, nominal=[0], names=["town"])


def test_too_many_values_for_a_multiway_split_are_refused():
    x = np.arange(10_001)
    with pytest.raises(InputError, match=r"column 0 has 10,001 different values.*10,000"):
        fit_regression_tree(x[:, None], x, branches=3)


def test_spare_branches_go_unused_when_fewer_separate_the_rows():
    x = np.arange(2_000)
    assert fit_regression_tree(x[:, None], x >= 700, branches=5).nodes[0].thresholds == (699.5,)
