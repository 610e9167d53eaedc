"""Fits that come straight from rows of floats, against `plain`: several targets, and wide tables.

The exact sums would hide any fault that made this route give up, so no case may turn to them. The
limit on terms is lowered until a table of a few columns has too many for its sums.
"""

from collections.abc import Mapping
from fractions import Fraction
from random import Random

import numpy as np

from derivations.differential.cases import FIRST_BALLS, Case, Figures, Model, Near
from derivations.differential.columns import rows_of
from reference.data.columns import Floats
from reference.data.inputs import as_table
from reference.linear.engine.kept_rows import KeptRows
from reference.linear.targets import fit_targets, predict_targets
from reference.plain.options.inference import r_squared
from reference.plain.options.least_squares import least_squares

_TOO_WIDE = {f"linear.{m}.MAX_TERMS": 5 for m in ("fit", "engine.kept_rows", "engine.row_solution")}

_SHAPES: list[tuple[str, Mapping[str, object], Fraction | int | None]] = [
    *(("tall", FIRST_BALLS, share) for share in (None, 1, Fraction(1, 2))),
    *(("wide", {}, share) for share in (None, 1)),
    *(("wide", _TOO_WIDE, share) for share in (None, 1, Fraction(1, 2), Fraction(1, 3))),
]
"""Each with its routes, and the share of the first line in a line that mixes two."""


def floats(random: Random) -> Case:
    """A line may repeat another, or mix two: exactly, or but for rounding.

    The lines are the columns of a tall table, and the rows of a wide one.
    """
    (shape, routes, share), unit = random.choice(_SHAPES), Fraction(1, random.choice([1, 2**20]))
    lines = [[random.randrange(-(2**27), 2**27) * unit for _ in range(7)] for _ in range(4)]
    if share:
        lines[2] = [share * a + (1 - share) * b for a, b in zip(*lines[:2], strict=True)]
    X = rows_of(lines) if shape == "tall" else lines
    slow = ["prediction.LinearForm.in_balls"] * (shape == "tall" or not share)
    return Case(
        X,
        [[random.gauss() for _ in X] for _ in range(2)],
        {
            "weights": random.choice([None, [random.uniform(0.1, 9) for _ in X]]),
            "intercept": random.random() < 0.6,
            "ridge": random.choice([0, 0, 0, 2**50 * unit**2]),
        },
        needless=[f"linear.engine.{name}" for name in ("row_solution.settled_words", *slow)],
        routes={"linear.engine.row_systems.FEW_COLUMNS": random.choice([0, 12]), **routes},
    )


def figures(random: Random, case: Case) -> Figures:
    """`plain` has the table as it was before its rounding, which moves the fit by a little."""
    X, (w, first, ridge) = np.array(case.X, dtype=float), case.options.values()
    targets = [Floats(np.array(y)) for y in case.y]
    *_, fit = fits = fit_targets(as_table(X), targets, w and Floats(np.array(w)), first, ridge)
    plain = least_squares(case.X, case.y[-1], w, first, exact_rank=True, ridge=ridge)
    assert isinstance(fit.source, KeptRows), "the fit needs the exact sums"
    for name, found, expected in [
        ("β", [fit.intercept] * first + [*fit.coef], plain.coef),
        ("the predictions", predict_targets(fits, as_table(X))[:, -1], plain.fitted),
        ("the RSS", fit.source.residual_ss(), plain.rss),
        ("R²", fit.source.r_squared(), r_squared(plain)),
    ]:
        yield name, found, expected if X.tolist() == case.X else Near(expected, 1e-6)
    if not ridge:  # A ridge takes every digit as meant.
        yield "the rank", fit.rank, plain.rank
        yield (
            "which of the rows, and a new one, break a dependence",
            fit._outside(fit._new_rows(np.vstack([X, [random.gauss() * x for x in X[0]]]))),
            [False] * len(X) + [plain.rank < len(plain.coef)],
        )


MODEL = Model([floats], {}, {}, figures)
