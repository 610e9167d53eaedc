import math
from fractions import Fraction

import numpy as np
from flint import arb, ctx, fmpq

from reference.exact.reals import lift, settle
from reference.exact.rounding import DecimalRounding
from tests.linear.brute import nearest


def test_decimal_ties_and_their_neighbours_over_the_whole_range(effort):
    for seed in range(300 * effort):
        generator, digits = np.random.default_rng(seed), seed % 15 + 1
        whole = int(generator.integers(10 ** (digits - 1), 10**digits))
        scaled = whole + Fraction(1, 2) + Fraction(int(generator.integers(-1, 2)), 10**40)
        unit = Fraction(10) ** int(generator.integers(-350, 320))
        value, once = fmpq(*(scaled * unit).as_integer_ratio()), DecimalRounding(digits)
        expected = nearest(round(scaled) * unit)
        assert settle(lambda bits, f=once, x=value: f(lift(-x, bits))) == -expected, seed
        assert settle(lambda bits, f=once, x=value: f.root(lift(x * x, bits))) == expected, seed


def test_far_out_balls_are_rounded_without_being_written_out():
    once = DecimalRounding(6)
    with ctx.workprec(128):
        assert once(arb(3) ** -(10**12)) == 0
        assert once(-(arb(3) ** 10**12)) == -math.inf
        assert once(arb.nan()) is None
