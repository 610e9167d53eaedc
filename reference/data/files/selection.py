"""Which of a file's columns are used, and what the user or a model says that they hold."""

from collections.abc import Sequence

from reference.data.columns import Feature, Schema
from reference.data.files.layout import Layout
from reference.data.files.options import Reading, quoted, tidy
from reference.errors import InputError


def candidates(layout: Layout, reading: Reading) -> list[int]:
    """The columns that are chosen, or else all that have names, less the excluded ones."""
    excluded = {*map(layout.find, reading.exclude)}
    names = reading.columns or [
        name for name in layout.names if name and name not in reading.exclude
    ]
    return [column for column in dict.fromkeys(map(layout.find, names)) if column not in excluded]


def matched(layout: Layout, reading: Reading, schema: Schema) -> dict[int, Feature]:
    """The column for each of a model's features: by name or, if it was given none, by place."""
    names = [feature.name for feature in schema.features]
    by_name = schema.named or {*names} <= {*layout.names}
    columns = [*map(layout.find, names)] if by_name else candidates(layout, reading)
    if len(columns) != len(names):
        raise InputError(
            f"the model has {len(names)} columns with no names, and this has {len(columns)}; "
            "list them in the model's order with --columns"
        )
    if len({*columns}) < len(columns):
        raise InputError("two of the model's columns have names that mean the same one here")
    return dict(zip(columns, schema.features, strict=True))


def declarations(layout: Layout, reading: Reading, numeric: Sequence[str]) -> dict[int, Feature]:
    """The columns whose kind need not be worked out."""
    features = [
        *map(Feature, numeric),
        *(Feature(name, "nominal") for name in reading.nominal),
        *(Feature(n, "ordinal", tuple(map(tidy, order))) for n, order in reading.ordinal.items()),
    ]
    declared: dict[int, Feature] = {}
    for feature in features:
        kind, name = declared.setdefault(layout.find(feature.name), feature).kind, feature.name
        if kind != feature.kind:
            raise InputError(f"column {quoted(name)} cannot be both {kind} and {feature.kind}")
        if len({*feature.levels}) < len(feature.levels):
            raise InputError(f"--ordinal repeats a level of column {quoted(name)}")
    return declared
