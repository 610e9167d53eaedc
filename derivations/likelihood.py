"""The likelihood.

The yᵢ are independent and normal, with mean β·xᵢ and variance σ².
"""

from functools import partial

from sympy import Expr, Identity, Integer, MatrixExpr, Product, Sum, exp, log, pi, sqrt

from derivations.checks import inference
from derivations.least_squares import (
    G,
    X,
    Y,
    b,
    best,
    beta,
    i,
    inverse,
    j,
    loss,
    n,
    normal_equations,
    other,
    row_sum,
    x,
    y,
)
from derivations.proof import (
    Equation,
    Formula,
    Page,
    expand,
    positive_families,
    positives,
    real_families,
    reals,
    solution,
    squared_norm,
)
from reference.formulas import likelihood as library
from reference.linear import fit_linear

page = Page("likelihood", __doc__)

sigma, L, rss = positives("σ L RSS")
(r,), (w,) = real_families("r"), positive_families("w")


def density(error: Expr, deviation: Expr) -> Expr:
    return exp(-(error**2) / (2 * deviation**2)) / (sqrt(2 * pi) * deviation)


likelihood = page.define(
    "The likelihood is the product of the densities.",
    "f(β, σ)",
    Product(density(y[i] - Sum(b[j] * x[i, j], j), sigma), i),
)
error = y[i] - Sum(b[other] * x[i, other], other)
constant = log(1 / (sqrt(2 * pi) * sigma))
in_rows = n * constant - row_sum / (2 * sigma**2)
page.derive(
    "logarithm",
    "The log-likelihood depends on β only through the least-squares loss.",
    log(likelihood),
    ("the logarithm of a product is a sum", Sum(constant - error**2 / (2 * sigma**2), i)),
    ("the first term is the same for all n rows", in_rows),
    label="ℓ(β, σ)",
)
ell = page.step(
    "Write L for the sum of the squared residuals.",
    "ℓ",
    expand(log(Product(density(r[i], sigma), i)), [Equation(Sum(r[i] ** 2, i), L, L)]),
)


page.section("The best β")

page.prove(
    "score",
    "Its derivative in β_j is the sum of the residuals times that term's column, over σ².",
    in_rows.diff(b[j]),
    Sum(error * x[i, j], i) / sigma**2,
    label="∂ℓ/∂β_j",
)
slope = ell.diff(L)


def in_matrices(coef: MatrixExpr) -> MatrixExpr:
    """ℓ as a 1×1 matrix, with ‖Xβ − Y‖² for L."""
    return ell.xreplace({L: Integer(0)}) * Identity(1) + slope * loss(coef)


score = page.step(
    "In matrices, L is ‖Xβ − Y‖². SymPy differentiates.", "∂ℓ/∂β", in_matrices(beta).diff(beta)
)
page.prove(
    "normal_equations",
    "For every σ, the derivative is zero exactly where the normal equations XᵀXβ = XᵀY hold.",
    sigma**2 * score,
    X.T @ Y - X.T @ X @ beta,
    label="σ²·∂ℓ/∂β",
)
page.prove(
    "estimate",
    "At full column rank, a β at which the derivative is zero equals (XᵀX)⁻¹XᵀY.",
    beta + sigma**2 * G @ score,
    G @ X.T @ Y,
    label="β + σ²G·∂ℓ/∂β",
    given=inverse,
)
(excess,) = positives("D")
page.prove(
    "falls_with_loss",
    "The log-likelihood falls by 1/(2σ²) for each unit of loss, so a greater loss is less likely.",
    ell - ell.xreplace({L: L + excess}),
    excess / (2 * sigma**2),
    label="ℓ(L) − ℓ(L + D)",
    sign="a ratio of positive numbers",
)
page.prove(
    "best_coefficients",
    "For every σ, at any rank, a least-squares solution β̂ maximises the likelihood.",
    in_matrices(best) - in_matrices(beta),
    squared_norm(X @ (beta - best)) / (2 * sigma**2),
    label="ℓ(β̂, σ) − ℓ(β, σ)",
    given=[normal_equations],
    sign="a sum of squares",
)


page.section("The best σ")

profile = ell.xreplace({L: rss})
derivative = page.step("At β̂, SymPy differentiates in σ.", "∂ℓ/∂σ", profile.diff(sigma))
deviation = solution(derivative, sigma)
ml_variance = page.step("For RSS > 0, SymPy finds one positive zero σ̂.", "σ̂²", deviation**2)
page.prove(
    "stationary_variance",
    "The derivative has the sign of σ̂² − σ², so there is no other.",
    derivative,
    n * (ml_variance - sigma**2) / sigma**3,
    label="∂ℓ/∂σ",
)
maximum = profile.xreplace({sigma: deviation})
t = rss / (n * sigma**2)
page.prove(
    "best_variance",
    "The variance σ̂² = RSS/n is the global maximum.",
    maximum - profile,
    n / 2 * (t - 1 - log(t)),
    label="ℓ(β̂, σ̂) − ℓ(β̂, σ)",
    sign="log t ≤ t − 1, with t = σ̂²/σ²",
)
greatest = -n / 2 * (log(2 * pi * rss / n) + 1)
page.prove(
    "maximum",
    "The greatest log-likelihood depends on the data through RSS/n.",
    maximum,
    greatest,
    label="ℓ̂",
)
page.tie(library.ml_variance, rss, n, equals=ml_variance)

page.headline("normal errors", "ℓ(β, σ) = {}", in_rows.xreplace({row_sum: L}))
page.headline("the best β", "β̂, since ∂ℓ/∂L = {} < 0", slope)
page.headline("the best σ", "∂ℓ/∂σ = 0, so σ̂² = {}, where RSS = L(β̂)", ml_variance)
page.headline("the maximum", "ℓ̂ = {}", greatest)


page.section("Weights")

(log_weights,) = reals("Λ")
weighted = page.step(
    "If row i has the variance σ²/wᵢ, then L is Σwᵢrᵢ², and Λ stands for Σlog wᵢ.",
    "ℓ_w",
    expand(
        log(Product(density(r[i], sigma / sqrt(w[i])), i)),
        [
            Equation(Sum(w[i] * r[i] ** 2, i), L, L),
            Equation(Sum(log(w[i]), i), log_weights, log_weights),
        ],
    ),
)
page.tie(library.log_likelihood, L, sigma**2, n, log_weights, log, pi, equals=weighted)


page.section("Information criteria")

(k,) = positives("k")


def akaike(value: Expr) -> Expr:
    return 2 * k - 2 * value


def schwarz(value: Expr) -> Expr:
    return k * log(n) - 2 * value


aic = page.step("AIC charges 2 for each of k coefficients: 2k − 2ℓ̂.", "AIC", akaike(greatest))
bic = page.step("BIC charges log n: k·log n − 2ℓ̂.", "BIC", schwarz(greatest))
page.tie(library.aic, greatest, k, equals=aic)
page.tie(library.bic, greatest, k, n, log, equals=bic)

with_weights = weighted.xreplace({L: rss, sigma: deviation})
figures = {
    "ml_variance": ml_variance,
    "log_likelihood": with_weights,
    "aic": akaike(with_weights),
    "bic": schwarz(with_weights),
}
figures_at = {name: Formula(f, rss, n, k, log_weights) for name, f in figures.items()}
page.check(
    "fit",
    "With weights, a fit's σ̂², log-likelihood, AIC and BIC are the derived ones, rounded once.",
    partial(inference.likelihood_is_derived, figures_at),
    fit_linear,
    on=["regression"],
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
