"""The cross-check: both sides of a proved identity, evaluated on small random examples."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from sympy import (
    Expr,
    Idx,
    Indexed,
    MatrixSymbol,
    Pow,
    Symbol,
    default_sort_key,
    exp,
    log,
    pi,
)

from derivations.proof.errors import Failure
from derivations.proof.evaluate import BITS, Value, as_matrix, evaluate
from derivations.proof.hypotheses import Equation, Hypothesis, equations, parts_of
from derivations.proof.notation import length_of
from reference.exact.rational import fraction

_SIZES = [range(1, 3), range(2, 4), range(2, 5)]
"""The sizes of each example. Hypotheses that only a single row or class can meet are no good."""

_ATTEMPTS = 500
"""Draws in which to find one. A draw is lost if it divides by zero or breaks a hypothesis."""

_ROUNDING = Fraction(1, 2 ** (BITS // 2))
"""What logarithms and roots may leave of a zero. It can veto a proof, and never make one."""

_Values: TypeAlias = dict[Expr, Value]


def cross_check(
    left: Expr, right: Expr, given: Sequence[Hypothesis] = (), nonnegative: bool = False
) -> None:
    """Fail unless the two sides agree on examples that meet the hypotheses.

    The normal form is the proof. This guards against a fault in it, and against a proof of nothing.
    """
    slack, random = allowed_rounding(left) + allowed_rounding(right), Random(0)
    for sizes in _SIZES:
        example, (first, second) = _example([left, right], given, sizes, random)
        if any(abs(a - b) > slack for a, b in zip(first, second, strict=True)):
            raise Failure(f"the sides are {first} and {second} at {example}")
        if nonnegative and first[0] < -slack:
            raise Failure(f"the sides are negative at {example}")


def _example(
    sides: Sequence[Expr], given: Sequence[Hypothesis], sizes: range, random: Random
) -> tuple[_Values, list[list[Fraction]]]:
    """Values that meet the hypotheses, and the entries of each side there."""

    def drawn(name: Expr, shape: Sequence[Expr]) -> Value:
        if shape:
            return [drawn(name, shape[1:]) for _ in _positions(shape[0], values)]
        if isinstance(name, Idx):
            return random.choice(_positions(length_of(name), values))
        if name.is_integer:
            return Fraction(random.choice(sizes))
        sign = 1 if name.is_positive else random.choice([-1, 1])
        return Fraction(sign * random.randint(1, 12), random.randint(1, 16))

    rules, shapes = equations(given), _shapes([*sides, *parts_of(given)])
    # Sizes are drawn first, since everything else is drawn to fit them.
    names = sorted(shapes, key=lambda name: (not isinstance(name, Symbol), default_sort_key(name)))
    values: _Values = {}
    for _ in range(_ATTEMPTS):
        with suppress(ArithmeticError):
            for name in names:
                values[name] = drawn(name, shapes[name])
            for unknown in dict.fromkeys(rule.unknown for rule in rules):
                values = _solved(unknown, [r for r in rules if r.unknown == unknown], values)
            declared = all(np.all(np.array(values[n]) > 0) for n in names if n.is_positive)
            if declared and all(_holds(hypothesis, values) for hypothesis in given):
                return values, [evaluate(side, values) for side in sides]
    raise Failure("no example meets the hypotheses and keeps both sides finite")


def _shapes(exprs: Sequence[Expr]) -> dict[Expr, tuple[Expr, ...]]:
    """Everything that needs a value, with the length of each of its axes."""
    shapes: dict[Expr, tuple[Expr, ...]] = {}
    for expr in exprs:
        match expr:
            case Symbol():
                shapes[expr] = ()
            case Indexed():
                shapes |= {expr.base: expr.shape} | _shapes(expr.indices)
            case MatrixSymbol():
                shapes |= {expr: expr.shape} | _shapes(expr.shape)
            case Idx():
                shapes |= _shapes([expr.lower, expr.upper])
                shapes |= {} if expr.label.is_Dummy else {expr: ()}
            case _:
                shapes |= _shapes(expr.args)
    return shapes


def _solved(unknown: Expr, rules: Sequence[Equation], values: _Values) -> _Values:
    """Move the cells of `unknown` to meet linear equations, keeping those that stay free."""
    start = np.array(values[unknown], dtype=object)

    def moved(amounts: object) -> _Values:
        return values | {unknown: (start.ravel() + amounts).reshape(start.shape).tolist()}

    at_start = _residuals(rules, values)
    slopes = [
        _residuals(rules, moved(unit)) - at_start for unit in np.eye(start.size, dtype=object)
    ]
    echelon, rank = as_matrix(np.transpose([*slopes, -at_start]).tolist()).rref()
    amounts = {[*map(bool, row)].index(True): fraction(row[-1]) for row in echelon.tolist()[:rank]}
    return moved([amounts.get(place, 0) for place in range(start.size)])


def _residuals(rules: Sequence[Equation], values: _Values) -> NDArray[np.object_]:
    left = [entry for rule in rules for entry in evaluate(rule.left, values)]
    right = [entry for rule in rules for entry in evaluate(rule.right, values)]
    return np.array([a - b for a, b in zip(left, right, strict=True)])


def _holds(hypothesis: Hypothesis, values: _Values) -> bool:
    if isinstance(hypothesis, Equation):
        return evaluate(hypothesis.left, values) == evaluate(hypothesis.right, values)
    ranges = (_positions(length_of(index), values) for index in hypothesis.for_every)
    places = (_Values(zip(hypothesis.for_every, at, strict=True)) for at in product(*ranges))
    return all(min(evaluate(hypothesis.nonnegative, values | place)) >= 0 for place in places)


def _positions(length: Expr, values: _Values) -> range:
    return range(int(evaluate(length, values)[0]))


def allowed_rounding(expr: Expr) -> Fraction:
    """How far the evaluator may be from the value. It is exact on rational functions."""
    roots = any(not power.exp.is_integer for power in expr.atoms(Pow))
    return _ROUNDING if roots or expr.has(log, exp, pi) else Fraction(0)
