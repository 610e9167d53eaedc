"""Sums of logarithms, against products of integers and against `decimal`."""

import math
import random
from decimal import Decimal, localcontext
from fractions import Fraction

import pytest
from flint import fmpq

from reference.exact.logarithms import ln, log2, rounded_ratio


def test_order_and_equality_are_those_of_the_products(effort):
    r, ties = random.Random(0), 0
    for _ in range(1000 * effort):
        powers = [(r.choice([2, 3, 4, 6, 9, 12, 18]), r.randint(-2, 2)) for _ in range(3)]
        value = sum(log2(base) * power for base, power in powers)
        product = math.prod(Fraction(base) ** power for base, power in powers)
        expected = product < 1, product == 1, product > 1, product != 1
        assert (value < 0, value == 0, value > 0, bool(value)) == expected
        ties += product == 1
    assert ties > 10


def test_a_hair_is_told_from_a_tie():
    large = 6**700
    assert log2(large) == (log2(2) + log2(3)) * 700
    assert log2(large - 1) < log2(6) * 700 < log2(large + 1)


def test_rounding_agrees_with_decimal():
    with localcontext(prec=60):
        for n in range(3, 200):
            assert float(log2(n) / 7) == float(Decimal(n).ln() / Decimal(2).ln() / 7)


def test_a_ratio_that_is_zero_or_just_between_two_floats():
    assert rounded_ratio(log2(9) - log2(3) * 2, log2(5)) == 0
    assert rounded_ratio(log2(9) * (1 + fmpq(1, 2**53)), log2(3)) == 2
    assert rounded_ratio(log2(9) * (1 + fmpq(3, 2**53)), log2(3)) == 2 + 2.0**-50


def test_it_mixes_with_other_numbers():
    half = log2(9) / 4 - log2(3) / 2 + Fraction(1, 2)
    assert {half, 0.5, Fraction(1, 2)} == {0.5}
    assert {log2(6), log2(3) + 1} == {log2(12) - 1}
    assert -math.inf < log2(3) < math.inf
    assert log2(3) not in (math.nan, float(log2(3)))
    assert f"{abs(-log2(3)):.3f}" == "1.585"


def test_natural_logarithms_beside_rationals():
    assert float(ln(10) * 2 - Fraction(1, 2)) == float(Decimal(10).ln() * 2 - Decimal("0.5"))
    assert ln(Fraction(27182818284590452, 10**16)) < 1 < ln(Fraction(27182818284590453, 10**16))
    assert ln(12) - ln(3) - ln(2) * 2 + 5 == 5
    assert hash(ln(1) + 5) == hash(5)
    with pytest.raises(TypeError, match="natural and binary"):
        ln(3) + log2(3)
