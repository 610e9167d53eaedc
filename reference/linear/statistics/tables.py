"""The results of tests as data and as text, and the options that shape them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from flint import fmpq

from reference.data.options import amount
from reference.display import html
from reference.display.text import aligned, visible
from reference.errors import InputError
from reference.exact.rational import Number

SHOWN_DIGITS = 6
MAX_SHOWN_DIGITS = 17
"""These tell any two floats apart."""

ANOVA_HEADINGS = ["", "Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]


def checked_level(level: Number) -> fmpq:
    """The exact value of a confidence level."""
    confidence = amount("level", level)
    if not 0 < confidence < 1:
        raise InputError(f"level must lie between 0 and 1, as 0.95 does, but is {level}")
    return confidence


def written(digits: int, *figures: float | None) -> list[str]:
    """Figures as text, to so many significant digits."""
    return ["NaN" if x is None or math.isnan(x) else f"{x:.{digits}g}" for x in figures]


@dataclass(frozen=True, repr=False)
class FTest:
    """The result of `LinearFit.test`.

    Attributes
    ----------
    f, p_value : float
        F, and the chance of a larger one if the hypothesis is true.
    df, residual_df : int
        Its degrees of freedom.
    errors : str
        The kind of standard errors behind the test, in words.
    digits : int
        How many significant digits the text shows.
    estimate, standard_error, lower, upper, level : float or None
        For one equation in the terms' names: the value of its combination of coefficients, with
        its standard error, the ends of its confidence interval, and their level.
    """

    f: float
    p_value: float
    df: int
    residual_df: int
    errors: str
    digits: int = field(default=SHOWN_DIGITS, compare=False)
    estimate: float | None = field(default=None, compare=False)
    standard_error: float | None = field(default=None, compare=False)
    lower: float | None = field(default=None, compare=False)
    upper: float | None = field(default=None, compare=False)
    level: float | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        f, p_value = written(self.digits, self.f, self.p_value)
        line = f"F: {f} on {self.df} and {self.residual_df} degrees of freedom, p-value: {p_value}"
        line += f"; errors: {self.errors}" * (self.errors != "classical")
        if self.level is None:
            return line
        value, error, *ends = written(
            self.digits, self.estimate, self.standard_error, self.lower, self.upper
        )
        interval = f"{100 * self.level:.10g}% interval: {' to '.join(ends)}"
        return f"Estimate: {value}, standard error: {error}, {interval}\n{line}"


@dataclass(frozen=True)
class AnovaRow:
    """What one term explains. The last row of a table is the residual, and has no test."""

    term: str
    df: int
    sum_of_squares: float
    mean_square: float
    f: float = math.nan
    p_value: float = math.nan


@dataclass(frozen=True, repr=False)
class AnovaTable:
    """An analysis of variance by term. `table["x"]` is the row of the term x."""

    kind: str
    rows: tuple[AnovaRow, ...]
    residual: AnovaRow
    digits: int = field(default=SHOWN_DIGITS, compare=False)
    """How many significant digits the text shows."""

    def __iter__(self) -> Iterator[AnovaRow]:
        return iter(self.rows)

    def __getitem__(self, term: str) -> AnovaRow:
        return {row.term: row for row in self.rows}[term]

    def cells(self) -> list[list[str]]:
        """The table as text cells, under a row of headings."""
        cells = [ANOVA_HEADINGS]
        for row in (*self.rows, self.residual):
            test = ["", ""] if row is self.residual else written(self.digits, row.f, row.p_value)
            squares = written(self.digits, row.sum_of_squares, row.mean_square)
            cells.append([visible(row.term), str(row.df), *squares, *test])
        return cells

    def _title(self) -> str:
        return f"Analysis of variance ({'type II' if self.kind == 'II' else self.kind})"

    def _repr_html_(self) -> str:
        return html.page(html.paragraph(self._title()), html.table(self.cells()))

    def __repr__(self) -> str:
        return "\n".join([self._title(), *aligned(self.cells(), left=1)])
