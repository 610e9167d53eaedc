"""A least-squares problem, and its exact answer.

A = √W·[1 X] is the design, b = √W·y the target, β the exact solution and r its residual. A ridge
λ adds the row √λ·eⱼ to A for each slope j, with the target 0.
"""

import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat

from reference.exact.integers import FloatArray, over_power_of_two
from reference.exact.lazy import cached_property
from reference.exact.rational import rational
from reference.formulas.impurity import squared_error
from reference.linear import fit_linear
from reference.oracle.judges.linear.frames import Frame, frames
from reference.oracle.judges.vectors import dot, product
from reference.oracle.protocol import Request
from reference.plain.options.least_squares import least_squares

PLAIN_WORK = 2000
"""The plain definition gives the truth while rows times terms squared are no more than this."""


@dataclass(frozen=True)
class Problem:
    """Minimise Σw(y − β·x)² + λ‖slopes‖², over rows of positive weight."""

    X: tuple[tuple[float, ...], ...]
    y: tuple[float, ...]
    weights: tuple[float, ...]
    intercept: bool
    ridge: float = 0.0

    @staticmethod
    def of(request: Request) -> "Problem":
        weights = request.weights or [1.0] * len(request.y)
        rows = zip(map(tuple, request.X), request.y, weights, strict=True)
        X, y, kept = zip(*(row for row in rows if row[2]), strict=True)
        return Problem(X, y, kept, request.params.intercept, request.params.ridge)

    @property
    def design(self) -> FloatArray:
        """[1 X], without weights."""
        return np.column_stack([*[np.ones(len(self.y))] * self.intercept, self.X])

    @property
    def small(self) -> bool:
        return len(self.y) * (len(self.X[0]) + 1) ** 2 <= PLAIN_WORK


@dataclass(frozen=True)
class Solution:
    """The exact answer, and the sums that it comes from."""

    problem: Problem
    coef: list[fmpq]
    gram: list[list[fmpq]]  # AᵀA
    moment: list[fmpq]  # Aᵀb
    squares: fmpq  # ‖b‖²
    spread: fmpq  # Σw(y − ȳ)²
    rank: int
    spans_constant: bool

    @property
    def full_rank(self) -> bool:
        return self.rank == len(self.coef)

    @cached_property
    def loss(self) -> fmpq:
        """‖r‖², which includes a ridge's penalty."""
        return self.squares - dot(self.coef, self.moment)

    @property
    def rss(self) -> fmpq:
        slopes = self.coef[self.problem.intercept :]
        return self.loss - rational(self.problem.ridge) * dot(slopes, slopes)

    @property
    def tss(self) -> fmpq:
        """The loss of predicting the mean, or zero if there is no intercept."""
        return self.spread if self.problem.intercept else self.squares

    @cached_property
    def frames(self) -> dict[str, Frame]:
        return frames(self.gram, self.rank, self.problem.intercept)

    def squared_length(self, vector: list[fmpq]) -> fmpq:
        """‖Av‖². For v = β̃ − β it is what β̃ loses beyond the least loss."""
        return dot(vector, product(self.gram, vector))


def solve(problem: Problem) -> Solution:
    """Small problems are remembered, since hints and shrinking ask for each several times."""
    return _remembered(problem) if len(problem.y) <= 1000 else _solved(problem)


def _solved(problem: Problem) -> Solution:
    first = int(not problem.intercept)
    Z = np.column_stack([np.ones(len(problem.y)), problem.X, problem.y])
    *sums, (total, *_, squares) = _cross_products(Z, np.array(problem.weights))
    for j in range(1, len(sums)):
        sums[j][j] += rational(problem.ridge)
    gram = [row[first:-1] for row in sums[first:]]
    rank = fmpq_mat(gram).rank()
    return Solution(
        problem=problem,
        coef=_coefficients(problem),
        gram=gram,
        moment=[row[-1] for row in sums[first:]],
        squares=squares,
        spread=squared_error(squares, total, sums[0][0]),
        rank=rank,
        spans_constant=not first or fmpq_mat([row[:-1] for row in sums]).rank() == rank,
    )


_remembered = lru_cache(maxsize=256)(_solved)


def _coefficients(problem: Problem) -> list[fmpq]:
    """Every bit of the input counts, so a column that is nearly dependent is independent."""
    X, y, w, intercept = problem.X, problem.y, problem.weights, problem.intercept
    if problem.small:
        coef = least_squares(X, y, w, intercept, exact_rank=True, ridge=problem.ridge).coef
        return [*map(rational, coef)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
        fit = fit_linear(np.array(X), y, w, intercept, exact_rank=True, ridge=problem.ridge)
    return [*map(rational, [*[fit.exact.intercept] * intercept, *fit.exact.coef])]


def _cross_products(Z: FloatArray, weights: FloatArray) -> list[list[fmpq]]:
    """ZᵀWZ, exactly."""
    columns, scales = zip(*map(over_power_of_two, Z.T), strict=True)
    factors, divisor = over_power_of_two(weights)
    plain = np.array([column.astype(object) for column in columns])
    sums = fmpz_mat(plain.tolist()) * fmpz_mat((plain * factors.astype(object)).T.tolist())
    return [
        [fmpq(sums[i, j], a * b * divisor) for j, b in enumerate(scales)]
        for i, a in enumerate(scales)
    ]
