"""Pruning, held to every subtree that there is."""

from collections.abc import Iterator, Sequence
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


def subtrees(nodes: Sequence[Node], root: int = 0) -> Iterator[list[int]]:
    """The leaves of each subtree at a node. The last is the whole branch."""
    yield [root]
    if children := nodes[root].children:
        for kept in product(*(subtrees(nodes, child) for child in children)):
            yield [leaf for leaves in kept for leaf in leaves]


def path_is_optimal(
    risk: Formula, critical: Formula, squared_error: Formula, whole: Dataset
) -> str:
    """`risk` takes the leaves, their losses and the weight, and `squared_error` n, w, y and v.

    Each step must be the smallest optimal subtree at its α, and tie there with the step before.
    The least cost is concave in α, so a step is then the smallest optimal one up to the next.
    """
    data = small(whole, 200)
    tree = fit("gini" if data.task == "classification" else "squared_error", data, max_depth=_DEPTH)

    def loss(y: list[Fraction]) -> Fraction:
        if data.task == "regression":
            return squared_error(len(y), [1] * len(y), y, sum(y, Fraction()) / len(y))
        return Fraction(len(y) - max(map(y.count, {*y})))

    losses = [loss(fractions(data.y.take(rows))) for rows in rows_by_node(tree, data)]
    every = [
        (risk(len(leaves), [losses[leaf] for leaf in leaves], len(data)), leaves)
        for leaves in subtrees(tree.nodes)
    ]
    errors = [tree.error(), tree.error(data.X, data.y)]
    require_equal("the error, as kept and on its rows", errors, [nearest_float(every[-1][0])] * 2)

    path = tree.pruning_path(exact=True)
    require(path[0].alpha == 0 and path[-1].n_leaves == 1, "the path does not span every α")
    for step in path:
        least, leaves = min(every, key=lambda one: (one[0] + step.alpha * len(one[1]), len(one[1])))
        require_equal("a step of the path", (step.n_leaves, step.risk), (len(leaves), least))
        pruned = tree.prune(alpha=step.alpha)
        found = pruned.n_leaves, pruned.error(data.X, data.y)
        require_equal(
            "the tree at that step of the path", found, (len(leaves), nearest_float(least))
        )
    for before, step in pairwise(path):
        risks = cast("list[Fraction]", [step.risk, before.risk])
        tie = critical(*risks, before.n_leaves - step.n_leaves + 1)
        require_equal("an α of the path", step.alpha, tie)
    return f"{data.extent(whole)}; {len(path)} steps against {len(every)} subtrees"
