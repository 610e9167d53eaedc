"""SGD on levels and in any order, and what it takes to reach the least squared error on real data.

`bare_rule` gives the core's rule other rows. `descend` adds columns of one scale, a step size that
shrinks, and a test of when to stop.

>>> bare_rule([[1], [2]], [1, 3], intercept=False, step=Fraction(1, 5), order=[1])
[[Fraction(0, 1)], [Fraction(6, 5)]]
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, count, islice
from random import Random
from typing import Literal, TypeAlias

from reference.formulas import least_squares as formulas
from reference.plain import sgd
from reference.plain.matrices import Matrix, dot
from reference.plain.options.input_rounding import FLOAT64_BITS, Number
from reference.plain.options.least_squares import design, exact, least_squares
from reference.plain.sgd import after_step as after_step

Order: TypeAlias = Literal["cyclic", "random"]

AIM, TOLERANCE = Fraction(1, 1000), Fraction(1, 100)
"""The default excess over the least squared error: to stop at, and to accept in the last epoch."""

NEGLIGIBLE = Fraction(1, 10**12)
"""No iteration gets within a ratio of zero, so this share of the total squares is always enough."""

ROUNDING = Fraction(1, 2**100)
"""So is this share of Σy², which is what rounding y itself to floats can cost."""

HALVINGS = 16
"""A step that makes no headway is kept for no more than one such part of the epochs."""

MAX_STEPS, LEAST_EPOCHS = 1_000_000, 200
"""By default there are epochs for so many steps, and enough of them to halve the step often."""


@dataclass(frozen=True)
class DescentResult:
    """β in the data's units, the step that each epoch took, and whether β is close enough."""

    coef: list[Fraction]
    steps: list[Fraction]
    converged: bool


def bare_rule(
    X: Sequence[Sequence[Number]],
    y: Sequence[Number],
    *,
    intercept: bool = True,
    order: Order | Sequence[int] = "cyclic",
    steps: int | None = None,
    step: Number | None = None,
    start: Sequence[Number] | None = None,
    nominal: Collection[int] = (),
    draws: Random | None = None,
) -> list[list[Fraction]]:
    """The start, and β after each step of constant size. An intercept comes first in β.

    `order` lists the rows, or else says how to take `steps` of them.
    """
    rows = design_rows(X, intercept, nominal)
    if isinstance(order, str):
        visits = chain.from_iterable(epochs(order, len(y), draws or Random(0)))
        order = list(islice(visits, steps or 0))
    return sgd.bare_rule(
        [rows[i] for i in order],
        exact([y[i] for i in order]),
        steps=len(order),
        step=sgd.largest_safe_step(rows) if step is None else Fraction(step),
        start=exact([0] * len(rows[0]) if start is None else start),
        intercept=False,  # the rows already have their 1
    )


def descend(
    X: Sequence[Sequence[Number]],
    y: Sequence[Number],
    *,
    intercept: bool = True,
    order: Order = "cyclic",
    tolerance: Number | None = None,
    max_epochs: int | None = None,
    nominal: Collection[int] = (),
    draws: Random | None = None,
) -> DescentResult:
    """Descend on standardised columns until the squared error is within `tolerance` of the least.

    An epoch at the step size α shrinks the slowest error by about exp(−αλ), where λ is the least
    nonzero eigenvalue of XᵀX. So in 1/(αλ) epochs the excess loss should fall by e². If it has not
    even halved, what is left comes from the step size, which is then halved.
    """
    draws, budget = draws or Random(0), max_epochs or max(LEAST_EPOCHS, MAX_STEPS // len(y))
    aim, last_aim = (AIM, TOLERANCE) if tolerance is None else (Fraction(tolerance),) * 2
    best = least_squares(X, y, intercept=intercept, nominal=nominal)
    target, given = exact(y), Matrix(design_rows(X, intercept, nominal))
    least, squares = best.rss, dot(target, target)
    total_squares = least_squares([[]] * len(y), y).rss if best.spans_constant else squares
    always_enough = max(NEGLIGIBLE * total_squares, ROUNDING * squares)

    scalings = [Scaling.of(column, intercept) for column in given.T.rows]
    scalings[:intercept] = [Scaling(Fraction(0), Fraction(1))] * intercept  # The ones stay ones.
    y_scaling = Scaling.of(target, intercept)
    Z = Matrix(scaling.apply(c) for scaling, c in zip(scalings, given.T.rows, strict=True)).T
    z, gram = y_scaling.apply(target), formulas.cross_products(Z, Z)

    coef = exact([draws.gauss() / math.sqrt(Z.width) for _ in range(Z.width)])
    step, steps, visits = sgd.largest_safe_step(Z.rows), [], epochs(order, len(y), draws)
    reviewed, earlier_excess = 0, None
    for epoch in count():
        in_units = in_data_units(coef, scalings, y_scaling, intercept)
        loss = formulas.loss(given, Matrix.column(target), Matrix.column(in_units))[0, 0]
        converged = loss <= max(least * (1 + (aim if epoch < budget else last_aim)), always_enough)
        if converged or epoch == budget:
            break
        waited = epoch - reviewed
        if (
            not epoch
            or waited * HALVINGS >= budget
            or eigenvalues_at_least_one(gram * waited * step)
        ):
            if earlier_excess is not None and loss - least > earlier_excess / 2:
                step /= 2
            reviewed, earlier_excess = epoch, loss - least
        for i in next(visits):
            # Exact steps would grow ever longer, so β is kept in floats.
            coef = exact([float(value) for value in after_step(coef, Z.rows[i], z[i], step)])
        steps.append(step)
    return DescentResult(in_units, steps, converged)


def epochs(order: str, n_rows: int, draws: Random) -> Iterator[list[int]]:
    """The rows of one epoch after another. Random ones are drawn with replacement."""
    while True:
        yield [i if order == "cyclic" else draws.randrange(n_rows) for i in range(n_rows)]


def design_rows(
    X: Sequence[Sequence[Number]], intercept: bool, nominal: Collection[int]
) -> list[list[Fraction]]:
    """The rows with a 1 for the intercept, and indicators for levels, as in least squares."""
    columns, _ = design(X, exact([1] * len(X)), intercept, 1, nominal, FLOAT64_BITS)
    return Matrix(columns if intercept else columns[1:], len(X)).T.rows


@dataclass(frozen=True)
class Scaling:
    """x = centre + scale·z, where z has mean square 1. A constant has the scale 0."""

    centre: Fraction
    scale: Fraction

    @staticmethod
    def of(values: list[Fraction], centred: bool) -> "Scaling":
        """Only an intercept can make up for a column's centring."""
        centre = sum(values, Fraction(0)) / len(values) if centred else Fraction(0)
        mean_square = sum((x - centre) ** 2 for x in values) / len(values)
        return Scaling(centre, Fraction(math.sqrt(mean_square)))

    def apply(self, values: list[Fraction]) -> list[Fraction]:
        return [(x - self.centre) / (self.scale or 1) for x in values]


def in_data_units(
    coef: list[Fraction], scalings: list[Scaling], y_scaling: Scaling, intercept: bool
) -> list[Fraction]:
    """The β that predicts from the given columns what `coef` does from the standardised ones."""
    pairs = zip(coef, scalings, strict=True)
    found = [c * y_scaling.scale / s.scale if s.scale else Fraction(0) for c, s in pairs]
    if intercept:
        found[0] += y_scaling.centre - dot(found, [scaling.centre for scaling in scalings])
    return found


def eigenvalues_at_least_one(gram: Matrix) -> bool:
    """Whether every nonzero eigenvalue of a Gram matrix G is at least 1.

    That is so just when G² − G is positive semidefinite, which elimination shows by its pivots.
    """
    rows = (gram @ gram - gram).rows
    while rows:
        (pivot, *first), *rest = rows
        if pivot < 0 or (not pivot and any(first)):
            return False
        rows = [
            [a - row[0] * b / (pivot or 1) for a, b in zip(row[1:], first, strict=True)]
            for row in rest
        ]
    return True
