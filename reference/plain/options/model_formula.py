"""The design matrix of a formula such as "y ~ x * group", by R's rules, in `Fraction`s.

A formula is a list of terms, and a term is a tuple of factors. A factor is a numeric column, or a
column of levels. The matrix goes to `least_squares`. An offset is no column: it is taken from the
target, and added to each prediction. `bases` has the polynomials and splines.

>>> data = {"x": [1, 2, 3], "group": Categorical(["a", "b", "b"], order=["a", "b"])}
>>> matrix = design_matrix(crossed([("x",)], [("group",)]), data)
>>> {name: [int(cell) for cell in column] for name, column in matrix.items()}
{'x': [1, 2, 3], 'group[b]': [0, 1, 1], 'x:group[b]': [0, 2, 3]}
"""

import decimal
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from reference.plain.options.input_rounding import Number

Term: TypeAlias = tuple[str, ...]
Columns: TypeAlias = dict[str, list[Fraction]]


@dataclass(frozen=True)
class Categorical:
    """A label for each row, and the levels in order. The first level is the baseline."""

    labels: Sequence[Hashable]
    order: Sequence[Hashable]


def interactions(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    """left:right, which joins each term on the left with each on the right."""
    return [tuple(dict.fromkeys(first + second)) for first in left for second in right]


def crossed(left: Sequence[Term], right: Sequence[Term]) -> list[Term]:
    """left * right, which is left + right + left:right."""
    return [*left, *right, *interactions(left, right)]


def nested(outer: Sequence[Term], inner: Sequence[Term]) -> list[Term]:
    """outer / inner, which is outer and then each inner term within all the outer factors."""
    return [*outer, *interactions([sum(outer, ())], inner)]


def design_matrix(
    terms: Sequence[Term],
    data: Mapping[str, Sequence[Number] | Categorical],
    intercept: bool = True,
) -> Columns:
    """The columns of the terms by name, without the intercept's own.

    Terms with fewer factors come first, and a repeated term counts once.

    The indicators of all the levels add up to 1. So within a term they add up to the rest of that
    term. If the model has that rest already, the baseline's indicator is left out. R takes this to
    be so when the rest lies within an earlier term, or is empty. With no intercept, the first
    factor that has levels keeps them all, so that its indicators can supply the constant.
    """
    matrix: Columns = {}
    earlier: list[set[str]] = []
    may_drop = intercept
    for term in sorted(terms, key=len):
        if set(term) in earlier:
            continue
        factors = []
        for name in term:
            values = data[name]
            if not isinstance(values, Categorical):
                factors.append({name: [Fraction(value) for value in values]})
                continue
            levels, rest = values.order, set(term) - {name}
            if may_drop and (not rest or any(rest <= other for other in earlier)):
                levels = levels[1:]
            may_drop = True
            factors.append({f"{name}[{level}]": indicator(values, level) for level in levels})
        matrix |= products(factors)
        earlier.append(set(term))
    return matrix


def indicator(values: Categorical, level: Hashable) -> list[Fraction]:
    """1 in the rows that have the level, and 0 in the others."""
    return [Fraction(label == level) for label in values.labels]


def products(factors: Sequence[Columns]) -> Columns:
    """Every product of one column from each factor. The first factor varies fastest."""
    result = factors[0]
    for factor in factors[1:]:
        result = {
            f"{left_name}:{right_name}": [a * b for a, b in zip(left, right, strict=True)]
            for right_name, right in factor.items()
            for left_name, left in result.items()
        }
    return result


def function_value(name: Literal["log", "log10", "exp", "sqrt"], x: Number) -> float:
    """The float nearest to a function's value at x. The model is fitted to that float.

    Each function rises with x. So decimals just below and above x give values just below and above
    the true one, and more digits are taken until both round to the same float.

    >>> function_value("log", 2), function_value("sqrt", Fraction(1, 100))
    (0.6931471805599453, 0.1)
    """
    numerator, denominator = x.as_integer_ratio()
    digits = 40
    while True:
        ends: list[float] = []
        for rounding in (decimal.ROUND_FLOOR, decimal.ROUND_CEILING):
            context = decimal.Context(digits, rounding)
            function = getattr(context, "ln" if name == "log" else name)
            value = function(context.divide(numerator, denominator))
            if context.flags[decimal.Inexact]:  # these functions round to nearest in any context
                outward = context.next_minus if not ends else context.next_plus
                value = outward(value)
            ends.append(float(value))
        if ends[0] == ends[1]:
            return ends[0] + 0.0
        digits *= 2
