"""What the `exactfit` command and the derivations' commands share: output, options and errors."""

INTERRUPTED = 130
"""What a shell reports for Ctrl-C: 128 and the signal's number."""
