"""Every way to divide some parts among children, by plain enumeration.

A part is a tuple of sums that add: those of one row, or of all rows with one value of a feature.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, combinations, pairwise
from typing import TypeAlias

Sums: TypeAlias = tuple[int | Fraction, ...]


def added(parts: Iterable[Sums]) -> Sums:
    return tuple(map(sum, zip(*parts, strict=True)))


def intervals(parts: Sequence[Sums], width: int) -> Iterator[list[Sums]]:
    """The children's sums for each way to cut the parts into `width` runs.

    >>> list(intervals([(1,), (2,), (4,)], 2))
    [[(1,), (6,)], [(3,), (4,)]]
    """
    running = [*accumulate(parts, lambda total, part: added([total, part]))]
    for ends in combinations(running[:-1], width - 1):
        between = pairwise([*ends, running[-1]])
        yield [ends[0], *(tuple(b - a for a, b in zip(*two, strict=True)) for two in between)]


def groupings(parts: Sequence[Sums], width: int) -> Iterator[list[Sums]]:
    """The children's sums for each way to deal the parts into `width` groups, none empty.

    >>> list(groupings([(1,), (2,), (4,)], 2))
    [[(3,), (4,)], [(5,), (2,)], [(1,), (6,)]]
    """
    if width == 1 and parts:
        yield [added(parts)]
    elif 1 < width <= len(parts):
        *others, last = parts
        for groups in groupings(others, width - 1):
            yield [*groups, last]
        for groups in groupings(others, width):
            for at, group in enumerate(groups):
                yield [*groups[:at], added([group, last]), *groups[at + 1 :]]
