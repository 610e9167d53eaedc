"""Robust covariances, held to the derived sandwich with Ω written out entry by entry."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import TypedDict

from flint import fmpq_mat

from derivations.checks.datasets import Dataset
from derivations.checks.inference import Solved
from derivations.proof.errors import Inapplicable, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula, nearest_float
from reference.exact.rational import rational
from reference.linear import fit_linear
from reference.linear.statistics.covariance import Errors

_LAGS, _CLUSTER_SIZE = 2, 3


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
    X, y, weights = problem.data.X, solved.y, solved.weights
    for kind, needs in OPTIONS.items():
        fit = fit_linear(X, y, weights=weights, exact_rank=True, errors=kind, **needs(len(y)))
        rounded = [*map(nearest_float, expected(derived, solved, kind))]
        require_equal(f"the {kind} covariance", [*fit.covariance().flat], rounded)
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


def _omega(derived: Derived, solved: Solved, kind: str) -> Iterator[tuple[int, int, Fraction]]:
    """The entries of the estimate of Ω that are not zero."""
    e, n, p = solved.residuals, solved.X.nrows(), solved.X.ncols()
    if kind in derived.variances:
        for i, leverage in enumerate(solved.leverages):
            yield i, i, derived.variances[kind](e[i], leverage, n, p)
        return
    factor = derived.cluster_factor((n - 1) // _CLUSTER_SIZE + 1, n, p)
    weights, span = (
        [derived.lag_weight(lag, _LAGS) for lag in range(_LAGS + 1)],
        _CLUSTER_SIZE + _LAGS,
    )
    for i in range(n):
        for j in range(max(i - span, 0), min(i + span, n)):
            if kind == "cluster" and i // _CLUSTER_SIZE == j // _CLUSTER_SIZE:
                yield i, j, factor * e[i] * e[j]
            elif kind == "HAC" and abs(i - j) <= _LAGS:
                yield i, j, weights[abs(i - j)] * e[i] * e[j]
