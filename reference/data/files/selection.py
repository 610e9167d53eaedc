"""Which of a file's columns are used, and what the user or a model says that they hold."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from reference.data.columns import Feature, Schema
from reference.data.files.layout import Layout
from reference.data.files.options import Reading, quoted, tidy
from reference.errors import InputError


@dataclass(frozen=True)
class Roles:
    """What a command wants of a file. The arguments of `open_table` say what each field means."""

    target: str | None
    weights: str | None
    numeric: Collection[str]
    schema: Schema | None
    units: Mapping[str, str] | None

    def names(self, reading: Reading) -> list[str]:
        """The names that the header must have, by which it can be found."""
        schema = self.schema
        features = [f.name for f in schema.features] if schema and schema.named else reading.columns
        return [name for name in (self.target, self.weights, *features) if name is not None]


@dataclass(frozen=True)
class Selection:
    """Columns by their place in the file."""

    target: int | None
    weights: int | None
    features: Mapping[int, str]
    """In the order and under the names that the model has them."""
    declared: Mapping[int, Feature]
    """Those whose kind need not be worked out."""

    @property
    def used(self) -> list[int]:
        return sorted(c for c in (*self.features, self.target, self.weights) if c is not None)


def select(layout: Layout, reading: Reading, roles: Roles) -> Selection:
    """The columns that play each role."""
    target, weights = (None if n is None else layout.find(n) for n in (roles.target, roles.weights))
    if weights is not None and weights == target:
        raise InputError("--target and --weights name the same column")
    declared = _declarations(layout, reading, roles)
    if roles.schema is None:
        names = {column: layout.names[column] for column in _candidates(layout, reading)}
    else:
        known = _matched(layout, reading, roles.schema)
        names, declared = {c: feature.name for c, feature in known.items()}, declared | known
    features = {column: name for column, name in names.items() if column not in (target, weights)}
    return Selection(target, weights, features, declared)


def _candidates(layout: Layout, reading: Reading) -> list[int]:
    """The columns that are chosen, or else all that have names, less the excluded ones."""
    excluded = {column for name in reading.exclude for column in layout.find_all(name)}
    names = reading.columns or [n for c, n in enumerate(layout.names) if n and c not in excluded]
    return [column for column in dict.fromkeys(map(layout.find, names)) if column not in excluded]


def _matched(layout: Layout, reading: Reading, schema: Schema) -> dict[int, Feature]:
    """The column for each of a model's features: by name or, if it was given none, by place."""
    names = [feature.name for feature in schema.features]
    by_name = schema.named or {*names} <= {*layout.names}
    layout.require(names if by_name else (), ", which the model needs")
    columns = [*map(layout.find, names)] if by_name else _candidates(layout, reading)
    if len(columns) != len(names):
        raise InputError(
            f"the model has {len(names)} columns with no names, and this has {len(columns)}; "
            "list them in the model's order with --columns"
        )
    if len({*columns}) < len(columns):
        raise InputError("two of the model's columns have names that mean the same one here")
    return dict(zip(columns, schema.features, strict=True))


def _declarations(layout: Layout, reading: Reading, roles: Roles) -> dict[int, Feature]:
    features = [
        *(Feature(name) for name in (*roles.numeric, roles.weights) if name is not None),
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
