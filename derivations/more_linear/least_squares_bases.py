"""Orthogonal polynomials and B-splines.

These are the columns that `poly`, `bs` and `ns` make of one column x. Each step of the two
recursions is proved here. The inductions that join the steps are argued in the remarks.
"""

from fractions import Fraction
from itertools import combinations_with_replacement, product

from sympy import Sum

from derivations.proof import Page, indices, real_families, reals, sizes
from derivations.proof.errors import require
from reference.plain.options import bases

page = Page("least_squares_bases", __doc__)

n, m = sizes("n m")
(i,), (k,) = indices("i", n), indices("k", m)


page.section("Three terms give orthogonal columns")

x, p, r, q, s = real_families("x p r q s")
a, b, c, d = reals("a b c d")
following = page.define(
    "Let p be the latest polynomial and r the one before, with the values pᵢ and rᵢ in row i. "
    "The first is 1, with 0 before it. The next has one degree more, and a leading 1 again.",
    "p⁺ᵢ",
    (x[i] - a) * p[i] - b**2 * r[i],
)
page.prove(
    "against_the_latest",
    "The product of p⁺ with p has a part that a = Σxp²/Σp² makes zero, and a multiple of Σpr.",
    Sum(following * p[i], i),
    (Sum(x[i] * p[i] ** 2, i) - a * Sum(p[i] ** 2, i)) - b**2 * Sum(p[i] * r[i], i),
    label="Σp⁺p",
)
successor = page.define(
    "An earlier polynomial q, with s before it, was followed in the same way.",
    "q⁺ᵢ",
    (x[i] - c) * q[i] - d**2 * s[i],
)
page.prove(
    "against_an_earlier",
    "The factor x moves from p to q, so the product of p⁺ with q is made of earlier products.",
    Sum(following * q[i], i),
    Sum(p[i] * successor, i)
    + (c - a) * Sum(p[i] * q[i], i)
    + d**2 * Sum(p[i] * s[i], i)
    - b**2 * Sum(r[i] * q[i], i),
    label="Σp⁺q",
)
page.remark(
    "Suppose that the polynomials up to p are orthogonal. Then Σp⁺p = 0. If q is r, then q⁺ is p, "
    "and Σp⁺q = Σp² − b²Σr², which is 0 with b² = Σp²/Σr². If q is earlier still, all four sums on "
    "the right are 0. So p⁺ is orthogonal to them all. `poly` divides each by its length."
)

_VALUES = [[*map(Fraction, xs)] for xs in (range(9), [0, 0, 1, 3, 3, 4, 10, 25, 26])]


def are_orthonormal() -> None:
    for xs in _VALUES:
        learned = bases.recurrence([sum((x**j for x in xs), Fraction()) for j in range(9)])
        rows = [[Fraction(1, 3), *bases.orthogonal_polynomials(x, *learned)] for x in xs]
        for left, right in combinations_with_replacement(range(5), 2):
            error = float(sum(row[left] * row[right] for row in rows) - (left == right))
            require(abs(error) < 2**-45, f"columns {left} and {right} are off by {error}")


page.claim(
    "checked",
    "orthonormal",
    "On two sets of nine values, the plain columns up to degree 4 are orthonormal within 2⁻⁴⁵. "
    "They are not exactly so, since each a and b is rounded once.",
    are_orthonormal,
    bases.recurrence,
    bases.orthogonal_polynomials,
)


page.section("The B-splines add up to one")

B, lower, upper = real_families("B l u")
(t,) = reals("x")
rising, falling = ((part / (upper[k] - lower[k])) for part in (t - lower[k], upper[k] - t))
page.prove(
    "shares",
    "A B-spline Bₖ between the knots lₖ and uₖ hands one share to the k-th spline of the next "
    "degree, and one to the spline before that. The two shares add up to Bₖ.",
    rising * B[k] + falling * B[k],
    B[k],
)
page.remark(
    "So a step keeps the sum of the splines. At degree 0 that is 1, since just one interval holds "
    "x. The boundary knots are repeated, so the splines at the two ends, which would hand a share "
    "outside, are 0. Hence all the B-splines together repeat the intercept, and `bs` and `ns` "
    "leave out the first."
)


def add_up_to_one() -> None:
    for xs, degree, place in product(_VALUES, range(1, 5), range(-3, 60, 2)):
        total = sum(bases.b_splines(Fraction(place, 2), xs[1:], degree))
        require(total == 1, f"at {place}/2, those of degree {degree} add up to {total}")


page.claim(
    "checked",
    "partition_of_unity",
    "The plain B-splines of degrees 1 to 4 add up to exactly 1, on uneven and repeated knots, and "
    "beyond the boundaries.",
    add_up_to_one,
    bases.b_splines,
)
