"""How much a column's numbers may have been rounded before they were given to us.

Every threshold of the library is here. They describe the input, and none allows for an error of
our arithmetic, which makes none. `dependence` uses them.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

Number: TypeAlias = int | float | Fraction | Decimal

FLOAT64_BITS, FLOAT32_BITS, FLOAT16_BITS = 53, 24, 11

FLOAT_ERROR = {
    FLOAT64_BITS: Fraction(1, 2**43),
    FLOAT32_BITS: Fraction(1, 2**22),
    FLOAT16_BITS: Fraction(1, 2**9),
}
"""The relative error of a computed float. A few steps of arithmetic can lose ten bits of a
float64. The shorter types cannot spare so many."""

CONVERSION_ERROR = Fraction(1, 2**50)
"""The relative error of a float that is a short decimal: it was rounded only to make it binary."""

STEP_ERROR = Fraction(1, 2**30)
"""A difference of two floats has lost its low bits, but is off by at most this share of itself."""

WHOLE_BITS = 48
"""A float that uses so many bits of its significand has lost no more than any computed float."""

LEAST_STEP = -1074
"""Every float is a multiple of this power of two."""

SHORT_DIGITS = 5
"""A decimal of up to so many significant digits is taken as meant."""

FULL_DIGITS = 15
"""A decimal of at least so many significant digits is taken for a float64, written out."""

FLOAT32_DIGITS = (8, 9)
"""The longest cells of a column of float32 have so many digits when it is written out."""

SPREAD_SHARE = Fraction(1, 10**4)
"""Rounding that is only guessed from the digits explains no more of a column's spread than this.
So 1000000.1, 1000000.2, … is not taken for a constant."""

LENGTH_SHARE = Fraction(1, 100)
"""Rounding never explains more of a column's length than this."""

PIVOT_SHARE = Fraction(1, 4)
"""A column may be taken next if it adds this much of what the best would. Earlier ones so win."""


@dataclass(frozen=True)
class InputRounding:
    """What the cells of a column show of their rounding. The default is no rounding at all.

    `|` gives the record for the cells of both sides, whatever their order.

    >>> rounding_of(26.66666667) | rounding_of(12.5) | rounding_of(30)
    InputRounding(digits=10, last_place=-8, bits=53, fits_float32=False, step=-1074)
    """

    digits: int = 0
    """Significant digits of the longest cell, from `SHORT_DIGITS` to `FULL_DIGITS`."""
    last_place: int = 0
    """Between those lengths, the highest power of ten at which a longest cell ends."""
    bits: int = FLOAT64_BITS
    """Of the significand of the shortest type of float that a cell had."""
    fits_float32: bool = True
    """Whether every cell could have been a float32, and was then widened or written out."""
    step: int = LEAST_STEP
    """The cells of `FULL_DIGITS` are multiples of 2 to this power, unless one has `WHOLE_BITS`."""

    def __or__(self, other: "InputRounding") -> "InputRounding":
        longest = max((self.digits, self.last_place), (other.digits, other.last_place))
        fits = self.fits_float32 and other.fits_float32
        steps = [side.step for side in (self, other) if side.digits == FULL_DIGITS]
        step = min(steps, default=LEAST_STEP)
        return InputRounding(*longest, min(self.bits, other.bits), fits, step)

    def errors(self, mean_square: Fraction) -> tuple[Fraction, Fraction]:
        """The squares of two relative errors, given the mean of x².

        The first is known, from the cells' type and step. The second also allows what their digits
        suggest: a rounded decimal is off by up to half a unit of its last digit.
        """
        if not (self.digits and mean_square):
            return Fraction(0), Fraction(0)
        known = (FLOAT_ERROR[self.bits] if self.digits == FULL_DIGITS else CONVERSION_ERROR) ** 2
        if self.step > LEAST_STEP:
            known = max(known, min(Fraction(4) ** self.step / mean_square, STEP_ERROR**2))
        guessed = known
        if SHORT_DIGITS < self.digits < FULL_DIGITS:
            guessed = max(guessed, (Fraction(10) ** self.last_place / 2) ** 2 / mean_square)
        if self.digits >= min(FLOAT32_DIGITS) and self.fits_float32:
            guessed = max(guessed, FLOAT_ERROR[FLOAT32_BITS] ** 2)
        return known, guessed


NO_ROUNDING = InputRounding()


def rounding_of(cell: Number, bits: int = FLOAT64_BITS) -> InputRounding:
    """The record for one cell. A float's type has `bits` in its significand.

    Integers, `Fraction`s and the whole numbers that their type holds exactly are not rounded.
    """
    if isinstance(cell, int | Fraction):
        return NO_ROUNDING
    value = float(cell)
    if abs(value) < 2**bits:
        if value.is_integer():
            return NO_ROUNDING
    elif isinstance(cell, Decimal):
        return NO_ROUNDING
    if bits < FLOAT64_BITS:
        return InputRounding(FULL_DIGITS, 0, bits)
    mantissa, _, exponent = repr(abs(value)).partition("e")  # the shortest decimal, as 1.25e-07
    before, _, after = mantissa.partition(".")
    significant = (before + after).rstrip("0")
    digits = min(max(len(significant.lstrip("0")), SHORT_DIGITS), FULL_DIGITS)
    last_place = int(exponent or 0) + len(before) - len(significant)
    is_cut = SHORT_DIGITS < digits < FULL_DIGITS
    fits, step = _fits_float32(value, digits), _step(value) if digits == FULL_DIGITS else LEAST_STEP
    return InputRounding(digits, last_place if is_cut else 0, bits, fits, step)


def _step(value: float) -> int:
    """The power of two of a float's last 1, if it has lost its low bits."""
    significand, exponent = math.frexp(value)
    used = significand.as_integer_ratio()[1].bit_length() - 1
    return exponent - used if used < WHOLE_BITS else LEAST_STEP


def _fits_float32(value: float, digits: int) -> bool:
    """Whether a number of so many digits could be a float32, either exactly or written out."""
    if digits < min(FLOAT32_DIGITS):
        return True
    significand, exponent = math.frexp(value)
    close = math.ldexp(round(math.ldexp(significand, FLOAT32_BITS)), -FLOAT32_BITS)
    if close == significand or digits not in FLOAT32_DIGITS:
        return close == significand
    return float(f"{2 * math.ldexp(close, exponent - 1):.{digits}g}") == value
