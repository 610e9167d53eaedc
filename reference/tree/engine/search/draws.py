"""The features that each node searches under `max_features`: see `plain.options.cart.search`."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray
from reference.plain.options.cart import draw, mix
from reference.tree.engine.search.choice import best_splits
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.counting import varies
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable

States: TypeAlias = NDArray[np.uint64]
"""For each node, the 32 bits that its draws come from."""


def root_states(seed: int, n_trees: int) -> States:
    return np.full(n_trees, mix(seed), dtype=np.uint64)


def child_states(states: States, n_children: IndexArray) -> States:
    """The states of the next layer, from left to right."""
    children = Segments(n_children)
    return np.asarray(draw(children.spread(draw(states, 0)), children.offset.astype(np.uint64)))


def drawn_splits(layer: Layer, states: States) -> SplitTable:
    """Each node's best split on the first few features drawn, or else on the next that has one.

    Usually that is the first one that varies in the node. If not, it is found by bisection.
    """
    n_features, count = layer.sample.n_features, layer.sample.settings.max_features or 1
    keys = draw(draw(states, 1)[:, None], np.arange(n_features, dtype=np.uint64))  # all differ
    is_drawn = keys <= np.partition(keys, count - 1)[:, count - 1, None]
    if len(first := best_splits(replace(layer, drawn=is_drawn.T))) == len(states):
        return first
    unsplit = np.delete(np.arange(len(states)), first.node)
    layer, place, found = layer.take(unsplit), keys[unsplit].argsort().argsort().T, [first]
    # The first `n_failed` features have no split, and the one in place `successful`, if any, has.
    n_failed = place.min(axis=0, where=varies(layer) & (place >= count), initial=n_features)
    successful, limit = np.full_like(n_failed, n_features), n_failed + 1
    while len(waiting := np.flatnonzero(n_failed < successful)):
        drawn = (n_failed <= place) & (place < limit)
        splits = best_splits(replace(layer.take(waiting), drawn=drawn[:, waiting]))
        node, failed = waiting[splits.node], np.delete(waiting, splits.node)
        found.append(replace(splits, node=unsplit[node]))
        n_failed[failed], successful[node] = limit[failed], place[splits.feature, node]
        limit = np.where(successful < n_features, (n_failed + successful + 1) // 2, n_features)
    every = SplitTable.joined(found[::-1])
    return every.take(np.unique(every.node, return_index=True)[1])  # each node's last find
