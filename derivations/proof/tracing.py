"""Running a Python function on symbols, so that what it returns holds for every input.

That is so only if the function takes the same path on every input. A bare SymPy symbol would
answer `weight == 7` with False, and hide the other path. So the function is given wrappers, which
do arithmetic and refuse every question about their value.
"""

import dis
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational as Ratio
from types import CodeType, FunctionType
from typing import NoReturn, Self

from sympy import Abs, Expr, MatrixExpr, Rational

from derivations.proof.errors import Branching, Failure, require
from derivations.proof.notation import is_scalar

_questions: ContextVar[list[str]] = ContextVar("questions")

_BRANCHES = ("POP_JUMP", "JUMP_IF", "COMPARE_OP", "IS_OP", "CONTAINS_OP", "PUSH_EXC_INFO")
"""How the instructions begin that Python compiles `if`, comparisons and `except` to."""


@contextmanager
def refusing_branches() -> Iterator[None]:
    """Fail if a wrapper is asked about its value, even if the function catches that refusal."""
    asked: list[str] = []
    token = _questions.set(asked)
    try:
        yield
    finally:
        _questions.reset(token)
        if asked:
            raise Branching(asked[0])


def _refusal(what: str) -> Callable[..., NoReturn]:
    def refuse(*_: object) -> NoReturn:
        message = f"the formula {what}, so running it on symbols says nothing of all inputs"
        _questions.get([]).append(message)
        raise Branching(message)

    return refuse


class Opaque:
    """A value that cannot be compared, tested, looked up or converted to a Python number."""

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal("branches on a value")
    __bool__ = __hash__ = _refusal("branches on a value")
    __float__ = __int__ = __index__ = __round__ = _refusal("converts a value to a Python number")


def exact(value: object) -> Expr:
    """A number or a wrapper as an expression. A float stands for its exact binary value."""
    if isinstance(value, Scalar):
        return value.expr
    if isinstance(value, float):
        value = Fraction(value)
    if isinstance(value, Ratio):
        return Rational(int(value.numerator), int(value.denominator))
    if not isinstance(value, Expr):
        raise TypeError(f"{value!r} is not a number")
    return value


def _operators(
    operation: Callable[[Expr, Expr], Expr],
) -> tuple[Callable[["Scalar", object], "Scalar"], Callable[["Scalar", object], "Scalar"]]:
    """A method such as `__sub__`, and its reflection `__rsub__`."""
    return (
        lambda self, other: self.combined(operation, other),
        lambda self, other: self.combined(lambda mine, theirs: operation(theirs, mine), other),
    )


@dataclass(frozen=True, eq=False)
class Scalar(Opaque):
    """A scalar expression, as a formula receives it."""

    expr: Expr

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __pow__, __rpow__ = _operators(operator.pow)

    def __neg__(self) -> Self:
        return self.mapped(operator.neg)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return self.mapped(Abs)

    def mapped(self, function: Callable[[Expr], Expr]) -> Self:
        return type(self)(function(self.expr))

    def combined(self, operation: Callable[[Expr, Expr], Expr], other: object) -> "Scalar":
        if isinstance(other, Array):
            return NotImplemented  # type: ignore[no-any-return]
        return Scalar(operation(self.expr, exact(other)))


@dataclass(frozen=True, eq=False)
class Array(Opaque):
    """A matrix expression that keeps `*` and `@` apart, as NumPy does and SymPy does not.

    `*` scales by a scalar or a 1×1 matrix, and `@` multiplies two matrices that are neither.
    """

    expr: MatrixExpr

    @property
    def T(self) -> "Array":
        return Array(self.expr.T)

    def __add__(self, other: "Array") -> "Array":
        return Array(self.expr + other.expr)

    def __sub__(self, other: "Array") -> "Array":
        return Array(self.expr - other.expr)

    def __neg__(self) -> "Array":
        return Array(-self.expr)

    def __matmul__(self, other: "Array") -> "Array":
        require(not (is_scalar(self.expr) or is_scalar(other.expr)), "`@` was given a scalar")
        return Array(self.expr @ other.expr)

    def __mul__(self, other: "Array | Scalar | Expr | int") -> "Array":
        if not isinstance(other, Array):
            return Array(self.expr * exact(other))
        require(is_scalar(self.expr) or is_scalar(other.expr), "`*` was given two matrices")
        return Array(self.expr @ other.expr)

    __rmul__ = __mul__

    def __truediv__(self, other: Scalar | Expr | int) -> "Array":
        return Array(self.expr / exact(other))


def run_formula(function: Callable[..., object], arguments: Sequence[object]) -> Expr:
    """What one of the library's formulas returns for symbolic arguments."""
    if isinstance(function, FunctionType) and _has_branch(function.__code__):
        raise Branching("the formula holds a branch or a comparison")
    with refusing_branches():
        result = function(*map(_for_formula, arguments))
    if not isinstance(result, Scalar | Array):
        raise Failure(f"it returned {result!r}, which is no expression")
    return result.expr


def _for_formula(value: object) -> object:
    """Wrap what a page hands to a formula, and what the page's functions will return to it."""
    if isinstance(value, MatrixExpr):
        return Array(value)
    if isinstance(value, Expr):
        return Scalar(value)
    if isinstance(value, list | tuple):
        return [*map(_for_formula, value)]
    if callable(value):
        return lambda *arguments: _for_formula(value(*map(_for_page, arguments)))
    return value


def _for_page(value: object) -> object:
    """Unwrap the scalars that a formula hands to one of the page's functions."""
    if isinstance(value, Scalar):
        return value.expr
    if callable(value):
        return lambda *arguments: _for_page(value(*map(_for_formula, arguments)))
    return value


def _has_branch(code: CodeType) -> bool:
    """This also finds a test of an argument's type, which no wrapper can notice."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    own = any(step.opname.startswith(_BRANCHES) for step in dis.get_instructions(code))
    return own or any(map(_has_branch, inner))
