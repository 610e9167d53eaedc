"""Sums over Dask arrays and frames, reduced by whichever scheduler the user has set up.

Dask is imported only when one of its collections is at hand. A task that runs twice, as after
the loss of a worker, gives the same sums.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from itertools import accumulate, pairwise
from typing import TypeVar, cast

import numpy as np

from reference.data.columns import Floats, Levels, Rationals
from reference.data.pairing import (
    Dask,
    from_dask,
    has_rows,
    is_dask,
    is_dask_array,
    joined,
    paired,
    partitions,
    require_same_shuffles,
)
from reference.data.raw import raw_column
from reference.errors import InputError
from reference.exact.running import total

T = TypeVar("T")


class _CutElsewhere(Exception):
    """Partitions that stand side by side turn out to differ in length."""


def reduce(summarise: Callable[..., T], X: Dask, **columns: object) -> T:
    """Call `summarise(X, **columns)` on each partition's rows, and add the results in row order.

    Each of `columns`, such as y, is None or has a value for each row, in memory or in Dask.
    """
    if is_dask_array(X) and X.ndim != 2:
        raise InputError(f"X must be rows of columns, but has {X.ndim} dimension(s)")
    require_same_shuffles({"X": X, **columns})
    shared = {place: x for place, x in columns.items() if not has_rows(x)}
    parts, sizes = partitions(X), cache(partial(_sizes, X))

    def beside(values: Dask, place: str, count_rows: bool) -> list[Dask]:
        if not is_dask(values):
            return _sliced(values, place, sizes())
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise InputError(f"{place} must hold one value for each row")
        if count_rows or values.npartitions != len(parts):
            return list(_recut(values, place, sizes()))
        return partitions(values)

    def added_up(count_rows: bool) -> T:
        cut = {
            place: beside(values, place, count_rows)
            for place, values in columns.items()
            if place not in shared
        }
        task = import_module("dask").delayed(
            partial(_partition, partial(summarise, **shared), (*cut,))
        )
        rows = enumerate(zip(parts, *cut.values(), strict=True))
        return cast(T, cast(Dask, total(task(index, *own) for index, own in rows)).compute())

    # Counting a frame's rows takes a pass over it, and its columns are nearly always cut alike.
    with suppress(_CutElsewhere):
        return added_up(count_rows=_known_sizes(X) is not None)
    return added_up(count_rows=True)


def _partition(
    summarise: Callable[..., T], places: tuple[str, ...], index: int, X: Dask, *columns: Dask
) -> T:
    if any(len(values) != len(X) for values in columns):
        raise _CutElsewhere
    by_place = dict(zip(places, columns, strict=True))
    try:
        paired(X, **by_place)
        return summarise(from_dask(X), **by_place)
    except InputError as error:
        raise InputError(f"partition {index}: {error}") from None


def _known_sizes(collection: Dask) -> tuple[int, ...] | None:
    known = is_dask_array(collection) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _sizes(collection: Dask) -> tuple[int, ...]:
    """The rows in each partition. Unless an array knows them, this takes a pass over the data."""
    dask = import_module("dask")
    return _known_sizes(collection) or dask.compute(*map(dask.delayed(len), partitions(collection)))


def _sliced(values: object, place: str, sizes: Sequence[int]) -> list[Dask]:
    """A column in memory, as partitions of the given sizes. A pandas series keeps its index."""
    column = raw_column(values, place, sum(sizes))
    whole = values if hasattr(values, "iloc") else column
    delayed = import_module("dask").delayed
    return [delayed(_rows(whole, *ends), traverse=False) for ends in _ends(sizes)]


def _recut(values: Dask, place: str, sizes: Sequence[int]) -> Iterator[Dask]:
    """A Dask array or series, in partitions of the given sizes."""
    own, parts, delayed = _sizes(values), partitions(values), import_module("dask").delayed
    if sum(own) != sum(sizes):
        raise InputError(f"{place} has {sum(own)} rows, but X has {sum(sizes)}")
    starts = np.cumsum([0, *own[:-1]])
    for start, end in _ends(sizes):
        first = int(starts.searchsorted(start, "right")) - 1
        last = max(first, int(starts.searchsorted(end)) - 1)
        pieces = [
            delayed(_rows)(parts[k], max(start - starts[k], 0), end - starts[k])
            for k in range(first, last + 1)
        ]
        yield delayed(joined)(*pieces)


def _ends(sizes: Sequence[int]) -> Iterator[tuple[int, int]]:
    return pairwise(accumulate(sizes, initial=0))


def _rows(values: Dask, start: int, end: int) -> object:
    if isinstance(values, Floats | Rationals | Levels):
        return values.take(slice(start, end))
    return values.iloc[start:end] if hasattr(values, "iloc") else values[start:end]
