"""Cases for the other criteria, priors and costs, multiway splits, missing values and pruning."""

import math
from functools import partial
from typing import Any

from msgspec.structs import replace

from reference.oracle.cases.draws import SeededDraws, scaled
from reference.oracle.cases.linear import Recipes
from reference.oracle.cases.tree_builders import (
    given,
    grown,
    nominal,
    steps,
    under,
)
from reference.oracle.protocol import Model, Request

_REGRESSIONS: Recipes = {
    "stump": partial(grown, n=24, p=2, max_depth=1),
    "one-feature": partial(grown, n=10, p=1),
    "depth-2": partial(grown, n=24, p=2, max_depth=2),
    "min-leaf": partial(grown, n=20, p=1, min_samples_leaf=4),
    "weights": partial(grown, n=16, p=2, weighting="whole", max_depth=2),
}


_COSTS = ((0.0, 1.0, 4.0), (2.0, 0.0, 1.0), (8.0, 3.0, 0.0))
_THREE = partial(grown, n=40, p=2, classes=3, max_depth=2, noise=3)
_TWO = partial(_THREE, classes=2)
_NOISY = partial(grown, n=20, p=2)


_MULTIWAY: Recipes = {
    "stump": partial(grown, n=12, p=2, max_depth=1, branches=3),
    "few-values": partial(grown, n=24, p=2, levels=5, max_depth=2, branches=3),
    "min-leaf": partial(grown, n=14, p=1, min_samples_leaf=3, weighting="whole", branches=3),
    "levels": partial(nominal, levels=5, max_depth=1, branches=3),
    "four-branches": partial(grown, n=24, p=1, levels=7, max_depth=1, branches=4),
}


def _with_missing(
    draws: SeededDraws, alike: bool = False, telling: bool = False, **options: Any
) -> Request:
    """A fifth of the cells are missing. Only training rows are predicted: others have no rule.

    If `telling`, the first feature is missing in the rows of highest target instead. If `alike`,
    the features follow the first, the last in reverse, so that they can stand in for one another.
    """
    request = grown(draws, n=30, p=3, **options)
    X, high = request.X, sorted(request.y)[-8]
    if alike:
        X = [[a, a + b / 2, c / 2 - a] for a, b, c in X]
    lost = iter(draws.codes(3 * len(X), 5))
    X = [[x if next(lost) else math.nan for x in row] for row in X]
    if telling:
        rows = zip(request.X, request.y, strict=True)
        X = [[math.nan if y >= high else row[0], *row[1:]] for row, y in rows]
    return replace(request, X=X, predict=X)


_MISSING: Recipes = {
    "stump": partial(_with_missing, max_depth=1),
    "depth-3": partial(_with_missing, max_depth=3),
    "min-leaf": partial(_with_missing, max_depth=2, min_samples_leaf=4),
}
_BEST_SIDE: Recipes = _MISSING | {
    "weights": partial(_with_missing, max_depth=2, weighting="fractional"),
    "telling-gaps": partial(_with_missing, max_depth=1, telling=True),
}


ORDINARY: dict[Model, Recipes] = {
    "absolute_error_tree": {
        **under(_REGRESSIONS, criterion="absolute_error"),
        "outlier": partial(
            steps, y=[0.0] * 4 + [5.0] * 4 + [14.0], max_depth=1, criterion="absolute_error"
        ),
        "heavy-row": partial(
            given,
            x=[0, 0, 0, 1],
            y=[1, 2, 9, 20],
            weights=[1, 1, 5, 1],
            criterion="absolute_error",
        ),
    },
    "poisson_tree": {
        **under(_REGRESSIONS, criterion="poisson", target=lambda y: float(round(3 * y * y)) + 1),
        "zeros": partial(steps, y=[0, 0, 0, 5, 4, 9, 0], max_depth=2, criterion="poisson"),
        "ratios": partial(steps, y=[1, 1, 1, 30, 30, 70, 70], max_depth=1, criterion="poisson"),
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
        "at-a-breakpoint": partial(steps, y=[0, 1, 10, 11], alpha=1 / 8),
    },
    "pruned_classification_tree": {
        "zero-alpha": partial(_THREE, alpha=0),
        "small-alpha": partial(_THREE, max_depth=None, alpha=0.02),
        "large-alpha": partial(_TWO, max_depth=4, alpha=0.04),
    },
    "multiway_regression_tree": _MULTIWAY,
    "multiway_classification_tree": under(_MULTIWAY, classes=3),
    "best_side_regression_tree": _BEST_SIDE,
    "best_side_classification_tree": under(_BEST_SIDE, classes=3),
    "surrogate_regression_tree": under(_MISSING, alike=True),
    "surrogate_classification_tree": under(_MISSING, alike=True, classes=3),
}

# These are float32 numbers, and so are their midpoints, so no choice of floats excuses a miss.
_SEVEN_DIGITS = partial(given, x=scaled([1, 2, 3, 4], 1, 1e6), y=[0, 0, 1, 1])

HARD: dict[Model, Recipes] = {
    "regression_tree": {"seven-digits": _SEVEN_DIGITS},
    "classification_tree": {"gini-seven-digits": partial(_SEVEN_DIGITS, criterion="gini")},
}
