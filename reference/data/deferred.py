"""Exact products and sums of complete columns, which are worked out only if they are asked for.

Their cells would be long Python integers, which are slow. A fit works with the operands' digits
instead, a block of rows at a time, and a value that is to be rounded is tried in double words.
"""

import math
import operator
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import TypeVar, cast

import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.data.columns import Floats, Numbers, Rationals, Rows
from reference.exact.double_word import DoubleWord
from reference.exact.integers import PRECISION, UNIT_ROUNDOFF, Integers, Mask, magnitude, narrowed

_LONGEST_FLOAT = 2**1000

_Array = TypeVar("_Array", Integers, DoubleWord)


class Deferred(Rationals):
    """A column that is known by its operands."""

    operands: Sequence[Numbers]

    def __len__(self) -> int:
        return len(self.operands[0])

    def exact(self) -> Rationals:
        return self._exact

    @cached_property
    def _exact(self) -> Rationals:
        numerators, denominator = self._integers([column.exact() for column in self.operands])
        return Rationals(narrowed(numerators), denominator, self.missing)

    def _integers(self, operands: list[Rationals]) -> tuple[Integers, int]:
        raise NotImplementedError

    numerators = cast(Integers, property(lambda self: self._exact.numerators))
    denominator = cast(int, property(lambda self: self._exact.denominator))
    missing = cast(Mask, property(lambda self: np.zeros(len(self), dtype=bool)))


class Products(Deferred):
    """The products of two columns, cell by cell."""

    def __init__(self, left: Numbers, right: Numbers) -> None:
        self.left, self.right = self.operands = left, right

    def take(self, rows: Rows) -> "Products":
        return Products(self.left.take(rows), self.right.take(rows))

    def _integers(self, operands: list[Rationals]) -> tuple[Integers, int]:
        left, right = operands
        numerators = narrowed(left.numerators, magnitude(right.numerators) + 1) * right.numerators
        return numerators, left.denominator * right.denominator


class Polynomials(Deferred):
    """A sum of polynomials. Each part is a column, and coefficients from the constant up."""

    def __init__(self, *parts: tuple[Numbers, Sequence[fmpq]]) -> None:
        self.parts, self.operands = parts, [x for x, _ in parts]

    def take(self, rows: Rows) -> "Polynomials":
        return Polynomials(*((x.take(rows), factors) for x, factors in self.parts))

    def _integers(self, operands: list[Rationals]) -> tuple[Integers, int]:
        scaled = [
            [c / x.denominator**k for k, c in enumerate(factors)]
            for x, (_, factors) in zip(operands, self.parts, strict=True)
        ]
        common = math.lcm(*(int(c.q) for factors in scaled for c in factors))
        parts = (
            _horner([objects([int(c * common)]) for c in factors], x.numerators.astype(object))
            for x, factors in zip(operands, scaled, strict=True)
        )
        return reduce(operator.add, parts), common


def cells_of(column: Numbers) -> Integers:
    """The floats, or else the numerators. Either have the signs and the order of the numbers."""
    return column.values if isinstance(column, Floats) else column.numerators


def words_of(column: Numbers) -> DoubleWord:
    """A column in double words. Integers past the range of floats leave every row open."""
    if isinstance(column, Floats):
        return DoubleWord.exact(column.values)
    if isinstance(column, Products):
        return words_of(column.left) * words_of(column.right)
    if isinstance(column, Polynomials):
        parts = (
            _horner([DoubleWord.of([c]) for c in factors], words_of(x))
            for x, factors in column.parts
        )
        return reduce(operator.add, parts)
    if (largest := magnitude(column.numerators)) > _LONGEST_FLOAT:
        return DoubleWord.exact(np.full(len(column), np.nan))
    words = DoubleWord.exact(column.numerators)
    if largest > 2**PRECISION:
        low = (column.numerators - np.frompyfunc(int, 1, 1)(words.high)).astype(np.float64)
        words = DoubleWord(words.high, low, UNIT_ROUNDOFF * abs(low))
    return (
        words if column.denominator == 1 else words * DoubleWord.of([fmpq(1, column.denominator)])
    )


def _horner(coefficients: Sequence[_Array], x: _Array) -> _Array:
    return reduce(lambda total, c: total * x + c, reversed(coefficients))
