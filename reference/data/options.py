"""Checks on options, each naming the option that it refuses."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from flint import fmpq

from reference.data.cells import ratio
from reference.errors import InputError, LimitError
from reference.exact.logarithms import Exact, to_float

T = TypeVar("T")
Bound: TypeAlias = float | fmpq


def whole(name: str, value: object, least: int, most: int | None = None) -> int:
    """The option's value, which must be an integer from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise InputError(f"{name} must be at least {least}, not {value}")
    if most is not None and value > most:
        raise LimitError(f"{name} is past its limit of {most:,}")
    return int(value)


def amount(name: str, value: object) -> fmpq:
    """The exact value of a finite number that is not negative."""
    exact = fmpq(*ratio(value, name))
    if exact < 0:
        raise InputError(f"{name} must not be negative, but is {value}")
    return exact


def bound(name: str, value: object) -> Bound:
    """An upper bound that is not negative. A float stays one, and may be infinite."""
    if isinstance(value, float | np.floating) and value >= 0:
        return float(value)
    return amount(name, value)


def within(value: Exact, limit: Bound) -> bool:
    """Whether value ≤ limit.

    A float limit is compared with the rounded value, so 3/10 is within 0.3.
    """
    return to_float(value) <= limit if isinstance(limit, float) else value <= limit


def flag(name: str, value: object) -> bool:
    """True or False, and nothing that merely converts to one."""
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: object, allowed: Sequence[T]) -> T:
    """The option's value, which must be one of the allowed words."""
    if isinstance(value, str) and value in allowed:
        return allowed[allowed.index(value)]
    raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")


def callback(progress: T) -> T:
    """The `progress` option, which must be a function or None."""
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function, not {progress!r}")
    return progress
