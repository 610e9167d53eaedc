"""The fast search.

The library scores splits in floats, and compares exactly only those that floats cannot tell apart.
Which route it takes depends on the table. Each route is run here on a table made for it, and every
node is held to the gains that the pages above derived.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import accumulate
from operator import mul

from sympy import Sum, log

from derivations import absolute_error, entropy, gini, poisson, twoing, variance
from derivations.checks import fast_routes, groupings, routes, searches
from derivations.checks.enumeration import Sums, added
from derivations.checks.rules import Rule
from derivations.command import main
from derivations.proof import Page, positives
from reference.formulas import impurity as library
from reference.tree import fit_classification_tree, fit_regression_tree
from reference.tree.engine.search.nominal.cutting_planes import SubsetSearch
from reference.tree.engine.search.nominal.hyperplanes import turns
from reference.tree.engine.search.nominal.knapsack import Knapsack

page = Page("search", __doc__)


page.section("Many classes")

(c,) = positives("c")
square = page.step(
    "Gini's score times W adds one term for each class. Moving a row changes only its own class's.",
    "f(c)",
    gini.score.atoms(Sum).pop().function.xreplace({gini.c[gini.k]: c}),
)
page.tie(library.gini_term, c, equals=square)
product = page.step(
    "The same holds for the entropy's score.",
    "f(c)",
    entropy.score.atoms(Sum).pop().function.xreplace({entropy.counts[entropy.k]: c}),
)
page.tie(library.entropy_term, c, log, equals=product)


page.section("Fitted trees")


def moments(targets: Sequence[Fraction], weights: Sums) -> Sums:
    """W, S and Q."""
    return tuple(sum(w * y**k for w, y in zip(weights, targets, strict=True)) for k in range(3))


def by_variance(targets: Sequence[Fraction], *children: Sums) -> Fraction:
    return variance.rule.gain([moments(targets, child) for child in children])


def by_classes(rule: Rule, targets: Sequence[Fraction], *children: Sums) -> Fraction:
    return rule.gain([(sum(child), *child) for child in children])


def by_deviance(targets: Sequence[Fraction], *children: Sums) -> Fraction | None:
    left, right = (moments(targets, child)[:2] for child in children)
    return poisson.gain_in_bits(*left, *right) if left[1] and right[1] else None


def by_absolute_error(targets: Sequence[Fraction], *children: Sums) -> Fraction:
    def least_loss(weights: Sums) -> Fraction:
        """Some target is a median, so it is enough to try each."""
        weight, total, _ = moments(targets, weights)
        below = zip(
            targets, accumulate(map(mul, weights, targets)), accumulate(weights), strict=True
        )
        return min(absolute_error.loss_about(m, total, weight, *sums) for m, *sums in below)

    return least_loss(added(children)) - sum(map(least_loss, children))


FOR_CLASSES: dict[str, routes.Gain] = {
    topic.rule.criterion: partial(by_classes, topic.rule) for topic in (gini, twoing, entropy)
}
GAINS: dict[str, routes.Gain] = {
    "squared_error": by_variance,
    "absolute_error": by_absolute_error,
    "poisson": by_deviance,
    **FOR_CLASSES,
}

for cases, what in {
    routes.near_ties: "gains that differ by about the error of floats",
    routes.exact_ties: "many exact ties",
    routes.far_magnitudes: "weights or targets 25 orders of magnitude apart",
    routes.many_classes: "14 classes",
    routes.few_values: "510 rows of 40 features with up to 4 values",
    routes.gaps_and_levels: "gaps that go to the best side, and a nominal feature",
}.items():
    gains = FOR_CLASSES if cases is routes.many_classes else GAINS
    page.claim(
        "checked",
        cases.__name__,
        f"On seeded tables with {what}, each split is the first of greatest derived gain, under "
        f"each of the {len(gains)} criteria that apply.",
        partial(routes.judge_all, cases, gains),
        fit_regression_tree,
        fit_classification_tree,
    )
page.claim(
    "checked",
    "long_tables",
    "So it is on tables of 4,000 rows or more with few values, whose rows are counted.",
    partial(fast_routes.long_tables_are_counted, GAINS),
    fit_regression_tree,
    fit_classification_tree,
)
page.claim(
    "checked",
    "long_tie",
    "With x = y = 0, 1, 2, each 300,001 times, the two cuts tie by symmetry, and the first wins.",
    fast_routes.long_tie_goes_first,
    fit_regression_tree,
)
page.claim(
    "checked",
    "prime_factors",
    "The table by which small entropies are compared holds each integer's prime factors.",
    searches.exponents_factorise,
    fit_classification_tree,
)
page.claim(
    "checked",
    "routes",
    "Ordinary tables take the routes that are meant for them, and need no gains in rationals.",
    fast_routes.of_trees,
    fit_regression_tree,
    fit_classification_tree,
)


page.section("Many levels, and more than two branches")

for tables, what in {
    groupings.ordered_by_means: "12 nominal levels, and a number or two classes as the target",
    groupings.many_classes: "11 or 12 nominal levels, and 3 or 4 classes",
    groupings.barred_optimum: "up to 21 nominal levels, whose best subset is not allowed",
    groupings.pairs_of_medians: "13 nominal levels under the absolute error",
    groupings.levels_in_three_branches: "up to 8 nominal levels and up to 4 branches",
    groupings.seeded_mixtures: "up to 16 nominal levels of a few kinds, and seeded options",
    groupings.long_multiway: "up to 37 values and up to 4 branches, some beside an outlier",
}.items():
    page.claim(
        "checked",
        f"groupings.{tables.__name__}",
        f"On seeded tables with {what}, the split is the first allowed one of greatest derived "
        "gain.",
        partial(groupings.judge_all, tables, GAINS),
        fit_regression_tree,
        fit_classification_tree,
    )
page.claim(
    "checked",
    "hyperplanes",
    "In up to 5 dimensions, every subset that one of 3,000 seeded hyperplanes cuts off is listed.",
    searches.turns_list_each_side,
    turns,
)
page.claim(
    "checked",
    "knapsack",
    "Under seeded limits on 7 levels, the knapsack takes the first allowed set of greatest value.",
    searches.knapsack_is_best,
    Knapsack.best,
)
page.claim(
    "checked",
    "cutting_planes",
    "Under such limits, the cutting planes find the first allowed subset of greatest derived gain.",
    partial(searches.cutting_planes_find_the_best, gini.rule),
    SubsetSearch.best,
)

if __name__ == "__main__":
    main(page)
