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
from dataclasses import dataclass, replace
from numbers import Rational as Ratio
from types import CodeType, FunctionType
from typing import Any, NoReturn, Self, TypeAlias, TypeVar, cast

from sympy import Expr, MatrixExpr, Rational

from derivations.proof.errors import Branching, Failure
from derivations.proof.notation import is_scalar

Operation: TypeAlias = Callable[[Any, Any], Any]
_Operand = TypeVar("_Operand", bound="Operand")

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


def exact(value: object) -> Expr:
    """A number or a wrapper as an expression. A float stands for its exact binary value."""
    match value:
        case Operand():
            return value.expr
        case Expr():
            return value
        case float():
            return Rational(*value.as_integer_ratio())
        case Ratio():
            return Rational(int(value.numerator), int(value.denominator))
    raise TypeError(f"{value!r} is not a number")


def _operators(operation: Operation) -> tuple[Callable[[_Operand, object], _Operand], ...]:
    """A method such as `__sub__`, and its reflection `__rsub__`."""
    return (
        lambda self, other: self.combined(operation, self, other),
        lambda self, other: self.combined(operation, other, self),
    )


@dataclass(frozen=True, eq=False)
class Operand:
    """A scalar or a matrix, as a formula receives it.

    It does arithmetic, but cannot be compared, tested, looked up or converted to a Python number.
    """

    expr: Expr

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = _refusal("branches on a value")
    __bool__ = __hash__ = _refusal("branches on a value")
    __float__ = __int__ = __index__ = __round__ = _refusal("converts a value to a Python number")

    __add__, __radd__ = _operators(operator.add)
    __sub__, __rsub__ = _operators(operator.sub)
    __mul__, __rmul__ = _operators(operator.mul)
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __pow__, __rpow__ = _operators(operator.pow)
    __matmul__, __rmatmul__ = _operators(operator.matmul)

    def __neg__(self) -> Self:
        return replace(self, expr=-self.expr)

    def __pos__(self) -> Self:
        return self

    def __abs__(self) -> Self:
        return replace(self, expr=abs(self.expr))

    @property
    def T(self) -> Self:
        return replace(self, expr=cast("MatrixExpr", self.expr).T)

    @classmethod
    def combined(cls, operation: Operation, left: object, right: object) -> Self:
        """NumPy works entry by entry but for `@`, and SymPy never does. Only where they agree is
        an operation allowed, as when `*` scales by a scalar or a 1×1 matrix.
        """
        sides = exact(left), exact(right)
        is_matrix = [isinstance(side, MatrixExpr) for side in sides]
        is_large = [not is_scalar(side) for side in sides]
        mistakes = {
            operator.matmul: not all(is_large) and "`@` was given a scalar",
            operator.mul: all(is_large) and "`*` was given two matrices",
            operator.truediv: is_matrix[1] and "`/` was given a matrix to divide by",
            operator.pow: any(is_matrix) and "`**` was given a matrix",
        }
        if mistake := mistakes.get(operation):
            raise Failure(mistake)
        return cls(operation(*sides))


def run_formula(function: Callable[..., object], arguments: Sequence[object]) -> Expr:
    """What one of the library's formulas returns for symbolic arguments."""
    if isinstance(function, FunctionType) and _has_branch(function.__code__):
        raise Branching("the formula holds a branch or a comparison")
    with refusing_branches():
        result = function(*map(_handed_over, arguments))
    if not isinstance(result, Operand):
        raise Failure(f"it returned {result!r}, which is no expression")
    return result.expr


def _handed_over(value: object) -> object:
    """A value as it passes between a page, which has expressions, and a formula, which has only
    their wrappers. A function that passes has its arguments and its result handed over in turn.
    """
    match value:
        case Expr():
            return Operand(value)
        case Operand():
            return value.expr
        case list() | tuple():
            return [*map(_handed_over, value)]
        case _ if callable(value):
            return lambda *arguments: _handed_over(value(*map(_handed_over, arguments)))
    return value


def _has_branch(code: CodeType) -> bool:
    """This also finds a test of an argument's type, which no wrapper can notice."""
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    own = any(step.opname.startswith(_BRANCHES) for step in dis.get_instructions(code))
    return own or any(map(_has_branch, inner))
