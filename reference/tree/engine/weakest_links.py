"""The whole weakest-link sequence of a tree, found in one pass from the leaves up."""

from bisect import insort
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reference.exact.logarithms import Exact, to_float
from reference.exact.running import RunningSum
from reference.formulas.pruning import critical_alpha
from reference.tree.criteria import Quantity
from reference.tree.engine.evaluation import changes
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import Exacts
from reference.tree.engine.structure import Structure
from reference.tree.pruning import Path


class _Block(NamedTuple):
    """A connected set of splits that is pruned in one go. Its top node is its head.

    Blocks sort by α. Rounding keeps order, so the exact α are compared only if they round alike.
    """

    rounded: float
    alpha: Exact
    head: int
    saving: Exact
    extra_leaves: int


def risk_path(grown: Grown) -> Path:
    """The path under R(T): the leaves' losses, with the weights scaled to add up to 1."""
    shares = replace(grown.sums, weight_unit=int(grown.sums.raw_weights[0]))
    return weakest_links(grown.structure, shares.losses)


def weakest_links(structure: Structure, risks: Exacts) -> Path:
    """The path of a tree whose nodes would have these risks as leaves."""
    leaves = np.flatnonzero(structure.is_leaf)
    steps = [(0.0, risks[0] * 0)]  # each step's α, rounded and exact
    n_leaves, terms = [len(leaves)], np.where(structure.is_leaf, risks, 0)
    step_of = np.where(structure.is_leaf, 0, len(structure))
    for block in _blocks(structure, changes(structure, risks)):
        if (block.rounded, block.alpha) != steps[-1]:
            steps.append((block.rounded, block.alpha))
            n_leaves.append(n_leaves[-1])
        n_leaves[-1] -= block.extra_leaves
        step_of[block.head], terms[block.head] = len(steps) - 1, block.saving
    for layer in structure.layers[1:]:  # the other splits go with the head above them
        step_of[layer] = np.minimum(step_of[layer], step_of[structure.parent[layer]])
    rounded, alphas = zip(*steps, strict=True)
    return Path(alphas, rounded, tuple(n_leaves), RunningSum(terms, step_of, len(steps)), step_of)


def _blocks(structure: Structure, savings: Exacts) -> list[_Block]:
    """A tree's blocks, by rising α.

    Every split starts as a block, whose α is its saving per extra leaf. A block below with no
    smaller α would outlast it, which cannot be. So from the leaves up the two merge, the largest α
    first. In the end α falls from each block to those below it. The block of least α is then a
    whole branch and the textbook's weakest link, and cutting it leaves the rest as they are.
    """
    below: dict[int, list[_Block]] = {}
    inner = np.flatnonzero(structure.n_children)[::-1]
    columns = inner, savings[inner], structure.n_children[inner] - 1, structure.parent[inner]
    for node, saving, extra, parent in zip(*(column.tolist() for column in columns), strict=True):
        blocks, top = below.pop(node, []), _block(node, saving, extra)
        while blocks and blocks[-1] > top:  # at the same α, a head further down sorts later
            merged = blocks.pop()
            top = _block(node, top.saving + merged.saving, top.extra_leaves + merged.extra_leaves)
        blocks.append(top)
        shorter, below[parent] = sorted((blocks, below.get(parent, [])), key=len)
        for block in shorter:
            insort(below[parent], block)
    return below.get(structure.parent[0], [])


def _block(head: int, saving: Quantity, extra_leaves: Quantity) -> _Block:
    alpha = saving if extra_leaves == 1 else critical_alpha(saving, extra_leaves)
    return _Block(to_float(alpha), alpha, head, saving, extra_leaves)
