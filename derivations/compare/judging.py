"""Whether an answer is the derived one. The same code judges on symbols and on numbers."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from flint import arb
from sympy import Expr

from derivations import gini
from derivations.checks.rules import class_sums
from derivations.compare.arrays import log
from derivations.compare.linalg import determinant, solve
from derivations.compare.results import FORMULAS, DerivedResult, axes_of, symbol_of
from derivations.paths import Symbolic, assume
from derivations.paths.numbers import lifted, pi
from derivations.proof import Formula
from derivations.proof.notation import length_of

Arguments: TypeAlias = Mapping[str, Any]
"""By name: numbers, or nested lists of them."""

Answer: TypeAlias = list[Any] | str
"""The numbers that a function returned, in a row, or what it did instead. None has no numbers."""

N_LABELS = 3


def admitted(result: DerivedResult, inputs: Arguments, n_labels: int, zeros: bool) -> Arguments:
    """Arguments that the result allows, made from any real inputs. Each such arises from some."""
    arguments = dict(inputs)
    for name, argument in zip(inputs, result.arguments, strict=True):
        cells = np.ravel(np.array(inputs[name], dtype=object)).tolist()
        if result.classes == "labels" and name == "y":
            arguments[name] = [sum(cell > k for k in range(n_labels - 1)) for cell in cells]
        elif result.classes in ("shares", "counts"):
            counts = [cell if cell > 0 else Fraction(0) for cell in cells]
            assume(any(counts) if zeros else all(counts))
            arguments[name] = [c / sum(counts) for c in counts] if result.given else counts
        elif argument.is_integer:
            (cell,) = cells
            assume(cell == 1 or cell >= 2)
            assume(isinstance(cell, Symbolic) or cell.denominator == 1)
        else:
            assume(not argument.is_positive or all(cell > 0 for cell in cells))
    if result.returns == "root":
        X = np.array(arguments["X"], dtype=object)
        assume(determinant(X.T @ X))
    return arguments


def is_right(result: DerivedResult, given: Arguments, answer: Answer, margin: Fraction) -> bool:
    """A split is judged exactly. Any other answer may be off by `margin` times 1 + |derived|."""
    if result.returns == "split":
        gains = [gain for _, gain in splits(result, given)]
        if (yours := gain_of(result, given, answer)) is None:
            return answer == [] and all(gain == 0 for gain in gains)
        return all(yours >= gain for gain in gains)
    return agree(answer, derived(result, given), margin)


def agree(answer: Answer, values: Sequence[Any], margin: Fraction) -> bool:
    if isinstance(answer, str) or len(answer) != len(values):
        return False
    pairs = zip(answer, values, strict=True)
    return all(abs(a - b) <= margin * (1 + abs(b)) if margin else a == b for a, b in pairs)


def derived(result: DerivedResult, given: Arguments) -> list[Any]:
    """The derived value, entry by entry. Arguments at which there is none are left out."""
    if result.returns == "split":
        return [*max(splits(result, given), key=lambda pair: pair[1], default=[()])[0]]
    if result.returns == "root":  # The gradient is linear in β, so p + 1 values determine it.
        corners = np.eye(len(given["X"][0]) + 1, dtype=int)[:, 1:].tolist()
        at_zero, *at_units = (derived(FORMULAS["gradient"], {**given, "beta": b}) for b in corners)
        return [*solve(np.subtract(at_units, at_zero).T, np.negative(at_zero))]
    if result.classes == "labels":
        return [gini.rule.impurity(class_sums(given["y"], N_LABELS))]
    try:
        return entries(result, result.value, given)
    except ZeroDivisionError:
        assume(False)
        raise


def splits(result: DerivedResult, given: Arguments) -> Iterator[tuple[tuple[int, Any], Any]]:
    """Each feature and threshold that divides the rows, with its derived gain."""
    for feature, column in enumerate(zip(*given["X"], strict=True)):
        for threshold in sorted(set(column))[:-1]:
            yield (feature, threshold), gain_of(result, given, [feature, threshold])


def gain_of(result: DerivedResult, given: Arguments, split: Answer) -> Any:
    """The derived gain of a feature and a threshold. None if that is no split of these rows."""
    if isinstance(split, str) or len(split) != 2 or split[0] not in range(len(given["X"][0])):
        return None
    feature, threshold = split
    left, right = sides = list[Any](), list[Any]()
    for row, target in zip(given["X"], given["y"], strict=True):
        sides[int(row[feature] > threshold)].append(target)
    if not (left and right):
        return None
    if result.classes == "labels":
        return gini.rule.gain([class_sums(side, N_LABELS) for side in sides])
    sums = len(left), sum(left), len(right), sum(right)
    return Formula(result.value, *FORMULAS["variance_gain"].arguments)(*sums)


def entries(result: DerivedResult, expr: Expr, given: Arguments) -> list[Any]:
    """An expression in the result's arguments, at each position along the result's axes."""
    values: dict[Expr, Any] = {}
    for argument, value in zip(result.arguments, given.values(), strict=True):
        shape = np.shape(np.array(value, dtype=object))
        values |= dict(zip(map(length_of, axes_of(argument)), shape, strict=True))
        values[symbol_of(argument)] = value
    logarithm: Any = log if result.classes is None else _log_or_zero
    formula = Formula(expr, *values, *result.axes, logarithm=logarithm, irrational=_irrational)
    places = product(*(range(values[length_of(axis)]) for axis in result.axes))
    return [formula(*values.values(), *place) for place in places]


def _log_or_zero(value: Any) -> Any:
    """For a class that may be empty: 0·log 0 is 0."""
    return log(value) if value else value


def _irrational(function: object, *values: Any) -> Any:
    exact: dict[object, Any] = {arb.pi: pi, arb.exp: Symbolic.exp, pow: pow}
    return exact[function](*map(lifted, values))
