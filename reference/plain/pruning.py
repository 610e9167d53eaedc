"""Cost-complexity pruning, by cutting the weakest link again and again.

The risk R(T) of a tree is the loss of its leaves over the total weight. A subtree is the tree with
some of its nodes made leaves. Pruning puts a price α on each leaf, and seeks the smallest subtree
with the least cost

    R(T) + α·(number of leaves).

Let R(t) be the risk of a node t as a leaf, and R(Tₜ) that of Tₜ, the node with all below it.
Tₜ is worth its leaves until α reaches the strength of the link,

    g(t) = (R(t) − R(Tₜ)) / (leaves of Tₜ − 1).

The node of least g is the weakest link. Cut it, and every link that ties with it, and repeat until
only the root is left. The subtrees met on the way are the pruning path, and for every α one of
them is the best. Textbooks also write α for the step size of SGD, which is another thing.

>>> from reference.plain.cart import grow
>>> from reference.plain.tree_problem import Settings, make_problem
>>> tree = grow(make_problem([[0], [1], [2], [3]], [0, 1, 10, 11], Settings("squared_error")))
>>> for step in pruning_path(tree):
...     print(step.alpha, step.risk, step.leaves)
0 0 [3, 4, 5, 6]
1/8 1/4 [1, 2]
25 101/4 [0]
>>> len(subtree(tree, at_alpha(pruning_path(tree), 1).leaves).nodes)
3
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from reference.formulas.pruning import critical_alpha
from reference.plain.cart import ROOT, AnyNode, PlainTree, loss
from reference.plain.tree_problem import ZERO, weight_of

Shape: TypeAlias = Sequence[Sequence[int]]
"""The children of each node of a tree. A leaf has none."""


class Step(NamedTuple):
    """The subtree that is best from this `alpha` up to the next step's, given by its leaves."""

    alpha: Fraction
    risk: Fraction
    leaves: list[int]


def pruning_path(tree: PlainTree) -> list[Step]:
    """The subtrees that are best as the price α of a leaf rises from 0.

    The first has already lost the splits that save nothing, and the last is the root alone.
    """
    classes, weight = tree.problem.classes, weight_of(tree.problem.rows)
    risks = [loss(node.rows, node.value, classes) / weight for node in tree.nodes]
    return weakest_links([node.children for node in tree.nodes], risks)


def weakest_links(shape: Shape, risks: Sequence[Fraction]) -> list[Step]:
    """The pruning path of any tree, from its shape and the risk R(t) of each node as a leaf.

    Each round cuts the links that are not worth α, and raises α to the least strength that is left.
    A cut at α leaves every stronger link stronger than α, so α always rises.
    """
    path, alpha = [], ZERO
    while True:
        weakest = [node for node, g in strengths(shape, risks).items() if g <= alpha]
        shape = [() if node in weakest else children for node, children in enumerate(shape)]
        leaves = leaves_below(shape, ROOT)
        path.append(Step(alpha, sum((risks[leaf] for leaf in leaves), ZERO), leaves))
        if leaves == [ROOT]:
            return path
        alpha = min(strengths(shape, risks).values())


def strengths(shape: Shape, risks: Sequence[Fraction]) -> dict[int, Fraction]:
    """g(t), for each node t that is still in the tree and is no leaf."""

    def strength(node: int) -> Fraction:
        leaves = leaves_below(shape, node)
        saving = risks[node] - sum((risks[leaf] for leaf in leaves), ZERO)
        return critical_alpha(saving, Fraction(len(leaves) - 1))

    return {node: strength(node) for node in nodes_below(shape, ROOT) if shape[node]}


def nodes_below(shape: Shape, top: int) -> list[int]:
    """A node, then its children, then theirs, and so on."""
    nodes = [top]
    for node in nodes:  # the list grows as it is read
        nodes += shape[node]
    return nodes


def leaves_below(shape: Shape, top: int) -> list[int]:
    return [node for node in nodes_below(shape, top) if not shape[node]]


def at_alpha(path: Sequence[Step], alpha: Fraction | float) -> Step:
    """The smallest subtree of least cost, at a price α ≥ 0 for each leaf."""
    return [step for step in path if step.alpha <= alpha][-1]


def subtree(tree: PlainTree, leaves: Collection[int]) -> PlainTree:
    """The tree cut back to the leaves of a step."""
    return PlainTree(tree.problem, cut_back(tree.nodes, leaves))


def cut_back(nodes: Sequence[AnyNode], leaves: Collection[int]) -> list[AnyNode]:
    """The nodes down to these leaves, numbered afresh."""
    shape = [() if index in leaves else node.children for index, node in enumerate(nodes)]
    new_index = {old: new for new, old in enumerate(nodes_below(shape, ROOT))}

    def kept(old: int) -> AnyNode:
        node = nodes[old]
        if old in leaves:
            return type(node)(node.rows, node.value, node.reason or "pruned")
        return replace(node, children=[new_index[child] for child in node.children])

    return [kept(old) for old in new_index]
