"""Whether one fit is nested in another: whether the larger fit's columns span the smaller's.

A fit keeps sums and not rows, so the products of one fit's columns with the other's are not known.
Each of the smaller fit's columns is therefore written as a combination of the larger's in another
way. Most are found there as they are. For any other, such as x beside C(x), both designs are
evaluated on trial rows. Either way, the combination must then have the very sums of the column.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat

from reference.data.columns import Label, Levels, Schema
from reference.data.inputs import TableLike, as_fitted
from reference.data.levels import unknown_rows
from reference.errors import InputError
from reference.exact.reals import exactly, to_float
from reference.linear.design import Design, Observations, to_predict
from reference.linear.engine.moments import moments_of
from reference.linear.engine.solution import Solution
from reference.linear.model_formula.coding import FormulaDesign
from reference.linear.statistics.covariance import Covariance

Combination: TypeAlias = dict[int, fmpq]
"""A factor for each of some columns of Z."""

Rows: TypeAlias = Callable[[Schema], TableLike]
"""Gives some rows, with the columns of a fit."""

_TRIALS = 20
"""Trial rows for each column. A level is then absent from them with a chance of e⁻²⁰."""

_TRIAL_VALUES = 1024
"""A number in a trial row is a whole one from 1 to this, where logarithms and roots exist."""

_ROUNDING = fmpq(1, 2**46)
"""A function's value is off by 2⁻⁵³ of itself, and a combination adds up several such errors."""

_ASK_FOR_ROWS = (
    ". If they add up only in these rows, as towns make up regions, or but for rounding, pass the "
    "rows as data"
)


def combinations(
    larger: Solution, smaller: Solution, rows: Rows | None, exact: bool
) -> list[Combination]:
    """Each of the smaller fit's columns from those of the larger's Z, if the fits are nested.

    `rows` are the fitted rows, which are read only if trial rows fail. A column may be spanned but
    for the rounding of a formula's functions, as x is by a spline of it. If `exact` is set, only
    the fitted rows may show that.
    """
    if len({_sums(fit, {fit.moments.design.width - 1: fmpq(1)}) for fit in (smaller, larger)}) > 1:
        raise InputError(
            "the fits cannot be compared: they differ in their rows, target, offset or weights"
        )
    design, found = larger.moments.design, []
    observed = cache(partial(_observed, larger, smaller))
    trials = partial(_trial_rows, larger, smaller)

    def combined(column: int) -> Combination | None:
        with suppress(InputError):  # such as the logarithm of a negative number, in a trial row
            if tried := _fitted(larger, smaller, column, observed(trials), exact):
                return tried
        return _fitted(larger, smaller, column, observed(rows), exact=False) if rows else None

    unmatched = defaultdict[tuple[fmpq, ...], dict[str, int]](dict)
    for column in dict.fromkeys([*larger.columns, *range(design.width - 1)]):
        unmatched[_sums(larger, {column: fmpq(1)})][design.name(column)] = column
    for column in smaller.columns:
        name, sums = smaller.moments.design.name(column), _sums(smaller, {column: fmpq(1)})
        if alike := unmatched[sums]:
            found.append({alike.pop(name if name in alike else next(iter(alike))): fmpq(1)})
        elif fitted := combined(column):
            found.append(fitted)
        else:
            raise InputError(
                f"the fits are not nested: this one's terms do not add up to the other's {name!r}. "
                f"Test the larger fit against the smaller{'' if rows else _ASK_FOR_ROWS}"
            )
    used = {column for combination in found for column in combination}
    both = sorted(used.union(larger.columns))  # Another baseline adds a column, but no rank.
    if smaller.rank > larger.rank or (
        both != larger.columns and larger.of_columns(both).rank > larger.rank
    ):
        raise InputError("the fits are not nested; test the larger fit against the smaller")
    if all(len(combination) == 1 for combination in found) and _differ(
        larger.of_columns(sorted(used)), smaller
    ):
        raise InputError("the fits are not nested: their columns differ in some rows")
    if smaller.rank == larger.rank:
        raise InputError("the fits span the same columns, so there is nothing to test")
    return found


def equations_of(fit: Covariance, inner: list[Combination]) -> list[list[fmpq]]:
    """The rows of [R 0], where Rb = 0 says that the mean lies in the span of the combinations."""
    used = sorted({column for combination in inner for column in combination})
    mix = fmpq_mat([[combination.get(j, 0) for j in used] for combination in inner])
    spanned = mix * fit.solution.solve(fit.sums(fit.columns, used, None), None).T.flint
    # The coefficients of the basis determine the others, so R has zeros for those.
    basis = fit.picks([fit.index[j] for j in fit.solution.basis], None).flint
    kernel, size = (spanned * basis.transpose()).numer_denom()[0].nullspace()
    return [[*row, fmpq(0)] for row in (kernel.transpose() * basis).tolist()[:size]]


def _observed(larger: Solution, smaller: Solution, rows: Rows) -> list[Observations]:
    """Both fits' terms in the same rows, less those that a fit cannot have used."""
    designs = larger.moments.design, smaller.moments.design
    tables = [
        as_fitted(
            rows(d.schema), d.schema, decimals=d.decimals, by_name=isinstance(d, FormulaDesign)
        )
        for d in designs
    ]
    kept = np.ones(tables[0].n_rows, dtype=bool)
    for table, design in zip(tables, designs, strict=True):
        for column, feature in zip(table.columns, design.schema.features, strict=True):
            kept &= ~column.missing
            kept[unknown_rows(column, feature) if isinstance(column, Levels) else []] = False
    return [to_predict(d, table.take(kept)) for d, table in zip(designs, tables, strict=True)]


def _fitted(
    larger: Solution, smaller: Solution, column: int, rows: list[Observations], exact: bool
) -> Combination | None:
    """The combination of the larger fit's columns that is one of the smaller's, in these rows."""
    moments = moments_of(replace(rows[0], target=rows[1].column(column)))
    trial = Solution(moments, larger.has_intercept, exact_rank=True, columns=larger.columns)
    found = {j: exactly(c) for j, c in zip(trial.columns, trial.coef(None), strict=True) if c}
    share = _ROUNDING**2 if (rss := exactly(trial.rss(None))) and not exact else 0
    if not found or rss > share * _sums(trial, {moments.design.width - 1: fmpq(1)})[2]:
        return None
    # By Cauchy and Schwarz, a product is off by that share of its factors' lengths.
    own, others = (
        _sums(smaller, {column: fmpq(1)}),
        (0, 0, column, smaller.moments.design.width - 1),
    )
    agrees = all(
        (a - b) ** 2 <= share * own[2] * _sums(smaller, {j: fmpq(1)})[2]
        for a, b, j in zip(_sums(larger, found), own, others, strict=True)
    )
    return found if agrees else None


def _trial_rows(larger: Solution, smaller: Solution, schema: Schema) -> TableLike:
    """Random rows, the same for both fits. A column that has levels in either takes those."""
    features = [*smaller.moments.design.schema.features, *larger.moments.design.schema.features]
    numbers = _between_knots(smaller.moments.design) | _between_knots(larger.moments.design)
    values = {
        f.name: f.levels or numbers.get(f.name) or range(1, _TRIAL_VALUES + 1)
        for f in sorted(features, key=lambda f: bool(f.levels))
    }
    shape = len(values), _TRIALS * larger.moments.design.width
    draws = dict(zip(values, np.random.default_rng(0).integers(2**62, size=shape), strict=True))
    rows = {}
    for feature in schema.features:
        own = [x if feature.levels else _number(x) for x in values[feature.name]]
        rows[feature.name] = [own[k] for k in (draws[feature.name] % len(own)).tolist()]
    return rows


def _between_knots(design: Design) -> dict[object, list[float]]:
    """For each column that has a spline, as many numbers in each of its pieces."""
    factors = design.formula.factors if isinstance(design, FormulaDesign) else ()
    return {
        f.basis.operands[0]: np.linspace(knots[:-1], knots[1:], _TRIALS).ravel().tolist()
        for f in factors
        if f.basis and f.basis.name != "poly" and (knots := [*map(float, f.basis.learned)])
    }


def _number(label: Label) -> Label:
    """A level as the other fit reads it. A file's levels are text."""
    with suppress(ValueError):
        return Fraction(label) if isinstance(label, str) else label
    return label


def _sums(fit: Solution, combination: Combination) -> tuple[fmpq, ...]:
    """The number of rows, and a combination's products with the constant, itself and the target."""
    gram, columns = fit.moments.gram, [*combination]
    factors = np.array([*combination.values()])
    total, *own, target = factors @ gram.block(columns, [0, *columns, gram.width - 1])
    return fmpq(fit.n_rows), *(x / gram.denominator for x in (total, factors @ own, target))


def _differ(first: Solution, second: Solution) -> bool:
    """Whether two fits differ in their rank or their residual sum of squares."""

    def figures(fit: Solution) -> tuple[int, float]:
        return fit.rank, fit.settle(lambda bits: to_float(fit.rss(bits)))

    return figures(first) != figures(second)
