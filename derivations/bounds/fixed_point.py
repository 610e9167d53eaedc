"""The enclosures behind robust standard errors.

A number is a fraction below 1, held to P places of base B. Its error is counted in ulps of B⁻ᴾ.
"""

from fractions import Fraction

import numpy as np
import z3
from flint import fmpq

from derivations.bounds.digits import (
    are_digits,
    block_rows,
    integers,
    prove_without_rounding,
    value_of,
)
from derivations.bounds.provers import (
    EXACT_INTEGERS,
    LARGEST_INT64,
    NEARLY_ONE,
    BoundsPage,
    margin,
    prove,
    sides,
    within,
)
from derivations.bounds.tracing import (
    FLOOR,
    ROOT,
    StandIn,
    Term,
    Traced,
    cells,
    exactly,
    numpy,
    same,
    stand_in,
    term,
    tracing,
)
from reference.exact.digits import BASE, LARGEST_DIGIT
from reference.linear import terms
from reference.linear.engine import fixed_point, robust, scores
from reference.linear.engine.fixed_point import Fixed

page = BoundsPage("fixed_point", __doc__)

PLACES = (1, 2, 5, 6, 13)

TAIL = Fraction(LARGEST_DIGIT, BASE - 1)
"""In ulps, the sum of the largest digit in every place past the last."""


def skipped(places: int) -> Fraction:
    """In ulps, the most that the skipped pairs of digits add up to: fewer than P to each place."""
    return (places - 1) * TAIL * Fraction(LARGEST_DIGIT, BASE)


def unknown(places: int, error: Term, columns: int = 1) -> Fixed:
    """Columns whose error is a symbol. No bound depends on their digits."""
    ones = np.full(columns, fmpq(1))
    return Fixed(np.zeros((places, columns, 1)), ones, places, *exactly(error))


@page.bound("bounded", fixed_point.carried)
def carried() -> str:
    """Carrying rounds nothing and keeps the value, and leaves digits after the first place."""
    sums = integers("sum", 4)
    limits = [within(total, EXACT_INTEGERS - EXACT_INTEGERS // LARGEST_DIGIT) for total in sums]
    for carry, dtype in (
        (fixed_point.carried, np.float64),
        (fixed_point._carry_integers, np.int64),
    ):
        with tracing(fixed_point):
            out = carry(cells([Traced(total, dtype) for total in sums]))
        goal = z3.And(value_of(out) == value_of(sums), are_digits(out[1:]))
        if dtype is np.int64:
            prove(goal, *limits, integers=True)
        else:
            prove_without_rounding(goal, *limits)
    return f"z3, traced: {len(sums)} places, in floats and in int64"


@page.bound("proved", Fixed.gram)
def no_overflow() -> str:
    """At most P products of digits meet in one place: for each cell of a product, in floats; for
    each term of a combination, and each row of a Gram matrix's block, in int64. Half the limit of
    a float is left for carries. A block's sums of digits carry out no more than a digit."""
    in_place = (fixed_point.MAX_PLACES + 1) * LARGEST_DIGIT**2  # sums of scores have one more
    margin(EXACT_INTEGERS // 2, in_place)
    margin(LARGEST_DIGIT, scores.BLOCK_ROWS)
    columns = terms.MAX_TERMS + robust.MAX_LEVELS_WITH_ERRORS + 2  # with the intercept and y
    largest = in_place * max(columns, block_rows()) * NEARLY_ONE
    return f"exact arithmetic; {margin(LARGEST_INT64, largest)}"


@page.bound("proved")
def cut_off() -> str:
    """Cutting off a number loses at most the ulp that is allowed: a floor loses less than one, and
    a float loses its later digits and what underflows."""
    underflow = Fraction(BASE**fixed_point._MAX_FLOAT_PLACES, 2**1075)
    return f"exact arithmetic; {margin(fixed_point.CUT_ERROR, max(Fraction(1), TAIL + underflow))}"


@page.bound("proved", fixed_point._skipped)
def skipped_pairs() -> str:
    """The pairs of digits that a product skips are worth no more than is allowed for them."""
    every = range(1, fixed_point.MAX_PLACES + 1)
    ratios = (skipped(places) / fixed_point._skipped(places) for places in every)
    return f"exact arithmetic, for every P; {margin(1, max(ratios))}"


@page.bound("bounded", Fixed.__mul__)
def product() -> str:
    """A product is within its error of the true one."""
    x, y, held_x, held_y, x_error, y_error, dropped = z3.Reals("x y held_x held_y ex ey dropped")
    for places in PLACES:
        error = term((unknown(places, x_error) * unknown(places, y_error)).error)
        ulp = Fraction(1, BASE**places)
        prove(
            within(held_x * held_y - dropped - x * y, error * ulp),
            within(held_x, 1),
            within(y, 1),
            within(held_x - x, x_error * ulp),
            within(held_y - y, y_error * ulp),
            within(dropped, (skipped(places) + TAIL) * ulp),
        )
    return f"z3, with the shipped error: {', '.join(map(str, PLACES))} places"


@page.bound("bounded", Fixed.combined)
def combination() -> str:
    """A term c·x errs by at most |c| times the error of x, plus the error of c, which is its radius
    and an ulp. A combination's error covers that for all its terms, and what they skip."""
    c, x, held_c, held_x, c_error, error = z3.Reals("c x held_c held_x c_error error")
    prove(
        within(held_c * held_x - c * x, z3.Abs(c) * error + c_error),
        within(held_x, 1),
        within(held_x - x, error),
        within(held_c - c, c_error),
    )
    for places, columns in zip(PLACES, (1, 40, 7, 2, 3), strict=True):
        matrix = np.array([[fmpq((-1) ** j, 3 + j) for j in range(columns)]])
        radii = abs(matrix) * 1000 / BASE**places
        result = unknown(places, error, columns).combined(matrix, radii)
        size, doubt = (
            Fraction(str(part.sum() / result.scales[0])) for part in (abs(matrix) + radii, radii)
        )
        needed = size * error + doubt * BASE**places + columns * (1 + skipped(places)) + TAIL
        prove(needed <= term(result.error), error >= 0)
    return f"z3, with the shipped error: {len(PLACES)} matrices of up to 40 columns"


@page.bound("bounded", scores.Scorer._correction)
def leverage_correction() -> str:
    """Let the gap g = 1 − h be known to within ε, and be at least g₀. Then 1/g and 1/√g are known
    to within ε/g₀², and rounding them down adds two ulps. Their error covers both."""
    held, gap, doubt, h, least, root, true = z3.Reals("held gap doubt h least root true")
    traced_held, traced_doubt = exactly(held, doubt)
    one, digits = BASE ** (places := 2), np.zeros((1, 1))
    scales = [stand_in(p=1, q=1)]
    leverage = stand_in(places=places, scales=scales, errors=lambda: [traced_doubt], digits=digits)
    stand_ins: StandIn = {
        "np": numpy(frompyfunc=lambda *_: lambda x: Traced(FLOOR(ROOT(x.term)), object)),
        "int": same,
        "join": lambda _: traced_held,
        "Fixed": stand_in(from_ulps=lambda ulps, _, error: (term(ulps), term(error))),
    }
    for kind, power in (("HC3", same), ("HC2", lambda x: x * x)):
        with tracing(scores, tests_hold=False, **stand_ins) as path:
            found: StandIn = scores.Scorer._correction(stand_in(kind=kind), leverage, stand_in())
        gaps, doubts = sides(path[0].arg(0))[0].children()  # the code tests their difference
        prove(within(gaps - one * (1 - h), doubts), within(held / one - h, doubt))
        prove(
            within(1 / root - 1 / true, doubt / (least * least)),
            within(power(root) - power(true), doubt),
            *(z3.And(x > 0, power(x) >= least) for x in (root, true)),
            least > 0,
            true <= 1,
        )
        ulps, error = (z3.substitute(x, (gaps, gap * one), (doubts, doubt * one)) for x in found)
        prove(within(ulps - one / root, 2), root > 0, power(root) == gap)
        prove(
            error >= one * doubt / (least * least) + 2, least == gap - doubt, least > 0, doubt > 0
        )
    return f"z3, traced: {places} places"
