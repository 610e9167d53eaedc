"""What floats show of an inverse.

A has side p and a diagonal between ½ and 2. T is its preconditioner, and H = TᵀAT.
"""

from fractions import Fraction
from functools import partial

import numpy as np
import z3

from derivations.bounds.provers import (
    NEARLY_ONE,
    BoundsPage,
    U,
    at_least,
    between,
    prove,
    sum_error,
    within,
)
from derivations.bounds.tracing import (
    StandIn,
    Traced,
    exactly,
    floats,
    same,
    stand_in,
    term,
    tracing,
)
from derivations.proof.errors import require
from reference.exact import definite, refinement
from reference.linear.engine import near_rank, pivots

page = BoundsPage("inverse", __doc__)

_LONGEST = 2_000
"""The bits of the longest diagonal entry that is tried."""


@page.bound("enumerated", definite.scales)
def diagonal() -> str:
    """The scales bring each diagonal entry between ½ and 2."""
    squares = [end for bits in range(_LONGEST) for end in (2**bits, 2 ** (bits + 1) - 1)]
    for square, scale in zip(squares, definite.scales(np.array(squares)), strict=True):
        require(Fraction(1, 2) <= Fraction(square, 4**scale) < 2, f"{square} is scaled wrongly")
    return (
        f"exact arithmetic: the least and greatest integer of each length up to {_LONGEST:,} bits"
    )


class _Matrix(str):
    """A matrix that is known only by how it was made."""

    @property
    def T(self) -> "_Matrix":
        return _Matrix(f"{self}ᵀ")

    def __matmul__(self, other: str) -> "_Matrix":
        return _Matrix(f"{self}{other}")

    def __abs__(self) -> "_Matrix":
        return _Matrix(f"|{self}|")

    def sum(self, axis: int) -> Traced:
        return Traced(z3.Real(f"sum({self}, {axis})"))


@page.bound("proved", definite.Definite.rough_inverse, refinement.true_skew)
def norms() -> str:
    """A⁻¹ = TH⁻¹Tᵀ, so with δ ≥ ‖I − H‖ each vᵀA⁻¹v is vᵀTTᵀv over some number within δ of 1. So
    the ball about a row's squared length, which takes p + 2 roundings, holds that entry of the
    inverse's diagonal. And `norm` is at least ‖A⁻¹‖, though TTᵀ's largest sum of a row is off by a
    share of p²u."""
    size, skew, growth, divisor, entry, of_inverse = z3.Reals("p delta growth divisor entry norm")
    length, row_sum = z3.Reals(["length(T, 1)", "sum(|TTᵀ|, 1)"])

    def lengths(T: str, axis: int) -> StandIn:
        return stand_in(item=lambda _: Traced(z3.Real(f"length({T}, {axis})")))

    def end(side: int, middle: StandIn, radius: StandIn = None) -> StandIn:
        """Of a ball, which Arb works out with no error, or else a power of two."""
        if radius is None:
            return middle[0] * Fraction(2) ** middle[1]
        return Traced(middle + side * term(radius), object)

    given: StandIn = _Matrix("T"), Traced(skew)
    matrix, ends = stand_in(approximate=refinement.Preconditioner(*given), scales=[3]), []
    with tracing(refinement, norm=lengths, float=same):
        for side in (-1, 1):
            with tracing(definite, arb=partial(end, side)):
                ends.append(definite.Definite.rough_inverse(matrix, 0))
        bound = at_least(matrix.approximate.norm)
    least_skew = at_least(refinement.true_skew(*floats(0, growth, 1, size)))
    accepted = [
        between(least_skew, skew, refinement.MAX_SKEW),
        within(divisor - 1, skew * NEARLY_ONE**4),
        between(1, size, 2**16),
        growth >= 1 - skew,
    ]
    prove(
        between(ends[0], entry / 4**3, ends[1]),
        *accepted,
        length >= z3.Q(1, 2),
        within(length * length - entry * divisor, sum_error(size + 2) * entry * divisor),
    )
    prove(of_inverse <= bound, *accepted, between(0, of_inverse * divisor, row_sum * NEARLY_ONE))
    return "z3, traced with each matrix as its norm"


@page.bound("proved", near_rank.NearRank._is_clear)
def far_from_dependent() -> str:
    """Where one norm clears p columns of depending on one another but for rounding, what rounding
    could explain of any combination Av is less than its squared length."""
    size, norm, error, squares, explained, length = z3.Reals("p norm error vv explained length")
    traced_size, traced_norm, traced_error = exactly(size, norm, error)
    equations = stand_in(approximate=stand_in(norm=traced_norm))
    with tracing(near_rank, rational=same, len=lambda _: traced_size):
        rule = stand_in(_largest_error=traced_error, _equations=lambda _: equations)
        is_clear = near_rank.NearRank._is_clear(rule, ())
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
