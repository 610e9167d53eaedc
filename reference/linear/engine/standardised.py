"""The columns that SGD runs on, and the exact test of where it may stop."""

import math

import numpy as np
from flint import fmpq

from reference.errors import LimitError
from reference.exact.integers import PRECISION, FloatArray
from reference.exact.matrices import Mat
from reference.exact.rational import rational, rounded
from reference.exact.reals import Real
from reference.formulas.least_squares import loss_from_sums
from reference.linear.design import MAX_TERMS, Observations
from reference.linear.engine.moments import moments_of
from reference.linear.engine.solution import Solution
from reference.plain.options.sgd import NEGLIGIBLE, ROUNDING


def float_columns(data: Observations, intercept: bool) -> tuple[FloatArray, FloatArray]:
    """The fitted columns of the design matrix and y, each number rounded to the nearest float."""
    design = data.design
    used = [*design.fitted_columns(intercept), design.width - 1]
    if len(used) > MAX_TERMS + 2:
        raise LimitError(
            f"the model has {len(used) - 1:,} terms, past SGD's limit of {MAX_TERMS:,}"
        )
    Z = np.array([data.column(j).rounded() for j in used])
    for k, row in np.argwhere(np.isinf(Z))[:1]:
        place = "y" if k == len(used) - 1 else data.table.place(design.terms[used[k] - 1].feature)
        raise LimitError("is too large for the floats in which SGD runs", place, row)
    return Z[:-1].T, Z[-1]


class Standardised:
    """The problem with each column, and y, at mean 0 and variance 1.

    With no intercept to absorb the means, columns are only scaled. A small gradient proves little
    when they are nearly dependent, so the stop is judged against the exact least squared error.
    """

    def __init__(self, data: Observations, intercept: bool) -> None:
        self.design, self.has_intercept = data.design, intercept
        X, y = float_columns(data, intercept)
        self._centres, self._scales = [fmpq(0)] * X.shape[1], [fmpq(1)] * X.shape[1]
        for j in range(intercept, X.shape[1]):
            X[:, j], self._centres[j], self._scales[j] = _standardise(X[:, j], intercept)
        self.columns = np.ascontiguousarray(X)
        self.target, self._target_centre, self._target_scale = _standardise(y, intercept)
        self._unit = self._target_scale**2
        self._to_data = np.array(
            [[rounded(x * self._target_scale) for x in xs] for xs in (self._scales, self._centres)]
        )

        solution = Solution(moments_of(data), intercept)
        sums, self._denominator = solution.sums(), solution.moments.gram.denominator
        self._gram, self._moment, self._squares = (Mat.of(part, None) for part in sums)
        self._least = solution.settle(lambda bits: _lower_end(solution.rss(bits)))
        squares = fmpq(sums[2][0, 0], self._denominator)
        self._always_enough = max(
            rational(NEGLIGIBLE) * solution.tss(), rational(ROUNDING) * squares
        )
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


def _lower_end(rss: Real) -> fmpq | None:
    """RSS to a float's precision and never above it, unless a ball is too wide for that."""
    if isinstance(rss, fmpq):
        return rss
    return rss.lower().fmpq() if rss.rel_accuracy_bits() >= PRECISION else None
