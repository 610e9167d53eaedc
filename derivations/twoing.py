"""Twoing.

Twoing divides the K classes into two superclasses, in the way that suits the split best, and takes
the two-class Gini decrease. The children's shares of class k differ by d_k = p_lk − p_rk.
"""

from itertools import product

from sympy import Abs, Expr, IndexedBase, Integer, Sum

from derivations import gini
from derivations.checks import enumeration, trees
from derivations.checks.rules import Rule
from derivations.gini import K, P_l, P_r, W_l, W_r, c_l, c_r, from_counts, k, p_l, p_r, two_children
from derivations.impurity import closed_form, decrease
from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    entries,
    factorise,
    real_families,
    reals,
    summation,
)
from derivations.proof.errors import require_equal
from reference.formulas import algebra
from reference.formulas import impurity as library

page = Page("twoing", __doc__)

q, q_l, q_r = reals("q q_l q_r")
d, s = real_families("d s")
differences_cancel = Equation(Sum(d[k], k), Integer(0), d, "each child's shares add up to 1")


page.section("Two superclasses")


def with_two(expr: Expr, family: IndexedBase, first: Expr, second: Expr) -> Expr:
    """`expr` written out for K = 2, with these two members of the family."""
    return expr.xreplace({K: Integer(2)}).doit().xreplace({family[1]: first, family[2]: second})


def two_class(share: Expr) -> Expr:
    return with_two(gini.index, gini.p, share, 1 - share)


page.prove(
    "two_class_index",
    "A node with a share q of the first superclass has this Gini index.",
    two_class(q),
    2 * q * (1 - q),
    label="i(t)",
)
gain = decrease(two_class(P_l * q_l + P_r * q_r), (P_l, two_class(q_l)), (P_r, two_class(q_r)))
by_difference = page.step("SymPy factors the gain of a split.", "Δi", closed_form(gain))
page.prove(
    "two_class_gain",
    "The gain depends on the superclasses through q_l − q_r alone.",
    gain,
    by_difference,
    label="Δi",
    given=two_children,
)


def grouped(part: Expr) -> Expr:
    """The gain when class k adds this part to q_l − q_r."""
    return by_difference.xreplace({q_l - q_r: Sum(part, k)})


of_grouping = page.step(
    "Let s_k be 1 for the classes of the first superclass, and else 0. Then q_l − q_r = Σs_k·d_k.",
    "Δi(s)",
    grouped(s[k] * d[k]),
)


page.section("The best of them")

above, below = Abs(d[k]) + d[k], Abs(d[k]) - d[k]
rising = page.step(
    "Put the classes with d_k > 0 in the first superclass. Then:", "s_k·d_k", above / 2
)
page.prove(
    "is_a_grouping",
    "That is d_k or 0, so each s_k is 1 or 0.",
    rising * (rising - d[k]),
    Integer(0),
)
twoing = page.step(
    "The twoing criterion is half the gain of that grouping. SymPy factors it.",
    "Φ",
    factorise(grouped(rising) / 2, [differences_cancel]),
)
page.prove(
    "bounds_every_grouping",
    "No grouping gains more than twice the criterion.",
    2 * twoing - of_grouping,
    (P_l * P_r / 2)
    * Sum(s[k] * above + (1 - s[k]) * below, k)
    * Sum(s[k] * below + (1 - s[k]) * above, k),
    label="2Φ − Δi(s)",
    given=[
        differences_cancel,
        *(Inequality(side, "s_k is 0 or 1", for_every=[k]) for side in (s[k], 1 - s[k])),
    ],
    sign="|d| ≥ ±d",
)
page.derive(
    "is_half_the_best",
    "Twoing is half the two-class Gini gain of the best grouping: the classes with d_k > 0.",
    grouped(rising) / 2,
    ("split the sum", P_l * P_r / 4 * (Sum(Abs(d[k]), k) + Sum(d[k], k)) ** 2),
    ("the differences add up to 0", twoing),
    label="Δi(d > 0)/2",
    given=[differences_cancel],
)
page.headline("two groups of classes", "Δi = {}, for one group's share q", by_difference)
page.headline("half the best such gain", "Φ = {}", twoing.xreplace({d[k]: p_l[k] - p_r[k]}))

in_counts = twoing.xreplace({d[k]: p_l[k] - p_r[k]}).xreplace(from_counts)
page.tie(algebra.absolute, d[k], equals=Abs(d[k]))
page.tie(
    library.weighted_twoing,
    entries(c_l),
    W_l,
    entries(c_r),
    W_r,
    summation(k),
    equals=(W_l + W_r) * in_counts,
)


page.section("Two classes")

page.prove(
    "two_classes",
    "With two classes, d is ±(q_l − q_r), and the Gini gain is twice the twoing criterion.",
    gain,
    2 * with_two(twoing, d, q_l - q_r, (1 - q_l) - (1 - q_r)),
    label="Δi",
    given=two_children,
)


page.section("On counts, and on fitted trees")

twoing_at = Formula(in_counts, K, W_l, c_l, W_r, c_r)
rule = Rule(
    "twoing",
    gini.rule.impurity,
    lambda two: twoing_at(len(two[0]) - 1, two[0][0], two[0][1:], two[1][0], two[1][1:]),
)


def half_the_best_grouping() -> None:
    nodes = [counts for counts in product(range(3), repeat=3) if any(counts)]
    for left, right in product(nodes, repeat=2):
        best = max(
            gini.rule.gain([(a + b, a, b) for a, b in zip(first, second, strict=True)])
            for first, second in enumeration.groupings([*zip(left, right, strict=True)], 2)
        )
        value = rule.gain([(sum(left), *left), (sum(right), *right)])
        require_equal(f"half the best gain of {left} and {right}", best / 2, value)


page.claim(
    "enumerated",
    "every_grouping",
    "Trying every grouping gives the same, for 3 classes of up to 2 rows in each child, empty "
    "classes and equal shares included.",
    half_the_best_grouping,
)
trees.check(page, rule)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
