"""Arithmetic on many consecutive stretches of an array at once."""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.exact.lazy import cached_property

Scalar = TypeVar("Scalar", bound=np.generic)
Reals: TypeAlias = FloatArray | Integers
"""Floats, int64, or exact numbers in an array of objects."""

TILE_CELLS = 32_768
"""How many candidates are scored at once: enough to spare NumPy calls, and few for the cache."""

_MANY_STRETCHES, _SHORT_STRETCH = 200, 4
"""NumPy's `reduceat` is slow on so many stretches, if they are shorter than this."""


class Segments:
    """A division of an array's last axis into consecutive stretches, none of them empty.

    >>> segments, values = Segments(np.array([2, 3])), np.array([1, 2, 10, 20, 30])
    >>> segments.sum(values), segments.running(values)
    (array([ 3, 60]), array([ 1,  3, 10, 30, 60]))
    """

    def __init__(self, sizes: IndexArray) -> None:
        self.sizes = sizes
        self.ends: IndexArray = np.add.accumulate(sizes)
        self.starts: IndexArray = self.ends - sizes

    @staticmethod
    def of_equal(*keys: Reals) -> "Segments":
        """The stretches over which no key changes."""
        edge = np.empty(len(keys[0]) + 1, dtype=bool)
        edge[0] = edge[-1] = True
        edge[1:-1] = reduce(or_, [key[1:] != key[:-1] for key in keys])
        edges = edge.nonzero()[0]
        return Segments(edges[1:] - edges[:-1])

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def owner(self) -> IndexArray:
        """Each element's segment."""
        return np.arange(len(self.sizes)).repeat(self.sizes)

    @cached_property
    def firsts(self) -> IndexArray:
        """For each element, the first of its segment."""
        return self.spread(self.starts)

    @cached_property
    def offset(self) -> IndexArray:
        """Each element's place in its segment."""
        return np.arange(len(self.firsts)) - self.firsts

    def spread(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        """Each segment's value, for each of its elements."""
        return values.repeat(self.sizes, axis=-1)

    def rotated(self, steps: IndexArray) -> IndexArray:
        """The indices that move the last `steps` elements of each segment to its front."""
        offset = self.offset - self.spread(steps)
        return self.firsts + offset + self.spread(self.sizes) * (offset < 0)

    def sum(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        if (
            len(self) > max(_MANY_STRETCHES, values.shape[-1] / _SHORT_STRETCH)
            and values.dtype == np.int64
        ):
            return sums_between(values, self.starts, self.ends)
        return np.add.reduceat(values, self.starts, axis=-1)

    def min(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        return np.minimum.reduceat(values, self.starts, axis=-1)

    def max(self, values: NDArray[Scalar]) -> NDArray[Scalar]:
        return np.maximum.reduceat(values, self.starts, axis=-1)

    def argmax(self, values: Reals | Mask) -> IndexArray:
        """The index of each segment's first greatest element."""
        found = (values == self.spread(self.max(values))).nonzero()[0]
        return np.asarray(found.take(found.searchsorted(self.starts)))

    def argsort(self, values: Reals) -> IndexArray:
        """The order that sorts each segment."""
        order, bits = values.argsort(), len(values).bit_length()
        keys = (self.owner.take(order) << bits) + np.arange(len(order))
        return np.asarray(order.take(np.sort(keys) & ((1 << bits) - 1)))

    def running(self, values: Integers, totals: Integers | None = None) -> Integers:
        """Cumulative sums that restart in each segment. They overwrite `values`."""
        totals = self.sum(values) if totals is None else totals
        values[..., self.starts[1:]] -= totals[..., :-1]
        return values.cumsum(axis=-1, out=values)

    def sides(self, values: Integers) -> tuple[Integers, Integers]:
        """For a cut after each element, the sums on its left and on its right in the segment."""
        totals = self.sum(values)
        left = self.running(values.copy(), totals)
        return left, self.spread(totals) - left


def upto(parts: Integers) -> Integers:
    """The sums of the first 0, 1, 2, … parts, along the last axis."""
    sums = np.zeros((*parts.shape[:-1], parts.shape[-1] + 1), dtype=parts.dtype)
    parts.cumsum(axis=-1, out=sums[..., 1:])
    return sums


def sums_between(values: Integers, start: IndexArray, stop: IndexArray) -> Integers:
    """Each stretch's sum. An overflow in the cumulative sum cancels in the difference."""
    sums = upto(values)
    return np.asarray(sums.take(stop, axis=-1) - sums.take(start, axis=-1))


def tiles(n_items: int, cells_each: int = 1) -> Iterator[slice]:
    """The items in turn, as many at a time as have `TILE_CELLS` cells, but at least one."""
    size = max(1, TILE_CELLS // cells_each)
    return (slice(start, start + size) for start in range(0, n_items, size))
