"""How a Gram matrix is kept: exactly, and without the zeros between one column's levels."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from reference.errors import LimitError
from reference.exact.integers import IndexArray, Integers
from reference.linear.design import MAX_POWER_BITS, Design

MAX_DENOMINATOR_BITS = 4 * MAX_POWER_BITS
"""Room for two terms and a weight. Only fractions with ever new denominators need more."""

FEW_LEVELS = 16
"""Up to here, a column's indicators are treated as any other terms."""

NO_LEVELS = range(0)


def many_levels(design: Design) -> range:
    """The indicators of the column that has the most levels, if it has many."""
    return design.widest if len(design.widest) > FEW_LEVELS else NO_LEVELS


def besides(levels: range, width: int) -> list[int]:
    """The columns of Z other than those levels."""
    return [*range(levels.start), *range(levels.stop, width)]


@dataclass(frozen=True, eq=False)
class Gram:
    """ZᵀWZ, as Python integers over their least common denominator.

    `sums` leaves out the rows of the indicators `levels`, so its size is linear in their number.
    No two of them are 1 together, and each one's square is its product with the ones in column 0.
    The rest of their rows follows by symmetry.
    """

    sums: Integers
    denominator: int
    levels: range = NO_LEVELS

    def __post_init__(self) -> None:
        sums, denominator = lowest_terms(self.sums, self.denominator)
        sums.setflags(write=False)
        object.__setattr__(self, "sums", sums)
        object.__setattr__(self, "denominator", denominator)

    def __add__(self, other: "Gram") -> "Gram":
        common = common_denominator([self.denominator, other.denominator])
        mine, theirs = (
            side.sums if side.denominator == common else side.sums * (common // side.denominator)
            for side in (self, other)
        )
        return Gram(mine + theirs, common, self.levels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Gram):
            return NotImplemented
        return self.denominator == other.denominator and np.array_equal(self.sums, other.sums)

    def __hash__(self) -> int:
        return hash((self.denominator, *self.sums[-1]))

    def __reduce__(self) -> tuple[type["Gram"], tuple[Integers, int, range]]:
        return Gram, (self.sums, self.denominator, self.levels)  # so that it comes back read-only

    @property
    def width(self) -> int:
        return int(self.sums.shape[1])

    def entry(self, i: int, j: int) -> int:
        """One numerator."""
        return int(self.block([i], [j])[0, 0])

    def squares(self, columns: Sequence[int]) -> Integers:
        """The numerators on the diagonal."""
        indices = np.asarray(columns, dtype=np.intp)
        return self.sums[np.maximum(self._stored(indices), 0), indices]

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Integers:
        """The numerators where some rows meet some columns."""
        down, across = np.asarray(rows, dtype=np.intp), np.asarray(columns, dtype=np.intp)
        stored, mirrored = self._stored(down), self._stored(across)
        block = self.sums[stored[:, None], across]
        if self.levels and len(absent := np.flatnonzero(stored < 0)):
            part = self.sums[np.ix_(mirrored, down[absent])].T
            levels = across[mirrored < 0]
            part[:, mirrored < 0] = np.where(down[absent, None] == levels, self.sums[0, levels], 0)
            block[absent] = part
        return block

    def placed(self, columns: Sequence[int], design: Design) -> "Gram":
        """The same sums at the given columns of a wider design, whose others are zero."""
        levels = many_levels(design)
        row_of = {j: row for row, j in enumerate(besides(levels, design.width))}
        moved = {old: row_of[new] for old, new in enumerate(columns) if new in row_of}
        sums = np.zeros((len(row_of), design.width), dtype=object)
        sums[np.ix_([*moved.values()], columns)] = self.block([*moved], range(self.width))
        return Gram(sums, self.denominator, levels)

    def _stored(self, indices: IndexArray) -> IndexArray:
        """The row of `sums` for each index, and −1 for a level."""
        if not (levels := self.levels):
            return indices
        later = np.where(indices < levels.stop, -1, indices - len(levels))
        return np.where(indices < levels.start, indices, later)


def lowest_terms(numerators: Integers, denominator: int) -> tuple[Integers, int]:
    """A copy of some fractions, without the factors that all share with their denominator."""
    common = math.gcd(denominator, *numerators.ravel().tolist())
    return numerators.copy() if common == 1 else numerators // common, denominator // common


def common_denominator(denominators: Iterable[int]) -> int:
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            raise LimitError(
                f"the data's common denominator is past the limit of {MAX_DENOMINATOR_BITS:,} bits"
            )
    return common
