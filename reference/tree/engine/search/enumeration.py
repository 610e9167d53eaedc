"""Every partition of a few parts into branches, listed once and scored for many nodes at once."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations
from math import comb

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray
from reference.tree.engine.segments import tiles
from reference.tree.settings import TreeSettings

MAX_GROUPINGS = 2**19
"""Enough for 20 levels in two branches, 13 in three, 11 in four, and 10 in any number."""


@cache
def most_parts(branches: int, nominal: bool, budget: int) -> int:
    """The most parts whose splits into two to `branches` branches number at most `budget`."""

    def ways(parts: int, width: int) -> int:
        return int(fmpz.stirling_s2(parts, width)) if nominal else comb(parts - 1, width - 1)

    parts = 2
    while sum(ways(parts + 1, width) for width in range(2, branches + 1)) <= budget:
        parts += 1
    return parts


@lru_cache(maxsize=256)
def partitions(parts: int, width: int, nominal: bool) -> NDArray[np.int8]:
    """Each part's branch in every split into `width` branches, in the order that breaks ties.

    >>> partitions(3, 2, nominal=True).tolist(), partitions(3, 2, nominal=False).tolist()
    ([[0, 0, 1], [0, 1, 0], [0, 1, 1]], [[0, 1, 1], [0, 0, 1]])
    """
    if not nominal:
        cuts = np.array(list(combinations(range(1, parts), width - 1)))
        return np.asarray((cuts[:, :, None] <= np.arange(parts)).sum(axis=1), dtype=np.int8)
    table = np.zeros((1, 1), dtype=np.int8)
    for _ in range(parts - 1):  # the next part joins an open branch or opens the next one
        row, branch = np.nonzero(np.arange(width) <= table.max(axis=1)[:, None] + 1)
        table = np.column_stack([table[row], branch.astype(np.int8)])
    return table.compress(table.max(axis=1) == width - 1, axis=0)


def numbered(keys: Iterable[Hashable]) -> IndexArray:
    """The partition into parts of equal keys, which are numbered as they first appear.

    >>> numbered("banana")
    array([0, 1, 2, 1, 2, 1])
    """
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def scored_partitions(
    settings: TreeSettings, sums: FloatArray, counts: IndexArray, nominal: bool
) -> Iterator[tuple[NDArray[np.int8], slice, FloatArray]]:
    """Tiles of splits, of groups, and of their gains: groups × splits, or −∞ if not allowed.

    `sums` is sums × groups × parts, and `counts` is groups × parts.
    """
    n_groups, parts = counts.shape
    parent = settings.rule.score(list(sums.sum(axis=2, keepdims=True)))
    least_rows = min(settings.min_samples_leaf, int(counts.sum()))
    for width in range(2, min(settings.branches, parts) + 1):
        table = partitions(parts, width, nominal)
        for tile in (table[some] for some in tiles(len(table))):
            members = [np.equal(tile.T, branch).astype(np.float64) for branch in range(width)]
            for groups in tiles(n_groups, len(tile)):
                children = [list(sums[:, groups] @ member) for member in members]
                gains = settings.rule.allowed_gain(children, parent[groups])
                for member in members if least_rows > 1 else ():
                    gains[counts[groups] @ member < least_rows] = -np.inf
                yield tile, groups, gains
