"""The logarithms, roots and tails that `plain` shares with the engines, against other methods.

A fault in them would change both sides of the other checks alike. The radii of `enclosures` are
measured here too. A case has no table: its `y` is one number between 0 and 1, often at
the midpoint of two floats or a hair from it.
"""

import operator
from decimal import Context
from fractions import Fraction
from random import Random

from flint import fmpq

from derivations.differential import enclosures
from derivations.differential.cases import Case, Figures, Model
from derivations.proof.evaluate import approximated, natural_log
from reference.exact.logarithms import ln, log2, rounded_ratio
from reference.exact.rational import rational
from reference.exact.rounding import TO_FLOAT, to_digits
from reference.exact.student import Student
from reference.exact.tails import rounded_tail

_ORDER = operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt


def near_a_tie(random: Random) -> Case:
    """The tie is between two floats, or between two decimals of two digits."""
    tie = random.choice(
        [Fraction(2**53 + random.choice([1, 3]), 2**55), Fraction(random.choice([125, 135]), 1000)]
    )
    return Case([], [tie + Fraction(random.randint(-1, 1), 2**300)])


def figures(random: Random, case: Case) -> Figures:
    (value,), half, one = case.y, fmpq(1, 2), fmpq(1)
    p, decimal = rational(value), float(Context(2).divide(value.numerator, value.denominator))
    yield "a root", (TO_FLOAT.exact_root(p**2), to_digits(2).exact_root(p**2)), (value, decimal)

    # i·log a and j·log b compare as aⁱ and bʲ do.
    a, i, b, j = random.choice([(3, 12, 2, 19), (6**5, 7, 6**7, 5), (15, 400, 15**400 + 2, 1)])
    log = random.choice([log2, ln])
    yield (
        "the order of logarithms",
        [f(log(a) * i, j * log(b)) for f in _ORDER],
        [f(a**i, b**j) for f in _ORDER],
    )
    yield "a ratio of logarithms", rounded_ratio(log2(3) * 2 * p, log2(9)), value
    yield "a logarithm", float(abs(1 - ln(p) / 3)), 1 - natural_log(value) / 3

    # Iₓ(a, 1) = xᵃ, and Iₓ(1, b) = 1 − (1 − x)ᵇ. On 1 degree of freedom, P(|T| < 1) = ½.
    tails = rounded_tail(p**2, half, one), rounded_tail(1 - (1 - p) ** 2, one, half)
    yield "tails that are rational", tails, (value, value)
    x = Fraction(random.choice([2_801, 2_803]), 2**14)
    yield "Iₓ(2, 3)", rounded_tail(rational(x), 2 * one, 3 * one), 6 * x**2 - 8 * x**3 + 3 * x**4
    for rounding, end in [(TO_FLOAT, value), (to_digits(2), decimal)]:
        ends = Student(1, rounding).interval(p - fmpq(1, 3), fmpq(1, 9), level=half)
        yield "the end of an interval", ends and ends[1], end

    above, below, f = (
        random.choice([1, 1, 2, 5]),
        random.randint(1, 40),
        value * Fraction(9) ** random.randint(-3, 4),
    )
    point = below / (below + above * f), Fraction(below, 2), Fraction(above, 2)
    tail = approximated(lambda x, a, b: x.beta_lower(a, b, regularized=1), *point)
    yield f"P(F > {f}) on {above} and {below}", Student(below).p_value(rational(f), above), tail
    yield from enclosures.of_double_words(random)
    yield from random.choice([enclosures.of_fixed_point] * 4 + [enclosures.of_refinement])(random)


MODEL = Model([near_a_tie], {}, {}, figures)
