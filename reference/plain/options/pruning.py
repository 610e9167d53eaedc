"""Cost-complexity pruning, by cutting the weakest link again and again.

The risk R(T) of a tree is the loss of its leaves over the total weight. Pruning trades that
against size: for a price α on each leaf, it seeks the smallest subtree that minimises

    R(T) + α·(number of leaves).

Let R(t) be the risk of a node t as a leaf, and R(Tₜ) that of Tₜ, the node with all below it.
Tₜ is worth its leaves until α reaches

    g(t) = (R(t) − R(Tₜ)) / (leaves of Tₜ − 1).

The node of least g is the weakest link. Cut it, and every link that ties with it, and repeat until
only the root is left. The subtrees met on the way are the pruning path, and one of them is the
best for every α.

>>> from reference.plain.options.cart import grow
>>> from reference.plain.options.tree_problem import FullSettings, make_problem
>>> tree = grow(make_problem([[0], [1], [2], [3]], [0, 1, 10, 11], FullSettings("squared_error")))
>>> for step in pruning_path(tree):
...     print(step.alpha, step.risk, step.leaves)
0 0 [3, 4, 5, 6]
1/8 1/4 [1, 2]
25 101/4 [0]
>>> len(subtree(tree, at_alpha(pruning_path(tree), 1).leaves).nodes)
3
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple, cast

from reference.exact.logarithms import LogSum
from reference.exact.rational import Number
from reference.formulas.pruning import critical_alpha
from reference.plain.options.cart import FullNode, FullTree, route, values_of
from reference.plain.options.criteria import ZERO, impurity, loss, row_loss, sums_of
from reference.plain.options.tree_problem import Cell, Exact, number, rounded, within


class Step(NamedTuple):
    """The subtree that is best from `alpha` up to the next step's, given by its leaves."""

    alpha: Exact
    risk: Exact
    leaves: list[int]


def pruning_path(tree: FullTree, measure: Literal["risk", "impurity"] = "risk") -> list[Step]:
    """The path of a grown tree. CART measures a leaf by its risk, scikit-learn by its impurity."""
    problem = tree.problem
    if measure == "risk":
        risks = [loss(problem, node.rows, node.value) / problem.weight for node in tree.nodes]
    else:
        weights = [sums_of(problem, node.rows).weight for node in tree.nodes]
        risks = [
            impurity(problem, node.rows) * (weight / weights[0])
            for node, weight in zip(tree.nodes, weights, strict=True)
        ]
    return weakest_links([node.children for node in tree.nodes], risks)


def weakest_links(children: Sequence[Sequence[int]], risks: Sequence[Exact]) -> list[Step]:
    """The path of any tree, from each node's children and its risk as a leaf. Node 0 is the root.

    The first step, at α = 0, has already lost every branch that saves nothing.
    """
    below = [list(nodes) for nodes in children]  # cutting a link empties a node's list

    def branch(top: int) -> list[int]:
        """A node and all that still grow from it."""
        nodes = [top]
        for node in nodes:
            nodes += below[node]
        return nodes

    def leaves(top: int) -> list[int]:
        return [node for node in branch(top) if not below[node]]

    def risk(top: int) -> Exact:
        return sum((risks[leaf] for leaf in leaves(top)), ZERO)

    def link(top: int) -> Exact:
        saving = cast("Fraction", risks[top] - risk(top))  # logarithms divide as fractions do
        return critical_alpha(saving, Fraction(len(leaves(top)) - 1))

    def links() -> dict[int, Exact]:
        """g(t), for each node that is still split."""
        return {node: link(node) for node in branch(0) if below[node]}

    path: list[Step] = []
    alpha: Exact = ZERO
    while True:
        for node, strength in links().items():
            if strength <= alpha:
                below[node] = []
        path.append(Step(alpha, risk(0), leaves(0)))
        if not below[0]:
            return path
        alpha = min(links().values())


def at_alpha(path: Sequence[Step], alpha: Number | LogSum) -> Step:
    """The smallest subtree that minimises R + α·leaves."""
    return [step for step in path if within(step.alpha, alpha)][-1]


def at_most_leaves(path: Sequence[Step], n_leaves: int) -> Step:
    """The largest subtree on the path that has no more than `n_leaves` leaves."""
    return next(step for step in path if len(step.leaves) <= n_leaves)


def at_most_risk(path: Sequence[Step], max_risk: Number | LogSum) -> Step:
    """The smallest subtree on the path whose risk is at most `max_risk`. There must be one."""
    return [step for step in path if within(step.risk, max_risk)][-1]


def best_on(
    tree: FullTree,
    path: Sequence[Step],
    X: Sequence[Sequence[Cell]],
    y: Sequence[Cell],
    weights: Sequence[Number] | None = None,
) -> Step:
    """The smallest subtree on the path of those that lose least on some validation rows."""
    return min(reversed(path), key=lambda step: risk_on(subtree(tree, step.leaves), X, y, weights))


def best_first(tree: FullTree, max_leaves: float, least_gain: float = 0.0) -> FullTree:
    """scikit-learn's way to limit a two-way tree: from the root, keep the split that gains most.

    Of equal gains the first node wins. A gain is taken over the root's weight, and a split is kept
    only if that is at least `least_gain`.
    """
    weight = sums_of(tree.problem, tree.problem.rows).weight
    leaves = [0]
    while len(leaves) < max_leaves:
        gains = {at: tree.nodes[at].gain / weight for at in sorted(leaves) if tree.nodes[at].split}
        best = max(gains, key=gains.__getitem__, default=None)
        if best is None or rounded(gains[best]) < least_gain:
            break
        leaves.remove(best)
        leaves += tree.nodes[best].children
    return subtree(tree, leaves)


def risk_on(
    tree: FullTree,
    X: Sequence[Sequence[Cell]],
    y: Sequence[Cell],
    weights: Sequence[Number] | None = None,
) -> Exact:
    """R(T) on any rows: the weighted mean of their losses, under the tree's priors and costs."""
    problem = tree.problem
    exact_weights = [number(weight, problem.decimals) for weight in weights or [1] * len(y)]
    total: Exact = ZERO
    for cells, target, weight in zip(X, y, exact_weights, strict=True):
        if weight > 0:
            leaf = tree.nodes[route(tree, values_of(problem, cells))[-1]]
            truth = number(
                problem.classes.index(target) if problem.classes else target, problem.decimals
            )
            total += weight * row_loss(problem, truth, leaf.value)
    return total / sum(exact_weights)


def subtree(tree: FullTree, leaves: Collection[int]) -> FullTree:
    """The tree cut back to these leaves, with its nodes numbered afresh."""
    nodes, kept = [], [0]
    for index in kept:
        node = tree.nodes[index]
        if index in leaves:
            nodes.append(FullNode(node.rows, node.value, node.reason or "pruned"))
        else:
            nodes.append(node._replace(children=range(len(kept), len(kept) + len(node.children))))
            kept += node.children
    return FullTree(tree.problem, nodes)
