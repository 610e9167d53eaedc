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

from reference.data.columns import Floats, Numbers, Rationals, Table
from reference.data.deferred import cells_of
from reference.data.inputs import as_table
from reference.errors import InputError
from reference.exact.rational import nearest
from reference.linear.engine.gram import gram_of
from reference.linear.model_formula.arithmetic import Quotients
from reference.linear.model_formula.evaluation import values_of
from reference.linear.model_formula.factors import (
    SPLINES,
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

_Teacher: TypeAlias = Callable[[Basis, str], Sequence[Fraction]]
"""Gives the numbers that a basis needs. The text is that of its factor, for messages."""


def columns_to_learn(formula: ModelFormula) -> list[str]:
    """The columns that must be seen whole before the fit. Most formulas have none."""
    parts = (part for factor in formula.all_factors for part in parts_of(factor.expression))
    return [*dict.fromkeys(name for p in parts if isinstance(p, Basis) for name in columns_of(p))]


def learned(formula: ModelFormula, table: Table) -> ModelFormula:
    """The formula with what it learns from a table that has those columns."""

    def teach(basis: Basis, text: str) -> Sequence[Fraction]:
        own = as_table(table, only=columns_of(basis))
        kept = ~np.any([np.zeros(own.n_rows, dtype=bool), *(c.missing for c in own.columns)], 0)
        values = values_of(Factor(text, basis.operands[0]), own, np.flatnonzero(kept))
        try:
            return _knots(basis, values) if basis.name in SPLINES else _from_sums(basis, values)
        except (ZeroDivisionError, IndexError):
            return ()
        except OverflowError:
            raise InputError(f"the formula's {text} is too large for floats") from None

    return _taught(formula, teach)


def restored(formula: ModelFormula, numbers: Iterable[Sequence[Fraction]]) -> ModelFormula:
    """The formula with what it had learned, given as its `learned`."""
    remaining = iter(numbers)
    return _taught(formula, lambda basis, text: next(remaining, ()))


def _taught(formula: ModelFormula, teach: _Teacher) -> ModelFormula:
    record = []

    def taught(part: Expression, text: str) -> Expression:
        if isinstance(part, Operation):
            part = replace(part, operands=tuple(taught(x, text) for x in part.operands))
        if isinstance(part, Basis):
            numbers = tuple(teach(part, text))
            record.append(numbers)
            if problem := _problem(part, numbers):
                raise InputError(f"the formula's {text} {problem}")
            part = replace(part, learned=numbers)
        return part

    new = {f: replace(f, expression=taught(f.expression, f.text)) for f in formula.all_factors}
    return replace(
        formula,
        target=new[formula.target],
        terms=tuple(tuple(new[old] for old in term) for term in formula.terms),
        offsets=tuple(new[old] for old in formula.offsets),
        learned=tuple(record),
    )


def _from_sums(basis: Basis, values: Numbers) -> Sequence[Fraction]:
    """What center, scale and poly learn follows from n, Σx, Σx² and so on."""
    table, zeros = Table((values,), ("x",), len(values)), Rationals.constant(0, len(values))
    gram = gram_of(Observations(Design(table.schema, basis.degree), table, zeros))
    powers = range(2 * basis.degree + 1)
    sums = [Fraction(gram.sums[k // 2, k - k // 2], gram.denominator) for k in powers]
    if basis.name == "poly":
        centres, scales = plain.recurrence(sums)
        return *centres, *scales
    divisor = plain.standard_deviation(sums) if basis.name == "scale" else Fraction(1)
    return sums[1] / sums[0], divisor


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


def _problem(basis: Basis, numbers: Sequence[Fraction]) -> str | None:
    """Why the numbers cannot serve, whether they were just learned or come from a file."""
    if basis.name not in SPLINES:
        count = 2 * basis.degree + (basis.name == "poly")
        is_usable = len(numbers) == count and min(numbers[basis.degree :]) > 0
        return None if is_usable else "needs more different values"
    if len(numbers) != basis.n_knots + 2 or numbers[0] >= numbers[-1]:
        return "needs different values between its boundaries"
    if [*numbers] != sorted(numbers) or numbers[0] == numbers[1] or numbers[-2] == numbers[-1]:
        return "has a knot that is not between its boundaries; lower df, or give other knots"
    return None
