"""Least squares against `plain`: the tables, the options, and the figures of the fit itself."""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from operator import or_
from random import Random
from typing import Any
from unittest.mock import Mock, patch

import numpy as np

from derivations.differential import statistics
from derivations.differential.cases import FIRST_BALLS, Case, Figures, Model, Near, Option, one_of
from derivations.differential.columns import EXACT, FLOATS, NUMBERS, Kinds, column, rows_of, weights
from reference.data.inputs import as_numbers, as_table
from reference.linear import Accumulator, fit_linear
from reference.linear.engine import input_rounding
from reference.linear.engine.input_rounding import table_rounding
from reference.linear.engine.rank import PRIME
from reference.linear.targets import fit_positive
from reference.plain.matrices import Matrix
from reference.plain.options.input_rounding import rounding_of
from reference.plain.options.least_squares import FullFit, least_squares

_WRITTEN: list[Callable[[float], Any]] = [
    float,
    Fraction,
    lambda x: float(np.float32(x)),
    lambda x: float(str(np.float32(x))),
    lambda x: float(f"{x:.7g}"),
    lambda x: float(f"{x:.12g}"),
    lambda x: Decimal(f"{x:.10g}"),
    lambda x: round(x, 6),
    lambda x: (x + 2**12) - 2**12,
]
"""The ways in which a computed column reaches a fit."""

_RARE: Kinds = {"rare": lambda r: r.choice([0.0] * 9 + [2.5])}
"""A row that alone is not zero in a column has a leverage of 1."""


def ordinary(random: Random) -> Case:
    """Independent columns, and more rows than terms."""
    n_rows, kinds = random.randint(8, 16), FLOATS | EXACT | _RARE
    columns = [column(random, n_rows, kinds) for _ in range(random.randint(1, 3))]
    return Case(rows_of(columns), column(random, n_rows, kinds))


def with_levels(random: Random) -> Case:
    """One or two nominal columns, anywhere among the others."""
    n_rows = random.randint(10, 18)
    numbers = [column(random, n_rows, FLOATS) for _ in range(random.randint(0, 2))]
    levels = [random.choices(range(size), k=n_rows) for size in (5, 2)[: random.randint(1, 2)]]
    columns = random.sample(numbers + levels, len(numbers + levels))
    nominal = [j for j, cells in enumerate(columns) if any(cells is one for one in levels)]
    return Case(rows_of(columns), column(random, n_rows, FLOATS), {"nominal": nominal})


def nearly_dependent(random: Random) -> Case:
    """Some columns are mixes of others, rounded, and perhaps off by about their last digit."""
    n_rows, write, noise = random.randint(6, 12), random.choice(_WRITTEN), random.choice([0, 0, 1])
    codes = [random.choices(range(3), k=n_rows)] * (random.random() < 0.3)
    columns = [[random.uniform(1, 4) for _ in range(n_rows)] for _ in range(random.randint(1, 3))]
    for _ in range(random.randint(1, 2)):
        parts = np.array([[1] * n_rows, *map(np.sin, codes), *columns])
        mix = random.choices([0, 0, 1, -2, 5 / 9], k=len(parts)) @ parts
        size = noise * 10 ** random.uniform(-15, -4)
        columns.insert(random.randint(0, len(columns)), [x + size * random.gauss() for x in mix])
    X = rows_of([[write(float(x)) for x in cells] for cells in columns] + codes)
    return Case(X, column(random, n_rows, FLOATS), {"nominal": [len(columns)] * len(codes)})


def low_rank(random: Random) -> Case:
    """Whole mixes of a few columns, often more than the rows. Some differ by the engine's prime."""
    n_rows, n_columns, rank = random.randint(2, 8), random.randint(3, 9), random.randint(1, 4)
    few = np.array([column(random, n_rows, EXACT) for _ in range(rank)], dtype=object)
    few = np.vectorize(Fraction, otypes=[object])(few)
    mixes = [random.choices([0, 1, -2, 3], k=rank) for _ in range(n_columns)]
    columns = (np.array(mixes, dtype=object) @ few).tolist()
    if random.random() < 0.4:
        columns[-1] = [x + PRIME * random.randrange(3) for x in columns[0]]
    return Case(rows_of(columns), column(random, n_rows, FLOATS), {"degree": 1})


def wide(random: Random) -> Case:
    """Floats in about as many columns as rows, or more. Columns and rows may repeat."""
    n_rows = random.randint(2, 7)
    columns = [column(random, n_rows, FLOATS) for _ in range(n_rows + random.randint(-1, 3))]
    columns += random.sample([*columns, [0.0] * n_rows, [0.1] * n_rows], random.randint(0, 2))
    rows = rows_of([[*map(float, cells)] for cells in random.sample(columns, len(columns))])
    rows += random.sample(rows, random.randint(0, 1))
    return Case(rows, column(random, len(rows), FLOATS), {"degree": 1})


def mixed(random: Random) -> Case:
    """Short floats of unlike sizes, some of which are exactly mixes of others and a constant."""
    n_rows, unit = random.randint(9, 12), random.choice([1, 1, 1 / 8])
    columns = [[random.randrange(10**k) * unit for _ in range(n_rows)] for k in (1, 2, 4)]
    for _ in range(random.randint(1, 3)):
        mix = random.choices([0, 1, -2, 3], k=len(columns) + 1) @ np.array([[1] * n_rows, *columns])
        columns.insert(random.randint(0, len(columns)), mix.tolist())
    X = rows_of([[*map(float, cells)] for cells in columns])
    return Case(X, column(random, n_rows, FLOATS), {"degree": 1})


def extreme(random: Random) -> Case:
    """Cells of any size, in a few rows, since the plain fractions are long."""
    n_rows = random.randint(1, 6)
    columns = [column(random, n_rows, NUMBERS) for _ in range(random.randint(1, 2))]
    return Case(rows_of(columns), column(random, n_rows, NUMBERS), {"degree": 1})


def at_midpoints(random: Random) -> Case:
    """Each coefficient is at, or a hair from, the midpoint of two floats. The errors cancel."""
    ties = [Fraction(2**53 + odd, 2**53) for odd in (1, 3)]
    coef = [random.choice(ties) + Fraction(random.randint(-1, 1), 2**200) for _ in range(3)]
    X = [[random.randrange(2**30), random.gauss()] for _ in range(4)]
    y = [coef[0] + a * coef[1] + Fraction(b) * coef[2] + error for error in (-1, 1) for a, b in X]
    return Case(X * 2, y, {"degree": 1, "weights": None})


def everyday(random: Random) -> Case:
    """Floats and the first balls settle all here, by the routes of small tables or of large ones.

    Plain is quick on it, as its numbers are short.
    """
    X = [[random.randrange(-9999, 10**4, 2) * unit for unit in (1 / 8, 2.0**20)] for _ in range(12)]
    w, routes = [random.randint(1, 9) / 4 for _ in X], {"linear.engine.robust.FEW_CELLS": 0.0}
    slow = [
        *("rank._modulo", "near_rank.NearRank._pivots", "prediction.LinearForm.in_balls"),
        *("row_solution.RowSolution._coef", "scores.Scorer._exact", "row_blocks.RowBlock.of"),
    ]
    if random.random() < 0.7:
        routes = {name: values[0] for name, values in ROUTES.items() if name not in _SPOILERS}
        slow.append("gram.integer_matrix")
    return Case(
        X,
        column(random, 12, {"normal": FLOATS["normal"]}),
        {"weights": random.choice([None, w]), "intercept": random.random() < 0.8},
        needless=[f"linear.engine.{name}" for name in slow],
        routes=FIRST_BALLS | routes,
    )


TABLES = [ordinary, with_levels, nearly_dependent, low_rank, ordinary, extreme, nearly_dependent]
TABLES += [with_levels, wide, at_midpoints, everyday, mixed, everyday]

OPTIONS = {
    "weights": Option(0.4, lambda r, case: weights(r, len(case.y))),
    "intercept": one_of(0.3, False),
    "degree": Option(0.3, lambda r, case: r.randint(2, 3) if len(case.X[0]) < 3 else None),
    "exact_rank": one_of(0.2, True),
    "ridge": one_of(0.1, 0.1, 3, Fraction(1, 3)),
}

ROUTES: dict[str, list[float]] = {
    "linear.engine.kept_rows.MAX_ROWS": [0, 0, 100],
    "linear.engine.row_systems.FEW_COLUMNS": [0],
    "linear.engine.row_solution.FIRST_GOAL": [20, 50],
    "exact.digit_products.BLOCK_ROWS": [3],
    "exact.digits._CACHED_CELLS": [0],
    "linear.engine.pivots.FEW_COLUMNS": [0],
    "exact.definite._ELIMINATION_SIZE": [0],
    "linear.engine.gram.MANY_COLUMNS": [1],
    "exact.products._FACTORS_AT_ONCE": [2],
    "linear.engine.blocks.FEW_ROWS": [0],
    "linear.engine.blocks.BLOCK_ROWS": [3, 7],
    "linear.engine.gram._INTEGER_ROWS": [4],
    "linear.engine.blocks._TILE": [1],
    "linear.engine.blocks._SAMPLE_ROWS": [4],
    "linear.engine.equations._LEVELS_AT_ONCE": [2],
    "linear.engine.gram._LINES_AT_ONCE": [2],
    "linear.engine.gram_matrix.FEW_LEVELS": [0],
    "linear.engine.input_rounding._BLOCK_ROWS": [4],
    "linear.engine.input_rounding._TILE_CELLS": [8],
    "linear.engine.input_rounding._FIRST_CELLS": [1],
    "linear.engine.robust.FEW_CELLS": [0],
    "linear.engine.robust.FEW_COLUMNS": [0],
    "linear.engine.robust._SPARE_BITS": [20, -20, -40, -60],
    "linear.engine.robust.MAX_LEVELS_WITH_ERRORS": [2, 300],
    "linear.engine.row_blocks._ROWS": [3],
    "linear.engine.row_blocks.WORD_CELLS": [0],
    "linear.engine.row_blocks.LEAST_WORD_ROWS": [3, 256],
    "exact.double_word.LOST": [2.0**-54, 1.0],
    "linear.engine.scores.BLOCK_ROWS": [3, 5],
    "linear.statistics.covariance.MANY_TERMS": [1],
    "exact.balanced.GOAL_BITS": [60, 116],
    "linear.engine.solution._FEW_LEVEL_WEIGHTS": [0],
    "linear.engine.row_solution._FEW_UNKNOWNS": [0],
}

_SPOILERS = {
    "linear.engine.row_solution.FIRST_GOAL",
    "exact.double_word.LOST",
    "exact.balanced.GOAL_BITS",
}
"""These are moved so that a first attempt fails."""


def figures(random: Random, case: Case) -> Figures:
    """A table of floats reaches the engine as an array, which it reads in its own way."""
    options = dict(case.options)
    w, y = options.pop("weights", None), case.y
    X: Any = np.array(case.X) if {type(x) for row in case.X for x in row} == {float} else case.X
    fit, plain = fit_linear(X, y, weights=w, **options), least_squares(case.X, y, w, **options)
    first, names = fit.has_intercept, ["(Intercept)"] * fit.has_intercept + [*fit.terms]
    yield "β", [fit.intercept] * first + [*fit.coef], plain.coef
    yield "the exact β", [fit.exact.intercept] * first + [*fit.exact.coef], plain.coef
    yield "the rank and RSS", (fit.rank, fit.rss, fit.exact.rss), (plain.rank, *[plain.rss] * 2)
    yield "the rounded terms", fit.rounded_terms, [names[j] for j in plain.rounded_columns]

    yield from _of_positive_slopes(random) if random.random() < 0.4 and not case.needless else ()
    yield from _of_rounding(random)
    yield from _at_the_limit(random) if random.random() < 0.15 and not case.needless else ()
    halves = [slice(start, None, 2) for start in (1, 0)]
    odd, even = (Accumulator(**options).add(X[at], y[at], weights=w and w[at]) for at in halves)
    yield "the fit in chunks", (odd + even).fit(), fit

    kept = [i for i in range(len(y)) if w is None or w[i]]
    used = Case([case.X[i] for i in kept], [y[i] for i in kept], options, needless=case.needless)
    yield "the predictions", fit.predict(used.X), plain.fitted
    yield "the residuals", fit.residuals(used.X, used.y), plain.residuals
    if len(fit.terms) == len(case.X[0]) and not (options.get("nominal") or case.needless):
        rows = [_near_a_tie(random, plain, first) for _ in range(8)]
        yield "new predictions", fit.predict([row[first:] for row in rows]), plain.predict(rows)
    if fit.condition < 1e50 and plain.rank and not fit.ridge:
        # Any basis will do. Of two nominal columns, the engine keeps all levels of the wider one.
        basis = fit._solution.basis if len(options.get("nominal", ())) > 1 else plain.basis
        yield "the condition number", fit.condition, Near(_condition(plain, basis), 1e-3)
    if not fit.ridge:
        yield (
            "the estimable terms",
            {*names} - {*fit.inestimable},
            {names[j] for j in plain.estimable},
        )
        used.options["weights"] = w and [w[i] for i in kept]
        yield from statistics.figures(random, used, fit, plain)


def _of_rounding(random: Random) -> Figures:
    """The first cells of a column set its record of rounding, and one late cell may change it."""
    columns = []
    for usual, late in (random.choices(_WRITTEN, k=2) for _ in range(6)):
        size = random.choice([1e-15, 1e-3, 1, 1, -100, 1e5, 1e9, 2e14, 1e20])
        cells = [usual(random.uniform(1, 9.9) * size) for _ in range(12)]
        cells[random.randint(5, 11)] = random.choice([usual, late])(random.uniform(1, 99) * size)
        columns.append([*map(float, cells)])
    plain = [reduce(or_, map(rounding_of, cells)) for cells in columns]
    yield f"the rounding of {columns}", [*table_rounding(as_table(np.array(columns).T))], plain

    write, by_cell = random.choice(_WRITTEN), Mock(wraps=rounding_of)
    long = [write(random.uniform(1, 9.9)) for _ in range(120)]
    with patch.multiple(input_rounding, rounding_of=by_cell, _BLOCK_ROWS=len(long)):
        (record,) = table_rounding(as_table(rows_of([long])))
    yield (
        f"the rounding of {long}, and whether few cells were read one by one",
        (record, by_cell.call_count < 80),
        (reduce(or_, map(rounding_of, long)), True),
    )


def _at_the_limit(random: Random) -> Figures:
    """A bisection for the most noise that rounding explains. A wrong allowance would move it."""
    write, degree, first = random.choice(_WRITTEN[2:]), random.randint(1, 2), random.random() < 0.7
    x, z, noise, y = np.array([[random.uniform(1, 4) for _ in range(7)] for _ in range(4)])
    mix, exponent = x**degree * random.choice([0.3, 7]) + z * (degree == 1), -9.0
    for halvings in range(8):
        columns = [x, *[z] * (degree == 1), mix + noise * 10**exponent]
        X = rows_of([[*map(write, cells.tolist())] for cells in columns])
        fit, plain = (
            fit_linear(X, y, intercept=first, degree=degree),
            least_squares(X, [*y], None, first, degree),
        )
        yield f"the slopes of {X}", (fit.rank, fit.coef), (plain.rank, plain.coef[first:])
        exponent += (4 if plain.rank < len(plain.coef) else -4) / 2**halvings


def _of_positive_slopes(random: Random) -> Figures:
    """The loss is convex. So a fit is best if no slope is negative, and none gains by rising."""
    shared = [random.randrange(30) for _ in range(8)]
    *columns, y = ([base + random.randrange(9) for base in shared] for _ in range(6))
    guess = {*random.sample(range(5), random.randrange(5))}
    table, w = as_table(np.array(columns, dtype=float).T), [random.randint(1, 4) for _ in y]
    fitted = partial(fit_positive, table, as_numbers(y, "y", 8), as_numbers(w, "w", 8), True)
    fit, held = fitted(guess)
    for j in range(5):  # Each of these guesses is all but right.
        yield "the slopes that are held at zero", fitted(held ^ {j})[0].coef, fit.coef
    plain = least_squares(
        rows_of([[x * (j not in held) for x in c] for j, c in enumerate(columns)]), y, w
    )
    is_best = min(plain.coef[1:]) >= 0 >= max(np.array(columns) * w @ np.array(plain.residuals))
    yield (
        "the positive slopes, and whether they are best",
        (fit.coef, True),
        (plain.coef[1:], is_best),
    )


def _near_a_tie(random: Random, plain: FullFit, intercept: bool) -> list[float]:
    """A new row, whose last cell takes its prediction all but to the midpoint of two floats."""
    row = [1.0] * intercept + [random.gauss() for _ in plain.coef[intercept:-1]]
    (value,), slope = plain.predict([[*row, 0]]), plain.coef[-1]
    if not (abs(value) < 1e100 and abs(slope) > 1e-100):
        return [*row, 1.0]
    hair = Fraction(random.randint(-1, 1), 2 ** random.randint(10, 50))
    tie = Fraction(float(value)) + Fraction(math.ulp(value)) * (Fraction(1, 2) + hair)
    return [*row, float((tie - value) / slope)]


def _condition(plain: FullFit, basis: list[int]) -> float:
    """That of the weighted, independent columns at unit length: √(‖G‖‖G⁻¹‖) for their cosines G."""
    X = np.array(plain.rows, dtype=object)[:, basis]
    gram = X.T * plain.weights @ X
    inverse, squares = np.array(Matrix(gram).inverse().rows), np.outer(*[gram.diagonal()] * 2)
    norms = [
        np.linalg.norm(np.where(G < 0, -1, 1) * (G**2 * scale).astype(float) ** 0.5, 2)
        for G, scale in [(gram, 1 / squares), (inverse, squares)]
    ]
    return math.sqrt(math.prod(norms))


MODEL = Model(TABLES, OPTIONS, ROUTES, figures)
