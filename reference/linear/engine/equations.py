"""The normal equations of some independent columns, solved to any precision.

The indicators of a column with many levels have a diagonal block D in the Gram matrix
[[D, B], [Bᵀ, A]]. They are eliminated first, at a cost that is linear in their number. What is left
is the regression of the other columns within the levels (Frisch, Waugh and Lovell).
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import cast

import numpy as np
from flint import fmpq, fmpz_mat

from reference.data.cells import objects
from reference.errors import InputError
from reference.exact.definite import Definite
from reference.exact.integers import Integers
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, as_array, as_mat, integer_matrix
from reference.exact.reals import Precision, Real, lift
from reference.exact.refinement import Preconditioner
from reference.exact.running import total
from reference.formulas import least_squares as formulas
from reference.linear.engine.gram_matrix import Gram

IMPOSSIBLE = "no rows could have the sums of this fit"

_LEVELS_AT_ONCE = 64
"""In rationals, a common denominator for more levels than this can be far too long."""


class Equations:
    """Gβ = b, where G holds the Gram matrix's numerators for some columns of Z.

    Positions count those columns. `levels` are the positions that are eliminated, and `others` the
    rest. A `ridge` is added to the diagonal of every column but the intercept.
    """

    n_constraints = 0

    def __init__(self, gram: Gram, columns: Sequence[int], ridge: fmpq | None = None) -> None:
        self.columns = indices = np.asarray(columns, dtype=np.intp)
        self.gram, squares = gram, gram.squares(columns)
        is_level = (gram.levels.start <= indices) & (indices < gram.levels.stop) & (squares > 0)
        is_level &= 2 * is_level.sum() > len(indices)  # or it is faster to treat all alike
        self.levels, self.others = np.flatnonzero(is_level), np.flatnonzero(~is_level)
        others = indices[self.others].tolist()
        self.diagonal, corner = squares[self.levels], gram.block(others, others)
        self.border = gram.block(others, indices[self.levels].tolist()).T
        self._scale = int(ridge.q) if ridge else 1
        if ridge:  # Everything is scaled, so that it stays whole.
            added = int(ridge.p) * gram.denominator
            penalty = np.diag(objects([added * (column > 0) for column in others]))
            corner = formulas.penalised(corner * self._scale, penalty)
            self.diagonal = formulas.penalised(self.diagonal * self._scale, objects([added]))
            self.border = self.border * self._scale
        self.corner = Definite(corner)
        self.means, self.reduced = cache(self._means), cache(self._reduced)
        self.reciprocals, self.inverse = cache(self._reciprocals), cache(partial(Inverse, self))

    @property
    def approximate(self) -> Preconditioner | None:
        """If there is one, floats prove that the columns are independent."""
        return None if len(self.levels) else self.corner.approximate

    @cached_property
    def border_integers(self) -> fmpz_mat:
        return integer_matrix(self.border)

    def solve(self, right: Integers, bits: Precision) -> Integers:
        """G⁻¹B. Both are arrays of objects, and the result holds balls or rationals."""
        right = right if self._scale == 1 else right * self._scale
        try:
            if not len(self.levels):
                return as_array(self.corner.solve(as_mat(right, bits), bits))
            alone = as_mat(right[self.levels] * self.reciprocals(bits), bits)
            rest = self._eliminated(as_mat(right[self.others], bits), as_array(alone), bits)
            within = self.reduced(bits).solve(rest)
        except ZeroDivisionError:
            raise InputError(IMPOSSIBLE) from None
        result = np.empty(right.shape, dtype=object)
        result[self.others] = as_array(within)
        result[self.levels] = as_array(alone) - self.means(bits) @ result[self.others]
        return result

    def regress(self, columns: Sequence[int], bits: Precision) -> Integers:
        """The coefficients of some other columns of Z on these, side by side."""
        return self.solve(self.gram.block(columns, self.columns.tolist()).T, bits)

    def left_over(self, columns: Sequence[int], coef: Integers, bits: Precision) -> Integers:
        """The squared length of each residual of that regression."""
        explained = (coef.T * self.gram.block(columns, self.columns.tolist())).sum(axis=1)
        return np.asarray(self.gram.squares(columns) - (explained + lift(0, bits)))

    def _reciprocals(self, bits: Precision) -> Integers:
        """D⁻¹'s diagonal, as a column."""
        return np.asarray(objects([lift(1, bits)]) / self.diagonal[:, None])

    def _means(self, bits: Precision) -> Integers:
        """D⁻¹B: each other column's mean in each level."""
        return np.asarray(self.reciprocals(bits) * self.border)

    def _reduced(self, bits: Precision) -> Mat:
        """The Gram matrix of the other columns, each less its levels' means."""
        return self._eliminated(Mat.of(self.corner.integers, bits), self.means(bits), bits)

    def _eliminated(self, corner: Mat, means: Integers, bits: Precision) -> Mat:
        if bits is not None:
            return formulas.eliminated(
                corner, Mat.of(self.border_integers, bits), as_mat(means, bits)
            )
        cuts = range(_LEVELS_AT_ONCE, len(self.levels), _LEVELS_AT_ONCE)
        parts = [
            formulas.eliminated(corner * 0, Mat.of(border, bits), as_mat(own, bits)).flint
            for border, own in zip(np.split(self.border, cuts), np.split(means, cuts), strict=True)
        ]
        return Mat(total([corner.flint, *parts]))


class Inverse:
    """G⁻¹ times a factor, entry by entry, since with many levels it would not fit in memory.

    With M = D⁻¹B and S = A − BᵀM, it is D⁻¹ on the levels, plus US⁻¹Uᵀ for U = [−M; I].
    """

    def __init__(self, equations: Equations, bits: Precision, factor: int = 1) -> None:
        self.corner = as_array(equations.reduced(bits).inverse())
        inflations = self.corner.diagonal() * equations.corner.entries.diagonal()
        if (inflations < 1).any() and not equations.n_constraints:  # which may hold a coefficient
            raise InputError(IMPOSSIBLE)
        self._factor, self._means = factor, equations.means(bits)
        self._reciprocals = equations.reciprocals(bits)[:, 0]
        border = as_array(as_mat(self._means, bits) @ as_mat(-self.corner, bits))
        self._rows = np.vstack([self.corner, border])
        """US⁻¹, with the rows of the others above those of the levels."""
        self._row_of = np.argsort(np.r_[equations.others, equations.levels]).tolist()

    def __getitem__(self, positions: tuple[int, int]) -> Real:
        j, i = sorted(self._row_of[position] for position in positions)
        if (level := j - len(self.corner)) < 0:
            return cast(Real, self._rows[i, j] * self._factor)
        entry = self._reciprocals[level] * (i == j) - self._rows[i] @ self._means[level]
        return cast(Real, entry * self._factor)
