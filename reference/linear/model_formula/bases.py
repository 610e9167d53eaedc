"""The columns of orthogonal polynomials and splines, for many rows at once.

Between two knots, each column is one polynomial. Its exact coefficients come from the plain
statement's values at a few points, and the rows need only Horner's rule.
"""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
from flint import fmpq, fmpq_mat

from reference.data.cells import objects
from reference.data.columns import Numbers
from reference.exact.integers import IndexArray
from reference.exact.rational import nearest, rational
from reference.linear.model_formula.arithmetic import Quotients, finite, polynomials
from reference.linear.model_formula.factors import Basis
from reference.plain.options import bases as plain


class Pieces:
    """A basis that has learned its numbers, as a polynomial for each column and interval."""

    def __init__(self, basis: Basis) -> None:
        self.basis = basis
        self.breaks = [] if basis.name == "poly" else sorted({*basis.learned})
        ends = self.breaks or [Fraction(0), Fraction(1)]
        ends = [ends[0] - 1, *ends, ends[-1] + 1] if self.breaks else ends
        self.polynomials = [self._interpolated(low, high) for low, high in pairwise(ends)]

    def columns(self, x: Numbers) -> list[Numbers]:
        """Polynomials stay exact. A spline's value is rounded once."""
        if not self.breaks:
            return [polynomials((x, p[: k + 2])) for k, p in enumerate(self.polynomials[0])]
        intervals = self._intervals(x)
        values = np.zeros((self.basis.size, len(x)))
        for interval in np.flatnonzero(np.bincount(intervals)):
            part = x.take(rows := np.flatnonzero(intervals == interval))
            for column, polynomial in zip(values, self.polynomials[interval], strict=True):
                if any(polynomial):
                    column[rows] = Quotients(polynomials((part, polynomial))).rounded()
        return [*map(finite, values)]

    def _intervals(self, x: Numbers) -> IndexArray:
        """How many breaks each value has reached. Rounding keeps the order, but may make ties."""
        rounded = Quotients(x).rounded()
        breaks = [nearest(*b.as_integer_ratio()) for b in self.breaks]
        intervals = np.searchsorted(breaks, rounded)
        exact = x.take(ties := np.flatnonzero(np.isin(rounded, breaks))).exact()
        least = objects([math.ceil(b * exact.denominator) for b in self.breaks])
        intervals[ties] = least.searchsorted(exact.numerators.astype(object), "right")
        return intervals

    def _interpolated(self, low: Fraction, high: Fraction) -> list[list[fmpq]]:
        """Each column's coefficients, from the constant up."""
        count = self.basis.degree + 1
        points = [low + (high - low) * Fraction(k, count) for k in range(count)]
        powers = fmpq_mat([[rational(x**k) for k in range(count)] for x in points])
        values = fmpq_mat([[*map(rational, row)] for row in self._plain_values(points)])
        return powers.solve(values).transpose().tolist()

    def _plain_values(self, points: list[Fraction]) -> list[list[Fraction]]:
        degree, learned, first = self.basis.degree, self.basis.learned, 1 - self.basis.intercept
        if self.basis.name == "ns":
            return plain.natural_splines(points, learned, first)
        if self.basis.name == "bs":
            return [plain.b_splines(x, learned, degree)[first:] for x in points]
        return [plain.orthogonal_polynomials(x, learned[:degree], learned[degree:]) for x in points]
