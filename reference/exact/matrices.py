"""Linear algebra that runs alike on balls and on rationals.

Balls are fast and nearly always decide a rounding. Rationals decide the rest: a zero, or a value
just between two floats. A computation is written once, as a function of its `Precision`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from reference.exact.balls import decided, working_precision
from reference.exact.rational import rounded

if TYPE_CHECKING:  # Rounding imports this module, and must not bring NumPy with it.
    from reference.exact.integers import Integers

T = TypeVar("T")

Precision: TypeAlias = int | None
"""The bits of the balls, or None for rationals."""

Real: TypeAlias = arb | fmpq
"""An `arb` or an `fmpq`, as the precision says. One computation never mixes the two."""

FIRST_BITS = 192
"""Elimination loses about a bit for every eight unknowns, and twice the condition number's bits."""

GROWTH = 4
"""Few steps, since each solves the system anew."""

REACH = FIRST_BITS * GROWTH
"""What balls of this many bits leave open is most likely a tie, which no ball decides."""


def settle(attempt: Callable[[Precision], T | None], reach: int = REACH) -> T:
    """The first answer of `attempt`: in balls of up to `reach` bits, and at last in rationals."""
    bits = FIRST_BITS
    while bits <= reach:
        with working_precision(bits):
            answer = attempt(bits)
        if answer is not None:
            return answer
        bits *= GROWTH
    answer = attempt(None)
    assert answer is not None, "rationals decide everything"
    return answer


def lift(value: int | Real, bits: Precision) -> Real:
    """An exact number in the arithmetic of a precision. A ball stays as it is."""
    return arb(value) if bits is not None or isinstance(value, arb) else fmpq(value)


def exactly(value: Real) -> fmpq:
    """A number that was worked out with no precision, and so is rational."""
    assert isinstance(value, fmpq), "a ball is not exact"
    return value


def to_float(value: Real) -> float | None:
    """The nearest float, unless a ball leaves it open. A zero has no sign."""
    return decided(value) if isinstance(value, arb) else rounded(value) + 0.0


def sign(value: Real) -> int | None:
    """−1, 0 or 1, unless a ball leaves it open."""
    return 1 if value > 0 else -1 if value < 0 else 0 if value == 0 else None


def integer_matrix(entries: "Integers") -> fmpz_mat:
    return fmpz_mat(entries.shape[0], entries.shape[1], entries.ravel().tolist())


@dataclass(frozen=True, eq=False)
class Mat:
    """One of FLINT's matrices, with the operators that the formulas use."""

    flint: Any
    """An `arb_mat`, an `fmpq_mat` or an `fmpz_mat`. Their stubs have no common type."""

    @staticmethod
    def of(entries: "Integers | fmpz_mat", bits: Precision) -> "Mat":
        integers = entries if isinstance(entries, fmpz_mat) else integer_matrix(entries)
        return Mat(fmpq_mat(integers) if bits is None else arb_mat(integers))

    @staticmethod
    def filled(shape: tuple[int, ...], entries: Sequence[int | Real], bits: Precision) -> "Mat":
        """The matrix that has these entries, row by row."""
        kind: Callable[..., object] = fmpq_mat if bits is None else arb_mat
        return Mat(kind(*shape, entries))

    @staticmethod
    def column(entries: Sequence[int | Real], bits: Precision) -> "Mat":
        return Mat.filled((len(entries), 1), entries, bits)

    @property
    def T(self) -> "Mat":
        return Mat(self.flint.transpose())

    def __matmul__(self, other: "Mat") -> "Mat":
        return Mat(self.flint * other.flint)

    def __add__(self, other: "Mat") -> "Mat":
        return Mat(self.flint + other.flint)

    def __sub__(self, other: "Mat") -> "Mat":
        return Mat(self.flint - other.flint)

    def __mul__(self, factor: int | Real) -> "Mat":
        return Mat(self.flint * factor)

    __rmul__ = __mul__

    def __getitem__(self, index: tuple[int, int]) -> Real:
        entry: Real = self.flint[index]
        return entry

    def entries(self) -> list[Real]:
        return list(self.flint.entries())

    @property
    def shape(self) -> tuple[int, int]:
        return self.flint.nrows(), self.flint.ncols()

    def solve(self, right: "Mat") -> "Mat":
        """A⁻¹b for a regular A. Balls too wide to show that it is regular come back as NaN."""
        if isinstance(self.flint, arb_mat):
            return Mat(self.flint.solve(right.flint, nonstop=True, algorithm="lu"))
        return Mat(self.flint.solve(right.flint))

    def inverse(self) -> "Mat":
        """A⁻¹, on the same terms."""
        if isinstance(self.flint, arb_mat):
            return Mat(self.flint.inv(nonstop=True))
        return Mat(self.flint.inv())
