"""Signs that can be read off an expression's shape. SymPy's `ask` decides nothing here."""

from collections.abc import Collection, Sequence

from sympy import (
    Abs,
    Add,
    Expr,
    Indexed,
    Integer,
    MatAdd,
    MatMul,
    MatrixExpr,
    Mul,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    exp,
    pi,
)


def positive(expr: Expr) -> bool:
    """Whether a scalar is built from positive parts. A sum or product is never empty."""
    if isinstance(expr, MatrixExpr):
        return False
    if isinstance(expr, Rational | Symbol | Indexed):
        return bool(expr.is_positive)
    if isinstance(expr, Add | Mul):
        return all(map(positive, expr.args))
    if isinstance(expr, Sum | Product):
        return positive(expr.function)
    if isinstance(expr, Pow):
        return positive(expr.base)
    return expr == pi or isinstance(expr, exp)


def nonnegative(expr: Expr, facts: Collection[Expr] = ()) -> bool:
    """Whether `expr` is a sum of products of squares, positive numbers and `facts`.

    A matrix VᵀV counts as a square: it is positive semidefinite, and if 1×1 it is ‖V‖².
    """
    if expr in facts or positive(expr):
        return True
    if isinstance(expr, MatMul):
        coefficient, factors = expr.as_coeff_matrices()
        return nonnegative(coefficient, facts) and root(factors) is not None
    if isinstance(expr, Add | MatAdd | Mul):
        return all(nonnegative(part, facts) for part in expr.args)
    if isinstance(expr, Sum):
        return nonnegative(expr.function, facts)
    if isinstance(expr, Pow):
        even = isinstance(expr.exp, Integer) and expr.exp.p % 2 == 0
        return even or nonnegative(expr.base, facts)
    return isinstance(expr, Abs)


def root(factors: Sequence[MatrixExpr]) -> MatrixExpr | None:
    """The V, if the factors spell VᵀV."""
    first, last = factors[: len(factors) // 2], factors[len(factors) // 2 :]
    return MatMul(*last) if [*first] == [factor.T for factor in reversed(last)] else None
