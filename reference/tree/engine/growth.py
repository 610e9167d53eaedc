"""Growing all the nodes of one depth, a layer, together. Nothing recurses, so any depth will do."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from reference.data.options import within
from reference.exact.integers import IndexArray
from reference.plain.options.cart import why_no_split
from reference.tree.criteria import VARIANCE
from reference.tree.engine.grown import Grown, sums_of_nodes, with_sums
from reference.tree.engine.search.choice import best_splits
from reference.tree.engine.search.draws import States, best_drawn_splits, child_states, root_state
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.sorted_sample import SortedSample
from reference.tree.engine.search.surrogates import best_surrogates
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import NO_SPLITS, SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure, follow
from reference.tree.problem import TreeProblem
from reference.tree.settings import Reason

Progress: TypeAlias = Callable[[float], None]
"""Is told what share of the work is done."""

_BIN_COST, _RUN_COST, _CELL_COST = 1 / 16, 2, 1 / 4
"""The time that counting takes, where keeping one cell in order and scoring it takes 1.

It is spent on each class of each bin in each node, on each run that turns up, and on each cell,
even one whose row is in a leaf.
"""


def grow(problem: TreeProblem, progress: Progress | None = None) -> Grown:
    """The tree that `plain.options.cart.grow` defines."""
    sample = SortedSample(problem)
    node_of = np.zeros(sample.n_rows, dtype=np.intp)
    counted = np.isin(np.arange(len(sample.order)), sample.bins.features if sample.bins else [])
    layer = Layer(
        sample, Segments(np.array([len(node_of)])), np.arange(len(node_of)), sample.order, counted
    )
    states = root_state(problem.settings.seed)
    reason = _reasons(sample, layer.nodes, layer.rows, depth=0)
    ids = np.flatnonzero(reason == INNER)  # the layer's nodes, numbered within their depth
    built: list[Structure] = []
    diverted = [np.zeros((2, 0), dtype=np.intp)]
    first_id = 0
    while True:
        n_children, heaviest = np.zeros((2, len(reason)), dtype=np.intp)
        if not len(ids):
            built.append(Structure(n_children, heaviest, reason, NO_SPLITS))
            break
        splits, widths, branch, lacking, heaviest[ids] = _divide(layer, states)
        n_children[ids] = widths
        if not widths.all():
            reason[ids[widths == 0]] = _unsplit_reasons(layer, np.flatnonzero(widths == 0))
        splits = replace(splits, node=ids[splits.node] + first_id)
        built.append(Structure(n_children, heaviest, reason, splits))
        if not widths.any():
            break

        first_id += len(reason)
        child = layer.nodes.spread((n_children.cumsum() - n_children)[ids]) + branch
        diverted.append(np.array([layer.rows[lacking], child[lacking] + first_id]))
        moved = np.concatenate([(branch == b).nonzero()[0] for b in range(widths.max())])
        rows, child, branch = layer.rows.take(moved), child.take(moved), branch.take(moved)
        node_of[rows] = child + first_id
        children = Segments.of_equal(child)
        first = children.starts
        ids = child[first]
        reason = np.empty_like(ids)
        reason[ids] = _reasons(sample, children, rows, depth=len(built))
        is_open = reason[ids] == INNER
        if problem.settings.max_features:
            states = child_states(states[layer.nodes.owner[moved[first]]], branch[first])[is_open]
        staying = children.spread(is_open)
        ids, nodes = ids[is_open], Segments(children.sizes[is_open])
        layer = _descend(layer, nodes, rows.compress(staying), branch.compress(staying))
        if progress:
            progress(1 - len(layer.rows) / sample.n_rows)

    structure = Structure(
        np.concatenate([part.n_children for part in built]),
        np.concatenate([part.heaviest for part in built]),
        np.concatenate([part.reason for part in built]),
        SplitTable.joined([part.splits for part in built]).by_node(),
    )
    del sample, layer
    return with_sums(problem, structure, node_of, *np.concatenate(diverted, axis=1))


def _divide(
    layer: Layer, states: States
) -> tuple[SplitTable, IndexArray, IndexArray, IndexArray, IndexArray]:
    """A layer's splits, and how they divide it.

    After the splits come each node's number of branches; each row's branch, or −1 if its node has
    none; which of the rows lack their split's feature; and each node's heaviest branch.
    """
    sample, nodes, rows = layer.sample, layer.nodes, layer.rows
    count = sample.settings.max_features or len(layer.order)
    splits = (
        best_drawn_splits(layer, states, count) if count < len(layer.order) else best_splits(layer)
    )
    widths = np.zeros(len(nodes), dtype=np.intp)
    widths[splits.node] = np.maximum(splits.entries.max(splits.branch), splits.missing_branch) + 1
    asked = nodes.spread(widths > 0).nonzero()[0]
    branch = np.full(len(rows), -1)

    def route(which: IndexArray) -> None:
        first = splits.node.searchsorted(np.arange(len(nodes) + 1))
        branch[which] = follow(splits, first, nodes.owner[which], sample.values, rows[which])

    route(asked)
    lacking = asked[branch[asked] < 0]
    if sample.settings.surrogates and len(splits):
        splits = SplitTable.joined([splits, best_surrogates(layer, splits, branch)]).by_node()
        route(lacking)
    weights = sample.row_weights.take(rows)
    sent = [nodes.sum(weights * (branch == b)) for b in range(max(1, widths.max()))]
    heaviest = np.array(sent).argmax(axis=0)
    lost = lacking[branch[lacking] < 0]
    branch[lost] = heaviest[nodes.owner[lost]]
    return splits, widths, branch, lacking, heaviest


def _reasons(sample: SortedSample, nodes: Segments, rows: IndexArray, depth: int) -> IndexArray:
    """Why each node is a leaf without a search, or INNER."""
    settings, y = sample.settings, sample.y.take(rows)
    tests: dict[Reason, object] = {"pure": nodes.min(y) == nodes.max(y)}
    if (allowed := settings.allowed_bound) is not None:
        sums = sums_of_nodes(sample.problem, rows, nodes)
        errors = sums.losses / sums.weights
        by_variance = settings.rule is VARIANCE
        tests["within the allowed variance" if by_variance else "within the allowed error"] = [
            within(error, allowed) for error in errors
        ]
    tests["at the greatest depth"] = depth == settings.max_depth
    tests["too few rows"] = nodes.sizes < settings.min_samples_split
    reason = np.full(len(nodes), INNER)
    for name, holds in reversed(tests.items()):
        reason[np.asarray(holds)] = REASONS.index(name)
    return reason


def _unsplit_reasons(layer: Layer, unsplit: IndexArray) -> IndexArray:
    """Why each of these nodes is a leaf, when its search has found nothing."""
    same = REASONS.index("features all the same")
    barred = REASONS.index(why_no_split(layer.sample.settings.criterion))
    return np.where(layer.varies(unsplit).any(axis=0), barred, same)


def _descend(layer: Layer, nodes: Segments, rows: IndexArray, branch: IndexArray) -> Layer:
    """The next layer, whose rows took these branches, with each feature's order regrouped to match.

    All first children come first, then all second ones, so each node's rows stay sorted.
    """
    sample = layer.sample
    below = Layer(sample, nodes, rows, layer.order[:, : len(rows)], layer.counted)
    if not len(rows):
        return below
    side = np.empty(sample.n_rows, dtype=np.int8)
    side[layer.rows] = -1
    side[rows] = branch
    sides = range(branch[-1] + 1)
    for features in layer.blocks():
        order, target = layer.order[features].ravel(), below.order[features]
        taken = side.take(order)
        parts = [order.compress(taken == b).reshape(len(target), -1) for b in sides]
        np.concatenate(parts, axis=1, out=target)
    return _sorted_if_quicker(below)


def _sorted_if_quicker(layer: Layer) -> Layer:
    """Stop counting once the nodes are so small, or the rows so few, that it no longer pays."""
    sample, nodes, bins = layer.sample, layer.nodes, layer.sample.bins
    if bins is None or not layer.counted.any():
        return layer
    n_bins = len(bins.owner) * len(nodes)
    n_runs = min(n_bins, len(bins.row) * len(layer.rows) / sample.n_rows)
    cost = _BIN_COST * n_bins * sample.n_classes + _RUN_COST * n_runs + _CELL_COST * len(bins.row)
    if cost <= len(bins.features) * len(layer.rows):
        return layer
    first_key = nodes.owner * len(bins.owner)
    for feature in bins.features.tolist():
        keys = first_key + sample.ranks[feature].take(layer.rows)
        layer.order[feature] = layer.rows.take(keys.argsort())
    return replace(layer, counted=np.zeros_like(layer.counted))
