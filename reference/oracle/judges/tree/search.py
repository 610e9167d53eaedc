"""The best splits of a node, and whether the node may stay a leaf.

The plain definition lists all the splits of a node. Where one best split is enough and the rows are
many, the library's engine finds it.
"""

import math
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
from flint import arb

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.oracle.conventions import Conventions
from reference.oracle.judges.tree.engine import optimal
from reference.oracle.judges.tree.regions import SOUND, UNPLACED, Division, Region, measured
from reference.oracle.judges.tree.screen import MARGIN, promising
from reference.plain.options.splits import FullCandidate, candidates
from reference.plain.options.tree_problem import Row
from reference.plain.tree_problem import ZERO
from reference.tree.criteria import CRITERIA

PLAIN_ROWS = 16
"""A tree on no more rows than this is judged by the plain definition alone."""

MAX_LISTED = 2_000_000
"""The most splits of one node that are listed, times the sums that each one needs."""

SCREEN_FROM = 6
"""Rows in a node from which a float screen saves more than it costs."""

NEARLY_ALL = Fraction(9, 10)
"""No pruning cuts a split that removes this share of the root's error."""

_SCREENED = ("squared_error", "gini", "entropy", "twoing")


class Undecided(Exception):
    """No verdict can be reached, or none in good time. It says why predictions would not do."""


def best_split(region: Region) -> Division | None:
    """The best split that the subject must find, if any."""
    training = region.training
    if len(training.root) > PLAIN_ROWS and training.flaw is SOUND:
        if not (split := optimal(region)).count:
            return None
        # With no limit on a leaf, a cut in the levels' order is as good as any subset.
        limited = training.params.min_samples_leaf > 1 or training.conventions.min_leaf_weight
        if (split.nominal and not limited) or not (_too_close(split) or _excused(split)):
            return split
    return best_splits(region, arb(0))[0]


def best_splits(region: Region, slack: arb) -> tuple[Division | None, list[Division]]:
    """The best split that the subject must find, if any, and all that lose at most `slack` to it.

    A declared convention can excuse a subject from finding some splits. It may still use them.
    """
    codes, features = _numbered(region, slack)
    if _work(region, codes[:, features], features) > MAX_LISTED:
        raise Undecided("the optimal trees are too many to list")
    rows = tuple(
        Row(tuple(map(_value, own)), row.y, row.weight)
        for row, own in zip(region.rows, codes.tolist(), strict=True)
    )
    found = [*candidates(replace(region.training.problem, rows=rows), rows, features)]

    def placed(candidate: FullCandidate) -> Division:
        split = candidate.split
        values, places = np.unique(codes[:, split.feature], return_inverse=True)
        branches = [split.branch(_value(code)) for code in values.tolist()]
        table = np.array([UNPLACED if branch is None else branch for branch in branches])
        return Division(region, split.feature, table[places], split.n_branches)

    conventions = region.training.conventions
    excuses = conventions.min_leaf_weight or conventions.nominal_search == "ordered"
    required = (one for one in found if not (excuses and _excused(placed(one))))
    best = max(required, key=lambda candidate: candidate.gain, default=None)
    near = [placed(one) for one in found if not (best and _loses(best, one, slack))]
    return best and placed(best), near


def may_stop(region: Region) -> bool:
    """Whether a node may be a leaf, whatever its splits would gain."""
    if region.pure or region.barred:
        return True
    if region.depth >= (region.training.conventions.depth_limit or math.inf):
        return True
    limit = region.training.conventions.pure_below
    return limit > 0 and region.spread <= Fraction(limit) * region.sums.weight


def forgone(split: Division) -> arb:
    """The gain that a leaf loses without this split, beyond what the conventions allow."""
    training = split.region.training
    if training.conventions.pruned:
        saved = split.region.risk - sum((child.risk for child in split.parts), ZERO)
        if not saved > training.root.risk * NEARLY_ALL:
            return arb(0)
    return measured(split.gain - Fraction(training.conventions.min_gain))


def _work(region: Region, codes: IndexArray, features: list[int]) -> int:
    """About how many sums it takes to list the splits on these columns of codes."""
    params, counts = region.training.params, [len(np.unique(own)) for own in codes.T]
    splits = sum(
        params.branches**count * count // 2
        if feature in params.nominal
        else math.comb(count + 1, params.branches - 1)
        for feature, count in zip(features, counts, strict=True)
    )
    by_median = params.criterion == "absolute_error"
    return int(splits * (len(region) if by_median else len(region.training.labels) + 4))


def _too_close(split: Division) -> bool:
    """Whether a cut lies between values that the subject takes for equal."""
    conventions = split.region.training.conventions
    sides = split.values if conventions.feature_gap and not split.nominal else []
    ends = ([below.max(), above.min()] for below, above in pairwise(sides) if len(above))
    return any(_merged(np.array(pair), conventions)[0] for pair in ends)


def _merged(values: FloatArray, conventions: Conventions) -> Mask:
    """Between rising values, where the subject does not cut."""
    with np.errstate(over="ignore"):
        held = values.astype(np.float32) if conventions.narrow else values
        return np.asarray(~(held[1:] > held[:-1] + conventions.feature_gap))


def _excused(split: Division) -> bool:
    """Whether a child is too light, or the split is no cut in the levels' order by their means."""
    training = split.region.training
    if (least := training.conventions.min_leaf_weight) and any(
        part.weight < least for part in split.parts
    ):
        return True
    shortcut = training.conventions.nominal_search == "ordered" and len(training.labels) <= 2
    if not (shortcut and split.nominal and split.count == 2):
        return False

    def means(child: Region) -> list[Fraction]:
        levels, codes = np.unique(child.column(split.feature), return_inverse=True)
        sums = [level.sums for level in child.children(codes, len(levels))]
        return [(own.counts[0] if own.counts else own.total) / own.weight for own in sums]

    low, high = sorted(map(means, split.parts), key=min)
    return max(low) >= min(high)


def _numbered(region: Region, slack: arb) -> tuple[IndexArray, list[int]]:
    """Each feature's values numbered in order, and the features that have a cut worth a look.

    Values share a number if the subject cannot tell them apart, or if the screen shows that a cut
    between them loses more than `slack`.
    """
    training = region.training
    params, conventions = training.params, training.conventions
    X = training.X[region.indices]
    order, missing = X.argsort(axis=0), np.isnan(X)
    cuts = ~_merged(np.take_along_axis(X, order, axis=0), conventions)
    if not missing.any():
        ordered = [j for j in range(X.shape[1]) if j not in params.nominal]
        cuts[:, ordered] = _worth_a_look(region, order[:, ordered], cuts[:, ordered], slack)
    codes = np.zeros(X.shape, dtype=np.intp)
    np.put_along_axis(codes, order[1:], cuts.cumsum(axis=0), axis=0)
    codes[missing] = UNPLACED
    return codes, np.flatnonzero(cuts.any(axis=0) | missing.any(axis=0)).tolist()


def _worth_a_look(region: Region, order: IndexArray, cuts: Mask, slack: arb) -> Mask:
    training, n = region.training, len(region)
    params, least = training.params, training.params.min_samples_leaf
    cuts[: least - 1] = cuts[max(n - least, 0) :] = False
    cuts = training.flaw.tried(cuts, least)
    plain = params.branches == 2 and not (params.priors or params.costs)
    if n < SCREEN_FROM or params.criterion not in _SCREENED or not plain:
        return cuts
    light = np.zeros_like(cuts)
    if (limit := training.conventions.min_leaf_weight) > region.weights.min():
        # Such cuts are excused, so they must not crowd out the others. The margin covers the sums.
        weights = region.weights[order]
        with np.errstate(over="ignore"):
            sides = weights.cumsum(axis=0)[:-1], weights[::-1].cumsum(axis=0)[-2::-1]
        light = cuts & (np.minimum(*sides) < limit * (1 + MARGIN))
    criterion = CRITERIA[params.criterion]
    return light | promising(criterion, region.y, region.weights, order, cuts & ~light, slack)


@cache
def _value(code: int) -> Fraction | None:
    return None if code == UNPLACED else Fraction(code)


def _loses(best: FullCandidate, other: FullCandidate, slack: arb) -> bool:
    """Whether a gain is surely more than `slack` below the best; with no slack, exactly so."""
    return bool(other.gain < best.gain if slack == 0 else measured(best.gain - other.gain) > slack)
