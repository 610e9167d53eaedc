"""Least squares: the coefficients β that minimise the loss Σwᵢ(yᵢ − β·xᵢ)².

Row i has the features xᵢ, the target yᵢ and the weight wᵢ. The xᵢ are the rows of the design matrix
X, and W has the weights on its diagonal. The loss is least where its gradient is zero, which is
where β solves the normal equations

    XᵀWXβ = XᵀWy.

If the columns of X are independent, there is one solution. If not, there are many, which all fit
equally well. The fit is then the one whose slopes have the least sum of squares.

>>> fit = least_squares([[1], [2], [4]], [1, 2, 3])
>>> fit.coef, fit.rss
([Fraction(1, 2), Fraction(9, 14)], Fraction(1, 14))
>>> print(*least_squares([[1, 1], [2, 2], [4, 4]], [1, 2, 3]).coef)  # two copies share the slope
1/2 9/28 9/28
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from reference.formulas import least_squares as formulas
from reference.plain.matrices import ZERO, Matrix, dot


class Fit(NamedTuple):
    """β, with the intercept first if there is one, and its loss: the residual sum of squares."""

    coef: list[Fraction]
    rss: Fraction


def least_squares(
    X: Sequence[Sequence[Fraction | float]],
    y: Sequence[Fraction | float],
    weights: Sequence[Fraction | float] | None = None,
    *,
    intercept: bool = True,
    number: Callable[[Any], Fraction] = Fraction,
) -> Fit:
    """Fit y to the columns of X.

    Parameters
    ----------
    X, y
        The features of each row, and the target of each row.
    weights
        How much each row counts, by default 1. No weight is negative, and some are positive.
    intercept
        Whether the model has a constant term.
    number
        Turns each given number into the kind to compute with.

    Returns
    -------
    Fit
        The coefficients and their loss.
    """
    design = design_matrix(X, intercept, number)
    target = Matrix.column(map(number, y))
    w = [number(weight) for weight in weights or [1] * len(y)]

    gram, moment = normal_equations(design, target, w)
    coef = coefficients(gram, moment, least_norm_constraints(gram, intercept))
    residuals = formulas.residuals(design, target, Matrix.column(coef)).entries()
    return Fit(coef, dot(w, [r * r for r in residuals]))


def design_matrix(
    X: Sequence[Sequence[Fraction | float]], intercept: bool, number: Callable[[Any], Fraction]
) -> Matrix:
    """The rows of X. For an intercept each begins with a 1, whose coefficient is the intercept."""
    return Matrix(map(number, [1, *row] if intercept else row) for row in X)


def normal_equations(X: Matrix, y: Matrix, weights: Sequence[Fraction]) -> tuple[Matrix, Matrix]:
    """The Gram matrix XᵀWX, and the right-hand side XᵀWy, which is called the moment."""
    gram = formulas.cross_products(X, weighted(X, weights))
    moment = formulas.cross_products(X, weighted(y, weights))
    return gram, moment


def weighted(X: Matrix, weights: Sequence[Fraction]) -> Matrix:
    """WX: each row times its weight."""
    return Matrix(([w * x for x in row] for w, row in zip(weights, X.rows, strict=True)), X.width)


def least_norm_constraints(gram: Matrix, intercept: bool) -> Matrix:
    """The rows c for which c·β = 0 picks out the solution with the shortest slopes.

    Each dependence among the columns is a v with XᵀWXv = 0. Adding any multiple of v to β gives
    another solution. The slopes are shortest where they are at right angles to the slopes of every
    such v. So c is v, with a 0 in the place of the intercept, which is no slope.
    With independent columns there is no v, and no constraint.
    """
    dependences = gram.null_space().T.rows
    return Matrix(([ZERO, *v[1:]] if intercept else v for v in dependences), gram.width)


def coefficients(gram: Matrix, moment: Matrix, constraints: Matrix) -> list[Fraction]:
    """The β of least loss among those with c·β = 0 for each row c of `constraints`.

    Those β are the combinations Ba of the columns of B, the null space of the constraints. So this
    is least squares for a, with the design matrix XB, whose normal equations are

        Bᵀ·gram·B·a = Bᵀ·moment.

    They have one solution, if the constraints rule out every dependence. With no constraints, B is
    the identity, and β = (XᵀWX)⁻¹XᵀWy.
    """
    B = constraints.null_space()
    return formulas.constrained_solution(B, moment, (B.T @ gram @ B).solve).entries()
