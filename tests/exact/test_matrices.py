import math
from fractions import Fraction

import numpy as np
import pytest
from flint import ctx, fmpq

from reference.exact import reals
from reference.exact.matrices import Mat
from reference.exact.reals import lift, settle, sign, to_float
from reference.exact.rounding import TO_FLOAT
from tests.linear.brute import nearest


def test_balls_widen_their_precision_and_then_give_way_to_rationals():
    before, tried = ctx.prec, []

    def attempt(bits):
        tried.append((bits, ctx.prec))
        return sign(lift(fmpq(1, 3), bits) * 3 - 1)

    assert settle(attempt) == 0
    assert tried == [(192, 192), (768, 768), (None, before)]


@pytest.mark.parametrize("exponent", [-1076, -1075, -1074, -1060, -1023, -1022, 0, 1023, 1024])
def test_balls_round_as_python_does_at_the_ends_of_the_range(exponent):
    for significand in (1, Fraction(3, 2), 1 + Fraction(1, 2**53), 2 - Fraction(1, 2**53)):
        for hair in (0, Fraction(1, 3 << 100), Fraction(-1, 3 << 100)):
            exact = -(significand + hair) * Fraction(2) ** exponent
            number = fmpq(exact.numerator, exact.denominator)
            with ctx.workprec(reals.FIRST_BITS):
                assert to_float(lift(number, ctx.prec)) == to_float(number) == nearest(exact)
            root = settle(lambda bits, x=number: TO_FLOAT.root(lift(x * x, bits)))
            assert root == -nearest(exact)


def test_the_hilbert_matrix_is_solved_and_inverted_past_the_first_precision():
    size = 60
    scale = math.lcm(*range(1, 2 * size))
    hilbert = scale // (np.add.outer(range(size), range(size)) + 1).astype(object)
    with ctx.workprec(reals.FIRST_BITS):
        assert to_float(Mat.of(hilbert, ctx.prec).inverse()[0, 0]) is None

    def solved(bits):
        return to_float(Mat.of(hilbert, bits).solve(Mat.of(hilbert[:, :1] * 7, bits))[0, 0])

    assert settle(solved) == 7
    assert settle(lambda bits: to_float(Mat.of(hilbert, bits).inverse()[0, 0] * scale)) == size**2
