"""Least squares at every rank.

These theorems are about the code of reference.plain.least_squares. Any design matrix has some first
independent columns, and each other column is a combination of those before it. So a proof takes
each set of columns in turn as the independent ones, with any entries, and any combinations of them
as the others. That is every matrix of its size.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, product
from math import prod
from typing import Any

from sympy import Sum

from derivations.algorithms.elimination import determinant
from derivations.algorithms.theorems import (
    Numbers,
    Ranges,
    Reals,
    Table,
    as_given,
    table,
    theorem,
)
from derivations.least_squares import b, i, j, n, p, row_sum, x, y
from derivations.more_linear.weights import w
from derivations.paths import assume
from derivations.proof import Formula, Page
from derivations.proof.errors import require_equal
from reference.plain.least_squares import least_squares

page = Page("fitting", __doc__)

loss = page.define("Row i counts wᵢ times in the loss.", "L(β)", Sum(w[i] * row_sum.function, i))
slope = page.step("SymPy differentiates it.", "∂L/∂β_j", loss.diff(b[j]))
loss_at, slope_at = Formula(loss, n, p, x, y, w, b), Formula(slope, n, p, x, y, w, b, j)


def independent(columns: Table, w: Numbers) -> bool:
    """Whether the columns are independent, which is so if one of their largest minors is not 0.

    Positive weights on the squares change nothing, but make their sum the det XᵀWX of the code.
    """
    total = Fraction(0)
    for rows in combinations(range(len(w)), len(columns)):
        minor = determinant([[column[i] for i in rows] for column in columns])
        total += prod(w[i] for i in rows) * minor**2
    return total > 0


def any_table(n: int, p: int) -> Ranges:
    """A column that is dependent is made of these amounts of the independent ones before it."""
    kinds = {"intercept": [False, True], "is_dependent": product([False, True], repeat=p)}
    return {**table(n, p), "amounts": Reals((p, p)), **kinds}


@theorem(
    page,
    [least_squares],
    any_table,
    up_to=[(4, 2), (2, 3)],
    longer=[(5, 2), (3, 3)],
    label="least squares",
)
def every_rank(
    X: Table, y: Numbers, w: Numbers, amounts: Table, intercept: bool, is_dependent: list[bool]
) -> None:
    """At every rank, least squares makes the derived gradient zero, with the shortest slopes that
    do so, for any positive weights and any table up to {}, with an intercept or without.
    """
    assume(all(weight > 0 for weight in w))
    if intercept + is_dependent.count(False) > len(y):
        return  # No table has more independent columns than rows.
    columns: list[Sequence[Any]] = [[Fraction(1)] * len(y)] * intercept
    basis, dependences = [0] * intercept, []
    for column, own, dependent in zip(zip(*X, strict=True), amounts, is_dependent, strict=True):
        if dependent:
            mix = dict(zip(basis, own, strict=False))
            dependences.append(mix | {len(columns): Fraction(-1)})
            columns.append([sum(c * columns[k][i] for k, c in mix.items()) for i in range(len(y))])
        else:
            assume(independent([*(columns[k] for k in basis), column], w))
            basis.append(len(columns))
            columns.append(column)

    design = [*zip(*columns, strict=True)]
    features = [row[intercept:] for row in design]
    coef, rss = least_squares(features, y, w, intercept=intercept, number=as_given)
    rows = len(y), len(columns), design, y, w
    for k in range(len(columns)):
        require_equal(f"entry {k} of the gradient", slope_at(*rows, coef, k), 0)
        # A zero would not show a wrong factor in the gradient. A parabola's slope does.
        below, at, above = ([t * (own == k) for own in range(len(columns))] for t in (-1, 0, 1))
        rise = loss_at(*rows, above) - loss_at(*rows, below)
        require_equal(f"twice entry {k} of the gradient at 0", 2 * slope_at(*rows, at, k), rise)
    require_equal("the loss", rss, loss_at(*rows, coef))
    for v in dependences:
        along = sum(c * coef[k] for k, c in v.items() if k >= intercept)
        require_equal("the product of the slopes with a dependence", along, 0)


page.remark(
    "No β has a smaller loss than one where the gradient is zero (weights.global_minimum). Slopes "
    "at right angles to every dependence are the shortest (least_norm.constraints_are_least_norm)."
)


@theorem(
    page,
    [least_squares],
    lambda n: {"X": Reals((n + 1, 1)), "y": Reals((n + 1,))},
    up_to=[(3,)],
    longer=[(4,)],
)
def weights(X: Table, y: Numbers) -> None:
    """Least squares takes each weight as 1 by default, and ignores a row of weight 0, for a line
    through up to {} other rows.
    """
    weighted = least_squares(X, y, [0] + [1] * len(y[1:]), number=as_given)
    require_equal("the fit", least_squares(X[1:], y[1:], number=as_given), weighted)
