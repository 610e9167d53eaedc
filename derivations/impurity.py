"""The decrease in impurity.

A node t has an impurity i(t). A split sends the shares P_l and P_r of its weight to two children,
or the shares P_c to L children. These results hold for any impurity.
"""

from sympy import Add, Expr, Sum

from derivations.proof import (
    Equation,
    Formula,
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

page = Page("impurity", "The decrease in impurity", __doc__)


# Two children.

P_l, P_r, Q_l, Q_r = positives("P_l P_r P_l′ P_r′")
parent, i_l, i_r, j_l, j_r = reals("i(t) i_l i_r i_l′ i_r′")


def decrease(of_parent: Expr, left: tuple[Expr, Expr], right: tuple[Expr, Expr]) -> Expr:
    """Δi, from the share and the impurity of each child."""
    return of_parent - left[0] * left[1] - right[0] * right[1]


gain = page.define("A split's gain.", "Δi", decrease(parent, (P_l, i_l), (P_r, i_r)))
page.prove(
    "ranking",
    "Of two splits of one node, the one that gains more leaves the less weighted impurity.",
    gain - decrease(parent, (Q_l, j_l), (Q_r, j_r)),
    (Q_l * j_l + Q_r * j_r) - (P_l * i_l + P_r * i_r),
    label="Δi − Δi′",
)


# L children.

L, other_L = sizes("L L′")
(c,), (d,) = indices("c", L), indices("d", other_L)
P, Q, weights = positive_families("P P′ W")
child, other_child, additive, scores = real_families("i i′ A s")

multiway = page.define(
    "The gain of a split into L children.", "Δi", parent - Sum(P[c] * child[c], c)
)
page.prove(
    "ranking_multiway",
    "The same holds for any numbers of children.",
    multiway - (parent - Sum(Q[d] * other_child[d], d)),
    Sum(Q[d] * other_child[d], d) - Sum(P[c] * child[c], c),
    label="Δi − Δi′",
)
gain_at = Formula(multiway, L, parent, P, child)


# Scores.

(W,), (A, score) = positives("W"), reals("A s")
page.define(
    "Suppose that a node's weight times its impurity is A less a score s, where A adds over rows.",
    "i(t)",
    (A - score) / W,
)
adds = [Equation("A adds over the children", Sum(additive[c], c), A, A)]
in_scores = expand(
    W
    * multiway.xreplace(
        {
            parent: (A - score) / W,
            P[c]: weights[c] / W,
            child[c]: (additive[c] - scores[c]) / weights[c],
        }
    ),
    adds,
)
page.prove(
    "scores",
    "Then A cancels. The parent's weight and score are fixed, so the children's scores rank splits.",
    in_scores,
    Sum(scores[c], c) - score,
    label="W·Δi",
    given=adds,
)
page.tie(library.weighted_gain, entries(scores), score, summation(c), equals=in_scores)

terms = reals("a b c d e f")


def over_adds_every_term() -> None:
    for count in range(1, len(terms) + 1):
        prove_equal(algebra.over(count)(terms.__getitem__), Add(*terms[:count]))


page.claim(
    "bounded",
    "library.over",
    f"The library's loop, which stands for Σ on data, adds each of 1 to {len(terms)} symbols once.",
    over_adds_every_term,
    algebra.over,
)

if __name__ == "__main__":
    page.run()
