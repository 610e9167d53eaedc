"""Choosing a subtree on the pruning path by cross-validation.

The training risk always favours the largest tree, so each step of the path is judged on rows that
were held out. The rows are dealt into folds. A tree is grown without each fold in turn, pruned to
match each step, and tried on that fold. Step k is best for α from αₖ up to αₖ₊₁, so the fold's tree
is pruned at their geometric mean, √(αₖ·αₖ₊₁). For the last step it is pruned to its root.

Under the Poisson deviance the α and the losses are sums of logarithms, and no method is known that
always compares products of those. So `factor` rounds each one to a float before it is multiplied.

>>> from reference.plain.options.tree_problem import FullSettings, make_problem
>>> X, y = [[x] for x in range(12)], [*"aaabaabbbbab"]
>>> tree = grow(make_problem(X, y, FullSettings("gini")))
>>> table = cross_validate(tree, folds=[0, 1, 2] * 4)
>>> [(len(row.step.leaves), str(row.risk)) for row in table]
[(6, '5/12'), (2, '5/12'), (1, '2/3')]
>>> len(least_risk(table).step.leaves), len(within_one_standard_error(table).step.leaves)
(2, 2)
"""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from reference.exact.logarithms import LogSum
from reference.exact.rational import Number
from reference.formulas.pruning import variance_of_mean
from reference.plain.cart import route
from reference.plain.options.cart import FullTree, grow
from reference.plain.options.criteria import row_loss
from reference.plain.options.pruning import Step, at_alpha, pruning_path, subtree
from reference.plain.options.tree_problem import Exact, FullProblem
from reference.plain.tree_problem import ZERO, Row


class HeldOutStep(NamedTuple):
    """A step of the path, its risk on the held-out rows, and that risk's squared standard error."""

    step: Step
    risk: Exact
    variance: Fraction


def cross_validate(
    tree: FullTree, folds: Sequence[Hashable], min_alpha: Number = 0
) -> list[HeldOutStep]:
    """The path of an unpruned tree from `min_alpha` up, given each training row's fold.

    Every fold's tree keeps the whole problem's prior factors, and has surrogates if that does.
    """
    problem = tree.problem
    path = pruning_path(tree)
    first = path.index(at_alpha(path, min_alpha))
    path = [path[first]._replace(alpha=Fraction(min_alpha)), *path[first + 1 :]]

    losses: list[list[tuple[Row, Exact]]] = [[] for _ in path]
    for fold in set(folds):
        held_out = [row for row, own in zip(problem.rows, folds, strict=True) if own == fold]
        others = tuple(row for row, own in zip(problem.rows, folds, strict=True) if own != fold)
        fold_tree = grow(replace(problem, rows=others))
        for step_losses, pruned in zip(losses, matching_subtrees(fold_tree, path), strict=True):
            for row in held_out:
                leaf = pruned.nodes[route(pruned.nodes, row.x)[-1]]
                step_losses.append((row, row_loss(problem, row.y, leaf.value)))
    return [_validated(problem, step, pairs) for step, pairs in zip(path, losses, strict=True)]


def matching_subtrees(fold_tree: FullTree, path: Sequence[Step]) -> list[FullTree]:
    """A fold's tree, pruned once for each step of the whole tree's path.

    α ≤ √(αₖ·αₖ₊₁) is tested as α² ≤ αₖ·αₖ₊₁, which needs no root.
    """
    own = pruning_path(fold_tree)
    squares = [factor(low.alpha) * factor(high.alpha) for low, high in pairwise(path)]
    steps = [[step for step in own if factor(step.alpha) ** 2 <= square][-1] for square in squares]
    return [subtree(fold_tree, step.leaves) for step in [*steps, own[-1]]]


def least_risk(table: Sequence[HeldOutStep]) -> HeldOutStep:
    """The smallest tree of those with the least held-out risk."""
    return min(reversed(table), key=lambda row: row.risk)


def within_one_standard_error(table: Sequence[HeldOutStep]) -> HeldOutStep:
    """The smallest tree whose held-out risk is within one standard error of the least."""
    best = least_risk(table)
    return [row for row in table if factor(row.risk - best.risk) ** 2 <= best.variance][-1]


def factor(value: Exact) -> Fraction:
    """A number that is ready to be multiplied: a sum of logarithms is rounded to a float."""
    return Fraction(float(value)) if isinstance(value, LogSum) else value


def dealt_folds(problem: FullProblem, n_folds: int, shuffled: Sequence[int]) -> list[int]:
    """Each row's fold. The rows are sorted first, so that their order changes nothing.

    They sort by the last feature, then by the one before, and so on, then by y and by weight.
    Missing values come last. Then they take the `shuffled` places in turn. A port may shuffle in
    any way, unless it is to match a seed: that is NumPy's `RandomState(seed).permutation(n)`.
    """

    def key(index: int) -> list[tuple[bool, Fraction]]:
        row = problem.rows[index]
        return [(cell is None, cell or ZERO) for cell in [*reversed(row.x), row.y, row.weight]]

    place = dict(zip(sorted(range(len(shuffled)), key=key), shuffled, strict=True))
    return [place[index] % n_folds for index in range(len(shuffled))]


def _validated(problem: FullProblem, step: Step, losses: list[tuple[Row, Exact]]) -> HeldOutStep:
    """The weighted mean of the held-out losses, and their weighted variance over their number."""
    risk = sum((row.weight * loss for row, loss in losses), ZERO) / problem.weight
    total = sum((row.weight * factor(loss) for row, loss in losses), ZERO)
    squares = sum((row.weight * factor(loss) ** 2 for row, loss in losses), ZERO)
    variance = variance_of_mean(squares, total, problem.weight, Fraction(len(losses)))
    return HeldOutStep(step, risk, variance)
