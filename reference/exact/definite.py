"""Solving with a positive definite matrix of integers, in time quadratic in its size."""

import numpy as np
from flint import arb, arb_mat, fmpq, fmpz_mat

from reference.exact.integers import FloatArray, Integers
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, as_array, integer_matrix
from reference.exact.reals import Precision
from reference.exact.refinement import SAFETY, Preconditioner, by_cholesky

_ELIMINATION_SIZE = 24
"""Up to so many unknowns for each right side, elimination in balls is as fast."""

_GOAL_SHARE = 5 / 8
"""Of the working precision, to which a solution is refined. Elimination loses as much."""

_GUARD_BITS = 64
_FLOAT_RANGE_BITS = 1_000


def scales(squares: Integers) -> list[int]:
    """For each diagonal entry, the h for which 2⁻²ʰ brings it between ½ and 2."""
    return [square.bit_length() // 2 for square in squares]


def scaled_floats(entries: Integers, rows: list[int], columns: list[int]) -> FloatArray:
    """Each entry over 2 to the scales of its row and column, to within u of itself or 2⁻⁶⁴."""
    shifts = np.add.outer(np.array(rows, dtype=np.int64), np.array(columns, dtype=np.int64))
    if shifts.max(initial=0) > _FLOAT_RANGE_BITS:
        entries = (entries << _GUARD_BITS) >> shifts.astype(object)
        shifts = np.full_like(shifts, _GUARD_BITS)
    return np.ldexp(entries.astype(np.float64), -shifts)


class Definite:
    """A symmetric matrix M of integers, with M = SAS for a diagonal S of powers of two."""

    def __init__(self, entries: Integers) -> None:
        self.entries, self.scales = entries, scales(entries.diagonal())

    @cached_property
    def integers(self) -> fmpz_mat:
        return integer_matrix(self.entries)

    @cached_property
    def approximate(self) -> Preconditioner | None:
        """That of A, unless floats cannot show that M is regular."""
        with np.errstate(all="ignore"):
            return by_cholesky(scaled_floats(self.entries, self.scales, self.scales))

    def rough_inverse(self, i: int) -> arb:
        """A wide ball about an entry of M⁻¹'s diagonal, from the floats alone."""
        assert self.approximate is not None
        entry = arb(1, SAFETY * self.approximate.skew) * self.approximate.lengths.item(i) ** 2
        return entry * arb((1, -2 * self.scales[i]))

    def solve(self, right: Mat, bits: Precision) -> Mat:
        """M⁻¹B. Balls too wide to show that M is regular come back as NaN."""
        size, count = right.shape
        if bits is None or size <= _ELIMINATION_SIZE * count or self.approximate is None:
            return Mat.of(self.integers, bits).solve(right)
        return Mat(arb_mat([self._refined(b, self.approximate, bits) for b in as_array(right).T])).T

    @np.errstate(all="ignore")
    def _refined(self, right: Integers, inverse: Preconditioner, bits: int) -> list[arb]:
        """Balls about M⁻¹b, which is S⁻¹z for Az = S⁻¹b. That is solved for the balls' middles."""
        unscale, top = np.array([arb((1, -scale)) for scale in self.scales]), max(self.scales)
        shifts = top - np.array(self.scales, dtype=object)[:, None]
        units = np.array([[fmpq(1, 2) ** (scale + top)] for scale in self.scales])

        def times(step: Integers) -> Integers:
            return np.vstack([self.entries @ (step << shifts) * units, -step])

        if not (size := abs(balls := right * unscale).sum().abs_upper()).is_finite():
            return [arb.nan()] * len(right)
        balls /= (size := size if size > 0 else arb(1))  # within the range of floats
        start = np.array([[ball.mid().fmpq() for ball in balls] + [0] * len(balls)], dtype=object).T
        z, (error,), shift = inverse.refined(start, times, int(bits * _GOAL_SHARE))
        spread = arb(0, sum(ball.rad() for ball in balls) * inverse.norm)
        found = np.array([*map(arb, z[:, 0], (inverse.lengths * error).tolist())])
        return [*((found * arb((1, -shift)) + spread) * unscale * size)]
