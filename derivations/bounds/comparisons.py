"""Other comparisons that floats decide.

Rounding keeps order, so floats that differ stand for numbers that differ in the same way. These
claims are about the converse: when floats that are equal or close may be taken as a tie.
"""

from fractions import Fraction
from operator import truediv

import numpy as np
import z3

from derivations.bounds.provers import NEARLY_ONE, BoundsPage, U, between, margin, prove, within
from derivations.bounds.slack import total
from derivations.bounds.tracing import ROUND, Traced, exactly, floats, term, tracing
from derivations.proof.errors import require
from reference.formulas import impurity
from reference.tree import criteria, cross_validation
from reference.tree.engine import split_table
from reference.tree.engine.search import intervals
from reference.tree.engine.search.nominal import directions, hyperplanes
from reference.tree.engine.search.nominal.cutting_planes import MAX_COORDINATES
from reference.tree.engine.search.ordered import ties

page = BoundsPage("comparisons", __doc__)


@page.bound("proved", hyperplanes.ratio_keys)
def ratio_keys() -> str:
    """Where the quotients are used unchecked, two different ratios of integers get different
    keys. Their cross products differ by at least 1."""
    a, b, c, d, above, below = z3.Reals("a b c d most_above most_below")
    keys, paths = [], []
    for numerator, denominator in (floats(a, b), floats(c, d)):
        sizes = {id(numerator): Traced(above, object), id(denominator): Traced(below, object)}
        with tracing(
            hyperplanes, nearest_each=truediv, magnitude=lambda x, sizes=sizes: sizes[id(x)]
        ) as path:
            keys.append(term(hyperplanes.ratio_keys(numerator, denominator)))
        paths += path
    prove(
        keys[0] < keys[1],
        *paths,
        *(z3.And(within(x, above), z3.Or(x == 0, z3.Abs(x) >= 1)) for x in (a, c)),
        *(between(1, x, below) for x in (b, d)),
        c * b - a * d >= 1,
    )
    return "z3, traced"


@page.bound("proved", ties.too_close_to_differ)
def separation() -> str:
    """With whole sums, a gain is an integer over W_l·W_r·W, and four times that is at most N³. So
    two gains are equal or a known distance apart. The test for a tie leaves room for twice the
    slack, which is how far apart two leading gains can truly be, and for its own roundings. With
    the parent's score added, a gain is an integer over W_l·W_r alone."""
    left, right, left_sum, right_sum, whole = z3.Reals("W_l W_r S_l S_r N")
    gain = criteria.VARIANCE.gain([exactly(left, left_sum), exactly(right, right_sum)])
    below, cross = left * right * (left + right), left_sum * right - right_sum * left
    prove(term(gain) * below == cross * cross, left > 0, right > 0)
    scores = term(gain) + term(criteria.VARIANCE.score(exactly(left + right, left_sum + right_sum)))
    prove(scores * left * right == left_sum**2 * right + right_sum**2 * left, left > 0, right > 0)
    prove(4 * below <= whole * whole * whole, left > 0, right > 0, left + right <= whole)
    return f"z3, by hand but for the gain; {margin(ties.SEPARATION_MARGIN, 2 * NEARLY_ONE**2)}"


@page.bound("proved", directions.error)
def prefix_gains() -> str:
    """In the search over directions, L levels of K classes weigh 1 and have means within ±1. With
    E = (L + K + 4)u, floats miss a prefix's centred sum by at most 3E, and its reduced weight by
    2E. Its gain then errs by less than half the margin, and the rest is for the comparisons."""
    centred, weight, rough_centred, rough_weight, unit = z3.Reals("C H rough_C rough_H E")
    true, rough = (
        term(impurity.variance_score(*exactly(*sums)))
        for sums in ((centred, weight), (rough_centred, rough_weight))
    )
    most = (directions.MAX_LEVELS + MAX_COORDINATES + 4) * U
    allowed = Fraction(directions.error(1, 1)) / (6 * U)
    # The claim is the same on any scale, so the reduced weight is taken as the unit.
    prove(
        within(rough - true, (allowed / 2 - 2) * unit),
        weight == 1,
        within(centred, 2),
        between(0, unit, most / (Fraction(directions.LEAST_SHARE) / 2)),
        within(rough_centred - centred, 3 * unit),
        within(rough_weight - weight, 2 * unit),
    )
    return "z3, by hand but for the score"


@page.bound("proved", intervals.may_be_best)
def rests() -> str:
    """In the interval search, a total is a rest of any size plus two scores. The stop that is truly
    best is kept beside the highest total in floats. With no parent's score in it, a total's scores
    err by less than a third of the slack, which is above 64uT."""
    allowed, true_best, true_top = z3.Reals("slack true_best true_top")
    best_rest, top_rest, best_score, top_score = z3.Reals("best_rest top_rest best_score top_score")
    best, top = (
        Traced(ROUND(rest)) + Traced(score)
        for rest, score in ((best_rest, best_score), (top_rest, top_score))
    )
    prove(
        term(intervals.may_be_best(*floats(best.term, top.term, allowed))),
        best_rest + true_best >= top_rest + true_top,
        top.term >= 0,
        allowed >= 64 * U * total(),
        *(between(0, score, total()) for score in (true_best, true_top)),
        within(best_score - true_best, allowed / 3),
        within(top_score - true_top, allowed / 3),
    )
    return "z3, by hand but for the comparison"


@page.bound("proved")
def one_standard_error() -> str:
    """Cross-validation widens its balls by at least one rounding."""
    return f"exact arithmetic; {margin(cross_validation.ROUNDING, U)}"


@page.bound("enumerated", split_table.midpoints)
def midpoints() -> str:
    """A threshold is the exact midpoint rounded once, or the lower value if that would reach the
    upper. The function runs unchanged on float16, whose midpoints float64 holds exactly."""
    patterns = np.arange(2**16, dtype=np.uint16)
    every = patterns.view(np.float16)
    is_finite = np.isfinite(every)
    ends = every[is_finite & np.isin(patterns % 2**10, (1, 2**10 - 1))]
    for end in ends:
        others = every[is_finite & (every != end)]
        lower, upper = np.minimum(others, end), np.maximum(others, end)
        middle = ((lower.astype(np.float64) + upper) / 2).astype(np.float16)
        found = split_table.midpoints(lower, upper)
        require(
            np.array_equal(found, np.where(middle < upper, middle, lower)),
            f"a midpoint beside {end} is wrong",
        )
    return f"float16: every value against {len(ends)}, at both ends of each binade"
