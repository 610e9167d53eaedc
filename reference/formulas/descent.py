"""Stochastic gradient descent, one row at a time."""

from typing import Any

from reference.formulas.algebra import F
from reference.formulas.matrices import M


def sgd_step(coef: M, row: M, target: Any, step: Any) -> M:
    """β + α(yᵢ − β·xᵢ)xᵢ. The row xᵢ is a vector like β, and every entry uses the old β."""
    moved: M = coef + row * (step * (target - row.T @ coef))
    return moved


def residual_factor(step: F, squared_norm: F) -> F:
    """1 − α‖xᵢ‖², by which a step on row i multiplies that row's residual."""
    return 1 - step * squared_norm


def safe_step(largest_squared_norm: F) -> F:
    """1/max‖xᵢ‖², the largest α at which no step overshoots its own row."""
    return 1 / largest_squared_norm
