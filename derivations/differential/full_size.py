"""Linear fits of full size, by their own routes. No ordinary one may need a fallback in rationals.

A table of many copies of a few rows has the fit that `plain` gives to those rows. A table of many
columns would take `plain` too long, so its fit from the rows is held to that from the sums.
"""

from random import Random
from unittest.mock import patch

import numpy as np

from derivations.differential.cases import Case, Figures, Model
from derivations.differential.columns import Kinds, column, rows_of
from reference.exact.integers import FloatArray
from reference.linear import Accumulator, fit_linear
from reference.linear.engine import pivots
from reference.plain.options import sandwich
from reference.plain.options.least_squares import least_squares

_ORDINARY: Kinds = {
    "floats": lambda r: r.uniform(-1, 1) * r.random(),
    "cents": lambda r: r.randrange(10**5) / 100,
    "float32": lambda r: float(np.float32(r.random())),
    "counts": lambda r: float(r.randrange(999)),
    "offset": lambda r: 50 + r.random(),
}

_EXACT = [
    f"linear.engine.{name}"
    for name in ("rank._modulo", "scores.Scorer._exact", "row_blocks.RowBlock.of")
]


def _table(random: Random, n_rows: int, n_columns: int) -> Case:
    X = rows_of([column(random, n_rows, _ORDINARY) for _ in range(n_columns)])
    weights = random.choice([None, [random.uniform(1, 9) for _ in X]])
    options = {"weights": weights, "intercept": random.random() < 0.7}
    return Case(X, [random.uniform(-9, 9) for _ in X], options, needless=_EXACT)


def copied(random: Random) -> Case:
    return _table(random, 11, random.randint(1, 3))


def many_columns(random: Random) -> Case:
    case = _table(random, 300, random.choice([14, 30, 50, 70]))
    case.large = True
    return case


def smooth_basis(random: Random) -> Case:
    """Bumps that overlap so far that rounding explains some. Floats take the first pivots."""
    x, width = np.array([random.random() for _ in range(50)]), random.uniform(0.4, 2)
    X = 1 / (1 + ((x[:, None] - np.linspace(0, 1, pivots.FEW_COLUMNS + 4)) / width) ** 2)
    return Case(X.tolist(), (x * x).tolist())


def _of_pivots(X: FloatArray, y: list[float]) -> Figures:
    fit = fit_linear(X, y)
    with patch.object(pivots, "FEW_COLUMNS", X.size):
        in_balls = fit_linear(X, y)
    yield "the rounded terms, and those by balls alone", fit.rounded_terms, in_balls.rounded_terms


def figures(random: Random, case: Case) -> Figures:
    if not case.needless:
        yield from _of_pivots(np.array(case.X), case.y)
        return
    X, y, (w, first) = np.array(case.X), case.y, case.options.values()
    if case.large:
        fit, sums = fit_linear(X, y, w, first), Accumulator(first).add(X, y, w).fit()
        yield "β", (fit.intercept, fit.coef), (sums.intercept, sums.coef)
        yield "the predictions", fit.predict(X), sums.predict(X)
        onward = fit_linear(X, y, w, first, errors="HC1").summary()
        back = fit_linear(X[::-1], y[::-1], w and w[::-1], first, errors="HC1").summary()
        yield "F under robust errors, with the rows reversed", back.f, onward.f
        return
    copies, plain = random.choice([100, 250, 1500]), least_squares(case.X, y, w, first)
    rows = np.tile(X, (copies, 1)), y * copies, w and w * copies
    fit = fit_linear(*rows, first)
    yield "β", [fit.intercept] * first + [*fit.coef], plain.coef
    yield "the RSS, rounded and exact", (fit.rss, fit.exact.rss), [plain.rss * copies] * 2
    yield "the residuals", fit.residuals(*rows[:2])[-len(y) :], plain.residuals
    covariance = np.array(sandwich.covariance(plain, "HC0").matrix.rows) / copies
    yield "the covariance", fit_linear(*rows, first, errors="HC0").covariance(), covariance


MODEL = Model([copied, copied, many_columns, smooth_basis], {}, {}, figures)
