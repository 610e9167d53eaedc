"""Blocks of steps under a schedule, against the rule one row at a time."""

import numpy as np
import pytest

from reference.linear.stochastic.steps import take_steps
from reference.sklearn.schedule import scheduled_steps


@pytest.mark.parametrize("penalty", [0, 1e-4, 3, 60, 1e9])
@pytest.mark.parametrize("n_rows", [1, 64, 700])
def test_blocks_take_the_steps_of_the_rule(n_rows, penalty):
    generator = np.random.default_rng(n_rows)
    X, y, coef = (generator.normal(size=shape) for shape in [(n_rows, 4), n_rows, 4])
    steps, penalties = 0.05 / np.arange(1, n_rows + 1) ** 0.25, np.array([0, *[penalty] * 3])
    expected = np.array([coef, *take_steps(X, y, coef, range(n_rows), steps, penalties)])
    path, errors = scheduled_steps(X, y, coef, steps, penalties)
    np.testing.assert_allclose(path, expected, atol=1e-12)
    np.testing.assert_allclose(errors, y - (X * expected[:-1]).sum(axis=1), atol=1e-12)
