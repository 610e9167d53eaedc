"""Drawn cases for least squares and SGD.

An ordinary design has at least twice as many rows as terms, which keeps its condition number
below 10⁵. Only `linear` gets closely correlated columns: as in the fixed cases, the other models
may be solved through the normal equations. Sums are taken one column at a time, since a matrix
product would not give the same bits on every machine.
"""

from itertools import pairwise

import numpy as np

from reference.exact.integers import FloatArray
from reference.linear.statistics.covariance import Errors
from reference.oracle.cases.plans import Dimension, Plan
from reference.oracle.protocol import Coefficients, Model, Params, Request

_SHAPES = {
    "mixed": Dimension((150,), share=2),
    "rows": Dimension((1103, 5003), share=2),
    "columns": Dimension((67, 103), share=2, delay=0.02),
    "cells": Dimension((2053,), delay=0.15),
    "predictions": Dimension((1103,), share=0.5, delay=0.25),
    "many-rows": Dimension((17_011, 66_001), delay=2),
    "many-cells": Dimension((5003,), delay=4),
}
_WIDEST = {"columns": Dimension((67, 131), share=6, delay=0.01)}

DIMENSIONS: dict[Model, dict[str, Dimension]] = {
    "linear": _SHAPES | _WIDEST | {"dependent": Dimension((19, 37), "hard", share=0.5, delay=0.01)},
    "ridge": _SHAPES | {"wide": Dimension((37, 103), delay=0.01)},
    "robust_linear": _SHAPES
    | {
        "mixed": Dimension((150,), share=4, turns=6),
        "rows": Dimension((1103, 5003), share=8, turns=6, steep=True),
        "columns": Dimension((35, 67, 103), delay=0.02, steep=True),
        "lags": Dimension((131,)),
        "clusters": Dimension((1103,)),
    },
    "streaming_linear": _SHAPES | {"batches": Dimension((263,))},
    "sgd": _SHAPES | _WIDEST | {"steps": Dimension((263, 1103, 5003), share=0.5)},
}

_ERRORS: tuple[Errors, ...] = ("cluster", "HAC", "HC3", "HC1", "HC2", "HC0")

_COARSE_FROM = 17
"""From this many columns on, values have few bits. Exact solving is then much quicker."""


def drawn(plan: Plan) -> Request:
    n, p = _shape(plan)
    intercept = plan.option("intercept", True, False, True)
    shape = "plain"
    if plan.model == "linear" and plan.dimension != "dependent" and p < _COARSE_FROM:
        shape = plan.option("shape", "plain", "correlated", "plain", "offset", "scales")
    new = plan.count("predictions", 2, 4)
    columns = _columns(plan, n + new, p, shape)
    if plan.dimension == "dependent" and n > p > 1:
        columns[plan.between(1, p - 1)] = columns[0]
    y = plan.array(n + new) * {"correlated": 1e-5}.get(shape, plan.option("noise", 1, 8, 1 / 16))
    y *= 1 + 2 * (plan.order(n + new) % 3 == 0)  # so that the kinds of standard error differ
    for column, effect in zip(columns, plan.uniform(p, -3, 3), strict=True):
        y += effect * column / (np.ptp(column) or 1)
    y += 3.0 if intercept or shape != "correlated" else 0.0
    X, weights = np.column_stack(columns).tolist(), None
    params = _params(plan, X[:n], intercept)
    if plan.model != "sgd":  # Lags and streams leave open what a row of no weight means.
        in_order = params.lags is not None or params.streams
        weights = plan.weights(n, *["zeros"] * (not in_order), "inexact")
    predict = X[:3] + X[n - 1 : n if plan.dimension == "dependent" else None]
    return Request("", plan.model, X[:n], y[:n].tolist(), weights, params, predict)


def _shape(plan: Plan) -> tuple[int, int]:
    """The rows and the columns."""
    size, dimension = plan.size, plan.dimension
    if dimension in ("wide", "dependent"):
        wide = dimension == "wide" or plan.option("wide", True, False)
        return plan.between(max(1, size // 4), size) if wide else 2 * size + 8, size
    p = plan.count("columns", 1, 15 if dimension == "mixed" else 5)
    if dimension.endswith("cells"):
        p = min(size // 3 + 1, 101 if dimension == "many-cells" else plan.option("p", 35, 18, 11))
    least = 5 * p // 2 + 10
    if dimension in ("lags", "clusters", "batches"):
        return least + plan.between(size, 3 * size), p
    stretched = dimension.endswith(("rows", "cells", "mixed"))
    return max(least, size if stretched else plan.between(least, 3 * least // 2)), p


def _columns(plan: Plan, n: int, p: int, shape: str) -> list[FloatArray]:
    columns = [plan.array(n, -0.75, 1.25) for _ in range(p)]
    if p >= _COARSE_FROM:
        return [np.round(256 * column) / 256 for column in columns]
    if shape == "correlated":
        return [columns[0], *(columns[0] + 2e-3 * column for column in columns[1:])]
    if n > 40 and plan.option("few values", False, False, True):
        columns[-1] = plan.order(n) % plan.between(2, 3)  # such as an indicator
    if shape == "scales":
        return [np.ldexp(column, plan.between(1, 9) - 4) for column in columns]
    return [column + 20 * (shape == "offset") for column in columns]


def _params(plan: Plan, X: list[list[float]], intercept: bool) -> Params:
    n, p = len(X), len(X[0])
    if plan.model == "ridge":
        least = 0.3 * p if plan.dimension == "wide" else 1e-3
        return Params(intercept, ridge=plan.option("ridge", 2.5 + least, n / 3 + least, least, 1e4))
    if plan.model == "streaming_linear":
        starts = plan.order(n - 1)[: plan.count("batches", 2, min(n, 12)) - 1].astype(int) + 1
        rows = sorted(range(n), key=X.__getitem__) if plan.option("sorted", 1, 0) else range(n)
        batches = [tuple(rows[a:b]) for a, b in pairwise([0, *sorted(starts.tolist()), n])]
        count = min(
            len(batches), plan.option("streams", len(batches) // 2 + 1, 1, len(batches), 3, 2)
        )
        ends = pairwise(len(batches) * k // count for k in range(count + 1))
        return Params(intercept, streams=tuple(tuple(batches[a:b]) for a, b in ends))
    if plan.model == "sgd":
        steps, (first, *start) = plan.count("steps", 4, 40), plan.uniform(p + 1)
        rows = [*map(int, plan.integers(steps - 1, 0, n - 1)), n - 1]
        step = plan.option("pace", 0.5, 1.0, 0.01) / (1 + p * float(np.square(X).max()))
        return Params(
            intercept, start=Coefficients(start, first * intercept), step=step, rows=tuple(rows)
        )
    if plan.model != "robust_linear":
        return Params(intercept)
    kinds = {"lags": ("HAC",), "clusters": ("cluster",)}.get(plan.dimension, _ERRORS)
    errors = plan.option("errors", *kinds)
    lags = plan.count("lags", 1, n // 2) * plan.option("lags", *[1] * 7, 0)
    clusters = _clusters(plan, n) if errors == "cluster" else None
    return Params(
        intercept, errors=errors, clusters=clusters, lags=lags if errors == "HAC" else None
    )


def _clusters(plan: Plan, n: int) -> tuple[int, ...]:
    """Clusters of unequal sizes, whose labels need not be 0, 1, … nor come in order."""
    count = plan.count("clusters", 4, n // 2)
    places = plan.order(n)
    codes = np.where(places < count, places, np.floor(count * np.square(plan.array(n))))
    if plan.option("together", False, False, True, False, True):
        codes.sort()
    step, first = plan.option("labels", (256, -512), (1, 0), (65536, 7), (1, 1), (-1, 2), (7, 1000))
    labels = plan.order(count)[codes.astype(int)] * step + first
    return tuple(labels.astype(int).tolist())
