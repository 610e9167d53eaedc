"""A tree's options, and what is read from a tree, held to their definitions row by row."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import SupportsFloat, TypeAlias, Unpack

import numpy as np
from flint import fmpq

from derivations.checks import plain_trees
from derivations.checks.datasets import Dataset, fractions, seeded_weights
from derivations.checks.nodes import Membership, is_nominal
from derivations.checks.trees import small
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import nearest_float
from reference.data.columns import Levels, Rationals
from reference.plain import cart
from reference.tree import Condition, Node, Tree, fit_classification_tree, fit_regression_tree

Loss: TypeAlias = Callable[[Sequence[Fraction], Sequence[Fraction]], Fraction]
"""From the weights and targets of a node's rows to W·i(t). A class is given by its index."""

_ROWS = 24
"""Each candidate's loss is worked out from its rows, so the table is small."""

_CLOSE = Fraction(1, 2**80)
"""Losses with logarithms are worked out to far more bits than this. Closer ones count as equal."""


class _Limits(plain_trees.Options, total=False):
    """Regression takes the first of these further options, and classification the second."""

    allowed_variance: Fraction | None
    allowed_error: Fraction | None


@dataclass(frozen=True)
class Rows:
    """A small table with seeded weights, and its trees."""

    data: Dataset

    @classmethod
    def of(cls, whole: Dataset) -> "Rows":
        return cls(small(whole, _ROWS))

    @cached_property
    def x(self) -> list[list[Fraction | None]]:
        """Column by column, with None for a gap."""
        return [
            [None if gap else x for x, gap in zip(fractions(column), column.missing, strict=True)]
            for column in self.data.X.columns
        ]

    @cached_property
    def y(self) -> list[Fraction]:
        return fractions(self.data.y)

    @cached_property
    def weights(self) -> list[Fraction]:
        return seeded_weights(len(self.data))

    def as_counts(self, least: int = 0) -> "Rows":
        """The targets' ranks, halved, are counts with a few at the least."""
        ranks = np.array([least + sorted({*self.y}).index(y) // 2 for y in self.y])
        if not ranks.any():
            raise Inapplicable("there are too few different targets to make counts of")
        return Rows(replace(self.data, y=Rationals(ranks, 1, np.zeros(len(ranks), dtype=bool))))

    def fit(self, **options: object) -> Tree:
        regression = self.data.task == "regression"
        grow: Callable[..., Tree] = fit_regression_tree if regression else fit_classification_tree
        return grow(self.data.X, self.data.y, weights=self.weights, **options)

    def fit_both(self, **options: Unpack[_Limits]) -> tuple[Tree, cart.Tree]:
        """The tree and the plain definition's, which must have the same nodes."""
        tree, plain = self.fit(**options), plain_trees.grow(self.data, self.weights, **options)
        plain_trees.require_same(tree, plain, self.data)
        return tree, plain

    def in_nodes(self, tree: Tree) -> list[tuple[Node, list[int]]]:
        members = Membership(tree, self.data)
        return [(node, members.rows(node.index).tolist()) for node in tree.nodes]

    def weight(self, rows: Sequence[int]) -> Fraction:
        return sum((self.weights[row] for row in rows), Fraction())

    def loss(self, loss: Loss, rows: Sequence[int]) -> Fraction:
        return loss([self.weights[row] for row in rows], [self.y[row] for row in rows])

    def gain(self, loss: Loss, children: Sequence[Sequence[int]]) -> Fraction:
        whole = self.loss(loss, [row for child in children for row in child])
        return whole - sum(self.loss(loss, child) for child in children)

    def divisions(self, rows: list[int], feature: int, gaps: bool) -> Iterator[list[list[int]]]:
        """Each two-way split on a feature. With `gaps`, those go to either side, or alone."""
        x = self.x[feature]
        values = sorted({value for row in rows if (value := x[row]) is not None})
        sides = [values[:end] for end in range(len(values) + 1)]
        if is_nominal(self.data.X.columns[feature]):
            sides = [[*side] for size in range(len(values)) for side in combinations(values, size)]
        for side in sides:
            for left in ([*side], [*side, None]) if gaps else ([*side],):
                placed = [row for row in rows if gaps or x[row] is not None]
                children = [[r for r in placed if (x[r] in left) == goes] for goes in (True, False)]
                if all(children):
                    yield children

    def sent(self, node: Node, tree: Tree, gaps: bool) -> list[list[int]]:
        """The rows that a node's split itself sends down each branch."""
        members, x = Membership(tree, self.data), self.x[node.feature or 0]
        children = (members.rows(child).tolist() for child in node.children)
        return [[row for row in rows if gaps or x[row] is not None] for rows in children]


def stops_by_each_rule(losses: dict[str, Loss], whole: Dataset) -> str:
    """`losses` has for each task the loss of a node's best prediction."""
    table, seen = Rows.of(whole), Counter[str | None]()
    loss, everything = losses[whole.task], range(len(table.data))
    kind = "variance" if whole.task == "regression" else "error"
    half = table.loss(loss, everything) / table.weight(everything) / 2
    one_column = Rows(table.data.select(range(min(1, len(table.x)))))
    for own, depth, split, leaf, allowed in [
        (table, 1, 2, 1, None),
        (table, None, 9, 1, None),
        (table, None, 2, 5, None),
        (table, None, 2, 1, half),
        (one_column, None, 2, 1, None),
    ]:
        limits = _Limits(max_depth=depth, min_samples_split=split, min_samples_leaf=leaf)
        limits["allowed_variance" if kind == "variance" else "allowed_error"] = allowed
        tree, _ = own.fit_both(**limits)
        for node, rows in own.in_nodes(tree):
            ways = [way for at in range(len(own.x)) for way in own.divisions(rows, at, gaps=False)]
            error = own.loss(loss, rows) / own.weight(rows)
            reasons = {
                "pure": len({own.y[row] for row in rows}) == 1,
                f"within the allowed {kind}": allowed is not None and error <= allowed,
                "at the greatest depth": node.depth == depth,
                "too few rows": len(rows) < split,
                "features all the same": not ways,
                "no split leaves enough rows": all(min(map(len, way)) < leaf for way in ways),
            }
            first = next((reason for reason, holds in reasons.items() if holds), None)
            require_equal(f"node {node.index}'s reason to stop", node.reason, first)
            seen[first] += 1
    reached = ", ".join(f"{count} {reason}" for reason, count in seen.items() if reason)
    return f"{table.data.extent(whole)}; leaves: {reached}"


def splits_are_best(losses: dict[str, Loss], options: plain_trees.Options, whole: Dataset) -> str:
    """Under `max_features`, a split is held only to the others on its own feature."""
    table, loss, tried = Rows.of(whole), losses[whole.task], 0
    gaps, counts = options.get("missing") == "best_side", options.get("criterion") == "poisson"
    table = table.as_counts() if counts else table
    tree, _ = table.fit_both(**(options | {"max_depth": 3}))
    for node, rows in table.in_nodes(tree):
        place, weight = f"node {node.index}'s", table.weight(rows)
        impurity = nearest_float(table.loss(loss, rows) / weight)
        require_equal(f"{place} impurity", _rounded(node.impurity), impurity)
        drawn = "max_features" in options and node.feature is not None
        gains = [
            table.gain(loss, children)
            for feature in ([node.feature or 0] if drawn else range(len(table.x)))
            for children in table.divisions(rows, feature, gaps)
            if not counts or all(any(table.y[row] for row in child) for child in children)
        ]
        if node.gain is None:
            require(not gains or node.depth == 3 or not impurity, f"{place} split is missing")
            continue
        chosen, tried = table.gain(loss, table.sent(node, tree, gaps)), tried + len(gains)
        require(abs(max(gains) - chosen) <= _CLOSE * counts, f"{place} split is not the best")
        if abs(chosen) > _CLOSE * counts:
            require_equal(f"{place} gain", _rounded(node.gain), nearest_float(chosen / weight))
    return f"{table.data.extent(whole)}; {len(tree.nodes)} nodes, {tried} candidates"


def medians_are_least(whole: Dataset) -> str:
    """A leaf's value is the midpoint of the targets at which the absolute error is least."""
    table = Rows.of(whole)
    nodes = table.in_nodes(table.fit(criterion="absolute_error", max_depth=3))
    for node, rows in nodes:
        errors = {
            value: sum(table.weights[row] * abs(table.y[row] - value) for row in rows)
            for value in {table.y[row] for row in rows}
        }
        best = [value for value, error in errors.items() if error == min(errors.values())]
        require_equal(f"node {node.index}'s median", node.exact_value, (min(best) + max(best)) / 2)
    return f"{table.data.extent(whole)}; {len(nodes)} nodes"


def importances_add_gains(losses: dict[str, Loss], whole: Dataset) -> str:
    table = Rows.of(whole)
    (tree, plain), whole_weight = table.fit_both(surrogates=True, max_depth=3), sum(table.weights)
    own, borrowed = [Fraction()] * len(table.x), [Fraction()] * len(table.x)
    for node in tree.nodes:
        if node.feature is not None:
            sent = table.sent(node, tree, gaps=False)
            gain = table.gain(losses[whole.task], sent) / whole_weight
            majority = max(map(table.weight, sent)) / sum(map(table.weight, sent))
            own[node.feature] += gain
            for one in node.surrogates:
                borrowed[one.feature] += gain * (one.agreement - majority) / (1 - majority)
    both = [a + b for a, b in zip(own, borrowed, strict=True)]
    for surrogates, earned in ((False, own), (True, both)):
        require_equal("the plain importances", cart.importances(plain, surrogates), earned)
        for shares, unit in ((False, 1), (True, sum(earned) or 1)):
            found = [*tree.importance(surrogates=surrogates, shares=shares).values()]
            require_equal("the importances", found, [nearest_float(x / unit) for x in earned])
    return f"{table.data.extent(whole)}; {tree.n_leaves - 1} splits"


def rules_hold_their_rows(whole: Dataset) -> str:
    table, n_rules = Rows.of(whole), 0
    for missing in ("surrogates", "best_side"):
        tree = table.fit(missing=missing, max_depth=3)
        nodes = table.in_nodes(tree)
        for rule in tree.rules():
            node, rows = nodes[rule.leaf]
            met = [row for row in range(len(table.y)) if _meets(table, row, rule.conditions)]
            require_equal(f"the list of rows that meet `{rule}`", met, sorted(rows))
            support = nearest_float(table.weight(met) / sum(table.weights))
            require_equal(
                "its support and value", (rule.support, rule.value), (support, node.value)
            )
            n_rules += 1
    return f"{table.data.extent(whole)}; {n_rules} rules"


def new_levels_take_the_heaviest_branch(whole: Dataset) -> str:
    table = Rows.of(whole)
    nominal = [index for index, column in enumerate(table.data.X.columns) if is_nominal(column)]
    table = Rows(table.data.select(nominal))
    tree = table.fit(missing="best_side")
    if tree.n_leaves == 1:
        raise Inapplicable("no nominal column splits the rows")
    nodes, index = table.in_nodes(tree), 0
    while children := tree.nodes[index].children:
        index = max(children, key=lambda child: table.weight(nodes[child][1]))
    unseen = tuple(Levels(np.array([0]), ("\0 a level of no table",)) for _ in nominal)
    found = tree.apply(replace(table.data.X, columns=unseen, n_rows=1))
    require_equal("the leaf of a row of new levels", found.tolist(), [index])
    return f"{table.data.extent(whole)}; depth {tree.nodes[index].depth}"


def _meets(table: Rows, row: int, conditions: Sequence[Condition]) -> bool:
    for condition in conditions:
        feature = table.data.X.names.index(condition.name)
        column, x = table.data.X.columns[feature], table.x[feature][row]
        level = column.levels[int(x)] if isinstance(column, Levels) and x is not None else None
        if x is None or level in condition.like_missing:
            others = condition.if_missing
            holds = others is not None and _meets(table, row, others)
        elif condition.levels is not None:
            holds = level in condition.levels
        else:
            low, high = (_exact(bound) for bound in condition.exact_bounds)
            holds = (low is None or low < x) and (high is None or x <= high)
        if not holds:
            return False
    return True


def _exact(bound: float | fmpq | None) -> Fraction | None:
    if isinstance(bound, fmpq):
        return Fraction(int(bound.p), int(bound.q))
    return None if bound is None else Fraction(bound)


def _rounded(value: SupportsFloat) -> float:
    return nearest_float(value) if isinstance(value, Fraction) else float(value)
