"""The covariance of many terms to about a hundred bits, as a matrix of digits.

All the entries of such a matrix share one error, so each column is first scaled to a length near 1.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import arb, fmpq

from reference.exact.definite import Definite
from reference.exact.digit_matrix import DigitMatrix, middles_and_radii, scaled
from reference.exact.digits import BASE_BITS
from reference.exact.double_word import DoubleWord
from reference.exact.integers import IndexArray
from reference.exact.reals import Real
from reference.formulas.inference import covariance_of, wald_form

GOAL_BITS = 116
"""About a hundred are left after the cuts of a sandwich, which decide nearly every rounding."""


@dataclass(frozen=True, eq=False)
class Balanced:
    """A symmetric matrix in its own units: entry i, j of `core`, times factor/2^(sᵢ + sⱼ)."""

    core: DigitMatrix
    scales: IndexArray
    factor: fmpq

    @staticmethod
    def inverse_of(matrix: Definite, denominator: int) -> "Balanced":
        """The inverse of integers over a denominator. A sandwich may cancel its norm thrice."""
        if matrix.approximate is None:
            raise np.linalg.LinAlgError
        lost = 3 * math.log2(matrix.approximate.norm * len(matrix.scales))
        scales = np.array(matrix.scales) + 1  # Entries below ½ need no digit before the point.
        places = math.ceil((GOAL_BITS + lost) / BASE_BITS)
        core = DigitMatrix.of(matrix.entries, np.add.outer(scales, scales), places)
        return Balanced(core.solve(), scales, fmpq(denominator))

    def around(self, meat: Definite, denominator: int) -> "Balanced":
        """The sandwich that has this matrix as its bread."""
        top = int((meat.scales - self.scales).max()) + 1
        shifts = np.add.outer(self.scales, self.scales) + 2 * top
        middle = DigitMatrix.of(meat.entries, shifts, self.core.places)
        core = covariance_of(self.core, middle)  # type: ignore[type-var]
        return replace(self, core=core, factor=self.factor**2 * fmpq(4) ** top / denominator)

    def __getitem__(self, index: tuple[int, int]) -> arb:
        shift = self.scales.item(index[0]) + self.scales.item(index[1])
        return self.core.ball(*index) * arb((1, -shift)) * self.factor

    def words(self, times: Real | int) -> DoubleWord:
        """All the entries, each times a number, in double words."""
        core, top = self.core, self.factor.p.bit_length() - self.factor.q.bit_length()
        places = map(DoubleWord.exact, (core.digits.T * core.units).T[::-1])
        total = sum(places, DoubleWord.of([arb(0, core.error)]))
        powers = np.ldexp(1.0, top - np.add.outer(self.scales, self.scales))
        return total.scaled(powers) * DoubleWord.of([self.factor / fmpq(2) ** top * times])

    def inverse_form(self, indices: Sequence[int], vector: Sequence[Real]) -> arb:
        """dᵀV⁻¹d, where V has these rows and columns. This raises if V may be singular."""
        powers = np.array([[fmpq(2) ** scale] for scale in self.scales[[*indices]].tolist()])
        middles, radii = middles_and_radii(np.array([vector]).T * powers)
        d, size = scaled(middles, radii, self.core.places)
        form = wald_form(d, self.core[indices][:, indices], DigitMatrix.solve)  # type: ignore[type-var]
        return form.ball(0, 0) * size**2 / self.factor
