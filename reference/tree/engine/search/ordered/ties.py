"""Cuts that are known to tie with an earlier one, without working out their exact gains.

Small nodes are full of ties, and rationals would take far longer over them than the whole search
in floats. Each test here is exact, and is made for all nodes at once.
"""

from math import isqrt

import numpy as np

from reference.exact.integers import IndexArray, Integers, Mask, ranges
from reference.tree.criteria import ABSOLUTE_ERROR, ENTROPY, Entropy
from reference.tree.engine.search.exact_gains import CutRows, sweep_of
from reference.tree.engine.search.ordered.cuts import Cuts
from reference.tree.engine.search.ordered.spans import keeps_median
from reference.tree.engine.search.slack import TOTAL
from reference.tree.engine.segments import Segments

SEPARATION_MARGIN = 4
"""Two for the slacks between two leading gains, and two for the roundings of the test itself."""

SMALL_WEIGHT = 60
"""The heaviest node whose entropies are compared by their prime factors."""
EXPONENT_BITS = 12
"""Two gains differ by less than 2¹² in any exponent, since each has at most 2·60·log₂ 60."""


def without_ties(cut_rows: CutRows, cuts: Cuts) -> Cuts:
    """Drop the cuts that are known to tie with their node's first."""
    candidates = Segments.of_equal(cuts.node)
    for test in (_too_close_to_differ, _same_logarithms, _no_gain, _same_rows):
        if (
            len(cuts.node) > len(candidates)
            and (ties := test(cut_rows, cuts, candidates)) is not None
        ):
            ties[candidates.starts] = False
            cuts = cuts.take((~ties).nonzero()[0])
            if len(cuts.node) > len(candidates):  # else no test is left to read them
                candidates = Segments.of_equal(cuts.node)
    return cuts


def _too_close_to_differ(cut_rows: CutRows, cuts: Cuts, candidates: Segments) -> Mask | None:
    """With whole weights and targets, two gains are equal or a known distance apart.

    Leading gains are truly within twice the slack of one another, so where that is less than the
    distance, they are all equal.

    Two cuts of all of a node's rows share the parent's score. At equal weights, each one's other
    scores add up to an integer over n_l·n_r. So they differ by a multiple of 1 over the least
    common multiple of those products, which is far more when one child is small.
    """
    layer = cut_rows.layer
    sample, nodes, rule = layer.sample, layer.nodes, layer.sample.settings.rule
    if not sample.small_and_whole:
        return None
    weight = nodes.sum(sample.weights.take(layer.rows)).astype(np.float64)
    y = sample.y.take(layer.rows)
    spread = 1 if rule.classifies else nodes.max(y) - nodes.min(y)
    fineness = (rule.fineness(weight, spread) * layer.slack).take(cuts.node)
    if sample.is_centred:
        below, is_whole = (
            cuts.n_left * (cuts.n_placed - cuts.n_left),
            cuts.n_placed == weight[cuts.node],
        )
        first = candidates.spread(candidates.starts)
        multiple = below / np.gcd(below, below[first]) * below[first]
        finer = (weight * spread**2 * layer.slack).take(cuts.node) * multiple
        fineness = np.where(is_whole & is_whole[first], finer, fineness)
    return np.asarray(SEPARATION_MARGIN * fineness < TOTAL)


def _same_logarithms(cut_rows: CutRows, cuts: Cuts, candidates: Segments) -> Mask | None:
    """With whole weights an entropy's gain is the logarithm of a ratio of integers.

    Two such gains are equal just when each prime has the same exponent in both ratios. Those
    exponents add as logarithms do, so the criterion itself works them out.
    """
    layer, sample = cut_rows.layer, cut_rows.layer.sample
    if sample.settings.rule is not ENTROPY or not sample.small_and_whole:
        return None
    small = layer.nodes.sum(sample.weights.take(layer.rows)) <= SMALL_WEIGHT
    ties = small[cuts.node] & candidates.spread(candidates.sizes > 1)
    if ties.any():
        spans = cut_rows.spans(suspects := cuts.take(ties))
        sweep = sweep_of(layer, spans, sample.weights.take(spans.rows))
        n_primes = (spans.spans.sum(sample.weights.take(spans.rows)).max() >= _PRIMES).sum()
        words = _EXPONENTS[: -(-n_primes // _PER_WORD)]
        rule = Entropy(lambda count: words.take(count, axis=1))
        exponents = sweep.gains(rule, lambda f: f, np.asarray, np.asarray)
        nodes = Segments.of_equal(suspects.node)
        ties[ties.nonzero()] = (exponents == nodes.spread(exponents[:, nodes.starts])).all(axis=0)
    return ties


def _no_gain(cut_rows: CutRows, cuts: Cuts, candidates: Segments) -> Mask | None:
    """Under the absolute error, most cuts of a node with one dominant target gain nothing."""
    layer = cut_rows.layer
    if layer.sample.settings.rule is not ABSOLUTE_ERROR:
        return None
    useless = keeps_median(layer, cut_rows.spans(cuts))
    return np.asarray(useless & candidates.spread(useless[candidates.starts]))


def _same_rows(cut_rows: CutRows, cuts: Cuts, candidates: Segments) -> Mask | None:
    """Cuts that divide the rows just as their node's first does, through another feature.

    On continuous data there are no other ties.
    """
    layer = cut_rows.layer
    first, size = candidates.spread(candidates.starts), layer.nodes.sizes[cuts.node]
    whole = cuts.n_placed == size
    same, mirrored = cuts.n_left == (n_first := cuts.n_left[first]), cuts.n_left == size - n_first
    ties = (same | mirrored) & whole & whole[first] & candidates.spread(candidates.sizes > 1)
    if not len(suspects := ties.nonzero()[0]):
        return None
    spans = cut_rows.spans(cuts := cuts.take(suspects))
    is_first = first[suspects] == suspects
    went_left = np.zeros(layer.sample.n_rows, dtype=np.intp)
    went_left[spans.rows.take(ranges(spans.start[is_first], cuts.n_left[is_first]))] = 1
    shared = spans.sides(went_left.take(spans.rows))[0]
    ties[suspects] = (same[suspects] & (shared == cuts.n_left)) | (
        mirrored[suspects] & (shared == 0)
    )
    return np.asarray(ties)


def _packed_exponents() -> tuple[IndexArray, Integers]:
    """The primes up to SMALL_WEIGHT, and words × integers of the exponents in each integer."""
    numbers = range(SMALL_WEIGHT + 1)
    primes = [n for n in numbers[2:] if all(n % d for d in range(2, isqrt(n) + 1))]
    words = np.zeros((-(-len(primes) // _PER_WORD), len(numbers)), dtype=np.int64)
    for index, prime in enumerate(primes):
        word, field = divmod(index, _PER_WORD)
        for power in range(1, SMALL_WEIGHT.bit_length()):
            words[word, prime**power :: prime**power] += 1 << (EXPONENT_BITS * field)
    return np.array(primes), words


_PER_WORD = 63 // EXPONENT_BITS
_PRIMES, _EXPONENTS = _packed_exponents()
