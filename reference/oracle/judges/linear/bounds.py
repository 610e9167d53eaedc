"""How far a float solver may stray from the exact fit. docs/oracle-bounds.md derives the bounds.

The notation is that of `solution` and `frames`.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
from flint import arb, fmpq

from reference.oracle.judges.linear.frames import Frame
from reference.oracle.judges.linear.solution import ExactSolution
from reference.oracle.judges.vectors import difference, norm, product, quadratic_forms
from reference.oracle.verdicts import Bounds

RATIO = 30
"""How many times its first-order bound an error may be. LAPACK's tests use the same."""

DEFLATION = 100
"""LAPACK's SVD neglects entries below this many roundoffs of their neighbours.

That moves γ by about as much whatever κ is, and can alone pass the ratio where κ is near 1.
"""

SHORT_SUM = 1000
"""Past this many rows the ratio grows with them, as the error of a sum taken in order can."""

MILD = 1e5
"""Up to this condition number, a solver need neither scale nor centre its columns."""

VAGUE = 1e-3
"""An answer with this relative error is never called rounding, however wide the bound."""

KNOWN_CUTOFFS = {"given": 0.0, "scaled": 1e-7, "centred": 1e-6}
"""The default rank cut-offs of R and of scikit-learn, by the frame in which each one acts."""


class Accuracy:
    """The bounds for one problem in one precision. `found` is the answer β̃, or else β."""

    def __init__(self, solution: ExactSolution, roundoff: arb, found: list[fmpq]) -> None:
        self.solution, self.roundoff, self.found = solution, roundoff, found
        frames, scaled = solution.frames.values(), solution.frames["scaled"]
        self._sizes = {f: [norm(f.coordinates(c)) for c in (solution.coef, found)] for f in frames}
        """For each frame, ‖γ‖ and ‖γ̃‖."""
        self.unit = roundoff * RATIO * max(1, len(solution.y) / SHORT_SUM)
        """ε, the relative size of a stable solver's backward error."""
        self.target = arb(solution.squares).sqrt()
        """‖b‖."""
        self.fitted = self._widest(*(self._bound(f, arb(1), f.largest) for f in frames))
        """On ‖Aβ̃ − Aβ‖."""
        self.inverse = self._widest(*map(self._of_inverse, frames))
        """On the relative error of √(cᵀ(AᵀA)⁻¹c), for any c."""
        self.magnitude = self.target + scaled.largest * max(self._sizes[scaled])
        """‖b‖ + σ‖γ̃‖ with scaled columns: the size of the terms that cancel in the residuals."""
        self.raw_sums = self.fitted.stable * self.target + self.unit * self.magnitude**2
        """On the error of RSS taken as bᵀb − β̃ᵀAᵀb, or as bᵀb − 2β̃ᵀAᵀb + β̃ᵀAᵀAβ̃.

        The error of β̃ moves it by ‖Aβ̃ − Aβ‖·‖b‖. Rounding the sums moves it by ε(‖b‖ + σ‖γ̃‖)²,
        and does not depend on the columns' scales.
        """

    def combinations(self, rows: Sequence[Sequence[fmpq]]) -> list[Bounds]:
        """On |c·β̃ − c·β|, for each row c that the data determine."""
        deviations = [arb(abs(form)).sqrt() for form in self.solution.leverages(rows)]

        def bounds(frame: Frame) -> Iterator[Bounds]:
            lengths = (arb(form).sqrt().mid() for form in quadratic_forms(rows, frame.metric))
            return map(partial(self._bound, frame), deviations, lengths)

        return [*map(self._widest, *map(bounds, self.solution.frames.values()))]

    @property
    def well_determined(self) -> bool:
        """Whether rounding the columns leaves the fit clearly better than the mean."""
        solution, frame = self.solution, self.solution.frames["scaled"]
        error = self._bound(frame, arb(1), frame.largest).stable
        return solution.full_rank and 10 * error < arb(solution.tss - solution.loss).sqrt()

    @property
    def known_cutoffs(self) -> list[float]:
        """Those of scikit-learn, R and NumPy, in each frame."""
        size = max(len(self.found), len(self.solution.y))
        return [max(2 * float(self.roundoff) * size, cutoff) for cutoff in KNOWN_CUTOFFS.values()]

    def beyond_any_cutoff(self, rows: Sequence[Sequence[fmpq]], errors: Sequence[fmpq]) -> bool:
        """Whether some prediction c·β̃ is further off than dropping directions can make it.

        That loses no more than β̃ = 0 does, so ‖A(β̃ − β)‖ ≤ ‖b‖, and the square of a prediction's
        error is at most cᵀ(AᵀA)⁻¹c·‖b‖². Twice that error is allowed, for rounding.
        """
        pairs = zip(errors, self.solution.leverages(rows), strict=True)
        return any(error * error > 4 * form * self.solution.squares for error, form in pairs)

    def truncated(self, cutoffs: Iterable[float], by_coefficients: bool) -> bool:
        """Whether a rank cut-off τ in one of the frames explains the answer.

        It acts only if κτ ≥ 1, and leaves a gradient of at most √p·τσ‖b‖. The answer then has no
        part along the weakest direction, or has a zero for a column that this direction uses.
        """
        solution = self.solution
        gradient = product(solution.gram, difference(self.found, solution.coef))

        def explains(frame: Frame, cutoff: float) -> bool:
            if not (acts := frame.condition * cutoff >= 1) or not by_coefficients:
                return acts
            limit = math.sqrt(len(gradient)) * cutoff * frame.largest * self.target
            if norm(product(frame.change.transpose(), gradient)) > limit:
                return False
            framed, weakest = frame.coordinates(self.found), frame.weakest
            size = norm(framed) or arb(1)
            along = weakest @ np.array([float(value / size) for value in framed])
            zeros = np.array([value == 0 for value in self.found])
            return bool(abs(along) < 0.1 or (abs(weakest[zeros]) > 0.01).any())

        return any(map(explains, solution.frames.values(), cutoffs))

    def _bound(self, frame: Frame, deviation: arb, length: arb) -> Bounds:
        """On c·(β̃ − β) in this frame, where deviation² = cᵀ(AᵀA)⁺c and length = ‖Tᵀc‖."""
        sigma, kappa, sizes = frame.largest, frame.condition, self._sizes[frame]

        def linear(size: arb) -> arb:
            moved = deviation * (self.target + sigma * size) + length * kappa * self.target / sigma
            return self.unit * moved + DEFLATION * self.roundoff * length * size

        residual = self.unit * deviation * kappa * arb(self.solution.loss).sqrt()
        stable = linear(sizes[0] if self.solution.full_rank else max(sizes)) + residual
        return Bounds(stable.mid(), (stable + kappa * linear(max(sizes))).mid())

    def _of_inverse(self, frame: Frame) -> Bounds:
        stable = self.unit * frame.condition + DEFLATION * self.roundoff
        return Bounds(stable, stable * (1 + frame.condition))

    def _widest(self, given: Bounds, scaled: Bounds, centred: Bounds) -> Bounds:
        """The bounds over all frames.

        A stable solver scales or centres its columns, unless they are mild as given. What it loses
        by doing neither is unstable. The normal equations' error does not depend on the scales.
        """
        mild = self.solution.frames["given"].condition < MILD
        return Bounds(
            max(scaled.stable, centred.stable, given.stable * mild),
            max(scaled.unstable, centred.stable, given.unstable if mild else given.stable),
        )
