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
from reference.exact.balls import FIRST_PRECISION, working_precision
from reference.exact.definite import scales
from reference.exact.digits import BLOCK_ROWS
from reference.exact.integers import FloatArray, IndexArray, Integers, Mask
from reference.exact.matrices import settle_floats
from reference.exact.reals import Precision
from reference.linear.engine.blocks import level_codes
from reference.linear.engine.equations import Equations
from reference.linear.engine.gram_matrix import NO_LEVELS, besides
from reference.linear.engine.moments import Moments
from reference.linear.engine.rank import Dependences, Support, by_support
from reference.linear.engine.term_errors import term_errors
from reference.linear.observations import Observations
from reference.plain.options.input_rounding import FLOAT64_BITS, FLOAT_ERROR

LEAST_ERROR = float(FLOAT_ERROR[FLOAT64_BITS])
"""Any cell may be off by this share."""


class Span:
    """The dependences, as the columns v of `null`: Zv is zero but for rounding on the fitted rows.

    A cell may move Zv by its `slack`, times its own size plus its column's `typical` size. All
    three have a row for each column of Z but y.
    """

    def __init__(
        self, null: FloatArray, slack: FloatArray, typical: FloatArray, levels: range = NO_LEVELS
    ) -> None:
        is_used = np.asarray(null.any(axis=1))
        is_used[0] = is_used[levels] = False
        self._columns, self._levels = np.flatnonzero(is_used), levels
        self._null, self._slack = null[is_used], slack[is_used]
        # What the constant and a row's level add to Zv and to its allowance, by level.
        self._own, self._least = (x[0] + x[levels] if levels else x[:1] for x in (null, slack))
        self._least = self._least + typical @ slack

    def outside(self, data: Observations) -> Mask:
        """The rows in which some Zv is more than rounding explains."""
        if data.table.matrix is not None and data.design.degree == 1:
            return self.outside_matrix(data.table.matrix)
        outside = np.zeros(len(data), dtype=bool)
        for start in range(0, len(data), BLOCK_ROWS):
            part = data.take(rows := slice(start, start + BLOCK_ROWS))
            cells = np.reshape(
                [part.column(int(j)).rounded() for j in self._columns], (-1, len(part))
            )
            outside[rows] = self._breaks(cells.T, level_codes(part, self._levels))
        return outside

    def outside_matrix(self, X: FloatArray) -> Mask:
        """The same for rows whose terms are the columns of a matrix."""
        return self._breaks(X if len(self._columns) == X.shape[1] else X[:, self._columns - 1], 0)

    @np.errstate(all="ignore")
    def _breaks(self, cells: FloatArray, codes: IndexArray | int) -> Mask:
        allowed = abs(cells) @ self._slack + self._least[codes]
        return np.asarray((abs(cells @ self._null + self._own[codes]) > allowed).any(axis=1))


def span_of(
    moments: Moments, found: Dependences, equations: Callable[[Support], Equations], max_bits: int
) -> Span:
    """Dependences among the same columns are added into one vector, since wide data has hundreds.

    Their weights are fixed and irregular, so that the misfits of a row are most unlikely to cancel.
    """
    # A rounded column's support leaves out tiny coefficients, without which Zv is longer.
    groups = by_support(found.supports | dict.fromkeys(found.rounded, (*found.basis,)))
    gram, null = moments.gram, np.zeros((moments.gram.width - 1, len(groups)))

    def mix(support: Support, columns: list[int], weights: Integers, bits: Precision) -> Integers:
        side = gram.block(columns, support).T @ weights[:, None]
        return np.asarray(equations(support).solve(side, bits)[:, 0] / max(weights))

    for vector, (support, columns) in zip(null.T, groups.items(), strict=True):
        sizes, draw = scales(gram.squares(columns)), Random(0).getrandbits
        weights = objects([2**20 + draw(20) for _ in sizes]) << max(sizes) - objects(sizes)
        solved = partial(mix, support, columns, weights)
        vector[[*support]] = settle_floats(np.full(len(support), np.nan), solved, max_bits)
        vector[columns] = -weights / max(weights)
    errors, typical = np.full(len(null), LEAST_ERROR), np.zeros(len(null))
    for j, own in term_errors(moments).items():
        errors[j] = max(
            LEAST_ERROR, sum(float(min(e.guessed, fmpq(1))) for e in own.values()) ** 0.5
        )
    used = [j for j in besides(gram.levels, len(null)) if null[j].any()]
    mean_squares = gram.squares(used) * fmpq(1, gram.entry(0, 0))
    with working_precision(FIRST_PRECISION):
        typical[used] = [float(arb(square).sqrt()) for square in mean_squares]
    return Span(null, abs(null) * errors[:, None], typical, gram.levels)
