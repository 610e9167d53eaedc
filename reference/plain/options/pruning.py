"""Pruning under every criterion, and other ways to choose a subtree. The core finds the path.

>>> from reference.plain.options.cart import grow
>>> from reference.plain.options.tree_problem import FullSettings, make_problem
>>> tree = grow(make_problem([[0], [1], [2], [3]], [0, 1, 10, 11], FullSettings("absolute_error")))
>>> step = at_most_leaves(pruning_path(tree), 3)
>>> print(step.alpha, step.risk, step.leaves)
1/4 1/2 [1, 2]
"""

from collections.abc import Callable, Collection, Sequence
from typing import Literal, cast

from reference.exact.logarithms import LogSum
from reference.exact.rational import Number
from reference.plain import pruning
from reference.plain.options.cart import FullTree, apply
from reference.plain.options.criteria import impurity, loss, row_loss, sums_of
from reference.plain.options.tree_problem import Exact, number, rounded, within
from reference.plain.pruning import Step as Step
from reference.plain.tree_problem import ZERO, Cell

# The core is typed for fractions. Exact logarithms add, scale and compare as fractions do.
weakest_links = cast(
    "Callable[[pruning.Shape, Sequence[Exact]], list[Step]]", pruning.weakest_links
)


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


def at_alpha(path: Sequence[Step], alpha: Number | LogSum) -> Step:
    """The smallest subtree that minimises R + α·leaves. A float is compared with the rounded α."""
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
            leaf = tree.nodes[apply(tree, cells)]
            truth = number(
                problem.classes.index(target) if problem.classes else target, problem.decimals
            )
            total += weight * row_loss(problem, truth, leaf.value)
    return total / sum(exact_weights)


def subtree(tree: FullTree, leaves: Collection[int]) -> FullTree:
    """The tree cut back to these leaves, with its nodes numbered afresh."""
    return FullTree(tree.problem, pruning.cut_back(tree.nodes, leaves))
