"""Intervals and linear hypotheses.

As before, Y = Xβ + ε with errors of covariance σ²I, and G is the inverse of XᵀX. The k rows of R
are combinations of the coefficients.
"""

from functools import partial

from sympy import Identity, MatrixExpr, MatrixSymbol, ZeroMatrix

from derivations.checks import inference
from derivations.least_squares import G, X, best, full_rank, h, loss, normal_equations, p
from derivations.more_linear.inference import derived, error, noise, one, sigma
from derivations.proof import (
    Equation,
    Formula,
    MatrixFormula,
    Page,
    expectation,
    positives,
    prove_equal,
    reals,
    sizes,
    squared_norm,
)
from reference.formulas import inference as library
from reference.linear import LinearFit

page = Page("inference_intervals", __doc__)

k, m = sizes("k m")
R, q, x = MatrixSymbol("R", k, p), MatrixSymbol("q", k, 1), MatrixSymbol("x", p, 1)


page.section("A fitted mean, and a new observation")

spread = expectation(R @ error @ (R @ error).T, noise, sigma**2)
page.derive(
    "combination_covariance",
    "The combinations Rβ̂ are off by RGXᵀε, which gives their covariance.",
    spread,
    ("The mean of εεᵀ is σ²I.", sigma**2 * R @ G @ (X.T @ X @ G) @ R.T),
    ("G is the inverse of XᵀX.", sigma**2 * R @ G @ R.T),
    label="Cov(Rβ̂)",
    given=full_rank,
)
page.tie(library.covariance_of, R, sigma**2 * G, equals=spread, given=full_rank)
of_mean = expectation(x.T @ error @ error.T @ x, noise, sigma**2)
page.prove(
    "mean_variance",
    "The fitted mean at a row x is one such combination.",
    of_mean,
    sigma**2 * x.T @ G @ x,
    label="Var(xᵀβ̂)",
    given=full_rank,
)

every, own, fitted = (MatrixSymbol(name, m, 1) for name in ("η", "a", "u"))
v, g = reals("v g")
(w,) = positives("w")
miss = page.define(
    "Let η hold the errors of the old rows and of a new one. The new observation is off by aᵀη and "
    "the fitted mean by uᵀη, so the prediction misses by their difference.",
    "y − xᵀβ̂",
    (own - fitted).T @ every,
)
page.prove(
    "miss",
    "The fitted mean's error, and the miss, add up to the new observation's error.",
    fitted.T @ every + miss,
    own.T @ every,
)
page.prove(
    "new_variance",
    "The two share no error, so their variances add.",
    expectation(miss @ miss.T, every, sigma**2),
    (total := sigma**2 * g + sigma**2 * v) * one,
    label="Var(y − xᵀβ̂)",
    given=[
        Equation(own.T @ fitted, ZeroMatrix(1, 1), own, "the new row is not among the old ones"),
        Equation(own.T @ own, v * one, v, "the new row's variance is vσ²"),
        Equation(fitted.T @ fitted, g * one, g, "g = xᵀGx"),
    ],
)
of_new = page.step("A row of weight w has v = 1/w.", "Var(y − xᵀβ̂)", total.xreplace({v: 1 / w}))
page.tie(library.prediction_variance, sigma**2 * g, sigma**2, w, equals=of_new)


page.section("The hypothesis Rβ = q")

K, middle = MatrixSymbol("K", k, k), R @ G @ R.T
independent = "the equations are independent, and K = (RGRᵀ)⁻¹"
inverse = [Equation(side, Identity(k), K, independent) for side in (middle @ K, K @ middle)]
given = [normal_equations, *full_rank, *inverse, Equation(K.T, K, K, independent)]
gap = page.define("The estimate misses the hypothesis by a gap.", "d", R @ best - q)
move = G @ R.T @ K @ gap
bound = page.define("Move the estimate so as to close it.", "β_0", best - move)
page.derive(
    "constrained_holds",
    "The moved estimate meets the hypothesis.",
    R @ bound,
    ("Multiply out.", R @ best - (middle @ K) @ gap),
    ("K is the inverse of RGRᵀ.", q),
    label="Rβ_0",
    given=given,
)
page.prove(
    "constrained_is_best",
    "Any other β that meets it has no smaller loss.",
    loss(bound + h) - loss(bound),
    squared_norm(X @ h),
    label="L(β_0 + h) − L(β_0)",
    given=[*given, Equation(R @ h, ZeroMatrix(k, 1), h, "β_0 + h meets the hypothesis too")],
    sign="a sum of squares",
)
page.remark("So β_0 is the fit under the hypothesis.")
page.derive(
    "wald_is_nested",
    "The RSS of the two nested fits differ by a quadratic form in the gap.",
    loss(bound) - loss(best),
    ("The loss rises by the squared change of the fitted values.", squared_norm(X @ move)),
    ("G is the inverse of XᵀX.", gap.T @ K @ middle @ K @ gap),
    ("K is the inverse of RGRᵀ.", form := gap.T @ K @ gap),
    label="L(β_0) − L(β̂)",
    given=given,
)
page.remark("Over k·s², one side is the F of the two nested fits, and the other is Wald's F.")
wald = page.step(
    "The gap's covariance is V = σ²RGRᵀ, so dᵀV⁻¹d is that form over σ². Wald's test puts any "
    "estimate for V, such as a robust one.",
    "dᵀV⁻¹d",
    form / sigma**2,
)


def solve_by_k(matrix: MatrixExpr, right_side: MatrixExpr) -> MatrixExpr:
    """The library is handed Kd/σ² only if it asks for the system which that solves."""
    prove_equal(matrix @ (answer := K @ gap / sigma**2), right_side, inverse)
    return answer


page.tie(library.wald_form, gap, sigma**2 * middle, solve_by_k, equals=wald)

page.check(
    "intervals",
    "With weights, each end of a confidence or a prediction interval lies within one float of "
    "where the derived variance puts a tail of 5%.",
    partial(
        inference.intervals_are_derived,
        derived,
        MatrixFormula(x.T @ G @ x, x, G),
        Formula(of_new, sigma, g, w),
    ),
    LinearFit.intervals,
    on=["regression"],
)
page.check(
    "tests",
    "F for Rβ = q is the derived form over k·s², rounded once.",
    partial(inference.f_test_is_derived, derived, MatrixFormula(form, R, best, q, K)),
    LinearFit.test,
    on=["regression"],
)
