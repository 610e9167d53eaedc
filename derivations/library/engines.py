"""The engines give the bits of the plain definitions.

`reference/plain/` states each algorithm as a textbook would, and the engines are the fast code that
ships. Each claim draws awkward tables and options from seeds. The engines choose their routes by
size, so the thresholds are moved until tables of a few rows take the routes of large ones.
"""

from functools import partial

from derivations.differential import arithmetic, linear, rows, sgd, terms, trees
from derivations.proof import Page
from reference.exact.logarithms import ln
from reference.exact.tails import rounded_tail
from reference.linear import fit_linear, fit_sgd
from reference.linear.targets import fit_targets
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

page = Page("engines", __doc__)

CASES = {arithmetic: 60, rows: 60, linear: 104, terms: 60, sgd: 48, trees: 330}
"""The seeds run from 0 up to these. The tests take further ones."""

page.claim(
    "checked",
    "least_squares",
    f"In {CASES[linear]} cases, a linear fit has the plain coefficients, rank and predictions, and "
    "the plain statistics under each kind of standard errors.",
    partial(linear.MODEL.check, range(CASES[linear])),
    fit_linear,
)
page.claim(
    "checked",
    "kept_rows",
    f"In {CASES[rows]} cases, tall or wide, a fit of two targets straight from the rows has the "
    "plain coefficients, rank and predictions, and does not need the exact sums.",
    partial(rows.MODEL.check, range(CASES[rows])),
    fit_targets,
)
page.claim(
    "checked",
    "learned_terms",
    f"In {CASES[terms]} cases, a formula with center, scale, poly, bs or ns, and often an offset, "
    "has the plain coefficients, and the plain predictions on old and new rows.",
    partial(terms.MODEL.check, range(CASES[terms])),
    fit_linear,
)
page.claim(
    "checked",
    "sgd",
    f"In {CASES[sgd]} cases, the descent takes the plain steps: exactly with a rational step size, "
    "and to nine digits in floats.",
    partial(sgd.MODEL.check, range(CASES[sgd])),
    fit_sgd,
)
page.claim(
    "checked",
    "trees",
    f"In {CASES[trees]} cases, under every criterion, a tree has the plain nodes, predictions, "
    "pruning and cross-validation or, if it is too large for that, is the same by every route.",
    partial(trees.MODEL.check, range(CASES[trees])),
    fit_regression_tree,
    fit_classification_tree,
    cross_validate,
)
page.claim(
    "checked",
    "arithmetic",
    f"In {CASES[arithmetic]} cases at or near a tie, the logarithms, roots and tails that both "
    "sides use agree with powers, closed forms and wider balls. Each radius covers its error.",
    partial(arithmetic.MODEL.check, range(CASES[arithmetic])),
    ln,
    rounded_tail,
)
