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
from itertools import chain, compress
from typing import Any, TypeVar

import numpy as np
from flint import fmpq, fmpq_mat
from numpy.typing import NDArray

from reference.data.columns import Label
from reference.errors import InputError
from reference.exact.digits import BASE, join
from reference.exact.integers import IndexArray
from reference.formulas.diagnostics import deleted_residual
from reference.formulas.sandwich import bartlett_weight, leverage_corrected
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.fixed_point import Fixed, Fractions
from reference.linear.engine.levels import Home, LevelMeans, homes_of

T = TypeVar("T", bound=np.generic)

NEED_LEVERAGE = ("HC2", "HC3")

BLOCK_ROWS, _BLOCK_CELLS = 8_192, 1_000_000
"""About the most in a block. Each block's sums become rationals, so small blocks are slow."""


class TooFewPlaces(Exception):
    """A leverage is within its error of 1. The argument is that row, as `Observations`."""


@dataclass(eq=False)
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
    homes: set[Home] = field(default_factory=set)
    """Enough to tell which variables are nested in the clusters."""
    lags: int = 0
    edges: tuple[Fractions, Fractions] | None = None
    """The scores of the first and the last `lags` rows, by column and row."""

    def __add__(self, later: "ScoreSums") -> "ScoreSums":
        return total([self, later])

    def whole_meat(self) -> Fractions:
        """The meat, if these are all the rows."""
        if not self.clusters:
            return self.meat
        sums = np.array([*self.clusters.values()])
        meat: Fractions = self.meat + _product(sums.T, sums)
        return meat


def total(parts: Iterable[ScoreSums]) -> ScoreSums:
    """The sums of one or more stretches of rows, which come in their order."""
    first = next(parts := iter(parts))
    sums = replace(first, clusters=dict(first.clusters), homes=set(first.homes))
    for part in parts:
        sums.n_rows, sums.n_closed = sums.n_rows + part.n_rows, sums.n_closed + part.n_closed
        sums.meat, sums.errors = sums.meat + part.meat, sums.errors + part.errors
        sums.homes |= part.homes
        for label, scores in part.clusters.items():
            sums.clusters[label] = sums.clusters.get(label, 0) + scores
        if sums.edges and part.edges:
            (head, tail), (next_head, next_tail), lags = sums.edges, part.edges, sums.lags
            sums.meat = sums.meat + _across(tail, next_head, lags)
            head, tail = np.hstack([head, next_head]), np.hstack([tail, next_tail])
            sums.edges = head[:, :lags], tail[:, -lags:]
        elif part.edges:
            sums.edges, sums.lags = part.edges, part.lags
    return sums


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
        nothing = ScoreSums(0, zeros, zeros.diagonal(), homes=set(homes_of(data, self.only_homes)))
        blocks = () if self.only_homes else _blocks(data, len(self.columns))
        return total(chain([nothing], (self._block(block, alone) for block in blocks)))

    def _block(self, data: Observations, alone: bool) -> ScoreSums:
        """The scores are rationals or digits. Either way, the rows lie along the last axis."""
        held = self._exact(data) if self.places is None else self._scores(data, self.places)
        scores: NDArray[Any] = held.digits

        def sums(meat: Fractions, together: int = 1) -> ScoreSums:
            """A row of S adds up to `together` scores."""
            return ScoreSums(
                len(data), meat, held.errors() * (math.isqrt(len(data) * together) + 1)
            )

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

    def _scores(self, data: Observations, places: int) -> Fixed:
        rows = Fixed.of([*map(data.column, self.columns), data.target], places)
        if self.levels:
            identity = np.eye(len(rows.scales), dtype=object)
            means = Fixed.looked_up(
                self.levels.means, level_codes(data, data.design.widest), places
            )
            rows = rows.beside(means).combined(np.hstack([identity, -identity]))
        X, combined = rows.columns(slice(-1)), rows.combined(self.matrix, self.radii)
        weights = None if data.weights is None else Fixed.of([data.weights], places)
        factor = combined.columns(slice(1))
        if weights:
            factor = factor * weights
        if self.kind in NEED_LEVERAGE:
            terms = X * combined.columns(slice(1, None))
            if self.levels:
                terms = terms.beside(
                    Fixed.looked_up(
                        self.levels.reciprocals, level_codes(data, data.design.widest), places
                    )
                )
            leverage = terms.combined(np.ones((1, len(terms.scales)), dtype=object))
            factor = factor * self._correction(leverage * weights if weights else leverage, data)
        return (
            X.columns(self.scored if len(self.scored) < len(self.columns) else slice(None)) * factor
        )

    def _correction(self, leverage: Fixed, data: Observations) -> Fixed:
        """1/√(1 − h) or 1/(1 − h).

        Let g = 1 − h be known to within ε, and to be at least g₀ > 0. Since g ≤ 1, either function
        then moves by at most ε/g₀². Rounding the quotient and its root down adds two ulps.
        """
        one, (scale,), (error,) = BASE**leverage.places, leverage.scales, leverage.errors()
        ulps = join(leverage.digits[:, 0].astype(np.int64))
        complements, doubt = (
            one - ulps * int(scale.p) // int(scale.q),
            int((error * one).ceil()) + 1,
        )
        if (least := complements.min() - doubt) <= 0:
            raise TooFewPlaces(data.take(complements.argmin(keepdims=True)))
        if self.kind == "HC3":
            factors = one**2 // complements
        else:
            factors = np.frompyfunc(math.isqrt, 1, 1)(one**3 // complements)
        return Fixed.from_ulps(factors, leverage.places, doubt * one**2 // least**2 + 3)

    def _exact(self, data: Observations) -> "_Exact":
        cells, codes = (
            [*map(data.column, self.columns), data.target],
            level_codes(data, data.design.widest),
        )
        rows = np.array([column.exact().rationals() for column in cells])
        if self.levels:
            rows -= self.levels.means[:, codes]
        X, combined = rows[:-1], _product(self.matrix, rows)
        weights = 1 if data.weights is None else np.array(data.weights.exact().rationals())
        if self.kind not in NEED_LEVERAGE:
            return _Exact(X[self.scored] * (weights * combined[0]))
        own = self.levels.reciprocals[0, codes] if self.levels else 0
        leverage = weights * (own + (X * combined[1:]).sum(axis=0, initial=fmpq(0)))
        if (leverage == 1).any():
            raise leverage_of_one(self.kind)
        if self.kind == "HC2":
            return _Exact(X * weights, leverage_corrected(combined[0] ** 2, leverage))
        return _Exact(X * (weights * deleted_residual(combined[0], leverage)))


@dataclass(frozen=True, eq=False)
class _Exact:
    """Scores as rationals, which stand in for the digits of a `Fixed`."""

    digits: Fractions
    factors: Fractions | int = 1
    """Each one's square is multiplied by this, whose root may be irrational."""

    values = staticmethod(np.asarray)

    def gram(self, scores: Fractions) -> Fractions:
        return _product(scores * self.factors, scores.T)

    def errors(self) -> Fractions:
        return np.full(len(self.digits), fmpq(0))


def leverage_of_one(kind: str) -> InputError:
    return InputError(
        f"{kind} errors divide by 1 − leverage, and a row has a leverage of 1, as the only row of "
        "a level does; leave that row out, or use HC1"
    )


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
    products = _product(left, right.T)
    both: Fractions = (products + products.T) * bartlett_weight(fmpq(lags), fmpq(lags))
    return both


def _product(left: Fractions, right: Fractions) -> Fractions:
    first, second = (
        fmpq_mat(len(side), side.shape[1], side.ravel().tolist()) for side in (left, right)
    )
    return np.array((first * second).entries(), dtype=object).reshape(len(left), right.shape[1])
