"""The command line of `python -m derivations`, and of each page that is run alone."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from derivations import TOPICS
from reference.data.files import Reading
from reference.data.options import choice, whole
from reference.data.writing import write_atomically
from reference.terminal import console
from reference.terminal.options import check_outputs
from reference.terminal.reading import described, reads_table

if TYPE_CHECKING:
    from derivations.proof import Page

_HELP = """Derive the mathematics with SymPy, and check the library against it.

By default this prints the main results, what was proved of the algorithms, and the verdict. Name
topics, or give --full, to read whole pages. The status is 0 if every claim holds, 1 if one fails,
and 2 for bad usage or input.

\b
Examples:
  python -m derivations gini
  python -m derivations --data cars.csv --target mpg
  python -m derivations.compare --help    (checks a formula of your own)
"""

_TOPIC = typer.Argument(metavar="TOPIC", help=f"By default, all of: {', '.join(TOPICS)}.")

_KINDS = ("theorems", "ties", "algorithms", "checks")

_MOST_JOBS = 8
"""The default stops here, because the slowest claims then set the time."""


def main(alone: "Page | None" = None, arguments: list[str] | None = None) -> NoReturn:
    """Run the command line, starting with the page `alone` if there is one."""
    app = console.application()

    @app.command(help=_HELP)
    @reads_table
    def derivations(
        topics: Annotated[list[str] | None, _TOPIC] = None,
        full: Annotated[bool, typer.Option("--full", help="Print every page in full.")] = False,
        only: Annotated[
            str | None, described("|".join(_KINDS), "Test only the claims of this kind.")
        ] = None,
        longer: Annotated[
            bool, typer.Option("--longer", help="Prove the algorithms at larger sizes.")
        ] = False,
        fail_fast: Annotated[
            bool, typer.Option("--fail-fast", help="Stop at the first claim that fails.")
        ] = False,
        jobs: Annotated[
            int | None, described("N", "Processes to use on Linux. By default, one for each core.")
        ] = None,
        data: Annotated[
            Path | None, described("FILE", "Run the data checks on this table.")
        ] = None,
        target: Annotated[str | None, described("COLUMN", "The column to predict.")] = None,
        task: Annotated[
            str | None,
            described("classification|regression", "By default, a text target means classes."),
        ] = None,
        json: Annotated[bool, typer.Option("--json", help="Print the claims as JSON.")] = False,
        markdown: Annotated[
            Path | None, described("FILE", "If every claim holds, write the pages to this file.")
        ] = None,
        *,
        reading: Reading,
    ) -> None:
        names = [choice("TOPIC", name.lower().replace("-", "_"), TOPICS) for name in topics or ()]
        kinds = None if only is None else choice("--only", only, _KINDS)
        if kinds and markdown:
            raise typer.BadParameter("--markdown needs every claim, and so does not go with --only")
        jobs = (
            min(os.cpu_count() or 1, _MOST_JOBS) if jobs is None else whole("--jobs", jobs, 1, 256)
        )
        check_outputs({"--markdown": markdown}, [data])
        from derivations.command import verify  # only now, so that --help need not load SymPy
        from derivations.proof import document

        table = verify.users_table(data, target, task, reading)
        pages, datasets = verify.prepare(alone, names, table)
        verdicts = verify.decide_all(pages, datasets, kinds, fail_fast, jobs, longer=longer)
        verify.conclude(pages, verdicts, json, full or bool(alone or names), table is not None)
        if markdown is not None:
            write_atomically(markdown, document.markdown(pages))

    console.run(app, arguments)
