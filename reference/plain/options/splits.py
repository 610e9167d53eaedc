"""Every way to split a node's rows, listed in the order that breaks ties.

A quantitative or ordinal feature is cut into intervals by thresholds. A nominal feature has its
levels shared out among the branches in any way. Of splits with equal gains the first is chosen:

1. the one with the fewest branches;
2. then the one on the feature of lowest index;
3. then the one with the lowest thresholds or, for a nominal feature, the one whose list of
   branches, level by level, comes first in dictionary order;
4. then, for a feature with thresholds, the one that sends gaps down the highest branch.

Under `missing="surrogates"` a split is scored on the rows that have its feature. Under
`missing="best_side"` it is scored on all the rows: those with a gap go down one branch together,
with other rows or alone. For ties, a gap counts as a value above all others.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import accumulate, combinations, pairwise, product
from operator import add
from typing import NamedTuple, TypeAlias

from reference.plain.options.criteria import FullSums, gain, sums_of
from reference.plain.options.tree_problem import Exact, Feature, FullProblem, Row, rounded


class FullSplit(NamedTuple):
    """Sends the values of one feature down branches, which are numbered from 0.

    For a nominal feature, the level `keys[i]` takes `branches[i]`. Otherwise the keys are rising
    thresholds: a value takes the branch of the first that it does not exceed, or else the last.
    """

    feature: int
    keys: tuple[Fraction, ...]
    branches: tuple[int, ...]
    missing: int | None = None
    """The branch for missing values, if the split was chosen with one."""

    @property
    def n_branches(self) -> int:
        return max(*self.branches, self.missing or 0) + 1

    def branch(self, value: Fraction | float | None) -> int | None:
        """The value's branch, or None if the split has no answer for it."""
        if value is None:
            return self.missing
        if len(self.keys) == len(self.branches):  # a nominal feature
            return self.branches[self.keys.index(value)] if value in self.keys else None
        if isinstance(value, float):  # a float is compared with the rounded thresholds
            return self.branches[bisect_left(self.keys, value, key=rounded)]
        return self.branches[bisect_left(self.keys, value)]


class FullCandidate(NamedTuple):
    """An allowed split, with its gain W·Δi."""

    split: FullSplit
    gain: Exact


_Division: TypeAlias = tuple[FullSplit, list[FullSums]]
"""A split, and the sums of the rows that it sends down each branch."""


def best_split(
    problem: FullProblem, rows: Sequence[Row], features: Iterable[int]
) -> FullCandidate | None:
    """The first allowed split of greatest gain on these features, even if that gain is zero."""
    return max(candidates(problem, rows, features), key=lambda found: found.gain, default=None)


def candidates(
    problem: FullProblem, rows: Sequence[Row], features: Iterable[int]
) -> Iterator[FullCandidate]:
    """Every allowed split of the rows on these features, in the order that breaks ties."""
    for n_branches, feature in product(range(2, problem.settings.branches + 1), sorted(features)):
        having = defaultdict(list)
        for row in rows:
            having[row.x[feature]].append(row)
        values = sorted(value for value in having if value is not None)
        parts = [sums_of(problem, having[value]) for value in values]
        if None in having and problem.settings.missing == "best_side":
            parts.append(sums_of(problem, having[None]))
        if len(parts) < n_branches:
            continue
        parent = reduce(add, parts)
        divide = _subsets if problem.features[feature].kind == "nominal" else _intervals
        for split, children in divide(problem, feature, values, parts, n_branches):
            if all(is_allowed(problem, child) for child in children):
                yield FullCandidate(split, gain(problem, parent, children))


def is_allowed(problem: FullProblem, child: FullSums) -> bool:
    """Whether a split may send just these rows down a branch."""
    settings = problem.settings
    if settings.criterion == "poisson" and child.total == 0:
        return False  # it would predict 0, at an infinite loss on any new count
    share = settings.min_weight_share
    too_light = share and child.raw_weight < Fraction(repr(share)) * problem.weight
    return child.n_rows >= settings.min_samples_leaf and not too_light


def threshold(feature: Feature, lower: Fraction, upper: Fraction) -> Fraction:
    """The midpoint of two neighbouring values.

    Between floats it is rounded to a float, and is the lower value if it rounds to the upper.
    """
    middle = (lower + upper) / 2
    if feature.floats:
        middle = Fraction(rounded(middle))
    return middle if middle < upper else lower


def _intervals(
    problem: FullProblem,
    feature: int,
    values: list[Fraction],
    parts: list[FullSums],
    n_branches: int,
) -> Iterator[_Division]:
    """Each way to cut the rising values into intervals. A cut at i lies just below `parts[i]`.

    `parts` has the sums of the rows at each value, and last those of the gaps, if they count.
    """
    has_gaps = len(parts) > len(values)
    below = list(accumulate(parts, initial=sums_of(problem, [])))
    for cuts in combinations(range(1, len(parts)), n_branches - 1):
        ends = pairwise([0, *cuts, len(values)])
        children = [below[end] - below[start] for start, end in ends]
        keys = tuple(
            threshold(problem.features[feature], values[cut - 1], values[cut])
            for cut in cuts
            if cut < len(values)
        )
        split = FullSplit(feature, keys, tuple(range(len(keys) + 1)))
        if not has_gaps:
            yield split, children
            continue
        gaps_are_alone = cuts[-1] == len(values)
        for gaps in [n_branches - 1] if gaps_are_alone else reversed(range(n_branches)):
            joined = [*children[:gaps], children[gaps] + parts[-1], *children[gaps + 1 :]]
            yield split._replace(missing=gaps), joined


def _subsets(
    problem: FullProblem,
    feature: int,
    values: list[Fraction],
    parts: list[FullSums],
    n_branches: int,
) -> Iterator[_Division]:
    """Each way to share out the levels. The gaps, if they count, are one more level."""
    for branches in partitions(len(parts), n_branches):
        children = [sums_of(problem, [])] * n_branches
        for part, branch in zip(parts, branches, strict=True):
            children[branch] += part
        gaps = branches[-1] if len(parts) > len(values) else None
        yield FullSplit(feature, tuple(values), branches[: len(values)], gaps), children


def partitions(n_items: int, n_branches: int) -> Iterator[tuple[int, ...]]:
    """Each way to give items to branches, none left empty, in dictionary order.

    Branches are numbered as they first appear, so that no partition is listed twice.

    >>> list(partitions(3, 2))
    [(0, 0, 1), (0, 1, 0), (0, 1, 1)]
    """
    for branches in product(*(range(min(item + 1, n_branches)) for item in range(n_items))):
        if list(dict.fromkeys(branches)) == list(range(n_branches)):
            yield branches
