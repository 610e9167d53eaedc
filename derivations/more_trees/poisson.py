"""Poisson deviance.

A node holds n rows with counts yᵢ and weights wᵢ, whose sums are W = Σw and S = Σwy. The
identities are proved for positive counts. A count of zero adds 0·log 0 = 0 to T = Σwy·log y.
"""

from sympy import Expr, Sum, log

from derivations.proof import (
    Equation,
    Formula,
    Page,
    exact_log2,
    expand,
    indices,
    positive_families,
    positives,
    reals,
    sizes,
    solution,
)
from reference.formulas import deviance as library

page = Page("poisson", __doc__)

(n,) = sizes("n")
(i,) = indices("i", n)
w, y = positive_families("w y")
(W, S, v, count), (T,) = positives("W S v c"), reals("T")
sums = [
    Equation(Sum(w[i], i), W, W),
    Equation(Sum(w[i] * y[i], i), S, S),
    Equation(Sum(w[i] * y[i] * log(y[i]), i), T, T),
]


page.section("A leaf")

likelihood = page.define(
    "The log-likelihood of the mean v for a count c, less the term log c!, which has no v.",
    "ℓ(v)",
    count * log(v) - v,
)
of_row = page.step(
    "The deviance is twice what that falls short of the perfect fit, v = c.",
    "d(c, v)",
    expand(2 * (likelihood.xreplace({v: count}) - likelihood)),
)


def deviance(value: Expr) -> Expr:
    return Sum(w[i] * of_row.xreplace({count: y[i], v: value}), i)


slope = page.step(
    "SymPy differentiates a leaf's deviance.", "D′(v)", expand(deviance(v).diff(v), sums)
)
mean = page.step("The derivative vanishes at the mean.", "ȳ", solution(slope, v))
page.prove("slope", "It has the sign of v − ȳ.", slope, 2 * W * (v - mean) / v, label="D′(v)")
page.prove(
    "mean_is_best",
    "The mean minimises a leaf's deviance.",
    deviance(v) - deviance(mean),
    2 * S * (v / mean - 1 - log(v / mean)),
    label="D(v) − D(ȳ)",
    given=sums,
    sign="log t ≤ t − 1, with t = v/ȳ",
)
least = page.step("This is that least deviance.", "D(ȳ)", expand(deviance(mean), sums))
score = page.step(
    "T adds over rows, so this is the node's score.", "2T − D(ȳ)", expand(2 * T - least)
)
page.tie(library.poisson_deviance, count, v, log, equals=of_row)
page.tie(library.node_deviance, T, S, W, log, equals=least)
page.tie(library.poisson_score, S, W, log, equals=score)


page.section("A split")

(W_l, W_r, S_l, S_r), (T_l, T_r) = positives("W_l W_r S_l S_r"), reals("T_l T_r")
left, right = {W: W_l, S: S_l, T: T_l}, {W: W_r, S: S_r, T: T_r}
both = {total: left[total] + right[total] for total in left}
ratios = [mean.xreplace(both) / mean.xreplace(child) for child in (left, right)]
gain = page.step(
    "In the parent's deviance less the children's, T cancels. The scores remain.",
    "W·Δi",
    expand(least.xreplace(both) - least.xreplace(left) - least.xreplace(right)),
)
page.prove(
    "gain",
    "A split never raises the deviance.",
    gain,
    2 * S_l * (ratios[0] - 1 - log(ratios[0])) + 2 * S_r * (ratios[1] - 1 - log(ratios[1])),
    label="W·Δi",
    sign="log t ≤ t − 1, with t = ȳ/ȳ_child",
)


gain_in_bits = Formula(gain, W_l, S_l, W_r, S_r, logarithm=exact_log2)
