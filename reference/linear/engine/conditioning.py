"""How nearly dependent the columns are. This informs the user, and decides no fitted number."""

import math

import numpy as np
from flint import arb, ctx

from reference.exact.balls import refine
from reference.exact.definite import scaled_floats, scales
from reference.exact.integers import PRECISION, FloatArray
from reference.linear.engine.equations import Equations

_TRUSTED = 1e-10
"""An eigenvalue this far below the largest still has some five digits in floats."""


class CollinearityWarning(UserWarning):
    """Some columns are dependent but for rounding, or a new row breaks a dependence."""


def condition_number(equations: Equations) -> float:
    """An estimate of the condition number of independent columns, each at unit length.

    At unit length, the Gram matrix is [[I, B], [Bᵀ, A]], where I belongs to the levels. Rotating
    the levels keeps its eigenvalues, and leaves B with no more rows than it has columns.
    """
    if not len(equations.columns):
        return math.nan
    if not len(equations.others):
        return 1.0
    own, of_levels = equations.corner.scales, scales(equations.diagonal)
    corner = scaled_floats(equations.corner.entries, own, own)
    lengths = np.sqrt(corner.diagonal())
    weights = [w / 4**scale for w, scale in zip(equations.diagonal, of_levels, strict=True)]
    border = scaled_floats(equations.border, of_levels, own) / lengths / np.sqrt(weights)[:, None]
    border = np.asarray(np.linalg.qr(border, mode="r")) if len(border) else border
    identity = np.eye(len(border))
    unit = np.block([[identity, border], [border.T, corner / lengths / lengths[:, None]]])
    smallest, largest = np.linalg.eigvalsh(unit)[[0, -1]]
    if smallest > _TRUSTED * largest:
        return math.sqrt(largest / smallest)
    return refine(lambda: _from_inverse(equations, border, largest))


def _from_inverse(equations: Equations, border: FloatArray, largest: float) -> float | None:
    """The same where floats lose the least eigenvalue: it is 1 over the inverse's largest."""
    squares = equations.corner.entries.diagonal()
    lengths = np.array([arb(square).sqrt() for square in squares], dtype=object)
    inverse = equations.inverse(ctx.prec).corner * lengths * lengths[:, None]
    if any(entry.rel_accuracy_bits() <= PRECISION for entry in inverse.diagonal()):
        return None
    trace = sum(inverse.diagonal(), arb(0))
    spread = np.vstack([-border, np.eye(len(lengths))])
    share = np.linalg.eigvalsh(spread @ (inverse / trace).astype(np.float64) @ spread.T)[-1]
    return float((trace * float(share * largest)).sqrt())
