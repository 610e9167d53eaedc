"""Which columns depend on the others, exactly or but for the rounding of the input.

Take the columns in order, and regress each on the independent ones before it. The residual is Xv,
where v holds 1 for the column itself and minus its coefficient for each of the others. The column
is dependent if ‖Xv‖ is zero, or no more than the rounding of the columns in Xv could explain.

Everything here comes from the Gram matrix G = XᵀWX, since ‖Xv‖² = vᵀGv. Its row and column 0
belong to a column of ones, whether or not the model has an intercept.
"""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from reference.formulas.least_squares import centred_product
from reference.plain.matrices import Matrix
from reference.plain.options.input_rounding import LENGTH_SHARE, SPREAD_SHARE, InputRounding

Combination: TypeAlias = dict[int, Fraction]
"""A coefficient for each of some columns."""


class Error(NamedTuple):
    """The squares of a relative error: the one that is known, and the most that it may be."""

    known: Fraction
    guessed: Fraction


Term: TypeAlias = Mapping[Hashable, Error]
"""A column of the design matrix, as its error from each rounded variable that it is computed from.

A power has one such variable, and an interaction several. A formula's log, exp or sqrt is rounded
too, and so counts as one more. An indicator has none.
"""


def error_of(rounding: InputRounding, mean_square: Fraction, power: int = 1) -> Error:
    """The error of a variable's power, which is that many times the variable's own."""
    known = rounding.known_error()
    return Error(power**2 * known, power**2 * max(known, rounding.guessed_error(mean_square)))


def projection(gram: Matrix, column: int, others: Sequence[int]) -> Combination:
    """The combination of some independent columns that comes closest to a column."""
    coef = gram.take(others, others).solve(gram.take(others, [column]))
    return {j: c for j, c in zip(others, coef.entries(), strict=True) if c}


def residual(column: int, closest: Combination) -> Combination:
    """The v for which Xv is a column less its projection."""
    return {column: Fraction(1)} | {j: -c for j, c in closest.items()}


def squared_length(gram: Matrix, v: Combination) -> Fraction:
    """‖Xv‖² = vᵀGv."""
    return sum((v[i] * gram[i, j] * v[j] for i in v for j in v), Fraction(0))


def squared_spread(gram: Matrix, v: Combination) -> Fraction:
    """The same about the mean of Xv."""
    total, weight = sum((gram[0, j] * v[j] for j in v), Fraction(0)), gram[0, 0]
    return centred_product(squared_length(gram, v), total, total, weight) / weight


def allowance(
    gram: Matrix, terms: Sequence[Term], v: Combination, among: Sequence[int]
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


def is_negligible(gram: Matrix, terms: Sequence[Term], column: int, others: Sequence[int]) -> bool:
    """Whether rounding can explain what a regression on the others leaves of a column."""
    v = residual(column, projection(gram, column, others))
    limit = allowance(gram, terms, v, [*others, column])
    return squared_length(gram, v) <= min(limit, LENGTH_SHARE**2 * gram[column, column])


def dependence(
    gram: Matrix, terms: Sequence[Term], column: int, basis: Sequence[int]
) -> Combination | None:
    """A column as a combination of the independent columns `basis`, or None if it is not one.

    Rounding gives even unrelated columns a tiny coefficient. So the column is projected only on
    those that take part: leaving out column j would add vⱼ²/(G⁻¹)ⱼⱼ to ‖Xv‖², and j takes part
    if that is more than rounding explains.
    """
    closest = projection(gram, column, basis)
    v = residual(column, closest)
    if not squared_length(gram, v):
        return closest
    if not is_negligible(gram, terms, column, basis):
        return None
    limit, inverse = allowance(gram, terms, v, [*basis, column]), gram.take(basis, basis).inverse()
    taking_part = [j for k, j in enumerate(basis) if j in v and v[j] ** 2 > limit * inverse[k, k]]
    if is_negligible(gram, terms, column, taking_part):
        return projection(gram, column, taking_part)
    return closest


def dependences(
    gram: Matrix, terms: Sequence[Term], order: Sequence[int]
) -> dict[int, Combination]:
    """Each dependent column among `order`, as a combination of the independent ones before it."""
    basis: list[int] = []
    found = {}
    for column in order:
        combination = dependence(gram, terms, column, basis)
        if combination is None:
            basis.append(column)
        else:
            found[column] = combination
    return found
