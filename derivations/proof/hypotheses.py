"""What a claim may assume. The prover uses nothing else, and the report lists each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sympy import Expr, Symbol


@dataclass(frozen=True)
class Equation:
    """The prover may rewrite `left`, a single sum, symbol or matrix product, as `right`.

    Both sides are linear in `unknown`. The cross-check solves for it to make its examples, so
    hypotheses that contradict each other prove nothing.
    """

    text: str
    left: Expr
    right: Expr
    unknown: Expr


@dataclass(frozen=True)
class Inequality:
    """The prover may take each of `nonnegative` to be so, for every value of its indices."""

    text: str
    nonnegative: Sequence[Expr]


Hypothesis: TypeAlias = Equation | Inequality


def equations(given: Sequence[Hypothesis]) -> list[Equation]:
    return [hypothesis for hypothesis in given if isinstance(hypothesis, Equation)]


def facts(given: Sequence[Hypothesis]) -> list[Expr]:
    """The expressions that are given to be at least zero."""
    return [fact for h in given if isinstance(h, Inequality) for fact in h.nonnegative]


def stated(given: Sequence[Hypothesis], *sides: Expr) -> list[str]:
    """Each hypothesis once, and then the symbols that were declared positive, sizes aside."""
    symbols = {symbol for side in sides for symbol in side.atoms(Symbol)}
    names = sorted({s.name for s in symbols if s.is_positive and not s.is_integer})
    return [*dict.fromkeys(h.text for h in given), *[f"{', '.join(names)} > 0"] * bool(names)]
