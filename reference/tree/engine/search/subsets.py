"""The best grouping of many nominal levels, in regression or with two classes.

A level is a point (W, S), where S is its sum of targets or its weight of the second class. A
split's gain is convex in a child's point, and strictly so wherever the children's means differ.
So a grouping that no move of one level improves has its levels in intervals by their means.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from typing import TypeAlias

from flint import fmpq

from reference.formulas.impurity import mean
from reference.tree.criteria import Criterion

MAX_CORNERS = 1_000_000
"""How many more subsets the knapsack may try under unequal weights than under equal ones."""

Point: TypeAlias = tuple[int, int]
_Sets: TypeAlias = dict[Point, tuple[int, int]]
"""The least and greatest set of levels that add up to each point. A set is a mask whose highest
bit is the first level, so that masks compare in dictionary order."""


class TooManySubsets(Exception):
    """The knapsack is past its limit."""


def by_mean(points: Sequence[Point]) -> list[list[int]]:
    """The levels in the order of their means, with those of equal means together."""
    means = [mean(fmpq(total), fmpq(weight)) for weight, total in points]
    order = sorted(range(len(points)), key=means.__getitem__)
    return [list(levels) for _, levels in groupby(order, key=means.__getitem__)]


def best_allowed_subset(
    criterion: Criterion, points: Sequence[Point], counts: Sequence[int], least_rows: int
) -> tuple[int, ...] | None:
    """Each level's branch in the best two-way split that leaves `least_rows` on each side.

    Either it is a prefix by means, or a move that would improve it is barred. Then one side
    has too few rows without its largest level, and `_small_sides` finds it.
    """
    size, rows = len(points), sum(counts)
    weight, total = map(sum, zip(*points, strict=True))

    def right_side(mask: int) -> int:
        return min(mask, mask ^ (2**size - 1))

    def sums(w: int, s: int) -> list[fmpq]:
        return [*map(fmpq, (w, w - s, s) if criterion.classifies else (w, s))]

    sides: dict[Point, int] = {}
    for (w, s), mask in (
        *_prefixes(points, counts, least_rows),
        *_small_sides(points, counts, least_rows),
    ):
        sides[w, s] = min(right_side(mask), sides.get((w, s), 2**size))
    if not sides or rows < 2 * least_rows:
        return None
    gains = {(w, s): criterion.gain([sums(w, s), sums(weight - w, total - s)]) for w, s in sides}
    top = max(gains.values())
    masks = [sides[point] for point, value in gains.items() if value == top]
    if top == 0:  # every allowed split ties, so the counts alone decide
        masks = [right_side(mask) for _, mask in _small_sides([(0, 0)] * size, counts, least_rows)]
    return tuple(map(int, f"{min(masks):0{size}b}"))


def _prefixes(
    points: Sequence[Point], counts: Sequence[int], least_rows: int
) -> Iterator[tuple[Point, int]]:
    order = [level for levels in by_mean(points) for level in levels]
    parts = [(*points[level], 1 << (len(points) - 1 - level), counts[level]) for level in order]
    most_rows = sum(counts) - least_rows
    for weight, total, mask, rows in zip(*map(accumulate, zip(*parts, strict=True)), strict=True):
        if least_rows <= rows <= most_rows:
            yield (weight, total), mask


def _small_sides(
    points: Sequence[Point], counts: Sequence[int], least_rows: int
) -> Iterator[tuple[Point, int]]:
    """The allowed sides that have too few rows without their largest level, or the best of them.

    This is a knapsack over row counts. By convexity, each count needs only the corners of the
    hull of its points, and with equal weights there are just two. All allowed counts share a hull.
    """
    most_rows, extra_corners = sum(counts) - least_rows, 0
    hulls: dict[int, _Sets] = {0: {(0, 0): (0, 0)}}
    for level in sorted(range(len(points)), key=counts.__getitem__):
        (weight, total), bit = points[level], 1 << (len(points) - 1 - level)
        grown: defaultdict[int, _Sets] = defaultdict(dict)
        for rows, hull in hulls.items():
            if rows < least_rows and rows + counts[level] <= most_rows:
                moved = {
                    (w + weight, s + total): (a | bit, b | bit) for (w, s), (a, b) in hull.items()
                }
                _add(grown[min(rows + counts[level], least_rows)], moved)
                extra_corners += max(0, len(hull) - 2)
        if extra_corners > MAX_CORNERS:
            raise TooManySubsets
        for rows, sets in grown.items():
            _add(sets, hulls.get(rows, {}))
            hulls[rows] = {point: sets[point] for point in _corners(sorted(sets))}
    for point, masks in hulls.get(least_rows, {}).items():
        yield from ((point, mask) for mask in masks)


def _add(sets: _Sets, others: _Sets) -> None:
    for point, masks in others.items():
        known = sets.setdefault(point, masks)
        if known is not masks:
            sets[point] = min(known[0], masks[0]), max(known[1], masks[1])


def _corners(points: list[Point]) -> list[Point]:
    """The corners of the convex hull of sorted points, by Andrew's monotone chain."""
    corners: list[Point] = []
    for sweep in (points, points[::-1]):
        chain: list[Point] = []
        for x, y in sweep:
            while len(chain) > 1:
                (ax, ay), (bx, by) = chain[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                chain.pop()
            chain.append((x, y))
        corners += chain
    return corners
