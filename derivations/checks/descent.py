"""Stochastic gradient descent, held to the derived step and the derived loss."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from random import Random

import numpy as np

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.linear import SAMPLE_ROWS, Regression, as_column, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula
from reference.exact.rational import fraction
from reference.linear import ConvergenceError, fit_sgd
from reference.linear.stochastic.sgd import Order
from reference.linear.stochastic.steps import BLOCK_STEPS, BlockedSteps, take_steps

_ROWS, _STEPS = 5, 8
"""More steps than rows, so that the cycle wraps. Each step lengthens the rationals."""

_COLUMNS, _PENALTY, _NEAR = 1, 0.25, 1e-9
"""For the steps in floats: the columns taken, the penalty tried, and the distance allowed."""

_EPOCHS = 300
"""Enough for a table that is well conditioned. On another, the descent must say that it failed."""

_CLOSE = Fraction(101, 100)
"""The promise of the defaults: this times the least loss."""

_NEGLIGIBLE, _ROUNDING = Fraction(1, 10**12), Fraction(1, 2**100)
"""The promise stops at these shares of the TSS and of Σy², since no ratio to zero can be kept."""


def iterates_are_derived(move: Formula, data: Dataset) -> str:
    """`move` takes X, y, β, the number of terms, α, a row and a term."""
    problem, random = Regression.of(data, _ROWS), Random(0)
    X, y = [[*map(fraction, row)] for row in problem.X().tolist()], fractions(problem.data.y)
    n, p = len(X), len(X[0])
    step = Fraction(1, 2) / max(sum(value**2 for value in row) for row in X)
    start = [Fraction(random.randint(-9, 9), 7) for _ in range(p)]
    given = [random.randrange(n) for _ in range(_STEPS)]

    def after(beta: Sequence[Fraction], row: int) -> tuple[Fraction, ...]:
        return tuple(beta[j] + move(X, y, beta, p, step, row, j) for j in range(p))

    orders: list[tuple[Order, list[Sequence[int]]]] = [
        ("cyclic", [[number % n] for number in range(_STEPS)]),
        (given, [[row] for row in given]),
        ("random", [range(n)] * _STEPS),
    ]
    for order, choices in orders:
        descent = fit_sgd(problem.data.X, y, order=order, steps=_STEPS, step=step, start=start)
        iterates = [tuple(map(Fraction, iterate)) for iterate in descent.iterates]
        require_equal("the first iterate", iterates[0], tuple(start))
        for number, ((old, new), rows) in enumerate(zip(pairwise(iterates), choices, strict=True)):
            derived = any(new == after(old, row) for row in rows)
            require(derived, f"step {number + 1} in the order {order} is not the derived step")
    return f"{problem.extent}; {_STEPS} steps in each order"


def float_steps_are_derived(move: Formula, data: Dataset) -> str:
    """The columns are scaled to at most 1, so that one absolute error suits them all."""
    problem = Regression.of(data.select(range(min(len(data.X.columns), _COLUMNS))), _ROWS)
    exact = [[*map(fraction, row)] for row in problem.X().tolist()]
    Z = np.array([[*row, y] for row, y in zip(exact, fractions(problem.data.y), strict=True)])
    Z = (Z / np.array([size or 1 for size in abs(Z).max(axis=0)])).astype(float)
    X, y, p = Z[:, :-1], Z[:, -1], Z.shape[1] - 1
    rows, start, step = np.arange(BLOCK_STEPS + 2) % len(Z), np.ones(p), 1 / (2 * p)
    exact, targets = [[*map(Fraction, row)] for row in X], [*map(Fraction, y)]

    def derived(steps: Sequence[float], penalty: float) -> list[float]:
        beta = [Fraction(1)] * p
        for row, alpha in zip(rows.tolist(), map(Fraction, steps), strict=False):
            moves = (move(exact, targets, beta, p, alpha, row, j) for j in range(p))
            kept = 1 - alpha * Fraction(penalty)
            beta = [Fraction(float(b * kept + m)) for b, m in zip(beta, moves, strict=True)]
        return [*map(float, beta)]

    constant, falling = [step] * len(rows), [step, step / 2, step / 3]
    *_, single = take_steps(X, y, start, rows, constant)
    *_, penalised = take_steps(X, y, start, rows, falling, np.full(p, _PENALTY))
    end = derived(constant, 0)
    for route, found, expected in [
        ("in blocks", BlockedSteps(X, y, rows, step).after(start), end),
        ("one at a time", single, end),
        ("with a penalty", penalised, derived(falling, _PENALTY)),
    ]:
        require(abs(found - expected).max() < _NEAR, f"the steps {route} are not the derived ones")
    return f"{problem.extent}; {len(rows)} steps"


def default_gets_close(loss: MatrixFormula, data: Dataset) -> str:
    problem = Regression.of(data, SAMPLE_ROWS)
    X, Y = problem.X(), problem.Y
    (least,) = loss(X, Y, coefficients(problem.fit()))
    y = fractions(problem.data.y)
    squares = sum(value**2 for value in y)
    if least <= max(
        _NEGLIGIBLE * (squares - sum(y, Fraction()) ** 2 / len(y)), _ROUNDING * squares
    ):
        raise Inapplicable("the fit is all but perfect")
    orders: tuple[Order, ...] = ("cyclic", "random")
    arrived = []
    for order in orders:
        with suppress(ConvergenceError):
            descent = fit_sgd(problem.data.X, problem.data.y, order=order, max_epochs=_EPOCHS)
            (reached,) = loss(X, Y, as_column([*map(Fraction, descent.last)]))
            ratio = reached / least
            require(ratio <= _CLOSE, f"it returned {float(ratio)} times the least loss")
            arrived.append(str(order))
    if not arrived:
        raise Inapplicable(f"it says that {_EPOCHS} epochs are too few")
    return f"{problem.extent}; it gets there in {' and '.join(arrived)} order"
