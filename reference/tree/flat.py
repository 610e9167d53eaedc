"""A tree's nodes in a model file: flat lists, so that depth is no nesting and size no burden.

Lists from a file may hold anything, so `restore_nodes` refuses what no fit could have made.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, TypeAlias

import msgspec
import numpy as np

from reference.data.cells import Cells, objects
from reference.data.columns import Schema
from reference.data.stored import (
    MAX_NUMBER,
    SHORT,
    Count,
    Record,
    integer,
    integer_text,
    ratio,
    require,
)
from reference.errors import InputError
from reference.exact.integers import IndexArray, Integers, narrowed
from reference.exact.logarithms import to_float
from reference.tree.classes import Classes
from reference.tree.conditions import Key, exact_key
from reference.tree.engine.class_weights import ClassWeights
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import NodeSums
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure
from reference.tree.engine.targets import Targets
from reference.tree.model import Tree
from reference.tree.nodes import agreements, listed_keys
from reference.tree.settings import MAX_BRANCHES, Reason, TreeSettings

_MOMENTS = 3
"""Σw, Σwy and Σwy²."""

_Column: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A[-0-9 ]*\Z")]
"""Integers with a space between them. One string reads far faster than one for each."""

Units: TypeAlias = tuple[int, int, Classes | None]
"""What the integer weights are over, what the targets are over, and the classes."""


class StoredSplits(Record, rename={"missing_branch": "gaps"}):
    """An entry for each split, in the order of the nodes, each followed by its surrogates."""

    node: list[Count]
    feature: list[Count]
    size: list[Count]
    """How many entries of `branches` are its own."""
    missing_branch: list[Annotated[int, msgspec.Meta(ge=-1, lt=MAX_BRANCHES)]]
    """The branch for missing values, or −1 if the split has none of its own."""
    agreement: _Column
    keys: Annotated[str, msgspec.Meta(pattern=r"\A[-+0-9./e ]*\Z")]
    """All the splits' keys, one after another: ratios, and floats with a point or an exponent."""
    branches: list[Count]


class StoredNodes(Record):
    """A tree's nodes, level by level and from left to right. A table is a tuple of columns."""

    reasons: list[Reason | None]
    heaviest: list[Count]
    splits: StoredSplits
    sums: tuple[_Column, ...]
    """For each leaf, its number of rows, then their moments or each class's weight."""
    diverted: tuple[_Column, ...] = ()
    """A node, then the same sums of those of its rows that lacked its parent's feature."""
    medians: tuple[_Column, ...] = ()
    """Under the absolute error, for each node: twice its median, its loss, its split's gain."""
    targets: tuple[_Column, ...] = ()
    """Under the Poisson deviance, for each positive target in each leaf: leaf, target, weight."""
    complete_features: tuple[Count, ...] = ()


def store_nodes(tree: Tree) -> StoredNodes:
    """What `restore_nodes` needs to make the same nodes."""
    structure, sums, diverted = tree.grown.structure, tree.grown.sums, tree.grown.diverted
    splits, leaves = structure.splits, np.flatnonzero(structure.is_leaf)
    keys = (key for key in listed_keys(structure) if key != math.inf)  # thresholds end in ∞
    some = np.flatnonzero(diverted.n_rows)
    targets = []
    if sums.targets is not None:
        targets = [(leaf, *pair) for leaf in leaves.tolist() for pair in sums.targets.of(leaf)]
    return StoredNodes(
        [None if reason == INNER else REASONS[reason] for reason in structure.reason.tolist()],
        structure.heaviest.tolist(),
        StoredSplits(
            splits.node.tolist(),
            splits.feature.tolist(),
            splits.size.tolist(),
            splits.missing_branch.tolist(),
            _joined(splits.agreement.tolist()),
            " ".join(map(str, keys)),
            splits.branch.tolist(),
        ),
        _columns(sums.take(leaves)),
        (_joined(some.tolist()), *_columns(diverted.take(some))) if len(some) else (),
        () if sums.medians is None else tuple(map(_joined, sums.medians.T.tolist())),
        tuple(map(_joined, zip(*targets, strict=True))),
        tuple(sorted(tree.complete_features)),
    )


def restore_nodes(flat: StoredNodes, units: Units, schema: Schema, settings: TreeSettings) -> Grown:
    """The nodes that the lists describe."""
    structure = _structure(flat, _split_table(flat.splits, schema), settings)
    width = 1 + (len(units[2].labels) if units[2] else _MOMENTS)
    n_nodes, leaves = len(structure), np.flatnonzero(structure.is_leaf)
    given = _table(flat.diverted, 1 + width) if flat.diverted else np.zeros((0, 1 + width), object)
    require(all(0 < node < n_nodes for node in given[:, 0]), "a node does not exist")
    diverted = _sums(units, n_nodes, given[:, 0].astype(np.intp), given[:, 1:])
    sums = _sums(units, n_nodes, leaves, _table(flat.sums, width, len(leaves)))
    grown = Grown(structure, sums.summed_upward(structure), diverted)
    _check_sums(grown)
    medians = _medians(flat.medians, structure) if settings.criterion == "absolute_error" else None
    targets = _targets(flat.targets, grown) if settings.criterion == "poisson" else None
    return replace(grown, sums=replace(grown.sums, medians=medians, targets=targets))


def _columns(sums: NodeSums) -> tuple[str, ...]:
    table = sums.table
    if sums.classes and sums.counts:
        table = np.column_stack([sums.n_rows, sums.counts.dense(len(sums.classes.labels))])
    return tuple(map(_joined, table.T.tolist()))


def _sums(units: Units, n_nodes: int, nodes: IndexArray, given: Integers) -> NodeSums:
    """The sums of all nodes, of which only these have any."""
    counts = None
    if units[2]:
        given = narrowed(given, given.size * MAX_BRANCHES)
        row, label = given[:, 1:].nonzero()
        counts = ClassWeights.added(nodes[row], label, given[row, 1 + label], n_nodes)
        given = np.column_stack([given[:, 0], given[:, 1:].sum(axis=1)])
    np.add.at(table := np.zeros((n_nodes, given.shape[1]), dtype=given.dtype), nodes, given)
    return NodeSums(table, *units, counts)


def _split_table(flat: StoredSplits, schema: Schema) -> SplitTable:
    agreement, keys = narrowed(_numbers(flat.agreement, integer)), _numbers(flat.keys, _key)
    lengths = {len(agreement), *map(len, (flat.node, flat.feature, flat.size, flat.missing_branch))}
    require(len(lengths) == 1, "the lists of splits differ in length")
    require(sum(flat.size) == len(flat.branches) and all(flat.size), "a split has no branches")
    require(max(flat.feature, default=-1) < len(schema.features), "a feature does not exist")
    node, feature, size, side, branch = (
        np.array(part, dtype=np.intp)
        for part in (flat.node, flat.feature, flat.size, flat.missing_branch, flat.branches)
    )
    entries = Segments(size)
    kinds = np.array([one.kind for one in schema.features], dtype=str)[entries.spread(feature)]
    has_key = (kinds == "nominal") | (entries.offset < entries.spread(size) - 1)
    require(has_key.sum() == len(keys), "a split has the wrong number of keys")
    key, exact = np.full(len(branch), np.inf), np.full(len(branch), None)
    key[has_key] = [*map(to_float, keys)]
    exact[has_key] = objects([None if isinstance(one, float) else one for one in keys])

    n_levels = np.array([len(one.levels) for one in schema.features])[entries.spread(feature)]
    is_level = has_key & (kinds != "quantitative")
    require(all(own is None or own.q <= 2 for own in exact[is_level]), "a level does not exist")
    require(((key >= 0) & (key <= n_levels - 1))[is_level].all(), "a level does not exist")
    require(not (key[kinds == "nominal"] % 1).any(), "a level does not exist")
    follows = has_key[1:] & (entries.owner[1:] == entries.owner[:-1])
    for at in np.flatnonzero(follows & (key[1:] <= key[:-1])):  # exact keys may round alike
        low, high = (exact_key(key[i] if exact[i] is None else exact[i]) for i in (at, at + 1))
        require(low < high, "a split's keys do not rise")
    pairs = np.column_stack([entries.owner, branch])[kinds != "nominal"]
    distinct = np.unique(pairs[:, 0] * MAX_BRANCHES + pairs[:, 1].clip(max=MAX_BRANCHES - 1))
    require(len(distinct) == len(pairs), "a split by thresholds repeats a branch")
    return SplitTable(node, feature, size, agreement, key, exact, branch, side)


def _structure(flat: StoredNodes, splits: SplitTable, settings: TreeSettings) -> Structure:
    codes = {reason: code for code, reason in enumerate(REASONS)}
    reason = np.array([codes[one] if one else INNER for one in flat.reasons], dtype=np.intp)
    heaviest = np.array(flat.heaviest, dtype=np.intp)
    require(0 < len(reason) == len(heaviest), "the lists of nodes differ in length")
    is_first = np.diff(splits.node, prepend=-1) != 0
    inner = np.flatnonzero(reason == INNER)
    require(np.array_equal(splits.node[is_first], inner), "the splits are not those of the nodes")

    highest = (
        np.maximum(splits.entries.max(splits.branch), splits.missing_branch)
        if len(splits)
        else inner
    )
    n_children = np.zeros(len(reason), dtype=np.intp)
    n_children[inner] = highest[is_first] + 1
    sided = splits.missing_branch >= 0
    shaped = (
        ((n_children[inner] >= 2) & (n_children[inner] <= settings.branches)).all()
        and (highest < n_children[splits.node]).all()
        and (heaviest < np.maximum(n_children, 1)).all()
        and (settings.best_side or not sided.any())
        and (not settings.best_side or is_first.all())
        and (sided | ~is_first | (splits.size > 1)).all()
    )
    require(shaped, "a node has the wrong branches")
    used = np.zeros((len(splits), settings.branches), dtype=bool)
    used[splits.entries.owner, splits.branch] = used[sided, splits.missing_branch[sided]] = True
    require((used.sum(axis=1) > highest)[is_first].all(), "a split leaves out a branch")
    unread = np.cumsum(n_children) - np.arange(len(reason))  # nodes that are named but yet to come
    require(unread[:-1].all() and not unread[-1], "the nodes do not form a tree")
    return Structure(n_children, heaviest, reason, splits)


def _check_sums(grown: Grown) -> None:
    """The sums must be those of some rows, or pruning would divide by zero."""
    structure = grown.structure
    changed = np.flatnonzero((grown.diverted.table != 0).any(axis=1))
    for sums in (grown.sums.take(np.flatnonzero(structure.is_leaf)), grown.direct.take(changed)):
        table = sums.table
        possible = (
            sums.counts.weight >= 0
            if sums.counts
            else table[:, 1] * table[:, 3] >= table[:, 2] ** 2
        )
        filled = (sums.n_rows > 0) & (sums.n_rows <= 2**53) & (sums.raw_weights > 0)
        require(possible.all() and filled.all(), "no rows could have a node's sums")
    for node in np.flatnonzero(
        np.diff(structure.first_split) > 1
    ).tolist():  # those with surrogates
        beat_majority = all(0 < adjusted <= 1 for _, adjusted in agreements(grown, node))
        require(beat_majority, "a surrogate's agreement is impossible")


def _medians(columns: Sequence[str], structure: Structure) -> Integers:
    table = _table(columns, 3, len(structure))
    below = np.zeros(len(table), dtype=object)
    np.add.at(below, structure.parent[1:], table[1:, 1])
    require((table[:, 1] >= below).all() and (table[:, 2] >= 0).all(), "a loss is impossible")
    return table


def _targets(columns: Sequence[str], grown: Grown) -> Targets:
    structure, sums = grown.structure, grown.sums.table
    leaf, y, weight = _table(columns, 3).T
    require({*leaf} == {*np.flatnonzero(structure.is_leaf).tolist()}, "a leaf has no targets")
    leaf, found = leaf.astype(np.intp), np.zeros((len(structure), 2), dtype=object)
    np.add.at(found, leaf, np.column_stack([weight, weight * y]))
    agree = (found[:, 0] <= sums[:, 1]) & (found[:, 1] == sums[:, 2])
    positive = min(y) > 0 and min(weight) > 0 and (grown.direct.table[:, 2] > 0).all()
    require(positive and agree[leaf].all(), "a leaf's targets do not have its sums")
    order, start, stop = structure.stretches(leaf)
    return Targets(y[order], weight[order], start, stop)


def _table(texts: Sequence[str], width: int, height: int | None = None) -> Integers:
    columns = [_numbers(text, integer) for text in texts]
    heights = {*map(len, columns)}
    fits = len(columns) == width and len(heights) == 1 and 0 not in heights
    require(fits and height in (None, *heights), "a table of sums has the wrong shape")
    return np.column_stack(columns)


def _joined(integers: Sequence[int]) -> str:
    is_short = max(map(abs, integers), default=0) < 10**SHORT
    return " ".join(map(str if is_short else integer_text, integers))


def _numbers(text: str, read: Callable[[str], object]) -> Cells:
    with suppress(ValueError, TypeError, ZeroDivisionError):
        if max(map(len, words := text.split()), default=0) <= MAX_NUMBER:
            return objects([*map(read, words)])
    raise InputError("a list holds something that is no number, or too long a one")


def _key(word: str) -> Key:
    if "." not in word and "e" not in word:
        return ratio(word)
    require(math.isfinite(near := float(word)), "a key is not finite")
    return near
