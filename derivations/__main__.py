"""`python -m derivations`."""

from derivations.command import main

main()
