"""The verdict on an identity: its difference reduces to a literal zero, or it is not proved.

Whatever a normal form returns is cross-checked on examples, in a step as in a claim.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import cast

from sympy import Add, Expr, Idx, Integer, MatAdd, MatMul, MatrixExpr, ZeroMatrix, solve

from derivations.proof.domain import require_well_formed
from derivations.proof.errors import Failure, require
from derivations.proof.examples import cross_check
from derivations.proof.hypotheses import Hypothesis, equations, inequalities
from derivations.proof.notation import fresh, shape_of
from derivations.proof.printing import readable, text
from derivations.proof.signs import nonnegative
from derivations.proof.sums import SumForm
from derivations.proof.words import WordForm


def expand(expr: Expr, given: Sequence[Hypothesis] = ()) -> Expr:
    """A scalar multiplied out, with sums split by linearity and the hypotheses applied."""
    sums, words = _normal_forms([expr], given)
    return _checked(expr, sums.expanded(words.traced(expr)), given)


def factorise(expr: Expr, given: Sequence[Hypothesis] = ()) -> Expr:
    """A scalar expanded, and then factored in lowest terms."""
    sums, words = _normal_forms([expr], given)
    return _checked(expr, sums.factored(words.traced(expr)), given)


def multiply_out(expr: MatrixExpr, given: Sequence[Hypothesis] = ()) -> MatrixExpr:
    """A matrix as a sum of products, with the hypotheses applied."""
    _, words = _normal_forms([expr], given)
    return cast("MatrixExpr", _checked(expr, words.expanded(expr), given))


def solution(expr: Expr, unknown: Expr) -> Expr:
    """The one value of `unknown` at which SymPy finds `expr` to be zero, which is then proved."""
    roots = solve(expr, unknown)
    require(len(roots) == 1, f"{expr} has the roots {roots}")
    prove_equal(expr.xreplace({unknown: roots[0]}), Integer(0))
    return roots[0]


def prove_equal(left: Expr, right: Expr, given: Sequence[Hypothesis] = ()) -> None:
    """Fail, showing the difference that is left, unless the two sides are identical."""
    require_no_difference(left, right, given)
    cross_check(left, right, given)


def prove_nonnegative(left: Expr, right: Expr, given: Sequence[Hypothesis] = ()) -> None:
    """Fail unless `left` is identical to `right`, whose shape shows that it is at least zero."""
    require_no_difference(left, right, given)
    require(nonnegative(right, inequalities(given)), f"{text(right)} is not visibly at least zero")
    cross_check(left, right, given, nonnegative=True)


def prove_chain(sides: Sequence[Expr], given: Sequence[Hypothesis], ends_nonnegative: bool) -> None:
    """Fail unless each side is identical to the next, and is written differently from it.

    SymPy simplifies as it builds an expression, so two sides that were typed differently can
    arrive here as one. Comparing them would prove nothing.
    """
    require(len(sides) > 1 or ends_nonnegative, "there is only one side")
    for step, (left, right) in enumerate(pairwise(sides), 1):
        try:
            prove_equal(left, right, given)
            require(_spelling(left) != _spelling(right), f"it compares {text(left)} with itself")
        except Failure as failure:
            raise Failure(f"in step {step}, {failure}") if len(sides) > 2 else failure from None
    if ends_nonnegative:
        prove_nonnegative(sides[-1], sides[-1], given)


def require_no_difference(left: Expr, right: Expr, given: Sequence[Hypothesis] = ()) -> None:
    """The normal forms' own verdict, before any cross-check.

    The sides are subtracted unevaluated, or SymPy would cancel 0.1 against 1/10 unseen.
    """
    sums, words = _normal_forms([left, right], given)
    shapes = shape_of(left), shape_of(right)
    require(shapes[0] == shapes[1], f"the shapes are {shapes[0]} and {shapes[1]}")
    if isinstance(left, MatrixExpr):
        difference: Expr = words.expanded(MatAdd(left, MatMul(Integer(-1), right)))
    else:
        difference = sums.factored(Add(words.traced(left), -words.traced(right), evaluate=False))
    if difference != 0 and not isinstance(difference, ZeroMatrix):
        raise Failure(f"the difference left is {text(difference)}")


def _checked(expr: Expr, normal_form: Expr, given: Sequence[Hypothesis]) -> Expr:
    """A normal form as a page may show it."""
    result = readable(normal_form)
    cross_check(expr, result, given)
    return result


def _spelling(expr: Expr) -> str:
    """An expression as text, whatever its bound indices were named."""
    bound = expr.atoms(Idx) - expr.free_symbols
    return text(expr.xreplace({index: fresh(index) for index in bound}))


def _normal_forms(exprs: Sequence[Expr], given: Sequence[Hypothesis]) -> tuple[SumForm, WordForm]:
    require_well_formed(exprs, given)
    rules = equations(given)
    sums = SumForm([rule for rule in rules if not isinstance(rule.left, MatrixExpr)])
    return sums, WordForm([rule for rule in rules if isinstance(rule.left, MatrixExpr)], sums)
