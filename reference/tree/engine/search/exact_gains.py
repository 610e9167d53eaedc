"""The exact gains of the cuts that floats could not tell apart, in units that keep their order."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from flint import fmpq

from reference.exact.integers import narrowed
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR, GINI, Criterion, Quantity
from reference.tree.engine.medians import absolute_gains
from reference.tree.engine.search.grouping_table import GroupingTable
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.class_sweep import swept_gains
from reference.tree.engine.search.ordered.cuts import NO_SUBSET, Cuts
from reference.tree.engine.search.ordered.spans import Spans
from reference.tree.engine.segments import Segments

Children: TypeAlias = tuple[tuple[int, ...], ...]
"""The exact sums of each child of a split."""

SpansOf: TypeAlias = Callable[[Cuts], Spans]
"""Finds the rows of some of a layer's leading cuts."""


def spans_of(layer: Layer, levels: GroupingTable | None, cuts: Cuts) -> Spans:
    """The rows of these cuts, of which there is at least one. `levels` has their subsets."""
    if levels is None and not layer.sample.values.has_missing:
        alike = Segments.of_equal(cuts.node, cuts.feature)  # as the order of ties has them
        first, span = alike.starts, alike.owner
        rows = layer.sorted_rows(cuts.feature[first], cuts.node[first])
    else:
        pairs = cuts.node * layer.sample.n_features + cuts.feature
        keys = np.where(  # subsets come first
            cuts.subset == NO_SUBSET, 2 * pairs + (cuts.missing_left > 0), -1 - cuts.subset
        )
        keys, first, span = np.unique(keys, return_index=True, return_inverse=True)
        subsets, ordered = cuts.subset[first[keys < 0]], cuts.take(first[keys >= 0])
        rows = layer.sorted_rows(ordered.feature, ordered.node)
        if layer.sample.values.has_missing:
            whole = Segments(layer.nodes.sizes[ordered.node])
            placed = whole.offset < whole.spread(ordered.n_placed)
            rows = rows.take(whole.rotated(ordered.missing_left)[placed])
        if levels is not None:
            rows = np.concatenate([levels.take(subsets).rows(), rows])
    spans = Segments(cuts.n_placed[first])
    start = spans.starts[span]
    return Spans(rows, spans, start, start + cuts.n_left, start + cuts.n_placed)


def exact_gains(layer: Layer, cuts: Spans) -> Sequence[Exact]:
    """The gain of each cut."""
    sample, rule = layer.sample, layer.sample.settings.rule
    if rule is ABSOLUTE_ERROR:
        return list(absolute_gains(sample.exact_targets.take(cuts.rows), *cuts[2:]).tolist())
    if rule is GINI and not sample.by_sums:
        room = int(sample.weights.max()) * sample.n_rows**2  # for the squares
        weights = narrowed(sample.weights, room)
        return list(swept_gains(GINI, sample.y, weights, cuts, np.frompyfunc(fmpq, 1, 1)))
    sides = zip(*map(cuts.sides, sample.exact_terms(cuts.rows)), strict=True)
    left, right = (zip(*(sums.tolist() for sums in side), strict=True) for side in sides)
    return gains_of(rule, zip(left, right, strict=True))


def gains_of(rule: Criterion, splits: Iterable[Children]) -> list[Exact]:
    """The gains of splits with these sums. Small nodes have the same ones again and again."""
    gain = cache(partial(_gain, rule))
    return [gain(tuple(sorted(children))) for children in splits]


def _gain(rule: Criterion, children: Children) -> Quantity:
    columns = [sums for sums in zip(*children, strict=True) if any(sums) or not rule.classifies]
    return rule.gain([[*map(fmpq, sums)] for sums in zip(*columns, strict=True)])
