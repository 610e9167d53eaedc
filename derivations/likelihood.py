"""The likelihood.

The yᵢ are independent and normal, with mean β·xᵢ and variance σ².
"""

from functools import partial

from sympy import Expr, Product, Sum, exp, log, pi, sqrt

from derivations.checks import inference
from derivations.command import main
from derivations.least_squares import (
    X,
    b,
    best,
    beta,
    i,
    j,
    loss,
    n,
    normal_equations,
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
page.prove(
    "logarithm",
    "Its logarithm depends on β through the loss alone.",
    log(likelihood),
    n * log(1 / (sqrt(2 * pi) * sigma)) - row_sum / (2 * sigma**2),
    label="ℓ(β, σ)",
)
ell = page.step(
    "Write L for the sum of the squared residuals.",
    "ℓ",
    expand(log(Product(density(r[i], sigma), i)), [Equation(Sum(r[i] ** 2, i), L, L)]),
)


page.section("The best β")

slope = ell.diff(L)
page.prove(
    "falls_with_loss",
    "It falls with the loss at a rate that does not depend on the loss.",
    ell.xreplace({L: rss}) - ell,
    (L - rss) / (2 * sigma**2),
    label="ℓ(RSS) − ℓ(L)",
)
page.prove(
    "best_coefficients",
    "So for every σ, the least-squares solution is a global maximum in β.",
    slope * (loss(best) - loss(beta)),
    squared_norm(X @ (beta - best)) / (2 * sigma**2),
    label="ℓ(β̂, σ) − ℓ(β, σ)",
    given=[normal_equations],
    sign="a sum of squares",
)


page.section("The best σ")

profile = ell.xreplace({L: rss})
derivative = page.step("At β̂, SymPy differentiates in σ.", "∂ℓ/∂σ", profile.diff(sigma))
deviation = solution(derivative, sigma)
page.prove(
    "stationary_variance",
    "For RSS > 0, the derivative has one positive zero.",
    deviation**2,
    rss / n,
    label="σ̂²",
)
maximum = profile.xreplace({sigma: deviation})
t = rss / (n * sigma**2)
page.prove(
    "best_variance",
    "It is the global maximum.",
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
page.tie(library.ml_variance, rss, n, equals=deviation**2)


page.section("Weights")

(log_weights,) = reals("Λ")
weighted = page.step(
    "If row i has the variance σ²/wᵢ, then L is Σwᵢrᵢ², and Λ = Σlog wᵢ joins in.",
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
    "ml_variance": deviation**2,
    "log_likelihood": with_weights,
    "aic": akaike(with_weights),
    "bic": schwarz(with_weights),
}
page.check(
    "fit",
    "With and without weights, a fit's σ̂², log-likelihood, AIC and BIC are the derived ones, "
    "rounded once.",
    partial(
        inference.likelihood_is_derived,
        {name: Formula(figure, rss, n, k, log_weights) for name, figure in figures.items()},
    ),
    fit_linear,
    on=["regression"],
)

if __name__ == "__main__":
    main(page)
