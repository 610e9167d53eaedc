"""The commands of `exactfit`, and its own options."""

from typing import Annotated

import typer

from reference.cli import console, oracle
from reference.cli.linear import linear
from reference.cli.predict import predict
from reference.cli.reading import Command
from reference.cli.tree import tree

app = console.application()


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        console.show(f"exactfit {version('exactfit')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


@app.callback()
def exactfit(version: Annotated[bool, _VERSION] = False) -> None:
    """Exact linear regression and CART, and an oracle for other implementations.

    \b
    Example:
      exactfit tree flowers.csv --target species --save model.json
      exactfit predict model.json new-flowers.csv
    """


COMMANDS: tuple[Command, ...] = (
    linear,
    tree,
    predict,
    oracle.check,
    oracle.cases,
    oracle.judge,
    oracle.audit,
)
for command in COMMANDS:
    app.command()(command)
