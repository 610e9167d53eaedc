"""The values of the features that have few, numbered once for `counting`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray
from reference.tree.engine.segments import Segments


class Chunk(NamedTuple):
    """The cells of a few features, less those of each one's commonest value; or all of one's."""

    row: IndexArray | slice
    bin: NDArray[np.integer]
    """An index into `bins`."""
    bins: IndexArray


class ValueBins:
    """One bin for each value of each of the `features`, numbered through in rising order."""

    def __init__(
        self, features: IndexArray, ranks: NDArray[np.int32], n_values: IndexArray, block_cells: int
    ):
        self.features = features
        bins = Segments(n_values[features])
        self.owner = bins.owner
        """Each bin's feature, as an index into `features`."""
        self.example = np.empty_like(self.owner)
        """For each bin, a row that has its value."""
        self.commonest = np.empty_like(features)
        """For each feature, the bin with the most rows."""
        self.chunks: list[Chunk] = []
        self.n_cells = 0
        n_rows, waiting, n_waiting = ranks.shape[1], [], 0
        for index, (feature, start) in enumerate(zip(features, bins.starts, strict=True)):
            cell = ranks[feature].astype(np.intp)
            self.example[start:][cell] = np.arange(n_rows)
            sizes = np.bincount(cell)
            self.commonest[index] = start + sizes.argmax()
            self.n_cells += n_rows - int(sizes.max())
            if 2 * n_rows >= block_cells and 2 * sizes.max() < n_rows:  # alone, to spare lookups
                whole = slice(None), cell.astype(np.min_scalar_type(len(sizes)))
                self.chunks.append(Chunk(*whole, start + np.arange(len(sizes))))
            else:
                rows = np.flatnonzero(cell != sizes.argmax())
                waiting.append((rows, cell.take(rows) + start))
                n_waiting += len(rows)
            if waiting and (n_waiting >= 2 * block_cells or feature == features[-1]):
                self.chunks.append(_chunk(*map(np.concatenate, zip(*waiting, strict=True))))
                waiting, n_waiting = [], 0


def _chunk(rows: IndexArray, cells: IndexArray) -> Chunk:
    used = np.bincount(cells) > 0
    return Chunk(rows, (np.cumsum(used) - 1).take(cells), np.flatnonzero(used))
