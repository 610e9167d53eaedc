"""Real numbers that depend on the inputs: ratios of polynomials, in lowest terms."""

import math
import operator
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpq_mpoly

from derivations.paths.path import BITS, RING, assume, current, escape

_ONE = RING.constant(1)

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
    return Symbolic(RING.constant(fmpq(above, below)))


def _times(a: fmpq_mpoly, b: fmpq_mpoly) -> fmpq_mpoly:
    if len(a) * len(b) > _MOST_PRODUCTS or a.total_degree() + b.total_degree() > _HIGHEST_DEGREE:
        escape("its polynomials grow too large")
    return a * b


def _lowest_terms(above: fmpq_mpoly, below: fmpq_mpoly) -> "Symbolic":
    common = above.gcd(below) * below.leading_coefficient()
    return Symbolic(above / common, below / common)


def _add(a: "Symbolic", b: "Symbolic") -> "Symbolic":
    if a.below.is_one() and b.below.is_one():
        return Symbolic(a.above + b.above)
    common = a.below.gcd(b.below)
    for_a, for_b = b.below / common, a.below / common
    return _lowest_terms(_times(a.above, for_a) + _times(b.above, for_b), _times(a.below, for_a))


def _multiply(a: "Symbolic", b: "Symbolic") -> "Symbolic":
    if a.below.is_one() and b.below.is_one():
        return Symbolic(_times(a.above, b.above))
    first, second = _lowest_terms(a.above, b.below), _lowest_terms(b.above, a.below)
    return Symbolic(_times(first.above, second.above), _times(first.below, second.below))


def _divide(a: "Symbolic", b: "Symbolic") -> "Symbolic":
    if not b:  # This comparison makes a zero divisor a path of its own.
        raise ZeroDivisionError("division by zero")
    return _multiply(a, _lowest_terms(b.below, b.above))


def _power(base: "Symbolic", power: "Symbolic") -> "Symbolic":
    if not power.is_rational or (exponent := power.constant()).denominator > 2:
        return (base.log() * power).exp() if base or power <= 0 else base
    if abs(exponent) > _HIGHEST_DEGREE:
        escape("its polynomials grow too large")
    factor = base.sqrt() if exponent.denominator == 2 else base
    result = math.prod([factor] * abs(exponent.numerator), start=Symbolic(_ONE))
    return result if exponent >= 0 else _divide(Symbolic(_ONE), result)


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
        stand_in = float((finite > 0) - (finite < 0)) if needs_sign else 1.0
        return on_floats(left, stand_in) if a is None else on_floats(stand_in, right)

    return apply, lambda self, other: apply(other, self)


def _comparison(on_floats: _Method) -> _Method:
    wanted = frozenset(sign for sign in (-1, 0, 1) if on_floats(sign, 0))

    def decide(a: "Symbolic", b: "Symbolic") -> bool:
        difference = _add(a, -b)
        if difference.is_rational:
            return bool(on_floats(difference.above.leading_coefficient(), 0))
        return current().decide(a.ratio, b.ratio, difference.ratio, wanted)

    return _operator(decide, on_floats)[0]


def _on_constants(operation: _Method, what: str) -> _Method:
    """An operation that no polynomial can follow. On a symbol it gives up the proof."""

    def apply(*operands: object) -> object:
        return operation(*(x.constant(what) if isinstance(x, Symbolic) else x for x in operands))

    return apply


class Symbolic:
    """The number above/below. The two share no factor, and `below` has the leading coefficient 1.

    It mixes with ints, fractions and floats. A comparison gives a plain truth value, which the
    current path decides. All symbols have one hash, so sets and dicts tell them apart by `==`.
    A set or dict must therefore not hold both symbols and plain numbers other than 0.
    """

    __slots__ = ("above", "below")

    def __init__(self, above: fmpq_mpoly, below: fmpq_mpoly = _ONE) -> None:
        self.above, self.below = above, below

    __add__, __radd__ = _operator(_add, operator.add)
    __sub__, __rsub__ = _operator(lambda a, b: _add(a, -b), operator.sub)
    __mul__, __rmul__ = _operator(_multiply, operator.mul)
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
        return Symbolic(-self.above, self.below)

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
        return str(self.above) if self.below.is_one() else f"({self.above})/({self.below})"

    def __format__(self, spec: str) -> str:
        return format(float(self), spec) if spec and self.is_rational else repr(self)

    def __deepcopy__(self, _: object) -> "Symbolic":
        return self

    @property
    def ratio(self) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        return self.above, self.below

    @property
    def is_rational(self) -> bool:
        """Whether this is a rational constant."""
        return self.above.is_constant() and self.below.is_one()

    def constant(self, otherwise: str = "it needs the value of a symbol") -> Fraction:
        """The value of a rational constant. For any other number, the proof is given up."""
        if not self.is_rational:
            escape(otherwise)
        value = self.above.leading_coefficient()
        return Fraction(int(value.p), int(value.q))

    def sqrt(self) -> "Symbolic":
        if self < 0:
            raise ValueError("the root of a negative number")
        if not self:
            return _rational(0)
        roots = (
            base ** (n // 2) * (_atom("sqrt", base) if n % 2 else 1) for base, n in self._factors()
        )
        return math.prod(roots, start=Symbolic(_ONE))

    def log(self) -> "Symbolic":
        """The sum of the logarithms of the factors, so that the laws of logarithms hold."""
        if self <= 0:
            raise ValueError("the logarithm of a number that is not positive")
        total = _rational(0)
        for base, power in self._factors():
            kind, argument = current().meanings.get(repr(base), ("", base.ratio))
            if kind == "sqrt":
                total += power * Symbolic(*argument).log() / 2
            else:
                total += power * (Symbolic(*argument) if kind == "exp" else _atom("log", base))
        return total

    def exp(self) -> "Symbolic":
        return Symbolic(_ONE) if self.above.is_zero() else _atom("exp", self)

    def _factors(self) -> Iterator[tuple["Symbolic", int]]:
        """A positive number as powers of primes and of positive irreducible polynomials."""
        for part, side in zip(self.ratio, (1, -1), strict=True):
            content, factors = current().reduced(part).factor()
            for whole, sign in ((content.p, side), (content.q, -side)):
                primes = abs(whole).factor_smooth()
                yield from ((_rational(int(p)), sign * int(n)) for p, n in primes)
            yield from ((abs(Symbolic(factor)), side * int(n)) for factor, n in factors)


def pi() -> Symbolic:
    return _atom("pi", Symbolic(_ONE))


def any_sign() -> int:
    """1 on one path and −1 on another. On plain numbers it is 1."""
    fresh = _rational(len(current().atoms))
    return 1 if current().answer is None or _atom("sign", fresh) > 0 else -1


def _atom(kind: str, argument: Symbolic) -> Symbolic:
    """The variable for a function's value. Little else is known of it, which is safe."""
    path, key = current(), f"{kind} {argument}"
    if key in path.atoms:
        return Symbolic(RING.gen(path.atoms[key]))
    if (place := RING.nvars() - 1 - path.n_inputs - len(path.atoms)) < 0:
        escape("it takes too many logarithms, roots and exponentials")
    atom, path.atoms[key] = Symbolic(RING.gen(place)), place
    path.meanings[repr(atom)] = kind, argument.ratio
    if kind == "sign":
        return atom
    if (value := path.enclosure(argument.ratio)) is not None:
        with ctx.workprec(BITS):
            path.constants[place] = arb.pi() if kind == "pi" else getattr(value, kind)()
        path.zeros += [(atom * atom - argument).above] if kind == "sqrt" else []
    elif kind != "log":
        assume(atom > 0 and (kind == "exp" or atom * atom == argument))
    return atom
