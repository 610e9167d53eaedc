"""Rationals and their rounding.

Inside the library a rational is FLINT's `fmpq`; users get `Fraction`s. The two never compare
equal, so every crossing goes through `rational` or `fraction`.
"""

import math
from decimal import Decimal
from fractions import Fraction
from typing import TypeAlias

from flint import fmpq

Number: TypeAlias = int | float | Fraction | Decimal


def rational(value: Number) -> fmpq:
    """The exact value of a finite number.

    >>> rational(0.75), rational(Decimal("0.1"))
    (3/4, 1/10)
    """
    return fmpq(*value.as_integer_ratio())


def fraction(value: fmpq) -> Fraction:
    """The same rational, as users get it."""
    return Fraction(int(value.p), int(value.q))


def nearest(numerator: int, denominator: int) -> float:
    """The float nearest to a ratio: ties go to even, and overflow to infinity.

    >>> nearest(1, 3), nearest(-(10**400), 7)
    (0.3333333333333333, -inf)
    """
    try:
        return numerator / denominator  # Python rounds a quotient of integers correctly.
    except OverflowError:
        return math.inf if (numerator > 0) == (denominator > 0) else -math.inf


def rounded(value: fmpq) -> float:
    """The float nearest to a rational."""
    return nearest(int(value.p), int(value.q))


def rational_root(square: fmpq) -> fmpq | None:
    """The square root, if it is rational."""
    root = fmpq(square.p.isqrt(), square.q.isqrt())
    return root if root * root == square else None
