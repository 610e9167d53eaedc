"""Expressions evaluated in exact rationals by plain loops, with no algebra from SymPy.

Scalars are `Fraction`s and matrices are FLINT's rational matrices. A family is a nested sequence,
which starts at its index's lower limit.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul
from typing import TypeAlias, cast

from flint import arb, ctx, fmpq, fmpq_mat
from sympy import (
    Abs,
    Add,
    BlockMatrix,
    Expr,
    Identity,
    Idx,
    Indexed,
    Integer,
    KroneckerDelta,
    MatAdd,
    MatMul,
    MatPow,
    MatrixExpr,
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
Logarithm: TypeAlias = Callable[[Fraction], Fraction]
Irrational: TypeAlias = Callable[..., Fraction]
"""Applies `arb.pi`, `arb.exp` or `pow` to numbers."""
_Slots: TypeAlias = list[Value]
_Scalar: TypeAlias = Callable[[_Slots], Fraction]
_Matrix: TypeAlias = Callable[[_Slots], fmpq_mat]

BITS = 400
"""The precision of π, logarithms, exponentials and roots, the only values that are not exact."""

_MOST_EXPONENT = 1_000_000
"""A power of two beyond this would take too long to write out as a fraction."""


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
        logarithm: Logarithm = natural_log,
        irrational: Irrational | None = None,
    ) -> None:
        compiler = _Compiler(arguments, logarithm, irrational or approximated)
        self._run = compiler.scalar(expr)
        self._spare = [0] * (compiler.n_slots - len(arguments))

    def __call__(self, *values: Value) -> Fraction:
        return self._run([*values, *self._spare])


class MatrixFormula:
    """A matrix expression as a function that returns its entries, row by row."""

    def __init__(self, expr: MatrixExpr, *arguments: Expr) -> None:
        compiler = _Compiler(arguments, natural_log, approximated)
        self._run = compiler.matrix(expr)
        self._spare = [0] * (compiler.n_slots - len(arguments))

    def __call__(self, *values: Value) -> list[Fraction]:
        return [fraction(entry) for entry in self._run([*values, *self._spare]).entries()]


def evaluate(expr: Expr, values: Mapping[Expr, Value]) -> list[Fraction]:
    """The entries of a matrix, or a scalar as one entry."""
    if isinstance(expr, MatrixExpr):
        return MatrixFormula(expr, *values)(*values.values())
    return [Formula(expr, *values)(*values.values())]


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


class _Compiler:
    """Turns an expression into nested closures, so that its tree is walked only once."""

    def __init__(
        self, arguments: Sequence[Expr], logarithm: Logarithm, irrational: Irrational
    ) -> None:
        self._slots = {argument: slot for slot, argument in enumerate(arguments)}
        self._logarithm, self._irrational = logarithm, irrational
        self.n_slots = len(arguments)

    def scalar(self, expr: Expr) -> _Scalar:
        if expr == pi:
            return lambda _: self._irrational(arb.pi)
        if isinstance(expr, Rational):
            constant = Fraction(expr.p, expr.q)
            return lambda _: constant
        if isinstance(expr, Indexed):
            return self._entry(expr.base, [self._slot(index) for index in expr.indices])
        if isinstance(expr, Symbol):
            return self._entry(expr, [])
        if isinstance(expr, Idx):
            position, lower = self._entry(expr, []), self.scalar(expr.lower)
            return lambda slots: position(slots) + lower(slots)
        if isinstance(expr, Sum | Product):
            return self._loop(expr, expr.limits)
        if isinstance(expr, Trace):
            matrix = self.matrix(expr.arg)
            return lambda slots: _trace(matrix(slots))
        if isinstance(expr, MatrixExpr):
            raise Unsupported(f"the matrix {expr} stands where a scalar should")
        operation = self._operation(expr)
        parts = [self.scalar(part) for part in expr.args]
        return lambda slots: operation([part(slots) for part in parts])

    def matrix(self, expr: Expr) -> _Matrix:
        if isinstance(expr, MatrixSymbol):
            slot = self._slot(expr)
            return lambda slots: as_matrix(slots[slot])
        if isinstance(expr, Identity | ZeroMatrix):
            height, width = map(self.scalar, expr.shape)
            diagonal = int(isinstance(expr, Identity))
            return lambda slots: _diagonal(int(height(slots)), int(width(slots)), diagonal)
        if isinstance(expr, Transpose):
            inner = self.matrix(expr.arg)
            return lambda slots: inner(slots).transpose()
        if isinstance(expr, MatPow) and isinstance(expr.exp, Integer) and expr.exp.p > 0:
            return self.matrix(MatMul(*[expr.base] * expr.exp.p))
        if isinstance(expr, MatAdd):
            terms = [self.matrix(term) for term in expr.args]
            return lambda slots: reduce(add, [term(slots) for term in terms])
        if isinstance(expr, MatMul):
            coefficient, matrices = expr.as_coeff_matrices()
            scale, factors = self.scalar(coefficient), [self.matrix(m) for m in matrices]
            return lambda slots: _chain([f(slots) for f in factors]) * rational(scale(slots))
        if isinstance(expr, BlockMatrix) and expr.blockshape[1] == 1:
            blocks = [self.matrix(block) for block in expr.blocks]
            return lambda slots: fmpq_mat([row for b in blocks for row in b(slots).tolist()])
        if isinstance(expr, BlockMatrix) and expr.blockshape[0] == 1:
            return self.matrix(Transpose(expr.T))
        raise Unsupported(f"the evaluator does not know {type(expr).__name__}: {expr}")

    def _operation(self, expr: Expr) -> Callable[[list[Fraction]], Fraction]:
        if isinstance(expr, Add | Mul):
            combine = add if isinstance(expr, Add) else mul
            return lambda parts: reduce(combine, parts)
        if isinstance(expr, Pow):
            return lambda parts: self._power(*parts)
        if isinstance(expr, Abs):
            return lambda parts: abs(parts[0])
        if isinstance(expr, KroneckerDelta):
            return lambda parts: Fraction(parts[0] == parts[1])
        if isinstance(expr, log):
            return lambda parts: self._logarithm(parts[0])
        if isinstance(expr, exp):
            return lambda parts: self._irrational(arb.exp, parts[0])
        raise Unsupported(f"the evaluator does not know {type(expr).__name__}: {expr}")

    def _slot(self, name: Expr) -> int:
        if name not in self._slots:
            raise Unsupported(f"{name} has no value")
        return self._slots[name]

    def _entry(self, name: Expr, indices: list[int]) -> _Scalar:
        slot = self._slot(name)

        def read(slots: _Slots) -> Fraction:
            value = slots[slot]
            for index in indices:
                value = cast("Sequence[Value]", value)[cast("int", slots[index])]
            return Fraction(value) if isinstance(value, int) else cast("Fraction", value)

        return read

    def _loop(self, expr: Sum | Product, limits: Sequence[tuple[Expr, Expr, Expr]]) -> _Scalar:
        if not limits:
            return self.scalar(expr.function)
        index, lower, upper = limits[-1]
        if not isinstance(index, Idx) or (lower, upper) != (index.lower, index.upper):
            raise Unsupported(f"{expr} is not over a whole range")
        size, slot, outer = self.scalar(upper - lower + 1), self.n_slots, self._slots
        self.n_slots, self._slots = slot + 1, {**outer, index: slot}
        body = self._loop(expr, limits[:-1])
        self._slots = outer
        combine = add if isinstance(expr, Sum) else mul

        def run(slots: _Slots) -> Fraction:
            terms = []
            for position in range(int(size(slots))):
                slots[slot] = position
                terms.append(body(slots))
            return reduce(combine, terms)

        return run

    def _power(self, base: Fraction, exponent: Fraction) -> Fraction:
        if exponent.denominator == 1:
            return base**exponent.numerator
        return self._irrational(pow, base, exponent)


def approximated(function: Callable[..., arb], *arguments: Fraction) -> Fraction:
    """A function of balls at rational arguments, to `BITS` bits."""
    with ctx.workprec(BITS):
        ball = function(*(arb(rational(argument)) for argument in arguments))
        if not ball.is_finite() and function is arb.exp:
            raise OverflowError("an exponential is too large to write out")
        if not ball.is_finite():
            raise ArithmeticError(f"{arguments} lies outside the function's domain")
        significand, exponent = ball.mid().man_exp()
    if abs(exponent) > _MOST_EXPONENT:
        raise OverflowError(f"the value at {arguments} is too large or too small to write out")
    return int(significand) * Fraction(2) ** int(exponent)


def _trace(matrix: fmpq_mat) -> Fraction:
    return fraction(sum((matrix[k, k] for k in range(matrix.nrows())), fmpq(0)))


def _diagonal(height: int, width: int, value: int) -> fmpq_mat:
    return fmpq_mat([[value * (row == column) for column in range(width)] for row in range(height)])


def _chain(factors: list[fmpq_mat]) -> fmpq_mat:
    """The product from the right, where the vector stands, so that no n × n matrix is formed."""
    return reduce(lambda product, factor: factor * product, reversed(factors))
