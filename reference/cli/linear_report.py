"""What `exactfit linear` reports: the summary, and any tests and diagnostics."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

from reference import models
from reference import plot as pictures
from reference.data.cells import Cells
from reference.data.columns import Rationals
from reference.data.files import Dataset, TableFile
from reference.data.writing import replacing
from reference.display.text import aligned, visible
from reference.errors import InputError
from reference.linear import AnovaTable, FTest, Influence, LinearFit, Summary
from reference.linear.design import to_evaluate
from reference.linear.fit import influence_in
from reference.linear.statistics.hypotheses import ANOVA_KINDS
from reference.linear.statistics.report import COUNT_NESTED, EXACT_RANK
from reference.linear.statistics.tables import MAX_SHOWN_DIGITS, SHOWN_DIGITS, written
from reference.terminal.options import exact_number
from reference.terminal.reading import Words, described, one_of, switch

_BY_ROW = [field.name for field in fields(Influence) if field.name != "rank"]


@dataclass(frozen=True, kw_only=True)
class LinearReport:
    """The options that say what to report."""

    level: Annotated[
        str, described("P", "The confidence level of the intervals.  [default: 0.95]")
    ] = "0.95"
    digits: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_SHOWN_DIGITS,
            help="Significant digits to show.  [default: 6; JSON: all]",
        ),
    ] = None
    test: Annotated[
        Words,
        described("A,B", 'Test terms for zero, or equations such as "a = 2*b". May be repeated.'),
    ] = None
    equation: Annotated[
        Words,
        described("0,1,-1=2", "Test a combination of the coefficients. Repeat to test jointly."),
    ] = None
    compare: Annotated[
        Path | None, described("MODEL", "Test against a smaller saved fit to the same rows.")
    ] = None
    anova: Annotated[
        Literal["sequential", "II"] | None,
        one_of(ANOVA_KINDS, "Print an analysis of variance by term."),
    ] = None
    vif: Annotated[bool, switch("--vif", "Print each term's variance inflation factor.")] = False
    influence: Annotated[
        Path | None, described("FILE", "Write each row's leverage and influence as CSV.")
    ] = None
    plot: Annotated[Path | None, described("FILE", "Draw residuals against fitted values.")] = None
    diagnostics: Annotated[
        Path | None, described("FILE", "Draw the four diagnostic plots that R draws.")
    ] = None

    def __post_init__(self) -> None:
        if not 0 < exact_number("--level", self.level) < 1:
            raise InputError(f"--level must lie between 0 and 1, as 0.95 does, but is {self.level}")
        self._equations()

    def text(self, fit: LinearFit, table: TableFile) -> str:
        digits = self.digits or SHOWN_DIGITS
        tests = [f"Test of {visible(words)}\n{x}" for words, x in self._tests(fit, table, digits)]
        parts = [self._summary(fit, digits).text(), *tests]
        if self.anova:
            parts.append(str(fit.anova(self.anova, digits=digits)))
        if self.vif:
            rows = ([visible(t), *written(digits, x)] for t, x in fit.vif(digits=digits).items())
            parts.append("\n".join(aligned([["", "Variance inflation"], *rows], left=1)))
        return "\n\n".join(parts)

    def figures(self, fit: LinearFit, table: TableFile) -> dict[str, Any]:
        """The same as data, for JSON."""
        tests = [{"hypothesis": w, **_data(x)} for w, x in self._tests(fit, table, self.digits)]
        summary = self._summary(fit, self.digits)
        figures = {
            "terms": summary.terms,
            "coefficients": summary.coefficients,
            "standard_errors": summary.standard_errors,
            "t_values": summary.t_values,
            "p_values": summary.p_values,
            "intervals": [(row.lower, row.upper) for row in summary.rows],
            "estimable": [row.estimable for row in summary.rows],
            **_data(summary, "rows"),
        }
        if tests:
            figures["tests"] = tests
        if self.anova:
            figures["anova_by_term"] = _data(fit.anova(self.anova, digits=self.digits))
        return {**figures, "vif": fit.vif(digits=self.digits)} if self.vif else figures

    def _summary(self, fit: LinearFit, digits: int | None) -> Summary:
        """Its notes name the command's options, in place of the library's."""
        summary = fit.summary(exact_number("--level", self.level), digits=digits)
        notes = tuple(
            note.replace(EXACT_RANK, "--exact-rank").replace(COUNT_NESTED, "--nested-levels count")
            for note in summary.notes
        )
        return replace(summary, notes=notes)

    def _tests(
        self, fit: LinearFit, table: TableFile, digits: int | None
    ) -> Iterator[tuple[str, FTest]]:
        """Each test, after its hypothesis in words."""
        for names in map(_term_names, self.test or ()):
            level = exact_number("--level", self.level)
            yield _in_words(names), fit.test(names, level=level, digits=digits)
        if self.equation:
            matrix, values = self._equations()
            yield " and ".join(self.equation), fit.test(matrix=matrix, values=values, digits=digits)
        if self.compare:
            smaller = linear_fit(self.compare, "--compare needs a linear fit")
            test = fit.test(smaller, data=table.for_model, digits=digits)
            yield f"the smaller fit in {self.compare}", test

    def write_rows(self, fit: LinearFit, table: TableFile, target: str) -> None:
        """Each output goes through the file again. A picture keeps a few floats for each row."""
        if self.influence:
            with replacing(self.influence) as stream:
                stream.write(",".join(["line", *_BY_ROW]).encode() + b"\n")
                for columns in _influences(fit, table):
                    rows = zip(*(column.tolist() for column in columns), strict=True)
                    stream.writelines(",".join(map(repr, row)).encode() + b"\n" for row in rows)
        if self.diagnostics:
            lines, *columns = map(np.concatenate, zip(*_influences(fit, table), strict=True))
            figure = pictures.draw_diagnostics(
                Influence(fit.rank, *columns), target, lines.tolist()
            )
            pictures.save(figure, self.diagnostics)
        if self.plot:
            pairs = [(fit.predict(c.X), fit.residuals(c.X, c.y)) for c in _weighty(table)]
            fitted, residuals = map(np.concatenate, zip(*pairs, strict=True))
            pictures.save(pictures.draw_residuals(fitted, residuals, target), self.plot)

    def _equations(self) -> tuple[list[list[Fraction]], list[Fraction]]:
        sides = [text.partition("=")[::2] for text in self.equation or ()]
        matrix = [[*map(_signed, left.split(","))] for left, _ in sides]
        return matrix, [_signed(right or "0") for _, right in sides]


def linear_fit(path: Path, demand: str) -> LinearFit:
    """The fit in a model file. `demand` says why a tree will not do."""
    if not isinstance(fit := models.load(path), LinearFit):
        raise InputError(f"{demand}, and {path} holds a tree")
    return fit


def _term_names(text: str) -> list[str]:
    """The names in a list. A comma within brackets belongs to its name.

    >>> _term_names("a, poly(b, 2, raw=TRUE),town[Ayr, UK]")
    ['a', 'poly(b, 2, raw=TRUE)', 'town[Ayr, UK]']
    """
    names, start, depth = [], 0, 0
    for index, sign in enumerate(text):
        depth += (sign in "([") - (sign in ")]")
        if sign == "," and not depth and not text.count('"', 0, index) % 2:
            names.append(text[start:index].strip())
            start = index + 1
    return [name.removeprefix('"').removesuffix('"') for name in [*names, text[start:].strip()]]


def _in_words(hypotheses: list[str]) -> str:
    """A list of names and equations as a heading."""
    if any(_term_names(text.replace("=", ","))[1:] for text in hypotheses):
        return " and ".join(hypotheses)
    return " = ".join([*hypotheses, "0"])


def _signed(text: str) -> Fraction:
    size = exact_number("--equation", (text := text.strip()).removeprefix("-"))
    return -size if text.startswith("-") else size


def _data(record: Summary | FTest | AnovaTable, *omitted: str) -> dict[str, object]:
    return {
        key: x
        for key, x in asdict(record).items()
        if x is not None and key not in ("digits", *omitted)
    }


def _weighty(table: TableFile) -> Iterator[Dataset]:
    """The chunks, less the rows of weight zero."""
    for chunk in table.chunks():
        weights = chunk.weights
        yield chunk.take(weights.numerators != 0) if isinstance(weights, Rationals) else chunk


def _influences(fit: LinearFit, table: TableFile) -> Iterator[list[Cells]]:
    """For each chunk, its lines and then the columns of `Influence`."""
    for chunk in _weighty(table):
        found = influence_in(fit, to_evaluate(fit.moments.design, chunk.X, chunk.y, chunk.weights))
        yield [chunk.lines, *(getattr(found, name) for name in _BY_ROW)]
