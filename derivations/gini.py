"""The Gini index.

A node has K classes, with weights c_k that add up to W, and shares p_k = c_k/W.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement, product
from statistics import multimode

from sympy import Expr, Integer, KroneckerDelta, Sum, factor_terms

from derivations import variance
from derivations.checks import enumeration, trees
from derivations.checks.rules import Rule, class_sums
from derivations.impurity import closed_form, decrease, gain_at
from derivations.proof import (
    Equation,
    Formula,
    Page,
    entries,
    expand,
    indices,
    positives,
    real_families,
    sizes,
    summation,
)
from derivations.proof.errors import require
from reference.formulas import impurity as library
from reference.tree import fit_classification_tree

page = Page("gini", __doc__)

(K,) = sizes("K")
k, other = indices("k l", K)
p, c = real_families("p c")
(W,) = positives("W")
shares_add = [Equation(Sum(p[k], k), Integer(1), p)]


page.section("A node")

pairs = page.define(
    "The index is the chance that two rows, drawn with replacement, differ in class.",
    "i(t)",
    Sum(p[k] * p[other] * (1 - KroneckerDelta(k, other)), k, other),
)
index = expand(pairs, shares_add)
page.derive(
    "one_minus_squares",
    "The Gini index is one minus the sum of the squared shares.",
    pairs,
    (
        "all pairs, less the pairs of one class",
        Sum(p[k] * p[other], k, other) - Sum(p[k] * p[other] * KroneckerDelta(k, other), k, other),
    ),
    ("the first is a square, and δ_kl keeps l = k", Sum(p[k], k) ** 2 - Sum(p[k] ** 2, k)),
    ("the shares add up to 1", index),
    label="i(t)",
    given=shares_add,
)

indicator = page.step(
    "The indicator of class k is its own square, so its S and Q are both p_k·W. Its variance is:",
    "Var_k",
    expand(variance.variance.xreplace(dict.fromkeys([variance.S, variance.Q], p[k] * variance.W))),
)
page.prove(
    "indicator_variances",
    "The index is the sum of the variances of the class indicators, Σp_k(1 − p_k).",
    pairs,
    Sum(indicator, k),
    label="i(t)",
    given=shares_add,
)


def gini(share: Expr) -> Expr:
    """The index of a node whose class k has this share."""
    return index.xreplace({p[k]: share})


in_counts = expand(gini(c[k] / W))
score = page.step(
    "W adds over rows, so this is the node's score.", "W − W·i(t)", expand(W - W * in_counts)
)
page.tie(library.gini, entries(c), W, summation(k), equals=in_counts)
page.tie(library.gini_score, entries(c), W, summation(k), equals=score)


page.section("A split")

P_l, P_r, W_l, W_r = positives("P_l P_r W_l W_r")
p_l, p_r, c_l, c_r = real_families("p_l p_r c_l c_r")
two_children = [Equation(P_r, 1 - P_l, P_r)]

mix = P_l * p_l[k] + P_r * p_r[k]
gain = page.step(
    "The parent's shares are a mix of its children's.",
    "Δi",
    decrease(gini(mix), (P_l, gini(p_l[k])), (P_r, gini(p_r[k]))),
)
of_class = page.step(
    "SymPy factors what class k adds to it.",
    "Δi_k",
    closed_form(gain.xreplace({total: total.function for total in gain.atoms(Sum)})),
)
closed = page.step("It adds up the classes.", "Δi", factor_terms(Sum(of_class, k)))
page.derive(
    "gain",
    "The Gini gain is P_l·P_r times the squared distance between the children's class shares.",
    gain,
    ("the ones cancel", Sum(P_l * p_l[k] ** 2 + P_r * p_r[k] ** 2 - mix**2, k)),
    (
        "expand the square",
        Sum(
            P_l * (1 - P_l) * p_l[k] ** 2
            + P_r * (1 - P_r) * p_r[k] ** 2
            - 2 * P_l * P_r * p_l[k] * p_r[k],
            k,
        ),
    ),
    ("each term has the factor P_l·P_r", closed),
    label="Δi",
    given=two_children,
    sign="a sum of squares",
)
page.headline("the impurity", "i(t) = {}, for the class shares p_k", index)
page.headline("its gain", "Δi = {}", closed)

from_counts = {
    P_l: W_l / (W_l + W_r),
    P_r: W_r / (W_l + W_r),
    p_l[k]: c_l[k] / W_l,
    p_r[k]: c_r[k] / W_r,
}
page.prove(
    "gain_in_counts",
    "W times the gain is the children's scores less the parent's. The search uses this form.",
    (W_l + W_r) * gain.xreplace(from_counts),
    score.xreplace({c[k]: c_l[k], W: W_l})
    + score.xreplace({c[k]: c_r[k], W: W_r})
    - score.xreplace({c[k]: c_l[k] + c_r[k], W: W_l + W_r}),
    label="W·Δi",
)

d = page.define(
    "Centre each class's weight in the left child on the parent's share.",
    "d_k",
    c_l[k] - W_l * (c_l[k] + c_r[k]) / (W_l + W_r),
)
page.prove(
    "gain_centred",
    "As for the variance, W·Δi is the score of the centred sums at the weight H.",
    (W_l + W_r) * gain.xreplace(from_counts),
    score.xreplace({c[k]: d, W: variance.reduced}),
    label="W·Δi",
)
page.prove(
    "centred_sums_cancel",
    "The centred sums add up to zero.",
    Sum(d, k),
    Integer(0),
    given=[Equation(Sum(c_l[k], k), W_l, W_l), Equation(Sum(c_r[k], k), W_r, W_r)],
)


page.section("Fitted trees")

rule = Rule.of_impurity("gini", Formula(in_counts, K, W, c), gain_at)
trees.check(page, rule)


page.section("The largest class")


def largest_alone_is_best() -> None:
    for classes in range(2, 6):
        for counts in combinations_with_replacement(range(1, 5), classes):
            parts = [class_sums([label] * size, classes) for label, size in enumerate(counts)]
            best = max(rule.gain(children) for children in enumeration.groupings(parts, 2))
            alone = rule.gain([enumeration.added(parts[:-1]), parts[-1]])
            require(alone == best, f"with the counts {counts}, another grouping gains more")


page.claim(
    "enumerated",
    "largest_class_alone",
    "If the features offered every grouping of the classes, the largest class alone would be a "
    "best one. Tried for up to 5 classes of up to 4 rows each.",
    largest_alone_is_best,
)


def passes_over_largest(labels: Sequence[str]) -> bool:
    """Whether some cut splits off rows of the one largest class alone, but no best cut does."""
    largest, *tied = multimode(labels)
    codes = ["ABCD".index(label) for label in labels]
    cuts = range(1, len(labels))
    gains = {
        cut: rule.gain([class_sums(codes[:cut], 4), class_sums(codes[cut:], 4)]) for cut in cuts
    }
    off = [gains[cut] for cut in cuts if {largest} in ({*labels[:cut]}, {*labels[cut:]})]
    return not tied and bool(off) and max(off) < max(gains.values())


def smallest_counterexample() -> bool:
    fewer = (labels for n_rows in (2, 3) for labels in product("ABC", repeat=n_rows))
    tree = fit_classification_tree([[1], [2], [3], [4]], list("ABAC"))
    shown = passes_over_largest("ABAC") and tree.nodes[0].threshold == 3.5
    return shown and not any(map(passes_over_largest, fewer))


page.refute(
    "splits_off_largest",
    "Gini splits off the largest class.",
    "Take the classes A, B, A, C along one feature. A cut could split off a row of A, but the best "
    "cut splits off C. No sequence of fewer rows does the like.",
    smallest_counterexample,
    fit_classification_tree,
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
