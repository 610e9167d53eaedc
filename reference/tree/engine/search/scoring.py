"""The gain, in floats, of a cut after each row or run. After a node's last it has no meaning."""

from collections.abc import Callable

import numpy as np

from reference.exact.integers import FloatArray, IndexArray, Integers
from reference.formulas.impurity import reduced_weight
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.segments import Segments


def prefix_scorer(
    layer: Layer, segments: Segments, totals: list[Integers]
) -> Callable[[list[Integers]], FloatArray]:
    """Scores cuts by the sums on their left, in segments that have these totals."""
    criterion = layer.sample.settings.rule
    parent = segments.spread(criterion.score(_floats(totals)))
    wholes = [segments.spread(total) for total in totals]

    def gains(left: list[Integers]) -> FloatArray:
        right = [whole - part for whole, part in zip(wholes, left, strict=True)]
        with np.errstate(invalid="ignore"):
            return np.asarray(criterion.gain([_floats(left), _floats(right)], parent))

    return gains


def row_scorer(layer: Layer) -> Callable[[IndexArray], FloatArray]:
    """Scores the cuts in any order of the layer's rows that keeps each in its node."""
    sample, nodes = layer.sample, layer.nodes
    if sample.equal_weights and sample.settings.rule.quadratic:
        return _centred_scorer(layer)
    totals = [nodes.sum(term) for term in layer.terms]
    scorer, terms = prefix_scorer(layer, nodes, totals), layer.terms_by_row
    shared = [nodes.running(layer.terms[0].copy())] if sample.equal_weights else []
    own = range(len(shared), len(terms))
    return lambda order: scorer(
        shared + [nodes.running(terms[k].take(order), totals[k]) for k in own]
    )


def _centred_scorer(layer: Layer) -> Callable[[IndexArray], FloatArray]:
    """The same gains in a third of the work, where rows weigh alike.

    Terms that add up to zero in each node make a cumulative sum restart by itself, and the right
    child's sums the negatives of the left's. The last class's sum follows from the others too.
    """
    nodes, criterion = layer.nodes, layer.sample.settings.rule
    unit, n_left = layer.terms[0], nodes.offset + 1
    weight = reduced_weight(*_floats([unit * n_left, unit * (nodes.spread(nodes.sizes) - n_left)]))
    weight[nodes.ends - 1] = 1  # in place of 0
    centred = []
    for term in layer.terms[1:-1] if criterion.classifies else layer.terms[1:]:
        mean, excess = np.divmod(nodes.sum(term), nodes.sizes)
        centred.append(layer.by_row(term - nodes.spread(mean) - (n_left <= nodes.spread(excess))))

    def gains(order: IndexArray) -> FloatArray:
        taken = (term.take(order) for term in centred)
        left = _floats([np.cumsum(term, axis=1, out=term) for term in taken])
        last = [sum(left[1:], left[0])] if criterion.classifies else []  # but for its sign
        return np.asarray(criterion.score([weight, *left, *last]))

    return gains


def _floats(sums: list[Integers]) -> list[FloatArray]:
    return [values.astype(np.float64) for values in sums]
