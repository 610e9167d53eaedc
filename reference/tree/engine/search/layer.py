"""The open nodes at one depth, their rows' sums in 60 bits, and the error of gains from those.

Within a node, weights are scaled to a total of T = 2⁶⁰ and the target to [0, 1]. Neither changes
the order of gains. Each row's terms are then cut to integers, so that any sum of them is exact
in int64, and a small child is as accurate as a large one.

**The bound.** With u = 2⁻⁵³, a row's weight is off by at most 1 + 4uw and its product with the
target by at most 2 + 9uw. Centring, for K classes or K = 1, moves its terms by 2K more. So a node
of n rows has misplaced at most (3 + 2K)n + 13uT in all. A score's slope in any one sum is at most
2 for variance, Gini and twoing, since no sum exceeds its weight. A gain is the children's scores
less the parent's, so its slope is at most 4. Evaluating it in floats, for L branches from sums of
up to 64 terms, adds at most 4(K + L + 70)uT.
For entropy, with weights from 1 to 2⁶⁰, each slope and each term is up to 64 times as large.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import PRECISION, FloatArray, IndexArray, Integers, Mask
from reference.tree.engine.search.sorted_sample import SortedSample, subtractable
from reference.tree.engine.segments import Segments

TOTAL = 2.0**60
_UNIT_ROUNDOFF = 2.0**-PRECISION
_BLOCK_CELLS = 32_768
"""Features are searched together until their rows number this many, to spare NumPy calls."""


@dataclass(frozen=True, eq=False)
class Layer:
    """`nodes` divides `rows`, and each feature's `order`, among the nodes still to be split."""

    sample: SortedSample
    nodes: Segments
    rows: IndexArray

    @property
    def order(self) -> IndexArray:
        return self.sample.order[:, : len(self.rows)]

    @cached_property
    def slack(self) -> FloatArray:
        """For each node, twice the bound: a gain this far below another is truly smaller."""
        settings, classes = self.sample.settings, self.sample.problem.classes
        n_classes = len(classes.labels) if classes else 1
        misplaced = (3 + 2 * n_classes) * self.nodes.sizes
        roundings = 13 + n_classes + settings.branches + 70
        slope = 4 * (64 if settings.rule.logarithmic else 1)
        return 2 * slope * (misplaced + roundings * _UNIT_ROUNDOFF * TOTAL)

    @cached_property
    def terms(self) -> list[Integers]:
        """What each row adds to each of its node's sums, in the order of `rows`."""
        nodes, y, classes = self.nodes, self.sample.y.take(self.rows), self.sample.problem.classes
        if self.sample.equal_weights:
            weights = nodes.spread(np.ceil(TOTAL / nodes.sizes))
        else:
            given = subtractable(self.sample.weights[self.rows])
            shares = _ratios(given, nodes.spread(nodes.max(given)))
            weights = np.ceil(shares * nodes.spread(TOTAL / nodes.sum(shares))).clip(min=1)
        whole = weights.astype(np.int64)
        if classes is not None:
            return [whole, *(whole * (y == k) for k in range(len(classes.labels)))]
        low = nodes.min(y)
        unit_y = _ratios(y - nodes.spread(low), nodes.spread(nodes.max(y) - low))
        return [whole, (weights * unit_y).astype(np.int64)]

    @cached_property
    def terms_by_row(self) -> list[Integers]:
        return [self.by_row(term) for term in self.terms]

    def by_row(self, values: NDArray[Any]) -> NDArray[Any]:
        """Values in the order of `rows`, rearranged to be looked up by row."""
        table = np.empty(self.sample.n_rows, dtype=values.dtype)
        table[self.rows] = values
        return table

    def ranks(self, features: slice) -> NDArray[np.int32]:
        """The ranks of the values in these features' orders."""
        pairs = zip(self.sample.ranks[features], self.order[features], strict=True)
        return np.array([ranks.take(order) for ranks, order in pairs])

    def blocks(self, wanted: Mask | None = None) -> Iterator[slice]:
        """The wanted features, or all of them, a few neighbours at a time."""
        wanted = np.ones(len(self.order), dtype=bool) if wanted is None else wanted
        width = max(1, _BLOCK_CELLS // len(self.rows))
        start = 0
        for feature, included in enumerate([*wanted.tolist(), False]):
            if feature > start and (not included or feature - start == width):
                yield slice(start, feature)
                start = feature
            start += not included


def _ratios(above: NDArray[Any], below: NDArray[Any]) -> FloatArray:
    with np.errstate(under="ignore"):
        return np.asarray(above / below, dtype=np.float64)
