"""The best splits of a node, and whether the node may stay a leaf.

The plain definition lists all the splits of a node. Where one best split is enough and the rows are
many, the library's engine finds it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise

import numpy as np
from flint import arb

from reference.exact.integers import FloatArray, IndexArray, Mask
from reference.exact.lazy import cached_property
from reference.oracle.conventions import Conventions
from reference.oracle.judges.tree.engine import optimal
from reference.oracle.judges.tree.regions import SOUND, Region, measured
from reference.oracle.judges.tree.screen import MARGIN, promising
from reference.plain.options.criteria import ZERO
from reference.plain.options.splits import FullCandidate, candidates
from reference.plain.options.tree_problem import Exact, Row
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
_MISSING = -1


class TooManySplits(Exception):
    """A verdict would need a list of a node's splits, and that would take too long."""


@dataclass(frozen=True, eq=False)
class AllowedSplit:
    region: Region
    feature: int
    branches: IndexArray  # each row's, or −1 for a row that surrogates must place
    find_gain: Callable[[], Exact]

    @cached_property
    def gain(self) -> Exact:
        """W·Δi."""
        return self.find_gain()

    @property
    def children(self) -> list[Region]:
        return self.region.children(self.branches, self.branches.max() + 1)

    @property
    def values(self) -> list[FloatArray]:
        """The feature's values in each branch, with the missing ones."""
        return [child.column(self.feature) for child in self.children]

    def __str__(self) -> str:
        parts = [values[~np.isnan(values)].tolist() for values in self.values]
        if self.feature in self.region.training.params.nominal:
            levels = [str(sorted({*map(int, part)})) for part in parts]
            return (
                f"x{self.feature} in {' against '.join(levels[: 1 if len(parts) == 2 else None])}"
            )
        if not parts[-1]:
            return f"x{self.feature} missing against present"
        missing = [np.isnan(values).any() for values in self.values]
        cuts = (f"between {max(a)!r} and {min(b)!r}" for a, b in pairwise(parts))
        side = f" with the missing values on the {'left' if missing[0] else 'right'}" * any(missing)
        return f"x{self.feature} {' and '.join(cuts)}{side}"


def best_split(region: Region) -> AllowedSplit | None:
    """The best split that the subject must find, if any."""
    training = region.training
    if len(training.root) > PLAIN_ROWS and training.flaw is SOUND:
        if (visit := optimal(region)).is_leaf:
            return None
        split = AllowedSplit(region, visit.feature, visit.branches, lambda: visit.gain)
        if not _may_be_excused(split):
            return split
    return best_splits(region, arb(0))[0]


def best_splits(region: Region, slack: arb) -> tuple[AllowedSplit | None, list[AllowedSplit]]:
    """The best split that the subject must find, if any, and all that lose at most `slack` to it.

    A declared convention can excuse a subject from finding some splits. It may still use them.
    """
    codes, features = _numbered(region, slack)
    rows = [
        Row(tuple(map(_value, own)), row.y, row.weight)
        for row, own in zip(region.rows, codes.tolist(), strict=True)
    ]
    problem = replace(region.training.problem, rows=tuple(rows))
    if _work(region, codes[:, features], features) > MAX_LISTED:
        raise TooManySplits
    found = [*candidates(problem, rows, features)] if features else []

    @cache
    def placed(index: int) -> AllowedSplit:
        split, gain = found[index]
        values, places = np.unique(codes[:, split.feature], return_inverse=True)
        branches = [split.branch(_value(code)) for code in values.tolist()]
        table = np.array([_MISSING if branch is None else branch for branch in branches])
        return AllowedSplit(region, split.feature, table[places], lambda: gain)

    conventions, indices = region.training.conventions, range(len(found))
    excuses = conventions.min_leaf_weight or conventions.nominal_search == "ordered"
    required = [i for i in indices if not (excuses and _excused(placed(i)))]
    if not required:
        return None, [*map(placed, indices)]
    best = max(required, key=lambda index: found[index].gain)
    near = [i for i in indices if i == best or not _loses(found[best], found[i], slack)]
    return placed(best), [*map(placed, near)]


def may_stop(region: Region) -> bool:
    """Whether a node may be a leaf, whatever its splits would gain."""
    if region.pure or region.barred:
        return True
    if region.depth >= (region.training.conventions.depth_limit or math.inf):
        return True
    limit = region.training.conventions.pure_below
    return limit > 0 and region.spread <= Fraction(limit) * region.sums.weight


def forgone(split: AllowedSplit) -> arb:
    """The gain that a leaf loses without this split, beyond what the conventions allow."""
    training = split.region.training
    if training.conventions.pruned:
        saved = split.region.risk - sum((child.risk for child in split.children), ZERO)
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


def _may_be_excused(split: AllowedSplit) -> bool:
    """Whether a declared convention could keep the subject from a best split."""
    training, conventions = split.region.training, split.region.training.conventions
    if split.feature in training.params.nominal:  # With no limit, a cut in order is as good.
        barred = training.params.min_samples_leaf > 1 or conventions.min_leaf_weight
        return bool(barred) and _excused(split)
    sides = [own[~np.isnan(own)] for own in split.values] if conventions.feature_gap else []
    close = (
        len(above) and _merged(np.array([below.max(), above.min()]), conventions)[0]
        for below, above in pairwise(sides)
    )
    return any(close) or bool(conventions.min_leaf_weight and _excused(split))


def _merged(values: FloatArray, conventions: Conventions) -> Mask:
    """Between rising values, where the subject does not cut."""
    with np.errstate(over="ignore"):
        held = values.astype(np.float32) if conventions.narrow else values
        return np.asarray(~(held[1:] > held[:-1] + conventions.feature_gap))


def _excused(split: AllowedSplit) -> bool:
    """Whether a child is too light, or the split is no cut in the levels' order by their means."""
    region, children = split.region, split.children
    training = region.training
    if any(child.sums.raw_weight < training.conventions.min_leaf_weight for child in children):
        return True
    shortcut = training.conventions.nominal_search == "ordered" and len(training.labels) <= 2
    if not shortcut or split.feature not in training.params.nominal or len(children) > 2:
        return False

    def means(child: Region) -> list[Fraction]:
        levels, codes = np.unique(child.column(split.feature), return_inverse=True)
        sums = [level.sums for level in child.children(codes, len(levels))]
        return [(own.counts[0] if own.counts else own.total) / own.weight for own in sums]

    low, high = sorted(map(means, children), key=min)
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
    codes[missing] = _MISSING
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
    return None if code == _MISSING else Fraction(code)


def _loses(best: FullCandidate, other: FullCandidate, slack: arb) -> bool:
    """Whether a gain is surely more than `slack` below the best; with no slack, exactly so."""
    return bool(other.gain < best.gain if slack == 0 else measured(best.gain - other.gain) > slack)
