"""Growing all the nodes of one depth, a layer, together. Nothing recurses, so any depth will do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np

from reference.data.columns import Levels
from reference.data.options import within
from reference.exact.integers import IndexArray, Mask
from reference.tree.engine.node_sums import NodeSums, sum_by_node
from reference.tree.engine.search.choice import best_splits
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.runs import runs_of
from reference.tree.engine.search.sorted_sample import SortedSample
from reference.tree.engine.search.surrogates import best_surrogates
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure, follow
from reference.tree.problem import Problem
from reference.tree.settings import Reason

Progress: TypeAlias = Callable[[float], None]
"""Is told what share of the work is done."""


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
        return replace(self.sums, table=self.sums.table - self.diverted.table)

    @property
    def tallies(self) -> NodeSums:
        """The former name of `sums`, until the command and the plots stop reading it."""
        return self.sums

    def cut_back(self, inner: Mask) -> "Grown":
        """The subtree with just these inner nodes."""
        structure, kept = self.structure.cut_back(inner)
        return Grown(structure, self.sums.take(kept), self.diverted.take(kept))


def grow(problem: Problem, progress: Progress | None = None) -> Grown:
    """The tree that `definition.grow` defines."""
    sample = SortedSample(problem)
    node_of = np.zeros(sample.n_rows, dtype=np.intp)
    layer = Layer(sample, Segments(np.array([sample.n_rows])), np.arange(sample.n_rows))
    reason = _reasons(layer, depth=0)
    ids = np.flatnonzero(reason == INNER)  # the layer's nodes, numbered within their depth
    built: list[Structure] = []
    diverted = [np.zeros((2, 0), dtype=np.intp)]
    first_id = 0
    while True:
        n_children, heaviest = np.zeros((2, len(reason)), dtype=np.intp)
        if not len(ids):
            built.append(Structure(n_children, heaviest, reason, SplitTable.of([])))
            break
        splits, widths, branch, lacking, heaviest[ids] = _divide(layer)
        n_children[ids] = widths
        if not widths.all():
            reason[ids[widths == 0]] = _stuck_reasons(layer)[widths == 0]
        splits = replace(splits, node=ids[splits.node] + first_id)
        built.append(Structure(n_children, heaviest, reason, splits))
        if not widths.any():
            break

        first_id += len(reason)
        child = layer.nodes.spread((np.cumsum(n_children) - n_children)[ids]) + branch
        diverted.append(np.array([layer.rows[lacking], child[lacking] + first_id]))
        moved = np.concatenate([np.flatnonzero(branch == b) for b in range(widths.max())])
        rows, child, branch = layer.rows.take(moved), child.take(moved), branch.take(moved)
        node_of[rows] = child + first_id
        children = Layer(sample, Segments.of_equal(child), rows)
        ids = child[children.nodes.starts]
        reason = np.empty_like(ids)
        reason[ids] = _reasons(children, depth=len(built))
        is_open = reason[ids] == INNER
        ids, layer = ids[is_open], _descend(layer, children, branch, is_open)
        if progress:
            progress(1 - len(layer.rows) / sample.n_rows)

    structure = Structure(
        np.concatenate([part.n_children for part in built]),
        np.concatenate([part.heaviest for part in built]),
        np.concatenate([part.reason for part in built]),
        SplitTable.joined([part.splits for part in built]).by_node(),
    )
    del sample, layer
    return _with_sums(problem, structure, node_of, *np.concatenate(diverted, axis=1))


class _Division(NamedTuple):
    """A layer's splits, and how they divide it."""

    splits: SplitTable
    widths: IndexArray
    """Each node's number of branches."""
    branch: IndexArray
    """Each row's branch, or −1 if its node has none."""
    lacking: IndexArray
    """Which of the rows lack their split's feature."""
    heaviest: IndexArray


def _divide(layer: Layer) -> _Division:
    sample, nodes, rows = layer.sample, layer.nodes, layer.rows
    splits = best_splits(layer)
    widths = np.zeros(len(nodes), dtype=np.intp)
    widths[splits.node] = splits.entries.max(splits.branch) + 1
    asked = np.flatnonzero(nodes.spread(widths > 0))
    branch = np.full(len(rows), -1)

    def route(which: IndexArray) -> None:
        first = np.searchsorted(splits.node, np.arange(len(nodes) + 1))
        branch[which] = follow(splits, first, nodes.owner[which], sample.values, rows[which])

    route(asked)
    lacking = asked[branch[asked] < 0]
    if sample.settings.surrogates and len(splits):
        splits = SplitTable.joined([splits, best_surrogates(layer, splits, branch)]).by_node()
        route(lacking)
    weights = sample.row_weights.take(rows)
    sent = [nodes.sum(weights * (branch == b)) for b in range(max(1, widths.max()))]
    heaviest = np.argmax(sent, axis=0)
    lost = lacking[branch[lacking] < 0]
    branch[lost] = heaviest[nodes.owner[lost]]
    return _Division(splits, widths, branch, lacking, heaviest)


def _reasons(layer: Layer, depth: int) -> IndexArray:
    """Why each node is a leaf without a search, or INNER."""
    sample, nodes, settings = layer.sample, layer.nodes, layer.sample.settings
    y = sample.y.take(layer.rows)
    tests: dict[Reason, object] = {"pure": nodes.min(y) == nodes.max(y)}
    if (allowed := settings.allowed_bound) is not None:
        problem = sample.problem
        sums = sum_by_node(problem.data.take(layer.rows), problem.classes, nodes.owner, len(nodes))
        errors = sums.losses / sums.weights
        tests[settings.allowed_reason] = [within(error, allowed) for error in errors]
    tests["at the greatest depth"] = depth == settings.max_depth
    tests["too few rows"] = nodes.sizes < settings.min_samples_split
    reason = np.full(len(nodes), INNER)
    for name, holds in reversed(tests.items()):
        reason[np.asarray(holds)] = REASONS.index(name)
    return reason


def _stuck_reasons(layer: Layer) -> IndexArray:
    """Why each node would be a leaf if its search found nothing."""
    varied = np.full(len(layer.nodes), layer.sample.untied.any())
    for features in layer.blocks() if not varied.any() else ():
        runs = runs_of(layer, features)
        varied[runs.node[runs.groups.sizes > 1]] = True
    same, barred = map(REASONS.index, ("features all the same", "no split leaves enough rows"))
    return np.where(varied, barred, same)


def _descend(layer: Layer, children: Layer, branch: IndexArray, is_open: Mask) -> Layer:
    """The open children as the next layer, with every feature's order regrouped to match.

    All first children come first, then all second ones, so each node's rows stay sorted.
    """
    sample, staying = layer.sample, children.nodes.spread(is_open)
    rows, branch = children.rows.compress(staying), branch.compress(staying)
    side = np.empty(sample.n_rows, dtype=np.int8)
    side[layer.rows] = -1
    side[rows] = branch
    sides = range(branch.max(initial=-1) + 1)
    for features in layer.blocks() if len(rows) else ():
        order = layer.order[features].ravel()
        taken = side.take(order)
        parts = [order.compress(taken == b) for b in sides]
        target = sample.order[features, : len(rows)]
        np.concatenate([part.reshape(len(target), -1) for part in parts], axis=1, out=target)
    return Layer(sample, Segments(children.nodes.sizes[is_open]), rows)


def _with_sums(
    problem: Problem, structure: Structure, leaf: IndexArray, rows: IndexArray, node: IndexArray
) -> Grown:
    """`rows` were diverted into `node`."""
    target = problem.data.target
    data = replace(problem.data, target=target if isinstance(target, Levels) else target.exact())
    sums = sum_by_node(data, problem.classes, leaf, len(structure))
    structure.summed_upward(sums.table)
    return Grown(
        structure, sums, sum_by_node(data.take(rows), problem.classes, node, len(structure))
    )
