"""Attributes that are worked out when they are first asked for."""

import functools
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar

T = TypeVar("T", covariant=True)


class cached_property(functools.cached_property[T]):
    """`functools.cached_property` as it is from Python 3.12 on: it takes no lock.

    In 3.11 that one holds a lock for the whole class. Two threads that take it and the lock of
    `balls.working_precision` in opposite orders would wait for each other for ever.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
