"""`python -m derivations`, and each page run alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from derivations import TOPICS
from derivations.checks.datasets import TASKS, Dataset, built_in, from_file
from derivations.proof import book, document, report
from derivations.proof.claims import Claim, Verdict, decide
from derivations.proof.page import Page
from reference.cli import console
from reference.cli.reading import described, reads_table
from reference.data.files import Reading
from reference.data.files.writing import write_atomically
from reference.data.options import choice
from reference.errors import InputError

_HELP = f"""Derive the mathematics with SymPy, and check the library against it.

With no TOPIC, all are run: {", ".join(TOPICS)}. The status is 0 if every claim holds, 1 if one
fails, and 2 for bad usage or input.

\b
Example:
  python -m derivations least_squares variance --data cars.csv --target mpg
"""


def main(alone: Page | None = None, arguments: list[str] | None = None) -> NoReturn:
    """Run the command line, for the page `alone` if there is one."""
    app = console.application()

    @app.command(help=_HELP)
    @reads_table
    def derivations(
        topics: Annotated[list[str] | None, typer.Argument(metavar="[TOPIC]...")] = None,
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
        names = [choice("TOPIC", _topic(name), TOPICS) for name in topics or ()]
        datasets = _datasets(data, target, task, reading)
        pages = [alone] if alone else []
        pages += [
            book.load(name) for name in dict.fromkeys(names) if name not in {p.name for p in pages}
        ]
        pages = pages or book.whole_book()
        verdicts = run(pages, datasets, quiet=json)
        if json:
            console.show_json(report.as_json(verdicts))
        else:
            console.show(report.summary(verdicts))
        if any(verdict.outcome == "fails" for verdict in verdicts):
            raise typer.Exit(1)
        if markdown is not None:
            write_atomically(markdown, document.markdown(pages))

    console.run(app, arguments)


def run(pages: Sequence[Page], datasets: Sequence[Dataset], quiet: bool) -> list[Verdict]:
    """Decide every claim, and unless `quiet` print each page as it goes."""
    show = (lambda text: None) if quiet else console.show
    verdicts = []
    for page in pages:
        show(report.heading(page))
        for entry in page.entries:
            if isinstance(entry, Claim):
                verdicts.append(decide(entry, datasets))
            show(report.lines(verdicts[-1] if isinstance(entry, Claim) else entry))
    return verdicts


def _topic(name: str) -> str:
    return name.lower().replace("-", "_")


def _datasets(
    path: Path | None, target: str | None, task: str | None, reading: Reading
) -> Sequence[Dataset]:
    if path is None:
        if target is not None or task is not None or any(vars(reading).values()):
            raise InputError("--target, --task and the reading options need --data FILE")
        return built_in()
    if target is None:
        raise InputError("--data needs --target COLUMN")
    chosen = None if task is None else choice("--task", task, TASKS)
    data, remarks = from_file(path, target, chosen, reading)
    for remark in remarks:
        console.remark(remark)
    return [data]
