"""Stochastic gradient descent, held to the derived step and the derived loss."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from random import Random

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.linear import SAMPLE_ROWS, Regression, as_column, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, MatrixFormula
from reference.exact.rational import fraction
from reference.linear import ConvergenceError, fit_sgd
from reference.linear.stochastic.sgd import Order

_ROWS, _STEPS = 5, 8
"""More steps than rows, so that the cycle wraps. Each step lengthens the rationals."""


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
