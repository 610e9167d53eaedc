"""`exactfit table`."""

from pathlib import Path
from typing import Annotated

import typer

from reference.cli.linear_report import linear_fit
from reference.errors import InputError
from reference.linear import RegressionTable, regression_table
from reference.linear.statistics.tables import MAX_SHOWN_DIGITS
from reference.terminal import console
from reference.terminal.reading import Words, described, one_of, switch

_WRITERS = {
    "text": repr,
    "markdown": RegressionTable.to_markdown,
    "latex": RegressionTable.to_latex,
    "html": RegressionTable.to_html,
}


def table(
    files: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="Saved linear fits.")],
    format: Annotated[
        str, one_of([*_WRITERS], "text, markdown, latex or html.  [default: text]", "KIND")
    ] = "text",
    name: Annotated[
        Words, described("TEXT", "A column's heading. Give one for each model, in order.")
    ] = None,
    digits: Annotated[
        int, typer.Option(metavar="N", min=1, max=MAX_SHOWN_DIGITS, help="Significant digits.")
    ] = 4,
    stars: Annotated[bool, switch("--stars", "Mark p-values below 0.1, 0.05 and 0.01.")] = False,
    max_levels: Annotated[
        int, typer.Option(metavar="N", min=0, help="Fold a column of more levels into one row.")
    ] = 10,
) -> None:
    """Set saved linear fits side by side, as journals do.

    \b
    Example:
      exactfit table small.json large.json --format latex > table.tex
    """
    if name and not len(name) == len({*name}) == len(files):
        raise InputError("give --name once for each model, with a different text each time")
    fits = [linear_fit(path, "a regression table needs linear fits") for path in files]
    named = dict(zip(name, fits, strict=True)) if name else fits
    found = regression_table(named, digits=digits, stars=stars, max_levels=max_levels)
    console.show(_WRITERS[format](found))
