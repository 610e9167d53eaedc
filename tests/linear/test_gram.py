"""The Gram matrix from digits and the BLAS, against plain sums of integers."""

import random
from fractions import Fraction

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from reference.exact import digits
from reference.linear.design import observe
from reference.linear.engine import blocks, gram
from tests.linear.problems import EXTREME, ORDINARY, column, noisy, regression


def over_one_denominator(values):
    """For floats and integers, whose denominators are powers of two."""
    ratios = [value.as_integer_ratio() for value in values.tolist()]
    common = max(below for _, below in ratios)
    return np.array([above * (common // below) for above, below in ratios], object), common


def check(X, y, weights=None, degree=1, intercept=None):
    found = gram.gram_of(observe(X, y, weights, degree=degree))
    ones = over_one_denominator(np.ones(len(y)))
    powers = [(n**k, d**k) for n, d in map(over_one_denominator, X.T) for k in range(1, degree + 1)]
    Z = [ones, *powers, over_one_denominator(y)]
    w, below = ones if weights is None else over_one_denominator(weights)
    for i, (left, a) in enumerate(Z):
        for j, (right, b) in enumerate(Z[: i + 1]):
            expected = (left * w) @ right * found.denominator
            assert found.sums[i, j] == found.sums[j, i]
            assert found.sums[i, j] * a * b * below == expected, (i, j, X, y, weights)


def test_small_blocks_and_many_sweeps(effort, monkeypatch):
    for name, value in [("FEW_ROWS", 0), ("BLOCK_ROWS", 4), ("SWEEP_ROWS", 16)]:
        monkeypatch.setattr(blocks, name, value)
    for seed in range(120 * effort):
        check(**regression(seed, ORDINARY + EXTREME, rows=24, columns=3))


def test_full_blocks(effort):
    for seed in range(4 * effort):
        check(**regression(seed, [*ORDINARY, *EXTREME[3:5]], rows=5000, columns=2) | {"degree": 1})


@pytest.mark.usefixtures("either_path")
def test_integers_of_every_length(effort):
    for seed in range(63 * effort):
        generator, largest = np.random.default_rng(seed), 2 ** (seed % 63 + 1) - 1
        cells = generator.integers(-largest, largest, (6, 4), endpoint=True)
        cells[:2] = [[largest], [-largest]]
        weights = np.abs(cells[:, 3]) if seed % 2 else None
        check(cells[:, :2], cells[:, 2], weights, degree=seed % 5 + 1)


def check_largest_digits():
    """Every digit of nearly every row is as large as a digit can be, so the sums near 2⁵³."""
    generator, rows = np.random.default_rng(0), 3 * digits.BLOCK_ROWS
    high, low = digits.LARGEST_DIGIT - generator.integers(1, 9, (2, rows, 3))
    cells = high * digits.BASE + low
    check(cells[:, :2], cells[:, 2])
    check(cells[:, :2] / 8, cells[:, 2] / 8, cells[:, 0] / 8)


def test_sums_at_the_edge_of_exactness():
    check_largest_digits()


def test_the_edge_catches_blocks_that_are_too_long(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", digits.BLOCK_ROWS + 64)
    with pytest.raises(AssertionError):
        check_largest_digits()


def test_a_whole_sweep_of_the_largest_digits_stays_within_int64():
    rows, value = 2 * blocks.SWEEP_ROWS + 1, 2**43 - 2**21 - 1
    cells = np.broadcast_to(value, rows)
    found = gram.gram_of(observe(cells[:, None], cells))
    assert Fraction(found.sums[1, 2], found.denominator) == rows * value**2


def check_stray(typical, stray):
    """One value that the grid cannot hold, in a row that its sample passes over."""
    generator = np.random.default_rng(0)
    X, y = generator.integers(1, 1000, (1000, 1)) * typical, column(generator, 1000, ORDINARY[:1])
    X[1] = stray
    check(X, y)


STRAYS = {
    "too large": (1.0, 2.0**18 + 2.0**-10, "_is_in_range"),
    "too negative": (1.0, -(2.0**18) - 2.0**-10, "_is_in_range"),
    "too fine": (1.0, 1e-250, "_is_whole"),
    "underflows": (2.0**600, 2.0**-600, "_is_still_present"),
}


@pytest.mark.parametrize(("typical", "stray", "guard"), STRAYS.values(), ids=STRAYS)
def test_each_guard_of_the_grid_is_needed(monkeypatch, typical, stray, guard):
    check_stray(typical, stray)
    monkeypatch.setattr(digits, guard, lambda *_: True)
    with pytest.raises(AssertionError):
        check_stray(typical, stray)


def test_a_last_place_that_few_rows_use(monkeypatch):
    monkeypatch.setattr(gram, "MANY_COLUMNS", 1)
    X, y = noisy(3000, 3)
    X[::97] /= 2**22
    check(X, y)
    check(X[:300], y[:300], degree=2)


def test_many_weighted_columns():
    X, y = noisy(2100, 14)
    check(X, y, np.abs(y))
    mixed = X.astype(object)
    mixed[:, 1::3] = (X[:, 1::3] * 1000).astype(int)  # so that panels are out of the columns' order
    check(mixed, y, np.abs(y))


@pytest.mark.usefixtures("either_path")
def test_integers_longer_than_int64():
    generator = random.Random(0)
    for bits in range(60, 280, 11):
        cells = [generator.getrandbits(bits) - 2 ** (bits - 1) for _ in range(14)]
        cells = np.array([*cells, 2**bits - 1, -(2**bits)], dtype=object).reshape(4, 4)
        check(cells[:, :2], cells[:, 2], np.abs(cells[:, 3]) if bits % 2 else None)


def test_a_stray_value_costs_the_other_rows_nothing():
    X, y = noisy(5000, 3)
    X[::1000, 1] = 1e-250
    pending = np.ones(5000, dtype=bool)
    sweep = next(blocks.sweeps(observe(X, y), pending))
    list(sweep.blocks(pending))
    assert sweep.plain.places.max() + 1 == 3
    assert pending[::1000].all()
    assert pending.sum() < 50


def test_blas_threads_and_memory_layout_change_nothing():
    X, y = noisy(6000, 30)
    found = []
    for threads, layout in [(1, X), (2, np.asfortranarray(X)), (3, np.repeat(X, 2, 1)[:, ::2])]:
        with threadpool_limits(threads):
            found.append(gram.gram_of(observe(layout, y)))
    assert found[0] == found[1] == found[2]
