"""The exact arithmetic on its hardest numbers: ties, and numbers a hair from a tie.

The expected answers come from Python's integers and fractions alone.
"""

import math
import operator
from fractions import Fraction
from random import Random

import numpy as np
from flint import arb, fmpq

from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import nearest_float
from reference.exact.balls import working_precision
from reference.exact.integers import nearest_each
from reference.exact.logarithms import ln, log2, rounded_ratio
from reference.exact.rational import rational
from reference.exact.rounding import TO_FLOAT, to_digits
from reference.exact.student import Student
from reference.exact.tails import rounded_tail

_ORDER = operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt

_TIES = [Fraction(2**53 + odd, 2**55) for odd in (1, 3)]
"""Each lies just between two floats. The even one is below the first, and above the second."""

_NEAR_TIES = [tie + Fraction(side, 2**300) for tie in _TIES for side in (-1, 0, 1)]


def logarithms_compare_as_powers() -> None:
    """i·log a and j·log b compare as aⁱ and bʲ do."""
    pairs = [(3, 12, 2, 19), (6**5, 7, 6**7, 5), (2**700 + 1, 1, 2, 700), (15, 400, 15**400 + 2, 1)]
    for a, i, b, j in [*pairs, *((b, j, a, i) for a, i, b, j in pairs)]:
        for log in (log2, ln):
            found = [compare(log(a) * i, j * log(b)) for compare in _ORDER]
            require_equal(f"the order of {i} and {j} logs", found, [c(a**i, b**j) for c in _ORDER])
    zero = log2(2**3 * 3**7 * 5) - log2(Fraction(3**4, 7)) - 3 - log2(27 * 35)
    require(not zero and hash(zero + 2) == hash(2), f"{zero} is not zero")
    require(-math.inf < abs(1 - log2(8)) == 2.0 < math.inf, "|1 − log₂ 8| is not 2")


def ties_round_to_even() -> None:
    for value in _NEAR_TIES:
        near, exact = nearest_float(value), rational(value)
        require_equal(f"the root of ({value})²", TO_FLOAT.exact_root(exact**2), near)
        require_equal(f"log 9^({value})/log 9", rounded_ratio(log2(3) * 2 * exact, log2(9)), near)
    require_equal("log 6 − log 2 − log 3", float(ln(6) - ln(2) - ln(3)), 0)
    require_equal("a tiny negative ball", repr(TO_FLOAT(-(arb(2) ** -2_000) / 3)), "0.0")
    for square, root in [("1.5625", 1.2), ("1.8225", 1.4), ("1.5625" + "0" * 60 + "1", 1.3)]:
        found = to_digits(2).exact_root(rational(Fraction(square)))
        require_equal(f"√{square} to two digits", found, root)

    random = Random(0)
    for bits in (20, 53, 54, 62, 70):
        pairs = [[random.randrange(1, 2**bits) for _ in range(2)] for _ in range(40)]
        pairs += [[-(10**400), 3], [10**400, 7], [1, 10**400]] * (bits > 63)
        above, below = np.array(pairs, dtype=object if bits > 63 else np.int64).T
        expected = [nearest_float(Fraction(*pair)) for pair in pairs]
        require_equal(f"the ratios of {bits} bits", nearest_each(above, below).tolist(), expected)


def tails_have_their_closed_forms() -> None:
    """Iₓ(a, 1) = xᵃ, and Iₓ(1, b) = 1 − (1 − x)ᵇ. With 1 degree of freedom, P(|T| < 1) = ½."""
    half, one = fmpq(1, 2), fmpq(1)
    for value in _NEAR_TIES:
        p, near = rational(value), nearest_float(value)
        require_equal("Iₓ(1, 1)", rounded_tail(p, one, one), near)
        require_equal("Iₓ(½, 1)", rounded_tail(p**2, half, one), near)
        require_equal("Iₓ(1, ½)", rounded_tail(1 - (1 - p) ** 2, one, half), near)
        # On 2 degrees of freedom, P(|T| > t) = 1 − t/√(t² + 2).
        for tail in (value, value / 2**40, 1 - value / 2**40):
            t_squared = 2 * (1 - tail) ** 2 / (1 - (1 - tail) ** 2)
            require_equal("a p-value", Student(2).p_value(rational(t_squared)), float(tail))
        ends = Student(1).interval(p - fmpq(1, 3), fmpq(1, 9), level=half)
        require_equal("an interval", ends, (nearest_float(value - Fraction(2, 3)), near))
    with working_precision(128):
        found = [Student(1).interval(arb(10, radius), fmpq(4), half) for radius in (0, 1)]
    require_equal("the intervals about a narrow ball and a wide one", found, [(8, 12), None])
    # Iₓ(2, 3) = 6x² − 8x³ + 3x⁴, which for this x has 54 bits.
    x = Fraction(2_801, 2**14)
    tie = 6 * x**2 - 8 * x**3 + 3 * x**4
    require_equal("Iₓ(2, 3)", rounded_tail(rational(x), fmpq(2), fmpq(3)), float(tie))
