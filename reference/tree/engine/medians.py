"""The weighted medians of many stretches of rows at once, and the absolute errors about them."""

from typing import NamedTuple

import numpy as np

from reference.exact.integers import IndexArray, Integers, Mask, magnitude
from reference.formulas.impurity import absolute_error
from reference.tree.engine.segments import Reals, sums_between, upto

_HEADROOM = 16
"""No step on the way to a gain is more than this many times Σw·max|y|."""


class Weighted(NamedTuple):
    """Targets with their weights. Sums are taken in integers, so their order does not matter."""

    ranks: IndexArray
    """Small integers in the order of the values, at least within any stretch that is asked for."""
    values: Reals
    weights: Integers
    products: Integers

    @staticmethod
    def exactly(ranks: IndexArray, values: Integers, weights: Integers) -> "Weighted":
        """From integers, in a type in which no loss or gain overflows."""
        largest = max(1, magnitude(values)) * magnitude(weights) * len(values) * _HEADROOM
        values = values.astype(np.int64 if largest <= np.iinfo(np.int64).max else object)
        return Weighted(ranks, values, weights, values * weights)

    def take(self, rows: IndexArray) -> "Weighted":
        return Weighted._make(part.take(rows) for part in self)


def medians(
    rows: Weighted, start: IndexArray, stop: IndexArray, highest: Mask | bool = False
) -> tuple[Reals, Reals]:
    """The lowest or highest median of each stretch `rows[start:stop]`, and Σw|y − median|.

    The median's rank is found bit by bit, for all stretches together, in a wavelet matrix. At
    each bit the rows that have a 0 move ahead of those that have a 1, in their order. That makes
    two stretches of each, and the search goes on in the one that holds the middle of the weight.

    >>> y = np.array([5, 1, 9, 2])
    >>> medians(Weighted.exactly(y, y, np.ones_like(y)), np.array([0, 0]), np.array([3, 4]))
    (array([5, 2]), array([ 8, 11]))
    """
    weight, total = (
        sums_between(rows.weights, start, stop),
        sums_between(rows.products, start, stop),
    )
    weight_below, total_below = np.zeros_like(weight), np.zeros_like(total)
    half = weight // 2 + ((weight % 2 == 1) | highest)  # the least weight up to the median
    order, ranks = np.arange(len(rows.ranks)), rows.ranks
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low = (ranks & (1 << bit)) == 0
        low_before = upto(is_low.astype(np.intp))
        low_start, low_stop, n_low = low_before.take(start), low_before.take(stop), low_before[-1]
        moved = np.concatenate([np.flatnonzero(is_low), np.flatnonzero(~is_low)])
        order, ranks = order.take(moved), ranks.take(moved)
        low_weight = sums_between(rows.weights.take(order[:n_low]), low_start, low_stop)
        is_high = weight_below + low_weight < half
        weight_below += low_weight * is_high
        total_below += (
            sums_between(rows.products.take(order[:n_low]), low_start, low_stop) * is_high
        )
        start = low_start + is_high * (n_low + start - 2 * low_start)
        stop = low_stop + is_high * (n_low + stop - 2 * low_stop)
    median = rows.values.take(order.take(start, mode="clip"))  # an empty stretch may have any
    sums = (part.astype(median.dtype) for part in (total, weight, total_below, weight_below))
    return median, absolute_error(median, *sums)


def absolute_gains(rows: Weighted, start: IndexArray, cut: IndexArray, stop: IndexArray) -> Reals:
    """How much less the absolute error of each stretch is once it is cut in two."""
    is_new = (np.diff(start, prepend=-1) != 0) | (np.diff(stop, prepend=-1) != 0)
    starts, stops = (
        np.concatenate([start, cut, start[is_new]]),
        np.concatenate([cut, stop, stop[is_new]]),
    )
    left, right, whole = np.split(medians(rows, starts, stops)[1], [len(cut), 2 * len(cut)])
    return np.asarray(whole.take(np.cumsum(is_new) - 1) - left - right)
