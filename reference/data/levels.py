"""Matching the levels of new rows, or of another chunk, with those that a model knows."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from fractions import Fraction

import numpy as np

from reference.data.cells import objects, to_levels
from reference.data.columns import Feature, Kind, Label, Levels, Schema, Table
from reference.errors import InputError
from reference.exact.integers import IndexArray, Mask


def recoded(
    column: Levels, known: tuple[Label, ...], ordered: bool = False, place: str = "y"
) -> Levels:
    """The column coded by the `known` levels, followed by those that only it has.

    A level that is new only by its type, such as 10 for "10", is refused.
    """
    index = {level: code for code, level in enumerate(known)}
    codes = [index.setdefault(level, len(index)) for level in column.levels]
    matched = Levels(np.array([*codes, -1], dtype=np.intp)[column.codes], tuple(index), ordered)
    if known and len(index) > len(known):
        new = np.unique(matched.codes[matched.codes >= len(known)])
        _require_same_type([matched.levels[code] for code in new], known, place)
    return matched


def unknown_rows(column: Levels, feature: Feature) -> IndexArray:
    """The rows whose level the model was not fitted to. The column is coded by `recoded`."""
    return np.flatnonzero(column.codes >= len(feature.levels))


def require_known(
    table: Table,
    schema: Schema,
    kinds: Collection[Kind] = ("nominal", "ordinal"),
    among: Mask | None = None,
) -> None:
    """Refuse the first level that the model was not fitted to, in columns of the given kinds."""
    for index, feature in enumerate(schema.features):
        if feature.kind in kinds and isinstance(column := table.columns[index], Levels):
            rows = unknown_rows(column, feature)
            for row in (rows if among is None else rows[among[rows]])[:1]:
                level = column.levels[column.codes[row]]
                cause = "a level that the model was not fitted to"
                if feature.kind == "ordinal":
                    cause += f", which has no place in the order {list(feature.levels)}"
                raise InputError(f"is {level!r}, {cause}", table.place(index), row)


def merged_feature(first: Feature, second: Feature) -> Feature:
    """The feature with the levels of two chunks, whichever of them came first."""
    place = f"column {first.name!r}"
    if first.kind != second.kind:
        raise InputError(f"{place} is {first.kind} in one chunk and {second.kind} in another")
    orders = first.orders | second.orders
    if first.kind == "ordinal" and len(orders) > 1:
        raise InputError(f"{place} orders its levels differently in two chunks")
    if (first.levels, first.orders) == (second.levels, second.orders):
        return first
    if new := {*second.levels} - {*first.levels}:
        _require_same_type(new, first.levels, f"{place} of one chunk")
    return with_levels(replace(first, orders=orders), {*first.levels, *second.levels})


def with_levels(feature: Feature, levels: Collection[Label]) -> Feature:
    """The feature with these levels: in its declared order if it has just one, else sorted."""
    order = next(iter(feature.orders)) if len(feature.orders) == 1 else ()
    position = {level: index for index, level in enumerate(order)}
    listed = sorted(filter(position.__contains__, levels), key=position.__getitem__)
    others = to_levels(
        objects([x for x in levels if x not in position]), f"column {feature.name!r}"
    )
    return replace(feature, levels=(*listed, *others.levels))


def _require_same_type(new: Iterable[Label], known: tuple[Label, ...], place: str) -> None:
    types = {_type_name(level) for level in known}
    by_float32 = {_in_float32(level): level for level in known}
    for level in new:
        if _type_name(level) not in types:
            raise InputError(
                f"{place} holds {_type_name(level)}, such as {level!r}, but the model's levels "
                f"are {_type_name(known[0])}, such as {known[0]!r}; convert it to their type"
            )
        short = _in_float32(level)
        near = None if short is None else by_float32.get(short)
        if near is not None and (type(level) is not type(near) or short in (level, near)):
            raise InputError(
                f"{place} holds {level!r}, but the model's level is {near!r}, which differs "
                "only by its type's rounding; convert it to the type that was fitted"
            )


def _type_name(level: Label) -> str:
    """Labels that have different names here are never equal."""
    if isinstance(level, str):
        return "text"
    if isinstance(level, int | float | Fraction | Decimal):
        return "numbers"
    if isinstance(level, datetime):
        return "times with a zone" if level.tzinfo else "times"
    return f"{type(level).__name__} objects"


def _in_float32(level: Label) -> float | None:
    """A number that is not whole, rounded to float32. None for any other label."""
    if isinstance(level, float | Fraction | Decimal) and -(2**53) < level < 2**53 and level % 1:
        return float(np.float32(float(level)))
    return None
