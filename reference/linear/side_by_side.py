"""Several fits side by side, as journals print them."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from reference.data.options import flag, whole
from reference.display import html, markup
from reference.display.text import aligned, counted, visible
from reference.errors import InputError
from reference.linear.fit import LEVEL, LinearFit
from reference.linear.model_formula.coding import FormulaDesign
from reference.linear.statistics.inference import Inference
from reference.linear.statistics.tables import checked_level
from reference.linear.terms import INTERCEPT

_STARS = 0.1, 0.05, 0.01
"""An estimate gets a star for each of these that its p-value is below."""

_PLAIN_EXPONENTS = range(-5, 15)
"""A number of such a size is written without an exponent."""


@dataclass(frozen=True, repr=False)
class RegressionTable:
    """The result of `regression_table`. It prints as text, and shows as a table in a notebook.

    Attributes
    ----------
    headings : tuple of str
        An empty cell, and then the name of each fit.
    terms, totals : tuple of tuples of str
        The rows of the estimates, and those about each fit as a whole.
    note : str
        What the brackets and any stars mean.
    """

    headings: tuple[str, ...]
    terms: tuple[tuple[str, ...], ...]
    totals: tuple[tuple[str, ...], ...]
    note: str

    def to_markdown(self) -> str:
        """Write the table in GitHub's Markdown.

        Returns
        -------
        str
        """
        return markup.markdown([self.headings, *self.terms, *self.totals], self.note)

    def to_latex(self) -> str:
        """Write the table as a LaTeX `tabular`, which needs no package.

        Returns
        -------
        str
        """
        return markup.latex([[self.headings], self.terms, self.totals], self.note)

    def to_html(self) -> str:
        """Write the table as a piece of HTML.

        Returns
        -------
        str
        """
        cells = [self.headings, *self.terms, *self.totals]
        return html.page(html.table(cells, most=len(cells)), html.paragraph(self.note))

    _repr_html_ = to_html

    def __repr__(self) -> str:
        head, *body = aligned([self.headings, *self.terms, *self.totals], left=1)
        rule, middle = "-" * max(map(len, [head, *body])), len(self.terms)
        return "\n".join([head, rule, *body[:middle], rule, *body[middle:], rule, self.note])


def regression_table(
    fits: Iterable[LinearFit] | Mapping[str, LinearFit],
    *,
    digits: int = 4,
    stars: bool = False,
    max_levels: int = 10,
) -> RegressionTable:
    """Set fits side by side: estimates with their errors beneath, n, R² and the kind of errors.

    Parameters
    ----------
    fits : list or dict of LinearFit
        The fits. The keys of a dict head the columns, which are otherwise numbered.
    digits : int, default 4
        Significant digits. Each exact figure is rounded straight to them.
    stars : bool, default False
        Whether to mark the estimates whose p-values are below 0.1, 0.05 and 0.01.
    max_levels : int, default 10
        A nominal column with more levels folds into one row, and so does each interaction of it.

    Returns
    -------
    RegressionTable
    """
    listed = fits if isinstance(fits, Iterable) else [fits]
    pairs = ((f"({k})", fit) for k, fit in enumerate(listed, 1))
    named: dict[str, Any] = dict(fits.items() if isinstance(fits, Mapping) else pairs)
    if not named or not all(isinstance(fit, LinearFit) for fit in named.values()):
        raise InputError("a regression table needs a list or a dict of one or more linear fits")
    digits, most = whole("digits", digits, 1), whole("max_levels", max_levels, 0)
    figures = [Inference(fit._covariance, digits) for fit in named.values()]
    columns = [
        dict(_entries(fit, own, flag("stars", stars), most))
        for fit, own in zip(named.values(), figures, strict=True)
    ]
    terms, totals = [], []
    for name, is_folded in sorted(
        dict.fromkeys(key for column in columns for key in column),
        key=lambda key: key[0] != INTERCEPT,
    ):
        top, beneath = zip(*(c.get((name, is_folded), ("", "")) for c in columns), strict=True)
        if is_folded:
            totals.append((f"{name} effects", *(cell or "No" for cell in top)))
        else:
            terms += [(name, *top), ("", *beneath)]
    designs = [fit.moments.design for fit in named.values()]
    targets = [d.formula.target.text if isinstance(d, FormulaDesign) else "" for d in designs]
    offsets = [
        " + ".join(f.text for f in d.formula.offsets) if isinstance(d, FormulaDesign) else ""
        for d in designs
    ]
    totals += [
        *[("Target", *targets)] * any(targets),
        *[("Offset", *offsets)] * any(offsets),
        ("n", *(f"{fit.n_rows:,}" for fit in named.values())),
        ("R²", *(_number(own.r_squared(), digits) for own in figures)),
        ("Errors", *map(_errors, named.values())),
    ]
    marks = ", ".join(f"{'*' * k} p < {p}" for k, p in enumerate(_STARS, 1))
    headings, *rows = (
        tuple(map(visible, row)) for row in [("", *map(str, named)), *terms, *totals]
    )
    note = "Standard errors in parentheses." + f" {marks}." * stars
    return RegressionTable(headings, tuple(rows[: len(terms)]), tuple(rows[len(terms) :]), note)


def _entries(
    fit: LinearFit, figures: Inference, stars: bool, max_levels: int
) -> Iterator[tuple[tuple[str, bool], tuple[str, str]]]:
    """For each name, and whether it is folded, a cell and the one beneath it."""
    design, folded = fit.moments.design, set[int]()
    many = {feature.name for feature in design.schema.features if len(feature.levels) > max_levels}
    for effect in design.effects(fit.has_intercept):
        if effect.variables & many:
            folded.update(effect.columns)
            yield (effect.name, True), ("Yes", "")
    for j, column in enumerate(design.fitted_columns(fit.has_intercept)):
        if column not in folded:
            row = figures.term(j, design.name(column), checked_level(LEVEL))
            marks = "*" * sum(stars and row.p_value < p for p in _STARS)
            error = (
                ""
                if math.isnan(row.standard_error)
                else f"({_number(row.standard_error, figures.digits)})"
            )
            top = (
                _number(row.coefficient, figures.digits) + marks
                if row.estimable
                else "not estimable"
            )
            yield (row.term, False), (top, error)


def _errors(fit: LinearFit) -> str:
    if fit.sandwich is None:
        return "none (ridge)" if fit.ridge else "classical"
    count, lags = fit.sandwich.n_clusters, fit.sandwich.lags
    kinds = {"cluster": f"{count:,} clusters", "HAC": f"HAC, {counted(lags, 'lag')}"}
    return kinds.get(fit.sandwich.kind, fit.sandwich.kind)


def _number(value: float, digits: int) -> str:
    """All the significant digits, with zeros at the end too."""
    number = Decimal(text := f"{value:.{digits - 1}e}")
    return f"{number:f}" if number.adjusted() in _PLAIN_EXPONENTS else text
