"""The epochs of scikit-learn's SGD, in which each step has a size of its own, taken in blocks."""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy.linalg.blas import dtrsv
from sklearn import linear_model
from sklearn.utils import check_random_state

from reference.exact.integers import FloatArray
from reference.linear.stochastic.steps import take_steps

KEPT_STEPS = 4096
"""The stopping rule needs β before each step, and so many of them are kept at a time."""

BLOCK_STEPS = 64
"""A longer block saves Python's time, but its matrix costs its length for each row."""

_LEAST_SHARE = 1e-100
"""Where the penalty leaves less of a coefficient than this, dividing by that share is unsafe."""

_LEAST_ADAPTIVE_STEP, _ADAPTIVE_DIVISOR = 1e-6, 5
"""scikit-learn's "adaptive" divides the step at each stall, until it is this small."""


def epochs(
    rule: linear_model.SGDRegressor,
    X: FloatArray,
    y: FloatArray,
    coef: FloatArray,
    first_step: float,
) -> Iterator[tuple[FloatArray, float, bool]]:
    """At the start and after each epoch: β, the last step, and whether the stopping rule holds."""
    generator, n_rows = check_random_state(rule.random_state), len(y)
    penalties = np.full(len(coef), rule.alpha if rule.penalty else 0.0)
    penalties[: int(rule.fit_intercept)] = 0
    power = rule.power_t if rule.learning_rate == "invscaling" else 0
    eta, best, stalls = rule.eta0, math.inf, 0
    yield coef, eta / first_step**power, False
    for time in count(first_step, n_rows):
        order = generator.permutation(n_rows) if rule.shuffle else np.arange(n_rows)
        objective = 0.0
        for start in range(0, n_rows, KEPT_STEPS):
            rows = order[start : start + KEPT_STEPS]
            steps = eta / (time + start + np.arange(len(rows))) ** power
            path, errors = scheduled_steps(X.take(rows, axis=0), y[rows], coef, steps, penalties)
            # scikit-learn's stopping rule takes each row's loss just before the step on that row.
            squares, coef, step = np.einsum("ij,ij->j", path[:-1], path[:-1]), path[-1], steps[-1]
            objective += float(errors @ errors + squares @ penalties) / (2 * n_rows)
        stalls = stalls + 1 if rule.tol is not None and objective > best - rule.tol else 0
        best, stops = min(best, objective), stalls >= rule.n_iter_no_change
        if stops and rule.learning_rate == "adaptive" and eta > _LEAST_ADAPTIVE_STEP:
            eta, stalls, stops = eta / _ADAPTIVE_DIVISOR, 0, False
        yield coef, float(step), stops


def scheduled_steps(
    X: FloatArray, y: FloatArray, coef: FloatArray, steps: FloatArray, penalties: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """β at the start and after a step on each row, and the residual that each step meets.

    Up to rounding, this is `take_steps`. Let Pₜ be the share of each coefficient that the penalty
    leaves after t steps. In γ = β/Pₜ, a step is γ ← γ + rₜvₜ, with rₜ = yₜ − uₜ·γ, uₜ = Pₜxₜ and
    vₜ = αₜxₜ/Pₜ₊₁. So a block's residuals solve (I + T)r = y − Uγ, where T is the part of UVᵀ
    below its diagonal. All the columns that have a penalty must have the same one.
    """
    kept = np.cumprod(np.append(1, 1 - np.minimum(steps * penalties.max(initial=0), 1)))
    if kept[-1] < _LEAST_SHARE:
        path = np.array([coef, *take_steps(X, y, coef, range(len(y)), steps.tolist(), penalties)])
        return path, y - np.einsum("ij,ij->i", X, path[:-1])
    free, errors, scaled = np.flatnonzero(penalties == 0), y.copy(), coef.copy()
    Ut, V = np.multiply(X.T, kept[:-1], order="C"), X * (steps / kept[1:])[:, None]
    Ut[free], V[:, free] = X.T[free], X[:, free] * steps[:, None]
    for start in range(0, len(y), BLOCK_STEPS):
        rows = slice(start, start + BLOCK_STEPS)
        ut, v = Ut[:, rows].copy(), V[rows]
        errors[rows] = r = dtrsv(v.dot(ut).T, y[rows] - scaled.dot(ut), lower=True, diag=True)
        scaled += r.dot(v)
    path = np.empty((len(coef), len(y) + 1))
    path[:, 0] = coef
    np.multiply(V.T, errors, out=path[:, 1:])
    unshrunk = path.cumsum(axis=1, out=path)[free]
    path *= kept
    path[free] = unshrunk
    return path.T, errors
