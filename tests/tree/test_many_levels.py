"""The searches among subsets of many nominal levels, against trying every subset."""

import random
from itertools import product
from operator import eq

import numpy as np
import pytest

from reference import InputError, candidate_splits, fit_classification_tree, fit_regression_tree
from reference.tree.engine.search.nominal import (
    cutting_planes,
    directions,
    hyperplanes,
    knapsack,
    subsets,
)
from reference.tree.routes import FORCED, Routes
from tests.tree.problems import fit

CRITERIA = ["variance", "gini", "twoing", "entropy", "poisson"]
WEIGHTS = [None, None, [1, 2, 7], [0.1, 0.7, 0.3], [1, 1 + 2.0**-52], [1e-12, 1.0, 1e12]]


@pytest.fixture(params=["searches among levels", "cutting planes"])
def search(request):
    """Sends even a few levels to one of the searches that are meant for many."""
    return FORCED[request.param]


def first_wrong(criterion, routes, seeds):
    """Few rows for each level, so that levels often have equal or collinear class shares."""
    regression = criterion in ("variance", "poisson")
    for seed in seeds:
        r = random.Random(seed)
        n = r.randint(5, 22)
        X = [[r.randrange(7)] for _ in range(n)]
        y = r.choices([0, 0, 0, 1, 9] if regression else range(r.randint(2, 4)), k=n)
        weights = r.choice(WEIGHTS)
        options = {
            "weights": weights and r.choices(weights, k=n),
            "min_samples_leaf": r.choice([1, r.randint(2, n // 2)]),
            "nominal": [0],
        }
        if len(set(y)) == 1:
            continue
        root = fit(X, y, criterion, routes=routes, max_depth=1, **options).nodes[0]
        every = candidate_splits(X, y, criterion, **options)
        best = max(every, key=lambda split: split.gain, default=None)
        if root.conditions != (best.conditions if best else ()):
            return seed
    return None


@pytest.mark.parametrize("criterion", CRITERIA)
def test_equals_enumeration(criterion, search, effort):
    assert first_wrong(criterion, search, range(25 * effort)) is None


def test_a_turn_that_stops_short_is_caught(search, monkeypatch):
    monkeypatch.setattr(hyperplanes, "combinations", lambda levels, count: iter([range(count)]))
    monkeypatch.setattr(cutting_planes.SubsetSearch, "_gradient", None)
    monkeypatch.setattr(
        cutting_planes.SubsetSearch, "_best_vertices", lambda self: [*self.polytope.vertices][:1]
    )
    assert first_wrong("gini", search, range(60)) is not None


def test_twoing_where_many_groupings_of_the_classes_tie(monkeypatch):
    """The even levels are all alike, and so are the odd. Every grouping sets the two apart."""
    monkeypatch.setattr(subsets, "best_allowed", None)  # It would be asked once for each grouping.
    rows = [(level, label) for level in range(24) for label in [*range(13), level % 2]]
    X, y = [[level] for level, _ in rows], [label for _, label in rows]
    tree = fit(X, y, "twoing", max_depth=1, nominal=[0])
    assert tree.apply([[level] for level in range(24)]).tolist() == [1, 2] * 12


def test_the_knapsack_equals_enumeration(effort):
    for seed in range(300 * effort):
        r = random.Random(seed)
        size = r.randint(2, 7)
        counts, values = r.choices([1, 1, 2, 5], k=size), r.choices(range(-3, 4), k=size)
        marked, least = r.choices([True, True, False], k=size), r.randint(1, sum(counts) // 2 + 1)
        allowed = [
            side
            for side in product((0, 1), repeat=size)
            if not side[0]
            and least <= np.dot(side, counts) <= sum(counts) - least
            and 0 < np.dot(side, marked) < sum(marked)
        ]
        best = max(allowed, key=lambda side: np.dot(side, values), default=None)
        found = knapsack.Knapsack(counts, marked, least).best(values, first=True)
        assert found == list(best or ()), seed


def noise(levels, classes, rows):
    rng = np.random.default_rng(levels)
    return rng.permutation(rows)[:, None] % levels, rng.integers(classes, size=rows)


@pytest.mark.parametrize("criterion", ["gini", "entropy", "twoing"])
@pytest.mark.parametrize("classes", [3, 4, 5])
def test_sixteen_levels_equal_the_engines_own_enumeration(criterion, classes):
    X, y = noise(16, classes, 150)
    options = {"nominal": [0], "max_depth": 1}
    searched = fit_classification_tree(X, y, criterion=criterion, **options)
    assert searched == fit(X, y, criterion, routes=Routes(few_groupings=2**16), **options)


@pytest.mark.parametrize(("criterion", "levels", "classes"), [("entropy", 300, 3), ("gini", 50, 4)])
def test_both_searches_agree_past_enumeration(criterion, levels, classes, monkeypatch):
    X, y = noise(levels, classes, 20 * levels)
    options = {"nominal": [0], "max_depth": 1}
    by_hyperplanes = fit_classification_tree(X, y, criterion=criterion, **options)
    monkeypatch.setattr(subsets, "MAX_SUBSETS", 0)
    assert by_hyperplanes == fit_classification_tree(X, y, criterion=criterion, **options)


def test_twoing_takes_a_thousand_levels_of_six_classes():
    """Each level holds classes 0 to 2 or classes 3 to 5, so one split parts them perfectly."""
    X, y = noise(1000, 3, 5000)
    root = fit_classification_tree(
        X, y + 3 * (X[:, 0] % 2), criterion="twoing", nominal=[0], max_depth=1
    )
    assert root.nodes[0].levels[0] == tuple(range(0, 1000, 2))


def test_two_thousand_weighted_levels_under_a_least_leaf():
    """The outlier needs company: 99 of the levels that are most like it and weigh least."""
    weights = np.random.default_rng(0).permutation(2000) + 1
    y = np.arange(2000) == 0
    options = {"nominal": [0], "min_samples_leaf": 100, "max_depth": 1}
    root = fit_regression_tree(np.arange(2000)[:, None], y, weights, **options).nodes[0]
    assert set(root.levels[0]) == {0, *(np.argsort(weights[1:])[:99] + 1)}


def test_too_many_levels_and_classes_are_refused_with_a_remedy():
    X, y = noise(60, 9, 2000)
    with pytest.raises(InputError, match=r"'town' has 60 levels.*9 classes.*twoing"):
        fit_classification_tree(X, y, nominal=[0], names=["town"])


def test_five_classes_of_too_many_levels_are_refused_under_entropy():
    X, y = noise(1001, 5, 10_000)
    with pytest.raises(InputError, match=r"1,001 levels.*limit of 1,000 levels.*twoing"):
        fit_classification_tree(X, y, criterion="entropy", nominal=[0])


def test_a_feature_that_could_not_win_is_not_refused():
    X, y = noise(60, 9, 2000)
    tree = fit_classification_tree(np.column_stack([X, y]), y, nominal=[0], max_depth=1)
    assert tree.nodes[0].feature == 1


@pytest.mark.parametrize("outlier", [1e9, -1e30, 1e300])
def test_a_multiway_split_beside_an_outlier_equals_enumeration(outlier, effort):
    routes = FORCED["searches among levels"]
    for seed in range(15 * effort):
        r = random.Random(seed)
        X, y = [[x] for x in range(11)], r.choices([0, 0.1, 1, 3, 1e-200], k=11)
        y[r.randrange(11)] = y[r.randrange(11)] = outlier
        weights = r.choice(WEIGHTS)
        options = {"weights": weights and r.choices(weights, k=11), "branches": r.choice([4, 5])}
        options["min_samples_leaf"] = r.choice([1, 2])
        best = max(candidate_splits(X, y, "variance", **options), key=lambda split: split.gain)
        root = fit(X, y, "squared_error", routes=routes, max_depth=1, **options).nodes[0]
        assert root.conditions == best.conditions, seed


def by_directions_and_by_hyperplanes(levels, classes, weighted):
    X, y = noise(levels, classes, 8 * levels)
    weights = np.random.default_rng(classes).exponential(size=len(y)) if weighted else None
    options = {"nominal": [0], "max_depth": 2, "weights": weights}
    routes = Routes(some_groupings=0), Routes(few_parts=levels)
    return [fit(X, y, "gini", routes=one, **options) for one in routes]


@pytest.mark.parametrize(("levels", "classes"), [(120, 3), (45, 4), (24, 5)])
def test_the_search_over_directions_equals_that_over_hyperplanes(levels, classes, effort):
    for more in range(2 * effort):
        found, expected = by_directions_and_by_hyperplanes(levels + more, classes, more == 1)
        assert found == expected, more


def test_a_margin_that_discards_the_best_direction_is_caught(monkeypatch):
    monkeypatch.setattr(directions, "error", lambda *sizes: -1e-4)
    assert not all(eq(*by_directions_and_by_hyperplanes(n, 4, False)) for n in range(45, 50))


def test_five_classes_of_a_thousand_levels():
    """Each level holds classes 0 and 1 or classes 2 to 4, and parting those is best."""
    X, y = noise(1000, 6, 12_000)
    root = fit_classification_tree(
        X, np.where(X[:, 0] % 2, y % 2, 2 + y % 3), nominal=[0], max_depth=1
    )
    assert root.nodes[0].levels[0] == tuple(range(0, 1000, 2))
