"""Made-up tables that force each route through the linear engine, held to the derived gradient.

Small tables all take one route, in Python's integers. These are long, wide or extreme enough for
the digits, the float filters and the elimination of levels. The expected coefficients come from
FLINT's own solver, and count only once the derived gradient is zero at them.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product
from random import Random
from warnings import catch_warnings

import numpy as np
from flint import fmpq_mat

from derivations.checks.datasets import Dataset
from derivations.checks.linear import as_column, coefficients, require_zero
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import MatrixFormula, as_matrix, nearest_float
from reference.exact.rational import fraction
from reference.linear import Accumulator, CollinearityWarning, LinearFit, fit_linear
from reference.linear.engine.rank import PRIME

Rows = Sequence[Sequence[float | Fraction]]
Route = Callable[[MatrixFormula, Random], str]

_ROWS = 140
"""Enough for the engine to use floats."""


def on_seeded_rows(route: Route, gradient: MatrixFormula, data: Dataset) -> str:
    """A route's check. The table only seeds the rows that the route makes up."""
    return route(gradient, Random(len(data)))


def long_table(gradient: MatrixFormula, random: Random) -> str:
    """Nearly every digit is as large as a digit can be, so each block's sums come close to 2⁵³."""
    n_rows = 4_200

    def cell() -> int:
        return ((2**21 - random.randint(1, 8)) << 22) + 2**21 - random.randint(1, 8)

    rows, y = [[cell()] for _ in range(n_rows)], [cell() for _ in range(n_rows)]
    X, Y = _design(rows), _exact([[value] for value in y])
    beta = _solved(gradient, X, Y)
    _require_coefficients(fit_linear(np.array(rows), np.array(y)), beta)
    return f"{n_rows:,} rows"


def weighted_table(gradient: MatrixFormula, random: Random) -> str:
    """Weights s² give the fit of the rows times s."""
    n_rows, n_columns = 2_100, 7
    rows = [[random.gauss() for _ in range(n_columns + 1)] for _ in range(n_rows)]
    roots = np.array([random.randrange(1, 2**26) for _ in rows])
    scaled = [
        [Fraction(x) * root for x in [1, *row]]
        for root, row in zip(roots.tolist(), rows, strict=True)
    ]
    X, Y = _exact([row[:-1] for row in scaled]), _exact([row[-1:] for row in scaled])
    cells = np.array(rows)
    fit = fit_linear(cells[:, :-1], cells[:, -1], roots.astype(float) ** 2)
    _require_coefficients(fit, _solved(gradient, X, Y))
    return f"{n_rows:,} rows, {n_columns} columns"


def many_columns(gradient: MatrixFormula, random: Random) -> str:
    """Two places for every cell and a third for a few, and a system that is solved by refining."""
    n_columns = 64
    rows = [[random.randrange(-(2**30), 2**30) / 8 for _ in range(n_columns)] for _ in range(_ROWS)]
    rows[1][1] = 2.0**-20
    _require_fit(gradient, rows, [random.randrange(1_000) for _ in rows])
    return f"{_ROWS} rows, {n_columns} columns"


def more_columns_than_rows(gradient: MatrixFormula, random: Random) -> str:
    """The shortest solution is a mix of the rows. One row is repeated, with another target."""
    rows = [[random.gauss() for _ in range(12)] for _ in range(4)]
    y = [random.gauss() for _ in range(5)]
    span, X, Y = _exact(rows).transpose(), _exact([*rows, rows[0]]), _exact([[v] for v in y])
    beta = span * _solved(gradient, X * span, Y)
    require_zero(gradient(X, Y, beta))
    _require_coefficients(fit_linear([*rows, rows[0]], y, intercept=False), beta)
    return "5 rows, 12 columns"


def far_off_magnitudes(gradient: MatrixFormula, random: Random) -> str:
    """Most rows fit one grid of digits, many need another, and a few fit none."""
    sizes = [1.0] * 2 * _ROWS + [2.0**-400] * _ROWS + [2.0**300, 2.0**-1060, 2.0**-800]
    sizes.insert(2 * _ROWS + 9, 1.0)  # so that the second grid's rows are all but consecutive
    rows = [[random.gauss() * size, random.gauss() * 1e100] for size in sizes]
    _require_fit(gradient, rows, [random.gauss() for _ in rows])
    return f"{len(rows)} rows"


def many_levels(gradient: MatrixFormula, random: Random) -> str:
    n_levels = 30
    rows = [[k % n_levels, random.gauss(), random.randrange(9)] for k in range(_ROWS)]
    X = _design([[*(row[0] == level for level in range(1, n_levels)), *row[1:]] for row in rows])
    _require_fit(gradient, rows, [random.gauss() for _ in rows], X, nominal=[0])
    return f"{_ROWS} rows, {n_levels} levels"


def levels_in_chunks(gradient: MatrixFormula, random: Random) -> str:
    """Each chunk has many levels, but not all. The inverse's entries for levels are checked too."""
    levels, y = [k % 20 for k in range(40)] + [*range(5, 25)], [random.gauss() for _ in range(60)]
    rows = [[random.randrange(9), level, random.randrange(9)] for level in levels]
    X = _design([[a, *(level == k for k in range(1, 25)), b] for a, level, b in rows])
    Y = _exact([[value] for value in y])
    parts = slice(40), slice(0), slice(40, None)
    first, *others = (Accumulator(nominal=[1]).add(np.array(rows)[at], y[at]) for at in parts)
    fit, beta = sum(others, first).fit(), _solved(gradient, X, Y)
    _require_coefficients(fit, beta)
    errors = Y - X * beta
    variance = (errors.transpose() * errors)[0, 0] / (len(y) - X.ncols())
    expected = _floats((X.transpose() * X).inv() * variance)
    require_equal("the covariance", [*fit.covariance().flat], expected)
    Z = _design([[a, *(level == k for k in range(25)), b] for a, level, b in rows])
    gram, products = fit.moments.gram, Z.transpose() * Z
    for i, j in product(range(Z.ncols()), repeat=2):
        require_equal(f"the sum {i}, {j}", gram.entry(i, j), products[i, j] * gram.denominator)
    # With no intercept the first level has a column too. The span, and so each leverage, stays.
    hat = X * (X.transpose() * X).inv() * X.transpose()
    found = fit_linear(rows, y, intercept=False, nominal=[1]).influence(rows, y).leverage.tolist()
    require_equal("the leverages", found, _floats(hat)[:: len(y) + 1])
    return "60 rows, 25 levels"


def powers_and_levels(gradient: MatrixFormula, random: Random) -> str:
    """The powers are formed in digits, beside the indicators of two columns of levels."""
    rows = [[k % 4, k % 3, random.gauss()] for k in range(_ROWS)]
    X = _design(
        [
            [a == 1, a == 2, a == 3, b == 1, b == 2, *(Fraction(x) ** k for k in (1, 2, 3))]
            for a, b, x in rows
        ]
    )
    _require_fit(gradient, rows, [random.gauss() for _ in rows], X, nominal=[0, 1], degree=3)
    return f"{_ROWS} rows, degree 3"


def long_integers(gradient: MatrixFormula, random: Random) -> str:
    """Integers past 64 bits, and decimals, which no float holds."""
    rows: Rows = [
        [random.randrange(-(2**130), 2**130), Fraction(random.randrange(999), 100)]
        for _ in range(_ROWS)
    ]
    y = [random.randrange(99) for _ in rows[1:]]  # Only the last needs more than one digit.
    _require_fit(gradient, rows, [*y, random.randrange(-(2**62), 2**62)])
    return f"{_ROWS} rows"


def many_dependent_columns(gradient: MatrixFormula, random: Random) -> str:
    """Ten columns are mixes of two, so the shortest slopes are a mix of those two mixes."""
    mixes = [[1, 0], [0, 1], *([random.randint(1, 9), random.randint(-9, -1)] for _ in range(8))]
    A, B = _exact([[random.randrange(2**30) for _ in range(2)] for _ in range(12)]), _exact(mixes)
    X, Y = A * B.transpose(), _exact([[random.randrange(99)] for _ in range(12)])
    beta = B * _solved(gradient, X * B, Y)
    require_zero(gradient(X, Y, beta))
    rows, y = [[*map(int, row)] for row in X.tolist()], [*map(int, Y.entries())]
    _require_coefficients(fit_linear(rows, y, intercept=False), beta)
    return "12 rows, 10 columns of rank 2"


def unlucky_prime(gradient: MatrixFormula, random: Random) -> str:
    """The rank is first found modulo a prime. Here some columns differ only by its multiples."""
    for n_copies in (1, 3):
        x = [random.randrange(2**120) for _ in range(8)]
        rows = [[a, *(a + PRIME * random.randrange(9) for _ in range(n_copies))] for a in x]
        _require_fit(gradient, rows, [random.randrange(99) for _ in rows])
    rows = [[k % 20, 2**300 + random.randrange(9)] for k in range(_ROWS)]
    X = _design([[*(level == k for k in range(1, 20)), x] for level, x in rows])
    y = [random.randrange(99) for _ in rows]
    fit = fit_linear(rows, y, [PRIME] * _ROWS, nominal=[0])
    _require_coefficients(fit, _solved(gradient, X, _exact([[value] for value in y])))
    return "3 tables"


def coefficients_at_midpoints(gradient: MatrixFormula, random: Random) -> str:
    """Each row comes twice, with errors that cancel, so the coefficients can be chosen."""
    ties = [Fraction(2**53 + odd, 2**53) for odd in (1, 3)]
    coef = [*(tie + Fraction(side, 2**200) for tie in ties for side in (-1, 0, 1)), Fraction()]
    rows = [[random.randrange(2**30) for _ in coef[1:]] for _ in range(12)] * 2
    X, beta = _design(rows), as_column(coef)
    y = [fraction(value) + (-1 if i < 12 else 1) for i, value in enumerate((X * beta).entries())]
    require_zero(gradient(X, as_column(y), beta))
    _require_coefficients(fit_linear(rows, y), beta)
    return "24 rows, 6 columns"


def dependent_but_for_rounding(gradient: MatrixFormula, random: Random) -> str:
    """Celsius is written to ten digits beside Fahrenheit, and replaced by its projection."""
    pairs = [[random.gauss(), random.randrange(30, 100)] for _ in range(20)]
    celsius = [float(f"{(fahrenheit - 32) * 5 / 9:.10g}") for _, fahrenheit in pairs]
    y = [random.gauss() for _ in pairs]
    span = _design([row[1:] for row in pairs])
    offset, factor = _solved(gradient, span, _exact([[c] for c in celsius])).entries()
    rows = [[*pair, c] for pair, c in zip(pairs, celsius, strict=True)]
    with catch_warnings(action="ignore", category=CollinearityWarning):
        fit = fit_linear(rows, y)
    X = _design([[*pair, fraction(offset + factor * int(pair[1]))] for pair in pairs])
    slopes = fit.exact.coef
    require_zero(gradient(X, _exact([[v] for v in y]), coefficients(fit)))
    require_equal("the rank", fit.rank, 3)
    require_equal("the slope of least norm", slopes[2], slopes[1] * fraction(factor))
    return "20 rows, 3 columns"


def rounding_midpoints(gradient: MatrixFormula, random: Random) -> str:
    """Predictions that lie at, or a hair from, the midpoint of two floats.

    Two last columns steer each row there. Thirds test the bound on what the filter leaves out of
    the coefficients, and floats the bound on its own roundings.
    """
    for divisor in (1, 3):
        coef = [Fraction(random.gauss()) / divisor for _ in range(4)]
        rows = []
        for _ in range(_ROWS):
            row = [random.uniform(-1, 1) for _ in coef]
            value = sum(Fraction(x) * c for x, c in zip(row, coef, strict=True))
            hair = Fraction(random.randint(-1, 1), 2 ** random.randint(40, 70))
            close = float(value)
            gap = Fraction(close) + Fraction(math.ulp(close)) * (Fraction(1, 2) + hair) - value
            rows.append([*row, float(gap), float(gap - Fraction(float(gap)))])
        _require_predictions(gradient, [*coef, Fraction(1), Fraction(1)], rows)
    return f"{2 * _ROWS} rows"


def largest_products(gradient: MatrixFormula, random: Random) -> str:
    """Every digit and coefficient is nearly as large as can be, so their sums come close to 2⁵³."""
    coef = [Fraction(random.randrange(2_800, 2_900), 3_001) for _ in range(6)]
    rows = [[2**21 - random.randint(1, 1_000) for _ in coef] for _ in range(_ROWS)]
    _require_predictions(gradient, coef, rows)
    return f"{_ROWS} rows"


def _exact(rows: Rows) -> fmpq_mat:
    return as_matrix([[Fraction(cell) for cell in row] for row in rows])


def _design(rows: Rows) -> fmpq_mat:
    return _exact([[1, *row] for row in rows])


def _floats(column: fmpq_mat) -> list[float]:
    return [nearest_float(fraction(value)) for value in column.entries()]


def _solved(gradient: MatrixFormula, X: fmpq_mat, Y: fmpq_mat) -> fmpq_mat:
    beta = (X.transpose() * X).solve(X.transpose() * Y)
    require_zero(gradient(X, Y, beta))
    return beta


def _require_coefficients(fit: LinearFit, beta: fmpq_mat) -> None:
    found = [fit.intercept] * fit.has_intercept + fit.coef.tolist()
    require_equal("β as floats", found, _floats(beta))
    require(coefficients(fit) == beta, "the derived gradient is not zero at the exact coefficients")


def _require_fit(
    gradient: MatrixFormula,
    rows: Rows,
    y: Sequence[float],
    X: fmpq_mat | None = None,
    nominal: Sequence[int] = (),
    degree: int = 1,
) -> None:
    X, Y = _design(rows) if X is None else X, _exact([[value] for value in y])
    fit, beta = fit_linear(rows, y, degree=degree, nominal=nominal), _solved(gradient, X, Y)
    _require_coefficients(fit, beta)
    require_equal("the prediction", fit.predict(rows).tolist(), _floats(X * beta))
    require_equal("that of a few rows", fit.predict(rows[:3]).tolist(), _floats(X * beta)[:3])
    require_equal("the residual", fit.residuals(rows, y).tolist(), _floats(Y - X * beta))


def _require_predictions(gradient: MatrixFormula, coef: Sequence[Fraction], rows: Rows) -> None:
    """With X = I and no intercept, the coefficients are the targets."""
    identity = np.eye(len(coef), dtype=int).tolist()
    beta = _solved(gradient, _exact(identity), as_column(coef))
    fit = fit_linear(identity, coef, intercept=False)
    require_equal("the prediction", fit.predict(rows).tolist(), _floats(_exact(rows) * beta))
