"""Which rows of a table are combinations of others, when it has too many columns for its sums.

The rule for dependent columns is applied to the transposed table, with each of the user's columns
first scaled to a length of about 1. The fit takes a dependent row to be exactly its combination.
"""

from fractions import Fraction

import numpy as np
from flint import fmpq
from numpy.linalg import norm

from reference.data.inputs import as_table
from reference.exact.integers import FloatArray, Integers
from reference.exact.lazy import cached_property
from reference.exact.matrices import as_array, as_mat, settle_floats
from reference.exact.rational import rational
from reference.exact.reals import UNDERFLOW_BITS
from reference.linear.design import observe
from reference.linear.engine.equations import Equations
from reference.linear.engine.input_rounding import table_rounding
from reference.linear.engine.moments import moments_of
from reference.linear.engine.solution import Solution
from reference.linear.engine.term_errors import TermError, TermErrors
from reference.plain.options.input_rounding import SPREAD_SHARE


class DependentRows:
    """`Z` has the rows, after a column of ones if there is an `intercept`."""

    def __init__(self, Z: FloatArray, intercept: bool, exact_rank: bool) -> None:
        # The order in which the rows came must not bear on which of them are kept.
        self._order = np.array(sorted(range(len(Z)), key=lambda i: (Z[i] + 0.0).tobytes()))
        Z, self._intercept = Z[self._order], intercept
        self.error = TermError(fmpq(0), fmpq(0)) if exact_rank else _row_error(Z)
        self._sums = moments_of(observe(unit_columns(Z).T, np.zeros(Z.shape[1])))
        errors: TermErrors = {
            j: {j: self.error} for j in range(1, len(Z) + 1) if self.error.guessed
        }
        self._found = Solution(self._sums, False, errors=errors).dependences
        self.basis = self._order[np.array(self._found.basis, dtype=np.intp) - 1]
        """The independent rows."""

    def fitted(self, Y: Integers, weights: Integers) -> Integers:
        """The values nearest to Y that keep every dependence Nt = 0: Y − W⁻¹Nᵀ(NW⁻¹Nᵀ)⁻¹NY."""
        null, spread = as_mat(self._null, None), as_mat(self._null.T / weights, None)
        return Y - as_array(spread @ (null @ spread).solve(null @ as_mat(Y, None)))

    @cached_property
    def _null(self) -> Integers:
        """Each dependent row's regression on the whole basis, in 53 bits if any is not exact."""
        found, gram = self._found, self._sums.gram
        free, equations = [*found.supports], Equations(gram, found.basis)
        null = np.full((len(free), len(self._order)), fmpq(0))
        if found.rounded:
            shares = np.full(len(free) * len(self.basis), np.nan)
            settle_floats(shares, lambda bits: equations.regress(free, bits).T.flat, UNDERFLOW_BITS)
            null[:, self.basis] = np.reshape([*map(rational, shares)], (len(free), -1))
        else:
            null[:, self.basis] = equations.regress(free, None).T
        # With an intercept the shares add up to 1, which their rounding must not spoil.
        own = self._order[[row - 1 for row in free]]
        null[range(len(free)), own] = -null.sum(axis=1) if self._intercept else fmpq(-1)
        return null


def unit_columns(F: FloatArray) -> FloatArray:
    """Each column times the power of two that brings its length between ½ and 1."""
    return np.asarray(F * np.ldexp(1.0, -np.frexp(norm(F, axis=0))[1]))


def column_errors(Z: FloatArray, squares: FloatArray) -> FloatArray:
    """The known errors above the guessed ones, squared, for float64 with these mean squares."""
    records = zip(table_rounding(as_table(Z)), squares.tolist(), strict=True)
    return np.array([own.errors(Fraction(x)) for own, x in records], dtype=float).T


def _row_error(Z: FloatArray) -> TermError:
    """The mean of the columns' squared errors. No guess exceeds its share of a column's spread."""
    known, guessed = column_errors(Z, squares := (Z * Z).mean(axis=0))
    guessed = np.maximum(known, np.minimum(guessed, float(SPREAD_SHARE**2) * Z.var(0) / squares))
    return TermError(rational(known.mean()), rational(guessed.mean()))
