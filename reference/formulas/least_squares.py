"""Least squares: the loss L(β) = ‖Xβ − Y‖², and what follows from the sums XᵀWX and XᵀWY."""

from collections.abc import Callable

from reference.formulas.algebra import F, Indexed, Summation
from reference.formulas.matrices import M


def residuals(X: M, Y: M, coef: M) -> M:
    """Y − Xβ."""
    errors: M = Y - X @ coef
    return errors


def loss(X: M, Y: M, coef: M) -> M:
    """L(β) = ‖Y − Xβ‖²."""
    errors = residuals(X, Y, coef)
    return cross_products(errors, errors)


def gradient(X: M, Y: M, coef: M) -> M:
    """∇L = −2Xᵀ(Y − Xβ)."""
    slope: M = -2 * cross_products(X, residuals(X, Y, coef))
    return slope


def cross_products(X: M, Z: M) -> M:
    """XᵀZ. With Z = WX it is the Gram matrix, and with Z = WY the normal equations' right side."""
    products: M = X.T @ Z
    return products


def loss_from_sums(gram: M, moment: M, squares: M, coef: M) -> M:
    """L(β) = YᵀY − 2βᵀXᵀY + βᵀXᵀXβ, from gram = XᵀX, moment = XᵀY and squares = YᵀY."""
    total: M = squares + coef.T @ (gram @ coef - 2 * moment)
    return total


def least_loss(moment: M, squares: M, coef: M) -> M:
    """RSS = YᵀY − β̂ᵀXᵀY, where β̂ solves the normal equations."""
    least: M = squares - coef.T @ moment
    return least


def least_norm(A: M, b: M, solve: Callable[[M, M], M]) -> M:
    """Aᵀ(AAᵀ)⁻¹b, the shortest β with Aβ = b, for A of full row rank. `solve(B, b)` is B⁻¹b."""
    shortest: M = A.T @ solve(A @ A.T, b)
    return shortest


def centred_product(product: F, left_total: F, right_total: F, weight: F) -> F:
    """W·Σw(u − ū)(v − v̄) = W·Σwuv − Σwu·Σwv, where W = Σw. It takes integers to integers."""
    return weight * product - left_total * right_total


def intercept(
    target_total: F, totals: Indexed[F], slopes: Indexed[F], weight: F, terms: Summation[F]
) -> F:
    """β₀ = ȳ − Σβⱼx̄ⱼ, from Σwy, each Σwxⱼ and W = Σw."""
    return (target_total - terms(lambda j: slopes(j) * totals(j))) / weight
