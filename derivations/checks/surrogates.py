"""Surrogate splits, held to every split that could stand in, and the rows that follow them."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.checks.nodes import Membership, is_nominal
from derivations.checks.trees import small
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, nearest_float
from reference.data.columns import Levels
from reference.tree import Condition, Node, fit_classification_tree, fit_regression_tree

_MOST_SURROGATES, _LEAST_SIDE = 5, 2
"""The library's conventions: those that a node keeps, and the different rows beside a threshold."""


def agree_most(agreement: Formula, whole: Dataset) -> str:
    """`agreement` takes the number of rows, their weights, and their branches under two splits."""
    data = small(whole)
    weights = seeded_weights(len(data))
    grow = fit_regression_tree if data.task == "regression" else fit_classification_tree
    tree = grow(data.X, data.y, weights=weights, max_depth=2, surrogates=True)
    inner = [node for node in tree.nodes if not node.is_leaf]
    if not inner:
        raise Inapplicable("the root does not split")
    table, members, followed = _Table.of(data, weights), Membership(tree, data), 0
    for node in inner:
        went = {
            row: b for b, child in enumerate(node.children) for row in members.rows(child).tolist()
        }
        sent = {row: b for row, b in went.items() if table.x[row][node.feature or 0] is not None}
        _check_choice(agreement, table, node, sent)
        gaps = {row: table.branches(node, row) for row in went if row not in sent}
        placed = [row for row in went if row in sent or gaps[row]]
        heaviest = max((0, 1), key=lambda b: sum(weights[row] for row in placed if went[row] == b))
        for row, branches in gaps.items():
            require(went[row] in (branches or [heaviest]), f"a gap takes the branch {went[row]}")
        followed += len(gaps)
    found = sum(len(node.surrogates) for node in inner)
    return f"{data.extent(whole)}; surrogates: {found}, gaps that follow them: {followed}"


@dataclass(frozen=True)
class _Table:
    """A table row by row, with None for a gap."""

    data: Dataset
    x: list[tuple[Fraction | None, ...]]
    y: list[Fraction]
    weights: list[Fraction]

    @classmethod
    def of(cls, data: Dataset, weights: list[Fraction]) -> "_Table":
        columns = (
            [None if gap else x for x, gap in zip(fractions(column), column.missing, strict=True)]
            for column in data.X.columns
        )
        return cls(data, [*zip(*columns, strict=True)], fractions(data.y), weights)

    def stand_ins(self, feature: int, rows: list[int]) -> Iterator[list[int]]:
        """Each row's branch, under each split on the feature. At a gap it is −1, which is none."""
        values = [self.x[row][feature] for row in rows]
        distinct = sorted({value for value in values if value is not None})
        count = len(distinct)
        deals = [*product((0, 1), repeat=count)] if is_nominal(self.data.X.columns[feature]) else []
        for cut in range(1, count) if not deals else ():
            sides = (
                {(self.x[row], self.y[row]) for row in rows if self.x[row][feature] in side}
                for side in (distinct[:cut], distinct[cut:])
            )
            if min(map(len, sides)) >= _LEAST_SIDE:
                deals += [(low,) * cut + (1 - low,) * (count - cut) for low in (0, 1)]
        for deal in deals:
            yield [-1 if value is None else deal[distinct.index(value)] for value in values]

    def branches(self, node: Node, row: int) -> list[int]:
        """Where the first surrogate with an answer sends a row. Nowhere, if none has one."""
        for surrogate in node.surrogates:
            pairs = zip(surrogate.conditions, surrogate.branches, strict=True)
            if met := [
                b for condition, b in pairs if self._meets(row, surrogate.feature, condition)
            ]:
                return met
        return []

    def _meets(self, row: int, feature: int, condition: Condition) -> bool:
        """A condition shows its threshold rounded, so what rounds to it meets both sides."""
        column, value = self.data.X.columns[feature], self.x[row][feature]
        if value is None:
            return False
        if isinstance(column, Levels):
            return column.levels[int(value)] in (condition.levels or ())
        x, low, high = nearest_float(value), condition.above, condition.at_most
        return (low is None or low <= x) and (high is None or x <= high)


def _check_choice(agreement: Formula, table: _Table, node: Node, sent: dict[int, int]) -> None:
    """`sent` holds the branch of each row that has the node's own feature."""
    rows = list(sent)

    def agrees(branches: list[int]) -> Fraction:
        return agreement(
            len(rows), [table.weights[row] for row in rows], [*sent.values()], branches
        )

    majority = max(agrees([branch] * len(rows)) for branch in (0, 1))
    best = [
        (feature, max(map(agrees, table.stand_ins(feature, rows)), default=majority))
        for feature in range(len(table.data.X.columns))
        if feature != node.feature
    ]
    useful = sorted((pair for pair in best if pair[1] > majority), key=lambda pair: -pair[1])
    kept = [(surrogate.feature, surrogate.agreement) for surrogate in node.surrogates]
    require_equal(f"node {node.index}'s list of surrogates", kept, useful[:_MOST_SURROGATES])
