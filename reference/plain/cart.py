"""CART: growing a classification or regression tree, and predicting with it.

The root holds all the training rows. A node is a leaf if it has a reason to stop. If not, it takes
the best split that `splits` can find, and each of its children is treated in the same way. A new
row follows the splits down to a leaf, which predicts what suits its own training rows best.

>>> from reference.plain.tree_problem import make_problem
>>> tree = grow(make_problem([[1], [2], [3], [4]], ["a", "a", "b", "b"], Settings("gini")))
>>> print(tree.nodes[0].split.keys[0], tree.nodes[1].reason)
5/2 pure
>>> predict(tree, [2]), predict(tree, [3])
('a', 'b')
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

from reference.formulas.impurity import mean
from reference.plain.splits import GAINS, Split, best_split, group_by, sums_of
from reference.plain.tree_problem import ZERO, Cell, Problem, Row, Settings, weight_of

ROOT = 0

Position: TypeAlias = tuple[int, ...]
"""The branches that lead from the root to a node. Their number is the node's depth."""


@dataclass(frozen=True)
class PlainNode:
    """Some training rows. A leaf has a reason, and any other node has a split and children."""

    rows: Sequence[Row]
    value: Cell
    """What the node predicts if it is a leaf."""
    reason: str | None = None
    split: Split | None = None
    gain: Fraction = ZERO
    children: Sequence[int] = ()
    """For each branch, the child's index among the tree's nodes."""

    def branch(self, x: Sequence[Cell]) -> int | None:
        """The branch that a row with these features takes, if the node has an answer."""
        return self.split.branch(x[self.split.feature]) if self.split else None


AnyNode = TypeVar("AnyNode", bound=PlainNode)  # a PlainNode, or any subclass of it


class PlainTree(NamedTuple):
    """The nodes are listed by depth, from the root down, and at each depth from left to right."""

    problem: Problem
    nodes: list[PlainNode]


def grow(problem: Problem) -> PlainTree:
    """Split the root, then its children, and so on until every node is a leaf."""
    if (criterion := problem.settings.criterion) not in GAINS:
        raise ValueError(f"the core has {list(GAINS)}, not {criterion!r}: see plain.options.cart")
    return PlainTree(problem, grow_nodes(problem.rows, partial(make_node, problem)))


def grow_nodes(
    rows: Sequence[Row], node_of: Callable[[Sequence[Row], Position], AnyNode]
) -> list[AnyNode]:
    """Make a node of the rows, and then of each group into which a node divides its own."""
    nodes: list[AnyNode] = []
    waiting: deque[tuple[Sequence[Row], Position]] = deque([(rows, ())])
    while waiting:
        rows, position = waiting.popleft()
        node = node_of(rows, position)
        groups = divide(node) if node.split else []
        first_child = len(nodes) + 1 + len(waiting)  # after this node, and all that are waiting
        nodes.append(replace(node, children=range(first_child, first_child + len(groups))))
        waiting.extend((group, (*position, branch)) for branch, group in enumerate(groups))
    return nodes


def divide(node: PlainNode) -> list[list[Row]]:
    """The rows that a node sends down each of its branches."""
    return list(group_by(node.rows, lambda row: node.branch(row.x)).values())


def make_node(problem: Problem, rows: Sequence[Row], position: Position) -> PlainNode:
    """A leaf if there is a reason to stop, and otherwise a node with the best split."""
    value = best_value(rows, problem.classes)
    error = loss(rows, value, problem.classes) / weight_of(rows)
    if reason := reason_to_stop(problem.settings, rows, len(position), error):
        return PlainNode(rows, value, reason)
    if best := best_split(problem, rows):
        return PlainNode(rows, value, split=best.split, gain=best.gain)
    return PlainNode(rows, value, "no split leaves enough rows")


def reason_to_stop(
    settings: Settings, rows: Sequence[Row], depth: int, error: Fraction
) -> str | None:
    """The first stopping rule that holds for a node, if any does."""
    if all(row.y == rows[0].y for row in rows):
        return "pure"
    if settings.allowed is not None and error <= settings.allowed:
        regression = settings.criterion == "squared_error"
        return "within the allowed variance" if regression else "within the allowed error"
    if depth == settings.max_depth:
        return "at the greatest depth"
    if len(rows) < settings.min_samples_split:
        return "too few rows"
    if all(row.x == rows[0].x for row in rows):
        return "features all the same"
    return None


def best_value(rows: Sequence[Row], classes: Sequence[Cell]) -> Cell:
    """The prediction of least loss: the first of the heaviest classes, or else the mean."""
    sums = sums_of(rows, classes)
    if classes:
        return classes[sums.counts.index(max(sums.counts))]
    return mean(sums.total, sums.weight)


def loss(rows: Sequence[Row], value: Cell, classes: Sequence[Cell]) -> Fraction:
    """What one prediction loses: the weight of the other classes, or else the squared error."""
    if classes:
        return weight_of([row for row in rows if row.y != value])
    return sum((row.weight * (row.y - value) ** 2 for row in rows), ZERO)


def predict(tree: PlainTree, x: Sequence[Cell]) -> Cell:
    """The class or the number that the tree predicts for a row with the features x."""
    return tree.nodes[route(tree.nodes, x)[-1]].value


def route(nodes: Sequence[PlainNode], x: Sequence[Cell]) -> list[int]:
    """The nodes that a row passes through, from the root to its leaf.

    A node has no answer for a level that none of its training rows had. Such a row goes to the
    first of the heaviest children.
    """
    path = [ROOT]
    while children := nodes[path[-1]].children:
        branch = nodes[path[-1]].branch(x)
        if branch is None:
            path.append(max(children, key=lambda child: weight_of(nodes[child].rows)))
        else:
            path.append(children[branch])
    return path
