"""Sums of products of digits, by the BLAS and with no error. `digits` says why there is none."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from reference.exact.digits import BLOCK_ROWS, DIGIT_BITS, Digits
from reference.exact.integers import PRECISION, FloatArray, Integers
from reference.formulas.least_squares import cross_products

MANY_COLUMNS = 64
"""From here on, several smaller matrix products are faster than a single large one."""

_SPARSE_COLUMNS = 32
_SPARSE = 1 / (4 * _SPARSE_COLUMNS)
"""With fewer cells in use, three rows in four can be skipped for so many columns at a time."""

MAX_PRODUCTS = 2 ** (62 - 2 * DIGIT_BITS)
"""So many products of digits add up to no more than `digits.join` takes."""

EXACT_LIMIT = 2.0**PRECISION
"""Floats hold every integer up to here."""


def product(left: FloatArray, right: FloatArray) -> Integers:
    """Each line of digits in `left` times each in `right`, over at most `BLOCK_ROWS` rows."""
    return cross_products(left.T, right.T).astype(np.int64)


def add_square(total: Integers, lines: FloatArray, panel: slice, places: int) -> None:
    """Add `product(lines, lines)` to a total, or something that joins to the same numbers.

    The lines `panel` hold some columns, place after place. For two of those places a and b, only
    the sum of their two products matters, since both go to the same place of the result.
    Karatsuba's identity abᵀ + baᵀ = (a + b)(a + b)ᵀ − aaᵀ − bbᵀ gives it for half the work.
    """
    width = (panel.stop - panel.start) // places
    if width < MANY_COLUMNS:
        total += product(lines, lines)
        return
    spans = [slice(start, start + width) for start in range(panel.start, panel.stop, width)]
    # The last place is often needed only by the few cells that are close to zero.
    if places > 1 and (present := lines[spans[-1]] != 0).mean() < _SPARSE:
        last = spans.pop()
        for start in range(0, width, _SPARSE_COLUMNS):
            own = slice(last.start + start, min(last.start + start + _SPARSE_COLUMNS, last.stop))
            rows = np.flatnonzero(present[start : start + _SPARSE_COLUMNS].any(axis=0))
            some = lines.take(rows, axis=1)
            sums = product(some[own], some[panel])
            total[own, panel] += sums
            total[panel.start : last.start, own] += sums[:, :-width].T
    rest = np.r_[: panel.start, panel.stop : len(lines)]
    sums = product(lines, lines[rest])
    total[:, rest] += sums
    total[rest, panel] += sums[panel].T
    squares = [product(lines[span], lines[span]) for span in spans]
    for span, square in zip(spans, squares, strict=True):
        total[span, span] += square
    for (a, square_a), (b, square_b) in combinations(zip(spans, squares, strict=True), 2):
        both = lines[a] + lines[b]
        square = product(both, both)
        # The diagonal adds up squares, so it is exact if it stays below the limit. Then so is the
        # rest: by Cauchy and Schwarz, no partial sum of any entry is larger.
        if square.diagonal().max() < EXACT_LIMIT:
            total[a, b] += square - square_a - square_b
        else:
            mixed = product(lines[a], lines[b])
            total[a, b] += mixed + mixed.T


def long_product(left: Sequence[FloatArray], right: Digits) -> Integers:
    """Each line of `right` times each of `left`, where both are digits, as sums for each place.

    The lines' length times the places of `left` must be at most `MAX_PRODUCTS`.
    """
    lines = right.reshape(-1, right.shape[-1])
    sums = np.zeros((len(left) + len(right) - 1, right.shape[1], len(left[0])), dtype=np.int64)
    for start in range(0, lines.shape[1], BLOCK_ROWS):
        block = slice(start, start + BLOCK_ROWS)
        for place, digit in enumerate(left):
            part = product(lines[:, block], digit[:, block])
            sums[place : place + len(right)] += part.reshape(len(right), *sums.shape[1:])
    return sums
