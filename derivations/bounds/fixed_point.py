"""Matrices of digits: robust standard errors, and the covariance of many terms.

A number is held to P places of base B after the point. An ulp is B⁻ᴾ.
"""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import product
from operator import add, matmul, mul, sub

import numpy as np
import z3
from flint import fmpq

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
from reference.data.columns import Floats
from reference.exact import digit_matrix, digits
from reference.exact.digit_matrix import DigitMatrix
from reference.exact.digits import BASE, LARGEST_DIGIT
from reference.exact.rational import fraction
from reference.linear.engine import score_cells, scores
from reference.linear.statistics.covariance import MAX_LAGS

page = BoundsPage("fixed_point", __doc__)

PLACES = (1, 2, 5, 6, 13)

TAIL = Fraction(LARGEST_DIGIT, BASE - 1)
"""In ulps, the sum of the largest digit in every place past the last."""

LARGEST_SUM = EXACT_INTEGERS - EXACT_INTEGERS // LARGEST_DIGIT
"""What a place may hold before anything is carried to it."""

ERRORS = z3.Reals("x_error y_error")
ARE_ERRORS = [error >= 0 for error in ERRORS]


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
    """Cutting off a column loses at most the ulp that it is allowed: a floor loses less than one,
    and a float loses its later digits and what underflows."""
    places = score_cells.MAX_FLOAT_PLACES
    allowed = fraction(score_cells.in_digits([Floats(np.ones(1))], places)[0].error) * BASE**places
    underflow = Fraction(BASE**places, 2**1075)
    return f"exact arithmetic; {margin(allowed, max(Fraction(1), TAIL + underflow))}"


@page.bound("bounded", digit_matrix.scaled, DigitMatrix.near, DigitMatrix.of)
def coefficients() -> str:
    """The error of coefficients covers the widest of their radii, and an ulp for their floors."""
    for places, count in zip(PLACES, (1, 40, 7, 2, 3), strict=True):
        entries = np.array([[fmpq((-1) ** j, 3 + j) / 999 for j in range(count)]])
        radii = abs(entries) * 1000 / BASE**places
        held, scale = digit_matrix.scaled(entries, radii, places)
        margin(fraction(held.error), fraction(radii.max() / scale) + Fraction(1, BASE**places))
    return f"exact arithmetic, with the shipped error: {len(PLACES)} rows of up to 40 entries"


@page.bound("proved", digit_matrix.skipped)
def skipped_pairs() -> str:
    """The pairs of digits that a product skips are worth no more than is allowed for them."""
    every = range(1, digit_matrix.MAX_PLACES + 1)
    ratios = (skipped(pairs) / fraction(digit_matrix.skipped(pairs)) for pairs in every)
    return f"exact arithmetic, for every P; {margin(1, max(ratios))}"


def skipped(pairs: int) -> Fraction:
    """In ulps, the most that so many pairs of digits in each place past P + 1 add up to."""
    return pairs * TAIL * Fraction(LARGEST_DIGIT, BASE)


def error_of(operation: Callable[[StandIn, StandIn], StandIn], *held: DigitMatrix) -> Term:
    """The error that an operation reports, where those of its operands are unknowns."""
    operands = (replace(x, error=error) for x, error in zip(held, exactly(*ERRORS), strict=True))
    with tracing(digit_matrix, np=np, fmpq=Fraction):
        return term(operation(*operands).error)


def largest(first: int, top: int, places: int) -> DigitMatrix:
    """The largest entries with a given first digit. No bound depends on the later digits."""
    held = np.full((top + places, 3, 3), float(LARGEST_DIGIT))
    held[0] = first
    return DigitMatrix(held, top, places, fmpq(0))


@page.bound("bounded", DigitMatrix.__add__, DigitMatrix.__sub__)
def sums() -> str:
    """The error of a sum or a difference covers those of its terms, and the digits that are cut."""
    for places, operation in product(PLACES, (add, sub)):
        error = error_of(operation, largest(1, 0, places), largest(1, 2, places + 1))
        prove(sum(ERRORS) + TAIL / BASE**places <= error, *ARE_ERRORS)
    return f"z3, with the shipped error: {', '.join(map(str, PLACES))} places"


@page.bound("bounded", DigitMatrix.__mul__, DigitMatrix.__matmul__, DigitMatrix.cut)
def products() -> str:
    """A product is within its error of the true one, cell by cell or as matrices. Its error covers
    each term's, what each term skips, and the digits that are cut off the sum."""
    x, y, dx, dy = z3.Reals("x y dx dy")
    x_error, y_error = ERRORS
    for first, top in (LARGEST_DIGIT, 0), (1, 2):
        size = (first + TAIL) * Fraction(BASE) ** (top - 1)
        off = size * (x_error + y_error) + x_error * y_error
        given = within(x, size), within(y, size), within(dx, x_error), within(dy, y_error)
        prove(within((x + dx) * (y + dy) - x * y, off), *given)
        for places, (times, terms) in product(PLACES, [(mul, 1), (matmul, 3)]):
            held, ulp = largest(first, top, places), Fraction(1, BASE**places)
            needed = terms * (off + skipped(top + places) * ulp) + TAIL * ulp
            prove(needed <= error_of(times, held, held), *ARE_ERRORS)
    return f"z3, with the shipped error: {', '.join(map(str, PLACES))} places after the point"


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
