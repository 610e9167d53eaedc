"""Priors and costs.

Class k has the weight N_k in the data and c_k in a node. Its prior is π_k, and giving the label l
to one of its rows costs C_kl. Priors act as weights on the classes, and so do costs that depend
on the true class alone.
"""

from functools import partial

from sympy import KroneckerDelta, Sum

from derivations import gini
from derivations.checks import trees
from derivations.gini import K, c, k, other
from derivations.proof import (
    Formula,
    Page,
    entries,
    factorise,
    indices,
    positive_families,
    positives,
    real_families,
    sizes,
    solution,
    summation,
)
from reference.formulas import impurity, pruning
from reference.tree import fit_classification_tree

page = Page("costs", __doc__)

prior, N, error_cost = positive_families("π N a")
(C,) = real_families("C")
(f,) = positives("f")


page.section("Priors")

joint = page.define(
    "The chance of being in class k and reaching the node.", "p(k, t)", prior[k] * c[k] / N[k]
)
factor = page.step(
    "Find the factor f on each row of class k that gives the class its prior: f·N_k = π_k.",
    "f_k",
    solution(f * N[k] - prior[k], f),
)
(n,) = sizes("n")
row, any_row = indices("i j", n)
(w,), (member,) = positive_families("w"), real_families("m")
in_rows = {N[k]: Sum(w[any_row, k], any_row), c[k]: Sum(w[row, k] * member[row], row)}
reweighted = page.define(
    "Let w_ik be the weight that row i has in class k, and m_i be 1 if the row reaches the node, "
    "and else 0. Multiply each weight by its class's factor.",
    "w′_ik",
    factor.xreplace(in_rows) * w[row, k],
)
page.prove(
    "class_gets_prior",
    "The new weights of each class add up to its prior.",
    Sum(reweighted, row),
    prior[k],
)
page.prove(
    "node_gets_chance",
    "Those of its rows in a node add up to the chance of that class and node.",
    Sum(reweighted * member[row], row),
    joint.xreplace(in_rows),
    label="p(k, t)",
)
page.prove(
    "priors_are_weights",
    "A node's class shares under the new weights are those that Bayes' rule gives.",
    Sum(reweighted * member[row], row) / Sum(reweighted * member[row], k, row),
    (joint / Sum(joint, k)).xreplace(in_rows),
    label="p(k | t)",
)
page.tie(impurity.prior_factor, prior[k], N[k], equals=factor)


page.section("Costs")

label_cost = page.define(
    "The cost of giving a node the label l.", "R_l", Sum(c[k] * C[k, other], k)
)
page.tie(
    pruning.label_cost, entries(c), lambda true: C[true, other], summation(k), equals=label_cost
)

by_class = error_cost[k] * (1 - KroneckerDelta(k, other))
page.prove(
    "costs_are_weights",
    "If every error on class k costs a_k, a label costs its errors under the weights a_k.",
    label_cost.xreplace({C[k, other]: by_class}),
    Sum(error_cost[k] * c[k], k) - error_cost[other] * c[other],
    label="R_l",
)
splitting = page.define(
    "For any other costs, splitting weighs a class by the sum of its row. This is a convention.",
    "g_k",
    Sum(f * C[k, other], other),
)
page.prove(
    "row_sums",
    "If every error on class k costs a_k, that is a_k times a factor common to all classes.",
    splitting.xreplace({C[k, other]: by_class}),
    (K - 1) * f * error_cost[k],
    label="g_k",
)
page.tie(
    impurity.splitting_factor,
    f,
    lambda label: C[k, label],
    summation(k),
    equals=factorise(splitting),
)

page.check(
    "splits",
    "Under seeded priors and costs, no candidate has a larger Gini gain with the derived class "
    "weights, and each node takes the label of least derived cost.",
    partial(
        trees.with_costs,
        gini.rule,
        Formula(factor, prior, N, k),
        Formula(splitting, K, f, C, k),
        Formula(label_cost, K, c, C, other),
    ),
    fit_classification_tree,
    on=["classification"],
)
