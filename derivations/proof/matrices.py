"""Matrix symbols as index sums, and as the library's formulas take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sympy import (
    Add,
    Expr,
    Idx,
    IndexedBase,
    MatAdd,
    MatMul,
    MatrixExpr,
    MatrixSymbol,
    Sum,
    Transpose,
)

from derivations.proof.errors import Unsupported, require
from derivations.proof.notation import fresh, is_scalar


def written_out(
    expr: MatrixExpr, families: Mapping[MatrixSymbol, IndexedBase], axes: Sequence[Idx]
) -> Expr:
    """The entry of a 1×1 matrix as index sums, by the definition of the matrix product.

    `families` holds each symbol's entries, and `axes` an index for each length of an axis.
    """
    by_length = {index.upper - index.lower + 1: index for index in axes}

    def entry(part: Expr, row: list[Idx], column: list[Idx]) -> Expr:
        """An axis of length 1 has no index, so `row` and `column` hold one index or none."""
        if isinstance(part, MatrixSymbol):
            return families[part][(*row, *column)]
        if isinstance(part, Transpose):
            return entry(part.arg, column, row)
        if isinstance(part, MatAdd):
            return Add(*(entry(term, row, column) for term in part.args))
        if not isinstance(part, MatMul):
            raise Unsupported(f"{part} cannot be written out")
        coefficient, (first, *rest) = part.as_coeff_matrices()
        if not rest:
            return coefficient * entry(first, row, column)
        inner = [] if first.shape[1] == 1 else [fresh(by_length[first.shape[1]])]
        term = coefficient * entry(first, row, inner) * entry(MatMul(*rest), inner, column)
        return Sum(term, *inner) if inner else term

    return entry(expr, [], [])


@dataclass(frozen=True)
class Array:
    """A matrix expression that keeps `*` and `@` apart, as NumPy does and SymPy does not.

    `*` scales by a scalar or a 1×1 matrix, and `@` multiplies two matrices that are neither.
    """

    expr: MatrixExpr

    @property
    def T(self) -> "Array":
        return Array(self.expr.T)

    def __add__(self, other: "Array") -> "Array":
        return Array(self.expr + other.expr)

    def __sub__(self, other: "Array") -> "Array":
        return Array(self.expr - other.expr)

    def __neg__(self) -> "Array":
        return Array(-self.expr)

    def __matmul__(self, other: "Array") -> "Array":
        require(not (is_scalar(self.expr) or is_scalar(other.expr)), "`@` was given a scalar")
        return Array(self.expr @ other.expr)

    def __mul__(self, other: "Array | Expr | int") -> "Array":
        if not isinstance(other, Array):
            return Array(self.expr * other)
        require(is_scalar(self.expr) or is_scalar(other.expr), "`*` was given two matrices")
        return Array(self.expr @ other.expr)

    __rmul__ = __mul__
