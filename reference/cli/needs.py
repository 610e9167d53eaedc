"""The columns that a model needs of new rows, which for a tree may be few of its features."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from reference.data.columns import Floats, Schema, Table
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
    read, absent = dict(zip(X.names, X.columns, strict=True)), Floats(np.full(X.n_rows, np.nan))
    names = tuple(feature.name for feature in schema.features)
    return Table(tuple(read.get(name, absent) for name in names), names, X.n_rows)
