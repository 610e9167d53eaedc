"""Sayings about Gini and twoing.

Textbooks compare the two rules in words. Here each saying is shown where it holds, and refuted
where it does not. A string such as AABC gives the classes of some rows along one feature. Φ is
the twoing criterion.
"""

from fractions import Fraction
from typing import Literal

from sympy import Abs, Expr, Integer, Rational, Sum

from derivations import gini, twoing
from derivations.checks.rules import Rule, class_sums
from derivations.gini import K, P_l, P_r, k, p_l, p_r, two_children
from derivations.proof import (
    Equation,
    Inequality,
    Page,
    indices,
    positive_families,
    reals,
    sizes,
)
from derivations.proof.errors import require_equal
from reference.tree import fit_classification_tree

page = Page("sayings", __doc__)


def best_cut(rule: Rule, labels: str) -> int:
    """How many rows the one best cut sends left. The library's tree must make the same cut."""
    codes = ["ABCD".index(label) for label in labels]
    gains: dict[int, Fraction] = {
        cut: rule.gain([class_sums(codes[:cut], 4), class_sums(codes[cut:], 4)])
        for cut in range(1, len(labels))
    }
    (best,) = [cut for cut, gain in gains.items() if gain == max(gains.values())]
    rows = [[place] for place in range(len(labels))]
    criterion: Literal["gini", "twoing"] = "gini" if rule is gini.rule else "twoing"
    tree = fit_classification_tree(rows, codes, criterion=criterion, max_depth=1)
    require_equal(f"the threshold for {labels}", tree.nodes[0].threshold, best - 0.5)
    return best


def cuts(labels: str) -> tuple[int, int]:
    """The best cut under Gini, and under twoing."""
    return best_cut(gini.rule, labels), best_cut(twoing.rule, labels)


page.section("Groups of classes that make up half the rows")

(left_classes, right_classes), (left, right) = sizes("K L"), positive_families("a b")
(of_left,), (of_right,) = indices("k", left_classes), indices("j", right_classes)
whole_classes = page.step(
    "Let a split keep each class whole, with the shares a_k on the left and b_j on the right. "
    "The difference in shares is then a_k or −b_j.",
    "Φ",
    twoing.twoing.xreplace(
        {Sum(Abs(twoing.d[k]), k): Sum(left[of_left], of_left) + Sum(right[of_right], of_right)}
    ),
)
page.prove(
    "twoing_seeks_halves",
    "Among splits that keep each class whole, twoing prefers the one whose P_l is nearest to ½.",
    whole_classes,
    Rational(1, 4) - (P_l - Rational(1, 2)) ** 2,
    label="Φ",
    given=[
        *two_children,
        Equation(Sum(left[of_left], of_left), Integer(1), left),
        Equation(Sum(right[of_right], of_right), Integer(1), right),
    ],
)
(distance,) = reals("D")
page.prove(
    "twoing_at_most_a_quarter",
    "No split at all has a value above ¼.",
    Rational(1, 4) - twoing.twoing.xreplace({Sum(Abs(twoing.d[k]), k): distance}),
    (P_l - Rational(1, 2)) ** 2 + P_l * P_r * (4 - distance**2) / 4,
    label="¼ − Φ",
    given=[*two_children, Inequality(4 - distance**2, "D = Σ|d_k| is at most 2")],
    sign="a square, and the hypothesis",
)
page.refute(
    "twoing_keeps_classes_whole",
    "Twoing always splits the rows into groups of whole classes, if a cut does so.",
    "In AAABABC the last cut does so, but twoing cuts after the third row, through the class A.",
    lambda: best_cut(twoing.rule, "AAABABC") == 3,
    fit_classification_tree,
)


page.section("Balanced splits")

page.refute(
    "twoing_more_balanced",
    "Twoing always gives a split at least as balanced as Gini's.",
    "It can: in AABCCD, Gini cuts 2 : 4 and twoing 3 : 3. But in ABACDB, Gini cuts 3 : 3 and "
    "twoing 4 : 2.",
    lambda: (cuts("AABCCD"), cuts("ABACDB")) == ((2, 3), (3, 4)),
    fit_classification_tree,
)


page.section("Noise in the labels")

(noise,) = reals("ε")


def noisy(share: Expr) -> Expr:
    return (1 - noise) * share + noise / K


expected = page.define(
    "Replace each label, with probability ε, by a class drawn uniformly. A share p_k then has "
    "this expected value.",
    "p′_k",
    noisy(gini.p[k]),
)
page.prove(
    "noisy_shares_add",
    "These are still shares.",
    Sum(expected, k),
    Integer(1),
    given=gini.shares_add,
)
with_noise = {p_l[k]: noisy(p_l[k]), p_r[k]: noisy(p_r[k])}
criteria = {"Gini": gini.gain, "twoing": twoing.twoing.xreplace({twoing.d[k]: p_l[k] - p_r[k]})}
for name, value in criteria.items():
    page.prove(
        f"noise_scales_{name.lower()}",
        f"At the expected shares, the {name} value of every split is multiplied by (1 − ε)².",
        value.xreplace(with_noise),
        (1 - noise) ** 2 * value,
        given=two_children,
    )
page.refute(
    "gini_bears_noise",
    "Gini always bears a wrong label at least as well as twoing.",
    "Neither rule does. Both cut ABABCD after the fourth row, and a D "
    "in the second place moves only Gini's cut. Both cut AAABCD after the third, and a D in the "
    "first place moves only twoing's.",
    lambda: (
        [*map(cuts, ["ABABCD", "ADABCD", "AAABCD", "DAABCD"])] == [(4, 4), (3, 4), (3, 3), (3, 4)]
    ),
    fit_classification_tree,
)
