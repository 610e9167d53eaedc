"""Seeded awkward problems for trees."""

import math
import random
from dataclasses import fields, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
from flint import fmpq

from reference.exact.logarithms import to_public
from reference.exact.rational import fraction
from reference.plain.options import cart, tree_problem
from reference.plain.options import criteria as plain_criteria
from reference.plain.options.splits import FullSplit
from reference.tree import ClassificationTree, RegressionTree, criteria
from reference.tree.fit import fit_problem
from reference.tree.problem import make_problem
from reference.tree.routes import FORCED
from reference.tree.settings import Settings

CRITERIA = sorted({rule.name for rule in criteria.CRITERIA.values()})
NUMBERS = {
    "few": lambda r: r.randrange(3),
    "halves": lambda r: r.randrange(-4, 5) / 2,
    "tenths": lambda r: r.randrange(6) * 0.1,
    "continuous": lambda r: r.gauss(0, 1),
    "neighbours": lambda r: 1 + r.randrange(5) * 2.0**-52,
    "offset": lambda r: 1e9 + r.randrange(8) / 4,
    "scales": lambda r: r.choice([-1, 1, 3]) * 10.0 ** r.randint(-25, 25),
    "subnormal": lambda r: r.randint(-4, 4) * 5e-324,
    "huge": lambda r: r.choice([-1.7e308, -1.5e308, 1.2e308, 1.75e308, 1.0, 0.0, -0.0]),
    "anything": lambda r: math.ldexp(r.uniform(-1, 1), r.randint(-1074, 1024)),
    "long integers": lambda r: 2**70 + r.randrange(6),
    "past floats": lambda r: r.randrange(-2, 3) * 10**320,
    "decimals": lambda r: Decimal(r.randrange(12)) / 10,
    "fractions": lambda r: Fraction(r.randrange(5), r.randint(1, 4)),
    "near ties": lambda r: r.randrange(2) + r.randrange(3) * 2.0**-52,
}
WEIGHTS = [
    lambda r: r.randint(0, 3),
    lambda r: 0.7,
    lambda r: r.random(),
    lambda r: r.choice([1.0, 1e-20, 1e-20, 3e-40]),
    lambda r: 1 + r.randrange(3) * 2.0**-52,
    lambda r: r.choice([5e-324, 1.0, 1.7e308]),
    lambda r: Fraction(r.randint(1, 3), 3),
]


def awkward(seed, criterion, *, plain=False):
    """X, y and the options of a fit. A plain problem is binary, numeric and complete."""
    r = random.Random(f"{criterion} {seed}")
    n, columns, options = r.choice([1, 2, 4, 6, 9, 9, 14, 14, 22]), [], {}
    gaps = not plain and r.random() < 0.35
    for index in range(r.randint(1, 4)):
        kind = r.choice(["number"] * 3 + ["copy"] + ([] if plain else ["nominal", "ordinal"]))
        if kind == "copy" and index and isinstance(columns[0][0], float):
            column = [None if x is None else -x for x in columns[0]]
        elif kind in ("number", "copy"):
            draw = NUMBERS[r.choice([*NUMBERS, "continuous", "continuous"])]
            column = [draw(r) for _ in range(n)]
        else:
            column = r.choices("abcdef"[: r.randint(2, 6)], k=n)
            if kind == "nominal":
                options.setdefault("nominal", []).append(index)
            else:
                options.setdefault("ordinal", {})[index] = "fbgadce"
        columns.append([None if gaps and r.random() < 0.2 else x for x in column])
    rule = Settings(criterion).rule
    if not rule.classifies:
        draw = r.choice([*NUMBERS.values()])
        y = [draw(r) for _ in range(n)]
        if rule.needs_positive:
            y = [abs(y[0]) or 1, *(abs(value) * (r.random() < 0.7) for value in y[1:])]
    else:
        y = r.choices("pqrs"[: r.randint(2, 4)], k=n)
    if r.random() < 0.4:
        draw = r.choice(WEIGHTS)
        options["weights"] = [draw(r) or (row == 0) for row in range(n)]
    choices = {"max_depth": [0, 1, 2, 3], "min_samples_split": [3, 5], "min_samples_leaf": [2, 3]}
    if not plain:
        k = range(len(set(y)))
        choices |= {"allowed": [0, 0.25, Fraction(1, 3)], "surrogates": [True, False]}
        choices |= {"branches": [r.choice([3, 3, 4]) if rule.multiway else 2]}
        if rule.classifies:
            choices["priors"] = [[r.choice([0.1, 0.2, 0.5]) for _ in k]]
            choices["costs"] = [[[r.randint(1, 3) * (a != b) for b in k] for a in k]]
    options |= {name: r.choice(values) for name, values in choices.items() if r.random() < 0.25}
    return [list(row) for row in zip(*columns, strict=True)], y, options


def with_any_options(seed, criterion):
    """An awkward problem, perhaps with the best side for gaps, drawn features or a least weight."""
    X, y, options = awkward(seed, criterion)
    r, two_way = random.Random(seed), options.get("branches", 2) == 2
    if two_way and r.random() < 0.35:
        options |= {"missing": "best_side", "surrogates": None}
        X = [[None if r.random() < 0.15 else x for x in row] for row in X]
    if r.random() < 0.25:
        options |= {"max_features": r.randint(1, 2), "seed": r.choice([0, 1, 2**32 - 1])}
    if two_way and "nominal" not in options and r.random() < 0.15:
        options["min_weight_share"] = r.choice([0.1, 0.25, 0.5])
    return X, y, options


def _settings_apart(options):
    names = {field.name for field in fields(Settings)}
    return [{k: v for k, v in options.items() if (k in names) == own} for own in (True, False)]


def problem_of(X, y, criterion, routes=FORCED["default"], **options):
    settings, others = _settings_apart(options)
    return replace(make_problem(X, y, Settings(criterion, **settings), **others), routes=routes)


def fit(X, y, criterion, **options):
    problem = problem_of(X, y, criterion, **options)
    kind = ClassificationTree if problem.classes else RegressionTree
    return fit_problem(kind, problem)


def plain_tree(X, y, criterion, **options):
    settings, others = _settings_apart(options)
    settings = tree_problem.FullSettings(criterion.replace("variance", "squared_error"), **settings)
    X, y = (part.tolist() if isinstance(part, np.ndarray) else part for part in (X, y))
    return cart.grow(tree_problem.make_problem(X, y, settings, **others))


def agrees(X, y, criterion, routes=FORCED["default"], **options):
    """Whether the engine grows the plain tree, with its reasons, values, losses and gains."""
    tree = fit(X, y, criterion, routes=routes, **options)
    plain = plain_tree(X, y, criterion, **options)
    grown, structure = tree.grown, tree.grown.structure

    def splits(node):
        for index in range(*structure.first_split[node : node + 2]):
            kind = plain.problem.features[structure.splits.feature[index]].kind
            split = structure.splits.split(index, kind == "nominal")
            keys = tuple(map(fraction, split.keys))
            yield FullSplit(split.feature, keys, split.branches, split.gaps)

    def ours(node):
        index = node.index
        gain = 0 if node.is_leaf else to_public(grown.gain(tree.settings.rule, index))
        value, loss = (
            fraction(fmpq(grown.sums.values[[index]].item())),
            to_public(grown.sums.losses[index]),
        )
        return node.n_rows, node.reason, [*splits(index)], value, loss, gain

    def theirs(node):
        found = [node.split, *(one.split for one in node.surrogates)] if node.split else []
        loss = plain_criteria.loss(plain.problem, node.rows, node.value)
        return len(node.rows), node.reason, found, node.value, loss, node.gain

    return [*map(ours, tree.nodes)] == [*map(theirs, plain.nodes)]
