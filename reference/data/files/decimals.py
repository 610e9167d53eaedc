"""Decimals as integers and powers of ten, with no float between."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.data.cells import MAX_DIGITS, objects
from reference.data.columns import Rationals
from reference.data.files.source import SEPARATOR
from reference.exact.integers import IndexArray, Integers, Mask, narrowed

_EXPONENT_DIGITS = 3
_LONGEST = 40
"""With these limits, whatever `scan` accepts is within `MAX_DIGITS`."""

_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789" + SEPARATOR.encode()))
_OVERFLOW = np.iinfo(np.uint64).max
"""What C's `strtoul`, and so NumPy, gives for an integer that is too large."""

_LARGEST_FACTORS = np.array([np.iinfo(np.int64).max // 10**k for k in range(20)], dtype=np.uint64)
"""The most that can be multiplied by each power of ten in an int64. The last is 0."""

_POWERS = objects([10**power for power in range(2 * MAX_DIGITS + 1)])
_SIGNED_POWERS = np.stack([_POWERS, -_POWERS])


class Scan(NamedTuple):
    """For each cell, whether it is a plain decimal and, if so, the parts of ±digits · 10**power."""

    plain: Mask
    negative: Mask
    digits: NDArray[np.uint64]
    powers: IndexArray
    marks: NDArray[np.uint8]
    """The point or the comma, or 0 if the cell has neither."""


def scan(data: bytes) -> Scan:
    r"""Read all cells at once. One step through the grammar moves each past one symbol, or none.

    >>> found = scan(b"760.\r-.25\r0,42E-03\rNA\r")
    >>> found.plain.tolist(), found.digits[:3].tolist(), found.powers[:3].tolist()
    ([True, True, True, False], [760, 25, 42], [0, -2, -5])
    """
    characters = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(characters - ord("0") > 9)  # A symbol is whatever is not a digit.
    symbols = characters[places]
    digits_before = np.diff(places, prepend=-1) - 1
    last = np.flatnonzero(symbols == ord(SEPARATOR))
    at = np.append(0, last[:-1] + 1)
    has_digits = np.diff(places[last] - last, prepend=0) > 0

    def sign(allowed: Mask | bool) -> Mask:
        symbol = symbols[at]
        signed = ((symbol == ord("-")) | (symbol == ord("+"))) & (digits_before[at] == 0) & allowed
        at[:] += signed
        return np.asarray(signed & (symbol == ord("-")))

    negative = sign(True)
    n_whole, symbol = digits_before[at], symbols[at]
    marked = (symbol == ord(".")) | (symbol == ord(","))
    at += marked
    powers = -digits_before[at] * marked
    plain = (n_whole > powers) & (n_whole - powers <= _LONGEST)
    scaled = (symbols[at] | ord(" ")) == ord("e")  # That bit is the letter's case.
    if scaled.any():
        at += scaled
        down = sign(scaled)
        cells = np.flatnonzero(scaled & plain & (at == last))
        lengths, ends = digits_before[last[cells]], places[last[cells]]
        plain[cells] = (lengths > 0) & (lengths <= _EXPONENT_DIGITS)
        characters = characters.copy()
        for place in range(_EXPONENT_DIGITS):  # Take the exponent's digits out, from the right.
            cells, ends = cells[lengths > place], ends[lengths > place] - 1
            lengths = lengths[lengths > place]
            powers[cells] += (
                np.where(down[cells], -1, 1) * 10**place * (characters[ends] - ord("0"))
            )
            characters[ends] = 0
        data = characters.tobytes()
    digits = np.zeros(len(last), dtype=np.uint64)
    if count := np.count_nonzero(has_digits):
        digits[has_digits] = np.fromstring(
            data.translate(None, _NOT_DIGITS), np.uint64, count, sep=" "
        )
    return Scan(
        plain & (at == last) & (digits < _OVERFLOW), negative, digits, powers, symbol * marked
    )


def parts(plain: str) -> tuple[bool, int, int] | None:
    """One decimal's sign, digits and power of ten, or None if it is past `MAX_DIGITS`.

    >>> parts("-1.50e3"), parts("1e999999999")
    ((True, 150, 1), None)
    """
    significand, _, exponent = plain.lower().partition("e")
    whole, _, fraction = significand.lstrip("+-").partition(".")
    if max(len(whole + fraction), len(exponent)) > MAX_DIGITS:
        return None
    power = int(exponent or 0) - len(fraction)
    if not -MAX_DIGITS < power <= MAX_DIGITS - len(whole + fraction):
        return None
    return plain.startswith("-"), int(whole + fraction), power


@dataclass(frozen=True, eq=False)
class Decimals:
    """A column of ±digits · 10**power. The digits are uint64 or Python integers; 0 if missing."""

    negative: Mask
    digits: Integers
    powers: IndexArray
    missing: Mask

    @staticmethod
    def joined(pieces: Sequence["Decimals"]) -> "Decimals":
        fields = zip(*((p.negative, p.digits, p.powers, p.missing) for p in pieces), strict=True)
        return Decimals(*map(np.concatenate, fields))

    def without(self, value: Fraction) -> "Decimals":
        """The same, but missing wherever it has this value."""
        exact = self.exact()
        numerator = value * exact.denominator
        kept = (exact.numerators != numerator.numerator) | (numerator.denominator > 1)
        return Decimals(self.negative & kept, self.digits * kept, self.powers, self.missing | ~kept)

    def exact(self) -> Rationals:
        """The same numbers over one denominator."""
        places = -int(self.powers.min(initial=0))
        shifts = self.powers + places
        few = np.minimum(shifts, len(_LARGEST_FACTORS) - 1)
        if (self.digits <= _LARGEST_FACTORS[few]).all():
            sizes = self.digits.astype(np.int64) * (10 ** np.arange(len(_LARGEST_FACTORS)))[few]
            return Rationals(np.where(self.negative, -sizes, sizes), 10**places, self.missing)
        numerators = self.digits * _SIGNED_POWERS[self.negative.astype(np.intp), shifts]
        if (self.digits[shifts == 0] % 10).any():
            return Rationals(numerators, 10**places, self.missing)
        common = math.gcd(10**places, *numerators)  # Zeros at the end may be all that overflows.
        return Rationals(narrowed(numerators // common), 10**places // common, self.missing)
