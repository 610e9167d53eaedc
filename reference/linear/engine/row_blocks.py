"""Rows of the design matrix as balls or rationals, a few at a time.

Rows are taken in the order of the column that has the most levels. A block then has few of those
levels, and the indicators of all the others are left out, since they are zero.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reference.data.columns import Floats, Numbers
from reference.exact.integers import IndexArray, Mask
from reference.exact.matrices import Mat
from reference.exact.reals import Precision, Real
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes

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


def row_blocks(data: Observations, wanted: Mask) -> Iterator[IndexArray]:
    """The wanted rows, in blocks."""
    order = np.argsort(codes := level_codes(data, data.design.widest), kind="stable")
    order = order[wanted[order]]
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
