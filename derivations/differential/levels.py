"""Subsets of levels: each search among them must find what the list of all subsets does.

The tables are drawn level by level, from few small counts and targets. So many levels have the
same mean or all but the same, or lie on one line or plane, which is where such searches go wrong.
"""

from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

import numpy as np

from derivations.differential.cases import Case, Figures, Model, Option
from derivations.differential.tree_cases import NAMES
from derivations.differential.trees import grown
from reference.tree.criteria import CRITERIA
from reference.tree.engine.search.nominal.hyperplanes import turns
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
        yield f"the tree by the route {name!r}", grown(case, FORCED[name]), tree
    yield from _of_hyperplanes(random)
    yield from _of_a_knapsack(random)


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


MODEL = Model([few_counts], OPTIONS, {}, figures)
