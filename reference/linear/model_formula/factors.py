"""The factors of a formula: a column, I(...), log, exp, sqrt, C(...) or a raw polynomial.

Python's parser gives a factor's syntax tree. Only the nodes that are listed here are taken from it.
"""

import ast
import re
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeAlias, TypeGuard

from reference.data.cells import ratio, to_label
from reference.data.columns import Label
from reference.errors import InputError, LimitError
from reference.linear.terms import MAX_DEGREE

MAX_FACTOR_TOKENS = 200
"""Names, numbers and signs in one factor. This also bounds how deeply it can nest."""

TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?(?![\w.]))
      | (?P<name>`[^`]*`|[\w.]+)
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign>\*\*|%\w*%|[<>=!]=|\S)""",
    re.VERBOSE,
)

_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_SIGNS = frozenset(["+", "-", "*", "/", "^", "**", "(", ")", ",", "="])
_TRUTH = {"TRUE": True, "True": True, "T": True, "FALSE": False, "False": False, "F": False}
_BASELINE_WORDS = ("base", "ref", "reference", "baseline")
FUNCTIONS = ("log", "exp", "sqrt")


@dataclass(frozen=True)
class Operation:
    """+, -, *, /, a whole power ^, or one of `FUNCTIONS`, with its operands."""

    name: str
    operands: tuple["Expression", ...]


Expression: TypeAlias = str | Fraction | Operation
"""A column's name, a constant, or an operation on expressions."""


@dataclass(frozen=True)
class Factor:
    """One of the things that a term multiplies. Two spellings of the same factor are equal."""

    text: str = field(compare=False)
    expression: Expression
    kind: Literal["plain", "levels", "poly"] = "plain"
    """"levels" for C(...). A plain column has levels too if it holds text or categories."""
    degree: int = 1
    baseline: tuple[Label, ...] = ()
    """The level that C(...) puts first, in each spelling that the data may have for it."""

    @property
    def is_column(self) -> bool:
        """Whether it is a column itself, alone or in C(...), and so may have levels."""
        return isinstance(self.expression, str) and self.kind != "poly"

    @property
    def name(self) -> str:
        """What the factor is called in a summary. C(region) is called region."""
        return str(self.expression) if self.is_column else self.text

    def power_name(self, power: object) -> str:
        """What one column of a numeric factor is called. Those of poly(x, 2) are x and x^2."""
        if self.kind != "poly":
            return self.name
        if isinstance(self.expression, str):
            return self.expression if power == 1 else f"{self.expression}^{power}"
        return f"{self.text}{power}"


def columns_of(expression: Expression) -> tuple[str, ...]:
    """The columns that an expression uses, in order of first use."""
    if isinstance(expression, Operation):
        return tuple(dict.fromkeys(c for part in expression.operands for c in columns_of(part)))
    return (expression,) if isinstance(expression, str) else ()


def parse_factor(text: str) -> Factor:
    """The factor that the text spells.

    >>> parse_factor("I(age ** 2)") == parse_factor("I(`age`^2)")
    True
    """
    reader = _Reader(text.strip())
    factor = reader.factor(reader.tree())
    if not columns_of(factor.expression):
        raise InputError(f"in the formula, {factor.text} uses no column")
    return factor


class _Reader:
    """Python sees a placeholder for each name and constant, so it can misread none of them."""

    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, list(TOKEN.finditer(text))

    def tree(self) -> ast.expr:
        if len(self.tokens) > MAX_FACTOR_TOKENS:
            raise LimitError(
                f"a factor of the formula is past the limit of {MAX_FACTOR_TOKENS} names and signs"
            )
        for token in self.tokens:
            if token["sign"] and token[0] not in _SIGNS:
                raise self._refusal(f"{token[0]} is not supported")
        words = (t["sign"] or f"_{index}" for index, t in enumerate(self.tokens))
        with suppress(SyntaxError):
            return ast.parse(" ".join(words).replace("^", "**"), mode="eval").body
        raise self._refusal("the brackets, commas or operators are out of place")

    def factor(self, node: ast.expr) -> Factor:
        if self._calls(node, "C"):
            return self._levels(node)
        if self._calls(node, "poly"):
            return self._polynomial(node)
        return Factor(self.text, self._expression(node))

    def _levels(self, call: ast.Call) -> Factor:
        given = [*call.args[1:], *(keyword.value for keyword in call.keywords)]
        known = all(self._word(keyword.arg) in _BASELINE_WORDS for keyword in call.keywords)
        column = self._expression(call.args[0]) if call.args else None
        if not isinstance(column, str) or len(given) > 1 or not known:
            raise self._refusal("C takes a column and perhaps a baseline, as in C(region, 'west')")
        baseline = self._baseline(given[0]) if given else ()
        return Factor(self.text, column, "levels", baseline=baseline)

    def _baseline(self, node: ast.expr) -> tuple[Label, ...]:
        if self._calls(node, "Treatment") and len(node.args) + len(node.keywords) == 1:
            node = node.args[0] if node.args else node.keywords[0].value  # statsmodels' spelling
        if isinstance(node, ast.Name) and (quoted := self._token(node.id)["text"]):
            return (quoted[1:-1],)
        if isinstance(node, ast.Name) and self._word(node.id) in _TRUTH:
            truth = _TRUTH[self._word(node.id)]
            return truth, str(truth), str(truth).upper()
        if not isinstance(number := self._expression(node), Fraction):
            raise self._refusal("the baseline must be a number or a level in quotes")
        typed = self._word(node.id) if isinstance(node, ast.Name) else str(to_label(number))
        return to_label(number), typed  # A file's levels 1.1 and 1.10 are text.

    def _polynomial(self, call: ast.Call) -> Factor:
        given = dict(zip(("x", "degree"), call.args, strict=False))
        given |= {self._word(keyword.arg): keyword.value for keyword in call.keywords}
        raw = given.get("raw")
        is_raw = isinstance(raw, ast.Name) and _TRUTH.get(self._word(raw.id))
        if not is_raw or {*given} != {"x", "degree", "raw"} or len(call.args + call.keywords) != 3:
            raise self._refusal("only raw polynomials are supported, as in poly(x, 3, raw=TRUE)")
        degree = self._whole(given["degree"], least=1)
        return Factor(self.text, self._expression(given["x"]), "poly", degree)

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name(placeholder) if self._token(placeholder)["name"]:
                return self._word(placeholder).strip("`")
            case ast.Name(placeholder) if self._token(placeholder)["number"]:
                return Fraction(*ratio(Decimal(self._word(placeholder)), "a number of the formula"))
            case ast.Name(placeholder):
                raise self._refusal("text is no number; a column's name goes in `backquotes`")
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._expression(operand)
            case ast.UnaryOp(ast.USub(), operand):
                value = self._expression(operand)
                return (
                    -value if isinstance(value, Fraction) else Operation("-", (Fraction(), value))
                )
            case ast.BinOp(base, ast.Pow(), exponent):
                power = Fraction(self._whole(exponent, least=-MAX_DEGREE))
                return Operation("^", (self._expression(base), power))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                operands = self._expression(left), self._expression(right)
                return Operation(_OPERATORS[type(sign)], operands)
            case ast.Call(ast.Name(placeholder)):
                return self._function(self._word(placeholder), node)
        raise self._refusal("the brackets, commas or operators are out of place")

    def _function(self, name: str, call: ast.Call) -> Expression:
        if name in ("C", "poly"):
            raise self._refusal(f"{name} cannot stand inside another function")
        if name not in ("I", *FUNCTIONS):
            raise self._refusal(
                f"the function {name} is not supported; there are I, C, poly, log, exp and sqrt"
            )
        if len(call.args) != 1 or call.keywords:
            raise self._refusal(f"{name} takes one argument")
        argument = self._expression(call.args[0])
        return argument if name == "I" else Operation(name, (argument,))

    def _whole(self, node: ast.expr, least: int) -> int:
        value = self._expression(node)
        if not isinstance(value, Fraction) or value % 1 or not least <= value <= MAX_DEGREE:
            raise self._refusal(
                f"a power must be a whole number from {least} to {MAX_DEGREE}; for other powers "
                "use sqrt(x) or exp(p * log(x))"
            )
        return int(value)

    def _calls(self, node: ast.expr, name: str) -> TypeGuard[ast.Call]:
        function = node.func if isinstance(node, ast.Call) else None
        return isinstance(function, ast.Name) and self._word(function.id) == name

    def _token(self, placeholder: str) -> re.Match[str]:
        return self.tokens[int(placeholder[1:])]

    def _word(self, placeholder: str | None) -> str:
        return "**" if placeholder is None else self._token(placeholder)[0]

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"in the formula's {self.text}, {cause}")
