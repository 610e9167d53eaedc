"""Figures for each row of the design matrix, each rounded once.

Double words settle nearly every row. Those that they leave open are worked in balls, and then in
rationals, a few at a time. They are taken in the order of the column that has the most levels. A
block then has few of those levels, and the indicators of all the others are left out.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.data.columns import Floats, Levels, Numbers, Rationals
from reference.data.deferred import words_of
from reference.exact.double_word import DoubleWord
from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.exact.matrices import Mat
from reference.exact.reals import Precision, Real, settle
from reference.linear.design import Observations
from reference.linear.engine.blocks import first_twins, level_codes
from reference.linear.engine.gram_matrix import besides

Figures: TypeAlias = Sequence[float | None] | None
"""One row's rounded figures. None stands for what the precision leaves open."""

WORD_CELLS, LEAST_WORD_ROWS = 64_000, 256
"""A block of double words stays in the processor's cache, unless its rows are long."""

_ROWS, _LEVELS = 128, 24
"""The most in a block of balls. Its cost grows with the square of its levels."""


def by_row(
    data: Observations,
    in_words: Callable[[Observations], Sequence[DoubleWord]],
    in_balls: Callable[[Observations, Precision], Iterable[Figures]],
    max_bits: int,
    wanted: Mask | bool = True,
) -> FloatArray:
    """Some figures for each wanted row, and NaN for the others, indexed by figure and row."""
    size = max(WORD_CELLS // (data.design.width - len(data.design.widest)), LEAST_WORD_ROWS)
    blocks = (data.take(slice(k, k + size)) for k in range(0, len(data), size))
    with np.errstate(all="ignore"):
        found = [in_words(rows) for rows in ([data] if len(data) <= size else blocks)]
        result = np.hstack([[figure.rounded() for figure in part] for part in found])
    result = np.where(wanted, result, np.nan)
    if not (left := np.flatnonzero(np.isnan(result).any(axis=0) & wanted)).size:
        return result
    # Exact zeros need rationals, and they mostly come from the many equal rows of a few levels.
    twins = first_twins(
        [*data.table.columns, data.target, *filter(None, [data.weights, data.offset])], left
    )

    def attempt(pending: list[int], bits: Precision) -> bool | None:
        """Strike out the rows that this precision decides."""
        nonlocal max_bits
        rows, pending[:] = np.array(pending), []
        if bits is None and 2 * len(rows) > _ROWS:  # as in a perfect fit, so the rest skip balls
            max_bits = 0
        for row, figures in zip(rows.tolist(), in_balls(data.take(rows), bits), strict=True):
            if figures is None or None in figures:
                pending.append(row)
            else:
                result[:, row] = figures
        return not pending or None

    for block in _blocks(data, np.unique(twins)):
        settle(partial(attempt, block.tolist()), max_bits)
    result[:, left] = result[:, twins]
    return result


@dataclass(frozen=True, eq=False)
class WordBlock:
    """Some rows in double words. The variable that has the most levels is kept as its codes."""

    entries: DoubleWord
    """Indexed by column and row."""
    columns: list[int]
    """The columns of Z that `entries` holds: the constant, and all terms but those levels."""
    levels: IndexArray | None
    """Each row's indicator among those levels, as a column of Z."""
    units: DoubleWord | None = None
    """What a 1 in `entries` is worth in each column. Decimals are held as their numerators."""

    def per_unit(self, factors: DoubleWord) -> DoubleWord:
        """A matrix that has a row for each of `columns`, as the factors of `entries`."""
        return factors if self.units is None else factors * self.units[:, None]

    @staticmethod
    def of(data: Observations) -> "WordBlock":
        design, matrix = data.design, data.table.matrix
        columns = besides(design.widest, design.width - 1)
        if matrix is not None and design.degree == 1:
            cells = np.empty((len(columns), len(data)))
            cells[0], cells[1:] = 1, matrix.T
            return WordBlock(DoubleWord.exact(cells), columns, None)
        rows, units = [DoubleWord.exact(np.ones(len(data)))], [fmpq(1)] * len(columns)
        for feature, power, code in (design.terms[j - 1] for j in columns[1:]):
            if isinstance(column := data.table.columns[feature], Levels):
                rows.append(DoubleWord.exact(column.codes == code))
            elif type(column) is Rationals and design.degree == 1:
                units[len(rows)] /= column.denominator
                rows.append(words_of(replace(column, denominator=1)))
            else:  # A variable's powers follow one another.
                rows.append(words_of(column) if power == 1 else rows[-1] * rows[1 - power])
        levels = design.widest.start + level_codes(data, design.widest) if design.widest else None
        return WordBlock(
            DoubleWord.stacked(rows),
            columns,
            levels,
            DoubleWord.of(units) if min(units) < 1 else None,
        )


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some rows' entries in chosen columns of Z, as balls or rationals."""

    entries: Mat
    indices: tuple[int, ...]
    """Which of the chosen columns `entries` holds."""

    @staticmethod
    def of(data: Observations, columns: Sequence[int], bits: Precision) -> "RowBlock":
        """`columns` are in rising order."""
        levels, index = data.design.widest, partial(bisect_left, columns)
        present = (levels.start + np.unique(level_codes(data, levels))).tolist() if levels else []
        spans = [
            (0, levels.start),
            *((j, j + 1) for j in present),
            (levels.stop, data.design.width),
        ]
        indices = tuple(k for span in spans for k in range(*map(index, span)))
        cells = [x for k in indices for x in _cells(data.column(columns[k]), bits)]
        return RowBlock(Mat.filled((len(indices), len(data)), cells, bits).T, indices)


def _blocks(data: Observations, rows: IndexArray) -> Iterator[IndexArray]:
    codes = level_codes(data, data.design.widest)
    order = rows[np.argsort(codes[rows], kind="stable")]
    first_rows = np.unique(codes[order], return_index=True)[1]
    for part in np.split(order, first_rows[_LEVELS::_LEVELS]):
        yield from (part[start : start + _ROWS] for start in range(0, len(part), _ROWS))


def _cells(column: Numbers, bits: Precision) -> Sequence[Real]:
    """A ball takes a float or an integer as it is, which is faster than by way of a rational."""
    if bits is None or not (isinstance(column, Floats) or column.denominator == 1):
        return column.exact().rationals()
    cells: list[Real] = (
        column.values if isinstance(column, Floats) else column.numerators
    ).tolist()
    return cells
