"""A private copy of a small or wide table, from which its sums follow when they are asked for."""

from collections.abc import Sequence
from copy import copy
from fractions import Fraction
from functools import cache
from typing import Self

import numpy as np
from numpy.linalg import LinAlgError

from reference.data.columns import (
    Column,
    Feature,
    Floats,
    Levels,
    Numbers,
    Schema,
    Table,
)
from reference.data.deferred import cells_of
from reference.exact.integers import PRECISION, FloatArray, magnitude
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat
from reference.exact.rational import rational
from reference.exact.reals import Precision, Real, lift, settle, to_float
from reference.formulas.impurity import squared_error
from reference.formulas.inference import r_squared
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.engine.prediction import LinearForm
from reference.linear.engine.row_solution import RowSolution, equal_lines
from reference.linear.engine.row_systems import Dependent, OutOfRange
from reference.linear.observations import Observations
from reference.linear.terms import MAX_COLUMNS, MAX_TERMS, Design
from reference.plain.options.input_rounding import FLOAT32_BITS

MAX_ROWS = 2_048
"""For one target and a few columns. With more rows, the exact sums cost no more."""

_FEW_COLUMNS = 32
"""So many further columns allow as many further rows."""

MAX_CELLS = 2**25
"""The copy and its digits take some 50 bytes for each cell, until the fit is made."""

_COPIED_CELLS = 2**22
"""A larger table is copied only if it has too many columns for its sums."""


class KeptRows(RowSolution):
    """The rows of a fit, which is that to one `target` of the solution.

    It answers for a `Solution` and its `Inference` where it can, under the same names.
    """

    target = 0
    rounded_columns: Sequence[int] = ()

    def __init__(
        self,
        data: Observations,
        targets: Sequence[Numbers],
        intercept: bool,
        exact_rank: bool,
        ridge: Fraction,
        last_resort: bool = False,
    ) -> None:
        table, self.n_rows, self.dropped = data.table, len(data), data.dropped
        self.names, self._named = table.names, table.named
        self.columns = range(1 - intercept, len(table.names) + 1)
        Z, self._sources = np.empty((len(data), len(table.names) + 1)), [table.source]
        Z[:, 0], Z[:, 1:] = 1, _floats(table.columns) if table.matrix is None else table.matrix
        if table.matrix is None:
            self._sources = [
                c.source if isinstance(c, Floats) else "float64" for c in table.columns
            ]
        weights = None if data.weights is None else _floats([data.weights])[:, 0]
        bits = FLOAT32_BITS if "float32" in self._sources else PRECISION
        whole = None if exact_rank else 2.0**bits
        super().__init__(Z, _floats(targets), weights, intercept, ridge, whole, last_resort)

    def of_target(self, target: int) -> Self:
        """The fit to another target, which shares all the arrays."""
        other = copy(self)
        other.target = target
        return other

    @cached_property
    def design(self) -> Design:
        return Design(Schema(tuple(map(Feature, self.names)), self._named))

    @cached_property
    def moments(self) -> Moments:
        table = Table.of_matrix(self.Z[:, 1:], self.names, self._named, self._sources[0])
        if len({*self._sources}) > 1:
            table = Table(tuple(map(Floats, self.Z.T[1:], self._sources)), self.names, self.n_rows)
        weights = None if self.weights is None else Floats(self.weights)
        target = Floats(self.Y[:, self.target])
        return moments_of(Observations(self.design, table, target, weights, dropped=self.dropped))

    @property
    def form(self) -> LinearForm:
        words = self.words[:, self.target]
        return LinearForm(self.design, self.columns, cache(self.coef), self.max_bits, known=words)

    def cells(self) -> FloatArray:
        """Each row's terms, target and weight."""
        return np.column_stack([self.Z[:, 1:], self.Y[:, self.target], self.w])

    def coef(self, bits: Precision) -> list[Real]:
        return self._coef(self.Y[:, [self.target]], bits)[self.columns.start : -1]

    def rss(self, bits: Precision) -> Real:
        """Σwᵢrᵢ². Different rows that are all independent leave nothing."""
        rows = np.column_stack([self.Z[:, self.columns.start :], self.Y[:, self.target]])
        if not self.ridge and self.rank == len(np.unique(equal_lines(rows))):
            return lift(0, bits)
        coef = Mat.column([*self.coef(bits), -1], bits)
        lines = (row.tolist() if bits else [*map(rational, row)] for row in rows)
        misses = ((Mat.filled((1, len(line)), line, bits) @ coef)[0, 0] for line in lines)
        squares = (r * r * rational(w) for r, w in zip(misses, self.w, strict=True))
        return sum(squares, lift(0, bits))

    def residual_ss(self) -> float:
        return settle(lambda bits: to_float(self.rss(bits)), self.max_bits)

    def r_squared(self) -> float:
        """About the mean, if an intercept would add nothing to the rank."""
        y, w = (np.array([*map(rational, x)]) for x in (self.Y[:, self.target], self.w))
        is_centred = self.intercept or len(self.dependent_rows(True).basis) == self.rank
        tss = squared_error(w @ (y * y), w @ y, w.sum()) if is_centred else w @ (y * y)
        if not tss:
            return np.nan
        return settle(lambda b: to_float(r_squared(self.rss(b), lift(tss, b))), self.max_bits)


def kept_rows(
    data: Observations,
    targets: Sequence[Numbers],
    intercept: bool,
    exact_rank: bool,
    ridge: Fraction,
) -> list[KeptRows]:
    """Each target's fit to the columns as they are, or nothing if it is to come from the sums."""
    n_rows, width = len(data), len(data.table.names)
    if is_too_wide := width > MAX_TERMS:
        is_small = n_rows <= MAX_TERMS and width <= MAX_COLUMNS
    else:
        is_small = n_rows <= len(targets) * MAX_ROWS * (1 + width / _FEW_COLUMNS)
    if is_small and 0 < n_rows * width <= (MAX_CELLS if is_too_wide else _COPIED_CELLS):
        for last_resort in [False, True] if is_too_wide else [False]:
            try:
                rows = KeptRows(data, targets, intercept, exact_rank, ridge, last_resort)
            except (Dependent, LinAlgError):
                continue
            except (OutOfRange, OverflowError):
                break
            return [*map(rows.of_target, range(len(targets)))]
    return []


def _floats(columns: Sequence[Column]) -> FloatArray:
    """Columns of float64, float32 or short integers, as a new matrix."""
    cells = [cells_of(c) for c in columns if not isinstance(c, Levels) and _is_float(c)]
    if len(cells) < len(columns):
        raise OutOfRange
    return np.array(cells, dtype=np.float64).T


def _is_float(column: Numbers) -> bool:
    if isinstance(column, Floats):
        return column.source != "float16"
    return column.denominator == 1 and magnitude(column.numerators) < 2**PRECISION
