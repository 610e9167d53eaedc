"""The bare rule of SGD: the columns as they are, a constant step, and the rows that are listed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat

import numpy as np
from flint import fmpq

from reference.data.cells import objects, ratio
from reference.data.options import amount
from reference.errors import InputError, LimitError
from reference.exact.logarithms import to_float
from reference.exact.rational import Number, fraction, rounded
from reference.formulas.descent import residual_factor, safe_step
from reference.formulas.least_squares import cross_products, gradient, loss
from reference.linear.design import Observations
from reference.linear.engine.standardised import float_columns
from reference.linear.stochastic.descent import ConvergenceError, Descent, Epoch, Iterate
from reference.linear.stochastic.steps import Array, take_steps

MAX_EXACT_BITS = 100_000
"""Each exact step lengthens β by a step and two cells: some 800 steps on floats reach this."""


@dataclass(frozen=True, eq=False)
class Run:
    """β at the start and after each step. The numbers are all floats, or all rationals."""

    X: Array
    y: Array
    step: float | fmpq
    path: list[Array]

    def iterates(self) -> tuple[Iterate, ...]:
        if isinstance(self.step, fmpq):
            return tuple(tuple(map(fraction, coef)) for coef in self.path)
        return tuple(tuple(coef.tolist()) for coef in self.path)


def run_bare_rule(
    data: Observations,
    intercept: bool,
    step: Number | None,
    start: Sequence[Number] | None,
    rows: list[int],
) -> Run:
    """Take a step on each of the rows, exactly if the step is a `Fraction`."""
    exact = isinstance(step, Fraction)
    X, y = (_rational_columns if exact else float_columns)(data, intercept)
    X = np.ascontiguousarray(X)
    if start is not None and (np.ndim(np.array(start, object)) != 1 or len(start) != X.shape[1]):
        raise InputError(f"start must have {X.shape[1]} numbers, with any intercept first")
    given = [0] * X.shape[1] if start is None else start
    first = [fmpq(*ratio(value, f"start[{j}]")) for j, value in enumerate(given)]
    coef = np.array(first if exact else list(map(rounded, first)), dtype=X.dtype)
    with np.errstate(all="ignore"):  # divergence is the caller's to judge
        alpha: float | fmpq = (
            safe_step((X * X).sum(axis=1).max()) if step is None else amount("step", step)
        )
        alpha = alpha if exact else to_float(alpha)
        if not (alpha > 0 and (exact or math.isfinite(alpha))):
            raise InputError(f"step must be positive and finite, but is {alpha}")
        if isinstance(alpha, fmpq):
            _check_length(X, alpha, len(rows))
        return Run(X, y, alpha, [coef, *take_steps(X, y, coef, rows, repeat(alpha))])


def checked_descent(data: Observations, intercept: bool, run: Run, rows: list[int]) -> Descent:
    """The iterates with their trace. It raises `ConvergenceError` if they diverged.

    They did if some step amplified its row's residual, and the loss ended above both its start
    and that of β = 0.
    """
    X, y, step, path = run.X, run.y, run.step, run.path
    ends = [*range(0, len(rows), len(data)), len(rows)]
    with np.errstate(all="ignore"):
        losses = np.array([loss(X, y, path[end]) for end in ends])
        slopes = [math.hypot(*map(to_float, gradient(X, y, path[end]))) for end in ends]
        amplifies = (abs(residual_factor(np.asarray(step), (X * X).sum(axis=1)))[rows] > 1).any()
        worse = not losses[-1] <= max(losses[0], cross_products(y, y))
    figures = enumerate(zip(losses, slopes, strict=True))
    trace = tuple(Epoch(k, to_float(value), slope, to_float(step)) for k, (value, slope) in figures)
    last = tuple(map(to_float, path[-1]))
    if (amplifies and worse) or not all(map(math.isfinite, last)):
        raise ConvergenceError(
            f"SGD diverged: with a step of {to_float(step):.6g}, the squared error went from "
            f"{trace[0].loss:.6g} to {trace[-1].loss:.6g}. Leave out step for a safe one",
            trace,
        )
    return Descent(data.design, intercept, last, trace, run.iterates())


def _rational_columns(data: Observations, intercept: bool) -> tuple[Array, Array]:
    used = [*data.design.fitted_columns(intercept), data.design.width - 1]
    Z = np.array([objects(data.column(j).exact().rationals()) for j in used])
    return Z[:-1].T, Z[-1]


def _check_length(X: Array, step: fmpq, steps: int) -> None:
    growth = step.height_bits() + 2 * max((cell.height_bits() for cell in X.flat), default=0)
    if steps * growth > MAX_EXACT_BITS:
        raise LimitError(
            f"steps is past its limit of {MAX_EXACT_BITS // growth:,} for exact arithmetic on "
            "these numbers; a float step has no such limit"
        )
