"""Robust errors keep to the number of places at which sums of digits cannot overflow."""

from fractions import Fraction
from itertools import product

import numpy as np
from flint import fmpq

from reference import fit_linear
from reference.exact.digits import BASE, BLOCK_ROWS, LARGEST_DIGIT
from reference.linear.engine import fixed_point, robust


def test_the_largest_digits_add_exactly_at_the_most_places():
    places = fixed_point.MAX_PLACES + 1
    digits = np.full((places, 1, BLOCK_ROWS), float(LARGEST_DIGIT))
    value = LARGEST_DIGIT * (1 - fmpq(BASE) ** -places) / (BASE - 1)
    assert (
        fixed_point.Fixed(digits, np.array([fmpq(1)]), places).gram(digits).item()
        == BLOCK_ROWS * value**2
    )


def test_columns_too_close_for_the_most_places_are_worked_exactly(monkeypatch):
    tried, scorer = [], robust.Scorer
    monkeypatch.setattr(robust, "Scorer", lambda *given: tried.append(given[4]) or scorer(*given))
    tiny, signs = Fraction(1, 2**3_500), [*product((-1, 1), repeat=2)] * 2
    X = [[1 + tiny * a, a + tiny * b] for a, b in signs]
    fit = fit_linear(X, [tiny * a * b for a, b in signs], errors="HC3")
    assert tried == [None]
    # Each residual is ±tiny, each leverage is 3/8, and the last coefficient is Σby/(8·tiny).
    assert fit.covariance()[2][2] == float(Fraction(1, 8) / (1 - Fraction(3, 8)) ** 2)
