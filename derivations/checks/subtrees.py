"""Pruning, held to every subtree that there is."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from itertools import pairwise, product
from typing import cast

import numpy as np
from flint import arb

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.nodes import Membership
from derivations.checks.rules import Criterion, value_sums
from derivations.checks.trees import fit, small
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import Formula, approximated, nearest_float
from reference.data.columns import Levels
from reference.exact.integers import IndexArray, Mask
from reference.tree import Tree, cross_validate

_DEPTH = 4
"""A binary tree of this depth has at most 677 subtrees. One level more has 458,330."""

_ROWS, _FOLDS = 200, 3


@dataclass(frozen=True)
class Derived:
    """The formulas of the page, with their arguments."""

    risk: Formula  # the number of leaves, their losses, the total weight
    critical_alpha: Formula  # R(t), R(T_t), the branch's leaves
    squared_error: Formula  # n, weights, targets, a value
    variance_of_mean: Formula  # Σw, Σwl, Σwl², n


@dataclass(frozen=True)
class Branch:
    """A node with the risk that it has as a leaf, and what grows from it."""

    own_risk: Fraction
    children: tuple["Branch", ...] = ()

    @property
    def risk(self) -> Fraction:
        return sum((c.risk for c in self.children), Fraction()) if self.children else self.own_risk

    @property
    def n_leaves(self) -> int:
        return sum(child.n_leaves for child in self.children) or 1

    def subtrees(self) -> Iterator["Branch"]:
        yield Branch(self.own_risk)
        for kept in product(*(c.subtrees() for c in self.children)) if self.children else ():
            yield Branch(self.own_risk, kept)


def weakest_links(tree: Branch, critical: Formula) -> list[tuple[Fraction, Branch]]:
    """Each α from 0 up at which links are cut, and the tree that is then left."""

    def links(branch: Branch) -> Iterator[Fraction]:
        if branch.children:
            yield critical(branch.own_risk, branch.risk, branch.n_leaves)
        for child in branch.children:
            yield from links(child)

    def cut(branch: Branch, alpha: Fraction) -> Branch:
        kept = () if next(links(branch), None) == alpha else branch.children
        return Branch(branch.own_risk, tuple(cut(child, alpha) for child in kept))

    path = {Fraction(): tree}
    while tree.children:
        alpha = min(links(tree))
        path[alpha] = tree = cut(tree, alpha)
    return list(path.items())


def require_optimal(tree: Branch, path: Sequence[tuple[Fraction, Branch]]) -> None:
    """Each step must be the smallest optimal subtree at its α, and optimal still at the next.

    The least cost is concave in α, so the step is then the smallest optimal one all between.
    """
    lines = [(subtree.risk, subtree.n_leaves, subtree) for subtree in tree.subtrees()]
    require(path[0][0] == 0 and not path[-1][1].children, "the path does not span every α")
    for (alpha, step), (_, before) in zip(path, [path[0], *path], strict=False):
        costs = [(risk + alpha * n_leaves, n_leaves) for risk, n_leaves, _ in lines]
        least = min(costs)
        best = [line[2] for line, cost in zip(lines, costs, strict=True) if cost == least]
        require(best == [step], f"at α = {alpha} the path misses the smallest optimal subtree")
        require(before.risk + alpha * before.n_leaves == least[0], f"α = {alpha} comes too late")


def weakest_links_suffice(critical: Formula, most_leaves: int, savings: Sequence[int]) -> None:
    @cache
    def forests(n_leaves: int) -> list[tuple[Branch, ...]]:
        return [(tree,) for tree in trees(n_leaves)] + several(n_leaves)

    def several(n_leaves: int) -> list[tuple[Branch, ...]]:
        sizes = range(1, n_leaves)
        return [(a, *b) for k in sizes for a in trees(k) for b in forests(n_leaves - k)]

    @cache
    def trees(n_leaves: int) -> list[Branch]:
        """A leaf's risk moves every subtree's alike, so it may as well be 0."""
        return [
            Branch(saving + sum((child.own_risk for child in children), Fraction()), children)
            for children in several(n_leaves)
            for saving in savings
        ] or [Branch(Fraction())]

    for n_leaves in range(1, most_leaves + 1):
        for tree in trees(n_leaves):
            require_optimal(tree, weakest_links(tree, critical))


def path_is_optimal(derived: Derived, whole: Dataset) -> str:
    data = small(whole, _ROWS)
    tree = _shallow_tree(data)
    root = as_branch(derived, tree, data)
    require_equal("the error", tree.error(), nearest_float(root.risk))
    require_equal("the error on its rows", tree.error(data.X, data.y), nearest_float(root.risk))
    path = weakest_links(root, derived.critical_alpha)
    require_optimal(root, path)
    steps = [(step.alpha, step.n_leaves, step.risk) for step in tree.pruning_path(exact=True)]
    require_equal("the path", steps, [(alpha, left.n_leaves, left.risk) for alpha, left in path])
    midway = [((low + high) / 2, left) for (low, left), (high, _) in pairwise(path)]
    for alpha, left in path + midway:
        pruned = as_branch(derived, tree.prune(alpha=alpha), data)
        require(pruned == left, f"pruning at α = {alpha} misses the smallest optimal subtree")
    return f"{data.extent(whole)}; {len(path)} steps against {len([*root.subtrees()])} subtrees"


def cross_validation_is_derived(derived: Derived, whole: Dataset) -> str:
    data, tree, folds, figures = _validated(derived, whole)
    table = cross_validate(tree, data.X, data.y, folds=folds).table
    for step, (risk, variance) in zip(table, figures, strict=True):
        require_equal("the held-out risk", step.cv_risk, nearest_float(risk))
        error = approximated(arb.sqrt, variance)
        require_equal("its standard error", step.cv_se, nearest_float(error))
    return f"{data.extent(whole)}; {len(table)} steps, {_FOLDS} folds"


def _validated(
    derived: Derived, whole: Dataset
) -> tuple[Dataset, Tree, IndexArray, list[tuple[Fraction, Fraction]]]:
    """A table, its tree and folds, and each step's held-out risk with its squared standard error.

    Each fold's tree is pruned at the geometric mean of a step's α and the next.
    """
    data = small(whole)
    if (n := len(data)) == 1:
        raise Inapplicable("one row makes no folds")
    folds, tree = np.arange(n) % _FOLDS, _shallow_tree(data)
    squares = [low * high for low, high in pairwise(_alphas(tree))] + [math.inf]
    losses: list[list[Fraction]] = [[] for _ in squares]
    for fold in range(min(n, _FOLDS)):
        held = _part(data, folds == fold)
        fold_tree = _shallow_tree(data, [Fraction(int(other != fold)) for other in folds])
        own = _alphas(fold_tree)
        for of_step, square in zip(losses, squares, strict=True):
            pruned = fold_tree.prune(alpha=max(alpha for alpha in own if alpha**2 <= square))
            of_step += _held_out_losses(derived, pruned, held)
    figures = [
        (derived.risk(n, each, n), derived.variance_of_mean(*value_sums(each), n))
        for each in losses
    ]
    return data, tree, folds, figures


def _part(data: Dataset, rows: Mask) -> Dataset:
    """Some of the rows, which keep the whole table's levels and classes."""
    return replace(data, X=data.X.take(rows), y=data.y.take(rows))


def _shallow_tree(data: Dataset, weights: Sequence[Fraction] | None = None) -> Tree:
    """With surrogates, as the rows that are held out may have the only gaps."""
    criterion: Criterion = "gini" if data.task == "classification" else "variance"
    return fit(criterion, data, weights=weights, max_depth=_DEPTH, surrogates=True)


def _alphas(tree: Tree) -> list[Fraction]:
    """Only a path in entropy has logarithms."""
    return [cast("Fraction", step.alpha) for step in tree.pruning_path(exact=True)]


def _held_out_losses(derived: Derived, tree: Tree, held: Dataset) -> list[Fraction]:
    values = [tree.nodes[leaf].exact_value for leaf in tree.apply(held.X)]
    pairs = zip(fractions(held.y), values, strict=True)
    if isinstance(held.y, Levels):
        return [Fraction(held.y.levels[int(code)] != label) for code, label in pairs]
    return [_loss(derived, held, [y], value) for y, value in pairs]


def as_branch(derived: Derived, tree: Tree, data: Dataset) -> Branch:
    """A fitted tree with each node's risk worked out from its rows."""
    members = Membership(tree, data)

    def branch(index: int) -> Branch:
        y = fractions(data.y.take(members.rows(index)))
        risk = derived.risk(1, [_loss(derived, data, y, _best_value(data, y))], len(data))
        return Branch(risk, tuple(map(branch, members.children[index])))

    return branch(0)


def _best_value(data: Dataset, y: list[Fraction]) -> Fraction:
    """The mean, or the first of the commonest classes."""
    if data.task == "regression":
        return sum(y, Fraction()) / len(y)
    return max(sorted({*y}), key=y.count)


def _loss(derived: Derived, data: Dataset, y: list[Fraction], value: Fraction) -> Fraction:
    if data.task == "regression":
        return derived.squared_error(len(y), [1] * len(y), y, value)
    return Fraction(len(y) - y.count(value))
