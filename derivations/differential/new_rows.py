"""New rows for a fit to dependent columns: which of them break the dependence.

`plain` states no rule for this, so the truth here comes from how the rows were made.
"""

import warnings
from collections.abc import Callable
from random import Random
from typing import cast

import numpy as np

from derivations.differential.cases import Case, Figures, Model, Option, one_of
from reference.linear import fit_linear
from reference.linear.statistics.report import OutsideSpanWarning

_FITTED_ROWS = 40

_MIXES: list[tuple[Callable[[Random, int, int], float], Callable[[float], float], float, int]] = [
    (Random.randint, float, 1e-9, 1000),
    (Random.uniform, float, 1e-9, 50),
    (Random.uniform, lambda x: float(f"{x:.7g}"), 1e-4, 1),
]
"""How cells are drawn, how their mix is written, a share well past its rounding, and a far size."""


def with_a_mix(random: Random) -> Case:
    """The last column is a mix of the others. Four new rows keep to it, and their copies do not."""
    draw, write, share, far = random.choice(_MIXES)
    unit, effects = 2 ** random.randrange(6), random.choice([[0] * 4, [0, 0, 30, 50]])
    factors, X = np.array([random.choice([2, 7]), random.choice([0, -3]), 0]), []
    for i, size in enumerate([1] * _FITTED_ROWS + [1, 1, far, 2 - far]):
        cells = [draw(random, 9, 99) * size * unit for _ in factors]
        mix = cells @ factors + effects[i % 4]
        X.append([i % 4, *cells, write(mix) if i < _FITTED_ROWS else mix])
    for *row, mix in X[-4:]:
        size = (abs(np.array(row[1:])) + 99 * unit) @ abs(factors)
        X.append([*row, mix + size * share * random.choice([-1, 1])])
    y = [random.gauss() for _ in range(_FITTED_ROWS)]
    return Case(X, y, {"nominal": [0]} if any(effects) or random.random() < 0.3 else {})


OPTIONS = {
    "weights": Option(0.3, lambda r, case: [r.uniform(1, 2) for _ in case.y]),
    "intercept": one_of(0.3, False),
}

ROUTES = {"linear.engine.gram_matrix.FEW_LEVELS": [0]}


def figures(random: Random, case: Case) -> Figures:
    old, new = np.split(np.array(case.X, dtype=float), [_FITTED_ROWS])
    fit = fit_linear(old, case.y, **case.options)
    yield "the rank", fit.rank, len(fit.terms) + fit.has_intercept - 1
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit.predict(new)
    outside = [cast(OutsideSpanWarning, warning.message).rows for warning in caught]
    yield "the rows that break the dependence", outside, [range(4, 8)]


MODEL = Model([with_a_mix], OPTIONS, ROUTES, figures)
