"""The slack of the split search.

A split is discarded when its gain in floats is more than the slack below the best one's. So the
slack must cover the errors of two gains. A node has n rows and K classes, and a split has up to L
branches. A row's true weight w is scaled so that the node's add up to about T.
"""

from fractions import Fraction
from itertools import product
from math import log2

import numpy as np
import z3

from derivations.bounds.provers import (
    LARGEST_INT64,
    NEARLY_ONE,
    BoundsPage,
    U,
    at_least,
    between,
    margin,
    prove,
    sum_error,
    value_at,
    within,
)
from derivations.bounds.scores import limits, longest_log
from derivations.bounds.tracing import (
    StandIn,
    Term,
    Traced,
    exactly,
    floats,
    same,
    stand_in,
    term,
    tracing,
)
from reference.tree import classes, criteria, routes, settings
from reference.tree.criteria import Criterion
from reference.tree.engine.search import enumeration, layer, slack

page = BoundsPage("slack", __doc__)

MOST_ROWS = 2**31
"""Ranks are int32."""

WEIGHT_UNITS, WEIGHT_ROUNDINGS = 1, 2
TARGET_ROUNDINGS = 3
PRODUCT_UNITS, PRODUCT_ROUNDINGS = 2, 6

N, K, L, WEIGHT, ROUGH_WEIGHT, LEAST_WEIGHT = z3.Reals("n K L w rough_w least_w")


def total() -> Fraction:
    """The most that a node's weights add up to."""
    return Fraction(slack.TOTAL) * NEARLY_ONE


def weight_error(weight: Term, rows: Term = 1) -> Term:
    return (WEIGHT_UNITS * rows + WEIGHT_ROUNDINGS * U * weight) * NEARLY_ONE


def product_error(weight: Term, rows: Term = 1) -> Term:
    return (PRODUCT_UNITS * rows + PRODUCT_ROUNDINGS * U * weight) * NEARLY_ONE**3


def layer_of(rule: Criterion, nodes: dict[str, object], **sample: object) -> StandIn:
    """A layer with one node, of which one row is followed."""
    options = stand_in(rule=rule, branches=Traced(L))
    unused = stand_in()
    sorted_sample = stand_in(settings=options, **sample)
    return layer.Layer(sorted_sample, stand_in(spread=same, **nodes), unused, unused, unused)


page.section("A row's terms")


@page.bound("proved", layer.Layer)
def row_weights() -> str:
    """A row's rough weight is at least 1, and within 1 + 2uw of w."""
    given, heaviest, shares, scale = z3.Reals("given heaviest shares scale")
    nodes: dict[str, object] = {"max": lambda _: Traced(heaviest), "sum": lambda _: Traced(shares)}
    one = layer_of(criteria.VARIANCE, nodes, equal_weights=False, weights=Traced(given))
    with tracing(layer, subtractable=same):
        # Any scale that all rows share will do, so the one that floats give is the true one.
        rough = z3.substitute(term(one.weights), (term(slack.TOTAL / Traced(shares)), scale))
    weight = scale * given
    prove(
        z3.And(rough >= 1, within(rough - weight, weight_error(weight))),
        heaviest == 1,
        between(0, given, 1),
        between(1, scale, slack.TOTAL),
    )
    return "z3, traced"


@page.bound("proved", layer.Layer)
def row_products() -> str:
    """A row's scaled target y is off by at most 3u, and its product with the weight by at most
    2 + 6uw. With the weight's own error, that is within what the slack counts for a row."""
    y, low, high, rough_y = z3.Reals("y low high rough_y")
    nodes: dict[str, object] = {
        "min": lambda _: Traced(low),
        "max": lambda values: Traced(z3.substitute(values.term, (y, high))),
    }
    target_error = TARGET_ROUNDINGS * U * NEARLY_ONE
    for rule in (criteria.VARIANCE, criteria.POISSON):
        one = layer_of(rule, nodes, y=Traced(y))
        with tracing(layer):
            target = term(one.unit_targets)
            one.__dict__.update(
                weights=Traced(ROUGH_WEIGHT, np.int64), unit_targets=Traced(rough_y)
            )
            rough = term(one.terms[1])
        prove(within(target - y, target_error), between(0, y, 1), low == 0, high == 1)
        prove(
            within(rough - WEIGHT * y, product_error(WEIGHT)),
            between(0, y, 1),
            between(0, rough_y, 1),
            between(0, WEIGHT, total()),
            ROUGH_WEIGHT >= 1,
            within(rough_y - y, target_error),
            within(ROUGH_WEIGHT - WEIGHT, weight_error(WEIGHT)),
        )
    margin(slack.ROW_UNITS, WEIGHT_UNITS + PRODUCT_UNITS)
    return f"z3, traced; {margin(slack.ROW_ROUNDINGS, WEIGHT_ROUNDINGS + PRODUCT_ROUNDINGS)}"


@page.bound("proved", criteria.Variance.score)
def centring() -> str:
    """Centring in integers moves a row's term by less than 1 from its centred value. A centred sum
    is at most the reduced weight H, so the score's slope in it is at most 2."""
    mean, excess, size, centred, rough, left, right, p, q = z3.Reals("mean r n C rough_C l k p q")
    for taken in (mean, mean + 1):
        prove(within(taken - (mean + excess / size), 1), excess >= 0, excess < size)
    weight = left * right / (left + right)
    exact = left * p - left * (left * p + right * q) / (left + right)
    prove(within(exact, weight), left > 0, right > 0, between(0, p, 1), between(0, q, 1))
    true, moved = (term(criteria.VARIANCE.score(exactly(1, x))) for x in (centred, rough))
    prove(
        within(moved - true, 2 * z3.Abs(rough - centred) * NEARLY_ONE),
        within(centred, 1),
        within(rough, NEARLY_ONE),
    )
    return "z3, by hand but for the score"


@page.bound("proved", slack.term_unit)
def no_overflow() -> str:
    """A node's sums fit in int64, and so do the sweep's sums of terms in their units, and the
    sum of its levels' scores, each of which is rounded up to a whole unit."""
    margin(LARGEST_INT64, total())
    largest = max(limits(rule.name).size for rule in criteria.CRITERIA.values())
    margin(LARGEST_INT64, largest * total() / Fraction(slack.SCORE_UNIT) + MOST_ROWS)
    squares = total() ** 2 / Fraction(slack.term_unit(criteria.GINI))
    logarithms = total() * longest_log(log2) / Fraction(slack.term_unit(criteria.ENTROPY))
    return f"exact arithmetic; {margin(LARGEST_INT64, max(squares, logarithms))}"


page.section("The whole slack")
page.remark(
    "A gain is the children's scores less the parent's, and the children share the parent's rows. "
    "So each error counts twice: the rows' errors and those of float sums, times the slopes, and "
    "the scores' own roundings. Adding up the L + 1 scores rounds L times more."
)


def longest_float_sum() -> int:
    """The most parts, levels or children whose sums are added up as floats.

    An ordered feature's partitions are enumerated only for three branches or more.
    """
    ordered = enumeration.most_parts(3, False, routes.Routes.few_groupings)
    nominal = enumeration.most_parts(2, True, enumeration.MAX_GROUPINGS)
    return max(ordered, nominal, routes.Routes.median_levels, settings.MAX_BRANCHES + 1)


def gain_error(rule: Criterion) -> Term:
    """The error of a gain that is worked out from rough sums, by the claims so far."""
    score, added = limits(rule.name), sum_error(longest_float_sum()) * total()
    weights = weight_error(total(), N)
    sums = weights if rule.classifies else product_error(total(), N)
    moved = score.weight_slope * (weights + added) + score.sum_slope * (sums + added)
    rounded = (score.roundings * U + sum_error(K + L) * score.size) * total()
    return 2 * (moved + rounded) * NEARLY_ONE


def shipped_slack(rule: Criterion, by_sums: bool) -> Term:
    n_rows, n_classes, least_weight = floats(N, K, LEAST_WEIGHT)
    nodes = {"sizes": n_rows, "min": lambda _: least_weight}
    one = layer_of(rule, nodes, n_classes=n_classes, by_sums=by_sums)
    one.__dict__.update(weights=None)
    with tracing(slack):
        return at_least(one.slack)


def sizes(rule: Criterion) -> list[tuple[Term, int, int]]:
    n_classes = (2, classes.MAX_CLASSES) if rule.classifies else (1, 1)
    return [(N, 2, MOST_ROWS), (K, *n_classes), (L, 2, settings.MAX_BRANCHES)]


def prove_enough(rule: Criterion, allowed: Term, needed: Term) -> str:
    """For every size. The margin is the least at the extreme sizes."""
    prove(needed <= allowed, *(between(low, size, high) for size, low, high in sizes(rule)))
    corners = product(*([(size, low), (size, high)] for size, low, high in sizes(rule)))
    least = min(value_at(allowed / needed, *corner) for corner in corners)
    return f"{rule.name} {float(least):.3g}×"


@page.bound("proved", slack.gain_error, layer.Layer)
def from_sums() -> str:
    """For every criterion, and every n, K and L, the slack covers the errors of two gains. Where
    sums are centred, each of K moves by up to n, and the last by as much as all the others."""
    margins = []
    for rule in dict.fromkeys(criteria.CRITERIA.values()):
        centred = 2 * 2 * K * N * NEARLY_ONE if rule in (criteria.VARIANCE, criteria.GINI) else 0
        allowed = shipped_slack(rule, by_sums=rule is not criteria.ABSOLUTE_ERROR)
        margins.append(prove_enough(rule, allowed, 2 * (gain_error(rule) + centred)))
    return f"z3, traced; margins: {', '.join(margins)}"


@page.bound("proved", slack.sweep_error, layer.Layer)
def from_the_sweep() -> str:
    """The sweep lowers a sum of terms by less than K units, and never below zero. One gain can lose
    two such falls while another wins one, and the slack covers that too."""
    entropy, gini = criteria.ENTROPY, criteria.GINI
    falls = 3 * K * term(slack.term_unit(entropy))
    note = prove_enough(entropy, shipped_slack(entropy, False), 2 * gain_error(entropy) + falls)
    weight, lost = z3.Reals("W lost")
    fall = term(gini.score_of_terms(*exactly(lost, weight)))
    prove(
        2 * gain_error(gini) + 3 * fall <= shipped_slack(gini, by_sums=False),
        *(between(low, size, high) for size, low, high in sizes(gini)),
        between(1, LEAST_WEIGHT, weight),
        between(0, lost, K * term(slack.term_unit(gini))),
        lost <= weight * weight * NEARLY_ONE,
    )
    return f"z3, traced; margin: {note}"
