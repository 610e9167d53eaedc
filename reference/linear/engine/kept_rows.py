"""A private copy of a small or wide table, from which its sums follow when they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

import numpy as np

from reference.data.columns import (
    Column,
    Feature,
    Floats,
    Numbers,
    Rationals,
    Schema,
    Source,
    Table,
)
from reference.errors import LimitError
from reference.exact.integers import PRECISION, FloatArray, Mask, magnitude
from reference.exact.lazy import cached_property
from reference.exact.rational import rational
from reference.exact.reals import Precision, lift, settle, to_float
from reference.formulas.impurity import squared_error
from reference.formulas.inference import r_squared
from reference.linear.engine.moments import Moments, moments_of
from reference.linear.engine.prediction import LinearForm
from reference.linear.engine.row_solution import MAX_BALL_CELLS, Dependent, RowSolution
from reference.linear.engine.row_systems import OutOfRange
from reference.linear.observations import Dropped, Observations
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


@dataclass(frozen=True, eq=False)
class KeptRows:
    """The rows of a fit, with its `target` among those of a solution."""

    names: tuple[str, ...]
    named: bool
    solution: RowSolution
    target: int
    sources: Sequence[Source]
    dropped: Dropped | None

    @property
    def n_rows(self) -> int:
        return len(self.solution.Z)

    @cached_property
    def design(self) -> Design:
        return Design(Schema(tuple(map(Feature, self.names)), self.named))

    def cells(self) -> FloatArray:
        """Each row's terms, target and weight."""
        rows = self.solution
        return np.column_stack([rows.Z[:, 1:], rows.Y[:, self.target], rows.w])

    @cached_property
    def rank(self) -> int:
        """A ridge leaves the rank unproved, so it is worked out apart."""
        rows = self.solution
        return len(rows.dependent_rows(rows.intercept).basis) if rows.ridge else rows.rank

    def rss(self) -> float:
        rows = self.solution
        return settle(lambda bits: to_float(rows.rss(self.target, bits)), rows.max_bits)

    def r_squared(self) -> float:
        """About the mean, if an intercept would add nothing to the rank."""
        rows = self.solution
        y, w = (np.array([*map(rational, x)]) for x in (rows.Y[:, self.target], rows.w))
        tss = w @ (y * y)
        if rows.intercept or len(rows.dependent_rows(True).basis) == self.rank:
            tss = squared_error(tss, w @ y, w.sum())

        def attempt(bits: Precision) -> float | None:
            return to_float(r_squared(rows.rss(self.target, bits), lift(tss, bits)))

        return settle(attempt, rows.max_bits) if tss else np.nan

    def linear_form(self) -> LinearForm:
        rows, columns = self.solution, range(1 - self.solution.intercept, self.design.width - 1)
        coef = cache(lambda bits: rows.coef(self.target, bits)[columns.start :])
        form = LinearForm(self.design, columns, coef, rows.max_bits)
        vars(form)["words"] = rows.words[:, self.target]
        return form

    def outside_span(self, data: Observations) -> Mask:
        X = data.table.matrix
        if X is None:
            X = np.column_stack([data.column(j).rounded() for j in range(1, self.design.width - 1)])
        return self.solution.outside_span(X)

    @cached_property
    def moments(self) -> Moments:
        rows = self.solution
        columns = tuple(map(Floats, rows.Z.T[1:], self.sources))
        matrix = rows.Z[:, 1:] if {*self.sources} == {"float64"} else None
        table = Table(columns, self.names, self.n_rows, matrix=matrix)
        weights = None if rows.weights is None else Floats(rows.weights)
        target = Floats(rows.Y[:, self.target])
        return moments_of(Observations(self.design, table, target, weights, dropped=self.dropped))


def kept_rows(
    data: Observations,
    targets: Sequence[Numbers],
    has_intercept: bool,
    exact_rank: bool,
    ridge: Fraction,
    source: Source = "float64",
) -> list[KeptRows]:
    """Each target's fit to the columns as they are, or nothing if it is to come from the sums.

    `source` is that of the table's matrix, if it has one.
    """
    table, width = data.table, len(data.table.names)
    is_too_wide, cells = width > MAX_TERMS, len(data) * width
    if is_too_wide:
        is_small = len(data) <= MAX_TERMS and width <= MAX_COLUMNS and cells <= MAX_CELLS
    else:
        most = len(targets) * MAX_ROWS * (1 + width / _FEW_COLUMNS)
        is_small = len(data) <= most and cells <= _COPIED_CELLS
    if not (is_small and cells):
        return []
    try:
        Z, sources = np.empty((len(data), width + 1)), [source] * width
        Z[:, 0], Z[:, 1:] = 1, _floats(table.columns) if table.matrix is None else table.matrix
        if table.matrix is None:
            sources = [c.source if isinstance(c, Floats) else "float64" for c in table.columns]
        weights = None if data.weights is None else _floats([data.weights])[:, 0]
        whole = None if exact_rank else 2.0 ** (FLOAT32_BITS if "float32" in sources else PRECISION)
        solved = partial(RowSolution, Z, _floats(targets), weights, has_intercept, ridge, whole)
        try:
            solution = solved()
        except Dependent:
            if not is_too_wide:
                return []
            solution = solved(last_resort=True)
    except (OutOfRange, OverflowError):
        return []
    except Dependent:
        raise LimitError(
            "the rows are so nearly dependent, or the columns so unlike in size, that floats "
            f"cannot guide the fit; without them its {cells:,} cells are past the limit of "
            f"{MAX_BALL_CELLS:,}. Scale the columns, or use a larger ridge"
        ) from None
    return [
        KeptRows(table.names, table.named, solution, k, sources, data.dropped)
        for k in range(len(targets))
    ]


def _floats(columns: Sequence[Column]) -> FloatArray:
    """Columns of float64, float32 or short integers, as a new matrix."""
    cells = np.empty((len(columns), len(columns[0])))
    for line, column in zip(cells, columns, strict=True):
        if isinstance(column, Floats) and column.source != "float16":
            line[:] = column.values
        elif (
            isinstance(column, Rationals)
            and column.denominator == 1
            and magnitude(column.numerators) < 2**PRECISION
        ):
            line[:] = column.numerators
        else:
            raise OutOfRange
    return cells.T
