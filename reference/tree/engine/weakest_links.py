"""The whole weakest-link sequence of a tree, found in one pass from the leaves up."""

from dataclasses import replace
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np
from flint import fmpq

from reference.exact.integers import FloatArray, IndexArray
from reference.exact.logarithms import Exact, to_float
from reference.exact.running import RunningSum
from reference.formulas.pruning import critical_alpha
from reference.tree.engine.evaluation import changes
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import Exacts
from reference.tree.engine.segments import Segments
from reference.tree.engine.structure import Structure
from reference.tree.pruning import Path


def risk_path(grown: Grown) -> Path:
    """The path under R(T): the leaves' losses, with the weights scaled to add up to 1."""
    shares = replace(grown.sums, weight_unit=int(grown.sums.raw_weights[0]))
    return weakest_links(grown.structure, shares.losses)


def weakest_links(structure: Structure, risks: Exacts) -> Path:
    """The path of a tree whose nodes would have these risks as leaves."""
    inner = np.flatnonzero(~structure.is_leaf)
    head, blocks = _blocks(structure, inner, changes(structure, risks)[inner])
    heads = inner[head[inner] == inner]
    heads = heads[np.argsort(blocks.rounded[heads])]
    alike = Segments.of_equal(blocks.rounded[heads])  # rounding keeps order, but can hide it
    for start, end in zip(alike.starts[alike.sizes > 1], alike.ends[alike.sizes > 1], strict=True):
        heads[start:end] = sorted(heads[start:end].tolist(), key=blocks.alpha.__getitem__)

    alphas = np.concatenate([[risks[0] * 0], blocks.alpha[heads]])
    rounded = np.concatenate([[0.0], blocks.rounded[heads]])
    opens = np.ones(len(alphas), dtype=bool)
    same = np.flatnonzero(rounded[1:] == rounded[:-1])
    opens[same + 1] = alphas[same + 1] != alphas[same]
    step_of = np.zeros(len(structure), dtype=np.intp)
    step_of[heads] = np.cumsum(opens)[1:] - 1
    step_of, n_steps = step_of[head], int(opens.sum())

    leaves = np.flatnonzero(structure.is_leaf)
    lost = np.bincount(step_of[heads], blocks.extra_leaves[heads], n_steps).astype(np.intp)
    terms = np.concatenate([risks[leaves], blocks.saving[heads]])
    return Path(
        tuple(alphas[opens]),
        tuple(rounded[opens].tolist()),
        tuple((len(leaves) - np.cumsum(lost)).tolist()),
        RunningSum(terms, step_of[np.concatenate([leaves, heads])], n_steps),
        step_of,
    )


class _Blocks(NamedTuple):
    """Connected sets of splits, each pruned in one go, and listed under its top node, its head."""

    saving: Exacts
    extra_leaves: IndexArray
    alpha: Exacts
    rounded: FloatArray


def _blocks(structure: Structure, inner: IndexArray, saved: Exacts) -> tuple[IndexArray, _Blocks]:
    """Each node's head, and the blocks.

    Every split starts as a block, whose α is its saving per extra leaf. A block just below with
    no smaller α would outlast it, which cannot be. So from the leaves up the two merge, the
    largest α first. In the end α falls from each block to those below it. The block of least α
    is then a whole branch and the textbook's weakest link, and cutting it leaves the rest as they
    are.
    """
    head, extra = np.arange(len(structure)), structure.n_children - 1
    saving, alpha = np.full((2, len(structure)), None)
    rounded = np.full(len(structure), -np.inf)
    saving[inner] = alpha[inner] = saved
    wide = extra > 1
    alpha[wide] = critical_alpha(saving[wide], extra[wide].astype(object))
    rounded[inner] = [*map(to_float, alpha[inner])]
    heaps: dict[int, list[tuple[Exact, int]]] = {}

    def below(node: int) -> list[tuple[Exact, int]]:
        """A heap of the blocks just below a block."""
        if node in heaps:
            return heaps.pop(node)
        return sorted((-alpha[c], c) for c in structure.children(node) if alpha[c] is not None)

    for layer in reversed(structure.layers[1:]):
        parents = structure.parent[layer]
        for node in np.unique(parents[rounded[layer] >= rounded[parents]]).tolist():
            heap = below(node)
            while heap and alpha[heap[0][1]] >= alpha[node]:
                head[other := heappop(heap)[1]] = node
                saving[node] += saving[other]
                extra[node] += extra[other]
                alpha[node] = critical_alpha(saving[node], fmpq(int(extra[node])))
                shorter, heap = sorted((heap, below(other)), key=len)
                for entry in shorter:
                    heappush(heap, entry)
            heaps[node], rounded[node] = heap, to_float(alpha[node])
    for layer in structure.layers:
        head[layer] = head[head[layer]]
    return head, _Blocks(saving, extra, alpha, rounded)
