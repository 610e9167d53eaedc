"""A normal form for scalars with sums over symbolic ranges.

Products are multiplied out and every sum is moved to the front of its term. A Kronecker delta
is resolved when both its indices have one range. Each term is then cut into sums that share no
index, and their indices get canonical names. What is left is a rational function of *atoms*:
symbols, entries, such sums, and logarithms, absolute values and roots of normal forms.

Every step is an identity wherever no denominator vanishes, so a form that is zero is a proof.
A form that is not zero is merely not a proof.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations, product
from math import prod

from sympy import (
    Abs,
    Add,
    Dummy,
    Expr,
    Idx,
    Indexed,
    Integer,
    KroneckerDelta,
    MatrixExpr,
    Mul,
    Pow,
    Product,
    Rational,
    Sum,
    Symbol,
    Trace,
    cancel,
    default_sort_key,
    exp,
    factor,
    factorrat,
    log,
    pi,
)

from derivations.proof.errors import Unsupported
from derivations.proof.hypotheses import Equation
from derivations.proof.notation import fresh, length_of
from derivations.proof.signs import positive

_ONE: Expr = Integer(1)

_LABELS = [Dummy(f"b{depth}", integer=True) for depth in range(6)]
"""Canonical names, innermost first. Every naming of a sum is tried, and 6! are still few."""

_MOST_TERMS = 20_000
"""A product of more terms would take minutes, so the verdict is "not proved"."""


@dataclass(frozen=True)
class _Term:
    """A product, summed over the indices `bound`, which occur in no other term."""

    body: Expr
    bound: tuple[Idx, ...] = ()


class SumForm:
    """The normal form under some equations, each of which rewrites one atom."""

    def __init__(self, given: Sequence[Equation] = ()) -> None:
        self._rules: dict[Expr, Expr] = {}
        for equation in given:
            atom = self.expanded(equation.left)
            if not isinstance(atom, Sum | Symbol):
                raise Unsupported(f"a hypothesis must rewrite one sum or symbol, not {atom}")
            self._rules[atom] = self.expanded(equation.right)

    def expanded(self, expr: Expr) -> Expr:
        """`expr` as a sum of products of atoms."""
        return Add(*map(self._closed, self._terms(expr)))

    def factored(self, expr: Expr) -> Expr:
        """`expr` in lowest terms. It is a literal zero if the numerator is."""
        return _over_atoms(lambda ratio: factor(cancel(ratio)), self.expanded(expr))

    def _terms(self, expr: Expr) -> list[_Term]:
        match expr:
            case MatrixExpr():
                raise Unsupported(f"the matrix {expr} stands where a scalar should")
            case Symbol() if expr in self._rules:
                return self._terms(self._rules[expr])
            case Rational() | Symbol() | Indexed() | KroneckerDelta() | Trace():
                return [_Term(expr)]
            case _ if expr == pi:
                return [_Term(pi)]
            case Add():
                return [term for part in expr.args for term in self._terms(part)]
            case Mul():
                return _multiplied(map(self._terms, expr.args))
            case Sum():
                return self._sum(expr)
            case Pow(exp=Rational() as exponent):
                return self._power(expr.base, exponent)
            case Pow(base=Rational() as base) if positive(base):
                shift, rest = self.expanded(expr.exp).as_coeff_Add()
                return [_Term(base**shift * base**rest)]
            case log(args=[argument]):
                return self._logarithm(argument)
            case Abs(args=[argument]):
                parts = Mul.make_args(self.factored(argument))
                return _multiplied(
                    self._terms(f) if positive(f) else [_Term(Abs(f))] for f in parts
                )
        raise Unsupported(f"the normal form does not know {type(expr).__name__}: {expr}")

    def _sum(self, expr: Sum) -> list[_Term]:
        *inner, outer = expr.limits
        index = _full_range(*outer)
        body = Sum(expr.function, *inner) if inner else expr.function
        bound = fresh(index)
        terms = self._terms(body.xreplace({index: bound}))
        return [_Term(term.body, (*term.bound, bound)) for term in terms]

    def _power(self, base: Expr, exponent: Rational) -> list[_Term]:
        if exponent.q == 1 and exponent.p > 0:
            return _multiplied(self._terms(base) for _ in range(exponent.p))
        reduced = self.factored(base)
        if reduced == 0:
            raise Unsupported(f"{base} is zero, and stands in a denominator or under a root")
        if exponent.q > 1:
            return [_Term(reduced**exponent)]
        powers = (part**exponent for part in Mul.make_args(reduced))
        return _multiplied([_Term(p)] if _is_reciprocal(p) else self._terms(p) for p in powers)

    def _logarithm(self, argument: Expr) -> list[_Term]:
        """The laws of logarithms, each applied only to parts that are visibly positive."""
        match argument:
            case _ if not positive(argument):
                return [_Term(log(self.factored(argument)))]
            case exp(args=[exponent]):
                return self._terms(exponent)
            case Product():
                return self._terms(Sum(log(argument.function), *argument.limits))
            case Mul():
                return [term for part in argument.args for term in self._logarithm(part)]
            case Pow():
                return _multiplied([self._terms(argument.exp), self._logarithm(argument.base)])
            case Rational():
                return [_Term(power * log(Integer(p))) for p, power in factorrat(argument).items()]
        reduced = self.factored(argument)
        if isinstance(reduced, Mul | Pow | Rational):
            return self._logarithm(reduced)
        return [_Term(log(reduced))]

    def _closed(self, term: _Term) -> Expr:
        """A term as a product of atoms, with one sum for each connected set of bound indices."""
        term = _without_deltas(term)
        groups: dict[frozenset[Idx], Expr] = {frozenset([index]): _ONE for index in term.bound}
        outside = _ONE
        for part in Mul.make_args(term.body):
            used = part.atoms(Idx)
            if joined := [group for group in groups if group & used]:
                body = Mul(part, *map(groups.pop, joined))
                groups[frozenset().union(*joined)] = body
            else:
                outside *= part
        sums = (_canonical(body, group) for group, body in groups.items())
        return Mul(outside, *(self._rules.get(atom, atom) for atom in sums))


def _full_range(index: Expr, lower: Expr, upper: Expr) -> Idx:
    """The index of a sum, which must run over the whole range that it carries, and not be empty."""
    if not isinstance(index, Idx) or (lower, upper) != (index.lower, index.upper):
        raise Unsupported(f"a sum over {index} from {lower} to {upper} is not over a whole range")
    if not positive(upper - lower + 1):
        raise Unsupported(f"the range from {lower} to {upper} may be empty")
    if lower.has(Idx) or upper.has(Idx):
        raise Unsupported(f"the range of {index} depends on another index")
    return index


def _over_atoms(algebra: Callable[[Expr], Expr], expr: Expr) -> Expr:
    """Apply polynomial `algebra` with the atoms of `expr` hidden, so that it cannot alter them."""

    def atoms(part: Expr) -> set[Expr]:
        if isinstance(part, Add | Mul):
            return set().union(*map(atoms, part.args))
        if isinstance(part, Pow) and isinstance(part.exp, Integer):
            return atoms(part.base)
        return set() if isinstance(part, Rational) else {part}

    ordered = sorted(atoms(expr), key=default_sort_key)
    hidden = {atom: Symbol(f"g{number}") for number, atom in enumerate(ordered)}
    return algebra(expr.xreplace(hidden)).xreplace({g: atom for atom, g in hidden.items()})


def _multiplied(factors: Iterable[list[_Term]]) -> list[_Term]:
    factors = [*factors]
    if prod(map(len, factors)) > _MOST_TERMS:
        raise Unsupported(f"multiplying out would give more than {_MOST_TERMS:,} terms")
    return [
        _Term(Mul(*(term.body for term in choice)), sum((term.bound for term in choice), ()))
        for choice in product(*factors)
    ]


def _is_reciprocal(expr: Expr) -> bool:
    return isinstance(expr, Pow) and bool(expr.exp.is_negative)


def _without_deltas(term: _Term) -> _Term:
    """Σₐ δ(a, b)·f(a) = f(b), provided that b has the range of a."""
    for part in Mul.make_args(term.body):
        if isinstance(part, KroneckerDelta):
            for a, b in permutations(part.args):
                if a in term.bound and isinstance(b, Idx) and a.args[1] == b.args[1]:
                    rest = tuple(index for index in term.bound if index != a)
                    return _without_deltas(_Term(term.body.xreplace({a: b}), rest))
    return term


def _canonical(body: Expr, bound: frozenset[Idx]) -> Expr:
    """The sum of `body`, under the naming of its indices that sorts first."""
    if body == 1:
        return Mul(*map(length_of, bound))
    inside = {index.label for index in body.atoms(Idx)}
    first = max((depth + 1 for depth, label in enumerate(_LABELS) if label in inside), default=0)
    if first + len(bound) > len(_LABELS):
        raise Unsupported(f"more than {len(_LABELS)} sums are nested")

    def named(order: Sequence[Idx]) -> Expr:
        labels = zip(order, _LABELS[first:], strict=False)
        names = {old: Idx(label, (old.lower, old.upper)) for old, label in labels}
        return Sum(body.xreplace(names), *names.values())

    return min(map(named, permutations(bound)), key=default_sort_key)
