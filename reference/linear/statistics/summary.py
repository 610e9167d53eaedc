"""The inference table: its figures as data, and their rendering as text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from reference.display import html
from reference.display.text import aligned, visible
from reference.linear.statistics.tables import ANOVA_HEADINGS, FTest, written

if TYPE_CHECKING:
    import pandas  # type: ignore[import-untyped]


@dataclass(frozen=True)
class TermRow:
    """One coefficient with its test and its confidence interval."""

    term: str
    coefficient: float
    standard_error: float
    t: float
    p_value: float
    lower: float
    upper: float
    estimable: bool


@dataclass(frozen=True)
class Anova:
    """Degrees of freedom, sums of squares and mean squares."""

    regression_df: int
    regression_ss: float
    regression_ms: float
    residual_df: int
    residual_ss: float
    residual_ms: float
    total_df: int
    total_ss: float


@dataclass(frozen=True, repr=False)
class Summary:
    """A fit's table of inference. Every figure is the exact value rounded once, or NaN.

    Attributes
    ----------
    rows : tuple of TermRow
        Each coefficient with its test and interval, the intercept first.
    level : float
        The confidence level of those intervals.
    n_rows, rank : int
        The rows that were used, and the independent columns.
    residual_sd, r_squared, adjusted_r_squared : float
        s, the share of the variation that is explained, and that share corrected for the rank.
    f, f_p_value : float
        The test that the model explains nothing.
    anova : Anova
        The sums of squares.
    log_likelihood, aic, bic : float
        As in `LinearFit`.
    condition : float
        The condition number, which alone is an estimate.
    errors : str
        The kind of standard errors behind the tests and intervals, in words.
    df : int
        Their degrees of freedom: the residual ones, or one fewer than the clusters.
    ridge : float
        The penalty.
    notes : tuple of str
        Remarks on whatever makes this fit a special case.
    digits : int
        How many significant digits the text shows.
    """

    rows: tuple[TermRow, ...]
    level: float
    n_rows: int
    rank: int
    residual_sd: float
    r_squared: float
    adjusted_r_squared: float
    f: float
    f_p_value: float
    anova: Anova
    log_likelihood: float
    aic: float
    bic: float
    condition: float
    errors: str
    df: int
    ridge: float
    notes: tuple[str, ...]
    digits: int

    @property
    def terms(self) -> tuple[str, ...]:
        """Each row's name."""
        return tuple(row.term for row in self.rows)

    @property
    def coefficients(self) -> tuple[float, ...]:
        """Each row's estimate."""
        return tuple(row.coefficient for row in self.rows)

    @property
    def standard_errors(self) -> tuple[float, ...]:
        """Each row's standard error."""
        return tuple(row.standard_error for row in self.rows)

    @property
    def t_values(self) -> tuple[float, ...]:
        """Each row's t statistic."""
        return tuple(row.t for row in self.rows)

    @property
    def p_values(self) -> tuple[float, ...]:
        """Each row's two-sided p-value."""
        return tuple(row.p_value for row in self.rows)

    def to_frame(self) -> "pandas.DataFrame":
        """Put `rows` in a data frame. This needs pandas.

        Returns
        -------
        pandas.DataFrame
            A row for each term, indexed by its name, and a column for each field of `TermRow`.
        """
        import pandas

        return pandas.DataFrame(map(vars, self.rows), columns=[*TermRow.__match_args__]).set_index(
            "term"
        )

    def coefficient_cells(self) -> list[list[str]]:
        """The coefficients' table as text cells, under a row of headings."""
        if self.ridge:
            rows = (
                [visible(row.term), *written(self.digits, row.coefficient)] for row in self.rows
            )
            return [["", "Estimate"], *rows]
        ends = [f"{50 + side * 50 * self.level:.10g}%" for side in (-1, 1)]
        cells = [["", "Estimate", "Std. Error", "t value", "Pr(>|t|)", *ends]]
        for row in self.rows:
            figures = row.coefficient, row.standard_error, row.t, row.p_value, row.lower, row.upper
            cells.append([visible(row.term), *written(self.digits, *figures)])
        return cells

    def anova_cells(self) -> list[list[str]]:
        """The analysis of variance as text cells, under a row of headings."""
        a = self.anova
        explained = written(self.digits, a.regression_ss, a.regression_ms, self.f, self.f_p_value)
        return [
            ANOVA_HEADINGS,
            ["Regression", str(a.regression_df), *explained],
            [
                "Residual",
                str(a.residual_df),
                *written(self.digits, a.residual_ss, a.residual_ms),
                "",
                "",
            ],
            ["Total", str(a.total_df), *written(self.digits, a.total_ss), "", "", ""],
        ]

    def fit_lines(self) -> list[str]:
        """The figures for the fit as a whole."""
        sd, r2, adjusted = written(
            self.digits, self.residual_sd, self.r_squared, self.adjusted_r_squared
        )
        maximum, aic, bic = written(self.digits, self.log_likelihood, self.aic, self.bic)
        size = f"Rows: {self.n_rows}, rank: {self.rank}, condition number: {self.condition:.3g}"
        if self.ridge:
            penalty, rss = written(self.digits, self.ridge, self.anova.residual_ss)
            return [f"Ridge: {penalty}, residual sum of squares: {rss}, R-squared: {r2}", size]
        robust = []
        if self.errors != "classical":
            df = self.anova.regression_df
            test = FTest(self.f, self.f_p_value, df, self.df, "classical", self.digits)
            robust = [f"Standard errors, tests and intervals: {self.errors}", f"Wald {test}"]
        return [
            *robust,
            f"Residual standard error: {sd} on {self.anova.residual_df} degrees of freedom",
            f"R-squared: {r2}, adjusted: {adjusted}",
            f"Log-likelihood: {maximum}, AIC: {aic}, BIC: {bic}",
            size,
        ]

    def text(self) -> str:
        """The whole table."""
        tables = (aligned(cells, left=1) for cells in self._tables())
        sections = [*tables, self.fit_lines(), [*map(visible, self.notes)]]
        return "\n\n".join("\n".join(lines) for lines in sections if lines)

    def _tables(self) -> list[list[list[str]]]:
        """The analysis of variance is left out where its ratio of mean squares is not the test."""
        is_classical = self.errors == "classical" and not self.ridge
        return [self.coefficient_cells(), *([self.anova_cells()] if is_classical else [])]

    def _repr_html_(self) -> str:
        tables = map(html.table, self._tables())
        return html.page(*tables, *map(html.paragraph, (*self.fit_lines(), *self.notes)))

    __repr__ = text
