"""Stochastic gradient descent, held to the derived step."""

from fractions import Fraction
from itertools import pairwise
from random import Random

from derivations.checks.datasets import Dataset
from derivations.checks.linear import Regression
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import Formula
from reference.exact.rational import fraction
from reference.linear import fit_sgd

_ROWS, _STEPS = 5, 8
"""More steps than rows, so that the cycle wraps. Each step lengthens the rationals."""


def iterates_are_derived(move: Formula, data: Dataset) -> str:
    """`move` takes X, y, β, the number of terms, α, a row and a term."""
    problem, random = Regression(data, _ROWS), Random(0)
    X, y = [[*map(fraction, row)] for row in problem.X.tolist()], problem.y
    p, step = len(X[0]), Fraction(1, 2) / max(sum(value**2 for value in row) for row in X)
    start = [Fraction(random.randint(-9, 9), 7) for _ in range(p)]
    iterates = fit_sgd(problem.data.X, y, steps=_STEPS, step=step, start=start).iterates
    require_equal("the start and the count", ([*iterates[0]], len(iterates)), (start, _STEPS + 1))
    for number, (old, new) in enumerate(pairwise(iterates)):
        beta = [*map(Fraction, old)]
        derived = [beta[j] + move(X, y, beta, p, step, number % len(X), j) for j in range(p)]
        require([*new] == derived, f"step {number + 1} is not the derived step")
    return f"{problem.extent}; {_STEPS} steps"
