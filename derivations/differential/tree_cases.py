"""The tables and the options of the trees that are held to `plain`."""

from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import Any, TypeAlias

from derivations.differential.cases import Case, Option, one_of
from derivations.differential.columns import (
    EXTREME_WEIGHTS,
    NUMBERS,
    column,
    rows_of,
    weights,
)
from reference.tree.criteria import CRITERIA

Table: TypeAlias = Callable[[Random, str], Case]
"""Draws a table for a criterion."""

NAMES = sorted({rule.name for rule in CRITERIA.values()})
"""Every criterion."""


def _target(random: Random, n_rows: int, criterion: str, most_classes: int = 4) -> list[Any]:
    rule = CRITERIA[criterion]
    if rule.classifies:
        return random.choices("pqrstuvwxyz"[: random.randint(2, most_classes)], k=n_rows)
    y = (
        column(random, n_rows, NUMBERS)
        if random.random() < 0.6
        else random.choices([0, 1, 3], k=n_rows)
    )
    return [abs(y[0]) or 1, *map(abs, y[1:])] if not rule.admits(0) else y


def awkward(random: Random, criterion: str) -> Case:
    """Columns of every kind, perhaps with missing values. One may mirror another, so splits tie."""
    n_rows, missing = random.choice([1, 2, 4, 6, 9, 9, 14, 14]), random.choice([0, 0, 0.2])
    columns = [column(random, n_rows, NUMBERS) for _ in range(random.randint(1, 2))]
    columns += [[-x for x in columns[0]]] * (random.random() < 0.3)
    options: dict[str, Any] = {}
    if random.random() < 0.1:
        options["weights"] = weights(random, n_rows, EXTREME_WEIGHTS)
    for kind in ("nominal", "ordinal"):
        if random.random() < 0.35:
            options[kind] = [len(columns)] if kind == "nominal" else {len(columns): "fbgadce"}
            columns.append(random.choices("abcdef"[: random.randint(2, 5)], k=n_rows))
    X = [[None if random.random() < missing else x for x in row] for row in rows_of(columns)]
    return Case(X, _target(random, n_rows, criterion), options)


def near_ties(random: Random, criterion: str) -> Case:
    """Mirrored rows tie two splits. One weight, off by about the error of floats, decides."""
    y, w = _target(random, 4, criterion), [Fraction(random.random()) for _ in range(4)]
    w = random.choice([w, [Fraction(2**40 - 1), *map(Fraction, (2**30, 2**20, 2**20))]])
    w, hair = w + w[::-1], Fraction(random.choice([-1, 1]), 2 ** random.randint(36, 70))
    w[random.randrange(8)] += hair if max(w) < 1 else 1
    return Case([[x] for x in range(8)], y + y[::-1], {"weights": w, "max_depth": 2})


def near_targets(random: Random, criterion: str) -> Case:
    """The same with equal or whole weights, where one target's last digit decides."""
    if CRITERIA[criterion].classifies:
        return ties(random, criterion)
    size, unit = 2 ** random.randint(2, 52), random.choice([1, 1.0, 2.0**-52, 2**30])
    y = [random.randrange(1, size) for _ in range(random.randint(2, 4))]
    w = random.choice([[1] * len(y), [random.randint(1, 9) for _ in y]])
    y, w = y + y[::-1], w + w[::-1]
    y[random.randrange(len(y))] += 1
    return Case([[x] for x in range(len(y))], [value * unit for value in y], {"weights": w})


def ties(random: Random, criterion: str) -> Case:
    """Few values and few targets, so that many splits tie. Missing values may go either way."""
    X = [random.choices([0, 1, 2, None], k=2) for _ in range(random.randint(4, 9))]
    y = random.choices([1, 2], k=len(X))
    options = {
        "weights": None,
        "branches": 2,
        "missing": random.choice(["best_side", "surrogates"]),
    }
    return Case(X, y, options)


def correlated(random: Random, criterion: str) -> Case:
    """Features that agree more or less, and have missing values, so that there are surrogates."""
    X = [
        [i + random.randrange(6) if random.random() < 0.9 else None for _ in range(7)]
        for i in range(10)
    ]
    options = {"max_depth": 1, "branches": 2, "missing": "surrogates"}
    return Case(X, sorted(_target(random, len(X), criterion)), options)


def many_levels(random: Random, criterion: str) -> Case:
    """One nominal feature, whose best subset often leaves a branch too few rows."""
    n_levels = random.randint(5, 7)
    X = [[level] for level in "abcdefg"[:n_levels] for _ in range(random.randint(1, 3))]
    least = random.choice([1, len(X) // 3, len(X) // 2])
    options = {"nominal": [0], "max_depth": random.randint(1, 2), "min_samples_leaf": least}
    if random.random() < 0.25:  # Every level has the same mean, so all subsets tie.
        return Case(X * 2, [1] * len(X) + [2] * len(X), options | {"weights": None})
    return Case(X, _target(random, len(X), criterion), options)


def many_values(random: Random, criterion: str) -> Case:
    """One feature, which is cut into as many intervals as the criterion allows."""
    n_rows, branches = (
        random.randint(8, 12),
        random.randint(3, 4) if CRITERIA[criterion].multiway else 2,
    )
    options, y = {"branches": branches, "max_depth": 1}, _target(random, n_rows, criterion)
    if criterion == "squared_error":  # Beside an outlier, floats cannot tell the others apart.
        y = [*(random.uniform(5, 6) for _ in y[1:]), 1e25]
    return Case([[x] for x in range(n_rows)], y, options)


def rare_values(random: Random, criterion: str) -> Case:
    """Many features of few values, most of which cannot split a node, and many classes."""
    X = [random.choices([0, 1, 2], [1, random.choice([2, 12]), 1], k=7) for _ in range(16)]
    options = random.choice([{}, {"max_features": 1, "min_samples_leaf": 3}])
    return Case(X, _target(random, len(X), criterion, most_classes=9), options)


def more_levels(random: Random, criterion: str) -> Case:
    """As many levels as the default route enumerates. The others search among their subsets."""
    X = [[level] for level in "abcdefghij" for _ in range(random.randint(1, 5))]
    least = random.choice([1, 1, 4, len(X) // 3, len(X) // 2])
    options = {"nominal": [0], "max_depth": 2, "min_samples_leaf": least, "branches": 2}
    y = _target(random, len(X), criterion)
    if criterion == "poisson":  # A branch must have one of the few levels that are not all zero.
        y = [random.randint(1, 3) * (level in "cdh") for (level,) in X]
    return Case(X, y, options, large=True)


def more_rows(random: Random, criterion: str) -> Case:
    """Many nodes in a layer, and many values in a multiway split."""
    X = [[random.randrange(size) for size in (30, 4, 3)] for _ in range(60)]
    return Case(X, _target(random, len(X), criterion, 7), {"max_depth": 3}, large=True)


def no_ties(random: Random, criterion: str) -> Case:
    """With weights and targets that all differ, floats alone find the best levels and cuts."""
    X = [[i % 11, random.randrange(4), random.random()] for i in range(44)]
    y: list[Any] = [random.random() + level / 9 for level, *_ in X]
    if CRITERIA[criterion].classifies:
        y = random.choices(range(random.choice([2, 3, 5])), k=len(X))
    options = {"nominal": [0], "max_depth": 2, "weights": [random.uniform(1, 2) for _ in X]}
    slow = ["choice.exact_gains", "nominal.subsets.best_allowed", "groupings._first_of_equals"]
    return Case(X, y, options, large=True, needless=[f"tree.engine.search.{name}" for name in slow])


def everyday(random: Random, criterion: str) -> Case:
    """Floats and small integers settle every tie here, with no gain in rationals."""
    if criterion not in ("squared_error", "gini", "entropy"):
        return no_ties(random, criterion)
    X: list[list[float]] = [[k := random.randrange(9), -k, random.randrange(9)] for _ in range(40)]
    y: list[float] = random.choices([1, 2, 3], k=40)
    if criterion == "squared_error" and random.random() < 0.5:
        X, y = [[x := random.random(), -x] for _ in y], [random.random() for _ in y]
    return Case(X, y, large=True, needless=["tree.engine.search.choice.exact_gains"])


TABLES: list[Table] = [
    *(awkward, more_levels, many_levels, near_ties, more_rows),
    *(awkward, many_values, rare_values, everyday, no_ties),
    *(near_targets, ties, correlated),
]


def _is_binary(case: Case) -> bool:
    return bool(case.options.get("branches", 2) == 2)


def _classes(case: Case) -> range:
    return range(len({*case.y}) * CRITERIA[case.options["criterion"]].classifies)


OPTIONS = {
    "weights": Option(0.4, lambda r, case: weights(r, len(case.y))),
    "max_depth": one_of(0.25, 0, 1, 2, 3, 3),
    "min_samples_split": one_of(0.2, 3, 5),
    "min_samples_leaf": one_of(0.25, 2, 3),
    "allowed": one_of(0.15, 0, 0.25, Fraction(1, 3)),
    "branches": Option(
        0.3, lambda r, case: 3 if CRITERIA[case.options["criterion"]].multiway else 2
    ),
    "missing": Option(0.3, lambda r, case: "best_side" if _is_binary(case) else None),
    "surrogates": Option(0.3, lambda r, case: r.random() < 0.7 and "missing" not in case.options),
    "min_weight_share": Option(
        0.15,
        lambda r, case: (
            r.choice([0.1, 0.25, 0.5]) * (_is_binary(case) and "nominal" not in case.options)
        ),
    ),
    "max_features": Option(0.25, lambda r, case: r.randint(1, 2)),
    "seed": one_of(0.5, 1, 2**32 - 1),
    "priors": Option(
        0.2, lambda r, case: [r.choice([0.1, 0.2, 0.5]) for _ in _classes(case)] or None
    ),
    "costs": Option(
        0.2,
        lambda r, case: (
            [[r.randint(1, 3) * (a != b) for b in _classes(case)] for a in _classes(case)] or None
        ),
    ),
    "decimals": one_of(0.15, True),
}
