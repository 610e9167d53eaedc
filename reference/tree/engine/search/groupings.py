"""Splits that are not one cut: subsets of nominal levels, and more than two branches."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from reference.errors import InputError, LimitError
from reference.exact.integers import FloatArray, IndexArray, Integers, narrowed
from reference.tree.criteria import ABSOLUTE_ERROR, TWOING
from reference.tree.engine.search.enumeration import (
    MAX_GROUPINGS,
    most_parts,
    numbered,
    scored_partitions,
)
from reference.tree.engine.search.grouping_table import GroupingSearch, GroupingTable
from reference.tree.engine.search.intervals import best_intervals
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.nominal import subsets
from reference.tree.engine.search.nominal.cutting_planes import MAX_COORDINATES
from reference.tree.engine.search.nominal.hyperplanes import ratio_keys
from reference.tree.engine.search.nominal.median_subsets import by_medians
from reference.tree.engine.search.nominal.subsets import Unsolved
from reference.tree.engine.search.runs import Runs, runs_of


def leading_groupings(layer: Layer, best: FloatArray) -> GroupingTable | None:
    """The splits that are not one cut, and are within the slack of `best`, which they raise."""
    sample = layer.sample
    if False not in sample.one_cut or not len((runs := runs_of(layer, ~sample.one_cut)).groups):
        return None
    bound = subsets.bounds(runs)
    may_win = (bound >= (best - layer.slack)[runs.node]) & (runs.groups.sizes > 1)
    if not np.count_nonzero(may_win):
        return None
    search = GroupingSearch(runs.take(may_win), best, bound[may_win])
    if sample.settings.rule is ABSOLUTE_ERROR:
        by_medians(search)
    elif sample.settings.branches == 2 and sample.has_means:
        _solve(search, subsets.by_means(search))
    else:
        _solve(search, [*_group_by_group(search)])
    return search.leading()


def _group_by_group(search: GroupingSearch) -> Iterator[Unsolved]:
    """Every grouping of the small groups is scored, and the others are searched."""
    runs, sample = search.runs, search.runs.layer.sample
    branches, is_nominal = sample.settings.branches, sample.values.nominal[runs.feature]
    for nominal in (False, True):
        few = runs.groups.sizes <= most_parts(branches, nominal, sample.routes.few_groupings)
        _enumerate(search, np.flatnonzero(few & (is_nominal == nominal)), nominal)
        for group in np.flatnonzero(~few & (is_nominal == nominal)).tolist():
            if not nominal:
                places = np.arange(runs.groups.sizes[group])
                for optimum in islice(best_intervals(runs, group, places, sample.least_rows), 1):
                    _offer(search, group, optimum.tolist())
            elif branches == 2:
                yield from subsets.by_hyperplanes(search, group)
            elif sample.has_means:
                yield from _by_intervals_of_means(search, group)
            else:
                yield Unsolved(search.bound[group], group)


def _solve(search: GroupingSearch, unsolved: list[Unsolved]) -> None:
    """Search exactly in those groups whose bound no other split has beaten."""
    runs, sample, small = search.runs, search.runs.layer.sample, set()
    branches = sample.settings.branches
    different = {(one.group, one.superclass): one for one in sorted(unsolved)}
    for pending in sorted(different.values(), reverse=True):
        too_few = runs.sizes[runs.span(group := pending.group)].sum() < 2 * sample.least_rows
        if too_few or pending.bound < search.floor(group):
            continue
        can_search = branches == 2 and subsets.can_solve(runs, pending)
        quicker = sample.routes.some_groupings * (1 if sample.has_means else 32)
        budget = min(quicker, MAX_GROUPINGS) if can_search else MAX_GROUPINGS
        if runs.groups.sizes[group] <= most_parts(branches, True, budget):
            small.add(group)
        elif can_search:
            _offer(search, group, subsets.best_allowed(runs, pending))
        else:
            raise _refusal(runs, group)
    _enumerate(search, np.array(sorted(small), dtype=np.intp), nominal=True)


def _refusal(runs: Runs, group: int) -> InputError:
    settings = runs.layer.sample.settings
    start = f"{runs.name(group)} has {runs.groups.sizes[group]:,} levels in one node. With"
    remedies = ["merge some levels", "declare them ordinal"]
    if settings.min_samples_leaf > 1:
        remedies.append("lower min_samples_leaf")
    if settings.branches > 2:
        cause = "min_samples_leaf" if runs.layer.sample.has_means else "more than two classes"
        limit = most_parts(settings.branches, True, MAX_GROUPINGS)
        return LimitError(
            f"{start} {cause} and branches={settings.branches} every grouping must be tried, for "
            f"which the limit is {limit} levels; {', '.join(remedies)}, or use branches=2"
        )
    n_classes = len(subsets.class_weights(runs, group)[0])
    twoing = settings.rule is not TWOING and n_classes <= subsets.TWOING_CLASSES
    last = 'use criterion="twoing"' if twoing else "merge some classes"
    stated = f" of {subsets.MAX_ENTROPY_LEVELS:,} levels under entropy" * (
        n_classes == MAX_COORDINATES
    )
    return LimitError(
        f"{start} {n_classes} classes the exact search for their best subset is past its "
        f"limit{stated}; {', '.join(remedies)}, or {last}"
    )


def _enumerate(search: GroupingSearch, groups: IndexArray, nominal: bool) -> None:
    """Score every grouping of these groups, taking together those with as many runs."""
    runs, sample, sizes = search.runs, search.runs.layer.sample, search.runs.groups.sizes[groups]
    for size in sorted({*sizes.tolist()}):
        alike = groups[sizes == size]
        parts = runs.groups.starts[alike, None] + np.arange(size)
        sums, counts = runs.rough[:, parts].astype(np.float64), runs.sizes[parts]
        for partitions, some, gains in scored_partitions(sample.settings, sums, counts, nominal):
            search.raise_best(alike[some], gains.max(axis=1))
            group, which = np.nonzero(gains >= search.floor(alike[some])[:, None])
            if len(which) > sample.routes.many_ties * len(gains):
                group, which = _first_of_equals(runs, parts[some], partitions, group, which)
            search.offer(alike[some][group], gains[group, which], partitions[which])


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


def _by_intervals_of_means(search: GroupingSearch, group: int) -> Iterator[Unsolved]:
    """Without a least leaf, the best groupings are intervals of the levels in order of means."""
    runs = search.runs
    span, least_rows = runs.span(group), runs.layer.sample.least_rows
    keys = ratio_keys(runs.exact[span, -1], runs.exact[span, 0])
    place = np.unique(keys, return_inverse=True)[1]
    if not place.any():  # all splits tie, and the first that is allowed has two branches
        _offer(search, group, subsets.best_allowed(runs, Unsolved(0, group)))
        return
    optima = list(best_intervals(runs, group, place, 1))
    if allowed := [b for b in optima if np.bincount(b, runs.sizes[span]).min() >= least_rows]:
        _offer(search, group, min(numbered(one.tolist()).tolist() for one in allowed))
    else:
        yield Unsolved(search.gain(group, optima[0].tolist()).item(), group)


def _offer(search: GroupingSearch, group: int, branches: Sequence[int]) -> None:
    if branches:
        search.offer(group, search.gain(group, branches), np.array(branches))
