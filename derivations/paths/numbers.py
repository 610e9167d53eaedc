"""Real numbers that depend on the inputs: ratios of polynomials, in lowest terms."""

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpq_mpoly

from derivations.paths.path import REMEMBERED, RING, Ratio, assume, current, escape, ratio
from derivations.proof.evaluate import BITS
from reference.exact.rational import fraction

_MOST_PRODUCTS, _HIGHEST_DEGREE = 2_000_000, 100
"""An iteration such as gradient descent would otherwise fill the memory."""

_DECIMAL_DIGITS, _LARGEST_DENOMINATOR = 12, 10_000
"""Far below a float's 16 digits, so that no sum of rounding errors passes for such a number."""

_Method: TypeAlias = Callable[..., Any]


@lru_cache(maxsize=1024)
def meant_by(value: float) -> Fraction | None:
    """The short decimal or the small fraction that rounds to a float, such as 1e-9 or 1/3."""
    decimal = Fraction(f"{value:.{_DECIMAL_DIGITS}g}")
    simple = [decimal, Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)]
    return next((each for each in simple if float(each) == value), None)


def lifted(value: object) -> "Symbolic | None":
    """A finite real number as a `Symbolic`, and None for anything else.

    A float with no simple meaning stands for its binary value, and the path notes that it met one.
    """
    if isinstance(value, Symbolic):
        return value
    if isinstance(value, int | Fraction | Rational):
        return _rational(int(value.numerator), int(value.denominator))
    if isinstance(value, Real) and math.isfinite(value):
        if (meant := meant_by(float(value))) is None:
            current().has_rounded_float = True
        return lifted(Fraction(float(value)) if meant is None else meant)
    return None


@lru_cache(maxsize=1024)
def _rational(above: int, below: int = 1) -> "Symbolic":
    return Symbolic(ratio(RING.constant(fmpq(above, below))))


def _times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > _MOST_PRODUCTS or a.total_degree() + b.total_degree() > _HIGHEST_DEGREE:
        escape("its polynomials grow too large")
    return a * b


def _lowest_terms(above: fmpq_mpoly, below: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
    common = above.gcd(below) * below.leading_coefficient()
    return above / common, below / common


@lru_cache(REMEMBERED)
def _sum(a: Ratio, b: Ratio, sign: int) -> Ratio:
    for_b, for_a = _lowest_terms(a.below, b.below)
    above = _times(a.above, for_a) + sign * _times(b.above, for_b)
    return ratio(*_lowest_terms(above, _times(a.below, for_a)))


@lru_cache(REMEMBERED)
def _product(a: Ratio, b: Ratio, divides: bool = False) -> Ratio:
    above, below = (b.below, b.above) if divides else (b.above, b.below)
    return ratio(*map(_times, _lowest_terms(a.above, below), _lowest_terms(above, a.below)))


def _divide(a: "Symbolic", b: "Symbolic") -> "Symbolic":
    if not b:  # This comparison makes a zero divisor a path of its own.
        raise ZeroDivisionError("division by zero")
    return Symbolic(_product(a.ratio, b.ratio, divides=True))


def _power(base: "Symbolic", power: "Symbolic") -> "Symbolic":
    if not power.is_rational or (exponent := power.constant()).denominator > 2:
        return (base.log() * power).exp() if base or power <= 0 else base
    if abs(exponent) > _HIGHEST_DEGREE:
        escape("its polynomials grow too large")
    factor = base.sqrt() if exponent.denominator == 2 else base
    result = math.prod([factor] * abs(exponent.numerator), start=_rational(1))
    return result if exponent >= 0 else _divide(_rational(1), result)


def _operator(exact: _Method, on_floats: _Method) -> tuple[_Method, _Method]:
    """A method such as `__sub__`, and its reflection. An infinity or a NaN acts as on floats."""

    def apply(left: Any, right: Any) -> object:
        a, b = lifted(left), lifted(right)
        if a is not None and b is not None:
            return exact(a, b)
        if not (isinstance(left, float) or isinstance(right, float)):
            return NotImplemented
        if on_floats is operator.pow:
            return left ** float(b) if b is not None else escape("it takes an infinite power")
        finite, other = (right, left) if a is None else (left, right)
        needs_sign = on_floats in (operator.mul, operator.truediv) and math.isinf(other)
        stand_in = float(finite > 0) - float(finite < 0) if needs_sign else 1.0
        return on_floats(left, stand_in) if a is None else on_floats(stand_in, right)

    return apply, lambda self, other: apply(other, self)


def _comparison(on_floats: _Method) -> _Method:
    wanted = frozenset(sign for sign in (-1, 0, 1) if on_floats(sign, 0))

    def decide(a: "Symbolic", b: "Symbolic") -> object:
        difference = _sum(a.ratio, b.ratio, -1)
        if not difference.variables:
            return bool(on_floats(difference.above.leading_coefficient(), 0))
        return current().truth_value(current().decide(a.ratio, b.ratio, difference, wanted))

    return _operator(decide, on_floats)[0]


def _on_constants(operation: _Method, what: str) -> _Method:
    """An operation that no polynomial can follow. On a symbol it gives up the proof."""

    def apply(*operands: object) -> object:
        return operation(*(x.constant(what) if isinstance(x, Symbolic) else x for x in operands))

    return apply


class Symbolic:
    """A ratio whose parts share no factor, and whose denominator has the leading coefficient 1.

    It mixes with ints, fractions and floats. A comparison gives a plain truth value, which the
    current path decides. All symbols have one hash, so sets and dicts tell them apart by `==`.
    A set or dict must therefore not hold both symbols and plain numbers other than 0.
    It is no dataclass, since a function could then tell it from a float unnoticed.
    """

    def __init__(self, ratio: Ratio) -> None:
        self.ratio = ratio

    __add__, __radd__ = _operator(lambda a, b: Symbolic(_sum(a.ratio, b.ratio, 1)), operator.add)
    __sub__, __rsub__ = _operator(lambda a, b: Symbolic(_sum(a.ratio, b.ratio, -1)), operator.sub)
    __mul__, __rmul__ = _operator(lambda a, b: Symbolic(_product(a.ratio, b.ratio)), operator.mul)
    __truediv__, __rtruediv__ = _operator(_divide, operator.truediv)
    __pow__, __rpow__ = _operator(_power, operator.pow)
    __lt__, __le__, __eq__ = map(_comparison, (operator.lt, operator.le, operator.eq))
    __gt__, __ge__, __ne__ = map(_comparison, (operator.gt, operator.ge, operator.ne))
    __float__ = _on_constants(float, "it turns a symbol into a float")
    __int__, __round__, __floor__, __ceil__, __floordiv__, __mod__ = (
        _on_constants(operation, "it rounds a symbol")
        for operation in (int, round, math.floor, math.ceil, operator.floordiv, operator.mod)
    )

    def __neg__(self) -> "Symbolic":
        return Symbolic(_sum(_rational(0).ratio, self.ratio, -1))

    def __pos__(self) -> "Symbolic":
        return self

    conjugate = copy = item = sum = __pos__  # as on NumPy's numbers

    def __abs__(self) -> "Symbolic":
        return -self if self < 0 else self

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        if not self.is_rational or self.constant().denominator > 1:
            raise TypeError("an index must be a whole number")
        return int(self.constant())

    def __hash__(self) -> int:
        value = hash(self.constant()) if self.is_rational else 0
        current().hashed |= {self.is_rational} if value or not self.is_rational else set()
        if len(current().hashed) > 1:
            escape("it uses both symbols and constants as keys")
        return value

    def __repr__(self) -> str:
        return self.ratio.text

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec and self.is_rational else repr(self)

    def __deepcopy__(self, _: object) -> "Symbolic":
        return self

    @property
    def is_rational(self) -> bool:
        """Whether this is a rational constant."""
        return not self.ratio.variables

    def constant(self, otherwise: str = "it needs the value of a symbol") -> Fraction:
        """The value of a rational constant. For any other number, the proof is given up."""
        if not self.is_rational:
            escape(otherwise)
        return fraction(self.ratio.above.leading_coefficient())

    def sqrt(self) -> "Symbolic":
        if self < 0:
            raise ValueError("the root of a negative number")
        if not self:
            return _rational(0)
        roots = (
            base ** (n // 2) * (_atom("sqrt", base) if n % 2 else 1) for base, n in self._factors()
        )
        return math.prod(roots, start=_rational(1))

    def log(self) -> "Symbolic":
        """The sum of the logarithms of the factors, so that the laws of logarithms hold."""
        if self <= 0:
            raise ValueError("the logarithm of a number that is not positive")
        total, meanings = _rational(0), {atom: key for key, atom in current().atoms.items()}
        for base, power in self._factors():
            match meanings.get(base.ratio):
                case "sqrt", argument:
                    total += power * Symbolic(argument).log() / 2
                case "exp", argument:
                    total += power * Symbolic(argument)
                case _:
                    total += power * _atom("log", base)
        return total

    def exp(self) -> "Symbolic":
        return _atom("exp", self) if self.ratio.above else _rational(1)

    def _factors(self) -> Iterator[tuple["Symbolic", int]]:
        """A positive number as powers of primes and of positive irreducible polynomials."""
        reduced = current().reduced(self.ratio)
        for part, side in (reduced.above, 1), (reduced.below, -1):
            content, factors = part.factor()
            for whole, sign in ((content.p, side), (content.q, -side)):
                primes = abs(whole).factor_smooth()
                yield from ((_rational(int(p)), sign * int(n)) for p, n in primes)
            yield from ((abs(Symbolic(ratio(factor))), side * int(n)) for factor, n in factors)


def pi() -> Symbolic:
    return _atom("pi", _rational(1))


def any_sign() -> int:
    """1 on one path and −1 on another. On plain numbers it is 1."""
    fresh = _rational(len(current().atoms))
    return 1 if current().answer is None or _atom("sign", fresh) > 0 else -1


def _atom(kind: str, argument: Symbolic) -> Symbolic:
    """The variable for a function's value. Little else is known of it, which is safe."""
    path, key = current(), (kind, argument.ratio)
    if key in path.atoms:
        return Symbolic(path.atoms[key])
    if (place := RING.nvars() - 1 - path.n_inputs - len(path.atoms)) < 0:
        escape("it takes too many logarithms, roots and exponentials")
    atom = Symbolic(path.atoms.setdefault(key, ratio(RING.gen(place))))
    if kind != "sign" and (value := path.enclosure(argument.ratio)) is not None:
        with ctx.workprec(BITS):
            path.constants[place] = arb.pi() if kind == "pi" else getattr(value, kind)()
        path.zeros += [(atom * atom - argument).ratio] if kind == "sqrt" else []
    elif kind in ("exp", "sqrt"):
        assume(atom > 0 and (kind == "exp" or atom * atom == argument))
    return atom
