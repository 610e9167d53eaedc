"""Elimination.

These theorems are about the code of reference.plain.matrices. Determinants and ranks are taken from
their definitions here, with no elimination.
"""

from fractions import Fraction
from itertools import combinations, product

from derivations.algorithms.theorems import Reals, Table, theorem
from derivations.proof import Page
from derivations.proof.errors import require, require_equal
from reference.plain.matrices import Matrix

page = Page("elimination", __doc__)


def determinant(A: Table) -> Fraction:
    """Laplace's expansion along the first row."""
    minors = ([[*row[:j], *row[j + 1 :]] for row in A[1:]] for j in range(len(A)))
    terms = [(-1) ** j * A[0][j] * determinant(minor) for j, minor in enumerate(minors)]
    return sum(terms, Fraction(0)) if A else Fraction(1)


def rank(A: Table) -> int:
    """The size of the largest square submatrix whose determinant is not zero."""
    return next(
        size
        for size in range(len(A), -1, -1)
        for rows in combinations(A, size)
        for columns in combinations(zip(*rows, strict=True), size)
        if determinant(columns) != 0
    )


@theorem(
    page,
    [Matrix.__add__, Matrix.__sub__, Matrix.__mul__, Matrix.__matmul__],
    lambda m, n: {"A": Reals((m, n)), "B": Reals((m, n)), "c": Reals()},
    up_to=[(3, 3)],
    longer=[(5, 5)],
)
def arithmetic(A: Table, B: Table, c: Fraction) -> None:
    """A + B, A − B, cA and ABᵀ have the entries that define them, for matrices up to {}."""
    left, right = Matrix(A), Matrix(B)
    for i, j in product(range(left.height), range(left.width)):
        require_equal("an entry of A + B", (left + right)[i, j], A[i][j] + B[i][j])
        require_equal("an entry of A − B", (left - right)[i, j], A[i][j] - B[i][j])
        require_equal("an entry of cA", (left * c)[i, j], c * A[i][j])
    products = [[sum(a * b for a, b in zip(u, v, strict=True)) for v in B] for u in A]
    require_equal("ABᵀ", (left @ right.T).rows, products)


@theorem(
    page,
    [Matrix.eliminate, Matrix.null_space],
    lambda m, n: {"A": Reals((m, n))},
    up_to=[(3, 3)],
    longer=[(3, 4), (4, 3)],
    label="elimination",
)
def echelon_form(A: Table) -> None:
    """Elimination finds the reduced row echelon form, the rank and a basis of the null space, of
    any matrix up to {}.
    """
    matrix = Matrix(A)
    (reduced, pivots), null = matrix.eliminate(), matrix.null_space()
    require_equal("the number of pivots", len(pivots), rank(A))
    require(pivots == sorted(pivots), "the pivots do not go from left to right")
    for i, row in enumerate(reduced.rows):
        require(not any(row[: pivots[i]] if i < len(pivots) else row), "a row starts too soon")
        require_equal(
            "a row at the pivots",
            [row[j] for j in pivots],
            [int(i == k) for k in range(len(pivots))],
        )
    mixed = matrix.take(range(len(A)), pivots) @ reduced.take(range(len(pivots)), range(len(A[0])))
    require(mixed.rows == A, "the reduced rows do not span those of A")

    require(not any((matrix @ null).entries()), "Av is not 0, for some v in the basis")
    require(
        rank(null.rows) == null.width == len(A[0]) - len(pivots), "the null space has a wrong basis"
    )


@theorem(
    page,
    [Matrix.solve, Matrix.inverse],
    lambda n: {"A": Reals((n, n)), "B": Reals((n, 2))},
    up_to=[(3,)],
    longer=[(3,)],  # at 4, z3 cannot rule out some paths that do not exist
)
def solution(A: Table, B: Table) -> None:
    """Elimination solves AX = B and inverts A if det A ≠ 0, and refuses if not, for any system of
    up to {} equations.
    """
    matrix = Matrix(A)
    try:
        X = matrix.solve(Matrix(B))
    except ZeroDivisionError:
        require(determinant(A) == 0, "A is refused, but has an inverse")
    else:
        require(determinant(A) != 0, "A has no inverse, but is not refused")
        require((matrix @ X).rows == B, "AX is not B")
        require((matrix.inverse() @ Matrix(B)).rows == X.rows, "A⁻¹B is not X")
