"""Exact sums of logarithms, which is what entropies are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import total_ordering
from math import gcd
from typing import TypeAlias

from flint import arb, fmpq

from reference.exact.balls import decided, refine
from reference.exact.rational import rational, rounded

_Rational: TypeAlias = int | Fraction | fmpq


@total_ordering
@dataclass(frozen=True, eq=False)
class LogSum:
    """Σ c·log₂ b over positive integers b with rational c. Every rational c is one: c·log₂ 2.

    Comparisons are exact, and `float` rounds once.

    >>> log2(6) - log2(3) == 1, log2(3) * 12 > 19
    (True, True)
    >>> log2(fmpq(3, 2)), float(log2(fmpq(1, 8)))
    (-1 + 1·log₂(3), -3.0)
    """

    terms: Mapping[int, fmpq]

    def __add__(self, other: "LogSum | _Rational") -> "LogSum":
        return _collect([*self.terms.items(), *_as_sum(other).terms.items()])

    __radd__ = __add__

    def __neg__(self) -> "LogSum":
        return self * -1

    def __sub__(self, other: "LogSum | _Rational") -> "LogSum":
        return self + -other

    def __rsub__(self, other: _Rational) -> "LogSum":
        return -self + other

    def __mul__(self, factor: _Rational) -> "LogSum":
        scale = _as_rational(factor)
        return _collect((base, c * scale) for base, c in self.terms.items())

    __rmul__ = __mul__

    def __truediv__(self, divisor: _Rational) -> "LogSum":
        return self * (1 / _as_rational(divisor))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LogSum | int | Fraction | fmpq):
            return NotImplemented
        return (self - other)._sign() == 0

    def __lt__(self, other: "LogSum | _Rational") -> bool:
        return (self - other)._sign() < 0

    def __float__(self) -> float:
        terms = self._independent()
        if terms.keys() <= {2}:
            return rounded(terms.get(2, fmpq(0)))
        return refine(lambda: decided(self._ball()))  # irrational, so not between two floats

    def __repr__(self) -> str:
        terms = sorted(self._independent().items())
        parts = [str(c) if base == 2 else f"{c}·log₂({base})" for base, c in terms]
        return " + ".join(parts).replace("+ -", "- ") or "0"

    def _ball(self) -> arb:
        logs = (arb(base).log() * arb(c) for base, c in self.terms.items())
        return sum(logs, arb(0)) / arb.const_log2()

    def _sign(self) -> int:
        def attempt() -> int | None:
            ball = self._ball()
            if ball > 0 or ball < 0:
                return 1 if ball > 0 else -1
            return None if self._independent() else 0

        return refine(attempt)

    def _independent(self) -> dict[int, fmpq]:
        """The same sum over 2 and pairwise coprime odd bases.

        By unique factorisation their logarithms are linearly independent over the rationals,
        so the sum is zero just when no term is left.
        """
        coprime = {2: fmpq(0)}
        pending = list(self.terms.items())
        while pending:
            base, c = pending.pop()
            other = next((known for known in coprime if gcd(base, known) > 1), None)
            if other is None:
                coprime[base] = c
                continue
            common, d = gcd(base, other), coprime.pop(other)
            parts = [(base // common, c), (other // common, d), (common, c + d)]
            pending += [part for part in parts if part[0] > 1]
        return {base: c for base, c in coprime.items() if c}


def log2(value: _Rational) -> LogSum:
    """The exact logarithm of a positive rational. Zero gives 0, for use in 0·log 0."""
    ratio = _as_rational(value)
    return _collect([(int(ratio.p), fmpq(1)), (int(ratio.q), fmpq(-1))])


def _collect(terms: Iterable[tuple[int, fmpq]]) -> LogSum:
    collected: defaultdict[int, fmpq] = defaultdict(fmpq)
    for base, c in terms:
        collected[base] += c
    return LogSum({base: c for base, c in collected.items() if c and base > 1})


def _as_rational(value: _Rational) -> fmpq:
    return value if isinstance(value, fmpq) else rational(value)


def _as_sum(value: LogSum | _Rational) -> LogSum:
    return value if isinstance(value, LogSum) else LogSum({2: _as_rational(value)})
