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

FEW_TERMS = 20
"""Up to here, steps are composed into one matrix, which costs the terms squared for each row."""

MAP_STEPS, BLOCK_STEPS = 16, 32
"""The steps in a block, with few terms and with more. A longer block saves Python's time, but
costs its length for each row. The second is a power of two."""

BATCH_STEPS = 2048
"""The blocks of so many steps are solved together, which keeps them in the processor's cache."""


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
    batches = np.split(rows, range(BATCH_STEPS, len(rows), BATCH_STEPS))
    if X.shape[1] <= FEW_TERMS:
        whole = _composed(np.array([_affine_map(X, y, some, step) for some in batches]))
        return lambda coef: whole[:-1, :-1] @ coef - whole[:-1, -1]
    blocks = [block for some in batches for block in _inverted_blocks(X, y, some, step)]

    def after(coef: FloatArray) -> FloatArray:
        for block, targets, inverse in blocks:
            coef = block_step(coef, block, targets, block.T, inverse.dot)
        return coef

    return after


def _in_blocks(cells: FloatArray, length: int) -> FloatArray:
    """Rows of zeros fill the last block, since a step on such a row changes nothing."""
    if missing := -len(cells) % length:
        cells = np.concatenate([cells, np.zeros((missing, *cells.shape[1:]))])
    return cells.reshape(-1, length, *cells.shape[1:])


def _affine_map(X: FloatArray, y: FloatArray, rows: IndexArray, step: float) -> FloatArray:
    """The matrix that takes (β, −1) to (β′, −1), where β′ follows a step on each of the rows.

    That vector leaves the same residuals on [X, Y], with targets of zero. So the steps are linear
    in it, and a block's matrix is what they make of the identity.
    """
    Z = _in_blocks(np.column_stack([X.take(rows, axis=0), y[rows]]), min(MAP_STEPS, len(rows)))
    moves = np.multiply(Z.transpose(0, 2, 1), step, order="C")
    moves[:, -1] = 0  # The −1 stays.
    products = Z @ moves

    def substitute_forward(right: FloatArray) -> FloatArray:
        for i in range(1, right.shape[1]):
            right[:, i : i + 1] -= products[:, i : i + 1, :i] @ right[:, :i]
        return right

    return _composed(block_step(np.eye(Z.shape[2]), Z, np.zeros(()), moves, substitute_forward))


def _inverted_blocks(
    X: FloatArray, y: FloatArray, rows: IndexArray, step: float
) -> Iterator[tuple[FloatArray, FloatArray, FloatArray]]:
    """Each block's rows, its targets and α(I + αT)⁻¹, which serves for any β.

    The squares along its diagonal double in size: below two that hold A and B, there goes −BTA.
    """
    length = min(BLOCK_STEPS, 1 << len(rows).bit_length())
    blocks = _in_blocks(X.take(rows, axis=0), length)
    products = blocks @ np.negative(blocks.transpose(0, 2, 1), order="C")
    inverses = np.tile(step * np.eye(length), (len(blocks), 1, 1))
    for half in (2**k for k in range(length.bit_length() - 1)):
        shape = len(blocks), *(length // (2 * half), 2 * half) * 2
        done, T = (np.einsum("bkikj->bkij", x.reshape(shape)) for x in (inverses, products))
        A, B = done[..., :half, :half], done[..., half:, half:]
        times = np.matmul if half > 1 else np.multiply
        times(times(B, T[..., half:, :half]), A, out=done[..., half:, :half])
    return zip(blocks, _in_blocks(y[rows], length), inverses, strict=True)


def _composed(maps: FloatArray) -> FloatArray:
    """The product of the matrices, with the first on the right. Neighbours are paired off."""
    while len(maps) > 1:
        maps = np.concatenate([maps[1::2] @ maps[:-1:2], maps[len(maps) // 2 * 2 :]])
    return maps.squeeze(axis=0)
