"""`python -m derivations.bounds`."""

from derivations.bounds.command import main

main()
