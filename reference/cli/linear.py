"""`exactfit linear`."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from reference import models
from reference import plot as pictures
from reference.cli import console
from reference.cli.options import (
    File,
    Json,
    Save,
    Target,
    Weights,
    check_outputs,
    complete,
    exact_number,
)
from reference.cli.reading import described, reads_table
from reference.data.columns import Rationals
from reference.data.files import Reading, TableFile, open_table
from reference.errors import InputError
from reference.linear import Accumulator, CollinearityWarning, LinearFit, Summary
from reference.linear.design import MAX_DEGREE
from reference.linear.summary import MAX_SHOWN_DIGITS, SHOWN_DIGITS


@reads_table
def linear(
    file: File,
    target: Target,
    weights: Weights = None,
    degree: Annotated[
        int, typer.Option(metavar="D", min=1, max=MAX_DEGREE, help="Add powers up to this.")
    ] = 1,
    no_intercept: Annotated[bool, typer.Option("--no-intercept", help="Fit none.")] = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out the rows that have a missing value.")
    ] = False,
    level: Annotated[str, typer.Option(metavar="P", help="Of the confidence intervals.")] = "0.95",
    digits: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_SHOWN_DIGITS,
            help="Round to these.  [default: 6; JSON: all]",
        ),
    ] = None,
    json: Json = False,
    save: Save = None,
    plot: Annotated[Path | None, described("FILE", "Draw residuals against fitted values.")] = None,
    *,
    reading: Reading,
) -> None:
    """Fit least squares exactly, to a file of any length.

    \b
    Example:
      exactfit linear cars.csv --target mpg --columns weight,power --degree 2
    """
    check_outputs({"--save": save, "--plot": plot}, [file], pictures=[plot])
    total, confidence = Accumulator(not no_intercept, degree), exact_number("--level", level)
    if not 0 < confidence < 1:
        raise InputError(f"--level must lie between 0 and 1, as 0.95 does, but is {level}")
    with (
        console.progress("Fitting") as report,
        open_table(
            file, reading, target=target, weights=weights, numeric=[target], progress=report
        ) as table,
    ):
        n_complete = 0
        for chunk in table.chunks():
            table.refuse_empty()
            rows = complete(chunk, drop_missing)
            total.add(rows.X, rows.y, rows.weights)
            n_complete += rows.X.n_rows
        if not n_complete:
            console.remark("\n".join(table.remarks))
            raise InputError(f"{table.name}: every row has a missing value, so none is left to fit")
        with warnings.catch_warnings(action="ignore", category=CollinearityWarning):
            fit = total.fit()  # The summary's notes say the same.
        summary = fit.summary(confidence, digits or (None if json else SHOWN_DIGITS))
        if plot:
            _plot(fit, table, plot)
    console.remark("\n".join(table.remarks))
    if left_out := table.n_rows - fit.n_rows:
        console.remark(f"Rows left out for a missing value or a weight of zero: {left_out:,}.")
    if save:
        models.save(fit, save, missing=reading.missing, units=table.units)
    if json:
        console.show_json({"target": chunk.target, **_figures(summary)})
        for note in summary.notes:
            console.remark(note)
    else:
        console.show(summary.text())


def _plot(fit: LinearFit, table: TableFile, path: Path) -> None:
    """This goes through the file again, and keeps two floats for each row."""
    fitted, residuals = [], []
    for chunk in table.chunks():
        rows = chunk.complete(drop=True)
        if isinstance(rows.weights, Rationals):
            rows = rows.take(rows.weights.numerators != 0)
        fitted.append(fit.predict(rows.X))
        residuals.append(fit.residuals(rows.X, rows.y))
    figure = pictures.draw_residuals(
        np.concatenate(fitted), np.concatenate(residuals), chunk.target
    )
    pictures.save(figure, path)


def _figures(summary: Summary) -> dict[str, object]:
    whole = asdict(summary)
    del whole["rows"], whole["digits"]
    return {
        "terms": summary.terms,
        "coefficients": summary.coefficients,
        "standard_errors": summary.standard_errors,
        "t_values": summary.t_values,
        "p_values": summary.p_values,
        "intervals": [(row.lower, row.upper) for row in summary.rows],
        "estimable": [row.estimable for row in summary.rows],
        **whole,
    }
