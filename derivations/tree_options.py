"""The options of a tree.

The pages above derive what a split gains. This one runs the options that govern growth and pruning,
and the ways of reading a tree, on small tables with weights. Each is held to its definition, worked
out row by row. The plain definition of CART must grow and prune the same trees.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial

from derivations import gini, pruning, variance
from derivations.checks import extreme_trees, subtrees, tree_forms
from derivations.checks import tree_options as checks
from derivations.checks.datasets import TASKS
from derivations.command import main
from derivations.proof import Page
from derivations.proof.evaluate import natural_log
from reference.tree import (
    Tree,
    cross_validate,
    fit_classification_tree,
    fit_regression_tree,
    flat,
    variants,
)

page = Page("tree_options", __doc__)
fits = fit_regression_tree, fit_classification_tree


def squared_error(w: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
    sums = (sum(a * b**power for a, b in zip(w, y, strict=True)) for power in range(3))
    return sum(w) * variance.rule.impurity(tuple(sums))


def class_weights(w: Sequence[Fraction], y: Sequence[Fraction]) -> list[Fraction]:
    return [sum((a for a, b in zip(w, y, strict=True) if b == k), Fraction()) for k in {*y}]


def gini_loss(w: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
    return sum(w) * gini.rule.impurity((sum(w), *class_weights(w, y)))


def misclassified(w: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
    return sum(w) - max(class_weights(w, y))


def absolute_error(w: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
    """The loss is linear between the targets, so it is least at one of them."""
    return min(sum((a * abs(b - v) for a, b in zip(w, y, strict=True)), Fraction()) for v in {*y})


def deviance(w: Sequence[Fraction], y: Sequence[Fraction]) -> Fraction:
    pairs = [*zip(w, y, strict=True)]
    mean = sum(a * b for a, b in pairs) / sum(w, Fraction())
    terms = (a * ((b and b * natural_log(b / mean)) - (b - mean)) for a, b in pairs)
    return 2 * sum(terms, Fraction())


impurities: dict[str, checks.Loss] = {"regression": squared_error, "classification": gini_loss}


page.section("Growing")

page.check(
    "stopping",
    "Under each stopping rule in turn, a node is a leaf just when a reason holds, and records the "
    "first that does.",
    partial(checks.stops_by_each_rule, impurities | {"classification": misclassified}),
    *fits,
    on=TASKS,
)
page.check(
    "best_side",
    "With gaps sent to the best side, no split gains more than the chosen one, whether the gaps go "
    "left, right or alone.",
    partial(checks.splits_are_best, impurities, {"missing": "best_side"}),
    *fits,
    on=TASKS,
)
page.check(
    "max_features",
    "With one feature drawn at each node, each split is the best on its own feature, and a node "
    "that some feature can split is split.",
    partial(checks.splits_are_best, impurities, {"max_features": 1}),
    *fits,
    on=TASKS,
)
page.check(
    "absolute_error",
    "Under the absolute error, each impurity and gain is as defined, and no split gains more.",
    partial(
        checks.splits_are_best, {"regression": absolute_error}, {"criterion": "absolute_error"}
    ),
    fit_regression_tree,
    on=["regression"],
)
page.check(
    "medians",
    "Each node of that tree predicts the middle of the values at which its loss is least.",
    checks.medians_are_least,
    fit_regression_tree,
    on=["regression"],
)
page.check(
    "poisson",
    "Under the Poisson deviance, on counts made from the target's ranks, each impurity and gain is "
    "as defined, and no split whose children both have a positive count gains 2⁻⁸⁰ more.",
    partial(checks.splits_are_best, {"regression": deviance}, {"criterion": "poisson"}),
    fit_regression_tree,
    on=["regression"],
)


page.section("Pruning")

page.check(
    "ways_to_prune",
    "Pruning by a number of leaves, by a greatest risk and by validation rows each gives the tree "
    "on the derived path that its definition names.",
    partial(subtrees.each_way_selects_its_step, pruning.derived),
    Tree.prune,
    on=TASKS,
)
page.check(
    "choice",
    "Cross-validation chooses the smallest tree of least held-out risk, or the smallest within a "
    "standard error of that, as its rule says.",
    partial(subtrees.each_rule_chooses_its_step, pruning.derived),
    cross_validate,
    on=TASKS,
)
page.check(
    "seeded_folds",
    "Seeded folds deal the sorted rows by NumPy's permutation. With weights, and under the Poisson "
    "deviance, the library and the plain definition find the same held-out risks.",
    tree_forms.seeded_folds_are_numpys,
    cross_validate,
    on=TASKS,
)
page.check(
    "best_first",
    "Limited to a number of leaves as in scikit-learn, a tree keeps the splits that gain most, "
    "from the root down.",
    partial(tree_forms.best_first_takes_the_greatest_gains, impurities),
    variants.best_first,
    on=TASKS,
)


page.section("Reading a tree")

page.check(
    "importances",
    "A feature's importance is the sum of its splits' gains, to which a surrogate adds its "
    "adjusted agreement times its split's gain.",
    partial(checks.importances_add_gains, impurities),
    Tree.importance,
    on=TASKS,
)
page.check(
    "rules",
    "The training rows that meet a rule, gaps included, are just those of its leaf, and its "
    "support is their share of the weight.",
    checks.rules_hold_their_rows,
    Tree.rules,
    on=TASKS,
)
page.check(
    "new_levels",
    "A row whose levels are all new takes the heaviest branch at every node.",
    checks.new_levels_take_the_heaviest_branch,
    Tree.apply,
    on=TASKS,
)
page.check(
    "forms",
    "A tree's arrays and its printed lines give the depth, rows, weight and error of each node.",
    partial(tree_forms.forms_show_the_rows, impurities | {"classification": misclassified}),
    *fits,
    on=TASKS,
)
page.check(
    "storing",
    "Through the lists that a model file holds, a tree keeps its nodes, gains and pruning path.",
    tree_forms.storing_loses_nothing,
    flat.assemble,
    on=TASKS,
)


page.section("Extreme numbers")

CHECKS: dict[str, tuple[str, Callable[[], None]]] = {
    "thresholds": (
        "A threshold separates neighbouring floats, huge ones, and fractions that round alike.",
        extreme_trees.thresholds_separate,
    ),
    "scales": (
        "Targets near either end of the floats' range, or on a large offset, give the same splits.",
        extreme_trees.targets_of_any_size,
    ),
    "many_nodes": (
        "With y = x on 8,192 evenly spaced rows, every node is cut in the middle.",
        extreme_trees.many_nodes_halve,
    ),
    "close_links": (
        "Pruning is optimal even where the values of α round to one float.",
        partial(extreme_trees.links_that_round_alike, pruning.derived),
    ),
    "other_rows": (
        "A tree's risk on other rows is their weighted mean loss, under its priors and costs.",
        extreme_trees.risks_on_other_rows,
    ),
}
for name, (statement, test) in CHECKS.items():
    page.claim("checked", name, statement, test, *fits)

if __name__ == "__main__":
    main(page)
