from fractions import Fraction

import numpy as np

from reference.exact import digits
from reference.exact.digits import BASE, LARGEST_DIGIT
from tests.linear.problems import EXTREME, ORDINARY, column


def value(places):
    """The integers that digits stand for, once each is seen to be whole and short."""
    assert (places == np.rint(places)).all()
    assert (np.abs(places) <= LARGEST_DIGIT).all()
    return sum(place.astype(int).astype(object) * BASE**k for k, place in enumerate(places[::-1]))


def test_a_block_of_products_is_a_float():
    assert digits.BLOCK_ROWS * LARGEST_DIGIT**2 <= 2**53


def test_floats_that_fit_equal_their_digits(effort):
    fitted = 0
    for seed in range(300 * effort):
        cells = column(np.random.default_rng(seed), 16, ORDINARY + EXTREME)[None]
        shifts, places = digits.float_grid(cells[:, :8])
        out = np.empty((places, 1, 16))
        fits = digits.split_floats(cells.copy(), shifts, out)
        found = value(out[:, 0, fits]) * Fraction(2) ** -int(shifts[0]) / BASE ** (places - 1)
        assert found.tolist() == [*map(Fraction, cells[0, fits])], seed
        fitted += fits.sum()
    assert fitted > 300 * effort * 8


def test_integers_on_both_sides_of_every_carry():
    for bits in range(64):
        cells = np.array([[sign * (2**bits - less) for sign in (1, -1) for less in (1, 2)]])
        out = np.empty((digits.places_for(max(2**bits - 1, 1)), *cells.shape))
        digits.split_integers(cells, out)
        assert (value(out) == cells).all()
        assert (digits.join(out.astype(np.int64)) == cells).all()


def test_long_multiplication_keeps_its_digits_short():
    generator = np.random.default_rng(0)
    sizes = [0, 1, LARGEST_DIGIT // 2, LARGEST_DIGIT - 1, LARGEST_DIGIT]
    for places in [(1, 1), (3, 3), (40, digits.MAX_PLACES + 1)]:
        left, right = (
            generator.choice(sizes, (k, 1, 200)) * generator.choice([-1.0, 1.0], (k, 1, 200))
            for k in places
        )
        out = np.empty((sum(places), 1, 200))
        digits.multiply(left, right, out)
        assert (value(out) == value(left) * value(right)).all()
