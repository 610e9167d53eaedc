"""Exact sums of logarithms, which is what entropies and Poisson deviances are."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, isfinite
from typing import TypeAlias

from flint import arb, ctx, fmpq

from reference.exact.balls import refine
from reference.exact.lazy import cached_property
from reference.exact.rational import fraction, rational, rounded
from reference.exact.rounding import TO_FLOAT

_Rational: TypeAlias = int | Fraction | fmpq

_E = 0
"""Stands for e among the terms of a sum of natural logarithms."""


@dataclass(frozen=True, eq=False)
class LogSum:
    """Σ c·log₂ b over positive integers b with rational c. Every rational c is one: c·log₂ 2.

    If `natural`, it is Σ c·ln b instead, and a rational c is c·ln e. The two kinds do not mix.

    Comparisons are exact, and `float` rounds once.

    >>> log2(6) - log2(3) == 1, log2(3) * 12 > 19
    (True, True)
    >>> log2(fmpq(3, 2)), float(log2(fmpq(1, 8)))
    (-1 + 1·log₂(3), -3.0)
    >>> ln(4) - 1, ln(6) - ln(3) == ln(2), ln(2) < 1 < ln(3)
    (-1 + 2·ln(2), True, True)
    """

    terms: Mapping[int, fmpq]
    natural: bool = False

    def __add__(self, other: "LogSum | _Rational") -> "LogSum":
        if not isinstance(other, LogSum):
            return _collect([*self.terms.items(), (self._base, _as_rational(other))], self.natural)
        if other.natural != self.natural:
            raise TypeError("natural and binary logarithms cannot be added or compared")
        return _collect([*self.terms.items(), *other.terms.items()], self.natural)

    __radd__ = __add__

    def __neg__(self) -> "LogSum":
        return self * -1

    def __sub__(self, other: "LogSum | _Rational") -> "LogSum":
        return self + -other

    def __rsub__(self, other: _Rational) -> "LogSum":
        return -self + other

    def __mul__(self, factor: _Rational) -> "LogSum":
        scale = _as_rational(factor)
        return _collect(((base, c * scale) for base, c in self.terms.items()), self.natural)

    __rmul__ = __mul__

    def __truediv__(self, divisor: _Rational) -> "LogSum":
        return self * (1 / _as_rational(divisor))

    def __abs__(self) -> "LogSum":
        return -self if self < 0 else self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, LogSum | int | float | Fraction | fmpq):
            return NotImplemented
        return self._beside(other) == 0

    def __hash__(self) -> int:
        terms, base = self._independent, self._base
        return hash(float(self) if terms.keys() - {base} else fraction(terms.get(base, fmpq())))

    def __lt__(self, other: "LogSum | float | _Rational") -> bool:
        return self._beside(other) < 0

    def __le__(self, other: "LogSum | float | _Rational") -> bool:
        return self._beside(other) <= 0

    def __gt__(self, other: "LogSum | float | _Rational") -> bool:
        return self._beside(other) > 0

    def __ge__(self, other: "LogSum | float | _Rational") -> bool:
        return self._beside(other) >= 0

    def __bool__(self) -> bool:
        return self._sign() != 0

    def __float__(self) -> float:
        return rounded_ratio(self, fmpq(1))

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec else repr(self)

    def __repr__(self) -> str:
        terms = sorted(self._independent.items())
        log = "ln" if self.natural else "log₂"
        parts = [str(c) if base == self._base else f"{c}·{log}({base})" for base, c in terms]
        return " + ".join(parts).replace("+ -", "- ") or "0"

    @property
    def _base(self) -> int:
        """The term whose logarithm is 1."""
        return _E if self.natural else 2

    def _beside(self, other: "LogSum | float | _Rational") -> float:
        """Something with the sign of the difference."""
        if not isinstance(other, float):
            return (self - other)._sign()
        return (self - rational(other))._sign() if isfinite(other) else -other

    def _sign(self) -> int:
        if not self.terms:
            return 0

        def attempt() -> int | None:
            value = ball(self)
            if value > 0 or value < 0:
                return 1 if value > 0 else -1
            return None if self._independent else 0

        return refine(attempt)

    @cached_property
    def _independent(self) -> dict[int, fmpq]:
        """The same sum over 2 and pairwise coprime odd bases.

        By unique factorisation their logarithms are linearly independent over the rationals,
        and since e is transcendental, so is ln e beside them. So the sum is zero just when no term
        is left.
        """
        coprime = {2: fmpq(0)}
        pending = [term for term in self.terms.items() if term[0] != _E]
        while pending:
            base, c = pending.pop()
            other = next((known for known in coprime if gcd(base, known) > 1), None)
            if other is None:
                coprime[base] = c
                continue
            common, d = gcd(base, other), coprime.pop(other)
            (base, i), (other, j) = _without(base, common), _without(other, common)
            parts = [(base, c), (other, d), (common, i * c + j * d)]
            pending += [part for part in parts if part[0] > 1]
        coprime[_E] = self.terms.get(_E, fmpq())
        return {base: c for base, c in coprime.items() if c}


Exact: TypeAlias = fmpq | LogSum
"""An impurity or a gain."""


def ball(value: Exact) -> arb:
    """An enclosure at the working precision."""
    if isinstance(value, fmpq):
        return arb(value)
    terms = value.terms.items()
    return sum((_log_ball(base, value.natural, ctx.prec) * c for base, c in terms), arb(0))


def to_float(value: Exact | float) -> float:
    """The nearest float."""
    return rounded(value) if isinstance(value, fmpq) else float(value)


def to_public(value: Exact) -> Fraction | LogSum:
    """The same number, as users get it."""
    return fraction(value) if isinstance(value, fmpq) else value


def rounded_ratio(above: Exact, below: Exact) -> float:
    """The float nearest to a ratio whose denominator is not zero."""
    return TO_FLOAT.enclosed(lambda: ball(above) / ball(below), lambda tie: above == below * tie)


def log2(value: _Rational) -> LogSum:
    """The exact logarithm of a positive rational. Zero gives 0, for use in 0·log 0."""
    return _logarithm(_as_rational(value), natural=False)


def ln(value: _Rational) -> LogSum:
    """The exact natural logarithm of a positive rational. Zero gives 0, as in `log2`."""
    return _logarithm(_as_rational(value), natural=True)


def _logarithm(ratio: fmpq, natural: bool) -> LogSum:
    return _collect([(int(ratio.p) or 1, fmpq(1)), (int(ratio.q), fmpq(-1))], natural)


@lru_cache(maxsize=4_096)  # the same small counts come up again and again
def _log_ball(base: int, natural: bool, bits: int) -> arb:
    """The logarithm of a term at the working precision, which is `bits`."""
    if natural:
        return arb(1) if base == _E else arb(base).log()
    return arb(base).log() / arb.const_log2()


def _without(number: int, factor: int) -> tuple[int, int]:
    """The number divided by the factor as often as it goes, and how often that is."""
    if number % factor:
        return number, 0
    rest, times = _without(number // factor, factor * factor)
    return (rest, 2 * times + 1) if rest % factor else (rest // factor, 2 * times + 2)


def _collect(terms: Iterable[tuple[int, fmpq]], natural: bool) -> LogSum:
    collected: defaultdict[int, fmpq] = defaultdict(fmpq)
    for base, c in terms:
        collected[base] += c
    return LogSum({base: c for base, c in collected.items() if c and base != 1}, natural)


def _as_rational(value: _Rational) -> fmpq:
    return value if isinstance(value, fmpq) else rational(value)
