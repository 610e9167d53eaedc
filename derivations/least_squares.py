"""Least squares.

There are n rows and p = m + 1 terms, of which the first is the constant x₀ = 1. The rows xᵢ make
up the n × p matrix X, and the targets yᵢ the column Y. No result needs the constant term unless
it says so.
"""

from functools import partial

from sympy import Expr, Identity, MatrixExpr, MatrixSymbol, Sum, ZeroMatrix

from derivations.checks import linear
from derivations.proof import (
    Equation,
    MatrixFormula,
    Page,
    indices,
    multiply_out,
    real_families,
    sizes,
    squared_norm,
    written_out,
)
from reference.formulas import least_squares as library
from reference.linear import fit_linear

page = Page("least_squares", __doc__)

n, p = sizes("n p")
(i,) = indices("i", n)
j, other = indices("j l", p - 1, first=0)
x, y, b = real_families("x y β")
X, Y = MatrixSymbol("X", n, p), MatrixSymbol("Y", n, 1)
beta, best, h = (MatrixSymbol(name, p, 1) for name in ("β", "β̂", "h"))


page.section("The loss, three ways")

row_sum = page.define(
    "The loss is the sum of the squared errors.",
    "L(β)",
    Sum((Sum(b[other] * x[i, other], other) - y[i]) ** 2, i),
)


def loss(coef: MatrixExpr) -> MatrixExpr:
    return squared_norm(X @ coef - Y)


def in_entries(scalar: MatrixExpr) -> Expr:
    return written_out(scalar, {X: x, Y: y, beta: b}, [i, j])


norm = page.step(
    "Written out entry by entry, this norm is that sum.", "‖Xβ − Y‖²", in_entries(loss(beta))
)
quadratic = Y.T @ Y - Y.T @ X @ beta - beta.T @ X.T @ Y + beta.T @ X.T @ X @ beta
page.derive(
    "loss_expanded",
    "Multiplied out, the loss is a quadratic in β.",
    loss(beta),
    ("‖v‖² = vᵀv; expand the second v", (X @ beta - Y).T @ X @ beta - (X @ beta - Y).T @ Y),
    ("expand the first", quadratic),
    label="L(β)",
)
page.derive(
    "loss_as_norm",
    "Written out entry by entry, the norm, that quadratic and the sum of the squared errors agree.",
    norm,
    ("the quadratic, in entries", in_entries(quadratic)),
    ("collect the square", row_sum),
    label="L(β)",
)
page.tie(library.residuals, X, Y, beta, equals=Y - X @ beta)
page.tie(library.loss, X, Y, beta, equals=loss(beta))


page.section("Its derivatives")

page.derive(
    "partial_derivative",
    "A partial derivative of the loss is linear in β.",
    row_sum.diff(b[j]),
    (
        "δ_jl keeps only the term l = j",
        Sum(2 * (Sum(b[other] * x[i, other], other) - y[i]) * x[i, j], i),
    ),
    (
        "split the sum, and add over the rows first",
        2 * Sum(Sum(x[i, j] * x[i, other], i) * b[other], other) - 2 * Sum(x[i, j] * y[i], i),
    ),
    label="∂L/∂β_j",
)
linear_part = page.step(
    "Now the same in matrices. YᵀY is constant, and SymPy differentiates the other terms.",
    "∇(YᵀXβ + βᵀXᵀY)",
    (Y.T @ X @ beta + beta.T @ X.T @ Y).diff(beta),
)
quadratic_part = page.step(
    "In the quadratic term, each of the two factors β gives XᵀXβ.",
    "∇(βᵀXᵀXβ)",
    (beta.T @ X.T @ X @ beta).diff(beta),
)
slope = loss(beta).diff(beta)
gradient = multiply_out(quadratic_part - linear_part)
page.prove(
    "gradient",
    "The chain rule gives the same gradient as differentiating term by term.",
    slope,
    gradient,
    label="∇L",
)
hessian = page.step("SymPy differentiates again.", "∇²L", multiply_out(slope.diff(beta)))
page.prove(
    "hessian",
    "The Hessian is constant: it gives the exact change in the gradient over any move h.",
    slope.xreplace({beta: beta + h}) - slope,
    hessian @ h,
    label="∇L(β + h) − ∇L(β)",
)
page.prove(
    "taylor",
    "Taylor's formula ends at the second order, which confirms both derivatives by algebra alone.",
    loss(beta + h) - loss(beta),
    h.T @ gradient + h.T @ hessian @ h / 2,
    label="L(β + h) − L(β)",
)
page.prove(
    "convex",
    "The loss is convex: its curvature is at least zero in every direction h.",
    h.T @ hessian @ h,
    2 * squared_norm(X @ h),
    label="hᵀ∇²L h",
    sign="a sum of squares",
)
page.tie(library.gradient, X, Y, beta, equals=gradient)

twice = [[1, 2, 2], [1, 3, 3], [1, 5, 5]]
page.refute(
    "strictly_convex",
    "L is strictly convex and XᵀX has an inverse.",
    "Repeat a column, as in the rows (1, 2, 2), (1, 3, 3), (1, 5, 5). Then the Hessian sends "
    "h = (0, 1, −1) to zero, so XᵀX is singular and L has no curvature along h.",
    lambda: not any(MatrixFormula(hessian @ h, X, h)(twice, [[0], [1], [-1]])),
)


page.section("The normal equations")

gram = multiply_out(hessian / 2)
moment = multiply_out(-gradient.xreplace({beta: ZeroMatrix(p, 1)}) / 2)
normal_equations = Equation(gram @ best, moment, best, "the normal equations")
page.prove(
    "normal_equations",
    "Half the gradient is the difference between the sides of the normal equations XᵀXβ = XᵀY.",
    slope / 2,
    X.T @ X @ beta - X.T @ Y,
    label="∇L/2",
)
excess = squared_norm(X @ (beta - best))
page.derive(
    "global_minimum",
    "At any rank, a solution β̂ of the normal equations is a global minimum.",
    loss(beta) - loss(best),
    (
        "write Xβ − Y as X(β − β̂) + (Xβ̂ − Y)",
        squared_norm(X @ (beta - best)) + 2 * (beta - best).T @ (gram @ best - moment),
    ),
    ("the last bracket is zero", excess),
    label="L(β) − L(β̂)",
    given=[normal_equations],
    sign="a sum of squares",
)
least = page.step(
    "At a solution the loss is the residual sum of squares.",
    "RSS",
    multiply_out(loss(best), [normal_equations]),
)
page.tie(library.cross_products, X, Y, equals=moment)
page.tie(library.loss_from_sums, gram, moment, Y.T @ Y, beta, equals=loss(beta))
page.tie(library.least_loss, moment, Y.T @ Y, best, equals=least, given=[normal_equations])


page.section("Full column rank")

G = MatrixSymbol("G", p, p)
invertible = "X has full column rank, and G = (XᵀX)⁻¹"
inverse = [Equation(product, Identity(p), G, invertible) for product in (G @ gram, gram @ G)]
page.prove(
    "inverse_symmetric",
    "For any G, Gᵀ − G is a combination of two brackets that are zero if G is an inverse of XᵀX.",
    G.T - G,
    G.T @ (Identity(p) - gram @ G) - (Identity(p) - gram @ G).T @ G,
)
full_rank = [*inverse, Equation(G.T, G, G, invertible)]
isolated = page.step(
    "So we may take G to be symmetric. To solve ∇L = 0, multiply it by G/2.",
    "G∇L/2",
    multiply_out(G @ gradient / 2, inverse),
)
estimate = page.step(
    "That is β less a constant, so the constant is the solution.",
    "β̂",
    multiply_out(beta - isolated),
)
page.prove(
    "solution_unique",
    "At full column rank, a β at which the gradient vanishes can only be β̂ = (XᵀX)⁻¹XᵀY.",
    G @ gradient / 2,
    beta - estimate,
    label="G∇L/2",
    given=inverse,
)
page.prove(
    "solution_exists",
    "The gradient does vanish there.",
    gradient.xreplace({beta: estimate}),
    ZeroMatrix(p, 1),
    label="∇L(GXᵀY)",
    given=inverse,
)

page.headline("the loss", "L(β) = {}", loss(beta))
page.headline("its gradient", "∇L = {}", gradient)
page.headline("the normal equations", "∇L = 0, so {} = {}", gram @ beta, moment)
page.headline(
    "their solution", "β̂ = {}, at full rank", estimate.xreplace({G: MatrixSymbol("(XᵀX)⁻¹", p, p)})
)
page.headline("it is the least", "L(β) − L(β̂) = {} ≥ 0, at any rank", excess)


page.section("The fitted coefficients")

gradient_at, loss_at = MatrixFormula(gradient, X, Y, beta), MatrixFormula(loss(beta), X, Y, beta)
page.check(
    "fit",
    "With and without an intercept, the derived gradient is exactly zero at the fitted "
    "coefficients. The floats, the RSS and the predictions are the exact values, rounded once.",
    partial(linear.gradient_vanishes, gradient_at, loss_at),
    fit_linear,
    on=["regression"],
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
