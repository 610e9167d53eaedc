"""Robust standard errors.

Now the errors may differ in variance, and be correlated. Write them as ε = Λη, where η has the
covariance I. Then theirs is Ω = ΛΛᵀ, which is any covariance at all.
"""

from functools import partial

from sympy import Integer, MatrixSymbol, Sum, Symbol

from derivations.checks import sandwich
from derivations.least_squares import G, X, full_rank, n, p
from derivations.more_linear.inference import df, error, noise, sigma
from derivations.more_linear.inference_rows import deleted, e, h
from derivations.proof import (
    Equation,
    Formula,
    MatrixFormula,
    Page,
    expectation,
    positives,
    sizes,
    solution,
)
from reference.formulas import sandwich as library
from reference.linear import fit_linear

page = Page("inference_sandwich", __doc__)

mixing, unit = MatrixSymbol("Λ", n, n), MatrixSymbol("η", n, 1)
(c,) = positives("c")


page.section("The sandwich")

off = page.step(
    "The estimate is still off by GXᵀε.", "β̂ − β", error.xreplace({noise: mixing @ unit})
)
scores = X.T @ mixing @ unit
meat = page.step(
    "The meat is the covariance of Xᵀε = Σεᵢxᵢ, the sum of the rows' scores.",
    "M",
    expectation(scores @ scores.T, unit, Integer(1)),
)
page.prove(
    "sandwich",
    "The estimate's covariance is the meat between two slices of G.",
    expectation(off @ off.T, unit, Integer(1)),
    G @ meat @ G,
    label="Cov(β̂)",
    given=full_rank,
)


page.section("Independent errors")

hc0 = page.define(
    "Then Ω is diagonal. HC0 puts each row's squared residual for its variance.", "Ω_ii", e**2
)
hc1 = page.step(
    "Under equal variances those add up to (n − p)σ² on average. HC1's factor makes that nσ².",
    "c",
    solution(c * df * sigma**2 - n * sigma**2, c),
)
hc2 = page.step(
    "Under equal variances each has the mean σ²(1 − h). HC2 corrects that row by row.",
    "Ω_ii",
    hc0 * solution(c * sigma**2 * (1 - h) - sigma**2, c),
)
hc3 = page.step("HC3 takes the residual from the fit to the other rows.", "Ω_ii", deleted**2)
page.tie(library.hc1_factor, n, p, equals=hc1)
page.tie(library.leverage_corrected, hc0, h, equals=hc2)


page.section("Clusters")

groups, lags, lag = sizes("C L l")
factor = page.define(
    "Errors in one cluster may be correlated, so Ω has eᵢeⱼ for every two rows of a cluster. With "
    "C clusters, Stata's convention multiplies it by this.",
    "c",
    groups / (groups - 1) * (n - 1) / df,
)
page.prove(
    "single_rows",
    "With each row in a cluster of its own, that is HC1's factor.",
    factor,
    hc1,
    label="c",
    given=[Equation(groups, n, groups)],
)
page.tie(library.cluster_factor, groups, n, p, equals=factor)


page.section("Series")

start = Symbol("t", integer=True)
weight = page.step(
    "Newey and West take every window of L + 1 rows for a cluster, and divide by L + 1. Two rows "
    "that are l ≤ L apart share the windows that end l to L rows after the first. "
    "That gives the weight of eᵢeⱼ.",
    "k(l)",
    Sum(Integer(1), (start, lag, lags)).doit() / (lags + 1),
)
page.tie(library.bartlett_weight, lag, lags, equals=weight)
page.claim(
    "enumerated",
    "windows",
    "For up to 8 rows and 8 lags, counting the windows that two rows share gives that weight.",
    partial(sandwich.windows_give, Formula(weight, lag, lags)),
)
page.remark("So the meat is a sum of squares, and no variance comes out negative.")

M = MatrixSymbol("M", p, p)
page.check(
    "covariance",
    "With weights, each kind of robust covariance is the derived sandwich, rounded once.",
    partial(
        sandwich.covariances_are_derived,
        MatrixFormula(G @ M @ G, G, M),
        {
            name: Formula(entry, e, h, n, p)
            for name, entry in {"HC0": hc0, "HC1": hc0 * hc1, "HC2": hc2, "HC3": hc3}.items()
        },
        Formula(factor, groups, n, p),
        Formula(weight, lag, lags),
    ),
    fit_linear,
    on=["regression"],
)
