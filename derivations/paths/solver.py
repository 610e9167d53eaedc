"""The tree of paths, walked depth first, with z3 to say which branches exist.

For speed, z3 is first told only linear facts: each monomial is a variable of its own. Every real
input satisfies those too, so no path is lost, though some that are walked do not exist. The true
polynomials are used only where a claim fails. z3 is limited by its count of steps and never by
time, so a busy machine gives the same verdict.
"""

from bisect import bisect
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from math import prod
from operator import attrgetter, mul
from typing import Literal, TypeAlias

import z3
from flint import fmpq_mpoly

from derivations.paths.path import ANY_SIGN, RING, Question, Ratio, Signs, escape, variables_in

_Term: TypeAlias = z3.ExprRef

_EACH_SIGN = [frozenset({sign}) for sign in (-1, 0, 1)]

_STEPS = 2_000_000
"""z3's `rlimit` for one question, which is about a second's work."""

_MOST_DECISIONS = 400
"""On one path. A loop that waits for convergence has no last path."""

_DIGITS = 30
"""To which an irrational coordinate is given."""


@dataclass(frozen=True)
class _Decision:
    """The signs that a path took, and those `left` for a later path. `zero` is then 0."""

    question: Question
    taken: Signs
    left: Signs
    is_fork: bool
    zero: fmpq_mpoly | None = None


class PathTree:
    """A run repeats the decisions on the `trail`, which need no solver, and then adds its own."""

    def __init__(self) -> None:
        self._context = z3.Context()  # so that no earlier work changes z3's search
        self._linear = z3.SimpleSolver(ctx=self._context)
        self._linear.set(rlimit=_STEPS)
        self._terms: dict[object, _Term] = {}
        self._known: dict[str, tuple[dict[Signs, _Term], frozenset[int]]] = {}
        self._nonlinear: dict[str, dict[Signs, _Term]] = {}
        self._answers: dict[frozenset[int], tuple[bool, list[_Term]]] = {}
        self._never = z3.BoolVal(False, self._context)
        self._trail: list[_Decision] = []
        self._premises: list[tuple[_Term, frozenset[int]]] = []
        self._position = 0

    def answer(self, question: Question) -> tuple[Signs, fmpq_mpoly | None]:
        """The signs of a difference on the current path, and a polynomial that they make zero."""
        if self._position == len(self._trail):
            if self._position == _MOST_DECISIONS:
                escape(f"it makes more than {_MOST_DECISIONS:,} comparisons on one path")
            facts, variables = self._facts(question)
            related = self._related(variables)
            possible = frozenset(
                s for s in ANY_SIGN if self._allows(facts[frozenset({s})], related)
            )
            taken = possible & question.wanted or possible or ANY_SIGN - question.wanted
            self._take(_Decision(question, taken, possible - taken, bool(possible - taken)))
        decision = self._trail[self._position]
        if decision.question != question:
            escape("it does not do the same each time that it is run")
        self._position += 1
        return decision.taken, decision.zero

    @property
    def is_repeatable(self) -> bool:
        """Whether the run met every decision on the trail, in order."""
        return self._position == len(self._trail)

    def next_path(self) -> bool:
        """Turn the last decision that has another outcome. False if there is none."""
        self._position = 0
        while self._trail:
            last, _ = self._trail.pop(), self._premises.pop()
            if last.left:
                self._take(replace(last, taken=last.left, left=frozenset(), zero=None))
                return True
        return False

    def example(self, places: range) -> list[Fraction] | Literal["none", "unknown"]:
        """Values of these variables that truly take the current path.

        If there are none, neither are there for any path that shares its impossible beginning.
        """
        verdict, solver = self._truly(len(self._trail))
        if verdict == z3.unsat:
            lengths = range(len(self._trail))
            start = bisect(lengths, False, key=lambda length: self._truly(length)[0] == z3.unsat)
            self._trail[start:] = [replace(step, left=frozenset()) for step in self._trail[start:]]
        if verdict != z3.sat:
            return "none" if verdict == z3.unsat else "unknown"
        model = solver.model()
        values = (model.eval(self._real(RING.gen(at)), model_completion=True) for at in places)
        return [
            (v.approx(_DIGITS) if z3.is_algebraic_value(v) else v).as_fraction() for v in values
        ]

    def _truly(self, length: int) -> tuple[z3.CheckSatResult, z3.Solver]:
        """Whether real inputs make the first so many decisions."""
        solver = z3.Tactic("qfnra-nlsat", self._context).solver()
        solver.set(rlimit=_STEPS)
        for step in filter(attrgetter("is_fork"), self._trail[:length]):
            if (key := str(step.question.difference)) not in self._nonlinear:
                self._nonlinear[key] = self._by_factors(step.question.difference, linear=False)
            solver.add(self._nonlinear[key][step.taken])
        return solver.check(), solver

    def _take(self, decision: _Decision) -> None:
        facts, variables = self._facts(decision.question)
        self._premises.append((facts[decision.taken], variables))
        if decision.taken == {0}:
            factors = [factor for factor, _ in decision.question.difference[0].factor()[1]]
            if len(factors) > 1:
                related = self._related(variables)
                factors = [
                    f for f in factors if self._allows(self._polynomial(f, True) == 0, related)
                ]
            decision = replace(decision, zero=reduce(mul, factors) if factors else None)
        self._trail.append(decision)

    def _related(self, variables: frozenset[int]) -> list[_Term]:
        """The premises that some chain of shared variables links to these. No others matter."""
        while True:
            linked = [(fact, own) for fact, own in self._premises if own & variables]
            wider = variables.union(*(own for _, own in linked))
            if wider == variables:
                return [fact for fact, _ in linked]
            variables = wider

    def _allows(self, fact: _Term, premises: list[_Term]) -> bool:
        """An answer of "unknown" keeps the branch. This is `check`, without its slow casts."""
        facts = [*premises, fact]
        if (key := frozenset(map(id, facts))) not in self._answers:
            assumed = (z3.Ast * len(facts))(*(each.ast for each in facts))
            solver = self._context.ref(), self._linear.solver
            answer = z3.Z3_solver_check_assumptions(*solver, len(facts), assumed)
            self._answers[key] = answer != z3.Z3_L_FALSE, facts  # kept, so that no id is reused
        return self._answers[key][0]

    def _facts(self, question: Question) -> tuple[dict[Signs, _Term], frozenset[int]]:
        """Two linear readings. The sides make order transitive, and the factors show squares."""
        parts = (*question.left, *question.right, *question.difference)
        if (key := str(parts)) not in self._known:
            by_sides = _by_order(self._ratio(question.left), self._ratio(question.right))
            by_factors = self._by_factors(question.difference, linear=True)
            facts = {signs: by_sides[signs] & by_factors[signs] for signs in by_sides}
            self._known[key] = facts, variables_in(*parts)
        return self._known[key]

    def _by_factors(self, ratio: Ratio, linear: bool) -> dict[Signs, _Term]:
        (top, above), (bottom, below) = (part.factor() for part in ratio)
        if not below and len(above) == 1 and above[0][1] == 1:
            sides = self._polynomial(above[0][0], linear), z3.RealVal(0, self._context)
            return _by_order(*sides[:: 1 if top * bottom > 0 else -1])
        is_zero = z3.Or([self._polynomial(f, linear) == 0 for f, _ in above] + [self._never])
        negatives = [self._polynomial(f, linear) < 0 for f, power in above + below if power % 2]
        is_negative = reduce(z3.Xor, negatives, z3.BoolVal(top * bottom < 0, self._context))
        return _by_sign(~is_zero & is_negative, is_zero, ~is_zero & ~is_negative)

    def _ratio(self, ratio: Ratio) -> _Term:
        return self._polynomial(ratio[0], True, "" if ratio[1].is_one() else f"/({ratio[1]})")

    def _polynomial(self, polynomial: fmpq_mpoly, linear: bool, over: str = "") -> _Term:
        key = (str(polynomial), linear, over)
        if key not in self._terms:
            terms = [z3.RealVal(0, self._context)]
            for powers, coefficient in polynomial.terms():
                names = [f"v{at}" for at, power in enumerate(powers) for _ in range(power)]
                names = ["*".join(names) + over] if linear and (names or over) else names
                number = z3.RealVal(str(coefficient), self._context)
                terms.append(prod(map(self._real, names), start=number))
            self._terms[key] = z3.Sum(terms)
        return self._terms[key]

    def _real(self, name: object) -> _Term:
        return z3.Real(str(name), self._context)


def _by_order(left: _Term, right: _Term) -> dict[Signs, _Term]:
    return _by_sign(left < right, left == right, left > right)


def _by_sign(*facts: _Term) -> dict[Signs, _Term]:
    """The fact for each set of one or two signs, from those for −1, 0 and 1."""
    single = dict(zip(_EACH_SIGN, facts, strict=True))
    return single | {ANY_SIGN - signs: ~fact for signs, fact in single.items()}
