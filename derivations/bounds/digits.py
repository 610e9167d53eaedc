"""Digits, and the sums of their products.

Numbers are cut into small integers that are held in floats. Float arithmetic on those is exact as
long as every result is an integer of at most 2⁵³, and int64 arithmetic as long as none overflows.
"""

from fractions import Fraction
from math import isqrt

import numpy as np
import z3

from derivations.bounds.provers import (
    EXACT_INTEGERS,
    LARGEST_INT64,
    BoundsPage,
    between,
    margin,
    prove,
    sum_error,
    within,
)
from derivations.bounds.tracing import (
    NEAREST,
    ROUND,
    StandIn,
    Term,
    Traced,
    cells,
    empty,
    floats,
    marked,
    term,
    tracing,
    unrounded,
)
from derivations.proof.errors import require
from reference.exact import digits
from reference.linear.engine import blocks

page = BoundsPage("digits", __doc__)

JOINED_LIMIT = 2**62
"""The largest entry that `join` takes."""


def integers(name: str, count: int) -> list[Term]:
    return [z3.ToReal(z3.Int(f"{name}{place}")) for place in range(count)]


def value_of(places: StandIn) -> Term:
    """The number that digits stand for, in units of the last place."""
    return z3.Sum([term(x) * digits.BASE**power for power, x in enumerate(places[::-1])])


def are_digits(places: StandIn) -> Term:
    """Whether some integers are at most the largest digit in size."""
    return z3.And([term(abs(place)) < digits.LARGEST_DIGIT + 1 for place in places])


def prove_without_rounding(goal: Term, *given: Term) -> None:
    """Prove a goal about floats that are sums and multiples of integers, so none may pass 2⁵³."""
    small = [within(x, EXACT_INTEGERS) for x in marked(ROUND, goal)]
    prove(unrounded(z3.And(goal, *small)), *given, integers=True)


def most_digits() -> int:
    """In one row of a sweep."""
    return isqrt(blocks.MAX_SUMS)


def block_rows() -> int:
    return max(int(module.BLOCK_ROWS) for module in (digits, blocks))


page.section("Cutting numbers into digits")


@page.bound("proved", digits.split_integers, digits.places_for)
def split_integers() -> str:
    """An integer equals its digits, none of which is past the largest, and no int64 overflows."""
    (value,), cases = integers("value", 1), {}
    for bits in range(digits.BASE_BITS * digits.MAX_PLACES + 1):
        places = digits.places_for(2**bits - 1)
        cases[places, object] = between(1 - 2**bits, value, 2**bits - 1)
        if bits <= 64:
            cases[places, np.int64] = z3.And(
                cases[places, object], between(-LARGEST_INT64 - 1, value, LARGEST_INT64)
            )
    for (places, dtype), in_range in cases.items():
        number: StandIn = Traced(value, dtype)
        with tracing(digits):
            digits.split_integers(number, out := empty((places,)))
        prove(z3.And(value_of(out) == value, are_digits(out)), in_range, integers=True)
    return (
        f"z3, traced: every int64, and Python's integers of up to {max(p for p, _ in cases)} places"
    )


@page.bound("proved", digits.split_floats)
def split_floats() -> str:
    """A scaled float that is said to fit equals its digits, none of which is past the largest. The
    only operation that could round takes the nearest integer off a float, and that is exact."""
    value = z3.Real("value")
    for places in range(1, digits.MAX_PLACES + 2):
        (number,) = floats(value)
        with tracing(digits) as path:
            fits = digits.split_floats(number, np.zeros(1, dtype=np.intp), out := empty((places,)))
        goal = z3.And(value_of(out) == value * digits.BASE ** (places - 1), are_digits(out))
        for rest in marked(ROUND, goal):
            is_rest = z3.is_sub(rest) and rest.arg(1).eq(NEAREST(rest.arg(0)))
            require(is_rest, "an operation may round that does not take off the nearest integer")
        prove(unrounded(goal), unrounded(fits), *path)
    return f"z3, traced: up to {places} places"


@page.bound("bounded", digits.multiply)
def multiply() -> str:
    """Long multiplication rounds nothing, and gives the digits of the product."""

    def times(left: StandIn, right: StandIn, out: Traced) -> None:
        out.become((left * right).sum())

    shapes = [(1, 1), (2, 3), (3, 2), (6, 4)]
    for shape in shapes:
        left, right = integers("left", shape[0]), integers("right", shape[1])
        with tracing(digits):
            out = empty((sum(shape),))
            digits.multiply(cells(floats(*left)), cells(floats(*right)), out, times)
        # Each product of two digits becomes an unknown of its own, which makes the claim linear.
        pairs = [
            (a * b, i + j) for i, a in enumerate(left[::-1]) for j, b in enumerate(right[::-1])
        ]
        whole = z3.Sum([product * digits.BASE**power for product, power in pairs])
        goal = z3.And(value_of(out) == whole, are_digits(out))
        products = integers("product", len(pairs))
        prove_without_rounding(
            z3.substitute(goal, *zip((product for product, _ in pairs), products, strict=True)),
            *(within(product, digits.LARGEST_DIGIT**2) for product in products),
        )
    return f"z3, traced: factors of {', '.join(f'{a} by {b}' for a, b in shapes)} places"


page.section("Adding up their products")


@page.bound("proved")
def block() -> str:
    """Every partial sum of a block's products of digits is at most 2⁵³, so the BLAS adds them
    exactly in any order."""
    return f"exact arithmetic; {margin(EXACT_INTEGERS, block_rows() * digits.LARGEST_DIGIT**2)}"


@page.bound("proved")
def sweep() -> str:
    """A sweep's sums stay within int64, and its totals by level within 2⁵³. And once the sums
    are carried, all that meet in one place stay within what `join` takes."""
    margin(EXACT_INTEGERS, blocks.SWEEP_ROWS * digits.LARGEST_DIGIT)
    (total,) = integers("total", 1)
    sums: StandIn = Traced(total, np.int64)
    high, low = map(term, digits.carry(sums))
    share = Fraction(JOINED_LIMIT, 2 * most_digits())
    prove(
        z3.And(high * digits.BASE + low == total, within(high, share), within(low, share)),
        within(total, LARGEST_INT64),
        integers=True,
    )
    largest = blocks.SWEEP_ROWS * digits.LARGEST_DIGIT**2
    return f"exact arithmetic, and z3 on the traced carry; {margin(LARGEST_INT64, largest)}"


@page.bound("bounded", digits.join)
def join() -> str:
    """Joining places of at most 2⁶² gives the number that they stand for, with no overflow."""
    for count in range(1, 8):
        places = integers("place", count)
        with tracing(digits):
            total = digits.join(cells([Traced(place, np.int64) for place in places]))
        limits = (within(place, JOINED_LIMIT) for place in places)
        prove(term(total) == value_of(places), *limits, integers=True)
    return f"z3, traced: up to {count} places"


page.section("Sums that do round")


@page.bound("proved")
def float_sums() -> str:
    """A float sum whose terms each pass through at most k ≤ 2³¹ roundings errs by at most
    (1 + 2⁻²⁰)·k·u times the sum of the terms' sizes, in any order. This is the induction's step."""
    k, size, exact, left, right = z3.Reals("k size exact left right")
    prove(
        within(ROUND(left + right) - exact, sum_error(k + 1) * size),
        between(0, k, 2**31),
        within(exact, size),
        within(left + right - exact, sum_error(k) * size),
    )
    return "z3, by hand"
