"""The inverse in floats.

R is what LAPACK gives for the inverse of A, and nothing about it is trusted. A has side p and a
diagonal between ½ and 2. A norm is the largest sum of absolute values in a row.
"""

from fractions import Fraction

import numpy as np
import z3

from derivations.bounds.provers import (
    NEARLY_ONE,
    BoundsPage,
    U,
    at_least,
    between,
    prove,
    sides,
    sum_error,
)
from derivations.bounds.tracing import (
    StandIn,
    Traced,
    exactly,
    numpy,
    same,
    stand_in,
    term,
    tracing,
)
from derivations.proof.errors import require
from reference.exact import definite
from reference.linear.engine import near_rank, pivots

page = BoundsPage("inverse", __doc__)

_LONGEST = 2_000
"""The bits of the longest diagonal entry that is tried."""


class _Matrix(str):
    """A matrix that is known only by how it was made."""

    def __matmul__(self, other: str) -> "_Matrix":
        return _Matrix(f"{self}{other}")

    def __sub__(self, other: str) -> "_Matrix":
        return _Matrix(f"{self} − {other}")


@page.bound("enumerated", definite.scales)
def diagonal() -> str:
    """The scales bring each diagonal entry between ½ and 2."""
    squares = [end for bits in range(_LONGEST) for end in (2**bits, 2 ** (bits + 1) - 1)]
    for square, scale in zip(squares, definite.scales(np.array(squares)), strict=True):
        require(Fraction(1, 2) <= Fraction(square, 4**scale) < 2, f"{square} is scaled wrongly")
    return (
        f"exact arithmetic: the least and greatest integer of each length up to {_LONGEST:,} bits"
    )


@page.bound("proved", definite.float_inverse)
def norms() -> str:
    """Let α bound ‖I − RA‖ by its value in floats, the product's p roundings, and the rounding of
    A. Where an inverse is accepted, α < 1. And since ‖A⁻¹‖ ≤ ‖R‖ + α‖A⁻¹‖, its `norm` is at least
    ‖A⁻¹‖, and its `error` at least α‖A⁻¹‖. Refinement encloses a solution by that norm."""
    size, of_r, of_a, of_rest, of_inverse = z3.Reals("p norm_R norm_A norm_rest norm_inverse")
    in_floats = {"R": of_r, "A": of_a, "I − RA": of_rest}
    linalg = stand_in(inv=lambda _: _Matrix("R"))
    scaled: StandIn = _Matrix("A")
    with tracing(
        definite,
        np=numpy(linalg=linalg, eye=lambda _: _Matrix("I")),
        len=lambda _: Traced(size),
        _norm=lambda matrix: Traced(in_floats[matrix]),
    ) as path:
        inverse = definite.float_inverse(scaled)
    assert inverse is not None
    defect, limit = sides(*path)
    rounding_of_a = U * of_a + size / 2**definite._GUARD_BITS
    alpha = (of_rest + of_r * (sum_error(size) * of_a + rounding_of_a)) * NEARLY_ONE**3
    prove(
        z3.And(
            alpha < 1,
            of_inverse <= at_least(inverse.norm),
            alpha * of_inverse <= at_least(inverse.error),
        ),
        at_least(defect) <= limit,
        between(1, size, 2**31),
        of_a >= Fraction(1, 2),
        of_r >= 0,
        of_rest >= 0,
        between(0, of_inverse, of_r * NEARLY_ONE + alpha * of_inverse),
    )
    return "z3, traced with each matrix as its norm"


@page.bound("proved", near_rank.NearRank._is_far_from_dependent)
def far_from_dependent() -> str:
    """Where one norm clears p columns of depending on one another but for rounding, what rounding
    could explain of any combination Av is less than its squared length."""
    size, norm, error, squares, explained, length = z3.Reals("p norm error vv explained length")
    traced_size, traced_norm, traced_error = exactly(size, norm, error)
    equations = stand_in(columns=(), corner=stand_in(approximate=stand_in(norm=traced_norm)))
    with tracing(near_rank, rational=same, len=lambda _: traced_size):
        rule = stand_in(_largest_error=traced_error)
        is_clear = near_rank.NearRank._is_far_from_dependent(rule, equations)
    prove(
        explained < length,
        term(is_clear),
        size >= 1,
        norm > 0,
        squares > 0,
        between(0, explained, 2 * size * squares * error),
        length * norm >= squares,
    )
    return "z3, traced; the two inequalities for matrices are by hand"


@page.bound("proved", pivots.residual_error)
def squared_residual() -> str:
    """Cholesky's method in floats, which pivots among dependent columns, is exact for some
    A + E. An entry of E has the rounding of A, and p + 2 roundings of terms that add up to 2. A
    squared residual is the least vᵀAv over the v = (1, −c), so E moves it by at most ‖E‖‖v‖², for
    the best v of A or of A + E. The inverse's norm bounds both. The claim leaves room for three
    more roundings, in making the residual a share."""
    size, norm, squares, moved = z3.Reals("p norm cc moved")
    bound = pivots.residual_error(Traced(size), Traced(norm))  # type: ignore[arg-type]
    entry = 2 * (sum_error(size + 2) * NEARLY_ONE + U) + z3.Q(1, 2**definite._GUARD_BITS)
    of_e = size * entry
    prove(
        moved + 3 * U * (2 + moved) * NEARLY_ONE <= at_least(bound),
        at_least(bound) < 1,
        between(1, size, 2**16),
        norm >= z3.Q(1, 2),
        squares >= 0,
        squares * (1 - of_e * norm) <= norm * (2 + of_e + moved),
        between(0, moved, of_e * (1 + squares)),
    )
    return "z3, traced; Cholesky's backward error and the inequalities for matrices are by hand"
