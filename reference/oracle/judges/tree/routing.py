"""A submitted tree's shape, and the rows that it sends to each node."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reference.exact.integers import FloatArray, IndexArray
from reference.exact.lazy import cached_property
from reference.oracle.judges.tree.regions import Region, Training
from reference.oracle.protocol import BadReply, SubmittedNode
from reference.plain.options.criteria import ZERO, gain
from reference.plain.options.tree_problem import Exact

UNPLACED = -1


@dataclass(frozen=True)
class Visit:
    """A node, the rows that reach it, and the rows to predict that do."""

    index: int
    node: SubmittedNode
    region: Region
    queries: IndexArray

    @property
    def is_leaf(self) -> bool:
        return not children_of(self.node)

    @property
    def feature(self) -> int:
        return self.node.feature or 0

    @cached_property
    def branches(self) -> IndexArray:
        """Each row's branch in the split as it is scored, which is before any surrogates."""
        training = self.region.training
        if training.surrogates:
            return by_value(self.node, self.region.column(self.feature), training)
        return routed(self.node, training.X[self.region.indices], training)

    @cached_property
    def parts(self) -> list[Region]:
        return self.region.children(self.branches, len(children_of(self.node)))

    @cached_property
    def gain(self) -> Exact:
        """W·Δi."""
        if self.region.training.params.criterion == "absolute_error":  # which no sums determine
            return self.region.spread - sum((part.spread for part in self.parts), ZERO)
        first, *rest = sums = [part.sums for part in self.parts]
        return gain(self.region.training.problem, sum(rest, first), sums)


def children_of(node: SubmittedNode) -> list[int]:
    return node.children or [child for child in (node.left, node.right) if child is not None]


def thresholds_of(node: SubmittedNode) -> list[float]:
    """A split that parts the missing values from all others may have no threshold."""
    return node.thresholds or [math.inf if node.threshold is None else node.threshold]


def check_shape(nodes: list[SubmittedNode], training: Training) -> None:
    """Refuse what is not a tree with its root first."""
    if not nodes:
        raise BadReply("not a tree", "`nodes` is empty")
    reached, seen = [0], {0}
    for index in reached:
        if problem := _defect(nodes[index], training):
            raise BadReply("not a tree", f"node {index} has {problem}")
        for child in children_of(nodes[index]):
            if not 0 <= child < len(nodes):
                problem = f"the bad child index {child}; the nodes are 0 to {len(nodes) - 1}"
                raise BadReply("not a tree", f"node {index} has {problem}")
            if child in seen:
                problem = f"node {child} a second time, which makes a cycle or a shared child"
                raise BadReply("not a tree", f"node {index} leads to {problem}")
            reached.append(child)
            seen.add(child)


def _defect(node: SubmittedNode, training: Training) -> str:
    """What a node has that it should not, or lacks."""
    if not (count := len(children_of(node))):
        return "neither children nor a `value`" * (node.value is None)
    if count == 1:
        return "only one child"
    width, surrogates = training.X.shape[1], node.surrogates or []
    for feature in (node.feature, *(surrogate.feature for surrogate in surrogates)):
        if feature is None or not 0 <= feature < width:
            return f"the bad `feature` index {feature}; X has {width} column(s), counted from 0"
    has_missing = bool(np.isnan(training.X[:, node.feature or 0]).any())
    if has_missing and node.missing_left is None and not training.surrogates:
        return "no `missing_left`, although its feature has missing values"
    if node.feature in training.params.nominal:
        if node.levels is not None:
            return f"{count} children but {len(node.levels)} `levels`" * (len(node.levels) != count)
        return "children but no `left_levels`" * (node.left_levels is None or count > 2)
    if node.threshold is None and not node.thresholds and not has_missing:
        return "children but no `threshold`"
    cuts = thresholds_of(node)
    return f"{count} children, which need {count - 1} rising `thresholds`" * (
        len(cuts) != count - 1 or cuts != sorted(cuts)
    )


def walk(
    nodes: list[SubmittedNode], training: Training, top: Region | None = None
) -> Iterator[Visit]:
    """The nodes that training rows reach, each before its children.

    A subtree starts from the rows of its `top`, and has none to predict.
    """
    pending = [
        Visit(0, nodes[0], top or training.root, np.arange(0 if top else len(training.queries)))
    ]
    while pending:
        yield (visit := pending.pop())
        if visit.is_leaf:
            continue
        node, region, children = visit.node, visit.region, children_of(visit.node)
        parts = visit.parts
        if training.surrogates:
            parts = region.children(routed(node, training.X[region.indices], training), len(parts))
        asked = visit.queries
        if len(asked):
            asked = routed(node, training.queries[asked], training)
        for branch, child in reversed([*enumerate(children)]):
            if len(parts[branch]):
                pending.append(
                    Visit(child, nodes[child], parts[branch], visit.queries[asked == branch])
                )


def routed(node: SubmittedNode, X: FloatArray, training: Training) -> IndexArray:
    """Each row's branch: by the split, its surrogates, or any side for missing values."""
    branches = by_surrogates(node, X, training)
    if node.missing_left is None:
        return branches
    return np.where(branches == UNPLACED, int(not node.missing_left), branches)


def by_surrogates(node: SubmittedNode, X: FloatArray, training: Training) -> IndexArray:
    branches = by_value(node, X[:, node.feature or 0], training)
    for surrogate in (node.surrogates or []) if training.surrogates else []:
        other = by_threshold([surrogate.threshold], X[:, surrogate.feature], training)
        known = (branches == UNPLACED) & (other != UNPLACED)
        branches[known] = other[known] ^ surrogate.reversed
    return branches


def by_value(node: SubmittedNode, values: FloatArray, training: Training) -> IndexArray:
    """Each value's branch. A level that is not listed takes the last."""
    if node.feature not in training.params.nominal:
        return by_threshold(thresholds_of(node), values, training)
    lists = node.levels or [node.left_levels or [], []]
    listed = {
        float(level): branch
        for branch, own in enumerate(lists)
        for level in own
        if abs(level) < 2**53
    }
    return np.array([listed.get(value, len(lists) - 1) for value in values.tolist()], dtype=np.intp)


def by_threshold(thresholds: list[float], values: FloatArray, training: Training) -> IndexArray:
    strict = training.conventions.left == "lt"
    branches = np.searchsorted(thresholds, values, "right" if strict else "left")
    return np.where(np.isnan(values), UNPLACED, branches)
