"""Pruning, held to every subtree that there is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from typing import cast

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.trees import fit, rows_by_node, small
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import Formula, nearest_float
from reference.tree import Node

_DEPTH = 4
"""A binary tree of this depth has at most 677 subtrees. One level more has 458,330."""


@dataclass(frozen=True)
class Branch:
    """A node with the risk that it has as a leaf, and what grows from it."""

    own_risk: Fraction
    children: tuple["Branch", ...] = ()

    @property
    def risk(self) -> Fraction:
        return sum((c.risk for c in self.children), Fraction()) if self.children else self.own_risk

    @property
    def n_leaves(self) -> int:
        return sum(child.n_leaves for child in self.children) or 1

    def subtrees(self) -> Iterator["Branch"]:
        yield Branch(self.own_risk)
        for kept in product(*(c.subtrees() for c in self.children)) if self.children else ():
            yield Branch(self.own_risk, kept)


def require_optimal(
    tree: Branch, path: Sequence[tuple[Fraction, Branch]], critical: Formula
) -> None:
    """Each step must be the smallest optimal subtree at its α, and tie there with the step before.

    The least cost is concave in α, so a step is then the smallest optimal one up to the next.
    """
    subtrees = [(subtree.risk, subtree.n_leaves, subtree) for subtree in tree.subtrees()]
    require(path[0][0] == 0 and not path[-1][1].children, "the path does not span every α")
    for alpha, step in path:
        *_, best = min(subtrees, key=lambda one: (one[0] + alpha * one[1], one[1]))
        require(best == step, f"at α = {alpha} the path misses the smallest optimal subtree")
    for (_, before), (alpha, step) in pairwise(path):
        tie = critical(step.risk, before.risk, before.n_leaves - step.n_leaves + 1)
        require_equal("an α of the path", alpha, tie)


def path_is_optimal(
    risk: Formula, critical: Formula, squared_error: Formula, whole: Dataset
) -> str:
    """`risk` takes the leaves, their losses and the weight, and `squared_error` n, w, y and v."""
    data = small(whole, 200)
    tree = fit("gini" if data.task == "classification" else "squared_error", data, max_depth=_DEPTH)
    targets = fractions(data.y)

    def as_branch(nodes: Sequence[Node], rows: dict[int, list[int]], index: int = 0) -> Branch:
        y = [targets[row] for row in rows[index]]
        loss = Fraction(len(y) - max(map(y.count, {*y})))
        if data.task == "regression":
            loss = squared_error(len(y), [1] * len(y), y, sum(y, Fraction()) / len(y))
        children = tuple(as_branch(nodes, rows, child) for child in nodes[index].children)
        return Branch(risk(1, [loss], len(data)), children)

    root = as_branch(tree.nodes, rows_by_node(tree, data))
    require_equal("the error", tree.error(), nearest_float(root.risk))
    require_equal("the error on its rows", tree.error(data.X, data.y), nearest_float(root.risk))
    path = []
    for step in tree.pruning_path(exact=True):
        pruned = tree.prune(alpha=step.alpha)
        left = as_branch(pruned.nodes, rows_by_node(pruned, data))
        require_equal("a step of the path", (step.n_leaves, step.risk), (left.n_leaves, left.risk))
        path.append((cast(Fraction, step.alpha), left))
    require_optimal(root, path, critical)
    return f"{data.extent(whole)}; {len(path)} steps against {len([*root.subtrees()])} subtrees"
