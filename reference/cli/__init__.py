"""The `exactfit` command."""

from reference.cli import console, oracle
from reference.cli.linear import linear
from reference.cli.predict import predict
from reference.cli.reading import Command
from reference.cli.tree import tree

app = console.application()


@app.callback()
def exactfit() -> None:
    """Exact linear regression and CART, and an oracle for other implementations.

    \b
    Example:
      exactfit tree flowers.csv --target species --save model.json
      exactfit predict model.json new-flowers.csv
    """


def main() -> None:
    """Run the command that the arguments name."""
    console.run(app)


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
