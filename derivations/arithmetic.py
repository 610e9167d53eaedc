"""Exact arithmetic, rounded once.

A root, a logarithm or a tail is enclosed in a ball, which is narrowed until it decides the answer.
No ball decides a tie, so the library must recognise one exactly. These checks give it ties, and
numbers that differ from one only in their 300th bit.
"""

from derivations.checks import arithmetic
from derivations.command import main
from derivations.proof import Page
from reference.exact.logarithms import ln, log2, rounded_ratio
from reference.exact.tails import rounded_tail

page = Page("arithmetic", __doc__)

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

if __name__ == "__main__":
    main(page)
