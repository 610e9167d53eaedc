"""Weights, and the sums that a fit needs.

Row i counts wᵢ times. A fit needs only weighted sums of products of the columns, which may be
gathered in any order and on any number of machines.
"""

from functools import partial

from sympy import BlockMatrix, Expr, Idx, Integer, MatrixExpr, MatrixSymbol, Sum

from derivations.checks import linear
from derivations.least_squares import X, Y, b, best, beta, i, n, p, x, y
from derivations.proof import (
    Equation,
    MatrixFormula,
    Page,
    expand,
    factorise,
    indices,
    multiply_out,
    positive_families,
    real_families,
    reals,
    sizes,
    squared_norm,
)
from reference.formulas import least_squares as library
from reference.linear import fit_linear

page = Page("weights", __doc__)

page.section("The weighted normal equations")

D, W = MatrixSymbol("D", n, n), MatrixSymbol("W", n, n)
diagonal = Equation(D.T @ D, W, W, "W holds the weights")


def loss(coef: MatrixExpr) -> MatrixExpr:
    return squared_norm(D @ (X @ coef - Y))


weighted = page.define("With √wᵢ on the diagonal of D, the loss is this.", "L_w(β)", loss(beta))
gradient = multiply_out(weighted.diff(beta), [diagonal])
page.prove(
    "normal_equations",
    "The weighted gradient vanishes just where XᵀWXβ = XᵀWY.",
    weighted.diff(beta) / 2,
    X.T @ W @ X @ beta - X.T @ W @ Y,
    label="∇L_w/2",
    given=[diagonal],
)
page.prove(
    "global_minimum",
    "A solution of those equations is a global minimum.",
    weighted - loss(best),
    squared_norm(D @ X @ (beta - best)),
    label="L_w(β) − L_w(β̂)",
    given=[Equation(X.T @ D.T @ D @ X @ best, X.T @ D.T @ D @ Y, best, "β̂ solves them")],
    sign="a sum of squares",
)
weighted_gradient_at = MatrixFormula(gradient, X, Y, W, beta)
page.check(
    "fit",
    "The derived weighted gradient is exactly zero at the coefficients of a weighted fit.",
    partial(linear.weighted_gradient_vanishes, weighted_gradient_at),
    fit_linear,
    on=["regression"],
)


page.section("Blocks of rows")

n1, n2, q = sizes("n_1 n_2 q")
X1, X2 = MatrixSymbol("X_1", n1, p), MatrixSymbol("X_2", n2, p)
Z1, Z2 = MatrixSymbol("Z_1", n1, q), MatrixSymbol("Z_2", n2, q)
page.prove(
    "blocks_add",
    "Sums of products add over blocks of rows. A fit takes Z = WX and Z = WY.",
    BlockMatrix([[X1], [X2]]).T @ BlockMatrix([[Z1], [Z2]]),
    X1.T @ Z1 + X2.T @ Z2,
)


page.section("The intercept, apart from the slopes")

(m,) = sizes("m")
(j,) = indices("j", m)
(w,), (u, v) = positive_families("w"), real_families("u v")
(constant,) = reals("β_0")
weight = Sum(w[i], i)


def total(value: Expr) -> Expr:
    return Sum(w[i] * value, i)


def column_total(column: Idx) -> Expr:
    return total(x[i, column])


with_constant = page.define(
    "Set the intercept apart from the m slopes.",
    "L_w",
    total((constant + Sum(b[j] * x[i, j], j) - y[i]) ** 2),
)
derivative = page.step("SymPy differentiates.", "∂L_w/∂β_0", expand(with_constant.diff(constant)))
page.prove(
    "intercept",
    "That is linear in β₀, and zero where the fit goes through the weighted means.",
    derivative / (2 * weight),
    constant - total(y[i]) / weight + Sum(b[j] * column_total(j) / weight, j),
    label="(∂L_w/∂β_0)/(2Σw)",
)


def about_the_mean(column: Expr) -> Expr:
    return column - total(column) / weight


page.prove("centred", "A centred column adds up to zero.", total(about_the_mean(u[i])), Integer(0))
centred = page.step(
    "So the slopes are those of centred columns u and v, whose products follow from the raw sums.",
    "Σw·Σw(u − ū)(v − v̄)",
    factorise(weight * total(about_the_mean(u[i]) * about_the_mean(v[i]))),
)
page.tie(
    library.centred_product, total(u[i] * v[i]), total(u[i]), total(v[i]), weight, equals=centred
)
