"""What the `exactfit` command and the derivations' commands share: output, options and errors."""
