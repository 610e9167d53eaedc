"""Seeded numbers that are the same on every machine and Python version.

Only `random.random`, whose stream Python guarantees, and correctly rounded arithmetic are used.
"""

import math
from collections.abc import Sequence
from random import Random
from typing import TypeAlias, TypeVar

T = TypeVar("T")
Vector: TypeAlias = list[float]
Matrix: TypeAlias = list[list[float]]


class SeededDraws:
    def __init__(self, seed: str) -> None:
        self._random = Random(seed).random

    def uniform(self, count: int, low: float = -1.0, high: float = 1.0) -> Vector:
        return [low + (high - low) * self._random() for _ in range(count)]

    def integers(self, count: int, low: int, high: int) -> Vector:
        """Whole numbers from `low` to `high`, both included."""
        return [float(math.floor(value)) for value in self.uniform(count, low, high + 1)]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def codes(self, count: int, levels: int) -> Vector:
        """Each of 0, 1, … below `levels`, about equally often."""
        return self.shuffled([float(index % levels) for index in range(count)])


def rows(columns: Sequence[Vector]) -> Matrix:
    return [list(row) for row in zip(*columns, strict=True)]


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return math.fsum(a * b for a, b in zip(left, right, strict=True))


def scaled(values: Vector, factor: float, offset: float = 0.0) -> Vector:
    return [offset + factor * value for value in values]


def ranks(values: Sequence[float]) -> list[int]:
    """Each value's place among the distinct values."""
    places = {value: place for place, value in enumerate(sorted(set(values)))}
    return [places[value] for value in values]
