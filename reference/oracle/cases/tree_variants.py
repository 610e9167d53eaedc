"""Cases for the other criteria, priors and costs, multiway splits, missing values and pruning."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from reference.oracle.cases import tree_builders as build
from reference.oracle.cases.draws import SeededDraws, scaled
from reference.oracle.cases.linear import Recipe
from reference.oracle.protocol import Model, Request
from reference.plain.options.tree_problem import Criterion

Recipes = dict[str, Recipe]


def _regressions(criterion: Criterion, target: Callable[[float], float]) -> Recipes:
    grown = partial(build.grown, criterion=criterion, target=target)
    return {
        "stump": partial(grown, n=24, p=2, max_depth=1),
        "one-feature": partial(grown, n=10, p=1),
        "depth-2": partial(grown, n=24, p=2, max_depth=2),
        "min-leaf": partial(grown, n=20, p=1, min_samples_leaf=4),
        "weights": partial(grown, n=16, p=2, weighting="whole", max_depth=2),
    }


_COSTS = ((0.0, 1.0, 4.0), (2.0, 0.0, 1.0), (8.0, 3.0, 0.0))
_CLASSES: dict[str, Any] = {"criterion": "gini", "classes": 3}
_THREE = partial(build.grown, n=40, p=2, **_CLASSES, max_depth=2, noise=3)
_TWO = partial(_THREE, classes=2)
_NOISY = partial(build.grown, n=20, p=2)


def _multiway(**target: Any) -> Recipes:
    grown = partial(build.grown, branches=3, **target)
    return {
        "stump": partial(grown, n=12, p=2, max_depth=1),
        "few-values": partial(grown, n=24, p=2, levels=5, max_depth=2),
        "min-leaf": partial(grown, n=14, p=1, min_samples_leaf=3, weighting="whole"),
        "levels": partial(build.nominal, levels=5, max_depth=1, branches=3, **target),
        "four-branches": partial(grown, n=24, p=1, levels=7, max_depth=1, branches=4),
    }


def _with_missing(
    draws: SeededDraws, alike: bool, telling: bool = False, **options: Any
) -> Request:
    """A fifth of the cells are missing. Only training rows are predicted: others have no rule.

    If `telling`, the first feature is missing in the rows of highest target instead. If `alike`,
    the features follow the first, the last in reverse, so that they can stand in for one another.
    """
    request = build.grown(draws, n=30, p=3, **options)
    X, high = request.X, sorted(request.y)[-8]
    if alike:
        X = [[a, a + b / 2, c / 2 - a] for a, b, c in X]
    lost = iter(draws.codes(3 * len(X), 5))
    X = [[x if next(lost) else math.nan for x in row] for row in X]
    if telling:
        rows = zip(request.X, request.y, strict=True)
        X = [[math.nan if y >= high else row[0], *row[1:]] for row, y in rows]
    return replace(request, X=X, predict=X)


def _missing(alike: bool, **target: Any) -> Recipes:
    grown = partial(_with_missing, alike=alike, **target)
    recipes: Recipes = {
        "stump": partial(grown, max_depth=1),
        "depth-3": partial(grown, max_depth=3),
        "min-leaf": partial(grown, max_depth=2, min_samples_leaf=4),
    }
    if not alike:
        recipes["weights"] = partial(grown, max_depth=2, weighting="fractional")
        recipes["telling-gaps"] = partial(grown, max_depth=1, telling=True)
    return recipes


ORDINARY: dict[Model, Recipes] = {
    "absolute_error_tree": {
        **_regressions("absolute_error", float),
        "outlier": partial(
            build.steps, y=[0.0] * 4 + [5.0] * 4 + [14.0], max_depth=1, criterion="absolute_error"
        ),
        "heavy-row": partial(
            build.given,
            x=[0, 0, 0, 1],
            y=[1, 2, 9, 20],
            weights=[1, 1, 5, 1],
            criterion="absolute_error",
        ),
    },
    "poisson_tree": {
        **_regressions("poisson", lambda y: float(round(3 * y * y)) + 1),
        "zeros": partial(build.steps, y=[0, 0, 0, 5, 4, 9, 0], max_depth=2, criterion="poisson"),
        "ratios": partial(
            build.steps, y=[1, 1, 1, 30, 30, 70, 70], max_depth=1, criterion="poisson"
        ),
    },
    "cost_classification_tree": {
        "priors": partial(_THREE, priors=(0.125, 0.25, 0.625)),
        "two-classes-priors": partial(_TWO, priors=(0.875, 0.125)),
        "costs": partial(_THREE, costs=_COSTS),
        "two-classes-costs": partial(_TWO, costs=((0.0, 1.0), (5.0, 0.0))),
        "both": partial(_THREE, priors=(0.5, 0.375, 0.125), costs=_COSTS),
        "both-weights": partial(
            _THREE, priors=(0.5, 0.375, 0.125), costs=_COSTS, weighting="whole"
        ),
    },
    "pruned_regression_tree": {
        "small-alpha": partial(_NOISY, alpha=0.02),
        "large-alpha": partial(_NOISY, alpha=0.15),
        "weights": partial(_NOISY, weighting="whole", alpha=0.05),
        "at-a-breakpoint": partial(build.steps, y=[0, 1, 10, 11], alpha=1 / 8),
    },
    "pruned_classification_tree": {
        "zero-alpha": partial(_THREE, alpha=0),
        "small-alpha": partial(_THREE, max_depth=None, alpha=0.02),
        "large-alpha": partial(_TWO, max_depth=4, alpha=0.04),
    },
    "multiway_regression_tree": _multiway(),
    "multiway_classification_tree": _multiway(**_CLASSES),
    "best_side_regression_tree": _missing(alike=False),
    "best_side_classification_tree": _missing(alike=False, **_CLASSES),
    "surrogate_regression_tree": _missing(alike=True),
    "surrogate_classification_tree": _missing(alike=True, **_CLASSES),
}

# These are float32 numbers, and so are their midpoints, so no choice of floats excuses a miss.
_SEVEN_DIGITS = partial(build.given, x=scaled([1, 2, 3, 4], 1, 1e6), y=[0, 0, 1, 1])

HARD: dict[Model, Recipes] = {
    "regression_tree": {"seven-digits": _SEVEN_DIGITS},
    "classification_tree": {"gini-seven-digits": partial(_SEVEN_DIGITS, criterion="gini")},
}
