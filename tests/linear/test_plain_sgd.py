"""`fit_sgd` against its plain statement, for every option."""

import inspect
from fractions import Fraction

import numpy as np
import pytest

from reference import ConvergenceError, fit_sgd
from reference.linear.stochastic import steps
from reference.plain.options import sgd as plain

SAID_OTHERWISE = {"seed": "draws", "ordinal": "nominal"}
"""The plain statement takes the generator itself, and codes ordered levels as numbers."""


class NumpyDraws(plain.Draws):
    def __init__(self, seed):
        self.generator = np.random.default_rng(seed)

    def normals(self, size):
        return self.generator.standard_normal(size).tolist()

    def rows(self, n_rows):
        return self.generator.integers(n_rows, size=n_rows).tolist()


def problem(seed, bare):
    """X, y, and a value for every option that the chosen route takes."""
    generator = np.random.default_rng(seed)

    def pick(*values):
        return values[generator.integers(len(values))]

    n_rows = pick(7, 12, 37)
    X = generator.standard_normal((n_rows, 3)) * [1, 30, 1] + [0, 100, 0]
    X[:, 2] = generator.permutation(np.arange(n_rows) % 3)
    X[:, 0] = pick(X[:, 0], X[:, 0], 2 * X[:, 1], 0)
    y = X @ [1, 0.1, 2] + generator.standard_normal(n_rows)
    options = {"intercept": pick(True, False), "order": pick("cyclic", "random"), "seed": seed}
    options |= pick({}, {"nominal": [2]}, {"ordinal": {2: [0, 1, 2]}})
    width = 3 + options["intercept"] + (len(options) > 3) * (2 - options["intercept"])
    options["names"] = pick(None, ["a", "b", "c"])
    if not bare:
        return X, y, options | {"tolerance": pick(None, 0.2, 0.02), "max_epochs": pick(2, 9, 20)}
    visits = pick({"steps": 9}, {"order": generator.integers(n_rows, size=5).tolist()})
    start = pick(None, generator.standard_normal(width).tolist())
    return X, y, options | visits | {"step": pick(None, 2e-6, Fraction(1, 400_000)), "start": start}


def stated(function, X, y, options):
    given = {SAID_OTHERWISE.get(name, name): x for name, x in options.items() if name != "names"}
    return function(X.tolist(), y.tolist(), **given | {"draws": NumpyDraws(options["seed"])})


def first_difference(count):
    """The first seed at which the default descent leaves its plain statement, if any."""
    for seed in range(count):
        X, y, options = problem(seed, bare=False)
        expected = stated(plain.descend, X, y, options)
        try:
            descent, converged = fit_sgd(X, y, **options), True
        except ConvergenceError as error:
            descent, converged = error.descent, False
        if not (
            converged == expected.converged
            and [epoch.step for epoch in descent.trace[1:]] == pytest.approx(expected.steps, 1e-12)
            and descent.last == pytest.approx([*map(float, expected.coef)], 1e-9, 1e-10)
        ):
            return seed
    return None


def test_every_option_has_a_plain_statement_and_is_tried():
    def options_of(function):
        return set(inspect.signature(function).parameters) - {"X", "y"}

    options = options_of(fit_sgd)
    needed = {SAID_OTHERWISE.get(name, name) for name in options - {"names"}}
    assert needed == options_of(plain.bare_rule) | options_of(plain.descend)
    tried = (problem(seed, bare)[2] for seed in range(20) for bare in (False, True))
    assert options == set().union(*tried)


def test_the_bare_rule_is_the_plain_one(effort):
    for seed in range(40 * effort):
        X, y, options = problem(seed, bare=True)
        ours, expected = fit_sgd(X, y, **options).iterates, stated(plain.bare_rule, X, y, options)
        if isinstance(options["step"], Fraction):
            assert [*map(list, ours)] == expected, seed
        np.testing.assert_allclose(np.array(ours, float), np.array(expected, float), 1e-9, 1e-14)


def test_the_default_descent_is_the_plain_one(effort):
    assert first_difference(16 * effort) is None


def test_steps_that_ignore_each_other_within_a_block_are_caught(monkeypatch):
    def diagonal(blocks, step, out):
        out[...] = step * np.eye(out.shape[1])

    monkeypatch.setattr(steps, "_invert", diagonal)
    assert first_difference(5) is not None


@pytest.mark.parametrize("n_steps", [1, 31, 32, 33, 32 * 65 + 7])
def test_blocks_end_where_single_steps_do(n_steps):
    generator = np.random.default_rng(n_steps)
    X, y, start = generator.random((50, 3)), generator.random(50), generator.random(3)
    rows = generator.integers(50, size=n_steps)
    *_, expected = steps.take_steps(X, y, start, rows, [0.01] * n_steps)
    np.testing.assert_allclose(steps.BlockedSteps(X, y, rows, 0.01).after(start), expected, 1e-12)
