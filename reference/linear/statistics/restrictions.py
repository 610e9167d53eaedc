"""A hypothesis as the user gives it: the names of terms that are zero, or equations Rβ = q."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Sized
from difflib import get_close_matches

import numpy as np
from flint import fmpq

from reference.data.columns import Levels
from reference.data.inputs import as_numbers, as_table, require_complete
from reference.errors import InputError
from reference.linear.engine.solution import Solution

_NAMES_SHOWN = 10


def named_positions(solution: Solution, names: Iterable[str]) -> set[int]:
    """The positions of the coefficients that some names cover.

    A column covers every term that uses it, and a formula's term the interactions that contain it.
    """
    design, chosen = solution.moments.design, set()
    position = {column: j for j, column in enumerate(solution.columns)}
    effects, covers = design.effects(solution.has_intercept), defaultdict[str, set[int]](set)
    for effect in effects:
        containing = [
            position[c] for e in effects if effect.variables <= e.variables for c in e.columns
        ]
        for name in (effect.name, *effect.aliases):
            covers[name].update(containing)
    known = {design.name(column): {j} for column, j in position.items()} | covers
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise _unknown(name, known, [effect.name for effect in effects])
        chosen |= known[name]
    if not chosen:
        raise InputError("there is no term to test")
    return chosen


def _unknown(name: object, known: Iterable[str], examples: Sequence[str]) -> InputError:
    near = get_close_matches(str(name), known, cutoff=0.5) or examples
    listed = ", ".join(map(repr, near[:_NAMES_SHOWN])) or "none"
    return InputError(f"the fit has no term or column {name!r}; it has {listed}")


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
