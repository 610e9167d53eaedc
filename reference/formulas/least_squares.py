"""Least squares: the loss L(β) = ‖Xβ − Y‖², and what follows from the sums XᵀWX and XᵀWY."""

from collections.abc import Callable

from reference.formulas.algebra import F
from reference.formulas.matrices import M


def residuals(X: M, Y: M, coef: M) -> M:
    """Y − Xβ."""
    return Y - X @ coef


def loss(X: M, Y: M, coef: M) -> M:
    """L(β) = ‖Y − Xβ‖²."""
    errors = residuals(X, Y, coef)
    return cross_products(errors, errors)


def gradient(X: M, Y: M, coef: M) -> M:
    """∇L = −2Xᵀ(Y − Xβ)."""
    return -2 * cross_products(X, residuals(X, Y, coef))


def cross_products(X: M, Z: M) -> M:
    """XᵀZ. With Z = WX it is the Gram matrix, and with Z = WY the normal equations' right side."""
    return X.T @ Z


def loss_from_sums(gram: M, moment: M, squares: M, coef: M) -> M:
    """L(β) = YᵀY − 2βᵀXᵀY + βᵀXᵀXβ, from gram = XᵀX, moment = XᵀY and squares = YᵀY."""
    return squares + coef.T @ (gram @ coef - 2 * moment)


def least_loss(moment: M, squares: M, coef: M) -> M:
    """RSS = YᵀY − β̂ᵀXᵀY, where β̂ solves the normal equations."""
    return squares - coef.T @ moment


def least_norm(A: M, b: M, solve: Callable[[M, M], M]) -> M:
    """Aᵀ(AAᵀ)⁻¹b, the shortest β with Aβ = b, for A of full row rank. `solve(B, b)` is B⁻¹b."""
    return A.T @ solve(A @ A.T, b)


def constrained_solution(B: M, moment: M, solve: Callable[[M], M]) -> M:
    """B(BᵀGB)⁻¹Bᵀ·moment, the best β of the form Ba. `solve(b)` is (BᵀGB)⁻¹b."""
    return B @ solve(cross_products(B, moment))


def centred_product(product: F, left_total: F, right_total: F, weight: F) -> F:
    """W·Σw(u − ū)(v − v̄) = W·Σwuv − Σwu·Σwv, where W = Σw. It takes integers to integers."""
    return weight * product - left_total * right_total


def penalised(gram: M, penalty: M) -> M:
    """XᵀWX + Λ, which stands for the Gram matrix when βᵀΛβ is added to the loss."""
    return gram + penalty


def eliminated(corner: M, border: M, means: M) -> M:
    """A − BᵀD⁻¹B: what is left of the Gram matrix [[D, B], [Bᵀ, A]] when D's terms are eliminated.

    `means` is D⁻¹B. If those terms are a column's indicators, it holds the means of each level.
    """
    return corner - cross_products(border, means)


def shared_slopes(mix: M, coef: M, identity: M, solve: Callable[[M, M], M]) -> M:
    """The slopes δ of dependent columns that make ‖γ − Cδ‖² + ‖δ‖² least.

    Those columns are the independent ones times C = `mix`, and γ = `coef` is the fit without them.
    """
    return solve(penalised(cross_products(mix, mix), identity), cross_products(mix, coef))
