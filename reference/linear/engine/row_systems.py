"""Least squares as a system whose products come straight from the rows' digits.

Each cell is a whole number times a power of two, so everything here is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from flint import fmpq
from numpy.linalg import inv, norm, qr, solve

from reference.data.cells import objects
from reference.exact import digits
from reference.exact.digit_products import MAX_PRODUCTS, long_product
from reference.exact.digits import Digits
from reference.exact.integers import PRECISION, FloatArray, IndexArray, Integers, magnitude
from reference.exact.matrices import Mat, as_array, as_mat, integer_matrix
from reference.exact.rational import rational
from reference.exact.reals import Precision
from reference.exact.refinement import Preconditioner
from reference.linear.engine.dependent_rows import DependentRows

FEW_COLUMNS = 12
"""Up to here, for one target, the Gram matrix costs less than two passes over the rows."""

MAX_SUSPECTS = 128
"""Dependences among more columns are left to the exact sums."""

_SUSPECT_PIVOT, _SUSPECT_SHARE = 2.0**-40, 2.0**-24
"""Among columns of length 1, a residual that may be zero and a coefficient that may not be. These
bear on speed alone."""

_FEW_COPIES = 2 ** (64 - PRECISION)
"""A step times fewer than this stays within int64."""

_MAX_EXPONENT = 150
"""Within this many bits of 1, nothing that is worked out from the cells overflows or underflows."""


class OutOfRange(Exception):
    """The cells are too large, too small, or too far apart in size."""


class Dependent(Exception):
    """Floats cannot show that the columns, or the rows of a wide table, are independent."""


@dataclass(frozen=True, eq=False)
class System:
    """Equations FᵀFz = b for any targets Y, whose results are the coefficients.

    `start` takes the targets' digits. With `times`, it gives what `Preconditioner.refined` needs.
    """

    F: FloatArray
    start: Callable[[Digits], Integers]
    times: Callable[[Integers], Integers]
    shifts: IndexArray
    """Each result is too small by 2 to this power, beside what its target is too large by."""
    lengths: FloatArray | None = None
    """Each result's error over ‖Fe‖ is at most this. If None, the results are the unknowns."""

    def refined(
        self, Y: FloatArray, T: Preconditioner, bits: int
    ) -> tuple[Integers, FloatArray, IndexArray]:
        """The coefficients, their radii, and the power of two by which both are too large."""
        targets, own = _whole(Y.T)
        values, errors, shift = T.refined(self.start(np.array(targets)), self.times, bits)
        lengths = T.lengths if self.lengths is None else self.lengths
        return values, np.outer(lengths, errors), own + shift - self.shifts[:, None]

    def eliminated(self, y: FloatArray, bits: Precision) -> Integers:
        """The coefficients for one target, with no help from floats."""
        (target, (own,)), size = _whole(y.T), self.F.shape[1]
        start, both = self.start(np.array(target)), self.times(np.eye(size, dtype=np.int64))
        z = as_mat(both[:size], bits).solve(as_mat(start[:size], bits))
        results = as_array(as_mat(start[size:], bits) - as_mat(both[size:], bits) @ z)[:, 0]
        return np.asarray(results * [fmpq(2) ** e for e in (self.shifts - own).tolist()])

    def constrained(self, unknowns: IndexArray, P: Integers) -> "System":
        """The system with further rows P of F, which bear on only some unknowns, and leave b.

        If FᵀF is singular, this picks the solution for which Pz = 0.
        """
        rows, exact = np.zeros((len(P), self.F.shape[1])), as_mat(P, None)
        rows[:, unknowns] = P.astype(np.float64)

        def times(step: Integers) -> Integers:
            sums = self.times(step)
            sums[unknowns] += as_array(exact.T @ (exact @ as_mat(step[unknowns], None)))
            return sums

        return replace(self, F=np.vstack([self.F, rows]), times=times)


def by_columns(
    X: FloatArray,
    n_targets: int,
    w: FloatArray | None,
    penalties: list[Fraction],
    copies: IndexArray,
) -> System:
    """(XᵀWX + Λ)β = XᵀWY, where each column stands for so many equal `copies` of itself."""
    cells, shifts = _whole(X.T)
    F, counts, weight_shift = X * np.ldexp(copies, shifts), copies.astype(object)[:, None], 0
    if w is not None:
        weights, (weight_shift,) = _whole(w[None])
        F *= np.sqrt(np.ldexp(w, weight_shift))[:, None]
    added = None
    if any(penalties):
        scales = (fmpq(2) ** int(2 * shift + weight_shift) for shift in shifts)
        added = objects([rational(x) * s for x, s in zip(penalties, scales, strict=True)])[:, None]
        F = np.vstack([F, np.diag(_roots(added[:, 0]))])

    def moment(columns: Digits) -> Integers:
        """XᵀW times some columns, as sums for each place."""
        weighted = columns if w is None else digits.multiplied(columns, np.array(weights))
        return long_product(cells, weighted)

    is_few = len(copies) ** 2 <= FEW_COLUMNS**2 * n_targets
    gram = [*digits.carried(moment(np.array(cells)))] if is_few else None

    def times(step: Integers) -> Integers:
        whole = step.astype(object)
        factors = step * copies[:, None] if copies.max() < _FEW_COPIES else whole * counts
        places = _combined(gram or cells, factors)
        sums = counts * digits.join(places if gram else moment(digits.carried(places))).T
        return np.vstack([sums if added is None else sums + added * whole, -whole])

    def start(targets: Digits) -> Integers:
        right = counts * digits.join(moment(targets)).T
        return np.vstack([right, right * 0])

    return System(F, start, times, shifts)


def by_rows(
    X: FloatArray,
    w: FloatArray,
    twins: IndexArray,
    intercept: bool,
    ridge: Fraction,
    dependent: DependentRows | None,
) -> System:
    """(XXᵀ + λW⁻¹)a + β₀ = Y, for the slopes Xᵀa. Rows that are `twins` count as one.

    Where some of those are `dependent`, only the basis remains, with its fitted values for Y.

    With an intercept, a must add up to zero. So its last entry follows from the others, and the
    last equation is taken from each of them. The results are β₀, or else 0, and the slopes.
    """
    rows, group = np.unique(twins, return_inverse=True)
    basis = dependent.basis if dependent else slice(None)
    weights = objects([*map(rational, w.tolist())])[:, None]

    def totals(values: Integers) -> Integers:
        """The sums over each group of twins."""
        sums = np.zeros((len(rows), values.shape[1]), dtype=object)
        np.add.at(sums, group, values)
        return sums

    joint = totals(weights)
    X = X if len(rows) == len(X) and not dependent else X[rows[basis]]
    cells, (shift,) = _whole(X, alike=True)
    added = rational(ridge) * fmpq(4) ** int(shift) / joint[basis]
    F = np.zeros((len(X), X.shape[1] + len(X) * bool(ridge)))  # Each copy of a wide table is slow.
    np.multiply(X, np.ldexp(1.0, shift), out=F[:, : X.shape[1]])
    np.fill_diagonal(F[:, X.shape[1] :], _roots(added[:, 0]))
    if intercept:
        F[:-1] -= F[-1]

    def stacked(sums: Integers, slopes: Integers) -> Integers:
        top = [sums[:-1] - sums[-1], sums[-1:]] if intercept else [sums, sums[-1:] * 0]
        return np.vstack([*top, slopes])

    def times(step: Integers) -> Integers:
        a = np.vstack([step, -step.sum(axis=0)]) if intercept else step
        places = _combined(cells, a)
        sums = digits.join(long_product(cells, digits.carried(places))).T
        return stacked(sums + added * a.astype(object), digits.join(-places).T)

    def start(targets: Digits) -> Integers:
        means = totals(weights * digits.join(targets.astype(np.int64)).T) / joint
        means = dependent.fitted(means, joint)[basis] if dependent else means
        return stacked(means, np.zeros((X.shape[1], means.shape[1]), dtype=object))

    lengths = np.r_[norm(F[-1]) * intercept, np.ones(X.shape[1])]
    return System(
        F[: len(F) - intercept].T, start, times, np.r_[0, np.full(X.shape[1], shift)], lengths
    )


def dependent_columns(
    X: FloatArray, system: System, intercept: bool
) -> tuple[IndexArray, IndexArray, Integers]:
    """The columns that are exact combinations of earlier ones, and constraints that share slopes.

    These are rows P over the columns that take part, as `System.constrained` takes them. Floats
    only suggest those columns, so there may be further dependences.
    """
    R = np.asarray(qr(system.F, mode="r"))
    R /= (lengths := norm(R, axis=0))
    is_free = abs(R.diagonal()) < _SUSPECT_PIVOT
    order, rank = np.argsort(is_free, kind="stable"), (~is_free).sum()
    R = np.asarray(qr(R[:, order], mode="r"))
    shares = abs(solve(R[:rank, :rank], R[:rank, rank:])).max(axis=1, initial=0)
    part = np.sort(np.r_[order[:rank][shares > _SUSPECT_SHARE], order[rank:]])
    if not 0 < len(part) <= MAX_SUSPECTS:
        raise Dependent
    cells, shifts = _whole(X.T[part])
    vectors, count = integer_matrix(digits.join(long_product(cells, np.array(cells)))).nullspace()
    if count < is_free.sum():
        raise Dependent
    null = as_array(Mat(vectors))[:, :count].T
    free = part[-1 - (null[:, ::-1] != 0).argmax(axis=1)]
    scales = [fmpq(2) ** int(e) for e in shifts + system.shifts[part]]
    P = null * scales * (part >= intercept).astype(int).tolist()
    P /= abs(P).max(axis=1, keepdims=True)
    balance = inv(qr(P.astype(np.float64).T, mode="r")).T * lengths.mean()
    mix = Mat.filled(balance.shape, [*map(rational, balance.ravel().tolist())], None)
    return free, part, as_array(mix @ as_mat(P, None))


def _whole(lines: FloatArray, alike: bool = False) -> tuple[list[FloatArray], IndexArray]:
    """The digits of each line times a power of two, and the exponents. `alike` shares one."""
    largest = np.maximum(lines.max(axis=1), -lines.min(axis=1))
    tops = np.frexp(largest.max(keepdims=True) if alike else largest)[1].astype(np.intp)
    found = digits.all_places(lines, digits.DIGIT_BITS - tops)
    if not found or abs(tops).max() > _MAX_EXPONENT or max(lines.shape) * len(found) > MAX_PRODUCTS:
        raise OutOfRange
    return found, digits.DIGIT_BITS - tops + digits.BASE_BITS * (len(found) - 1)


def _combined(cells: list[FloatArray], factors: Integers) -> Integers:
    """The lines of `cells` times some factors, added up, as sums for each place."""
    places = digits.places_for(magnitude(factors))
    digits.split_integers(factors.T, short := np.empty((places, *factors.T.shape)))
    return long_product([digit.T for digit in cells], short)


def _roots(values: Integers) -> FloatArray:
    if max(value.height_bits() for value in values) > 6 * _MAX_EXPONENT:
        raise OutOfRange
    return np.sqrt(values.astype(np.float64))
