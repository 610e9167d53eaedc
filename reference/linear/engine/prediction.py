"""Z·c for each row of Z = [1, terms, y], rounded once: a prediction, or a residual."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
from flint import arb

from reference.data.cells import objects
from reference.exact.balls import working_precision
from reference.exact.digits import BASE, DIGIT_BITS, LARGEST_DIGIT
from reference.exact.integers import PRECISION, FloatArray
from reference.exact.reals import FIRST_BITS, MAX_BITS, Precision, Real, settle, to_float
from reference.linear.design import Observations
from reference.linear.engine.blocks import (
    Sweep,
    first_twins,
    level_codes,
    lines,
    sweeps,
)
from reference.linear.engine.gram_matrix import many_levels
from reference.linear.engine.row_blocks import Figures, RowBlock, by_row

Coefficients = Callable[[Precision], Sequence[Real]]
"""One coefficient for each column of Z, to any precision."""

_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal
_FAR_EXPONENT = 4_000
"""Scaling by more than this power of two takes any float out of range just the same."""


def combine(data: Observations, coef: Coefficients, max_bits: int = MAX_BITS) -> FloatArray:
    """Floats settle nearly every row. Balls, and then rationals, settle those that are left."""
    result = np.full(len(data), np.nan)
    pending = np.ones(len(data), dtype=bool)
    levels, coef = many_levels(data.design), cache(coef)
    codes = level_codes(data, levels)
    for sweep in sweeps(data, pending, levels):
        values = settle(partial(_finite, coef), max_bits)
        parts, by_level, error, exponent = _fixed_point(sweep, values, levels)
        for block in sweep.blocks(pending):
            sums = np.array([part @ block.digits for part in parts])  # faster than one product
            if levels:
                sums += by_level[:, codes[block.rows]]
            result[block.rows] = np.where(block.fits, _round(sums, error, exponent), np.nan)
    left = np.flatnonzero(np.isnan(result))
    # Exact zeros need rationals, and they mostly come from the many equal rows of a few levels.
    twins = first_twins([*data.table.columns, data.target], left)
    pending[:], pending[twins] = False, True

    def in_balls(rows: Observations, bits: Precision) -> list[Figures]:
        totals = RowBlock.of(rows, range(data.design.width), bits).times(coef(bits), bits)
        return [[to_float(total)] for total in totals]

    if len(left):
        result[left] = by_row(data, pending, in_balls, 1, max_bits)[0, twins]
    return result


def _finite(coef: Coefficients, bits: Precision) -> Sequence[Real] | None:
    values = coef(bits)
    return values if all(arb(value).is_finite() for value in values) else None


def _fixed_point(
    sweep: Sweep, coef: Sequence[Real], levels: range
) -> tuple[FloatArray, FloatArray, float, int]:
    """Each digit's and level's coefficient in three parts, a row's error bound, and their scale.

    With m digits in a row, w = 32 − ⌈log₂ m⌉ and the coefficients scaled to at most 2ʷ, the first
    part is whole and the second a multiple of 2⁻ʷ below 1. Their sums over a row are then exact.
    A row's level counts as one more digit, of the largest size.
    """
    size = sweep.size + bool(levels)
    width = part_bits(size)
    with working_precision(FIRST_BITS):
        balls = [
            arb(coef[column]) * sweep.units[column] * BASE ** int(place)
            for place, column in zip(*lines(sweep.panels), strict=True)
        ]
        unit = arb(1) / LARGEST_DIGIT
        balls += [unit * coef[column] for column in levels]
        significand, exponent = max(ball.abs_upper() for ball in balls).man_exp()
        scale = int(exponent) + significand.bit_length() - width
        rest = objects(balls) * arb(2) ** -scale
        parts = np.empty((3, len(balls)))
        for part, step in zip(parts, (1.0, 2.0**-width, None), strict=True):
            close = rest.astype(np.float64)
            part[...] = close if step is None else np.rint(close / step) * step
            rest = rest - part.astype(object)
        missed = [ball.abs_upper() for ball in rest]
        neglected = float(sum(missed[: sweep.size], max(missed[sweep.size :], default=arb(0))))
    of_digits, of_levels = np.hsplit(parts, [sweep.size])
    return of_digits, of_levels * LARGEST_DIGIT, error_bound(neglected, size, width), scale


def part_bits(size: int) -> int:
    """The w for which any sum of `size` digits, each times at most 2ʷ, stays within 2⁵³."""
    return PRECISION - DIGIT_BITS - (size - 1).bit_length()


def error_bound(neglected: float, size: int, width: int) -> float:
    """How far the number that `_round` rounds can be from the row's true sum.

    The parts miss the coefficients by `neglected` in all, and a digit is at most 2²¹. The third
    sum has m terms, of size S ≤ m·2²¹·2⁻ʷ together, so it errs by at most m·u·S, with u = 2⁻⁵³.
    Two more additions err by at most u(1 + S) each. Doubling covers the terms of second order,
    underflow, and the rounding of this bound.
    """
    third = math.ldexp(size, DIGIT_BITS - width)
    roundings = math.ldexp(size * third + 2 * (1 + third), -PRECISION)
    return 2 * (math.ldexp(neglected, DIGIT_BITS) + roundings)


def _round(sums: FloatArray, error: float, exponent: int) -> FloatArray:
    """The three sums' total times 2**exponent, or NaN where its rounding is in doubt."""
    first, second, third = sums
    high = first + second
    taken = high - first
    low = ((first - (high - taken)) + (second - taken)) + third  # Knuth's error-free sum
    below, above = high + (low - error), high + (low + error)
    with np.errstate(over="ignore", under="ignore"):
        scaled = np.ldexp(below, max(-_FAR_EXPONENT, min(exponent, _FAR_EXPONENT)))
    # Scaling into the subnormals would round a second time.
    return np.where((below == above) & (np.abs(scaled) > _SMALLEST_NORMAL), scaled, np.nan)
