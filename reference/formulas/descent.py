"""Stochastic gradient descent, one row at a time."""

from typing import Any, Protocol, Self, TypeVar

from reference.formulas.algebra import F
from reference.formulas.matrices import M


class Vector(Protocol):
    """A column whose product with another's transpose is a number, of whatever type."""

    @property
    def T(self) -> Any: ...
    def __add__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Any, /) -> Self: ...


V = TypeVar("V", bound=Vector)


def sgd_step(coef: V, row: V, target: object, step: object) -> V:
    """β + α(yᵢ − β·xᵢ)xᵢ. The row xᵢ is a vector like β, and every entry uses the old β."""
    moved: V = coef + row * (step * (target - row.T @ coef))
    return moved


def block_step(coef: M, rows: M, targets: M, scaled_inverse: M) -> M:
    """β + αXᵀr, which takes a step on each of the rows X in turn.

    r holds the residuals that those steps meet, and solves (I + αT)r = Y − Xβ, where T is the part
    of XXᵀ below its diagonal. `scaled_inverse` is α(I + αT)⁻¹.
    """
    return coef + rows.T @ (scaled_inverse @ (targets - rows @ coef))


def residual_factor(step: F, squared_norm: F) -> F:
    """1 − α‖xᵢ‖², by which a step on row i multiplies that row's residual."""
    return 1 - step * squared_norm


def safe_step(largest_squared_norm: F) -> F:
    """1/max‖xᵢ‖², the largest α at which no step overshoots its own row."""
    return 1 / largest_squared_norm
