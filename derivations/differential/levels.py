"""Subsets of levels: each search among them must find what the list of all subsets does.

The tables are drawn level by level, from few small counts and targets. So many levels have the
same mean or all but the same, or lie on one line or plane, which is where such searches go wrong.
"""

from fractions import Fraction
from itertools import product
from random import Random
from typing import Any
from unittest.mock import patch

import numpy as np

from derivations.differential.cases import Case, Figures, Model, Option
from derivations.differential.tree_cases import NAMES
from derivations.differential.trees import grown
from reference.errors import LimitError
from reference.tree.criteria import CRITERIA
from reference.tree.engine.search import groupings
from reference.tree.engine.search.enumeration import MAX_GROUPINGS
from reference.tree.engine.search.nominal.hyperplanes import ratio_keys, turns
from reference.tree.engine.search.nominal.knapsack import Knapsack
from reference.tree.routes import FORCED, FORCED_CUTS, Routes


def few_counts(random: Random) -> Case:
    """The default route lists every subset of so few levels."""
    criterion = random.choice([*NAMES, "gini", "gini"])
    targets = range(random.randint(2, 5)) if CRITERIA[criterion].classifies else [0, 1, 7]
    chances = [random.choice([1, 1, 6]) for _ in targets]
    X: list[list[Any]] = []
    y: list[int] = []
    for level in range(random.randint(6, 12)):
        own = random.choices(targets, chances, k=random.randint(1, 3)) * random.choice([1, 1, 2])
        X, y = X + [[level]] * len(own), y + own
    y[random.randrange(len(y))] = 1
    return Case(X, y, {"criterion": criterion, "nominal": [0], "max_depth": 1})


OPTIONS = {
    "min_samples_leaf": Option(0.6, lambda r, case: r.randint(2, max(2, len(case.y) // 2))),
    "weights": Option(
        0.3, lambda r, case: [1 + Fraction(r.choice([0, 0, 1, 2]), 2**70) for _ in case.y]
    ),
    "branches": Option(
        0.4,
        lambda _, case: 2 + (CRITERIA[case.options["criterion"]].multiway and case.X[-1][0] < 8),
    ),
}


def figures(random: Random, case: Case) -> Figures:
    tree = grown(case, Routes(few_groupings=10**4))
    for name in sorted(FORCED.keys() - FORCED_CUTS.keys()):
        # Two branches and five classes have no limit on levels, so they may not need the list.
        most = 1 if tree.settings.branches == 2 else MAX_GROUPINGS
        with patch.object(groupings, "MAX_GROUPINGS", most):
            found = grown(case, FORCED[name])
        yield f"the tree by the route {name!r}", found, tree
    yield from _of_hyperplanes(random)
    for _ in range(4):
        yield from _of_a_knapsack(random)
    yield from _of_ratios(random)
    yield from _past_the_limit(random) if random.random() < 0.2 else ()


def _of_hyperplanes(random: Random) -> Figures:
    """A search that misses a few subsets seldom misses the best, so each is looked for."""
    width = random.randint(2, 4)
    drawn = [[random.randint(1, 2), *random.choices(range(3), k=width - 1)] for _ in range(7)]
    vectors = np.vstack([drawn, np.eye(width, dtype=int)])
    bits = 2 ** np.arange(len(vectors))
    listed = {0}.union(*(one.sums(bits).ravel().tolist() for one in turns(vectors)))
    normals = np.array([[random.uniform(-1, 1) for _ in range(width)] for _ in range(99)])
    sides = ((normals @ vectors.T > 0) @ bits).tolist()
    missed = {side for side in sides if not {side, bits.sum() - side} & listed}
    yield f"the sides of hyperplanes among {vectors.tolist()} that are missed", missed, set()


def _of_a_knapsack(random: Random) -> Figures:
    """The first best of all the allowed right sides. The first level stays left."""
    counts, values = random.choices([1, 2, 5], k=8), random.choices(range(-4, 5), k=8)
    marked, least = random.choices([False, False, True], k=8), random.randint(1, sum(counts) // 2)
    right = np.array([*product([False], *[[False, True]] * 7)])
    allowed = [(side @ counts >= least) & (side @ marked) for side in (right, ~right)]
    best: Any = max(right[np.all(allowed, axis=0)], key=lambda side: side @ values, default=[])
    knapsack = Knapsack(counts, marked, least)
    yield f"the best of {knapsack} at {values}", knapsack.best(values, first=True), best


def _of_ratios(random: Random) -> Figures:
    """Means that are equal, or round alike, or lie a few floats apart."""
    size = 2 ** random.choice([random.randint(22, 30), random.randint(50, 60), 80])
    below = [size * random.randint(1, 2) + random.randrange(3) for _ in range(6)]
    above = [3 * one + random.choice([0, 0, 1, 2]) for one in below]
    keys, ratios = ratio_keys(np.array(above), np.array(below)), [*map(Fraction, above, below)]
    found = [a < b for a, b in product(keys, repeat=2)]
    yield f"the order of {above} over {below}", found, [a < b for a, b in product(ratios, repeat=2)]


def _past_the_limit(random: Random) -> Figures:
    """As the manual says, many levels are refused with six classes or more, but not by twoing."""
    criterion = random.choice(["gini", "entropy", "twoing"])
    cells = [*product(range(32), range(random.randint(6, 8)))]
    weights = [random.randint(1, 99) for _ in cells]
    options = {"criterion": criterion, "nominal": [0], "max_depth": 1, "weights": weights}
    try:
        grown(Case([[level] for level, _ in cells], [y for _, y in cells], options), Routes())
        is_refused = False
    except LimitError:
        is_refused = True
    yield f"whether 32 levels are refused with {options}", is_refused, criterion != "twoing"


MODEL = Model([few_counts], OPTIONS, {}, figures)
