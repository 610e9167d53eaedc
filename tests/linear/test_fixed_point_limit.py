"""Robust errors keep to the number of places at which sums of digits cannot overflow."""

from fractions import Fraction
from itertools import product

import numpy as np
from flint import fmpq

from reference import fit_linear
from reference.exact.digit_matrix import MAX_PLACES, DigitMatrix
from reference.exact.digits import BASE, LARGEST_DIGIT, join
from reference.linear.engine import robust


def test_the_largest_digits_add_exactly_at_the_most_places():
    half = MAX_PLACES // 2 - 2
    digits = np.full((half, 1, 11), LARGEST_DIGIT - 1.0)
    row = DigitMatrix(digits, 0, MAX_PLACES, fmpq(0))
    value, square = (LARGEST_DIGIT - 1) * (1 - fmpq(BASE) ** -half) / (BASE - 1), row @ row.T
    assert join(square.digits.astype(np.int64)).item() * square.last_unit == 11 * value**2


def test_columns_too_close_for_the_most_places_are_worked_exactly(monkeypatch):
    tried, scorer = [], robust.Scorer
    monkeypatch.setattr(robust, "Scorer", lambda *given: tried.append(given[5]) or scorer(*given))
    tiny, signs = Fraction(1, 2**3_500), [*product((-1, 1), repeat=2)] * 2
    X = [[1 + tiny * a, a + tiny * b] for a, b in signs]
    fit = fit_linear(X, [tiny * a * b for a, b in signs], errors="HC3")
    assert tried == [None]
    # Each residual is ±tiny, each leverage is 3/8, and the last coefficient is Σby/(8·tiny).
    assert fit.covariance()[2][2] == float(Fraction(1, 8) / (1 - Fraction(3, 8)) ** 2)
