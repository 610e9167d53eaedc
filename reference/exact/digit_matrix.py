"""Large matrices to a hundred bits and more, with a bound on their error, at the BLAS's speed.

Balls cost a long multiplication for each of a product's p³ terms. Here the entries stay as the
digits of `exact.digits`, whose sums and products are exact, and one number bounds the whole error.
A norm is the root of the sum of all squared entries. It is no less than that of any entry or block,
and ‖AB‖ ≤ ‖A‖‖B‖.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from flint import arb, fmpq

from reference.exact.definite import Definite
from reference.exact.digit_products import long_product
from reference.exact.digits import BASE, BASE_BITS, Digits, carried, split_integers
from reference.exact.double_word import GROWTH, DoubleWord
from reference.exact.integers import FloatArray, IndexArray, Integers, magnitude
from reference.exact.lazy import cached_property
from reference.exact.reals import Real
from reference.exact.refinement import by_cholesky
from reference.formulas.inference import covariance_of, wald_form

GOAL_BITS = 116
"""About a hundred are left after the cuts of a sandwich, which decide nearly every rounding."""

MAX_DEFECT = 2.0**-8
"""Of ‖I − AR‖. Each step of refinement gains at least so many bits."""

CUT = 1.0
"""What an entry loses with its last digits, in units of the last place that it keeps."""

_STEP_BITS = 62
"""A step of refinement is a matrix of floats, held in int64."""


@dataclass(frozen=True, eq=False)
class DigitMatrix:
    """The true matrix is within `error`, in norm, of the one whose digits are held.

    `digits` is indexed by place, row and column. Its last place is the `last`-th after the point,
    and no result keeps more than `places` of those.
    """

    digits: Digits
    last: int
    places: int
    error: float

    @staticmethod
    def of(entries: Integers, shifts: IndexArray, places: int) -> "DigitMatrix":
        """Integers, each over 2 to its shift. They may have any shape."""
        up = BASE_BITS * places - shifts
        whole = (entries << up.clip(0).astype(object)) >> (-up).clip(0).astype(object)
        digits = np.empty((magnitude(whole).bit_length() // BASE_BITS + 1, *whole.shape))
        split_integers(whole, digits)
        return DigitMatrix(digits, places, places, _cut_error(whole.size, places))

    @staticmethod
    def symmetric(entries: Integers, scales: IndexArray, places: int) -> "DigitMatrix":
        """The same for a symmetric matrix, where entry i, j has the shift sᵢ + sⱼ."""
        (i, j), mirror = triangle(len(scales))
        half = DigitMatrix.of(entries[i, j], scales[i] + scales[j], places)
        return DigitMatrix(
            half.digits.take(mirror, axis=1), places, places, _cut_error(mirror.size, places)
        )

    def _from_sums(self, sums: Integers, last: int, error: float) -> "DigitMatrix":
        """Sums of digits as digits again, less the leading zeros and the places past the limit."""
        digits = carried(sums)
        if last > self.places:
            digits, last = digits[: self.places - last], self.places
            error += _cut_error(sums[0].size, last)
        used = np.flatnonzero(digits.any(axis=(1, 2)))
        digits = digits[used[0] :] if len(used) else np.zeros_like(sums[:1], dtype=float)
        return DigitMatrix(digits, last, self.places, error * GROWTH)

    def _near(self, values: FloatArray) -> "DigitMatrix":
        """A matrix of few digits that is close to some floats, and counts as exact."""
        last = min((_STEP_BITS - math.frexp(abs(values).max())[1]) // BASE_BITS, self.places)
        whole = np.rint(np.ldexp(values, BASE_BITS * last)).astype(np.int64)
        return self._from_sums(whole[None], last, 0.0)

    @property
    def units(self) -> FloatArray:
        """What a 1 is worth in each place."""
        return np.ldexp(1.0, BASE_BITS * (np.arange(len(self.digits))[::-1] - self.last))

    @cached_property
    def floats(self) -> FloatArray:
        """Each entry to nearly a float's precision, since its first digit outweighs the others."""
        return np.tensordot(self.units, self.digits, 1)

    @cached_property
    def norm(self) -> float:
        """At least the norm of the true matrix, and of the one that is held."""
        return (float(np.linalg.norm(self.floats)) + self.error) * GROWTH

    @property
    def T(self) -> "DigitMatrix":
        return replace(self, digits=self.digits.swapaxes(1, 2))

    def __getitem__(self, index: tuple[int, int]) -> arb:
        whole = 0
        for digit in self.digits[:, index[0], index[1]].tolist():
            whole = whole * BASE + int(digit)
        return arb((whole, -BASE_BITS * self.last), self.error)

    def __sub__(self, other: "DigitMatrix") -> "DigitMatrix":
        return self + replace(other, digits=-other.digits)

    def __add__(self, other: "DigitMatrix") -> "DigitMatrix":
        last, top = max(self.last, other.last), max(len(x.digits) - x.last for x in (self, other))
        sums = np.zeros((top + last, *self.digits.shape[1:]))
        for x in (self, other):
            sums[top + x.last - len(x.digits) : top + x.last] += x.digits
        return self._from_sums(sums.astype(np.int64), last, self.error + other.error)

    def __matmul__(self, other: "DigitMatrix") -> "DigitMatrix":
        sums = long_product([*other.T.digits], self.digits)
        error = self.error * other.norm + self.norm * other.error
        return self._from_sums(sums, self.last + other.last, error)

    def solve(self, right: "DigitMatrix | None" = None) -> "DigitMatrix":
        """A⁻¹B, or else A⁻¹, by refinement. This raises if A may be singular.

        For R from floats, let E = I − AR. If ‖E‖ < 1, then A is regular, and A⁻¹ = R + A⁻¹E
        gives ‖A⁻¹‖ ≤ ‖R‖/(1 − ‖E‖). Any X is then within ‖A⁻¹‖‖B − AX‖ of the solution.
        """
        with np.errstate(all="ignore"):
            if (inverse := by_cholesky(self.floats)) is None:
                raise ZeroDivisionError
        found = self._near(rough := inverse.T @ inverse.T.T)
        rest, before = self._near(np.eye(len(rough))) - self @ found, math.inf
        if not rest.norm < MAX_DEFECT:
            raise ZeroDivisionError
        bound = found.norm / (1 - rest.norm)
        if right:
            found, rest = self._near(0 * right.floats), right
        while 2 * rest.error < rest.norm < before * MAX_DEFECT:
            step, before = self._near(rough @ rest.floats), rest.norm
            found, rest = found + step, rest - self @ step
        return replace(found, error=bound * rest.norm * GROWTH)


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
            raise ZeroDivisionError
        places = math.ceil((GOAL_BITS + 3 * math.log2(matrix.approximate.norm)) / BASE_BITS)
        scales = np.array(matrix.scales) + 1  # Entries below ½ need no digit before the point.
        core = DigitMatrix.symmetric(matrix.entries, scales, places)
        return Balanced(core.solve(), scales, fmpq(denominator))

    def around(self, meat: Definite, denominator: int) -> "Balanced":
        """The sandwich that has this matrix as its bread."""
        top = int((meat.scales - self.scales).max()) + 1
        middle = DigitMatrix.symmetric(meat.entries, self.scales + top, self.core.places)
        core = covariance_of(self.core, middle)  # type: ignore[type-var]
        return replace(self, core=core, factor=self.factor**2 * fmpq(4) ** top / denominator)

    def __getitem__(self, index: tuple[int, int]) -> arb:
        shift = self.scales.item(index[0]) + self.scales.item(index[1])
        return self.core[index] * arb((1, -shift)) * self.factor

    def words(self, times: Real | int) -> DoubleWord:
        """All the entries, each times a number, in double words."""
        core, top = self.core, self.factor.p.bit_length() - self.factor.q.bit_length()
        error = replace(DoubleWord.exact(0), radius=np.array(core.error))
        total = sum(map(DoubleWord.exact, (core.digits.T * core.units).T[::-1]), error)
        powers = np.ldexp(1.0, top - np.add.outer(self.scales, self.scales))
        return total.scaled(powers) * DoubleWord.of([self.factor / fmpq(2) ** top * times])

    def inverse_form(self, indices: Sequence[int], vector: Sequence[Real]) -> arb:
        """dᵀV⁻¹d, where V has these rows and columns. This raises if V may be singular."""
        pairs = zip(vector, self.scales[[*indices]].tolist(), strict=True)
        balls, bits = [arb((1, scale)) * x for x, scale in pairs], BASE_BITS * self.core.places
        if not (size := sum((x.abs_upper() for x in balls), arb(0)).upper()).is_finite():
            return arb.nan()
        balls = [x / size if size > 0 else x for x in balls]
        whole = np.array([[int((x.mid().fmpq() * 2**bits).floor())] for x in balls], dtype=object)
        d = DigitMatrix.of(whole, np.array([bits]), self.core.places)
        d = replace(d, error=(d.error + math.hypot(*(float(x.rad()) for x in balls))) * GROWTH)
        V = replace(self.core, digits=self.core.digits[:, indices][:, :, indices])
        form = wald_form(d, V, DigitMatrix.solve)  # type: ignore[type-var]
        return form[0, 0] * size**2 / self.factor


def triangle(size: int) -> tuple[tuple[IndexArray, IndexArray], IndexArray]:
    """The rows and columns of a lower triangle, and each entry's place among those, by symmetry.

    Python's numbers are so slow that it pays to work on half of a symmetric matrix.
    """
    lower, mirror = np.tril_indices(size), np.empty((size, size), dtype=np.intp)
    mirror[lower] = mirror.T[lower] = np.arange(len(lower[0]))
    return lower, mirror


def _cut_error(n_entries: int, places: int) -> float:
    return CUT * math.sqrt(n_entries) * 2.0 ** (-BASE_BITS * places)
