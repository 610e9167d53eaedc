"""Matrices of balls or of rationals, as a `Precision` says."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from flint import arb_mat, fmpq_mat, fmpz_mat

from reference.exact.integers import FloatArray, Integers
from reference.exact.reals import Precision, Real, settle, to_float


def integer_matrix(entries: Integers) -> fmpz_mat:
    return fmpz_mat(entries.shape[0], entries.shape[1], entries.ravel().tolist())


def integer_product(left: Integers, right: Integers) -> Integers:
    """`left @ right` in Python's integers, by FLINT, which is many times faster than NumPy."""
    entries = (integer_matrix(left) * integer_matrix(right)).entries()
    return np.fromiter(map(int, entries), dtype=object).reshape(len(left), right.shape[1])


@dataclass(frozen=True, eq=False)
class Mat:
    """One of FLINT's matrices, with the operators that the formulas use."""

    flint: Any
    """An `arb_mat`, an `fmpq_mat` or an `fmpz_mat`. Their stubs have no common type."""

    @staticmethod
    def of(entries: Integers | fmpz_mat, bits: Precision) -> "Mat":
        integers = entries if isinstance(entries, fmpz_mat) else integer_matrix(entries)
        return Mat(fmpq_mat(integers) if bits is None else arb_mat(integers))

    @staticmethod
    def filled(shape: tuple[int, ...], entries: Sequence[int | Real], bits: Precision) -> "Mat":
        """The matrix that has these entries, row by row."""
        kind: Callable[..., object] = fmpq_mat if bits is None else arb_mat
        return Mat(kind(*shape, entries))

    @staticmethod
    def column(entries: Sequence[int | Real], bits: Precision) -> "Mat":
        return Mat.filled((len(entries), 1), entries, bits)

    @property
    def T(self) -> "Mat":
        return Mat(self.flint.transpose())

    def __matmul__(self, other: "Mat") -> "Mat":
        return Mat(self.flint * other.flint)

    def __add__(self, other: "Mat") -> "Mat":
        return Mat(self.flint + other.flint)

    def __sub__(self, other: "Mat") -> "Mat":
        return Mat(self.flint - other.flint)

    def __mul__(self, factor: int | Real) -> "Mat":
        return Mat(self.flint * factor)

    __rmul__ = __mul__

    def __getitem__(self, index: tuple[int, int]) -> Real:
        entry: Real = self.flint[index]
        return entry

    def entries(self) -> list[Real]:
        return list(self.flint.entries())

    @property
    def shape(self) -> tuple[int, int]:
        return self.flint.nrows(), self.flint.ncols()

    def solve(self, right: "Mat") -> "Mat":
        """A⁻¹b for a regular A. Balls too wide to show that it is regular come back as NaN."""
        if isinstance(self.flint, arb_mat):
            return Mat(self.flint.solve(right.flint, nonstop=True, algorithm="lu"))
        return Mat(self.flint.solve(right.flint))

    def inverse(self) -> "Mat":
        """A⁻¹, on the same terms."""
        if isinstance(self.flint, arb_mat):
            return Mat(self.flint.inv(nonstop=True))
        return Mat(self.flint.inv())


def as_array(matrix: Mat) -> Integers:
    """A matrix's balls or rationals, in an array of objects."""
    return np.fromiter(matrix.entries(), dtype=object).reshape(matrix.shape)


def as_mat(array: Integers, bits: Precision) -> Mat:
    return Mat.filled(array.shape, array.ravel().tolist(), bits)


def settle_floats(
    floats: FloatArray, values: Callable[[Precision], Iterable[Real]], max_bits: int
) -> FloatArray:
    """Write over each NaN among some floats with its value, rounded."""

    def attempt(bits: Precision) -> FloatArray | None:
        floats[np.isnan(floats)] = [*map(to_float, compress(values(bits), np.isnan(floats)))]
        return None if np.isnan(floats).any() else floats

    return settle(attempt, max_bits) if np.isnan(floats).any() else floats
