"""`exactfit predict`."""

import csv
import re
import shutil
import sys
import tempfile
from codecs import getwriter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
import typer

from reference.cli.needs import needed
from reference.cli.predicted import Answer, added_columns, predicted, without_new_levels
from reference.data.cells import Cells
from reference.data.columns import Table
from reference.data.files import Reading, TableFile, open_table
from reference.data.files.notation import readings
from reference.data.files.options import quoted
from reference.data.writing import replacing
from reference.errors import InputError
from reference.linear import LinearFit
from reference.models.file import load_saved
from reference.terminal import console
from reference.terminal.options import File, check_outputs
from reference.terminal.reading import described, gathering, reads_table, switch

_FORMULA = re.compile(r"\s*(?:[=@].|[-+](?!(?:[0-9.]+(?:e[-+]?[0-9]+)?|inf)?\Z))", re.DOTALL)
"""How a formula starts. The commonest numbers are let through at once."""


@reads_table
@gathering("answer", added_columns)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by --save.")],
    file: File,
    output: Annotated[Path | None, described("FILE", "Write the CSV to this file.")] = None,
    leave_blank: Annotated[
        bool, switch("--leave-blank", "Keep a row that cannot be predicted, with a blank.")
    ] = False,
    drop_missing: Annotated[
        bool, switch("--drop-missing", "Leave out rows with a missing value (linear models).")
    ] = False,
    verbatim: Annotated[
        bool, switch("--verbatim", "Put no ' before text such as =1+1, which spreadsheets run.")
    ] = False,
    *,
    answer: Answer,
    weights: Annotated[
        str | None, described("COLUMN", "The new rows' weights, for prediction intervals.")
    ] = None,
    reading: Reading,
) -> None:
    """Print rows as CSV, with a saved model's prediction last.

    \b
    Example:
      exactfit predict model.json new-flowers.csv --output predicted.csv
    """
    check_outputs({"--output": output}, [model, file])
    if leave_blank and drop_missing:
        raise InputError("--leave-blank keeps the rows that --drop-missing leaves out; choose one")
    fitted, missing, units = load_saved(model)
    added = answer(fitted, Table((), (), 0), None if weights is None else [])  # checks the options
    schema, n_predicted = needed(fitted), 0
    # The reader would refuse a new ordinal level, which may have to be left blank.
    unordered = (replace(f, kind="nominal") if f.kind == "ordinal" else f for f in schema.features)
    remarks: dict[object, str] = {}
    with (
        replacing(output) if output else _standard_output() as stream,
        console.progress("Predicting") as report,
        open_table(
            file,
            replace(reading, missing=[*missing, *reading.missing]),
            schema=replace(schema, features=tuple(unordered)),
            units=units,
            weights=weights,
            fitting="linear" if isinstance(fitted, LinearFit) else None,
            drop_missing=drop_missing,
            leave_blank=leave_blank,
            progress=report,
        ) as table,
    ):
        layout, (delimiter, mark) = table.layout, _dialect(table)
        writer = csv.writer(getwriter("utf-8")(stream), delimiter=delimiter, lineterminator="\n")
        safe = str if verbatim else as_text
        shown = [c for c, name in enumerate(layout.names) if name or c == layout.row_names]
        for column in table.nested:
            shown.remove(column)
            console.remark(f"Left out {quoted(layout.names[column])}, which CSV cannot hold.")
        names = [layout.names[column] for column in shown]
        writer.writerow(map(safe, [*names, *(_unused(name, names) for name in added)]))
        for chunk, block in table.chunks_with_text():
            results = np.full((len(added), len(block.lines)), "", dtype=object)
            is_predicted = np.zeros(len(block.lines), dtype=bool)
            with table.explaining():
                usable = without_new_levels(chunk, fitted, leave_blank, remarks)
                for lines, columns in predicted(usable, fitted, answer, leave_blank, remarks):
                    rows = np.searchsorted(block.lines, lines)
                    results[:, rows] = [_cells(column, mark) for column in columns.values()]
                    is_predicted[rows] = True
            kept = slice(None) if leave_blank else np.flatnonzero(is_predicted)
            cells = [map(str.strip, block.cells(column, kept)) for column in shown]
            writer.writerows(map(safe, row) for row in zip(*cells, *results[:, kept], strict=True))
            n_predicted += int(is_predicted.sum())
    console.remark("\n".join([*table.remarks, *remarks.values()]))
    if n_left := table.n_rows - n_predicted:
        how = "blank" if leave_blank else "out for a missing value"
        console.remark(f"Rows left {how}: {n_left:,}.")


def as_text(cell: str) -> str:
    """A cell that no spreadsheet will run as a formula.

    >>> as_text("=1+1"), as_text("-1.5"), as_text("-")
    ("'=1+1", '-1.5', '-')
    """
    return "'" + cell if _FORMULA.match(cell) and not readings(cell) else cell


def _dialect(table: TableFile) -> tuple[str, str]:
    """The delimiter and the decimal mark that the spreadsheet which wrote a CSV file reads."""
    if table.delimiter not in (",", ";"):
        return ",", "."
    return table.delimiter, "." if table.decimal_mark() == "point" else ","


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _cells(column: Cells, mark: str) -> list[str]:
    """The values as text, with `mark` for a decimal point."""
    return [str(x).replace(".", mark) if isinstance(x, float) else str(x) for x in column.tolist()]


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    """Held back until all is well, so that a bad row far down leaves no half of a table."""
    with tempfile.TemporaryFile() as held:
        yield held
        held.seek(0)
        with console.writing_output():
            if sys.stdout.isatty():
                sys.stdout.writelines(console.printable(line.decode()) for line in held)
            else:
                shutil.copyfileobj(held, sys.stdout.buffer)
