"""Variance.

A node of a regression tree holds n rows with targets yᵢ and weights wᵢ. Its three sums are W = Σw,
S = Σwy and Q = Σwy², and those of a parent are its children's added together.
"""

from sympy import Expr, Sum

from derivations import impurity
from derivations.checks import trees
from derivations.checks.rules import Rule, value_sums
from derivations.impurity import closed_form, decrease, gain_at
from derivations.proof import (
    Equation,
    Formula,
    Page,
    expand,
    factorise,
    indices,
    positive_families,
    positives,
    real_families,
    reals,
    sizes,
    solution,
)
from reference.formulas import impurity as library

page = Page("variance", __doc__)

(n,) = sizes("n")
(i,) = indices("i", n)
(w,), (y,) = positive_families("w"), real_families("y")
(W,), (S, Q, v) = positives("W"), reals("S Q v")
sums = [
    Equation(Sum(w[i], i), W, W),
    Equation(Sum(w[i] * y[i], i), S, S),
    Equation(Sum(w[i] * y[i] ** 2, i), Q, Q),
]


page.section("A leaf")


def squared_error(value: Expr) -> Expr:
    return Sum(w[i] * (y[i] - value) ** 2, i)


error = page.define("A leaf that predicts v has this squared error.", "E(v)", squared_error(v))
slope = page.step("SymPy differentiates it.", "E′(v)", expand(error.diff(v), sums))
mean = page.step("The derivative vanishes at the mean.", "ȳ", solution(slope, v))
page.prove("slope", "It has the sign of v − ȳ.", slope, 2 * W * (v - mean), label="E′(v)")
page.prove(
    "mean_is_best",
    "The mean minimises a leaf's squared error.",
    error - squared_error(mean),
    W * (v - mean) ** 2,
    label="E(v) − E(ȳ)",
    given=sums,
    sign="a square times a positive weight",
)
variance = expand(squared_error(mean) / W, sums)
page.prove(
    "in_sums",
    "The variance is that least error for each unit of weight, and needs only the three sums.",
    squared_error(mean) / W,
    Q / W - (S / W) ** 2,
    label="Var",
    given=sums,
)
score = page.step(
    "Q adds over rows, so this is the node's score.", "Q − W·Var", expand(Q - W * variance)
)
page.tie(library.mean, S, W, equals=mean)
page.tie(library.squared_error, Q, S, W, equals=W * variance)
page.tie(library.variance_score, S, W, equals=score)


page.section("A split")

(W_l, W_r), (S_l, S_r, Q_l, Q_r) = positives("W_l W_r"), reals("S_l S_r Q_l Q_r")
left, right = {W: W_l, S: S_l, Q: Q_l}, {W: W_r, S: S_r, Q: Q_r}
both = {total: left[total] + right[total] for total in left}
P_l, P_r = W_l / both[W], W_r / both[W]

gain = page.step(
    "Write Var(t) − P_l·Var_l − P_r·Var_r in the children's sums.",
    "Δi",
    decrease(
        variance.xreplace(both), (P_l, variance.xreplace(left)), (P_r, variance.xreplace(right))
    ),
)
means, (mean_l, mean_r) = (mean.xreplace(left), mean.xreplace(right)), reals("ȳ_l ȳ_r")
in_means = gain.xreplace({S_l: W_l * mean_l, S_r: W_r * mean_r})
closed = page.step(
    "Put each child's S = W·ȳ, and take the node's weight as the unit. SymPy factors the gain.",
    "Δi",
    closed_form(in_means.xreplace({W_l: impurity.P_l, W_r: impurity.P_r})),
)
page.derive(
    "gain",
    "The variance gain is P_l·P_r·(ȳ_l − ȳ_r)², with P = W_child/W and ȳ = S/W in each child.",
    gain,
    (
        "the sums of squares cancel",
        P_l * means[0] ** 2 + P_r * means[1] ** 2 - mean.xreplace(both) ** 2,
    ),
    (
        "the parent's mean is P_l·ȳ_l + P_r·ȳ_r; expand and collect",
        closed.xreplace({impurity.P_l: P_l, impurity.P_r: P_r, mean_l: means[0], mean_r: means[1]}),
    ),
    label="Δi",
    sign="a square times positive shares",
)
page.prove(
    "gain_in_sums",
    "W times the gain is the children's scores less the parent's. The search uses this form.",
    both[W] * gain,
    score.xreplace(left) + score.xreplace(right) - score.xreplace(both),
    label="W·Δi",
)

d = page.define(
    "Centre the left child's sum on the parent's mean.", "d", S_l - W_l * mean.xreplace(both)
)
(H,) = positives("H")
reduced = page.step(
    "Find the weight H at which d has the score W·Δi.",
    "H",
    factorise(solution(score.xreplace({S: d, W: H}) - both[W] * gain, H)),
)
page.prove(
    "gain_centred",
    "W times the gain depends on the targets through the one sum d.",
    both[W] * gain,
    d**2 / reduced,
    label="W·Δi",
)
page.tie(library.reduced_weight, W_l, W_r, equals=reduced)

page.headline(
    "the impurity", "i(t) = {}, with W = Σw and ȳ = Σwy/W", squared_error(*reals("ȳ")) / W
)
page.headline("its gain", "Δi = {}", closed)


page.section("Fitted trees")

rule = Rule.of_impurity(
    "squared_error", Formula(variance, W, S, Q), gain_at, mean=Formula(mean, W, S)
)
trees.check(page, rule)


def picks_another_cut() -> bool:
    targets = [0, 0, 1, 2]
    cuts = {cut: [value_sums(targets[:cut]), value_sums(targets[cut:])] for cut in (1, 2, 3)}
    plain = {cut: sum(map(rule.impurity, children)) for cut, children in cuts.items()}
    gains = {cut: rule.gain(children) for cut, children in cuts.items()}
    return plain[3] < min(plain[1], plain[2]) and gains[2] > max(gains[1], gains[3])


page.refute(
    "unweighted_children",
    "Minimise Var_l + Var_r.",
    "Without the shares it picks another split. With y = 0, 0, 1, 2 in order, it cuts off the "
    "last row, where the best cut is after the second.",
    picks_another_cut,
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
