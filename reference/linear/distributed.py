"""Moments of Dask arrays and frames, reduced by whichever scheduler the user has set up.

Dask is imported only when one of its collections is at hand. A task that runs twice, as after
the loss of a worker, gives the same moments, and their sum does not depend on its order.
"""

import operator
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from reference.data.inputs import Data, as_numbers
from reference.errors import InputError
from reference.linear.moments import Moments

_Summarise = Callable[[Data, Data, Data], Moments]


def is_dask(data: Data) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "to_delayed")


def reduce(summarise: _Summarise, X: Any, y: Data, weights: Data, decimals: bool) -> Moments:
    """Summarise each partition of X with its rows of y and the weights, and add in pairs."""
    delayed = import_module("dask").delayed
    if X.ndim != 2:
        raise InputError(f"X must be rows of columns, but has {X.ndim} dimension(s)")
    X = X.rechunk({1: -1}) if _is_array(X) else X
    beside = partial(_beside, X, cache(partial(_sizes, X)), decimals)
    parts = _partitions(X), beside(y, "y"), beside(weights, "weights")
    task = delayed(partial(_partition, summarise))
    level = [task(index, *rows) for index, rows in enumerate(zip(*parts, strict=True))]
    while len(level) > 1:
        pairs = map(delayed(operator.add), level[::2], level[1::2])
        level = [*pairs, *level[len(level) // 2 * 2 :]]
    total: Moments = level[0].compute()
    return total


def _partition(summarise: _Summarise, index: int, X: Data, y: Data, weights: Data) -> Moments:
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


def _beside(
    X: Any, sizes: Callable[[], tuple[int, ...]], decimals: bool, values: Any, place: str
) -> list[Any]:
    """One value for each row, cut where X is cut."""
    delayed = import_module("dask").delayed
    if values is None and place == "weights":
        return [None] * int(X.npartitions)
    if not is_dask(values):
        column = as_numbers(values, place, sum(sizes()), decimals=decimals)
        ends = np.cumsum(sizes()).tolist()
        cuts = map(slice, [0, *ends], ends)
        return [delayed(column.take(cut), traverse=False) for cut in cuts]
    if values.npartitions == X.npartitions and not (_known_sizes(X) and _known_sizes(values)):
        return _partitions(values)  # if their lengths differ after all, a partition says so
    own = _sizes(values)
    if sum(own) != sum(sizes()):
        raise InputError(f"{place} has {sum(own)} rows, but X has {sum(sizes())}")
    if not _is_array(values):
        values = values.to_dask_array(lengths=own)
    elif not _known_sizes(values):
        values = values.copy().compute_chunk_sizes()
    return _partitions(values.rechunk({0: sizes()}))
