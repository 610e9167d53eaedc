"""The weakest-link sequence: for every α, the smallest subtree that minimises R + α·leaves."""

from bisect import bisect_left
from dataclasses import dataclass, replace
from fractions import Fraction
from heapq import heappop, heappush
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from reference.data.cells import objects
from reference.data.options import Bound
from reference.exact.integers import IndexArray
from reference.exact.logarithms import LogSum, to_float, to_public
from reference.exact.running import RunningSum
from reference.formulas.pruning import critical_alpha
from reference.tree.growth import Grown
from reference.tree.segments import Segments
from reference.tree.structure import Structure
from reference.tree.tallies import Exacts

N = TypeVar("N")


class Step(NamedTuple, Generic[N]):
    """The subtree that is optimal from `alpha` up to the next step's."""

    alpha: N
    n_leaves: int
    risk: N


@dataclass(frozen=True, eq=False)
class Path:
    """The steps, from α = 0 up. The exact α rise strictly."""

    alphas: list[Any]
    rounded_alphas: list[float]
    n_leaves: list[int]
    risks: RunningSum
    step_of: IndexArray
    """For each node, the first step at which it is not split."""

    def steps(self) -> list[Step[float]]:
        """Of steps whose α round alike, only the last: the one that the rounded α selects."""
        steps = map(Step, self.rounded_alphas, self.n_leaves, self.risks.rounded)
        return list({step.alpha: step for step in steps}.values())

    def exact_steps(self) -> list[Step[Fraction | LogSum]]:
        return [
            Step(to_public(alpha), self.n_leaves[step], to_public(self.risks.exact(step)))
            for step, alpha in enumerate(self.alphas)
        ]

    def at_alpha(self, alpha: Bound) -> int:
        alphas: list[Any] = self.rounded_alphas if isinstance(alpha, float) else self.alphas
        return bisect_left(alphas, True, key=lambda value: value > alpha) - 1

    def last_within(self, risk: Bound) -> int:
        """−1 if there is none."""
        at = self.risks.rounded.__getitem__ if isinstance(risk, float) else self.risks.exact
        return bisect_left(range(len(self.alphas)), True, key=lambda step: at(step) > risk) - 1


def risk_path(grown: Grown) -> Path:
    """The path under R(T): the leaves' losses, with the weights scaled to add up to 1."""
    shares = replace(grown.tallies, weight_unit=int(grown.tallies.raw_weights[0]))
    return weakest_links(grown.structure, shares.losses)


def weakest_links(structure: Structure, risks: Exacts) -> Path:
    """The path of a tree whose nodes would have these risks as leaves."""
    inner, saving = savings(structure, risks)
    head, alpha, saving, extra = _blocks(structure, inner, saving)
    heads = inner[head[inner] == inner]
    rounded = np.array([to_float(value) for value in alpha[heads]], dtype=np.float64)
    order = np.argsort(rounded)
    heads, rounded = heads[order], rounded[order]
    alike = Segments.of_equal(rounded)  # rounding keeps order, so only these need exact sorting
    for start, end in zip(alike.starts[alike.sizes > 1], alike.ends[alike.sizes > 1], strict=True):
        heads[start:end] = sorted(heads[start:end].tolist(), key=alpha.__getitem__)

    alphas = np.concatenate([[risks[0] * 0], alpha[heads]])
    opens = np.concatenate([[True], alphas[1:] != alphas[:-1]]).astype(bool)
    step_of = np.zeros(len(structure), dtype=np.intp)
    step_of[heads] = np.cumsum(opens)[1:] - 1
    step_of, n_steps = step_of[head], int(opens.sum())
    lost = np.bincount(step_of[heads], extra[heads], n_steps).astype(np.intp)
    leaves = np.flatnonzero(structure.is_leaf & (risks != 0))
    return Path(
        alphas[opens].tolist(),
        np.concatenate([[0.0], rounded])[opens].tolist(),
        (len(structure) - len(inner) - np.cumsum(lost)).tolist(),
        RunningSum(
            np.concatenate([risks[leaves], saving[heads]]), step_of[[*leaves, *heads]], n_steps
        ),
        step_of,
    )


def savings(structure: Structure, losses: Exacts) -> tuple[IndexArray, Exacts]:
    """The inner nodes, and by how much each one's split lowers the loss."""
    inner = np.flatnonzero(~structure.is_leaf)
    return inner, losses[inner] - Segments(structure.n_children[inner]).sum(losses[1:])


def _blocks(
    structure: Structure, inner: IndexArray, savings: Exacts
) -> tuple[IndexArray, Exacts, Exacts, IndexArray]:
    """Gather the splits into connected blocks, each of which is pruned in one go.

    From the leaves up, a split starts a block, whose α is its saving per extra leaf. A block
    below with no smaller α would outlast it, which cannot be, so the two merge, the largest α
    first. Returns each node's head, and by head the block's α, saving and extra leaves.
    """
    size = len(structure)
    head, parent = list(range(size)), structure.parent.tolist()
    extra: list[Any] = (structure.n_children - 1).tolist()
    alpha: list[Any] = [None] * size
    saving: list[Any] = [None] * size
    below: dict[int, list[tuple[Any, int]]] = {}  # by head, a heap of the adjoining blocks
    for node, saved in zip(inner[::-1].tolist(), savings[::-1], strict=True):
        heap = below.pop(node, [])
        level = critical_alpha(saved, extra[node])
        while heap and alpha[heap[0][1]] >= level:
            other = heappop(heap)[1]
            head[other], saved, extra[node] = (
                node,
                saved + saving[other],
                extra[node] + extra[other],
            )
            level = critical_alpha(saved, extra[node])
            heap, shorter = sorted((heap, below.pop(other)), key=len, reverse=True)
            for entry in shorter:
                heappush(heap, entry)
        alpha[node], saving[node], below[node] = level, saved, heap
        heappush(below.setdefault(parent[node], []), (-level, node))
    for node in inner.tolist():
        head[node] = head[head[node]]
    return np.array(head), objects(alpha), objects(saving), np.array(extra)
