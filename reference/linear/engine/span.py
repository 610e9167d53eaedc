"""Which new rows break a dependence among the columns of a fit.

All equally good fits predict alike for a row that keeps the dependences. For any other row they
differ, and the fit of least norm is only a convention. This check warns, and changes no prediction,
so it is made in floats.
"""

from collections.abc import Callable

import numpy as np
from flint import arb

from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import PRECISION, FloatArray, Integers, Mask
from reference.exact.matrices import Precision, settle
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.moments import Moments
from reference.linear.engine.near_rank import term_errors
from reference.plain.input_rounding import FLOAT64_BITS, FLOAT_ERROR


def outside_span(
    data: Observations,
    moments: Moments,
    basis: list[int],
    dependent: list[int],
    mix: Callable[[Precision], Integers],
    reach: int,
) -> Mask:
    """The rows in which a dependent column is not, within rounding, the basis times `mix`.

    A cell may be off by its column's relative error, and at least by a float64's, times its own
    size plus the column's typical size.
    """
    gram, columns = moments.gram, np.array(basis + dependent)
    null = np.vstack([settle(lambda bits: _floats(mix(bits)), reach), -np.eye(len(dependent))])
    errors, least = term_errors(moments), float(FLOAT_ERROR[FLOAT64_BITS])
    is_level = (gram.levels.start <= columns) & (columns < gram.levels.stop)
    by_level = np.zeros((max(len(gram.levels), 1), len(dependent)))
    by_level[columns[is_level] - gram.levels.start] = null[is_level]
    used = ~is_level & null.any(axis=1)
    columns, null = columns[used].tolist(), null[used]
    shares = [
        max(least, float(errors[j].guessed) ** 0.5) if j in errors else least for j in columns
    ]
    typical = settle(lambda bits: _roots(gram.squares(columns), gram.entry(0, 0)))
    outside, step = np.zeros(len(data), dtype=bool), BLOCK_ROWS
    with np.errstate(all="ignore"):
        slack = np.abs(null) * np.array(shares)[:, None]
        for start in range(0, len(data), step):
            part = data.take(rows := slice(start, start + step))
            cells = np.array([part.column(j).rounded() for j in columns]).reshape(-1, len(part)).T
            own = by_level[level_codes(part, gram.levels)]
            allowed = (np.abs(cells) + typical) @ slack + least * np.abs(own)
            outside[rows] = (np.abs(cells @ null + own) > allowed).any(axis=1)
    return outside


def _roots(squares: Integers, weight: int) -> FloatArray:
    return np.array([float((arb(square) / weight).sqrt()) for square in squares])


def _floats(values: Integers) -> FloatArray | None:
    """Balls or rationals as floats, unless a ball is too wide to give a float's bits."""
    balls = [arb(value) for value in values.flat]
    if any(ball.rel_accuracy_bits() < PRECISION for ball in balls):
        return None
    return np.array([*map(float, balls)]).reshape(values.shape)
