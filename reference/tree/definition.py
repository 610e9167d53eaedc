"""CART, node by node in rationals: what the fast search must equal, tree for tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress, pairwise, product
from typing import NamedTuple

from flint import fmpq

from reference.data.options import within
from reference.exact.logarithms import Exact
from reference.tree.criteria import Sums, added
from reference.tree.problem import Problem
from reference.tree.rows import Row, error, rows_of
from reference.tree.settings import Reason
from reference.tree.splits import Split, is_nominal, threshold
from reference.tree.surrogates import surrogates


class Candidate(NamedTuple):
    split: Split
    gain: Exact  # W·Δi over the rows that have the feature


class PlainNode(NamedTuple):
    rows: list[Row]
    reason: Reason | None = None
    splits: tuple[Split, ...] = ()  # the best split, then its surrogates


def grow(problem: Problem) -> list[PlainNode]:
    """The tree's nodes, level by level and from left to right."""
    nodes, queue = [], [(rows_of(problem), 0)]
    for rows, depth in queue:
        reason = stop(problem, rows, depth)
        choices = iter(()) if reason else candidates(problem, rows)
        best = max(choices, key=lambda candidate: candidate.gain, default=None)  # first of equals
        if best is None:
            nodes.append(PlainNode(rows, reason or "no split leaves enough rows"))
            continue
        stand_ins = surrogates(problem, rows, best.split) if problem.settings.surrogates else []
        splits = (best.split, *stand_ins)
        nodes.append(PlainNode(rows, None, splits))
        queue += [(child, depth + 1) for child in divide(rows, splits)]
    return nodes


def stop(problem: Problem, rows: Sequence[Row], depth: int) -> Reason | None:
    """Why the rows are a leaf without a search, if they are."""
    settings = problem.settings
    if len({row.y for row in rows}) == 1:
        return "pure"
    if (allowed := settings.allowed_bound) is not None and within(error(problem, rows), allowed):
        return settings.allowed_reason
    if depth == settings.max_depth:
        return "at the greatest depth"
    if len(rows) < settings.min_samples_split:
        return "too few rows"
    if all(len(set(values) - {None}) < 2 for values in zip(*(row.x for row in rows), strict=True)):
        return "features all the same"
    return None


def candidates(problem: Problem, rows: Sequence[Row]) -> Iterator[Candidate]:
    """Every allowed split of the rows. Of equal gains, the one that comes first is chosen."""
    settings = problem.settings
    for width in range(2, settings.branches + 1):
        for feature, column in enumerate(problem.data.table.columns):
            having: defaultdict[fmpq, list[Sums]] = defaultdict(list)
            for row in rows:
                if (value := row.x[feature]) is not None:
                    having[value].append((1, *row.sums))  # the 1 counts rows
            values = sorted(having)
            parts = [added(having[value]) for value in values]
            for choice, children in (_subsets if is_nominal(column) else _cuts)(parts, width):
                if min(child[0] for child in children) < settings.min_samples_leaf:
                    continue
                if is_nominal(column):
                    split = Split(feature, tuple(values), choice)
                else:
                    keys = tuple(threshold(column, values[i - 1], values[i]) for i in choice)
                    split = Split(feature, keys, tuple(range(width)))
                yield Candidate(split, settings.rule.gain([child[1:] for child in children]))


def divide(rows: Sequence[Row], splits: Sequence[Split]) -> list[list[Row]]:
    """Each row follows the first split that has an answer for it, or else the heaviest branch."""
    children: list[list[Row]] = [[] for _ in range(max(splits[0].branches) + 1)]
    lost: list[Row] = []
    for row in rows:
        answers = (split.branch(row.x[split.feature]) for split in splits)
        next((children[b] for b in answers if b is not None), lost).append(row)
    max(children, key=lambda child: sum(row.weight for row in child)).extend(lost)
    return children


def _cuts(parts: list[Sums], width: int) -> Iterator[tuple[tuple[int, ...], list[Sums]]]:
    """Each way to cut the parts into `width` intervals, lowest cuts first, with their sums."""
    upto: list[Sums] = [[0] * len(part) for part in parts[:1]]
    for part in parts:
        upto.append(added([upto[-1], part]))
    for cuts in combinations(range(1, len(parts)), width - 1):
        ends = pairwise(upto[end] for end in (0, *cuts, len(parts)))
        yield cuts, [[b - a for a, b in zip(*pair, strict=True)] for pair in ends]


def _subsets(parts: list[Sums], width: int) -> Iterator[tuple[tuple[int, ...], list[Sums]]]:
    """Each way to deal the parts to `width` branches, in dictionary order, with their sums."""
    for deal in product(*(range(min(index + 1, width)) for index in range(len(parts)))):
        if list(dict.fromkeys(deal)) == list(range(width)):  # branches open in order
            yield deal, [added(compress(parts, [b == a for a in deal])) for b in range(width)]
