"""The columns that SGD runs on, and the exact test of where it may stop."""

import math
from typing import Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from reference.data.cells import objects
from reference.data.columns import Levels, Numbers
from reference.errors import InputError
from reference.exact.integers import PRECISION, FloatArray
from reference.exact.matrices import Mat
from reference.exact.rational import rational, rounded
from reference.formulas.least_squares import loss_from_sums
from reference.linear.design import Observations
from reference.linear.engine.moments import moments_of
from reference.linear.engine.solution import Solution

NEGLIGIBLE = fmpq(1, 10**12)
"""No iteration gets within a ratio of zero, so this share of the total squares is always enough."""

_ROUNDING = fmpq(1, 2**100)
"""So is this share of Σy², which is what rounding y itself to floats can cost."""


def plain_columns(
    data: Observations, intercept: bool, exact: bool = False
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The fitted columns and y as they are, in floats or in rationals."""

    def cells(column: Numbers, place: str) -> NDArray[Any]:
        if exact:
            return objects(column.exact().rationals())
        floats = column.rounded()
        for row in np.flatnonzero(np.isinf(floats))[:1]:
            raise InputError(f"{place}, row {row} is too large for the floats in which SGD runs")
        return floats

    one = np.array(fmpq(1) if exact else 1.0)
    Z = np.full((len(data), data.design.width - 1), one)
    for j, term in enumerate(data.design.terms, 1):
        if isinstance(column := data.table.columns[term.feature], Levels):
            Z[:, j] = np.where(column.codes == term.code, one, 0 * one)
        else:
            Z[:, j] = cells(column, data.table.place(term.feature))
    fitted = np.ascontiguousarray(Z[:, data.design.fitted_columns(intercept)])
    return fitted, cells(data.target, "y")


class Standardised:
    """The problem with each column, and y, at mean 0 and variance 1.

    With no intercept to absorb the means, columns are only scaled. A small gradient proves little
    when they are nearly dependent, so the stop is judged against the exact least squared error.
    """

    def __init__(self, data: Observations, intercept: bool) -> None:
        self.design, self.has_intercept = data.design, intercept
        X, y = plain_columns(data, intercept)
        self._centres, self._scales = [fmpq(0)] * X.shape[1], [fmpq(1)] * X.shape[1]
        for j in range(intercept, X.shape[1]):
            X[:, j], self._centres[j], self._scales[j] = _standardise(X[:, j], intercept)
        self.columns = X
        self.target, self._target_centre, self._target_scale = _standardise(y, intercept)
        self._unit = self._target_scale**2
        self._to_data = np.array(
            [[rounded(x * self._target_scale) for x in xs] for xs in (self._scales, self._centres)]
        )

        solution = Solution(moments_of(data), intercept)
        sums = solution.gram, solution.moment, solution.squares
        self._denominator = solution.denominator
        self._gram, self._moment, self._squares = (Mat.of(part, None) for part in sums)
        self._least = solution.settle(lambda bits: _lower_end(solution.rss(bits)))
        squares = fmpq(solution.squares[0, 0], solution.denominator)
        self._always_enough = max(NEGLIGIBLE * solution.tss(), _ROUNDING * squares)
        self.least_in_data_units = rounded(self._least)
        self.least = rounded(self._least / self._unit) if self._unit else 0.0
        rank = solution.rank
        self.curvature = float(np.linalg.eigvalsh(X.T @ X)[-rank]) if rank else 0.0

    def in_data_units(self, loss: float, gradient: FloatArray) -> tuple[float, float]:
        """The loss, and by the chain rule the gradient's norm, for the columns as they came."""
        scales, centres = self._to_data
        with np.errstate(all="ignore"):
            slopes = scales * gradient + (centres * gradient[0] if self.has_intercept else 0)
        return rounded(rational(loss) * self._unit), math.hypot(*slopes)

    def data_coef(self, coef: FloatArray) -> tuple[float, ...] | None:
        """The coefficients in the data's units, unless they are past the range of floats."""
        floats = [
            rounded(rational(value) * self._target_scale / scale) if scale else 0.0
            for value, scale in zip(coef.tolist(), self._scales, strict=True)
        ]
        if self.has_intercept and all(map(math.isfinite, floats)):
            shift = sum(rational(x) * c for x, c in zip(floats, self._centres, strict=True))
            floats[0] = rounded(rational(floats[0]) + self._target_centre - shift)
        return tuple(floats) if all(map(math.isfinite, floats)) else None

    def accepted(self, coef: FloatArray, loss: float, tolerance: fmpq) -> tuple[float, ...] | None:
        """The coefficients in the data's units if, as those very floats, they are good enough."""
        enough = max(self._least * (1 + tolerance), self._always_enough)
        if rational(loss) * self._unit > enough or (floats := self.data_coef(coef)) is None:
            return None
        exact = Mat.column(list(map(rational, floats)), None)
        reached = loss_from_sums(self._gram, self._moment, self._squares, exact)[0, 0]
        return floats if reached / self._denominator <= enough else None


def _standardise(values: FloatArray, centred: bool) -> tuple[FloatArray, fmpq, fmpq]:
    """z, a centre and a scale with values ≈ centre + scale·z. A constant has the scale 0."""
    exponent = math.frexp(np.abs(values).max())[1]
    small = np.ldexp(values, -exponent)  # so that no square overflows
    centre = float(small[0] + (small - small[0]).mean()) if centred else 0.0
    spread = math.sqrt(((small - centre) ** 2).mean())
    power = fmpq(2) ** exponent
    return (small - centre) / (spread or 1), rational(centre) * power, rational(spread) * power


def _lower_end(rss: Any) -> fmpq | None:
    """RSS to a float's precision and never above it, unless a ball is too wide for that."""
    if isinstance(rss, fmpq):
        return rss
    if rss.rel_accuracy_bits() < PRECISION:
        return None
    significand, exponent = rss.lower().man_exp()
    return fmpq(significand) * fmpq(2) ** int(exponent)
