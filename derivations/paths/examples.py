"""Small inputs on which a claim fails. Each has been replayed, so none is the solver's word."""

from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from random import Random
from typing import TypeAlias

Point: TypeAlias = Sequence[Fraction]
"""A value for each input."""

_RANGES = [(0, 2, 1), (0, 4, 1), (1, 9, 1), (-9, 9, 1), (-2, 9, 7), (0, 9, 10**6)]
_SIMPLEST = [Fraction(value) for value in (0, 1, 2, -1, 3, 4)]


def small_points(length: int, count: int) -> Iterator[Point]:
    """Seeded numbers: with many ties, then wider apart, and last in sevenths or millionths."""
    random = Random(length)
    for draw in range(count):
        low, high, parts = _RANGES[len(_RANGES) * draw // count]
        yield [Fraction(random.randint(low, high), parts) for _ in range(length)]


def roundings(point: Point) -> Iterator[Point]:
    """The point to more and more digits, and then as it is."""
    for digits in (1, 2, 3, 6, 12):
        yield [_rounded(value, digits) for value in point]
    yield point


def simpler_than(value: Fraction) -> list[Fraction]:
    """What to try in the place of a value, the simplest first."""
    options = [*_SIMPLEST, *(_rounded(value, digits) for digits in (1, 2, 3)), value]
    return options[: options.index(value)]


def _rounded(value: Fraction, digits: int) -> Fraction:
    return Fraction(Context(prec=digits).divide(value.numerator, value.denominator))
