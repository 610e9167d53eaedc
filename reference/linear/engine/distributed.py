"""Moments of Dask arrays and frames, reduced by whichever scheduler the user has set up.

Dask is imported only when one of its collections is at hand. A task that runs twice, as after
the loss of a worker, gives the same moments, and their sum does not depend on its order.
"""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from reference.data.columns import Numbers
from reference.data.inputs import Data, as_numbers
from reference.errors import InputError
from reference.linear.engine.moments import Moments

_Summarise = Callable[[Data, Data, Data], Moments]


def is_dask(data: Data) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


class _CutElsewhere(Exception):
    """Partitions that stand side by side turn out to differ in length."""


def reduce(summarise: _Summarise, X: Any, y: Data, weights: Data, decimals: bool) -> Moments:
    """Summarise each partition of X with its rows of y and the weights, and add in pairs."""
    if X.ndim != 2:
        raise InputError(f"X must be rows of columns, but has {X.ndim} dimension(s)")
    X = X.rechunk({1: -1}) if _is_array(X) else X
    sizes = cache(partial(_sizes, X))

    def beside(values: Any, place: str, count_rows: bool) -> list[Any]:
        if values is None and place == "weights":
            return [None] * int(X.npartitions)
        if not is_dask(values):
            return _sliced(as_numbers(values, place, sum(sizes()), decimals=decimals), sizes())
        if values.ndim != 1 and values.shape[1:] != (1,):
            raise InputError(f"{place} must hold one value for each row")
        if count_rows or values.npartitions != X.npartitions:
            values = _recut(values, place, sizes())
        return _partitions(values)

    def total(count_rows: bool) -> Moments:
        columns = beside(y, "y", count_rows), beside(weights, "weights", count_rows)
        return _add_up(summarise, zip(_partitions(X), *columns, strict=True))

    # Counting a frame's rows takes a pass over it, and its columns are nearly always cut alike.
    with suppress(_CutElsewhere):
        return total(count_rows=_known_sizes(X) is not None)
    return total(count_rows=True)


def _add_up(summarise: _Summarise, partitions: Iterable[tuple[Any, ...]]) -> Moments:
    delayed = import_module("dask").delayed
    task = delayed(partial(_partition, summarise))
    level = [task(index, *rows) for index, rows in enumerate(partitions)]
    while len(level) > 1:
        pairs = map(delayed(operator.add), level[::2], level[1::2])
        level = [*pairs, *level[len(level) // 2 * 2 :]]
    total: Moments = level[0].compute()
    return total


def _partition(summarise: _Summarise, index: int, X: Any, y: Any, weights: Any) -> Moments:
    if any(len(values) != len(X) for values in (y, weights) if values is not None):
        raise _CutElsewhere
    try:
        return summarise(X, y, weights)
    except InputError as error:
        raise InputError(f"partition {index}: {error}") from None


def _is_array(collection: Any) -> bool:
    return hasattr(type(collection), "rechunk")  # a frame may have a column of any name


def _partitions(collection: Any) -> list[Any]:
    # Optimised apart, X and y would each repeat a shuffle that they share, perhaps in two orders.
    parts = collection.to_delayed(optimize_graph=False)
    return list(parts.ravel() if _is_array(collection) else parts)


def _known_sizes(collection: Any) -> tuple[int, ...] | None:
    known = _is_array(collection) and not np.isnan(collection.shape[0])
    return collection.chunks[0] if known else None


def _sizes(collection: Any) -> tuple[int, ...]:
    """The rows in each partition. Unless an array knows them, this takes a pass over the data."""
    dask = import_module("dask")
    sizes: tuple[int, ...] = _known_sizes(collection) or dask.compute(
        *map(dask.delayed(len), _partitions(collection))
    )
    return sizes


def _sliced(column: Numbers, sizes: tuple[int, ...]) -> list[Any]:
    """A column in memory, as partitions of the given sizes."""
    ends = np.cumsum(sizes).tolist()
    delayed = import_module("dask").delayed
    return [delayed(column.take(cut), traverse=False) for cut in map(slice, [0, *ends], ends)]


def _recut(values: Any, place: str, sizes: tuple[int, ...]) -> Any:
    """A Dask array or series, in partitions of the given sizes."""
    own = _sizes(values)
    if sum(own) != sum(sizes):
        raise InputError(f"{place} has {sum(own)} rows, but X has {sum(sizes)}")
    if own == sizes:
        return values
    if not _is_array(values):
        values = values.to_dask_array(lengths=own)
    elif not _known_sizes(values):
        values = values.copy().compute_chunk_sizes()
    return values.rechunk({0: sizes})
