"""The normal equations XᵀWXβ = XᵀWy, solved at any rank and to any precision."""

from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
from flint import fmpq, fmpz_mat, nmod_mat

from reference.errors import InputError
from reference.exact import matrices
from reference.exact.integers import Integers, magnitude
from reference.exact.matrices import Mat, Precision, Real, integer_matrix, lift
from reference.formulas import least_squares
from reference.formulas.impurity import squared_error
from reference.linear.engine.moments import Moments

T = TypeVar("T")
N = TypeVar("N", bound=int | Real)

PRIME = 2**61 - 1
"""Columns that are independent modulo a prime are independent. Any prime of one word would do."""


class Solution:
    """The least-squares solution. `coef`, `rss` and `inverse` are each worked out once a precision.

    Positions count the fitted columns, with the intercept first if there is one. The sums are kept
    as integers, since their common denominator cancels from the equations.
    """

    def __init__(self, moments: Moments, has_intercept: bool) -> None:
        self.has_intercept, self.n_rows = has_intercept, moments.n_rows
        self.columns = moments.design.fitted_columns(has_intercept)
        sums, self.denominator = moments.gram.sums, moments.gram.denominator
        self.gram: Integers = sums[np.ix_(self.columns, self.columns)]
        self.moment: Integers = sums[self.columns, -1:]
        self.squares: Integers = sums[-1:, -1:]
        self._integers = integer_matrix(self.gram)  # converted once, since that is slow
        self.basis, self.estimable = _structure(self._integers, self.n_rows, has_intercept)
        self.rank = len(self.basis)
        # Long sums come from far-apart scales or high powers, which may cancel as many bits.
        self.reach = max(matrices.REACH, 4 * magnitude(sums.diagonal()).bit_length())
        self.coef = cache(self._coef)
        self.rss = cache(self._rss)
        self.inverse = cache(self._inverse)

    def settle(self, attempt: Callable[[Precision], T | None]) -> T:
        return matrices.settle(attempt, self.reach)

    def tss(self) -> fmpq:
        """The squared error about the mean, or about zero when there is no intercept."""
        squares = fmpq(self.squares[0, 0])
        if self.has_intercept:
            squares = squared_error(squares, fmpq(self.moment[0, 0]), fmpq(self.gram[0, 0]))
        return squares / self.denominator

    def _coef(self, bits: Precision) -> list[Real]:
        if self.rank == len(self.columns):
            return Mat.of(self._integers, bits).solve(Mat.of(self.moment, bits)).entries()
        # The basis's equations imply the others. Centring takes the intercept out of the norm.
        equations = np.hstack([self.gram, self.moment])[self.basis]
        if self.has_intercept:
            first, rest = equations[:1], equations[1:]
            equations = least_squares.centred_product(
                rest[:, 1:], rest[:, :1], first[:, 1:], first[:, :1]
            )
        left, right = Mat.of(equations[:, :-1], bits), Mat.of(equations[:, -1:], bits)
        slopes = least_squares.least_norm(left, right, Mat.solve).entries()
        if not self.has_intercept:
            return slopes
        weight, *totals = (lift(total, bits) for total in self.gram[0])
        explained = sum((t * s for t, s in zip(totals, slopes, strict=True)), lift(0, bits))
        intercept = least_squares.intercept(lift(self.moment[0, 0], bits), explained, weight)
        return [intercept, *slopes]

    def _rss(self, bits: Precision) -> Real:
        if self.rank == self.n_rows:
            return lift(0, bits)
        moment, squares = Mat.of(self.moment, bits), Mat.of(self.squares, bits)
        coef = Mat.column(self.coef(bits), bits)
        return least_squares.least_loss(moment, squares, coef)[0, 0] / self.denominator

    def _inverse(self, bits: Precision) -> Mat:
        """(XᵀWX)⁻¹ over the basis. Its entries for estimable terms are the same for any basis."""
        gram = self.gram[np.ix_(self.basis, self.basis)]
        inverse = Mat.of(gram, bits).inverse()
        for j, squares in enumerate(gram.diagonal()):
            never_negative(inverse[j, j] * squares - 1)  # no variance inflation is below 1
        return inverse * self.denominator


def never_negative(value: N) -> N:
    """Only sums that were made up can fail this. No precision would decide their square roots."""
    if value < 0:
        raise InputError("no rows could have the sums of this fit")
    return value


def _structure(gram: fmpz_mat, n_rows: int, has_intercept: bool) -> tuple[list[int], list[int]]:
    """A basis among the columns, and the estimable columns: those in no dependence."""
    residues = nmod_mat(gram, PRIME)
    rank = residues.rank()
    if rank == gram.ncols():
        return list(range(rank)), list(range(rank))
    # The rank cannot pass the number of rows, so wide data is spared the long exact echelon form.
    # A nonzero residue proves a dependence, but a zero proves nothing.
    if rank == n_rows:
        basis, estimable = _read_echelon(residues.rref()[0], rank)
        if not estimable and (basis[0] == 0 or not has_intercept):
            return basis, estimable
    echelon, _, rank = gram.rref()
    return _read_echelon(echelon, rank)


def _read_echelon(echelon: fmpz_mat | nmod_mat, rank: int) -> tuple[list[int], list[int]]:
    """The pivot columns, and those whose pivot is alone in its row."""
    rows = [[j for j in range(echelon.ncols()) if echelon[i, j]] for i in range(rank)]
    return [row[0] for row in rows], [row[0] for row in rows if len(row) == 1]
