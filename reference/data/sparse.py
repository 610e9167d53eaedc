"""A sparse matrix as a table, which takes memory only for the cells that are not zero."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reference.data.columns import Rows, Source, Table, Views, default_names
from reference.errors import InputError
from reference.exact.integers import PRECISION, FloatArray, IndexArray
from reference.exact.lazy import cached_property


@dataclass(frozen=True, eq=False)
class SparseTable(Table):
    """From any of SciPy's sparse matrices. It is made dense only if its `columns` are asked for."""

    cells: Any = field(kw_only=True)
    """The matrix of floats by rows, with sorted indices, and with no zero or repeat stored."""

    @staticmethod
    def of(
        matrix: Any, names: tuple[str, ...] = (), named: bool = False, source: Source = "float64"
    ) -> "SparseTable":
        if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
            raise InputError("a sparse X must be rows of columns of real numbers")
        cells = matrix.tocsr().astype(np.float64)
        cells.sum_duplicates()
        cells.eliminate_zeros()
        largest = np.inf if matrix.dtype.kind == "f" else 2**PRECISION
        if (abs(cells.data) >= largest).any():
            raise InputError("a sparse X may hold no infinity, and no integer that floats skip")
        n_rows, width = matrix.shape
        names = names or default_names(width)
        return SparseTable(Views(cells, source), names, n_rows, named, source=source, cells=cells)

    def take(self, rows: Rows) -> "SparseTable":
        return SparseTable.of(self.cells[rows], self.names, self.named, self.source)

    def has_missing(self) -> bool:
        return bool(np.isnan(self.cells.data).any())

    def at(self, places: IndexArray) -> FloatArray:
        """The cells at these places, which count along the rows."""
        stored, values = self._stored
        found = stored.searchsorted(places)
        return np.where(stored.take(found) == places, values.take(found), 0.0)

    @cached_property
    def _stored(self) -> tuple[IndexArray, FloatArray]:
        """The places and values of the stored cells, and of one more past the end."""
        cells, width = self.cells.tocoo(), len(self.names)
        places = cells.row.astype(np.intp) * width + cells.col
        return np.append(places, self.n_rows * width), np.append(cells.data, 0)


def if_sparse(X: object) -> object:
    """A `SparseTable` if X is a sparse matrix, and else X. SciPy is not imported to find out."""
    return SparseTable.of(X) if hasattr(X, "tocsr") else X
