"""The verdict on an identity: its difference reduces to a literal zero, or it is not proved."""

from collections.abc import Sequence

from sympy import Expr, MatrixExpr, ZeroMatrix

from derivations.proof.errors import Failure, require
from derivations.proof.examples import cross_check
from derivations.proof.hypotheses import Hypothesis, equations, facts
from derivations.proof.printing import readable, text
from derivations.proof.signs import nonnegative
from derivations.proof.sums import Sums
from derivations.proof.words import Words


def expand(expr: Expr, given: Sequence[Hypothesis] = ()) -> Expr:
    """A scalar multiplied out, with sums split by linearity and the hypotheses applied."""
    sums, words = _normal_forms(given)
    return readable(sums.expanded(words.traced(expr)))


def reduce(expr: Expr, given: Sequence[Hypothesis] = ()) -> Expr:
    """A scalar expanded, and then factored in lowest terms."""
    sums, words = _normal_forms(given)
    return readable(sums.factored(words.traced(expr)))


def multiply_out(expr: MatrixExpr, given: Sequence[Hypothesis] = ()) -> MatrixExpr:
    """A matrix as a sum of products, with the hypotheses applied."""
    return _normal_forms(given)[1].expanded(expr)


def prove_equal(left: Expr, right: Expr, given: Sequence[Hypothesis] = ()) -> None:
    """Fail, showing the difference that is left, unless the two sides are identical."""
    difference: Expr
    if isinstance(left, MatrixExpr) and isinstance(right, MatrixExpr):
        require(left.shape == right.shape, f"the shapes are {left.shape} and {right.shape}")
        difference = multiply_out(left - right, given)
    else:
        matrix = isinstance(left, MatrixExpr) or isinstance(right, MatrixExpr)
        require(not matrix, "one side is a matrix and the other a scalar")
        difference = reduce(left - right, given)
    if difference != 0 and not isinstance(difference, ZeroMatrix):
        raise Failure(f"the difference left is {text(difference)}")
    cross_check(left, right, given)


def prove_nonnegative(left: Expr, right: Expr, given: Sequence[Hypothesis] = ()) -> None:
    """Fail unless `left` is identical to `right`, whose shape shows that it is at least zero."""
    prove_equal(left, right, given)
    require(nonnegative(right, facts(given)), f"{text(right)} is not visibly at least zero")


def _normal_forms(given: Sequence[Hypothesis]) -> tuple[Sums, Words]:
    rules = equations(given)
    sums = Sums([rule for rule in rules if not isinstance(rule.left, MatrixExpr)])
    return sums, Words([rule for rule in rules if isinstance(rule.left, MatrixExpr)], sums)
