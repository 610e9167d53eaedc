"""The `exactfit` command."""

import os
import signal

INTERRUPTED = 130
"""What a shell reports for Ctrl-C: 128 and the signal's number."""


def main() -> None:
    """Run the command that the arguments name."""
    # While the libraries load there is nothing to clean up, and some of them would turn a
    # KeyboardInterrupt into an ImportError.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from reference.cli import console
    from reference.cli.commands import app

    signal.signal(signal.SIGINT, usual)
    console.run(app)
