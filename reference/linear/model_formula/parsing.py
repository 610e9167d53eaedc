"""From a formula's text to its target and its list of terms, as R's `terms` gives them.

formulaic parses the operators. It sees a placeholder for each factor, and evaluates nothing.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib import import_module
from typing import Protocol, TypeAlias

from reference.data.extras import needs
from reference.data.pairing import ForAllRows
from reference.errors import InputError, LimitError
from reference.linear.model_formula.factors import TOKEN, Factor, columns_of, parse_factor
from reference.linear.terms import MAX_DEGREE, MAX_TERMS

MAX_FORMULA_LENGTH = 100_000
"""In characters."""

_MAX_PAIRS = 50 * MAX_TERMS
"""Of terms that one operator multiplies. Many of their products may turn out to be the same."""

_OPERATORS = frozenset(["+", "-", ":", "*", "^", "**", "(", ")"])

_Terms: TypeAlias = dict[frozenset[Factor], None]
"""A set of terms that keeps their order. A term is a set of factors."""


class _Node(Protocol):
    """One of formulaic's operators, which has `args`, or one of its tokens, which has `token`."""

    args: Sequence["_Node"]
    token: str


@dataclass(frozen=True)
class ModelFormula(ForAllRows):
    """A formula with its operators and its "." expanded. Terms with fewer factors come first.

    It can stand for y in `fit_linear` and `Accumulator.add`, whose X then holds all its columns.
    """

    text: str = field(compare=False)
    target: Factor
    terms: tuple[tuple[Factor, ...], ...]
    intercept: bool

    @property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def degrees(self) -> dict[str, int]:
        """The highest degree of each column that has a polynomial of its own."""
        rising = sorted(self.factors, key=lambda factor: factor.degree)
        return {
            f.expression: f.degree for f in rising if f.degree > 1 and isinstance(f.expression, str)
        }

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        return tuple(dict.fromkeys(c for f in self.factors for c in columns_of(f.expression)))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a fit needs: the predictors, and then those of the target."""
        return tuple(dict.fromkeys([*self.predictors, *columns_of(self.target.expression)]))


def parse_formula(text: str, columns: Iterable[str], skip: Collection[str] = ()) -> ModelFormula:
    """The formula, for a table with these columns. "." is all but the target's and `skip`.

    >>> formula = parse_formula("log(y) ~ a * b + . - c", ["a", "b", "c", "d", "y"])
    >>> [":".join(factor.name for factor in term) for term in formula.terms]
    ['a', 'b', 'd', 'a:b']
    """
    if not isinstance(text, str):
        raise InputError(f'a formula must be text such as "y ~ x", not a {type(text).__name__}')
    if len(text) > MAX_FORMULA_LENGTH:
        raise LimitError(f"the formula is past the limit of {MAX_FORMULA_LENGTH:,} characters")
    try:
        return _parse(text, tuple(columns), frozenset(skip))
    except RecursionError:
        raise InputError("the formula nests too deeply") from None


@lru_cache(maxsize=8)  # every chunk of a fit asks for the same formula
def _parse(text: str, columns: tuple[str, ...], skip: frozenset[str]) -> ModelFormula:
    pieces = list(_pieces(text))
    if pieces.count("~") != 1 or pieces.index("~") != 1 or not isinstance(pieces[0], Factor):
        raise InputError(
            'a formula is one target, "~" and the terms, as in "y ~ a + b"; '
            "arithmetic on the target goes inside I(...)"
        )
    target, _, *right = pieces
    assert isinstance(target, Factor)
    skip |= {*columns_of(target.expression)}
    others = [Factor(f"`{name}`", name) for name in columns if name not in skip]
    groups = [others if piece == "." else [piece] for piece in right]
    listed = list(dict.fromkeys(f for group in groups for f in group if isinstance(f, Factor)))
    for factor in (target, *listed):
        for name in {*columns_of(factor.expression)}.difference(columns):
            raise InputError(f"the formula uses {name!r}, but the data has no such column")
    terms, intercept = _Expansion(groups).sum(_syntax_tree(right), outermost=True)
    position = {factor: index for index, factor in enumerate(listed)}
    ordered = (tuple(listed[k] for k in sorted(map(position.__getitem__, t))) for t in terms)
    return checked(ModelFormula(text, target, tuple(sorted(ordered, key=len)), intercept))


def checked(formula: ModelFormula) -> ModelFormula:
    """The formula, unless it asks for something senseless."""
    if formula.target.kind != "plain":
        raise InputError(f"the formula's target {formula.target.text} must be one numeric column")
    if formula.target in formula.factors:
        raise InputError(f"the formula has {formula.target.name} on both sides")
    if not formula.terms and not formula.intercept:
        raise InputError("the formula has no terms and no intercept")
    as_levels = {f.expression: f for f in formula.factors if f.kind == "levels"}
    for factor in (formula.target, *formula.factors):
        for name in columns_of(factor.expression):
            if as_levels.get(name, factor) != factor:
                raise InputError(
                    f"the formula uses {name!r} both in {as_levels[name].text} and in "
                    f"{factor.text}; write it the same way each time, or copy the column"
                )
    return formula


def _pieces(text: str) -> Iterator[str | Factor]:
    """The factors of a formula, and the operators, dots and numbers between them."""
    tokens = list(TOKEN.finditer(text))
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if token["name"] and token[0] != ".":
            index = _end_of_call(tokens, index)
            yield parse_factor(text[token.start() : tokens[index].end()])
        elif token["number"] or token[0] in (".", "~", *_OPERATORS):
            yield token[0]
        else:
            raise InputError(
                f"{token[0]} is not supported between a formula's terms. Arithmetic goes inside "
                "I(...), and a name with spaces or signs in `backquotes`"
            )
        index += 1


def _end_of_call(tokens: list[re.Match[str]], start: int) -> int:
    """The bracket that closes the call of the name at `start`, or `start` if it is not called."""
    depth = 0
    for index in range(start + 1, len(tokens)):
        depth += (tokens[index][0] == "(") - (tokens[index][0] == ")")
        if depth <= 0:
            return index if index > start + 1 else start
    if depth:
        raise InputError(f"the formula does not close the bracket after {tokens[start][0]}")
    return start


def _syntax_tree(pieces: list[str | Factor]) -> _Node:
    with needs("formula"):
        parser = import_module("formulaic.parser").DefaultFormulaParser(include_intercept=False)
    words = (f"f{k}" if isinstance(x, Factor) or x == "." else x for k, x in enumerate(pieces))
    try:
        tree: _Node | None = parser.get_ast(" ".join(words))
    except import_module("formulaic.errors").FormulaicError:
        tree = None
    if tree is None:
        raise InputError(
            "the formula's operators or brackets are out of place, or a term is missing. "
            "A name with spaces goes in `backquotes`"
        )
    return tree


class _Expansion:
    """The algebra of terms: + is union, - is difference, and : multiplies each with each."""

    def __init__(self, groups: list[list[Factor] | list[str | Factor]]) -> None:
        self.groups = groups

    def sum(self, node: _Node, outermost: bool = False) -> tuple[_Terms, bool]:
        """The terms of a sum, and whether it leaves the intercept in."""
        summands = []
        while _symbol(node) in ("+", "-") and len(node.args) == 2:
            summands.append((_symbol(node), node.args[1]))
            node = node.args[0]
        summands.append(
            (_symbol(node), node.args[0]) if _symbol(node) in ("+", "-") else ("+", node)
        )
        terms: _Terms = {}
        intercept = True
        for sign, summand in reversed(summands):
            if outermost and getattr(summand, "token", None) == "1":  # formulaic writes 0 as -1
                intercept = sign == "+"
            elif sign == "+":
                terms |= self.terms(summand)
            else:
                for term in self.terms(summand):
                    terms.pop(term, None)
            _require_few(len(terms), MAX_TERMS)
        return terms, intercept

    def terms(self, node: _Node) -> _Terms:
        symbol = _symbol(node)
        if symbol in ("+", "-"):
            return self.sum(node)[0]
        if symbol in (":", "*"):
            left, right = map(self.terms, node.args)
            return (
                _products(left, right) if symbol == ":" else left | right | _products(left, right)
            )
        if symbol in ("^", "**"):
            return self._power(self.terms(node.args[0]), getattr(node.args[1], "token", ""))
        if not node.token.startswith("f"):
            raise InputError(
                "a number is no term of a formula. Write + 1, - 1 or + 0 outside any bracket for "
                "the intercept, and arithmetic inside I(...)"
            )
        group = self.groups[int(node.token[1:])]
        return {frozenset([factor]): None for factor in group if isinstance(factor, Factor)}

    def _power(self, base: _Terms, exponent: str) -> _Terms:
        """(a + b + c)^2 is the terms and their interactions in pairs."""
        if len(base) < 2:
            raise InputError("in a formula ^ crosses several terms; write a power as I(x^2)")
        if exponent not in map(str, range(1, MAX_DEGREE + 1)):
            raise InputError(f"in a formula ^ takes a whole number from 1 to {MAX_DEGREE}")
        terms = base
        for _ in range(1, int(exponent)):
            terms = _products(base, terms)
        return terms


def _symbol(node: _Node) -> str | None:
    return str(node.operator.symbol) if hasattr(node, "operator") else None


def _products(left: _Terms, right: _Terms) -> _Terms:
    _require_few(len(left) * len(right), _MAX_PAIRS)
    products = {first | second: None for first in left for second in right}
    _require_few(len(products), MAX_TERMS)
    return products


def _require_few(count: int, limit: int) -> None:
    if count > limit:
        raise LimitError(f"the formula expands past the limit of {MAX_TERMS:,} terms")
