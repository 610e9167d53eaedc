"""The `exactfit` command."""

import gc
import sys

from reference.data.interrupts import stopping_at_once


def main() -> None:
    """Run the command that the arguments name."""
    with stopping_at_once():  # Some libraries, as they load, turn Ctrl-C into an ImportError.
        gc.disable()  # Modules are never garbage, so the collector need never look at them.
        from reference.cli import commands
        from reference.terminal import console

        app = commands.application(*sys.argv[1:2])
        gc.freeze()
        gc.enable()
        console.run(app)
