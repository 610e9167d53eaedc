"""Expressions evaluated in exact rationals by plain loops, with no algebra from SymPy.

Scalars are `Fraction`s and matrices are FLINT's rational matrices. A family is a nested sequence,
which starts at its index's lower limit.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from operator import add, getitem, mul
from typing import Any, TypeAlias, cast

import numpy as np
from flint import arb, ctx, fmpq_mat
from sympy import (
    Abs,
    Add,
    BlockMatrix,
    Expr,
    Identity,
    Idx,
    Indexed,
    KroneckerDelta,
    MatMul,
    MatPow,
    MatrixSymbol,
    Mul,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    Trace,
    Transpose,
    ZeroMatrix,
    exp,
    log,
    pi,
)

from derivations.proof.errors import Unsupported
from reference.exact.logarithms import log2
from reference.exact.rational import fraction, rational

Value: TypeAlias = "int | Fraction | fmpq_mat | Sequence[Value]"

BITS = 400
"""The precision of π, logarithms, exponentials and roots, the only values that are not exact."""

_MOST_EXPONENT = 1_000_000
"""A power of two beyond this would take too long to write out as a fraction."""


def approximated(function: Callable[..., arb], *arguments: Fraction) -> Fraction:
    """A function of balls at rational arguments, to `BITS` bits."""
    with ctx.workprec(BITS):
        ball = function(*(arb(rational(argument)) for argument in arguments))
    if not ball.is_finite() and function is not arb.exp:
        raise ArithmeticError(f"{arguments} lies outside the function's domain")
    if not ball.is_finite() or abs(ball.mid().man_exp()[1]) > _MOST_EXPONENT:
        raise OverflowError(f"the value at {arguments} is too large or too small to write out")
    return fraction(ball.mid().fmpq())


def natural_log(value: Fraction) -> Fraction:
    return approximated(arb.log, value)


@lru_cache(maxsize=4096)
def exact_log2(value: Fraction) -> Fraction:
    """A logarithm in bits, with 0·log 0 = 0, for formulas that are linear in their logarithms.

    It is a `LogSum`, which adds, scales and compares exactly as a `Fraction` does.
    """
    return cast("Fraction", log2(value))


class Formula:
    """A scalar expression as a function of the values of `arguments`.

    `irrational` applies `arb.pi`, `arb.exp` or `pow` to numbers.

    >>> from sympy import IndexedBase
    >>> n, y = Symbol("n", integer=True), IndexedBase("y")
    >>> i = Idx("i", (1, n))
    >>> Formula(Sum(y[i], i) / n, n, y)(3, [1, 2, 4])
    Fraction(7, 3)
    """

    def __init__(
        self,
        expr: Expr,
        *arguments: Expr,
        logarithm: Callable[[Fraction], Fraction] = natural_log,
        irrational: Callable[..., Fraction] = approximated,
    ) -> None:
        self._expr, self._arguments = expr, arguments
        self._logarithm, self._irrational = logarithm, irrational

    def __call__(self, *values: Value) -> Fraction:
        at = dict(zip(self._arguments, values, strict=True))
        try:
            return cast("Fraction", _number(self._value(self._expr, at)))
        except KeyError as name:
            raise Unsupported(f"{name} has no value") from None

    def _value(self, expr: Expr, at: dict[Expr, Any]) -> Any:
        """`at` has the value of each name. That of an index is its position, counted from 0."""
        match expr:
            case Rational():
                return expr.p if expr.q == 1 else Fraction(expr.p, expr.q)
            case Symbol():
                return at[expr]
            case Indexed():
                return reduce(getitem, [at[name] for name in expr.args])
            case Idx():
                return at[expr] + self._value(expr.lower, at)
            case MatrixSymbol():
                return as_matrix(at[expr])
            case Sum() | Product():
                terms = [self._value(expr.function, at | place) for place in self._places(expr, at)]
                return reduce(add if isinstance(expr, Sum) else mul, terms)
            case BlockMatrix():
                rows = expr.blocks.tolist()
                blocks = [[np.array(self._value(b, at).tolist()) for b in row] for row in rows]
                return fmpq_mat(np.block(blocks).tolist())
        return self._operation(expr, [self._value(part, at) for part in expr.args])

    def _places(self, expr: Sum | Product, at: dict[Expr, Any]) -> Iterator[dict[Expr, int]]:
        """The positions of the indices in each term."""
        ranges = []
        for index, lower, upper in expr.limits:
            if not isinstance(index, Idx) or (lower, upper) != (index.lower, index.upper):
                raise Unsupported(f"{expr} is not over a whole range")
            length = int(self._value(upper, at)) - int(self._value(lower, at)) + 1
            ranges.append([(index, position) for position in range(length)])
        return map(dict, product(*ranges))

    def _operation(self, expr: Expr, parts: list[Any]) -> Any:
        """The value of an expression, from those of its parts."""
        match expr:
            case Add():
                return reduce(add, parts)
            case MatMul():
                return _chain([p if isinstance(p, fmpq_mat) else rational(p) for p in parts])
            case Mul():
                return reduce(mul, parts)
            case Pow() if parts[1].denominator == 1:
                return _number(parts[0]) ** parts[1].numerator
            case Pow():
                return self._irrational(pow, *parts)
            case Abs():
                return abs(parts[0])
            case KroneckerDelta():
                return Fraction(parts[0] == parts[1])
            case log():
                return self._logarithm(_number(parts[0]))
            case exp():
                return self._irrational(arb.exp, parts[0])
            case Transpose():
                return parts[0].transpose()
            case Trace():
                return sum(fraction(parts[0][k, k]) for k in range(parts[0].nrows()))
            case MatPow() if parts[1].denominator == 1 and parts[1] > 0:
                return _chain([parts[0]] * int(parts[1]))
            case Identity():
                return fmpq_mat(np.eye(int(parts[0]), dtype=int).tolist())
            case ZeroMatrix():
                return fmpq_mat(*map(int, parts))
            case _ if expr == pi:
                return self._irrational(arb.pi)
        raise Unsupported(f"the evaluator does not know {type(expr).__name__}: {expr}")


class MatrixFormula:
    """A matrix expression as a function that returns its entries, row by row."""

    def __init__(self, expr: Expr, *arguments: Expr) -> None:
        self._formula = Formula(expr, *arguments)

    def __call__(self, *values: Value) -> list[Fraction]:
        value: Fraction | fmpq_mat = self._formula(*values)
        return [*map(fraction, value.entries())] if isinstance(value, fmpq_mat) else [value]


def evaluate(expr: Expr, values: Mapping[Expr, Value]) -> list[Fraction]:
    """The entries of a matrix, or a scalar as one entry."""
    return MatrixFormula(expr, *values)(*values.values())


def nearest_float(value: Fraction) -> float:
    """Python rounds a fraction correctly, but refuses to overflow."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def as_matrix(rows: Value) -> fmpq_mat:
    """Nested rows as a matrix."""
    if isinstance(rows, fmpq_mat):
        return rows
    cells = cast("Sequence[Sequence[Fraction]]", rows)
    return fmpq_mat([[rational(cell) for cell in row] for row in cells])


def _number(value: Any) -> Any:
    """An integer as a fraction, so that it divides exactly."""
    return Fraction(value) if isinstance(value, int) else value


def _chain(factors: list[Any]) -> fmpq_mat:
    """The product from the right, where the vector stands, so that no n × n matrix is formed."""
    return cast("fmpq_mat", reduce(lambda product, factor: factor * product, reversed(factors)))
