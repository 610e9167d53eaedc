"""Double words: predictions, intervals and influence.

A number is a high and a low float with a radius. Each operation keeps the true value within its
radius. Rounding is modelled alike at every scale, so where an operation multiplies, its high floats
are given fixed values of either sign. Knuth's and Dekker's sum and product are taken as exact.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from itertools import product

import z3

from derivations.bounds.provers import (
    EXACT_INTEGERS,
    NEARLY_ONE,
    BoundsPage,
    U,
    at_least,
    between,
    prove,
    sum_error,
    within,
)
from derivations.bounds.tracing import (
    ROUND,
    StandIn,
    Term,
    Traced,
    floats,
    numpy,
    stand_in,
    subterms,
    term,
    tracing,
    unrounded,
)
from derivations.proof.errors import require
from reference.exact import double_word
from reference.exact.double_word import DoubleWord

page = BoundsPage("double_word", __doc__)

MOST_TERMS = 2**20
"""Of a sum of products. The widest table has far fewer columns."""

_UNDERFLOW_SHIFT = 2.0**710
"""z3 is told that an underflow loses 2⁸⁷⁴ times what it does. `TINY` is raised by less."""

SHIPPED: StandIn = DoubleWord
"""Its methods are run on stand-ins."""


class Unknown:
    """Any double word and its true value. Arithmetic gives another, by the claims before."""

    def __init__(self, facts: list[Term], truth: Term = None, high: int | None = None) -> None:
        fresh, low, radius, value = (z3.FreshReal(name) for name in ("high", "low", "radius", "x"))
        self.high, self.low, self.radius = floats(
            fresh if high is None else term(high), low, radius
        )
        self.facts, self.truth = facts, value if truth is None else truth
        facts.append(within(low, U * z3.Abs(term(self.high))))
        facts.append(within(self.truth - term(self.high) - low, radius))

    def __mul__(self, other: "Unknown") -> StandIn:
        return stand_in(truth=self.truth * other.truth)

    def __sub__(self, other: "Unknown") -> "Unknown":
        return Unknown(self.facts, self.truth - other.truth)


@contextmanager
def traced() -> Iterator[list[Term]]:
    """Run the module on symbols. The list gathers what is known, with the guards that it passes."""

    def exactly(high: Traced, exact: Term) -> tuple[Traced, Traced]:
        return high, Traced(exact - high.term)

    def guarded(test: Traced, value: Traced, _: float) -> Traced:
        facts.append(test.term)
        return value

    def result(high: Traced, low: Traced, radius: Traced) -> StandIn:
        return stand_in(value=high.term + low.term, radius=radius)

    facts: list[Term] = []
    result.exact = lambda value: Unknown([], value.term)  # type: ignore[attr-defined]
    with tracing(
        double_word,
        np=numpy(where=guarded, sqrt=lambda value: Traced(z3.RealVal(3))),
        two_sum=lambda a, b: exactly(a + b, a.term + b.term),
        two_product=lambda a, b: exactly(a * b, a.term * b.term),
        DoubleWord=result,
        _lifted=lambda value: value,
        TINY=double_word.TINY * _UNDERFLOW_SHIFT,
    ):
        yield facts


def radius_of(found: StandIn) -> Term:
    """At most the radius, which is built from positive numbers, among them absolute values."""
    parts = subterms(term(found.radius))
    sizes = [(x, z3.FreshReal()) for x in parts if z3.is_app_of(x, z3.Z3_OP_ITE)]
    radius = at_least(z3.substitute(term(found.radius), *sizes))
    return z3.substitute(radius, *(pair[::-1] for pair in sizes))


def prove_enclosed(found: StandIn, truth: Term, aim: Term, lost: Term, facts: list[Term]) -> None:
    """The roundings take the result at most `lost` from its aim. The radius covers the rest."""
    prove(within(z3.simplify(found.value) - aim, lost), *facts)
    prove(within(truth - aim, unrounded(radius_of(found)) / NEARLY_ONE - lost), *facts)


@page.bound("proved", DoubleWord.__add__)
def sums() -> str:
    """A sum is within its radius of the true one."""
    with traced() as facts:
        found = SHIPPED.__add__(a := Unknown(facts), b := Unknown(facts))
    prove(within(a.truth + b.truth - found.value, radius_of(found)), *facts)
    return "z3, traced"


@page.bound("proved", DoubleWord.__mul__)
def multiples() -> str:
    """A product is within its radius of the true one."""
    for x, y in product((-3, 0, 3), repeat=2):
        with traced() as facts:
            found = SHIPPED.__mul__(a := Unknown(facts, high=x), b := Unknown(facts, high=y))
        aim = x * y + x * term(b.low) + term(a.low) * y
        prove_enclosed(found, a.truth * b.truth, aim, term(8 * U * U * abs(x * y)), facts)
    return "z3, traced"


@page.bound("proved", DoubleWord.__truediv__)
def quotients() -> str:
    """A quotient is within its radius of the true one, from any first guess, if it has a radius."""
    guess, a = z3.Real("guess"), Unknown([])
    for high in (-3, 3):
        with traced() as a.facts:
            a.high = Traced(guess * high, object)
            found = SHIPPED.__truediv__(a, b := Unknown(a.facts, high=high))
        prove_corrected(found, a.truth / b.truth, guess, [*map(unrounded, a.facts)])
    return "z3, traced"


@page.bound("proved", DoubleWord.sqrt)
def roots() -> str:
    """So is a square root, and the true value is then not negative. For a guess s and d = a − s²,
    √a = s + (d − e)/2s, where e = (√a − s)² is at most d²/s²."""
    root, d, e = z3.Reals("root d e")
    with traced() as facts:
        found = SHIPPED.sqrt(a := Unknown(facts, truth=9 + d))
    prove(a.truth >= 0, *facts)
    truth, is_small = 3 + (d - e) / 6, between(0, e, d * d / 9)
    prove(z3.And(root == truth, is_small), root >= 0, root * root == a.truth, e == (root - 3) ** 2)
    # With a name for the square in the radius, the rest is linear.
    squares = (x for x in subterms(term(found.radius)) if z3.is_mul(x) and x.arg(0).eq(x.arg(1)))
    square, named = next(squares, term(0)), z3.Real("square")
    prove(d * d / 9 <= unrounded(square) * (1 + 4 * U), *facts[2:-1])
    found.radius = z3.substitute(term(found.radius), (square, named))
    prove_corrected(found, truth, term(3), [between(0, e, named * (1 + 4 * U)), *facts[2:-1]])
    return "z3, traced"


def prove_corrected(found: StandIn, truth: Term, guess: Term, facts: list[Term]) -> None:
    """The result is a guess plus a correction, which is rounded once."""
    aim = z3.simplify(unrounded(found.value))
    underflow = term(double_word.TINY * _UNDERFLOW_SHIFT / 2)
    prove_enclosed(found, truth, aim, U * z3.Abs(z3.simplify(aim - guess)) + underflow, facts)


@page.bound("proved", DoubleWord.rounded)
def rounding() -> str:
    """The true value lies between the two numbers whose roundings are compared. Rounding keeps
    order, so where those agree, it rounds as they do. No radius is so small as to underflow."""
    with traced() as facts:
        SHIPPED.rounded(a := Unknown(facts))
    below, above = (test := facts.pop()).children()
    require(z3.is_eq(test) and all(x.decl().eq(ROUND) for x in (below, above)), "no two roundings")
    prove(between(below.arg(0), a.truth, above.arg(0)), *facts, term(a.radius) >= 1)
    return "z3, traced"


@page.bound("proved", double_word.parts)
def parts() -> str:
    """A scaled entry of at most 2ʷ has a whole part of at most 2ʷ, a second of at most ½, and a
    third of at most 2⁻ʷ. They miss it by u·2⁻ʷ at most. Taking off a nearest integer is exact."""
    for bits in {double_word.part_bits(2**k) for k in range(MOST_TERMS.bit_length())}:
        with traced() as facts:
            a: StandIn = Unknown(facts)
            *cut, third = double_word.parts(a, bits)
        whole, second, step = *map(unrounded, cut), Fraction(1, 2**bits)
        rest = term(a.high) + term(a.low) - whole - second
        require(term(third).decl().eq(ROUND), "the third part is not rounded once")
        prove(
            z3.And(
                z3.Abs(whole) < 2**bits + 1,
                z3.Abs(second) < Fraction(1, 2) + step,
                unrounded(third) == rest,
                within(rest, step),
            ),
            within(a.high, 2**bits),
            *facts,
        )
    return "z3, traced, for every w"


@page.bound("proved", double_word.part_bits, double_word.product_error)
def sums_of_products() -> str:
    """Of m scaled products, the whole parts' add exactly, and so do those of a whole part with a
    second one. The error covers the float sum of the rest, its other roundings, and the radii."""
    m, first, second, x, y, x_error, y_error = z3.Reals("m first second x y x_error y_error")
    for k in range(MOST_TERMS.bit_length()):
        fewest, most = 2**k // 2 + 1, 2**k
        (bits,) = {double_word.part_bits(fewest), double_word.part_bits(most)}
        require(most << 2 * bits <= EXACT_INTEGERS, f"{most} products do not add exactly")
        largest, step = 2**bits * NEARLY_ONE, Fraction(1, 2**bits)
        cross = largest * (x_error + y_error) + x_error * y_error
        spread = within((x + x_error) * (y + y_error) - x * y, cross)
        prove(spread, within(x, largest), within(y, largest), x_error >= 0, y_error >= 0)
        small = (2 + (Fraction(1, 2) + step) / 2) * NEARLY_ONE  # az + b(y + z) + c·high
        # Each side's third part, y + z, the low float that c leaves out, and the last addition.
        others = (2 + (Fraction(1, 2) + step) / 2 + 1 + small + U * 4**bits * 2) * U * NEARLY_ONE
        needed = (sum_error(m + 2) * small + others) * m + z3.substitute(
            cross, (x_error, first), (y_error, second)
        )
        size, *radii = floats(m, first, second)
        bound = at_least(double_word.product_error(size, bits, *radii))
        prove(
            bound * double_word.GROWTH >= needed, between(fewest, m, most), first >= 0, second >= 0
        )
    return f"z3, traced, for every m up to {MOST_TERMS:,}"
