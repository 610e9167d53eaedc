"""The three forms that a column takes, and the table that holds them."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np
from flint import fmpq

from reference.errors import ColumnPlace, LimitError
from reference.exact.integers import (
    FloatArray,
    IndexArray,
    Integers,
    Mask,
    narrowed,
    nearest_each,
    over_power_of_two,
)
from reference.exact.lazy import cached_property

Rows: TypeAlias = IndexArray | Mask | slice
Label: TypeAlias = Hashable
Kind: TypeAlias = Literal["quantitative", "ordinal", "nominal"]
Source: TypeAlias = Literal["exact", "decimal", "float64", "float32", "float16"]
"""How a column's numbers were given, and so how they may have been rounded before they came.

Integers and `Fraction`s are "exact". `Decimal`s and the numbers in a file are "decimal".
"""


@dataclass(frozen=True, eq=False)
class Rationals:
    """Exact numbers over one positive denominator. A missing cell has the numerator 0."""

    numerators: Integers
    denominator: int
    missing: Mask
    floats: Mask | None = None
    """Which cells were given as floats, where that was asked for."""
    source: Source = "exact"
    is_boolean: bool = False
    """Whether the cells were given as False and True, which a formula takes for two levels."""

    @staticmethod
    def constant(value: Fraction | int, n_rows: int) -> "Rationals":
        """The same number in every row. It takes no memory."""
        numerators = np.broadcast_to(narrowed(np.array([value.numerator], dtype=object)), n_rows)
        return Rationals(numerators, value.denominator, np.broadcast_to(False, n_rows))

    @staticmethod
    def indicator(rows: Mask) -> "Rationals":
        """1 in these rows, and 0 in the others."""
        return Rationals(rows.astype(np.int64), 1, np.zeros_like(rows))

    def __len__(self) -> int:
        return len(self.numerators)

    def take(self, rows: Rows) -> "Rationals":
        floats = None if self.floats is None else self.floats[rows]
        return Rationals(
            self.numerators[rows],
            self.denominator,
            self.missing[rows],
            floats,
            self.source,
            self.is_boolean,
        )

    def exact(self) -> "Rationals":
        return self

    def rounded(self) -> FloatArray:
        """Each number's nearest float, and NaN where it is missing."""
        return np.where(self.missing, np.nan, nearest_each(self.numerators, self.denominator))

    def rationals(self) -> list[fmpq]:
        return [fmpq(numerator, self.denominator) for numerator in self.numerators.tolist()]


@dataclass(frozen=True, eq=False)
class Floats:
    """Finite floats, each meaning its binary value. NaN is a missing cell.

    `values` may be a view of the caller's array: never write to it, and never keep it in a result.
    """

    values: FloatArray
    source: Source = "float64"

    def __len__(self) -> int:
        return len(self.values)

    @property
    def missing(self) -> Mask:
        return np.isnan(self.values)

    def take(self, rows: Rows) -> "Floats":
        return Floats(self.values[rows], self.source)

    def exact(self) -> Rationals:
        missing = self.missing
        numerators, denominator = over_power_of_two(np.where(missing, 0.0, self.values))
        return Rationals(numerators, denominator, missing, source=self.source)

    def rounded(self) -> FloatArray:
        return self.values


@dataclass(frozen=True, eq=False)
class Levels:
    """Labels, as indices into `levels`; −1 is a missing cell.

    Nominal levels are sorted, and ordinal ones stand in their order. A level may have no row.
    """

    codes: IndexArray
    levels: tuple[Label, ...]
    ordered: bool = False
    categories: tuple[Label, ...] = ()
    """The order in which a pandas categorical listed nominal levels, if that was not sorted."""

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def missing(self) -> Mask:
        return self.codes < 0

    def take(self, rows: Rows) -> "Levels":
        return replace(self, codes=self.codes[rows])

    def compacted(self) -> "Levels":
        """The same cells, less the levels that no row has."""
        used = np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        codes = np.append(np.cumsum(used) - 1, -1)[self.codes]
        return replace(self, codes=codes, levels=tuple(compress(self.levels, used)))


Numbers: TypeAlias = Floats | Rationals
Column: TypeAlias = Floats | Rationals | Levels


@dataclass(frozen=True)
class Feature:
    """What a model remembers of a column."""

    name: str
    kind: Kind = "quantitative"
    levels: tuple[Label, ...] = ()
    orders: frozenset[tuple[Label, ...]] = field(default=frozenset(), compare=False, repr=False)
    """The orders that the chunks of a linear fit declared for the levels, seen or not."""


@dataclass(frozen=True)
class Schema:
    """The columns that a model was fitted to. If `named`, their names came from the user."""

    features: tuple[Feature, ...]
    named: bool


@dataclass(frozen=True, eq=False)
class Views(Sequence[Floats]):
    """A matrix's columns, listed on first use. To list thousands would cost more than their fit."""

    matrix: Any
    """An array, or one of SciPy's sparse matrices, which is made dense only then."""
    source: Source

    @cached_property
    def _listed(self) -> list[Floats]:
        return [Floats(column, self.source) for column in dense(self.matrix).T]

    def __len__(self) -> int:
        return int(self.matrix.shape[1])

    def __getitem__(self, index: Any) -> Any:
        return self._listed[index]

    def __iter__(self) -> Iterator[Floats]:
        return iter(self._listed)


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length. Every function that takes an `X` takes one of these too."""

    columns: Sequence[Column]
    names: tuple[str, ...]
    n_rows: int
    named: bool = True
    matrix: FloatArray | None = None
    """The array of which every column is a view, if there is one. It is faster to read by rows."""
    source: Source = "float64"
    """That of the matrix's numbers."""

    @staticmethod
    def of_matrix(
        matrix: FloatArray, names: tuple[str, ...], named: bool, source: Source = "float64"
    ) -> "Table":
        """The table of an array of float64 with no infinity."""
        return Table(Views(matrix, source), names, len(matrix), named, matrix, source)

    @property
    def is_matrix(self) -> bool:
        """Whether all its columns are those of one matrix of floats, dense or sparse."""
        return self.matrix is not None or isinstance(self.columns, Views)

    def column(self, name: str) -> Column:
        return self.columns[self.names.index(name)]

    def take(self, rows: Rows) -> "Table":
        if self.matrix is not None:
            return Table.of_matrix(self.matrix[rows], self.names, self.named, self.source)
        columns = tuple(column.take(rows) for column in self.columns)
        n_rows = len(np.broadcast_to(False, self.n_rows)[rows])
        return Table(columns, self.names, n_rows, self.named)

    @property
    def schema(self) -> Schema:
        if isinstance(self.columns, Views):
            return Schema(tuple(map(Feature, self.names)), self.named)
        features = (
            Feature(name, "ordinal" if column.ordered else "nominal", column.levels)
            if isinstance(column, Levels)
            else Feature(name)
            for name, column in zip(self.names, self.columns, strict=True)
        )
        return Schema(tuple(features), self.named)

    def has_missing(self) -> bool:
        if self.matrix is not None:
            return bool(np.isnan(self.matrix.min(initial=0)))
        return any(column.missing.any() for column in self.columns)

    def place(self, index: int) -> str:
        """A column as an error message names it."""
        return ColumnPlace.of(self.names[index] if self.named else int(index))


MAX_DENSE_CELLS = 250_000_000
"""Where a sparse matrix must be made dense, so many cells take 2 GB."""


def dense(matrix: Any) -> FloatArray:
    """An array as it is, or a sparse matrix as an array."""
    if isinstance(matrix, np.ndarray):
        return matrix
    if math.prod(matrix.shape) > MAX_DENSE_CELLS:
        raise LimitError(
            f"with these options a sparse X is made dense, and its {matrix.shape[0]:,} × "
            f"{matrix.shape[1]:,} cells are past the limit of {MAX_DENSE_CELLS:,}; if there is "
            "memory for it, pass its toarray()"
        )
    return np.asarray(matrix.toarray())


def default_names(count: int) -> tuple[str, ...]:
    """What columns are called that come with no names."""
    return tuple(f"x{index}" for index in range(count))
