"""What a formula learns from the training rows: means, deviations, polynomials and knots.

As in R and statsmodels, a factor learns from every row that has its own columns, whatever else the
row lacks and whatever it weighs. The numbers come from exact sums and from sorted values, so they
do not depend on the rows' order.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from reference.data.columns import Floats, Numbers, Table
from reference.data.deferred import cells_of
from reference.errors import InputError
from reference.exact.rational import nearest
from reference.linear.engine.gram import gram_of
from reference.linear.model_formula.arithmetic import Quotients, constant
from reference.linear.model_formula.evaluation import values_of
from reference.linear.model_formula.factors import (
    STANDARDISING,
    Basis,
    Expression,
    Factor,
    Operation,
    columns_of,
    parts_of,
)
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.observations import Observations
from reference.linear.terms import Design
from reference.plain.options import bases as plain

_Teacher: TypeAlias = Callable[[str | Basis, Factor], Sequence[Fraction]]
"""Gives the numbers that "center", "scale" or a basis needs, for an argument."""


def columns_to_learn(formula: ModelFormula) -> list[str]:
    """The columns that must be seen whole before the fit. Most formulas have none."""
    factors = (formula.target, *formula.factors, *formula.offsets)
    parts = [part for factor in factors for part in parts_of(factor.expression)]
    learners = [
        part for part in parts if isinstance(part, Operation) and part.name in STANDARDISING
    ]
    arguments = [*learners, *(factor.expression for factor in factors if factor.basis)]
    return [*dict.fromkeys(name for argument in arguments for name in columns_of(argument))]


def learned(formula: ModelFormula, table: Table) -> ModelFormula:
    """The formula with what it learns from a table that has those columns."""

    def teach(learner: str | Basis, argument: Factor) -> Sequence[Fraction]:
        used = [table.columns[table.names.index(name)] for name in columns_of(argument.expression)]
        kept = ~np.any([np.zeros(table.n_rows, dtype=bool), *(c.missing for c in used)], axis=0)
        values = values_of(argument, table, np.flatnonzero(kept))
        try:
            return _numbers(learner, values)
        except (ZeroDivisionError, IndexError):
            return ()
        except OverflowError:
            raise InputError(f"the formula's {argument.text} is too large for floats") from None

    return _taught(formula, teach)


def restored(formula: ModelFormula, numbers: Iterable[Sequence[Fraction]]) -> ModelFormula:
    """The formula with what it had learned, given as its `learned`."""
    remaining = iter(numbers)
    return _taught(formula, lambda learner, argument: next(remaining, ()))


def _taught(formula: ModelFormula, teach: _Teacher) -> ModelFormula:
    record = []

    def ask(learner: str | Basis, argument: Factor) -> tuple[Fraction, ...]:
        record.append(numbers := tuple(teach(learner, argument)))
        if problem := _problem(learner, numbers):
            raise InputError(f"the formula's {argument.text} {problem}")
        return numbers

    def expression(part: Expression, text: str) -> Expression:
        if not isinstance(part, Operation):
            return part
        operands = tuple(expression(operand, text) for operand in part.operands)
        if part.name in STANDARDISING:
            operands += ask(part.name, Factor(text, operands[0]))
        return replace(part, operands=operands)

    def factor(old: Factor) -> Factor:
        new = replace(old, expression=expression(old.expression, old.text))
        basis = old.basis and replace(old.basis, learned=ask(old.basis, new))
        return replace(new, basis=basis)

    new = {old: factor(old) for old in (formula.target, *formula.factors, *formula.offsets)}
    return replace(
        formula,
        target=new[formula.target],
        terms=tuple(tuple(new[old] for old in term) for term in formula.terms),
        offsets=tuple(new[old] for old in formula.offsets),
        learned=tuple(record),
    )


def _numbers(learner: str | Basis, values: Numbers) -> Sequence[Fraction]:
    if isinstance(learner, Basis) and learner.name != "poly":
        return _knots(learner, values)
    degree, table = (
        learner.degree if isinstance(learner, Basis) else 1,
        Table((values,), ("x",), len(values)),
    )
    gram = gram_of(
        Observations(Design(table.schema, degree), table, constant(Fraction(), len(values)))
    )
    sums = [
        Fraction(gram.sums[k // 2, k - k // 2], gram.denominator) for k in range(2 * degree + 1)
    ]
    if isinstance(learner, Basis):
        centres, scales = plain.recurrence(sums)
        return *centres, *scales
    return sums[1] / sums[0], plain.standard_deviation(sums) if learner == "scale" else Fraction(1)


def _knots(basis: Basis, values: Numbers) -> Sequence[Fraction]:
    """The boundaries, and between them the knots that were given, or else quantiles."""
    rounded, inside = Quotients(values).rounded(), np.ones(len(values), dtype=bool)
    for bound, sign in ((basis.lower, 1), (basis.upper, -1)):
        if bound is not None:  # as floats, so that the float 0.3 is not below the bound 0.3
            inside &= sign * rounded >= sign * nearest(*bound.as_integer_ratio())
    ordered = np.sort(cells_of(values)[inside]).tolist()
    unit = 1 if isinstance(values, Floats) else values.denominator
    lower = Fraction(ordered[0]) / unit if basis.lower is None else basis.lower
    upper = Fraction(ordered[-1]) / unit if basis.upper is None else basis.upper
    if basis.knots:
        return lower, *basis.knots, upper
    knots = [knot / unit for knot in plain.quantiles(ordered, basis.n_knots)]
    return lower, *plain.moved_inside(knots, lower, upper), upper


def _problem(learner: str | Basis, numbers: Sequence[Fraction]) -> str | None:
    """Why the numbers cannot serve, whether they were just learned or come from a file."""
    if isinstance(learner, str) or learner.name == "poly":
        n_centres, n_scales = (
            (1, 1) if isinstance(learner, str) else (learner.size, learner.size + 1)
        )
        is_usable = len(numbers) == n_centres + n_scales and min(numbers[n_centres:]) > 0
        return None if is_usable else "needs more different values"
    if len(numbers) != learner.n_knots + 2 or numbers[0] >= numbers[-1]:
        return "needs different values between its boundaries"
    if [*numbers] != sorted(numbers) or numbers[0] == numbers[1] or numbers[-2] == numbers[-1]:
        return "has a knot that is not between its boundaries; lower df, or give other knots"
    return None
