"""The cross-check: both sides of a proved identity, evaluated on small random examples."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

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
from derivations.proof.hypotheses import Equation, Hypothesis, Inequality, equations, inequalities
from reference.exact.rational import fraction

_SIZES = [range(1, 3), range(2, 4), range(2, 5)]
"""The sizes of each example. Hypotheses that only a single row or class can meet are no good."""

_ATTEMPTS = 500
"""Draws in which to find one. A draw is lost if it divides by zero or breaks a hypothesis."""

_ROUNDING = Fraction(1, 2 ** (BITS // 2))
"""What logarithms and roots may leave of a zero. It can veto a proof, and never make one."""

_Shapes: TypeAlias = dict[Expr, tuple[Expr, ...]]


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


class _Draw:
    """Random values for some symbols, families and matrices, each kept as a flat list."""

    def __init__(self, shapes: _Shapes, sizes: range, random: Random) -> None:
        self.cells: dict[Expr, list[Fraction]] = {}
        self.shapes: dict[Expr, list[int]] = {}
        for name in sorted(shapes, key=lambda name: (_rank(name), default_sort_key(name))):
            known = self.values()
            self.shapes[name] = [int(evaluate(size, known)[0]) for size in shapes[name]]
            places = product(*map(range, self.shapes[name]))
            self.cells[name] = [self._number(name, sizes, random) for _ in places]

    def values(self) -> dict[Expr, Value]:
        return {name: _nested(name, self.cells[name], self.shapes[name]) for name in self.cells}

    def solve(self, unknown: Expr, given: Sequence[Equation]) -> None:
        """Move the cells of `unknown` to meet linear equations, keeping those that stay free."""
        cells = self.cells[unknown]

        def residuals(moved: int | None = None) -> list[Fraction]:
            self.cells[unknown] = [cell + (place == moved) for place, cell in enumerate(cells)]
            return self._residuals(given)

        at_start = residuals()
        moves = [residuals(place) for place in range(len(cells))]
        system = [[*(move[row] - r for move in moves), -r] for row, r in enumerate(at_start)]
        echelon, rank = as_matrix(system).rref()
        for row in echelon.tolist()[:rank]:
            pivot = next(place for place, entry in enumerate(row) if entry)
            if pivot < len(cells):
                cells[pivot] += fraction(row[-1])
        self.cells[unknown] = cells

    def meets(self, given: Sequence[Hypothesis]) -> bool:
        values = self.values()
        declared = all(min(cells) > 0 for name, cells in self.cells.items() if name.is_positive)
        return (
            declared
            and not any(self._residuals(equations(given)))
            and all(_holds(fact, values) for fact in inequalities(given))
        )

    def _residuals(self, given: Sequence[Equation]) -> list[Fraction]:
        values = self.values()
        pairs = (
            zip(evaluate(e.left, values), evaluate(e.right, values), strict=True) for e in given
        )
        return [left - right for entries in pairs for left, right in entries]

    def _number(self, name: Expr, sizes: range, random: Random) -> Fraction:
        if isinstance(name, Idx):
            last = evaluate(name.upper - name.lower, self.values())[0]
            return Fraction(random.randint(0, int(last)))
        if name.is_integer:
            return Fraction(random.choice(sizes))
        sign = 1 if name.is_positive else random.choice([-1, 1])
        return Fraction(sign * random.randint(1, 12), random.randint(1, 16))


def _example(
    sides: Sequence[Expr], given: Sequence[Hypothesis], sizes: range, random: Random
) -> tuple[dict[Expr, Value], list[list[Fraction]]]:
    """Values that meet the hypotheses, and the entries of each side there."""
    rules = equations(given)
    assumed = [fact.nonnegative for fact in inequalities(given)]
    shapes = _shapes([*sides, *assumed, *(side for e in rules for side in (e.left, e.right))])
    for _ in range(_ATTEMPTS):
        with suppress(ArithmeticError):
            draw = _Draw(shapes, sizes, random)
            for unknown in dict.fromkeys(rule.unknown for rule in rules):
                draw.solve(unknown, [rule for rule in rules if rule.unknown == unknown])
            if draw.meets(given):
                return draw.values(), [evaluate(side, draw.values()) for side in sides]
    raise Failure("no example meets the hypotheses and keeps both sides finite")


def _shapes(exprs: Sequence[Expr]) -> _Shapes:
    """Everything that needs a value, with the length of each of its axes."""
    shapes: _Shapes = {}
    for expr in exprs:
        if isinstance(expr, Indexed):
            shapes |= {expr.base: expr.shape} | _shapes(expr.indices)
        elif isinstance(expr, Idx):
            shapes |= _shapes([expr.lower, expr.upper])
            shapes |= {} if expr.label.is_Dummy else {expr: ()}
        elif isinstance(expr, MatrixSymbol):
            shapes |= {expr: expr.shape} | _shapes(expr.shape)
        else:
            shapes |= {expr: ()} if isinstance(expr, Symbol) else _shapes(expr.args)
    return shapes


def _rank(name: Expr) -> int:
    """Sizes are drawn first, since everything else is drawn to fit them."""
    return 0 if isinstance(name, Symbol) else 1


def _nested(name: Expr, cells: Sequence[Fraction], shape: Sequence[int]) -> Value:
    if not shape:
        return int(cells[0]) if isinstance(name, Idx) else cells[0]
    step = len(cells) // shape[0]
    return [_nested(name, cells[at : at + step], shape[1:]) for at in range(0, len(cells), step)]


def _holds(fact: Inequality, values: dict[Expr, Value]) -> bool:
    ranges = (range(int(evaluate(i.upper - i.lower + 1, values)[0])) for i in fact.for_every)
    places = (dict[Expr, Value](zip(fact.for_every, at, strict=True)) for at in product(*ranges))
    return all(min(evaluate(fact.nonnegative, values | place)) >= 0 for place in places)


def allowed_rounding(expr: Expr) -> Fraction:
    """How far the evaluator may be from the value. It is exact on rational functions."""
    roots = any(not power.exp.is_integer for power in expr.atoms(Pow))
    return _ROUNDING if roots or expr.has(log, exp, pi) else Fraction(0)
