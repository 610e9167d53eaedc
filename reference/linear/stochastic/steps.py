"""The steps of stochastic gradient descent: one row at a time, or the same in blocks of rows."""

from collections.abc import Callable, Iterable, Iterator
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

FEW_TERMS = 20
"""Up to here, steps are composed into one matrix, which costs the terms squared for each row."""

_MAP_STEPS, _MAP_BATCH = 16, 2048
"""The steps in a block of that matrix, and the rows whose blocks fit in the cache together."""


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


def all_steps(
    X: FloatArray, y: FloatArray, rows: IndexArray, step: float
) -> Callable[[FloatArray], FloatArray]:
    """The function that takes any β to where `take_steps` ends, up to rounding."""
    if X.shape[1] > FEW_TERMS:
        return BlockedSteps(X, y, rows, step).after
    batches = np.split(rows, range(_MAP_BATCH, len(rows), _MAP_BATCH))
    whole = _composed(np.array([_affine_map(X.take(k, axis=0), y[k], step) for k in batches]))
    return lambda coef: whole[:-1, :-1] @ coef + whole[:-1, -1]


def _affine_map(X: FloatArray, y: FloatArray, step: float) -> FloatArray:
    """The matrix that takes (β, 1) to (β′, 1), where β′ follows a step on each of the rows.

    With Z = [−X, Y], a block's residuals are (I + αT)⁻¹Z times (β, 1), as in `block_step`. Forward
    substitution puts that matrix in the place of Z, for all blocks at once.
    """
    length, size = min(_MAP_STEPS, len(y)), X.shape[1] + 1
    Z = np.zeros((len(y) + -len(y) % length, size))  # a step on a row of zeros changes nothing
    Z[: len(y), :-1], Z[: len(y), -1] = -X, y
    Z = Z.reshape(-1, length, size)
    moves = np.multiply(Z.transpose(0, 2, 1), -step, order="C")
    moves[:, -1] = 0  # αXᵀ, above a row that leaves the 1 alone
    products = Z @ moves
    for i in range(1, length):
        Z[:, i : i + 1] += products[:, i : i + 1, :i] @ Z[:, :i]
    return _composed(np.eye(size) + moves @ Z)


def _composed(maps: FloatArray) -> FloatArray:
    """The product of the matrices, with the first on the right. Neighbours are paired off."""
    while len(maps) > 1:
        maps = np.concatenate([maps[1::2] @ maps[:-1:2], maps[len(maps) // 2 * 2 :]])
    return maps.squeeze(axis=0)


class BlockedSteps:
    """Steps of one size on the given rows. Up to rounding, it ends where `take_steps` does.

    The steps of a block are one triangular system, whose matrix does not depend on β. So the
    matrices of all blocks are inverted beforehand, and serve for any β.
    """

    def __init__(self, X: FloatArray, y: FloatArray, rows: IndexArray, step: float) -> None:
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
