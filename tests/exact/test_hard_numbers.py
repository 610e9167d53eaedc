"""The largest digits, scales far apart, and ratios past 53 bits, against Python's own numbers."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import arb, fmpq_mat

from reference.exact.balls import working_precision
from reference.exact.definite import Definite
from reference.exact.integers import nearest_each
from reference.exact.matrices import Mat
from tests.linear.brute import nearest


@pytest.mark.parametrize("step", [3, 30])
def test_a_refined_solution_is_a_narrow_ball_about_the_exact_one(step):
    random, size, bits = Random(2), 26, 256
    rows = [[random.randint(-99, 99) << step * j for j in range(size)] for _ in range(40)]
    X, y = np.array(rows, dtype=object), np.array([[random.randint(0, 99)] for _ in rows], object)
    with working_precision(bits):
        balls = Definite(X.T @ X).solve(Mat.of(X.T @ y, bits), bits).entries()
    exact = fmpq_mat((X.T @ X).tolist()).solve(fmpq_mat((X.T @ y).tolist()))
    with working_precision(8 * bits):
        for ball, truth in zip(balls, exact.entries(), strict=True):
            assert arb(truth) in arb(ball)
            assert arb(ball).rel_accuracy_bits() > bits // 2


@pytest.mark.parametrize("bits", [20, 53, 54, 62, 70])
def test_ratios_round_to_the_nearest_float(bits):
    random = Random(bits)
    pairs = [[random.randrange(1, 2**bits) for _ in range(2)] for _ in range(40)]
    pairs += [[-(10**400), 3], [10**400, 7], [1, 10**400]] * (bits > 63)
    above, below = np.array(pairs, dtype=object if bits > 63 else np.int64).T
    assert nearest_each(above, below).tolist() == [nearest(Fraction(*pair)) for pair in pairs]
