"""The engines give the bits of the plain definitions.

`reference/plain/` states each algorithm as a textbook would, and the engines are the fast code that
ships. Each claim draws awkward tables and options from seeds. The engines choose their routes by
size, so the thresholds are moved until tables of a few rows take the routes of large ones.
"""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from types import ModuleType

from derivations import bounds
from derivations.differential import (
    arithmetic,
    full_size,
    levels,
    linear,
    new_rows,
    partitions,
    rows,
    sgd,
    terms,
    trees,
)
from derivations.proof import Page, book
from derivations.proof.claims import Claim
from derivations.proof.errors import Failure, Inapplicable
from reference.exact.logarithms import ln
from reference.exact.tails import rounded_tail
from reference.linear import LinearFit, fit_linear, fit_sgd
from reference.linear.targets import fit_targets
from reference.tree import cross_validate, fit_classification_tree, fit_regression_tree

page = Page("engines", __doc__)

CASES = {
    arithmetic: 60,
    partitions: 50,
    full_size: 32,
    levels: 200,
    rows: 60,
    new_rows: 60,
    linear: 117,
    terms: 60,
    sgd: 48,
    trees: 390,
}
"""The seeds run from 0 up to these. The tests take further ones."""


def differential(name: str, model: ModuleType, words: str, *fits: Callable[..., object]) -> None:
    test = partial(model.MODEL.check, range(CASES[model]))
    page.claim("checked", name, f"In {CASES[model]} cases, {words}", test, *fits)


differential(
    "least_squares",
    linear,
    "a linear fit has the plain coefficients, rank and predictions, and the plain statistics under "
    "each kind of standard errors.",
    fit_linear,
)
differential(
    "trees",
    trees,
    "under every criterion, a tree has the plain nodes, predictions, pruning and cross-validation "
    "or, if it is too large for that, is the same by every route.",
    fit_regression_tree,
    fit_classification_tree,
    cross_validate,
)

BOUNDS = [topic for topic in bounds.TOPICS if topic not in ("digits", "scores")]
"""`scores` needs Gappa. `digits` is slow, and a digit that is not exact shows in any fit."""


def bound_claims() -> list[Claim]:
    if find_spec("z3") is None:
        raise Inapplicable("z3 is not installed (pip install z3-solver)")
    return [claim for topic in BOUNDS for claim in book.load(f"bounds.{topic}").claims]


def bounds_hold() -> None:
    if verdict := book.first_failure(bound_claims()):
        raise Failure(f"bounds.{verdict.claim.name}: {verdict.failure}")


page.claim(
    "checked",
    "float_bounds",
    "An error bound that is too small seldom changes a last bit. So the bounds are proved or "
    f"measured on the shipped code, as `make bounds` does, in the topics {', '.join(BOUNDS)}.",
    bounds_hold,
)
differential(
    "levels",
    levels,
    "each search among the subsets of levels finds the split that the list of all subsets does.",
    fit_regression_tree,
    fit_classification_tree,
)
differential(
    "full_size",
    full_size,
    "a table of thousands of rows has the plain fit, one of many columns is the same from its rows "
    "and from its sums, and neither needs a fallback in rationals. Floats pivot as balls do.",
    fit_linear,
)
differential(
    "partitions",
    partitions,
    "a table in partitions, run by a stand-in for Dask, has the fit of the whole.",
    fit_linear,
)
differential(
    "kept_rows",
    rows,
    "tall or wide, a fit of two targets straight from the rows has the plain coefficients, rank "
    "and predictions, and does not need the exact sums.",
    fit_targets,
)
differential(
    "new_rows",
    new_rows,
    "a new row is found to break a dependence among the columns just when it does.",
    LinearFit.predict,
)
differential(
    "learned_terms",
    terms,
    "a formula with center, scale, poly, bs or ns, and often an offset, has the plain "
    "coefficients, and the plain predictions on old and new rows.",
    fit_linear,
)
differential(
    "sgd",
    sgd,
    "the descent takes the plain steps: exactly with a rational step size, and to nine digits in "
    "floats.",
    fit_sgd,
)
differential(
    "arithmetic",
    arithmetic,
    "at or near a tie, the logarithms, roots and tails that both sides use agree with powers, "
    "closed forms and wider balls. Each radius covers its error.",
    ln,
    rounded_tail,
)
