"""An epoch's steps taken together, against the rule one row at a time."""

import numpy as np
import pytest

from reference.linear.stochastic.steps import FEW_TERMS, all_steps


@pytest.mark.parametrize("n_terms", [0, 1, FEW_TERMS, FEW_TERMS + 1])
@pytest.mark.parametrize("n_steps", [1, 16, 77, 4096, 8200])
def test_an_epoch_ends_where_the_rule_does(n_steps, n_terms):
    generator = np.random.default_rng(n_steps)
    X, y, start = (generator.normal(size=shape) for shape in [(50, n_terms), 50, n_terms])
    rows, step = generator.integers(50, size=n_steps), 0.05 / n_steps
    expected = start
    for row in rows:
        expected = expected + step * (y[row] - X[row] @ expected) * X[row]
    np.testing.assert_allclose(all_steps(X, y, rows, step)(start), expected, rtol=0, atol=1e-12)
