"""The two ways to restrict a fit for a test: a smaller fit, and equations Rβ = q."""

from collections import defaultdict
from collections.abc import Sequence, Sized

import numpy as np
from flint import fmpq

from reference.data.columns import Levels
from reference.data.inputs import Data, as_numbers, as_table, require_complete
from reference.errors import InputError
from reference.exact.reals import to_float
from reference.linear.engine.solution import Solution


def nested_within(larger: Solution, smaller: Solution) -> Solution:
    """The smaller fit again, from the larger one's sums. It must lie within the larger."""
    if len({_sums(fit, fit.moments.design.width - 1) for fit in (smaller, larger)}) > 1:
        raise InputError(
            "the fits cannot be compared: they differ in their rows, target or weights"
        )
    columns = _matching(larger, smaller)
    both = sorted(columns.union(larger.columns))  # Another baseline adds a column, but no rank.
    if both != larger.columns and larger.of_columns(both).rank > larger.rank:
        raise InputError("the fits are not nested; write larger.test(smaller)")
    inner = larger.of_columns(sorted(columns))
    if (inner.rank, _rss(inner)) != (smaller.rank, _rss(smaller)):
        raise InputError("the fits are not nested: their columns differ in some rows")
    if inner.rank == larger.rank:
        raise InputError("the fits span the same columns, so there is nothing to test")
    return inner


def read_equations(matrix: Data, values: Data, names: Sequence[str]) -> list[list[fmpq]]:
    """The rows of [R q], exactly. Columns of R that are named after the terms go by name."""
    if isinstance(matrix, Sequence | np.ndarray) and len(matrix) and np.ndim(matrix[0]) == 0:
        matrix = [list(matrix)]
    try:
        table = as_table(matrix)
    except InputError as error:
        raise InputError(f"matrix: {error}") from None
    if len(table.columns) != len(names) or not table.n_rows:
        raise InputError(
            f"matrix must have rows of {len(names)} numbers, one for each coefficient, with the "
            f"intercept first if there is one, but has {len(table.columns)}"
        )
    if table.named and not {*names}.isdisjoint(table.names):
        for name in sorted({*names}.difference(table.names))[:1]:
            raise InputError(f"matrix names its columns after the terms, but has none for {name!r}")
        table = as_table(table, only=names)
    if values is None or np.isscalar(values):
        values = [values or 0] * table.n_rows
    columns = []
    for column in table.columns:
        if isinstance(column, Levels):
            raise InputError("matrix must hold numbers")
        require_complete(column, "matrix")
        columns.append(column.exact().rationals())
    if isinstance(values, Sized) and len(values) != table.n_rows:
        raise InputError(f"values must have one number for each row of matrix: {table.n_rows}")
    require_complete(right := as_numbers(values, "values", table.n_rows), "values")
    return [list(row) for row in zip(*columns, right.exact().rationals(), strict=True)]


def _matching(larger: Solution, smaller: Solution) -> set[int]:
    """The columns of the larger fit's Z that the smaller fit has. Sums tell, and then names."""
    design = larger.moments.design
    free = defaultdict[tuple[fmpq, ...], dict[str, int]](dict)
    for column in dict.fromkeys([*larger.columns, *range(design.width - 1)]):
        free[_sums(larger, column)][design.name(column)] = column
    found = set()
    for column in smaller.columns:
        name, alike = smaller.moments.design.name(column), free[_sums(smaller, column)]
        if not alike:
            raise InputError(
                f"the fits are not nested term by term: this one lacks the other's {name!r}. Write "
                "larger.test(smaller). If its terms add up to that one, state the hypothesis as a "
                "matrix"
            )
        found.add(alike.pop(name if name in alike else next(iter(alike))))
    return found


def _sums(fit: Solution, column: int) -> tuple[fmpq, ...]:
    """The number of rows, and a column's products with the constant, itself and the target."""
    gram = fit.moments.gram
    found = gram.block([column], [0, column, gram.width - 1])[0]
    return fmpq(fit.n_rows), *(fmpq(x, gram.denominator) for x in found)


def _rss(solution: Solution) -> float:
    return solution.settle(lambda bits: to_float(solution.rss(bits)))
