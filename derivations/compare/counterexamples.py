"""The search for small inputs at which a formula and a derived result differ."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

from sympy import Expr, Indexed, Symbol, default_sort_key

from derivations.compare.results import DerivedResult, axes_of, name_of
from derivations.proof.evaluate import Value, evaluate

Point: TypeAlias = dict[Expr, Value]
"""A value for each size and each argument."""

_ROUNDS = [(1, 2), (2, 2), (2, 4), (3, 4), (3, 9), (6, 9)]
"""The greatest length and entry in each round, so that what is found first is small."""

_DRAWS = 8


@dataclass(frozen=True)
class Counterexample:
    """The arguments by name, and both values there, entry by entry. `yours` may be undefined."""

    arguments: dict[str, Value]
    yours: Sequence[Fraction] | None
    derived: Sequence[Fraction]


def search(
    result: DerivedResult, yours: Callable[[Point], Sequence[Fraction]], margin: Fraction
) -> Counterexample | None:
    """The first point where the values differ by more than `margin`, relative to 1 + |derived|.

    `yours` raises `OverflowError` where it cannot tell, and another `ArithmeticError` where the
    formula is undefined.
    """
    for point in _points(result):
        try:
            derived = entries(result, result.value, point)
        except ArithmeticError:
            continue
        try:
            found = yours(point)
        except OverflowError:
            continue
        except ArithmeticError:
            return Counterexample(arguments_at(result, point), None, derived)
        if not agree(found, derived, margin):
            return Counterexample(arguments_at(result, point), found, derived)
    return None


def agree(found: Sequence[Fraction], derived: Sequence[Fraction], margin: Fraction) -> bool:
    pairs = zip(found, derived, strict=False)
    return len(found) == len(derived) and all(abs(a - b) <= margin * (1 + abs(b)) for a, b in pairs)


def entries(result: DerivedResult, expr: Expr, point: Point) -> list[Fraction]:
    """The exact value of an expression at each position along the result's axes."""
    places = product(*(range(_length(axis.upper - axis.lower + 1, point)) for axis in result.axes))
    return [evaluate(expr, point | dict(zip(result.axes, at, strict=True)))[0] for at in places]


def arguments_at(result: DerivedResult, point: Point) -> dict[str, Value]:
    return {name_of(argument): point[_key(argument)] for argument in result.arguments}


def _points(result: DerivedResult) -> Iterator[Point]:
    random = Random(0)
    uppers = [axis.upper for argument in result.arguments for axis in axes_of(argument)]
    sizes = sorted({size for upper in uppers for size in upper.atoms(Symbol)}, key=default_sort_key)
    for (longest, greatest), _ in product(_ROUNDS, range(_DRAWS)):
        point: Point = {size: random.randint(max(1, longest - 1), longest) for size in sizes}
        for argument in result.arguments:
            shape = [_length(a.upper - a.lower + 1, point) for a in axes_of(argument)]
            least = 1 if argument.is_positive else 0 if greatest == 2 else -greatest
            point[_key(argument)] = _array(shape, range(least, greatest + 1), random)
            if argument == result.shares:
                weights = random.choices(range(1, greatest + 1), k=shape[0])
                point[_key(argument)] = [Fraction(weight, sum(weights)) for weight in weights]
        yield point


def _array(shape: Sequence[int], values: range, random: Random) -> Value:
    if not shape:
        return random.choice(values)
    return [_array(shape[1:], values, random) for _ in range(shape[0])]


def _length(length: Expr, point: Point) -> int:
    return int(evaluate(length, point)[0])


def _key(argument: Expr) -> Expr:
    return argument.base if isinstance(argument, Indexed) else argument
