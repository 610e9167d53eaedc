"""Arithmetic that runs alike on balls and on rationals.

Balls are fast and nearly always decide a rounding. Rationals decide the rest: a zero, or a value
just between two floats. A computation is written once, as a function of its `Precision`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias, TypeVar

from flint import arb, fmpq

from reference.exact.balls import decided, working_precision
from reference.exact.rational import rounded

T = TypeVar("T")

Precision: TypeAlias = int | None
"""The bits of the balls, or None for rationals."""

Real: TypeAlias = arb | fmpq
"""An `arb` or an `fmpq`, as the precision says. One computation never mixes the two."""

FIRST_BITS = 192
"""Elimination loses about a bit for every eight unknowns, and twice the condition number's bits."""

BITS_FACTOR = 4
"""Few steps, since each solves the system anew."""

MAX_BITS = FIRST_BITS * BITS_FACTOR
"""What balls of this many bits leave open is most likely a tie, which no ball decides."""

UNDERFLOW_BITS = MAX_BITS * BITS_FACTOR
"""Balls this narrow round a zero to zero, far sooner than a large system is solved in rationals."""


class Undecided(Exception):
    """The balls are too wide for a comparison or a rounding. An attempt may raise this."""


def settle(attempt: Callable[[Precision], T | None], max_bits: int = MAX_BITS) -> T:
    """The first answer of `attempt`: in balls of up to `max_bits`, and at last in rationals."""
    bits = FIRST_BITS
    while bits <= max_bits:
        with working_precision(bits), suppress(Undecided):
            if (answer := attempt(bits)) is not None:
                return answer
        bits *= BITS_FACTOR
    answer = attempt(None)
    assert answer is not None, "rationals decide everything"
    return answer


def lift(value: int | Real, bits: Precision) -> Real:
    """An exact number in the arithmetic of a precision. A ball stays as it is."""
    return arb(value) if bits is not None or isinstance(value, arb) else fmpq(value)


def exactly(value: Real) -> fmpq:
    """A number that was worked out with no precision, and so is rational."""
    assert isinstance(value, fmpq), "a ball is not exact"
    return value


def to_float(value: Real) -> float | None:
    """The nearest float, unless a ball leaves it open. A zero has no sign."""
    return decided(value) if isinstance(value, arb) else rounded(value) + 0.0


def sign(value: Real) -> int | None:
    """−1, 0 or 1, unless a ball leaves it open."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None
