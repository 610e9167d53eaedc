"""The judge of pruning, against the submitted tree's own weakest links."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from typing import cast

import numpy as np
from flint import arb, fmpq

from reference.exact.integers import IndexArray
from reference.exact.rational import rational
from reference.oracle.judges.tree.leaves import judge_query
from reference.oracle.judges.tree.regions import Region, measured
from reference.oracle.judges.tree.routing import Visit
from reference.oracle.protocol import Reply
from reference.oracle.verdicts import EXACT, Bounds, Judgement, worst
from reference.plain.options.tree_problem import Exact
from reference.tree.any_tree import pruning_path
from reference.tree.pruning import Path


def bounds(root: Region) -> Bounds:
    """On an α, which is a difference of risks for each unit of weight."""
    return Bounds(*(bound / measured(root.sums.weight) for bound in root.gain_bounds))


def judge(
    visits: list[Visit], reply: Reply, loss: Callable[[Region], Exact] = lambda leaf: leaf.risk
) -> Judgement:
    """The verdict on a path's `alphas`, or on the predictions of the subtree at one α."""
    visits = sorted(visits, key=lambda visit: visit.region.depth)  # as the engine keeps nodes
    root, counts = visits[0].region, np.array([visit.count for visit in visits])
    risks = [rational(cast("Fraction", loss(visit.region)) / root.sums.weight) for visit in visits]
    path = pruning_path(counts, risks)
    if root.training.request.model.startswith("pruned"):
        return _at_alpha(visits, reply, counts, path)
    return _path(root, reply.alphas or [], path)


def _path(root: Region, alphas: list[float], path: Path) -> Judgement:
    """Floats may part equal αs or merge close ones, so each need only have a near counterpart."""
    if alphas == (expected := [*path.rounded_alphas]):
        return EXACT
    found, right = [0.0, *alphas], np.array(expected)
    with np.errstate(over="ignore"):
        distances = abs(right[:, None] - found)
    misses = [(arb(d), f"lacks {a!r}") for a, d in zip(expected, distances.min(1), strict=True)]
    misses += [(arb(d), f"has {a!r}") for a, d in zip(found, distances.min(0), strict=True)]
    misses += [((arb(a) - b).mid(), f"falls to {b!r}") for a, b in pairwise(found)]
    error, fault = max(misses, key=lambda pair: pair[0])
    claim = f"expected the alphas {expected}, got {alphas}, which {fault}:"
    return bounds(root).judge("pruning path", claim, error)


def _at_alpha(visits: list[Visit], reply: Reply, counts: IndexArray, path: Path) -> Judgement:
    """Where floats cannot tell α from a breakpoint, the subtree on either side of it is right.

    They can for a few small whole numbers, where every node has a power of two of rows.
    """
    root = visits[0].region
    alpha = rational(root.training.params.alpha)
    whole = (root.weights == 1).all() and (root.y % 1 == 0).all() and abs(root.y).max() < 64
    exact = whole and all(len(visit.region).bit_count() == 1 for visit in visits)
    doubt = fmpq() if exact else bounds(root).stable.mid().fmpq()

    def judged(step: int) -> Judgement:
        is_split = np.append((counts > 0) & (path.step_of > step), True)  # and the root's parent
        leaves = np.flatnonzero(
            is_split[np.append(-1, np.arange(len(counts)).repeat(counts))] & ~is_split[:-1]
        )
        ends = ((visits[leaf].region, q) for leaf in leaves for q in visits[leaf].queries)
        found = worst(judge_query(region, reply, query) for region, query in ends)
        if not found.faulty:
            return found
        message = (
            f"at α = {root.training.params.alpha!r} the best subtree has {len(leaves)} leaves;"
        )
        return replace(found, kind="pruning", message=f"{message} in one, {found.message}")

    near = {path.at_alpha(max(alpha + shift, fmpq())) for shift in (0, -doubt, doubt)}
    return min(map(judged, near), key=lambda judgement: judgement.severity)
