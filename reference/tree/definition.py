"""CART, node by node in rationals: what the fast search must equal, tree for tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, compress, pairwise, product
from typing import NamedTuple

from flint import fmpq

from reference.data.options import within
from reference.exact.logarithms import Exact
from reference.formulas.algebra import Summation, over
from reference.formulas.impurity import squared_error
from reference.formulas.pruning import label_cost
from reference.tree.criteria import Sums, added, gain
from reference.tree.problem import Problem, Reason
from reference.tree.splits import (
    MAX_SURROGATES,
    SURROGATE_SIDE,
    Split,
    exact_values,
    is_nominal,
    threshold,
)


class Row(NamedTuple):
    x: tuple[fmpq | None, ...]
    y: fmpq  # a number, or a class's index
    weight: fmpq
    sums: Sums  # what the row adds to a node's sums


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
        splits = (best.split, *surrogates(problem, rows, best.split))
        nodes.append(PlainNode(rows, None, splits))
        queue += [(child, depth + 1) for child in divide(rows, splits)]
    return nodes


def stop(problem: Problem, rows: Sequence[Row], depth: int) -> Reason | None:
    """Why the rows are a leaf without a search, if they are."""
    settings = problem.settings
    if len({row.y for row in rows}) == 1:
        return "pure"
    if settings.allowed is not None and within(error(problem, rows), settings.allowed):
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
                yield Candidate(split, gain(settings.criterion, [child[1:] for child in children]))


def surrogates(problem: Problem, rows: Sequence[Row], primary: Split) -> list[Split]:
    """The splits on other features that agree most with the primary, and beat its majority."""
    if not problem.settings.surrogates:
        return []
    sent = [(row, b) for row in rows if (b := primary.branch(row.x[primary.feature])) is not None]
    ranking = _by_weight(sent, range(max(primary.branches) + 1))

    def agreement(split: Split) -> fmpq:
        return sum(
            (row.weight for row, b in sent if split.branch(row.x[split.feature]) == b), fmpq()
        )

    found = []
    for feature, column in enumerate(problem.data.table.columns):
        known = [(x, row, b) for row, b in sent if (x := row.x[feature]) is not None]
        options = []
        if is_nominal(column):
            keys = sorted({x for x, _, _ in known})
            groups = [[(row, b) for x, row, b in known if x == key] for key in keys]
            options.append((keys, groups))
        else:
            for pair in pairwise(sorted({x for row in rows if (x := row.x[feature]) is not None})):
                groups = [[(r, b) for x, r, b in known if (x > pair[0]) == side] for side in (0, 1)]
                if min(len({(r.x, r.y) for r, _ in group}) for group in groups) >= SURROGATE_SIDE:
                    options.append(([threshold(column, *pair)], groups))
        splits = [
            Split(feature, tuple(keys), tuple(_by_weight(group, ranking)[0] for group in groups))
            for keys, groups in options
        ]
        found += [max(splits, key=agreement)] if splits and feature != primary.feature else []
    majority = sum(row.weight for row, b in sent if b == ranking[0])
    useful = [split for split in found if agreement(split) > majority]
    return sorted(useful, key=agreement, reverse=True)[:MAX_SURROGATES]


def divide(rows: Sequence[Row], splits: Sequence[Split]) -> list[list[Row]]:
    """Each row follows the first split that has an answer for it, or else the heaviest branch."""
    children: list[list[Row]] = [[] for _ in range(max(splits[0].branches) + 1)]
    lost: list[Row] = []
    for row in rows:
        answers = (split.branch(row.x[split.feature]) for split in splits)
        next((children[b] for b in answers if b is not None), lost).append(row)
    max(children, key=lambda child: sum(row.weight for row in child)).extend(lost)
    return children


def error(problem: Problem, rows: Sequence[Row]) -> fmpq:
    """The variance of the rows, or the cost of their best label for each unit of weight."""
    if (classes := problem.classes) is None:
        weight, total = added(row.sums for row in rows)
        squares = sum((row.weight * row.y**2 for row in rows), fmpq())
        return fmpq(squared_error(squares, total, weight) / weight)
    weights = [fmpq()] * len(classes.labels)
    for row in rows:
        weights[int(row.y)] += row.weight * classes.factors[int(row.y)]
    every: Summation[fmpq] = over(len(weights))
    losses = (label_cost(weights.__getitem__, c.__getitem__, every) for c in classes.cost_matrix.T)
    return fmpq(min(losses) / sum(weights))


def rows_of(problem: Problem) -> list[Row]:
    """The problem's rows, in rationals."""
    data, rows = problem.data, []
    columns = [exact_values(column) for column in (data.target, *data.table.columns)]
    for weight, y, *x in zip(data.weights.rationals(), *columns, strict=True):
        if problem.classes is None:
            sums: Sums = (weight, weight * y)
        else:
            factors = problem.classes.splitting_factors
            share = weight * factors[int(y)]
            sums = (share, *(share if y == k else fmpq() for k in range(len(factors))))
        rows.append(Row(tuple(x), y, weight, sums))
    return rows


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


def _by_weight(sent: list[tuple[Row, int]], branches: Sequence[int]) -> list[int]:
    """The branches, heaviest first; equal ones stay in the order given."""
    return sorted(branches, key=lambda branch: -sum(r.weight for r, b in sent if b == branch))
