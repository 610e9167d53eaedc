"""The steps of stochastic gradient descent: one row at a time, or the same in blocks of rows."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.exact.integers import FloatArray, IndexArray
from reference.formulas.descent import block_step, sgd_step

Array: TypeAlias = NDArray[Any]
"""Floats, or rationals in an array of objects."""

FEW_TERMS = 30
"""Up to here, steps are composed into one matrix, which costs the terms squared for each row."""

BLOCK_STEPS = 16
"""A longer block saves Python's time, but costs its length for each row. With more than a few
terms, each block is a call of its own, and is twice as long."""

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
    if (size := X.shape[1]) <= FEW_TERMS:
        solved = (_solved_blocks(X, y, some, step, BLOCK_STEPS) for some in batches)
        whole = _composed(np.array([_composed(np.eye(size + 1) - M @ Z) for M, Z in solved]))
        return lambda coef: whole[:-1, :-1] @ coef - whole[:-1, -1]
    blocks: list[tuple[FloatArray, FloatArray, FloatArray]] = []
    for M, Z in (_solved_blocks(X, y, some, step, 2 * BLOCK_STEPS) for some in batches):
        blocks += zip(M[:, :-1], Z[..., :-1], Z[..., -1], strict=True)
    return lambda start: reduce(lambda coef, block: block_step(coef, *block), blocks, start)


def _solved_blocks(
    X: FloatArray, y: FloatArray, rows: IndexArray, step: float, length: int
) -> tuple[FloatArray, FloatArray]:
    """For each block of steps, M = αXᵀ above a row of zeros, and Z = (I + αT)⁻¹[X, Y].

    By `block_step`, I − MZ takes (β, −1) to (β′, −1). Forward substitution solves all the blocks at
    once. Rows of zeros fill the last one, since a step on such a row changes nothing.
    """
    length, size = min(length, len(rows)), X.shape[1] + 1
    Z = np.zeros((len(rows) + -len(rows) % length, size))
    Z[: len(rows), :-1], Z[: len(rows), -1] = X.take(rows, axis=0), y[rows]
    Z = Z.reshape(-1, length, size)
    M = np.multiply(Z.transpose(0, 2, 1), step, order="C")
    M[:, -1] = 0
    products = Z @ M
    for i in range(1, length):
        Z[:, i : i + 1] -= products[:, i : i + 1, :i] @ Z[:, :i]
    return M, Z


def _composed(maps: FloatArray) -> FloatArray:
    """The product of the matrices, with the first on the right. Neighbours are paired off."""
    while len(maps) > 1:
        maps = np.concatenate([maps[1::2] @ maps[:-1:2], maps[len(maps) // 2 * 2 :]])
    return maps.squeeze(axis=0)
