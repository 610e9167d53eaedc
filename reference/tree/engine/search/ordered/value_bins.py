"""The values of the features that are counted, numbered once for `counting`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.data.sparse import SparseTable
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
    """With `row`, the cells that are not in their feature's commonest bin.

    Where that leaves out few, `bin` is all of features × rows, which spares looking up the rows.
    """
    is_rare: bool
    """Whether those are a small share of all cells. Then they are sorted by bin."""


def bins_of_ranks(
    features: IndexArray, ranks: NDArray[np.int32], is_rare: bool, block_cells: int
) -> ValueBins:
    """From the ranks of every feature's values."""
    counts = [np.bincount(ranks[feature]) for feature in features]
    bins, sizes = Segments(np.array([*map(len, counts)])), np.concatenate(counts)
    commonest = bins.argmax(sizes)
    cells = ranks[features].astype(np.min_scalar_type(len(sizes)))
    cells += bins.starts.astype(cells.dtype)[:, None]
    example, rows = np.zeros(len(sizes), dtype=np.intp), np.arange(ranks.shape[1])
    for own in cells:
        example[own.astype(np.intp)] = rows
    if not is_rare and 2 * len(rows) >= block_cells and 2 * sizes[commonest].sum() < cells.size:
        return ValueBins(features, bins.owner, commonest, example, rows, cells, is_rare)
    is_listed = cells != commonest.astype(cells.dtype)[:, None]
    row, cell = np.broadcast_to(rows, cells.shape)[is_listed], cells[is_listed]
    order = cell.argsort(kind="stable") if is_rare else slice(None)
    return ValueBins(features, bins.owner, commonest, example, row[order], cell[order], is_rare)


def bins_of_sparse(table: SparseTable) -> ValueBins:
    """Zero stands for each feature's commonest value."""
    matrix, features = table.cells.tocsc(), np.arange(len(table.names))
    feature = features.repeat(np.diff(matrix.indptr))
    # A column's rows rise, so its first zero comes after those that stand in their own place.
    in_place = matrix.indices == np.arange(matrix.nnz) - matrix.indptr[feature]
    row = np.append(matrix.indices, np.bincount(feature[in_place], minlength=len(features)))
    feature, value = np.append(feature, features), np.append(matrix.data, features * 0)
    order = np.lexsort((value, feature))
    row, feature, value = row[order], feature[order], value[order]
    bins, is_zero = Segments.of_equal(feature, value), value == 0
    listed = row[~is_zero], bins.owner[~is_zero]
    return ValueBins(
        features, feature[bins.starts], bins.owner[is_zero], row[bins.starts], *listed, True
    )
