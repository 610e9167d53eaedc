"""Matrices of digits: robust standard errors, and the covariance of many terms.

A number is held to P places of base B after the point. An ulp is B⁻ᴾ.
"""

from fractions import Fraction
from itertools import product
from operator import matmul, mul

import numpy as np
import z3

from derivations.bounds.digits import are_digits, integers, prove_without_rounding, value_of
from derivations.bounds.provers import (
    EXACT_INTEGERS,
    LARGEST_INT64,
    BoundsPage,
    margin,
    prove,
    within,
)
from derivations.bounds.tracing import StandIn, Term, cells, exactly, floats, term, tracing
from reference.exact import digit_matrix, digits
from reference.exact.digit_matrix import DigitMatrix
from reference.exact.digits import BASE, LARGEST_DIGIT
from reference.linear.engine import score_cells, scores
from reference.linear.statistics.covariance import MAX_LAGS

page = BoundsPage("fixed_point", __doc__)

PLACES = (1, 2, 5, 6, 13)

TAIL = Fraction(LARGEST_DIGIT, BASE - 1)
"""In ulps, the sum of the largest digit in every place past the last."""

LARGEST_SUM = EXACT_INTEGERS - EXACT_INTEGERS // LARGEST_DIGIT
"""What a place may hold before anything is carried to it."""


@page.bound("bounded", digits.carried_floats)
def carried() -> str:
    """Carrying rounds nothing and keeps the value, and leaves digits after the first place."""
    sums = integers("sum", 4)
    with tracing(digits):
        out = digits.carried_floats(cells(floats(*sums)))
    goal = z3.And(value_of(out) == value_of(sums), are_digits(out[1:]))
    prove_without_rounding(goal, *(within(total, LARGEST_SUM) for total in sums))
    return f"z3, traced: {len(sums)} places"


@page.bound("proved", DigitMatrix.__matmul__)
def no_overflow() -> str:
    """The products of digits that meet in one place leave a float room for carries, and what they
    carry out ends in a digit. So do a block's sums of scores, whose products add up in int64."""
    margin(LARGEST_DIGIT * BASE**2, EXACT_INTEGERS)
    margin(LARGEST_DIGIT, scores.BLOCK_ROWS)
    margin(LARGEST_INT64, (scores.BLOCK_ROWS + MAX_LAGS) * LARGEST_DIGIT**2)
    most = max(digit_matrix.MAX_PLACES, digit_matrix.EXACT_PRODUCTS)
    return f"exact arithmetic; {margin(LARGEST_SUM, most * LARGEST_DIGIT**2)}"


@page.bound("proved", score_cells.in_digits)
def cut_off() -> str:
    """Cutting off a number loses at most the ulp that is allowed: a floor loses less than one, and
    a float loses its later digits and what underflows."""
    underflow = Fraction(BASE**score_cells.MAX_FLOAT_PLACES, 2**1075)
    return f"exact arithmetic; {margin(1, TAIL + underflow)}"


@page.bound("proved", digit_matrix.skipped)
def skipped_pairs() -> str:
    """The pairs of digits that a product skips are worth no more than is allowed for them."""
    every = range(1, digit_matrix.MAX_PLACES + 1)
    ratios = (skipped(pairs) / Fraction(str(digit_matrix.skipped(pairs))) for pairs in every)
    return f"exact arithmetic, for every P; {margin(1, max(ratios))}"


def skipped(pairs: int) -> Fraction:
    """In ulps, the most that so many pairs of digits in each place past P + 1 add up to."""
    return pairs * TAIL * Fraction(LARGEST_DIGIT, BASE)


@page.bound("bounded", DigitMatrix.__mul__, DigitMatrix.__matmul__, DigitMatrix.cut)
def products() -> str:
    """A product is within its error of the true one, cell by cell or as matrices. Its error covers
    each term's, what each term skips, and the digits that are cut off the sum."""
    x, y, dx, dy, x_error, y_error = z3.Reals("x y dx dy x_error y_error")
    off, given = TAIL * (x_error + y_error) + x_error * y_error, [x_error >= 0, y_error >= 0]
    sizes = within(x, TAIL), within(y, TAIL), within(dx, x_error), within(dy, y_error)
    prove(within((x + dx) * (y + dy) - x * y, off), *sizes)
    for places, (times, terms) in product(PLACES, [(mul, 1), (matmul, 3)]):
        held, ulp = np.full((places, 3, 3), float(LARGEST_DIGIT)), Fraction(1, BASE**places)
        factors = (DigitMatrix(held, 0, places, error) for error in exactly(x_error, y_error))
        with tracing(digit_matrix, np=np, fmpq=Fraction):
            error = term(times(*factors).error)
        prove(terms * (off + skipped(places - 1) * ulp) + TAIL * ulp <= error, *given)
    return f"z3, with the shipped error: {', '.join(map(str, PLACES))} places"


class Entry:
    """One true entry of a matrix. By the claims before, `size` is at least its absolute value."""

    places = 1

    def __init__(self, value: Term) -> None:
        self.value, (self.floats, self.size) = value, exactly(value, z3.Abs(value))

    def __mul__(self, other: "Entry") -> "Entry":
        return Entry(self.value * other.value)

    def __sub__(self, other: "Entry") -> "Entry":
        return Entry(self.value - other.value)


@page.bound("proved", DigitMatrix.reciprocal_root)
def leverage_correction() -> str:
    """Whatever x Newton's steps give for 1/g or 1/√g, where g = 1 − h, its error covers the truth.
    And the tests that it passes show that g is positive."""
    g, x, truth = z3.Reals("g x truth")
    for degree in scores.NEED_LEVERAGE.values():
        complement: StandIn = Entry(g)
        complement.floats, guesses = np.ones(1), map(Entry, (term(1), term(1), x))
        complement.guess = lambda *_, guesses=guesses: next(guesses)
        with tracing(digit_matrix, np=np, replace=lambda _, error: error) as tests:
            error = DigitMatrix.reciprocal_root(complement, degree)
        prove(g > 0, *tests)
        prove(within(x - truth, error), truth > 0, g * truth**degree == 1, *tests)
    return "z3, traced"
