"""Splits that are not one cut: subsets of nominal levels, and more than two branches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from reference.errors import InputError, LimitError
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask, narrowed
from reference.tree.criteria import Sums
from reference.tree.engine.search.enumeration import MAX_GROUPINGS, most_parts, scored_partitions
from reference.tree.engine.search.intervals import best_intervals
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.nominal import subsets
from reference.tree.engine.search.nominal.hyperplanes import ratio_keys
from reference.tree.engine.search.nominal.subsets import Scored, Unsolved
from reference.tree.engine.search.runs import Runs, runs_of
from reference.tree.engine.search.slack import rough_gains

MAX_MULTIWAY_VALUES = 10_000
"""Different values of one feature in a node. More than two intervals take quadratic time."""


class Grouping(NamedTuple):
    """A branch for each of one group's runs, and the gain of that split in floats."""

    runs: Runs
    group: int
    branches: Sequence[int]
    gain: float

    @property
    def node(self) -> int:
        return self.runs.node.item(self.group)

    @property
    def feature(self) -> int:
        return self.runs.feature.item(self.group)

    def children(self) -> list[Sums]:
        """Each branch's exact sums."""
        return _branch_sums(self.runs.exact[self.runs.span(self.group)], self.branches)


def leading_groupings(layer: Layer, wanted: Mask, best: FloatArray) -> list[Grouping]:
    """The splits within the slack of the best at their node. They raise `best`.

    Those of one feature and node come in the order that breaks ties.
    """
    is_nominal = layer.sample.values.nominal
    groupings: list[Grouping] = []
    for features in layer.blocks(wanted & ~is_nominal):
        groupings += _of_ordered(runs_of(layer, features), best)
    nominal: defaultdict[Runs, list[Scored]] = defaultdict(list)
    unsolved: list[tuple[Runs, Unsolved]] = []
    for features in layer.blocks(wanted & is_nominal):
        runs = runs_of(layer, features)
        for one in _of_nominal(runs, best) if len(runs.groups) else ():
            if isinstance(one, Unsolved):
                unsolved.append((runs, one))
            else:
                nominal[runs].append(one)
    for runs, one in _solved(unsolved, best):
        nominal[runs].append(one)
    for runs, found in nominal.items():
        floor = (best - layer.slack)[runs.node].tolist()
        leading = sorted(one for one in found if one.gain >= floor[one.group])
        groupings += (Grouping(runs, *next(same)) for _, same in groupby(leading, itemgetter(0, 1)))
    return groupings


def _of_ordered(runs: Runs, best: FloatArray) -> Iterator[Grouping]:
    settings = runs.layer.sample.settings
    for size, groups in _by_size(runs, np.arange(len(runs.groups))):
        if size <= most_parts(settings.branches, False, runs.layer.sample.routes.few_groupings):
            yield from (Grouping(runs, *one) for one in _enumerated(runs, groups, False, best))
            continue
        for group in groups.tolist():
            optima = _intervals(runs, group, np.arange(size), runs.layer.sample.least_rows)
            if (branches := next(optima, None)) is not None:
                yield Grouping(runs, *_offered(runs, group, branches.tolist(), best))


def _of_nominal(runs: Runs, best: FloatArray) -> Iterator[Scored | Unsolved]:
    branches = runs.layer.sample.settings.branches
    if branches == 2 and _has_means(runs):
        yield from subsets.by_means(runs, best)
        return
    for size, groups in _by_size(runs, np.arange(len(runs.groups))):
        if size <= most_parts(branches, True, runs.layer.sample.routes.few_groupings):
            yield from _enumerated(runs, groups, True, best)
            continue
        for group in groups.tolist():
            if branches == 2:
                yield from subsets.by_hyperplanes(runs, group, best)
            elif _has_means(runs):
                yield _by_intervals_of_means(runs, group, best)
            else:
                yield Unsolved(group, subsets.bound(runs, group))


def _solved(
    unsolved: list[tuple[Runs, Unsolved]], best: FloatArray
) -> Iterator[tuple[Runs, Scored]]:
    """The leading allowed groupings of those open groups whose bound no other split has beaten."""
    small: defaultdict[Runs, set[int]] = defaultdict(set)
    rising = sorted(unsolved, key=lambda pair: pair[1].bound)
    different = {(runs, one.group, one.superclass): (runs, one) for runs, one in rising}
    for runs, pending in reversed(different.values()):
        group, settings = pending.group, runs.layer.sample.settings
        branches, node = settings.branches, runs.node[group]
        too_few = runs.sizes[runs.span(group)].sum() < 2 * settings.min_samples_leaf
        if too_few or pending.bound < best[node] - runs.layer.slack[node]:
            continue
        can_search = branches == 2 and subsets.can_solve(runs, pending)
        quicker = runs.layer.sample.routes.some_groupings * (1 if _has_means(runs) else 32)
        budget = min(quicker, MAX_GROUPINGS) if can_search else MAX_GROUPINGS
        if runs.groups.sizes[group] <= most_parts(branches, True, budget):
            small[runs].add(group)
        elif not can_search:
            raise _refusal(runs, group)
        elif subset := subsets.best_allowed(runs, pending):
            yield runs, _offered(runs, group, subset, best)
    for runs, groups in small.items():
        for _, alike in _by_size(runs, np.array(sorted(groups))):
            yield from ((runs, one) for one in _enumerated(runs, alike, True, best))


def _refusal(runs: Runs, group: int) -> InputError:
    settings = runs.layer.sample.settings
    start = f"{_place(runs, group)} has {runs.groups.sizes[group]:,} levels in one node. With"
    remedies = ["merge some levels", "declare them ordinal"]
    if settings.min_samples_leaf > 1:
        remedies.append("lower min_samples_leaf")
    if settings.branches > 2:
        cause = "min_samples_leaf" if _has_means(runs) else "more than two classes"
        limit = most_parts(settings.branches, True, MAX_GROUPINGS)
        return LimitError(
            f"{start} {cause} and branches={settings.branches} every grouping must be tried, for "
            f"which the limit is {limit} levels; {', '.join(remedies)}, or use branches=2"
        )
    n_classes = len(subsets.class_weights(runs, group)[0])
    twoing = settings.rule.additive is settings.rule and n_classes <= subsets.TWOING_CLASSES
    last = 'use criterion="twoing"' if twoing else "merge some classes"
    return LimitError(
        f"{start} {n_classes} classes the exact search for their best subset is past its limit; "
        f"{', '.join(remedies)}, or {last}"
    )


def _by_size(runs: Runs, groups: IndexArray) -> Iterator[tuple[int, IndexArray]]:
    """Those of the groups that can be split, by their number of runs."""
    sizes = runs.groups.sizes[groups]
    return ((size, groups[sizes == size]) for size in np.unique(sizes[sizes > 1]).tolist())


def _enumerated(
    runs: Runs, groups: IndexArray, nominal: bool, best: FloatArray
) -> Iterator[Scored]:
    settings, size = runs.layer.sample.settings, int(runs.groups.sizes[groups[0]])
    parts = runs.groups.starts[groups, None] + np.arange(size)
    sums, counts = runs.rough[:, parts].astype(np.float64), runs.sizes[parts]
    for partitions, some, gains in scored_partitions(settings, sums, counts, nominal):
        node = runs.node[groups[some]]
        np.maximum.at(best, node, gains.max(axis=1))
        group, partition = np.nonzero(gains >= (best[node] - runs.layer.slack[node])[:, None])
        if len(partition) > runs.layer.sample.routes.many_ties * len(node):
            group, partition = _first_of_equals(runs, parts[some], partitions, group, partition)
        found = (
            groups[some][group].tolist(),
            partitions[partition].tolist(),
            gains[group, partition].tolist(),
        )
        yield from map(Scored, *found)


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


def _by_intervals_of_means(runs: Runs, group: int, best: FloatArray) -> Scored | Unsolved:
    """Without a least leaf, the best groupings are intervals of the levels in order of means."""
    span, least_rows = runs.span(group), runs.layer.sample.settings.min_samples_leaf
    keys = ratio_keys(runs.exact[span, -1], runs.exact[span, 0])
    place = np.unique(keys, return_inverse=True)[1]
    if not place.any():  # all splits tie, and the first that is allowed has two branches
        subset = subsets.best_allowed(runs, Unsolved(group, 0))
        return _offered(runs, group, subset, best) if subset else Unsolved(group, -np.inf)
    optima = list(_intervals(runs, group, place, 1))
    allowed = [b for b in optima if np.bincount(b, runs.sizes[span]).min() >= least_rows]
    if allowed:
        return _offered(runs, group, min(map(_in_order_of_appearance, allowed)), best)
    return Unsolved(group, _gain(runs, group, optima[0].tolist()))


def _intervals(runs: Runs, group: int, place: IndexArray, least_rows: int) -> Iterator[IndexArray]:
    """Each run's branch in every best split into intervals of `place`."""
    span, branches = runs.span(group), runs.layer.sample.settings.branches
    size = int(place.max()) + 1
    if branches > 2 and size > MAX_MULTIWAY_VALUES:
        raise LimitError(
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
        merged(runs.sizes[span]),
        most=branches,
        least_rows=least_rows,
        slack=runs.layer.slack[runs.node[group]],
        many_stops=runs.layer.sample.routes.many_stops,
    ):
        yield np.searchsorted(cuts, place, side="right")


def _offered(runs: Runs, group: int, branches: list[int], best: FloatArray) -> Scored:
    gain, node = _gain(runs, group, branches), runs.node[group]
    best[node] = max(best[node], gain)
    return Scored(group, branches, gain)


def _gain(runs: Runs, group: int, branches: Sequence[int]) -> float:
    children = _branch_sums(runs.rough[:, runs.span(group)].T[..., None], branches)
    return rough_gains(runs.layer.sample.settings.rule.allowed_gain, children).item()


def _branch_sums(parts: Integers, branches: Sequence[int]) -> list[Sums]:
    children = np.zeros_like(parts[: max(branches) + 1])
    np.add.at(children, np.asarray(branches), parts)
    return list(children)


def _in_order_of_appearance(branches: IndexArray) -> list[int]:
    names: dict[int, int] = {}
    return [names.setdefault(branch, len(names)) for branch in branches.tolist()]


def _has_means(runs: Runs) -> bool:
    classes = runs.layer.sample.problem.classes
    return classes is None or len(classes.labels) == 2


def _place(runs: Runs, group: int) -> str:
    return runs.layer.sample.problem.data.table.place(runs.feature.item(group))
