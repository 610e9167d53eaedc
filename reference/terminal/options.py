"""Arguments that `linear`, `tree` and `predict` share, and the checks on them."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from hashlib import file_digest
from pathlib import Path
from typing import Annotated

import typer

from reference import plot
from reference.data.files.options import quoted
from reference.data.options import amount
from reference.errors import InputError
from reference.exact.rational import fraction
from reference.terminal.reading import described

File = Annotated[
    Path,
    typer.Argument(metavar="FILE", help="A table as text, .xlsx or Parquet; - is standard input."),
]
Target = Annotated[str, described("COLUMN", "The column to predict.")]
Weights = Annotated[str | None, described("COLUMN", "The column that holds each row's weight.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Save = Annotated[Path | None, described("MODEL", "Write a model file for exactfit predict.")]

_WRITES = {"--output": ".csv", "--save": ".json", "--dot": ".dot", "--influence": ".csv"}
_DRAWS = "--plot", "--plot-pruning", "--diagnostics"
_FORMATS = frozenset(
    {".csv", ".tsv", ".json", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather"}
    | {".png", ".jpg", ".jpeg", ".svg", ".pdf", ".gz", ".zip"}
)
"""Endings from which another program would expect a certain format."""


def exact_number(option: str, text: str) -> Fraction:
    """A decimal or a ratio that is not negative.

    >>> exact_number("--priors", "0.1"), exact_number("--priors", "1/3")
    (Fraction(1, 10), Fraction(1, 3))
    """
    above, slash, below = text.partition("/")
    try:
        return fraction(
            amount(option, Decimal(above)) / amount(option, Decimal(below if slash else 1))
        )
    except ArithmeticError:
        raise InputError(
            f"{option} takes a number such as 0.5 or 1/3, not {quoted(text)}"
        ) from None


def given(**options: object) -> list[str]:
    """Those of some options that the user has set, spelled as on the command line."""
    return [f"--{name}".replace("_", "-") for name, value in options.items() if value is not None]


def check_outputs(
    outputs: Mapping[str, Path | None],
    inputs: Iterable[Path | None],
) -> None:
    """Refuse, before the work and not after it, a path that is unusable or would lose a file."""
    paths = {option: path for option, path in outputs.items() if path}
    taken = {_identity(path): "an input" for path in inputs if path}
    if _identity(Path("-")) in taken and (
        existing := [path for path in paths.values() if path.is_file()]
    ):
        taken |= {_identity(path): "the file on standard input" for path in _piped_in(existing)}
    for option, path in paths.items():
        if path.is_dir() or str(path) == "-":
            raise InputError(f"{option} needs the name of a file, not {path}")
        if not path.parent.is_dir():
            raise InputError(f"{option} {path}: there is no folder {path.parent}")
        if (other := taken.setdefault(_identity(path), option)) != option:
            raise InputError(f"{option} {path} would replace {other}")
    for option, path in paths.items():
        if (own := _WRITES.get(option)) and path.suffix.lower() in _FORMATS - {own}:
            raise InputError(
                f"{option} writes {own[1:].upper()}, not {path.suffix}; "
                f"name the file {path.with_suffix(own)}"
            )
        if option in _DRAWS:
            plot.require_format(path)


def _piped_in(files: Iterable[Path]) -> Iterator[Path]:
    """The files whose bytes are those on standard input, since a pipe does not name its source."""
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (it stands in for standard input from now on)
    shutil.copyfileobj(sys.stdin.buffer, copy)
    sys.stdin, size = io.TextIOWrapper(copy), copy.tell()
    for path in (path for path in files if path.stat().st_size == size):
        copy.seek(0)
        with path.open("rb") as stream:
            if file_digest(stream, "sha256").digest() == file_digest(copy, "sha256").digest():
                yield path
    copy.seek(0)


def _identity(path: Path) -> object:
    """The same for every name of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else os.path.realpath(path)
