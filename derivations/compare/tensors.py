"""Scalars, vectors and matrices of symbolic size, with a small part of NumPy's interface."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partialmethod
from typing import NoReturn, Self

from sympy import Dummy, Expr, Idx, Mul, Pow, Product, Rational, Sum, exp, log, nan, zoo

from derivations.paths.numbers import meant_by
from derivations.proof.errors import Unsupported
from derivations.proof.notation import fresh, length_of
from derivations.proof.tracing import Operand, Operation, exact


@dataclass(frozen=True, eq=False)
class Tensor(Operand):
    """`expr` is the entry at the indices `axes`. A scalar has none.

    SymPy cancels w/w as soon as it is built. So each division, root and logarithm on the way is
    also kept, unevaluated, in `domain`: the value exists only where all of those do.
    """

    axes: tuple[Idx, ...] = ()
    domain: frozenset[Expr] = frozenset()

    __array_ufunc__ = None  # so that a NumPy number leaves the arithmetic to this class

    @classmethod
    def of(cls, value: object) -> "Tensor":
        meant = meant_by(value) if isinstance(value, float) else None
        return value if isinstance(value, Tensor) else cls(exact(meant or value))

    @property
    def lengths(self) -> tuple[Expr, ...]:
        return tuple(map(length_of, self.axes))

    @property
    def shape(self) -> tuple["Tensor", ...]:
        return tuple(map(Tensor, self.lengths))

    @property
    def size(self) -> "Tensor":
        return Tensor(Mul(*self.lengths))

    def transpose(self) -> Self:
        return replace(self, axes=self.axes[::-1])

    T = property(transpose)

    def at(self, axes: tuple[Idx, ...]) -> Expr:
        """The entry at other indices. As in NumPy's broadcasting, the last axes are matched."""
        pairs = [*zip(self.axes[::-1], axes[::-1], strict=False)]
        if any((old.lower, old.upper) != (new.lower, new.upper) for old, new in pairs):
            raise Unsupported("it combines two arrays of different lengths")
        return self.expr.xreplace(dict(pairs))

    @classmethod
    def combined(cls, operation: Operation, left: object, right: object) -> "Tensor":
        first, second = cls.of(left), cls.of(right)
        if operation is operator.matmul:
            return first.dot(second)
        longer = max(first.axes, second.axes, key=len)
        axes = tuple(map(fresh, longer))
        operands = [first.at(axes), second.at(axes)]
        # On stand-ins, the operation shows its divisions and roots before anything can cancel.
        stand_ins = [part if isinstance(part, Rational) else Dummy() for part in operands]
        meaning = dict(zip(stand_ins, operands, strict=True))
        powers = operation(*stand_ins).atoms(Pow)
        if not all(isinstance(power.exp, Rational) for power in powers):
            raise Unsupported("an exponent must be a number")
        risks = [Pow(p.base.xreplace(meaning), p.exp, evaluate=False) for p in powers]
        return Tensor(operation(*operands), axes, first.domain | second.domain)._needing(*risks)

    def log(self, base: object = None) -> "Tensor":
        natural = replace(self, expr=log(self.expr))._needing(log(self.expr, evaluate=False))
        return natural if base is None else natural / Tensor.of(base).log()

    def exp(self) -> "Tensor":
        return replace(self, expr=exp(self.expr))

    def length(self) -> "Tensor":
        if not self.axes:
            raise TypeError("`len` needs a vector or a matrix")
        return self.shape[0]

    def _reduced(self, kind: type[Sum | Product], axis: int | None = None) -> "Tensor":
        axes = tuple(map(fresh, self.axes))
        bound = axes if axis is None else (axes[axis],)
        kept = tuple(index for index in axes if index not in bound)
        return Tensor(kind(self.at(axes), *bound), kept, self.domain) if bound else self

    sum = partialmethod(_reduced, Sum)
    prod = partialmethod(_reduced, Product)
    copy = Operand.__pos__

    def mean(self, axis: int | None = None) -> "Tensor":
        return self.sum(axis) / (self.size if axis is None else self.shape[axis])

    def var(self, *, ddof: int = 0) -> "Tensor":
        return ((self - self.mean()) ** 2).sum() / (self.size - ddof)

    def dot(self, other: "Tensor") -> "Tensor":
        if not (self.axes and Tensor.of(other).axes):
            raise ValueError("`@` needs a vector or a matrix on each side")
        rows, columns = tuple(map(fresh, self.axes[:-1])), tuple(map(fresh, other.axes[1:]))
        inner = fresh(self.axes[-1])
        entry = Sum(self.at((*rows, inner)) * other.at((inner, *columns)), inner)
        return Tensor(entry, rows + columns, self.domain | other.domain)

    def __iter__(self, *_: object) -> NoReturn:
        raise Unsupported("it loops over an array, picks entries, or needs a Python number")

    __getitem__ = __len__ = __array__ = __index__ = __int__ = __float__ = __iter__

    def _needing(self, *risks: Expr) -> "Tensor":
        if self.expr.has(zoo, nan):
            raise ZeroDivisionError("it divides by zero, or takes the logarithm of zero")
        closed = {Sum(risk, *self.axes) if self.axes else risk for risk in risks}
        return replace(self, domain=self.domain | closed)


def _method(name: str) -> Callable[..., Tensor]:
    return lambda value, *rest, **options: getattr(Tensor.of(value), name)(*rest, **options)


FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    **{name: _method(name) for name in ("sum", "prod", "mean", "var", "dot", "log", "exp")},
    "log2": lambda value: Tensor.of(value).log(2),
    "sqrt": lambda value: Tensor.of(value) ** Rational(1, 2),
    "square": lambda value: Tensor.of(value) ** 2,
    "abs": lambda value: abs(Tensor.of(value)),
    "len": _method("length"),
}
"""What a formula may call, under NumPy's names. Each is exact, even on a plain number."""
