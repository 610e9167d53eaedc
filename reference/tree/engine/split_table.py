"""Many splits in flat arrays, so that all rows can be sent down theirs at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import cast

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.cells import objects
from reference.data.columns import Levels, Rationals, Table
from reference.data.sparse import SparseTable
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, nearest_each, ranges
from reference.exact.lazy import cached_property
from reference.exact.rational import rational
from reference.tree.engine.segments import Segments

MISSING = -1
"""The answer for a missing value."""
UNSEEN = -2
"""The answer for a nominal level that the split never saw."""


class FeatureValues:
    """A table's cells as floats, for looking up by row and feature. A level is its code."""

    def __init__(self, table: Table) -> None:
        self.n_rows, self.width = table.n_rows, len(table.names)
        only_floats = isinstance(table, SparseTable) or table.matrix is not None
        self.columns = () if only_floats else table.columns
        self.nominal: Mask = np.zeros(self.width, dtype=bool)
        self.rounded: Mask = np.zeros(self.width, dtype=bool)
        """Which features are exact numbers, of which `at` gives only the nearest floats."""
        for index, column in enumerate(self.columns):
            self.nominal[index] = isinstance(column, Levels) and not column.ordered
            self.rounded[index] = isinstance(column, Rationals)
        self.has_nominal, self.has_rounded = True in self.nominal, True in self.rounded
        self.has_missing = table.has_missing()
        self.take = table.at if isinstance(table, SparseTable) else _floats(table).take
        """The cells at some places, which count along the rows."""

    def at(self, rows: IndexArray, features: IndexArray) -> FloatArray:
        return self.take(rows * self.width + features)

    def exceeds(self, row: int, feature: int, key: float, exact_key: fmpq | None) -> bool:
        """Whether a cell that rounds like a key is above it. One given as a float is not."""
        column = cast("Rationals", self.columns[feature])
        is_float = column.floats is not None and column.floats[row]
        if is_float or (exact_key is None and np.isinf(key)):
            return False
        cell = fmpq(int(column.numerators[row]), column.denominator)
        return cell > (rational(float(key)) if exact_key is None else exact_key)


@dataclass(frozen=True, eq=False)
class SplitTable:
    """Splits, each a stretch of entries that holds its keys and their branches.

    A nominal feature's keys are level codes, each of which takes its branch. Other keys are rising
    thresholds: a value takes the branch of the first that it does not exceed. So a split by
    thresholds ends in an entry whose key is infinite.
    """

    node: IndexArray
    feature: IndexArray
    size: IndexArray
    agreement: Integers
    """A surrogate's weight of rows sent the primary's way, in units of `weight_unit`; else 0."""
    key: FloatArray
    exact_key: NDArray[np.object_]
    """The rational that `key` rounds, or None if `key` is exact."""
    branch: IndexArray
    missing_branch: IndexArray
    """For each split, the branch of a missing value, or MISSING."""

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def entries(self) -> Segments:
        return Segments(self.size)

    @staticmethod
    def between(
        values: FeatureValues,
        node: IndexArray,
        feature: IndexArray,
        lower: IndexArray,
        upper: IndexArray,
        size: IndexArray | int = 2,
    ) -> "SplitTable":
        """Splits of `size` branches. Each threshold lies between a `lower` and an `upper` row."""
        zeros = np.zeros(len(node), dtype=np.intp)
        entries = Segments(zeros + size)
        key = np.array([np.inf]).repeat(len(node) + len(lower))
        exact = np.empty(len(key), dtype=object)
        at, of_cut = entries.offset.nonzero()[0] - 1, feature.repeat(size - 1)
        key[at] = midpoints(values.at(lower, of_cut), values.at(upper, of_cut))
        for index in {*of_cut[values.rounded[of_cut]].tolist()} if values.has_rounded else ():
            column, mine = cast("Rationals", values.columns[index]), np.flatnonzero(of_cut == index)
            twice = column.numerators[lower[mine]].astype(object) + column.numerators[upper[mine]]
            key[at[mine]] = nearest_each(twice, 2 * column.denominator)
            exact[at[mine]] = objects([fmpq(n, 2 * column.denominator) for n in twice])
        return SplitTable(
            node, feature, entries.sizes, zeros, key, exact, entries.offset, zeros + MISSING
        )

    @staticmethod
    def by_level(
        node: IndexArray,
        feature: IndexArray,
        entries: Segments,
        code: FloatArray,
        branch: IndexArray,
    ) -> "SplitTable":
        """Nominal splits, each a stretch of rising codes. A last NaN is for missing values."""
        last, is_level = entries.ends - 1, ~np.isnan(code)
        size, side = (
            entries.sizes - ~is_level[last],
            np.where(is_level[last], MISSING, branch[last]),
        )
        keys = code[is_level], np.full(size.sum(), None)
        return SplitTable(node, feature, size, np.zeros_like(node), *keys, branch[is_level], side)

    @staticmethod
    def joined(parts: Sequence["SplitTable"]) -> "SplitTable":
        parts = [part for part in parts if len(part)] or [NO_SPLITS]
        if len(parts) == 1:
            return parts[0]
        names = [field.name for field in fields(SplitTable)]
        return SplitTable(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

    def take(self, which: IndexArray) -> "SplitTable":
        entries = ranges(self.entries.starts[which], self.size[which])
        per_split = self.node[which], self.feature[which], self.size[which], self.agreement[which]
        return SplitTable(
            *per_split,
            self.key[entries],
            self.exact_key[entries],
            self.branch[entries],
            self.missing_branch[which],
        )

    def by_node(self) -> "SplitTable":
        """Sorted by node, with each node's splits kept in their order."""
        return self.take(np.argsort(self.node, kind="stable"))

    def ask(self, which: IndexArray, values: FeatureValues, rows: IndexArray) -> IndexArray:
        """For each row, its branch under its own split, or MISSING, or UNSEEN."""
        feature = self.feature.take(which)
        x = values.at(rows, feature)

        def exceeds(entry: IndexArray) -> Mask:
            """Rounding keeps order, so only a number that rounds like its key is in doubt."""
            above = x > (key := self.key.take(entry))
            if values.has_rounded:
                for i in np.flatnonzero((x == key) & values.rounded.take(feature)):
                    above[i] = values.exceeds(rows[i], feature[i], key[i], self.exact_key[entry[i]])
            return above

        if self._all_pairs:
            entry = which + which
            entry += exceeds(entry)
        else:  # a binary search for the first key that x does not exceed, or else the last
            entry, last = self.entries.starts.take(which), self.entries.ends.take(which) - 1
            for bit in reversed(range(int(self.size.take(which).max(initial=1) - 1).bit_length())):
                probe = entry + (1 << bit) - 1
                entry += (exceeds(np.minimum(probe, last)) & (probe < last)).astype(np.intp) << bit
        answer = self.branch.take(entry)
        if values.has_nominal:
            answer[values.nominal.take(feature) & (self.key.take(entry) != x)] = UNSEEN
        if values.has_missing:
            is_missing = np.isnan(x)
            answer[is_missing] = self.missing_branch.take(which[is_missing])
        return answer

    @cached_property
    def _all_pairs(self) -> bool:
        return not np.count_nonzero(self.size != 2)


_NONE = np.zeros(0, dtype=np.intp)
NO_SPLITS = SplitTable(_NONE, _NONE, _NONE, _NONE, np.zeros(0), objects([]), _NONE, _NONE)


def _floats(table: Table) -> FloatArray:
    if table.matrix is not None:
        return np.ascontiguousarray(table.matrix)
    matrix = np.empty((table.n_rows, len(table.columns)))
    for cells, column in zip(matrix.T, table.columns, strict=True):
        if isinstance(column, Levels):
            cells[:] = np.where(column.missing, np.nan, column.codes)
        else:
            cells[:] = column.rounded()
    return matrix


def midpoints(lower: FloatArray, upper: FloatArray) -> FloatArray:
    """The midpoints of neighbouring floats, rounded once, or the lower where that is the upper.

    Either the sum or its half is exact, so there is one rounding. Where the sum overflows, the
    halves are exact instead.
    """
    with np.errstate(all="ignore"):
        middle = (lower + upper) / 2
        middle = np.where(np.isinf(middle), lower / 2 + upper / 2, middle)
    return np.where(middle < upper, middle, lower) + 0.0
