"""The second pass over the rows, which adds up the meat of a robust covariance.

A row's score is w·e·x, for its weight, its residual and its entries in the active columns.
Every meat is SᵀS for some matrix S, whose rows are:

- for HC0 and HC1, the scores; for HC2 and HC3, those over √(1 − h) and over 1 − h;
- for clustered errors, the scores' sum in each cluster;
- for Newey–West with L lags, their sum in each window of L + 1 rows, over √(L + 1).

The scores are worked out exactly, or to some number of places. If each of a block's n scores is off
by ε, and a row of S adds up to m of them, then by Cauchy and Schwarz a column of S is off by a
vector no longer than ε√(nm). The blocks' bounds add.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import compress
from operator import add
from typing import Any, TypeVar

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.columns import Label, Numbers
from reference.exact.digit_matrix import DigitMatrix, Fractions, power_above, scaled
from reference.exact.integers import IndexArray
from reference.formulas.diagnostics import deleted_residual
from reference.formulas.sandwich import bartlett_weight, leverage_corrected
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.levels import Home, LevelMeans, homes_of
from reference.linear.engine.score_cells import (
    DigitScores,
    ExactScores,
    in_digits,
    rational_product,
)

T = TypeVar("T", bound=np.generic)

NEED_LEVERAGE = {"HC2": 2, "HC3": 1}
"""For each kind that divides a score by a root of 1 − h, the degree of that root."""

BLOCK_ROWS, _BLOCK_CELLS = 8_192, 1_000_000
"""About the most in a block. Each block's sums become rationals, so small blocks are slow."""


class FullLeverage(Exception):
    """A leverage is 1, or within its error of 1. The argument is that row, as `Observations`."""


@dataclass(frozen=True, eq=False)
class ScoreSums:
    """What is kept of some consecutive rows. `+` joins it to that of the rows that follow."""

    n_rows: int
    meat: Fractions
    errors: Fractions
    """For each column of S, a bound on the length of its error."""
    clusters: dict[Label, Fractions] = field(default_factory=dict)
    """The sums of the clusters that may have more rows elsewhere. They are not in `meat` yet."""
    n_closed: int = 0
    """The clusters that are in `meat`."""
    homes: frozenset[Home] = frozenset()
    """Enough to tell which variables are nested in the clusters."""
    lags: int = 0
    edges: tuple[Fractions, Fractions] | None = None
    """The scores of the first and the last `lags` rows, by column and row."""

    def __add__(self, later: "ScoreSums") -> "ScoreSums":
        meat, edges = self.meat + later.meat, self.edges or later.edges
        if self.edges and later.edges:
            meat += _across(self.edges[1], later.edges[0], self.lags)
            head, tail = map(np.hstack, zip(self.edges, later.edges, strict=True))
            edges = head[:, : self.lags], tail[:, -self.lags :]
        joined = {
            label: sums + self.clusters.get(label, 0) for label, sums in later.clusters.items()
        }
        return ScoreSums(
            self.n_rows + later.n_rows,
            meat,
            self.errors + later.errors,
            self.clusters | joined,
            self.n_closed + later.n_closed,
            self.homes | later.homes,
            self.lags or later.lags,
            edges,
        )

    def whole_meat(self) -> Fractions:
        """The meat, if these are all the rows."""
        sums = np.reshape([*self.clusters.values()], (len(self.clusters), len(self.meat)))
        return self.meat + rational_product(sums.T, sums) if self.clusters else self.meat


def total(parts: Iterable[ScoreSums]) -> ScoreSums:
    """The sums of one or more stretches of rows, which come in their order."""
    return reduce(add, parts)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Takes rows to their `ScoreSums`. It can be sent to a worker."""

    kind: str
    lags: int
    columns: list[int]
    """The active columns of Z, but for levels that are absorbed."""
    scored: list[int]
    """Which of them get scores."""
    levels: LevelMeans | None
    places: int | None
    matrix: Fractions
    """Takes a row of those columns and y to its residual and, for HC2 and HC3, to (XᵀWX)⁻¹x."""
    radii: Fractions
    """How far each entry of `matrix` can be from the truth."""
    only_homes: bool = False
    """Whether to find no scores, but the clusters of every variable, the numeric ones too."""

    def __call__(self, data: Observations, alone: bool = False) -> ScoreSums:
        """If the rows are `alone`, no cluster has more of them elsewhere."""
        zeros = np.full((len(self.scored),) * 2, fmpq(0))
        homes = frozenset(homes_of(data, self.only_homes))
        blocks = () if self.only_homes else _blocks(data, len(self.columns))
        nothing = ScoreSums(0, zeros, zeros.diagonal(), homes=homes)
        return sum((self._block(block, alone) for block in blocks), nothing)

    def _block(self, data: Observations, alone: bool) -> ScoreSums:
        """The scores are rationals or digits. Either way, the rows lie along the last axis."""
        columns = [*map(data.column, self.columns), data.target]
        with np.errstate(under="ignore"):
            held = self._in_digits(data, columns) if self.places else self._exact(data, columns)
        scores: NDArray[Any] = held.cells

        def sums(meat: Fractions, together: int = 1) -> ScoreSums:
            """A row of S adds up to `together` scores."""
            return ScoreSums(len(data), meat, held.errors * (math.isqrt(len(data) * together) + 1))

        if self.kind == "cluster":
            labels, starts = _runs(data)
            scores, closed = np.add.reduceat(scores, starts, axis=-1), np.full(len(labels), alone)
            closed[[0, -1]] = False  # These may go on in the next block.
            totals = zip(
                compress(labels, ~closed), held.values(scores[..., ~closed]).T, strict=True
            )
            found = sums(
                held.gram(scores[..., closed]), int(np.diff(starts, append=len(data)).max())
            )
            return replace(found, clusters=dict(totals), n_closed=int(closed.sum()))
        if not (lags := self.lags):
            return sums(held.gram(scores))
        # Two rows that are L apart share one window, so their weight is that of a window.
        meat = held.gram(_windows(scores, lags)) * bartlett_weight(fmpq(lags), fmpq(lags))
        edges = held.values(scores[..., :lags]), held.values(scores[..., -lags:])
        return replace(sums(meat, min(lags + 1, len(data))), lags=lags, edges=edges)

    def _exact(self, data: Observations, columns: list[Numbers]) -> ExactScores:
        rows = np.array([column.exact().rationals() for column in columns])
        codes, no_errors = level_codes(data, data.design.widest), np.full(len(self.scored), fmpq(0))
        if self.levels:
            rows -= self.levels.means[:, codes]
        X, combined = rows[:-1], rational_product(self.matrix, rows)
        weights = 1 if data.weights is None else np.array(data.weights.exact().rationals())
        if self.kind not in NEED_LEVERAGE:
            return ExactScores(X[self.scored] * (weights * combined[0]), no_errors)
        own = self.levels.reciprocals[0, codes] if self.levels else 0
        leverage = weights * (own + (X * combined[1:]).sum(axis=0, initial=fmpq(0)))
        if (leverage == 1).any():
            raise FullLeverage(data.take(leverage == 1))
        if self.kind == "HC2":
            return ExactScores(
                X * weights, no_errors, leverage_corrected(combined[0] ** 2, leverage)
            )
        return ExactScores(X * (weights * deleted_residual(combined[0], leverage)), no_errors)

    def _in_digits(self, data: Observations, columns: list[Numbers]) -> DigitScores:
        """The same steps. Each column is held in a unit of its own, which fills its first place."""
        assert self.places is not None
        rows, units = in_digits(columns, places := self.places)
        weights, (weight_unit,) = in_digits([data.weights], places) if data.weights else (None, [1])

        def weighted(row: DigitMatrix) -> DigitMatrix:
            return row * weights if weights else row

        if self.levels:
            present, codes = np.unique(level_codes(data, data.design.widest), return_inverse=True)
            means, own_units = self.levels.means[:, present], units
            # A mean may outweigh these rows.
            units = units * [*map(power_above, 2 * abs(means).max(axis=1) / units + fmpq(1, 2))]
            rows *= DigitMatrix.near((own_units / units)[:, None], places)
            rows -= DigitMatrix.near(means / units[:, None], places)[:, codes]
        matrix, radii = self.matrix * units, self.radii * units
        coef, residual_unit = scaled(matrix[:1], radii[:1], places)
        X, factor = rows[:-1], weighted(coef @ rows)
        if self.kind in NEED_LEVERAGE:
            left = units[:-1, None] * weight_unit
            inverse = DigitMatrix.near(matrix[1:, :-1] * left, places, (radii[1:] * left).max())
            ones = DigitMatrix(np.ones((1, 1, len(left))), 1, places, fmpq(0))
            form = ones @ (X * (inverse @ X))
            if self.levels:
                own = self.levels.reciprocals[:, present] * weight_unit
                form += DigitMatrix.near(own, places)[:, codes]
            complement = ones[:, :1] - weighted(form)
            try:
                factor *= complement.reciprocal_root(NEED_LEVERAGE[self.kind])
            except ZeroDivisionError:
                raise FullLeverage(data.take(complement.floats.argmin(axis=1))) from None
        scores = (X if len(self.scored) == len(self.columns) else X[self.scored]) * factor
        units = units[self.scored] * (residual_unit * weight_unit)
        return DigitScores(scores.digits, units * scores.error, units * scores.last_unit)


def _blocks(data: Observations, width: int) -> Iterator[Observations]:
    """The rows in their order or, if they have clusters, one cluster after another."""
    order = None if data.clusters is None else np.argsort(data.clusters.codes, kind="stable")
    size = min(BLOCK_ROWS, max(_BLOCK_CELLS // (width + 1), width))
    for start in range(0, len(data), size):
        rows = slice(start, start + size)
        yield data.take(rows if order is None else order[rows])


def _runs(data: Observations) -> tuple[list[Label], IndexArray]:
    """The label and the first row of each cluster in a block."""
    assert data.clusters is not None
    starts = np.flatnonzero(np.diff(codes := data.clusters.codes, prepend=-1))
    return [data.clusters.levels[code] for code in codes[starts].tolist()], starts


def _windows(scores: NDArray[T], lags: int) -> NDArray[T]:
    """The sum of every `lags` + 1 rows in a row, with zeros before the first and after the last."""
    ends = np.arange(scores.shape[-1] + lags)
    running = np.cumsum(scores, axis=-1)
    windows: NDArray[T] = running.take(ends, axis=-1, mode="clip")
    windows[..., lags + 1 :] -= running[..., :-1]  # type: ignore[misc]
    return windows


def _across(before: Fractions, after: Fractions, lags: int) -> Fractions:
    """What the windows that span a boundary add: each has m rows before it and L + 1 − m after."""
    sizes = np.arange(lags)
    left = np.cumsum(before[:, ::-1], axis=1).take(sizes, axis=1, mode="clip")
    right = np.cumsum(after, axis=1).take(sizes[::-1], axis=1, mode="clip")
    products = rational_product(left, right.T)
    both: Fractions = (products + products.T) * bartlett_weight(fmpq(lags), fmpq(lags))
    return both
