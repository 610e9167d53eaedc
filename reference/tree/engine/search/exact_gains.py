"""The exact gains of the cuts that floats could not tell apart, in units that keep their order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from reference.exact.integers import IndexArray, Integers, narrowed
from reference.exact.logarithms import Exact
from reference.tree.criteria import ABSOLUTE_ERROR, GINI, Criterion
from reference.tree.engine.medians import absolute_gains
from reference.tree.engine.search.class_sweep import ClassSweep
from reference.tree.engine.search.cuts import Cuts
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.segments import Segments

Children: TypeAlias = tuple[tuple[int, ...], ...]
"""The exact sums of each child of a split."""


class Spans(NamedTuple):
    """The rows that some cuts place, in order. Cuts that differ only in `n_left` share a span."""

    rows: IndexArray
    spans: Segments
    start: IndexArray
    """For each cut, where its span starts. Its children end at `cut` and at `stop`."""
    cut: IndexArray
    stop: IndexArray

    def sides(self, terms: Integers) -> tuple[Integers, Integers]:
        """For each cut, the sum of a term of the `rows` on its left and on its right."""
        upto = self.spans.running(terms)
        left = upto.take(self.cut - 1)
        return left, upto.take(self.stop - 1) - left


def spans_of(layer: Layer, cuts: Cuts) -> Spans:
    """The rows of these cuts, of which there is at least one."""
    keys = (cuts.node * len(layer.order) + cuts.feature) * 2 + (cuts.gaps_left > 0)
    _, first, span = np.unique(keys, return_index=True, return_inverse=True)
    spans = Segments(layer.nodes.sizes[cuts.node[first]])
    rows = layer.sorted_rows(cuts.feature[first], cuts.node[first])
    if cuts.gaps_left.any():
        rows = rows.take(spans.rotated(cuts.gaps_left[first]))
    if ((n_placed := cuts.n_placed[first]) < spans.sizes).any():
        rows, spans = rows.compress(spans.offset < spans.spread(n_placed)), Segments(n_placed)
    start = spans.starts[span]
    return Spans(rows, spans, start, start + cuts.n_left, start + cuts.n_placed)


def sweep_of(layer: Layer, spans: Spans, weights: Integers) -> ClassSweep:
    return ClassSweep(layer.sample.y.take(spans.rows), weights, spans.spans, spans.cut - 1)


def exact_gains(layer: Layer, cuts: Cuts) -> Sequence[Exact]:
    """The gain of each cut."""
    if not len(cuts.node):
        return []
    sample, rule, spans = layer.sample, layer.sample.settings.rule, spans_of(layer, cuts)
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
