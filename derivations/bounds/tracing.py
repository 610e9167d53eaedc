"""Running the library's NumPy code on symbols, with a mark wherever it rounds.

A `Traced` value stands for an array, and follows one typical cell of it. So a proof is about the
operations that the shipped code performs, and not about a copy of them.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from fractions import Fraction
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any, Self, TypeAlias
from unittest.mock import patch

import numpy as np
import z3
from numpy.lib.mixins import NDArrayOperatorsMixin

from derivations.proof.errors import require

Term: TypeAlias = z3.ExprRef
"""A z3 expression, which is a real number or a truth value."""
StandIn: TypeAlias = Any
"""What the library is handed in place of an array or an object of its own."""

ROUND, INT64, FLOOR, NEAREST, ROOT = MARKS = [
    z3.Function(name, z3.RealSort(), z3.RealSort())
    for name in ("round", "int64", "floor", "nearest", "root")
]
"""Rounding to a float64, storing in an int64, two roundings to an integer, and the square root."""

_path: ContextVar[tuple[list[Term], bool]] = ContextVar("path")


def term(value: object) -> Term:
    """A traced value or a number as an expression. A float stands for its exact binary value."""
    if isinstance(value, Traced):
        return value.term
    return z3.RealVal(Fraction(value)) if isinstance(value, int | float | Fraction) else value


def _is_power_of_two(value: object) -> bool:
    number = z3.simplify(term(value))
    if not z3.is_rational_value(number):
        return False
    return all(part.bit_count() == 1 for part in number.as_fraction().as_integer_ratio())


def _is_whole(number: Term) -> bool:
    """Whether its shape shows a number to be an integer."""
    if z3.is_app_of(number, z3.Z3_OP_ITE):
        return all(map(_is_whole, number.children()[1:]))
    if z3.is_app_of(number, z3.Z3_OP_UMINUS):
        return _is_whole(number.arg(0))
    return bool(
        number.decl().eq(FLOOR)
        or (z3.is_rational_value(number) and number.denominator_as_long() == 1)
    )


class Traced(NDArrayOperatorsMixin):
    """A float64, an int64, a truth value or, with the type `object`, an exact number.

    Scaling a float by a power of two is taken as exact, and so is turning an int64 into a float.
    Where the code branches on a value, `tracing` picks the branch and records its condition.
    """

    shape = (1, 1)

    def __init__(self, value: object, dtype: type = np.float64) -> None:
        self.term, self.dtype = term(value), dtype

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: object, out: tuple["Traced", ...] = ()
    ) -> "Traced":
        """Each operator comes here as NumPy's function, and one such as += with `out`."""
        require(method == "__call__" and ufunc in _UFUNCS, f"{ufunc.__name__} cannot be traced")
        result = _UFUNCS[ufunc](*inputs)
        return out[0].become(result) if out else result

    def __bool__(self) -> bool:
        path, outcome = _path.get()
        path.append(self.term if outcome else z3.Not(self.term))
        return outcome

    def __setitem__(self, _: object, value: "Traced") -> None:
        self.become(value)

    def become(self, value: "Traced") -> Self:
        self.term, self.dtype = value.term, value.dtype
        return self

    def astype(self, dtype: type, copy: bool = True) -> "Traced":
        if dtype is np.int64 and self.dtype is np.float64 and not _is_whole(self.term):
            towards_zero = z3.If(self.term >= 0, FLOOR(self.term), -FLOOR(-self.term))
            return Traced(INT64(towards_zero), dtype)
        return Traced(INT64(self.term) if dtype is np.int64 else self.term, dtype)

    def _same_cell(self, *_: object, **__: object) -> Self:
        return self

    __getitem__ = take = all = min = max = _same_cell


def _arithmetic(operation: Callable[[Term, Term], Term], left: object, right: object) -> Traced:
    result = operation(term(left), term(right))
    types = {side.dtype for side in (left, right) if isinstance(side, Traced)}
    if object in types:
        return Traced(result, object)
    is_float = np.float64 in types or isinstance(left, float) or isinstance(right, float)
    if not is_float and operation is not operator.truediv:
        return Traced(INT64(result), np.int64)
    factors = {operator.mul: (left, right), operator.truediv: (right,)}.get(operation, ())
    return Traced(result if any(map(_is_power_of_two, factors)) else ROUND(result))


def _comparison(operation: Callable[[Term, Term], Term], left: object, right: object) -> Traced:
    return Traced(operation(term(left), term(right)), bool)


def _power(base: Traced, exponent: float) -> StandIn:
    is_known = not isinstance(exponent, Traced) and exponent in (0.5, 2)
    require(is_known, "only a square or a square root can be traced")
    return base * base if exponent == 2 else Traced(ROUND(ROOT(base.term)))


def _floor_divide(left: StandIn, right: StandIn) -> Traced:
    above, below = term(left), term(right)
    if above.decl().eq(FLOOR) and z3.is_div(above.arg(0)) and isinstance(right, int) and right > 0:
        # ⌊⌊x/a⌋/b⌋ = ⌊x/ab⌋ for a whole b > 0, which z3 is slow to find out.
        above, below = above.arg(0).arg(0), z3.simplify(above.arg(0).arg(1) * right)
    return Traced(FLOOR(above / below), (left if isinstance(left, Traced) else right).dtype)


def _bitwise_and(left: Traced, right: StandIn) -> Traced:
    if left.dtype is bool:
        return left if right is True else Traced(z3.And(left.term, term(right)), bool)
    is_mask = isinstance(right, int) and right >= 0 and _is_power_of_two(right + 1)
    require(is_mask, "only a mask of the last bits can be traced")
    return Traced(left.term - (right + 1) * term(left // (right + 1)), left.dtype)


def _maximum(left: Traced, right: object) -> Traced:
    is_test = isinstance(right, Traced) and right.dtype is bool
    other = z3.If(term(right), term(1), term(0)) if is_test else term(right)
    return Traced(z3.If(left.term >= other, left.term, other), left.dtype)


_UFUNCS: dict[np.ufunc, Callable[..., Traced]] = {
    np.add: partial(_arithmetic, operator.add),
    np.subtract: partial(_arithmetic, operator.sub),
    np.multiply: partial(_arithmetic, operator.mul),
    np.divide: partial(_arithmetic, operator.truediv),
    np.less: partial(_comparison, operator.lt),
    np.less_equal: partial(_comparison, operator.le),
    np.greater: partial(_comparison, operator.gt),
    np.greater_equal: partial(_comparison, operator.ge),
    np.equal: partial(_comparison, operator.eq),
    np.not_equal: partial(_comparison, operator.ne),
    np.power: _power,
    np.floor_divide: _floor_divide,
    np.left_shift: lambda value, bits: value * (1 << bits),
    np.right_shift: lambda value, bits: value // (1 << bits),
    np.bitwise_and: _bitwise_and,
    np.maximum: _maximum,
    np.absolute: lambda value: Traced(z3.Abs(value.term), value.dtype),
    np.ceil: lambda value: Traced(-FLOOR(-value.term), value.dtype),
    np.rint: lambda value: Traced(NEAREST(value.term)),
}
"""What each of NumPy's operations makes of a cell."""


def cells(values: list[Traced]) -> StandIn:
    """An array whose first axis is written out."""
    return np.fromiter(values, dtype=object)


def exactly(*values: object) -> list[StandIn]:
    """Numbers on which arithmetic makes no error."""
    return [Traced(value, object) for value in values]


def floats(*values: object) -> list[StandIn]:
    return [*map(Traced, values)]


def stand_in(**attributes: object) -> StandIn:
    """An object with just what the traced code asks of it."""
    return SimpleNamespace(**attributes)


def same(value: StandIn) -> StandIn:
    return value


def empty(shape: tuple[int, ...]) -> StandIn:
    """An array of cells about which nothing is known."""
    if not shape:
        return Traced(z3.FreshReal("unset"))
    return cells([empty(()) for _ in range(shape[0])])


def _ldexp(value: Traced | float, exponent: int) -> Traced:
    return Traced(term(value) * Fraction(2) ** int(np.ravel(exponent)[0]))


def numpy(**more: object) -> SimpleNamespace:
    """The part of NumPy that can be traced. Any other function fails the claim that meets it."""
    functions = {
        **{ufunc.__name__: ufunc for ufunc in _UFUNCS},
        "abs": np.absolute,
        "asarray": lambda value, dtype=None: value,
        "empty": empty,
        "errstate": lambda **_: nullcontext(),
        "float64": np.float64,
        "int64": np.int64,
        "ldexp": _ldexp,
        "nan": np.nan,
        "ones": lambda *_, dtype: Traced(z3.BoolVal(True), dtype),
        "zeros_like": lambda value: Traced(0, value.dtype),
    }
    return SimpleNamespace(**functions | more)


@contextmanager
def tracing(
    module: ModuleType, *, tests_hold: bool = True, **names: object
) -> Iterator[list[Term]]:
    """Let a module run on traced values, and list the conditions of the branches that it takes.

    In the meantime its NumPy, and any of these `names` that it uses, are replaced.
    """
    path: list[Term] = []
    token = _path.set((path, tests_hold))
    try:
        with patch.dict(vars(module), {"np": numpy()} | names):
            yield path
    finally:
        _path.reset(token)


def subterms(*roots: Term) -> list[Term]:
    """Every part of some expressions once, each after its own parts."""
    found: dict[int, Term] = {}

    def visit(part: Term) -> None:
        if part.get_id() not in found:
            for child in part.children():
                visit(child)
            found[part.get_id()] = part

    for root in roots:
        visit(root)
    return [*found.values()]


def marked(mark: Term, *roots: Term) -> list[Term]:
    """The expressions to which a mark is applied."""
    return [part.arg(0) for part in subterms(*roots) if part.decl().eq(mark)]


def unrounded(value: object) -> Term:
    """What the same operations give in exact arithmetic."""
    argument = z3.Var(0, z3.RealSort())
    return z3.substitute_funs(term(value), (ROUND, argument), (INT64, argument))
