"""Solving Gz = b to any precision without forming G, from floats and exact products by it.

G is FᵀF for a matrix F that is known in floats. A preconditioner T for which FT is all but
orthonormal proves that G is regular. It also turns each exact residual into a step and a bound.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError, cholesky, inv, norm, qr

from reference.exact.definite import SAFETY
from reference.exact.integers import PRECISION, UNIT_ROUNDOFF, FloatArray, IndexArray, Integers
from reference.exact.matrices import as_array, as_mat

MAX_SKEW = 1 / 4
"""Of ‖I − H‖, where H = TᵀGT. Norms of matrices are Frobenius's here."""

ERROR_FACTOR = 2
"""The error e of a solution has ‖Fe‖ and ‖T⁻¹e‖ of at most this times ‖Tᵀ·residual‖ in floats."""

LEAST_ERROR = 2.0**-450
"""Far above what that norm can lose to underflow, when the residual is not zero."""


def preconditioner(F: FloatArray) -> FloatArray | None:
    """A T with ‖I − H‖ ≤ `MAX_SKEW`, if each entry of F is off by at most 4u of itself.

    Cholesky's method serves up to a condition number of about 10⁵, and QR up to about 10¹¹.
    """
    gram, identity = F.T @ F, np.eye(F.shape[1])
    with suppress(LinAlgError):
        T = np.asarray(inv(cholesky(gram).T), dtype=np.float64)
        condition = np.sqrt(gram.trace()) * norm(T)
        if is_close(float(norm(identity - T.T @ gram @ T)), condition**2, *F.shape):
            return T
    with suppress(LinAlgError):
        Q = F @ (T := np.asarray(inv(qr(F, mode="r")), dtype=np.float64))
        growth = np.sqrt(gram.trace()) * norm(T) + len(T)
        if is_close(float(norm(identity - Q.T @ Q)), growth, *F.shape):
            return T
    return None


def is_close(skew: float, growth: float, rows: int, columns: int) -> bool:
    """Whether the true ‖I − H‖ is small, given its value in floats.

    With κ = ‖F‖‖T‖, the roundings in Tᵀ(FᵀF)T come to (rows + 2·columns + 8)·u·κ². Those in FT
    come to only (columns + 4)·u·κ, and its square adds rows·u for each column.
    """
    return skew + SAFETY * (rows + 2 * columns + 8) * UNIT_ROUNDOFF * growth <= MAX_SKEW


@dataclass(frozen=True, eq=False)
class System:
    """Equations Gz = b, with a column of b for each target, and results c − Oz that are wanted."""

    F: FloatArray
    start: Integers
    """b above c. Entries are Python's integers or FLINT's rationals."""
    times: Callable[[Integers], Integers]
    """Gz above Oz, exactly, for a z of at most 53 bits."""

    def constrained(self, unknowns: IndexArray, P: Integers) -> "System":
        """The system with further rows P of F, which bear on only some unknowns, and leave b.

        If G is singular, this picks the solution for which Pz = 0.
        """
        rows, exact = np.zeros((len(P), self.F.shape[1])), as_mat(P, None)
        rows[:, unknowns] = P.astype(np.float64)

        def times(step: Integers) -> Integers:
            sums = self.times(step)
            sums[unknowns] += as_array(exact.T @ (exact @ as_mat(step[unknowns], None)))
            return sums

        return System(np.vstack([self.F, rows]), self.start, times)

    def refined(self, T: FloatArray, bits: int) -> tuple[Integers, FloatArray, int]:
        """The results times 2**shift, each target's bound on ‖Fe‖ on that scale, and the shift.

        The bound ends about so many `bits` below the solution's own ‖Fz‖.
        """
        state, shift, goal = self.start, 0, None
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
            change = self.times(np.ldexp(step, more).astype(np.int64))
            state = state * 2**more - change if more >= 0 else state - change * 2**-more
            shift += max(more, 0)
