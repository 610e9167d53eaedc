"""Intervals for rows, and F tests, held to the derived variances and to fits made apart."""

from fractions import Fraction
from functools import partial

from flint import arb

from derivations.checks.datasets import Dataset
from derivations.checks.inference import Derived, Solved, require_interval, require_rounded
from derivations.checks.linear import Regression
from derivations.proof.evaluate import Formula, MatrixFormula, approximated, as_matrix
from reference.linear import AnovaRow, FTest

_ROWS = 2
"""So many rows get their intervals."""


def intervals_are_derived(
    derived: Derived, form: MatrixFormula, of_new: Formula, data: Dataset
) -> str:
    """`form` takes a row and the inverse. `of_new` takes σ, that form and the row's weight."""
    problem, solved = Solved.sample(data)
    fit, df = solved.fitted_by_library(problem), solved.X.nrows() - solved.X.ncols()
    rows, weights = problem.data.X.take(slice(_ROWS)), solved.weights[:_ROWS]
    means, new = fit.intervals(rows), fit.intervals(rows, "prediction", weights=weights)
    sd = approximated(arb.sqrt, solved.rss / df)

    def tail(centre: Fraction, variance: Fraction, end: Fraction) -> Fraction:
        return derived.tail((end - centre) ** 2 / variance, 1, df)

    for i, weight in enumerate(weights):
        (g,) = form(solved.row(i), solved.inverse)
        centre = solved.y[i] - solved.residuals[i]
        for found, variance in [(means, sd**2 * g), (new, of_new(sd, g, weight))]:
            require_rounded(f"the estimate of row {i}", found.estimate[i], centre)
            ends = found.lower[i], found.upper[i]
            require_interval(f"row {i}", ends, centre, partial(tail, centre, variance))
    return problem.extent


def tests_are_derived(derived: Derived, form: MatrixFormula, data: Dataset) -> str:
    """`form` takes R, the coefficients, q and the inverse of RGRᵀ."""
    problem, solved = Solved.sample(data)
    fit, p = solved.fitted_by_library(problem), solved.X.ncols()
    df = solved.X.nrows() - p

    def require_f(what: str, found: FTest | AnovaRow, added: Fraction, count: int) -> None:
        f = derived.f(solved.rss, solved.rss + added, count, df)
        require_rounded(f"F for {what}", found.f, f)
        require_rounded(f"the p-value for {what}", found.p_value, derived.tail(f, count, df))

    equations, values = [[1] * p, [*range(p)]], [1, -2]
    R = as_matrix(equations)
    inverse = (R * solved.inverse * R.transpose()).inv()
    (added,) = form(R, solved.coef, as_matrix([[value] for value in values]), inverse)
    require_f("Rβ = q", fit.test(matrix=equations, values=values), added, len(values))

    start = 1
    for row, apart in zip(fit.anova(), fit.anova("II"), strict=True):
        end = start + row.df
        if row.df:
            before, after = (solved.refit(range(count)).rss for count in (start, end))
            require_f(f"{row.term} in sequence", row, before - after, row.df)
            added = solved.refit([*range(start), *range(end, p)]).rss - solved.rss
            require_f(f"{row.term}, of type II", apart, added, row.df)
            require_f(row.term, fit.test(row.term), added, row.df)
        start = end
    mean = solved.fitted_by_library(Regression(problem.data.select([]), problem.extent))
    require_f("the mean alone", fit.test(mean), solved.refit([0]).rss - solved.rss, p - 1)
    return problem.extent
