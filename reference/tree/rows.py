"""Training rows in rationals, one by one, as the plain definition takes them."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import fmpq

from reference.formulas.algebra import Summation, over
from reference.formulas.impurity import squared_error
from reference.formulas.pruning import label_cost
from reference.tree.criteria import Sums, added
from reference.tree.problem import Problem
from reference.tree.splits import exact_values


class Row(NamedTuple):
    x: tuple[fmpq | None, ...]
    y: fmpq  # a number, or a class's index
    weight: fmpq
    sums: Sums  # what the row adds to a node's sums


def rows_of(problem: Problem) -> list[Row]:
    """The problem's rows, in rationals."""
    data, rows = problem.data, []
    columns = [exact_values(column) for column in (data.target, *data.table.columns)]
    for weight, y, *x in zip(data.weights.rationals(), *columns, strict=True):
        if problem.classes is None:
            sums: Sums = (weight, weight * y)
        else:
            factors = problem.classes.splitting_factors
            share = weight * factors[int(y)]
            sums = (share, *(share if y == k else fmpq() for k in range(len(factors))))
        rows.append(Row(tuple(x), y, weight, sums))
    return rows


def error(problem: Problem, rows: Sequence[Row]) -> fmpq:
    """The variance of the rows, or the cost of their best label for each unit of weight."""
    if (classes := problem.classes) is None:
        weight, total = added(row.sums for row in rows)
        squares = sum((row.weight * row.y**2 for row in rows), fmpq())
        return fmpq(squared_error(squares, total, weight) / weight)
    weights = [fmpq()] * len(classes.labels)
    for row in rows:
        weights[int(row.y)] += row.weight * classes.factors[int(row.y)]
    every: Summation[fmpq] = over(len(weights))
    losses = (label_cost(weights.__getitem__, c.__getitem__, every) for c in classes.cost_matrix.T)
    return fmpq(min(losses) / sum(weights))
