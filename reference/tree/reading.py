"""A tree as rules, as text, and as the importance of its features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from reference.exact.logarithms import Exact
from reference.exact.rational import rational, rounded
from reference.exact.running import total
from reference.tree.conditions import Condition, shown
from reference.tree.criteria import Criterion
from reference.tree.engine.growth import Grown
from reference.tree.nodes import Node, agreements, weighted_gain

_DEEPEST_INDENT = 40
"""Deeper nodes state their depth instead, so that the text grows only with the nodes."""


@dataclass(frozen=True)
class Rule:
    """If all the conditions hold, predict `value`. There is one condition for each feature."""

    leaf: int
    conditions: tuple[Condition, ...]
    value: Any
    n_rows: int
    support: float
    """The leaf's share of the training weight."""
    error: float
    """The leaf's variance, or what its label costs for each unit of weight."""

    def __str__(self) -> str:
        when = f"if {' and '.join(map(str, self.conditions))} then" if self.conditions else "always"
        return f"{when} {shown(self.value)} (support {self.support:.3g}, error {self.error:.3g})"


def rules(nodes: Sequence[Node]) -> Iterator[Rule]:
    """A rule for each leaf, from left to right."""
    known: dict[int | None, dict[str, Condition]] = {None: {}}
    for node, last in _depth_first(nodes):
        path = dict(known[node.parent])
        if last is not None:
            path[last.name] = path[last.name] & last if last.name in path else last
        if not node.is_leaf:
            known[node.index] = path
            continue
        support, error = (rounded(rational(x)) for x in (node.weight / nodes[0].weight, node.error))
        yield Rule(node.index, tuple(path.values()), node.value, node.n_rows, support, error)


def lines(nodes: Sequence[Node]) -> Iterator[str]:
    """A line for each node, indented under its parent. A leaf's line ends in its reason."""
    for node, condition in _depth_first(nodes):
        indent = "|   " * min(node.depth, _DEEPEST_INDENT)
        indent += f"(depth {node.depth}) " if node.depth > _DEEPEST_INDENT else ""
        value = shown(node.value) if node.probabilities else f"{node.value:.6g}"
        rows = f"{node.n_rows} row{'s' * (node.n_rows > 1)}"
        error = rounded(rational(node.error))
        ending = f" [leaf: {node.reason}]" if node.is_leaf else ""
        yield f"{indent}{condition or 'root'}: {value} ({rows}, error {error:.3g}){ending}"


def importances(
    grown: Grown, criterion: Criterion, n_features: int, surrogates: bool
) -> list[Exact]:
    """For each feature, ΣW·Δi over its splits; a surrogate earns its adjusted agreement of that."""
    structure, splits = grown.structure, grown.structure.splits
    earned: list[list[Exact]] = [[fmpq(0)] for _ in range(n_features)]
    for node in (~structure.is_leaf).nonzero()[0].tolist():
        gain = weighted_gain(grown, criterion, node)
        first, end = structure.first_split[node : node + 2]
        earned[splits.feature[first]].append(gain)
        for question in range(first + 1, end) if surrogates else ():
            earned[splits.feature[question]].append(gain * agreements(grown, question)[1])
    return [total(terms) for terms in earned]


def _depth_first(nodes: Sequence[Node]) -> Iterator[tuple[Node, Condition | None]]:
    """Each node before its children, with the condition that leads to it."""
    stack: list[tuple[int, Condition | None]] = [(0, None)]
    while stack:
        index, condition = stack.pop()
        yield (node := nodes[index]), condition
        stack += reversed([*zip(node.children, node.conditions, strict=True)])
