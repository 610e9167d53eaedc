"""Pruning, held to every subtree that there is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise, product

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


def weakest_links(tree: Branch, critical: Formula) -> list[tuple[Fraction, Branch]]:
    """Each α from 0 up at which links are cut, and the tree that is then left."""

    def links(branch: Branch) -> Iterator[Fraction]:
        if branch.children:
            yield critical(branch.own_risk, branch.risk, branch.n_leaves)
        for child in branch.children:
            yield from links(child)

    def cut(branch: Branch, alpha: Fraction) -> Branch:
        kept = () if next(links(branch), None) == alpha else branch.children
        return Branch(branch.own_risk, tuple(cut(child, alpha) for child in kept))

    path = {Fraction(): tree}
    while tree.children:
        alpha = min(links(tree))
        path[alpha] = tree = cut(tree, alpha)
    return list(path.items())


def require_optimal(tree: Branch, path: Sequence[tuple[Fraction, Branch]]) -> None:
    """Each step must be the smallest optimal subtree at its α, and optimal still at the next.

    The least cost is concave in α, so the step is then the smallest optimal one all between.
    """
    lines = [(subtree.risk, subtree.n_leaves, subtree) for subtree in tree.subtrees()]
    require(path[0][0] == 0 and not path[-1][1].children, "the path does not span every α")
    for (alpha, step), (_, before) in zip(path, [path[0], *path], strict=False):
        costs = [(risk + alpha * n_leaves, n_leaves) for risk, n_leaves, _ in lines]
        least = min(costs)
        best = [line[2] for line, cost in zip(lines, costs, strict=True) if cost == least]
        require(best == [step], f"at α = {alpha} the path misses the smallest optimal subtree")
        require(before.risk + alpha * before.n_leaves == least[0], f"α = {alpha} comes too late")


def weakest_links_suffice(critical: Formula, most_leaves: int, savings: Sequence[int]) -> None:
    @cache
    def forests(n_leaves: int) -> list[tuple[Branch, ...]]:
        return [(tree,) for tree in trees(n_leaves)] + several(n_leaves)

    def several(n_leaves: int) -> list[tuple[Branch, ...]]:
        sizes = range(1, n_leaves)
        return [(a, *b) for k in sizes for a in trees(k) for b in forests(n_leaves - k)]

    @cache
    def trees(n_leaves: int) -> list[Branch]:
        """A leaf's risk moves every subtree's alike, so it may as well be 0."""
        return [
            Branch(saving + sum((child.own_risk for child in children), Fraction()), children)
            for children in several(n_leaves)
            for saving in savings
        ] or [Branch(Fraction())]

    for n_leaves in range(1, most_leaves + 1):
        for tree in trees(n_leaves):
            require_optimal(tree, weakest_links(tree, critical))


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
    path = weakest_links(root, critical)
    require_optimal(root, path)
    steps = [(step.alpha, step.n_leaves, step.risk) for step in tree.pruning_path(exact=True)]
    require_equal("the path", steps, [(alpha, left.n_leaves, left.risk) for alpha, left in path])
    midway = [((low + high) / 2, left) for (low, left), (high, _) in pairwise(path)]
    for alpha, left in path + midway:
        pruned = tree.prune(alpha=alpha)
        require(
            as_branch(pruned.nodes, rows_by_node(pruned, data)) == left,
            f"pruning at α = {alpha} misses the smallest optimal subtree",
        )
    return f"{data.extent(whole)}; {len(path)} steps against {len([*root.subtrees()])} subtrees"
