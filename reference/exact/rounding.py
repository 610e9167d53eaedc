"""Rounding a ball or a rational once: to a float, or to so many decimal digits.

Printing a float rounds a second time. At 15 digits, that misses three of NIST's certified values.
"""

import decimal
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from flint import arb, fmpq

from reference.exact import balls
from reference.exact.rational import rational
from reference.exact.reals import Real, to_float

_FAR = 1100
"""Past this binary exponent a number ends as infinity or zero, however it is rounded."""


class Rounding:
    """To the nearest float. A ball that leaves the answer open gives None."""

    def __call__(self, value: Real) -> float | None:
        return to_float(value)

    def halfway(self, ball: arb) -> fmpq:
        """The tie that a narrow ball cannot decide: halfway between the roundings of its ends."""
        ends = float(ball.lower()), float(ball.upper())
        after_largest = fmpq(2) ** sys.float_info.max_exp
        low, high = (
            rational(end) if math.isfinite(end) else after_largest * (1 if end > 0 else -1)
            for end in ends
        )
        return (low + high) / 2

    def root(self, square: Real) -> float | None:
        """The square root, rounded."""
        return self(square.sqrt()) if isinstance(square, arb) else self.exact_root(square)

    def exact_root(self, square: fmpq) -> float:
        """The same for a rational, which leaves nothing open.

        >>> TO_FLOAT.exact_root(fmpq(2)), TO_FLOAT.exact_root(fmpq(1, 100))
        (1.4142135623730951, 0.1)
        """
        return self.enclosed(lambda: arb(square).sqrt(), lambda tie: tie * tie == square)

    def enclosed(self, enclose: Callable[[], arb], equals: Callable[[fmpq], bool]) -> float:
        """A number that lies in the ball from `enclose`, at any working precision.

        No ball decides a zero or a tie, so `equals` says whether the number is that rational.
        """

        def attempt() -> float | None:
            if (answer := self(ball := enclose())) is not None or not ball.is_finite():
                return answer
            tie = fmpq(0) if 0 in ball else self.halfway(ball)
            return self(tie) if equals(tie) else None

        return balls.refine(attempt)


TO_FLOAT = Rounding()


@dataclass(frozen=True)
class DecimalRounding(Rounding):
    """To the nearest decimal of some significant digits, given as the float that prints as it.

    >>> DecimalRounding(2)(fmpq(2, 3)), DecimalRounding(1)(fmpq(35, 100)), f"{0.35:.1g}"
    (0.67, 0.4, '0.3')
    """

    digits: int

    def __call__(self, value: Real) -> float | None:
        if not isinstance(value, arb):
            return float(self._decimal(value)) + 0.0
        if not value.is_finite():
            return None
        low, high = map(float, self._ends(value))
        return low + 0.0 if low == high else None

    def halfway(self, ball: arb) -> fmpq:
        low, high = map(rational, self._ends(ball))
        return (low + high) / 2

    def _ends(self, ball: arb) -> list[Decimal]:
        return [self._decimal(_within_reach(end)) for end in (ball.lower(), ball.upper())]

    def _decimal(self, value: fmpq) -> Decimal:
        context = decimal.Context(self.digits, decimal.ROUND_HALF_EVEN, -_FAR, _FAR, traps=[])
        return context.divide(int(value.p), int(value.q))


def to_digits(digits: int | None) -> Rounding:
    """To so many digits, if a float can carry them, and otherwise to the float itself."""
    return TO_FLOAT if digits is None or digits > sys.float_info.dig else DecimalRounding(digits)


def _within_reach(point: arb) -> fmpq:
    """A point's value, unless it is far out. A p-value can have an exponent in the billions."""
    significand, exponent = point.man_exp()
    size = int(exponent) + significand.bit_length()
    excess = size - max(-_FAR, min(size, _FAR))
    return fmpq(significand) * fmpq(2) ** (int(exponent) - excess)
