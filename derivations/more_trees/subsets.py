"""Subsets of levels.

A split on a nominal feature divides its K levels into two groups, as twoing does with classes.
This page counts the groupings, and shows that with one mean for each level few need be tried.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, product
from typing import TypeAlias

from sympy import Expr, Function, Integer, rsolve

from derivations import gini, twoing, variance
from derivations.checks import enumeration
from derivations.checks.enumeration import Sums
from derivations.more_trees import entropy
from derivations.proof import Formula, Inequality, Page, positives, reals, sizes
from derivations.proof.errors import require_equal
from reference.tree import fit_classification_tree

Gain: TypeAlias = Callable[[Sequence[Sums]], Fraction]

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
    "count",
    "That number, 2^(K − 1) − 1, obeys the recurrence.",
    number.xreplace({K: K + 1}),
    2 * number + 1,
    label="g(K + 1)",
)


def count_the_groupings() -> None:
    for levels in range(1, 11):
        found = sum(1 for _ in enumeration.groupings([(1,)] * levels, 2))
        require_equal(f"the number of groupings of {levels}", found, Formula(number, K)(levels))


page.claim(
    "enumerated",
    "count_listed",
    "Listing the groupings gives that number, for 1 to 10 levels.",
    count_the_groupings,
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
    "Moving a level to a child whose mean is at least as near to its own never lowers the score.",
    after - before,
    v * nearer + v**2 * (u - mean_l) ** 2 / a + v**2 * (u - mean_r) ** 2 / (b + v),
    label="s′ − s",
    given=[Inequality(nearer, "u is at least as near to ȳ_r")],
    sign="two squares, and the hypothesis",
)
page.remark(
    "The move gains unless all three means are equal. So in a best split each level is with the "
    "nearer mean, and the split cuts the levels in the order of their own means."
)
(q,) = reals("q")
page.prove(
    "two_classes_are_variance",
    "For two classes, the Gini index is twice the variance of one class's indicator.",
    twoing.two_class(q),
    2 * variance.variance.xreplace({variance.W: v, variance.S: q * v, variance.Q: q * v}),
    label="i(t)",
)


def order_suffices(gain: Gain, kinds: Sequence[Sums], most_levels: int, width: int = 2) -> None:
    """Among all groupings of some levels, a best one must cut them in the order of their means."""
    in_order = sorted(kinds, key=lambda sums: Fraction(sums[1], sums[0]))
    for levels in range(width, most_levels + 1):
        for parts in combinations_with_replacement(in_order, levels):
            best = max(map(gain, enumeration.groupings(parts, width)))
            ordered = max(map(gain, enumeration.intervals(parts, width)))
            require_equal(f"the best gain of a cut of {parts}", ordered, best)


values: list[Sums] = [(w, w * y, w * y * y) for w, y in product((1, 2), (0, 1, 2, 5))]
counts: list[Sums] = [(x + y, x, y) for x, y in product(range(3), repeat=2) if x + y]
of_values = "each of weight 1 or 2 and of mean 0, 1, 2 or 5"
of_counts = "each with up to 2 rows of each of two classes"

for name, criterion, rule, kinds, which in [
    ("regression", "the variance", variance.rule, values, of_values),
    ("two_classes", "Gini", gini.rule, counts, of_counts),
    ("entropy", "entropy", entropy.rule, counts, of_counts),
]:
    page.claim(
        "enumerated",
        f"prefix_{name}",
        f"Under {criterion}, a prefix in order of means is best for up to 4 levels, {which}.",
        partial(order_suffices, rule.gain, kinds, 4),
    )
    page.claim(
        "enumerated",
        f"intervals_{name}",
        "For the same levels and three children, cutting that order in two places is best.",
        partial(order_suffices, rule.gain, kinds, 4, width=3),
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
