"""A hypothesis as the user gives it: the names of terms that are zero, or equations Rβ = q."""

from collections import defaultdict
from collections.abc import Sequence, Sized

import numpy as np
from flint import fmpq

from reference.data.columns import Levels
from reference.data.inputs import as_numbers, as_table, require_complete
from reference.errors import InputError
from reference.linear.engine.solution import Solution


def covered_positions(solution: Solution) -> dict[str, set[int]]:
    """For each name, the positions of the coefficients that it covers.

    A column covers every term that uses it, and a formula's term the interactions that contain it.
    """
    design, position = solution.moments.design, {c: j for j, c in enumerate(solution.columns)}
    effects, covers = design.effects(solution.has_intercept), defaultdict[str, set[int]](set)
    for effect in effects:
        containing = [
            position[c] for e in effects if effect.variables <= e.variables for c in e.columns
        ]
        for name in (effect.name, *effect.aliases):
            covers[name].update(containing)
    return {design.name(column): {j} for column, j in position.items()} | covers


def read_equations(matrix: object, values: object, names: Sequence[str]) -> list[list[fmpq]]:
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
