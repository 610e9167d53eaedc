"""A tree as lists of numbers, and back. This is the way in for `reference.models`.

Lists from a file may hold anything, so `assemble` refuses what no fit could have made.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Annotated, Generic, TypeAlias, TypeVar

import msgspec
import numpy as np

from reference.data.cells import objects
from reference.data.columns import Schema
from reference.errors import InputError
from reference.exact.integers import IndexArray, Integers, Mask, narrowed
from reference.exact.rational import rational, rounded
from reference.tree.classes import Classes
from reference.tree.conditions import Key
from reference.tree.engine.class_weights import ClassWeights
from reference.tree.engine.grown import Grown
from reference.tree.engine.node_sums import NodeSums
from reference.tree.engine.segments import Segments
from reference.tree.engine.split_table import SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure
from reference.tree.engine.targets import Targets
from reference.tree.model import ClassificationTree, RegressionTree, Tree
from reference.tree.problem import InputOptions
from reference.tree.settings import MAX_BRANCHES, Reason, TreeSettings

Columns: TypeAlias = Sequence[list[int]]
"""A table of integers, as a list for each of its columns."""

_MOMENTS = 3
"""Σw, Σwy and Σwy²."""


N = TypeVar("N")
K = TypeVar("K")
NewN = TypeVar("NewN")
NewK = TypeVar("NewK")
_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class FlatSplits(
    msgspec.Struct, Generic[N, K], forbid_unknown_fields=True, rename={"missing_branch": "gaps"}
):
    """An entry for each split, in the order of the nodes, each followed by its surrogates."""

    node: list[_Count]
    feature: list[_Count]
    size: list[_Count]
    """How many entries of `branches` are its own."""
    missing_branch: list[Annotated[int, msgspec.Meta(ge=-1, lt=MAX_BRANCHES)]]
    """The branch for missing values, or −1 if the split has none of its own."""
    agreement: N
    keys: K
    """All the splits' keys, one after another. `SplitTable` says what they mean."""
    branches: list[_Count]


class FlatNodes(msgspec.Struct, Generic[N, K], forbid_unknown_fields=True, omit_defaults=True):
    """A tree's nodes, level by level and from left to right.

    N is a list of integers and K one of keys. They may be long, so a file has them as text.
    """

    reasons: list[Reason | None]
    heaviest: list[_Count]
    splits: FlatSplits[N, K]
    sums: tuple[N, ...]
    """For each leaf, its number of rows, then their moments or each class's weight."""
    diverted: tuple[N, ...] = ()
    """A node, then the same sums of those of its rows that lacked its parent's feature."""
    medians: tuple[N, ...] = ()
    """Under the absolute error, for each node: twice its median, its loss, its split's gain."""
    targets: tuple[N, ...] = ()
    """Under the Poisson deviance, for each positive target in each leaf: leaf, target, weight."""
    complete_features: tuple[_Count, ...] = ()

    def converted(
        self, integers: Callable[[N], NewN], keys: Callable[[K], NewK]
    ) -> "FlatNodes[NewN, NewK]":
        """The same nodes, with their numbers in another form."""
        old = self.splits
        counts = old.node, old.feature, old.size, old.missing_branch
        splits = FlatSplits(*counts, integers(old.agreement), keys(old.keys), old.branches)
        sums, diverted, medians, targets = (
            tuple(map(integers, table))
            for table in (self.sums, self.diverted, self.medians, self.targets)
        )
        tables = sums, diverted, medians, targets
        return FlatNodes(self.reasons, self.heaviest, splits, *tables, self.complete_features)


FlatTree: TypeAlias = FlatNodes[list[int], list[Key]]
Units: TypeAlias = tuple[int, int, Classes | None]
"""What the integer weights are over, what the targets are over, and the classes."""


def flatten(tree: Tree) -> tuple[FlatTree, Units]:
    """What `assemble` needs to make the same tree."""
    structure, sums, diverted = tree.grown.structure, tree.grown.sums, tree.grown.diverted
    splits, leaves = structure.splits, np.flatnonzero(structure.is_leaf)
    has_key = _has_key(splits.entries, splits.feature, tree.schema)
    keys = np.where(splits.exact_key == None, splits.key, splits.exact_key)[has_key]  # noqa: E711
    per_split = splits.node, splits.feature, splits.size, splits.missing_branch, splits.agreement
    some = np.flatnonzero(diverted.n_rows)
    targets = []
    if sums.targets is not None:
        targets = [(leaf, *pair) for leaf in leaves.tolist() for pair in sums.targets.of(leaf)]
    flat: FlatTree = FlatNodes(
        [None if reason == INNER else REASONS[reason] for reason in structure.reason.tolist()],
        structure.heaviest.tolist(),
        FlatSplits(*(part.tolist() for part in (*per_split, keys, splits.branch))),
        (*_columns(sums.take(leaves)),),
        (some.tolist(), *_columns(diverted.take(some))) if len(some) else (),
        () if sums.medians is None else tuple(sums.medians.T.tolist()),
        tuple(map(list, zip(*targets, strict=True))),
        tuple(sorted(tree.complete_features)),
    )
    return flat, (sums.weight_unit, sums.target_unit, sums.classes)


def assemble(
    flat: FlatTree, units: Units, schema: Schema, settings: TreeSettings, inputs: InputOptions
) -> RegressionTree | ClassificationTree:
    """The tree that the lists describe."""
    _require(
        ((classes := units[2]) is not None) == settings.rule.classifies, "the criterion is wrong"
    )
    structure = _structure(flat, _split_table(flat.splits, schema), settings)
    width = 1 + (len(classes.labels) if classes else _MOMENTS)
    leaves = np.flatnonzero(structure.is_leaf)
    given = _table(flat.diverted, 1 + width) if flat.diverted else np.zeros((0, 1 + width), object)
    _require(all(0 < node < len(structure) for node in given[:, 0]), "a node does not exist")
    sums = _sums(
        units, len(structure), leaves, _table(flat.sums, width, len(leaves))
    ).summed_upward(structure)
    grown = Grown(
        structure, sums, _sums(units, len(structure), given[:, 0].astype(np.intp), given[:, 1:])
    )
    _check_sums(grown)
    if settings.criterion == "absolute_error":
        grown = replace(grown, sums=replace(sums, medians=_medians(flat.medians, structure)))
    if settings.criterion == "poisson":
        grown = replace(grown, sums=replace(sums, targets=_targets(flat.targets, grown)))
    kind = ClassificationTree if classes else RegressionTree
    return kind(schema, settings, grown, inputs, frozenset(flat.complete_features))


def _columns(sums: NodeSums) -> list[list[int]]:
    if sums.classes is None or sums.counts is None:
        return [*sums.table.T.tolist()]
    return [sums.n_rows.tolist(), *sums.counts.dense(len(sums.classes.labels)).T.tolist()]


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


def _split_table(flat: FlatSplits[list[int], list[Key]], schema: Schema) -> SplitTable:
    lengths = {*map(len, (flat.node, flat.feature, flat.size, flat.missing_branch, flat.agreement))}
    _require(len(lengths) == 1, "the lists of splits differ in length")
    _require(sum(flat.size) == len(flat.branches) and all(flat.size), "a split has no branches")
    _require(max(flat.feature, default=-1) < len(schema.features), "a feature does not exist")
    node, feature, size, side, branch = (
        np.array(part, dtype=np.intp)
        for part in (flat.node, flat.feature, flat.size, flat.missing_branch, flat.branches)
    )
    entries = Segments(size)
    has_key = _has_key(entries, feature, schema)
    _require(has_key.sum() == len(flat.keys), "a split has the wrong number of keys")
    key, exact = np.full(len(branch), np.inf), np.full(len(branch), None)
    key[has_key] = [one if isinstance(one, float) else rounded(one) for one in flat.keys]
    exact[has_key] = objects([None if isinstance(one, float) else one for one in flat.keys])

    kinds = np.array([one.kind for one in schema.features], dtype=str)[entries.spread(feature)]
    n_levels = np.array([len(one.levels) for one in schema.features])[entries.spread(feature)]
    is_level = has_key & (kinds != "quantitative")
    _require(all(own is None or own.q <= 2 for own in exact[is_level]), "a level does not exist")
    _require(((key >= 0) & (key <= n_levels - 1))[is_level].all(), "a level does not exist")
    _require(not (key[kinds == "nominal"] % 1).any(), "a level does not exist")
    follows = has_key[1:] & (entries.owner[1:] == entries.owner[:-1])
    for at in np.flatnonzero(follows & (key[1:] <= key[:-1])):  # exact keys may round alike
        low, high = (rational(key[i]) if exact[i] is None else exact[i] for i in (at, at + 1))
        _require(low < high, "a split's keys do not rise")
    pairs = np.column_stack([entries.owner, branch])[kinds != "nominal"]
    distinct = np.unique(pairs[:, 0] * MAX_BRANCHES + pairs[:, 1].clip(max=MAX_BRANCHES - 1))
    _require(len(distinct) == len(pairs), "a split by thresholds repeats a branch")
    return SplitTable(
        node, feature, size, narrowed(objects(flat.agreement)), key, exact, branch, side
    )


def _has_key(entries: Segments, feature: IndexArray, schema: Schema) -> Mask:
    """Which entries have a key: all but the last of each split by thresholds."""
    nominal = np.array([one.kind == "nominal" for one in schema.features], dtype=bool)
    has_key = np.ones(int(entries.sizes.sum()), dtype=bool)
    has_key[entries.ends - 1] = nominal[feature]
    return has_key


def _structure(flat: FlatTree, splits: SplitTable, settings: TreeSettings) -> Structure:
    codes = {reason: code for code, reason in enumerate(REASONS)}
    reason = np.array([codes[one] if one else INNER for one in flat.reasons], dtype=np.intp)
    heaviest = np.array(flat.heaviest, dtype=np.intp)
    _require(0 < len(reason) == len(heaviest), "the lists of nodes differ in length")
    is_first = np.diff(splits.node, prepend=-1) != 0
    inner = np.flatnonzero(reason == INNER)
    _require(np.array_equal(splits.node[is_first], inner), "the splits are not those of the nodes")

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
    _require(shaped, "a node has the wrong branches")
    used = np.zeros((len(splits), settings.branches), dtype=bool)
    used[splits.entries.owner, splits.branch] = used[sided, splits.missing_branch[sided]] = True
    _require((used.sum(axis=1) > highest)[is_first].all(), "a split leaves out a branch")
    unread = np.cumsum(n_children) - np.arange(len(reason))  # nodes that are named but yet to come
    _require(unread[:-1].all() and not unread[-1], "the nodes do not form a tree")
    return Structure(n_children, heaviest, reason, splits)


def _check_sums(grown: Grown) -> None:
    """The sums must be those of some rows, or pruning would divide by zero."""
    structure, splits = grown.structure, grown.structure.splits
    changed = np.flatnonzero((grown.diverted.table != 0).any(axis=1))
    for sums in (grown.sums.take(np.flatnonzero(structure.is_leaf)), grown.direct.take(changed)):
        table = sums.table
        possible = (
            sums.counts.weight >= 0
            if sums.counts
            else table[:, 1] * table[:, 3] >= table[:, 2] ** 2
        )
        filled = (sums.n_rows > 0) & (sums.n_rows <= 2**53) & (sums.raw_weights > 0)
        _require(possible.all() and filled.all(), "no rows could have a node's sums")
    direct = grown.direct.raw_weights.tolist()
    for index in np.flatnonzero(np.diff(splits.node, prepend=-1) == 0):  # each surrogate
        sent = [direct[child] for child in structure.children(splits.node[index])]
        beats_majority = max(sent) < splits.agreement[index] <= sum(sent)
        _require(beats_majority, "a surrogate's agreement is impossible")


def _medians(columns: Columns, structure: Structure) -> Integers:
    table = _table(columns, 3, len(structure))
    below = np.zeros(len(table), dtype=object)
    np.add.at(below, structure.parent[1:], table[1:, 1])
    _require((table[:, 1] >= below).all() and (table[:, 2] >= 0).all(), "a loss is impossible")
    return table


def _targets(columns: Columns, grown: Grown) -> Targets:
    structure, sums = grown.structure, grown.sums.table
    leaf, y, weight = _table(columns, 3).T
    _require({*leaf} == {*np.flatnonzero(structure.is_leaf).tolist()}, "a leaf has no targets")
    leaf, found = leaf.astype(np.intp), np.zeros((len(structure), 2), dtype=object)
    np.add.at(found, leaf, np.column_stack([weight, weight * y]))
    agree = (found[:, 0] <= sums[:, 1]) & (found[:, 1] == sums[:, 2])
    positive = min(y) > 0 and min(weight) > 0 and (grown.direct.table[:, 2] > 0).all()
    _require(positive and agree[leaf].all(), "a leaf's targets do not have its sums")
    order, start, stop = structure.stretches(leaf)
    return Targets(y[order], weight[order], start, stop)


def _table(columns: Columns, width: int, height: int | None = None) -> Integers:
    heights = {*map(len, columns)}
    fits = len(columns) == width and len(heights) == 1 and 0 not in heights
    _require(fits and height in (None, *heights), "a table of sums has the wrong shape")
    return np.column_stack([*map(objects, columns)])


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise InputError(otherwise)
