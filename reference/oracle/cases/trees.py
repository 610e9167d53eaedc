"""Cases for trees.

Ordinary cases leave a sound implementation no close call. Features are float32 numbers at least
2⁻¹⁶ apart. Targets are either small integers times a power of two, whose ties are exact, or
generic numbers that are well apart; short decimals would make near ties. No tree is deeper than
30, which is rpart's limit.
"""

import math
import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, TypeAlias

from msgspec.structs import replace

from reference.oracle.cases.draws import Draws, Matrix, Vector, dot, ranks, rows, scaled
from reference.oracle.cases.linear import Recipe
from reference.oracle.protocol import Criterion, Model, Params, Request

Weighting: TypeAlias = Literal["fractional", "inexact", "whole", "small", "equal"]

_WEIGHTS: dict[Weighting, Callable[[Draws, int], Vector]] = {
    "fractional": lambda draws, n: scaled(draws.integers(n, 3, 64), 1 / 16),
    "inexact": lambda draws, n: draws.uniform(n, 0.2, 4),
    "whole": lambda draws, n: draws.integers(n, 1, 5),
    "small": lambda draws, n: draws.uniform(n, 0.002, 0.04),
    "equal": lambda draws, n: [0.7] * n,
}


def _request(
    draws: Draws, X: Matrix, y: Vector, weights: Vector | None = None, **params: Any
) -> Request:
    """The rows to predict are training rows, mixes of them, midpoints and rows out of range."""
    chosen = Params(**params)
    columns = [sorted(set(column)) for column in rows(X)]
    middles = [[_middle(a, b) for a, b in pairwise(column)] or column for column in columns]
    outside = [[max(c[0] - 1, -sys.float_info.max), c[-1] + 1] for c in columns]
    predict = X[:60] + rows(outside)
    for choices in (columns, middles):
        predict += rows([[c[int(k)] for k in draws.integers(12, 0, len(c) - 1)] for c in choices])
    model: Model = "regression_tree"
    if chosen.criterion != "squared_error":
        model = "classification_tree"
    return Request("", model, X, y, weights, chosen, predict)


def _middle(lower: float, upper: float) -> float:
    """The midpoint, unless a threshold there would move when written with 15 digits, as in R."""
    middle = lower / 2 + upper / 2
    return middle if float(f"{middle:.15g}") == middle else lower


def _target(draws: Draws, X: Matrix, classes: int, noise: float) -> Vector:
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


def _grown(
    draws: Draws,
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
    return _request(draws, X, y, weighting and _WEIGHTS[weighting](draws, n), **params)


def _whole(value: float, factor: float = 1.0, offset: float = 0.0) -> float:
    return offset + factor * round(2 * value)


def _given(
    draws: Draws, x: Vector, y: Vector, weights: Vector | None = None, **params: Any
) -> Request:
    """One feature, with the rows in a seeded order."""
    order = draws.shuffled(range(len(x)))
    shuffled = weights and [weights[row] for row in order]
    return _request(
        draws, [[x[row]] for row in order], [y[row] for row in order], shuffled, **params
    )


def _steps(draws: Draws, y: Vector, **params: Any) -> Request:
    return _given(draws, [float(row) for row in range(len(y))], y, **params)


def _parity(draws: Draws, bits: int, **params: Any) -> Request:
    X = draws.shuffled([list(row) for row in product([0.0, 1.0], repeat=bits)])
    return _request(draws, X, [sum(row) % 2 for row in X], **params)


def _columns(draws: Draws, arrange: Callable[[Vector], Vector], **options: Any) -> Request:
    """Each row of two features is rearranged."""
    request = _grown(draws, 20, 2, **options)
    X, predict = (list(map(arrange, matrix)) for matrix in (request.X, request.predict))
    return replace(request, X=X, predict=predict)


def _repeated(draws: Draws, weightless: bool, **options: Any) -> Request:
    """Some rows come again with other targets, so no split can part the two."""
    request = _grown(draws, 16, 2, weighting="whole" if weightless else None, **options)
    weights = request.weights and request.weights + [0.0] * 8
    y = request.y + request.y[8:] if request.classifies else request.y + draws.uniform(8, 5, 9)
    return replace(request, X=request.X + request.X[:8], y=y, weights=weights)


def _ordinary(criterion: Criterion, classes: int) -> dict[str, Recipe]:
    """The cases that each criterion gets."""
    grown = partial(_grown, criterion=criterion, classes=classes)
    steps = partial(_steps, criterion=criterion)
    return {
        "one-feature": partial(grown, n=14, p=1),
        "one-feature-stump": partial(grown, n=40, p=1, max_depth=1),
        "one-feature-depth-2": partial(grown, n=50, p=1, max_depth=2),
        "one-feature-repeats": partial(grown, n=30, p=1, levels=8),
        "one-feature-close": partial(grown, n=24, p=1, unit=2**-16),
        "one-feature-min-leaf": partial(grown, n=30, p=1, min_samples_leaf=3),
        "one-feature-min-split": partial(grown, n=40, p=1, min_samples_split=5),
        "one-feature-weights": partial(grown, n=24, p=1, weighting="fractional", max_depth=2),
        "first-row-apart": partial(steps, y=[1.0] + [0.0] * 7),
        "last-row-apart": partial(steps, y=[0.0] * 39 + [1.0]),
        "full": partial(grown, n=40, p=3),
        "depth-3": partial(grown, n=60, p=4, max_depth=3),
        "few-values": partial(grown, n=40, p=3, levels=4),
        "min-leaf": partial(grown, n=50, p=2, min_samples_leaf=5),
        "all-limits": partial(
            grown, n=60, p=3, levels=12, max_depth=4, min_samples_split=8, min_samples_leaf=2
        ),
        "weights": partial(grown, n=36, p=2, weighting="fractional", max_depth=3),
        "weights-min-leaf": partial(
            grown, n=36, p=2, weighting="whole", min_samples_split=9, min_samples_leaf=3
        ),
        "xor": partial(_parity, bits=2, criterion=criterion),
    }


def _shared(criterion: Criterion, classes: int) -> dict[str, Recipe]:
    """The cases that test the search and not the criterion, once for each kind of target."""
    options: dict[str, Any] = {"criterion": criterion, "classes": classes}
    grown = partial(_grown, **options)
    steps = partial(_steps, criterion=criterion)
    return {
        "two-rows": partial(steps, y=[0.0, 1.0]),
        "two-steps": partial(steps, y=[0.0, 0.0, 1.0, 1.0]),
        "deep-chain": partial(steps, y=[0.0, 1.0] * 13),
        "split-at-the-limit": partial(steps, y=[0.0, 0.0, 1.0, 1.0], min_samples_split=4),
        "leaf-at-the-limit": partial(steps, y=[0.0, 0.0, 1.0, 1.0], min_samples_leaf=2),
        "too-few-to-split": partial(steps, y=[0.0, 1.0, 1.0], min_samples_split=4),
        "best-leaf-too-small": partial(steps, y=[1.0] + [0.0] * 8, min_samples_leaf=3),
        "zero-threshold": partial(_given, x=[-3, -1, 1, 3], y=[1, 1, 0, 0], criterion=criterion),
        "slight-gain": partial(
            _given,
            x=[0.0] * 99 + [1.0] * 101,
            y=[0.0] * 50 + [1.0] * 100 + [0.0] * 50,
            criterion=criterion,
        ),
        "one-feature-large": partial(grown, n=20, p=1, unit=2**14),
        "many-values": partial(grown, n=300, p=1, max_depth=3),
        "many-features": partial(grown, n=30, p=12, max_depth=3),
        "binary-features": partial(grown, n=40, p=5, levels=2),
        "constant-feature": partial(_columns, arrange=lambda row: [1.0, *row], **options),
        "repeated-feature": partial(_columns, arrange=lambda row: [*row, -row[0]], **options),
        "repeated-rows": partial(_repeated, weightless=False, **options),
        "weights-zero": partial(_repeated, weightless=True, max_depth=2, **options),
        "weights-inexact": partial(grown, n=24, p=2, weighting="inexact", max_depth=3),
        "weights-small": partial(grown, n=24, p=2, weighting="small"),
        "weights-equal": partial(grown, n=24, p=2, weighting="equal", levels=6),
    }


def _named(prefix: str, recipes: dict[str, Recipe]) -> dict[str, Recipe]:
    return {f"{prefix}-{name}": recipe for name, recipe in recipes.items()}


REGRESSION_ORDINARY: dict[str, Recipe] = {
    **_ordinary("squared_error", 0),
    **_shared("squared_error", 0),
    "whole-targets": partial(_grown, n=30, p=2, levels=6, target=_whole),
    "small-targets": partial(_grown, n=16, p=1, target=partial(_whole, factor=2**-20)),
    "small-targets-depth-2": partial(_grown, n=24, p=2, target=lambda y: y * 1e-4, max_depth=2),
    "large-targets": partial(_grown, n=20, p=1, target=lambda y: y * 1e9),
    "offset-targets": partial(_grown, n=20, p=1, target=partial(_whole, offset=1000)),
    "outlier": partial(_steps, y=[1.0, 2.0, 2.0, 4.0, 300.0, 5.0, 7.0, 7.0, 9.0], max_depth=3),
}

CLASSIFICATION_ORDINARY: dict[str, Recipe] = {
    **_named("gini", _ordinary("gini", 3) | _shared("gini", 3)),
    **_named("entropy", _ordinary("entropy", 3)),
    **_named("twoing", _ordinary("twoing", 5)),
    **_named("two-classes", _ordinary("gini", 2)),
    "gini-many-classes": partial(_grown, n=60, p=2, classes=12, criterion="gini", max_depth=4),
    "entropy-many-classes": partial(_grown, n=40, p=2, classes=7, criterion="entropy", max_depth=3),
}


def _nominal(draws: Draws, levels: int, p: int = 1, **options: Any) -> Request:
    """The first feature is nominal. Only training rows are predicted: new levels have no rule."""
    request = _grown(draws, 40, p, levels=levels, unit=1, nominal=(0,), **options)
    codes = draws.shuffled(range(levels))
    X = [[float(codes[int(row[0]) + levels // 3]), *row[1:]] for row in request.X]
    model: Model = (
        "nominal_classification_tree" if request.classifies else "nominal_regression_tree"
    )
    return replace(request, model=model, X=X, predict=X)


def _middle_level(draws: Draws) -> Request:
    """No prefix of the levels in order of their means leaves two rows on each side."""
    request = _given(draws, [0, 1, 1, 1, 2], [0, 0, 1, 1, 1], min_samples_leaf=2, nominal=(0,))
    return replace(request, model="nominal_regression_tree", predict=request.X)


def _pruned(draws: Draws, recipe: Recipe) -> Request:
    request = recipe(draws)
    model: Model = (
        "classification_pruning_path" if request.classifies else "regression_pruning_path"
    )
    return replace(request, model=model)


def _path(recipe: Callable[..., Request], **options: Any) -> Recipe:
    return partial(_pruned, recipe=partial(recipe, **options))


def _gaps(draws: Draws) -> Request:
    """The second feature is complete and fixes the target; the first has gaps."""
    order = draws.shuffled(range(12))
    X = [[math.nan if row % 4 == 1 else float(row % 5), float(row)] for row in order]
    y = [float((row // 3) ** 2) for row in order]
    return Request("", "missing_regression_tree", X, y, predict=X)


NOMINAL_REGRESSION: dict[str, Recipe] = {
    "stump": partial(_nominal, levels=6, max_depth=1),
    "full": partial(_nominal, levels=7),
    "mixed": partial(_nominal, levels=5, p=2, max_depth=3),
    "weights": partial(_nominal, levels=6, weighting="fractional", max_depth=2),
}

NOMINAL_CLASSIFICATION: dict[str, Recipe] = {
    "two-classes": partial(_nominal, levels=6, classes=2, criterion="gini", max_depth=2),
    "gini": partial(_nominal, levels=6, p=2, classes=4, criterion="gini", max_depth=3),
    "entropy": partial(_nominal, levels=5, classes=3, criterion="entropy"),
    "twoing": partial(_nominal, levels=5, classes=4, criterion="twoing", weighting="whole"),
}

REGRESSION_PATHS: dict[str, Recipe] = {
    "one-feature": _path(_grown, n=12, p=1),
    "full": _path(_grown, n=30, p=2),
    "weights": _path(_grown, n=24, p=2, weighting="fractional", max_depth=4),
    "tied-alphas": _path(
        _given, x=[0, 0, 1, 1, *range(2, 10)], y=[1, 3, 1, 3, 10, 11, 14, 15, 30, 31, 34, 35]
    ),
}

CLASSIFICATION_PATHS: dict[str, Recipe] = {
    "full": _path(_grown, n=40, p=2, classes=3, criterion="gini"),
    "depth-3": _path(_grown, n=40, p=2, classes=2, criterion="gini", max_depth=3),
    "weights": _path(_grown, n=30, p=1, classes=3, criterion="gini", weighting="fractional"),
}


def _awkward(criterion: Criterion) -> dict[str, Recipe]:
    given = partial(_given, criterion=criterion)
    return {
        "one-row": partial(given, x=[1], y=[0]),
        "one-target": partial(given, x=[0, 1, 2], y=[0, 0, 0]),
        "one-feature-value": partial(given, x=[2, 2, 2], y=[0, 1, 1]),
        "past-float32": partial(given, x=[2**24 + k for k in range(4)], y=[0, 1, 1, 0]),
        "timestamps": partial(given, x=scaled([0, 1, 2, 3, 4], 250, 1.7e12), y=[0, 0, 1, 1, 0]),
        "tiny-features": partial(given, x=[1e-12, 2e-12, 3e-12, 4e-12], y=[0, 1, 1, 0]),
        "weights-tiny": partial(
            given, x=[*range(6)], y=[0, 0, 1, 1, 0, 1], weights=[1, 1, 1e-20, 1e-20, 1, 1e-20]
        ),
        "weights-zero-rows": partial(
            given, x=[*range(6)], y=[0, 1, 0, 1, 0, 1], weights=[1, 0, 2, 1, 0, 3]
        ),
        "parity": partial(_parity, bits=4, criterion=criterion),
    }


REGRESSION_HARD: dict[str, Recipe] = {
    **_awkward("squared_error"),
    "tiny-targets": partial(_steps, y=scaled([1, 1, 1, 5, 5, 9], 1e-10)),
    "far-offset": partial(_grown, n=20, p=2, target=partial(_whole, offset=1e8)),
    "far-offset-stump": partial(_grown, n=12, p=2, target=lambda y: y + 1e10, max_depth=1),
    "decimal-targets": partial(_grown, n=30, p=1, target=lambda y: round(y + 10, 1)),
    "equal-decimals": partial(_steps, y=[12.3] * 7 + [2.0] * 3),
    "tie-under-weights": partial(
        _steps, y=[1, 1, 4, 4, 4, 4, 1, 1], weights=[0.7] * 8, max_depth=1
    ),
}

CLASSIFICATION_HARD: dict[str, Recipe] = {
    **_named("gini", _awkward("gini")),
    "entropy-weights-tiny": _awkward("entropy")["weights-tiny"],
    "entropy-weights-inexact": partial(
        _grown, n=40, p=2, classes=3, criterion="entropy", weighting="inexact"
    ),
    "twoing-parity": _awkward("twoing")["parity"],
}

NOMINAL_HARD: dict[str, Recipe] = {
    "middle-level": _middle_level,
    "min-leaf": partial(_nominal, levels=8, min_samples_leaf=7),
}

PATHS_HARD: dict[str, Recipe] = {
    "far-offset": _path(_grown, n=12, p=1, target=partial(_whole, offset=1e6)),
    "tied-decimals": _path(_steps, y=[0.1, 0.7, 10.1, 10.7, 30.1, 30.7, 70.1, 70.7]),
}

MISSING_HARD: dict[str, Recipe] = {"gaps": _gaps}


def _ends(criterion: Criterion) -> dict[str, Recipe]:
    given = partial(_given, criterion=criterion)
    return {
        "adjacent-floats": partial(given, x=scaled([0, 1, 2, 3], 2**-52, 1), y=[0, 0, 1, 1]),
        "huge-features": partial(
            given, x=scaled([-1.7, -1.5, 1.2, 1.4, 1.6, 1.75], 1e308), y=[0, 1, 1, 1, 0, 0]
        ),
        "subnormal-features": partial(given, x=scaled([0, 1, 2, 3], 5e-324), y=[0, 1, 1, 0]),
        "huge-weights": partial(given, x=[0, 1, 2, 3], y=[0, 0, 1, 0], weights=[1e308] * 4),
    }


REGRESSION_EXTREME: dict[str, Recipe] = {
    **_ends("squared_error"),
    "huge-targets": partial(_steps, y=scaled([1.7, 1.6, -1.5, -1.7, 1.0], 1e308), max_depth=1),
    "subnormal-targets": partial(_steps, y=scaled([1, 1, 4, 5, 9], 5e-324), max_depth=1),
}

CLASSIFICATION_EXTREME = _named("gini", _ends("gini"))
