"""Surrogate splits, which stand in for a node's split where a row lacks its feature.

The node's own split is called the primary. A surrogate is a split on another feature that sends
as much weight as it can the same way. That weight is its agreement. The rule to beat is to send
every row down the primary's heaviest branch. Priors and costs play no part here.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from heapq import nlargest
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from reference.plain.options.splits import FullSplit, threshold
from reference.plain.options.tree_problem import FullProblem
from reference.plain.splits import group_by, sums_of
from reference.plain.tree_problem import ZERO, Row

MAX_SURROGATES = 5
"""How many surrogates a node keeps, as in rpart."""

SURROGATE_SIDE = 2
"""The different rows that a surrogate's threshold must leave on each side, as in rpart.

Copies of a row count once, so that a weight of two still equals a repeated row.
"""


class SurrogateSplit(NamedTuple):
    """A stand-in for the primary split, judged on the rows that have the primary's feature."""

    split: FullSplit
    agreement: Fraction
    """The share of the weight that it sends as the primary does."""
    adjusted: Fraction
    """The share that it gets right of what the heaviest branch alone would get wrong."""


def find_surrogates(
    problem: FullProblem, rows: Sequence[Row], primary: FullSplit
) -> list[SurrogateSplit]:
    """The best split on each other feature, if it beats the heaviest branch, from the best down.

    Of equal agreements, the lowest threshold wins within a feature, and then the lowest feature.
    """

    def sent(group: Sequence[Row]) -> Sequence[Fraction]:
        """The weight of these rows that the primary sends down each branch."""
        answers = [row._replace(y=primary.branch(row.x[primary.feature])) for row in group]
        return sums_of(answers, range(primary.n_branches)).counts

    totals = sent(rows)
    whole, majority = sum(totals), max(totals)
    ranking = sorted(range(len(totals)), key=lambda branch: -totals[branch])

    def useful(feature: int) -> Iterator[SurrogateSplit]:
        """Each group goes where most of its weight went. Of equals, the heavier branch wins."""
        for keys, groups in _groupings(problem, rows, primary, feature):
            weights = [sent(group) for group in groups]
            if (agreed := sum(map(max, weights), ZERO)) > majority:
                branches = tuple(max(ranking, key=own.__getitem__) for own in weights)
                adjusted = (agreed - majority) / (whole - majority)
                yield SurrogateSplit(FullSplit(feature, keys, branches), agreed / whole, adjusted)

    found: list[SurrogateSplit] = []
    for feature in sorted({*range(len(problem.features))} - {primary.feature}):
        found += nlargest(1, useful(feature), key=attrgetter("agreement"))
    return nlargest(MAX_SURROGATES, found, key=attrgetter("agreement"))


def _groupings(
    problem: FullProblem, rows: Sequence[Row], primary: FullSplit, feature: int
) -> Iterator[tuple[tuple[Fraction, ...], list[list[Row]]]]:
    """A split's keys and its groups of rows: one for each level, or two for each threshold."""
    known = [
        row for row in rows if row.x[feature] is not None and row.x[primary.feature] is not None
    ]
    if problem.features[feature].kind == "nominal":
        levels = group_by(known, lambda row: row.x[feature])
        yield tuple(levels), list(levels.values())
        return
    for lower, upper in pairwise(sorted({row.x[feature] for row in rows} - {None})):
        left = [row for row in known if row.x[feature] <= lower]
        right = [row for row in known if row.x[feature] > lower]
        if all(len({(row.x, row.y) for row in side}) >= SURROGATE_SIDE for side in (left, right)):
            yield (threshold(problem.features[feature], lower, upper),), [left, right]
