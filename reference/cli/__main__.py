"""`python -m reference.cli` is the `exactfit` command."""

from reference.cli import main

if __name__ == "__main__":
    main()
