"""Least squares as a textbook states it, in `Fraction`s.

The fit is the β that minimises Σwᵢ(yᵢ − β·xᵢ)². It solves the normal equations XᵀWXβ = XᵀWy.
When the columns of X are dependent these have many solutions, and the fit is the one whose slopes
have the least norm.

`coefficients` is the whole method, with `shortest_solution` for dependent columns. `least_squares`
prepares its input: it builds the design matrix, and finds the columns that are dependent, exactly
or but for rounding. A first port can skip that, and take the pivots of Gaussian elimination as
basis.

>>> fit = least_squares([[1], [2], [4]], [1, 2, 3])
>>> fit.coef, fit.rss
([Fraction(1, 2), Fraction(9, 14)], Fraction(1, 14))
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from operator import or_

from reference.formulas import least_squares as formulas
from reference.plain.matrices import Matrix, dot
from reference.plain.options.dependence import (
    Combination,
    Term,
    dependence,
    dependences,
    error_of,
    residual,
    squared_length,
    squared_spread,
)
from reference.plain.options.input_rounding import FLOAT64_BITS, Number, rounding_of


def coefficients(
    X: Matrix,
    y: Sequence[Fraction],
    weights: Sequence[Fraction],
    basis: Sequence[int],
    intercept: bool,
    ridge: Fraction,
) -> list[Fraction]:
    """Solve the normal equations. With an intercept, column 0 of the design matrix X is all ones.

    `basis` lists the columns that are no combination of earlier ones.
    """
    gram = formulas.cross_products(X, weighted(X, weights))  # XᵀWX
    moment = formulas.cross_products(X, weighted(Matrix.column(y), weights))  # XᵀWy
    if ridge:  # λ is added to the diagonal, except for the intercept
        penalty = Matrix.diagonal([0 if intercept and j == 0 else ridge for j in range(X.width)])
        return formulas.penalised(gram, penalty).solve(moment).entries()
    if len(basis) == X.width:
        return gram.solve(moment).entries()
    return shortest_solution(gram, moment, basis, intercept)


@dataclass(frozen=True)
class FullFit:
    """A least-squares fit. Positions count the columns of `rows`, with the intercept first."""

    coef: list[Fraction]
    basis: list[int]
    """The positions of the independent columns."""
    estimable: list[int]
    """The positions whose coefficient is the same in all equally good fits."""
    rounded_columns: list[int]
    """The positions of the columns that were replaced by their projections."""
    spans_constant: bool
    """Whether some combination of the columns is constant, so that R² is taken about the mean."""
    rows: list[list[Fraction]]
    """The design matrix, with its columns replaced, and without the rows of weight zero."""
    target: list[Fraction]
    weights: list[Fraction]
    inverse: list[list[Fraction]]
    """(XᵀWX)⁻¹ over the basis."""

    @property
    def rank(self) -> int:
        return len(self.basis)

    @property
    def fitted(self) -> list[Fraction]:
        return self.predict(self.rows)

    @property
    def residuals(self) -> list[Fraction]:
        X, Y, coef = Matrix(self.rows), Matrix.column(self.target), Matrix.column(self.coef)
        return formulas.residuals(X, Y, coef).entries()

    @property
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
    exact_terms: list[Term] = [{} for _ in terms]
    used = range(0 if intercept else 1, len(columns))
    order = sorted(used, key=lambda j: bool(terms[j]))  # Indicators go first, so none is replaced.
    if exact_rank or ridge:
        terms = exact_terms

    # Column 0 is the ones, and the last is y. All that follows needs only their sums of products.
    Z = Matrix([*columns, target]).T
    sums = formulas.cross_products(Z, weighted(Z, w))
    found, exactly_found = dependences(sums, terms, order), dependences(sums, exact_terms, order)
    if len(found) == len(exactly_found):  # Rounding hides no dependence, so nothing is replaced.
        found = exactly_found
    basis = [j for j in used if j not in found]
    rounded = [j for j in sorted(found) if squared_length(sums, residual(j, found[j]))]
    for j in rounded:
        columns[j] = [sum((c * row[k] for k, c in found[j].items()), Fraction(0)) for row in Z.rows]

    A = Matrix((columns[j] for j in used), len(kept)).T
    coef = coefficients(A, target, w, [used.index(j) for j in basis], intercept, Fraction(ridge))
    fit = FullFit(
        coef=coef,
        basis=[used.index(j) for j in basis],
        estimable=[used.index(j) for j in estimable(basis, found)],
        rounded_columns=[used.index(j) for j in rounded],
        spans_constant=intercept or dependence(sums, terms, 0, basis) is not None,
        rows=A.rows,
        target=target,
        weights=w,
        inverse=sums.take(basis, basis).inverse().rows,
    )
    # A constant that is spanned but for rounding may fit a hair better than the model does.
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
) -> tuple[list[list[Fraction]], list[Term]]:
    """The columns of the design matrix, after a column of ones, and the rounding error of each.

    A nominal variable gives an indicator for each level, and an intercept stands for the first.
    A numeric one gives its powers, as long as it has enough values for them to differ.
    """
    columns = [[Fraction(1)] * len(X)]
    terms: list[Term] = [{}]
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


def shortest_solution(
    gram: Matrix, moment: Matrix, basis: Sequence[int], intercept: bool
) -> list[Fraction]:
    """The solution of gram·β = moment whose slopes have the least norm.

    The equations of the basis imply the others. The intercept is no part of the norm, so it is
    first eliminated, which centres the columns, and at last found from the means.
    """
    if not intercept:
        left, right = gram.take(basis, range(gram.width)), moment.take(basis, [0])
        return formulas.least_norm(left, right, Matrix.solve).entries()
    weight, *totals = gram.rows[0]

    def centred(sums: Matrix, columns: Sequence[int]) -> Matrix:
        rows = (
            [formulas.centred_product(sums[i, j], gram[0, i], sums[0, j], weight) for j in columns]
            for i in basis[1:]
        )
        return Matrix(rows, len(columns))

    left, right = centred(gram, range(1, gram.width)), centred(moment, [0])
    slopes = formulas.least_norm(left, right, Matrix.solve).entries()
    return [formulas.intercept(moment[0, 0], dot(totals, slopes), weight), *slopes]


def estimable(basis: Sequence[int], found: dict[int, Combination]) -> list[int]:
    """The columns that take part in no dependence.

    A constant column beside the intercept gets the slope 0, so it is as good as absent, and
    the intercept stays estimable.
    """
    involved = {j for combination in found.values() if set(combination) != {0} for j in combination}
    return [j for j in basis if j not in involved]


def weighted(X: Matrix, weights: Sequence[Fraction]) -> Matrix:
    """WX: each row times its weight."""
    return Matrix(([w * x for x in row] for w, row in zip(weights, X.rows, strict=True)), X.width)


def exact(numbers: Sequence[Number]) -> list[Fraction]:
    """Each number's exact value. A float means its binary value."""
    return [Fraction(number) for number in numbers]
