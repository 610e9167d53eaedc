"""The command line of `python -m derivations.bounds`."""

from dataclasses import replace
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from derivations.bounds import TOPICS
from derivations.command import verify
from derivations.proof import book
from reference.data.extras import needs
from reference.data.options import choice
from reference.terminal import console

_HELP = """Prove the error bounds of the library's float filters, with z3 and Gappa.

The status is 0 if every claim holds, 1 if one fails, and 2 for bad usage.
"""

_TOPIC = typer.Argument(metavar="TOPIC", help=f"By default, all of: {', '.join(TOPICS)}.")
_HYPOTHESES = typer.Option("--hypotheses", help="Print all that z3 and Gappa were given, too.")


def main(arguments: list[str] | None = None) -> NoReturn:
    app = console.application()

    @app.command(help=_HELP)
    def bounds(
        topics: Annotated[list[str] | None, _TOPIC] = None,
        json: Annotated[bool, typer.Option("--json", help="Print the claims as JSON.")] = False,
        hypotheses: Annotated[bool, _HYPOTHESES] = False,
    ) -> None:
        names = dict.fromkeys(choice("TOPIC", name, TOPICS) for name in topics or TOPICS)
        with needs("bounds"):
            import_module("z3")
        pages = [book.load(f"bounds.{name}") for name in names]
        verdicts = verify.decide_all(pages, (), kinds=None, fail_fast=False, jobs=1)
        if not (hypotheses or json):
            verdicts = [replace(verdict, notes=verdict.notes[:1]) for verdict in verdicts]
            console.show("These proofs rest on hypotheses. Add --hypotheses to print every one.\n")
        verify.conclude(pages, verdicts, json, full=True, own_table=False)

    console.run(app, arguments)
