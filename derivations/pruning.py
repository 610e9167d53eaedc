"""Pruning.

A tree has M leaves. The loss e_t of leaf t is the cost of its label, or its squared error.
The risk R is loss over the total weight W, and pruning minimises R + α·leaves.
"""

from collections.abc import Mapping
from functools import partial

from sympy import Abs, Expr, Integer, Mul, Sum

from derivations import variance
from derivations.checks import subtrees
from derivations.gini import K, c, c_l, c_r, k, other
from derivations.more_trees import costs
from derivations.proof import (
    Formula,
    Inequality,
    Page,
    entries,
    expand,
    indices,
    kept_apart,
    positives,
    real_families,
    reals,
    sizes,
    solution,
    summation,
)
from derivations.variance import Q, S, i, n, v, w, y
from reference.formulas import pruning as library
from reference.tree import Tree, fit_classification_tree

page = Page("pruning", __doc__)

(M,) = sizes("M")
(t,) = indices("t", M)
(e,) = real_families("e")
(W,) = positives("W")


page.section("The risk")

member, loss = real_families("m l")
by_rows = page.define(
    "Row i is in leaf t if m_it is 1, and not if it is 0. That leaf's value would lose l_it on it. "
    "The risk is the mean loss, and if every error costs 1 it is the error rate.",
    "R(T)",
    Sum(w[i] * Sum(member[i, t] * loss[i, t], t), i) / W,
)
leaf_weight, leaf_loss = Sum(w[i] * member[i, t], i), Sum(w[i] * member[i, t] * loss[i, t], i)
share = page.define("A leaf's share of the weight.", "P_t", leaf_weight / W)
rate = page.define("Its own error rate.", "r_t", leaf_loss / leaf_weight)
page.prove(
    "leaves_add",
    "A tree's error rate is the sum of its leaves' error rates, weighted by their shares.",
    by_rows,
    Sum(Mul(share, rate, evaluate=False), t),
    label="R(T)",
)
(unit,) = positives("u")
page.prove(
    "rate_is_a_mean",
    "A leaf's error rate is a mean of its rows' losses: if each loses u, the rate is u.",
    rate.xreplace({loss[i, t]: unit}),
    unit,
    label="r_t",
)
risk = Sum(e[t], t) / W
page.prove(
    "from_leaves",
    "So the risk needs only each leaf's total loss e_t.",
    by_rows,
    risk.xreplace({e[t]: leaf_loss}),
    label="R(T)",
)
page.tie(library.tree_risk, entries(e), W, summation(t), equals=risk)

label, label_l, label_r = indices("l i j", K)


def cost(counts: Expr, of_label: Expr) -> Expr:
    return costs.label_cost.xreplace({c[k]: counts, other: of_label})


regret_l = cost(c_l[k], label) - cost(c_l[k], label_l)
regret_r = cost(c_r[k], label) - cost(c_r[k], label_r)
page.prove(
    "no_split_raises_risk",
    "No split raises the cost of misclassification: each child could keep its parent's label l.",
    (cost(c_l[k] + c_r[k], label) - cost(c_l[k], label_l) - cost(c_r[k], label_r)) / W,
    regret_l / W + regret_r / W,
    label="R(t) − R(t_l) − R(t_r)",
    given=[
        Inequality(regret, "the children's own labels i and j cost them least")
        for regret in (regret_l, regret_r)
    ],
    sign="the two hypotheses",
)


def least_error(sums: Mapping[Expr, Expr]) -> Expr:
    return (variance.W * variance.variance).xreplace(sums)


page.prove(
    "no_split_raises_squared_error",
    "No split raises the squared error either.",
    least_error(variance.both) - least_error(variance.left) - least_error(variance.right),
    variance.reduced * (variance.means[0] - variance.means[1]) ** 2,
    label="e(t) − e(t_l) − e(t_r)",
    sign="a square times positive weights",
)


page.section("The best subtree, by induction")

(L,) = sizes("L")
(child,) = indices("j", L)
risks, leaves, best_of_child = real_families("R M B")
root_risk, price, least = reals("R(t) α B(t)")
below = Sum(best_of_child[child], child)
as_leaf = page.define(
    "A subtree at the node t is either t alone, or t with a subtree at each of its L children. "
    "Alone, it costs:",
    "C_leaf",
    root_risk + price,
)
split = page.define(
    "Otherwise, let the subtree at child j have the risk R_j and M_j leaves.",
    "C_split",
    Sum(risks[child], child) + price * Sum(leaves[child], child),
)
of_child = risks[child] + price * leaves[child]
children_are_bounded = Inequality(
    of_child - best_of_child[child], "no subtree at child j costs less than B_j", for_every=[child]
)
page.prove(
    "induction_step",
    "If B(t) is at most the sum of the children's least costs B_j, then no subtree that keeps the "
    "split at t costs less than B(t).",
    split - least,
    kept_apart(Sum(children_are_bounded.nonnegative, child), below - least),
    label="C_split − B(t)",
    given=[children_are_bounded, Inequality(below - least)],
    sign="the two hypotheses",
)
(B,) = reals("B")
cheaper = page.define(
    "So with B = ΣB_j, take the smaller of the two costs. This is their minimum:",
    "B(t)",
    (as_leaf + B - Abs(as_leaf - B)) / 2,
)
for name, option, symbol in [("leaf", as_leaf, "C_leaf"), ("split", B, "B")]:
    margin = 2 * option - as_leaf - B
    page.prove(
        f"induction_bounds_{name}",
        f"It is at most {symbol}.",
        2 * (option - cheaper),
        Abs(as_leaf - B) + margin,
        label=f"2·({symbol} − B(t))",
        sign="|d| ≥ ±d",
    )
page.prove(
    "induction_attained",
    "It equals one of the two.",
    (as_leaf - cheaper) * (B - cheaper),
    Integer(0),
)
page.remark(
    "Each of the two is the cost of some subtree. So by induction from the leaves, a subtree is "
    "optimal at α when each of its nodes takes the cheaper of its own cost and its children's best."
)


page.section("The weakest link")

(branch_risk,) = reals("R(T_t)")
excess = page.define(
    "What a branch T_t of M leaves costs, beyond its root t as a leaf.",
    "D(α)",
    (branch_risk + price * M) - as_leaf,
)
critical = page.step("SymPy solves for the tie.", "α_t", solution(excess, price))
page.prove(
    "critical_alpha",
    "That excess is M − 1 times the distance of α above (R(t) − R(T_t))/(M − 1).",
    excess,
    (M - 1) * (price - (root_risk - branch_risk) / (M - 1)),
    label="D(α)",
)
page.tie(library.critical_alpha, root_risk - branch_risk, M - 1, equals=critical)

page.headline("a subtree's cost", "R(T) + α·M, for its risk R and its M leaves")
page.headline("cutting a branch T_t", "it costs the same as the leaf t at α = {}", critical)
page.headline("the weakest link", "the branch with the least such α is cut first")

critical_at = Formula(critical, root_risk, branch_risk, M)


page.section("The error on other rows")

moments = [Sum(w[i] * y[i] ** power, i) for power in range(5)]
for function, power in [(library.value_cost, 2), (library.value_cost_squares, 4)]:
    page.tie(function, moments.__getitem__, v, equals=Sum(w[i] * (y[i] - v) ** power, i))

spread = page.define(
    "Cross-validation gives each of n rows a loss. The squared standard error of their mean is "
    "their variance over n.",
    "se²",
    expand(variance.variance / n),
)
page.tie(library.variance_of_mean, Q, S, variance.W, n, equals=spread)


page.section("Fitted trees")

page.check(
    "path",
    "A fitted tree's error is the derived risk of its leaves. Its pruning path is the derived one, "
    "and pruning at each α gives the smallest optimal subtree of all that there are.",
    partial(
        subtrees.path_is_optimal,
        Formula(risk, M, e, W),
        critical_at,
        Formula(variance.squared_error(v), n, w, y, v),
    ),
    Tree.error,
    Tree.pruning_path,
    Tree.prune,
    on=["regression", "classification"],
)


def pruning_helps_on_test_rows() -> bool:
    tree = fit_classification_tree([[1], [2], [3]], list("AAB"))
    root = tree.prune(alpha=1)
    on_training = (tree.error(), root.error()) == (0, 1 / 3)
    return on_training and (tree.error([[3]], ["A"]), root.error([[3]], ["A"])) == (1, 0)


page.refute(
    "raises_the_error",
    "Pruning raises the error.",
    "On the training rows it never falls, but on test rows it can. Fit A, A, B at x = 1, 2, 3, and "
    "test on an A at x = 3. Pruning to the root takes the error from 0 to ⅓ on the first, and from "
    "1 to 0 on the second.",
    pruning_helps_on_test_rows,
    Tree.prune,
)

if __name__ == "__main__":
    from derivations.command import main

    main(page)
