"""Which value goes with which row.

Rows are paired by position. That is refused where the arguments themselves say that their
positions may differ: pandas indexes that are not equal, or Dask shuffles that are not shared.
"""

import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np

from reference.errors import InputError

Dask: TypeAlias = Any
"""A Dask array, frame, series or delayed value. Dask is imported only when one is at hand."""

_UNSTABLE_SHUFFLES = ("diskshuffle", "p2pshuffle", "hashjoinp2p")
"""The names of Dask's tasks whose rows come in an order that may differ from run to run."""


class ForAllRows:
    """An argument that stands for all rows at once, as a formula does for y."""


@dataclass(frozen=True)
class FromDask:
    """A pandas frame that Dask computed. Its text may once have been numbers."""

    frame: object


def paired(X: object, **others: object) -> tuple[Any, ...]:
    """X and the other arguments, in memory, once it is known that their rows go together.

    Every function that takes several arguments with a value for each row starts here. None and
    single numbers pass through, and a keyword is what an error message calls its argument.

    >>> paired([[1], [2]], y=[3, 4], weights=None)
    ([[1], [2]], [3, 4], None)
    """
    if not isinstance(X, Mapping):
        return tuple(paired_columns({"X": X, **others}).values())
    columns = {f"column {name!r}": values for name, values in X.items()}
    found = list(paired_columns({**columns, **others}).values())
    return dict(zip(X, found, strict=False)), *found[len(X) :]


def paired_columns(given: Mapping[str, object]) -> dict[str, object]:
    """The same for arguments that are given by what an error message calls them."""
    found = dict(given)
    if lazy := {place: values for place, values in given.items() if is_dask(values)}:
        require_same_shuffles(given)
        if len(lazy) == 1:
            computed = [in_memory(*lazy.values())]
        else:  # in one run, so that a shuffle that they share is made once
            parts = import_module("dask").compute(*map(partitions, lazy.values()))
            computed = [from_dask(joined(*pieces)) for pieces in parts]
        found.update(zip(lazy, computed, strict=True))
    require_same_index(found)
    return found


def require_same_index(given: Mapping[str, object]) -> None:
    """Refuse pandas objects that could be paired either by position or by label."""
    indexes = [(place, x) for place, values in given.items() if (x := _index(values)) is not None]
    for place, index in indexes[1:]:
        first, first_index = indexes[0]
        if len(index) == len(first_index) and not index.equals(first_index):
            raise InputError(
                f"{first} and {place} have different pandas indexes, so their rows could be "
                "paired in two ways. To pair them by label, give one the other's order, as in "
                "y.loc[X.index]; to pair them by position, drop an index, as in y.to_numpy()"
            )


def require_same_shuffles(given: Mapping[str, object]) -> None:
    """Refuse arguments that would not all pass through the very same Dask shuffles."""
    rows = {place: x for place, x in given.items() if has_rows(x)}
    shuffles = [(place, _shuffles(values)) for place, values in rows.items() if len(rows) > 1]
    for place, own in shuffles[1:]:
        if own != shuffles[0][1]:
            raise InputError(
                f"{shuffles[0][0]} and {place} do not come from the same Dask shuffle (a merge, "
                "sort or set_index), whose order of rows differs from run to run. Pass both as "
                "columns of one Dask frame, without .values, or persist() that frame first"
            )
    positional = [place for place, x in rows.items() if not is_dask(x) and _index(x) is None]
    for place in (place for place, x in rows.items() if positional and _was_sorted(x)):
        raise InputError(
            f"Dask's from_pandas sorted the rows of {place} by their index, and {positional[0]} "
            "has no index to follow them by. Pass sort=False to from_pandas, or put both in "
            "one Dask frame"
        )


def is_shuffled(data: object) -> bool:
    """Whether this is a Dask collection whose rows may come in another order each time."""
    return bool(_shuffles(data))


def require_order(data: object, purpose: str) -> None:
    """Refuse a shuffled Dask collection, for a purpose that needs the rows in one order."""
    if is_shuffled(data):
        raise InputError(
            f"{purpose} need an order of rows, but X comes from a Dask shuffle (a merge, sort or "
            "set_index), whose order differs from run to run. compute() or persist() it first, "
            "sorted by a column with no ties"
        )


def has_rows(argument: object) -> bool:
    return not (argument is None or np.isscalar(argument) or isinstance(argument, ForAllRows))


def is_a(data: object, module: str, name: str) -> bool:
    """An `isinstance` that imports nothing: data of a package implies that it is loaded."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def is_dask(data: object) -> bool:
    """Whether this is a Dask array, frame or series."""
    return hasattr(type(data), "__dask_graph__") and hasattr(type(data), "to_delayed")


def without_rows(data: Dask) -> object:
    """For a Dask collection, an empty one in memory with its columns. Anything else as it is."""
    return data._meta if is_dask(data) else data


def with_only(data: Dask, names: Collection[str]) -> object:
    """A Dask frame cut down to some columns, so that no others are computed. Else the data."""
    is_frame = is_dask(data) and hasattr(type(data), "columns")
    return data[[label for label in data.columns if str(label) in names]] if is_frame else data


def is_dask_array(collection: Dask) -> bool:
    return hasattr(type(collection), "rechunk")  # a frame may have a column of any name


def partitions(collection: Dask) -> list[Dask]:
    """A collection's rows, as delayed partitions.

    They are not optimised, since X and y would then each repeat a shuffle that they share.
    """
    if not is_dask_array(collection):
        return list(collection.to_delayed(optimize_graph=False))
    whole_rows = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    return list(whole_rows.to_delayed(optimize_graph=False).ravel())


def joined(*pieces: Dask) -> object:
    """Computed partitions, one under another."""
    if _index(pieces[0]) is not None:
        return import_module("dask.dataframe.dispatch").concat(list(pieces))
    return (np.ma if any(map(np.ma.isMaskedArray, pieces)) else np).concatenate(pieces)


def in_memory(data: Dask) -> Any:
    """A Dask collection, computed. Anything else as it is."""
    return from_dask(data.compute()) if hasattr(type(data), "__dask_graph__") else data


def from_dask(computed: object) -> object:
    """What Dask computed, marked as such if it is a frame."""
    return FromDask(computed) if hasattr(type(computed), "columns") else computed


def unmarked(data: object) -> object:
    """The frame that `from_dask` marked. Anything else as it is."""
    return data.frame if isinstance(data, FromDask) else data


def _index(data: object) -> Any:
    """The index of a pandas frame or series, else None."""
    data = unmarked(data)
    return getattr(data, "index", None) if hasattr(type(data), "iloc") else None


def _was_sorted(data: Dask) -> bool:
    """Whether `from_pandas` changed the order of a Dask frame's rows, as it does by default."""
    steps = data.expr.walk() if is_dask(data) and not is_dask_array(data) else ()
    return any(
        step.sort and not step.operand("frame").index.is_monotonic_increasing
        for step in steps
        if type(step).__name__ == "FromPandas"
    )


def _shuffles(data: object) -> set[str]:
    keys = partitions(data)[0].dask if is_dask(data) else ()
    names = {str(key[0] if isinstance(key, tuple) else key) for key in keys}
    return {name for name in names if any(part in name for part in _UNSTABLE_SHUFFLES)}
