"""Eliminating a nominal column: the theorem of Frisch, Waugh and Lovell.

The columns of H are the indicators of q levels, with coefficients α, and X holds the other terms.
HᵀH is diagonal, so the levels' means M of X and m of Y cost no more than a pass over the levels.
No result needs more of H than that it is a matrix.
"""

from sympy import MatrixSymbol

from derivations.least_squares import X, Y, beta, gram, moment, n, p
from derivations.proof import Equation, Page, sizes, squared_norm
from reference.formulas import least_squares as library

page = Page("least_squares_within", __doc__)

(q,) = sizes("q")
H, M = MatrixSymbol("H", n, q), MatrixSymbol("M", q, p)
alpha, m = MatrixSymbol("α", q, 1), MatrixSymbol("m", q, 1)
means = [
    Equation(H.T @ X, H.T @ H @ M, M, "M holds the levels' means of X"),
    Equation(H.T @ Y, H.T @ H @ m, m, "m holds the levels' means of Y"),
]

X_within = page.define("Take from each row of X the means of its level.", "X̃", X - H @ M)
Y_within = page.define("Do the same for Y.", "Ỹ", Y - H @ m)
page.prove(
    "loss_splits",
    "The loss is that of regressing Ỹ on X̃, plus a square that is zero at α = m − Mβ.",
    squared_norm(H @ alpha + X @ beta - Y),
    squared_norm(X_within @ beta - Y_within) + squared_norm(H @ (alpha - m + M @ beta)),
    label="‖Hα + Xβ − Y‖²",
    given=means,
)
page.remark(
    "So β is the fit of the smaller regression, with the same residual sum of squares, and α "
    "follows from it."
)
page.prove(
    "gram",
    "The smaller regression's Gram matrix follows from the sums, with no second pass.",
    X_within.T @ X_within,
    gram - X.T @ H @ M,
    label="X̃ᵀX̃",
    given=means,
)
page.prove(
    "right_side",
    "So does the right side of its normal equations.",
    X_within.T @ Y_within,
    moment - X.T @ H @ m,
    label="X̃ᵀỸ",
    given=means,
)
page.tie(library.eliminated, gram, H.T @ X, M, equals=X_within.T @ X_within, given=means)
