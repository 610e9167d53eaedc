"""Two things that scikit-learn does to a two-way tree and CART does not, for the estimators."""

from dataclasses import replace
from heapq import heappop, heappush
from typing import TypeVar

import numpy as np

from reference.exact.logarithms import Exact, to_float
from reference.tree.model import Tree

T = TypeVar("T", bound=Tree)


def best_first(tree: T, max_leaves: float, least_gain: float) -> T:
    """From the root down, the splits that gain most: see `plain.options.pruning.best_first`."""
    grown, structure = tree.grown, tree.grown.structure
    weight = grown.sums.splitting_weight(0)
    waiting: list[tuple[Exact, int]] = []

    def offer(node: int) -> None:
        if not structure.is_leaf[node]:
            gain = grown.gain(tree.settings.rule, node) / weight
            if to_float(gain) >= least_gain:
                heappush(waiting, (-gain, node))

    offer(0)
    inner, n_leaves = np.zeros(len(structure), dtype=bool), 1
    while waiting and n_leaves < max_leaves:
        _, node = heappop(waiting)
        inner[node], n_leaves = True, n_leaves + 1
        for child in structure.children(node):
            offer(child)
    return replace(tree, grown=grown.cut_back(inner))


def heaviest_by_rows(tree: T) -> T:
    """The tree with each node's heaviest branch taken to be that with more rows, or the right one.

    It takes the missing values at a node whose training rows had none. It takes unseen levels
    too, which scikit-learn treats as missing. So a nominal split's side for those comes first.
    """
    structure, n_rows = tree.grown.structure, tree.grown.sums.n_rows
    heaviest = np.zeros_like(structure.heaviest)
    heaviest[~structure.is_leaf] = n_rows[1::2] <= n_rows[2::2]
    splits, kinds = structure.splits, np.array([one.kind for one in tree.schema.features])
    has_side = (splits.missing_branch >= 0) & (kinds[splits.feature] == "nominal")
    heaviest[splits.node[has_side]] = splits.missing_branch[has_side]
    return replace(tree, grown=replace(tree.grown, structure=replace(structure, heaviest=heaviest)))
