"""Arrays of integers of any size."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.exact.rational import nearest

FloatArray: TypeAlias = NDArray[np.float64]
IndexArray: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Integers: TypeAlias = NDArray[Any]
"""int64, or Python integers in an array of objects. Arithmetic on the former can overflow."""

PRECISION = 53
"""The bits of a float64's significand. Every integer below 2**PRECISION is a float."""
UNIT_ROUNDOFF = 2.0**-PRECISION
"""The most that rounding to a float64 changes a number by, as a share of it."""


def magnitude(values: Integers) -> int:
    """The largest absolute value, or 0 if there is none."""
    return max(int(values.max(initial=0)), -int(values.min(initial=0)))


def narrowed(values: Integers, headroom: int = 1) -> Integers:
    """The values as int64 if `headroom` times the largest fits, else as Python integers."""
    fits = magnitude(values) * headroom <= np.iinfo(np.int64).max
    return values.astype(np.int64 if fits else object, copy=False)


def over_power_of_two(values: FloatArray) -> tuple[Integers, int]:
    """Finite floats as integers over their least common denominator.

    >>> over_power_of_two(np.array([0.75, -2.0, 0.0]))
    (array([ 3, -8,  0]), 4)
    """
    significands, exponents = np.frexp(values)
    digits = np.ldexp(significands, PRECISION).astype(np.int64)
    lowest_bit = exponents - PRECISION + np.frexp(digits & -digits)[1] - 1
    scale = -int(lowest_bit.min(where=digits != 0, initial=0))
    if int(exponents.max(initial=0)) + scale < np.iinfo(np.int64).bits:
        return np.ldexp(values, scale).astype(np.int64), 1 << scale
    shifts = exponents + (scale - PRECISION)
    shortened = digits >> np.maximum(-shifts, 0)  # only zeros are shifted out
    return shortened.astype(object) << np.maximum(shifts, 0).astype(object), 1 << scale


def common_multiples(values: Sequence[fmpq]) -> Integers:
    """Rationals times their least common denominator, as Python integers."""
    unit = math.lcm(*(int(value.q) for value in values))
    return np.array([int((value * unit).p) for value in values], dtype=object)


def nearest_each(numerators: Integers, denominators: Integers | int) -> FloatArray:
    """`nearest`, element by element."""
    below = np.asarray(denominators)
    narrow = numerators.dtype == below.dtype == np.int64
    if narrow and max(magnitude(numerators), magnitude(below)) <= 2**PRECISION:
        return np.asarray(numerators / below, dtype=np.float64)
    above, below = numerators.astype(object), below.astype(object)
    with np.errstate(all="ignore"):  # NumPy would report the flags that Python's division raises
        try:
            return np.asarray(above / below, dtype=np.float64)
        except OverflowError:
            return np.asarray(np.frompyfunc(nearest, 2, 1)(above, below), dtype=np.float64)


def ranges(starts: IndexArray, sizes: IndexArray) -> IndexArray:
    """Several ranges, one after another.

    >>> ranges(np.array([5, 0]), np.array([2, 3]))
    array([5, 6, 0, 1, 2])
    """
    shifts: IndexArray = (starts - np.cumsum(sizes) + sizes).repeat(sizes)
    return shifts + np.arange(len(shifts))
