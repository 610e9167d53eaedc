"""Attributes that are worked out when they are first asked for."""

from collections.abc import Callable
from typing import Generic, Self, TypeVar, overload

Owner = TypeVar("Owner")
T = TypeVar("T", covariant=True)


class cached_property(Generic[Owner, T]):
    """`functools.cached_property` as it is from Python 3.12 on: it takes no lock.

    In 3.11 that one holds a lock for the whole class. Two threads that take it and the lock of
    `balls.working_precision` in opposite orders would wait for each other for ever.
    """

    def __init__(self, compute: Callable[[Owner], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: Owner, owner: type) -> T: ...
    def __get__(self, instance: Owner | None, owner: type) -> T | Self:
        if instance is None:
            return self
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value
