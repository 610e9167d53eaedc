"""Splits that are not one cut: subsets of nominal levels, and more than two branches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, narrowed
from reference.tree.engine.search.enumeration import MAX_GROUPINGS, most_parts, scored_partitions
from reference.tree.engine.search.intervals import best_intervals
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.search.subsets import (
    MAX_CORNERS,
    Point,
    TooManySubsets,
    best_allowed_subset,
    by_mean,
)
from reference.tree.splits import Split

MAX_MULTIWAY_VALUES = 10_000
"""Different values of one feature in a node. More than two intervals take quadratic time."""

_FEW_GROUPINGS = 600
"""Up to here it is quicker to score every grouping than to search among them."""

_MANY_TIES = 32
"""Past this many leading groupings in a group, it pays to drop the repeats among them."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """A branch for each of one group's runs, and the gain of that split in floats."""

    runs: Runs
    group: int
    branches: Sequence[int]
    gain: float

    @property
    def node(self) -> int:
        return int(self.runs.node[self.group])

    @property
    def feature(self) -> int:
        return int(self.runs.feature[self.group])

    def children(self) -> list[Integers]:
        """Each branch's exact sums."""
        return _branch_sums(self.runs.exact[_span(self.runs, self.group)], self.branches)

    def split(self) -> Split:
        values, feature = self.runs.layer.sample.values, self.feature
        span = _span(self.runs, self.group)
        rows = self.runs.row(np.arange(span.start, span.stop)).tolist()
        if values.nominal[feature]:
            codes = tuple(values.exact(row, feature) for row in rows)
            return Split(feature, codes, tuple(self.branches))
        cuts = np.flatnonzero(np.diff(self.branches))
        keys = tuple(values.threshold(feature, rows[cut], rows[cut + 1]) for cut in cuts)
        return Split(feature, keys, tuple(range(len(keys) + 1)))


def leading_groupings(layer: Layer, wanted: Mask, best: FloatArray) -> Iterator[Grouping]:
    """The splits within the slack of the best so far at their node, raising `best` as they come.

    Those of one feature and node come in the order that breaks ties.
    """
    branches, is_nominal = layer.sample.settings.branches, layer.sample.values.nominal
    for nominal in (False, True):
        few = most_parts(branches, nominal, _FEW_GROUPINGS) if nominal or branches > 2 else 0
        for features in layer.blocks(wanted & (is_nominal == nominal)):
            runs = runs_of(layer, features)
            for size in np.unique(runs.groups.sizes[runs.groups.sizes > 1]).tolist():
                groups = np.flatnonzero(runs.groups.sizes == size)
                if size <= few or (nominal and not _has_means(runs)):
                    yield from _enumerated(runs, groups, nominal, best)
                else:
                    for group in groups.tolist():
                        yield from (_by_means if nominal else _by_order)(runs, group, best)


def _enumerated(
    runs: Runs, groups: IndexArray, nominal: bool, best: FloatArray
) -> Iterator[Grouping]:
    settings, size = runs.layer.sample.settings, int(runs.groups.sizes[groups[0]])
    if size > (limit := most_parts(settings.branches, True, MAX_GROUPINGS)) and nominal:
        cause = "min_samples_leaf" if _has_means(runs) else "more than two classes"
        raise InputError(
            f"{_place(runs, groups[0])} has {size:,} levels in one node. With {cause} and "
            f"branches={settings.branches} every grouping must be tried, for which the limit is "
            f"{limit} levels; merge some, or declare them ordinal"
        )
    parts = runs.groups.starts[groups, None] + np.arange(size)
    sums, counts = runs.rough[:, parts].astype(np.float64), runs.runs.sizes[parts]
    for partitions, some, gains in scored_partitions(settings, sums, counts, nominal):
        node = runs.node[groups[some]]
        np.maximum.at(best, node, gains.max(axis=1))
        group, partition = np.nonzero(gains >= (best[node] - runs.layer.slack[node])[:, None])
        if len(partition) > _MANY_TIES * len(node):
            group, partition = _first_of_equals(runs, parts[some], partitions, group, partition)
        found = (
            groups[some][group].tolist(),
            partitions[partition].tolist(),
            gains[group, partition].tolist(),
        )
        yield from (Grouping(runs, *one) for one in zip(*found, strict=True))


def _first_of_equals(
    runs: Runs, parts: IndexArray, partitions: Integers, group: IndexArray, partition: IndexArray
) -> tuple[IndexArray, IndexArray]:
    """Of a group's partitions whose children have the same exact sums, only the first can win."""
    kept = []
    for mine in np.split(np.arange(len(group)), np.flatnonzero(np.diff(group)) + 1):
        exact = narrowed(runs.exact[parts[group[mine[0]]]], parts.shape[1])
        table = partitions[partition[mine]]
        sums = np.hstack([(table == branch) @ exact for branch in range(table.max())])
        keys = map(tuple, sums[::-1].tolist())
        kept += sorted(dict(zip(keys, mine[::-1].tolist(), strict=True)).values())
    return group[kept], partition[kept]


def _by_order(runs: Runs, group: int, best: FloatArray) -> Iterator[Grouping]:
    span = _span(runs, group)
    parts = np.arange(span.stop - span.start)
    least_rows = runs.layer.sample.settings.min_samples_leaf
    if (branches := next(_intervals(runs, group, parts, least_rows), None)) is not None:
        yield _offered(runs, group, branches.tolist(), best)


def _by_means(runs: Runs, group: int, best: FloatArray) -> Iterator[Grouping]:
    """Without a least leaf, the best groupings are intervals of the levels in order of means."""
    settings, span, node = runs.layer.sample.settings, _span(runs, group), runs.node[group]
    points = [(sums[0], sums[-1]) for sums in runs.exact[span].tolist()]
    counts, place = runs.runs.sizes[span], np.empty(len(points), dtype=np.intp)
    for index, levels in enumerate(by_mean(points)):
        place[levels] = index
    optima = list(_intervals(runs, group, place, 1))
    allowed = [b for b in optima if np.bincount(b, counts).min() >= settings.min_samples_leaf]
    if allowed:
        yield _offered(runs, group, min(map(_in_order_of_appearance, allowed)), best)
    elif optima and _rough(runs, group, optima[0].tolist()) < best[node] - runs.layer.slack[node]:
        return  # even the split that is not allowed would lose
    elif optima and settings.branches > 2:
        yield from _enumerated(runs, np.array([group]), True, best)
    elif subset := _by_knapsack(runs, group, points, counts.tolist()):
        yield _offered(runs, group, subset, best)


def _by_knapsack(
    runs: Runs, group: int, points: list[Point], counts: list[int]
) -> tuple[int, ...] | None:
    least_rows = runs.layer.sample.settings.min_samples_leaf
    try:
        return best_allowed_subset(
            runs.layer.sample.settings.rule.additive, points, counts, least_rows
        )
    except TooManySubsets:
        raise InputError(
            f"{_place(runs, group)} has {len(points):,} levels in one node. With unequal weights "
            f"and min_samples_leaf={least_rows} the search is past its limit of {MAX_CORNERS:,} "
            "subsets; lower min_samples_leaf, merge some levels, or declare them ordinal"
        ) from None


def _intervals(runs: Runs, group: int, place: IndexArray, least_rows: int) -> Iterator[IndexArray]:
    """Each run's branch in every best split into intervals of `place`."""
    span, branches = _span(runs, group), runs.layer.sample.settings.branches
    size = int(place.max()) + 1
    if branches > 2 and size > MAX_MULTIWAY_VALUES:
        raise InputError(
            f"{_place(runs, group)} has {size:,} different values, and for branches={branches} "
            f"the limit is {MAX_MULTIWAY_VALUES:,}; round them, or use branches=2"
        )

    def merged(parts: Integers) -> Integers:
        sums = np.zeros_like(parts[:size])
        np.add.at(sums, place, parts)
        return sums

    for cuts in best_intervals(
        runs.layer.sample.settings.rule.additive,
        merged(runs.rough[:, span].T).T,
        merged(runs.exact[span]),
        merged(runs.runs.sizes[span]),
        most=branches,
        least_rows=min(least_rows, runs.layer.sample.n_rows),
        slack=runs.layer.slack[runs.node[group]],
    ):
        yield np.searchsorted(cuts, place, side="right")


def _offered(runs: Runs, group: int, branches: Sequence[int], best: FloatArray) -> Grouping:
    grouping = Grouping(runs, group, branches, _rough(runs, group, branches))
    best[grouping.node] = max(best[grouping.node], grouping.gain)
    return grouping


def _rough(runs: Runs, group: int, branches: Sequence[int]) -> float:
    children = _branch_sums(runs.rough[:, _span(runs, group)].T, branches)
    as_arrays = [list(sums.astype(np.float64)[:, None]) for sums in children]
    return float(runs.layer.sample.settings.rule.gain(as_arrays)[0])


def _branch_sums(parts: Integers, branches: Sequence[int]) -> list[Integers]:
    children = np.zeros_like(parts[: max(branches) + 1])
    np.add.at(children, np.asarray(branches), parts)
    return list(children)


def _in_order_of_appearance(branches: IndexArray) -> list[int]:
    names: dict[int, int] = {}
    return [names.setdefault(branch, len(names)) for branch in branches.tolist()]


def _has_means(runs: Runs) -> bool:
    classes = runs.layer.sample.problem.classes
    return classes is None or len(classes.labels) == 2


def _span(runs: Runs, group: int) -> slice:
    return slice(runs.groups.starts[group], runs.groups.ends[group])


def _place(runs: Runs, group: int) -> str:
    return runs.layer.sample.problem.data.table.place(runs.feature[group])
