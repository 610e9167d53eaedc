"""Signs that can be read off an expression's shape. SymPy's `ask` decides nothing here.

The rules hold for real numbers. `domain.py` checks that every part of an expression is one.
"""

from collections.abc import Sequence

from sympy import (
    Abs,
    Add,
    Expr,
    Indexed,
    Integer,
    MatMul,
    MatrixExpr,
    Mul,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    exp,
    log,
    pi,
)

from derivations.proof.hypotheses import Inequality


def positive(expr: Expr) -> bool:
    """Whether a scalar is built from positive parts. A sum or product is never empty."""
    match expr:
        case MatrixExpr():
            return False
        case Rational() | Symbol() | Indexed():
            return bool(expr.is_positive)
        case Add() | Mul():
            return all(map(positive, expr.args))
        case Sum(function=inner) | Product(function=inner) | Pow(base=inner):
            return positive(inner)
        case log(args=[Rational() as number]):
            return number.p > number.q
    return expr == pi or isinstance(expr, exp)


def nonnegative(expr: Expr, given: Sequence[Inequality] = ()) -> bool:
    """Whether `expr` is a sum of products of squares, positive numbers, lemmas and what is given.

    A matrix VᵀV counts as a square: it is positive semidefinite, and if 1×1 it is ‖V‖².
    """
    if any(expr == fact.nonnegative for fact in given) or positive(expr) or _is_lemma(expr):
        return True
    match expr:
        case MatMul():
            coefficient, factors = expr.as_coeff_matrices()
            return nonnegative(coefficient, given) and root(factors) is not None
        case Add() | Mul():
            return all(nonnegative(part, given) for part in expr.args)
        case Sum():
            return nonnegative(expr.function, facts_inside(expr, given))
        case Pow():
            even = isinstance(expr.exp, Integer) and expr.exp.p % 2 == 0
            return even or nonnegative(expr.base, given)
    return isinstance(expr, Abs)


def facts_inside(expr: Sum | Product, given: Sequence[Inequality]) -> Sequence[Inequality]:
    """The facts that hold for every term. What is given of one term says nothing of the others."""
    for index, _, _ in expr.limits:
        given = [f for f in given if index in f.for_every or not f.nonnegative.has(index)]
    return given


def _is_lemma(expr: Expr) -> bool:
    """The two inequalities that are taken on trust: log t ≤ t − 1 for t > 0, and |d| ≥ ±d."""
    lemmas = [t - 1 - log(t) for term in expr.atoms(log) if positive(t := term.args[0])]
    lemmas += [term + sign * term.args[0] for term in expr.atoms(Abs) for sign in (1, -1)]
    return expr in lemmas


def root(factors: Sequence[MatrixExpr]) -> MatrixExpr | None:
    """The matrix V, if the product of the factors has the form VᵀV."""
    first, last = factors[: len(factors) // 2], factors[len(factors) // 2 :]
    return MatMul(*last) if [*first] == [factor.T for factor in reversed(last)] else None
