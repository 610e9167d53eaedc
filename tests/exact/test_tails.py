from fractions import Fraction

import mpmath as mp
import pytest
from flint import arb, ctx, fmpq
from scipy import stats

from reference.exact.balls import decided, refine, working_precision
from reference.exact.tails import rational_tail, rounded_tail, t_quantile, tail


def beta(x, a, b):
    """mpmath's Iₓ(a, b) to 400 bits, as a fraction."""
    with mp.workprec(400):
        x, a, b = (mp.mpf(int(q.p)) / int(q.q) for q in (x, a, b))
        return Fraction(*mp.libmp.to_rational(mp.betainc(a, b, 0, x, regularized=True)._mpf_))


@pytest.mark.parametrize("above", [1, 2, 5])
@pytest.mark.parametrize("below", [1, 2, 7, 60, 301])
def test_tails_equal_mpmaths_rounded_once(above, below):
    for f in (fmpq(1, 10**9), fmpq(7, 10), fmpq(36), fmpq(37), fmpq(10**4), fmpq(10**11)):
        point = below / (below + above * f), fmpq(below, 2), fmpq(above, 2)
        assert rounded_tail(*point) == float(beta(*point)), f


@pytest.mark.parametrize("above", [1, 21, 500])
def test_a_million_rows_agree_with_scipy(above):
    below = 10**6 + 1
    for tenths in (1, 11, 400, 10**6):
        x = below / (below + above * fmpq(tenths, 10))
        found = rounded_tail(x, fmpq(below, 2), fmpq(above, 2))
        assert found == pytest.approx(stats.f.sf(tenths / 10, above, below), rel=1e-8, abs=0)


def test_the_continued_fraction_encloses_the_tail_when_cut_short():
    point = fmpq(1000, 1037), fmpq(500), fmpq(1, 2)
    with ctx.workprec(24):
        ball = tail(arb(point[0]), *point[1:])
    assert ball.is_finite()
    assert ball.contains(arb(float(beta(*point))))


def test_rational_tails_are_right_and_irrational_ones_are_declined():
    for x, a, b in [(9, 3, 4), (7, 4, 6), (7, 4, 3), (4, 1, 1), (12, 1, 1)]:
        point = fmpq(x, 16), fmpq(a, 2), fmpq(b, 2)
        found = rational_tail(*point)
        assert abs(Fraction(int(found.p), int(found.q)) - beta(*point)) < Fraction(1, 2**350)
    assert rational_tail(fmpq(1, 2), fmpq(3, 2), fmpq(2)) is None
    assert rational_tail(fmpq(1, 4), fmpq(3, 2), fmpq(1, 2)) is None


@pytest.mark.parametrize("odd", [1, 3])
def test_a_p_value_just_between_two_floats_goes_to_even(odd):
    """Iₓ(1, ½) = 1 − √(1 − x)."""
    tie = fmpq(2**53 + odd, 2**56)
    assert rounded_tail(1 - (1 - tie) ** 2, fmpq(1), fmpq(1, 2)) == (2**53 + odd) / 2**56


@pytest.mark.parametrize("df", [1, 2, 9, 1000, 10**9 + 1])
@pytest.mark.parametrize("percent", [1, 50, 95, 99])
def test_quantiles_agree_with_scipy(df, percent):
    found = refine(lambda: decided(t_quantile(fmpq(percent, 100), df)))
    assert found == pytest.approx(stats.t.ppf(0.5 + percent / 200, df), rel=1e-9)


def test_a_point_very_near_one_at_a_high_precision():
    """I(3/2, 1/2) at x = cos²θ is 1 − (2θ + sin 2θ)/π."""
    with ctx.workprec(3072):
        angle = arb(10) ** -309
        ours = tail(angle.cos() ** 2, fmpq(3, 2), fmpq(1, 2))
        assert abs(ours - 1 + (2 * angle + (2 * angle).sin()) / arb.pi()) < angle**1.5


def test_a_wide_ball_is_left_open_without_asking_arb():
    with working_precision(192):
        assert tail(arb(0.73, 0.06), fmpq(5, 2), fmpq(3, 2)).is_nan()
