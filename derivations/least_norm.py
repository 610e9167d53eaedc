"""Dependent columns.

When X lacks full column rank, the normal equations have many solutions. They all predict alike,
and the library returns the shortest.
"""

from functools import partial

from sympy import MatrixSymbol, ZeroMatrix

from derivations.checks import linear
from derivations.least_squares import X, gradient_at, gram, h, p
from derivations.proof import Array, Equation, Page, prove_equal, sizes, squared_norm
from reference.formulas import least_squares as library
from reference.linear import fit_linear

page = Page("least_norm", __doc__)

(r,) = sizes("r")
A, c, z = MatrixSymbol("A", r, p), MatrixSymbol("c", r, 1), MatrixSymbol("z", r, 1)

page.prove(
    "same_predictions",
    "If two solutions differ by h, then Xh has no length, so they predict alike.",
    squared_norm(X @ h),
    ZeroMatrix(1, 1),
    label="‖Xh‖²",
    given=[Equation(gram @ h, ZeroMatrix(p, 1), h, "β̂ and β̂ + h are both solutions")],
)
shortest = page.define(
    "Let Aβ = c be the r independent normal equations. If z solves AAᵀz = c, this solves them.",
    "β̂",
    A.T @ z,
)
page.prove(
    "shortest",
    "Every other solution β̂ + h is longer.",
    squared_norm(shortest + h) - squared_norm(shortest),
    squared_norm(h),
    label="‖β̂ + h‖² − ‖β̂‖²",
    given=[Equation(A @ h, ZeroMatrix(r, 1), h, "β̂ + h is a solution too")],
    sign="a sum of squares",
)


def solve_for_z(matrix: Array, right_side: Array) -> Array:
    """The library is handed z only if it asks for the system that z solves."""
    prove_equal(matrix.expr @ z, right_side.expr, [Equation(A @ A.T @ z, c, z)])
    return Array(z)


page.tie(library.least_norm, A, c, solve_for_z, equals=shortest)
page.check(
    "fit",
    "With a dependent column added, the gradient still vanishes, and the slopes are a mix of the "
    "rows of X: the solution of least norm. With an intercept, the rows are centred first.",
    partial(linear.least_norm, gradient_at),
    fit_linear,
    on=["regression"],
)

if __name__ == "__main__":
    page.run()
