"""The columns that a model needs of new rows, which for a tree may be few of its features."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from reference.data.columns import Column, Feature, Floats, Levels, Schema, Table
from reference.tree import Tree

if TYPE_CHECKING:
    from reference.linear import LinearFit


def needed(model: "LinearFit | Tree") -> Schema:
    """A tree needs those in its splits and surrogates, unless they must be found by their place."""
    schema = model.schema
    if not isinstance(model, Tree) or not schema.named:
        return schema
    return replace(schema, features=tuple(schema.features[j] for j in model.used_features))


def widened(X: Table, schema: Schema) -> Table:
    """All of a model's features. Those that were not read are missing in every row."""
    read = dict(zip(X.names, X.columns, strict=True))

    def column(feature: Feature) -> Column:
        if feature.name in read:
            return read[feature.name]
        if feature.kind == "quantitative":
            return Floats(np.full(X.n_rows, np.nan))
        return Levels(np.full(X.n_rows, -1, dtype=np.intp), feature.levels)

    features = schema.features
    return Table(tuple(map(column, features)), tuple(f.name for f in features), X.n_rows)
