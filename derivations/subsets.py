"""Subsets of levels.

A split on a nominal feature deals its K levels into two groups, and twoing does so with classes.
"""

from fractions import Fraction
from itertools import combinations_with_replacement, product

from sympy import Expr, Function, Integer, rsolve

from derivations import gini, variance
from derivations.checks import enumeration
from derivations.checks.rules import Rule
from derivations.command import main
from derivations.proof import Formula, Inequality, Page, positives, reals, sizes
from derivations.proof.errors import require_equal
from reference.tree import fit_classification_tree

page = Page("subsets", __doc__)


page.section("How many groupings there are")

(K,) = sizes("K")
g = Function("g")
number = page.step(
    "A new level joins either side of a grouping, or stands alone: g(K + 1) = 2g(K) + 1, from "
    "g(1) = 0. SymPy solves that.",
    "g(K)",
    rsolve(g(K + 1) - 2 * g(K) - 1, g(K), {g(Integer(1)): 0}),
)
page.prove(
    "count", "K levels have 2^(K − 1) − 1 groupings.", number, 2 ** (K - 1) - 1, label="g(K)"
)
page.prove(
    "count_recurs",
    "That number obeys the recurrence, so no trust in the solver is needed.",
    number.xreplace({K: K + 1}),
    2 * number + 1,
    label="g(K + 1)",
)


def count_the_groupings() -> None:
    for levels in range(1, 11):
        found = sum(1 for _ in enumeration.groupings([(1,)] * levels, 2))
        require_equal(f"the number of groupings of {levels}", found, Formula(number, K)(levels))


page.claim(
    "enumerated", "count_listed", "Listing them agrees, for up to 10 levels.", count_the_groupings
)


page.section("The best one is a prefix")

a, b, v = positives("a b v")
mean_l, mean_r, u = reals("ȳ_l ȳ_r u")


def score(weight: Expr, total: Expr) -> Expr:
    return variance.score.xreplace({variance.W: weight, variance.S: total})


before = page.define(
    "The left child holds a level of weight v and mean u, and a weight a besides. The right child "
    "has the weight b. Their scores add up to:",
    "s",
    score(a + v, (a + v) * mean_l) + score(b, b * mean_r),
)
after = page.step(
    "Move that level to the right.",
    "s′",
    score(a, (a + v) * mean_l - v * u) + score(b + v, b * mean_r + v * u),
)
nearer = (u - mean_l) ** 2 - (u - mean_r) ** 2
page.prove(
    "exchange",
    "Moving a level to a child whose mean is as near gains, unless all three means are equal. So "
    "a best split cuts the levels in order of their means. For two classes, Gini is twice the "
    "variance of an indicator, and the same follows.",
    after - before,
    v * nearer + v**2 * (u - mean_l) ** 2 / a + v**2 * (u - mean_r) ** 2 / (b + v),
    label="s′ − s",
    given=[Inequality(nearer, "u is at least as near to ȳ_r")],
    sign="two squares, and the hypothesis",
)


def prefixes_suffice(rule: Rule, kinds: list[enumeration.Sums], most: int) -> None:
    in_order = sorted(kinds, key=lambda sums: Fraction(sums[1], sums[0]))
    for levels in range(2, most + 1):
        for parts in combinations_with_replacement(in_order, levels):
            best = max(map(rule.gain, enumeration.groupings(parts, 2)))
            prefix = max(map(rule.gain, enumeration.intervals(parts, 2)))
            require_equal(f"the best prefix's gain for {parts}", prefix, best)


page.claim(
    "enumerated",
    "prefix_regression",
    "A prefix is best for up to 4 levels, each of weight 1 or 2 and of mean 0, 1, 2 or 5.",
    lambda: prefixes_suffice(
        variance.rule, [(w, w * y, w * y * y) for w, y in product((1, 2), (0, 1, 2, 5))], 4
    ),
)
page.claim(
    "enumerated",
    "prefix_two_classes",
    "A prefix is best for up to 4 levels, each with up to 2 rows of each of two classes.",
    lambda: prefixes_suffice(
        gini.rule, [(x + y, x, y) for x, y in product(range(3), repeat=2) if x + y], 4
    ),
)


def middle_level_wins() -> bool:
    parts = [(1, 1, 0), (3, 1, 2), (1, 0, 1)]
    prefixes, allowed = (
        [two for two in splits(parts, 2) if min(two)[0] >= 2]
        for splits in (enumeration.intervals, enumeration.groupings)
    )
    tree = fit_classification_tree(
        [[level] for level in "abbbc"], [0, 0, 1, 1, 1], nominal=[0], min_samples_leaf=2
    )
    gains = [*map(gini.rule.gain, allowed), tree.nodes[0].gain]
    return not prefixes and gains == [Fraction(1, 75)] * 2


page.refute(
    "always_a_prefix",
    "The best subset is always a prefix.",
    "Take levels with the class counts (1, 0), (1, 2) and (0, 1), and at least two rows a leaf. No "
    "prefix is allowed, yet the middle level alone gains 1/75, and the library finds it.",
    middle_level_wins,
    fit_classification_tree,
)

if __name__ == "__main__":
    main(page)
