"""The criteria's scores: how steep they are, and how far floats take them from the truth.

A node's weights are scaled to a total of T, and its targets to [0, 1]. A score depends on the
weight W and on the sum S or the class weights cₖ. Their *rough* values are what the search has.
"""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, log, log2
from typing import NamedTuple

import z3

from derivations.bounds.provers import (
    NEARLY_ONE,
    BoundsPage,
    Range,
    U,
    between,
    prove,
    rounding_error,
    within,
)
from derivations.bounds.tracing import ROUND, StandIn, Term, exactly, floats, term, unrounded
from derivations.proof.errors import require
from reference.formulas import deviance, impurity
from reference.tree import criteria
from reference.tree.engine.search import slack

page = BoundsPage("scores", __doc__)

LOG_ERROR = 8 * U
"""NumPy's logarithms are trusted to four units in the last place."""

LOG2_E = Fraction(1443, 1000)
"""At least 1/ln 2."""


class Limits(NamedTuple):
    """What this page proves of one score. The next page adds these up."""

    weight_slope: Fraction | int
    sum_slope: Fraction | int
    """In S, or in any cₖ. Both slopes are to within a factor of NEARLY_ONE."""
    size: Fraction | int
    """The most that |score|/W can be."""
    roundings: int
    """Floats work out the score to within so many uW, apart from the sum over the classes."""


def longest_log(logarithm: Callable[[float], float]) -> int:
    """At least the logarithm of any weight, since none is above 2T."""
    return ceil(logarithm(2 * slack.TOTAL))


def limits(name: str) -> Limits:
    bits, nats = longest_log(log2), longest_log(log)
    return {
        "squared_error": Limits(1, 2, 1, 12),
        "gini": Limits(1, 2, 1, 12),
        "twoing": Limits(1, 2, 1, 20),
        "entropy": Limits(bits + LOG2_E, bits + LOG2_E, bits, 40 * bits),
        "poisson": Limits(2, 2 * (nats + 1), 2 * nats, 48 * nats),
        "absolute_error": Limits(2, 1, 1, 40),
    }[name]


W, S, ROUGH_W, ROUGH_S = z3.Reals("W S rough_W rough_S")
SUMS = [W > 0, between(0, S, W), ROUGH_W > 0, between(0, ROUGH_S, ROUGH_W * NEARLY_ONE)]
"""A rough S can pass its weight only by the rounding of a float sum."""


LOG, ROUGH_LOG = z3.Reals("log rough_log")


def giving(value: StandIn) -> Callable[..., StandIn]:
    """A logarithm, or a summation, whose result is an unknown."""
    return lambda *_: value


def moved(name: str, share: Term = 1) -> Term:
    """How far the slopes let a score move, where `share` of the slope in W is its own."""
    slopes = limits(name)
    by_weight = slopes.weight_slope * share * z3.Abs(ROUGH_W - W)
    return (by_weight + slopes.sum_slope * z3.Abs(ROUGH_S - S)) * NEARLY_ONE


page.section("Slopes")


@page.bound("proved", impurity.variance_score, impurity.gini_score)
def quadratic_slopes() -> str:
    """The variance score moves by at most 2|ΔS| + (S/W)|ΔW|. So does each class's part of the Gini
    score, whose shares cₖ/W add up to 1."""
    for rule in (criteria.VARIANCE, criteria.GINI):
        true, rough = (term(rule.score(exactly(*sums))) for sums in ((W, S), (ROUGH_W, ROUGH_S)))
        # The claim is the same on any scale, and z3 is much faster with one unknown fewer.
        prove(within(rough - true, moved(rule.name, S / W)), *SUMS, W == 1)
        prove(between(0, true, limits(rule.name).size * S), *SUMS)
    return "z3, traced"


@page.bound("proved", impurity.weighted_twoing)
def twoing_slopes() -> str:
    """With two classes, twoing is the variance gain of one's indicator. With more it is the largest
    such gain over the groupings of the classes, and so has the same slopes."""
    other_w, other_s = z3.Reals("other_W other_S")
    children = (W, S), (other_w, other_s)
    twoing = criteria.TWOING.gain([exactly(w, s, w - s) for w, s in children])
    variance = criteria.VARIANCE.gain([exactly(w, s) for w, s in children])
    prove(term(twoing) == term(variance), W > 0, other_w > 0)
    return "z3, traced"


def logarithms(x: Term, log_x: Term, y: Term, log_y: Term, unit: Term = 1) -> list[Term]:
    """All that z3 is told about logarithms: ln t ≤ t − 1, for t = x/y and y/x."""
    return [(log_x - log_y) * y <= unit * (x - y), (log_y - log_x) * x <= unit * (y - x)]


@page.bound("proved", impurity.entropy_term)
def entropy_slope() -> str:
    """The term c·log₂ c moves by at most (log₂ 2T + 1.443)·|Δc|. The rough weight is at least 1,
    and the true one may be as small as it likes."""
    unit = z3.Real("log2_e")
    true, rough = (
        term(criteria.Entropy(giving(*exactly(x))).class_term(*exactly(count)))
        for count, x in ((S, LOG), (ROUGH_S, ROUGH_LOG))
    )
    prove(
        within(rough - true, limits("entropy").sum_slope * z3.Abs(ROUGH_S - S)),
        S > 0,
        ROUGH_S >= 1,
        between(1, unit, LOG2_E),
        longest_log(log2) >= LOG,
        between(0, ROUGH_LOG, limits("entropy").size),
        *logarithms(S, LOG, ROUGH_S, ROUGH_LOG, unit),
    )
    return "z3, traced"


@page.bound("proved", deviance.poisson_score)
def poisson_slopes() -> str:
    """The Poisson score moves by at most 2|ΔW| + 2(1 + ln 2T)·|ΔS|. A rough S is at least 1 unless
    the true one is 0."""
    true, rough = (
        term(deviance.poisson_score(s, w, giving(x)))
        for s, w, x in (exactly(S, W, LOG), exactly(ROUGH_S, ROUGH_W, ROUGH_LOG))
    )
    prove(
        within(rough - true, moved("poisson")),
        *SUMS,
        S > 0,
        ROUGH_S > 0,
        LOG <= 0,
        between(-longest_log(log), ROUGH_LOG, NEARLY_ONE - 1),
        *logarithms(S / W, LOG, ROUGH_S / ROUGH_W, ROUGH_LOG),
    )
    return "z3, traced"


@page.bound("proved", impurity.absolute_error)
def absolute_slopes() -> str:
    """A row's rough loss about v is within |ΔS| + |Δw| of w̃·|y − v|, for its rough weight w̃. That
    is within |Δw| of its true loss, whatever v is, so the least losses are as close."""
    y, v = z3.Reals("y v")
    for side, below in ((y >= v, (0, 0)), (y <= v, (ROUGH_S, ROUGH_W))):
        loss = term(impurity.absolute_error(*exactly(v, ROUGH_S, ROUGH_W, *below)))
        weighted = ROUGH_W * z3.Abs(y - v)
        apart = z3.Abs(loss - weighted) + z3.Abs(weighted - W * z3.Abs(y - v))
        given = [between(0, y, 1), between(0, v, 1), side, W * y == S]
        prove(apart <= moved("absolute_error"), *given)
    return "z3, traced"


page.section("Arithmetic")
page.remark(
    "A power of two scales floats and their errors alike, so Gappa takes W between 1 and 2, and "
    "its bound on an error is also one on the error over W."
)

TWO = 2 * NEARLY_ONE


def error_of(value: object, *ranges: Range) -> Fraction:
    """In units of u. The exact value has the true logarithm."""
    exact = z3.substitute(unrounded(value), (ROUGH_LOG, LOG))
    return rounding_error(value, exact, (W, 1, 2), (S, 0, TWO), *ranges) / U


def log_between(low: int, high: int, more: Fraction = Fraction(0)) -> list[Range]:
    error = (LOG_ERROR * max(-low, high) + more) * NEARLY_ONE
    return [(LOG, low, high), (ROUGH_LOG - LOG, -error, error)]


def within_limit(name: str, roundings: Fraction) -> str:
    found, limit = f"{float(roundings):.4g}·uW", limits(name).roundings
    require(roundings <= limit, f"the {name} score errs by up to {found}, and not {limit}·uW")
    return f"{name} {found}"


@page.bound("proved", impurity.variance_score, impurity.gini_score, impurity.entropy_score)
def score_roundings() -> str:
    """Floats give these scores to within a few uW, times log₂ 2T for entropy. That counts the
    error of each class's term, but not that of adding the terms up."""
    weight, total, terms, rough_log = floats(W, S, z3.Real("terms"), ROUGH_LOG)
    gini, entropy, bits = criteria.GINI, criteria.Entropy(giving(rough_log)), longest_log(log2)
    logs = log_between(0, bits)
    errors = {
        "squared_error": error_of(criteria.VARIANCE.score([weight, total])),
        "gini": error_of(gini.class_term(weight))
        + error_of(gini.score_of_terms(terms, weight), (terms.term, 0, 2 * TWO)),
        "entropy": error_of(entropy.class_term(weight), *logs)
        + error_of(entropy.score_of_terms(terms, weight), (terms.term, 0, TWO * bits), *logs),
    }
    return f"Gappa, traced: {', '.join(within_limit(*pair) for pair in errors.items())}"


@page.bound("proved", deviance.poisson_score)
def poisson_roundings() -> str:
    """So they do the Poisson score. The mean's own rounding moves its logarithm by about u."""
    weight, total, rough_log = floats(W, S, ROUGH_LOG)
    means: list[StandIn] = []

    def logarithm(mean: StandIn) -> StandIn:
        means.append(term(mean))
        return rough_log

    score = deviance.poisson_score(total, weight, logarithm)
    prove(within(means[0] - S / W, U * S / W), between(1, S, W), 2 * Fraction(slack.TOTAL) >= W)
    error = error_of(score, *log_between(-longest_log(log), 1, more=U))
    return f"Gappa, traced: {within_limit('poisson', error)}"


@page.bound("proved", impurity.weighted_twoing)
def twoing_roundings() -> str:
    """A class's part of twoing's distance errs by at most 2u(p + q), for its shares p and q of the
    children. That is 4u in all, and the gain's slope in the distance is at most W/4."""
    p, q, other_w, distance = z3.Reals("p q other_W distance")
    weight, other, left, right, rough = floats(W, other_w, p, q, distance)
    parts: list[StandIn] = []

    def classes(part: Callable[[int], StandIn]) -> StandIn:
        parts.append(term(part(0)))
        return rough

    gain = impurity.weighted_twoing(giving(left), weight, giving(right), other, classes)
    is_share = [z3.Or(share == 0, between(U**2, share, 1)) for share in (p, q)]
    error = parts[0] - unrounded(parts[0])
    prove(within(error, 2 * U * (p + q) * NEARLY_ONE), *is_share, W == 1, other_w == 1)
    rest = error_of(gain, (other_w, 0, 2), (distance, 0, TWO))  # W is the heavier child's
    return f"z3 and Gappa, traced: {within_limit('twoing', NEARLY_ONE + rest)}"


@page.bound("proved", impurity.absolute_error)
def absolute_roundings() -> str:
    """So they do the absolute error, about a median that is itself off by 3u."""
    below, weight_below, v = z3.Reals("below weight_below v")
    loss = impurity.absolute_error(*floats(v, *map(ROUND, (S, W, below, weight_below))))
    error = error_of(loss, (below, 0, TWO), (weight_below, 0, 2), (v, 0, 1))
    return f"Gappa, traced: {within_limit('absolute_error', error + 3 * NEARLY_ONE)}"
