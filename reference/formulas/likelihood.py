"""The likelihood of n independent normal yᵢ, of mean β·xᵢ and variance σ²/wᵢ."""

from collections.abc import Callable

from reference.formulas.algebra import F


def log_likelihood(
    loss: F, variance: F, count: F, log_weights: F, log: Callable[[F], F], pi: F
) -> F:
    """−(n/2)·log(2πσ²) − L/(2σ²) + ½Σlog wᵢ. Without weights, `log_weights` = Σlog wᵢ is 0."""
    return (log_weights - count * log(2 * pi * variance) - loss / variance) / 2


def ml_variance(rss: F, count: F) -> F:
    """σ̂² = RSS/n, at which the likelihood is greatest."""
    return rss / count


def aic(maximum: F, parameters: F) -> F:
    """2k − 2ℓ, from the greatest log-likelihood ℓ."""
    return 2 * (parameters - maximum)


def bic(maximum: F, parameters: F, count: F, log: Callable[[F], F]) -> F:
    """k·log n − 2ℓ."""
    return parameters * log(count) - 2 * maximum
