"""Exact arithmetic, rounded once.

A root, a logarithm or a tail is enclosed in a ball, which is narrowed until it decides the answer.
No ball decides a tie, so the library must recognise one exactly. These checks give it ties, and
numbers that differ from one only in their 300th bit.
"""

from derivations.checks import arithmetic, digits
from derivations.command import main
from derivations.proof import Page
from reference.exact.definite import Definite
from reference.exact.digit_products import add_square
from reference.exact.digits import split_floats, split_integers
from reference.exact.integers import over_power_of_two
from reference.exact.logarithms import ln, log2, rounded_ratio
from reference.exact.tails import rounded_tail
from reference.linear.engine.fixed_point import Fixed

page = Page("arithmetic", __doc__)


page.section("Ties")

page.claim(
    "checked",
    "logarithms",
    "Multiples of logarithms compare as the powers do, even when those agree to 700 bits.",
    arithmetic.logarithms_compare_as_powers,
    log2,
    ln,
)
page.claim(
    "checked",
    "ties",
    "Ratios, roots and ratios of logarithms round to the nearest float, and a tie to the even one.",
    arithmetic.ties_round_to_even,
    rounded_ratio,
)
page.claim(
    "checked",
    "tails",
    "So do p-values and the ends of intervals, where the distribution has a closed form.",
    arithmetic.tails_have_their_closed_forms,
    rounded_tail,
)


page.section("Digits")

page.claim(
    "checked",
    "integers",
    "Floats of any size become integers over their least common denominator.",
    digits.floats_become_integers,
    over_power_of_two,
)
page.claim(
    "checked",
    "digits",
    "A grid of digits holds ordinary floats exactly, and reports just those that it cannot hold.",
    digits.digits_hold_the_rows_that_fit,
    split_floats,
)
page.claim(
    "checked",
    "long_integers",
    "Integers of any length become digits of at most 2²¹ in size.",
    digits.integers_become_short_digits,
    split_integers,
)
page.claim(
    "checked",
    "products",
    "Sums of products of digits are exact, for sparse digits and for the largest.",
    digits.products_of_places_are_exact,
    add_square,
)
page.claim(
    "checked",
    "fixed_point",
    "Products and combinations in fixed point are within their bounds, and the bounds give away at "
    "most 12 bits.",
    digits.fixed_point_keeps_its_bounds,
    Fixed.combined,
)
page.claim(
    "checked",
    "refinement",
    "A refined solution is a narrow ball about the exact one, at any scale of the columns.",
    digits.refined_solutions_are_enclosed,
    Definite.solve,
)

if __name__ == "__main__":
    main(page)
