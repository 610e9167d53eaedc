"""The conditioning of a design A, with its columns as given, scaled, or centred.

A frame is a change of columns from A to AT. The fit is the same in each, with the coefficients
γ = T⁻¹β, but a float solver's error depends on the frame that it works in.
"""

import numpy as np
from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from reference.exact.balls import refine, working_precision
from reference.exact.integers import FloatArray
from reference.exact.lazy import cached_property
from reference.oracle.judges.vectors import FEW_TERMS, identity, product

_CLEAR, _AMPLE_BITS = 1e-8, 128


class Frame:
    """The columns AT, from T, T⁻¹ and (AT)ᵀAT."""

    def __init__(self, change: fmpq_mat, back: fmpq_mat, gram: fmpq_mat, rank: int) -> None:
        self.change, self.back, self.gram, self.rank = change, back, gram, rank
        self.metric = change * change.transpose()
        """TTᵀ, whose quadratic form in c is ‖Tᵀc‖²."""
        greatest, _, self._least_share = _dominant(gram)
        self.largest = greatest.sqrt()
        """σ, the largest singular value of AT."""

    @cached_property
    def inverse(self) -> fmpq_mat:
        """The Gram matrix's pseudoinverse, to far more digits than a float has."""
        if (size := self.gram.nrows()) > FEW_TERMS and self._least_share > _CLEAR:
            with working_precision(_AMPLE_BITS):  # So mild a matrix needs no bound on the error.
                found = arb_mat(self.gram).solve(arb_mat(identity(size)), algorithm="approx")
            return _midpoints(found)
        if self.rank == size:
            return _inverse(self.gram)
        if not self.rank:
            return self.gram
        span = fmpq_mat(self.gram.rref()[0].tolist()[: self.rank])
        return span.transpose() * _inverse(span * self.gram * span.transpose()) * span

    @cached_property
    def condition(self) -> arb:
        """κ: σ over the least singular value that is not exactly zero."""
        if self._least_share > _CLEAR:
            return arb(self._least_share).rsqrt().mid()
        return (self.largest * _dominant(self.inverse)[0].sqrt()).mid()

    @property
    def weakest(self) -> FloatArray:
        """The direction of that least singular value, which a rank cut-off drops first."""
        return _dominant(self.inverse)[1]

    def coordinates(self, coef: list[fmpq]) -> list[fmpq]:
        """γ = T⁻¹β."""
        return product(self.back, coef)


def frames(gram: list[list[fmpq]], rank: int, intercept: bool) -> dict[str, Frame]:
    """The three frames, in the order that the bounds take them.

    Without an intercept, centring changes nothing.
    """
    size = len(gram)
    given, scaled, unscaled, centred = (fmpq_mat(identity(size)) for _ in range(4))
    for j in range(size):
        scaled[j, j] = arb(gram[j][j] or 1).rsqrt().mid().fmpq()
        unscaled[j, j] = 1 / scaled[j, j]
        if intercept and j:
            centred[0, j] = -gram[0][j] / gram[0][0]
    G = fmpq_mat(gram)
    return {
        "given": Frame(given, given, G, rank),
        "scaled": Frame(scaled, unscaled, scaled * G * scaled, rank),
        "centred": Frame(centred, 2 * given - centred, centred.transpose() * G * centred, rank),
    }


def _inverse(matrix: fmpq_mat) -> fmpq_mat:
    """In balls, which is much faster than in rationals. A quadratic form in the inverse can lose
    as many bits again as finding it did, so over half of them must be left."""
    size = matrix.nrows()

    def attempt() -> fmpq_mat | None:
        found = arb_mat(matrix).inv(nonstop=True)
        if any(found[j, j].rel_accuracy_bits() < ctx.prec // 2 + 64 for j in range(size)):
            return None
        return _midpoints(found)

    return refine(attempt)


def _midpoints(balls: arb_mat) -> fmpq_mat:
    return fmpq_mat([[entry.mid().fmpq() for entry in row] for row in balls.tolist()])


def _dominant(matrix: fmpq_mat) -> tuple[arb, FloatArray, float]:
    """The largest eigenvalue of a Gram matrix and its vector, which floats find accurately.

    Last comes the least eigenvalue as a share of it, which they do if it is `_CLEAR` of zero.
    """
    size = matrix.nrows()
    trace = arb(sum((matrix[j, j] for j in range(size)), fmpq()) or 1)
    shares = np.array([*map(float, (arb_mat(matrix) / trace).entries())])
    values, vectors = np.linalg.eigh(shares.reshape(size, size))
    return (trace * float(values[-1] or 1)).mid(), vectors[:, -1], values[0] / (values[-1] or 1)
