"""The statistics of a least-squares fit, from its sums of squares and degrees of freedom."""

from collections.abc import Callable

from reference.formulas.algebra import F
from reference.formulas.matrices import M


def residual_df(count: F, rank: F) -> F:
    """n − p, the trace of I − H."""
    return count - rank


def mean_square(squares: F, df: F) -> F:
    """A sum of squares over its degrees of freedom. RSS/(n − p) is the unbiased s²."""
    return squares / df


def explained_squares(rss: F, tss: F) -> F:
    """ESS = TSS − RSS."""
    return tss - rss


def r_squared(rss: F, tss: F) -> F:
    """R² = ESS/TSS."""
    return explained_squares(rss, tss) / tss


def adjusted_r_squared(rss: F, residual_df: F, tss: F, total_df: F) -> F:
    """R² with mean squares in place of the sums of squares."""
    return r_squared(mean_square(rss, residual_df), mean_square(tss, total_df))


def f_ratio(explained: F, df: F, rss: F, residual_df: F) -> F:
    """F: the mean square that some terms explain, over the residual mean square."""
    return mean_square(explained, df) / mean_square(rss, residual_df)


def covariance(rss: F, residual_df: F, inverse_entry: F) -> F:
    """An entry of s²(XᵀWX)⁻¹, from that entry of the inverse."""
    return mean_square(rss, residual_df) * inverse_entry


def covariance_of(A: M, covariance: M) -> M:
    """AVAᵀ, the covariance of Au when that of u is V.

    It gives the variance of a fitted mean xᵀβ̂, the covariance of Rβ̂, and the sandwich.
    """
    return A @ covariance @ A.T


def prediction_variance(mean_variance: F, variance: F, weight: F) -> F:
    """The variance of a new observation's error: that of the fitted mean, plus its own σ²/w."""
    return mean_variance + variance / weight


def wald_form(discrepancy: M, covariance: M, solve: Callable[[M, M], M]) -> M:
    """dᵀV⁻¹d, for d = Rβ̂ − q and its covariance V. Over the number of equations it is F.

    `solve(V, d)` is V⁻¹d.
    """
    return discrepancy.T @ solve(covariance, discrepancy)


def t_squared(coef: F, variance: F) -> F:
    """t² = β̂ⱼ²/Var β̂ⱼ. It is rational, and the F statistic for dropping term j."""
    return coef**2 / variance


def beta_point(f: F, regression_df: F, residual_df: F) -> F:
    """The x with P(F > f) = Iₓ(residual_df/2, regression_df/2). For a fit's F it is RSS/TSS."""
    return residual_df / (residual_df + regression_df * f)


def interval_end(coef: F, standard_error: F, t: F) -> F:
    """β̂ⱼ + t·se: the value of βⱼ at which (βⱼ − β̂ⱼ)/se is t."""
    return coef + t * standard_error
