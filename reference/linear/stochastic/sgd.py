"""Stochastic gradient descent: the textbook rule, bare or with defaults that make it work."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, repeat
from typing import Literal, TypeAlias

import numpy as np
from flint import fmpq

from reference.data.inputs import ColumnLike, Nominal, Ordinal, TableLike
from reference.data.options import amount, choice, flag, whole
from reference.data.pairing import require_order
from reference.errors import InputError
from reference.exact.integers import FloatArray, IndexArray
from reference.exact.rational import Number, rational
from reference.formulas.descent import safe_step
from reference.formulas.least_squares import gradient, loss
from reference.linear.design import Observations, observe
from reference.linear.engine.standardised import Standardised
from reference.linear.stochastic.bare_rule import checked_descent, run_bare_rule
from reference.linear.stochastic.descent import ConvergenceError, Descent, Epoch, Iterate
from reference.linear.stochastic.steps import all_steps
from reference.plain.options.sgd import AIM, HALVINGS, LEAST_EPOCHS, MAX_STEPS, TOLERANCE

Order: TypeAlias = Literal["cyclic", "random"] | Sequence[int]


def fit_sgd(
    X: TableLike,
    y: ColumnLike,
    *,
    intercept: bool = True,
    order: Order = "cyclic",
    seed: int = 0,
    tolerance: Number | None = None,
    max_epochs: int | None = None,
    steps: int | None = None,
    step: Number | None = None,
    start: Sequence[Number] | None = None,
    nominal: Nominal = (),
    ordinal: Ordinal | None = None,
    names: Sequence[str] | None = None,
) -> Descent:
    """Least squares by the rule β ← β + α(yᵢ − β·xᵢ)xᵢ, one row at a time.

    By default it runs on standardised columns from a seeded random start, with a decaying step.
    Given `steps`, or a list of rows as `order`, it is the bare rule: the columns as they are, and a
    constant step.

    Parameters
    ----------
    X : table
        The features.
    y : column
        The target.
    intercept : bool, default True
        Whether to fit a constant.
    order : {"cyclic", "random"} or list of int
        The rows in turn, rows drawn with replacement, or the very rows to step on.
    seed : int, default 0
        The seed of the random start and order.
    tolerance : number, optional
        The share by which the squared error may exceed the least. By default the descent aims for
        0.1%, and settles for 1% when the epochs run out.
    max_epochs : int, optional
        The most passes over the rows. By default, a small table gets more of them.
    steps : int, optional
        The number of steps of the bare rule.
    step : number, optional
        The bare rule's α, by default a safe one. A `Fraction` makes the arithmetic exact.
    start : list of numbers, optional
        The bare rule's first β, with the intercept first. By default it is zero.
    nominal, ordinal, names
        As in `fit_linear`.

    Returns
    -------
    Descent

    Raises
    ------
    ConvergenceError
        If the descent diverges, or the epochs run out.

    Examples
    --------
    >>> fit_sgd([[100], [200], [400]], [1, 2, 3]).predict([[300]]).round(1)
    array([2.4])
    >>> from fractions import Fraction
    >>> fit_sgd([[1], [2]], [1, 3], intercept=False, step=Fraction(1, 5), steps=2).iterates
    ((Fraction(0, 1),), (Fraction(1, 5),), (Fraction(31, 25),))
    """
    data = _with_rows(X, observe(X, y, nominal=nominal, ordinal=ordinal, names=names))
    intercept = flag("intercept", intercept)
    generator = np.random.default_rng(whole("seed", seed, 0))
    if steps is None and isinstance(order, str):
        if step is not None or start is not None:
            raise InputError("step and start belong to the bare rule; give steps as well")
        default = max(LEAST_EPOCHS, MAX_STEPS // len(data))
        budget = default if max_epochs is None else whole("max_epochs", max_epochs, 1)
        excess = (rational(AIM), rational(TOLERANCE))
        if tolerance is not None:
            excess = (amount("tolerance", tolerance),) * 2
        epochs = _epochs(order, len(data), generator)
        return _descend(Standardised(data, intercept), epochs, budget, *excess, generator)
    if max_epochs is not None or tolerance is not None:
        raise InputError("max_epochs and tolerance do not go with the bare rule's fixed steps")
    if isinstance(order, str):
        epochs = _epochs(order, len(data), generator)
        visits = (row for epoch in epochs for row in epoch.tolist())
        rows = list(islice(visits, whole("steps", steps, 0, MAX_STEPS)))
    else:
        rows = _checked_rows(order, "order", len(data))
        if steps is not None and whole("steps", steps, 0) != len(rows):
            raise InputError(f"steps is {steps}, but order lists {len(rows)} rows")
    return checked_descent(data, intercept, run_bare_rule(data, intercept, step, start, rows), rows)


def sgd_iterates(
    X: TableLike,
    y: ColumnLike,
    step: Number,
    rows: Sequence[int],
    start: Sequence[Number] | None = None,
    intercept: bool = True,
) -> tuple[Iterate, ...]:
    """The path of the bare rule, whether or not it diverges.

    Parameters
    ----------
    X, y, step, start, intercept
        As in `fit_sgd`.
    rows : list of int
        The row of each step.

    Returns
    -------
    tuple of tuples
        β at the start and after each step, with the intercept first.
    """
    data = _with_rows(X, observe(X, y))
    visits = _checked_rows(rows, "rows", len(data))
    return run_bare_rule(data, flag("intercept", intercept), step, start, visits).iterates()


def _descend(
    problem: Standardised,
    epochs: Iterator[IndexArray],
    budget: int,
    aim: fmpq,
    tolerance: fmpq,
    generator: np.random.Generator,
) -> Descent:
    """`reference.plain.options.sgd.descend`, in floats and with its steps taken in blocks."""
    X, y = problem.columns, problem.target
    largest = float(np.einsum("ij,ij->i", X, X).max())
    step = safe_step(largest) if largest else 0.0
    coef: FloatArray = generator.standard_normal(len(X.T)) / math.sqrt(max(len(X.T), 1))
    trace: list[Epoch] = []
    reviewed, earlier, last_rows = 0, math.inf, None
    after_epoch: Callable[[FloatArray], FloatArray] = np.copy
    for epoch in count():
        current = float(loss(X, y, coef))
        trace.append(Epoch(epoch, *problem.in_data_units(current, gradient(X, y, coef)), step))
        found = problem.accepted(coef, current, aim if epoch < budget else tolerance)
        if found is not None:
            return Descent(problem.design, problem.has_intercept, found, tuple(trace))
        if epoch == budget:
            break
        waited, excess = epoch - reviewed, current - problem.least
        if not epoch or waited * step * problem.curvature >= 1 or waited * HALVINGS >= budget:
            step /= 2 if excess > earlier / 2 else 1
            reviewed, earlier = epoch, excess
        rows = next(epochs)
        if rows is not last_rows or step != trace[-1].step:
            del after_epoch  # Its blocks make room for the new ones.
            last_rows, after_epoch = rows, all_steps(X, y, rows, step)
        coef = after_epoch(coef)
    last = problem.data_coef(coef)
    raise ConvergenceError(
        f"SGD did not reach the least squared error in {budget:,} epochs: it stands at "
        f"{trace[-1].loss:.6g}, and the least is {problem.least_in_data_units:.6g}. "
        "Use fit_linear, or raise max_epochs or tolerance",
        tuple(trace),
        None if last is None else Descent(problem.design, problem.has_intercept, last, (*trace,)),
    )


def _with_rows(X: TableLike, data: Observations) -> Observations:
    require_order(X, "the steps of SGD")
    if not len(data):
        raise InputError("there are no rows to fit")
    return data


def _epochs(order: str, n_rows: int, generator: np.random.Generator) -> Iterator[IndexArray]:
    """The rows of each epoch. A random row is drawn uniformly, whatever came before."""
    if choice("order", order, ("cyclic", "random")) == "cyclic":
        return repeat(np.arange(n_rows))
    return (generator.integers(n_rows, size=n_rows) for _ in count())


def _checked_rows(rows: object, name: str, n_rows: int) -> list[int]:
    if not isinstance(rows, Sequence | np.ndarray):
        raise InputError(f"{name} must be a list of rows, not {rows!r}")
    whole(f"the length of {name}", len(rows), 0, MAX_STEPS)
    return [whole(f"{name}[{k}]", row, 0, n_rows - 1) for k, row in enumerate(rows)]
