"""The decrease in impurity.

A node t has an impurity i(t). A split sends the shares P_l and P_r of its weight to two children,
or the shares P_j to L children. These results hold for any impurity.
"""

from sympy import Add, Expr, Integer, Sum

from derivations.proof import (
    Equation,
    Formula,
    Page,
    entries,
    expand,
    factorise,
    indices,
    positive_families,
    positives,
    prove_equal,
    real_families,
    reals,
    sizes,
    summation,
)
from reference.formulas import algebra
from reference.formulas import impurity as library

page = Page("impurity", __doc__)


page.section("Two children")

P_l, P_r, Q_l, Q_r = positives("P_l P_r P_l′ P_r′")
parent, i_l, i_r, h_l, h_r = reals("i(t) i_l i_r i_l′ i_r′")


def decrease(of_parent: Expr, left: tuple[Expr, Expr], right: tuple[Expr, Expr]) -> Expr:
    """Δi, from the share and the impurity of each child."""
    return of_parent - left[0] * left[1] - right[0] * right[1]


gain = page.define("A split's gain.", "Δi", decrease(parent, (P_l, i_l), (P_r, i_r)))
shares_add = [Equation(P_r, 1 - P_l, P_r)]
mean_fall = P_l * (parent - i_l) + P_r * (parent - i_r)
page.prove(
    "mean_fall",
    "The gain is the fall in impurity from the parent to a child, averaged over the children.",
    gain,
    mean_fall,
    label="Δi",
    given=shares_add,
)
(margin,) = positives("D")
leaves_more = Equation(
    h_l, (P_l * i_l + P_r * i_r + margin - Q_r * h_r) / Q_l, h_l, "the second leaves D more"
)
page.prove(
    "ranking",
    "Of two splits of one node, the one that leaves D > 0 less weighted impurity gains D more.",
    gain - gain.xreplace({P_l: Q_l, P_r: Q_r, i_l: h_l, i_r: h_r}),
    margin,
    label="Δi − Δi′",
    given=[leaves_more],
    sign="D is positive",
)
page.headline("a split's gain", "Δi = {}", gain)


def closed_form(in_shares: Expr) -> Expr:
    """A gain, factored by SymPy. Each share is written over P_l + P_r, so that neither is lost."""
    whole = P_l + P_r
    return factorise(in_shares.xreplace({P_l: P_l / whole, P_r: P_r / whole})).xreplace(
        {whole: Integer(1)}
    )


page.section("L children")

L, other_L = sizes("L L′")
(j,), (k,) = indices("j", L), indices("k", other_L)
P, Q, weights = positive_families("P P′ W")
child, other_child, additive, scores = real_families("i i′ A s")

multiway = page.define(
    "The gain of a split into L children.", "Δi", parent - Sum(P[j] * child[j], j)
)
all_shares_add = [Equation(Sum(P[j], j), Integer(1), P)]
page.prove(
    "mean_fall_multiway",
    "It is the mean fall in impurity again.",
    multiway,
    Sum(P[j] * (parent - child[j]), j),
    label="Δi",
    given=all_shares_add,
)
other_leaves_more = Equation(
    Sum(Q[k] * other_child[k], k), Sum(P[j] * child[j], j) + margin, other_child
)
page.prove(
    "ranking_multiway",
    "The ranking holds between splits into any numbers of children.",
    multiway - multiway.xreplace({Sum(P[j] * child[j], j): other_leaves_more.left}),
    margin,
    label="Δi − Δi′",
    given=[other_leaves_more],
    sign="D is positive",
)
gain_at = Formula(multiway, L, parent, P, child)


page.section("Scores")

(W,), (A, score) = positives("W"), reals("A s")
by_score = page.define(
    "Suppose that a node's weight times its impurity is A less a score s, where A adds over rows.",
    "i(t)",
    (A - score) / W,
)
adds = [Equation(Sum(additive[j], j), A, A, "A adds over the children")]
substituted = multiway.xreplace(
    {
        parent: by_score,
        P[j]: weights[j] / W,
        child[j]: by_score.xreplace({A: additive[j], score: scores[j], W: weights[j]}),
    }
)
in_scores = expand(W * substituted, adds)
page.prove(
    "scores",
    "Then A cancels, and W·Δi is the children's scores less the parent's.",
    W * substituted,
    Sum(scores[j], j) - score,
    label="W·Δi",
    given=adds,
)
page.tie(library.weighted_gain, entries(scores), score, summation(j), equals=in_scores)

terms = reals("a b c d e f")


def over_adds_every_term() -> None:
    for count in range(1, len(terms) + 1):
        add: algebra.Summation[Expr] = algebra.over(count)
        prove_equal(add(lambda index: terms[index]), Add(*terms[:count]))


page.claim(
    "bounded",
    "library.over",
    f"The library's loop, which stands for Σ on data, adds each of 1 to {len(terms)} symbols once.",
    over_adds_every_term,
    algebra.over,
)


if __name__ == "__main__":
    from derivations.command import main

    main(page)
