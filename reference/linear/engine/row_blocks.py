"""Rows of the design matrix as balls or rationals, a few at a time.

Rows are taken in the order of the column that has the most levels. A block then has few of those
levels, and the indicators of all the others are left out, since they are zero.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from reference.data.columns import Floats, Numbers
from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.exact.matrices import Mat
from reference.exact.reals import Precision, Real, settle
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes

Figures: TypeAlias = Sequence[float | None] | None
"""One row's rounded figures. None stands for what the precision leaves open."""

_ROWS, _LEVELS = 128, 24
"""The most in a block. Its cost grows with the square of its levels."""


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Some rows' entries in chosen columns of Z."""

    entries: Mat
    indices: tuple[int, ...]
    """Which of the chosen columns `entries` holds."""

    @staticmethod
    def of(data: Observations, columns: Sequence[int], bits: Precision) -> "RowBlock":
        """`columns` are in rising order."""
        levels, chosen = data.design.widest, np.asarray(columns, dtype=np.intp)
        is_level = (levels.start <= chosen) & (chosen < levels.stop)
        present = ~is_level | np.isin(chosen, levels.start + level_codes(data, levels))
        indices = tuple(np.flatnonzero(present).tolist())
        cells = [x for k in indices for x in _cells(data.column(columns[k]), bits)]
        return RowBlock(Mat.filled((len(indices), len(data)), cells, bits).T, indices)

    def times(self, coef: Sequence[Real], bits: Precision) -> list[Real]:
        """x·β for each row x, given a coefficient for each of the chosen columns."""
        return (self.entries @ Mat.column([coef[k] for k in self.indices], bits)).entries()


def by_row(
    data: Observations,
    wanted: Mask,
    figures: Callable[[Observations, Precision], Iterable[Figures]],
    count: int,
    max_bits: int,
) -> FloatArray:
    """`count` figures for each wanted row. Only the undecided rows go on to a higher precision."""
    result, pending = np.full((count, len(data)), np.nan), wanted.copy()

    def attempt(block: IndexArray, bits: Precision) -> bool | None:
        rows = block[pending[block]]
        for row, found in zip(rows, figures(data.take(rows), bits), strict=True):
            if found is not None and None not in found:
                result[:, row], pending[row] = found, False
        return None if pending[block].any() else True

    order = np.argsort(codes := level_codes(data, data.design.widest), kind="stable")
    order = order[wanted[order]]
    for part in np.split(order, np.unique(codes[order], return_index=True)[1][_LEVELS::_LEVELS]):
        for start in range(0, len(part), _ROWS):
            settle(partial(attempt, part[start : start + _ROWS]), max_bits)
    return result


def _cells(column: Numbers, bits: Precision) -> Sequence[Real]:
    """A ball takes a float or an integer as it is, which is faster than by way of a rational."""
    if bits is None or not (isinstance(column, Floats) or column.denominator == 1):
        return column.exact().rationals()
    cells: list[Real] = (
        column.values if isinstance(column, Floats) else column.numerators
    ).tolist()
    return cells
