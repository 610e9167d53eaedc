"""The logarithms, roots and tails that `plain` shares with the engines, against other methods.

A fault in them would change both sides of the other checks alike. The radii of `enclosures` are
measured here too. A case has no table: its `y` is one number between 0 and 1, often at
the midpoint of two floats or a hair from it.
"""

import math
import operator
from decimal import Context
from fractions import Fraction
from random import Random

from flint import arb, fmpq

from derivations.differential import enclosures
from derivations.differential.cases import Case, Figures, Model
from derivations.proof.evaluate import approximated, natural_log
from reference.exact.balls import FIRST_PRECISION, working_precision
from reference.exact.logarithms import ln, log2, rounded_ratio
from reference.exact.rational import fraction, rational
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
    yield (
        "logarithms beside floats, and how many differ",
        [log(3) < 1.6, log(3) < 1.0, log(3) < math.inf, len({abs(log(half)), log(6) - log(3)})],
        [True, False, True, 1],
    )
    yield "the hash of a rational logarithm", hash(log2(8) * p), hash(3 * value)
    for tie in (0, 2**1024 - 2**970, 2**970 - 2**1024):  # From the last two, a float overflows.
        yield "a ratio at a tie", rounded_ratio(log2(9) * (tie + 1) - log2(3) * 2, log2(9)), tie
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

    above, below = random.choice([1, 1, 2, 5]), random.randint(1, 40)
    f = value * Fraction(9) ** random.randint(-3, 4)
    point = below / (below + above * f), Fraction(below, 2), Fraction(above, 2)
    tail = approximated(lambda x, a, b: x.beta_lower(a, b, regularized=1), *point)
    with working_precision(FIRST_PRECISION):
        student, far = Student(below), arb(3) ** (2000 * random.choice([-1, 1]))
        found = student.p_value(rational(f), above), student.p_value(arb(rational(f)), above)
        yield f"P(F > {f}) on {above} and {below}, and from the first ball", found, (tail, tail)
        t = student.quantile(level := fmpq(random.randint(1, 98), 99))
        yield f"P(|T| > {t}) on {below}", student.p_value(t * t), fraction(1 - level)
        yield "a far number in two digits", to_digits(2)(far), math.inf if far > 1 else 0.0
        yield (
            "a number that underflows",
            [to_digits(digits)(kind(-p / 2**2000)) for digits in (2, None) for kind in (arb, fmpq)],
            [0] * 4,
        )
    yield from enclosures.of_double_words(random)
    yield from enclosures.of_a_product(random)
    yield from random.choice([enclosures.of_fixed_point] * 4 + [enclosures.of_refinement])(random)


MODEL = Model([near_a_tie], {}, {}, figures)
