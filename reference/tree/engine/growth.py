"""Growing all the nodes of one depth, a layer, together. Nothing recurses, so any depth will do."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from reference.data.options import within
from reference.exact.integers import IndexArray, Mask
from reference.plain.options.cart import why_no_split
from reference.tree.criteria import VARIANCE
from reference.tree.engine.grown import Grown, sums_of_nodes, with_sums
from reference.tree.engine.search.choice import best_splits
from reference.tree.engine.search.draws import child_states, drawn_splits, root_states
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.counting import varies
from reference.tree.engine.search.sorted_sample import SortedSample
from reference.tree.engine.search.surrogates import best_surrogates
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import MISSING, UNSEEN, SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure, follow
from reference.tree.problem import TreeProblem

Progress: TypeAlias = Callable[[float], None]
"""Is told what share of the work is done."""

_BIN_COST, _RUN_COST, _CELL_COST = 1 / 16, 2, 1 / 4
"""The time that counting takes, where keeping one cell in order and scoring it takes 1.

It is spent on each class of each bin in each node, on each run that turns up, and on each cell,
even one whose row is in a leaf.
"""


def grow(problem: TreeProblem, progress: Progress | None = None) -> Grown:
    """The tree that `plain.options.cart.grow` defines."""
    return next(grow_forest(problem, None, progress))


def grow_forest(
    problem: TreeProblem, kept: Mask | None, progress: Progress | None = None
) -> Iterator[Grown]:
    """A tree on each set of rows that is `kept`. Together they pay only once for each layer."""
    sample = SortedSample(problem, kept)
    problem, roots = sample.problem, sample.roots
    forest, tree_of, leaf, (rows, node) = _forest(sample, progress)
    del sample
    if len(roots) == 1:
        yield with_sums(problem, forest, slice(None), leaf, rows, node)
        return
    for tree, (start, end) in enumerate(zip(roots.starts, roots.ends, strict=True)):
        is_own, diverted = tree_of == tree, tree_of[node] == tree
        number = is_own.cumsum() - 1
        yield with_sums(
            problem,
            forest.take(is_own),
            slice(start, end),
            number[leaf[start:end]],
            rows[diverted] - start,
            number[node[diverted]],
        )


def _forest(
    sample: SortedSample, progress: Progress | None
) -> tuple[Structure, IndexArray, IndexArray, IndexArray]:
    """All nodes by layers; each one's tree; each row's leaf; diverted rows above their nodes."""
    layer = _first_layer(sample)
    children, rows, branch = layer.nodes, layer.rows, np.zeros(sample.n_rows, dtype=np.int8)
    ids = np.arange(len(children))  # the children, numbered from left to right within their depth
    states, node_of = root_states(sample.settings.seed, len(ids)), children.owner.copy()
    layers: list[tuple[IndexArray, IndexArray, IndexArray]] = []
    tree, tables, diverted, n_above = ids, [], [np.zeros((2, 0), dtype=np.intp)], 0
    while len(ids):
        found = _reasons(sample, children, rows, len(layers))
        reason, width = np.empty(len(ids), np.intp), np.zeros(len(ids), np.intp)
        reason[ids], is_open = found, found == INNER
        layers.append((tree, reason, width))
        if not len(ids := ids[is_open]):
            break
        if n_above or len(ids) < len(reason):
            staying = children.spread(is_open)
            nodes = Segments(children.sizes[is_open])
            layer = _descend(layer, nodes, rows.compress(staying), branch.compress(staying))
        if progress:
            progress(1 - len(layer.rows) / sample.n_rows)

        if (sample.settings.max_features or np.inf) < sample.n_features:
            splits, width[ids], branch, lacking = _divide(layer, drawn_splits(layer, states[ids]))
            states = child_states(states, width)
        else:
            splits, width[ids], branch, lacking = _divide(layer, best_splits(layer))
        if len(unsplit := (width[ids] == 0).nonzero()[0]):
            reason[ids[unsplit]] = _unsplit_reasons(layer.take(unsplit))
        tables.append(replace(splits, node=ids[splits.node] + n_above))
        n_above += len(reason)
        child = layer.nodes.spread((width.cumsum() - width)[ids]) + branch
        if len(lacking):
            diverted.append(np.array([layer.rows[lacking], child[lacking] + n_above]))
        moved = branch.argsort(kind="stable")[np.count_nonzero(branch < 0) :]
        rows, child, branch = layer.rows.take(moved), child.take(moved), branch.take(moved)
        node_of[rows], children = child + n_above, Segments.of_equal(child)
        ids, tree = child.take(children.starts), tree.repeat(width)
    tree, reason, width = map(np.concatenate, zip(*layers, strict=True))
    forest = Structure(width, width * 0, reason, SplitTable.joined(tables).by_node())
    return forest, tree, node_of, np.hstack(diverted)


def _first_layer(sample: SortedSample) -> Layer:
    """The roots. A feature keeps an order unless it is counted, or few nodes will draw it."""
    settings, bins, ordered = (
        sample.settings,
        sample.counted(),
        np.ones(sample.n_features, dtype=bool),
    )
    if not settings.surrogates and (
        settings.max_features or np.inf
    ) <= sample.routes.drawn_share * (len(ordered) - 1):
        ordered = ~(sample.one_cut & sample.complete & sample.by_rows)
    for one in bins:
        ordered[one.features] = False
    return Layer(sample, sample.roots, np.arange(sample.n_rows), sample.order, ordered, bins)


def _divide(
    layer: Layer, splits: SplitTable
) -> tuple[SplitTable, IndexArray, NDArray[np.int8], IndexArray]:
    """A layer's splits with their surrogates, and how they divide it.

    After the splits come each node's number of branches; each row's branch, which is negative if
    its node has none; and which of the rows lack their split's feature.
    """
    sample, nodes, rows = layer.sample, layer.nodes, layer.rows
    widths = np.zeros(len(nodes), dtype=np.intp)
    widths[splits.node] = (
        2 if sample.settings.branches == 2 else splits.entries.max(splits.branch) + 1
    )
    if len(splits) == len(nodes):
        branch = splits.ask(nodes.owner, sample.values, rows)
    else:
        branch, asked = np.full(len(rows), UNSEEN), nodes.spread(widths > 0)
        which = np.arange(len(splits)).repeat(nodes.sizes[splits.node])
        branch[asked] = splits.ask(which, sample.values, rows[asked])
    lacking = (branch == MISSING).nonzero()[0]
    if sample.settings.surrogates and len(splits):
        splits = SplitTable.joined([splits, best_surrogates(layer, splits, branch)]).by_node()
        first = splits.node.searchsorted(np.arange(len(nodes) + 1))
        branch[lacking] = follow(splits, first, nodes.owner[lacking], sample.values, rows[lacking])
    if len(lost := lacking[branch[lacking] < 0]):
        weights = sample.row_weights.take(rows)
        sent = [nodes.sum(weights * (branch == b)) for b in range(widths.max())]
        branch[lost] = np.argmax(sent, axis=0)[nodes.owner[lost]]
    return splits, widths, branch.astype(np.int8), lacking


def _reasons(sample: SortedSample, nodes: Segments, rows: IndexArray, depth: int) -> IndexArray:
    """Why each node is a leaf without a search, or INNER. Each reason overrides those before it."""
    settings, y = sample.settings, sample.y.take(rows)
    reason = np.where(
        nodes.sizes < settings.min_samples_split, REASONS.index("too few rows"), INNER
    )
    if depth == settings.max_depth:
        reason[:] = REASONS.index("at the greatest depth")
    if (allowed := settings.allowed_bound) is not None:
        sums, kind = (
            sums_of_nodes(sample.problem, rows, nodes),
            "variance" if settings.rule is VARIANCE else "error",
        )
        is_within = [within(error, allowed) for error in sums.losses / sums.weights]
        reason[is_within] = REASONS.index(f"within the allowed {kind}")
    reason[nodes.min(y) == nodes.max(y)] = REASONS.index("pure")
    return reason


def _unsplit_reasons(layer: Layer) -> IndexArray:
    """Why each node is a leaf, when its search has found nothing."""
    barred = REASONS.index(why_no_split(layer.sample.settings.criterion))
    return np.where(varies(layer).any(axis=0), barred, REASONS.index("features all the same"))


def _descend(layer: Layer, nodes: Segments, rows: IndexArray, branch: NDArray[np.int8]) -> Layer:
    """The next layer, whose rows took these branches, with each feature's order regrouped to match.

    All first children come first, then all second ones, so each node's rows stay sorted.
    """
    sample = layer.sample
    below = Layer(sample, nodes, rows, layer.order[:, : len(rows)], layer.ordered, layer.bins)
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
    if not layer.bins or (bins := layer.bins[-1]).is_rare:
        return layer
    sample, nodes = layer.sample, layer.nodes
    n_bins = len(bins.owner) * len(nodes)
    n_runs = min(n_bins, bins.bin.size * len(layer.rows) / sample.n_rows)
    cost = _BIN_COST * n_bins * sample.n_classes + _RUN_COST * n_runs + _CELL_COST * bins.bin.size
    if cost <= len(bins.features) * len(layer.rows):
        return layer
    for feature in bins.features.tolist():
        layer.order[feature] = layer.sorted_by(np.full((1, len(nodes)), feature))[0]
    ordered = layer.ordered.copy()
    ordered[bins.features] = True
    return replace(layer, ordered=ordered, bins=layer.bins[:-1])
