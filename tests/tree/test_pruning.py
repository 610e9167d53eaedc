"""Pruning and cross-validation against every subtree, in plain fractions."""

import math
import random
from fractions import Fraction
from itertools import pairwise, product

import mpmath
import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from reference import InputError, fit_classification_tree, fit_linear, fit_regression_tree
from reference.tree import cross_validate
from tests.tree.problems import awkward, fit


def subtrees(tree, index=0):
    """The leaves of every pruned subtree."""
    yield [index]
    if children := tree.nodes[index].children:
        for parts in product(*(subtrees(tree, child) for child in children)):
            yield [leaf for part in parts for leaf in part]


def rows_by_node(tree, X):
    rows = [[] for _ in tree.nodes]
    for row, index in enumerate(tree.apply(X).tolist()):
        while index is not None:
            rows[index].append(row)
            index = tree.nodes[index].parent
    return rows


def node_risks(tree, X, y, weights=None, priors=None, costs=None, **_):
    w = [Fraction(weight) for weight in weights or [1] * len(y)]
    labels = sorted(set(y))
    if priors:
        of_class = {k: sum(v for v, label in zip(w, y, strict=True) if label == k) for k in labels}
        w = [
            v and v * Fraction(priors[labels.index(k)]) / of_class[k]
            for v, k in zip(w, y, strict=True)
        ]

    def cost(true, said):
        return costs[labels.index(true)][labels.index(said)] if costs else true != said

    def loss(rows):
        if tree.classes:
            return min(sum(w[i] * cost(y[i], said) for i in rows) for said in labels)
        mean = sum(w[i] * Fraction(y[i]) for i in rows) / sum(w[i] for i in rows)
        return sum(w[i] * (Fraction(y[i]) - mean) ** 2 for i in rows)

    return [loss(rows) / sum(w) for rows in rows_by_node(tree, X)]


@pytest.mark.parametrize("criterion", ["variance", "gini"])
def test_the_path_holds_the_smallest_optimal_subtree_for_every_alpha(criterion, effort):
    for seed in range(80 * effort):
        X, y, options = awkward(seed, criterion)
        tree = fit(X, y, criterion, **options)
        if tree.n_leaves > 12:
            continue
        risks = node_risks(tree, X, y, **options)
        every = [(sum(risks[leaf] for leaf in leaves), len(leaves)) for leaves in subtrees(tree)]
        path = tree.pruning_path(exact=True)
        assert (path[0].alpha, path[-1].n_leaves) == (0, 1)
        assert all(a.alpha < b.alpha and a.n_leaves > b.n_leaves for a, b in pairwise(path))
        for step, end in zip(
            path, [*(s.alpha for s in path[1:]), 2 * path[-1].alpha + 1], strict=True
        ):
            for alpha in (step.alpha, end - (end - step.alpha) / 10**30):
                best = min(every, key=lambda t, alpha=alpha: (t[0] + alpha * t[1], t[1]))
                assert best == (step.risk, step.n_leaves), seed
        rounded = tree.pruning_path()
        assert all(a.alpha < b.alpha for a, b in pairwise(rounded))
        for step in rounded:
            pruned = tree.prune(alpha=step.alpha)
            assert (pruned.n_leaves, pruned.risk()) == (step.n_leaves, step.risk)
            assert pruned.risk(X, y, options.get("weights")) == step.risk


@pytest.fixture
def staircase():
    """Each pair of leaves saves 1/8, and the root saves 25."""
    return fit_regression_tree([[0], [1], [2], [3]], [0, 1, 10, 11])


def test_tied_links_go_together(staircase):
    assert staircase.pruning_path() == [(0, 4, 0), (0.125, 2, 0.25), (25, 1, 25.25)]
    assert [node.reason for node in staircase.prune(0.125).nodes] == [None, "pruned", "pruned"]
    assert staircase.prune(Fraction(1, 8) - Fraction(1, 10**40)).n_leaves == 4
    assert staircase.n_leaves == 4


@pytest.mark.parametrize(
    ("risk", "leaves"), [(0, 4), (0.24, 4), (Fraction(1, 4), 2), (math.inf, 1)]
)
def test_max_risk(staircase, risk, leaves):
    assert staircase.prune(max_risk=risk).n_leaves == leaves


def test_a_float_bound_meets_the_rounded_risk():
    tree = fit_classification_tree(np.arange(10)[:, None], [0] * 7 + [1] * 3)
    assert tree.prune(max_risk=0.3).n_leaves == 1
    assert tree.prune(max_risk=Fraction(0.3)).n_leaves == 2


def test_validation_takes_the_smallest_of_the_best(staircase):
    assert staircase.prune(validation=([[0], [3]], [0, 11])).n_leaves == 4
    assert staircase.prune(validation=([[0], [3]], [1, 10])).n_leaves == 2
    assert staircase.prune(validation=([[0]], [0.25])).n_leaves == 2
    assert staircase.prune(validation=([[0], [0]], [0, 6], [1, 100])).n_leaves == 1


@pytest.mark.parametrize(
    ("demand", "message"),
    [
        ({}, "just one of"),
        ({"alpha": 1, "max_risk": 1}, "just one of"),
        ({"alpha": -1}, "alpha must not be negative"),
        ({"alpha": math.nan}, "alpha is nan"),
        ({"validation": [[0]]}, "validation must be"),
        ({"alpha": 0, "measure": "gini"}, "measure must be one of"),
    ],
)
def test_senseless_demands(staircase, demand, message):
    with pytest.raises(InputError, match=message):
        staircase.prune(**demand)


def test_a_risk_that_no_tree_meets(staircase):
    with pytest.raises(InputError, match=r"whole tree's is 0\.25"):
        staircase.prune(1).prune(max_risk=0.1)


@pytest.mark.parametrize("classify", [False, True])
def test_cross_validation_equals_refitting_by_hand(classify, effort):
    for seed in range(12 * effort):
        r = random.Random(seed)
        n, criterion = 18, "gini" if classify else "variance"
        X = np.array([[r.randrange(9), r.random()] for _ in range(n)])
        y = np.array([(x > 4) + r.choice([0, 0, 0, 1]) for x in X[:, 0].tolist()])
        w, folds = np.array(r.choices([1, 2, 5], k=n)), np.arange(n) % 3
        tree = fit(X, y, criterion, weights=w)
        alphas = [step.alpha for step in tree.pruning_path(exact=True)]
        losses = [[] for _ in alphas]
        for held in (folds == fold for fold in range(3)):
            other = fit(X[~held], y[~held], criterion, weights=w[~held])
            own = [step.alpha for step in other.pruning_path(exact=True)]
            for step, square in enumerate([*(a * b for a, b in pairwise(alphas)), math.inf]):
                pruned = other.prune(max(alpha for alpha in own if alpha**2 <= square))
                said = [pruned.nodes[leaf].exact_value for leaf in pruned.apply(X[held])]
                for weight, true, value in zip(
                    w[held].tolist(), y[held].tolist(), said, strict=True
                ):
                    loss = value != true if classify else (value - true) ** 2
                    losses[step].append((Fraction(weight, int(w.sum())), loss))
        means = [sum(p * loss for p, loss in step) for step in losses]
        variances = [
            sum(p * (x - m) ** 2 for p, x in s) / n for s, m in zip(losses, means, strict=True)
        ]
        best = max(step for step, mean in enumerate(means) if mean == min(means))
        near = max(s for s, m in enumerate(means) if (m - means[best]) ** 2 <= variances[best])

        result = cross_validate(tree, X, y, w, folds=folds)
        assert [row.cv_risk for row in result.table] == [*map(float, means)]
        with mpmath.workprec(300):
            errors = [
                float(mpmath.sqrt(mpmath.mpf(v.numerator) / v.denominator)) for v in variances
            ]
        assert [row.cv_se for row in result.table] == errors
        assert (result.chosen, result.tree) == (near, tree.prune(alphas[near]))
        assert cross_validate(tree, X, y, w, folds=folds, rule="min").chosen == best


def test_seeded_folds_ignore_the_order_of_rows_and_rows_of_no_weight():
    rng = np.random.default_rng(1)
    X, y, order = rng.integers(4, size=(60, 2)), rng.integers(9, size=60), rng.permutation(60)
    tree = fit_regression_tree(X, y)
    result = cross_validate(tree, X, y)
    assert cross_validate(tree, X[order], y[order]) == result
    assert cross_validate(tree, [*X, [0, 0]], [*y, 99], [1] * 60 + [0]) == result
    assert cross_validate(tree, X, y, seed=1).table != result.table


@pytest.mark.parametrize(
    ("seed", "shuffled"),
    [
        (0, [6, 11, 4, 10, 2, 8, 1, 7, 9, 3, 0, 5]),
        (2**32 - 1, [11, 8, 5, 9, 1, 10, 6, 0, 4, 7, 2, 3]),
    ],
)
def test_a_seed_deals_the_folds_that_the_manual_states(seed, shuffled):
    """The shuffles are Fisher–Yates by the Mersenne Twister, worked out without NumPy."""
    X, y = [[-row, row] for row in range(12)], [row**2 % 17 for row in range(12)]
    tree, folds = fit_regression_tree(X, y), [place % 3 for place in shuffled]
    seeded = cross_validate(tree, X, y, folds=3, seed=seed)
    assert seeded == cross_validate(tree, X, y, folds=folds)
    assert seeded != cross_validate(tree, X, y, folds=folds[::-1])


def test_cross_validation_refuses_what_it_cannot_estimate(staircase):
    X, y = [[0], [1], [2], [3]], [0, 1, 10, 11]
    for arguments, options, message in [
        ((staircase, X, [0, 1, 10, 12]), {}, "not those that the tree was fitted to"),
        ((staircase.prune(1), X, y), {}, "pruned already"),
        ((staircase, X, y), {"folds": [1, 1, 1, 1]}, "at least two folds"),
        ((staircase, X, y), {"folds": 1}, "folds must be at least 2"),
        ((staircase, X, y), {"folds": [1, 2]}, "folds has 2 rows"),
        ((staircase, X, y), {"rule": "best"}, "rule must be one of"),
    ]:
        with pytest.raises(InputError, match=message):
            cross_validate(*arguments, **options)


@pytest.mark.parametrize("criterion", ["variance", "entropy"])
def test_each_figure_of_an_exact_path_selects_its_own_step(criterion):
    """Some of these are sums of logarithms, and some are longer than any cell may be."""
    y = [1e-300, 3.0, 1e308, 7e-200, 1.0] if criterion == "variance" else [*"abaac"]
    tree = fit([[x] for x in range(5)], y, criterion)
    for step in tree.pruning_path(exact=True, measure="impurity"):
        assert tree.prune(step.alpha, measure="impurity").n_leaves == step.n_leaves
        assert tree.prune(max_risk=step.risk, measure="impurity").n_leaves == step.n_leaves


def test_cross_validating_a_linear_fit_is_refused():
    X, y = [[0], [1], [2]], [0, 1, 3]
    with pytest.raises(InputError, match="prunes a tree, and was given a LinearFit"):
        cross_validate(fit_linear(X, y), X, y)


@pytest.mark.parametrize("rule", ["min", "one_se"])
def test_the_held_out_confusion_is_that_of_each_folds_own_tree(rule):
    rng = np.random.default_rng(1)
    X, weights, folds = rng.normal(size=(90, 2)), rng.integers(1, 4, 90), np.arange(90) % 3
    y = np.digitize(X[:, 0] + rng.normal(size=90) / 2, [-0.5, 0.5])
    found = cross_validate(
        fit_classification_tree(X, y, weights), X, y, weights, folds=folds, rule=rule
    )
    low, high = (step.alpha for step in found.table[found.chosen : found.chosen + 2])
    predicted = np.empty_like(y)
    for held in (folds == fold for fold in range(3)):
        own = fit_classification_tree(X[~held], y[~held], weights[~held])
        predicted[held] = own.prune((low * high) ** 0.5).predict(X[held])
    expected = confusion_matrix(y, predicted, sample_weight=weights)
    assert found.confusion.counts.tolist() == expected.tolist()
