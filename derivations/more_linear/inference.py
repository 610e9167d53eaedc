"""What least squares estimates.

Let Y = Xβ + ε, where the errors have mean zero and covariance σ²I. X has full column rank, and G
is the inverse of XᵀX. E is the mean over the errors.
"""

from functools import partial

from sympy import Identity, MatrixSymbol, Trace, ZeroMatrix, sqrt

from derivations.checks import inference
from derivations.least_squares import (
    G,
    X,
    Y,
    best,
    beta,
    estimate,
    full_rank,
    gradient,
    loss,
    n,
    normal_equations,
    p,
)
from derivations.proof import (
    Equation,
    Formula,
    Page,
    expectation,
    factorise,
    multiply_out,
    positives,
    reals,
    solution,
    squared_norm,
)
from reference.formulas import inference as library
from reference.linear import LinearFit

page = Page("inference", __doc__)

(sigma,) = positives("σ")
noise = MatrixSymbol("ε", n, 1)
one = Identity(1)
model = {Y: X @ beta + noise}


page.section("The estimate")

error = page.step(
    "Put the model into the estimate.",
    "β̂ − β",
    multiply_out(estimate.xreplace(model) - beta, full_rank),
)
page.prove(
    "linear_in_the_errors",
    "The estimate is off by a linear function of the errors.",
    estimate.xreplace(model) - beta,
    G @ X.T @ noise,
    label="β̂ − β",
    given=full_rank,
)
page.prove(
    "unbiased",
    "The estimate is unbiased.",
    expectation(estimate.xreplace(model), noise, sigma**2),
    beta,
    label="E(β̂)",
    given=full_rank,
)
page.prove(
    "covariance",
    "Its covariance is σ²(XᵀX)⁻¹.",
    expectation(error @ error.T, noise, sigma**2),
    sigma**2 * G,
    label="Cov(β̂)",
    given=full_rank,
)

D = MatrixSymbol("D", p, n)
other = page.define("Any other linear estimate adds some DY.", "b", estimate + D @ Y)
rival = other.xreplace(model)
page.prove(
    "rival_bias",
    "It is unbiased for every β just when DX = 0.",
    expectation(rival, noise, sigma**2) - beta,
    D @ X @ beta,
    label="E(b) − β",
    given=full_rank,
)
page.prove(
    "gauss_markov",
    "Gauss–Markov: then its covariance exceeds that of β̂ by a positive semidefinite matrix.",
    expectation((rival - beta) @ (rival - beta).T, noise, sigma**2) - sigma**2 * G,
    sigma**2 * D @ D.T,
    label="Cov(b) − Cov(β̂)",
    given=[*full_rank, Equation(D @ X, ZeroMatrix(p, p), D, "b is unbiased")],
    sign="a matrix times its transpose",
)


page.section("The residuals")

hat = page.define("The hat matrix takes Y to the fitted values Xβ̂.", "H", X @ G @ X.T)
page.prove(
    "hat_idempotent",
    "Applying H twice is the same as once.",
    hat @ hat,
    hat,
    label="H²",
    given=full_rank,
)
page.prove("hat_trace", "Its trace counts the terms.", Trace(hat), p, given=full_rank)
df = page.step(
    "The residuals are (I − H)Y, and this trace is their degrees of freedom.",
    "tr(I − H)",
    factorise(Trace(Identity(n) - hat), full_rank),
)
page.prove(
    "unbiased_variance",
    "RSS/(n − p) is an unbiased estimate s² of σ².",
    expectation(loss(estimate).xreplace(model), noise, sigma**2) / df,
    sigma**2 * one,
    label="E(RSS)/(n − p)",
    given=full_rank,
)

rss, tss, g = positives("RSS TSS g")
variance = page.define("The estimate of σ².", "s²", rss / df)
covariance = page.step(
    "With s² for σ², an entry g of G gives one of the covariance.", "Cov", variance * g
)
page.tie(library.residual_df, n, p, equals=df)
page.tie(library.mean_square, rss, df, equals=variance)
page.tie(library.covariance, rss, df, g, equals=covariance)


page.section("The analysis of variance")

e = MatrixSymbol("e", p, 1)
(centre,) = reals("ȳ")
flat = centre * X @ e
page.prove(
    "squares_add",
    "TSS = ESS + RSS about any centre ȳ, if some mix Xe of the columns is all ones, as with an "
    "intercept. With ȳ = 0 no intercept is needed.",
    squared_norm(Y - flat),
    squared_norm(X @ best - flat) + loss(best),
    given=[normal_equations],
)
(ess,) = reals("ESS")
d0, d1, d2 = positives("d_0 d_1 d_2")
explained = page.step(
    "So the explained part needs no sum of its own.", "ESS", solution(ess + rss - tss, ess)
)
r_squared = page.define("The share that is explained.", "R²", explained / tss)
adjusted = page.define(
    "The same with unbiased variances, on d₀ total and d₂ residual degrees of freedom.",
    "R̄²",
    1 - (rss / d2) / (tss / d0),
)
f_ratio = page.define(
    "The ratio of mean squares, with d₁ = d₀ − d₂.", "F", (explained / d1) / (rss / d2)
)
share, f = positives("x F")
point = page.step(
    "With normal errors and no effect, x = RSS/TSS has a beta distribution, which is taken on "
    "trust. Solve F for x.",
    "x",
    solution(f_ratio.xreplace({rss: share * tss}) - f, share),
)
page.tie(library.explained_squares, rss, tss, equals=explained)
page.tie(library.r_squared, rss, tss, equals=r_squared)
page.tie(library.adjusted_r_squared, rss, d2, tss, d0, equals=adjusted)
page.tie(library.f_ratio, explained, d1, rss, d2, equals=f_ratio)
page.tie(library.beta_point, f, d1, d2, equals=point)


page.section("One coefficient")

coef, true_coef, t = reals("b β t")
(se,) = positives("se")
picked = [
    Equation(e.T @ best, coef * one, coef, "e picks one coefficient"),
    Equation(e.T @ G @ e, g * one, g, "e picks one coefficient"),
]
without = page.define(
    "Move the estimate until one coefficient b is zero.", "β_0", best - coef / g * G @ e
)
page.prove(
    "dropped_is_zero",
    "That coefficient is zero.",
    e.T @ without,
    ZeroMatrix(1, 1),
    label="eᵀβ_0",
    given=[*full_rank, *picked],
)
page.prove(
    "dropped_is_best",
    "The gradient vanishes in all the others.",
    gradient.xreplace({beta: without}),
    -2 * coef / g * e,
    label="∇L(β_0)",
    given=[normal_equations, *full_rank],
)
page.remark("So this is the fit without that term.")
extra = multiply_out(loss(without) - loss(best), [normal_equations, *full_rank, *picked])
page.prove(
    "dropped_costs",
    "Dropping the term adds b²/g to the RSS.",
    loss(without) - loss(best),
    coef**2 / g * one,
    label="L(β_0) − L(β̂)",
    given=[normal_equations, *full_rank, *picked],
)
t_squared = page.step(
    "The F ratio for dropping it is the square of t = b/se.",
    "t²",
    factorise(Trace(extra) / variance),
)
end = page.step(
    "An interval ends where (β − b)/se reaches a quantile t.",
    "β",
    solution((true_coef - coef) / se - t, true_coef),
)
page.tie(library.t_squared, coef, covariance, equals=t_squared)
page.tie(library.interval_end, coef, se, t, equals=end)

derived = inference.SummaryFormulas(
    covariance=Formula(covariance, rss, n, p, g),
    standard_error=Formula(sqrt(covariance), rss, n, p, g),
    t_squared=Formula(t_squared, rss, n, p, g, coef),
    r_squared=Formula(r_squared, rss, tss),
    adjusted_r_squared=Formula(adjusted, rss, tss, d0, d2),
    f=Formula(f_ratio, rss, tss, d1, d2),
    beta_point=Formula(point, f, d1, d2),
)
page.check(
    "summary",
    "With weights, the covariance, standard errors, t, R², F and p-values are the "
    "derived ones, rounded once.",
    partial(inference.summary_is_derived, derived),
    LinearFit.summary,
    on=["regression"],
)
