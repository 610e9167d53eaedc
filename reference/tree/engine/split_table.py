"""Many splits in flat arrays, so that all rows can be sent down theirs at once."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.cells import objects
from reference.data.columns import Levels, Rationals, Table
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, nearest_each, ranges
from reference.exact.lazy import cached_property
from reference.exact.rational import rational, rounded
from reference.tree.engine.segments import Segments
from reference.tree.splits import Split, is_nominal, threshold

MISSING = -1
"""The answer for a missing value."""
UNSEEN = -2
"""The answer for a nominal level that the split never saw."""


class Values:
    """A table's cells as floats, for looking up by row and feature. A level is its code."""

    def __init__(self, table: Table) -> None:
        self.columns = table.columns
        self.n_rows = table.n_rows
        self.nominal: Mask = np.array([is_nominal(c) for c in self.columns], dtype=bool)
        self.rounded: Mask = np.array([isinstance(c, Rationals) for c in self.columns], dtype=bool)
        """Which features are exact numbers, of which `matrix` has only the nearest floats."""
        self.matrix: FloatArray = _floats(table)

    def at(self, rows: IndexArray, features: IndexArray) -> FloatArray:
        return self.matrix.take(rows * len(self.columns) + features)

    def exact(self, row: int, feature: int) -> fmpq:
        """One cell that is not missing."""
        if isinstance(column := self.columns[feature], Rationals):
            return fmpq(int(column.numerators[row]), column.denominator)
        return rational(float(self.matrix[row, feature]))

    def is_float(self, row: int, feature: int) -> bool:
        """Whether a cell among exact numbers was given as a float."""
        column = self.columns[feature]
        return isinstance(column, Rationals) and column.floats is not None and column.floats[row]

    def threshold(self, feature: int, lower_row: int, upper_row: int) -> fmpq:
        lower, upper = self.exact(lower_row, feature), self.exact(upper_row, feature)
        return threshold(self.columns[feature], lower, upper)


@dataclass(frozen=True, eq=False)
class SplitTable:
    """Splits, each a stretch of entries that holds its keys and their branches.

    A split by thresholds ends in an entry whose key is infinite.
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
    gaps: IndexArray
    """For each split, the branch of a missing value, or MISSING."""

    def __len__(self) -> int:
        return len(self.node)

    @cached_property
    def entries(self) -> Segments:
        return Segments(self.size)

    @staticmethod
    def of(splits: Sequence[tuple[int, Split]]) -> "SplitTable":
        """From splits, each with its node."""
        keys = [key for _, s in splits for key in (s.keys if s.nominal else (*s.keys, None))]
        return SplitTable(
            np.array([node for node, _ in splits], dtype=np.intp),
            np.array([split.feature for _, split in splits], dtype=np.intp),
            np.array([len(split.branches) for _, split in splits], dtype=np.intp),
            np.zeros(len(splits), dtype=np.int64),
            np.array([np.inf if key is None else rounded(key) for key in keys], dtype=np.float64),
            objects(keys),
            np.array([branch for _, s in splits for branch in s.branches], dtype=np.intp),
            np.array([MISSING if s.gaps is None else s.gaps for _, s in splits], dtype=np.intp),
        )

    @staticmethod
    def between(
        values: Values, node: IndexArray, feature: IndexArray, lower: IndexArray, upper: IndexArray
    ) -> "SplitTable":
        """Binary splits between the values of the rows `lower` and `upper`."""
        key = np.full((len(node), 2), np.inf)
        exact = np.full(key.shape, None)
        key[:, 0] = _midpoints(values.at(lower, feature), values.at(upper, feature))
        for index in values.rounded.nonzero()[0]:
            column, mine = values.columns[index], np.flatnonzero(feature == index)
            if isinstance(column, Rationals) and len(mine):
                twice = (
                    column.numerators[lower[mine]].astype(object) + column.numerators[upper[mine]]
                )
                key[mine, 0] = nearest_each(twice, 2 * column.denominator)
                exact[mine, 0] = objects([fmpq(n, 2 * column.denominator) for n in twice])
        zeros, branch = node * 0, np.arange(key.size) % 2
        return SplitTable(
            node, feature, zeros + 2, zeros, key.ravel(), exact.ravel(), branch, zeros + MISSING
        )

    @staticmethod
    def gaps_alone(node: IndexArray, feature: IndexArray) -> "SplitTable":
        """Splits that send every value left, and the gaps right."""
        zeros, ones = np.zeros_like(node), np.ones_like(node)
        keys = np.full(len(node), np.inf), np.full(len(node), None)
        return SplitTable(node, feature, ones, zeros, *keys, zeros, ones)

    @staticmethod
    def by_level(
        node: IndexArray,
        feature: IndexArray,
        entries: Segments,
        code: FloatArray,
        branch: IndexArray,
    ) -> "SplitTable":
        """Nominal splits, each a stretch of rising codes. A last code of NaN is for the gaps."""
        last, is_level = entries.ends - 1, ~np.isnan(code)
        size, gaps = (
            entries.sizes - ~is_level[last],
            np.where(is_level[last], MISSING, branch[last]),
        )
        keys = code[is_level], np.full(size.sum(), None)
        return SplitTable(node, feature, size, np.zeros_like(node), *keys, branch[is_level], gaps)

    @staticmethod
    def joined(parts: Sequence["SplitTable"]) -> "SplitTable":
        names = [field.name for field in fields(SplitTable)]
        parts = [part for part in parts if len(part)] or [SplitTable.of([])]
        if len(parts) == 1:
            return parts[0]
        return SplitTable(*(np.concatenate([getattr(p, name) for p in parts]) for name in names))

    def take(self, which: IndexArray) -> "SplitTable":
        entries = ranges(self.entries.starts[which], self.size[which])
        per_split = self.node[which], self.feature[which], self.size[which], self.agreement[which]
        return SplitTable(
            *per_split,
            self.key[entries],
            self.exact_key[entries],
            self.branch[entries],
            self.gaps[which],
        )

    def by_node(self) -> "SplitTable":
        """Sorted by node, with each node's splits kept in their order."""
        return self.take(np.argsort(self.node, kind="stable"))

    def split(self, index: int, nominal: bool) -> Split:
        start, end = self.entries.starts[index], self.entries.ends[index]
        keys = tuple(map(self._exact, range(start, end if nominal else end - 1)))
        gaps = None if self.gaps[index] == MISSING else int(self.gaps[index])
        return Split(int(self.feature[index]), keys, tuple(self.branch[start:end].tolist()), gaps)

    def ask(self, which: IndexArray, values: Values, rows: IndexArray) -> IndexArray:
        """For each row, its branch under its own split, or MISSING, or UNSEEN."""
        feature = self.feature.take(which)
        x = values.at(rows, feature)
        entry = self.entries.starts.take(which)
        # A binary search for the first key that x does not exceed; the last entry ends it.
        for bit in reversed(range(self._search_bits)):
            if self._all_pairs:
                entry += self._exceeds(x, entry, values, rows, feature)
                break
            probe, last = entry + (1 << bit) - 1, self.entries.ends.take(which) - 1
            above = self._exceeds(x, np.minimum(probe, last), values, rows, feature)
            entry += (above & (probe < last)).astype(np.intp) << bit
        answer = self.branch.take(entry)
        if values.nominal.any():
            answer[values.nominal.take(feature) & (self.key.take(entry) != x)] = UNSEEN
        if (is_gap := np.isnan(x)).any():
            answer[is_gap] = self.gaps.take(which[is_gap])
        return answer

    @cached_property
    def _search_bits(self) -> int:
        return int(self.size.max(initial=1) - 1).bit_length()

    @cached_property
    def _all_pairs(self) -> bool:
        return bool((self.size == 2).all())

    def _exact(self, entry: int) -> fmpq:
        exact: fmpq | None = self.exact_key[entry]
        return rational(float(self.key[entry])) if exact is None else exact

    def _exceeds(
        self,
        x: FloatArray,
        entry: IndexArray,
        values: Values,
        rows: IndexArray,
        feature: IndexArray,
    ) -> Mask:
        """Rounding keeps order, so only an exact number that rounds like its key is in doubt."""
        key = self.key.take(entry)
        above = x > key
        if values.rounded.any():
            for i in np.flatnonzero((x == key) & values.rounded.take(feature)):
                is_threshold = np.isfinite(key[i]) or self.exact_key[entry[i]] is not None
                if is_threshold and not values.is_float(rows[i], feature[i]):
                    above[i] = values.exact(rows[i], feature[i]) > self._exact(entry[i])
        return above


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


def _midpoints(lower: FloatArray, upper: FloatArray) -> FloatArray:
    """`splits.threshold` for floats.

    Either the sum or its half is exact, so there is one rounding. Where the sum overflows, the
    halves are exact instead.
    """
    with np.errstate(all="ignore"):
        middle = (lower + upper) / 2
        middle = np.where(np.isinf(middle), lower / 2 + upper / 2, middle)
    return np.where(middle < upper, middle, lower) + 0.0
