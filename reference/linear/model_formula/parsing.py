"""From a formula's text to its target and its list of terms, as R's `terms` gives them.

formulaic expands the operators. It sees a placeholder for each factor, and evaluates nothing.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property, lru_cache, partial, reduce
from importlib import import_module
from typing import TypeAlias

from reference.data.extras import needs
from reference.data.pairing import ForAllRows
from reference.errors import InputError, LimitError
from reference.linear.model_formula.factors import Factor, columns_of
from reference.linear.model_formula.reading import TOKEN, parse_factor
from reference.linear.terms import MAX_DEGREE, MAX_TERMS

MAX_FORMULA_LENGTH = 100_000
"""In characters."""

_MAX_PAIRS = 50 * MAX_TERMS
"""Of terms that one operator multiplies. Many of their products may turn out to be the same."""

_OPERATORS = frozenset(["+", "-", ":", "*", "/", "^", "**", "(", ")"])

_Terms: TypeAlias = Collection[object]
"""formulaic's ordered set of terms."""

_Operator: TypeAlias = Callable[..., _Terms]


@dataclass(frozen=True)
class ModelFormula(ForAllRows):
    """A formula with its operators and its "." expanded. Terms with fewer factors come first.

    It can stand for y in `fit_linear` and `Accumulator.add`, whose X then holds all its columns.
    """

    text: str = field(compare=False)
    target: Factor
    terms: tuple[tuple[Factor, ...], ...]
    intercept: bool
    offsets: tuple[Factor, ...] = ()
    """What is added to the prediction with a coefficient of 1."""
    learned: tuple[tuple[Fraction, ...], ...] = ()
    """What its factors have learned from the training rows, in the order in which they ask."""

    @cached_property
    def factors(self) -> tuple[Factor, ...]:
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def all_factors(self) -> tuple[Factor, ...]:
        return self.target, *self.factors, *self.offsets

    @property
    def degrees(self) -> dict[str, int]:
        """The highest degree of each column that has a polynomial of its own."""
        powers = (factor for factor in self.factors if factor.kind == "powers" and factor.size > 1)
        rising = sorted(powers, key=lambda factor: factor.size)
        return {f.expression: f.size for f in rising if isinstance(f.expression, str)}

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns that a prediction needs."""
        factors = (*self.factors, *self.offsets)
        return tuple(dict.fromkeys(c for f in factors for c in columns_of(f.expression)))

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
    return _parse(text, tuple(columns), frozenset(skip))


def named_columns(text: str) -> dict[str, bool]:
    """The columns that a formula names, and whether it declares each to hold levels.

    >>> named_columns("log(y) ~ C(code) + .")
    {'y': False, 'code': True}
    """
    factors = (piece for piece in _pieces(text) if isinstance(piece, Factor))
    return {name: f.kind == "levels" for f in factors for name in columns_of(f.expression)}


@lru_cache(maxsize=8)  # A bootstrap fits one formula again and again.
def _parse(text: str, columns: tuple[str, ...], skip: frozenset[str]) -> ModelFormula:
    pieces = list(_pieces(text))
    if pieces.count("~") != 1 or pieces.index("~") != 1 or not isinstance(pieces[0], Factor):
        raise InputError(
            'a formula is one target, "~" and the terms, as in "y ~ a + b"; '
            "arithmetic on the target goes inside I(...)"
        )
    target, right = pieces[0], pieces[2:]
    skip |= {*columns_of(target.expression)}
    others = [Factor(f"`{name}`", name) for name in columns if name not in skip]
    groups = [others if piece == "." else [piece] for piece in right]
    listed = list(dict.fromkeys(f for group in groups for f in group if isinstance(f, Factor)))
    for factor in (target, *listed):
        for name in {*columns_of(factor.expression)}.difference(columns):
            near = "".join(f"; it has {other!r}" for other in get_close_matches(name, columns, 1))
            raise InputError(f"the formula uses {name!r}, but the data has no such column{near}")
    placeholder: dict[str | Factor, str] = {f: f"f{index}" for index, f in enumerate(listed)}
    _require_clear_signs(words := [placeholder.get(piece) or str(piece) for piece in right])
    expanded = _expanded(words, [placeholder[f] for f in others if f in placeholder])
    positions = (sorted(int(word[1:]) for word in term) for term in expanded if term != ["1"])
    terms = sorted((tuple(listed[k] for k in term) for term in positions), key=len)
    offsets = tuple(first for first, *more in terms if first.kind == "offset" and not more)
    terms = [term for term in terms if term[1:] or term[0] not in offsets]
    return checked(ModelFormula(text, target, tuple(terms), ["1"] in expanded, offsets))


def checked(formula: ModelFormula) -> ModelFormula:
    """The formula, unless it asks for something senseless."""
    if formula.target.kind != "plain":
        raise InputError(f"the formula's target {formula.target.text} must be one numeric column")
    if formula.target in formula.factors:
        raise InputError(f"the formula has {formula.target.name} on both sides")
    for factor in (factor for factor in formula.factors if factor.kind == "offset"):
        raise InputError(f"the formula's {factor.text} cannot be part of an interaction")
    if not formula.terms and not formula.intercept:
        raise InputError("the formula has no terms and no intercept")
    as_levels = {f.expression: f for f in formula.factors if f.kind == "levels"}
    for factor in formula.all_factors:
        for name in columns_of(factor.expression):
            if as_levels.get(name, factor) != factor:
                raise InputError(
                    f"the formula uses {name!r} both in {as_levels[name].text} and in "
                    f"{factor.text}; write it the same way each time, or copy the column"
                )
    return formula


def _pieces(text: str) -> Iterator[str | Factor]:
    """The factors of a formula, and the operators, dots and numbers between them."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise LimitError(f"the formula is past the limit of {MAX_FORMULA_LENGTH:,} characters")
    tokens = TOKEN.finditer(text)
    for token in tokens:
        if token["name"] and token[0] != ".":
            is_called = text[token.end() :].lstrip().startswith("(")
            last = _closing_bracket(token[0], tokens) if is_called else token
            yield parse_factor(text[token.start() : last.end()])
        elif token["number"] or token[0] in (".", "~", *_OPERATORS):
            yield token[0]
        else:
            raise InputError(
                f"{token[0]} is not supported between a formula's terms. Arithmetic goes inside "
                "I(...), as does a comparison, and a name with spaces or signs in `backquotes`"
            )


def _closing_bracket(function: str, tokens: Iterator[re.Match[str]]) -> re.Match[str]:
    """Take a call's tokens, from its opening bracket to its closing one."""
    depth = 0
    for token in tokens:
        depth += (token[0] == "(") - (token[0] == ")")
        if not depth:
            return token
    raise InputError(f"the formula does not close the bracket after {function}")


def _expanded(words: list[str], others: list[str]) -> list[list[str]]:
    """The terms, as lists of placeholders. The intercept is ["1"], and "." stands for `others`."""
    with needs("formula"):
        parser = import_module("formulaic.parser").DefaultFormulaParser()
    operators = parser.operator_resolver.operator_table
    for (operator,) in (operators[sign] for sign in (":", "*", "/")):
        operator.to_terms = partial(_limited, operator.to_terms)
    for (operator,) in (operators[sign] for sign in ("^", "**")):
        operator.to_terms = partial(_power, operators[":"][0].to_terms)
    context = {"__formulaic_variables_available__": others}
    try:
        terms = parser.get_terms(" ".join(words) or "+", context=context).root
    except import_module("formulaic.errors").FormulaicError:
        raise InputError(
            "the formula's operators or brackets are out of place, or a term is missing. "
            "A name with spaces goes in `backquotes`"
        ) from None
    expanded = [[factor.expr for factor in term.factors] for term in terms]
    _require_few(len(expanded) - (["1"] in expanded), MAX_TERMS)
    return expanded


def _require_clear_signs(words: list[str]) -> None:
    """Refuse what formulaic and R would read in different ways."""
    if re.search(r"[-:*/^] (?:\+ )*-", " ".join(words)):
        raise InputError("the formula has a - straight after another operator; leave one out")
    depth = 0
    for before, word, after in zip(["+", *words], words, [*words[1:], "+"], strict=False):
        depth += (word == "(") - (word == ")")
        is_intercept = word in ("0", "1") and not depth and {before, after} <= {"+", "-"}
        if re.match(r"\.?\d", word) and not is_intercept and before not in ("^", "**"):
            raise InputError(
                "a number is no term of a formula. Write + 1, - 1 or + 0 outside any bracket for "
                "the intercept, and arithmetic inside I(...)"
            )


def _limited(product: _Operator, left: _Terms, right: _Terms, **options: object) -> _Terms:
    """One of formulaic's products, which has no limit of its own."""
    _require_few(len(left) * len(right), _MAX_PAIRS)
    try:
        terms = product(left, right, **options)
    except TypeError:  # as in (a - a) / b
        raise InputError("the formula nests a term within no term") from None
    _require_few(len(terms), MAX_TERMS)
    return terms


def _power(product: _Operator, base: _Terms, exponent: _Terms, **options: object) -> _Terms:
    """(a + b + c)^2 is the terms and their pairs. formulaic's own takes exponential time."""
    if len(base) < 2:
        raise InputError("in a formula ^ crosses several terms; write a power as I(x^2)")
    if (count := "+".join(map(str, exponent))) not in map(str, range(1, MAX_DEGREE + 1)):
        raise InputError(f"in a formula ^ takes a whole number from 1 to {MAX_DEGREE}")
    return reduce(lambda terms, _: product(base, terms, **options), range(1, int(count)), base)


def _require_few(count: int, limit: int) -> None:
    if count > limit:
        raise LimitError(f"the formula expands past the limit of {MAX_TERMS:,} terms")
