"""The best ways to cut a sequence of parts into intervals, by dynamic programming."""

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.errors import LimitError
from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray, Integers, Mask
from reference.exact.logarithms import Exact, to_float
from reference.tree.criteria import VARIANCE, Quantity
from reference.tree.engine.search.grouping_table import branch_sums
from reference.tree.engine.search.runs import Runs
from reference.tree.engine.search.slack import TOTAL
from reference.tree.engine.segments import tiles, upto

MAX_VALUES = 10_000
"""Different values of one feature in a node. More than two intervals take quadratic time."""

_VAST = fmpq(2**1000)
"""Rests past this are taken as equal, so that none overflows."""

REST_ERROR = 8 * UNIT_ROUNDOFF
"""Two totals are compared, each rounded twice and then once more here: five roundings, or less."""


def best_intervals(
    runs: Runs, group: int, place: IndexArray, least_rows: int
) -> Iterator[IndexArray]:
    """Each run's branch in every best split with the fewest intervals, lowest cuts first.

    The runs that have the same `place` are one part. Scores add over intervals, so the best way to
    cut the parts from i on into w intervals is a first interval [i, j) and the best way to cut
    those from j on into w − 1. Floats fill that table; rationals then follow only the steps that
    come within the slack of the best.
    """
    sample, span, slack = runs.layer.sample, runs.span(group), runs.layer.slack[runs.node[group]]
    most, end = sample.settings.branches, int(place.max()) + 1
    if end > MAX_VALUES:
        raise LimitError(
            f"{runs.name(group)} has {end:,} different values, and for branches={most} "
            f"the limit is {MAX_VALUES:,}; round them, or use branches=2"
        )
    criterion, exact = sample.settings.rule, branch_sums(runs.exact[span], place)
    rough_to = upto(branch_sums(runs.rough[:, span].T, place).T)
    exact_to, rows_to = upto(exact.T), upto(branch_sums(runs.sizes[span], place))

    def scores(starts: slice, stops: slice) -> FloatArray:
        sums = [(to[None, stops] - to[starts, None]).clip(min=0) for to in rough_to]
        with np.errstate(invalid="ignore"):  # an empty interval
            values = criterion.score([part.astype(np.float64) for part in sums])
        return np.where(rows_to[None, stops] - rows_to[starts, None] >= least_rows, values, -np.inf)

    tail = np.full((most, end + 1), -np.inf)  # tail[w, i]: the parts from i on, in w intervals
    tail[1] = scores(slice(None), slice(end, None))[:, 0]
    for starts in reversed([*tiles(end + 1, end)]):
        stops = slice(starts.start, None)
        tile = scores(starts, stops)
        for width in range(2, most):
            tail[width, starts] = (tile + tail[width - 1, stops]).max(axis=1)

    def exact_score(start: int, stop: int) -> Quantity:
        return criterion.score([*map(fmpq, exact_to[:, stop] - exact_to[:, start])])

    def totals(width: int, start: int) -> FloatArray:
        return np.asarray(scores(slice(start, start + 1), slice(None))[0] + tail[width - 1])

    stretches: dict[tuple[int, int], _Stretch] = {}

    def beyond(width: int, last: int, stop: int) -> Quantity:
        """How much more the parts from `stop` on can score than with a next cut at `last`."""
        return solve(width - 1, stop)[0] - exact_score(stop, last) - solve(width - 1, last)[0]

    @cache
    def solve(width: int, start: int) -> tuple[Exact, list[int]]:
        """The best score, and each stop of the first interval that reaches it."""
        if width == 1:
            return exact_score(start, end), [end]
        rough_totals = totals(width, start)
        close = np.flatnonzero(rough_totals >= rough_totals.max() - slack)
        last = None
        while criterion is VARIANCE and len(close) > sample.routes.many_stops and close[-1] != last:
            key = width, (last := int(close[-1]))
            if key not in stretches or start < stretches[key].first:
                stretches[key] = _Stretch(exact, start, last, partial(beyond, *key))
            close = stretches[key].leading(start, close, slack)
        stops = close.tolist()
        values = [exact_score(start, stop) + solve(width - 1, stop)[0] for stop in stops]
        top = max(values)
        return top, [stop for stop, value in zip(stops, values, strict=True) if value == top]

    def paths(width: int, start: int) -> Iterator[tuple[int, ...]]:
        for stop in solve(width, start)[1]:
            yield from ((stop, *rest) for rest in paths(width - 1, stop)) if width > 1 else [()]

    highest = {width: totals(width, 0).max() for width in range(2, most + 1)}
    top, chosen = max(highest.values()), None
    for width in (w for w in highest if top > -np.inf and highest[w] >= top - slack):
        if chosen is None or solve(width, 0)[0] > solve(chosen, 0)[0]:
            chosen = width
            if _all_alike(exact, next(paths(width, 0))):
                break  # more intervals could only tie, and in a great many ways
    for cuts in paths(chosen, 0) if chosen else ():
        yield np.searchsorted(cuts, place, side="right")


class _Stretch:
    """The parts from `first` up to `last`, scaled afresh as a layer scales a node.

    Beside a huge outlier all other targets look alike, and floats cannot place a cut among them.
    On the scale of a stretch that ends before the outlier they can, within the same slack.
    """

    def __init__(
        self, exact: Integers, first: int, last: int, beyond: Callable[[int], Exact]
    ) -> None:
        weights, totals = exact[first:last].T
        means = [*map(fmpq, totals, weights)]
        low, weight = min(means), weights.sum()
        spread = max(means) - low or fmpq(1)
        scaled = weights * int(TOTAL)
        sums = [
            (w * (mean - low) / (weight * spread)).floor()
            for w, mean in zip(scaled, means, strict=True)
        ]
        self.upto = upto(np.array([-(-scaled // weight), sums], dtype=np.int64))
        self.first, self.beyond, self.unit = first, beyond, int(TOTAL) / (weight * spread**2)
        self.rests = np.append(np.full(last - first, np.nan), 0)
        """`beyond` in the stretch's unit, for each stop that has been asked about."""

    def leading(self, start: int, stops: IndexArray, slack: float) -> IndexArray:
        """Which of the stops may best end an interval from `start`. The last ends the stretch."""
        at = stops - self.first
        for index in at[np.isnan(self.rests[at])].tolist():
            self.rests[index] = to_float(min(self.beyond(self.first + index) * self.unit, _VAST))
        sums = self.upto[:, at]
        left, right = sums - self.upto[:, [start - self.first]], self.upto[:, -1:] - sums
        right[0, -1] = 1  # in place of no weight, so that it scores 0
        totals = self.rests[at] + sum(VARIANCE.score(list(side * 1.0)) for side in (left, right))
        return stops.compress(may_be_best(totals, totals.max(), slack))


def may_be_best(totals: FloatArray, top: float, slack: float) -> Mask:
    """A rest may be of any size, so its rounding and the sum's are allowed for beside the slack."""
    return totals >= top * (1 - REST_ERROR) - slack


def _all_alike(exact: NDArray[np.object_], cuts: tuple[int, ...]) -> bool:
    """Whether in each interval all parts have the same mean or the same class shares."""
    return all((p * p[0, 0] == p[0] * p[:, :1]).all() for p in np.split(exact, cuts))
