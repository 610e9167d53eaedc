"""Robust covariances, which stay right when the errors differ in variance or are correlated.

The estimate is off by β̂ − β = A⁻¹·Σwᵢεᵢxᵢ, where A = XᵀWX. So its covariance is the sandwich
A⁻¹MA⁻¹, where the meat M is the covariance of that sum. Each kind below estimates M from the rows'
scores sᵢ = wᵢeᵢxᵢ, in which the residual eᵢ stands for the error εᵢ.

>>> from reference.plain.options.inference import variances
>>> from reference.plain.options.least_squares import least_squares
>>> mean = least_squares([[], [], []], [1, 2, 6])
>>> variances(mean, heteroskedastic(mean, "HC0")), variances(mean, clustered(mean, "aab"))
([Fraction(14, 9)], [Fraction(4, 1)])
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from reference.formulas import sandwich as formulas
from reference.formulas.diagnostics import deleted_residual
from reference.formulas.inference import covariance_of
from reference.plain.matrices import Matrix
from reference.plain.options.diagnostics import leverages
from reference.plain.options.inference import CovarianceMatrix, classical, residual_df
from reference.plain.options.least_squares import FullFit, least_squares, weighted


def covariance(
    fit: FullFit,
    errors: str = "classical",
    clusters: Sequence[Hashable] = (),
    lags: int = 0,
    nested_levels: str = "free",
    effects: Sequence[Sequence[Hashable]] = (),
) -> CovarianceMatrix:
    """The covariance under the options of `fit_linear`. `clustered` explains `effects`."""
    if errors == "classical":
        return classical(fit)
    if errors == "cluster":
        return clustered(fit, clusters, effects if nested_levels == "free" else ())
    if errors == "HAC":
        return newey_west(fit, lags)
    return heteroskedastic(fit, errors)


def heteroskedastic(fit: FullFit, kind: str) -> CovarianceMatrix:
    """For independent errors of any variances: M = Σwᵢ²vᵢxᵢxᵢᵀ, where vᵢ estimates Var εᵢ.

    HC0 takes vᵢ = eᵢ². That is too small, since the fit leans toward each row, and the other kinds
    correct it. HC2 and HC3 have no value if a row's leverage is 1.
    """
    count, rank = Fraction(len(fit.rows)), Fraction(fit.rank)
    estimates = {
        "HC0": lambda e, h: e**2,
        "HC1": lambda e, h: e**2 * formulas.hc1_factor(count, rank),
        "HC2": lambda e, h: formulas.leverage_corrected(e**2, h),
        "HC3": lambda e, h: deleted_residual(e, h) ** 2,
    }
    variances = map(estimates[kind], fit.residuals, leverages(fit))
    X = Matrix(fit.rows)
    meat = X.T @ weighted(X, [w**2 * v for w, v in zip(fit.weights, variances, strict=True)])
    return CovarianceMatrix(sandwich(fit, meat), residual_df(fit))


def clustered(
    fit: FullFit, clusters: Sequence[Hashable], effects: Sequence[Sequence[Hashable]] = ()
) -> CovarianceMatrix:
    """For errors that may be correlated within a cluster: M = ΣS·Sᵀ over the clusters' sums S.

    `clusters` has a label for each of `fit.rows`. The degrees of freedom are one fewer than them.
    `effects` lists the fit's columns of levels. Those that are nested in the clusters do not count
    in the small-sample factor; leave them out to count every parameter.
    """
    labels = list(dict.fromkeys(clusters))
    members = Matrix([label == cluster for cluster in clusters] for label in labels)
    sums = members @ scores(fit)
    counted = fit.rank - nested_rank(effects, clusters)
    factor = formulas.cluster_factor(*map(Fraction, (len(labels), len(fit.rows), counted)))
    return CovarianceMatrix(sandwich(fit, sums.T @ sums * factor), len(labels) - 1)


def nested_rank(effects: Sequence[Sequence[Hashable]], clusters: Sequence[Hashable]) -> int:
    """The rank, beyond the constant's, of the columns whose every level lies within one cluster."""
    nested = [e for e in effects if len({*zip(e, clusters, strict=True)}) == len({*e})]
    indicators = [[label == level for label in e] for e in nested for level in {*e}]
    rows = [[int(x) for x in row] for row in zip([1] * len(clusters), *indicators, strict=True)]
    return least_squares(rows, [0] * len(rows), intercept=False, exact_rank=True).rank - 1


def newey_west(fit: FullFit, lags: int) -> CovarianceMatrix:
    """For errors that may be correlated with those of nearby rows: M = Σᵢ Σⱼ k(|i − j|)·sᵢsⱼᵀ.

    The weight k falls in a straight line, from 1 for a row with itself to 0 past `lags` rows apart.
    """

    def weight(lag: int) -> Fraction | int:
        return formulas.bartlett_weight(Fraction(lag), Fraction(lags)) if lag <= lags else 0

    S, rows = scores(fit), range(len(fit.rows))
    weights = Matrix([weight(abs(i - j)) for j in rows] for i in rows)
    return CovarianceMatrix(sandwich(fit, S.T @ weights @ S), residual_df(fit))


def scores(fit: FullFit) -> Matrix:
    """The matrix whose rows are wᵢeᵢxᵢ. By the normal equations, they add up to zero."""
    factors = [w * e for w, e in zip(fit.weights, fit.residuals, strict=True)]
    return weighted(Matrix(fit.rows), factors)


def sandwich(fit: FullFit, meat: Matrix) -> Matrix:
    """A⁻¹MA⁻¹."""
    return covariance_of(Matrix(fit.inverse), meat)
