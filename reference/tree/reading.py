"""A tree as rules, as text, and as the importance of its features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import repeat
from typing import TYPE_CHECKING, cast

import numpy as np

from reference.data.columns import Label
from reference.display.text import counted, mean, shown
from reference.exact.logarithms import Exact, to_float
from reference.exact.rational import nearest
from reference.exact.running import total
from reference.tree.conditions import Condition
from reference.tree.criteria import Criterion
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import NodeSums
from reference.tree.engine.structure import INNER, REASONS
from reference.tree.nodes import agreements
from reference.tree.walks import depth_first

if TYPE_CHECKING:
    from reference.tree.model import Tree

_DEEPEST_INDENT = 40
"""Deeper nodes state their depth instead, so that the text grows only with the nodes."""

_MOST_COUNTS = 10
"""A line lists at most this many classes: the commonest in its node."""


@dataclass(frozen=True, slots=True)
class Rule:
    """If all the conditions hold, predict `value`. There is one condition for each feature."""

    leaf: int
    conditions: tuple[Condition, ...]
    value: Label
    n_rows: int
    support: float
    """The leaf's share of the training weight."""
    error: float
    """The leaf's loss for each unit of its weight."""
    is_class: bool = field(default=False, repr=False)
    """Whether the value is a label, which prints in full, or a number, which gets six digits."""

    def __str__(self) -> str:
        when = f"if {' and '.join(map(str, self.conditions))} then" if self.conditions else "always"
        value = shown(self.value) if self.is_class else mean(cast("float", self.value))
        return f"{when} {value} (support {self.support:.3g}, error {self.error:.3g})"


def rules(tree: "Tree") -> list[Rule]:
    """A rule for each leaf, from left to right."""
    sums, structure = tree.grown.sums, tree.grown.structure
    depths, is_leaf = structure.depth.tolist(), structure.is_leaf.tolist()
    reached: dict[int, tuple[Condition, ...]] = {}
    paths: list[dict[str, Condition]] = [{}]  # at each depth on the way, a condition by feature
    for node, asked in depth_first(tree):
        if asked:
            above = paths[depths[node] - 1]
            merged = above[asked.name] & asked if asked.name in above else asked
            paths[depths[node] :] = [{**above, asked.name: merged}]
        if is_leaf[node]:
            reached[node] = tuple(paths[-1].values())
    leaves = sums.take(np.array([*reached]))
    supports = map(to_float, leaves.weights / leaves.weights.sum())
    columns = (
        sums.predictions[[*reached]].tolist(),
        leaves.n_rows.tolist(),
        supports,
        errors(leaves),
    )
    return [*map(Rule, reached, reached.values(), *columns, repeat(bool(tree.classes)))]


def errors(sums: NodeSums) -> list[float]:
    """Each node's `error`, rounded."""
    return [
        to_float(loss / weight) if loss else 0.0
        for loss, weight in zip(sums.losses, sums.weights, strict=True)
    ]


def lines(tree: "Tree") -> Iterator[str]:
    """A line for each node, indented under its parent. A leaf's line ends in its reason."""
    sums, structure = tree.grown.sums, tree.grown.structure
    weighted = not np.array_equal(sums.raw_weights, sums.n_rows.astype(object) * sums.weight_unit)
    columns = structure.depth, structure.reason, sums.predictions, sums.n_rows
    figures = [*zip(*(column.tolist() for column in columns), errors(sums), strict=True)]
    for node, asked in depth_first(tree):
        depth, reason, value, n_rows, error = figures[node]
        indent = "|   " * min(depth, _DEEPEST_INDENT)
        indent += f"(depth {depth}) " if depth > _DEEPEST_INDENT else ""
        line = f"{asked or 'root'}: {shown(value) if sums.classes else mean(value)}"
        line += f" ({counted(n_rows, 'row')}, error {error:.3g})"
        if sums.classes and sums.counts:
            counts = sums.counts.of(node)
            line += " weights" * weighted + _counts(sums.classes.labels, counts, sums.weight_unit)
        yield indent + line + ("" if reason == INNER else f" [leaf: {REASONS[reason]}]")


def _counts(labels: Sequence[Label], weights: dict[int, int], unit: int) -> str:
    """The classes that a node has, in their sorted order, each with its rows or their weight."""
    counts = {index: count for index, own in weights.items() if (count := nearest(own, unit))}
    kept = sorted(nlargest(_MOST_COUNTS, counts, key=counts.__getitem__))
    parts = [f"{shown(labels[index])}: {mean(counts[index])}" for index in kept]
    more = f" and {len(counts) - len(kept):,} more" if len(kept) < len(counts) else ""
    return f" {{{', '.join(parts)}{more}}}"


def importances(
    grown: Grown, criterion: Criterion, n_features: int, surrogates: bool
) -> list[Exact]:
    """For each feature, ΣW·Δi over its splits; a surrogate earns its adjusted agreement of that."""
    structure = grown.structure
    earned: list[list[Exact]] = [[] for _ in range(n_features)]
    for node in (~structure.is_leaf).nonzero()[0].tolist():
        gain, first = grown.gain(criterion, node), structure.first_split[node]
        earned[structure.splits.feature[first]].append(gain)
        for index, (_, adjusted) in enumerate(agreements(grown, node) if surrogates else (), 1):
            earned[structure.splits.feature[first + index]].append(gain * adjusted)
    return [total(terms) for terms in earned]
