"""A tree in a model file: its settings, its classes, and the nodes of version 1."""

from dataclasses import replace
from typing import Annotated, TypeAlias

import msgspec
from flint import fmpq

from reference.data.stored import (
    Count,
    Integer,
    Positive,
    Ratio,
    Record,
    integer,
    integer_text,
    ratio,
    require,
)
from reference.exact.rational import fraction
from reference.models.values import (
    StoredFeature,
    StoredLabel,
    restore_labels,
    restore_schema,
    store_features,
    store_labels,
)
from reference.tree import ClassificationTree, RegressionTree, Tree
from reference.tree.classes import MAX_CLASSES, Classes, checked_classes
from reference.tree.criteria import CriterionName
from reference.tree.flat import StoredNodes, StoredSplits, restore_nodes, store_nodes
from reference.tree.settings import Missing, Reason, TreeSettings

_FloatText: TypeAlias = Annotated[
    str, msgspec.Meta(pattern=r"\A(-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?|inf)\Z")
]


class SplitOfVersion1(Record):
    feature: Count
    keys: list[Ratio]
    branches: tuple[Count, ...]
    agreement: Integer = "0"


class NodeOfVersion1(Record):
    """Version 1 has an object for each node."""

    sums: list[Integer]
    """The count of rows, then their moments or each class's weight."""
    diverted: list[Integer] | None = None
    """The same, of the rows that lacked the feature of the parent's split."""
    splits: tuple[SplitOfVersion1, ...] = ()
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
    missing: Missing = "surrogates"
    max_features: int | None = None
    seed: int = 0
    drop_missing: bool = False
    decimals: bool = False


class StoredTree(Record, tag="tree"):
    features: list[StoredFeature]
    named: bool
    settings: StoredSettings
    classes: StoredClasses | None
    weight_unit: Positive
    target_unit: Positive
    nodes: StoredNodes | list[NodeOfVersion1]
    missing: tuple[str, ...] = ()
    units: dict[str, str] = msgspec.field(default_factory=dict)


def store_tree(tree: Tree) -> StoredTree:
    sums = tree.grown.sums
    return StoredTree(
        store_features(tree.schema),
        tree.schema.named,
        _store_settings(tree.settings),
        None if sums.classes is None else _store_classes(sums.classes),
        integer_text(sums.weight_unit),
        integer_text(sums.target_unit),
        store_nodes(tree),
    )


def restore_tree(stored: StoredTree) -> RegressionTree | ClassificationTree:
    nodes = _migrated(stored.nodes) if isinstance(stored.nodes, list) else stored.nodes
    classes = None if stored.classes is None else _classes(stored.classes)
    units = integer(stored.weight_unit), integer(stored.target_unit), classes
    schema, settings = restore_schema(stored.features, stored.named), _settings(stored.settings)
    require((classes is not None) == settings.rule.classifies, "the criterion is wrong")
    grown = restore_nodes(nodes, units, schema, settings)
    kind = ClassificationTree if classes else RegressionTree
    return kind(schema, settings, grown, frozenset(nodes.complete_features))


def _migrated(nodes: list[NodeOfVersion1]) -> StoredNodes:
    """The same nodes in today's form. An inner node's sums follow from its leaves'."""

    def columns(rows: list[list[str]]) -> tuple[str, ...]:
        require(len({*map(len, rows)}) <= 1, "a node's sums are wrong")
        return tuple(map(" ".join, zip(*rows, strict=True)))

    owners = [index for index, node in enumerate(nodes) for _ in node.splits]
    splits = [split for node in nodes for split in node.splits]
    return StoredNodes(
        [node.leaf for node in nodes],
        [node.heaviest for node in nodes],
        StoredSplits(
            owners,
            [split.feature for split in splits],
            [len(split.branches) for split in splits],
            [-1] * len(splits),
            " ".join(split.agreement for split in splits),
            " ".join(key for split in splits for key in split.keys),
            [branch for split in splits for branch in split.branches],
        ),
        columns([node.sums for node in nodes if node.leaf]),
        columns([[str(index), *n.diverted] for index, n in enumerate(nodes) if n.diverted]),
    )


def _store_settings(s: TreeSettings) -> StoredSettings:
    return StoredSettings(
        *(s.rule.stored_name, s.max_depth, s.min_samples_split, s.min_samples_leaf, s.branches),
        surrogates=bool(s.surrogates),
        allowed=str(s.allowed) if isinstance(s.allowed, fmpq) else None,
        allowed_float=repr(s.allowed) if isinstance(s.allowed, float) else None,
        min_weight_share=repr(s.min_weight_share) if s.min_weight_share else None,
        missing=s.missing,
        max_features=s.max_features,
        seed=s.seed,
        drop_missing=s.drop_missing,
        decimals=s.decimals,
    )


def _settings(s: StoredSettings) -> TreeSettings:
    exact = None if s.allowed is None else ratio(s.allowed)
    return TreeSettings(
        *(s.criterion, s.max_depth, s.min_samples_split, s.min_samples_leaf, s.branches),
        allowed=exact if s.allowed_float is None else float(s.allowed_float),
        surrogates=s.surrogates,
        min_weight_share=float(s.min_weight_share or 0),
        missing=s.missing,
        max_features=s.max_features,
        seed=s.seed,
        drop_missing=s.drop_missing,
        decimals=s.decimals,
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
