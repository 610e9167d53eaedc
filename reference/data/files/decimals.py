"""Blocks of cells, and their decimals as integers and powers of ten, with no float between."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.data.cells import MAX_DIGITS, objects
from reference.data.columns import Rationals, Source
from reference.data.files.options import SEPARATOR
from reference.exact.integers import IndexArray, Integers, Mask, narrowed, ranges

_E_AS_SPACE = bytes.maketrans(b"eE", b"  ")
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789eE" + SEPARATOR.encode()))
_OVERFLOW = np.iinfo(np.uint64).max
"""What C's `strtoul`, and so NumPy, gives for an integer that is too large."""

_LARGEST_FACTORS = np.array([np.iinfo(np.int64).max // 10**k for k in range(20)], dtype=np.uint64)
"""The most that can be multiplied by each power of ten in an int64. The last is 0."""

_POWERS = objects([1, *[10] * 2 * MAX_DIGITS]).cumprod()
_SIGNED_POWERS = np.stack([_POWERS, -_POWERS])


class Decimals(NamedTuple):
    """Cells as ±digits · 10**power. The digits are uint64 or Python integers."""

    missing: Mask
    negative: Mask
    digits: Integers
    powers: IndexArray
    marks: NDArray[np.uint8]
    """The point or the comma, or 0 if the cell has neither."""

    def exact(self, is_float32: bool = False) -> Rationals:
        """The same numbers over one denominator. A missing one must have the digits 0."""
        places = -int(self.powers.min(initial=0))
        shifts = self.powers + places
        few = np.minimum(shifts, len(_LARGEST_FACTORS) - 1)
        if (self.digits <= _LARGEST_FACTORS[few]).all():
            sizes = self.digits.astype(np.int64) * (10 ** np.arange(len(_LARGEST_FACTORS)))[few]
            numerators, common = sizes * (1 - 2 * self.negative), 1
        else:
            numerators, common = self.digits * _SIGNED_POWERS[self.negative * 1, shifts], 1
            if not (self.digits[shifts == 0] % 10).any():  # Last zeros may be all that overflows.
                common = math.gcd(10**places, *numerators)
                numerators = narrowed(numerators // common)
        source: Source = "float32" if is_float32 else "decimal"
        return Rationals(numerators, 10**places // common, self.missing, source=source)


def scan(data: bytes, long: bool = False) -> Decimals:
    r"""Read all cells at once. One step through the grammar moves each past one symbol, or none.

    All are missing but plain decimals within `MAX_DIGITS`, whose digits fit 64 bits unless `long`.

    >>> found = scan(b"760.\r-.25\r0,42E-03\rNA\r")
    >>> found.missing.tolist(), found.digits[:3].tolist(), found.powers[:3].tolist()
    ([False, False, False, True], [760, 25, 42], [0, -2, -5])
    """
    characters = np.frombuffer(data, np.uint8)
    places = np.flatnonzero(characters - ord("0") > 9)  # A symbol is whatever is not a digit.
    symbols = characters.take(places)
    digits_before = places.copy()
    digits_before[1:] -= places[:-1] + 1
    last = np.flatnonzero(symbols == ord(SEPARATOR))
    at, is_first = np.append(0, last[:-1] + 1), digits_before == 0

    def sign(allowed: Mask | bool) -> Mask:
        minus = (symbol := symbols.take(at)) == ord("-")
        at[:] += (minus | (symbol == ord("+"))) & is_first.take(at) & allowed
        return np.asarray(minus & allowed)

    negative = sign(True)
    n_whole, symbol = digits_before.take(at), symbols.take(at)
    marked = (symbol == ord(".")) | (symbol == ord(","))
    at += marked
    powers = -digits_before.take(at) * marked
    n_digits, is_e = n_whole - powers, (symbols | ord(" ")) == ord("e")  # That bit is the case.
    scaled, ends = is_e.take(at), last
    if has_e := is_e.any():
        ends = np.flatnonzero(is_e | (symbols == ord(SEPARATOR)))
    # A run is the digits up to an e or a cell's end, without the symbols among them.
    lengths = np.diff(places.take(ends) - ends, prepend=0)
    text, digits = data.translate(_E_AS_SPACE, _NOT_DIGITS), np.zeros(len(ends), dtype=np.uint64)
    if count := np.count_nonzero(lengths):
        digits[lengths > 0] = np.fromstring(text, np.uint64, count, sep=" ")
    fits = digits < _OVERFLOW
    if long and not fits.all():
        digits, fits = digits.astype(object), lengths <= MAX_DIGITS
        digits[lengths > 0] = objects([int(run[:MAX_DIGITS]) for run in text.split()])
    if has_e:
        at += scaled
        down, final = sign(scaled), np.flatnonzero(~is_e[ends])
        exponents = np.minimum(digits[final], 3 * MAX_DIGITS).astype(np.intp) * scaled
        powers += np.where(down, -exponents, exponents)
        digits, fits = digits[final - scaled], fits[final - scaled] & (lengths[final] > 0)
    fits &= (n_digits > 0) & (powers > -MAX_DIGITS) & (n_digits + powers <= MAX_DIGITS)
    return Decimals(~fits | (at != last), negative, digits, powers, symbol * marked)


@dataclass(frozen=True, eq=False)
class CellBlock:
    """Rows of equal width as UTF-8, so that no cell need become a Python object."""

    lines: Sequence[int]
    data: bytes
    """A separator follows every cell."""
    width: int

    def cells(self, column: int, rows: IndexArray | slice = slice(None)) -> list[str]:
        """A column's cells as text."""
        starts = self._bounds[column : -1 : self.width][rows] + 1
        ends = self._bounds[column + 1 :: self.width][rows]
        picked = np.frombuffer(self.data, np.uint8).take(ranges(starts, ends + 1 - starts))
        return picked.tobytes().decode().split(SEPARATOR)[:-1]

    def decimals(self, column: int) -> Decimals:
        """Those of a column's cells that are plain decimals."""
        return Decimals._make(part[column :: self.width].copy() for part in self._scan)

    @cached_property
    def _bounds(self) -> IndexArray:
        return np.append(-1, np.flatnonzero(np.frombuffer(self.data, np.uint8) == ord(SEPARATOR)))

    @cached_property
    def _scan(self) -> Decimals:
        return scan(self.data)
