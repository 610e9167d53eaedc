"""`python -m derivations.compare`: check a formula of your own from the command line."""

import runpy
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from derivations.compare.comparison import compare
from derivations.compare.results import RESULTS, DerivedResult
from derivations.compare.tensors import Tensor
from reference.errors import InputError
from reference.terminal import console
from reference.terminal.reading import described

_HELP = """Compare a formula of your own with a derived result. With no arguments, list the results.

The status is 0 if the two are proved equal, for all sizes or at the sizes listed; 1 if they differ;
2 for bad usage or a formula that is refused; and 3 if neither a proof nor a counterexample was
found.

\b
Examples:
  python -m derivations.compare gini "1 - sum(p**2)"
  python -m derivations.compare best_split --function mine.py:best_split
"""

_STATUS = {"equal": 0, "bounded": 0, "different": 1, "undecided": 3}


def main(arguments: list[str] | None = None) -> NoReturn:
    app = console.application()
    # An expression may begin with a minus sign, and so must not be taken for short options.
    settings = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
    app.command(help=_HELP, context_settings=settings)(_command)
    arguments = sys.argv[1:] if arguments is None else arguments
    console.run(app, ["--help"] if arguments == ["-h"] else arguments)


def _command(
    result: Annotated[str | None, typer.Argument(help="The name of a derived result.")] = None,
    expression: Annotated[
        str | None, typer.Argument(help="Arithmetic on the result's arguments, in quotes.")
    ] = None,
    function: Annotated[
        str | None, described("FILE.py:NAME", "Run this Python file, and compare its function.")
    ] = None,
) -> None:
    if result is None and function is None:
        console.show("\n".join(line for item in RESULTS.items() for line in _listed(*item)))
        return
    if result is None or (expression is None) == (function is None):
        raise InputError("name a result, and give either an expression or --function FILE.py:NAME")
    comparison = compare(result, expression if expression is not None else _load(function or ""))
    console.show(str(comparison))
    raise typer.Exit(_STATUS[comparison.outcome])


def _listed(name: str, result: DerivedResult) -> Iterator[str]:
    def kind(argument: Tensor) -> str:
        shape = "×".join(map(str, argument.lengths))
        sign = " ≥ 0" if result.classes else " > 0"
        return f"[{shape}]" * bool(shape) + sign * bool(argument.expr.is_positive)

    yield f"{name}({', '.join(key + kind(each) for key, each in result.tensors.items())})"
    yield f"    {result.meaning}"


def _load(place: str) -> Callable[..., object]:
    file, _, name = place.rpartition(":")
    if not file or not name.isidentifier():
        raise InputError(f"--function takes FILE.py:NAME, not {place!r}")
    sys.path.insert(0, str(Path(file).resolve().parent))  # as when the file is run as a script
    try:
        found = runpy.run_path(file).get(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"running {file} raised {type(error).__name__}: {error}") from None
    if not callable(found):
        raise InputError(f"{file} defines no function {name!r}")
    function: Callable[..., object] = found
    return function


if __name__ == "__main__":
    main()
