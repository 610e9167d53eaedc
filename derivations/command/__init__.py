"""The command line of `python -m derivations`, and of each page that is run alone."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from derivations import TOPICS
from reference.cli import console
from reference.cli.options import check_outputs
from reference.cli.reading import described, reads_table
from reference.data.files import Reading
from reference.data.options import choice

if TYPE_CHECKING:
    from derivations.proof import Page

_HELP = """Derive the mathematics with SymPy, and check the library against it.

The status is 0 if every claim holds, 1 if one fails, and 2 for bad usage or input.

\b
Example:
  python -m derivations least_squares variance --data cars.csv --target mpg
"""

_TOPIC = typer.Argument(metavar="TOPIC", help=f"By default, all of: {', '.join(TOPICS)}.")


def main(alone: "Page | None" = None, arguments: list[str] | None = None) -> NoReturn:
    """Run the command line, starting with the page `alone` if there is one."""
    app = console.application()

    @app.command(help=_HELP)
    @reads_table
    def derivations(
        topics: Annotated[list[str] | None, _TOPIC] = None,
        data: Annotated[Path | None, described("FILE", "Run the data checks on it.")] = None,
        target: Annotated[str | None, described("COLUMN", "The column to predict.")] = None,
        task: Annotated[
            str | None, described("classification|regression", "By default text means classes.")
        ] = None,
        json: Annotated[bool, typer.Option("--json", help="Print the claims as JSON.")] = False,
        markdown: Annotated[
            Path | None, described("FILE", "If all holds, write the pages there with LaTeX.")
        ] = None,
        *,
        reading: Reading,
    ) -> None:
        names = [choice("TOPIC", name.lower().replace("-", "_"), TOPICS) for name in topics or ()]
        check_outputs({"--markdown": markdown}, [data])
        from derivations.proof import book  # only now, so that --help need not load SymPy

        datasets = book.tables(data, target, task, reading)
        pages = {alone.name: alone} if alone else {}
        pages |= {name: book.load(name) for name in names if name not in pages}
        if not book.run([*pages.values()] or book.whole_book(), datasets, json, markdown):
            raise typer.Exit(1)

    console.run(app, arguments)
