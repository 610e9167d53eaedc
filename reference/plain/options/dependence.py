"""Which columns depend on the others, exactly or but for the rounding of the input.

Regress a column on some independent ones. The residual is Xv, where v holds 1 for the column itself
and minus its coefficient for each of the others. The column is dependent if ‖Xv‖ is zero, or no
more than the rounding of the columns in Xv could explain.

The data cannot tell the slopes apart along such a v, so the fit requires v·β = 0, with the
intercept left out. If Xv is exactly zero, that just picks the slopes of least norm.

Everything here comes from the Gram matrix G = XᵀWX, since ‖Xv‖² = vᵀGv. Its row and column 0
belong to a column of ones, whether or not the model has an intercept.
"""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from reference.formulas.least_squares import centred_product
from reference.plain.matrices import Matrix
from reference.plain.options.input_rounding import (
    LENGTH_SHARE,
    PIVOT_SHARE,
    SPREAD_SHARE,
    InputRounding,
)

Combination: TypeAlias = dict[int, Fraction]
"""A coefficient for each of some columns."""


class RelativeError(NamedTuple):
    """The squares of a relative error: the one that is known, and the most that it may be."""

    known: Fraction
    guessed: Fraction


ColumnErrors: TypeAlias = Mapping[Hashable, RelativeError]
"""A column of the design matrix, as its error from each rounded variable that it is computed from.

A power has one such variable, and an interaction several. A formula's log, exp or sqrt is rounded
too, and so counts as one more. An indicator has none.
"""


def error_of(rounding: InputRounding, mean_square: Fraction, power: int = 1) -> RelativeError:
    """The error of a variable's power, which is that many times the variable's own."""
    known, guessed = rounding.errors(mean_square)
    return RelativeError(power**2 * known, power**2 * guessed)


def dependences(
    gram: Matrix, terms: Sequence[ColumnErrors], order: Sequence[int]
) -> tuple[dict[int, Combination], list[int]]:
    """The v of each dependent column, and the columns whose Xv is not exactly zero.

    `order` has the indicators first. Rounding counts only if it lowers the rank.
    """
    exact: list[int] = []
    for column in order:
        if squared_length(gram, residual(gram, column, exact)):
            exact.append(column)
    basis = exact
    if len(independent(gram, terms, exact)) < len(exact):
        basis = min(exact, independent(gram, terms, order), key=len)
    found = {j: residual(gram, j, basis) for j in sorted(order) if j not in basis}
    rounded = [j for j, v in found.items() if squared_length(gram, v)]
    for j in rounded:
        found[j] = taking_part(gram, terms, j, basis)
    if rounded:  # Further digits of a v would mean nothing, and would make the fit very long.
        found = {j: {k: to_53_bits(c) for k, c in v.items()} for j, v in found.items()}
    return found, rounded


def independent(gram: Matrix, terms: Sequence[ColumnErrors], order: Sequence[int]) -> list[int]:
    """The columns that rounding cannot explain, taken one by one with the indicators first.

    Next comes the first column that the basis leaves nearly as much of as it leaves of any. In
    plain order, close neighbours would enter the basis, and give later columns huge coefficients.
    """
    basis: list[int] = []

    def share(column: int) -> Fraction:
        left = squared_length(gram, residual(gram, column, basis))
        own = squared_spread if 0 in order else squared_length
        return left and left / own(gram, {column: Fraction(1)})

    waiting = list(order)
    while waiting:
        column = waiting[0]
        if terms[column]:
            shares = {j: share(j) for j in waiting}
            column = next(j for j in waiting if shares[j] >= PIVOT_SHARE * max(shares.values()))
        waiting.remove(column)
        if not is_negligible(gram, terms, column, basis):
            basis.append(column)
    return basis


def is_negligible(
    gram: Matrix, terms: Sequence[ColumnErrors], column: int, others: Sequence[int]
) -> bool:
    """Whether rounding can explain what a regression on the others leaves of a column."""
    v = residual(gram, column, others)
    limit = allowance(gram, terms, v, [*others, column])
    return squared_length(gram, v) <= min(limit, LENGTH_SHARE**2 * gram[column, column])


def taking_part(
    gram: Matrix, terms: Sequence[ColumnErrors], column: int, basis: Sequence[int]
) -> Combination:
    """A column's v, less the tiny entries that rounding gives even to unrelated columns.

    Leaving out column j would add vⱼ²/(G⁻¹)ⱼⱼ to ‖Xv‖². It takes part if that is more than
    rounding explains.
    """
    v = residual(gram, column, basis)
    limit, inverse = allowance(gram, terms, v, [*basis, column]), gram.take(basis, basis).inverse()
    unrelated = [j for k, j in enumerate(basis) if v.get(j, 0) ** 2 <= limit * inverse[k, k]]
    return {j: c for j, c in v.items() if j not in unrelated}


def allowance(
    gram: Matrix, terms: Sequence[ColumnErrors], v: Combination, among: Sequence[int]
) -> Fraction:
    """How large ‖Xv‖² could be from rounding alone, when v is a regression `among` some columns.

    Each variable adds the squared length of its part of Xv, times its squared relative error.
    Its rounding moves all the terms that use it together, and so cannot make them depend on each
    other. The error of several such terms therefore counts as guessed errors do: only if Xv is
    tiny beside the spread of their part.
    """
    total, length = Fraction(0), squared_length(gram, v)
    for variable in {variable for j in among for variable in terms[j]}:
        members = [j for j in among if variable in terms[j]]
        part = {j: v[j] for j in members if j in v}
        if length <= SPREAD_SHARE**2 * squared_spread(gram, part):
            total += max(terms[j][variable].guessed for j in members) * squared_length(gram, part)
        elif len(members) == 1:
            total += terms[members[0]][variable].known * squared_length(gram, part)
    return total


def residual(gram: Matrix, column: int, others: Sequence[int]) -> Combination:
    """The v for which Xv is what a regression on some independent columns leaves of a column."""
    coef = gram.take(others, others).solve(gram.take(others, [column]))
    return {column: Fraction(1)} | {j: -c for j, c in zip(others, coef.entries(), strict=True) if c}


def squared_length(gram: Matrix, v: Combination) -> Fraction:
    """‖Xv‖² = vᵀGv."""
    return sum((v[i] * gram[i, j] * v[j] for i in v for j in v), Fraction(0))


def squared_spread(gram: Matrix, v: Combination) -> Fraction:
    """The same about the mean of Xv."""
    total, weight = sum((gram[0, j] * v[j] for j in v), Fraction(0)), gram[0, 0]
    return centred_product(squared_length(gram, v), total, total, weight) / weight


def to_53_bits(value: Fraction) -> Fraction:
    """The nearest float64, were its exponent unlimited."""
    scale = Fraction(2) ** (value.numerator.bit_length() - value.denominator.bit_length())
    return Fraction(float(value / scale)) * scale
