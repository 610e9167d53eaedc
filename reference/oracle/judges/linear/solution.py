"""A least-squares problem, and its exact answer.

A = √W·[1 X] is the design, b = √W·y the target, β the exact solution and r its residual. A ridge
λ adds the row √λ·eⱼ to A for each slope j, with the target 0.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from reference.exact.lazy import cached_property
from reference.exact.rational import rational
from reference.formulas.impurity import squared_error
from reference.linear import LinearFit, fit_linear
from reference.linear.statistics.covariance import Errors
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

_LEAST_FREEDOM = 2.0**-64  # a row whose 1 − h is below this is taken to have the leverage 1


@dataclass(frozen=True)
class ErrorModel:
    """How the covariance is estimated. `clusters` has one for each row of positive weight."""

    kind: Errors
    clusters: tuple[int, ...] = ()
    lags: int = 0


class ExactSolution:
    """The minimiser of Σw(y − β·x)² + λ‖slopes‖², and the sums that it comes from.

    Only the rows of positive weight are kept.
    """

    def __init__(self, request: Request) -> None:
        weights = np.array(request.weights or [1.0] * len(request.y), float)
        self.X, self.y = (np.array(own, float)[weights > 0] for own in (request.X, request.y))
        self.weights, self.params = weights[weights > 0], request.params
        self.errors = ErrorModel(
            self.params.errors,
            tuple(compress(self.params.clusters or (), weights)),
            self.params.lags or 0,
        )
        intercept, ridge = self.params.intercept, rational(self.params.ridge)
        fit, first = self.fit(), int(not intercept)
        products = fit.moments.gram  # ZᵀWZ, for Z = [1 X y]
        numerators = products.block(*[range(products.width)] * 2).tolist()
        *sums, (total, *_, squares) = (fmpq_mat(numerators) / products.denominator).tolist()
        # Before the penalty, which makes all columns independent.
        self.spans_constant = intercept or (
            fmpq_mat([row[1:-1] for row in sums]).rank()
            == fmpq_mat([row[:-1] for row in sums]).rank()
        )
        for j in range(1, len(sums)):
            sums[j][j] += ridge
        self.gram: list[list[fmpq]] = [row[first:-1] for row in sums[first:]]  # AᵀA
        self.moment: list[fmpq] = [row[-1] for row in sums[first:]]  # Aᵀb
        self.weight: fmpq = sums[0][0]  # Σw
        self.squares: fmpq = squares  # ‖b‖²
        self.spread: fmpq = squared_error(squares, total, self.weight)  # Σw(y − ȳ)²
        self.tss = self.spread if intercept else self.squares
        """The loss of predicting the mean, or zero if there is no intercept."""
        exact = map(rational, [fit.exact.rss, *[fit.exact.intercept, *fit.exact.coef][first:]])
        self.rss, *self.coef = exact if len(self.gram) <= FEW_TERMS else map(shortened, exact)
        slopes = self.coef[intercept:]
        self.loss = self.rss + ridge * dot(slopes, slopes)
        """‖r‖², which includes a ridge's penalty."""
        self.rank = fmpq_mat(self.gram).rank()
        self.full_rank = self.rank == len(self.coef)
        self.residual_df = len(self.y) - self.rank

    def fit(self, **options: Any) -> LinearFit:
        """The library's fit. Every bit counts, so a nearly dependent column is independent."""
        options |= {"intercept": self.params.intercept, "ridge": self.params.ridge}
        weights = None if (self.weights == 1).all() else self.weights
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
            return fit_linear(self.X, self.y, weights, exact_rank=True, **options)

    @cached_property
    def frames(self) -> dict[str, Frame]:
        return frames(self.gram, self.rank, self.params.intercept)

    def leverages(self, rows: Sequence[Sequence[fmpq]]) -> list[fmpq]:
        """cᵀ(AᵀA)⁺c for each row c: its leverage, if its weight is 1."""
        return quadratic_forms(rows, self.frames["given"].inverse)

    @cached_property
    def least_freedom(self) -> float:
        """The least 1 − h over the rows' leverages h."""
        forms = self.leverages(design(self.X.tolist(), self.params.intercept))
        return float(1 - max(map(mul, map(rational, self.weights.tolist()), forms)))

    def has_variances(self, errors: ErrorModel) -> bool:
        """Whether every coefficient has a variance under this model of the errors."""
        if not (self.full_rank and self.residual_df):
            return False
        if errors.kind in ("HC2", "HC3"):
            return self.least_freedom > _LEAST_FREEDOM
        return errors.kind != "cluster" or len({*errors.clusters}) > 1

    def squared_length(self, vector: list[fmpq]) -> fmpq:
        """‖Av‖². For v = β̃ − β it is what β̃ loses beyond the least loss."""
        return dot(vector, product(self.gram, vector))


solve = lru_cache(maxsize=8)(ExactSolution)  # Hints and shrinking ask for a problem several times.
