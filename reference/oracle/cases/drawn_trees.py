"""Drawn cases for trees. They keep to the rules for ordinary cases that `trees` states."""

from typing import Any

import numpy as np

from reference.exact.integers import FloatArray, Mask
from reference.oracle.cases.plans import Dimension, Plan
from reference.oracle.protocol import MODELS, Model, Params, Request, parameters


def _dimensions(model: Model) -> dict[str, Dimension]:
    kind, classifies = model.partition("_")[0], "classification" in model
    prunes = "prun" in model
    basic = kind in ("regression", "classification") and not prunes
    # The variants mostly share the basic trees' search, so their small cases come first.
    share, later = (2.5, 0.0) if basic else (1, 0.12)
    turns, steep = 3 if model == "classification_tree" else 1, kind in ("absolute", "multiway")
    found = {
        "mixed": Dimension((60 if kind == "multiway" else 150,), share=2 * share, turns=turns),
        "rows": Dimension(
            (1103, 5003) if basic else (263, 1103, 5003),
            share=share,
            delay=later / 4,
            turns=turns,
            steep=steep,
        ),
        "columns": Dimension((19, 131) if steep else (131,), share=share, delay=later, steep=steep),
        "deep": Dimension((150, 600), share=share, delay=later, steep=steep),
        "classes": Dimension(
            (11, 37) if kind in ("cost", "multiway") else (37, 263), share=share, delay=later
        ),
        "values": Dimension((19, 41)),
        "chain": Dimension((71, 140), share=0.5),
        "predictions": Dimension((5003,), share=0.5),
        "cells": Dimension((1103,), share=0.5, delay=0.03),
        "many-rows": Dimension((17_011, 66_001), delay=2),
        "many-cells": Dimension((5003,), delay=4),
        "subsets": Dimension((9, 13), steep=True),
        "levels": Dimension((13, 17, 20, 41, 263), "hard", share=2, steep=True),
        "labels": Dimension((300,), "hard"),
    }
    wanted = {
        "columns": not prunes,
        "classes": classifies and not prunes,
        "values": kind == "multiway",
        "subsets": model == "nominal_classification_tree",
        "levels": kind == "nominal",
        "labels": kind == "nominal" or model == "classification_tree",
    }
    wanted |= dict.fromkeys(("chain", "predictions", "cells", "many-rows", "many-cells"), basic)
    return {name: dimension for name, dimension in found.items() if wanted.get(name, True)}


DIMENSIONS = {
    model: _dimensions(model)
    for model in MODELS
    if "criterion" in parameters(model) and model != "missing_regression_tree"
}


def drawn(plan: Plan) -> Request:
    kind, dimension = plan.model.partition("_")[0], plan.dimension
    classes = plan.count("classes", 2, 7) * ("classification" in plan.model)
    levels = plan.size if dimension in ("levels", "subsets") else plan.between(3, 7)
    if dimension == "levels":  # Only a quantity or two classes have a quick search.
        classes = min(classes, 2)
    n, p = _shape(plan)
    nominal = _nominal(plan, p)
    counts = [
        min(levels, 5 if kind == "multiway" else n) if j in nominal else _distinct(plan, n)
        for j in range(p)
    ]
    X = np.column_stack([plan.order(n) % count for count in counts])
    if kind == "surrogate":  # Most features follow one, some in reverse, and can stand in for it.
        X += np.outer(X[:, 0] * n // counts[0], np.arange(p) % 3 - 1.0)
    y, weights = _target(plan, X, nominal, classes), plan.weights(n, *["inexact"] * (not classes))
    if dimension == "chain":  # Each split takes off one row.
        X, y, weights = X[:, :1], X[:, 0] % 2, weights and [0.75] * n
    if dimension == "labels":
        sparse = plan.order(plan.size + 8)
        X[:, nominal], y = (
            sparse[X[:, nominal].astype(int)],
            sparse[y.astype(int)] if classes else y,
        )
    ordered = [j for j in range(p) if j not in nominal]
    X[:, ordered] = (X[:, ordered] - n // 5) * plan.option("unit", 0.25, 1, 32, 2.0**-6)
    if kind in ("best", "surrogate"):
        X[_missing(plan, X, y)] = np.nan
    predict = X if nominal or kind in ("best", "surrogate") else _to_predict(plan, X)
    params = _params(plan, y, classes, nominal)
    return Request("", plan.model, X.tolist(), y.tolist(), weights, params, predict.tolist())


def _shape(plan: Plan) -> tuple[int, int]:
    """The rows and the columns."""
    size, dimension = plan.size, plan.dimension
    p = plan.count("columns", 1, 9 if dimension in ("mixed", "deep") else 3)
    p += plan.option("stand-ins", 2, 0, 6) * plan.model.startswith("surrogate")
    if dimension.endswith("cells"):
        p = 101 if dimension == "many-cells" else plan.option("p", 35, 18, 11)
    if dimension in ("classes", "levels", "subsets", "values"):
        return 20 + plan.between(2 * size, 4 * size), p
    modest = dimension in ("columns", "labels", "predictions")
    return plan.between(24, 64) if modest else max(size, 8), 1 if dimension == "chain" else p


def _nominal(plan: Plan, p: int) -> list[int]:
    kind = plan.model.partition("_")[0]
    if kind == "nominal" or (kind == "multiway" and plan.option("nominal", True, False, False)):
        several = plan.dimension not in ("levels", "subsets", "values")
        return sorted({p - 1, *map(int, plan.order(p)[: several * (plan.between(1, 3) - 1)])})
    return []


def _distinct(plan: Plan, n: int) -> int:
    """How many values an ordered feature has."""
    if plan.model.startswith("multiway"):
        return plan.count("values", 3, 4 if plan.dimension == "columns" else 9)
    some = plan.between(2, n)
    return n if plan.dimension == "chain" else plan.option("values", n, n, some, n, min(some, 6))


def _target(plan: Plan, X: FloatArray, nominal: list[int], classes: int) -> FloatArray:
    """Noise, and the effects of a few features. The strongest may stand anywhere."""
    (n, p), y = X.shape, plan.array(len(X)) * plan.option("noise", 1, 3, 0.25)
    first = plan.option("informative", p - 1, int(plan.order(p)[0]), p - 1, 0, p // 2)
    for j, effect in zip([first, *map(int, plan.order(p)[:3])], (3, -2, 1.5, 1), strict=False):
        x = X[:, j] - X[:, j].min()
        x = (
            plan.array(int(x.max()) + 1, 0, 1)[x.astype(int)]
            if j in nominal
            else x / (x.max() or 1)
        )
        y += effect * abs(x - plan.uniform(1, -0.5, 0.4)[0])
    if classes:  # of unequal sizes, with their labels in no order
        ranks = y.argsort(kind="stable").argsort() / n
        codes = np.unique(np.floor(classes * ranks * (2 + ranks) / 3), return_inverse=True)[1]
        return np.asarray(plan.order(codes.max() + 1)[codes])
    if plan.model == "poisson_tree":
        return np.asarray(np.round(y * y) + (y == y.max()))
    y -= y.min() / 2 + y.max() / 2  # Raw sums of squares are unstable far from zero.
    return np.asarray(plan.option("targets", y, y, np.round(4 * y), y * 1000, y - y.min()))


def _missing(plan: Plan, X: FloatArray, y: FloatArray) -> Mask:
    """Which cells are missing. Whether the first feature is may tell of the target."""
    lost = plan.array(X.size, 0, 1).reshape(X.shape) < plan.option("lost", 0.2, 0.05, 0.4)
    if plan.option("telling", False, True, False):
        lost[:, 0] = y > np.sort(y)[3 * len(y) // 4]
    lost[0] = False
    return lost


def _to_predict(plan: Plan, X: FloatArray) -> FloatArray:
    """Training rows, and rows whose values are taken from others or lie beyond them all."""
    count = plan.count("predictions", 8, 16)
    mixed = [column[plan.array(count, 0, len(X)).astype(int)] for column in X.T]
    seen = X[plan.order(len(X))[:48].astype(int)]
    return np.vstack([seen, X.min(axis=0) - 1, X.max(axis=0) + 1, np.column_stack(mixed)])


def _params(plan: Plan, y: FloatArray, classes: int, nominal: list[int]) -> Params:
    kind, dimension, n = plan.model.partition("_")[0], plan.dimension, len(y)
    criteria = ("gini", "entropy", "twoing")[: 2 if kind == "multiway" else 3]
    own = {"absolute": "absolute_error", "poisson": "poisson"}.get(kind, "squared_error")
    depths = {
        "mixed": (4, None, 2, 3, 6, None, 1),
        "deep": (None, 12, 7, None, 20),
        "chain": (None, None, n - 2),
    }
    limit = plan.between(2, max(2, n // (30 if dimension == "deep" else 10)))
    limits = [(1, 2), (limit, 2), (1, 3 * limit), (1, 2), (limit, 3 * limit)]
    leaf, split = plan.option("limits", *limits[:: -1 if dimension == "mixed" else 1])
    # Levels cut in the order of their means may miss the best split that a limit allows.
    if dimension == "chain" or (nominal and classes <= 2 and dimension != "labels"):
        leaf = 1
    options: dict[str, Any] = {
        "criterion": plan.option("criterion", *criteria) if classes else own,
        "max_depth": plan.option("depth", *depths.get(dimension, (3, 2, 4, 1, 3))),
        "min_samples_split": split,
        "min_samples_leaf": leaf,
        "nominal": tuple(nominal),
    }
    if kind == "multiway":
        options["branches"] = 3 if dimension == "values" else plan.option("branches", 3, 4, 3, 5)
    if kind == "pruned":
        options["alpha"] = (0.1 if classes else float(np.square(np.ptp(y))) / 50) / (
            plan.between(1, 200) + 0.3
        )
    if kind == "cost":
        count, given = int(y.max()) + 1, plan.option("costs", "both", "priors", "costs", "both")
        shares = plan.integers(count, 1, 8)
        costs = np.reshape(plan.integers(count * count, 1, 8), (count, count)) * (1 - np.eye(count))
        options["priors"] = None if given == "costs" else tuple(s / sum(shares) for s in shares)
        options["costs"] = None if given == "priors" else tuple(map(tuple, costs.tolist()))
    return Params(**options)
