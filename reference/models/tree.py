"""A tree as a flat list of nodes, so that its depth is no nesting in the file."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated, TypeAlias

import msgspec
import numpy as np
from flint import fmpq

from reference.data.cells import objects
from reference.data.columns import Schema
from reference.exact.integers import Integers, narrowed
from reference.exact.rational import fraction
from reference.models.values import (
    Count,
    Integer,
    Positive,
    Ratio,
    Record,
    StoredFeature,
    StoredLabel,
    integer,
    integer_text,
    ratio,
    require,
    restore_labels,
    restore_schema,
    store_features,
    store_labels,
)
from reference.tree import ClassificationTree, RegressionTree, Tree
from reference.tree.classes import MAX_CLASSES, Classes, checked_classes
from reference.tree.criteria import CriterionName
from reference.tree.engine.growth import Grown
from reference.tree.engine.node_sums import NodeSums
from reference.tree.engine.split_table import SplitTable
from reference.tree.engine.structure import INNER, REASONS, Structure
from reference.tree.settings import MAX_BRANCHES, Reason, Settings
from reference.tree.splits import Split

_MOMENTS = 3
"""Σw, Σwy and Σwy²."""

_FloatText: TypeAlias = Annotated[
    str, msgspec.Meta(pattern=r"\A(-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?|inf)\Z")
]


class StoredSplit(Record):
    feature: Count
    keys: list[Ratio]
    branches: tuple[Count, ...]
    agreement: Integer = "0"


class StoredNode(Record):
    sums: list[Integer]
    """The count of rows, then their moments or each class's weight."""
    diverted: list[Integer] | None = None
    """The same, of the rows that lacked the feature of the parent's split."""
    splits: tuple[StoredSplit, ...] = ()
    """The node's split, then its surrogates."""
    heaviest: Count = 0
    leaf: Reason | None = None


class StoredClasses(Record):
    labels: tuple[StoredLabel, ...]
    factors: list[Ratio]
    costs: list[list[Ratio]] | None


class StoredSettings(Record):
    criterion: CriterionName
    max_depth: int | None
    min_samples_split: int
    min_samples_leaf: int
    branches: int
    surrogates: bool
    allowed: Ratio | None = None
    allowed_float: _FloatText | None = None
    """In place of `allowed`, if that was given as a float."""
    min_weight_share: _FloatText | None = None


class StoredTree(Record, tag="tree"):
    features: list[StoredFeature]
    named: bool
    settings: StoredSettings
    classes: StoredClasses | None
    weight_unit: Positive
    target_unit: Positive
    nodes: list[StoredNode]
    """Level by level, from left to right."""
    missing: tuple[str, ...] = ()
    units: dict[str, str] = msgspec.field(default_factory=dict)


def store_tree(tree: Tree) -> StoredTree:
    structure, sums = tree.grown.structure, tree.grown.sums
    splits, features = structure.splits, tree.schema.features

    def split(index: int) -> StoredSplit:
        found = splits.split(index, features[splits.feature[index]].kind == "nominal")
        agreement = integer_text(int(splits.agreement[index]))
        return StoredSplit(found.feature, [*map(str, found.keys)], found.branches, agreement)

    nodes = [
        StoredNode(
            [*map(integer_text, sums)],
            [*map(integer_text, diverted)] if any(diverted) else None,
            tuple(map(split, range(*ends))),
            heaviest,
            None if reason == INNER else REASONS[reason],
        )
        for sums, diverted, ends, heaviest, reason in zip(
            sums.table.tolist(),
            tree.grown.diverted.table.tolist(),
            pairwise(structure.first_split.tolist()),
            structure.heaviest.tolist(),
            structure.reason.tolist(),
            strict=True,
        )
    ]
    return StoredTree(
        store_features(tree.schema),
        tree.schema.named,
        _store_settings(tree.settings),
        None if sums.classes is None else _store_classes(sums.classes),
        integer_text(sums.weight_unit),
        integer_text(sums.target_unit),
        nodes,
    )


def restore_tree(stored: StoredTree) -> RegressionTree | ClassificationTree:
    schema, settings = restore_schema(stored.features, stored.named), _settings(stored.settings)
    classes = None if stored.classes is None else _classes(stored.classes)
    require((classes is None) == (not settings.rule.classifies), "the criterion is wrong")
    sums, diverted = (
        NodeSums(
            _table(rows, classes), integer(stored.weight_unit), integer(stored.target_unit), classes
        )
        for rows in ([n.sums for n in stored.nodes], [n.diverted for n in stored.nodes])
    )
    grown = Grown(_structure(stored.nodes, schema, settings), sums, diverted)
    _check_sums(grown)
    return (ClassificationTree if classes else RegressionTree)(schema, settings, grown)


def _store_settings(s: Settings) -> StoredSettings:
    return StoredSettings(
        *(s.rule.name, s.max_depth, s.min_samples_split, s.min_samples_leaf, s.branches),
        surrogates=bool(s.surrogates),
        allowed=str(s.allowed) if isinstance(s.allowed, fmpq) else None,
        allowed_float=repr(s.allowed) if isinstance(s.allowed, float) else None,
        min_weight_share=repr(s.min_weight_share) if s.min_weight_share else None,
    )


def _settings(s: StoredSettings) -> Settings:
    exact = None if s.allowed is None else ratio(s.allowed)
    return Settings(
        *(s.criterion, s.max_depth, s.min_samples_split, s.min_samples_leaf, s.branches),
        allowed=exact if s.allowed_float is None else float(s.allowed_float),
        surrogates=s.surrogates,
        min_weight_share=float(s.min_weight_share or 0),
    )


def _store_classes(classes: Classes) -> StoredClasses:
    costs = None if classes.costs is None else [[*map(str, row)] for row in classes.costs]
    return StoredClasses(store_labels(classes.labels), [*map(str, classes.factors)], costs)


def _classes(stored: StoredClasses) -> Classes:
    labels, factors = restore_labels(stored.labels), tuple(map(ratio, stored.factors))
    require(0 < len(labels) == len(factors) <= MAX_CLASSES, "the classes do not go together")
    require(min(factors) > 0, "a prior is not positive")
    costs = (
        None if stored.costs is None else [[fraction(ratio(c)) for c in r] for r in stored.costs]
    )
    return replace(checked_classes(labels, labels, (), None, costs), factors=factors)


def _table(rows: list[list[str] | None] | list[list[str]], classes: Classes | None) -> Integers:
    width = 1 + (len(classes.labels) if classes else _MOMENTS)
    require(rows and all(r is None or len(r) == width for r in rows), "a node's sums are wrong")
    table = np.zeros((len(rows), width), dtype=object)
    for index, row in enumerate(rows):
        if row is not None:
            table[index] = [*map(integer, row)]
    return narrowed(table, width * MAX_BRANCHES) if classes else table


def _structure(nodes: list[StoredNode], schema: Schema, settings: Settings) -> Structure:
    n_children = [len({*node.splits[0].branches}) if node.splits else 0 for node in nodes]
    unread = np.cumsum(n_children) - np.arange(len(nodes))  # nodes that are named but yet to come
    require(unread[:-1].all() and not unread[-1], "the nodes do not form a tree")
    splits, agreements = [], []
    for index, (node, width) in enumerate(zip(nodes, n_children, strict=True)):
        shaped = 2 <= width <= settings.branches if node.leaf is None else not node.splits
        require(shaped and node.heaviest < max(1, width), f"node {index} has the wrong branches")
        for stored in node.splits:
            split = Split(stored.feature, tuple(map(ratio, stored.keys)), stored.branches)
            require(_is_split(split, schema, width), f"node {index} has an impossible split")
            splits.append((index, split))
            agreements.append(integer(stored.agreement))
    return Structure(
        np.array(n_children, dtype=np.intp),
        np.array([node.heaviest for node in nodes], dtype=np.intp),
        np.array([INNER if n.leaf is None else REASONS.index(n.leaf) for n in nodes], np.intp),
        replace(SplitTable.of(splits), agreement=narrowed(objects(agreements))),
    )


def _is_split(split: Split, schema: Schema, n_children: int) -> bool:
    keys, branches = split.keys, split.branches
    if not (keys and branches and split.feature < len(schema.features)):
        return False
    feature = schema.features[split.feature]
    if feature.kind == "nominal":
        fits = split.nominal and all(key.q == 1 for key in keys)
    else:
        fits = len(keys) + 1 == len(branches) == len({*branches})
    within = feature.kind == "quantitative" or 0 <= keys[0] <= keys[-1] <= len(feature.levels) - 1
    return fits and within and max(branches) < n_children and all(a < b for a, b in pairwise(keys))


def _check_sums(grown: Grown) -> None:
    """The sums must be those of some rows, or pruning would divide by zero."""
    structure, table, splits = grown.structure, grown.sums.table, grown.structure.splits
    of_children = np.where(structure.is_leaf[:, None], table, 0)
    np.add.at(of_children, structure.parent[1:], table[1:])
    require(np.array_equal(of_children, table), "a node's sums are not those of its children")
    for sums in (grown.sums, grown.direct):
        table = sums.table
        possible = table >= 0 if sums.classes else table[:, 1] * table[:, 3] >= table[:, 2] ** 2
        filled = (sums.n_rows > 0) & (sums.n_rows <= 2**53) & (sums.raw_weights > 0)
        require(possible.all() and filled.all(), "no rows could have a node's sums")
    direct = grown.direct.raw_weights.tolist()
    for index in np.flatnonzero(np.diff(splits.node, prepend=-1) == 0):  # each surrogate
        sent = [direct[child] for child in structure.children(splits.node[index])]
        beats_majority = max(sent) < splits.agreement[index] <= sum(sent)
        require(beats_majority, "a surrogate's agreement is impossible")
