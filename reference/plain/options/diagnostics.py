"""What each row and each column does to a least-squares fit.

A figure whose formula would divide by zero is None.

>>> from reference.plain.options.least_squares import least_squares
>>> leverages(least_squares([[1], [2], [4]], [1, 2, 3]))
[Fraction(5, 7), Fraction(5, 14), Fraction(13, 14)]
"""

from dataclasses import dataclass
from fractions import Fraction

from reference.formulas import diagnostics as formulas
from reference.formulas.inference import covariance_of, mean_square
from reference.plain.matrices import Matrix
from reference.plain.options.inference import error_variance, refit, residual_df, total_squares
from reference.plain.options.least_squares import FullFit


@dataclass(frozen=True)
class RowInfluence:
    """One row's figures. The two scaled residuals are squared, and have the residual's sign."""

    leverage: Fraction
    standardized_squared: Fraction | None = None
    """The residual over its standard error, with σ estimated from all the rows."""
    studentized_squared: Fraction | None = None
    """The same with σ estimated from the other rows."""
    cooks_distance: Fraction | None = None


def leverages(fit: FullFit) -> list[Fraction]:
    """hᵢ = wᵢ·xᵢᵀ(XᵀWX)⁻¹xᵢ: the share that a row's own target has in its fitted value."""
    inverse = Matrix(fit.inverse)
    rows = (Matrix([row]) for row in fit.rows)
    return [w * covariance_of(x, inverse)[0, 0] for w, x in zip(fit.weights, rows, strict=True)]


def influence(fit: FullFit) -> list[RowInfluence]:
    """The figures of each row."""
    rss, df, rank, found = fit.rss, residual_df(fit), Fraction(fit.rank), []
    for w, e, h in zip(fit.weights, fit.residuals, leverages(fit), strict=True):
        if h == 1 or not rss:
            found.append(RowInfluence(h))
            continue
        variance, studentized = error_variance(fit), None
        if others := formulas.deleted_rss(rss, w, e, h):
            without = mean_square(others, Fraction(df - 1))
            studentized = formulas.studentized_squared(w, e, h, without)
        standardized = formulas.studentized_squared(w, e, h, variance)
        distance = formulas.cooks_distance(w, e, h, variance, rank) if rank else None
        found.append(RowInfluence(h, standardized, studentized, distance))
    return found


def variance_inflation(fit: FullFit, column: int) -> Fraction | None:
    """1/(1 − R²) = TSS/RSS, for the fit of one column of the design matrix to all the others."""
    others = [j for j in range(len(fit.coef)) if j != column]
    explained = refit(fit, others, [row[column] for row in fit.rows])
    if not explained.rss:
        return None
    return formulas.variance_inflation(1 / explained.rss, total_squares(explained))
