"""The values of the features that have few, numbered once for `counting`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from reference.exact.integers import IndexArray
from reference.tree.engine.segments import Segments

_CHUNK_CELLS = 65_536
"""Features are counted together until their cells number this many, to spare NumPy calls."""


class Chunk(NamedTuple):
    """The cells of a few features, less those that hold their feature's commonest value."""

    row: IndexArray
    bin: IndexArray
    """An index into `bins`."""
    bins: IndexArray


class ValueBins:
    """One bin for each value of each of the `features`, numbered through in rising order."""

    def __init__(self, features: IndexArray, ranks: NDArray[np.int32], n_values: IndexArray):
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
        rows, cells, every_row = [], [], np.arange(ranks.shape[1])
        for index, (feature, start) in enumerate(zip(features, bins.starts, strict=True)):
            cell = ranks[feature].astype(np.intp)
            self.example[start:][cell] = every_row
            self.commonest[index] = start + (commonest := np.bincount(cell).argmax())
            rows.append(np.flatnonzero(cell != commonest))
            cells.append(cell.take(rows[-1]) + start)
            self.n_cells += len(rows[-1])
            if self.n_cells >= _CHUNK_CELLS * (len(self.chunks) + 1) or feature == features[-1]:
                self.chunks.append(_chunk(np.concatenate(rows), np.concatenate(cells)))
                rows, cells = [], []


def _chunk(rows: IndexArray, cells: IndexArray) -> Chunk:
    used = np.bincount(cells) > 0
    return Chunk(rows, (np.cumsum(used) - 1).take(cells), np.flatnonzero(used))
