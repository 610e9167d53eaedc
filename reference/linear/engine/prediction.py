"""Z·c for each row of Z = [1, terms, y], rounded once: a prediction, or a residual."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from flint import arb, fmpq

from reference.exact.balls import working_precision
from reference.exact.digits import BASE, DIGIT_BITS
from reference.exact.integers import PRECISION, FloatArray, Integers
from reference.exact.matrices import FIRST_BITS, REACH, Mat, Precision, Real, lift, settle, to_float
from reference.linear.design import Observations
from reference.linear.engine.blocks import Sweep, integer_blocks, lines, sweeps

Coefficients = Callable[[Precision], Sequence[Real]]
"""One coefficient for each column of Z, to any precision."""

_SMALLEST_NORMAL = np.finfo(np.float64).smallest_normal
_FAR_EXPONENT = 4_000
"""Scaling by more than this power of two takes any float out of range just the same."""


def combine(data: Observations, coef: Coefficients, reach: int = REACH) -> FloatArray:
    """Floats settle nearly every row. Balls, and then rationals, settle those that are left."""
    result = np.full(len(data), np.nan)
    pending = np.ones(len(data), dtype=bool)
    for sweep in sweeps(data, pending):
        parts, error, exponent = _fixed_point(sweep, settle(partial(_finite, coef), reach))
        for block in sweep.blocks(pending):
            values = _round([part @ block.digits for part in parts], error, exponent)
            result[block.rows] = np.where(block.fits, values, np.nan)
    for rows, Z, units in integer_blocks(data, np.isnan(result)):
        values = np.full(len(rows), np.nan)
        result[rows] = settle(partial(_fill, values, Z, units, coef), reach)
    return result


def _finite(coef: Coefficients, bits: Precision) -> Sequence[Real] | None:
    values = coef(bits)
    return values if all(arb(value).is_finite() for value in values) else None


def _fixed_point(sweep: Sweep, coef: Sequence[Real]) -> tuple[FloatArray, float, int]:
    """Each digit's coefficient in three parts, a bound on a row's error, and their common scale.

    With m digits in a row, w = 32 − ⌈log₂ m⌉ and the coefficients scaled to at most 2ʷ, the first
    part is whole and the second a multiple of 2⁻ʷ below 1. Their sums over a row are then exact.
    """
    width = PRECISION - DIGIT_BITS - (sweep.size - 1).bit_length()
    with working_precision(FIRST_BITS):
        balls = [
            arb(coef[column]) * sweep.units[column] * BASE ** int(place)
            for place, column in zip(*lines(sweep.panels), strict=True)
        ]
        significand, exponent = max(ball.abs_upper() for ball in balls).man_exp()
        scale = int(exponent) + significand.bit_length() - width
        rest = np.array(balls, dtype=object) * arb(2) ** -scale
        parts = np.empty((3, sweep.size))
        for part, step in zip(parts, (1.0, 2.0**-width, None), strict=True):
            close = rest.astype(np.float64)
            part[...] = close if step is None else np.rint(close / step) * step
            rest = rest - part.astype(object)
        neglected = float(sum((ball.abs_upper() for ball in rest), arb(0)))
    return parts, error_bound(neglected, sweep.size, width), scale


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


def _round(sums: Sequence[FloatArray], error: float, exponent: int) -> FloatArray:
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


def _fill(
    values: FloatArray, Z: Integers, units: list[fmpq], coef: Coefficients, bits: Precision
) -> FloatArray | None:
    """Fill in the NaNs among `values` that this precision decides; give them back once all are."""
    rows = np.flatnonzero(np.isnan(values))
    scaled = [c * lift(unit, bits) for c, unit in zip(coef(bits), units, strict=True)]
    totals = Mat.of(Z[rows], bits) @ Mat.column(scaled, bits)
    values[rows] = [to_float(total) for total in totals.entries()]  # None is stored as NaN
    return None if np.isnan(values).any() else values
