"""A submitted tree's shape, and the rows that it sends to each node."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reference.exact.integers import FloatArray, IndexArray
from reference.oracle.judges.tree.regions import UNPLACED, Division, Region, Training
from reference.oracle.protocol import BadReply, SubmittedNode, SubmittedSurrogate


@dataclass(frozen=True, eq=False)
class Visit(Division):
    """A node of a submitted tree, and the rows to predict that reach it."""

    index: int
    node: SubmittedNode
    queries: IndexArray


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

    A subtree of the engine's starts from the rows of its `top`, and has none to predict. Its rows
    go left at x ≤ t, whatever the subject's do.
    """
    pending = [(0, top or training.root, np.arange(0 if top else len(training.queries)))]
    while pending:
        index, region, queries = pending.pop()
        node, children = nodes[index], children_of(nodes[index])
        if not children:
            yield Visit(region, 0, queries[:0], 0, index, node, queries)
            continue
        rows = np.vstack([training.X[region.indices], training.queries[queries]])
        sent, asked = np.split(
            routed(node, rows, training, training.strict and not top), [len(region)]
        )
        feature = node.feature or 0
        scored = np.where(training.surrogates & np.isnan(region.column(feature)), UNPLACED, sent)
        yield (visit := Visit(region, feature, scored, len(children), index, node, queries))
        parts = region.children(sent, visit.count) if training.surrogates else visit.parts
        for branch in reversed(range(visit.count)):
            if len(parts[branch]):
                pending.append((children[branch], parts[branch], queries[asked == branch]))


def routed(node: SubmittedNode, X: FloatArray, training: Training, strict: bool) -> IndexArray:
    """Each row's branch: by the split, its surrogates, or any side for missing values."""
    values = X[:, node.feature or 0]
    if node.feature in training.params.nominal:
        return _by_level(node.levels or [node.left_levels or [], []], values)
    branches = _by_threshold(thresholds_of(node), values, strict)
    for surrogate in (node.surrogates or []) if training.surrogates else []:
        branches = np.where(branches == UNPLACED, by_surrogate(surrogate, X, strict), branches)
    if node.missing_left is not None:
        branches[branches == UNPLACED] = not node.missing_left
    return branches


def by_surrogate(surrogate: SubmittedSurrogate, X: FloatArray, strict: bool) -> IndexArray:
    branches = _by_threshold([surrogate.threshold], X[:, surrogate.feature], strict)
    return np.where(branches == UNPLACED, UNPLACED, branches ^ surrogate.reversed)


def _by_level(lists: list[list[int]], values: FloatArray) -> IndexArray:
    """A level that is not listed takes the last branch."""
    listed = {level: branch for branch, own in enumerate(lists) for level in own}
    return np.array([listed.get(value, len(lists) - 1) for value in values.tolist()], dtype=np.intp)


def _by_threshold(thresholds: list[float], values: FloatArray, strict: bool) -> IndexArray:
    branches = np.searchsorted(thresholds, values, "right" if strict else "left")
    return np.where(np.isnan(values), UNPLACED, branches)
