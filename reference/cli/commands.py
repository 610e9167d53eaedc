"""The commands of `exactfit`, and its own options."""

from importlib import import_module
from typing import Annotated

import typer

from reference.terminal import console

_MODULES = {
    "linear": "linear",
    "tree": "tree",
    "predict": "predict",
    "table": "table",
    "check": "oracle",
    "cases": "oracle",
    "judge": "oracle",
    "audit": "oracle",
}
"""Each command is the function of its name in this module of `reference.cli`."""


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        console.show(f"exactfit {version('exactfit')}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_show_version, help="Show the version and exit.")


def exactfit(version: Annotated[bool, _VERSION] = False) -> None:
    """Exact linear regression and CART, and an oracle for other implementations.

    \b
    Example:
      exactfit tree flowers.csv --target species --save model.json
      exactfit predict model.json new-flowers.csv
    """


def application(word: str = "") -> typer.Typer:
    """All the commands or, if the word names one, just that, which is quicker to load."""
    app = console.application()
    app.callback()(exactfit)
    for name in [word] if word in _MODULES else _MODULES:
        command = getattr(import_module(f"reference.cli.{_MODULES[name]}"), name)
        app.command()(console.progress("Working")(command))  # so that no wait is silent
    return app
