"""The values of the features that are counted, numbered once for `counting`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray
from reference.tree.engine.segments import Segments


class ValueBins(NamedTuple):
    """One bin for each value of each of the `features`, numbered through in rising order."""

    features: IndexArray
    owner: IndexArray
    """Each bin's feature, as an index into `features`."""
    commonest: IndexArray
    """For each feature, the bin with the most rows."""
    example: IndexArray
    """For each bin, a row that has its value."""
    row: IndexArray
    bin: NDArray[np.integer]
    """With `row`, the cells that are not in their feature's commonest bin."""


def bins_of_ranks(features: IndexArray, ranks: NDArray[np.int32], order: IndexArray) -> ValueBins:
    """From every feature's ranks and order of the rows."""
    counts = [np.bincount(ranks[feature]) for feature in features]
    bins, sizes = Segments(np.array([*map(len, counts)])), np.concatenate(counts)
    commonest = bins.first(sizes == bins.spread(bins.max(sizes)))
    example = order[features[bins.owner], bins.running(sizes) - 1]
    cells = ranks[features].astype(np.min_scalar_type(len(sizes)))
    cells += bins.starts.astype(cells.dtype)[:, None]
    is_rare = cells != commonest.astype(cells.dtype)[:, None]
    row = np.broadcast_to(np.arange(ranks.shape[1]), cells.shape)[is_rare]
    return ValueBins(features, bins.owner, commonest, example, row, cells[is_rare])
