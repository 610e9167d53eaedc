"""The coefficients straight from rows of floats, for several targets and with no Gram matrix.

This is the first attempt at a small or wide table. It serves only where floats prove the rank, and
prove that the input's rounding plays no part. Constant and repeated columns are allowed for, and so
are exact dependences among a few columns.
"""

from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb

from reference.errors import LimitError
from reference.exact.double_word import TINY, DoubleWord, normalised, products
from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray, Integers
from reference.exact.lazy import cached_property
from reference.exact.reals import MAX_BITS, UNDERFLOW_BITS, Precision, Real, lift
from reference.exact.refinement import Preconditioner, preconditioner
from reference.linear.engine.dependent_rows import DependentRows, column_errors, unit_columns
from reference.linear.engine.prediction import settled_words
from reference.linear.engine.row_systems import (
    Dependent,
    OutOfRange,
    System,
    by_columns,
    by_rows,
    dependent_columns,
)
from reference.linear.engine.span import LEAST_ERROR, Span
from reference.linear.terms import MAX_TERMS
from reference.plain.options.input_rounding import FLOAT64_BITS, SPREAD_SHARE

FIRST_GOAL = 80
"""Bits. They leave open about one rounding in a million."""

MAX_INFLATION = float(SPREAD_SHARE**-2) / 4
"""Below this variance inflation about zero, a column is clear of its rounding."""

MAX_EXPLAINED = 1 / 2
"""Of any residual, by the guessed errors of all the other columns."""

MAX_BALL_CELLS = 2**22
"""Without a preconditioner, each cell takes some 100 bytes and several microseconds."""

_PREDICTED_CELLS, _PREDICTED_ROWS = 2**15, 8
"""So many cells are predicted at a time, but no fewer rows, and for all targets at once."""

_FEW_UNKNOWNS = 24
"""Past this, to refine until a zero underflows is faster than to solve in rationals."""


class RowSolution:
    """The fits of Z = [1, terms] to each column of Y.

    `whole` is the size below which whole numbers are not rounded, or None if no cell is. As a
    `last_resort`, the rows may be dependent, and balls solve what floats cannot.
    """

    @np.errstate(all="ignore")
    def __init__(
        self,
        Z: FloatArray,
        Y: FloatArray,
        weights: FloatArray | None,
        intercept: bool,
        ridge: Fraction,
        whole: float | None,
        last_resort: bool,
    ) -> None:
        self.Z, self.Y, self.weights, self.intercept, self.ridge = Z, Y, weights, intercept, ridge
        self.w, self._whole = np.ones(len(Z)) if weights is None else weights, whole
        is_used = (Z[0] * intercept != Z).any(axis=0)
        is_used[0] = intercept
        self._used = used = np.flatnonzero(is_used)
        self._twins = used if ridge else used[equal_lines(Z.T if is_used.all() else Z.T[used])]
        self._distinct = distinct = used[self._twins == used]
        if not len(distinct):
            raise OutOfRange
        self._rows = equal_lines(Z) if len(distinct) > len(Z) or last_resort else None
        self._dependent = self.dependent_rows(intercept) if last_resort and not ridge else None
        rows = self._dependent.basis if self._dependent else self._rows
        self._basis = distinct if rows is None else distinct[: len(np.unique(rows))]
        self._constraints: list[tuple[IndexArray, Integers]] = []
        self._T = preconditioner((system := self._system(Y.shape[1])).F)
        if not (self._T or ridge) and self._rows is None:
            # If the system is regular under these exact dependences, there are no others.
            free, unknowns, P = dependent_columns(Z[:, distinct], system, intercept)
            self._basis, self._constraints = np.delete(self._basis, free), [(unknowns, P)]
            self._T = preconditioner((system := system.constrained(unknowns, P)).F)
        if not last_resort:
            self._require_clear(system.F, self._T)
        self.max_bits = MAX_BITS if len(self._basis) <= _FEW_UNKNOWNS else UNDERFLOW_BITS
        self.shared_columns = [] if ridge else np.setdiff1d(used, self._basis, True).tolist()
        """Those that depend on earlier ones and are not constant."""
        self.span: Span | None = None
        if ridge or len(self._basis) == Z.shape[1] - (not intercept):
            self.words = self._words(Y, system)
            """β, with a row for each column of Z and then one of zeros, and a column a target."""
        else:  # A mix of the dependent columns, less its own fit, is zero on every fitted row.
            typical = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
            mix = (_irregular(Z.shape[1]) / np.where(typical, typical, 1))[:, None]
            mix[[0, *self._basis] if self._rows is None else 0] = 0
            both = self._words(np.hstack([Y, Z @ mix]), system)
            self.words, fitted = both[:, :-1], both[:-1, -1:]
            guessed = float(self._dependent.error.guessed) ** 0.5 if self._dependent else 0
            slack = (abs(mix) + abs(fitted.high)) * (LEAST_ERROR + guessed) + fitted.radius
            self.span = Span(mix - fitted.high, slack, typical)
        self.rounded = self.words.rounded() + 0.0

    @cached_property
    def rank(self) -> int:
        """A ridge leaves the rank unproved, so it is then worked out apart, for a wide table."""
        return len(self.dependent_rows(self.intercept).basis if self.ridge else self._basis)

    @np.errstate(all="ignore")
    def _coef(self, y: FloatArray, bits: Precision) -> list[Real]:
        """The same as `words` for one column of targets, to any precision."""
        if bits is None or self._T is None:
            results = self._system(1).eliminated(y, bits)
        else:
            found = (x[:, 0].tolist() for x in self._system(1).refined(y, self._T, bits * 5 // 8))
            results = np.array(
                [(x + arb(0, r)) * arb((1, -e)) for x, r, e in zip(*found, strict=True)]
            )
        return [*self._spread(results, lift(0, bits))]

    def dependent_rows(self, intercept: bool) -> DependentRows:
        """Those of the different rows of a wide table, with or without an intercept."""
        rows = self.Z[np.unique(equal_lines(self.Z)), 1 - intercept :]
        return DependentRows(
            rows[:, rows.any(axis=0)], intercept, bool(self.ridge or not self._whole)
        )

    @np.errstate(all="ignore")
    def predict(self, X: FloatArray) -> FloatArray:
        """A column for each target, with NaN where the first attempt leaves the rounding open."""
        if len(X) > (step := max(_PREDICTED_ROWS, _PREDICTED_CELLS // X.shape[1])):
            return np.vstack([*map(self.predict, np.split(X, range(step, len(X), step)))])
        cells = np.empty((X.shape[1] + 1, len(X)))
        cells[0], cells[1:] = 1, X.T
        return products(DoubleWord.exact(cells), self.words[:-1]).rounded()

    def _system(self, n_targets: int) -> System:
        if self._rows is not None:
            slopes = self._used[self.intercept :]
            X = self.Z[:, 1:] if len(slopes) == self.Z.shape[1] - 1 else self.Z[:, slopes]
            return by_rows(X, self.w, self._rows, self.intercept, self.ridge, self._dependent)
        penalties = [self.ridge if j else Fraction() for j in self._distinct]
        X = self.Z if len(self._distinct) == self.Z.shape[1] else self.Z[:, self._distinct]
        copies = np.bincount(self._twins)[self._distinct]
        system = by_columns(X, n_targets, self.weights, penalties, copies)
        return system.constrained(*self._constraints[0]) if self._constraints else system

    def _words(self, Y: FloatArray, system: System) -> DoubleWord:
        if self._T:
            values, radii, exponents = system.refined(Y, self._T, FIRST_GOAL)
            high = values.astype(np.float64)
            low = (values - np.frompyfunc(int, 1, 1)(high)).astype(np.float64)
            found = normalised(high, low, radii + 2 * UNIT_ROUNDOFF * abs(low))
            high, low, radius = (
                np.ldexp(x, -exponents) for x in (found.high, found.low, found.radius)
            )
            return DoubleWord(*(self._spread(x, 0.0) for x in (high, low, radius + TINY)))
        if self.Z.size > MAX_BALL_CELLS:
            raise LimitError(
                "the rows are so nearly dependent, or the columns so unlike in size, that floats "
                f"cannot guide the fit; without them its {self.Z[:, 1:].size:,} cells are past the "
                f"limit of {MAX_BALL_CELLS:,}. Scale the columns, or use a larger ridge"
            )
        own = [settled_words(partial(self._coef, y[:, None]), self.max_bits) for y in Y.T]
        return DoubleWord.stacked(own).T

    def _spread(self, results: Integers, zero: float | Real) -> Integers:
        """The results at their columns of Z. The others, and y, get zero."""
        spread = np.full((self.Z.shape[1] + 1, *results.shape[1:]), zero)
        if self._rows is None:
            spread[self._used] = results[self._distinct.searchsorted(self._twins)]
        else:
            spread[self._used] = results[1 - self.intercept :]
        return spread

    def _require_clear(self, F: FloatArray, T: Preconditioner | None) -> None:
        """Show the rank, and that rounding explains none of the first independent columns.

        For any v, vⱼ² ≤ (G⁻¹)ⱼⱼ·‖Xv‖². So if Gⱼⱼ(G⁻¹)ⱼⱼ is below `MAX_INFLATION`, the column's
        guessed error does not count, and the known errors are far too small. Any other column's
        error explains at most its square times that inflation. A table with too many columns for
        the rule must pass the first test with its rows instead.
        """
        if T is None:
            raise Dependent
        if self.ridge or not (whole := self._whole):
            return
        Z, basis = self.Z, self._basis
        is_too_wide = Z.shape[1] > MAX_TERMS + 1 and self._rows is not None
        if self._rows is not None or self._constraints:
            if _is_whole(Z, whole):
                return
            F = Z[np.unique(equal_lines(Z))][:, self._used] if is_too_wide else Z[:, basis]
            if self.weights is not None and not is_too_wide:
                F = F * np.sqrt(self.weights)[:, None]
            T = preconditioner(F := unit_columns(F).T if is_too_wide else unit_columns(F))
        if T is None:
            raise Dependent
        inflation = np.einsum("ij,ij->j", F, F) * T.lengths**2
        if (is_low := inflation < MAX_INFLATION).all():
            return
        if is_too_wide:
            raise Dependent
        if not _is_whole(cells := Z[:, basis[~is_low]], whole):
            guessed = column_errors(cells, self.w @ cells**2 / self.w.sum())[1]
            if whole < 2**FLOAT64_BITS or not guessed @ inflation[~is_low] < MAX_EXPLAINED:
                raise Dependent


def _is_whole(cells: FloatArray, limit: float) -> bool:
    return all((np.rint(some) == some).all() for some in (cells[0], cells)) and bool(
        abs(cells).max() < limit
    )


def _irregular(count: int) -> FloatArray:
    """Numbers from 1 to 2, no small whole combination of which is zero."""
    return np.asarray(1 + np.sqrt(np.arange(count) + np.pi) * 1_000 % 1)


def equal_lines(lines: FloatArray) -> IndexArray:
    """For each line, an equal one that is no later. It is nearly always the first."""
    with np.errstate(all="ignore"):
        keys = np.einsum("ij,j->i", lines, _irregular(lines.shape[1]))
    first, group = np.unique(keys, return_index=True, return_inverse=True)[1:]
    twins = first[group]
    later = np.flatnonzero(twins != np.arange(len(lines)))
    apart = later[(lines[later] != lines[twins[later]]).any(axis=1)]
    twins[apart] = apart
    return twins
