"""The decrease in impurity.

A node t has an impurity i(t). A split sends the shares P_l and P_r of its weight to two children,
or the shares P_j to L children. These results hold for any impurity.
"""

from sympy import Add, Expr, Integer, Sum

from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    entries,
    expand,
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
shares_add = [Equation(P_r, 1 - P_l, P_r), Equation(Q_r, 1 - Q_l, Q_r)]
mean_fall = P_l * (parent - i_l) + P_r * (parent - i_r)
page.prove(
    "mean_fall",
    "The gain is the fall in impurity from the parent to a child, averaged over the children.",
    gain,
    mean_fall,
    label="Δi",
    given=shares_add[:1],
)
less_impure = (Q_l * h_l + Q_r * h_r) - (P_l * i_l + P_r * i_r)
page.prove(
    "ranking",
    "Of two splits of one node, the one that leaves less weighted impurity gains more.",
    mean_fall - (Q_l * (parent - h_l) + Q_r * (parent - h_r)),
    less_impure,
    label="Δi − Δi′",
    given=[*shares_add, Inequality(less_impure, "the first split leaves no more")],
    sign="the hypothesis",
)


page.section("L children")

L, other_L = sizes("L L′")
(j,), (k,) = indices("j", L), indices("k", other_L)
P, Q, weights = positive_families("P P′ W")
child, other_child, additive, scores = real_families("i i′ A s")

multiway = page.define(
    "The gain of a split into L children.", "Δi", parent - Sum(P[j] * child[j], j)
)
all_shares_add = [Equation(Sum(P[j], j), Integer(1), P), Equation(Sum(Q[k], k), Integer(1), Q)]
page.prove(
    "mean_fall_multiway",
    "It is the mean fall in impurity again.",
    multiway,
    Sum(P[j] * (parent - child[j]), j),
    label="Δi",
    given=all_shares_add[:1],
)
less_impure = Sum(Q[k] * other_child[k], k) - Sum(P[j] * child[j], j)
page.prove(
    "ranking_multiway",
    "The ranking holds between splits into any numbers of children.",
    Sum(P[j] * (parent - child[j]), j) - Sum(Q[k] * (parent - other_child[k]), k),
    less_impure,
    label="Δi − Δi′",
    given=[*all_shares_add, Inequality(less_impure, "the first split leaves no more")],
    sign="the hypothesis",
)
gain_at = Formula(multiway, L, parent, P, child)


page.section("Scores")

(W,), (A, score) = positives("W"), reals("A s")
page.define(
    "Suppose that a node's weight times its impurity is A less a score s, where A adds over rows.",
    "i(t)",
    (A - score) / W,
)
adds = [Equation(Sum(additive[j], j), A, A, "A adds over the children")]
substituted = multiway.xreplace(
    {
        parent: (A - score) / W,
        P[j]: weights[j] / W,
        child[j]: (additive[j] - scores[j]) / weights[j],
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
