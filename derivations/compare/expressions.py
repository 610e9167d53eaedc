"""An expression that a user typed. It is parsed, and never run as code."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction

from sympy import Rational, pi

from derivations.compare.tensors import FUNCTIONS, Tensor
from derivations.proof.errors import Branching
from reference.errors import InputError

MAX_LENGTH = 1_000
MAX_POWER = 32
"""Exponents that are nested multiply, and their product may not exceed this."""

_LONG_EXPONENT = re.compile(r"[eE][-+]?[\d_]{4}")
_SPELLINGS = str.maketrans(
    {"^": "**", "−": "-", "·": "*", "×": "*", "²": "**2", "³": "**3", "ᵀ": ".T", "π": "pi"}
)
_OPERATORS: dict[type[ast.operator], Callable[[Tensor, Tensor], object]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.MatMult: operator.matmul,
}


def evaluate(expression: str, arguments: Mapping[str, Tensor]) -> Tensor:
    """The value of arithmetic on the arguments. A decimal such as 0.1 means exactly 1/10."""
    if len(expression) > MAX_LENGTH:
        raise InputError(f"the expression is past the limit of {MAX_LENGTH:,} characters")
    source = " ".join(expression.translate(_SPELLINGS).split())
    try:
        return _ExpressionReader(source, arguments).value(ast.parse(source, mode="eval").body, 1)
    except SyntaxError as error:
        hint = "write each product with *, and check the brackets"
        raise InputError(f"cannot read the expression ({error.msg}); {hint}") from None
    except (RecursionError, MemoryError):
        raise InputError("the expression is nested too deeply") from None


class _ExpressionReader:
    def __init__(self, source: str, arguments: Mapping[str, Tensor]) -> None:
        self._source = source
        self._names = {"pi": Tensor(pi), **arguments}

    def value(self, node: ast.expr, power: int) -> Tensor:
        """`power` is the product of the exponents that this part will be raised to."""
        text = ast.get_source_segment(self._source, node) or ""
        match node:
            case ast.Constant(value=int() | float()) if text[0] in ".0123456789":
                if _LONG_EXPONENT.search(text):
                    raise InputError(f"the number {text} is past the limit of 1e±999")
                return Tensor.of(node.value if isinstance(node.value, int) else Fraction(text))
            case ast.Name(id=name) if name in self._names:
                return self._names[name]
            case ast.Name(id=name):
                raise InputError(f"{name!r} is not one of the names {', '.join(self._names)}")
            case ast.Attribute(value=array, attr="T"):
                return self.value(array, power).T
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                value = self.value(operand, power)
                return -value if isinstance(sign, ast.USub) else value
            case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
                return self._power(base, self.value(exponent, 1), power)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                operands = self.value(left, power), self.value(right, power)
                return Tensor.of(_OPERATORS[type(op)](*operands))
            case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
                if len(args) != (count := 2 if name == "dot" else 1):
                    raise InputError(f"{name} takes {count} argument{'s' * (count > 1)}")
                inner = self._raised(power, 2 if name in ("square", "var") else 1)
                return Tensor.of(FUNCTIONS[name](*(self.value(each, inner) for each in args)))
            case ast.IfExp() | ast.Compare() | ast.BoolOp():
                raise Branching("the formula branches on a value, and an identity has no cases")
        allowed = f"numbers, the arguments, + - * / ** @ .T, and {', '.join(FUNCTIONS)}"
        raise InputError(f"an expression cannot hold {text!r}; it may use {allowed}")

    def _power(self, base: ast.expr, exponent: Tensor, power: int) -> Tensor:
        if not isinstance(number := exponent.expr, Rational):
            raise InputError("an exponent must be a number")
        inner = self._raised(power, max(abs(number.p), number.q))
        return Tensor.of(self.value(base, inner) ** exponent)

    @staticmethod
    def _raised(power: int, further: int) -> int:
        if power * further > MAX_POWER:
            raise InputError(f"the expression's powers are past the limit of {MAX_POWER}")
        return power * further
