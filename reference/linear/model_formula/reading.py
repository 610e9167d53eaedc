"""From the text of one factor, such as I(x^2) or bs(age, df=5), to the factor.

Python's parser gives its syntax tree. Only the nodes that are listed here are taken from it.
"""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from reference.data.cells import ratio, to_label
from reference.data.columns import Label
from reference.errors import InputError, LimitError
from reference.linear.model_formula.factors import (
    FUNCTIONS,
    Basis,
    Expression,
    Factor,
    Operation,
    columns_of,
)
from reference.linear.terms import MAX_DEGREE

MAX_FACTOR_TOKENS = 200
"""Names, numbers and signs in one factor. This also bounds how deeply it can nest."""

MAX_ORTHOGONAL_DEGREE, MAX_SPLINE_DEGREE, MAX_BASIS_SIZE = 20, 7, 100
"""The exact coefficients of larger bases take more than some seconds."""

TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?(?![\w.]))
      | (?P<name>`[^`]*`|(?:splines::|stats::)?[\w.]+)
      | (?P<text>"[^"]*"|'[^']*')
      | (?P<sign>\*\*|%\w*%|[<>=!]=|\S)""",
    re.VERBOSE,
)

_IN_PYTHON = {"^": "**", "&": "and", "|": "or", "!": "not"}
"""These give R's order of operations. With the brackets that NumPy needs, its order is the same."""

_SIGNS = frozenset([*"+-*/()[],=<>", "**", "<=", ">=", "==", "!=", *_IN_PYTHON])
_OPERATORS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.And: "&",
    ast.Or: "|",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
}
_TRUTH = {"TRUE": True, "True": True, "T": True, "FALSE": False, "False": False, "F": False}
_SYNONYMS = {
    **dict.fromkeys(["factor", "as.factor", "relevel"], "C"),
    **dict.fromkeys(["base", "reference", "baseline"], "ref"),
    **dict.fromkeys(["absolute", "fabs"], "abs"),
    "include_intercept": "intercept",
}
_PARAMETERS = {
    **dict.fromkeys(["I", "Q", "offset", "abs", "square", "center", *FUNCTIONS], ("x",)),
    "log": ("x", "base"),
    "power": ("x", "exponent"),
    "scale": ("x", "center", "scale"),
    "C": ("x", "ref"),
    "poly": ("x", "degree", "raw"),
    "bs": (
        "x",
        "df",
        "knots",
        "degree",
        "intercept",
        "Boundary.knots",
        "lower_bound",
        "upper_bound",
    ),
    "ns": ("x", "df", "knots", "intercept", "Boundary.knots"),
}
"""Every function that a formula may call, and its parameters in R's order."""

_OUT_OF_PLACE = "the brackets, commas or operators are out of place"


def parse_factor(text: str) -> Factor:
    """The factor that the text spells.

    >>> parse_factor("np.power(age, 2)") == parse_factor("I(`age`^2)")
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
            return ast.parse(" ".join(_IN_PYTHON.get(w, w) for w in words), mode="eval").body
        raise self._refusal(_OUT_OF_PLACE)

    def factor(self, node: ast.expr) -> Factor:
        name, given = self._call(node)
        if name not in ("C", "offset", "poly", "bs", "ns"):
            return Factor(self.text, self._expression(node))
        if name == "C":
            return self._levels(given)
        x = self._expression(given["x"])
        if name == "offset":
            return Factor(self.text, x, "offset")
        if self._flag(given.get("raw"), False):
            return Factor(self.text, x, "powers", self._whole(given.get("degree"), 1, MAX_DEGREE))
        basis = self._basis(name, x, given)
        return Factor(self.text, basis, "basis", basis.size)

    def _levels(self, given: Mapping[str, ast.expr]) -> Factor:
        inner = self.factor(given["x"])  # which may be C(...) too, as in relevel(factor(x), "b")
        if inner.is_column:
            baseline = self._baseline(given["ref"]) if "ref" in given else inner.baseline
            return replace(inner, kind="levels", baseline=baseline)
        if not inner.is_condition or "ref" in given:
            raise self._refusal("C takes a column and perhaps a baseline, as in C(region, 'west')")
        return inner

    def _baseline(self, node: ast.expr) -> tuple[Label, ...]:
        match node:
            case ast.Call(f, [level], []) | ast.Call(f, [], [ast.keyword(_, level)]) if (
                self._word(f) == "Treatment"  # statsmodels' spelling
            ):
                node = level
        if (quoted := self._quoted(node)) is not None:
            is_numeral = re.fullmatch(
                r"-?\d{1,99}(\.\d{1,99})?", quoted
            )  # R's levels are all text.
            return (quoted, to_label(Fraction(quoted))) if is_numeral else (quoted,)
        if (truth := _TRUTH.get(self._word(node))) is not None:
            return truth, str(truth), str(truth).upper()
        label = to_label(self._number(node, "the baseline must be a number or a level in quotes"))
        return label, self._word(node) or str(label)  # A file's levels 1.1 and 1.10 are text.

    def _basis(self, name: str, x: Expression, given: Mapping[str, ast.expr]) -> Basis:
        if name == "poly":
            return Basis(
                name, (x,), degree=self._whole(given.get("degree"), 1, MAX_ORTHOGONAL_DEGREE)
            )
        degree = self._whole(given["degree"], 1, MAX_SPLINE_DEGREE) if "degree" in given else 3
        knots, intercept = self._list(given.get("knots")), self._flag(given.get("intercept"), False)
        ends = self._list(given.get("Boundary.knots")) or [
            self._number(given[end], "a bound must be a number") if end in given else None
            for end in ("lower_bound", "upper_bound")
        ]
        if len(ends) != 2:
            raise self._refusal("Boundary.knots takes two numbers, as in c(0, 100)")
        basis = Basis(name, (x,), "", degree, len(knots), intercept, knots, *ends)
        if "df" not in given or knots:
            return basis
        df = self._whole(given["df"], basis.size, MAX_BASIS_SIZE, "df")
        return replace(basis, n_knots=df - basis.size)

    def _expression(self, node: ast.expr) -> Expression:
        match node:
            case ast.Name() if self._quoted(node) is not None:
                raise self._refusal("text is no number; a column's name goes in `backquotes`")
            case ast.Name(placeholder) if self._token(placeholder)["number"]:
                return Fraction(*ratio(Decimal(self._word(node)), "a number of the formula"))
            case ast.Name():
                return self._word(node).strip("`")
            case ast.UnaryOp(ast.UAdd(), operand):
                return self._expression(operand)
            case ast.UnaryOp(sign, operand):
                value = self._expression(operand)
                if isinstance(sign, ast.Not):
                    return Operation("==", (Fraction(), value))
                return (
                    -value if isinstance(value, Fraction) else Operation("-", (Fraction(), value))
                )
            case ast.BinOp(base, ast.Pow(), exponent):
                return self._power(base, exponent)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                operands = self._expression(left), self._expression(right)
                return Operation(_OPERATORS[type(operator)], operands)
            case ast.BoolOp(connective, parts):
                return Operation(_OPERATORS[type(connective)], (*map(self._expression, parts),))
            case ast.Compare(left, [relation], [right]):
                return self._comparison(left, _OPERATORS[type(relation)], right)
            case ast.Compare():
                raise self._refusal("comparisons cannot be chained; write a < x & x < b")
            case ast.Call():
                return self._function(*self._call(node))
        raise self._refusal(_OUT_OF_PLACE)

    def _comparison(self, left: ast.expr, sign: str, right: ast.expr) -> Expression:
        if sign in ("==", "!=") and self._quoted(left) is not None:
            left, right = right, left
        value, level = self._expression(left), self._quoted(right)
        if level is not None and sign in ("==", "!=") and isinstance(value, str):
            found = Operation("is", (value,), level)
            return found if sign == "==" else Operation("==", (Fraction(), found))
        if len(word := self._word(right)) > 1 and word in _TRUTH:  # T and F may be columns.
            return Operation(sign, (value, Fraction(_TRUTH[word])))
        return Operation(sign, (value, self._expression(right)))

    def _function(self, name: str, given: Mapping[str, ast.expr]) -> Expression:
        if name == "Q" and (column := self._quoted(given["x"])):
            return column
        if name in ("power", "square"):
            return self._power(given["x"], given.get("exponent"))
        if "base" in given:
            name = f"log{self._expression(given['base'])}"
        if name == "scale" and not self._flag(given.get("scale"), True):
            name = "center"
        if name not in ("I", "abs", "center", "scale", *FUNCTIONS):
            cause = f"{name} cannot stand inside another function"
            raise self._refusal("the base must be 2 or 10" if "base" in given else cause)
        if not self._flag(given.get("center"), True):
            raise self._refusal("center=FALSE is not supported")
        argument = self._expression(given["x"])
        kind = Basis if name in ("center", "scale") else Operation
        return argument if name == "I" else kind(name, (argument,))

    def _call(self, node: ast.expr) -> tuple[str, dict[str, ast.expr]]:
        """The function that is called, if any, and its arguments by their parameters' names."""
        if not isinstance(node, ast.Call):
            return "", {}
        name = re.sub(r"^(np\.|numpy\.|\w+::)", "", typed := self._word(node.func))
        if (parameters := _PARAMETERS.get(name := _SYNONYMS.get(name, name))) is None:
            offered = ", ".join(sorted([*_PARAMETERS, "factor", "relevel"], key=str.lower))
            raise self._refusal(f"the function {typed} is not supported; there are {offered}")
        given = dict(zip(parameters, node.args, strict=False))
        for keyword in node.keywords:
            word = self._token(keyword.arg)[0] if keyword.arg else "**"
            given[word if word in parameters else _SYNONYMS.get(word, word)] = keyword.value
        if "x" not in given or len(given.keys() & parameters) < len(node.args + node.keywords):
            raise self._refusal(f"{typed} takes only {', '.join(parameters)}")
        if typed.startswith(("np.", "numpy.")) and (name == "power") != (len(given) == 2):
            raise self._refusal(f"{typed} takes {'two arguments' if name == 'power' else 'one'}")
        return name, given

    def _power(self, base: ast.expr, exponent: ast.expr | None) -> Expression:
        if exponent and self._expression(exponent) == Fraction(1, 2):
            return Operation("sqrt", (self._expression(base),))
        advice = "; for other powers but 0.5 use exp(p * log(x))"
        power = self._whole(exponent, -MAX_DEGREE, MAX_DEGREE, "a power", advice) if exponent else 2
        return Operation("^", (self._expression(base), Fraction(power)))

    def _whole(
        self, node: ast.expr | None, least: int, most: int, name: str = "the degree", more: str = ""
    ) -> int:
        cause = f"{name} must be a whole number from {least} to {most}{more}"
        value = self._number(node, cause) if node else least
        if value % 1 or not least <= value <= most:
            raise self._refusal(cause)
        return int(value)

    def _number(self, node: ast.expr, otherwise: str) -> Fraction:
        if not isinstance(value := self._expression(node), Fraction):
            raise self._refusal(otherwise)
        return value

    def _list(self, node: ast.expr | None) -> tuple[Fraction, ...]:
        """The numbers of c(1, 2), [1, 2] or (1, 2), or a single one, in rising order."""
        items = [node] if node else []
        if isinstance(node, ast.List | ast.Tuple):
            items = node.elts
        elif isinstance(node, ast.Call) and self._word(node.func) == "c" and not node.keywords:
            items = node.args
        return tuple(sorted(self._number(item, "knots must be numbers") for item in items))

    def _flag(self, node: ast.expr | None, default: bool) -> bool:
        if node and self._word(node) not in _TRUTH:
            raise self._refusal("an option that is on or off takes TRUE or FALSE")
        return _TRUTH[self._word(node)] if node else default

    def _quoted(self, node: ast.expr) -> str | None:
        return word[1:-1] if (word := self._word(node)).startswith(("'", '"')) else None

    def _word(self, node: ast.expr) -> str:
        """A name, number or text as it was typed. Any other node gives nothing."""
        return self._token(node.id)[0] if isinstance(node, ast.Name) else ""

    def _token(self, placeholder: str) -> re.Match[str]:
        return self.tokens[int(placeholder[1:])]

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"in the formula's {self.text}, {cause}")
