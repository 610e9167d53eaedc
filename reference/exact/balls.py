"""Rounding irrational numbers once, by enclosing them in ever smaller balls."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from flint import arb, ctx

T = TypeVar("T")

FIRST_PRECISION = 128
"""Bits that decide a float64 at the first try, unless over half of them cancel."""

_PRECISION_LOCK = threading.RLock()

if hasattr(os, "register_at_fork"):  # A child must not inherit a lock that another thread holds.
    os.register_at_fork(
        before=_PRECISION_LOCK.acquire,
        after_in_parent=_PRECISION_LOCK.release,
        after_in_child=_PRECISION_LOCK.release,
    )


@contextmanager
def working_precision(bits: int) -> Iterator[None]:
    """Compute with balls of so many bits, and then put FLINT's precision back.

    That precision is one setting for the whole process, so threads take turns here. They lose
    nothing by it, since FLINT holds Python's interpreter lock anyway.
    """
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def refine(attempt: Callable[[], T | None]) -> T:
    """The first answer of `attempt` under doubling precision.

    The caller rules out what no ball can decide, such as a value just between two floats.
    """
    bits = FIRST_PRECISION
    while True:
        with working_precision(bits):
            if (answer := attempt()) is not None:
                return answer
        bits *= 2


def decided(ball: arb) -> float | None:
    """The float to which the whole ball rounds, if there is one. A zero has no sign."""
    if not ball.is_finite():
        return None
    low, high = float(ball.lower()), float(ball.upper())  # Arb rounds a point to nearest
    return low + 0.0 if low == high else None
