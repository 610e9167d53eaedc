"""Fits that come straight from rows of floats, against `plain`: several targets, and wide tables.

The exact sums would hide any fault that made this route give up, so no case may turn to them. The
limit on terms is lowered until a table of a few columns has too many for its sums.
"""

from fractions import Fraction
from random import Random

import numpy as np

from derivations.differential.cases import FIRST_BALLS, Case, Figures, Model, Near
from derivations.differential.enclosures import of_words
from reference.data.columns import Floats
from reference.data.inputs import as_table
from reference.linear.engine.kept_rows import KeptRows
from reference.linear.targets import fit_targets, predict_targets
from reference.plain.options.inference import r_squared
from reference.plain.options.least_squares import least_squares

_MOST_TERMS = 5

_TOO_WIDE = {
    f"linear.{module}.MAX_TERMS": _MOST_TERMS
    for module in ("fit", "engine.kept_rows", "engine.row_solution")
}


def floats(random: Random) -> Case:
    """Tall, wide or too wide. A line may repeat another, or mix two: exactly, or but for rounding.

    The lines are the columns of a tall table, and the rows of a wide one.
    """
    n_lines, length, shape = random.randint(2, 4), 7, random.choice(["tall", "wide", "too wide"])
    unit = random.choice([Fraction(1), Fraction(1, 2**20)])
    lines = [
        [random.randrange(-(2**27), 2**27) * unit for _ in range(length)] for _ in range(n_lines)
    ]
    shares: list[Fraction | int] = [
        0,
        1,
        *[Fraction(1, 2)] * (shape != "wide"),
        *[Fraction(1, 3)] * (shape == "too wide"),
    ]
    share = random.choice(shares)
    if share:
        lines.insert(2, [share * a + (1 - share) * b for a, b in zip(*lines[:2], strict=True)])
    X = np.array(lines, dtype=object).T.tolist() if shape == "tall" else lines
    options = {
        "weights": random.choice([None, [random.uniform(0.1, 9) for _ in X]]),
        "intercept": random.random() < 0.6,
        "ridge": random.choice([0, 0, 0, 2**50 * unit**2]),
    }
    routes: dict[str, object] = {"linear.engine.row_systems.FEW_COLUMNS": random.choice([0, 12])}
    routes |= _TOO_WIDE if shape == "too wide" else {}
    y = [[random.gauss() for _ in X] for _ in range(2)]
    routes |= FIRST_BALLS if shape == "tall" else {}
    slow = ["linear.targets._moments", "linear.engine.row_solution.settled_words"]
    slow += ["linear.engine.prediction.LinearForm.in_balls"] * (shape == "tall" or not share)
    return Case(X, y, options, needless=slow, routes=routes)


def figures(random: Random, case: Case) -> Figures:
    """`plain` has the table as it was before its rounding, which moves the fit by a little."""
    X, (w, first, ridge) = np.array(case.X, dtype=float), case.options.values()
    targets, is_rounded = [Floats(np.array(y)) for y in case.y], X.tolist() != case.X
    fits = fit_targets(as_table(X), targets, w and Floats(np.array(w)), first, ridge)
    k = random.randrange(len(fits))
    fit, plain = fits[k], least_squares(case.X, case.y[k], w, first, exact_rank=True, ridge=ridge)
    assert isinstance(fit.source, KeptRows)
    rows, new = fit.source.solution, np.array([[random.gauss() * x for x in X[0]]])
    for name, found, expected in [
        ("β", [fit.intercept] * first + [*fit.coef], plain.coef),
        ("the predictions", predict_targets(fits, as_table(X))[:, k], plain.fitted),
        ("the RSS", fit.source.rss(), plain.rss),
        ("R²", fit.source.r_squared(), r_squared(plain)),
    ]:
        yield name, found, Near(expected, 1e-6) if is_rounded else expected
    if not ridge:
        outside = [False] * len(X) + [plain.rank < len(plain.coef)]
        yield "the rank", fit.rank, plain.rank
        yield "the rows that break a dependence", rows.outside_span(np.vstack([X, new])), outside
    if not is_rounded:
        yield of_words("β", rows.words[1 - first : -1, k], plain.coef)


MODEL = Model([floats], {}, {}, figures)
