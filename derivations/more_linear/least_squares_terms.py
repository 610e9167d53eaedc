"""The terms of a model.

A column of levels enters a model as indicators dₖ, of which each row has exactly one equal to 1.
A formula may multiply them by another term u, and u = 1 gives the levels' own effects.
"""

from sympy import Sum

from derivations.proof import Page, indices, real_families, reals, sizes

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
