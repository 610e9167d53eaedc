"""Faults planted inside the engines and the plain definitions each fail the check meant for them.

test_linear_routes.py and test_search.py plant those of the digits and of the search for one cut.
"""

import math
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest

from derivations.checks.datasets import built_in
from derivations.proof.claims import decide
from reference.exact import definite, digit_products, digits, logarithms, rounding, tails
from reference.linear import fit as linear_fit
from reference.linear import positive
from reference.linear.engine import (
    conditioning,
    fixed_point,
    input_rounding,
    levels,
    near_rank,
    prediction,
    rank,
    scores,
    solution,
    span,
    standardised,
)
from reference.linear.model_formula import coding
from reference.linear.statistics import inference, tables
from reference.plain import cart, least_squares, pruning, sgd, splits
from reference.plain.options import cross_validation, diagnostics
from reference.plain.options import inference as plain_inference
from reference.plain.options import sandwich as plain_sandwich
from reference.plain.options.input_rounding import NO_ROUNDING
from reference.tree import classes, flat, variants
from reference.tree.arrays import NodeArrays
from reference.tree.engine import growth
from reference.tree.engine.search import draws, groupings, intervals, layer
from reference.tree.engine.search.nominal import cutting_planes, hyperplanes, knapsack, subsets
from reference.tree.engine.search.ordered import counting, ties


def instead(value):
    return lambda real, *_, **__: value


def bent(change):
    return lambda real, *arguments, **options: change(real(*arguments, **options))


def given(**options):
    return lambda real, *arguments, **others: real(*arguments, **others | options)


def undecided_is_zero(real, self):
    value = logarithms.ball(self)
    return (value > 0) - (value < 0)


FAULTS = {
    "levels are sorted by sum and not by mean": (
        "search.groupings.ordered_by_means",
        (subsets, "ratio_keys", lambda real, totals, weights: totals.astype(float)),
    ),
    "the allowed error is compared with the loss and not its rate": (
        "tree_options.stopping",
        (growth, "sums_of_nodes", bent(lambda s: SimpleNamespace(losses=s.losses, weights=1))),
    ),
    "the interval search has no slack": (
        "search.groupings.long_multiway",
        (groupings, "best_intervals", given(slack=0)),
    ),
    "an undecided sum of logarithms is a tie": (
        "arithmetic.logarithms",
        (logarithms.LogSum, "_sign", undecided_is_zero),
    ),
    "the slack has no term for each row": (
        "search.long_tie",
        (layer, "gain_error", lambda real, rule, n_rows, *rest: real(rule, 0 * n_rows, *rest)),
    ),
    "a stretch is cut one part too late": (
        "search.groupings.long_multiway",
        (intervals._Stretch, "leading", bent(lambda stops: stops[:1] * 0 + stops.max() + 1)),
    ),
    "only the first hyperplane turns": (
        "search.groupings.many_classes",
        (hyperplanes, "combinations", bent(lambda choices: iter([next(choices)]))),
    ),
    "the cutting planes stop at once": (
        "search.groupings.barred_optimum",
        (cutting_planes.SubsetSearch, "best", lambda real, self: self._farthest([1] * 5)),
    ),
    "a pivot's multiples take no side": (
        "search.hyperplanes",
        (hyperplanes, "_eliminated", bent(lambda pair: (pair[0], pair[1] * 0))),
    ),
    "the first two pivots never both join the subset": (
        "search.hyperplanes",
        (hyperplanes, "product", bent(lambda signs: [s for s in signs if s[:2] != (1, 1)])),
    ),
    "repeated ties are dropped across nodes": (
        "search.gaps_and_levels",
        (groupings, "_first_of_equals", bent(lambda pair: (pair[0][:1], pair[1][:1]))),
    ),
    "the knapsack's ties go to the last": (
        "search.knapsack",
        (knapsack, "_rank", lambda real, one: (one.value, one.mask)),
    ),
    "the first allowed sums are taken for the best": (
        "search.cutting_planes",
        (
            cutting_planes.SubsetSearch,
            "best",
            lambda real, self: self.knapsack.best([1] * 7) and self._farthest([1] * 3),
        ),
    ),
    "a prime is trusted": (
        "least_squares_engine.unlucky_prime",
        (rank, "_confirmed", instead(True)),
    ),
    "three branches are never tried": (
        "search.groupings.levels_in_three_branches",
        (groupings, "best_intervals", given(most=2)),
    ),
    "counting ignores the weights": (
        "search.long_tables",
        (counting, "_keys", bent(lambda k: k._replace(terms=[t * 0 + 1 for t in k.terms]))),
    ),
    "every tie goes to rationals": ("search.routes", (ties, "_same_rows", instead(None))),
    "every prediction goes to balls": (
        "least_squares_engine.routes",
        (prediction, "error_bound", instead(1e300)),
    ),
    "children draw as their parent did": (
        "conventions.trees",
        (growth, "child_states", lambda real, parents, _: draws._mix(parents)),
    ),
    "late cells are not looked at": (
        "conventions.rounding",
        (input_rounding, "_unexplained", bent(lambda values: values[:0])),
    ),
    "rounding explains ten times too much": (
        "conventions.dependence",
        (near_rank, "_at_most", lambda real, left, right: real(left, right * 100)),
    ),
    "a root is taken in floats": (
        "arithmetic.ties",
        (rounding.Rounding, "exact_root", lambda real, self, square: math.sqrt(square)),
    ),
    "a tail's tie is off": ("arithmetic.tails", (tails, "rational_tail", bent(lambda p: p / 2))),
    "underflow is overlooked": ("arithmetic.digits", (digits, "_is_still_present", instead(True))),
    "Karatsuba's squares overflow": (
        "arithmetic.products",
        (digit_products, "EXACT_LIMIT", math.inf),
    ),
    "cutting off costs nothing": ("arithmetic.fixed_point", (fixed_point, "_skipped", instead(-9))),
    "a refined ball has no radius": ("arithmetic.refinement", (definite, "SAFETY", 1e-9)),
    "absorbed levels have no leverage": (
        "inference_sandwich.many_levels",
        (levels.LevelMeans, "of", bent(lambda m: replace(m, reciprocals=m.reciprocals * 0))),
    ),
    "no window spans two chunks": ("inference_sandwich.tests", (scores, "_across", instead(0))),
    "every mix is estimable": (
        "special_cases.refusals_of_linear_fits",
        (solution.Solution, "is_estimable", instead(True)),
    ),
    "a baseline need not be a level": (
        "special_cases.refusals_of_formulas",
        (coding.FormulaDesign, "_require_baselines", instead(None)),
    ),
    "costs are taken as they come": (
        "special_cases.refusals_of_trees",
        (classes, "_costs", instead(None)),
    ),
    "every row is in the span": (
        "special_cases.span",
        (span.Span, "outside", bent(np.zeros_like)),
    ),
    "a dependent column's VIF is NaN": (
        "special_cases.dependent",
        (linear_fit.diagnostics, "variance_inflation", instead(math.nan)),
    ),
    "a perfect fit has no F": (
        "special_cases.no_error",
        (inference.Inference, "f_test", instead((math.nan, math.nan))),
    ),
    "figures are rounded twice": (
        "special_cases.printed",
        (tables, "to_digits", instead(rounding.TO_FLOAT)),
    ),
    "floats are trusted with the least eigenvalue": (
        "special_cases.condition",
        (conditioning, "_from_inverse", instead(1e8)),
    ),
    "a slope at zero never rises": (
        "special_cases.positive",
        (positive.Solution, "restricted", instead(SimpleNamespace(rank=0))),
    ),
    "the trace is in standard units": (
        "special_cases.descent",
        (standardised.Standardised, "in_data_units", lambda real, self, loss, _: (loss, 0.0)),
    ),
    "the plain threshold is the lower value": (
        "variance.splits_weighted",
        (splits, "threshold", lambda real, feature, lower, upper: lower),
    ),
    "the plain tree never stops": ("tree_options.stopping", (cart, "within", instead(False))),
    "the plain links are half as strong": (
        "tree_options.ways_to_prune",
        (pruning, "critical_alpha", bent(lambda alpha: alpha / 2)),
    ),
    "the plain folds are not shuffled": (
        "tree_options.seeded_folds",
        (cross_validation, "_shuffled", bent(sorted)),
    ),
    "the plain fit ignores rounding": (
        "plain_linear.fit",
        (least_squares, "rounding_of", instead(NO_ROUNDING)),
    ),
    "the plain fit has one more degree of freedom": (
        "plain_linear.statistics",
        (plain_inference, "residual_df", bent(lambda df: df + 1)),
    ),
    "the plain VIF is about zero": (
        "plain_linear.influence",
        (diagnostics, "total_squares", bent(lambda tss: tss + 1)),
    ),
    "the plain sandwich has no leverages": (
        "plain_linear.sandwiches",
        (plain_sandwich, "leverages", bent(lambda each: [Fraction(0)] * len(each))),
    ),
    "the plain step is too short": (
        "plain_linear.descent",
        (sgd, "first_step", bent(lambda step: step / 2)),
    ),
    "the least gain comes first": (
        "tree_options.best_first",
        (variants, "heappop", lambda real, waiting: waiting.pop()),
    ),
    "the arrays' errors are doubled": (
        "tree_options.forms",
        (NodeArrays, "errors", bent(lambda errors: 2 * errors)),
    ),
    "diverted rows are not stored": (
        "tree_options.storing",
        (flat, "flatten", bent(lambda lists: replace(lists, diverted=[]))),
    ),
}


@pytest.mark.parametrize(("claim", "place"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_caught(claims, monkeypatch, claim, place):
    owner, name, fault = place
    real = getattr(owner, name)
    planted = (lambda *a, **k: fault(real, *a, **k)) if callable(fault) else fault
    monkeypatch.setattr(owner, name, planted)
    verdict = decide(claims[claim], built_in())
    assert verdict.outcome == "fails"
    assert "Error" not in verdict.failure.replace("InputError", ""), "a crash shows nothing"
