"""Conventions, where the fast code follows the plain.

Some rules are chosen and not derived: which columns rounding can explain, which of two equal splits
wins, which features a node draws. `reference/plain/` states them. On this page alone, the plain
definition gives the expected values, so these checks show agreement and nothing more.
"""

from derivations.checks import agreement
from derivations.command import main
from derivations.proof import Page
from reference.linear import fit_linear
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

page = Page("conventions", __doc__)

page.claim(
    "checked",
    "rounding",
    "A column's record of its rounding is that of its cells, taken one at a time.",
    agreement.cells_show_their_rounding,
    fit_linear,
)
page.claim(
    "checked",
    "dependence",
    "On seeded tables on both sides of the limit, the same columns count as dependent but for "
    "rounding, and the slopes are the same.",
    agreement.rounding_hides_the_same_columns,
    fit_linear,
)
page.claim(
    "checked",
    "trees",
    "On seeded tables with ties and gaps, under seeded options, the trees have the same nodes.",
    agreement.random_trees_are_the_same,
    fit_regression_tree,
    fit_classification_tree,
)
page.claim(
    "checked",
    "draws",
    "So they do when most of the features that are drawn have no allowed split.",
    agreement.draws_go_on_alike,
    fit_regression_tree,
)
page.claim(
    "checked",
    "held_out",
    "With weights, priors and costs, the held-out risks and their standard errors are the same.",
    agreement.risks_are_the_same,
    cross_validate,
)

if __name__ == "__main__":
    main(page)
