"""What a claim may assume. The prover uses nothing else, and the report prints each one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from sympy import Expr, Idx


@dataclass(frozen=True)
class Equation:
    """The prover may rewrite `left`, a single sum, symbol or matrix product, as `right`.

    Both sides are linear in `unknown`. The cross-check solves for it to make its examples, so
    hypotheses that contradict each other prove nothing.
    """

    left: Expr
    right: Expr
    unknown: Expr
    meaning: str = ""


@dataclass(frozen=True)
class Inequality:
    """The prover may take `nonnegative` to be so.

    An index in it stands for one particular value, unless it is listed in `for_every`.
    """

    nonnegative: Expr
    meaning: str = ""
    for_every: Sequence[Idx] = ()


Hypothesis: TypeAlias = Equation | Inequality


def equations(given: Sequence[Hypothesis]) -> list[Equation]:
    return [hypothesis for hypothesis in given if isinstance(hypothesis, Equation)]


def inequalities(given: Sequence[Hypothesis]) -> list[Inequality]:
    return [hypothesis for hypothesis in given if isinstance(hypothesis, Inequality)]


def parts_of(given: Sequence[Hypothesis]) -> list[Expr]:
    """Every expression in some hypotheses."""
    sides = [side for rule in equations(given) for side in (rule.left, rule.right)]
    return [*sides, *(fact.nonnegative for fact in inequalities(given))]
