"""Double words against rationals, over the whole range of floats."""

import operator
from fractions import Fraction

import numpy as np
import pytest

from reference.exact.double_word import DoubleWord, column_products, products

fractions = np.frompyfunc(Fraction, 1, 1)


def drawn(generator, shape, spread):
    """Numbers with a true value at one end of each radius."""
    high = np.ldexp(generator.normal(size=shape), generator.integers(-spread, spread + 1, shape))
    low = high * generator.uniform(-1, 1, shape) * 2.0**-54
    radius = abs(high) * generator.choice([0, 2.0**-100, 2.0**-70], shape)
    ends = fractions(radius * generator.choice([-1, 1], shape))
    return DoubleWord(high, low, radius), fractions(high) + fractions(low) + ends


def decided(found, truth, power=1):
    """The share of the results that round to a float. Each finite radius must hold its truth."""
    found, finite = found[:], np.isfinite(found.high + found.low + found.radius)
    middle = fractions(found.high[finite]) + fractions(found.low[finite])
    radius = fractions(found.radius[finite])
    lower = middle - radius
    assert (lower * abs(lower) ** (power - 1) <= truth[finite]).all()
    assert (truth[finite] <= (middle + radius) ** power).all()
    sure = ~np.isnan(rounded := found.rounded())
    assert power == 2 or rounded[sure].tolist() == [*map(float, truth[sure])]
    return sure.mean()


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(("spread", "share"), [(0, 0.99), (60, 0.99), (1020, 0.5)])
def test_each_operation(spread, share, effort):
    generator = np.random.default_rng(spread)
    (a, x), (b, y) = (drawn(generator, 500 * effort, spread) for _ in range(2))
    for operation in (operator.add, operator.sub, operator.mul, operator.truediv):
        assert decided(operation(a, b), operation(x, y)) > share
    assert decided(abs(a).sqrt(), abs(x), power=2) > share


@pytest.mark.parametrize("size", [0, 1, 2, 9, 300])
@pytest.mark.parametrize(("spread", "share"), [(3, 0.9), (100, 0), (1020, 0)])
def test_sums_of_products(size, spread, share):
    generator = np.random.default_rng(size)
    (a, x), (b, y) = (drawn(generator, (size, 5), spread) for _ in range(2))
    assert decided(products(a, b), x.T @ y) >= share * bool(size)
    assert decided(column_products(a, b), (x * y).sum(axis=0)) >= share * bool(size)


def test_what_may_be_undefined_is_left_open():
    zero = DoubleWord.exact([1.0]) / 3 * 3 - 1
    assert np.isnan([x.rounded() for x in (zero, 1 / zero, zero.sqrt(), (zero - 1).sqrt())]).all()
