"""Solving with a positive definite matrix of integers, in time quadratic in its size.

One inverse in floats, once it is shown to be close, proves that the matrix is regular and bounds
the true inverse. A solution is then refined with residuals in balls, and enclosed by that bound.
"""

from dataclasses import dataclass

import numpy as np
from flint import arb, arb_mat, fmpz_mat

from reference.exact.balls import working_precision
from reference.exact.integers import PRECISION, UNIT_ROUNDOFF, FloatArray, Integers
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, integer_matrix
from reference.exact.reals import Precision

MAX_DEFECT = 2.0**-8
"""Of ‖I − RA‖. Each step of refinement gains at least so many bits."""

SAFETY = 2
"""Covers 1/(1 − MAX_DEFECT), terms of second order, underflow, and the rounding of the bounds."""

_ELIMINATION_SIZE = 24
"""Up to so many unknowns for each right side, elimination in balls is as fast."""

_GOAL_SHARE = 5 / 8
"""Of the working precision, to which a solution is refined. Elimination loses as much."""

_GUARD_BITS = 64
_FLOAT_RANGE_BITS = 1_000


@dataclass(frozen=True, eq=False)
class FloatInverse:
    """R ≈ A⁻¹ for a matrix A whose diagonal lies between ½ and 2, with proved bounds."""

    entries: FloatArray
    norm: float
    """At least ‖A⁻¹‖. All norms here are the largest sum of absolute values in a row."""
    error: float
    """At least ‖A⁻¹ − R‖."""


def float_inverse(scaled: FloatArray) -> FloatInverse | None:
    """The inverse of any A that rounds to `scaled`, unless floats cannot show that it exists.

    For side p and u = 2⁻⁵³, the product of R with the rounded A errs by at most p·u·‖R‖‖A‖, in
    any order of summation. Rounding A adds 2u·‖R‖‖A‖. With these, α ≥ ‖I − RA‖. If α < 1, then
    A⁻¹ = R + (I − RA)A⁻¹ gives ‖A⁻¹‖ ≤ ‖R‖/(1 − α) and ‖A⁻¹ − R‖ ≤ α‖A⁻¹‖.
    """
    with np.errstate(all="ignore"):
        try:
            inverse = np.asarray(np.linalg.inv(scaled), dtype=np.float64)
        except np.linalg.LinAlgError:
            return None
        size, norm = len(scaled), _norm(inverse)
        roundings = (size + 2) * UNIT_ROUNDOFF * norm * _norm(scaled)
        defect = SAFETY * (_norm(np.eye(size) - inverse @ scaled) + roundings)
    if not defect <= MAX_DEFECT:
        return None
    return FloatInverse(inverse, SAFETY * norm, SAFETY * norm * defect)


def _norm(matrix: FloatArray) -> float:
    return float(np.abs(matrix).sum(axis=1).max(initial=0))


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
    def approximate(self) -> FloatInverse | None:
        return float_inverse(scaled_floats(self.entries, self.scales, self.scales))

    def rough_inverse(self, i: int, j: int) -> arb:
        """A wide ball about an entry of M⁻¹, from the floats alone."""
        assert self.approximate is not None
        entry = arb(self.approximate.entries.item(i, j), self.approximate.error)
        return entry * arb((1, -self.scales[i] - self.scales[j]))

    def solve(self, right: Mat, bits: Precision) -> Mat:
        """M⁻¹B. Balls too wide to show that M is regular come back as NaN."""
        size, count = right.shape
        if bits is None or size <= _ELIMINATION_SIZE * count or self.approximate is None:
            return Mat.of(self.integers, bits).solve(right)
        columns = [self._refined(b, self.approximate, bits) for b in right.T.flint.tolist()]
        return Mat(arb_mat(columns)).T

    def _refined(self, right: list[arb], inverse: FloatInverse, bits: int) -> list[arb]:
        """Balls about M⁻¹b. For any x, the residual r = b − Mx bounds its error:

        ‖S(M⁻¹b − x)‖ ≤ ‖A⁻¹‖·‖S⁻¹r‖.

        Each step of x is a vector of integers times a power of two, so M times it is exact.
        """
        top = max(self.scales)
        shifts = np.array([top - scale for scale in self.scales], dtype=object)
        unscale = np.array([arb((1, -scale)) for scale in self.scales], dtype=object)
        x, residual, last = unscale * 0, np.array(right, dtype=object), arb.pos_inf()
        if not all(entry.is_finite() for entry in right):
            return [arb.nan()] * len(right)
        with working_precision(bits + _GUARD_BITS):
            goal = _largest(unscale * residual) * arb((1, -int(bits * _GOAL_SHARE)))
            while goal < (largest := _largest(scaled := unscale * residual)) < last / 2:
                significand, exponent = largest.man_exp()
                size = int(exponent) + significand.bit_length()
                step = inverse.entries @ (scaled * arb((1, -size))).astype(np.float64)
                point = PRECISION - int(np.frexp(np.abs(step).max())[1])
                whole = np.ldexp(step, point).astype(np.int64).astype(object) << shifts
                unit, last = arb((1, size - point - top)), largest
                x, residual = x + whole * unit, residual - (self.entries @ whole) * unit
            return [*(x + unscale * arb(0, largest * inverse.norm))]


def _largest(balls: Integers) -> arb:
    largest: arb = max(ball.abs_upper() for ball in balls)
    return largest
