"""Stochastic gradient descent (SGD): least squares, one row at a time.

Each step takes a row i, and moves β against the gradient of that row's squared error:

    β ← β + α(yᵢ − β·xᵢ)xᵢ.

α is the step size. A step multiplies its own row's residual yᵢ − β·xᵢ by 1 − α‖xᵢ‖². At a constant
α the rows keep pulling β their own ways, so in general it comes near the least-squares fit, and
does not settle there. The bare rule is this step and no more: the rows come in turn and have no
weights, and α never shrinks. "Stochastic" means that a step sees one row, and not the whole loss.

>>> bare_rule([[1], [2]], [1, 3], intercept=False, step=Fraction(1, 5), steps=2)
[[Fraction(0, 1)], [Fraction(1, 5)], [Fraction(31, 25)]]
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from reference.formulas.descent import safe_step, sgd_step
from reference.plain.least_squares import design_matrix
from reference.plain.matrices import ZERO, dot


def bare_rule(
    X: Sequence[Sequence[Fraction | float]],
    y: Sequence[Fraction | float],
    *,
    steps: int,
    step: Fraction | float | None = None,
    start: Sequence[Fraction | float] | None = None,
    intercept: bool = True,
    number: Callable[[Any], Fraction] = Fraction,
) -> list[list[Fraction]]:
    """Take steps of one size, on each row in turn, and after the last row on the first again.

    Parameters
    ----------
    X, y
        The features of each row, and the target of each row.
    steps
        How many steps to take.
    step
        The step size α. By default it is the largest at which no step goes past its row's y.
    start
        The first β, by default all zeros.
    intercept
        Whether the model has a constant term. It comes first in β.
    number
        Turns each given number into the kind to compute with.

    Returns
    -------
    list of list of Fraction
        The start, and then β after each step.
    """
    design = design_matrix(X, intercept, number)
    step_size = largest_safe_step(design.rows) if step is None else number(step)
    path = [[number(value) for value in start or [0] * design.width]]
    for count in range(steps):
        i = count % design.height
        path.append(after_step(path[-1], design.rows[i], number(y[i]), step_size))
    return path


def largest_safe_step(rows: Sequence[Sequence[Fraction]]) -> Fraction:
    """α = 1/max‖xᵢ‖², at which no step changes the sign of its own row's residual."""
    longest = max(dot(row, row) for row in rows)
    return safe_step(longest) if longest > 0 else ZERO  # rows of zeros cannot move β


def after_step(
    coef: list[Fraction], row: list[Fraction], target: Fraction, step_size: Fraction
) -> list[Fraction]:
    """β after one step on a row."""
    return sgd_step(Vector(coef), Vector(row), target, step_size).entries


@dataclass(frozen=True)
class Vector:
    """For `sgd_step`, which needs `u.T @ v` to be the number u·v, not a 1 × 1 `Matrix`."""

    entries: list[Fraction]

    @property
    def T(self) -> "Vector":
        return self

    def __matmul__(self, other: "Vector") -> Fraction:
        return dot(self.entries, other.entries)

    def __mul__(self, factor: Fraction) -> "Vector":
        return Vector([entry * factor for entry in self.entries])

    def __add__(self, other: "Vector") -> "Vector":
        return Vector([a + b for a, b in zip(self.entries, other.entries, strict=True)])
