"""Two things that scikit-learn does to a two-way tree and CART does not, for the estimators."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from reference.exact.logarithms import Exact, to_float
from reference.tree import walks
from reference.tree.model import Tree

T = TypeVar("T", bound=Tree)


def best_first(tree: T, max_leaves: float, least_gain: float) -> T:
    """From the root down, the splits that gain most: see `plain.options.pruning.best_first`."""
    grown, weight = tree.grown, tree.grown.sums.splitting_weight(0)

    def worth(node: int) -> Exact | None:
        gain = grown.gain(tree.settings.rule, node) / weight
        return gain if to_float(gain) >= least_gain else None

    inner = walks.best_first(grown.structure, worth, max_leaves)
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
