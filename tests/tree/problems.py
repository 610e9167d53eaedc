"""Seeded awkward problems for trees."""

import math
import random
from dataclasses import fields
from decimal import Decimal
from fractions import Fraction

from reference import fit_classification_tree, fit_regression_tree
from reference.tree.problem import make_problem
from reference.tree.settings import Settings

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
    if criterion == "variance":
        draw = r.choice([*NUMBERS.values()])
        y = [draw(r) for _ in range(n)]
    else:
        y = r.choices("pqrs"[: r.randint(2, 4)], k=n)
    if r.random() < 0.4:
        draw = r.choice(WEIGHTS)
        options["weights"] = [draw(r) or (row == 0) for row in range(n)]
    choices = {"max_depth": [0, 1, 2, 3], "min_samples_split": [3, 5], "min_samples_leaf": [2, 3]}
    if not plain:
        k = range(len(set(y)))
        choices |= {"allowed": [0, 0.25, Fraction(1, 3)], "surrogates": [True, False]}
        choices |= {"branches": [2 if criterion == "twoing" else r.choice([3, 3, 4])]}
        if criterion != "variance":
            choices["priors"] = [[r.choice([0.1, 0.2, 0.5]) for _ in k]]
            choices["costs"] = [[[r.randint(1, 3) * (a != b) for b in k] for a in k]]
    options |= {name: r.choice(values) for name, values in choices.items() if r.random() < 0.25}
    return [list(row) for row in zip(*columns, strict=True)], y, options


def fit(X, y, criterion, allowed=None, **options):
    if criterion == "variance":
        return fit_regression_tree(X, y, allowed_variance=allowed, **options)
    return fit_classification_tree(X, y, criterion, allowed_error=allowed, **options)


def problem_of(X, y, criterion, **options):
    names = {field.name for field in fields(Settings)} & {*options}
    settings = Settings(criterion, **{name: options.pop(name) for name in names})
    return make_problem(X, y, settings, **options)
