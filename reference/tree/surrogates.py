"""The plain definition of the splits that stand in where a node's own feature is missing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

from flint import fmpq

from reference.tree.problem import Problem
from reference.tree.rows import Row
from reference.tree.splits import MAX_SURROGATES, SURROGATE_SIDE, Split, is_nominal, threshold

_Sent: TypeAlias = list[tuple[Row, int]]
"""Rows, each with the branch that the primary split sends it down."""


def surrogates(problem: Problem, rows: Sequence[Row], primary: Split) -> list[Split]:
    """The splits on other features that agree most with the primary, and beat its majority."""
    sent = [(row, b) for row in rows if (b := primary.branch(row.x[primary.feature])) is not None]
    ranking = _by_weight(sent, range(max(primary.branches) + 1))

    def agreement(split: Split) -> fmpq:
        agreeing = (row for row, b in sent if split.branch(row.x[split.feature]) == b)
        return sum((row.weight for row in agreeing), fmpq())

    found = []
    for feature in range(len(rows[0].x)):
        splits = [
            Split(feature, keys, tuple(_by_weight(group, ranking)[0] for group in groups))
            for keys, groups in _divisions(problem, rows, sent, feature)
        ]
        if splits and feature != primary.feature:
            found.append(max(splits, key=agreement))
    majority = sum(row.weight for row, b in sent if b == ranking[0])
    useful = [split for split in found if agreement(split) > majority]
    return sorted(useful, key=agreement, reverse=True)[:MAX_SURROGATES]


def _divisions(
    problem: Problem, rows: Sequence[Row], sent: _Sent, feature: int
) -> Iterator[tuple[tuple[fmpq, ...], list[_Sent]]]:
    """A split's keys and its groups of rows: one for each level, or two for each threshold."""
    column = problem.data.table.columns[feature]
    known = [(x, row, b) for row, b in sent if (x := row.x[feature]) is not None]
    if is_nominal(column):
        keys = tuple(sorted({x for x, _, _ in known}))
        yield keys, [[(row, b) for x, row, b in known if x == key] for key in keys]
        return
    for lower, upper in pairwise(sorted({x for row in rows if (x := row.x[feature]) is not None})):
        groups = [[(row, b) for x, row, b in known if (x > lower) == side] for side in (0, 1)]
        if min(len({(row.x, row.y) for row, _ in group}) for group in groups) >= SURROGATE_SIDE:
            yield (threshold(column, lower, upper),), groups


def _by_weight(sent: _Sent, branches: Sequence[int]) -> list[int]:
    """The branches, heaviest first; equal ones stay in the order given."""
    return sorted(branches, key=lambda branch: -sum(r.weight for r, b in sent if b == branch))
