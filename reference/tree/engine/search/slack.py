"""How far a gain in floats can be from the true one, and so which splits floats may discard.

Within a node, weights are scaled to a total of T = 2⁶⁰ and the target to [0, 1]. Neither changes
the order of gains. Each row's terms are then cut to integers, so that any sum of them is exact
in int64, and a small child is as accurate as a large one. Below, u = 2⁻⁵³, the node has n rows
and K classes, with K = 1 in regression, and a split has at most L branches.

**The sums.** A row's weight is off by at most 1 + 4uw, and its product with the target by at most
2 + 9uw. Centring moves its terms by 2K more. So the node has misplaced at most (3 + 2K)n + 13uT.

**The slope.** A score's slope in any one sum is at most 2 for variance, Gini and twoing, since no
sum exceeds its weight. For the absolute error it is at most 1: that is the least of the sums
Σw|y − v|, each with such a slope. A gain is the children's scores less the parent's, so its slope
is at most 4. For entropy, with weights from 1 to 2⁶⁰, each slope and each term is up to 64 times
as large. That covers the Poisson score 2S·ln(S/W) too. Its slope in W is at most 2, and a change
of δ ≥ 1 in S moves it by at most 2δ(1 + ln T) < 2·43δ, even at S = 0.

**The arithmetic.** Evaluating a gain in floats, from sums of up to 35 terms, adds at most
(K + L + 70)uT times that slope.

**The sweep.** `class_sweep` cuts each class's term f(cₖ) down to a multiple of a unit g, which
lowers their sum by less than Kg. For entropy g = 16, and three such sums lose less than the 2K
above allows for centring, which the sweep does not do. Gini's sum Σcₖ² ≤ W² has g = 2⁵⁸ and is
divided by W, so a score falls by at most min(W, Kg/W). That is at most Kg/max(w, √(Kg)), for the
least weight w of a row. The children's falls lower the gain, and the parent's raises it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray, Integers
from reference.tree.criteria import ENTROPY, POISSON, Criterion, Quantity, Sums

TOTAL = 2.0**60

ROW_UNITS = 3
"""What cutting a row's weight and its product to integers misplaces."""
CENTRING_UNITS = 2
"""What centring misplaces, for each row and class."""
ROW_ROUNDINGS = 13
"""The roundings in a row's weight and its product."""
GAIN_ROUNDINGS = 70
"""The roundings in a gain, beside one for each class and each branch."""
GAIN_SLOPE = 4
LOGARITHM_FACTOR = 64
"""By how much a logarithm can enlarge a slope or a term."""

SQUARES_UNIT = 2.0**58
LOGARITHMS_UNIT = 16.0
"""The units g of the sweep. In them, T² and T·log₂ T are at most 2⁶²."""
SCORE_UNIT = 32.0
"""In this unit, the scores of the parts of a node add up to less than 2⁶³."""
SWEEP_FALLS = 2
"""How many scores' falls can add up in a gain."""


def sides(left: Sums, totals: Sums) -> list[Sums]:
    """The sums of both children of a two-way split."""
    return [left, [total - part for total, part in zip(totals, left, strict=True)]]


def rough_gains(
    gain: Callable[[Sequence[Sums], Quantity], Quantity],
    children: Sequence[Sums],
    parent_score: FloatArray | None = None,
) -> FloatArray:
    """A criterion's `gain` in floats, from sums in the layer's 60 bits. No rows give NaN."""
    floats = [[sums.astype(np.float64) for sums in child] for child in children]
    with np.errstate(invalid="ignore"):
        return np.asarray(gain(floats, parent_score))


def term_unit(rule: Criterion) -> float:
    """The unit g in which the sweep adds up the classes' terms."""
    return LOGARITHMS_UNIT if rule is ENTROPY else SQUARES_UNIT


def gain_error(rule: Criterion, n_rows: IndexArray, n_classes: int, branches: int) -> FloatArray:
    """For each node, a bound on the error of a gain that is worked out from sums."""
    misplaced = (ROW_UNITS + CENTRING_UNITS * n_classes) * n_rows
    roundings = ROW_ROUNDINGS + GAIN_ROUNDINGS + n_classes + branches
    slope = GAIN_SLOPE * (LOGARITHM_FACTOR if rule in (ENTROPY, POISSON) else 1)
    return slope * (misplaced + roundings * UNIT_ROUNDOFF * TOTAL)


def sweep_error(least_weight: Integers, n_classes: int) -> FloatArray:
    """For each node, what the sweep adds to the error of a Gini gain."""
    lost = n_classes * SQUARES_UNIT
    return np.asarray(SWEEP_FALLS * lost / np.maximum(least_weight, lost**0.5))
