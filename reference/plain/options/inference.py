"""Standard errors, intervals and tests for a least-squares fit, as a textbook states them.

Rational figures are `Fraction`s, or None where their formula would divide by zero. A root, a
logarithm or a p-value is irrational, and is given as the nearest float.

>>> from reference.plain.options.least_squares import least_squares
>>> fit = least_squares([[1], [2], [4]], [1, 2, 3])
>>> variances(fit, classical(fit)), r_squared(fit)
([Fraction(3, 28), Fraction(3, 196)], Fraction(27, 28))
>>> regression_test(fit, classical(fit))
FStatistic(f=Fraction(27, 1), df=1, residual_df=1)
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from reference.exact.balls import decided, refine
from reference.exact.rational import rational
from reference.exact.rounding import TO_FLOAT
from reference.exact.student import Student
from reference.formulas import inference as formulas
from reference.formulas import likelihood
from reference.plain.matrices import Matrix, dot
from reference.plain.options.least_squares import FullFit, fit_columns


@dataclass(frozen=True)
class CovarianceMatrix:
    """The covariance of the coefficients. It means something for what can be estimated."""

    matrix: Matrix
    df: int
    """The degrees of freedom of the t and F distributions that go with it."""


@dataclass(frozen=True)
class FStatistic:
    """An F statistic on `df` and `residual_df` degrees of freedom."""

    f: Fraction | None
    df: int
    residual_df: int

    @property
    def p_value(self) -> float:
        """The chance of a larger F if the hypothesis is true."""
        p_value = (
            None if self.f is None else Student(self.residual_df).p_value(rational(self.f), self.df)
        )
        return math.nan if p_value is None else p_value


# The fit as a whole


def residual_df(fit: FullFit) -> int:
    """The rows, less the rank."""
    return int(formulas.residual_df(Fraction(len(fit.rows)), Fraction(fit.rank)))


def error_variance(fit: FullFit) -> Fraction:
    """s², the unbiased estimate of σ². Like most figures, it needs more rows than the rank."""
    return formulas.mean_square(fit.rss, Fraction(residual_df(fit)))


def total_squares(fit: FullFit) -> Fraction:
    """TSS: the squares about the mean if the columns span a constant, and otherwise about zero."""
    centre = dot(fit.weights, fit.target) / sum(fit.weights) if fit.spans_constant else 0
    return dot(fit.weights, [(y - centre) ** 2 for y in fit.target])


def r_squared(fit: FullFit) -> Fraction | None:
    """The share of TSS that the fit explains."""
    tss = total_squares(fit)
    return formulas.r_squared(fit.rss, tss) if tss else None


def adjusted_r_squared(fit: FullFit) -> Fraction | None:
    """R², with each sum of squares over its degrees of freedom."""
    tss, df, total_df = total_squares(fit), residual_df(fit), len(fit.rows) - fit.spans_constant
    if not (tss and df):
        return None
    return formulas.adjusted_r_squared(fit.rss, Fraction(df), tss, Fraction(total_df))


def likelihood_figures(fit: FullFit) -> tuple[float, float, float]:
    """The greatest log-likelihood under normal errors of variance σ²/wᵢ, then AIC and BIC."""
    if not fit.rss:
        return math.inf, -math.inf, -math.inf

    def attempt() -> tuple[float, float, float] | None:
        rss, count, rank = arb(rational(fit.rss)), arb(len(fit.rows)), arb(fit.rank)
        variance = likelihood.ml_variance(rss, count)
        log_weights = arb(rational(math.prod(fit.weights))).log()
        best = likelihood.log_likelihood(rss, variance, count, log_weights, arb.log, arb.pi())
        aic, bic = likelihood.aic(best, rank), likelihood.bic(best, rank, count, arb.log)
        first, second, third = decided(best), decided(aic), decided(bic)
        return None if first is None or second is None or third is None else (first, second, third)

    return refine(attempt)


# Variances and intervals


def classical(fit: FullFit) -> CovarianceMatrix:
    """s²(XᵀWX)⁻¹, the covariance if the errors are independent and of variance σ²/wᵢ."""
    df = residual_df(fit)
    entries = [[formulas.covariance(fit.rss, Fraction(df), g) for g in row] for row in fit.inverse]
    return CovarianceMatrix(Matrix(entries), df)


def variances(fit: FullFit, covariance: CovarianceMatrix) -> list[Fraction | None]:
    """Each coefficient's variance, or None if it cannot be estimated."""
    return [covariance.matrix[j, j] if j in fit.estimable else None for j in range(len(fit.coef))]


def standard_errors(fit: FullFit, covariance: CovarianceMatrix) -> list[float]:
    """The roots of those variances, or NaN."""
    return [math.nan if v is None else root(v) for v in variances(fit, covariance)]


def mean_variance(fit: FullFit, covariance: CovarianceMatrix, row: Sequence[Fraction]) -> Fraction:
    """xᵀVx: the variance of the fitted mean at a row of the design matrix, in the rows' span."""
    return formulas.covariance_of(Matrix([row]), covariance.matrix)[0, 0]


def prediction_variance(fit: FullFit, row: Sequence[Fraction], weight: Fraction) -> Fraction:
    """The variance of the error in predicting a new observation at that row."""
    of_mean = mean_variance(fit, classical(fit), row)
    return formulas.prediction_variance(of_mean, error_variance(fit), weight)


def interval(centre: Fraction, variance: Fraction, df: int, level: Fraction) -> tuple[float, float]:
    """centre ± t·√variance, where a t on `df` degrees of freedom lies within ±t at that level."""
    ends = Student(df).interval(rational(centre), rational(variance), rational(level))
    assert ends is not None, "rationals leave nothing open"
    return ends


def root(square: Fraction) -> float:
    """The float nearest to a square root."""
    return TO_FLOAT.exact_root(rational(square))


# Tests


def wald_test(
    fit: FullFit, covariance: CovarianceMatrix, R: Matrix, q: Sequence[Fraction]
) -> FStatistic:
    """The test of Rβ = q, for independent equations that can be estimated.

    With one equation, βⱼ = 0, F is the square of that coefficient's t.
    """
    discrepancy = R @ Matrix.column(fit.coef) - Matrix.column(q)
    spread = formulas.covariance_of(R, covariance.matrix)
    try:
        form = formulas.wald_form(discrepancy, spread, Matrix.solve)[0, 0]
        return FStatistic(formulas.mean_square(form, Fraction(R.height)), R.height, covariance.df)
    except ZeroDivisionError:
        return FStatistic(None, R.height, covariance.df)


def regression_test(fit: FullFit, covariance: CovarianceMatrix) -> FStatistic:
    """Wald's test that the mean is constant or, if the columns span no constant, that it is zero.

    With classical errors it equals `overall_test`, unless only rounding spans the constant.
    """
    R, tested = Matrix.identity(len(fit.coef)), fit.basis
    if fit.spans_constant:  # The constant is Xv, and the hypothesis is that β is a multiple of v.
        totals = Matrix(fit.rows).T @ Matrix.column(fit.weights)
        v = (Matrix(fit.inverse) @ totals).entries()
        pivot = next(j for j in fit.basis if v[j])
        for j, row in enumerate(R.rows):
            row[pivot] -= v[j] / v[pivot]
        tested = [j for j in fit.basis if j != pivot]
    R = R.take(tested, range(R.width))
    if not R.height:
        return FStatistic(None, 0, covariance.df)
    return wald_test(fit, covariance, R, [Fraction(0)] * R.height)


def overall_test(fit: FullFit) -> FStatistic:
    """The classical F, from the same sums of squares as R²."""
    return _added(fit, total_squares(fit), fit.spans_constant, fit)[1]


def nested_test(
    fit: FullFit, smaller: Sequence[int], larger: Sequence[int]
) -> tuple[Fraction, FStatistic]:
    """The sum of squares that more columns explain, and its F against the whole fit's s².

    An analysis of variance has one such line for each term. In the sequential kind, `smaller` has
    the terms before it. In type II, it has all the other terms that do not contain it.
    """
    small = refit(fit, smaller)
    return _added(fit, small.rss, small.rank, refit(fit, larger))


def _added(
    fit: FullFit, smaller_rss: Fraction, smaller_rank: int, large: FullFit
) -> tuple[Fraction, FStatistic]:
    """Where rounding takes part, more columns may fit a hair worse. They then add nothing."""
    rank, df = large.rank - smaller_rank, residual_df(fit)
    added = max(formulas.explained_squares(large.rss, smaller_rss) * (rank > 0), Fraction(0))
    if rank < 1 or not fit.rss:
        return added, FStatistic(None, rank, df)
    return added, FStatistic(
        formulas.f_ratio(added, Fraction(rank), fit.rss, Fraction(df)), rank, df
    )


def refit(
    fit: FullFit, columns: Sequence[int], target: Sequence[Fraction] | None = None
) -> FullFit:
    """The fit to only some columns of the design matrix, in rising order.

    It allows for their rounding as any fit does. For another `target` it takes them as exact.
    """
    intercept = fit.has_intercept and 0 in columns
    slopes = columns[intercept:]
    cells = [[Fraction(1)] * len(fit.rows), *([row[j] for row in fit.rows] for j in slopes)]
    errors = [{}, *(fit.errors[j] for j in slopes)]
    return fit_columns(
        cells, errors, [*(target or fit.target)], fit.weights, intercept, bool(target)
    )
