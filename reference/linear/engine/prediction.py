"""Linear and quadratic forms in each row of the design matrix: predictions, and their variances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np
from flint import arb

from reference.data.deferred import words_of
from reference.exact.double_word import DoubleWord, column_products, products
from reference.exact.integers import FloatArray
from reference.exact.lazy import cached_property
from reference.exact.matrices import Mat, as_array
from reference.exact.reals import MAX_BITS, Precision, Real, lift, settle, to_float
from reference.linear.design import Design, Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.gram_matrix import besides
from reference.linear.engine.row_blocks import RowBlock, WordBlock, by_row

_LEAST_NORMAL = 2.0**-1022

_SMALL, _MAGNIFIER = 2.0**-750, 2**600
"""Double words allow 2⁻⁹⁰⁰ for underflow, so results near that size are magnified first."""


@dataclass(frozen=True, eq=False)
class LinearForm:
    """Each row's prediction, x·β and any offset, or else its `residual`, y − x·β."""

    design: Design
    columns: Sequence[int]
    coef: Callable[[Precision], Sequence[Real]]
    """β, with a coefficient for each of those columns of Z, to any precision."""
    max_bits: int = MAX_BITS
    known: DoubleWord | None = None
    """`words`, if they are at hand."""
    scale: int = 1
    """A power of two, by which the double words are too large."""

    def rounded(self, data: Observations, residual: bool = False) -> FloatArray:
        return by_row(
            data,
            lambda rows: [self._first_attempt(rows, residual)],
            lambda rows, bits: ([to_float(x)] for x in self.in_balls(rows, bits, residual)),
            self.max_bits,
        ).ravel()

    def _first_attempt(self, rows: Observations, residual: bool) -> DoubleWord:
        """A subnormal result is left open, since shrinking it would round it a second time."""
        found = self.in_words(rows, X := WordBlock.of(rows), residual)
        if not abs(found.high).max(initial=0) < _SMALL:
            return found
        floats = self._magnified.in_words(rows, X, residual).rounded() / float(_MAGNIFIER)
        return DoubleWord.exact(np.where(abs(floats) > _LEAST_NORMAL, floats, np.nan))

    @cached_property
    def _magnified(self) -> "LinearForm":
        return replace(self, known=None, scale=_MAGNIFIER)

    def in_words(self, rows: Observations, X: WordBlock, residual: bool = False) -> DoubleWord:
        values = products(X.per_unit(self.words[X.columns, None]), X.entries)[0]
        if X.levels is not None:
            values += self.words[X.levels]
        if residual:
            return words_of(rows.target).scaled(float(self.scale)) - values
        return (
            values
            if rows.offset is None
            else values + words_of(rows.offset).scaled(float(self.scale))
        )

    def in_balls(self, rows: Observations, bits: Precision, residual: bool = False) -> list[Real]:
        X, coef = RowBlock.of(rows, self.columns, bits), self.coef(bits)
        values = (X.entries @ Mat.column([coef[k] for k in X.indices], bits)).entries()
        if (own := rows.target if residual else rows.offset) is None:
            return values
        pairs = zip(own.exact().rationals(), values, strict=True)
        return [cell - value if residual else cell + value for cell, value in pairs]

    @cached_property
    def words(self) -> DoubleWord:
        """A coefficient for every column of Z."""
        places = np.full(self.design.width, -1)
        places[self.columns] = range(len(self.columns))
        return (
            self.known
            or settled_words(
                lambda bits: [*(x * self.scale for x in self.coef(bits)), 0], self.max_bits
            )[places]
        )


class QuadraticForm:
    """xᵀAx for the rows x of some data, where A is symmetric, over some columns of Z.

    Each row has one of the many levels, so only their diagonal and their border are needed. They
    are taken from `whole`, if that has all of A, and otherwise from `entry`.
    """

    def __init__(
        self,
        data: Observations,
        columns: Sequence[int],
        entry: Callable[[int, int, Precision], Real],
        max_bits: int,
        whole: DoubleWord | None = None,
    ) -> None:
        index, widest = {column: k for k, column in enumerate(columns)}, data.design.widest
        others = besides(widest, data.design.width - 1)
        self._levels = widest.start + np.unique(level_codes(data, widest) if widest else [])
        levels = self._levels.tolist()
        pairs = [*product(others, others + levels), *zip(levels, levels, strict=True)]

        def entries(bits: Precision) -> list[Real | int]:
            return [
                entry(index[i], index[j], bits) if i in index and j in index else 0
                for i, j in pairs
            ]

        if whole is None:
            words = settled_words(entries, max_bits)
        else:
            i, j = np.array([index.get(k, -1) for pair in pairs for k in pair]).reshape(-1, 2).T
            with np.errstate(all="ignore"):
                words = whole[i, j].scaled(1.0 * (np.minimum(i, j) >= 0))
        size = len(pairs) - len(levels)
        places = np.arange(size).reshape(len(others), -1)
        self._corner, self._border = (words[part] for part in np.hsplit(places, [len(others)]))
        self._diagonal, self._columns, self._entry = words[size:], columns, entry
        self._part = lru_cache(maxsize=4)(self._block)

    def in_words(self, X: WordBlock) -> DoubleWord:
        mapped = products(X.per_unit(X.per_unit(self._corner).T), X.entries)
        if X.levels is None:
            return column_products(mapped, X.entries)
        codes = self._levels.searchsorted(X.levels)
        mapped += X.per_unit(self._border)[:, codes].scaled(2)
        return column_products(mapped, X.entries) + self._diagonal[codes]

    def in_balls(self, rows: Observations, bits: Precision) -> list[Real]:
        X = RowBlock.of(rows, self._columns, bits)
        terms = as_array(X.entries @ self._part(X.indices, bits)) * as_array(X.entries)
        return [sum(row, lift(0, bits)) for row in terms]

    def _block(self, indices: tuple[int, ...], bits: Precision) -> Mat:
        entries = [self._entry(i, j, bits) for i in indices for j in indices]
        return Mat.filled((len(indices),) * 2, entries, bits)


def settled_words(values: Callable[[Precision], Sequence[Real | int]], max_bits: int) -> DoubleWord:
    """Some numbers, from the first precision at which they are all finite."""

    def attempt(bits: Precision) -> DoubleWord | None:
        found = values(bits)
        return DoubleWord.of(found) if all(arb(x).is_finite() for x in found) else None

    with np.errstate(all="ignore"):
        return settle(attempt, max_bits)
