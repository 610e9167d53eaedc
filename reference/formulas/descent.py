"""Stochastic gradient descent, one row at a time.

Here α is the step size, which the code calls `step`. The α of `pruning` is another thing.
"""

from collections.abc import Callable
from typing import Protocol, Self, TypeVar

from reference.formulas.algebra import F
from reference.formulas.matrices import M


class VectorLike(Protocol):
    """A column of coefficients."""

    def __add__(self, other: Self, /) -> Self: ...


V = TypeVar("V", bound=VectorLike)


class RowLike(Protocol[V, F]):
    """A row's features as a column. Its transpose times a vector V is a number F."""

    @property
    def T(self) -> Self: ...
    def __matmul__(self, other: V, /) -> F: ...
    def __mul__(self, other: F, /) -> V: ...


def sgd_step(coef: V, row: RowLike[V, F], target: F, step: F) -> V:
    """β + α(yᵢ − β·xᵢ)xᵢ. The row xᵢ is a vector like β, and every entry uses the old β."""
    return coef + row * (step * (target - row.T @ coef))


def block_step(coef: M, rows: M, targets: M, moves: M, solve: Callable[[M], M]) -> M:
    """β + αXᵀr, which takes a step on each of the rows X in turn.

    r holds the residuals that those steps meet, and solves (I + αT)r = Y − Xβ, where T is the part
    of XXᵀ below its diagonal. `moves` is Xᵀ and `solve` applies (I + αT)⁻¹, one of them times α.
    """
    return coef + moves @ solve(targets - rows @ coef)


def residual_factor(step: F, squared_norm: F) -> F:
    """1 − α‖xᵢ‖², by which a step on row i multiplies that row's residual."""
    return 1 - step * squared_norm


def safe_step(largest_squared_norm: F) -> F:
    """1/max‖xᵢ‖², the largest step size at which no step overshoots its own row."""
    return 1 / largest_squared_norm
