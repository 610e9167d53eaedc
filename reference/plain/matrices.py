"""Matrices, and Gauss–Jordan elimination. A vector is a matrix of one column.

>>> A = Matrix([[2, 1], [1, 3]])
>>> A.solve(Matrix.column([3, 5])).entries()
[Fraction(4, 5), Fraction(7, 5)]
>>> print(*Matrix([[1, 2], [2, 4]]).null_space().entries())
-2 1
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction

ZERO, ONE = Fraction(0), Fraction(1)


class Matrix:
    """A list of rows. `width` is needed only when there are no rows to show it."""

    def __init__(self, rows: Iterable[Iterable[Fraction | int]], width: int = 0) -> None:
        self.rows = [[ONE * entry for entry in row] for row in rows]  # integers become fractions
        self.height = len(self.rows)
        self.width = len(self.rows[0]) if self.rows else width

    @staticmethod
    def column(entries: Iterable[Fraction | int]) -> "Matrix":
        return Matrix(([entry] for entry in entries), width=1)

    @staticmethod
    def diagonal(entries: Sequence[Fraction | int]) -> "Matrix":
        indices = range(len(entries))
        return Matrix([entries[i] if i == j else 0 for j in indices] for i in indices)

    @staticmethod
    def identity(size: int) -> "Matrix":
        return Matrix.diagonal([1] * size)

    def __getitem__(self, index: tuple[int, int]) -> Fraction:
        return self.rows[index[0]][index[1]]

    def entries(self) -> list[Fraction]:
        """All the entries, row by row."""
        return [entry for row in self.rows for entry in row]

    def take(self, rows: Iterable[int], columns: Sequence[int]) -> "Matrix":
        """The entries where some rows meet some columns."""
        return Matrix(([self[i, j] for j in columns] for i in rows), len(columns))

    @property
    def T(self) -> "Matrix":
        """The transpose."""
        return Matrix(([row[j] for row in self.rows] for j in range(self.width)), self.height)

    def __add__(self, other: "Matrix") -> "Matrix":
        pairs = zip(self.rows, other.rows, strict=True)
        return Matrix(([a + b for a, b in zip(u, v, strict=True)] for u, v in pairs), self.width)

    def __sub__(self, other: "Matrix") -> "Matrix":
        return self + other * -1

    def __mul__(self, factor: Fraction | int) -> "Matrix":
        return Matrix(([entry * factor for entry in row] for row in self.rows), self.width)

    __rmul__ = __mul__

    def __matmul__(self, other: "Matrix") -> "Matrix":
        columns = other.T.rows
        return Matrix(([dot(row, column) for column in columns] for row in self.rows), other.width)

    def eliminate(self) -> tuple["Matrix", list[int]]:
        """The reduced row echelon form, and the columns of its pivots. Their number is the rank.

        Take the columns from left to right. In each, find a row that has no pivot yet, and whose
        entry is not zero. That entry is the pivot. Scale the row to make it 1, and subtract
        multiples of the row to make the rest of the column 0. A column with no pivot is a
        combination of the columns before it.
        """
        rows = list(self.rows)
        pivots: list[int] = []
        for j in range(self.width):
            top = len(pivots)  # the first row that has no pivot yet
            found = next((i for i in range(top, self.height) if rows[i][j] != 0), None)
            if found is None:
                continue
            rows[top], rows[found] = rows[found], rows[top]
            rows[top] = [entry / rows[top][j] for entry in rows[top]]
            for i, row in enumerate(rows):
                if i != top:
                    rows[i] = [a - row[j] * b for a, b in zip(row, rows[top], strict=True)]
            pivots.append(j)
        return Matrix(rows, self.width), pivots

    def solve(self, right: "Matrix") -> "Matrix":
        """A⁻¹B, for this square matrix A. Elimination takes [A | B] to [I | A⁻¹B]."""
        side_by_side = Matrix(a + b for a, b in zip(self.rows, right.rows, strict=True))
        reduced, pivots = side_by_side.eliminate()
        if pivots != list(range(self.width)):  # some column of A has no pivot
            raise ZeroDivisionError("the matrix is singular")
        return reduced.take(range(self.height), range(self.width, self.width + right.width))

    def inverse(self) -> "Matrix":
        return self.solve(Matrix.identity(self.height))

    def null_space(self) -> "Matrix":
        """Independent columns whose combinations are all the v with Av = 0, for this matrix A.

        An entry of v is free if its column has no pivot. Each reduced row says that its pivot's
        entry is minus a combination of the free ones. Set each of those to 1 in turn, and the
        other free ones to 0.
        """
        reduced, pivots = self.eliminate()
        free = [j for j in range(self.width) if j not in pivots]
        rows = Matrix.identity(self.width).rows
        for i, pivot in enumerate(pivots):
            rows[pivot] = [-entry for entry in reduced.rows[i]]
        return Matrix(rows).take(range(self.width), free)


def dot(u: Sequence[Fraction], v: Sequence[Fraction]) -> Fraction:
    """The inner product, Σuᵢvᵢ."""
    return sum((a * b for a, b in zip(u, v, strict=True)), ZERO)
