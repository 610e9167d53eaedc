"""An expression that a user typed. It is parsed, and never run as code."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import partial

from sympy import Rational, pi

from derivations.compare.tensors import FUNCTIONS, Tensor
from reference.errors import InputError

MAX_LENGTH = 1_000
MAX_POWER = 32
"""Exponents that are nested multiply, and their product may not exceed this."""

_LONG_EXPONENT = re.compile(r"[eE][-+]?[\d_]{4}")
_SPELLINGS = str.maketrans(
    {"^": "**", "−": "-", "·": "*", "×": "*", "²": "**2", "³": "**3", "ᵀ": ".T", "π": "pi"}
)
_OPERATORS: dict[type[ast.AST], Callable[..., Tensor]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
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
    names = {"pi": Tensor(pi), **arguments}
    try:
        return _value(ast.parse(source, mode="eval").body, source, names)
    except InputError:
        raise
    except SyntaxError as error:
        hint = "write each product with *, and check the brackets"
        raise InputError(f"cannot read the expression ({error.msg}); {hint}") from None
    except (RecursionError, MemoryError):
        raise InputError("the expression is nested too deeply") from None
    except Exception as error:
        raise InputError(f"cannot evaluate the expression: {error}") from None


def _value(node: ast.expr, source: str, names: Mapping[str, Tensor], power: int = 1) -> Tensor:
    """`power` is the product of the exponents that this part will be raised to."""
    if power > MAX_POWER:
        raise InputError(f"the expression's powers are past the limit of {MAX_POWER}")
    text = ast.get_source_segment(source, node) or ""
    value = partial(_value, source=source, names=names, power=power)
    match node:
        case ast.Constant(value=int() | float()) if text[0] in ".0123456789":
            if _LONG_EXPONENT.search(text):
                raise InputError(f"the number {text} is past the limit of 1e±999")
            return Tensor.of(node.value if isinstance(node.value, int) else Fraction(text))
        case ast.Name(id=name) if name in names:
            return names[name]
        case ast.Name(id=name):
            raise InputError(f"{name!r} is not one of the names {', '.join(names)}")
        case ast.Attribute(value=array, attr="T"):
            return value(array).transpose()
        case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](value(operand))
        case ast.BinOp(left=base, op=ast.Pow(), right=exponent):
            raised_to = value(exponent, power=1)  # It keeps the shape and domain of what cancelled.
            if not isinstance(number := raised_to.expr, Rational):
                raise InputError("an exponent must be a number")
            return value(base, power=power * max(abs(number.p), number.q)) ** raised_to
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](value(left), value(right))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in FUNCTIONS:
            if len(args) != (count := 2 if name == "dot" else 1):
                raise InputError(f"{name} takes {count} argument{'s' * (count > 1)}")
            inner = 2 * power if name in ("square", "var") else power
            return FUNCTIONS[name](*(value(each, power=inner) for each in args))
        case ast.IfExp() | ast.Compare() | ast.BoolOp():
            raise InputError("the formula branches on a value, and an identity has no cases")
    allowed = f"numbers, the arguments, + - * / ** @ .T, and {', '.join(FUNCTIONS)}"
    raise InputError(f"an expression cannot hold {text!r}; it may use {allowed}")
