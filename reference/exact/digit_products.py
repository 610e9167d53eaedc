"""Sums of products of digits, by the BLAS and with no error. `digits` says why there is none."""

from collections.abc import Sequence

import numpy as np

from reference.exact.digits import BLOCK_ROWS, DIGIT_BITS, Digits
from reference.exact.integers import FloatArray, Integers
from reference.formulas.least_squares import cross_products

MAX_PRODUCTS = 2 ** (62 - 2 * DIGIT_BITS)
"""So many products of digits add up to no more than `digits.join` takes."""


def product(left: FloatArray, right: FloatArray) -> Integers:
    """Each line of digits in `left` times each in `right`, over at most `BLOCK_ROWS` rows."""
    return cross_products(left.T, right.T).astype(np.int64)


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
