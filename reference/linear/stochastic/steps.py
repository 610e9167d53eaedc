"""The steps of stochastic gradient descent: one row at a time, or the same in blocks of rows."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray
from reference.formulas.descent import block_step, sgd_step

Array: TypeAlias = NDArray[Any]
"""Floats, or rationals in an array of objects."""

BLOCK_STEPS = 32
"""A power of two. A longer block saves Python's time, but its inverse costs more for each row."""

_BATCH = 96
"""So many blocks are inverted together, which keeps them in the processor's cache."""


def take_steps(
    X: Array,
    y: Array,
    coef: Array,
    rows: Iterable[int],
    steps: Iterable[float | fmpq],
    penalties: FloatArray | None = None,
) -> Iterator[Array]:
    """β after a step on each of the rows, with the size of each taken from `steps`.

    With `penalties` λ, a step also takes αλⱼβⱼ from each βⱼ, but never more than all of it.
    """
    for row, step in zip(rows, steps, strict=False):
        moved = sgd_step(coef, X[row], y[row], step)
        if penalties is not None:
            moved -= np.minimum(float(step) * penalties, 1) * coef
        coef = moved
        yield coef


class BlockedSteps:
    """Steps of one size on the given rows. Up to rounding, it ends where `take_steps` does.

    The steps of a block are one triangular system, whose matrix does not depend on β. So the
    matrices of all blocks are inverted beforehand, and serve for any β.
    """

    def __init__(self, X: FloatArray, y: FloatArray, rows: IndexArray, step: float) -> None:
        self.rows, self.step = rows, step
        length = min(BLOCK_STEPS, 1 << len(rows).bit_length())
        blocks = np.append(rows, np.zeros(-len(rows) % length, np.intp)).reshape(-1, length)
        self._X, self._y = X.take(blocks, axis=0), y[blocks]
        self._X[-1, len(rows) % length or length :] = 0  # a step on a row of zeros changes nothing
        self._inverses = np.zeros((len(blocks), length, length))
        for start in range(0, len(blocks), _BATCH):
            batch = slice(start, start + _BATCH)
            _invert(self._X[batch], step, self._inverses[batch])

    def after(self, coef: FloatArray) -> FloatArray:
        """β after all the steps."""
        for rows, targets, inverse in zip(self._X, self._y, self._inverses, strict=True):
            coef = block_step(coef, rows, targets, inverse)
        return coef


def _invert(blocks: FloatArray, step: float, out: FloatArray) -> None:
    """Write α(I + αT)⁻¹ for each block into `out`, which is zeros.

    The squares along its diagonal double in size: below two that hold A and B, there goes −BTA.
    """
    count, length, _ = out.shape
    products = blocks @ np.negative(blocks.transpose(0, 2, 1), order="C")
    np.einsum("bii->bi", out)[:] = step
    for half in (2**k for k in range(length.bit_length() - 1)):
        shape = count, *(length // (2 * half), 2 * half) * 2
        done, T = (np.einsum("bkikj->bkij", x.reshape(shape)) for x in (out, products))
        A, B = done[..., :half, :half], done[..., half:, half:]
        times = np.matmul if half > 1 else np.multiply
        times(times(B, T[..., half:, :half]), A, out=done[..., half:, :half])
