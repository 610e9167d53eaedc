"""Matrix expressions written out as sums over indices."""

from collections.abc import Mapping, Sequence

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

from derivations.proof.errors import Unsupported
from derivations.proof.notation import fresh, length_of


def written_out(
    expr: MatrixExpr, families: Mapping[MatrixSymbol, IndexedBase], axes: Sequence[Idx]
) -> Expr:
    """The entry of a 1×1 matrix as index sums, by the definition of the matrix product.

    `families` holds each symbol's entries, and `axes` an index for each length of an axis.
    """
    by_length = {length_of(index): index for index in axes}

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
