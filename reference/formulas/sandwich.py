"""The factors by which the robust covariances differ.

Each is the sandwich (XᵀWX)⁻¹M(XᵀWX)⁻¹, where the meat M adds up products of the rows' scores.
"""

from reference.formulas.algebra import F


def leverage_corrected(square: F, leverage: F) -> F:
    """e²/(1 − h), which HC2 puts for a squared residual. Under equal variances its mean is σ²."""
    return square / (1 - leverage)


def hc1_factor(count: F, rank: F) -> F:
    """n/(n − k), by which HC1 exceeds HC0."""
    return count / (count - rank)


def cluster_factor(clusters: F, count: F, rank: F) -> F:
    """G/(G − 1)·(n − 1)/(n − k), for G clusters, as in Stata."""
    return clusters / (clusters - 1) * (count - 1) / (count - rank)


def bartlett_weight(lag: F, lags: F) -> F:
    """1 − l/(L + 1), the weight that Newey and West give two rows that are l ≤ L apart."""
    return 1 - lag / (lags + 1)
