"""Which new rows break a dependence among the columns of a fit.

All equally good fits predict alike for a row that keeps the dependences. For any other row they
differ, and the fit of least norm is only a convention. This check warns, and changes no prediction,
so it is made in floats.
"""

from collections.abc import Callable
from functools import partial
from random import Random

import numpy as np
from flint import arb, fmpq

from reference.data.cells import objects
from reference.exact.balls import working_precision
from reference.exact.definite import scales
from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import PRECISION, FloatArray, Integers, Mask
from reference.exact.reals import FIRST_BITS, Precision, settle
from reference.linear.design import Observations
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import besides
from reference.linear.engine.moments import Moments
from reference.linear.engine.rank import Dependences, Support
from reference.linear.engine.term_errors import term_errors
from reference.plain.options.input_rounding import FLOAT64_BITS, FLOAT_ERROR

_LEAST_ERROR = float(FLOAT_ERROR[FLOAT64_BITS])


class Span:
    """The dependences as vectors v, for which Zv is zero but for rounding on the fitted rows.

    Dependences among the same columns are added into one vector, since wide data has hundreds.
    Their weights are fixed and irregular, so that the misfits of a row are most unlikely to cancel.
    """

    def __init__(
        self,
        moments: Moments,
        found: Dependences,
        equations: Callable[[Support], Equations],
        max_bits: int,
    ) -> None:
        # A rounded column's support leaves out tiny coefficients, without which Zv is longer.
        supports = found.supports | dict.fromkeys(found.rounded, (*found.basis,))
        gram, groups = moments.gram, Dependences(found.basis, supports).by_support()
        null = np.zeros((gram.width, len(groups)))
        for vector, (support, columns) in zip(null.T, groups.items(), strict=True):
            if not support:  # columns of zeros, which may be thousands of empty cells
                vector[columns] = [1 + Random(column).random() for column in columns]
                continue
            sizes, draw = scales(gram.squares(columns)), Random(0).getrandbits
            weights = objects([(2**20 + draw(20)) << (max(sizes) - size) for size in sizes])
            side = gram.block(columns, support).T @ weights[:, None]
            solve, top = partial(equations(support).solve, side), max(weights)
            vector[[*support]] = settle(partial(_floats, solve, top), max_bits)
            vector[columns] = -weights / top
        self._levels = levels = gram.levels
        self._by_level = null[levels] if levels else np.zeros((1, len(groups)))
        self._columns = [j for j in besides(levels, gram.width) if null[j].any()]
        self._null, errors = null[self._columns], term_errors(moments)
        guessed = [
            sum(float(min(e.guessed, fmpq(1))) for e in errors.get(j, {}).values()) ** 0.5
            for j in self._columns
        ]
        self._slack = np.abs(self._null) * np.maximum(guessed, _LEAST_ERROR)[:, None]
        self._typical = settle(lambda _: _roots(gram.squares(self._columns), gram.entry(0, 0)))

    def outside(self, data: Observations) -> Mask:
        """The rows in which some Zv is more than rounding explains.

        A cell may be off by its column's relative error, and at least by a float64's, times its
        own size plus the column's typical size.
        """
        outside = np.zeros(len(data), dtype=bool)
        for start in range(0, len(data), BLOCK_ROWS):
            part = data.take(rows := slice(start, start + BLOCK_ROWS))
            columns = [part.column(j).rounded() for j in self._columns]
            cells = np.reshape(columns, (-1, len(part))).T
            own = self._by_level[level_codes(part, self._levels)]
            with np.errstate(all="ignore"):
                allowed = (np.abs(cells) + self._typical) @ self._slack + _LEAST_ERROR * np.abs(own)
                outside[rows] = (np.abs(cells @ self._null + own) > allowed).any(axis=1)
        return outside


def _roots(squares: Integers, weight: int) -> FloatArray:
    return np.array([float((arb(square) / weight).sqrt()) for square in squares])


def _floats(
    solve: Callable[[Precision], Integers], divisor: int, bits: Precision
) -> list[float] | None:
    """A solution in floats, unless a ball is too wide to give a float's bits."""
    with working_precision(bits or FIRST_BITS):
        balls = [arb(value) / divisor for value in solve(bits).flat]
    if any(ball.rel_accuracy_bits() < PRECISION for ball in balls):
        return None
    return [*map(float, balls)]
