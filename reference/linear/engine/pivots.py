"""The first pivots of the rule for dependent columns, from Cholesky's method in floats."""

from collections.abc import Callable

import numpy as np
from flint import fmpq

from reference.exact.definite import scaled_floats, scales
from reference.exact.integers import UNIT_ROUNDOFF
from reference.exact.rational import rounded
from reference.exact.refinement import SAFETY
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import Gram
from reference.linear.engine.rank import Support
from reference.plain.options.input_rounding import PIVOT_SHARE

FEW_COLUMNS = 24
"""Up to here, balls take no longer than floats."""

_LEAST_PIVOT = 2.0**-20
"""Past a shorter residual, the bound on the errors would decide little."""


def sure_pivots(
    gram: Gram, first: list[int], own: dict[int, fmpq], equations: Callable[[Support], Equations]
) -> list[int]:
    """The indicators `first`, and the columns that the rule is sure to take next, if it keeps all.

    `own` has the other columns' squared spreads.
    """
    columns = [*first, *own]
    if len(own) <= max(FEW_COLUMNS, len(first)):
        return first
    halves = scales(gram.squares(columns))
    A = scaled_floats(gram.block(columns, columns), halves, halves)
    scaled = (own[j] / 4**half for j, half in zip(own, halves[len(first) :], strict=True))
    spreads = np.array([1.0] * len(first) + [*map(rounded, scaled)])
    if spreads.min() < _LEAST_PIVOT:
        return first
    lengths, factor, taken, margins = A.diagonal().copy(), np.zeros_like(A), [], []
    for step in range(len(A)):
        shares = lengths / spreads
        bar = shares.max() * float(PIVOT_SHARE)
        k = step if step < len(first) else int((shares >= bar).argmax())
        if lengths[k] < _LEAST_PIVOT:
            break
        margins.append(np.inf if step < len(first) else np.abs(shares[: k + 1] - bar).min())
        factor[step] = (A[k] - factor[:step, k] @ factor[:step]) / np.sqrt(lengths[k])
        lengths -= factor[step] ** 2
        lengths[k] = -np.inf
        taken.append(columns[k])
    if len(taken) < len(first) or not (T := equations((*sorted(taken),)).approximate):
        return first
    error = residual_error(len(A), T.norm) / spreads.min()
    return taken[: max(len(first), int(np.argmin([*(np.array(margins) > 2 * error), False])))]


def residual_error(size: int, norm: float) -> float:
    """How far a squared residual in floats can be from the true one, if this is below 1.

    It is the exact one for some A + E. For side p, an entry of E is at most 2(p + 3)u, from the
    rounding of A and from Cholesky's method, so ‖E‖ ≤ ε = 2p(p + 3)u. A squared residual is the
    least vᵀAv, so it moves by at most ε‖v‖², and ‖v‖² is about 1 + 2‖A⁻¹‖ at most, where `norm`
    bounds the inverse over the pivots.
    """
    return SAFETY * 2 * size * (size + 3) * UNIT_ROUNDOFF * (1 + 4 * norm)
