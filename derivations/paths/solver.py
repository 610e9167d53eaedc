"""The tree of paths, walked depth first, with z3 to say which branches exist.

For speed, z3 is first told only linear facts: each monomial is a variable of its own. Every real
input satisfies those too, so no path is lost, though some that are walked do not exist. The true
polynomials are used only where a claim fails. z3 is limited by its count of steps and never by
time, so a busy machine gives the same verdict.
"""

from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, lru_cache, reduce
from math import prod
from operator import mul
from typing import Literal, TypeAlias

import z3

from derivations.paths.path import ANY_SIGN, REMEMBERED, RING, Fact, Ratio, Signs, escape, ratio

_Term: TypeAlias = z3.ExprRef

_STEPS = 2_000_000
"""z3's `rlimit` for one question, which is about a second's work."""

_MOST_DECISIONS = 400
"""On one path. A loop that waits for convergence has no last path."""

_DIGITS = 30
"""To which an irrational coordinate is given."""


@dataclass(frozen=True)
class _Decision:
    """What a path took for a question, and the signs `left` for a later path."""

    question: Fact
    taken: Fact
    left: Signs
    is_fork: bool
    zeros: list[Ratio]


class PathTree:
    """A run repeats the decisions on the `trail`, which need no solver, and then adds its own."""

    def __init__(self) -> None:
        self._context = z3.Context()  # so that no earlier work changes z3's search
        self._are_consistent = _linear_solver(self._context)
        self._trail: list[_Decision] = []
        self._position = 0

    def answer(self, question: Fact) -> tuple[Signs, list[Ratio]]:
        """The signs of a difference on the current path, and polynomials that they make zero."""
        if self._position == len(self._trail):
            if self._position == _MOST_DECISIONS:
                escape(f"it makes more than {_MOST_DECISIONS:,} comparisons on one path")
            related = self._related(question)
            each = {sign: question._replace(signs=frozenset({sign})) for sign in ANY_SIGN}
            possible = frozenset(s for s in each if self._are_consistent(*related, each[s]))
            taken = possible & question.signs or possible or ANY_SIGN - question.signs
            self._take(question, taken, possible - taken, is_fork=bool(possible - taken))
        decision = self._trail[self._position]
        if decision.question != question:
            escape("it does not do the same each time that it is run")
        self._position += 1
        return decision.taken.signs, decision.zeros

    @property
    def is_repeatable(self) -> bool:
        """Whether the run met every decision on the trail, in order."""
        return self._position == len(self._trail)

    def next_path(self) -> bool:
        """Turn the last decision that has another outcome. False if there is none."""
        self._position = 0
        while self._trail:
            if (last := self._trail.pop()).left:
                self._take(last.question, last.left, frozenset(), is_fork=True)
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
        inputs = (z3.Real(RING.names()[at], self._context) for at in places)
        values = (solver.model().eval(each, model_completion=True) for each in inputs)
        return [
            (v.approx(_DIGITS) if z3.is_algebraic_value(v) else v).as_fraction() for v in values
        ]

    def _truly(self, length: int) -> tuple[z3.CheckSatResult, z3.Solver]:
        """Whether real inputs make the first so many decisions."""
        solver = z3.Tactic("qfnra-nlsat", self._context).solver()
        solver.set(rlimit=_STEPS)
        forks = (step.taken for step in self._trail[:length] if step.is_fork)
        facts = [_by_factors(fact.difference, linear=False)[fact.signs] for fact in forks]
        solver.add([fact.translate(self._context) for fact in facts])
        return solver.check(), solver

    def _take(self, question: Fact, signs: Signs, left: Signs, is_fork: bool) -> None:
        """If the difference is zero, so is the product of those of its factors that can be."""
        taken = question._replace(signs=signs)
        factors = [f for f, _ in taken.difference.above.factor()[1]] if signs == {0} else []
        if len(factors) > 1:
            related, zero = [*self._related(taken), taken], ratio(RING.constant(0))
            vanishing = (Fact(ratio(f), zero, ratio(f), signs) for f in factors)
            factors = [f.left.above for f in vanishing if self._are_consistent(*related, f)]
        zeros = [ratio(reduce(mul, factors))] if factors else []
        self._trail.append(_Decision(question, taken, left, is_fork, zeros))

    def _related(self, question: Fact) -> list[Fact]:
        """The facts that some chain of shared variables links to a question. No others matter."""
        variables = _variables(question)
        while True:
            linked = [step.taken for step in self._trail if _variables(step.taken) & variables]
            wider = variables.union(*map(_variables, linked))
            if wider == variables:
                return linked
            variables = wider


def _linear_solver(context: z3.Context) -> Callable[..., bool]:
    """A test of whether some facts can hold together, when they are read as linear."""
    solver = z3.SimpleSolver(ctx=context)
    solver.set(rlimit=_STEPS)
    term = cache(lambda fact: _linear_reading(fact).translate(context))

    @cache
    def are_consistent(*facts: Fact) -> bool:
        """An answer of "unknown" keeps the branch. This is `check`, without its slow casts."""
        assumed = (z3.Ast * len(facts))(*(term(fact).ast for fact in facts))
        answer = z3.Z3_solver_check_assumptions(context.ref(), solver.solver, len(facts), assumed)
        return bool(answer != z3.Z3_L_FALSE)

    return are_consistent


def _variables(fact: Fact) -> frozenset[int]:
    return fact.left.variables | fact.right.variables | fact.difference.variables


@lru_cache(REMEMBERED)
def _linear_reading(fact: Fact) -> _Term:
    """The sides make order transitive, and the factors show squares."""
    by_sides = _by_order(_as_term(fact.left, linear=True), _as_term(fact.right, linear=True))
    return by_sides[fact.signs] & _by_factors(fact.difference, linear=True)[fact.signs]


@lru_cache(REMEMBERED)
def _by_factors(number: Ratio, linear: bool) -> dict[Signs, _Term]:
    (top, above), (bottom, below) = number.above.factor(), number.below.factor()
    factors = [(_as_term(ratio(factor), linear), power) for factor, power in above + below]
    if not below and [power for _, power in factors] == [1]:
        sides = factors[0][0], z3.RealVal(0)
        return _by_order(*sides[:: 1 if top * bottom > 0 else -1])
    is_zero = z3.Or([factor == 0 for factor, _ in factors[: len(above)]] + [False])
    negatives = [factor < 0 for factor, power in factors if power % 2]
    is_negative = reduce(z3.Xor, negatives, z3.BoolVal(top * bottom < 0))
    return _by_sign(~is_zero & is_negative, is_zero, ~is_zero & ~is_negative)


@lru_cache(REMEMBERED)
def _as_term(number: Ratio, linear: bool) -> _Term:
    """If `linear`, each monomial over the denominator is one variable. If not, there is none."""
    over = "" if number.below.is_one() else f"/({number.below})"
    terms = [z3.RealVal(0)]
    for powers, coefficient in number.above.terms():
        names = [f"v{at}" for at in sorted(number.variables) for _ in range(powers[at])]
        names = ["*".join(names) + over] if linear and (names or over) else names
        terms.append(prod(map(z3.Real, names), start=z3.RealVal(str(coefficient))))
    return z3.Sum(terms)


def _by_order(left: _Term, right: _Term) -> dict[Signs, _Term]:
    return _by_sign(left < right, left == right, left > right)


def _by_sign(*facts: _Term) -> dict[Signs, _Term]:
    """The fact for each set of one or two signs, from those for −1, 0 and 1."""
    single = {frozenset({sign}): fact for sign, fact in enumerate(facts, start=-1)}
    return single | {ANY_SIGN - signs: ~fact for signs, fact in single.items()}
