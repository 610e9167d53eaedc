"""The subsets of nominal levels that lie on one side of a hyperplane.

A level is the vector of its class weights. The gain is convex in a branch's sum of those vectors,
so the best subset is one side of a hyperplane through the origin. In r dimensions such a
hyperplane can be moved, without crossing a level, until it holds r − 2 of them: the pivots. It can
then still turn about them, like a door on its hinges, and it meets the other levels one at a time.
A half turn about each choice of pivots therefore visits every such subset.

With r = 2 there are no pivots, and the turn is the ordering of the levels by their means.
"""

from collections.abc import Iterator
from itertools import combinations, product
from math import comb
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpz_mat

from reference.exact.integers import (
    PRECISION,
    IndexArray,
    Integers,
    Mask,
    magnitude,
    narrowed,
    nearest_each,
)
from reference.tree.engine.search.enumeration import partitions
from reference.tree.engine.segments import Reals, Segments, tiles


class Turns(NamedTuple):
    """Sequences of subsets. In each, the levels change sides one at a time, in `order`."""

    start: Mask
    """Which levels are in the subset before the turn: sequences × choices for pivots × levels."""
    order: IndexArray
    """Sequences × steps."""
    change: IndexArray
    """At each step, 1 if the level joins the subset, −1 if it leaves, and 0 if it stays put."""

    @staticmethod
    def prefixes(order: IndexArray) -> "Turns":
        """The subsets that begin each of these orderings."""
        start = np.zeros((len(order), 1, order.shape[1]), dtype=bool)
        return Turns(start, order, np.ones_like(order))

    def sums(self, values: Integers) -> Integers:
        """Each subset's sum of the levels' values: sequences × choices × steps."""
        moved = np.cumsum(values.take(self.order) * self.change, axis=1)
        return np.asarray((self.start @ values)[:, :, None] + moved[:, None])

    def subsets(self, sequence: IndexArray, choice: IndexArray, step: IndexArray) -> Mask:
        """The levels in some of the subsets."""
        moved = np.zeros_like(self.start[sequence, choice])
        done = (np.arange(self.order.shape[1]) <= step[:, None]) & (self.change[sequence] != 0)
        np.put_along_axis(moved, self.order[sequence], done, axis=1)
        return np.asarray(self.start[sequence, choice] ^ moved)


def independent_columns(vectors: Integers) -> Integers:
    """The vectors in as few coordinates as will do, each with its common factor taken out."""
    echelon, _, rank = fmpz_mat((vectors.T @ vectors).tolist()).rref()
    pivots = [next(j for j, entry in enumerate(row) if entry) for row in echelon.tolist()[:rank]]
    return narrowed(vectors[:, pivots] // np.gcd.reduce(vectors[:, pivots], axis=0))


def n_subsets(levels: int, dimensions: int) -> int:
    """How many subsets `turns` lists, repeats included."""
    return comb(levels, dimensions - 2) * levels << (dimensions - 2)


def turns(vectors: Integers) -> Iterator[Turns]:
    """Every subset that a hyperplane cuts off, or else its complement, and some others besides.

    `vectors` is levels × dimensions, with independent columns, of which there are at least two.
    """
    size, n_pivots = len(vectors), vectors.shape[1] - 2
    every_choice = np.array([*combinations(range(size), n_pivots)], dtype=np.intp)
    sides = np.array([(0, *signs) for signs in product((-1, 1), repeat=n_pivots)])
    for pivots in (every_choice[some] for some in tiles(len(every_choice), 2 * size * len(sides))):
        rest = np.broadcast_to(vectors, (len(pivots), *vectors.shape))
        # A level in the span of the first k pivots goes with the k-th, or against it.
        k, sign = np.zeros((2, len(pivots), size), dtype=np.intp)
        for index in range(n_pivots):
            rest, along = _eliminated(rest, pivots[:, index])
            vanished = (k == 0) & (rest == 0).all(axis=2)
            k[vanished], sign[vanished] = index + 1, along[vanished]
        x, y = rest[..., 0], rest[..., 1]
        below = np.where(y != 0, y, x) < 0
        keys = ratio_keys(np.where(below, -x, x), np.where(y != 0, abs(y), 1))
        order = np.argsort(np.where(y != 0, keys, np.inf), axis=1)
        change = np.take_along_axis(np.where(below, -1, 1) * (k == 0), order, axis=1)
        yield Turns((below | (sides[:, k] * sign > 0)).swapaxes(0, 1), order, change)


def every_subset(size: int) -> Iterator[Turns]:
    """All subsets but for their complements, each as a sequence in which no level moves."""
    table = partitions(size, 2, nominal=True).view(np.bool_)
    still = np.zeros((1, 1), dtype=np.intp)
    return (Turns(table[None, some], still, still) for some in tiles(len(table)))


def ratio_keys(above: Integers, below: Integers, groups: Segments | None = None) -> Reals:
    """Finite numbers that compare just as the ratios do, or at least within each of the `groups`.

    Every denominator is positive. Rounding keeps order, so rationals need sort only the ratios
    that round alike without being equal.

    >>> ratio_keys(np.array([2**60 + 1, 2**60, 1]), np.array([2**60, 2**60, 1]))
    array([1, 0, 0])
    """
    rounded = nearest_each(above, below)
    if magnitude(above) * magnitude(below) < 2 ** (PRECISION - 1):
        return (
            rounded  # a/b and c/d are equal, or differ by 1/bd, which is more than their rounding
        )
    order = rounded.argsort(axis=None) if groups is None else groups.argsort(rounded)
    a, b, alike = above.take(order), below.take(order), Segments.of_equal(rounded.take(order))
    tied = alike.offset.nonzero()[0]  # each rounds like the one before it
    differs = a[tied].astype(object) * b[tied - 1] != a[tied - 1].astype(object) * b[tied]
    if not differs.any() and np.isfinite(rounded).all():
        return rounded
    doubtful = np.isin(alike.owner, alike.owner[tied[differs]])
    ratios = np.frompyfunc(fmpq, 2, 1)(a[doubtful].astype(object), b[doubtful].astype(object))
    keys = np.empty(rounded.shape, dtype=np.int64)
    keys.flat[order] = alike.owner * len(order)
    keys.flat[order[doubtful]] += np.unique(ratios, return_inverse=True)[1]
    return keys


def _eliminated(vectors: Integers, pivots: IndexArray) -> tuple[Integers, IndexArray]:
    """One step of Gaussian elimination, for each set of vectors with its own pivot.

    Returns the vectors in one coordinate fewer, and the sign of the multiple of the pivot that
    each has lost. A pivot that is already zero leaves only zeros.
    """
    sets, width = np.arange(len(pivots)), vectors.shape[2]
    vectors = narrowed(vectors, 2 * magnitude(vectors))
    pivot = vectors[sets, pivots]
    column = (pivot != 0).argmax(axis=1)
    lead, multiple = pivot[sets, column], vectors[sets, :, column]
    rest = vectors * lead[:, None, None] - multiple[:, :, None] * pivot[:, None]
    others = (column[:, None] + np.arange(1, width)) % width
    return np.take_along_axis(rest, others[:, None], axis=2), np.sign(multiple).astype(np.intp)
