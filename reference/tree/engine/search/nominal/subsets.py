"""The best split of many nominal levels into two branches.

Moving a level to the branch that it fits better raises the gain, so the best of all subsets is
among few: the prefixes of the levels in order of their means or, with more classes, the sides of
`hyperplanes`. Floats score those. If one that leads is not allowed, the best allowed subset may be
none of them. The group then stays `Unsolved`, since another feature may yet beat even that one.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reference.exact.integers import (
    FloatArray,
    IndexArray,
    Integers,
    Mask,
    narrowed,
    ranges,
)
from reference.tree.criteria import ABSOLUTE_ERROR, ENTROPY, GINI, TWOING, Criterion, Quantity
from reference.tree.engine.search.enumeration import numbered
from reference.tree.engine.search.grouping_table import GroupingSearch, branch_sums
from reference.tree.engine.search.nominal import directions, hyperplanes
from reference.tree.engine.search.nominal.cutting_planes import (
    MAX_COORDINATES,
    Point,
    SubsetSearch,
)
from reference.tree.engine.search.nominal.hyperplanes import Turns, ratio_keys
from reference.tree.engine.search.nominal.knapsack import Knapsack
from reference.tree.engine.search.runs import Runs
from reference.tree.engine.search.slack import SCORE_UNIT, rough_gains, sides
from reference.tree.engine.segments import Segments, tiles

MAX_SUBSETS = 2**23
"""How many subsets of one feature are scored in one node. They take about half a second."""

_FEW_SUBSETS = 2**16
"""Up to here, times the parts, it is quicker to list every subset than to enumerate in floats."""

MAX_ENTROPY_LEVELS = 1_000
"""With five classes. One node of 200 levels takes a minute, and a tree of more than these, ten."""

TWOING_CLASSES = 10
"""Twoing takes any number of levels with so many classes, which have 511 groupings."""


class Unsolved(NamedTuple):
    """A group whose best allowed subset is not yet known, and the most that it can gain in floats.

    Under twoing, this concerns one grouping of the classes: those in `superclass`, and the rest.
    """

    bound: float
    group: int
    superclass: tuple[bool, ...] = ()


def by_means(search: GroupingSearch) -> list[Unsolved]:
    """The leading prefixes of every group at once, in regression or with two classes."""
    runs, layer, groups = search.runs, search.runs.layer, search.runs.groups
    weights, *_, totals = layer.sample.exact_terms(runs.rows)
    keys = ratio_keys(runs.runs.sum(totals), runs.runs.sum(weights), groups)
    order = groups.argsort(keys)
    keys = keys.take(order)
    # Levels of equal means stay together. If all are equal all splits tie, and the first will do.
    all_equal = groups.spread(keys[groups.starts] == keys[groups.ends - 1])
    to_go = groups.spread(groups.sizes) - groups.offset - 1
    at = np.flatnonzero(np.where(all_equal, to_go == 1, (keys != np.roll(keys, -1)) & (to_go > 0)))
    group = groups.owner[at]
    rule = layer.sample.settings.rule
    left, right = (
        [*side.take(at, axis=1)] for side in groups.sides(runs.rough.take(order, axis=1))
    )
    gains = rough_gains(rule.gain, [left, right])  # barred ones serve as bounds
    allowed = np.minimum(*groups.sides(runs.sizes.take(order)))[at] >= layer.sample.least_rows
    allowed &= rule.admits(left[-1])  # the right has the greater mean
    search.raise_best(group[allowed], gains[allowed])
    leading = gains >= search.floor(group)
    barred, usable = leading & ~allowed, leading & allowed
    place, levels = np.empty_like(order), Segments(groups.sizes[group[usable]])
    place[order] = np.arange(len(order))
    above = place[ranges(groups.starts[group[usable]], levels.sizes)] > levels.spread(at[usable])
    search.offer(group[usable], gains[usable], above ^ levels.spread(above[levels.starts]))
    return [*map(Unsolved, gains[barred].tolist(), group[barred].tolist())]


def by_hyperplanes(search: GroupingSearch, group: int) -> Iterator[Unsolved]:
    """The leading subsets of one group's levels, with any number of classes."""
    runs = search.runs
    rule, span = runs.layer.sample.settings.rule, runs.span(group)
    present, weights = class_weights(runs, group)
    # Levels with the same class shares stay together, as one part.
    reduced = weights // np.gcd.reduce(weights, axis=1, keepdims=True)
    part, routes = numbered(map(tuple, reduced.tolist())), runs.layer.sample.routes
    vectors = reduced[np.unique(part, return_index=True)[1]]
    if (
        rule is GINI
        and 3 <= len(present) <= MAX_COORDINATES
        and len(vectors) > routes.few_parts
        and hyperplanes.n_subsets(*vectors.shape) > 4 * routes.some_groupings
    ):
        share = runs.rough[0, span].sum() * (1 + 2**-20)  # no less than the levels' true weight
        floor = float(search.floor(group) / share)
        part = directions.inseparable(branch_sums(weights, part), floor, routes.few_parts)[part]
        vectors = branch_sums(weights, part)
        if len(vectors) == 1:  # no split is as good as the node's best
            return
    if len(vectors) == 1:  # all splits tie, and the first will do
        part[-1] = 1
    counts = branch_sums(runs.sizes[span], part)
    rough = branch_sums(runs.rough[[0, *present], span].T, part).T
    totals, least = rough.sum(axis=1), runs.layer.sample.least_rows
    parent = rule.score(list(totals[:, None] * 1.0))
    listed = _candidates(rule, vectors, len(part), routes.few_groupings)
    if listed is None:
        yield Unsolved(search.bound[group], group)
        return
    for turns, superclasses in listed:
        gains = rough_gains(rule.gain, sides([*map(turns.sums, rough)], totals), parent)
        n_left = turns.sums(counts)
        smaller = np.minimum(n_left, counts.sum() - n_left)
        gains[smaller == 0] = -np.inf
        search.raise_best(group, gains.max(where=smaller >= least, initial=0))
        if not (leading := gains >= search.floor(group)).any():
            continue
        # Under twoing, many groupings of the classes may lead to the same few subsets.
        n_different = min(int(leading.sum()), 2 ** len(vectors))
        usable = leading & (smaller >= least) & (n_different <= 16 * routes.many_ties)
        subsets, own = turns.subsets(*usable.nonzero()), gains[usable]
        if len(subsets) > n_different:
            subsets, first = np.unique(subsets, axis=0, return_index=True)
            own = own[first]
        search.offer(group, own, subsets[:, part] ^ subsets[:, part[:1]])
        barred = gains.max(axis=(1, 2), where=leading & ~usable, initial=-np.inf)
        for index in np.flatnonzero(barred > -np.inf):
            yield Unsolved(
                barred[index], group, () if superclasses is None else (*superclasses[index],)
            )


def can_solve(runs: Runs, pending: Unsolved) -> bool:
    """Whether `best_allowed` is affordable."""
    if pending.superclass or not runs.layer.sample.settings.rule.classifies:
        return True
    n_levels, n_classes = class_weights(runs, pending.group)[1].shape
    is_slow = runs.layer.sample.settings.rule is ENTROPY and n_levels > MAX_ENTROPY_LEVELS
    return bool(n_classes <= MAX_COORDINATES - is_slow)


def best_allowed(runs: Runs, pending: Unsolved) -> list[bool]:
    """Which levels go right in the best allowed split. It is empty if there is none."""
    rule, span = runs.layer.sample.settings.rule, runs.span(pending.group)
    if rule.classifies:
        points = class_weights(runs, pending.group)[1]
        if pending.superclass:
            superclass = np.array(pending.superclass)
            rule, points = GINI, points @ np.column_stack([superclass, ~superclass])
        axes = [(1, *row) for row in np.eye(points.shape[1], dtype=int).tolist()]
    else:
        points, axes = _between_extremes(runs.exact[span])

    def gain(*children: Point) -> Quantity:
        return rule.gain(np.dot(np.array(children), np.array(axes, dtype=object)).tolist())

    counts = runs.sizes[span].tolist()
    marked = [rule.admits(total) for total in runs.exact[span, -1]]
    knapsack = Knapsack(counts, marked, runs.layer.sample.least_rows)
    return SubsetSearch(points.tolist(), gain, knapsack).best()


def _candidates(
    rule: Criterion, vectors: Integers, n_levels: int, few: int
) -> Iterator[tuple[Turns, Mask | None]] | None:
    """Subsets of the parts, among which is the best of all, or None if they pass the limit."""
    size, n_classes = vectors.shape
    limit = min(MAX_SUBSETS, 2**n_levels)  # it is no use listing more subsets than there are
    if size == 1:
        return iter([(Turns.prefixes(np.array([[0, 1]])), np.eye(1, n_classes, dtype=bool))])
    if rule is TWOING:
        if n_classes > TWOING_CLASSES and size << (n_classes - 1) > limit:
            return None
        return _by_superclasses(narrowed(vectors, n_classes))
    vectors = hyperplanes.independent_columns(vectors)
    n_subsets = hyperplanes.n_subsets(*vectors.shape)
    if few and size << (size - 2) < min(n_subsets, _FEW_SUBSETS):
        return ((turns, None) for turns in hyperplanes.every_subset(size))
    if n_subsets <= (limit if few else MAX_SUBSETS):
        return ((turns, None) for turns in hyperplanes.turns(vectors))
    return None


def _by_superclasses(vectors: Integers) -> Iterator[tuple[Turns, Mask]]:
    """Twoing is the best two-class Gini gain over the groupings of the classes into two.

    So each grouping needs only the prefixes of one ordering.
    """
    bits = 1 << np.arange(vectors.shape[1])[::-1]  # a grouping's number has a bit for each class
    numbers = range(1, bits[0])
    for some in tiles(len(numbers), 2 * len(vectors)):
        superclasses = (np.array(numbers[some])[:, None] & bits) > 0
        inside = superclasses @ vectors.T
        keys = ratio_keys(inside, np.broadcast_to(vectors.sum(axis=1), inside.shape))
        yield Turns.prefixes(np.argsort(keys, axis=1)), superclasses


def class_weights(runs: Runs, group: int) -> tuple[IndexArray, Integers]:
    """Which of the sums are classes that the group has, and its levels × those classes."""
    sums = runs.exact[runs.span(group)]
    present = np.flatnonzero((sums != 0).any(axis=0))[1:]
    return present, sums[:, present]


def _between_extremes(sums: Integers) -> tuple[Integers, list[tuple[int, ...]]]:
    """Each level's (W, S) in terms of the two of least and greatest mean, up to one factor."""
    weights, totals = sums.T
    keys = ratio_keys(totals, weights)
    low, high = sums[keys.argmin()], sums[keys.argmax()]
    if keys.min() == keys.max():
        return weights[:, None], [tuple(low)]
    points = [weights * high[1] - totals * high[0], totals * low[0] - weights * low[1]]
    return np.column_stack(points), [tuple(low), tuple(high)]


def bounds(runs: Runs) -> FloatArray:
    """No grouping of a group's runs gains more than a branch for every run would.

    The runs' scores are rounded up to integers, so that adding any number of them loses nothing.
    """
    rule, groups = runs.layer.sample.settings.rule, runs.groups
    if rule in (TWOING, ABSOLUTE_ERROR):  # these have no scores that add over branches
        return np.full(len(groups), np.inf)
    scores = np.ceil(rule.score([*runs.rough.astype(np.float64)]) / SCORE_UNIT).astype(np.int64)
    parent = rule.score([*groups.sum(runs.rough).astype(np.float64)])
    return np.asarray(groups.sum(scores) * SCORE_UNIT - parent)
