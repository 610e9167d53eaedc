"""Ordering levels by their means.

In regression, and with two classes, a level of unit weight has a single mean y. A child's tangent
plane is then a line in y. If a child of higher mean always has the steeper line, each child is
highest on one interval of y, so some best split cuts the levels in the order of their means.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement

from sympy import Expr, Integer, log

from derivations import twoing
from derivations.checks import enumeration
from derivations.checks.enumeration import Sums
from derivations.more_trees.subsets import order_suffices
from derivations.more_trees.subsets_hyperplane import (
    LEVELS,
    Term,
    W,
    count,
    logarithmic_plane,
    m,
    quadratic_plane,
    rate,
)
from derivations.proof import (
    Formula,
    Page,
    exact_log2,
    kept_apart,
    positives,
    reals,
)
from derivations.proof.errors import require_equal

page = Page("subsets_ordering", __doc__)


page.section("Any number of children")

(low,), (rise, step) = reals("y"), positives("ε δ")


def crossing(plane: Term, mean: Expr) -> Expr:
    """How much more a level of mean y + ε favours the child of mean m + δ than one of mean y."""
    higher = plane(low + rise, mean + step) - plane(low + rise, mean)
    return kept_apart(higher, -(plane(low, mean + step) - plane(low, mean)))


def of_variance(value: Expr, mean: Expr) -> Expr:
    return quadratic_plane(value, Integer(1), mean)


def of_poisson(value: Expr, mean: Expr) -> Expr:
    return logarithmic_plane(value, Integer(1), mean)


def log_of_ratio(smaller: Expr, larger: Expr) -> Expr:
    """log(larger/smaller), in a shape that shows its sign."""
    t = smaller / larger
    return kept_apart(t - 1 - log(t), step / larger)


page.prove(
    "variance_orders",
    "Send each level to the child whose plane is highest. Of any two children, with the means m "
    "and m + δ, a level's preference for the second grows as its own mean y rises by ε.",
    crossing(of_variance, m),
    2 * step * rise,
    sign="a product of positive numbers",
)
page.prove(
    "poisson_orders",
    "The same holds for the Poisson score.",
    crossing(of_poisson, rate),
    rise * log_of_ratio(rate, rate + step),
    sign="log t ≤ t − 1",
)
(rest,) = positives("r")
for name, plane_of, growth, reason in [
    ("Gini", of_variance, 4 * step * rise, "a product of positive numbers"),
    (
        "entropy",
        of_poisson,
        rise * log_of_ratio(rate, rate + step) + rise * log_of_ratio(rest, rest + step),
        "log t ≤ t − 1",
    ),
]:

    def preference(value: Expr, plane: Term = plane_of) -> Expr:
        second = plane(value, rate + step) + plane(1 - value, rest)
        return second - plane(value, rate) - plane(1 - value, rest + step)

    page.prove(
        f"{name.lower()}_orders",
        f"The same holds for {name} with two classes, whose shares are y and 1 − y in the level, "
        "m and r + δ in the first child, and m + δ and r in the second.",
        kept_apart(preference(low + rise), -preference(low)),
        growth,
        sign=reason,
    )

poisson_score = Formula(count * (log(count) - log(W)), W, count, logarithm=exact_log2)


def poisson_scores(children: Sequence[Sums]) -> Fraction:
    first, *others = (poisson_score(*child) for child in children)
    return sum(others, first)


for name, width in [("prefix_poisson", 2), ("intervals_poisson", 3)]:
    page.claim(
        "enumerated",
        name,
        f"Under the Poisson score, cutting the levels in order of their means gives a best split "
        f"into {width} children, for up to 4 levels, each of weight 1 or 2 and of mean 1, 2 or 5.",
        partial(
            order_suffices,
            poisson_scores,
            [(w, w * y) for w in (1, 2) for y in (1, 2, 5)],
            4,
            width,
        ),
    )


page.section("Twoing")

page.remark(
    "Twoing is half the best two-class Gini gain over the groupings of the classes. So choose the "
    "grouping first: for each one, ordering the levels by their means finds the best subset."
)


def one_ordering_for_each_grouping() -> None:
    for levels in combinations_with_replacement(LEVELS, 4):
        best = max(map(twoing.rule.gain, enumeration.groupings(levels, 2)))
        found: list[Fraction] = []
        for alone in (1, 2, 3):  # With three classes, each grouping has one class alone.
            in_order = sorted(levels, key=lambda x: Fraction(x[alone], x[0]))
            found += map(twoing.rule.gain, enumeration.intervals(in_order, 2))
        require_equal(f"the best twoing value of a prefix of {levels}", max(found), best)


page.claim(
    "enumerated",
    "twoing_orderings",
    "For each grouping of the classes, order the levels by their share of one superclass. A prefix "
    f"of one of those orders is a best twoing split, for any 4 levels from {len(LEVELS)} kinds "
    "with 3 classes.",
    one_ordering_for_each_grouping,
)
