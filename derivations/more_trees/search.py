"""The fast search.

The library scores splits in floats, and compares exactly only those that floats cannot tell apart.
With many classes, it keeps a running score as it moves one row at a time across the cut.
"""

from sympy import Sum, log

from derivations import gini
from derivations.more_trees import entropy
from derivations.proof import Page, positives
from reference.formulas import impurity as library

page = Page("search", __doc__)


page.section("Many classes")

(c,) = positives("c")
square = page.step(
    "Gini's score times W adds one term for each class. Moving a row changes only its own class's.",
    "f(c)",
    gini.score.atoms(Sum).pop().function.xreplace({gini.c[gini.k]: c}),
)
page.tie(library.gini_term, c, equals=square)
product = page.step(
    "The same holds for the entropy's score.",
    "f(c)",
    entropy.score.atoms(Sum).pop().function.xreplace({entropy.counts[entropy.k]: c}),
)
page.tie(library.entropy_term, c, log, equals=product)
