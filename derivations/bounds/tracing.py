"""Running the library's NumPy code on symbols, with a mark wherever it rounds.

A `Traced` value stands for an array, and follows one typical cell of it. So a proof is about the
operations that the shipped code performs, and not about a copy of them.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from fractions import Fraction
from types import ModuleType, SimpleNamespace
from typing import Any, Self, TypeAlias
from unittest.mock import patch

import numpy as np
import z3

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


Method: TypeAlias = Callable[["Traced", object], "Traced"]


def _arithmetic(operation: Callable[[Term, Term], Term]) -> tuple[Method, Method, Method]:
    """A method such as `__sub__`, with `__rsub__` and `__isub__`."""

    def apply(left: object, right: object) -> "Traced":
        result = operation(term(left), term(right))
        types = {side.dtype for side in (left, right) if isinstance(side, Traced)}
        if object in types:
            return Traced(result, object)
        is_float = np.float64 in types or float in (type(left), type(right))
        if not is_float and operation is not operator.truediv:
            return Traced(INT64(result), np.int64)
        factors = {operator.mul: (left, right), operator.truediv: (right,)}.get(operation, ())
        return Traced(result if any(map(_is_power_of_two, factors)) else ROUND(result))

    return apply, lambda self, other: apply(other, self), lambda a, b: a.become(apply(a, b))


def _logic(operation: Callable[[Term, Term], Term]) -> Method:
    return lambda self, other: Traced(operation(self.term, term(other)), bool)


class Traced:
    """A float64, an int64, a truth value or, with the type `object`, an exact number.

    Scaling a float by a power of two is taken as exact, and so is turning an int64 into a float.
    Where the code branches on a value, `tracing` picks the branch and records its condition.
    """

    __array_ufunc__ = None
    shape = (1, 1)

    def __init__(self, value: object, dtype: type = np.float64) -> None:
        self.term, self.dtype = term(value), dtype

    __add__, __radd__, __iadd__ = _arithmetic(operator.add)
    __sub__, __rsub__, __isub__ = _arithmetic(operator.sub)
    __mul__, __rmul__, __imul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic(operator.truediv)
    __lt__, __le__, __gt__, __ge__ = map(
        _logic, (operator.lt, operator.le, operator.gt, operator.ge)
    )
    __eq__, __ne__ = map(_logic, (operator.eq, operator.ne))  # type: ignore[assignment]

    def __abs__(self) -> "Traced":
        return Traced(z3.Abs(self.term), self.dtype)

    def __pow__(self, exponent: float) -> "Traced":
        require(exponent in (0.5, 2), f"a power of {exponent} cannot be traced")
        return self * self if exponent == 2 else Traced(ROUND(ROOT(self.term)))

    def __floordiv__(self, other: object) -> "Traced":
        above, below = self.term, term(other)
        if above.decl().eq(FLOOR) and z3.is_div(above.arg(0)) and isinstance(other, int):
            # ⌊⌊x/a⌋/b⌋ = ⌊x/ab⌋ for a whole b > 0, which z3 is slow to find out.
            above, below = above.arg(0).arg(0), z3.simplify(above.arg(0).arg(1) * other)
        return Traced(FLOOR(above / below), self.dtype)

    def __rfloordiv__(self, other: int) -> "Traced":
        return Traced(other, self.dtype) // self

    def __lshift__(self, bits: int) -> "Traced":
        return self * (1 << bits)

    def __rshift__(self, bits: int) -> "Traced":
        return self // (1 << bits)

    def __and__(self, other: "Traced | int") -> "Traced":
        if self.dtype is bool:
            return self if other is True else Traced(z3.And(self.term, term(other)), bool)
        require(_is_power_of_two(other + 1), "only a mask of the last bits can be traced")
        return Traced(self.term - (other + 1) * (self // (other + 1)).term, self.dtype)

    def __bool__(self) -> bool:
        path, outcome = _path.get()
        path.append(self.term if outcome else z3.Not(self.term))
        return outcome

    def __setitem__(self, _: object, value: "Traced") -> None:
        self.become(value)

    def become(self, value: "Traced") -> Self:
        self.term, self.dtype = value.term, value.dtype
        return self

    def ceil(self) -> "Traced":
        return Traced(-FLOOR(-self.term), self.dtype)

    def astype(self, dtype: type, copy: bool = True) -> "Traced":
        if dtype is np.int64 and self.dtype is np.float64 and not _is_whole(self.term):
            towards_zero = z3.If(self.term >= 0, FLOOR(self.term), -FLOOR(-self.term))
            return Traced(INT64(towards_zero), dtype)
        return Traced(INT64(self.term) if dtype is np.int64 else self.term, dtype)

    def _same_cell(self, *_: object, **__: object) -> Self:
        return self

    __getitem__ = take = all = min = max = _same_cell


def cells(values: list[Traced]) -> StandIn:
    """An array whose first axis is written out."""
    array = np.empty(len(values), dtype=object)
    for index, value in enumerate(values):
        array[index] = value
    return array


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


def _with_out(function: Callable[..., Traced]) -> Callable[..., Traced]:
    def call(*values: object, out: Traced | None = None) -> Traced:
        return function(*values) if out is None else out.become(function(*values))

    return call


def _maximum(left: Traced, right: object) -> Traced:
    is_test = isinstance(right, Traced) and right.dtype is bool
    other = z3.If(term(right), term(1), term(0)) if is_test else term(right)
    return Traced(z3.If(left.term >= other, left.term, other), left.dtype)


def _ldexp(value: Traced | float, exponent: int) -> Traced:
    return Traced(term(value) * Fraction(2) ** int(np.ravel(exponent)[0]))


def numpy(**more: object) -> SimpleNamespace:
    """The part of NumPy that can be traced. Any other function fails the claim that meets it."""
    functions = {
        "abs": abs,
        "asarray": lambda value, dtype=None: value,
        "ceil": Traced.ceil,
        "empty": empty,
        "errstate": lambda **_: nullcontext(),
        "float64": np.float64,
        "int64": np.int64,
        "ldexp": _ldexp,
        "maximum": _maximum,
        "multiply": _with_out(operator.mul),
        "nan": np.nan,
        "ones": lambda *_, dtype: Traced(z3.BoolVal(True), dtype),
        "rint": _with_out(lambda value: Traced(NEAREST(value.term))),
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
