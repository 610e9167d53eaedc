"""Robust covariances, held to the derived sandwich with Ω written out entry by entry."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product, starmap
from random import Random
from typing import TypedDict

from flint import fmpq_mat

from derivations.checks.datasets import Dataset
from derivations.checks.inference import Solved, require_interval, require_rounded
from derivations.checks.linear import as_column
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula, as_matrix, nearest_float
from reference.exact.rational import fraction, rational
from reference.linear import LinearFit, fit_linear
from reference.linear.fitting import with_errors
from reference.linear.statistics.covariance import Errors

_LAGS, _CLUSTER_SIZE, _LONG = 2, 3, 8_300

_FLOAT_ROWS = 260

_LEVELS = 301
"""So many are absorbed, and get no errors of their own."""


class _Options(TypedDict, total=False):
    clusters: list[int]
    lags: int


OPTIONS: dict[Errors, Callable[[int], _Options]] = {
    "HC0": lambda n: {},
    "HC1": lambda n: {},
    "HC2": lambda n: {},
    "HC3": lambda n: {},
    "cluster": lambda n: {"clusters": [i // _CLUSTER_SIZE for i in range(n)]},
    "HAC": lambda n: {"lags": _LAGS},
}
"""What each kind of errors needs, for so many rows."""


@dataclass(frozen=True)
class Derived:
    """The formulas of the page, with their arguments."""

    covariance: MatrixFormula  # the inverse, the meat
    variances: Mapping[str, Formula]  # a residual, its leverage, n, p
    cluster_factor: Formula  # the clusters, n, p
    lag_weight: Formula  # a lag, the most lags
    tail: Callable[[Fraction, int, int], Fraction]  # F, its degrees of freedom


def windows_give(weight: Formula) -> None:
    for rows, lags in product(range(1, 9), range(9)):
        windows = [range(start, start + lags + 1) for start in range(-lags, rows)]
        for i, j in product(range(rows), repeat=2):
            shared = Fraction(sum(i in window and j in window for window in windows), lags + 1)
            expected = weight(abs(i - j), lags) if abs(i - j) <= lags else 0
            require_equal(f"the weight of rows {i} and {j} with {lags} lags", shared, expected)


def on_table(derived: Derived, data: Dataset) -> str:
    problem, solved = Solved.sample(data)
    if 1 in solved.leverages:
        raise Inapplicable("a row has a leverage of 1")
    _compare(derived, solved, problem.data.X, [*OPTIONS])
    return problem.extent


def on_long_table(derived: Derived) -> None:
    """The first table is just too long for rationals, and the second takes more than one block."""
    random, n = Random(0), _FLOAT_ROWS
    rows: list[list[float | Fraction]] = [
        [
            random.choice([0.1, -0.7, 3]),
            Fraction(random.randint(-9, 9), 7),
            random.randrange(2) * 3**40,
        ]
        for _ in range(n)
    ]
    y = [Fraction(random.gauss()) for _ in rows]
    weights = [Fraction(random.choice([1, 0.3])) for _ in rows]
    X = as_matrix([[Fraction(cell) for cell in (1, *row)] for row in rows])
    solved = Solved(X, y, weights)
    _compare(derived, solved, rows, [*OPTIONS])
    _compare_in_chunks(derived, solved, rows)

    x, y = ([Fraction(random.randrange(9)) for _ in range(_LONG)] for _ in range(2))
    solved = Solved(as_matrix([[value] for value in x]), y, [Fraction(1)] * _LONG)
    _compare(
        derived, solved, [[int(value)] for value in x], ["HC3", "cluster", "HAC"], intercept=False
    )


def with_many_levels(derived: Derived) -> None:
    """By Frisch, Waugh and Lovell's theorem, the slope's variance is that within the levels."""
    random, n = Random(1), 2 * _LEVELS
    x, y = ([random.randrange(99) for _ in range(n)] for _ in range(2))
    dx, dy = ([Fraction(z[i] - z[i ^ 1], 2) for i in range(n)] for z in (x, y))
    within = Solved(as_column(dx), dy, [Fraction(1)] * n)
    rows = [[i // 2, x[i]] for i in range(n)]
    for kind in ("HC1", "HC3"):
        figures = zip(dx, within.residuals, within.leverages, strict=True)
        variance = derived.variances[kind]
        meat = sum(d**2 * variance(e, h + Fraction(1, 2), n, _LEVELS + 1) for d, e, h in figures)
        (slope,) = derived.covariance(within.inverse, as_matrix([[meat]]))
        fit = fit_linear(rows, y, nominal=[0], errors=kind)
        require_rounded(f"the {kind} variance", fit.covariance()[-1, -1], slope)
        wald = fraction(within.coef[0, 0]) ** 2 / slope
        require_rounded(f"the {kind} F of the slope", fit.test("x1").f, wald)
        require(math.isnan(fit.summary().f), "F is given, though the levels have no errors")


def in_tests_and_chunks(derived: Derived, data: Dataset) -> str:
    """The second fit has the same span, with the constant hidden in its first column."""
    problem, solved = Solved.sample(data)
    n, p = solved.X.nrows(), solved.X.ncols()
    entries = expected(derived, solved, "HAC")
    V = as_matrix([entries[i * p : (i + 1) * p] for i in range(p)])
    R = as_matrix([[int(i == j) for j in range(p)] for i in range(1, p)])
    if not (R * V * R.transpose()).det():
        raise Inapplicable("the robust covariance is singular")
    slopes = R * solved.coef
    f = fraction((slopes.transpose() * (R * V * R.transpose()).solve(slopes))[0, 0]) / (p - 1)
    y, weights = solved.y, solved.weights
    fit = _compare_in_chunks(
        derived, solved, [[*map(fraction, row[1:])] for row in solved.X.tolist()]
    )
    rows = [[fraction(row[0] + row[1]), *map(fraction, row[1:])] for row in solved.X.tolist()]
    hidden = fit_linear(rows, y, weights, False, exact_rank=True, errors="HAC", lags=_LAGS)
    for found in (fit.summary().f, fit.test(fit.terms).f, hidden.summary().f):
        require_rounded("the robust F", found, f)
    variance = fraction((solved.row(0).transpose() * V * solved.row(0))[0, 0])
    ends = fit.intervals([[*map(fraction, solved.row(0).entries()[1:])]])
    centre = y[0] - solved.residuals[0]

    def tail(end: Fraction) -> Fraction:
        return derived.tail((end - centre) ** 2 / variance, 1, n - p)

    if variance:
        require_interval("the first row", (ends.lower[0], ends.upper[0]), centre, tail)
    return problem.extent


def expected(derived: Derived, solved: Solved, kind: str) -> list[Fraction]:
    """The entries of the derived covariance, row by row."""
    rows, weights = solved.X.tolist(), [*map(rational, solved.weights)]
    mixed = fmpq_mat(len(rows), len(rows[0]))  # WΩWX
    for i, j, entry in _omega(derived, solved, kind):
        factor = weights[i] * rational(entry) * weights[j]
        for column, cell in enumerate(rows[j]):
            mixed[i, column] += factor * cell
    return derived.covariance(solved.inverse, solved.X.transpose() * mixed)


def _compare(
    derived: Derived, solved: Solved, X: object, kinds: list[Errors], intercept: bool = True
) -> None:
    y, weights = solved.y, solved.weights
    for kind in kinds:
        options = OPTIONS[kind](len(y))
        fit = fit_linear(X, y, weights, intercept, exact_rank=True, errors=kind, **options)
        rounded = [*map(nearest_float, expected(derived, solved, kind))]
        require_equal(f"the {kind} covariance", [*fit.covariance().flat], rounded)


def _compare_in_chunks(derived: Derived, solved: Solved, X: Sequence[object]) -> LinearFit:
    """Two chunks have one row, so that windows and clusters span several. The fit is the last."""
    y, weights, n = solved.y, solved.weights, len(X)
    parts = [*starmap(slice, pairwise([0, 1, n // 2, n // 2 + 1, n]))]
    kinds: list[Errors] = ["cluster", "HAC"]
    for kind in kinds:
        options = OPTIONS[kind](n)
        labels = options.get("clusters")
        chunks = [(X[at], y[at], weights[at], labels and labels[at]) for at in parts]
        fit = fit_linear(X, y, weights, exact_rank=True)
        fit = with_errors(fit, kind, options.get("lags"), chunks.copy)
        rounded = [*map(nearest_float, expected(derived, solved, kind))]
        require_equal(f"the {kind} covariance of chunks", [*fit.covariance().flat], rounded)
    return fit


def _omega(derived: Derived, solved: Solved, kind: str) -> Iterator[tuple[int, int, Fraction]]:
    """The entries of the estimate of Ω that are not zero."""
    e, n, p = solved.residuals, solved.X.nrows(), solved.X.ncols()
    if kind in derived.variances:
        for i, leverage in enumerate(solved.leverages):
            yield i, i, derived.variances[kind](e[i], leverage, n, p)
        return
    factor = derived.cluster_factor((n - 1) // _CLUSTER_SIZE + 1, n, p)
    weights, reach = (
        [derived.lag_weight(lag, _LAGS) for lag in range(_LAGS + 1)],
        _CLUSTER_SIZE + _LAGS,
    )
    for i in range(n):
        for j in range(max(i - reach, 0), min(i + reach, n)):
            if kind == "cluster" and i // _CLUSTER_SIZE == j // _CLUSTER_SIZE:
                yield i, j, factor * e[i] * e[j]
            elif kind == "HAC" and abs(i - j) <= _LAGS:
                yield i, j, weights[abs(i - j)] * e[i] * e[j]
