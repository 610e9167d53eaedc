"""A fit's figures gathered into tables, and the remarks that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from flint import fmpq

from reference.exact.integers import IndexArray
from reference.exact.rational import rounded
from reference.exact.reals import lift
from reference.formulas import inference as formulas
from reference.linear.engine.conditioning import CollinearityWarning
from reference.linear.statistics.hypotheses import Tests
from reference.linear.statistics.inference import Inference, applied
from reference.linear.statistics.summary import Anova, Summary

EXACT_RANK = "exact_rank=True"
COUNT_NESTED = 'nested_levels="count"'
"""Options as a remark spells them. The command puts its own spelling in their place."""

OUTNUMBERED = (
    "there are more terms than rows, so the data cannot tell their effects apart. The slopes are "
    "those of least norm; a ridge chooses among the fits on purpose."
)

_ITEMS_NAMED = 20
"""A remark names so many terms or rows, and counts the rest."""


def summary(figures: Tests, names: Sequence[str], level: fmpq) -> Summary:
    """The table of a fit whose coefficients have these names."""
    fit, solution, remarks = figures.fit, figures.solution, notes(figures, names)
    f = f_p_value = np.nan
    if fit.sandwich and fit.sandwich.is_outdated:
        remarks.append(f"{fit.absorption()}, so none are given. Fit the model again to get them.")
    elif fit.absorbed:
        remarks.append(
            f"{fit.absorption()}, so those and F are not given. Other terms have theirs."
        )
    elif figures.tss and figures.residual_df:
        test = figures.of_regression()
        f, f_p_value = test.f, test.p_value
        if np.isnan(f) and test.df and fit.sandwich:
            remarks.append(
                "F is undefined, since the robust covariance of the slopes is singular. That "
                "happens with fewer clusters than terms, and with levels that have one row."
            )
    if fit.sandwich and (count := fit.sandwich.n_nested):
        remarks.append(
            f"Levels that are nested in the clusters cost no degrees of freedom, so the errors "
            f"count {solution.rank - count:,} of the {solution.rank:,} parameters. "
            f"{COUNT_NESTED} counts all."
        )
    rows = tuple(figures.term(j, name, level) for j, name in enumerate(names))
    blind = [row.term for row in rows if row.standard_error == 0 and np.isnan(row.lower)]
    if blind:
        remarks.append(
            f"{_listed(blind)}: the robust standard error is zero by construction, so there is no "
            "test. That happens when the levels are the clusters, or have one row each."
        )
    tss, df, total_df = figures.tss, figures.residual_df, solution.n_rows - solution.spans_constant
    regression_df = 0 if solution.ridge else solution.rank - solution.spans_constant
    explained = applied(formulas.explained_squares, fit.rss, tss)
    adjusted = applied(formulas.adjusted_r_squared, fit.rss, df, tss, total_df)
    return Summary(
        rows=rows,
        level=rounded(level),
        n_rows=solution.n_rows,
        rank=solution.rank,
        residual_sd=figures.root(fit.error_variance) if df else np.nan,
        r_squared=figures.r_squared(),
        adjusted_r_squared=figures.rounded(adjusted) if df and tss else np.nan,
        f=f,
        f_p_value=f_p_value,
        anova=Anova(
            regression_df=regression_df,
            regression_ss=figures.rounded(explained),
            regression_ms=figures.mean_square(explained, regression_df),
            residual_df=df,
            residual_ss=figures.residual_ss(),
            residual_ms=figures.mean_square(fit.rss, df),
            total_df=total_df,
            total_ss=figures.rounded(partial(lift, tss)),
        ),
        log_likelihood=figures.log_likelihood(),
        aic=figures.aic(),
        bic=figures.bic(),
        condition=solution.condition,
        errors=fit.description,
        df=fit.df if df else 0,
        ridge=rounded(solution.ridge),
        notes=tuple(remarks),
        digits=figures.digits,
    )


def notes(figures: Inference, names: Sequence[str]) -> list[str]:
    """Remarks on whatever makes this fit a special case."""
    fit, solution, remarks = figures.fit, figures.solution, []
    if (dropped := fit.moments.dropped) and dropped.n_rows:
        counts = (f"{count:,} in {place}" for place, count in sorted(dropped.by_column.items()))
        remarks.append(
            f"Rows left out for a missing value: {dropped.n_rows:,} ({_listed(counts)})."
        )
    if solution.rounded_columns:
        remarks.append(rounded_away(names[j] for j in solution.rounded_columns))
    if figures.inestimable:
        remarks.append(
            f"{_listed(names[j] for j in sorted(figures.inestimable))}: not estimable, since the "
            "columns are dependent. The slopes shown are those of least norm."
        )
    if solution.ridge:
        remarks.append("Ridge shrinks the slopes on purpose, so there are no tests or intervals.")
    elif not figures.residual_df:
        remarks.append("No degrees of freedom are left to estimate the error.")
    elif fit.perfect:
        remarks.append("The fit is perfect: every residual is exactly zero.")
    if not figures.tss:
        remarks.append("The target does not vary, so R-squared and F are undefined.")
    elif not solution.spans_constant:
        remarks.append("With no intercept, R-squared and F measure variation about zero.")
    return remarks


def rounded_away(terms: Iterable[str]) -> str:
    """The remark on terms that only rounding sets apart from the others."""
    return (
        f"{_listed(terms)}: a combination of other columns but for the data's own rounding, and "
        f"so sharing its effect with them. {EXACT_RANK} takes every digit as meant."
    )


def shared(terms: Iterable[str]) -> str:
    """The warning for terms that are exactly combinations of others."""
    return (
        f"{_listed(terms)}: exactly a combination of other columns, so the data cannot tell their "
        "effects apart. The slopes are those of least norm, which share the effect among them."
    )


@dataclass(eq=False)
class OutsideSpanWarning(CollinearityWarning):
    """Some new rows break a dependence among the fitted columns."""

    rows: IndexArray
    unit: str = "row"
    """What the numbers in `rows` count."""

    def __str__(self) -> str:
        return (
            f"{self.unit} {_listed(map(str, self.rows))}: the fitted columns are dependent, and "
            "the row breaks that dependence. Equally good fits predict it differently, so the data "
            "cannot tell its value; this is the prediction of the slopes of least norm."
        )


def _listed(items: Iterable[str]) -> str:
    every = list(items)
    rest = len(every) - _ITEMS_NAMED
    return ", ".join(every[:_ITEMS_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
