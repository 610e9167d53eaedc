"""The coefficients straight from rows of floats, for several targets and with no Gram matrix.

This is the first attempt at a small or wide table. It serves only where floats prove the rank, and
prove that the input's rounding plays no part. Constant and repeated columns are allowed for, and so
are exact dependences among a few columns.
"""

from contextlib import suppress
from fractions import Fraction
from functools import partial

import numpy as np
from flint import arb, fmpq
from numpy.linalg import LinAlgError

from reference.exact.double_word import TINY, DoubleWord, normalised, products
from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray, Integers, Mask
from reference.exact.matrices import Mat, as_mat
from reference.exact.rational import rational
from reference.exact.reals import MAX_BITS, UNDERFLOW_BITS, Precision, Real, lift
from reference.exact.refinement import Preconditioner, preconditioner
from reference.linear.engine.dependent_rows import DependentRows, column_errors, unit_columns
from reference.linear.engine.prediction import settled_words
from reference.linear.engine.row_systems import (
    OutOfRange,
    System,
    by_columns,
    by_rows,
    dependent_columns,
)
from reference.linear.terms import MAX_TERMS
from reference.plain.options.input_rounding import FLOAT64_BITS, FLOAT_ERROR, SPREAD_SHARE

FIRST_GOAL = 80
"""Bits. They leave open about one rounding in a million."""

MAX_INFLATION = float(SPREAD_SHARE**-2) / 4
"""Below this variance inflation about zero, a column is clear of its rounding."""

MAX_EXPLAINED = 1 / 2
"""Of any residual, by the guessed errors of all the other columns."""

MAX_BALL_CELLS = 2**22
"""Without a preconditioner, each cell takes some 100 bytes and several microseconds."""

_FEW_UNKNOWNS = 24
"""Past this, to refine until a zero underflows is faster than to solve in rationals."""


class Dependent(Exception):
    """Floats cannot show that the columns, or the rows of a wide table, are independent."""


class RowSolution:
    """The fits of Z = [1, terms] to each column of Y.

    `whole` is the size below which whole numbers are not rounded, or None if no cell is. As a
    `last_resort`, the rows may be dependent, and balls solve what floats cannot.
    """

    def __init__(
        self,
        Z: FloatArray,
        Y: FloatArray,
        weights: FloatArray | None,
        intercept: bool,
        ridge: Fraction,
        whole: float | None,
        last_resort: bool = False,
    ) -> None:
        self.Z, self.Y, self.weights, self.intercept, self.ridge = Z, Y, weights, intercept, ridge
        self.w, self._whole = np.ones(len(Z)) if weights is None else weights, whole
        is_used = (Z[0] * intercept != Z).any(axis=0)
        is_used[0] = intercept
        self._used = used = np.flatnonzero(is_used)
        self._twins = used if ridge else used[_twins(Z.T if is_used.all() else Z.T[used])]
        self._distinct = distinct = used[self._twins == used]
        if not len(distinct):
            raise OutOfRange
        self._rows = _twins(Z) if len(distinct) > len(Z) or last_resort else None
        self._dependent = self.dependent_rows(intercept) if last_resort and not ridge else None
        rows = self._dependent.basis if self._dependent else self._rows
        self._basis = distinct if rows is None else distinct[: len(np.unique(rows))]
        self._null: tuple[FloatArray, FloatArray] | None = None
        self._constraints: list[tuple[IndexArray, Integers]] = []
        with np.errstate(all="ignore"):
            mix, Y, system = self._with_mix()
            T = preconditioner(system.F)
            if T is None and self._rows is None and not ridge:
                self._constrain(system)
                mix, Y, system = self._with_mix()
                T = preconditioner(system.F)
            if not last_resort:
                self._require_clear(system.F, T)
            self._preconditioner, self.rank = T, len(self._basis)
            self.max_bits = MAX_BITS if self.rank <= _FEW_UNKNOWNS else UNDERFLOW_BITS
            self.shared = [] if ridge else np.setdiff1d(used, self._basis, True).tolist()
            """The columns that depend on earlier ones and are not constant."""
            self.words = self._words(Y, system)
            """β, with a row for each column of Z and then one of zeros, and a column a target."""
            self.rounded = self.words.rounded() + 0.0
            if mix is not None:  # That mix, less its own fit, is zero on every fitted row.
                fitted, error = self.words[:-1, -1], float(FLOAT_ERROR[FLOAT64_BITS])
                error += float(self._dependent.error.guessed) ** 0.5 if self._dependent else 0
                slack = (abs(mix) + abs(fitted.high)) * error + fitted.radius
                self._null = mix - fitted.high, slack

    def coef(self, target: int, bits: Precision) -> list[Real]:
        """A coefficient for each column of Z, to any precision."""
        return self._coef(self.Y[:, [target]], bits)

    def rss(self, target: int, bits: Precision) -> Real:
        """Σwᵢrᵢ². Different rows that are all independent leave nothing."""
        rows = np.column_stack([self.Z, self.Y[:, target]])
        if not self.ridge and self.rank == len(np.unique(_twins(rows))):
            return lift(0, bits)
        coef = Mat.column([*self.coef(target, bits), -1], bits)
        lines = (row.tolist() if bits else [*map(rational, row)] for row in rows)
        misses = ((Mat.filled((1, len(line)), line, bits) @ coef)[0, 0] for line in lines)
        return sum(
            (r * r * rational(w) for r, w in zip(misses, self.w, strict=True)), lift(0, bits)
        )

    def dependent_rows(self, intercept: bool) -> DependentRows:
        """Those of the different rows of a wide table, with or without an intercept."""
        rows = self.Z[np.unique(_twins(self.Z)), 1 - intercept :]
        return DependentRows(
            rows[:, rows.any(axis=0)], intercept, bool(self.ridge or not self._whole)
        )

    def predict(self, X: FloatArray) -> FloatArray:
        """A column for each target, with NaN where the first attempt leaves the rounding open."""
        cells = np.empty((X.shape[1] + 1, len(X)))
        cells[0], cells[1:] = 1, X.T
        with np.errstate(all="ignore"):
            return products(DoubleWord.exact(cells), self.words[:-1, : self.Y.shape[1]]).rounded()

    def outside_span(self, X: FloatArray) -> Mask:
        """As `Span.outside`, for the errors of float64."""
        if self._null is None:
            return np.zeros(len(X), dtype=bool)
        null, slack = self._null
        with np.errstate(all="ignore"):
            allowed = abs(X) @ slack[1:] + self._typical @ slack
            return np.asarray(abs(X @ null[1:] + null[0]) > allowed)

    def _with_mix(self) -> tuple[FloatArray | None, FloatArray, System]:
        """If some columns are dependent, a mix of them is a further target."""
        Z = self.Z
        if self.ridge or len(self._basis) == Z.shape[1] - (not self.intercept):
            return None, self.Y, self._scaled(self.Y)
        self._typical = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
        mix = _irregular(Z.shape[1]) / np.where(self._typical, self._typical, 1)
        mix[[0, *self._basis] if self._rows is None else 0] = 0
        return mix, (Y := np.column_stack([self.Y, Z @ mix])), self._scaled(Y)

    def _constrain(self, system: System) -> None:
        """Look for exact dependences. If the system is then regular, there are no others."""
        with suppress(LinAlgError):
            if found := dependent_columns(self.Z[:, self._distinct], system, self.intercept):
                self._basis, self._constraints = np.delete(self._basis, found[0]), [found[1:]]
                return
        raise Dependent

    def _scaled(self, Y: FloatArray) -> System:
        if self._rows is not None:
            slopes = self._used[self.intercept :]
            X = self.Z[:, 1:] if len(slopes) == self.Z.shape[1] - 1 else self.Z[:, slopes]
            return by_rows(X, Y, self.w, self._rows, self.intercept, self.ridge, self._dependent)
        penalties = [self.ridge if j else Fraction() for j in self._distinct]
        X = self.Z if len(self._distinct) == self.Z.shape[1] else self.Z[:, self._distinct]
        system = by_columns(X, Y, self.weights, penalties, np.bincount(self._twins)[self._distinct])
        for constraint in self._constraints:
            system = system.constrained(*constraint)
        return system

    def _words(self, Y: FloatArray, system: System) -> DoubleWord:
        if (T := self._preconditioner) is None:
            if self.Z.size > MAX_BALL_CELLS:
                raise Dependent
            own = [settled_words(partial(self._coef, y[:, None]), self.max_bits) for y in Y.T]
            words = DoubleWord.stacked(own)
            return DoubleWord(*(np.pad(x.T, ((0, 1), (0, 0))) for x in vars(words).values()))
        values, radii, exponents = system.refined(T, FIRST_GOAL)
        high = values.astype(np.float64)
        low = (values - np.frompyfunc(int, 1, 1)(high)).astype(np.float64)
        found = normalised(high, low, radii + 2 * UNIT_ROUNDOFF * abs(low))
        parts = [np.ldexp(x, -exponents) for x in (found.high, found.low, found.radius)]
        parts[-1] += TINY
        return DoubleWord(*(self._spread(part, 0.0) for part in parts))

    def _coef(self, y: FloatArray, bits: Precision) -> list[Real]:
        with np.errstate(all="ignore"):
            system, T = self._scaled(y), self._preconditioner
            if bits is not None and T is not None:
                found = (part[:, 0].tolist() for part in system.refined(T, bits * 5 // 8))
                values = [(x + arb(0, r)) * arb((1, -e)) for x, r, e in zip(*found, strict=True)]
                return [*self._spread(np.array(values), arb(0))[:-1]]
        size, start = system.F.shape[1], system.start
        both = system.times(np.eye(size, dtype=np.int64))
        z = as_mat(both[:size], bits).solve(as_mat(start[:size], bits))
        results = (as_mat(start[size:], bits) - as_mat(both[size:], bits) @ z).entries()
        scales = [fmpq(2) ** -e for e in system.exponents[:, 0].tolist()]
        return [*self._spread(np.array(results) * scales, lift(0, bits))[:-1]]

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
            F = Z[np.unique(_twins(Z))][:, self._used] if is_too_wide else Z[:, basis]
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


def _twins(lines: FloatArray) -> IndexArray:
    """For each line, an equal one that is no later. It is nearly always the first."""
    with np.errstate(all="ignore"):
        keys = np.einsum("ij,j->i", lines, _irregular(lines.shape[1]))
    first, group = np.unique(keys, return_index=True, return_inverse=True)[1:]
    twins = first[group]
    later = np.flatnonzero(twins != np.arange(len(lines)))
    apart = later[(lines[later] != lines[twins[later]]).any(axis=1)]
    twins[apart] = apart
    return twins
