"""What one row or one column does to a fit.

A row has the weight w, the residual e and the leverage h = w·xᵀ(XᵀWX)⁻¹x. These formulas give what
a fit without that row would give, with no second fit.
"""

from reference.formulas.algebra import F


def deleted_residual(residual: F, leverage: F) -> F:
    """e/(1 − h): the row's residual from the fit to the other rows. HC3 puts it for e."""
    return residual / (1 - leverage)


def deleted_rss(rss: F, weight: F, residual: F, leverage: F) -> F:
    """RSS − w·e²/(1 − h): the residual sum of squares of the fit to the other rows."""
    return rss - weight * residual * deleted_residual(residual, leverage)


def studentized_squared(weight: F, residual: F, leverage: F, variance: F) -> F:
    """w·e²/(s²(1 − h)): the squared residual over its own estimated variance."""
    return weight * residual * deleted_residual(residual, leverage) / variance


def cooks_distance(weight: F, residual: F, leverage: F, variance: F, rank: F) -> F:
    """How far the fitted values move without the row: Σw(ŷ − ŷ₋ᵢ)², over k·s²."""
    return weight * leverage * deleted_residual(residual, leverage) ** 2 / (rank * variance)


def variance_inflation(inverse_entry: F, squares: F) -> F:
    """1/(1 − R²) for a column's fit to the others, from its TSS and its entry of (XᵀWX)⁻¹."""
    return inverse_entry * squares
