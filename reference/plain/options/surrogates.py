"""Surrogate splits, which stand in for a node's split where a row lacks its feature.

The node's own split is called the primary. A surrogate is a split on another feature that sends
as much weight as it can the same way. That weight is its agreement. The rule to beat is to send
every row down the primary's heaviest branch. Priors and costs play no part here.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from reference.plain.options.splits import FullSplit, threshold
from reference.plain.options.tree_problem import FullProblem, Row, weight_of

MAX_SURROGATES = 5
"""How many surrogates a node keeps, as in rpart."""

SURROGATE_SIDE = 2
"""The different rows that a surrogate's threshold must leave on each side, as in rpart.

Copies of a row count once, so that a weight of two still equals a repeated row.
"""

_Sent: TypeAlias = list[tuple[Row, int]]
"""Rows, each with the branch that the primary split sends it down."""


class SurrogateSplit(NamedTuple):
    """A stand-in for the primary split, judged on the rows that have the primary's feature."""

    split: FullSplit
    agreement: Fraction
    """The share of the weight that it sends as the primary does."""
    adjusted: Fraction
    """The share that it gets right of what the heaviest branch alone would get wrong."""


def wants_surrogates(problem: FullProblem) -> bool:
    """Whether to find surrogates: as the settings say, or else if a training value is missing."""
    settings = problem.settings
    if settings.surrogates is not None:
        return settings.surrogates
    return settings.missing == "surrogates" and any(None in row.x for row in problem.rows)


def find_surrogates(
    problem: FullProblem, rows: Sequence[Row], primary: FullSplit
) -> list[SurrogateSplit]:
    """The best split on each other feature, if it beats the heaviest branch, from the best down.

    Of equal agreements, the lowest threshold wins within a feature, and then the lowest feature.
    """
    answers = ((row, primary.branch(row.x[primary.feature])) for row in rows)
    sent = [(row, branch) for row, branch in answers if branch is not None]
    ranking = _heaviest_first(sent, range(primary.n_branches))
    whole = weight_of([row for row, _ in sent])
    majority = _weight_sent(sent, ranking[0])

    def agreed(split: FullSplit) -> Fraction:
        return weight_of([row for row, to in sent if split.branch(row.x[split.feature]) == to])

    found = []
    for feature in range(len(problem.features)):
        if feature == primary.feature:
            continue
        # Each group of rows goes where the primary sent most of its weight.
        splits = [
            FullSplit(feature, keys, tuple(_heaviest_first(group, ranking)[0] for group in groups))
            for keys, groups in _groupings(problem, rows, sent, feature)
        ]
        best = max(splits, key=agreed, default=None)
        if best is not None and (weight := agreed(best)) > majority:
            found.append(
                SurrogateSplit(best, weight / whole, (weight - majority) / (whole - majority))
            )
    return sorted(found, key=lambda surrogate: -surrogate.agreement)[:MAX_SURROGATES]


def _groupings(
    problem: FullProblem, rows: Sequence[Row], sent: _Sent, feature: int
) -> Iterator[tuple[tuple[Fraction, ...], list[_Sent]]]:
    """A split's keys and its groups of rows: one for each level, or two for each threshold."""
    known = [(row, to) for row, to in sent if row.x[feature] is not None]
    if problem.features[feature].kind == "nominal":
        levels = tuple(sorted({row.x[feature] for row, _ in known}))
        yield levels, [[(row, to) for row, to in known if row.x[feature] == x] for x in levels]
        return
    for lower, upper in pairwise(sorted({row.x[feature] for row in rows} - {None})):
        left = [(row, to) for row, to in known if row.x[feature] <= lower]
        right = [(row, to) for row, to in known if row.x[feature] > lower]
        if (
            min(len({(row.x, row.y) for row, _ in side}) for side in (left, right))
            >= SURROGATE_SIDE
        ):
            yield (threshold(problem.features[feature], lower, upper),), [left, right]


def _heaviest_first(sent: _Sent, branches: Sequence[int]) -> list[int]:
    """The branches by the weight sent down them. Equal ones stay in the order given."""
    return sorted(branches, key=lambda branch: -_weight_sent(sent, branch))


def _weight_sent(sent: _Sent, branch: int) -> Fraction:
    return weight_of([row for row, to in sent if to == branch])
