"""Rounding once, against the definition of the nearest float and against `decimal`."""

import math
import random
import sys
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from reference.exact import running
from reference.exact.balls import decided, rounded_root
from reference.exact.integers import narrowed, nearest_each, over_power_of_two
from reference.exact.rational import nearest, rational
from reference.exact.running import RunningSum

LARGEST = sys.float_info.max
EDGES = [0.0, 5e-324, 1e-323, math.nextafter(2.0**-1022, 0), 2.0**-1022, 1.0, 2.0**53, LARGEST]


def any_float(r):
    return math.ldexp(r.random(), r.randint(-1074, 1024))


def near_midpoints(effort):
    """Numbers at and beside the point halfway from a float to the next, with their roundings."""
    r = random.Random(0)
    for low in EDGES + [any_float(r) for _ in range(200 * effort)]:
        high, gap = math.nextafter(low, math.inf), Fraction(math.ulp(low))
        middle, hair = Fraction(low) + gap / 2, gap / 3 / 2 ** r.randint(1, 300)
        yield middle - hair, low
        yield middle + hair, high
        yield middle, high if Fraction(low) / gap % 2 else low


def test_ratios_round_to_nearest_and_ties_to_even(effort):
    values, expected = zip(*near_midpoints(effort), strict=True)
    above, below = np.array([x.as_integer_ratio() for x in values], dtype=object).T
    assert [*map(nearest, above, below)] == [*expected]
    assert nearest_each(-above, below).tolist() == [-x for x in expected]


def test_integers_past_2_53_are_not_rounded_before_they_are_divided():
    assert nearest_each(np.array([2**53 + 1]), 3).tolist() == [3002399751580331]


def test_a_ball_rounds_as_its_points_do(effort):
    for value, expected in near_midpoints(effort):
        with ctx.workprec(400):
            assert decided(arb(rational(value))) == expected
            assert decided(arb(rational(-value))) == -expected


def test_a_ball_across_a_midpoint_is_undecided():
    with ctx.workprec(128):
        assert decided(arb(1 + fmpq(1, 2**53), 2.0**-100)) is None
        assert decided(1 / arb(0, 1)) is None


def test_roots_beside_midpoints(effort):
    for value, expected in near_midpoints(effort):
        assert rounded_root(rational(value**2)) == expected
    for sign, expected in ((-1, 1.0), (1, 1 + 2.0**-52)):
        assert rounded_root((1 + fmpq(1, 2**53)) ** 2 + fmpq(sign, 3**500)) == expected


def test_irrational_roots_agree_with_decimal():
    for n in range(2, 200):
        assert rounded_root(fmpq(n, 8)) == float((Decimal(n) / 8).sqrt(Context(prec=60)))


def test_floats_become_integers_exactly(effort):
    r = random.Random(0)
    for _ in range(300 * effort):
        centre, spread = r.randint(-1074, 1000), r.choice([0, 5, 11, 3000])
        powers = np.clip([centre + r.randint(-spread, spread) for _ in range(4)], -1074, 970)
        values = [math.ldexp(r.randint(-(2**53), 2**53) >> r.randrange(55), int(e)) for e in powers]
        numerators, denominator = over_power_of_two(np.array(values))
        assert [Fraction(n, denominator) for n in numerators.tolist()] == values


@pytest.mark.parametrize(
    ("value", "headroom", "dtype"),
    [(2**63 - 1, 1, np.int64), (-(2**63), 1, object), (2**62, 2, object), (2**62 - 1, 2, np.int64)],
)
def test_integers_are_narrowed_only_with_room_to_spare(value, headroom, dtype):
    assert narrowed(np.array([value], dtype=object), headroom).dtype == dtype


def running_sums_round_once(effort):
    """Thirds keep the balls wide, so that sums on a midpoint need the exact fallback."""
    for value, expected in near_midpoints(effort):
        terms = np.array([rational(value / 3), rational(value * 2 / 3)])
        yield RunningSum(terms, np.array([0, 1]), 2).rounded[1] == expected


def test_running_sums_beside_midpoints(effort):
    assert all(running_sums_round_once(effort))


def test_without_the_exact_fallback_running_sums_are_misrounded(monkeypatch):
    monkeypatch.setattr(running, "decided", float)
    assert not all(running_sums_round_once(1))


def test_the_last_minimum_is_exact():
    hair = fmpq(1, 10**60)
    sums = RunningSum(np.array([fmpq(1), -hair, fmpq(0), hair]), np.arange(4), 4)
    assert sums.last_minimum() == 2
    assert [sums.exact(step) for step in (3, 1, 0)] == [1, 1 - hair, 1]
