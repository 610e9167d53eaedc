"""A least-squares problem, and its exact answer.

A = √W·[1 X] is the design, b = √W·y the target, β the exact solution and r its residual. A ridge
λ adds the row √λ·eⱼ to A for each slope j, with the target 0.
"""

import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from reference.exact.lazy import cached_property
from reference.exact.rational import rational
from reference.formulas.impurity import squared_error
from reference.linear import LinearFit, fit_linear
from reference.oracle.judges.linear.frames import Frame, frames
from reference.oracle.judges.vectors import (
    FEW_TERMS,
    design,
    dot,
    product,
    quadratic_forms,
    shortened,
)
from reference.oracle.protocol import Request


@dataclass(frozen=True)
class LinearProblem:
    """Minimise Σw(y − β·x)² + λ‖slopes‖², over rows of positive weight."""

    X: tuple[tuple[float, ...], ...]
    y: tuple[float, ...]
    weights: tuple[float, ...]
    intercept: bool
    ridge: float = 0.0

    @staticmethod
    def of(request: Request) -> "LinearProblem":
        weights = request.weights or [1.0] * len(request.y)
        rows = zip(map(tuple, request.X), request.y, weights, strict=True)
        X, y, kept = zip(*(row for row in rows if row[2]), strict=True)
        return LinearProblem(X, y, kept, request.params.intercept, request.params.ridge)

    def fit(self, **options: Any) -> LinearFit:
        """The library's fit. Every bit counts, so a nearly dependent column is independent."""
        X, w = np.array(self.X), np.array(self.weights)
        options |= {"intercept": self.intercept, "exact_rank": True, "ridge": self.ridge}
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
            return fit_linear(X, np.array(self.y), None if (w == 1).all() else w, **options)


@dataclass(frozen=True)
class ExactSolution:
    """The exact answer, and the sums that it comes from."""

    problem: LinearProblem
    coef: list[fmpq]
    gram: list[list[fmpq]]  # AᵀA
    moment: list[fmpq]  # Aᵀb
    squares: fmpq  # ‖b‖²
    spread: fmpq  # Σw(y − ȳ)²
    rank: int
    spans_constant: bool
    rss: fmpq

    @property
    def full_rank(self) -> bool:
        return self.rank == len(self.coef)

    @cached_property
    def loss(self) -> fmpq:
        """‖r‖², which includes a ridge's penalty."""
        slopes = self.coef[self.problem.intercept :]
        return self.rss + rational(self.problem.ridge) * dot(slopes, slopes)

    @property
    def tss(self) -> fmpq:
        """The loss of predicting the mean, or zero if there is no intercept."""
        return self.spread if self.problem.intercept else self.squares

    @cached_property
    def frames(self) -> dict[str, Frame]:
        return frames(self.gram, self.rank, self.problem.intercept)

    @cached_property
    def least_freedom(self) -> float:
        """The least 1 − h over the rows' leverages h."""
        rows, weights = design(self.problem.X, self.problem.intercept), self.problem.weights
        forms = quadratic_forms(rows, self.frames["given"].inverse)
        return float(1 - max(rational(w) * form for w, form in zip(weights, forms, strict=True)))

    def squared_length(self, vector: list[fmpq]) -> fmpq:
        """‖Av‖². For v = β̃ − β it is what β̃ loses beyond the least loss."""
        return dot(vector, product(self.gram, vector))


@lru_cache(maxsize=8)  # Hints and shrinking ask for each problem several times.
def solve(problem: LinearProblem) -> ExactSolution:
    fit, first = problem.fit(), int(not problem.intercept)
    products = fit.moments.gram  # ZᵀWZ, for Z = [1 X y]
    numerators = products.block(*[range(products.width)] * 2).tolist()
    *sums, (total, *_, squares) = (fmpq_mat(numerators) / products.denominator).tolist()
    # Before the penalty, which makes all columns independent.
    spans_constant = not first or (
        fmpq_mat([row[1:-1] for row in sums]).rank() == fmpq_mat([row[:-1] for row in sums]).rank()
    )
    for j in range(1, len(sums)):
        sums[j][j] += rational(problem.ridge)
    gram = [row[first:-1] for row in sums[first:]]
    exact = map(rational, [fit.exact.rss, *[fit.exact.intercept, *fit.exact.coef][first:]])
    rss, *coef = exact if len(gram) <= FEW_TERMS else map(shortened, exact)
    return ExactSolution(
        problem=problem,
        coef=coef,
        rss=rss,
        gram=gram,
        moment=[row[-1] for row in sums[first:]],
        squares=squares,
        spread=squared_error(squares, total, sums[0][0]),
        rank=fmpq_mat(gram).rank(),
        spans_constant=spans_constant,
    )
