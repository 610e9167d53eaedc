"""Splits that give a branch to each run of a group: subsets of levels, and several intervals.

A subset of the levels is a cut in any order of the rows that has those levels first. So one exact
choice serves for subsets and thresholds alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers, ranges
from reference.exact.lazy import cached_property
from reference.tree.engine.search.ordered.cuts import Cuts
from reference.tree.engine.search.runs import Runs
from reference.tree.engine.search.slack import rough_gains
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable


@dataclass(frozen=True, eq=False)
class GroupingTable:
    """For each grouping, its group and its gain in floats. `branch` has an entry for each run."""

    runs: Runs
    group: IndexArray
    gain: FloatArray
    branch: Integers

    @cached_property
    def entries(self) -> Segments:
        return Segments(self.runs.groups.sizes[self.group])

    @cached_property
    def run(self) -> IndexArray:
        """Each entry's run."""
        return ranges(self.runs.groups.starts[self.group], self.entries.sizes)

    def take(self, which: IndexArray) -> "GroupingTable":
        branch = self.branch[ranges(self.entries.starts[which], self.entries.sizes[which])]
        return GroupingTable(self.runs, self.group[which], self.gain[which], branch)

    def branches(self, index: int) -> Integers:
        return self.branch[self.entries.starts[index] : self.entries.ends[index]]

    def cuts(self) -> Cuts:
        """Each grouping as a cut, if all have two branches."""
        sizes, index = self.runs.sizes[self.run], np.arange(len(self.group))
        n_left, n_placed = map(self.entries.sum, (sizes * (self.branch == 0), sizes))
        place = self.runs.node[self.group], self.runs.feature[self.group]
        return Cuts._make([*place, n_left, n_placed, *[index * 0] * 3, index, self.gain])

    def rows(self) -> IndexArray:
        """For each grouping, the rows of its left branch and then of its right."""
        run = self.run[np.argsort(2 * self.entries.owner + self.branch)]
        return self.runs.rows.take(ranges(self.runs.runs.starts[run], self.runs.sizes[run]))

    def splits(self, nominal: bool) -> SplitTable:
        """The groupings as splits: by level, or else by thresholds."""
        values, rows = self.runs.layer.sample.values, self.runs.row(self.run)
        node, feature = self.runs.node[self.group], self.runs.feature[self.group]
        branch = self.branch.astype(np.intp)
        if nominal:
            codes = values.at(rows, self.entries.spread(feature))
            return SplitTable.by_level(node, feature, self.entries, codes, branch)
        at, size = np.flatnonzero(branch[1:] > branch[:-1]), self.entries.max(branch) + 1
        return SplitTable.between(values, node, feature, rows[at], rows[at + 1], size)


@dataclass(frozen=True, eq=False)
class GroupingSearch:
    """Collects the allowed groupings that may be the best at their node. They raise `best`."""

    runs: Runs
    best: FloatArray
    bound: FloatArray
    """For each group, the most that a grouping can gain in floats."""
    _offers: list[tuple[IndexArray, FloatArray, Integers]] = field(default_factory=list)

    def floor(self, group: IndexArray | int) -> FloatArray:
        """The least gain in floats that may yet be the best at each group's node."""
        node = self.runs.node[group]
        return np.asarray(self.best[node] - self.runs.layer.slack[node])

    def raise_best(self, group: IndexArray | int, gain: FloatArray) -> None:
        np.maximum.at(self.best, self.runs.node[group], gain)

    def offer(self, group: IndexArray | int, gain: FloatArray, branches: Integers) -> None:
        """Groupings of these groups or of this one, with the branches of one after another."""
        self.raise_best(group := group + np.zeros(len(gain), dtype=np.intp), gain)
        self._offers.append((group, gain, branches.ravel()))

    def gain(self, group: int, branches: Sequence[int]) -> FloatArray:
        """One grouping's gain in floats, in an array."""
        parts = self.runs.rough[:, self.runs.span(group)].T[..., None]
        rule = self.runs.layer.sample.settings.rule
        return rough_gains(rule.allowed_gain, [*branch_sums(parts, branches)])

    def leading(self) -> GroupingTable | None:
        """Those within the slack of the best. A group's come in the order that breaks ties."""
        if not self._offers:
            return None
        every = GroupingTable(self.runs, *map(np.concatenate, zip(*self._offers, strict=True)))
        kept = np.flatnonzero(every.gain >= self.floor(every.group))
        kept = kept[np.argsort(every.group[kept], kind="stable")]
        alike = Segments.of_equal(group := every.group[kept])
        is_nominal = self.runs.layer.sample.values.nominal[self.runs.feature[group]]
        tied = alike.spread(alike.sizes > 1) & is_nominal  # intervals are offered in order
        kept[tied] = sorted(kept[tied], key=lambda i: (every.group[i], every.branches(i).tolist()))
        return every.take(kept) if len(kept) else None


def branch_sums(parts: Integers, branches: Sequence[int] | Integers) -> Integers:
    """Each branch's sums, from each part's."""
    children = np.zeros_like(parts[: np.max(branches) + 1])
    np.add.at(children, np.asarray(branches, dtype=np.intp), parts)
    return children
