"""Splits with more than two branches, with missing values, and with thresholds that are floats.

A quantitative or ordinal feature is cut into intervals by thresholds. A nominal feature has its
levels shared out among the branches in any way. Of splits with equal gains the first is chosen:

1. the one with the fewest branches;
2. then the one on the feature of lowest index;
3. then the one with the lowest thresholds or, for a nominal feature, the one whose list of
   branches, level by level, comes first in dictionary order;
4. then, for a feature with thresholds, the one that sends missing values down the highest branch.

Under `missing="surrogates"` a split is scored on the rows that have its feature. Under
`missing="best_side"` it is scored on all the rows: those that lack it go down one branch together,
with other rows or alone. For ties, a missing value counts as a value above all others.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from operator import add, truediv
from typing import NamedTuple, cast

from reference.plain import splits
from reference.plain.options.criteria import gain, sums_of
from reference.plain.options.tree_problem import Exact, Feature, FullProblem, rounded
from reference.plain.splits import Candidate, Division, Split, Sums
from reference.plain.tree_problem import Row


@dataclass(frozen=True)
class FullSplit(Split):
    """A split with any number of branches. Thresholds rise, and have one more branch than keys."""

    missing: int | None = None
    """The branch for missing values, if the split was chosen with one."""

    @property
    def n_branches(self) -> int:
        return max(*self.branches, self.missing or 0) + 1

    def branch(self, value: Fraction | float | None) -> int | None:
        """The value's branch, or None if the split has no answer for it."""
        if value is None:
            return self.missing
        if isinstance(value, float) and not self.is_nominal:  # it meets the rounded thresholds
            return self.branches[bisect_left(self.keys, value, key=rounded)]
        return super().branch(value)


class FullCandidate(NamedTuple):
    """An allowed split, with its gain W·Δi."""

    split: FullSplit
    gain: Exact


def best_split(
    problem: FullProblem, rows: Sequence[Row], features: Iterable[int]
) -> FullCandidate | None:
    """The first allowed split of greatest gain on these features, even if that gain is zero."""
    found = cast("Iterator[Candidate]", candidates(problem, rows, features))
    return cast("FullCandidate | None", splits.first_best(found))


def candidates(
    problem: FullProblem, rows: Sequence[Row], features: Iterable[int]
) -> Iterator[FullCandidate]:
    """Every allowed split of the rows on these features, in the order that breaks ties."""
    settings = problem.settings
    for n_branches, feature in product(range(2, settings.branches + 1), sorted(features)):
        values, parts = _parts(problem, rows, feature)
        if len(parts) < n_branches:
            continue
        divide = _subsets if problem.features[feature].kind == "nominal" else _intervals
        divisions = (
            (split, children)
            for split, children in divide(problem, feature, values, parts, n_branches)
            if all(is_allowed(problem, child) for child in children)
        )
        gain_of = cast("partial[Fraction]", partial(gain, problem, reduce(add, parts)))
        for found in splits.candidates(divisions, gain_of, settings.min_samples_leaf):
            yield FullCandidate._make(found)


def is_allowed(problem: FullProblem, child: Sums) -> bool:
    """Whether a split may send just these rows down a branch, if there are enough of them."""
    settings = problem.settings
    if settings.criterion == "poisson" and child.total == 0:
        return False  # it would predict 0, at an infinite loss on any new count
    share = settings.min_weight_share
    # The share is one of the weight before priors and costs.
    weights = (
        map(truediv, child.counts, problem.splitting_factors) if problem.classes else [child.weight]
    )
    return not share or sum(weights) >= Fraction(repr(share)) * problem.weight


def threshold(feature: Feature, lower: Fraction, upper: Fraction) -> Fraction:
    """The midpoint of two neighbouring values.

    Between floats it is rounded to a float, and is the lower value if it rounds to the upper.
    """
    middle = splits.midpoint(lower, upper)
    if feature.floats:
        middle = Fraction(rounded(middle))
    return middle if middle < upper else lower


def _parts(
    problem: FullProblem, rows: Sequence[Row], feature: int
) -> tuple[list[Fraction], list[Sums]]:
    """A feature's rising values, and the sums at each. The missing come last, if they count."""
    known = [row for row in rows if row.x[feature] is not None]
    groups = splits.group_by(known, lambda row: row.x[feature])
    parts = [sums_of(problem, group) for group in groups.values()]
    if len(known) < len(rows) and problem.settings.missing == "best_side":
        parts.append(sums_of(problem, [row for row in rows if row.x[feature] is None]))
    return list(groups), parts


def _intervals(
    problem: FullProblem, feature: int, values: list[Fraction], parts: list[Sums], n_branches: int
) -> Iterator[Division]:
    """Each way to cut the rising values into intervals, with each branch for the missing ones."""
    last, has_missing = n_branches - 1, len(parts) > len(values)
    for cuts, children in _sweeps(parts, n_branches):
        keys = tuple(
            threshold(problem.features[feature], values[cut - 1], values[cut])
            for cut in cuts
            if cut < len(values)
        )
        branches = tuple(range(len(keys) + 1))
        yield FullSplit(feature, keys, branches, last if has_missing else None), children
        if has_missing and len(keys) == last:  # they share the last branch, and so may leave it
            for branch in reversed(range(last)):
                moved = [*children[:last], children[last] - parts[-1]]
                moved[branch] += parts[-1]
                yield FullSplit(feature, keys, branches, branch), moved


def _sweeps(parts: list[Sums], n_branches: int) -> Iterator[tuple[list[int], list[Sums]]]:
    """Each way to cut the parts in two, and then to cut the right side again until it is enough."""
    for cut, (left, right) in splits.sweep(parts):
        rest = _sweeps(parts[cut:], n_branches - 1) if n_branches > 2 else [([], [right])]
        for later, children in rest:
            yield [cut, *(cut + further for further in later)], [left, *children]


def _subsets(
    problem: FullProblem, feature: int, values: list[Fraction], parts: list[Sums], n_branches: int
) -> Iterator[Division]:
    """Each way to share out the levels. The missing values, if they count, are one more level."""
    ways = splits.groupings(len(parts)) if n_branches == 2 else partitions(len(parts), n_branches)
    for branches in ways:
        missing = branches[-1] if len(parts) > len(values) else None
        split = FullSplit(feature, tuple(values), branches[: len(values)], missing)
        yield split, splits.gather(parts, branches)


def partitions(n_items: int, n_branches: int) -> Iterator[tuple[int, ...]]:
    """Each way to give items to branches, none left empty, in dictionary order.

    Branches are numbered as they first appear, so that no partition is listed twice.

    >>> list(partitions(3, 2))
    [(0, 0, 1), (0, 1, 0), (0, 1, 1)]
    """
    for branches in product(*(range(min(item + 1, n_branches)) for item in range(n_items))):
        if list(dict.fromkeys(branches)) == list(range(n_branches)):
            yield branches
