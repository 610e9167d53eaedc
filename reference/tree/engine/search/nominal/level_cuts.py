"""Two-way splits of nominal features as cuts, so that one exact choice serves for both kinds.

A subset of the levels is a cut in any order of the rows that has those levels first.
"""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np

from reference.exact.integers import IndexArray, ranges
from reference.tree.engine.search.groupings import Grouping
from reference.tree.engine.search.ordered.cuts import Cuts
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable


class LevelTable:
    """Some groupings of nominal levels in flat arrays, with an entry for each level of each."""

    def __init__(self, groupings: Sequence[Grouping]) -> None:
        blocks = list(dict.fromkeys(one.runs for one in groupings))
        before = dict(
            zip(blocks, accumulate((len(b.groups) for b in blocks), initial=0), strict=False)
        )
        group = np.array([before[one.runs] + one.group for one in groupings])
        groups = Segments(np.concatenate([block.groups.sizes for block in blocks]))
        runs = Segments(np.concatenate([block.sizes for block in blocks]))
        self._values = blocks[0].layer.sample.values
        self._rows = np.concatenate([block.rows for block in blocks])
        self._node = np.concatenate([block.node for block in blocks])[group]
        self._feature = np.concatenate([block.feature for block in blocks])[group]
        self._gain = np.array([one.gain for one in groupings])
        self._entries = Segments(groups.sizes[group])
        run = ranges(groups.starts[group], groups.sizes[group])
        self._start, self._size = runs.starts[run], runs.sizes[run]
        self._branch = np.fromiter(chain.from_iterable(one.branches for one in groupings), np.intp)

    def cuts(self) -> Cuts:
        """Each grouping as a cut, if all have two branches."""
        n_left, n_placed = map(self._entries.sum, (self._size * (self._branch == 0), self._size))
        index, unused = np.arange(len(n_left)), np.zeros((3, len(n_left)), dtype=np.intp)
        return Cuts._make([self._node, self._feature, n_left, n_placed, *unused, index, self._gain])

    def rows(self, which: IndexArray) -> IndexArray:
        """For each of these groupings, the rows of its left branch and then of its right."""
        entries, entry = self._take(which)
        entry = entry[np.argsort(2 * entries.owner + self._branch[entry])]
        return self._rows.take(ranges(self._start[entry], self._size[entry]))

    def splits(self, which: IndexArray) -> list[SplitTable]:
        """These groupings as splits: by level, or by thresholds where the feature has an order."""
        is_nominal = self._values.nominal[self._feature[which]]
        entries, entry = self._take(nominal := which[is_nominal])
        node, feature = self._node[nominal], self._feature[nominal]
        codes = self._values.at(self._rows[self._start[entry]], entries.spread(feature))
        by_level = SplitTable.by_level(node, feature, entries, codes, self._branch[entry])
        if is_nominal.all():
            return [by_level]
        entries, entry = self._take(ordered := which[~is_nominal])
        branch, rows = self._branch[entry], self._rows[self._start[entry]]
        at = np.flatnonzero(branch[1:] > branch[:-1])
        about = self._node[ordered], self._feature[ordered], rows[at], rows[at + 1]
        return [by_level, SplitTable.between(self._values, *about, entries.max(branch) + 1)]

    def _take(self, which: IndexArray) -> tuple[Segments, IndexArray]:
        sizes = self._entries.sizes[which]
        return Segments(sizes), ranges(self._entries.starts[which], sizes)
