"""Solving Gz = b to any precision, from floats and from exact products by G.

G is FᵀF, and either G or F is known in floats. A preconditioner T for which FT is all but
orthonormal proves that G is regular. It also turns each exact residual into a step and a bound.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError, cholesky, inv, norm, qr

from reference.exact.integers import PRECISION, UNIT_ROUNDOFF, FloatArray, Integers
from reference.exact.lazy import cached_property

SAFETY = 2
"""Covers 1/(1 − MAX_SKEW), terms of second order, underflow, and the rounding of the bounds."""

MAX_SKEW = 1 / 4
"""Of ‖I − H‖, where H = TᵀGT. Norms of matrices are Frobenius's here."""

ERROR_FACTOR = 2
"""The error e of a solution has ‖Fe‖ and ‖T⁻¹e‖ of at most this times ‖Tᵀ·residual‖ in floats."""

LEAST_ERROR = 2.0**-450
"""Far above what that norm can lose to underflow, when the residual is not zero."""


@dataclass(frozen=True, eq=False)
class Preconditioner:
    """T, and a `skew` of at least ‖I − H‖. So G⁻¹ = TH⁻¹Tᵀ is close to TTᵀ."""

    T: FloatArray
    skew: float

    @cached_property
    def lengths(self) -> FloatArray:
        """Of T's rows. Their squares are G⁻¹'s diagonal, but for a share of `SAFETY`·skew."""
        return np.asarray(norm(self.T, axis=1))

    @cached_property
    def norm(self) -> float:
        """At least the largest eigenvalue of G⁻¹."""
        return SAFETY * float(abs(self.T @ self.T.T).sum(axis=1).max(initial=0))

    def refined(
        self, start: Integers, times: Callable[[Integers], Integers], bits: int
    ) -> tuple[Integers, FloatArray, int]:
        """The results c − Oz for each column of b, by iterative refinement.

        `start` has b above c, as Python's integers or FLINT's rationals. `times` gives Gz above Oz,
        exactly, for a z of at most 53 bits. This returns the results times 2**shift, each column's
        bound on ‖Fe‖ on that scale, and the shift. The bound is about so many `bits` below ‖Fz‖.
        """
        T, state, shift, goal = self.T, start, 0, None
        while True:
            image = T.T @ (residual := state[: len(T)]).astype(np.float64)
            error = ERROR_FACTOR * norm(image, axis=0)
            error[(error < LEAST_ERROR) & (residual != 0).any(axis=0)] = 2 * LEAST_ERROR
            size = np.log2(error) - shift
            goal = size - bits if goal is None else goal
            if (size <= goal).all():
                return state[len(T) :], error, shift
            step = T @ image
            more = PRECISION - 1 - int(np.frexp(abs(step).max())[1])
            change = times(np.ldexp(step, more).astype(np.int64))
            state = state * 2**more - change if more >= 0 else state - change * 2**-more
            shift += max(more, 0)


def by_cholesky(gram: FloatArray, rows: int = 1) -> Preconditioner | None:
    """From G in floats, added up over so many rows. It serves F to a condition of about 10⁵."""
    with suppress(LinAlgError):
        T = np.asarray(inv(cholesky(gram).T), dtype=np.float64)
        return _accepted(T, T.T @ gram @ T, gram.trace() * norm(T) ** 2, rows)
    return None


def by_qr(F: FloatArray) -> Preconditioner | None:
    """This is slower, and serves up to about 10¹¹."""
    with suppress(LinAlgError):
        Q = F @ (T := np.asarray(inv(qr(F, mode="r")), dtype=np.float64))
        return _accepted(T, Q.T @ Q, float(norm(F) * norm(T)) + len(T), len(F))
    return None


def preconditioner(F: FloatArray) -> Preconditioner | None:
    """One for any matrix from which each entry of F is off by at most 4u of itself."""
    return by_cholesky(F.T @ F, len(F)) or by_qr(F)


def _accepted(T: FloatArray, H: FloatArray, growth: float, rows: int) -> Preconditioner | None:
    skew = true_skew(float(norm(np.eye(len(H)) - H)), growth, rows, len(H))
    return Preconditioner(T, skew) if skew <= MAX_SKEW else None


def true_skew(skew: float, growth: float, rows: int, columns: int) -> float:
    """A bound on ‖I − H‖, given its value in floats.

    With κ = ‖F‖‖T‖, the roundings in Tᵀ(FᵀF)T come to (rows + 2·columns + 8)·u·κ². Those in FT
    come to only (columns + 4)·u·κ, and its square adds rows·u for each column.
    """
    return skew + SAFETY * (rows + 2 * columns + 8) * UNIT_ROUNDOFF * growth
