"""What a formula may ask of its arguments."""

from collections.abc import Callable
from typing import Any, Protocol, Self, TypeAlias, TypeVar


class Field(Protocol):
    """Floats, arrays, rationals, balls and symbolic expressions."""

    def __add__(self, other: Self | int, /) -> Self: ...
    def __radd__(self, other: int, /) -> Self: ...
    def __sub__(self, other: Self | int, /) -> Self: ...
    def __rsub__(self, other: int, /) -> Self: ...
    def __mul__(self, other: Self | int, /) -> Self: ...
    def __rmul__(self, other: int, /) -> Self: ...
    def __truediv__(self, other: Self | int, /) -> Self: ...
    def __rtruediv__(self, other: int, /) -> Self: ...
    def __pow__(self, exponent: int, /) -> Self: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...


F = TypeVar("F", bound=Field)

Indexed: TypeAlias = Callable[[Any], F]
"""A term as a function of its index: an `int` in the library, and a symbol in the derivations."""

Summation: TypeAlias = Callable[[Indexed[F]], F]
"""Adds a term over its index. It is passed in, so that the number of terms can be a symbol."""


def absolute(value: F) -> F:
    """|value|. The built-in `abs` would lose its type."""
    return value.__abs__()


def over(count: int) -> Summation[F]:
    """The summation over the indices below `count`, of which there is at least one.

    >>> over(4)(lambda k: k * k)
    14
    """
    first, *rest = range(count)
    return lambda term: sum(map(term, rest), term(first))
