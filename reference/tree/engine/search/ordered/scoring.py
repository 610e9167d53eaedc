"""The gain, in floats, of a cut after each row or run. After a node's last it has no meaning."""

from collections.abc import Callable

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers
from reference.formulas.impurity import reduced_weight
from reference.tree.criteria import ByClass
from reference.tree.engine.medians import absolute_gains
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.class_sweep import swept_gains
from reference.tree.engine.search.ordered.counting import CountedRuns
from reference.tree.engine.search.ordered.spans import Spans, keeps_median
from reference.tree.engine.search.runs import Runs
from reference.tree.engine.search.slack import rough_gains, sides, term_unit
from reference.tree.engine.segments import Segments, tiles


def run_gains(layer: Layer, runs: Runs | CountedRuns) -> FloatArray:
    """Scores the cut after each run."""
    rule, groups = layer.sample.settings.rule, runs.groups
    if isinstance(runs, CountedRuns) or layer.sample.by_sums:
        left, right = groups.sides(runs.rough)
        parent = groups.spread(rule.score([*_float(left.take(groups.ends - 1, axis=1))]))
        gains = np.empty(len(parent))
        for at in tiles(len(gains), cells_each=2):  # a cut has two children
            gains[at] = rough_gains(
                rule.allowed_gain, [[*left[:, at]], [*right[:, at]]], parent[at]
            )
        return gains
    spans = Segments(groups.sum(runs.sizes))
    start, stop = groups.spread(spans.starts), groups.spread(spans.ends)
    cuts = Spans(runs.rows, spans, start, runs.runs.ends, stop)
    if isinstance(rule, ByClass):
        with np.errstate(invalid="ignore"):
            rows = layer.sample.y, layer.weights_by_row
            return np.asarray(swept_gains(rule, *rows, cuts, _float, term_unit(rule)))
    gains = np.zeros(len(cuts.cut))
    if len(useful := np.flatnonzero(~keeps_median(layer, cuts))):
        cuts = cuts.take(useful)
        gains[useful] = absolute_gains(layer.rough_targets.take(cuts.rows), *cuts[2:])
    return gains


def row_scorer(layer: Layer) -> Callable[[IndexArray], FloatArray]:
    """Scores the cuts in any order of the layer's rows that keeps each in its node."""
    sample, nodes, rule = layer.sample, layer.nodes, layer.sample.settings.rule
    if sample.is_centred:
        return _centred_scorer(layer)
    totals = [nodes.sum(term) for term in layer.terms]
    parent, wholes = nodes.spread(rule.score([*map(_float, totals)])), [*map(nodes.spread, totals)]
    shared = [nodes.running(layer.weights.copy())] if sample.equal_weights else []

    def gains(order: IndexArray) -> FloatArray:
        own = range(len(shared), len(totals))
        left = shared + [nodes.running(layer.terms_by_row[k].take(order), totals[k]) for k in own]
        return rough_gains(rule.allowed_gain, sides(left, wholes), parent)

    return gains


def _centred_scorer(layer: Layer) -> Callable[[IndexArray], FloatArray]:
    """The same gains in a third of the work, where rows weigh alike.

    Terms that add up to zero in each node make a cumulative sum restart by itself, and the right
    child's sums the negatives of the left's. The last class's sum follows from the others too.
    """
    nodes, rule = layer.nodes, layer.sample.settings.rule
    unit, n_left = layer.weights, nodes.offset + 1
    n_right = nodes.spread(nodes.sizes) - n_left
    weight = reduced_weight(_float(unit * n_left), _float(unit * n_right))
    weight[nodes.ends - 1] = 1  # in place of 0
    centred = []
    for term in layer.terms[1:-1] if rule.classifies else layer.terms[1:]:
        mean, excess = np.divmod(nodes.sum(term), nodes.sizes)
        centred.append(layer.by_row(term - nodes.spread(mean) - (n_left <= nodes.spread(excess))))

    def gains(order: IndexArray) -> FloatArray:
        taken = (term.take(order) for term in centred)
        left = [_float(term.cumsum(axis=1, out=term)) for term in taken]
        last = [sum(left[1:], left[0])] if rule.classifies else []  # but for its sign
        return np.asarray(rule.score([weight, *left, *last]))

    return gains


def _float(sums: Integers) -> FloatArray:
    return sums.astype(np.float64)
