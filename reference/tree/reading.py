"""A tree as rules, as text, and as the importance of its features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import cast

import numpy as np
from flint import fmpq

from reference.data.columns import Label
from reference.display.text import counted, mean, shown
from reference.exact.logarithms import Exact, to_float
from reference.exact.rational import nearest
from reference.exact.running import total
from reference.tree.arrays import NodeArrays
from reference.tree.conditions import Condition
from reference.tree.criteria import Criterion
from reference.tree.engine.grown import Grown
from reference.tree.engine.structure import INNER, REASONS
from reference.tree.nodes import agreements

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


def rules(arrays: NodeArrays) -> list[Rule]:
    """A rule for each leaf, from left to right."""
    sums, first_child = arrays.grown.sums, arrays.grown.structure.first_child.tolist()
    reached: dict[int, tuple[Condition, ...]] = {}
    stack: list[tuple[int, dict[str, Condition]]] = [(0, {})]
    while stack:
        node, path = stack.pop()
        if not (asked := arrays.conditions(node)):
            reached[node] = tuple(path.values())
            continue
        name = asked[0].name
        earlier = path.get(name)
        for branch in reversed(range(len(asked))):
            merged = asked[branch] if earlier is None else earlier & asked[branch]
            stack.append((first_child[node] + branch, {**path, name: merged}))

    leaves = np.array([*reached])
    supports = np.array([*map(to_float, sums.weights[leaves] / sums.weights[0])])
    columns = sums.predictions[leaves], sums.n_rows[leaves], supports, arrays.errors(leaves)
    lists = (column.tolist() for column in columns)
    return [*map(Rule, reached, reached.values(), *lists, repeat(sums.classes is not None))]


def lines(arrays: NodeArrays) -> Iterator[str]:
    """A line for each node, indented under its parent. A leaf's line ends in its reason."""
    sums, structure = arrays.grown.sums, arrays.grown.structure
    reasons, first_child, depths = (
        a.tolist() for a in (structure.reason, structure.first_child, structure.depth)
    )
    values, n_rows, errors = sums.predictions.tolist(), sums.n_rows.tolist(), arrays.error.tolist()
    weighted = not np.array_equal(sums.raw_weights, sums.n_rows.astype(object) * sums.weight_unit)
    stack: list[tuple[int, object]] = [(0, "root")]
    while stack:
        node, condition = stack.pop()
        indent = "|   " * min(depths[node], _DEEPEST_INDENT)
        indent += f"(depth {depths[node]}) " if depths[node] > _DEEPEST_INDENT else ""
        value = shown(values[node]) if sums.classes else mean(values[node])
        line = f"{condition}: {value} ({counted(n_rows[node], 'row')}, error {errors[node]:.3g})"
        if sums.classes and sums.counts:
            counts = {k: nearest(w, sums.weight_unit) for k, w in sums.counts.of(node).items()}
            line += " weights" * weighted + f" {_counts(sums.classes.labels, counts)}"
        if reasons[node] != INNER:
            line += f" [leaf: {REASONS[reasons[node]]}]"
        yield indent + line
        stack += reversed([*enumerate(arrays.conditions(node), start=first_child[node])])


def _counts(labels: Sequence[Label], counts: dict[int, float]) -> str:
    """The classes that a node has, in their sorted order, each with its rows or their weight."""
    present = [index for index, count in counts.items() if count]
    kept = sorted(sorted(present, key=lambda index: -counts[index])[:_MOST_COUNTS])
    parts = [f"{shown(labels[index])}: {mean(counts[index])}" for index in kept]
    more = f" and {len(present) - len(kept):,} more" if len(kept) < len(present) else ""
    return f"{{{', '.join(parts)}{more}}}"


def importances(
    grown: Grown, criterion: Criterion, n_features: int, surrogates: bool
) -> list[Exact]:
    """For each feature, ΣW·Δi over its splits; a surrogate earns its adjusted agreement of that."""
    structure, splits = grown.structure, grown.structure.splits
    earned: list[list[Exact]] = [[fmpq(0)] for _ in range(n_features)]
    for node in (~structure.is_leaf).nonzero()[0].tolist():
        gain = grown.gain(criterion, node)
        first, end = structure.first_split[node : node + 2]
        earned[splits.feature[first]].append(gain)
        for index in range(first + 1, end) if surrogates else ():
            earned[splits.feature[index]].append(gain * agreements(grown, index)[1])
    return [total(terms) for terms in earned]
