"""`numpy.linalg` on the explorer's numbers."""

import numpy as np

from derivations.compare.arrays import Cells, array, number_of
from derivations.paths.numbers import any_sign, lifted
from derivations.paths.path import current, escape


def determinant(A: Cells) -> Cells:
    """By expansion along the first row, which asks no question and so makes no new path."""
    if len(A) == 0:
        return lifted(1)
    return sum((-1) ** j * entry * _minor(A, 0, j) for j, entry in enumerate(A[0]))


def _minor(A: Cells, i: int, j: int) -> Cells:
    return determinant([[*row[:j], *row[j + 1 :]] for row in [*A[:i], *A[i + 1 :]]])


def solve(A: Cells, b: Cells) -> Cells:
    """Cramer's rule."""
    A = np.asarray(A, dtype=object)
    if A.shape != (len(A), len(A)) or not (divisor := determinant(A)):
        raise np.linalg.LinAlgError("the matrix is singular, or not square")
    places = range(len(A))
    adjugate = [[(-1) ** (i + j) * _minor(A, j, i) for j in places] for i in places]
    return array(adjugate) @ array(b) / divisor


def _of_full_rank(A: Cells, cutoff: float | None = None) -> Cells:
    if cutoff not in (None, -1) or not determinant(array(A).T @ array(A)):
        escape("it needs the singular values of a matrix")
    current().hypotheses.add("no singular value falls below NumPy's default cut-off")
    return array(A)


def _pinv(A: Cells, rcond: float | None = None) -> Cells:
    A = _of_full_rank(A, rcond)
    return solve(A.T @ A, A.T)


def _lstsq(A: Cells, b: Cells, rcond: float | None = None) -> Cells:
    """The singular values are left out."""
    solution, (n, p) = _pinv(A, rcond) @ b, array(A).shape
    squares = ((array(A) @ solution - b) ** 2).reshape(n, -1).sum(0)
    return solution, squares if n > p else squares[:0], p, None


def _cholesky(A: Cells) -> Cells:
    L = array(A) * 0
    for i, j in zip(*np.tril_indices(len(A)), strict=True):
        rest = A[i][j] - (L[i] * L[j]).sum()
        L[i, j] = number_of(rest).sqrt() if i == j else rest / L[j, j]
    return L


def _qr(A: Cells) -> Cells:
    """LAPACK's signs depend on its method, so each row of R may have either."""
    A = array(A)
    R = _cholesky(A.T @ A).T * [[any_sign()] for _ in A.T]
    return solve(R.T, A.T).T, R


EXACT_VERSIONS: dict[object, object] = {
    np.linalg.det: determinant,
    np.linalg.solve: solve,
    np.linalg.inv: lambda A: solve(A, np.eye(len(A), dtype=int)),
    np.linalg.pinv: _pinv,
    np.linalg.matrix_rank: lambda A: _of_full_rank(A).shape[1],
    np.linalg.lstsq: _lstsq,
    np.linalg.cholesky: _cholesky,
    np.linalg.qr: _qr,
}
