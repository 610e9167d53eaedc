"""The terms of a model.

A column of levels enters a model as indicators dₖ, of which each row has exactly one equal to 1.
A formula may multiply them by another term u, and u = 1 gives the levels' own effects.
"""

from functools import partial

from sympy import Sum

from derivations.checks import designs
from derivations.command import main
from derivations.least_squares import gradient_at
from derivations.proof import Page, indices, real_families, reals, sizes
from reference.linear import Accumulator, fit_linear

page = Page("least_squares_terms", __doc__)

(levels,) = sizes("L")
(k,) = indices("k", levels)
d, gamma = real_families("d γ")
u, base = reals("u γ_b")


page.section("The baseline")

page.prove(
    "baseline",
    "The levels' coefficients can be measured from that of a baseline level b.",
    Sum(gamma[k] * d[k] * u, k),
    base * u * Sum(d[k], k) + Sum((gamma[k] - base) * d[k] * u, k),
)
page.remark(
    "Since Σdₖ = 1, the first part on the right is a multiple of u, and in the second the baseline "
    "has the coefficient 0. So where u is a term of the model, the baseline needs no column."
)
page.check(
    "formula",
    "A formula with an interaction, a chosen baseline, a power, a log and a root is fitted in "
    "chunks that each lack two levels. The derived gradient is zero on columns built by hand.",
    partial(designs.formula_is_fitted, gradient_at),
    Accumulator.add,
    on=["regression"],
)
page.claim(
    "checked",
    "columns",
    "So it is with no intercept, a polynomial, an exponential and a ratio. The plain definition "
    "builds the columns of an interaction alike.",
    partial(designs.columns_are_built, gradient_at),
    fit_linear,
)
page.check(
    "powers",
    "At degree 2, merged chunks give no square to a column of two values, and give one to a column "
    "of three. The derived gradient is zero on those terms.",
    partial(designs.chunks_agree_on_powers, gradient_at),
    Accumulator.add,
    on=["regression"],
)

if __name__ == "__main__":
    main(page)
