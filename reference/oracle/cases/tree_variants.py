"""Cases for the other criteria, priors and costs, multiway splits, missing values and pruning."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from reference.oracle.cases import tree_builders as build
from reference.oracle.cases.draws import SeededDraws, scaled
from reference.oracle.cases.linear import Recipe, variant
from reference.oracle.protocol import MODELS, Model, Request

Recipes = dict[str, Recipe]


def _as(model: Model, recipes: Recipes, **params: object) -> Recipes:
    return {name: variant(model, recipe, **params) for name, recipe in recipes.items()}


def _regressions(target: Callable[[float], float]) -> Recipes:
    grown = partial(build.grown, target=target)
    return {
        "stump": partial(grown, n=24, p=2, max_depth=1),
        "one-feature": partial(grown, n=10, p=1),
        "depth-2": partial(grown, n=24, p=2, max_depth=2),
        "min-leaf": partial(grown, n=20, p=1, min_samples_leaf=4),
        "weights": partial(grown, n=16, p=2, weighting="whole", max_depth=2),
    }


_OUTLIER = partial(build.steps, y=[0.0] * 4 + [5.0] * 4 + [14.0], max_depth=1)
_HEAVY_ROW = partial(build.given, x=[0, 0, 0, 1], y=[1, 2, 9, 20], weights=[1, 1, 5, 1])
_ZEROS = partial(build.steps, y=[0.0, 0.0, 0.0, 5.0, 4.0, 9.0, 0.0], max_depth=2)
_RATIOS = partial(build.steps, y=[1.0, 1.0, 1.0, 30.0, 30.0, 70.0, 70.0], max_depth=1)

_COSTS = ((0.0, 1.0, 4.0), (2.0, 0.0, 1.0), (8.0, 3.0, 0.0))
_CLASSES: dict[str, Any] = {"criterion": "gini", "classes": 3}
_THREE = partial(build.grown, n=40, p=2, **_CLASSES, max_depth=2, noise=3)
_TWO = partial(_THREE, classes=2)
_WITH_COSTS = partial(_as, "cost_classification_tree")
_PRUNED_REGRESSION = partial(_as, "pruned_regression_tree")
_PRUNED_CLASSES = partial(_as, "pruned_classification_tree")
_NOISY = partial(build.grown, n=20, p=2)


def _multiway(model: Model) -> Recipes:
    target = _CLASSES if "classification" in model else {}
    grown, nominal = partial(build.grown, **target), partial(build.nominal, **target)
    three: Recipes = {
        "stump": partial(grown, n=12, p=2, max_depth=1),
        "few-values": partial(grown, n=24, p=2, levels=5, max_depth=2),
        "min-leaf": partial(grown, n=14, p=1, min_samples_leaf=3, weighting="whole"),
        "levels": partial(nominal, levels=5, max_depth=1),
    }
    four: Recipes = {"four-branches": partial(grown, n=24, p=1, levels=7, max_depth=1)}
    return _as(model, three, branches=3) | _as(model, four, branches=4)


def _with_missing(draws: SeededDraws, base: Recipe, telling: bool, alike: bool) -> Request:
    """A fifth of the cells are missing. Only training rows are predicted: others have no rule.

    If `telling`, the first feature is missing in the rows of highest target instead. If `alike`,
    the features follow the first, the last in reverse, so that they can stand in for one another.
    """
    request = base(draws)
    X, high = request.X, sorted(request.y)[-8]
    if alike:
        X = [[a, a + b / 2, c / 2 - a] for a, b, c in X]
    lost = iter(draws.codes(3 * len(X), 5))
    X = [[x if next(lost) else math.nan for x in row] for row in X]
    if telling:
        rows = zip(request.X, request.y, strict=True)
        X = [[math.nan if y >= high else row[0], *row[1:]] for row, y in rows]
    return replace(request, X=X, predict=X)


def _missing(model: Model) -> Recipes:
    grown = partial(build.grown, n=30, p=3, **(_CLASSES if "classification" in model else {}))
    bases: Recipes = {
        "stump": partial(grown, max_depth=1),
        "depth-3": partial(grown, max_depth=3),
        "min-leaf": partial(grown, max_depth=2, min_samples_leaf=4),
    }
    if not (alike := model.startswith("surrogate")):
        bases["weights"] = partial(grown, max_depth=2, weighting="fractional")
        bases["telling-gaps"] = bases["stump"]
    recipes: Recipes = {
        name: partial(_with_missing, base=base, telling=name == "telling-gaps", alike=alike)
        for name, base in bases.items()
    }
    return _as(model, recipes)


ORDINARY: dict[Model, Recipes] = {
    "absolute_error_tree": _as(
        "absolute_error_tree",
        _regressions(float) | {"outlier": _OUTLIER, "heavy-row": _HEAVY_ROW},
        criterion="absolute_error",
    ),
    "poisson_tree": _as(
        "poisson_tree",
        _regressions(lambda y: float(round(3 * y * y)) + 1) | {"zeros": _ZEROS, "ratios": _RATIOS},
        criterion="poisson",
    ),
    "cost_classification_tree": {
        **_WITH_COSTS({"priors": _THREE}, priors=(0.125, 0.25, 0.625)),
        **_WITH_COSTS({"two-classes-priors": _TWO}, priors=(0.875, 0.125)),
        **_WITH_COSTS({"costs": _THREE}, costs=_COSTS),
        **_WITH_COSTS({"two-classes-costs": _TWO}, costs=((0.0, 1.0), (5.0, 0.0))),
        **_WITH_COSTS(
            {"both": _THREE, "both-weights": partial(_THREE, weighting="whole")},
            priors=(0.5, 0.375, 0.125),
            costs=_COSTS,
        ),
    },
    "pruned_regression_tree": {
        **_PRUNED_REGRESSION({"small-alpha": _NOISY}, alpha=0.02),
        **_PRUNED_REGRESSION({"large-alpha": _NOISY}, alpha=0.15),
        **_PRUNED_REGRESSION({"weights": partial(_NOISY, weighting="whole")}, alpha=0.05),
        **_PRUNED_REGRESSION(
            {"at-a-breakpoint": partial(build.steps, y=[0, 1, 10, 11])}, alpha=1 / 8
        ),
    },
    "pruned_classification_tree": {
        **_PRUNED_CLASSES({"zero-alpha": _THREE}, alpha=0),
        **_PRUNED_CLASSES({"small-alpha": partial(_THREE, max_depth=None)}, alpha=0.02),
        **_PRUNED_CLASSES({"large-alpha": partial(_TWO, max_depth=4)}, alpha=0.04),
    },
    **{model: _multiway(model) for model in MODELS if model.startswith("multiway")},
    **{model: _missing(model) for model in MODELS if model.startswith(("best_side", "surrogate"))},
}

# These are float32 numbers, and so are their midpoints, so no choice of floats excuses a miss.
_SEVEN_DIGITS = partial(build.given, x=scaled([1, 2, 3, 4], 1, 1e6), y=[0, 0, 1, 1])

HARD: dict[Model, Recipes] = {
    "regression_tree": {"seven-digits": _SEVEN_DIGITS},
    "classification_tree": {"gini-seven-digits": partial(_SEVEN_DIGITS, criterion="gini")},
}
