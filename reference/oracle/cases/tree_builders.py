"""The shapes of data from which the cases for trees are made."""

import math
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from reference.oracle.cases.draws import Matrix, SeededDraws, Vector, dot, ranks, rows, scaled
from reference.oracle.cases.linear import Recipes
from reference.oracle.protocol import Params, Request, tree_model

Weighting: TypeAlias = Literal["fractional", "inexact", "whole", "small", "equal"]


_WEIGHTS: dict[Weighting, Callable[[SeededDraws, int], Vector]] = {
    "fractional": lambda draws, n: scaled(draws.integers(n, 3, 64), 1 / 16),
    "inexact": lambda draws, n: draws.uniform(n, 0.2, 4),
    "whole": lambda draws, n: draws.integers(n, 1, 5),
    "small": lambda draws, n: draws.uniform(n, 0.002, 0.04),
    "equal": lambda draws, n: [0.7] * n,
}


def under(recipes: Recipes, prefix: str = "", **options: Any) -> Recipes:
    """The same recipes with further options, such as a criterion, and a prefix to each name."""
    return {prefix + name: partial(recipe, **options) for name, recipe in recipes.items()}


def tree_request(
    draws: SeededDraws,
    X: Matrix,
    y: Vector,
    weights: Vector | None = None,
    classes: int = 0,
    **params: Any,
) -> Request:
    """The rows to predict are training rows, mixes of them, midpoints and rows out of range.

    With a nominal feature they are the training rows alone, since new levels have no rule. With
    `classes`, the criterion is Gini unless another is given.
    """
    chosen = replace(Params(criterion="gini" if classes else "squared_error"), **params)
    columns = [sorted(set(column)) for column in rows(X)]
    middles = [[_middle(a, b) for a, b in pairwise(column)] or column for column in columns]
    outside = [[max(c[0] - 1, -sys.float_info.max), c[-1] + 1] for c in columns]
    predict = X[:60] + rows(outside)
    for choices in (columns, middles):
        predict += rows([[c[int(k)] for k in draws.integers(12, 0, len(c) - 1)] for c in choices])
    return Request(
        "", tree_model(chosen.criterion), X, y, weights, chosen, X if chosen.nominal else predict
    )


def _middle(lower: float, upper: float) -> float:
    """The midpoint, unless a threshold there would move when written with 15 digits, as in R."""
    middle = lower / 2 + upper / 2
    return middle if float(f"{middle:.15g}") == middle else lower


def _target(draws: SeededDraws, X: Matrix, classes: int, noise: float) -> Vector:
    """A noisy function of every column, cut into classes of unequal sizes if there are any."""
    n = len(X)
    places = rows([[place / (max(r) or 1) for place in r] for r in map(ranks, rows(X))])
    effects = [(-1) ** j * effect for j, effect in enumerate(draws.uniform(len(X[0]), 1, 2))]
    signal = [
        dot(effects, row) + abs(row[-1] - 0.4) + noise * error
        for row, error in zip(places, draws.uniform(n), strict=True)
    ]
    if not classes:
        return [s + (rank - n / 2) / 50 for s, rank in zip(signal, ranks(signal), strict=True)]
    names = draws.shuffled(range(classes))
    shares = (rank / n for rank in ranks(signal))
    return [float(names[int(classes * share * (1 + share / 2) / 1.5)]) for share in shares]


def grown(
    draws: SeededDraws,
    n: int,
    p: int,
    *,
    levels: int | None = None,
    unit: float = 0.25,
    classes: int = 0,
    noise: float = 1.0,
    weighting: Weighting | None = None,
    target: Callable[[float], float] = float,
    **params: Any,
) -> Request:
    """Features are multiples of `unit`, of both signs: all distinct, or with `levels` values."""
    columns = [
        draws.codes(n, levels) if levels else draws.shuffled(range(3 * n))[:n] for _ in range(p)
    ]
    X = rows([[unit * (value - (levels or 3 * n) // 3) for value in column] for column in columns])
    y = [target(value) for value in _target(draws, X, classes, noise)]
    return tree_request(draws, X, y, weighting and _WEIGHTS[weighting](draws, n), classes, **params)


def whole(value: float, factor: float = 1.0, offset: float = 0.0) -> float:
    return offset + factor * round(2 * value)


def given(
    draws: SeededDraws, x: Vector, y: Vector, weights: Vector | None = None, **params: Any
) -> Request:
    """One feature, with the rows in a seeded order."""
    order = draws.shuffled(range(len(x)))
    shuffled = weights and [weights[row] for row in order]
    return tree_request(
        draws, [[x[row]] for row in order], [y[row] for row in order], shuffled, **params
    )


def steps(draws: SeededDraws, y: Vector, weights: Vector | None = None, **params: Any) -> Request:
    return given(draws, [float(row) for row in range(len(y))], y, weights, **params)


def parity(draws: SeededDraws, bits: int, **params: Any) -> Request:
    X = draws.shuffled([list(row) for row in product([0.0, 1.0], repeat=bits)])
    return tree_request(draws, X, [sum(row) % 2 for row in X], **params)


def rearranged(draws: SeededDraws, arrange: Callable[[Vector], Vector], **options: Any) -> Request:
    """Each row of two features is rearranged."""
    request = grown(draws, 20, 2, **options)
    X, predict = (list(map(arrange, matrix)) for matrix in (request.X, request.predict))
    return replace(request, X=X, predict=predict)


def repeated(draws: SeededDraws, weightless: bool, **options: Any) -> Request:
    """Some rows come again with other targets, so no split can part the two."""
    request = grown(draws, 16, 2, weighting="whole" if weightless else None, **options)
    weights = request.weights and request.weights + [0.0] * 8
    y = request.y + request.y[8:] if request.classifies else request.y + draws.uniform(8, 5, 9)
    return replace(request, X=request.X + request.X[:8], y=y, weights=weights)


def nominal(
    draws: SeededDraws,
    levels: int,
    p: int = 1,
    **options: Any,
) -> Request:
    """The first feature is nominal, with its levels in no order."""
    request = grown(draws, 40, p, levels=levels, unit=1, nominal=(0,), **options)
    codes = draws.shuffled(range(levels))
    X = [[float(codes[int(row[0]) + levels // 3]), *row[1:]] for row in request.X]
    return replace(request, X=X, predict=X)


def with_missing(draws: SeededDraws) -> Request:
    """The second feature is complete and fixes the target; the first has missing values."""
    order = draws.shuffled(range(12))
    X = [[math.nan if row % 4 == 1 else float(row % 5), float(row)] for row in order]
    y = [float((row // 3) ** 2) for row in order]
    return Request("", "missing_regression_tree", X, y, predict=X)
