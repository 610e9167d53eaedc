"""The best subset lies on one side of a hyperplane.

A child's score s is a function of its sums x: the weight W, with S = Σwy or the class weights c_k.
The gain of a split is s(x) + s(total − x) − s(total). Each score is convex, so the gain is convex
in the left child's sums. Each also lies above its tangent planes, which pass through the origin.
That is why the search need not try every subset. A least leaf size voids the argument.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, product
from typing import TypeAlias

from sympy import Abs, Expr, Sum, log

from derivations import gini, variance
from derivations.checks import enumeration
from derivations.checks.enumeration import Sums
from derivations.gini import K, k
from derivations.more_trees import entropy
from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    expand,
    indices,
    kept_apart,
    positive_families,
    positives,
    real_families,
    reals,
    sizes,
)
from derivations.proof.errors import require

page = Page("subsets_hyperplane", __doc__)

Term: TypeAlias = Callable[[Expr, Expr], Expr]

W, W2, share, other_share = positives("W W′ λ μ")
S, S2, m = reals("S S′ m")
count, count2, rate = positives("S S′ m")
c, c2, q = positive_families("c c′ q")


page.section("Each score lies above its tangent planes")


def quadratic(total: Expr, weight: Expr) -> Expr:
    return variance.score.xreplace({variance.S: total, variance.W: weight})


def logarithmic(total: Expr, weight: Expr) -> Expr:
    return total * log(total / weight)


def tangent(score: Expr, total: Expr, mean: Expr) -> Expr:
    """The linear function of the sums that has the score's slopes where S/W is `mean`."""
    slopes = [score.diff(each).xreplace({total: mean * W}) for each in (total, W)]
    return expand(slopes[0] * total + slopes[1] * W)


of_values = page.define("The variance score.", "s", quadratic(S, W))
quadratic_tangent = page.step(
    "SymPy finds its tangent plane at the mean m.", "T_m", tangent(of_values, S, m)
)
of_counts = page.define("The Poisson score.", "s", logarithmic(count, W))
logarithmic_tangent = page.step(
    "Its tangent plane at the mean m.", "T_m", tangent(of_counts, count, rate)
)


def quadratic_plane(total: Expr, weight: Expr, mean: Expr) -> Expr:
    return quadratic_tangent.xreplace({S: total, W: weight, m: mean})


def logarithmic_plane(total: Expr, weight: Expr, mean: Expr) -> Expr:
    return logarithmic_tangent.xreplace({count: total, W: weight, rate: mean})


def quadratic_gap(total: Expr, weight: Expr, mean: Expr) -> Expr:
    return weight * (total / weight - mean) ** 2


def logarithmic_gap(total: Expr, weight: Expr, mean: Expr) -> Expr:
    t = mean * weight / total
    return total * (t - 1 - log(t))


QUADRATIC = quadratic, quadratic_plane, quadratic_gap, "squares times positive weights"
LOGARITHMIC = logarithmic, logarithmic_plane, logarithmic_gap, "log t ≤ t − 1"
CRITERIA = {
    "variance": (QUADRATIC, S, S2, m),
    "Poisson": (LOGARITHMIC, count, count2, rate),
    "Gini": (QUADRATIC, c[k], c2[k], q[k]),
    "entropy": (LOGARITHMIC, c[k], c2[k], q[k]),
}


def whole(term: Expr) -> Expr:
    """A term added over the classes, if it belongs to one."""
    return Sum(term, k) if term.has(k) else term


page.prove(
    "gini_adds",
    "The Gini score adds a variance score for each class.",
    gini.score.xreplace({gini.c[k]: c[k]}),
    whole(quadratic(c[k], W)),
)
page.prove(
    "entropy_adds",
    "The entropy score adds a Poisson score for each class.",
    entropy.score,
    whole(logarithmic(c[k], W)),
    given=entropy.total,
)
for name, ((score, plane, gap, reason), total, _, mean) in CRITERIA.items():
    page.prove(
        f"{name.lower()}_above_plane",
        f"The {name} score is at least any tangent plane.",
        whole(score(total, W)) - whole(plane(total, W, mean)),
        whole(gap(total, W, mean)),
        label="s − T",
        sign=reason,
    )
for name, plane_at, total, mean, value in [
    ("variance", quadratic_tangent, S, m, of_values),
    ("Poisson", logarithmic_tangent, count, rate, of_counts),
]:
    page.prove(
        f"{name.lower()}_touches",
        f"At the node's own mean, the plane touches the {name} score.",
        plane_at,
        value,
        given=[Equation(mean, total / W, mean)],
    )


page.section("Each score is convex")

for name, (kind, total, total2, _) in CRITERIA.items():
    score, plane, gap, reason = kind
    mix, mixed_weight = share * total + other_share * total2, share * W + other_share * W2
    apart = share * score(total, W) + other_share * score(total2, W2)
    mean = mix / mixed_weight
    page.prove(
        f"{name.lower()}_convex",
        f"A mix λx + μx′ of two nodes' sums has at most the same mix of their {name} scores.",
        whole(apart) - whole(score(mix, mixed_weight)),
        whole(share * gap(total, W, mean) + other_share * gap(total2, W2, mean)),
        label="λs(x) + μs(x′) − s(λx + μx′)",
        sign=reason,
    )


page.section("The hyperplane")

(L,) = sizes("L")
(j,) = indices("j", L)
z, d, v = real_families("z d v")
(after,) = reals("s′")
before = page.define(
    "Take any split of L levels, with z_j = 1 for those on the left and else 0. At level j's sums, "
    "let the right child's tangent plane have the value v_j, and the left child's v_j + d_j. The "
    "planes are linear and touch the scores, so the children's scores add up to:",
    "s",
    Sum(z[j] * (v[j] + d[j]) + (1 - z[j]) * v[j], j),
)
on_planes = page.define(
    "Now send left the levels with d_j > 0, which lie on one side of a hyperplane through the "
    "origin. The same two planes then add up to:",
    "T",
    Sum(v[j] + (Abs(d[j]) + d[j]) / 2, j),
)
page.prove(
    "hyperplane",
    "The new children's scores s′ are at least the old ones.",
    after - before,
    kept_apart(
        after - on_planes, Sum(z[j] * (Abs(d[j]) - d[j]) + (1 - z[j]) * (Abs(d[j]) + d[j]), j) / 2
    ),
    label="s′ − s",
    given=[
        Inequality(after - on_planes, "scores lie above tangent planes"),
        *(Inequality(side, "z_j is 0 or 1", for_every=[j]) for side in (z[j], 1 - z[j])),
    ],
    sign="the hypotheses, and |d| ≥ ±d",
)
page.remark(
    "Start from a best subset. The new one is as good, so some best subset lies on one side of a "
    "hyperplane."
)

LEVELS: list[Sums] = [(sum(each), *each) for each in product(range(2), repeat=3) if any(each)]
LEVELS += [(3, 2, 1, 0), (4, 0, 1, 3)]
gini_plane = Formula(whole(quadratic_plane(c[k], W, q[k])), K, q, W, c)


def best_subsets_are_separated() -> None:
    for levels in combinations_with_replacement(LEVELS, 4):
        splits = [*enumeration.groupings(levels, 2)]
        left, right = max(splits, key=gini.rule.gain)
        planes = [
            partial(gini_plane, 3, [Fraction(part, child[0]) for part in child[1:]])
            for child in (left, right)
        ]
        side = [x for x in levels if planes[0](x[0], x[1:]) > planes[1](x[0], x[1:])]
        separated = enumeration.added(side) == left or len({*levels}) == 1
        require(separated, f"the best split of {levels} is not that of its own hyperplane")


page.claim(
    "enumerated",
    "hyperplane_three_classes",
    "Under Gini, the hyperplane of the best subset selects that very subset, for any 4 levels "
    f"from {len(LEVELS)} kinds with 3 classes, unless all 4 are alike.",
    best_subsets_are_separated,
)
