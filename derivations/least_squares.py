"""Least squares.

There are n rows and p = m + 1 terms, of which the first is the constant x₀ = 1. The rows xᵢ make
up the n × p matrix X, and the targets yᵢ the column Y. No result needs the constant term unless
it says so.
"""

from functools import partial

from sympy import BlockMatrix, Expr, Identity, Idx, MatrixExpr, MatrixSymbol, Sum, ZeroMatrix

from derivations.checks import linear
from derivations.proof import (
    Array,
    Equation,
    MatrixFormula,
    Page,
    entries,
    expand,
    indices,
    multiply_out,
    positive_families,
    prove_equal,
    real_families,
    reals,
    reduce,
    sizes,
    squared_norm,
    summation,
    written_out,
)
from reference.formulas import least_squares as library
from reference.linear import Accumulator, fit_linear

page = Page("least_squares", "Least squares", __doc__)

n, p = sizes("n p")
(i,) = indices("i", n)
j, other = indices("j l", p - 1, first=0)
x, y, b = real_families("x y β")
X, Y = MatrixSymbol("X", n, p), MatrixSymbol("Y", n, 1)
beta, best, h = (MatrixSymbol(name, p, 1) for name in ("β", "β̂", "h"))


# The loss, three ways.

row_sum = page.define(
    "The loss is the sum of the squared errors.",
    "L(β)",
    Sum((Sum(b[other] * x[i, other], other) - y[i]) ** 2, i),
)


def loss(coef: MatrixExpr) -> MatrixExpr:
    return squared_norm(X @ coef - Y)


page.prove(
    "loss_as_norm",
    "Written out entry by entry, ‖Xβ − Y‖² is that sum.",
    written_out(loss(beta), {X: x, Y: y, beta: b}, [i, j]),
    row_sum,
    label="‖Xβ − Y‖²",
)
page.prove(
    "loss_expanded",
    "Multiplied out, the loss is a quadratic in β.",
    loss(beta),
    Y.T @ Y - Y.T @ X @ beta - beta.T @ X.T @ Y + beta.T @ X.T @ X @ beta,
)
page.tie(library.residuals, X, Y, beta, equals=Y - X @ beta)
page.tie(library.loss, X, Y, beta, equals=loss(beta))


# Its derivatives.

slope = page.step("SymPy differentiates the loss.", "∇L", loss(beta).diff(beta))
gradient, hessian = multiply_out(slope), multiply_out(slope.diff(beta))
page.prove(
    "gradient",
    "The gradient is linear in β.",
    gradient,
    -2 * X.T @ Y + 2 * X.T @ X @ beta,
    label="∇L",
)
page.prove("hessian", "The Hessian is constant.", hessian, 2 * X.T @ X, label="∇²L")
page.prove(
    "taylor",
    "Taylor's formula ends at the second order, which confirms both derivatives by algebra alone.",
    loss(beta + h) - loss(beta),
    h.T @ gradient + h.T @ hessian @ h / 2,
    label="L(β + h) − L(β)",
)
page.prove(
    "convex",
    "The loss curves upward or not at all in every direction h, so it is convex.",
    h.T @ hessian @ h,
    2 * squared_norm(X @ h),
    label="hᵀ∇²L h",
    sign="a sum of squares",
)
page.tie(library.gradient, X, Y, beta, equals=gradient)


# The normal equations.

gram = multiply_out(hessian / 2)
moment = multiply_out(-gradient.xreplace({beta: ZeroMatrix(p, 1)}) / 2)
normal_equations = Equation("XᵀXβ̂ = XᵀY", gram @ best, moment, unknown=best)
page.prove(
    "normal_equations",
    "The gradient vanishes just where the normal equations XᵀXβ = XᵀY hold.",
    gradient / 2,
    X.T @ X @ beta - X.T @ Y,
    label="∇L/2",
)
page.prove(
    "global_minimum",
    "At any rank, a solution β̂ of the normal equations is a global minimum.",
    loss(beta) - loss(best),
    squared_norm(X @ (beta - best)),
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

G = MatrixSymbol("G", p, p)
invertible = "X has full column rank, and G = (XᵀX)⁻¹"
inverse = [Equation(invertible, product, Identity(p), G) for product in (G @ gram, gram @ G)]
page.prove(
    "inverse_symmetric",
    "An inverse G of XᵀX is symmetric, since it makes both brackets zero.",
    G.T - G,
    G.T @ (Identity(p) - gram @ G) - (Identity(p) - gram @ G).T @ G,
)
full_rank = [*inverse, Equation(invertible, G.T, G, G)]
estimate = page.step(
    "Where the gradient vanishes, β equals β − G∇L/2, and that no longer depends on β.",
    "β̂",
    multiply_out(beta - G @ gradient / 2, inverse),
)
page.prove(
    "solution_unique",
    "At full column rank, the only possible solution is (XᵀX)⁻¹XᵀY.",
    beta - G @ gradient / 2,
    G @ X.T @ Y,
    label="β − G∇L/2",
    given=inverse,
)
page.prove(
    "solution_exists",
    "It is a solution.",
    gradient.xreplace({beta: estimate}),
    ZeroMatrix(p, 1),
    label="∇L(GXᵀY)",
    given=inverse,
)

gradient_at, loss_at = MatrixFormula(gradient, X, Y, beta), MatrixFormula(loss(beta), X, Y, beta)
page.check(
    "fit",
    "With and without an intercept, the derived gradient is exactly zero at the fitted "
    "coefficients. The floats, the RSS and the predictions are the exact values, rounded once.",
    partial(linear.gradient_vanishes, gradient_at, loss_at),
    fit_linear,
    on=["regression"],
)

twice = [[1, 2, 2], [1, 3, 3], [1, 5, 5]]
page.refute(
    "strictly_convex",
    "L is strictly convex and XᵀX has an inverse.",
    "Repeat a column, as in the rows (1, 2, 2), (1, 3, 3), (1, 5, 5). Then the Hessian sends "
    "h = (0, 1, −1) to zero, so XᵀX is singular and L has no curvature along h.",
    lambda: not any(MatrixFormula(hessian @ h, X, h)(twice, [[0], [1], [-1]])),
)


# Dependent columns.

(r,) = sizes("r")
A, c, z = MatrixSymbol("A", r, p), MatrixSymbol("c", r, 1), MatrixSymbol("z", r, 1)
page.prove(
    "solutions_differ",
    "Two solutions differ by an h with XᵀXh = 0. Then ‖Xh‖² = 0, so they predict alike.",
    squared_norm(X @ h),
    ZeroMatrix(1, 1),
    given=[Equation("XᵀXh = 0", gram @ h, ZeroMatrix(p, 1), h)],
)
shortest = page.define(
    "Let Aβ = c be the independent normal equations, and let z solve AAᵀz = c.", "β̂", A.T @ z
)
solves = Equation("AAᵀz = c", A @ A.T @ z, c, z)
page.prove("least_norm_solves", "This β̂ is a solution.", A @ shortest, c, given=[solves])
page.prove(
    "least_norm",
    "Every other solution β̂ + h is longer.",
    squared_norm(shortest + h) - squared_norm(shortest),
    squared_norm(h),
    given=[Equation("Ah = 0", A @ h, ZeroMatrix(r, 1), h)],
    sign="a sum of squares",
)


def solve_for_z(matrix: Array, right_side: Array) -> Array:
    prove_equal(matrix.expr @ z, right_side.expr, [solves])
    return Array(z)


page.tie(library.least_norm, A, c, solve_for_z, equals=shortest)
page.check(
    "fit_dependent",
    "With a dependent column added, the gradient still vanishes, and the coefficients are Aᵀz for "
    "some z: the solution of least norm.",
    partial(linear.least_norm, gradient_at),
    fit_linear,
    on=["regression"],
)


# Weights.

D, W = MatrixSymbol("D", n, n), MatrixSymbol("W", n, n)
diagonal = Equation("W = DᵀD holds the weights", D.T @ D, W, W)


def weighted_loss(coef: MatrixExpr) -> MatrixExpr:
    return squared_norm(D @ (X @ coef - Y))


page.define("With √wᵢ on the diagonal of D, row i counts wᵢ times.", "L_w(β)", weighted_loss(beta))
weighted_gradient = multiply_out(weighted_loss(beta).diff(beta), [diagonal])
page.prove(
    "weighted_normal_equations",
    "The weighted gradient vanishes just where XᵀWXβ = XᵀWY.",
    weighted_gradient / 2,
    X.T @ W @ X @ beta - X.T @ W @ Y,
    label="∇L_w/2",
    given=[diagonal],
)
page.prove(
    "weighted_minimum",
    "A solution of those equations is a global minimum.",
    weighted_loss(beta) - weighted_loss(best),
    squared_norm(D @ X @ (beta - best)),
    label="L_w(β) − L_w(β̂)",
    given=[Equation("XᵀWXβ̂ = XᵀWY", X.T @ D.T @ D @ X @ best, X.T @ D.T @ D @ Y, best)],
    sign="a sum of squares",
)
page.check(
    "fit_weighted",
    "The derived weighted gradient is exactly zero at the coefficients of a weighted fit.",
    partial(linear.weighted_gradient_vanishes, MatrixFormula(weighted_gradient, X, Y, W, beta)),
    fit_linear,
    on=["regression"],
)


# Blocks of rows.

n1, n2, q = sizes("n_1 n_2 q")
X1, X2 = MatrixSymbol("X_1", n1, p), MatrixSymbol("X_2", n2, p)
Z1, Z2 = MatrixSymbol("Z_1", n1, q), MatrixSymbol("Z_2", n2, q)
page.prove(
    "blocks_add",
    "Sums over blocks of rows add. With Z = X, WX or Y, these are all that a fit needs.",
    BlockMatrix([[X1], [X2]]).T @ BlockMatrix([[Z1], [Z2]]),
    X1.T @ Z1 + X2.T @ Z2,
)
page.check(
    "fit_in_blocks",
    "Blocks of rows that are summed apart and merged give a zero of the whole table's gradient.",
    partial(linear.blocks_add, gradient_at),
    Accumulator,
    on=["regression"],
)


# The intercept, apart from the slopes.

(m,) = sizes("m")
(term,) = indices("j", m)
(w,), (u, v) = positive_families("w"), real_families("u v")
(constant,) = reals("β_0")
total_weight = Sum(w[i], i)
with_constant = page.define(
    "Set the intercept apart from the m slopes.",
    "L_w",
    Sum(w[i] * (constant + Sum(b[term] * x[i, term], term) - y[i]) ** 2, i),
)


def column_total(index: Idx) -> Expr:
    return Sum(w[i] * x[i, index], i)


derivative = expand(with_constant.diff(constant))
intercept = page.step(
    "The derivative in β₀ is linear in β₀, and zero here.",
    "β_0",
    reduce(constant - derivative / derivative.diff(constant)),
)
page.prove(
    "intercept",
    "The best intercept puts the fit through the weighted means.",
    intercept,
    Sum(w[i] * y[i], i) / total_weight - Sum(b[term] * column_total(term) / total_weight, term),
    label="β_0",
)
page.tie(
    library.intercept,
    *(Sum(w[i] * y[i], i), column_total, entries(b), total_weight, summation(term)),
    equals=intercept,
)

sum_u, sum_v = Sum(w[i] * u[i], i), Sum(w[i] * v[i], i)
centred = Sum(w[i] * (u[i] - sum_u / total_weight) * (v[i] - sum_v / total_weight), i)
centred_in_sums = page.step(
    "So the slopes are those of centred columns, whose products follow from the raw sums.",
    "W·Σw(u − ū)(v − v̄)",
    reduce(total_weight * centred),
)
page.tie(
    library.centred_product,
    Sum(w[i] * u[i] * v[i], i),
    sum_u,
    sum_v,
    total_weight,
    equals=centred_in_sums,
)

if __name__ == "__main__":
    page.run()
