"""Ridge regression.

Ridge adds λ times the squared slopes to the loss. Write that as ‖Pβ‖², where P is diagonal, with 0
for the intercept and √λ for each slope. No result needs more of P than that it is a matrix.
"""

from functools import partial

from sympy import Expr, MatrixExpr, MatrixSymbol, Product, Sum, log, pi, sqrt

from derivations.checks import linear
from derivations.least_squares import X, Y, b, best, beta, gram, i, loss, moment, n, p, x, y
from derivations.likelihood import density, sigma
from derivations.proof import (
    Equation,
    MatrixFormula,
    Page,
    indices,
    multiply_out,
    positives,
    reals,
    sizes,
    squared_norm,
)
from reference.formulas import least_squares as library
from reference.linear import fit_linear

page = Page("ridge", __doc__)

P = MatrixSymbol("P", p, p)


def penalised_loss(coef: MatrixExpr) -> MatrixExpr:
    return loss(coef) + squared_norm(P @ coef)


penalised = page.define("The penalised loss.", "R(β)", penalised_loss(beta))
slope = page.step("SymPy differentiates.", "∇R", penalised.diff(beta))
page.prove(
    "normal_equations",
    "Half the gradient is the difference between the sides of (XᵀX + PᵀP)β = XᵀY.",
    slope / 2,
    (X.T @ X + P.T @ P) @ beta - X.T @ Y,
    label="∇R/2",
)
equations = Equation(gram @ best, moment - P.T @ P @ best, best, "β̂ solves those equations")
page.prove(
    "global_minimum",
    "A solution β̂ of those equations is a global minimum.",
    penalised - penalised_loss(best),
    squared_norm(X @ (beta - best)) + squared_norm(P @ (beta - best)),
    label="R(β) − R(β̂)",
    given=[equations],
    sign="a sum of squares",
)
page.prove(
    "residual_squares",
    "At β̂ the residual sum of squares follows from the sums, as it does with no penalty.",
    loss(best),
    Y.T @ Y - best.T @ moment - squared_norm(P @ best),
    label="L(β̂)",
    given=[equations],
)
page.tie(library.penalised, gram, P.T @ P, equals=multiply_out(slope.diff(beta) / 2))


page.section("Ridge as the mode of a posterior")

(tau,), (m,) = positives("τ"), sizes("m")
(k,) = indices("k", m)
(intercept,) = reals("β_0")
error = y[i] - intercept - Sum(b[k] * x[i, k], k)
posterior = page.define(
    "Let the errors be normal with variance σ², and give each of the m slopes a normal prior with "
    "mean 0 and variance τ². The intercept's prior is flat. The posterior is proportional to f.",
    "f(β)",
    Product(density(error, sigma), i) * Product(density(b[k], tau), k),
)


def log_peak(deviation: Expr) -> Expr:
    return log(1 / (sqrt(2 * pi) * deviation))


page.prove(
    "posterior_mode",
    "Its logarithm is a constant less R(β)/2σ², with λ = σ²/τ².",
    log(posterior),
    n * log_peak(sigma)
    + m * log_peak(tau)
    - (
        Sum((intercept + Sum(b[k] * x[i, k], k) - y[i]) ** 2, i)
        + sigma**2 / tau**2 * Sum(b[k] ** 2, k)
    )
    / (2 * sigma**2),
    label="log f(β)",
)
page.remark("So the ridge fit is the mode of the posterior.")
gradient_at = MatrixFormula(slope, X, Y, P, beta)
page.check(
    "fit",
    "The derived gradient is exactly zero at the coefficients of a ridge fit.",
    partial(linear.ridge_gradient_vanishes, gradient_at),
    fit_linear,
    on=["regression"],
)
