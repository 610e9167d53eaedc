"""The columns of orthogonal polynomials and splines, for many rows at once.

Between two knots, each column is one polynomial. Its exact coefficients come from the plain
statement's values at a few points, and the rows need only Horner's rule, in integers.
"""

import math
from fractions import Fraction
from functools import reduce
from itertools import pairwise

import numpy as np
from flint import fmpq_mat

from reference.data.cells import objects
from reference.data.columns import Floats, Numbers, Rationals
from reference.errors import InputError
from reference.exact.integers import Integers, magnitude, narrowed, nearest_each
from reference.exact.rational import fraction, rational
from reference.linear.model_formula.evaluation import UNLEARNED, finite, require_short
from reference.linear.model_formula.factors import Basis
from reference.plain.options import bases as plain


class Pieces:
    """A basis that has learned its numbers, as a polynomial for each column and interval."""

    def __init__(self, basis: Basis) -> None:
        if not basis.learned:
            raise InputError(f"the formula's {basis.name} {UNLEARNED}")
        self.basis = basis
        self.breaks = [] if basis.name == "poly" else sorted({*basis.learned})
        ends = self.breaks or [Fraction(0), Fraction(1)]
        ends = [ends[0] - 1, *ends, ends[-1] + 1] if self.breaks else ends
        self.polynomials = [self._interpolated(low, high) for low, high in pairwise(ends)]

    def columns(self, x: Numbers) -> list[Numbers]:
        """Polynomials stay exact. A spline's value is rounded once."""
        exact = x.exact()
        cells, unit = exact.numerators.astype(object), exact.denominator
        require_short(max(magnitude(cells), unit).bit_length() * self.basis.degree)
        if not self.breaks:
            found = (_values(polynomial, cells, unit) for polynomial in self.polynomials[0])
            return [Rationals(narrowed(above), below, exact.missing) for above, below in found]
        intervals = objects([math.ceil(b * unit) for b in self.breaks]).searchsorted(cells, "right")
        values = np.zeros((self.basis.size, len(cells)))
        for interval in np.unique(intervals):
            rows = np.flatnonzero(intervals == interval)
            for column, polynomial in zip(values, self.polynomials[interval], strict=True):
                if any(polynomial):
                    column[rows] = nearest_each(*_values(polynomial, cells[rows], unit))
        return [Floats(finite(column)) for column in values]

    def _interpolated(self, low: Fraction, high: Fraction) -> list[list[Fraction]]:
        """Each column's coefficients, from the constant up."""
        count = self.basis.degree + 1
        points = [low + (high - low) * Fraction(k, count) for k in range(count)]
        powers = fmpq_mat([[rational(x**k) for k in range(count)] for x in points])
        values = fmpq_mat([[*map(rational, row)] for row in self._plain_values(points)])
        return [[*map(fraction, row)] for row in powers.solve(values).transpose().tolist()]

    def _plain_values(self, points: list[Fraction]) -> list[list[Fraction]]:
        degree, learned, first = self.basis.degree, self.basis.learned, 1 - self.basis.intercept
        if self.basis.name == "ns":
            return plain.natural_splines(points, learned, first)
        if self.basis.name == "bs":
            return [plain.b_splines(x, learned, degree)[first:] for x in points]
        return [plain.orthogonal_polynomials(x, learned[:degree], learned[degree:]) for x in points]


def _values(polynomial: list[Fraction], cells: Integers, unit: int) -> tuple[Integers, int]:
    """The polynomial at cells/unit, as numerators and their denominator."""
    scaled = [coefficient / unit**k for k, coefficient in enumerate(polynomial)]
    common = math.lcm(*(coefficient.denominator for coefficient in scaled))
    highest, *others = (int(coefficient * common) for coefficient in reversed(scaled))
    return reduce(lambda total, c: total * cells + c, others, objects([highest])), common
