"""`exactfit linear`."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

import typer

from reference import models
from reference.cli.linear_report import LinearReport
from reference.data.files import Dataset, Reading, open_table
from reference.errors import InputError
from reference.linear import MAX_DEGREE, Accumulator, CollinearityWarning
from reference.linear.fitting import Chunk, with_errors
from reference.linear.model_formula.learning import columns_to_learn, learned
from reference.linear.model_formula.parsing import ModelFormula, named_columns, parse_formula
from reference.linear.statistics.covariance import MAX_LAGS, checked_errors
from reference.terminal import console
from reference.terminal.options import File, Json, Save, Weights, check_outputs, exact_number
from reference.terminal.reading import described, gathering, reads_table, switch

_ERRORS_HELP = "The standard errors: classical, HC0 to HC3, cluster or HAC.  [default: classical]"


@reads_table
@gathering("report", LinearReport)
def linear(
    file: File,
    target: Annotated[str | None, described("COLUMN", "The column to predict.")] = None,
    formula: Annotated[
        str | None, described("TEXT", 'The model in R\'s notation, such as "log(y) ~ a * b".')
    ] = None,
    weights: Weights = None,
    degree: Annotated[
        int,
        typer.Option(
            metavar="D", min=1, max=MAX_DEGREE, help="Add each numeric column's powers up to D."
        ),
    ] = 1,
    no_intercept: Annotated[bool, switch("--no-intercept", "Fit without an intercept.")] = False,
    drop_missing: Annotated[
        bool, switch("--drop-missing", "Leave out the rows that have a missing value.")
    ] = False,
    exact_rank: Annotated[
        bool, switch("--exact-rank", "Keep columns that are collinear except for rounding.")
    ] = False,
    ridge: Annotated[
        str, described("LAMBDA", "Add LAMBDA times the sum of the squared slopes to the loss.")
    ] = "0",
    errors: Annotated[str, described("KIND", _ERRORS_HELP)] = "classical",
    clusters: Annotated[
        str | None, described("COLUMN", "The column that names each row's cluster.")
    ] = None,
    lags: Annotated[
        int | None,
        typer.Option(metavar="L", min=0, max=MAX_LAGS, help="The number of lags for HAC errors."),
    ] = None,
    nested_levels: Annotated[
        str,
        described(
            "free|count",
            "Whether levels nested in the clusters cost degrees of freedom.  [default: free]",
        ),
    ] = "free",
    json: Json = False,
    save: Save = None,
    *,
    report: LinearReport,
    reading: Reading,
) -> None:
    """Fit least squares exactly, to a file of any length.

    \b
    Examples:
      exactfit linear cars.csv --target mpg --columns weight,power --degree 2
      exactfit linear pay.csv --formula "log(wage) ~ educ * female" --errors HC1
    """
    drawn = {"--plot": report.plot, "--diagnostics": report.diagnostics}
    check_outputs(
        {"--save": save, "--influence": report.influence, **drawn}, [file, report.compare]
    )
    if (target is None) == (formula is None):
        raise InputError("give either --target COLUMN or --formula TEXT")
    if formula and (no_intercept or degree > 1):
        raise InputError("with --formula, write - 1 for no intercept, and I(x^2) for a power")
    penalty = exact_number("--ridge", ridge)
    asked = checked_errors(errors, clusters is not None, lags, nested_levels, penalty, dashes="--")
    model = PendingFormula(formula, skip=[name for name in (weights, clusters) if name])
    with (
        console.progress("Fitting") as progress,
        open_table(
            file,
            reading,
            target=target,
            weights=weights,
            groups=clusters,
            numeric=[target] if target else [],
            choose=model.columns if formula else None,
            named=named_columns(formula or ""),
            fitting="linear",
            drop_missing=drop_missing,
            progress=progress,
        ) as table,
        warnings.catch_warnings(action="ignore", category=CollinearityWarning),  # The notes say it.
    ):
        if model.parsed and (needed := columns_to_learn(model.parsed)):
            with _naming_lines(whole := table.features(needed)):
                model.parsed = learned(model.parsed, whole.X)
        intercept = model.parsed.intercept if model.parsed else not no_intercept
        sums = Accumulator(
            intercept, degree, drop_missing=drop_missing, exact_rank=exact_rank, ridge=penalty
        )
        for chunk in table.chunks():
            with _naming_lines(chunk):
                sums.add(chunk.X, model.parsed or chunk.y, chunk.weights)

        def again() -> Iterator[Chunk]:
            return ((rows.X, rows.y, rows.weights, rows.groups) for rows in table.chunks())

        fit = with_errors(sums.fit(), asked, again)
        name = model.parsed.target.text if model.parsed else str(chunk.target)
        results = report.figures(fit, table) if json else report.text(fit, table)
        report.write_rows(fit, table, name)
    console.remark("\n".join(table.remarks))
    if left_out := table.n_rows - fit.n_rows:
        console.remark(f"Rows left out for a missing value or a weight of zero: {left_out:,}.")
    if save:
        models.save(fit, save, missing=reading.missing, units=table.units)
    if isinstance(results, dict):
        console.show_json({"target": name, "formula": formula, **results})
        for note in results["notes"]:
            console.remark(note)
    else:
        console.show(results)


@dataclass
class PendingFormula:
    """A formula, which can be parsed once the file's columns are known."""

    text: str | None
    skip: list[str]
    parsed: ModelFormula | None = None

    def columns(self, names: list[str]) -> Sequence[str]:
        self.parsed = parse_formula(self.text or "", names, self.skip)
        return self.parsed.columns


@contextmanager
def _naming_lines(chunk: Dataset) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        line = f"line {chunk.lines[error.row]}"
        raise InputError(f"{chunk.file}: {error.located(line)}") from None
