"""Absolute error.

Under least absolute deviation a leaf loses w·|y − v| on a row. Fix a value m, and sort the rows
into three kinds. Those below it are y = m − aᵢ, with weights pᵢ. Those above it are y = m + bⱼ,
with weights qⱼ. Those equal to it weigh e in all. A kind with no rows has weights of zero.
"""

from sympy import Abs, Expr, Sum

from derivations.proof import (
    Equation,
    Formula,
    Inequality,
    Page,
    expand,
    indices,
    positive_families,
    positives,
    real_families,
    reals,
    sizes,
)
from reference.formulas import impurity as library

page = Page("absolute_error", __doc__)

n, r = sizes("n r")
(i,), (j,) = indices("i", n), indices("j", r)
(a, b), (p, q) = positive_families("a b"), real_families("p q")
(d,), (m, e, P, Q) = positives("d"), reals("m e P Q")
weights: list[Equation | Inequality] = [
    Equation(Sum(p[i], i), P, P),
    Equation(Sum(q[j], j), Q, Q),
    Inequality(p[i], for_every=[i]),
    Inequality(q[j], for_every=[j]),
]


page.section("A leaf")


def loss(value: Expr) -> Expr:
    below, above = Sum(p[i] * Abs(m - a[i] - value), i), Sum(q[j] * Abs(m + b[j] - value), j)
    return below + e * Abs(m - value) + above


(v,) = reals("v")
error = page.define("A leaf that predicts v has this absolute error.", "E(v)", loss(v))
page.prove(
    "nothing_above_is_better",
    "If the rows above m weigh no more than the rest, no value m + d above it loses less.",
    error.xreplace({v: m + d}) - loss(m),
    d * (P + e - Q) + Sum(q[j] * (Abs(b[j] - d) - (b[j] - d)), j),
    label="E(m + d) − E(m)",
    given=[*weights, Inequality(P + e - Q, "at most half the weight is above m")],
    sign="|t| ≥ t, and no weight is negative",
)
page.prove(
    "nothing_below_is_better",
    "If the rows below m weigh no more than the rest, no value m − d below it loses less.",
    loss(m - d) - loss(m),
    d * (Q + e - P) + Sum(p[i] * (Abs(a[i] - d) - (a[i] - d)), i),
    label="E(m − d) − E(m)",
    given=[*weights, Inequality(Q + e - P, "at most half the weight is below m")],
    sign="|t| ≥ t, and no weight is negative",
)
page.remark("A weighted median meets both conditions, so it minimises the absolute error.")


page.section("The form in sums")

S, W, S_below = reals("S W S_b")
sums = [
    Equation(Sum(p[i] * a[i], i), m * P - S_below, S_below),
    Equation(Sum(q[j] * b[j], j), S - S_below - m * (W - P), S),
]
in_sums = page.step(
    "Let W = Σw and S = Σwy over all rows, and let P and S_b be those sums over the rows below m.",
    "E(m)",
    expand(loss(m), sums),
)
weight_below, total_below = Sum(p[i], i), Sum(p[i] * (m - a[i]), i)
page.prove(
    "in_sums",
    "With those sums written out, that is the absolute error again.",
    in_sums.xreplace(
        {
            P: weight_below,
            S_below: total_below,
            W: weight_below + e + Sum(q[j], j),
            S: total_below + e * m + Sum(q[j] * (m + b[j]), j),
        }
    ),
    loss(m),
    label="E(m)",
)
page.prove(
    "equal_rows_on_either_side",
    "It makes no difference if the rows equal to m are counted as below it.",
    in_sums.xreplace({P: P + e, S_below: S_below + e * m}),
    in_sums,
    label="E(m)",
)
page.tie(library.absolute_error, m, S, W, S_below, P, equals=in_sums)

loss_about = Formula(in_sums, m, S, W, S_below, P)
