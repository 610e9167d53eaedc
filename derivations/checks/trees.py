"""A fitted tree, held at each node to the derived impurity and gain, and to every other split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from random import Random
from typing import Any

import numpy as np

from derivations.checks.datasets import Dataset, Task, fractions, seeded_weights
from derivations.checks.enumeration import Sums, added
from derivations.checks.rules import Criterion, Rule, class_sums
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, nearest_float
from derivations.proof.page import Page
from reference.data.columns import Levels
from reference.exact.integers import IndexArray
from reference.plain.options.splits import best_split
from reference.plain.options.tree_problem import FullSettings, make_problem
from reference.tree import Node, Tree, fit_classification_tree, fit_regression_tree

_BUDGET = 400_000
"""The sums that one tree's check may form, which is a few seconds. A node may take a quarter of
what is left, so that a large tree is checked at nodes of all sizes."""


def check(page: Page, rule: Rule) -> None:
    """Add to a page the claim that fitted trees follow its criterion."""
    on: Task = "regression" if rule.mean else "classification"
    page.check(
        "splits",
        "At each node of a full tree, the value, impurity and gain are the derived ones. The plain "
        "search of every split finds no larger gain, and no split at all for an impure leaf.",
        partial(_splits_are_best, rule),
        fit_regression_tree if rule.mean else fit_classification_tree,
        on=[on],
    )


def fit(criterion: Criterion, data: Dataset, **options: Any) -> Tree:
    if criterion == "squared_error":
        return fit_regression_tree(data.X, data.y, **options)
    return fit_classification_tree(data.X, data.y, criterion=criterion, **options)


def small(data: Dataset, n_rows: int) -> Dataset:
    """A seeded sample of the rows, with the first 5 columns that have at most 8 levels."""
    sample = data.sample(n_rows)
    sizes = [len(c.levels) if isinstance(c, Levels) else 0 for c in sample.X.columns]
    return sample.select([index for index, size in enumerate(sizes) if size <= 8][:5])


def rows_by_node(tree: Tree, data: Dataset) -> list[IndexArray]:
    """The training rows of each node, found from the leaf that each row reaches."""
    leaves = tree.apply(data.X)
    rows = np.split(leaves.argsort(), np.bincount(leaves, minlength=len(tree.nodes)).cumsum()[:-1])
    for node in reversed(tree.nodes):
        rows[node.index] = np.concatenate([rows[index] for index in (node.index, *node.children)])
    return rows


def with_costs(
    rule: Rule, prior: Formula, splitting: Formula, cost: Formula, whole: Dataset
) -> str:
    """The three formulas give a class's prior factor, its splitting factor, and a label's cost."""
    data, random = small(whole, 40), Random(0)
    labels = [*map(int, fractions(data.y))]
    if (K := len({*labels})) == 1:
        raise Inapplicable("there is one class")
    priors = [Fraction(random.randint(1, 9), 10) for _ in range(K)]
    costs = [[random.randint(1, 5) * (true != label) for label in range(K)] for true in range(K)]
    by_prior = [prior(priors, class_sums(labels, K)[1:], k) for k in range(K)]
    factors = [splitting(K, by_prior[k], costs, k) for k in range(K)]

    def cheapest(counts: Sums) -> int:
        weighed = [count * by_prior[k] / factors[k] for k, count in enumerate(counts)]
        return min(range(K), key=lambda label: cost(K, weighed, costs, label))

    tree = fit("gini", data, priors=priors, costs=costs)
    audit = NodeChecks(tree, data, rule, [factors[k] for k in labels], cheapest)
    return f"{data.extent(whole)}; {audit.run()}"


def _splits_are_best(rule: Rule, whole: Dataset) -> str:
    """A few rows are also fitted with weights and, but for twoing, with up to 3 branches."""
    few, branches = small(whole, 18), 2 if rule.criterion == "twoing" else 3
    weights = seeded_weights(len(few))
    tree = fit(rule.criterion, few, weights=weights, branches=branches)
    NodeChecks(tree, few, rule, weights).run()
    checks = NodeChecks(fit(rule.criterion, whole), whole, rule, [Fraction(1)] * len(whole))
    return f"{whole.extent(whole)}; {checks.run()}"


@dataclass(frozen=True)
class NodeChecks:
    """A tree that was grown in full. `label` takes a node's class weights to its best class."""

    tree: Tree
    data: Dataset
    rule: Rule
    weights: Sequence[Fraction]
    label: Callable[[Sums], int] = lambda counts: counts.index(max(counts))

    def run(self, budget: int = _BUDGET) -> str:
        """Check as many nodes as the budget allows, and say which."""
        rows, sizes = rows_by_node(self.tree, self.data), list[int]()
        n_sums = len(self.data.X.columns) * (3 + len(self.tree.classes or ()))
        for node, own in zip(self.tree.nodes, rows, strict=True):
            n_subsets = sum(4 << len(np.unique(c.codes[own])) for c in self._nominal.values())
            if (cost := (len(own) + n_subsets) * n_sums) <= budget / 4:
                self._check(node, own, [rows[child] for child in node.children])
                budget, sizes = budget - cost, [*sizes, len(own)]
        if len(sizes) == len(rows):
            return f"all {len(sizes):,} nodes"
        if not sizes:
            raise Inapplicable("no node is small enough to enumerate")
        return f"{len(sizes):,} of {len(rows):,} nodes, of up to {max(sizes):,} rows"

    @property
    def _nominal(self) -> dict[int, Levels]:
        columns = enumerate(self.data.X.columns)
        return {j: c for j, c in columns if isinstance(c, Levels) and not c.ordered}

    def _check(self, node: Node, rows: IndexArray, children: list[IndexArray]) -> None:
        at, sums = f"of node {node.index}", self._sums(rows)
        require_equal(f"the impurity {at}", node.impurity, self.rule.impurity(sums))
        if self.rule.mean:
            require_equal(f"the mean {at}", node.value, nearest_float(self.rule.mean(*sums[:2])))
        else:
            require_equal(f"the label {at}", node.value, self.tree.classes[self.label(sums[1:])])
        best = self._best_gain(rows) if node.impurity else None
        if node.feature is None:
            require(best is None, f"node {node.index} is an impure leaf that has a split")
            return
        # The gain is Δi over the rows that have the feature, times their share of the weight.
        missing = self.data.X.columns[node.feature].missing
        parts = [self._sums(child[~missing[child]]) for child in children]
        gain = self.rule.gain(parts) * added(parts)[0]
        require_equal(f"the gain {at}", node.gain, gain / sums[0])
        require(gain == best, f"the split {at} gains {gain}, and the best candidate {best}")

    def _sums(self, rows: IndexArray) -> Sums:
        pairs = zip((self.weights[i] for i in rows), fractions(self.data.y.take(rows)), strict=True)
        if self.rule.mean:
            return added((w, w * y, w * y * y) for w, y in pairs)
        return added((w, *(w * (y == k) for k in range(len(self.tree.classes)))) for w, y in pairs)

    def _best_gain(self, rows: IndexArray) -> object:
        """W·Δi of the split that the plain search finds among these rows, or None."""
        part, weights = self.data.take(rows), [self.weights[row] for row in rows]
        columns = [
            np.where(c.missing, np.array(None), np.array(fractions(c))) for c in part.X.columns
        ]
        X = [[column[row] for column in columns] for row in range(len(rows))]
        settings = FullSettings(self.rule.criterion, branches=self.tree.settings.branches)
        problem = make_problem(X, fractions(part.y), settings, weights, nominal=self._nominal)
        best = best_split(problem, problem.rows, range(len(columns)))
        return best and best.gain
