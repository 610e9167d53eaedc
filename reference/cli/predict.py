"""`exactfit predict`."""

import csv
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO

import numpy as np
import typer

from reference.cli import console
from reference.cli.needs import needed, widened
from reference.cli.options import File, check_outputs, complete
from reference.cli.reading import described, reads_table
from reference.data.columns import Levels, Schema
from reference.data.files import Dataset, Reading, TableFile, open_table
from reference.data.files.notation import readings
from reference.data.files.options import cell_message
from reference.data.files.writing import replacing
from reference.errors import InputError
from reference.linear import LinearFit
from reference.models.file import Model, load_saved
from reference.tree import ClassificationTree

_FORMULA = re.compile(r"\s*(?:[=@].|[-+](?!(?:[0-9.]+(?:e[-+]?[0-9]+)?|inf)?\Z))", re.DOTALL)
"""How a formula starts. The commonest numbers are let through at once."""


@reads_table
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file written by --save.")],
    file: File,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add each class's probability.")
    ] = False,
    drop_missing: Annotated[
        bool,
        typer.Option("--drop-missing", help="Leave out the rows that a linear model cannot take."),
    ] = False,
    verbatim: Annotated[
        bool, typer.Option("--verbatim", help="Put no ' before text such as =1+1.")
    ] = False,
    output: Annotated[Path | None, described("FILE", "Write the CSV here.")] = None,
    *,
    reading: Reading,
) -> None:
    """Print rows as CSV, with a saved model's prediction last.

    \b
    Example:
      exactfit predict model.json new-flowers.csv --output predicted.csv
    """
    check_outputs({"--output": output}, [model, file])
    fitted, missing, units = load_saved(model)
    schema = needed(fitted)
    reading = replace(reading, missing=[*missing, *reading.missing])
    if probabilities and not isinstance(fitted, ClassificationTree):
        raise InputError("--probabilities needs a classification tree")
    classes = fitted.classes if probabilities and isinstance(fitted, ClassificationTree) else ()
    unseen: dict[str, str] = {}
    n_rows = 0
    with (
        replacing(output) if output else _standard_output() as stream,
        console.progress("Predicting") as report,
        open_table(file, reading, schema=schema, units=units, progress=report) as table,
    ):
        layout, (delimiter, mark) = table.layout, _dialect(table)
        write = partial(_write, stream, delimiter, verbatim)
        shown = [c for c, name in enumerate(layout.names) if name or c == layout.row_names]
        names = [layout.names[column] for column in shown]
        added = [*(f"probability {label}" for label in classes), "prediction"]
        write([[*names, *(_unused(name, names) for name in added)]])
        for chunk, block in table.chunks_with_text():
            rows = complete(chunk, drop_missing) if isinstance(fitted, LinearFit) else chunk
            unseen = _unseen(rows, schema) | unseen
            if unseen and isinstance(fitted, LinearFit):
                raise InputError(next(iter(unseen.values())))
            kept = np.searchsorted(chunk.lines, rows.lines)
            cells = [[*map(str.strip, block.cells(column, kept))] for column in shown]
            write(zip(*cells, *_answers(fitted, rows, probabilities, mark), strict=True))
            n_rows += len(kept)
    console.remark("\n".join(table.remarks))
    for message in unseen.values():
        console.remark(f"{message}; such a level takes the heaviest branch.")
    if n_rows < table.n_rows:
        console.remark(f"Rows left out for a missing value: {table.n_rows - n_rows:,}.")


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


def _answers(model: Model, rows: Dataset, probabilities: bool, mark: str) -> list[list[str]]:
    def text(value: object) -> str:
        return str(value).replace(".", mark) if isinstance(value, float) else str(value)

    X = widened(rows.X, model.schema)
    columns = [model.predict(X)]
    if probabilities and isinstance(model, ClassificationTree):
        columns[:0] = model.predict_proba(X).T
    return [[*map(text, column.tolist())] for column in columns]


def _unseen(rows: Dataset, schema: Schema) -> dict[str, str]:
    """For each column, its first cell with a level that the model does not know."""
    found = {}
    for feature, column in zip(schema.features, rows.X.columns, strict=True):
        if isinstance(column, Levels):
            for row in np.flatnonzero(column.codes >= len(feature.levels))[:1]:
                line, level = int(rows.lines[row]), str(column.levels[column.codes[row]])
                place = cell_message(line, feature.name, level, "is new to the model")
                found[feature.name] = f"{rows.file}: {place}"
    return found


def _unused(name: str, taken: Sequence[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _write(stream: BinaryIO, delimiter: str, verbatim: bool, rows: Iterable[Sequence[str]]) -> None:
    text = io.StringIO()
    safe = rows if verbatim else (map(as_text, row) for row in rows)
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(safe)
    stream.write(text.getvalue().encode())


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
