"""The best subset of many nominal levels under the absolute error, by branch and bound.

Once the two branches' predictions are fixed, each level goes to the one about which it loses less.
So the search is for the best pair of predictions, and both may be taken among the targets.

Take a range of targets for each branch. A level's loss is convex in the prediction, so it lies
above its tangent at the middle of the range. With tangents in place of losses, any split does best
at an end of each range, so four pairs of ends bound all the pairs between them. The bound is exact
when both ranges are single targets. The ranges with the least bound are halved until that happens.

All is in integers, so there is no rounding to allow for.
"""

import heapq
from collections.abc import Callable
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from reference.exact.integers import IndexArray, Mask
from reference.formulas.impurity import absolute_error
from reference.tree.engine.medians import Weighted
from reference.tree.engine.search.nominal.knapsack import Knapsack
from reference.tree.engine.segments import Reals, Segments, upto

_Range: TypeAlias = tuple[int, int]
"""The places of the first and the last target, among the different targets in rising order."""


class _Split(NamedTuple):
    """Splits sort by their loss, and then in the order that breaks ties."""

    loss: int
    branches: bytes
    """Each level's branch. It is empty if the loss is only a lower bound."""


class _Pair(NamedTuple):
    """Ranges for the two predictions. No allowed split with those sorts before `bound`."""

    bound: _Split
    width: int
    left: _Range
    right: _Range


def best_subset(rows: Weighted, sizes: IndexArray, least_rows: int) -> Mask | None:
    """The levels on the right in the first best allowed split. Their rows come in runs of `sizes`.

    >>> y = np.array([1, 2, 9, 8, 0, 3])
    >>> best_subset(Weighted.exactly(y, y, np.ones_like(y)), np.array([2, 2, 2]), 1).tolist()
    [False, True, False]
    """
    knapsack = Knapsack(sizes.tolist(), [True] * len(sizes), least_rows)
    if not knapsack.best(knapsack.counts):
        return None
    _, example, place = np.unique(rows.ranks, return_index=True, return_inverse=True)
    targets = rows.values[example]
    tangents, medians = _tangents(rows, Segments(sizes), targets, place)

    def width(span: _Range) -> int:
        return int(targets[span[1]] - targets[span[0]])

    def least(on_left: Reals, on_right: Reals, exactly: bool) -> _Split:
        """The first best allowed split or, where that is slow to find, perhaps only a bound."""
        goes_right = on_right < on_left
        goes_right[0] = False
        if not least_rows <= sizes @ goes_right <= len(rows.ranks) - least_rows:
            savings = (on_left - on_right).tolist()
            if not exactly:
                return _Split(int(on_left.sum()) - int(knapsack.relaxed(savings)[2].floor()), b"")
            goes_right = np.array(knapsack.best(savings, first=True))
        return _Split(int(np.where(goes_right, on_right, on_left).sum()), goes_right.tobytes())

    def bounded(left: _Range, right: _Range, exactly: bool = False) -> _Pair:
        bound = min(least(*ends, exactly) for ends in product(tangents(left), tangents(right)))
        return _Pair(bound, width(left) + width(right), left, right)

    queue = [bounded(medians, medians)]
    while (pair := heapq.heappop(queue)).width or not pair.bound.branches:
        if not pair.width:
            smaller = [bounded(pair.left, pair.right, exactly=True)]
        elif width(pair.left) > width(pair.right):
            smaller = [bounded(half, pair.right) for half in _halves(pair.left)]
        else:
            smaller = [bounded(pair.left, half) for half in _halves(pair.right)]
        for one in smaller:
            heapq.heappush(queue, one)
    return np.frombuffer(pair.bound.branches, dtype=np.bool_)


def _tangents(
    rows: Weighted, levels: Segments, targets: Reals, place: IndexArray
) -> tuple[Callable[[_Range], list[Reals]], _Range]:
    """A function that gives each level's tangent at the ends of a range, and the range to search.

    That is the range of the levels' own medians, in which every set of levels has a median.
    """
    first_key = np.arange(len(levels)) * len(targets)
    keys = levels.spread(first_key) + place
    order = np.argsort(keys)
    keys = keys[order]
    running = [upto(terms[order].astype(targets.dtype)) for terms in (rows.products, rows.weights)]

    def sums_before(stops: IndexArray) -> list[Reals]:
        return [sums[stops] - sums[levels.starts] for sums in running]

    whole, weights = sums_before(levels.ends), running[1]
    medians = place[order[weights[1:].searchsorted(weights[levels.starts] + (whole[1] + 1) // 2)]]

    @lru_cache(maxsize=64)
    def tangents(span: _Range) -> list[Reals]:
        # The loss is linear in the prediction while the same rows count as below it.
        below = sums_before(keys.searchsorted(first_key + sum(span) // 2, side="right"))
        return [absolute_error(targets[end], *whole, *below) for end in set(span)]

    return tangents, (int(medians.min()), int(medians.max()))


def _halves(span: _Range) -> tuple[_Range, _Range]:
    middle = sum(span) // 2
    return (span[0], middle), (middle + 1, span[1])
