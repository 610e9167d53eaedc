"""Pruning of whole fitted trees, held to the recurrence for the best subtree.

A tree of full depth has too many subtrees to list. The recurrence finds the best in one pass.
"""

from fractions import Fraction
from itertools import pairwise
from typing import cast

from derivations.checks.datasets import Dataset
from derivations.checks.subtrees import Branch, Derived, as_branch
from derivations.checks.trees import fit, small
from derivations.proof.errors import require, require_equal
from derivations.proof.evaluate import Formula

_ROWS = 200

_MOST_STEPS = 20
"""Each α costs a pass over the rows, so a longer path is checked at evenly spaced steps."""


def best_subtree(node: Branch, alpha: Fraction, cheaper: Formula) -> tuple[Fraction, Branch]:
    """The least cost at α, and the smallest subtree that has it. `cheaper` takes R(t), α, ΣBⱼ."""
    below = [best_subtree(child, alpha, cheaper) for child in node.children]
    as_leaf = node.own_risk + alpha
    least = cheaper(node.own_risk, alpha, sum(cost for cost, _ in below)) if below else as_leaf
    kept = () if least == as_leaf else tuple(subtree for _, subtree in below)
    return least, Branch(node.own_risk, kept)


def prunes_by_recurrence(derived: Derived, cheaper: Formula, whole: Dataset) -> str:
    data = small(whole, _ROWS)
    tree = fit("gini" if data.task == "classification" else "variance", data)
    root, path = as_branch(derived, tree, data), tree.pruning_path(exact=True)
    alphas = [cast("Fraction", step.alpha) for step in path]
    require(alphas[0] == 0 and path[-1].n_leaves == 1, "the path does not span every α")
    spans = [*zip(path, pairwise([*alphas, alphas[-1] + 1]), strict=True)]
    chosen = spans[:: -(-len(spans) // _MOST_STEPS)]
    for step, (start, end) in chosen:
        for alpha in (start, (start + end) / 2):
            _, best = best_subtree(root, alpha, cheaper)
            pruned = as_branch(derived, tree.prune(alpha=alpha), data)
            require(pruned == best, f"pruning at α = {alpha} departs from the recurrence")
        require_equal("a step of the path", (step.n_leaves, step.risk), (best.n_leaves, best.risk))
        least, _ = best_subtree(root, end, cheaper)
        require(best.risk + end * best.n_leaves == least, f"α = {end} comes too late in the path")
    return f"{data.extent(whole)}; {root.n_leaves} leaves, {len(chosen)} of {len(path)} steps"
