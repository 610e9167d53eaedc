"""Cuts as places in lists of rows, for the criteria and tests that need more than sums."""

from typing import NamedTuple

import numpy as np

from reference.exact.integers import IndexArray, Integers, Mask
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.segments import Segments, upto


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
        sums = upto(terms)
        start, cut, stop = (sums.take(place, axis=-1) for place in self[2:])
        return cut - start, stop - cut

    def take(self, which: IndexArray) -> "Spans":
        """Just these cuts, and the spans that they are in."""
        span = self.spans.starts.searchsorted(self.start[which])
        is_kept = np.bincount(span, minlength=len(self.spans)) > 0
        dropped = np.cumsum(self.spans.sizes * ~is_kept)[span]
        rows, spans = self.rows.compress(self.spans.spread(is_kept)), self.spans.sizes[is_kept]
        return Spans(rows, Segments(spans), *(place[which] - dropped for place in self[2:]))


def keeps_median(layer: Layer, cuts: Spans) -> Mask:
    """Where the node's median is one of both children too, so that the absolute error stays."""
    sides = (side for votes in layer.median_votes for side in cuts.sides(votes.take(cuts.rows)))
    return np.asarray(np.logical_and.reduce([side <= 0 for side in sides]))
