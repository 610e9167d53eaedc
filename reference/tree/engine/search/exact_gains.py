"""The exact gains of the cuts that floats could not tell apart, in units that keep their order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from reference.exact.integers import Integers, narrowed
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR, GINI, Criterion
from reference.tree.engine.medians import absolute_gains
from reference.tree.engine.search.grouping_table import GroupingTable
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.class_sweep import ClassSweep
from reference.tree.engine.search.ordered.cuts import NO_SUBSET, Cuts
from reference.tree.engine.search.ordered.spans import Spans
from reference.tree.engine.segments import Segments

Children: TypeAlias = tuple[tuple[int, ...], ...]
"""The exact sums of each child of a split."""


class CutRows(NamedTuple):
    """Where the rows of a layer's leading cuts are found."""

    layer: Layer
    levels: GroupingTable | None

    def spans(self, cuts: Cuts) -> Spans:
        """The rows of these cuts, of which there is at least one."""
        layer = self.layer
        if self.levels is None and not layer.sample.values.has_missing:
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
            if self.levels is not None:
                rows = np.concatenate([self.levels.take(subsets).rows(), rows])
        spans = Segments(cuts.n_placed[first])
        start = spans.starts[span]
        return Spans(rows, spans, start, start + cuts.n_left, start + cuts.n_placed)


def sweep_of(layer: Layer, spans: Spans, weights: Integers) -> ClassSweep:
    return ClassSweep(layer.sample.y.take(spans.rows), weights, spans.spans, spans.cut - 1)


def exact_gains(cut_rows: CutRows, cuts: Cuts) -> Sequence[Exact]:
    """The gain of each cut."""
    layer, spans = cut_rows.layer, cut_rows.spans(cuts)
    sample, rule = layer.sample, layer.sample.settings.rule
    if rule is ABSOLUTE_ERROR:
        gains = absolute_gains(layer.exact_targets.take(spans.rows), *spans[2:])
        return [*map(fmpq, gains.tolist())]
    if rule is GINI and not sample.by_sums:
        weights = sample.weights.take(spans.rows)
        weights = narrowed(weights, int(weights.max()) * sample.n_rows**2)  # room for the squares
        rationals = np.frompyfunc(fmpq, 1, 1)
        return list(sweep_of(layer, spans, weights).gains(GINI, lambda f: f, rationals, rationals))
    sides = zip(*map(spans.sides, sample.exact_terms(spans.rows)), strict=True)
    left, right = (zip(*(sums.tolist() for sums in side), strict=True) for side in sides)
    return gains_of(layer, zip(left, right, strict=True))


def gains_of(layer: Layer, splits: Iterable[Children]) -> list[Exact]:
    """The gains of splits with these sums. Small nodes have the same ones again and again."""
    rule, known = layer.sample.settings.rule, layer.sample.known_gains
    keys = [tuple(sorted(children)) for children in splits]
    known.update({key: _gain(rule, key) for key in {*keys} if key not in known})
    return [known[key] for key in keys]


def _gain(rule: Criterion, children: Children) -> Exact:
    columns = [sums for sums in zip(*children, strict=True) if any(sums) or not rule.classifies]
    value: Exact = rule.gain([[*map(fmpq, sums)] for sums in zip(*columns, strict=True)])
    return value
