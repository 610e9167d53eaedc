"""Entropy.

The identities are proved for positive shares and natural logarithms. An empty class adds
0·log 0 = 0, and another base scales everything alike. The library counts in bits.
"""

from sympy import Expr, Integer, Sum, log

from derivations.checks import trees
from derivations.checks.rules import Rule
from derivations.impurity import L, P, c, gain_at
from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    entries,
    exact_log2,
    expand,
    indices,
    positive_families,
    positives,
    sizes,
    summation,
)
from reference.formulas import impurity as library

page = Page("entropy", "Entropy", __doc__)

(K,) = sizes("K")
(k,) = indices("k", K)
(child,) = indices("c′", L)
p, shares, counts = positive_families("p q c")
(W,) = positives("W")


def entropy(share: Expr) -> Expr:
    return -Sum(share * log(share), k)


page.define("The entropy of a node with the class shares p_k.", "i(t)", entropy(p[k]))


# The form in counts.

total = [Equation("the class weights add up to W", Sum(counts[k], k), W, W)]
in_counts = expand(entropy(counts[k] / W), total)
page.prove(
    "in_counts",
    "With p_k = c_k/W, it takes logarithms of the weights alone.",
    entropy(counts[k] / W),
    log(W) - Sum(counts[k] * log(counts[k]), k) / W,
    given=total,
)
score = page.step(
    "Nothing here adds over rows, so this is the node's score.", "−W·i(t)", expand(-W * in_counts)
)
page.tie(library.entropy, entries(counts), W, summation(k), log, equals=in_counts)
page.tie(library.entropy_score, entries(counts), W, summation(k), log, equals=score)


# A split never raises it.

mixed = page.step(
    "Child c has the class shares q_ck, and the parent's are their mix.",
    "p_k",
    Sum(P[child] * shares[child, k], child),
)
t = mixed / shares[c, k]
page.prove(
    "gain",
    "For any number of children, the gain is never negative.",
    entropy(mixed) - Sum(P[c] * entropy(shares[c, k]), c),
    Sum(P[c] * shares[c, k] * (t - 1 - log(t)), k, c),
    label="Δi",
    given=[
        Equation("the children's shares add up to 1", Sum(P[c], c), Integer(1), P),
        Inequality("t = p_k/q_ck is positive", [t - 1 - log(t)]),
    ],
    sign="log t ≤ t − 1",
)

in_bits = Formula(in_counts, K, W, counts, logarithm=exact_log2)
trees.check(page, Rule.of_impurity("entropy", in_bits, gain_at))

if __name__ == "__main__":
    page.run()
