"""Matrices of `Fraction`s, with the operators that the formulas use. A vector is a column."""

from collections.abc import Iterable, Sequence
from fractions import Fraction


class Matrix:
    """A list of rows. `width` is needed only when there are none.

    >>> A = Matrix([[2, 1], [1, 3]])
    >>> A.solve(Matrix.column([3, 5])).entries()
    [Fraction(4, 5), Fraction(7, 5)]
    """

    def __init__(self, rows: Iterable[Iterable[int | Fraction]], width: int = 0) -> None:
        self.rows = [[Fraction(entry) for entry in row] for row in rows]
        self.height = len(self.rows)
        self.width = len(self.rows[0]) if self.rows else width

    @staticmethod
    def column(entries: Iterable[int | Fraction]) -> "Matrix":
        return Matrix(([entry] for entry in entries), width=1)

    @staticmethod
    def diagonal(entries: Sequence[int | Fraction]) -> "Matrix":
        indices = range(len(entries))
        return Matrix([entries[i] if i == j else 0 for j in indices] for i in indices)

    @staticmethod
    def identity(size: int) -> "Matrix":
        return Matrix.diagonal([1] * size)

    @property
    def T(self) -> "Matrix":
        """The transpose."""
        return Matrix(([row[j] for row in self.rows] for j in range(self.width)), self.height)

    def __getitem__(self, index: tuple[int, int]) -> Fraction:
        return self.rows[index[0]][index[1]]

    def entries(self) -> list[Fraction]:
        """All the entries, row by row."""
        return [entry for row in self.rows for entry in row]

    def take(self, rows: Iterable[int], columns: Sequence[int]) -> "Matrix":
        """The entries where some rows meet some columns."""
        return Matrix(([self[i, j] for j in columns] for i in rows), len(columns))

    def __matmul__(self, other: "Matrix") -> "Matrix":
        columns = other.T.rows
        return Matrix(([dot(row, column) for column in columns] for row in self.rows), other.width)

    def __add__(self, other: "Matrix") -> "Matrix":
        pairs = zip(self.rows, other.rows, strict=True)
        return Matrix(([a + b for a, b in zip(u, v, strict=True)] for u, v in pairs), self.width)

    def __sub__(self, other: "Matrix") -> "Matrix":
        return self + other * -1

    def __mul__(self, factor: int | Fraction) -> "Matrix":
        return Matrix(([entry * factor for entry in row] for row in self.rows), self.width)

    __rmul__ = __mul__

    def solve(self, right: "Matrix") -> "Matrix":
        """A⁻¹B for an invertible A, by Gauss–Jordan elimination of [A | B] to [I | A⁻¹B]."""
        rows = [mine + theirs for mine, theirs in zip(self.rows, right.rows, strict=True)]
        for j in range(self.height):
            pivot = next((i for i in range(j, self.height) if rows[i][j]), None)
            if pivot is None:
                raise ZeroDivisionError("the matrix is singular")
            rows[j], rows[pivot] = rows[pivot], rows[j]
            rows[j] = [entry / rows[j][j] for entry in rows[j]]
            for i, row in enumerate(rows):
                if i != j and row[j]:
                    rows[i] = [a - row[j] * b for a, b in zip(row, rows[j], strict=True)]
        return Matrix((row[self.width :] for row in rows), right.width)

    def inverse(self) -> "Matrix":
        return self.solve(Matrix.identity(self.height))


def dot(u: Sequence[Fraction], v: Sequence[Fraction]) -> Fraction:
    """Σuᵢvᵢ."""
    return sum((a * b for a, b in zip(u, v, strict=True) if a and b), Fraction(0))
