"""A grown tree: its nodes, and the exact sums of the training rows in them."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from flint import fmpq

from reference.data.columns import Levels, Rationals, Rows, Table
from reference.exact.integers import IndexArray, Integers, Mask, narrowed, ranges
from reference.exact.lazy import cached_property
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR, POISSON, Criterion
from reference.tree.engine.medians import Weighted, absolute_gains, medians
from reference.tree.engine.node_sums import NodeSums, sum_by_node
from reference.tree.engine.search.sorted_sample import ranked
from reference.tree.engine.segments import Segments
from reference.tree.engine.structure import Structure
from reference.tree.engine.targets import Targets
from reference.tree.problem import LabelledRows, TreeProblem


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree's nodes, and the sums of the training rows in them."""

    structure: Structure
    sums: NodeSums
    diverted: NodeSums
    """Of each node's rows, those that lacked the feature of its parent's split."""

    @cached_property
    def direct(self) -> NodeSums:
        """Of each node's rows, those that its parent's split itself sent there."""
        sums, diverted = self.sums, self.diverted
        counts = sums.counts and diverted.counts and sums.counts - diverted.counts
        return replace(sums, table=sums.table - diverted.table, counts=counts)

    def gain(self, rule: Criterion, node: int) -> Exact:
        """W·Δi of an inner node's split, over the rows that the split itself places."""
        if (table := self.sums.medians) is not None:
            return fmpq(int(table[node, 2]), self.sums.weight_unit * self.sums.target_unit)
        value: Exact = rule.gain(self.direct.splitting_sums(self.structure.children(node)))
        return value

    def cut_back(self, inner: Mask) -> "Grown":
        """The subtree with just these inner nodes."""
        structure, kept = self.structure.cut_back(inner)
        return Grown(structure, self.sums.take(kept), self.diverted.take(kept))


def with_sums(
    problem: TreeProblem,
    structure: Structure,
    own: slice,
    leaf: IndexArray,
    rows: IndexArray,
    node: IndexArray,
) -> Grown:
    """The tree whose `own` rows reach these leaves, where `rows` were diverted into `node`."""
    data, rule = _targets(problem, own), problem.settings.rule
    sums = sum_by_node(data, problem.classes, leaf, len(structure)).summed_upward(structure)
    siblings = Segments(structure.n_children[~structure.is_leaf])
    structure.heaviest[~structure.is_leaf] = siblings.argmax(sums.raw_weights[1:]) - siblings.starts
    if rule in (ABSOLUTE_ERROR, POISSON):
        order, start, stop = structure.stretches(leaf)
        sums = _with_targets(sums, rule, in_order := data.take(order), start, stop)
        if sums.medians is not None:
            diverted = node * len(leaf) + np.argsort(order)[rows]
            gains = _absolute_gains(structure, _weighted(in_order), start, stop, diverted)
            sums.medians[~structure.is_leaf, 2] = gains
    return Grown(
        structure, sums, sum_by_node(data.take(rows), problem.classes, node, len(structure))
    )


def sums_of_nodes(problem: TreeProblem, rows: IndexArray, nodes: Segments) -> NodeSums:
    """The sums of the nodes that divide these rows."""
    data, rule = _targets(problem, rows), problem.settings.rule
    sums = sum_by_node(data, problem.classes, nodes.owner, len(nodes))
    return _with_targets(sums, rule, data, nodes.starts, nodes.ends)


def _targets(problem: TreeProblem, rows: Rows) -> LabelledRows:
    """Some rows without their features, and with exact targets."""
    data = replace(problem.data, table=Table((), (), len(problem.data))).take(rows)
    return data if isinstance(data.target, Levels) else replace(data, target=data.target.exact())


def _with_targets(
    sums: NodeSums, rule: Criterion, data: LabelledRows, start: IndexArray, stop: IndexArray
) -> NodeSums:
    """Add what the criterion needs beside the sums. Each node's rows are a stretch of `data`."""
    if rule is POISSON:
        given = cast("Rationals", data.target).numerators, data.weights.numerators
        return replace(sums, targets=Targets(*given, start, stop))
    if rule is not ABSOLUTE_ERROR:
        return sums
    highest = np.arange(2 * len(start)) >= len(start)
    values, losses = medians(_weighted(data), np.tile(start, 2), np.tile(stop, 2), highest)
    columns = values[highest] + values[~highest], losses[highest], np.zeros_like(start)
    return replace(sums, medians=np.column_stack(columns))


def _absolute_gains(
    structure: Structure, rows: Weighted, start: IndexArray, stop: IndexArray, diverted: IndexArray
) -> Integers:
    """Each inner node's gain. A `diverted` row is given as its node × all rows + its place."""
    left, right = np.arange(1, len(structure)).reshape(-1, 2).T
    if len(diverted):  # then the rows that each split placed must be listed anew
        size = stop - start
        places, node = ranges(start, size), np.arange(len(structure)).repeat(size)
        placed = ~np.isin(node * size[0] + places, diverted)
        rows, nodes = rows.take(places[placed]), Segments.of_equal(node[placed])
        start, stop = nodes.starts, nodes.ends
    return absolute_gains(rows, start[left], stop[left], stop[right])


def _weighted(data: LabelledRows) -> Weighted:
    weights, y = narrowed(data.weights.numerators, 2 * len(data)), cast("Rationals", data.target)
    return Weighted.exactly(ranked(y)[1].astype(np.intp), y.numerators, weights)
