"""Numbers as short digits held in floats, on which float arithmetic makes no error.

A digit is an integer of at most 2²¹ in size, so a product of two is at most 2⁴², and any sum of
2,048 such products is an integer of at most 2⁵³. A matrix product of digits is therefore exact,
in whatever order and on however many threads the BLAS adds it up.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from reference.exact.integers import PRECISION, FloatArray, IndexArray, Integers, Mask

Digits: TypeAlias = FloatArray
"""Indexed by place, column and row. The most significant place comes first."""

Times: TypeAlias = Callable[..., object]
"""Takes the places of two factors in pairs, and writes the sum of their products to `out`."""

BY_CELL: Times = partial(np.einsum, "p...,p...->...")

DIGIT_BITS = 21
LARGEST_DIGIT = 2**DIGIT_BITS
BASE_BITS = DIGIT_BITS + 1
"""Digits have a sign, which gains a bit for each place."""
BASE = 2**BASE_BITS
BLOCK_ROWS = 2 ** (PRECISION - 2 * DIGIT_BITS)
"""How many products of digits add exactly."""

MAX_PLACES = 12
"""Enough for floats 60 orders of magnitude apart. The cost grows with the square of the places."""

_CACHED_CELLS = 2**15
_OUTLIER_BITS = 100
"""A value this far above its column's typical size does not get to set the column's scale."""
_COVERED = 7 / 8
"""The share of rows that a grid should hold. One more place for all costs more than the rest."""
_LARGEST_SHIFT = np.finfo(np.float64).maxexp - 1


def float_grid(sample: FloatArray) -> tuple[IndexArray, int]:
    """Shifts and a few places that hold most rows like the sample's, indexed by column and row.

    Column j, times 2**shifts[j], has its point after the first digit.
    The choice bears on speed alone: `split_floats` reports every row that the grid cannot hold.
    """
    significands, exponents = np.frexp(sample)
    present = sample != 0
    typical = exponents.sum(axis=1) / np.maximum(present.sum(axis=1), 1)
    ordinary = present & (exponents <= typical[:, None] + _OUTLIER_BITS)
    top = np.where(ordinary, exponents, typical[:, None]).max(axis=1).astype(np.int64) + 1
    shifts = np.minimum(DIGIT_BITS - top, _LARGEST_SHIFT)
    whole = (significands * 2.0**PRECISION).astype(np.int64)
    last_bit = exponents + np.frexp(whole & -whole)[1] - (PRECISION + 1)
    after_point = np.where(present, -last_bit - shifts[:, None], 0).max(axis=0, initial=0)
    needed = np.sort(1 - (-after_point // BASE_BITS))
    needed = needed[needed <= MAX_PLACES]
    return shifts, int(needed[int(len(needed) * _COVERED)]) if len(needed) else 1


def places_for(magnitude: int) -> int:
    """So many places hold every integer up to a magnitude."""
    return magnitude.bit_length() // BASE_BITS + 1


def split_floats(values: FloatArray, shifts: IndexArray, out: Digits) -> Mask:
    """Write the digits of `values`, which are used up, and say which rows they equal exactly.

    Scaling by a power of two and taking off the nearest integer are exact, short of overflow and
    underflow. Overflow makes the first digit too large. Underflow leaves a rest far below the
    last place, unless it reaches zero, which is looked for.
    """
    present = values != 0 if shifts.min() < 0 else None
    with np.errstate(all="ignore"):
        values *= np.ldexp(1.0, shifts)[:, None]
        fits = np.ones(values.shape[1], dtype=bool) & _is_in_range(values)
        fits &= present is None or _is_still_present(values, present)
        for digit in out[:-1]:
            values -= np.rint(values, out=digit)
            values *= BASE
        np.rint(values, out=out[-1])
    return fits & _is_whole(values, out[-1])


def all_places(lines: FloatArray, shifts: IndexArray) -> list[FloatArray]:
    """As `split_floats`, in as many places as it takes, or in none if that is past `MAX_PLACES`."""
    found, step = list[FloatArray](), _CACHED_CELLS // lines.shape[1] + 1
    for some in (slice(start, start + step) for start in range(0, len(lines), step)):
        rest = lines[some] * np.ldexp(1.0, np.broadcast_to(shifts, len(lines))[some, None])
        if shifts.min() < 0 and np.count_nonzero(rest) < np.count_nonzero(lines[some]):
            return []
        for place in range(MAX_PLACES):
            found += [np.zeros(lines.shape)] if place == len(found) else []
            rest -= np.rint(rest, out=found[place][some])
            if not (rest[:, :2].any() or rest.any()):  # Two cells of each line nearly always tell.
                break
            rest *= BASE
        else:
            return []
    return found


def _is_still_present(scaled: FloatArray, present: Mask) -> Mask:
    return np.asarray((present == (scaled != 0)).all(axis=0))


def _is_in_range(scaled: FloatArray) -> Mask | bool:
    if scaled.min() >= -LARGEST_DIGIT and scaled.max() <= LARGEST_DIGIT:
        return True
    return np.asarray((np.abs(scaled) <= LARGEST_DIGIT).all(axis=0))


def _is_whole(rest: FloatArray, digit: FloatArray) -> Mask:
    return np.asarray((rest == digit).all(axis=0))


def split_integers(values: Integers, out: Digits) -> None:
    """Write the digits of integers that `places_for` has made room for."""
    while values.dtype == object and len(out) > 2:  # Python's integers are slow: two at a time.
        last = (values & (BASE**2 - 1)).astype(np.int64)
        split_integers(last, three := np.empty((3, *values.shape)))
        values = (values >> 2 * BASE_BITS) + three[0].astype(np.int64)
        out[-2:], out = three[1:], out[:-2]
    values = values.astype(np.int64, copy=False)
    for digit in out[:0:-1]:
        rounds_up = (values >> DIGIT_BITS) & 1
        digit[...] = (values & (BASE - 1)) - (rounds_up << BASE_BITS)
        values = (values >> BASE_BITS) + rounds_up
    out[0] = values


def multiply(left: Digits, right: Digits, out: Digits, times: Times = BY_CELL) -> None:
    """Long multiplication, into as many places as the factors have together, or the first of those.

    At most `BLOCK_ROWS` − 1 products of digits may meet in one place.
    """
    out[0] = 0
    for place in range(len(out) - 1):
        first, last = max(0, place + 1 - len(right)), min(place, len(left) - 1)
        partners = right[place - last : place - first + 1]
        times(left[first : last + 1][::-1], partners, out=out[place + 1])
    carried_floats(out)


def multiplied(left: Digits, right: Digits) -> Digits:
    """The whole product, cell by cell, in a new array."""
    multiply(left, right, out := np.empty((len(left) + len(right), *left.shape[1:])))
    return out


def carried_floats(sums: Digits) -> Digits:
    """Sums of digits as digits again, in place. The first place takes what is carried out."""
    spare = np.empty(sums.shape[1:])
    for place in range(len(sums) - 1, 0, -1):
        np.rint(np.multiply(sums[place], 1 / BASE, out=spare), out=spare)
        sums[place - 1] += spare
        sums[place] -= np.multiply(spare, BASE, out=spare)
    return sums


def carry(sums: Integers) -> tuple[Integers, Integers]:
    """Each sum as what it carries to the next place, and what stays.

    Many sums of products meet in one place, where together they would overflow int64.
    """
    return sums >> BASE_BITS, sums & (BASE - 1)


def carried(sums: Integers) -> Digits:
    """The digits of the numbers that `join` would give, in two more places."""
    out, rest = np.empty((len(sums) + 2, *sums.shape[1:])), sums[0] * 0
    for place, total in enumerate([*sums[::-1], 0, 0], 1):
        rest, low = carry(rest + (total + LARGEST_DIGIT))
        out[-place] = low - LARGEST_DIGIT
    return out


def join(places: Integers) -> Integers:
    """Σ places[t]·BASE**(k − 1 − t) over the k places, as Python integers.

    Each entry must be at most 2⁶² in size.

    >>> join(np.array([[1, 0], [-1, 5]])).tolist() == [BASE - 1, 5]
    True
    """
    # Python's integers are slow, so the places are carried and then paired in int64.
    top, pairs = np.zeros_like(places[0]), []
    for k in range(len(places) - 1, 1, -2):
        top, low = carry(places[k] + top)
        top, high = carry(places[k - 1] + top)
        pairs.append((high << BASE_BITS) + low)
    total: Integers = (places[1 - len(places) % 2] + top).astype(object)
    if not len(places) % 2:
        total += places[0].astype(object) << BASE_BITS
    for pair in reversed(pairs):
        total <<= 2 * BASE_BITS
        total += pair.astype(object)
    return total
