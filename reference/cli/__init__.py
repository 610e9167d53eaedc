"""The `exactfit` command."""

import gc
import os
import signal
import sys

from reference.terminal import INTERRUPTED


def main() -> None:
    """Run the command that the arguments name."""
    # While the libraries load there is nothing to clean up, and some of them would turn a
    # KeyboardInterrupt into an ImportError.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    gc.disable()  # Modules are never garbage, so the collector need not look at them, now or later.
    from reference.cli import commands
    from reference.terminal import console

    app = commands.application(*sys.argv[1:2])
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGINT, usual)
    console.run(app)
