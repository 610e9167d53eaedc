"""The features that each node searches under `max_features`: see `plain.options.cart.search`."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray
from reference.tree.engine.search.choice import best_splits
from reference.tree.engine.search.layer import Layer
from reference.tree.engine.search.ordered.counting import varies
from reference.tree.engine.split_table import SplitTable

States: TypeAlias = NDArray[np.uint32]
"""For each node, the 32 bits that its draws come from. Arithmetic on them wraps round."""

_FOR_CHILDREN, _FOR_FEATURES = np.array([0]), np.array([1])


def root_state(seed: int) -> States:
    return _mix(np.array([seed], dtype=np.uint32))


def child_states(parents: States, branches: IndexArray) -> States:
    return _draw(_draw(parents, _FOR_CHILDREN), branches)


def best_drawn_splits(layer: Layer, states: States, count: int) -> SplitTable:
    """Each node's best split on the first `count` features drawn, or else on the next that has one.

    Usually that is the first one that varies in the node. If not, it is found by bisection.
    """
    n_features = layer.sample.n_features
    keys = _draw(_draw(states, _FOR_FEATURES)[:, None], np.arange(n_features))  # all differ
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


def _draw(states: States, index: IndexArray) -> States:
    return _mix(states + np.uint32(0x9E3779B9) * (index + 1).astype(np.uint32))


def _mix(bits: States) -> States:
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return np.asarray(bits ^ (bits >> 16))
