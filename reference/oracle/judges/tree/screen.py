"""A float look at every cut of a large node, so that rationals need only decide among the best.

It shares the criteria with the library's fast search and nothing else. The sums on each side of
a cut are exact integers, rounded once. So a gain is off by a few roundings of its largest term,
whatever the number of rows.
"""

import numpy as np
from flint import arb

from reference.exact.integers import (
    FloatArray,
    IndexArray,
    Mask,
    magnitude,
    narrowed,
    over_power_of_two,
)
from reference.tree.criteria import Criterion

MARGIN = 2.0**-30
"""The error allowed for, as a share of the best gain in regression and of W for classes.

With 1,000 classes and logarithms up to 500, the true error is below 2⁻³³ of that.
"""

LARGEST_SUM = 2**500
"""The squares of larger sums could overflow. Such a node is not screened."""


def promising(
    criterion: Criterion, y: FloatArray, w: FloatArray, order: IndexArray, cuts: Mask, slack: arb
) -> Mask:
    """Those of the `cuts` that may be within `slack` of the best.

    Column j of `order` sorts feature j, and `cuts[i, j]` allows a cut after its row i.
    """
    numerators, scale = over_power_of_two(w)
    weights = numerators.astype(object)
    total = int(weights.sum())
    if not criterion.classifies:
        targets, denominator = over_power_of_two(y)
        moments = weights * targets.astype(object)
        parts = np.array([weights, moments * total - weights * moments.sum()])  # y is centred
        scale *= (denominator * total) ** 2
    else:
        parts = np.array([weights, *(weights * (y == label) for label in np.unique(y))])
    if magnitude(parts) * len(y) > LARGEST_SUM:
        return cuts
    parts = narrowed(parts, headroom=len(y))
    gains = np.full(cuts.shape, -np.inf)
    for feature, (ranking, allowed) in enumerate(zip(order.T, cuts.T, strict=True)):
        running = parts[:, ranking].cumsum(axis=1)
        left = running[:, :-1][:, allowed]
        sides = [list(side.astype(np.float64)) for side in (left, running[:, -1:] - left)]
        gains[allowed, feature] = criterion.gain(sides)
    best = gains.max(initial=0)
    error = MARGIN * (total if criterion.classifies else best)
    return np.asarray(cuts & (gains >= best - error - 2 * float(slack * scale)))
