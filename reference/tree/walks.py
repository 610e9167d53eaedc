"""Two ways down a fitted tree: depth first, and best first."""

from collections.abc import Callable, Iterator
from heapq import heappop, heappush
from typing import TYPE_CHECKING

import numpy as np

from reference.exact.integers import Mask
from reference.exact.logarithms import Exact
from reference.tree.conditions import Condition
from reference.tree.engine.structure import Structure
from reference.tree.nodes import branch_conditions

if TYPE_CHECKING:
    from reference.tree.model import Tree


def depth_first(tree: "Tree", opened: Mask | None = None) -> Iterator[tuple[int, Condition | None]]:
    """Each node with the condition that leads to it, and then its subtrees if it is `opened`."""
    first_child = tree.grown.structure.first_child.tolist()
    is_open = (~tree.grown.structure.is_leaf if opened is None else opened).tolist()
    stack: list[tuple[int, Condition | None]] = [(0, None)]
    while stack:
        node, condition = stack.pop()
        yield node, condition
        if is_open[node]:
            stack += reversed([*enumerate(branch_conditions(tree, node), first_child[node])])


def best_first(
    structure: Structure, worth: Callable[[int], Exact | None], max_leaves: float
) -> Mask:
    """The inner nodes of a subtree that grows from the root, by the split of most `worth` first.

    A node stays closed if its worth is None, or if its children would be too many leaves.
    """
    waiting: list[tuple[Exact, int]] = []

    def offer(node: int) -> None:
        if not structure.is_leaf[node] and (own := worth(node)) is not None:
            heappush(waiting, (-own, node))

    offer(0)
    opened, n_leaves = np.zeros(len(structure), dtype=bool), 1
    while waiting:
        _, node = heappop(waiting)
        if n_leaves + structure.n_children[node] - 1 <= max_leaves:
            opened[node] = True
            n_leaves += structure.n_children[node] - 1
            for child in structure.children(node):
                offer(child)
    return opened
