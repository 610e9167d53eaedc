"""What must be true of an expression before the normal forms and the sign rules may be used on it.

Both assume that every part is a real number. And the normal form for sums does not look inside a
subscript or a Kronecker delta, so a sum that stood there could capture an index unnoticed.
"""

from collections.abc import Iterator, Sequence

from sympy import (
    BlockMatrix,
    Expr,
    Idx,
    Indexed,
    IndexedBase,
    KroneckerDelta,
    MatrixSymbol,
    Pow,
    Product,
    Sum,
    Symbol,
    Trace,
    log,
)

from derivations.proof.errors import Unsupported
from derivations.proof.hypotheses import Hypothesis, Inequality, equations, inequalities, parts_of
from derivations.proof.notation import is_scalar
from derivations.proof.printing import text
from derivations.proof.signs import facts_inside, nonnegative, positive

_PRINTED_ASSUMPTIONS: list[dict[str, bool]] = [{}] + [
    Symbol("x", **dict.fromkeys(kind.split(), True)).assumptions0
    for kind in ("", "real", "positive", "integer", "integer positive")
]


def require_well_formed(exprs: Sequence[Expr], given: Sequence[Hypothesis] = ()) -> None:
    """Fail unless the expressions and the hypotheses are real, and hide no sum or assumption."""
    facts = inequalities(given)
    for place, fact in enumerate(facts):
        if not is_scalar(fact.nonnegative):
            raise Unsupported(f"a hypothesis on the sign of {text(fact.nonnegative)} is ambiguous")
        _check(fact.nonnegative, facts[:place])  # No fact may vouch for itself.
    for expr in [*exprs, *parts_of(equations(given))]:
        _check(expr, facts)
    _check_names([*exprs, *parts_of(given)])


def _check_names(exprs: Sequence[Expr]) -> None:
    """A reader sees only a name. So it must mean one thing, and assume only what can be printed."""
    meanings: dict[tuple[bool, str], Expr] = {}
    for part in {part for expr in exprs for part in expr.atoms(Symbol, Idx, IndexedBase)}:
        label = part.label if isinstance(part, Idx | IndexedBase) else part
        if not isinstance(part, Idx) and part.assumptions0 not in _PRINTED_ASSUMPTIONS:
            raise Unsupported(f"{part} carries an assumption; state it as a hypothesis")
        if isinstance(part, IndexedBase) and part.is_positive != label.is_positive:
            raise Unsupported(f"{part} is declared positive, but not its name")
        is_named = not (label.is_Dummy or isinstance(part, IndexedBase))
        if is_named and meanings.setdefault((isinstance(part, Idx), str(part)), part) != part:
            raise Unsupported(f"the name {part} stands for two different things")


def must_not_vanish(expr: Expr) -> Iterator[Expr]:
    """The denominators and the arguments of logarithms, unless they are visibly positive."""
    divisors = [p.base for p in expr.atoms(Pow) if not nonnegative(p.exp)]
    signed = [-base if base.could_extract_minus_sign() else base for base in divisors]
    return (part for part in [*signed, *(t.args[0] for t in expr.atoms(log))] if not positive(part))


def _check(expr: Expr, facts: Sequence[Inequality]) -> None:
    if isinstance(expr, Symbol | Indexed) and expr.is_real is False:
        raise Unsupported(f"{text(expr)} is not real")
    if isinstance(expr, Indexed | KroneckerDelta) and expr.has(Sum, Product, Trace):
        raise Unsupported(f"a sum stands inside a subscript or a Kronecker delta: {expr}")
    if isinstance(expr, MatrixSymbol) and expr.has(Idx):
        raise Unsupported(f"the shape of {text(expr)} depends on an index")
    takes_root = isinstance(expr, Pow) and not expr.exp.is_integer
    if (takes_root or isinstance(expr, log)) and not nonnegative(expr.args[0], facts):
        raise Unsupported(f"{text(expr)} need not be real: {text(expr.args[0])} may be negative")
    if isinstance(expr, Sum | Product):
        _check(expr.function, facts_inside(expr, facts))
    else:
        for part in expr.blocks if isinstance(expr, BlockMatrix) else expr.args:
            _check(part, facts)
