"""Every way to divide some parts among children, by plain enumeration.

A part is a tuple of sums that add: those of one row, or of all rows with one value of a feature.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, compress, pairwise
from typing import TypeAlias

from reference.plain.options.splits import partitions

Sums: TypeAlias = tuple[int | Fraction, ...]


def added(parts: Iterable[Sums]) -> Sums:
    return tuple(map(sum, zip(*parts, strict=True)))


def intervals(parts: Sequence[Sums], width: int) -> Iterator[list[Sums]]:
    """The children's sums for each way to cut the parts into `width` runs.

    >>> list(intervals([(1,), (2,), (4,)], 2))
    [[(1,), (6,)], [(3,), (4,)]]
    """
    for cuts in combinations(range(1, len(parts)), width - 1):
        yield [added(parts[start:end]) for start, end in pairwise([0, *cuts, len(parts)])]


def groupings(parts: Sequence[Sums], width: int) -> Iterator[list[Sums]]:
    """The children's sums for each way to deal the parts into `width` groups, none empty.

    >>> list(groupings([(1,), (2,), (4,)], 2))
    [[(3,), (4,)], [(5,), (2,)], [(1,), (6,)]]
    """
    for branches in partitions(len(parts), width):
        yield [added(compress(parts, (own == b for own in branches))) for b in range(width)]
