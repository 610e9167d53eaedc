"""Refinement from the rows.

F has m rows and k columns, and G = FᵀF. Nothing about the preconditioner T is trusted. H = TᵀGT,
κ = ‖F‖‖T‖, and the norms of matrices are Frobenius's.
"""

from fractions import Fraction

import numpy as np
import z3

from derivations.bounds.digits import JOINED_LIMIT, are_digits, integers, value_of
from derivations.bounds.provers import (
    NEARLY_ONE,
    BoundsPage,
    U,
    at_least,
    between,
    margin,
    prove,
    sum_error,
    within,
)
from derivations.bounds.tracing import StandIn, Traced, cells, tracing
from reference.exact import digit_products, digits, refinement
from reference.linear.engine import row_solution
from reference.linear.terms import MAX_TERMS
from reference.plain.options.input_rounding import FLOAT32_BITS, FLOAT_ERROR, SPREAD_SHARE

page = BoundsPage("refinement", __doc__)

m, k, skew, kappa = z3.Reals("m k skew kappa")


def accepted(growth: z3.ArithRef) -> list[z3.BoolRef]:
    """What is known once a preconditioner has passed its test."""
    given: list[StandIn] = [*map(Traced, (skew, growth, m, k))]
    return [
        at_least(refinement.true_skew(*given)) <= refinement.MAX_SKEW,
        between(1, m, 2**21),
        between(1, k, 2**21),
        skew >= 0,
        kappa >= 0,
    ]


@page.bound("proved", refinement.true_skew)
def by_cholesky() -> str:
    """Each entry of F is off by 4u, and Tᵀ(FᵀF)T takes m + 2k more roundings of terms that add up
    to κ². Where the test passes, ‖I − H‖ is within its limit."""
    true = (skew + sum_error(m + 2 * k + 8) * kappa**2) * NEARLY_ONE**2
    prove(true <= refinement.MAX_SKEW * NEARLY_ONE**4, *accepted(kappa**2))
    return "z3, traced; the inequalities for matrices are by hand"


@page.bound("proved", refinement.true_skew)
def by_qr() -> str:
    """Q = FT in floats is off by e = (k + 4)uκ, which moves QᵀQ by 2e‖Q‖₂ + e². That product's own
    m roundings are of terms that add up to ‖Q‖². Here ‖Q‖₂ < 6/5 and ‖Q‖² < 3k/2."""
    off = sum_error(k + 4) * kappa
    true = (skew + off * z3.Q(12, 5) + off * off + sum_error(m) * k * z3.Q(3, 2)) * NEARLY_ONE**2
    prove(true <= refinement.MAX_SKEW * NEARLY_ONE**4, *accepted(kappa + k))
    return "z3, traced; the inequalities for matrices are by hand"


@page.bound("proved", refinement.Preconditioner.refined)
def error() -> str:
    """Let t = Tᵀg for the exact residual g = Ge. Then ‖Fe‖² = tᵀH⁻¹t and T⁻¹e = H⁻¹t. In floats, t
    is off by (k + 2)u‖T‖‖g‖, and ‖g‖ ≤ ‖F‖‖Fe‖. Both norms stay within the bound, with room for
    its own roundings."""
    t, found, energy, distance = z3.Reals("t found energy distance")
    least, bound = 1 - refinement.MAX_SKEW * NEARLY_ONE**4, refinement.ERROR_FACTOR * found
    prove(
        z3.And(energy * NEARLY_ONE**4 <= bound, distance * NEARLY_ONE**4 <= bound),
        *accepted(kappa),
        t >= 0,
        energy * energy * least <= t * t,
        distance * least <= t,
        found >= t - (k + 2) * U * NEARLY_ONE * kappa * energy,
    )
    return "z3; the inequalities for matrices are by hand"


@page.bound("proved", refinement.Preconditioner.refined)
def underflow() -> str:
    """A residual of rationals may be tiny. Each of the k squares in its norm loses at most 2⁻¹⁰⁷⁴,
    and each entry as much, times ‖T‖ < 2⁵³. Both are below u of the least error that is trusted."""
    lost = Fraction(2**21 * 2**53, 2**1074)
    return f"exact arithmetic; {margin(Fraction(refinement.LEAST_ERROR) ** 2 / 2**55, lost)}"


@page.bound("proved", row_solution.RowSolution._require_clear)
def clear_of_rounding() -> str:
    """(G⁻¹)ⱼⱼ is at most ‖Tⱼ‖²/(1 − ‖I − H‖). Under the limit on inflation no guessed error counts,
    and the known errors of the most columns of float32 explain less than the other columns leave
    of a residual."""
    inflation = row_solution.MAX_INFLATION / (1 - refinement.MAX_SKEW) * NEARLY_ONE**8
    others = row_solution.MAX_EXPLAINED / (1 - refinement.MAX_SKEW) * NEARLY_ONE**8
    margin(1, others + inflation * MAX_TERMS * FLOAT_ERROR[FLOAT32_BITS] ** 2)
    return f"exact arithmetic; {margin(1, inflation * SPREAD_SHARE**2)}"


@page.bound("bounded", digits.carried, digit_products.long_product)
def carried() -> str:
    """A long product's sums stay within what `join` takes. Carried, they are the digits of the same
    number, and no int64 overflows."""
    margin(JOINED_LIMIT, digit_products.MAX_PRODUCTS * digits.LARGEST_DIGIT**2)
    for count in range(1, 4):
        places = integers("place", count)
        with tracing(digits):
            out = digits.carried(cells([Traced(place, np.int64) for place in places]))
        limits = (within(place, JOINED_LIMIT) for place in places)
        prove(z3.And(value_of(out) == value_of(places), are_digits(out)), *limits, integers=True)
    return f"z3, traced: up to {count} places"
