"""Entropy.

The identities are proved for positive shares and natural logarithms. An empty class adds
0·log 0 = 0, and another base scales everything alike. The library counts in bits.
"""

from itertools import combinations_with_replacement, product

from sympy import Expr, Integer, Sum, log

from derivations.checks import trees
from derivations.checks.rules import Rule
from derivations.impurity import L, P, gain_at, j
from derivations.proof import (
    Equation,
    Formula,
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
from derivations.proof.errors import require
from reference.formulas import impurity as library

page = Page("entropy", __doc__)

(K,) = sizes("K")
(k,) = indices("k", K)
(child,) = indices("i", L)
p, shares, counts = positive_families("p q c")
(W,) = positives("W")


def entropy(share: Expr) -> Expr:
    return -Sum(share * log(share), k)


of_node = page.define("The entropy of a node with the class shares p_k.", "i(t)", entropy(p[k]))


page.section("The form in counts")

total = [Equation(Sum(counts[k], k), W, W)]
in_counts = expand(of_node.xreplace({p[k]: counts[k] / W}), total)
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


page.section("A split never raises it")

mixed = page.step(
    "Child i has the class shares q_ik, and the parent's are their mix.",
    "p_k",
    Sum(P[child] * shares[child, k], child),
)
t = mixed / shares[j, k]
page.prove(
    "gain",
    "For any number of children with positive class shares, the gain is never negative.",
    entropy(mixed) - Sum(P[j] * entropy(shares[j, k]), j),
    Sum(P[j] * shares[j, k] * (t - 1 - log(t)), k, j),
    label="Δi",
    given=[Equation(Sum(P[j], j), Integer(1), P)],
    sign="log t ≤ t − 1, with t = p_k/q_jk",
)

in_bits = Formula(in_counts, K, W, counts, logarithm=exact_log2)
rule = Rule.of_impurity("entropy", in_bits, gain_at)


def never_negative() -> None:
    nodes = [(sum(each), *each) for each in product(range(3), repeat=3) if any(each)]
    for children in combinations_with_replacement(nodes, 2):
        require(rule.gain(children) >= 0, f"the children {children} have a negative gain")


page.claim(
    "enumerated",
    "gain_with_empty_classes",
    "The same holds with empty classes, for two children with up to 2 rows of each of 3 classes.",
    never_negative,
)


page.section("Fitted trees")

trees.check(page, rule)
