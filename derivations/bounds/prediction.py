"""Predictions and residuals.

A row has m digits, and each digit's coefficient is cut into three parts. The sums of the first two
parts are exact, and the third is small. A row is settled in floats when both ends of the error
bound round to one float.
"""

from collections import defaultdict
from fractions import Fraction

import z3

from derivations.bounds.digits import most_digits
from derivations.bounds.provers import (
    EXACT_INTEGERS,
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
from derivations.bounds.tracing import (
    NEAREST,
    ROUND,
    StandIn,
    Term,
    floats,
    numpy,
    stand_in,
    term,
    tracing,
)
from derivations.proof.errors import require
from reference.exact import digits
from reference.linear.engine import prediction

page = BoundsPage("prediction", __doc__)

THIRD_PART = Fraction(1, 2) * NEARLY_ONE**2
"""The most that a third part can be, in units of 2⁻ʷ."""

LARGEST_SECOND = 2**34
"""The most that the sum of the second parts can be."""


def sizes_by_width() -> dict[int, list[int]]:
    """Every number m of digits that a row can have, with its level, under its width w."""
    sizes = defaultdict(list)
    for size in range(1, most_digits() + 2):
        sizes[prediction.part_bits(size)].append(size)
    return sizes


def needed(neglected: Term, size: Term, width: int) -> Term:
    """The least error bound for which `enclosure` holds."""
    third = size * digits.LARGEST_DIGIT * THIRD_PART / 2**width
    missed = neglected * digits.LARGEST_DIGIT * NEARLY_ONE
    return with_roundings(missed + sum_error(size) * third, third * NEARLY_ONE)


def with_roundings(off: Term, third: Term) -> Term:
    """The bound for sums that are `off` the truth, and whose third is at most `third`."""
    return (off + 2 * U * (1 + third)) * NEARLY_ONE**3


@page.bound("proved")
def parts() -> str:
    """Of a coefficient of at most 2ʷ, the first part is at most 2ʷ, the second at most 1, and the
    third hardly above half of 2⁻ʷ."""
    coefficient = z3.Real("coefficient")
    for width in sizes_by_width():
        first = NEAREST(ROUND(coefficient))
        second = NEAREST(ROUND(coefficient - first) * 2**width) / 2**width
        third = ROUND(coefficient - first - second)
        prove(
            z3.And(
                z3.Abs(first) < 2**width + 1,
                within(second, 1),
                within(third, THIRD_PART / 2**width),
            ),
            within(coefficient, 2**width),
        )
    return "z3, by hand"


@page.bound("proved", prediction.part_bits)
def exact_sums() -> str:
    """In their own units, the sums of the first and of the second parts stay within 2⁵³."""
    sums = (max(sizes) * digits.LARGEST_DIGIT << w for w, sizes in sizes_by_width().items())
    return f"exact arithmetic, for every m; {margin(EXACT_INTEGERS, max(sums))}"


@page.bound("proved", prediction._round)
def enclosure() -> str:
    """Let the three sums be within D of the truth, the third at most S, and the bound at least
    D + 2u(1 + S) and a little more. Then the truth lies between the two numbers whose roundings
    are compared. Rounding keeps order, so where those agree, the truth rounds as they do."""
    first, second, third, error = floats(*z3.Reals("first second third error"))
    truth, off, largest, lost = z3.Reals("truth off largest lost")
    sums: StandIn = first, second, third
    with tracing(prediction, np=numpy(where=lambda test, *_: test)):
        is_settled = term(prediction._round(sums, error, 0))
    below, above = is_settled.arg(0).children()
    require(z3.is_eq(is_settled.arg(0)), "the two ends are not compared")
    require(below.decl().eq(ROUND) and above.decl().eq(ROUND), "an end is not rounded once")
    # Knuth's theorem: these six operations give just what the first of them loses.
    high = first + second
    knuth = (first - (high - (taken := high - first))) + (second - taken)
    prove(
        z3.substitute(between(below.arg(0), truth, above.arg(0)), (knuth.term, lost)),
        lost == first.term + second.term - high.term,
        within(first, EXACT_INTEGERS),
        within(second, LARGEST_SECOND),
        within(third, largest),
        within(first.term + second.term + third.term - truth, off),
        error.term >= with_roundings(off, largest),
    )
    return "z3, traced"


@page.bound("proved", prediction.error_bound)
def error_bound() -> str:
    """The bound is as large as that, where D is what the parts miss and what the third sum's m
    roundings lose. The second sum is at most 2³⁴, as that claim assumes."""
    neglected, size = z3.Reals("neglected m")
    traced_neglected, traced_size = floats(neglected, size)
    ratios = []
    for width, sizes in sizes_by_width().items():
        margin(LARGEST_SECOND, sizes[-1] * digits.LARGEST_DIGIT)
        with tracing(prediction, math=stand_in(ldexp=numpy().ldexp)):
            bound = at_least(prediction.error_bound(traced_neglected, traced_size, width))
        least = needed(neglected, size, width)
        prove(bound >= least, neglected >= 0, between(sizes[0], size, sizes[-1]))
        ratios.append(value_at(bound / least, (neglected, 0), (size, sizes[-1])))
    return f"z3, traced, for every m; {margin(min(ratios), 1)} where the parts miss nothing"
