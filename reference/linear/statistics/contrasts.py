"""A hypothesis as the user gives it: names of terms, a matrix, or words such as "2*a + b = 1".

A name may hold any sign, so the fit's own names are found first, the longest before the others.
What is left is arithmetic, which Python's parser reads. Nothing is run.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Sized
from difflib import get_close_matches
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import fmpq

from reference.data.columns import Levels
from reference.data.inputs import as_numbers, as_table, require_complete
from reference.errors import InputError
from reference.exact.integers import Integers
from reference.exact.rational import rational
from reference.linear.engine.solution import Solution
from reference.linear.terms import INTERCEPT

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?(?![\w.])"
_WORD = r"(?:\([^()]*\)|\[[^][]*\]|[^\s=+*/,])+"
_NAMES_SHOWN = 10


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


def read_hypothesis(text: str, solution: Solution) -> list[list[fmpq]]:
    """The rows of [R q], exactly. A level that is the baseline has a coefficient of zero."""
    operands: list[Integers] = []
    source = " ".join(_tokens(text, solution, operands))

    def value(node: ast.expr) -> Integers:
        """A factor for each coefficient, and then a constant."""
        match node:
            case ast.Name(id=name):
                return operands[int(name[1:])]
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                return (
                    -value(node.operand) if isinstance(node.op, ast.USub) else value(node.operand)
                )
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                left, right = value(node.left), value(node.right)
                return left + right if isinstance(node.op, ast.Add) else left - right
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                left, right = value(node.left), value(node.right)
                if not any(right[:-1]):
                    return left * right[-1:] if isinstance(node.op, ast.Mult) else left / right[-1:]
                if not any(left[:-1]) and isinstance(node.op, ast.Mult):
                    return right * left[-1:]
        raise SyntaxError

    try:
        whole, rows = ast.parse(source, mode="eval").body, []
        for node in whole.elts if isinstance(whole, ast.Tuple) else [whole]:
            if isinstance(node, ast.Compare):
                rows += [a - b for a, b in pairwise(map(value, [node.left, *node.comparators]))]
            else:
                rows.append(value(node))
    except (SyntaxError, ZeroDivisionError, RecursionError, MemoryError):
        raise InputError(
            f"{text!r} is not a linear equation in the coefficients, such as '2*a + b = 1'"
        ) from None
    return [[*row[:-1], -row[-1]] for row in rows]


def _unknown_name(name: object, known: Mapping[str, object]) -> InputError:
    """The refusal of a name, with the nearest that the fit has."""
    near = get_close_matches(str(name), known, cutoff=0.5) or [*known]
    listed = ", ".join(map(repr, near[:_NAMES_SHOWN])) or "none"
    return InputError(f"the fit has no term or column {name!r}; it has {listed}")


def _tokens(text: str, solution: Solution, operands: list[Integers]) -> Iterator[str]:
    """Python's signs, and a variable for each number or name. Those are added to `operands`."""
    proper = _positions(solution)
    known = {other: proper[name] for name in proper for other in _respellings(name)} | proper
    names = sorted((name for name in known if name and name in text), key=len, reverse=True)
    own = "|".join(
        [*(re.escape(name) for name in names if not re.fullmatch(_NUMBER, name)), "(?!)"]
    )
    pattern = rf"`([^`]*)`|({own})(?![\w.:(\[])|({_NUMBER})|(==?|[-+*/(),])|({_WORD})"
    for quoted, name, number, sign, other in re.findall(pattern, text):
        if sign:
            yield "==" if sign == "=" else sign
            continue
        operands.append(vector := np.full(len(solution.columns) + 1, fmpq(0)))
        if number:
            vector[-1] = rational(Fraction(number))
        elif (name := quoted or name or other) not in known:
            raise _unknown_name(name, proper)
        else:
            vector[known[name]] = fmpq(1)
        yield f"v{len(operands) - 1}"


def _respellings(name: str) -> list[str]:
    """The name with other spaces between a call's arguments, and b:a for a:b."""
    tight = name.replace(", ", ",").replace(" = ", "=")
    spaced = tight.replace(",", ", ")
    spellings = [name, tight, spaced, spaced.replace("=", " = ")]
    return [*spellings, *(":".join(each.split(":")[::-1]) for each in spellings)]


def _positions(solution: Solution) -> dict[str, list[int]]:
    """For each name of one coefficient, its position. A baseline has none."""
    design, position = solution.moments.design, {c: [j] for j, c in enumerate(solution.columns)}
    columns = {feature.name for feature in design.schema.features}
    known = {"Intercept": [0], INTERCEPT: [0]} if solution.has_intercept else {}
    for effect in design.effects(solution.has_intercept):
        if len(effect.columns) == 1:
            spellings = [effect.name, *(name for name in effect.aliases if name not in columns)]
            known |= dict.fromkeys(spellings, position[effect.columns[0]])
    return known | {design.name(c): position.get(c, []) for c in range(1, design.width - 1)}
