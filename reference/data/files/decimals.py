"""Plain decimals to exact integers, a column at a time and with no float between."""

import math
import re
from collections.abc import Sequence

import numpy as np

from reference.data.cells import MAX_DIGITS, objects
from reference.data.columns import Rationals
from reference.exact.integers import Integers, Mask, magnitude, narrowed

PLAIN_LINES = re.compile(r"(?:[-+]?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+\n)*+")
"""Decimals such as 12, -.5, 760. and 0.42E-03, each ending a line."""

_INT64_DIGITS = 18
"""Every integer of this many digits is an int64."""

_POWERS = objects([10**power for power in range(2 * MAX_DIGITS + 1)])


class BadCell(Exception):
    """A cell that cannot be read. Whoever catches this knows its line and column."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


def parse_decimals(text: str) -> tuple[Integers, int]:
    r"""Numerators and their common denominator, for text that matches `PLAIN_LINES`.

    Without its point, and split at its exponent, a decimal is one or two integers.

    >>> parse_decimals("1.5\n-.25\n3E2\n")
    (array([  150,   -25, 30000]), 100)
    """
    text = text.lower()
    characters = np.frombuffer(text.encode("ascii"), np.uint8)
    ends = np.flatnonzero((characters == ord("\n")) | (characters == ord("e")))
    lengths = np.diff(ends, prepend=-1) - 1
    is_exponent = np.append(False, characters[ends[:-1]] == ord("e"))
    rows = np.cumsum(~is_exponent) - 1
    points = np.flatnonzero(characters == ord("."))
    pointed = np.searchsorted(ends, points)
    lengths[pointed] -= 1
    _refuse_long(lengths > np.where(is_exponent, _INT64_DIGITS, MAX_DIGITS), rows)

    spaced = text.replace(".", "").replace("e", "\n")
    if lengths.max() <= _INT64_DIGITS:
        integers: Integers = np.fromstring(spaced, dtype=np.int64, sep="\n")
    else:
        integers = narrowed(objects([*map(int, spaced.split())]))
    digits = integers[~is_exponent]
    powers = np.zeros(len(digits), dtype=np.int64)  # A cell's value is digits · 10**power.
    powers[rows[is_exponent]] = integers[is_exponent]
    powers[rows[pointed]] -= ends[pointed] - points - 1
    _refuse_long((powers <= -MAX_DIGITS) | (lengths[~is_exponent] + powers > MAX_DIGITS))

    places = max(0, -int(powers.min()))
    shifts = powers + places
    if (lengths[~is_exponent] + shifts).max() <= _INT64_DIGITS:
        return digits.astype(np.int64, copy=False) * 10**shifts, 10**places
    return _reduced(digits.astype(object) * _POWERS[shifts], 10**places)


def joined(parts: Sequence[Rationals]) -> Rationals:
    """One column from its consecutive parts."""
    common = math.lcm(*(part.denominator for part in parts))
    scaled = [_times(part.numerators, common // part.denominator) for part in parts]
    return Rationals(np.concatenate(scaled), common, np.concatenate([p.missing for p in parts]))


def _times(integers: Integers, factor: int) -> Integers:
    if factor == 1:
        return integers
    if integers.dtype == object:
        return integers * factor
    return narrowed(integers, factor) * factor if magnitude(integers) else integers


def _reduced(numerators: Integers, denominator: int) -> tuple[Integers, int]:
    """In lowest terms, so that zeros at the end do not push the numerators out of int64."""
    common = math.gcd(denominator, *numerators.tolist())
    return narrowed(numerators // common if common > 1 else numerators), denominator // common


def _refuse_long(too_long: Mask, rows: Integers | None = None) -> None:
    for index in np.flatnonzero(too_long)[:1].tolist():
        row = index if rows is None else int(rows[index])
        raise BadCell(row, f"is past the limit of {MAX_DIGITS:,} digits for a number")
