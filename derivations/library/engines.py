"""The engines give the bits of the plain definitions.

`reference/plain/` states each algorithm as a textbook would, and the engines are the fast code that
ships. Each claim draws awkward tables and options from seeds. The engines choose their routes by
size, so the thresholds are moved until tables of a few rows take the routes of large ones.
"""

from functools import partial

from derivations.differential import linear, sgd, trees
from derivations.proof import Page
from reference.linear import fit_linear, fit_sgd
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

page = Page("engines", __doc__)

CASES = {linear: 108, sgd: 48, trees: 294}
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
    "sgd",
    f"In {CASES[sgd]} cases, the descent takes the plain steps: exactly with a rational step size, "
    "and to nine digits in floats.",
    partial(sgd.MODEL.check, range(CASES[sgd])),
    fit_sgd,
)
page.claim(
    "checked",
    "trees",
    f"In {CASES[trees]} cases, under every criterion and by every route, a tree has the plain "
    "nodes and predictions. It is pruned and cross-validated as the plain tree is.",
    partial(trees.MODEL.check, range(CASES[trees])),
    fit_regression_tree,
    fit_classification_tree,
    cross_validate,
)
