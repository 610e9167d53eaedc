"""The two provers, and what they are told about float64.

z3 decides statements about real numbers, where a rounding may do anything that the standard model
allows. Gappa knows the floats themselves, and returns a bound on an error.
"""

import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import z3

from derivations.bounds.tracing import (
    FLOOR,
    INT64,
    MARKS,
    NEAREST,
    ROUND,
    Term,
    marked,
    subterms,
    term,
    unrounded,
)
from derivations.proof.claims import Claim, Level
from derivations.proof.errors import Failure, require
from derivations.proof.page import Page

# These are facts of the formats, so they are not read from the library.
U = Fraction(1, 2**53)
"""The unit roundoff u: the most that one rounding changes a normal float, relatively."""
EXACT_INTEGERS = 2**53
LARGEST_INT64 = 2**63 - 1

NEARLY_ONE = 1 + Fraction(1, 2**20)
"""Covers terms of second order, and the relative error of a sum of up to 2³¹ positive floats."""

_TINY = Fraction(1, 2**200)
"""A power of two above every subnormal. Shorter numbers make z3 faster."""

_SECONDS = 120
"""A prover that takes longer has not proved the claim."""

Range: TypeAlias = tuple[Term, Fraction | int, Fraction | int]
"""An expression, with its least and its greatest value."""

_hypotheses: list[str] = []
"""Those of the claim that is being tested."""


class BoundsPage(Page):
    """A page whose claims are decided by z3, by Gappa or by exact arithmetic."""

    def bound(
        self, level: Level, *functions: Callable[..., object]
    ) -> Callable[[Callable[[], str]], Callable[[], str]]:
        """Make a claim of a test. Its docstring is the statement, and it returns a note."""

        def add(test: Callable[[], str]) -> Callable[[], str]:
            statement = " ".join((test.__doc__ or "").split())
            claim = Claim(test.__name__, statement, level, lambda _: _with_hypotheses(test))
            self.add(replace(claim, functions=functions))
            return test

        return add


def _with_hypotheses(test: Callable[[], str]) -> list[str]:
    """A test's note, and then each hypothesis that it handed to a prover."""
    _hypotheses.clear()
    return [test(), *(f"given: {line}" for line in dict.fromkeys(_hypotheses))]


def _record(given: Sequence[Term]) -> None:
    """z3's infix printer leaves out the depths of a term, and its prefix printer does not."""
    lines = (fact.sexpr() if "..." in (line := str(fact)) else line for fact in given)
    _hypotheses.extend(" ".join(line.split()) for line in lines)


def between(low: object, value: object, high: object) -> Term:
    return z3.And(term(low) <= term(value), term(value) <= term(high))


def within(value: object, bound: object) -> Term:
    """|value| ≤ bound."""
    return between(-term(bound), value, bound)


def sum_error(roundings: Term) -> Term:
    """The error of a float sum, over the sum of its terms' sizes. `digits.float_sums` proves it."""
    return roundings * U * NEARLY_ONE


def _meaning(mark: Term, exact: Term, result: Term) -> Term:
    """All that z3 is told about the result of a mark."""
    if mark.eq(ROUND):
        close = within(result - exact, U * z3.Abs(exact))
        if z3.is_add(exact) or z3.is_sub(exact):  # a sum that underflows is exact
            return close
        underflows = z3.Or(
            z3.And(exact > 0, exact <= _TINY, between(0, result, _TINY)),
            z3.And(exact < 0, exact >= -_TINY, between(-_TINY, result, 0)),
        )
        return z3.Or(close, underflows)
    if mark.eq(FLOOR):
        return z3.And(exact - 1 < result, result <= exact, z3.Implies(exact >= 0, result >= 0))
    if mark.eq(NEAREST):
        return within(result - exact, Fraction(1, 2))
    # Of a negative number's root nothing is said, or z3 would conclude that there is none.
    return z3.Implies(exact >= 0, z3.And(result >= 0, result * result == exact))


def _solve(facts: Sequence[Term], integers: bool) -> Term | None:
    """Values that satisfy the facts, or None if there are none."""
    whole = z3.substitute_funs(z3.And(*facts), (INT64, z3.Var(0, z3.RealSort())))
    results: list[tuple[Term, Term]] = []
    meanings = []
    for part in subterms(whole):
        if any(map((mark := part.decl()).eq, MARKS)):
            is_whole = integers and (mark.eq(FLOOR) or mark.eq(NEAREST))
            name = f"{mark.name()}!{len(results)}"
            results.append((part, z3.ToReal(z3.Int(name)) if is_whole else z3.Real(name)))
            meanings.append(_meaning(mark, part.arg(0), results[-1][1]))
    # In a context of its own, z3's search does not depend on what it was asked before.
    solver = z3.Solver(ctx=(context := z3.Context()))
    solver.set(timeout=1000 * _SECONDS)
    solver.add(z3.substitute(z3.And(whole, *meanings), *results).translate(context))
    answer = solver.check()
    require(answer != z3.unknown, f"z3 did not decide the claim: {solver.reason_unknown()}")
    return solver.model() if answer == z3.sat else None


def prove(goal: Term, *given: Term, integers: bool = False) -> None:
    """Fail unless the hypotheses can be met, and imply the goal and that no int64 overflows.

    Without `integers`, z3 is not told that a floor is whole, which is faster.
    """
    _record(given)
    fits = [between(-LARGEST_INT64 - 1, x, LARGEST_INT64) for x in marked(INT64, goal)]
    if (model := _solve([*given, z3.Not(z3.And(goal, *fits))], integers)) is not None:
        values = sorted(f"{name} = {_shown(model[name])}" for name in model if "!" not in str(name))
        raise Failure(f"z3 found a case that the bound does not cover: {', '.join(values)}")
    require(_solve([*given, goal], integers) is not None, "nothing meets the hypotheses")


def _shown(value: Term) -> str:
    return f"{float(value.as_fraction()):.6g}" if z3.is_rational_value(value) else str(value)


def at_least(bound: object) -> Term:
    """A lower bound on what floats make of a bound, which is built from positive numbers.

    With no subtraction, each rounding changes the result by a factor of 1 ± u at most.
    """
    parts = subterms(term(bound))
    signed = (z3.is_sub(p) or z3.is_app_of(p, z3.Z3_OP_UMINUS) for p in parts)
    negative = (z3.is_rational_value(p) and p.as_fraction() < 0 for p in parts)
    require(not any(signed) and not any(negative), "the bound subtracts, so it may cancel")
    return unrounded(bound) / NEARLY_ONE


def sides(comparison: Term) -> list[Term]:
    """The smaller and the larger side of a ≤ b. z3 may have turned it into b ≥ a."""
    require(z3.is_le(comparison) or z3.is_ge(comparison), f"{comparison} is not a comparison")
    return [*comparison.children()][:: 1 if z3.is_le(comparison) else -1]


def value_at(expression: Term, *values: tuple[Term, object]) -> Fraction:
    """An expression's exact value where its symbols have these values."""
    number = z3.simplify(z3.substitute(expression, *((x, term(v)) for x, v in values)))
    return Fraction(number.as_fraction())


def rounding_error(computed: object, exact: Term, *ranges: Range) -> Fraction:
    """Gappa's bound on |computed − exact| over the ranges, for floats that do not underflow."""
    require(shutil.which("gappa") is not None, "Gappa is not installed (Debian: apt install gappa)")
    _record([between(low, x, high) for x, low, high in ranges])
    given = (f"{_gappa(x)} in [{_dyadic(low)}, {_dyadic(high)}]" for x, low, high in ranges)
    goal = f"|{_gappa(term(computed))} - {_gappa(exact)}| in ?"
    script = "{ " + " /\\ ".join(given) + f" -> {goal} }}"
    run = subprocess.run(["gappa"], input=script, capture_output=True, text=True, timeout=_SECONDS)
    found = re.search(r" in \[[^\n]*?, (\d+)(?:b(-?\d+))?(?: \{[^}]*\})?\]\s*$", run.stderr)
    if run.returncode or not found or "contradiction" in run.stderr:
        raise Failure(f"Gappa found no bound for {script}: {run.stderr.strip()}")
    return int(found[1]) * Fraction(2) ** int(found[2] or 0)


_INFIX = {z3.Z3_OP_ADD: "+", z3.Z3_OP_SUB: "-", z3.Z3_OP_MUL: "*", z3.Z3_OP_DIV: "/"}


def _gappa(part: Term) -> str:
    if z3.is_rational_value(part):
        return f"({_dyadic(part.as_fraction())})"
    if z3.is_const(part):
        return str(part)
    if part.decl().eq(ROUND):
        return f"float<53,ne>({_gappa(part.arg(0))})"
    return f"({f' {_INFIX[part.decl().kind()]} '.join(map(_gappa, part.children()))})"


def _dyadic(number: Fraction | int) -> str:
    require(number.denominator.bit_count() == 1, f"{number} cannot be written in binary")
    return f"{number.numerator}b{1 - number.denominator.bit_length()}"


def margin(allowed: Fraction | float, needed: Fraction | float) -> str:
    """Fail unless the code allows what is needed, and say by what factor it does."""
    needed, allowed = Fraction(needed), Fraction(allowed)
    require(needed <= allowed, f"{float(needed):.17g} is past the limit of {float(allowed):.17g}")
    return f"margin: {float(allowed / needed):.3g}×"
