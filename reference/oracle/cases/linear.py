"""Cases for least squares and SGD.

Ordinary designs have full rank and a condition number below 10⁵, so that no library's rank
cut-off applies and the error bound leaves at least eight digits.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from operator import mul
from typing import TypeAlias

from msgspec.structs import replace

from reference.oracle.cases.draws import Matrix, SeededDraws, Vector, dot, rows, scaled
from reference.oracle.protocol import Coefficients, Model, Params, Request

Recipe: TypeAlias = Callable[[SeededDraws], Request]
"""Draws a problem. Its place in a table below gives it its model and its id."""
Recipes: TypeAlias = dict[str, Recipe]


def with_target(
    draws: SeededDraws,
    X: Matrix,
    *,
    noise: float = 0.5,
    size: float = 1.0,
    intercept: bool = True,
    weights: Vector | None = None,
    beyond: bool = True,
) -> Request:
    """A target to which each column, whatever its scale, adds a like amount.

    It has an offset even if no intercept is to be fitted. With `beyond`, new rows are predicted.
    """
    columns = rows(X)
    spreads = [max(column) / 2 - min(column) / 2 or 1.0 for column in columns]
    origin = X[0] if intercept else [0.0] * len(columns)
    effects = [(-1) ** j * effect for j, effect in enumerate(draws.uniform(len(columns), 1, 3))]
    offset = draws.uniform(1, 2, 5)[0]
    y = [
        size * (offset + noise * error + dot(effects, _standard(row, origin, spreads)))
        for row, error in zip(X, draws.uniform(len(X)), strict=True)
    ]
    new = rows(
        [scaled(draws.uniform(4, -2, 2), s, o) for s, o in zip(spreads, origin, strict=True)]
    )
    predict = X[:12] + new * beyond
    return Request("", "linear", X, y, weights, Params(intercept=intercept), predict)


def _standard(row: Vector, origin: Vector, spreads: Vector) -> Vector:
    return [(x - o) / s for x, o, s in zip(row, origin, spreads, strict=True)]


def independent(
    draws: SeededDraws,
    n: int,
    scales: Sequence[float],
    *,
    offset: float = 0.5,
    weights: Callable[[SeededDraws, int], Vector] | None = None,
    noise: float = 0.5,
    size: float = 1.0,
    intercept: bool = True,
) -> Request:
    """Independent columns, each `offset` times its scale away from zero."""
    X = rows([scaled(draws.uniform(n, offset - 1, offset + 1), scale) for scale in scales])
    drawn = weights and weights(draws, n)
    return with_target(draws, X, noise=noise, size=size, intercept=intercept, weights=drawn)


def fractional(draws: SeededDraws, n: int) -> Vector:
    return draws.uniform(n, 0.1, 4)


def _counts(draws: SeededDraws, n: int) -> Vector:
    return scaled(draws.codes(n, 4), 1, 1)


def _whole(draws: SeededDraws, p: int) -> Request:
    """Small integers with repeated rows, where integer arithmetic or dropping duplicates shows."""
    X = rows([draws.codes(12, 5), draws.uniform(12, -9, 9)][:p])
    X = [[float(round(x)) for x in row] for row in X + X[:3]]
    request = with_target(draws, X, noise=2, size=3)
    y = [float(round(value)) for value in request.y[:12]]
    return replace(request, y=y + y[:3])


def _indicator(draws: SeededDraws) -> Request:
    """A first column that starts with a 1, as a column of ones would."""
    return with_target(draws, rows([[1.0, *draws.codes(19, 2)], draws.uniform(20)]))


def _outlier(draws: SeededDraws) -> Request:
    request = independent(draws, 20, [1])
    return replace(request, y=[*request.y[:-1], 500.0])


def _faint(draws: SeededDraws) -> Request:
    """A last coefficient near 10⁻⁹, which is small but is not noise."""
    X = rows([draws.uniform(20), draws.uniform(20)])
    return replace(with_target(draws, X), y=[1 + 2 * a + 1e-9 * b for a, b in X])


def zero_weights(draws: SeededDraws, wild: float) -> Request:
    request = independent(draws, 15, [1, 2], weights=fractional)
    weights = [0.0 if row % 4 == 1 else w for row, w in enumerate(fractional(draws, 15))]
    y = [value if weight else wild for value, weight in zip(request.y, weights, strict=True)]
    return replace(request, y=y, weights=weights)


def correlated(
    draws: SeededDraws, distance: float, noise: float, intercept: bool = True
) -> Request:
    """Three columns that differ by `distance`, so that κ is a few times 1/distance."""
    base = draws.uniform(30)
    columns = [
        [x + distance * e for x, e in zip(base, draws.uniform(30), strict=True)] for _ in "abc"
    ]
    request = with_target(draws, rows(columns), noise=noise, intercept=intercept, beyond=False)
    if not intercept:
        request = replace(request, y=[dot(row, [1, -2, 3]) for row in request.X])
    return replace(request, predict=[*request.predict, [1.0, -1.0, 0.5]])


def _polynomial(draws: SeededDraws, degree: int, low: float, high: float) -> Request:
    X = [list(accumulate([x] * degree, mul)) for x in draws.uniform(30, low, high)]
    return with_target(draws, X, noise=0.01, beyond=False)


def dependent(draws: SeededDraws, last: Callable[[float, float], float], weighted: bool) -> Request:
    """A last column that the others and the intercept give exactly."""
    pairs = rows([scaled(draws.integers(12, -40, 40), 1 / 8) for _ in "ab"])
    X = [[a, b, last(a, b)] for a, b in pairs]
    return with_target(draws, X, weights=fractional(draws, 12) if weighted else None, beyond=False)


def indicators(draws: SeededDraws) -> Request:
    X = [[float(code == level) for level in range(3)] for code in draws.codes(12, 3)]
    return with_target(draws, X, beyond=False)


def wide(draws: SeededDraws, n: int, p: int) -> Request:
    return with_target(draws, rows([draws.uniform(n) for _ in range(p)]), beyond=False)


def _far_weights(exponent: int) -> Callable[[SeededDraws, int], Vector]:
    return lambda draws, n: [math.ldexp(1, int(k)) for k in draws.integers(n, -exponent, exponent)]


def _descent(
    draws: SeededDraws,
    scales: Sequence[float],
    *,
    steps: int = 20,
    pace: float = 0.5,
    intercept: bool = True,
    size: float = 1.0,
    cyclic: bool = False,
) -> Request:
    """The step is `pace` over the largest ‖xᵢ‖². A pace above 2 can diverge."""
    request = independent(draws, 6, scales, intercept=intercept, size=size)
    start = scaled(draws.uniform(len(scales) + 1), size * (not cyclic))
    order = [step % 6 for step in range(steps)] if cyclic else draws.integers(steps, 0, 5)
    params = Params(
        intercept=intercept,
        start=Coefficients(start[1:], start[0] if intercept else 0.0),
        step=pace / max(intercept + dot(row, row) for row in request.X),
        rows=tuple(map(int, order)),
    )
    return replace(request, params=params)


ORDINARY: dict[Model, Recipes] = {
    "linear": {
        "line": partial(independent, n=5, scales=[2]),
        "line-long": partial(independent, n=60, scales=[10]),
        "line-perfect": partial(independent, n=8, scales=[1], noise=0),
        "line-negative": partial(independent, n=12, scales=[3], offset=-2, size=-1),
        "line-offset": partial(independent, n=20, scales=[1], offset=100, noise=0.01),
        "line-small-feature": partial(independent, n=10, scales=[1e-3]),
        "line-large-feature": partial(independent, n=10, scales=[1e3]),
        "line-small-target": partial(independent, n=10, scales=[1], size=1e-9),
        "line-large-target": partial(independent, n=10, scales=[1], size=1e9),
        "line-whole-numbers": partial(_whole, p=1),
        "line-outlier": _outlier,
        "line-no-intercept": partial(independent, n=10, scales=[2], intercept=False),
        "line-small-no-intercept": partial(independent, n=10, scales=[1e-4], intercept=False),
        "line-weights": partial(independent, n=10, scales=[2], weights=fractional),
        "plane": partial(independent, n=12, scales=[1, 2]),
        "few-rows": partial(independent, n=7, scales=[1, 1, 1]),
        "many-rows": partial(independent, n=300, scales=[1, 5, 2]),
        "many-columns": partial(independent, n=50, scales=[1] * 12),
        "whole-numbers": partial(_whole, p=2),
        "indicator": _indicator,
        "faint-column": _faint,
        "scales": partial(independent, n=30, scales=[0.02, 1, 50]),
        "small-features": partial(independent, n=15, scales=[1e-3, 2e-3, 1e-3]),
        "quadratic": partial(_polynomial, degree=2, low=0, high=10),
        "correlated": partial(correlated, distance=0.05, noise=0.5),
        "correlated-closely": partial(correlated, distance=2e-4, noise=1e-5),
        "correlated-no-intercept": partial(correlated, distance=2e-4, noise=0, intercept=False),
        "no-intercept": partial(independent, n=20, scales=[1, 3, 2], intercept=False),
        "weights": partial(independent, n=25, scales=[1, 3, 2], weights=fractional),
        "weights-whole": partial(independent, n=16, scales=[1, 2], weights=_counts),
        "weights-no-intercept": partial(
            independent, n=16, scales=[1, 2], weights=fractional, intercept=False
        ),
        "weights-small": partial(
            independent, n=16, scales=[1, 2], weights=lambda draws, n: draws.uniform(n, 1e-7, 4e-6)
        ),
        "weights-zero": partial(zero_weights, wild=100.0),
    },
    "sgd": {
        "one-step": partial(_descent, scales=[1], steps=1),
        "line": partial(_descent, scales=[2]),
        "line-no-intercept": partial(_descent, scales=[2], intercept=False, steps=6),
        "epochs-from-zero": partial(_descent, scales=[1, 2], cyclic=True),
        "columns": partial(_descent, scales=[1, 3, 0.5, 2]),
        "no-intercept": partial(_descent, scales=[1, 2, 1], intercept=False),
        "large-target": partial(_descent, scales=[1, 2], size=1e6),
        "small-target": partial(_descent, scales=[1, 2], size=1e-9),
    },
}


HARD: dict[Model, Recipes] = {
    "linear": {
        "ill-conditioned": partial(correlated, distance=2e-5, noise=1e-6),
        "nearly-dependent": partial(correlated, distance=1e-9, noise=1e-10),
        "polynomial": partial(_polynomial, degree=6, low=0, high=20),
        "scales-far-apart": partial(independent, n=12, scales=[1e6, 0.02]),
        "line-far-offset": partial(independent, n=12, scales=[1], offset=1e4),
        "line-timestamps": partial(independent, n=8, scales=[1e3], offset=1.7e9),
        "unscaled-features": partial(independent, n=12, scales=[400, 900], offset=1.2, size=100),
        "weights-far-apart": partial(independent, n=20, scales=[1, 2], weights=_far_weights(20)),
        "weights-zero-wild": partial(zero_weights, wild=1e15),
        "repeated-column": partial(dependent, last=lambda a, b: a, weighted=False),
        "sum-of-columns": partial(dependent, last=lambda a, b: a + b, weighted=True),
        "shifted-column": partial(dependent, last=lambda a, b: a + 1000, weighted=False),
        "constant-column": partial(dependent, last=lambda a, b: 0.1, weighted=False),
        "zero-column": partial(dependent, last=lambda a, b: 0.0, weighted=False),
        "all-indicators": indicators,
        "as-many-rows-as-terms": partial(wide, n=4, p=3),
        "more-columns-than-rows": partial(wide, n=3, p=5),
        "one-row": partial(wide, n=1, p=1),
    },
    "sgd": {
        "unscaled-features": partial(_descent, scales=[500], size=100),
        "long-steps": partial(_descent, scales=[1, 2], pace=5, steps=12),
    },
}


EXTREME: dict[Model, Recipes] = {
    "linear": {
        "huge-features": partial(
            independent, n=8, scales=[1e300, 1e300], size=1e150, intercept=False
        ),
        "tiny-features": partial(independent, n=8, scales=[1e-300], size=1e-150, intercept=False),
        "huge-target": partial(independent, n=8, scales=[1], size=5e306),
        "subnormal-target": partial(independent, n=8, scales=[1], size=1e-310),
        "scales-at-both-ends": partial(independent, n=8, scales=[1e-200, 1e200]),
        "weights-at-both-ends": partial(independent, n=12, scales=[1], weights=_far_weights(1000)),
    },
    "sgd": {
        "subnormal-target": partial(_descent, scales=[1], size=1e-310, steps=6),
    },
}
