"""Least squares with levels, powers, ridge, and columns that are dependent but for rounding.

This builds the design matrix and finds the dependent columns. The core solves the equations.

>>> fit = least_squares([[1], [2], [4]], [1, 2, 3])
>>> fit.coef, fit.rss
([Fraction(1, 2), Fraction(9, 14)], Fraction(1, 14))
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, reduce
from operator import or_

from reference.formulas import least_squares as formulas
from reference.plain.least_squares import coefficients
from reference.plain.least_squares import weighted as weighted
from reference.plain.matrices import Matrix, dot
from reference.plain.options.dependence import (
    ColumnErrors,
    Combination,
    dependences,
    error_of,
    is_negligible,
    squared_spread,
)
from reference.plain.options.input_rounding import FLOAT64_BITS, Number, rounding_of


@dataclass(frozen=True)
class FullFit:
    """A least-squares fit. Positions count the columns of `rows`, with the intercept first."""

    coef: list[Fraction]
    basis: list[int]
    """The positions of the independent columns."""
    estimable: list[int]
    """The positions whose coefficient is the same in all equally good fits."""
    rounded_columns: list[int]
    """The positions of the columns that are dependent only but for rounding."""
    spans_constant: bool
    """Whether some combination of the columns is constant, so that R² is taken about the mean."""
    rows: list[list[Fraction]]
    """The design matrix, without the rows of weight zero."""
    target: list[Fraction]
    weights: list[Fraction]
    inverse: list[list[Fraction]]
    """(XᵀWX)⁻¹. With dependent columns it is B(BᵀXᵀWXB)⁻¹Bᵀ, for the B of the core."""
    errors: list[ColumnErrors]
    """How far rounding may have moved each column."""
    has_intercept: bool

    @property
    def rank(self) -> int:
        return len(self.basis)

    @cached_property
    def fitted(self) -> list[Fraction]:
        return self.predict(self.rows)

    @cached_property
    def residuals(self) -> list[Fraction]:
        X, Y, coef = Matrix(self.rows), Matrix.column(self.target), Matrix.column(self.coef)
        return formulas.residuals(X, Y, coef).entries()

    @cached_property
    def rss(self) -> Fraction:
        """The residual sum of squares, Σwᵢrᵢ²."""
        return dot(self.weights, [r * r for r in self.residuals])

    def predict(self, rows: Sequence[Sequence[Number]]) -> list[Fraction]:
        """β·x for rows of the design matrix, which begin with a 1 if there is an intercept."""
        return [dot(exact(row), self.coef) for row in rows]


def least_squares(
    X: Sequence[Sequence[Number]],
    y: Sequence[Number],
    weights: Sequence[Number] | None = None,
    intercept: bool = True,
    degree: int = 1,
    *,
    nominal: Collection[int] = (),
    exact_rank: bool = False,
    ridge: Number = 0,
    float_bits: int = FLOAT64_BITS,
) -> FullFit:
    """The exact fit. The options are those of `reference.fit_linear`.

    A nominal column holds a number for each level. `float_bits` is 24 if the floats were float32.
    """
    kept = [i for i in range(len(y)) if weights is None or weights[i]]
    w = exact([1 if weights is None else weights[i] for i in kept])
    target = exact([y[i] for i in kept])
    columns, terms = design([X[i] for i in kept], w, intercept, degree, nominal, float_bits)
    return fit_columns(columns, terms, target, w, intercept, exact_rank, ridge)


def fit_columns(
    columns: list[list[Fraction]],
    terms: list[ColumnErrors],
    target: list[Fraction],
    w: list[Fraction],
    intercept: bool,
    exact_rank: bool = False,
    ridge: Number = 0,
) -> FullFit:
    """The fit to what `design` gives."""
    used = range(0 if intercept else 1, len(columns))
    order = sorted(used, key=lambda j: bool(terms[j]))  # The indicators go first.
    if exact_rank or ridge:
        terms = [{} for _ in terms]

    # Column 0 is the ones, and the last is y. All that follows needs only their sums of products.
    Z = Matrix([*columns, target]).T
    sums = formulas.cross_products(Z, weighted(Z, w))
    found, rounded = dependences(sums, terms, order)
    basis = [j for j in used if j not in found]

    # Neither a constraint nor the penalty bears on the intercept. A ridge needs no constraint.
    slopes = ([v.get(j, 0) if j else 0 for j in used] for v in found.values() if not ridge)
    constraints = Matrix(slopes, len(used))
    penalty = Matrix.diagonal([Fraction(ridge) if j else 0 for j in used])
    gram, B = formulas.penalised(sums.take(used, used), penalty), constraints.null_space()
    identity = Matrix.identity(len(used))
    fit = FullFit(
        coef=coefficients(gram, sums.take(used, [len(columns)]), constraints),
        basis=[used.index(j) for j in basis],
        estimable=[used.index(j) for j in estimable(basis, found)],
        rounded_columns=[used.index(j) for j in rounded],
        spans_constant=intercept or is_negligible(sums, terms, 0, basis),
        rows=Z.take(range(len(w)), used).rows,
        target=target,
        weights=w,
        inverse=formulas.constrained_solution(B, identity, (B.T @ gram @ B).solve).rows,
        errors=[terms[j] for j in used],
        has_intercept=intercept,
    )
    # Where rounding takes part, the constant may fit a hair better than the model does.
    if not ridge and fit.rss > squared_spread(sums, {len(columns): Fraction(1)}):
        return replace(fit, spans_constant=False)
    return fit


def design(
    X: Sequence[Sequence[Number]],
    w: Sequence[Fraction],
    intercept: bool,
    degree: int,
    nominal: Collection[int],
    bits: int,
) -> tuple[list[list[Fraction]], list[ColumnErrors]]:
    """The columns of the design matrix, after a column of ones, and the rounding error of each.

    A nominal variable gives an indicator for each level, and an intercept stands for the first.
    A numeric one gives its powers, as long as it has enough values for them to differ.
    """
    columns = [[Fraction(1)] * len(X)]
    terms: list[ColumnErrors] = [{}]
    for variable, cells in enumerate(zip(*X, strict=True)):
        values = exact(cells)
        if variable in nominal:
            for level in sorted(set(values))[intercept:]:
                columns.append([Fraction(x == level) for x in values])
                terms.append({})
        else:
            rounding = reduce(or_, (rounding_of(cell, bits) for cell in cells))
            mean_square = dot(w, [x**2 for x in values]) / sum(w)
            useful = len(set(values)) - 1 if intercept or nominal else len(set(values) - {0})
            for power in range(1, max(1, min(degree, useful)) + 1):
                columns.append([x**power for x in values])
                terms.append({variable: error_of(rounding, mean_square, power)})
    return columns, terms


def estimable(basis: Sequence[int], found: dict[int, Combination]) -> list[int]:
    """The columns that take part in no dependence.

    A constant column beside the intercept gets the slope 0, so it is as good as absent, and
    the intercept stays estimable.
    """
    involved = {j for own, v in found.items() if v.keys() != {own, 0} for j in v}
    return [j for j in basis if j not in involved]


def exact(numbers: Sequence[Number]) -> list[Fraction]:
    """Each number's exact value. A float means its binary value."""
    return [Fraction(number) for number in numbers]
