"""The exact least-squares answer, and how far a float solver may stray from it.

A = √W·[1 X] is the design, b = √W·y the target, β the exact solution and r its residual.
docs/oracle-bounds.md derives the bounds.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from flint import arb, fmpq, fmpz_mat

from reference.exact.integers import FloatArray, over_power_of_two
from reference.exact.rational import rational
from reference.linear import fit_linear
from reference.oracle.conventions import Conventions
from reference.oracle.judges.vectors import norm
from reference.oracle.protocol import Request
from reference.oracle.verdicts import Bounds

RATIO = 30
"""How many times its first-order bound an error may be. LAPACK's tests use the same."""

DEFLATION = 100
"""LAPACK's SVD neglects entries below this many roundoffs of their neighbours.

That moves β by about as much whatever κ is, and can alone pass the ratio where κ is near 1.
"""

SHORT_SUM = 1000
"""Past this many rows the ratio grows with them, as the error of a sum taken in order can."""

_UNMEASURABLE = 1e150  # stands for any κ above 1/u, which a float64 SVD cannot resolve


@dataclass(frozen=True)
class Solution:
    """The exact answer, and the sizes that bound a float solver's error."""

    coef: list[fmpq]
    gram: list[list[fmpq]]  # AᵀA
    full_rank: bool
    largest: arb  # σ₁
    condition: arb  # κ: σ₁ over the least singular value that is not exactly zero
    target: arb  # ‖b‖
    residual: arb  # ‖r‖
    unit: arb  # the ratio times u
    deflation: arb  # what an SVD may add to ‖β̃ − β‖

    def coefficient_bounds(self, size: arb) -> Bounds:
        """On ‖β̃ − β‖ at full rank, where `size` is ‖β̃‖ or a stand-in."""
        kappa, reach = self.condition, norm(self.coef) + self.target / self.largest
        stable = self.unit * (kappa * reach + kappa**2 * self.residual / self.largest)
        stable += self.deflation
        return Bounds(stable, stable + self.unit * kappa**2 * (reach + size))

    def fitted_bounds(self, size: arb) -> Bounds:
        """On ‖Aβ̃ − Aβ‖ at any rank."""
        reach = self.largest * max(size, norm(self.coef)) + self.condition * self.target
        stable = self.unit * reach + self.largest * self.deflation
        return Bounds(stable, stable * self.condition)

    def row_bounds(self) -> Bounds:
        """On |x·β̃ − x·β|/‖x‖ for an x that the data determine."""
        if self.full_rank:
            return self.coefficient_bounds(norm(self.coef))
        stable = self.fitted_bounds(arb(0)).stable * self.condition / self.largest
        return Bounds(stable, arb("inf"))  # without a rank decision, β̃ can have any size

    def on_scaled_columns(self, vector: Sequence[fmpq]) -> arb:
        """‖Dv‖, with D the norms of A's columns."""
        return arb(sum((self.gram[j][j] * v**2 for j, v in enumerate(vector)), fmpq())).sqrt()


def solve(request: Request, conventions: Conventions) -> Solution:
    intercept = request.params.intercept
    X, y = np.array(request.X), np.array(request.y)
    weights = np.ones(len(y)) if request.weights is None else np.array(request.weights)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of collinearity
        fit = fit_linear(X, y, None if request.weights is None else weights, intercept)
    coef = [*map(rational, [*[fit.exact.intercept] * intercept, *fit.exact.coef])]
    A = np.column_stack([*[np.ones(len(y))] * intercept, X])
    *gram, (*_, squares) = _cross_products(np.column_stack([A, y]), weights)
    trace = sum((row[j] for j, row in enumerate(gram)), fmpq())
    share, condition = _singular_values(A, weights, fit.rank)
    return Solution(
        coef=coef,
        gram=[row[:-1] for row in gram],
        full_rank=fit.rank == len(coef),
        largest=arb(trace or 1).sqrt() * share,
        condition=arb(condition),
        target=arb(squares).sqrt(),
        residual=arb(rational(fit.exact.rss)).sqrt(),
        unit=conventions.roundoff * RATIO * max(1, len(y) / SHORT_SUM),
        deflation=conventions.roundoff * DEFLATION * norm(coef),
    )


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


def _singular_values(A: FloatArray, weights: FloatArray, rank: int) -> tuple[float, float]:
    """σ₁ as a share of A's Frobenius norm, and κ. Neither depends on A's scale."""
    A, roots = A[weights > 0], np.sqrt(weights[weights > 0])
    scaled = A / (np.abs(A).max() or 1) * (roots / roots.max())[:, None]
    values = np.linalg.svd(scaled, compute_uv=False)
    if not values[0]:
        return 1.0, _UNMEASURABLE
    values /= values[0]
    least = float(values[rank - 1])
    return 1 / float(np.linalg.norm(values)), 1 / least if least > 2**-53 else _UNMEASURABLE
