"""The best split of a large node, from the library's fast search.

The engine grows the whole subtree of a node at once, and each of its splits is remembered by the
rows that it divides. A right tree meets the same sets of rows, until it takes another of two tied
splits. Only then is a subtree grown again.
"""

import math

import msgspec
import numpy as np

from reference.oracle.adapter import fitted_tree, protocol_nodes
from reference.oracle.judges.tree.regions import Division, Region
from reference.oracle.judges.tree.routing import walk
from reference.oracle.protocol import SubmittedNode

MOST_DEPTH = 32
"""A subtree is grown no deeper at a time, since a tie above may leave the rest of it unused."""


def optimal(region: Region) -> Division:
    """The node that the engine makes of these rows. They must not be barred from a split."""
    known = region.training.optimal
    if region.key not in known:
        depth = min(MOST_DEPTH, (region.training.params.max_depth or math.inf) - region.depth)
        visits = walk(_grown(region, int(depth)), region.training, region)
        known |= {v.region.key: v for v in visits if v.region.depth < region.depth + depth}
    return known[region.key]


def _grown(region: Region, depth: int) -> list[SubmittedNode]:
    training, weights = region.training, region.weights
    params, X = training.params, training.X[region.indices]
    if params.priors or params.costs:  # Under these, a class's rows only weigh more or less.
        factors = np.array(training.problem.splitting_factors)[training.classes[region.indices]]
        weights = factors * training.moments[0, region.indices]
    tree = fitted_tree(
        training.request.model,
        X,
        region.y,
        criterion=params.criterion,
        weights=weights,
        max_depth=depth,
        min_samples_split=params.min_samples_split,
        min_samples_leaf=params.min_samples_leaf,
        branches=params.branches,
        nominal=params.nominal,
    )
    return msgspec.convert(protocol_nodes(tree, X), list[SubmittedNode])
