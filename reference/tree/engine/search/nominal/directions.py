"""Levels that no best Gini split can part, found by branch and bound over directions.

Give each class k a number uₖ, and the problem becomes a regression, whose best split G(u) is a
prefix of the levels in order of their means. A split's Gini gain is the most that it gains in any
such regression, over Q(u) = Σ(uₖ − ū)². So the best Gini gain is the greatest G(u)/Q(u).

A shift or a scale of u changes nothing. So its last entry is 0, and the others lie on a face of a
cube. G is convex, and Q lies above its tangent at the centre of a box. So a box's corners bound
G/Q all over it. Boxes that may hold the best direction are halved until they leave the side of
only a few levels in doubt.
"""

from itertools import product

import numpy as np

from reference.exact.integers import UNIT_ROUNDOFF, FloatArray, IndexArray, Integers, nearest_each
from reference.formulas.impurity import reduced_weight, variance_score
from reference.tree.engine.search.enumeration import numbered
from reference.tree.engine.segments import tiles

MAX_LEVELS, LEAST_SHARE = 2**16, 2.0**-28
"""`error` holds for so many levels, if each has this share of the weight."""
ROUNDINGS = 64
"""A gain in floats is within so many u for each level and class, where all levels weigh 1."""

_HALVINGS = 15
_FEW_BOXES, _MOST_BOXES = 256, 2**14


def error(n_levels: int, n_classes: int) -> float:
    """A bound on the error of G in floats."""
    return ROUNDINGS * (n_levels + n_classes + 4) * UNIT_ROUNDOFF


def inseparable(sums: Integers, floor: float, few: int) -> IndexArray:
    """Each level's part, where every best split that gains at least `floor` keeps the parts whole.

    `sums` is levels × classes, and a gain is that for each unit of weight. It stops at `few` parts.
    """
    size, n_classes = sums.shape
    weights, parts = nearest_each(sums.sum(axis=1), int(sums.sum())), np.arange(size)
    if weights.min() < LEAST_SHARE or size > MAX_LEVELS:
        return parts
    shares = nearest_each(sums[:, :-1], sums.sum(axis=1, keepdims=True)).T
    margin, width = error(size, n_classes), n_classes - 2
    grid, signs = (np.array([*product(steps, repeat=width)]) for steps in ((-1, 0, 1), (-1, 1)))
    corners = np.array([np.flatnonzero((grid * sign >= 0).all(axis=1)) for sign in signs])
    face, centre = np.arange(width + 1), np.eye(width + 1)
    steps = np.array([np.insert(grid, axis, 0, axis=1) for axis in face])
    for half in 0.5 ** np.arange(_HALVINGS):  # half the side of a box
        points = centre[:, None] + half * steps[face]
        norms = (points**2).sum(axis=2) - points.sum(axis=2) ** 2 / n_classes
        gains = _best_gains(points, shares, weights)
        floor = max(floor, ((gains - margin) / norms).max(), 0)
        tangents = norms[:, corners] - width * (half / 2) ** 2
        box, child = (gains[:, corners] + margin >= floor * tangents).any(axis=2).nonzero()
        if len(alive := np.unique(box)) <= _FEW_BOXES:
            least = floor * (norms[alive, len(grid) // 2] - width * half**2) - margin
            parts = _parts(centre[alive] @ shares, weights, least, 2 * half + margin)
        if parts.max() < few or len(box) > _MOST_BOXES:
            break
        face, centre = face[box], points[box[:, None], corners[child]].mean(axis=1)
    return parts


def _best_gains(points: FloatArray, shares: FloatArray, weights: FloatArray) -> FloatArray:
    """G at each point. Neighbouring boxes share points, which are worked out once."""
    listed = points.reshape(-1, len(shares))
    codes = (listed * 2**14).astype(np.int64) @ 2 ** (16 * np.arange(len(shares)))
    _, first, place = np.unique(codes, return_index=True, return_inverse=True)
    gains = [
        _prefix_gains(listed[first[some]] @ shares, weights).max(axis=1)
        for some in tiles(len(first), len(weights))
    ]
    return np.concatenate(gains)[place].reshape(points.shape[:2])


def _prefix_gains(means: FloatArray, weights: FloatArray) -> FloatArray:
    """For each row of the levels' means, the gain of each prefix of the levels in their order."""
    order = means.argsort()[:, :-1]
    centred = (means - (means @ weights)[:, None]) * weights
    left, total = (
        weights.take(order).cumsum(axis=1),
        np.take_along_axis(centred, order, 1).cumsum(axis=1),
    )
    return variance_score(total, reduced_weight(left, 1 - left))


def _parts(means: FloatArray, weights: FloatArray, least: FloatArray, drift: float) -> IndexArray:
    """The parts, from the levels' means at the centre of each box that may hold the best direction.

    At its box's centre a best split still gains `least`. So does a prefix whose weight is within
    one level of its own. Two means draw together by at most `drift` within the box, so the levels
    that are farther than that from the prefix's end are on their own side of it.
    """
    box, end = (_prefix_gains(means, weights) >= least[:, None]).nonzero()
    in_order, each = np.sort(means), np.arange(len(weights))
    low, high = (
        means[box] < in_order[box, end, None] - drift,
        means[box] > in_order[box, end + 1, None] + drift,
    )
    alone = np.where((low | high).all(axis=0), -1, each)
    return numbered(zip(alone.tolist(), map(bytes, np.packbits(low, axis=0).T), strict=True))
