"""Cuts that are known to tie with an earlier one, without working out their exact gains.

Small nodes are full of ties, and rationals would take far longer over them than the whole search
in floats. Each test here is exact, and is made for all nodes at once.
"""

import numpy as np
from flint import fmpz

from reference.exact.integers import Mask, ranges
from reference.tree.criteria import ABSOLUTE_ERROR, ENTROPY, POISSON, Entropy
from reference.tree.engine.search.exact_gains import SpansOf
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.class_sweep import swept_gains
from reference.tree.engine.search.ordered.cuts import Cuts
from reference.tree.engine.search.ordered.spans import keeps_median
from reference.tree.engine.search.slack import TOTAL
from reference.tree.engine.segments import Segments

SEPARATION_MARGIN = 4
"""Two for the slacks between two leading gains, and two for the roundings of the test itself."""

SMALL_WEIGHT = 40
"""The heaviest node whose entropies are compared by their prime factors."""

_PRIMES = np.array([n for n in range(SMALL_WEIGHT + 1) if fmpz(n).is_prime()])
_EXPONENTS = np.sum(
    [
        np.arange(SMALL_WEIGHT + 1) % _PRIMES[:, None] ** power == 0
        for power in range(1, SMALL_WEIGHT.bit_length())
    ],
    axis=0,
)
"""Primes × integers: how often the prime divides the integer."""


def without_ties(layer: Layer, cuts: Cuts, spans_of: SpansOf) -> Cuts:
    """Drop the cuts that are known to tie with their node's first."""
    rule = layer.sample.settings.rule
    whole = _same_logarithms if rule is ENTROPY else too_close_to_differ
    tests = {
        whole: layer.sample.small_and_whole and rule is not POISSON,
        _no_gain: rule is ABSOLUTE_ERROR,
        _same_rows: True,
    }
    for test, applies in tests.items():
        if applies and cuts.has_ties():
            ties = test(layer, cuts, candidates := Segments.of_equal(cuts.node), spans_of)
            ties[candidates.starts] = False
            cuts = cuts.take((~ties).nonzero()[0])
    return cuts


def too_close_to_differ(layer: Layer, cuts: Cuts, candidates: Segments, _: SpansOf) -> Mask:
    """With whole weights and targets, two gains are equal or a known distance apart.

    Leading gains are truly within twice the slack of one another, so where that is less than the
    distance, they are all equal. A node has the weight N, and its targets span R.

    Under the absolute error a gain is an integer, and the node's scale is N·R. Otherwise the scale
    is N·R², and a gain's denominator divides 4·W_l·W_r·W ≤ N³, so two gains are N⁻⁶ apart.

    Two cuts of all of a node's rows share the parent's score. At equal weights, each one's other
    scores add up to an integer over n_l·n_r. So they differ by a multiple of 1 over the least
    common multiple of those products, which is far more when one child is small.
    """
    sample, nodes, rule = layer.sample, layer.nodes, layer.sample.settings.rule
    weight = nodes.sum(sample.weights.take(layer.rows)).astype(np.float64)
    y = sample.y.take(layer.rows)
    spread = 1 if rule.classifies else nodes.max(y) - nodes.min(y)
    scale, apart = (weight * spread, 0) if rule is ABSOLUTE_ERROR else (weight * spread**2, 6)
    denominator = weight.take(cuts.node) ** apart
    if sample.is_centred:
        below, first = cuts.n_left * (cuts.n_placed - cuts.n_left), candidates.firsts
        multiple = below / np.gcd(below, below[first]) * below[first]
        is_whole = cuts.n_placed == weight[cuts.node]
        denominator = np.where(is_whole & is_whole[first], multiple, denominator)
    return np.asarray(SEPARATION_MARGIN * (scale * layer.slack)[cuts.node] * denominator < TOTAL)


def _same_logarithms(layer: Layer, cuts: Cuts, candidates: Segments, spans_of: SpansOf) -> Mask:
    """With whole weights an entropy's gain is the logarithm of a ratio of integers.

    Two such gains are equal just when each prime has the same exponent in both ratios. Those
    exponents add as logarithms do, so the criterion itself works them out.
    """
    sample = layer.sample
    weight = layer.nodes.sum(sample.weights.take(layer.rows))[cuts.node]
    ties = (weight <= SMALL_WEIGHT) & candidates.spread(candidates.sizes > 1)
    if ties.any():
        spans = spans_of(suspects := cuts.take(ties))
        table = _EXPONENTS[weight[ties].max() >= _PRIMES]
        rule = Entropy(lambda count: table.take(count, axis=1))
        exponents = swept_gains(rule, sample.y, sample.weights, spans)
        first = Segments.of_equal(suspects.node).firsts
        ties[ties.nonzero()] = (exponents == exponents[:, first]).all(axis=0)
    return np.asarray(ties)


def _no_gain(layer: Layer, cuts: Cuts, candidates: Segments, spans_of: SpansOf) -> Mask:
    """Under the absolute error, most cuts of a node with one dominant target gain nothing."""
    useless = keeps_median(layer, spans_of(cuts))
    return np.asarray(useless & useless[candidates.firsts])


def _same_rows(layer: Layer, cuts: Cuts, candidates: Segments, spans_of: SpansOf) -> Mask:
    """Cuts that divide the rows just as their node's first does, through another feature.

    On continuous data there are no other ties.
    """
    first, size = candidates.firsts, layer.nodes.sizes[cuts.node]
    whole = cuts.n_placed == size
    same, mirrored = cuts.n_left == (n_first := cuts.n_left[first]), cuts.n_left == size - n_first
    ties = (same | mirrored) & whole & whole[first] & candidates.spread(candidates.sizes > 1)
    if len(suspects := ties.nonzero()[0]):
        spans = spans_of(cuts := cuts.take(suspects))
        is_first = first[suspects] == suspects
        went_left = np.zeros(layer.sample.n_rows, dtype=np.intp)
        went_left[spans.rows.take(ranges(spans.start[is_first], cuts.n_left[is_first]))] = 1
        shared = spans.sides(went_left.take(spans.rows))[0]
        all_shared, none_shared = shared == cuts.n_left, shared == 0
        ties[suspects] = (same[suspects] & all_shared) | (mirrored[suspects] & none_shared)
    return np.asarray(ties)
