"""Arguments that the fitting commands share."""

from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated

import typer

from reference.cli.reading import described
from reference.data.files import Dataset
from reference.data.files.options import quoted
from reference.data.options import amount
from reference.errors import InputError
from reference.exact.rational import fraction

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV, TSV or .xlsx; - is standard input.")
]
Target = Annotated[str, described("COLUMN", "The column to predict.")]
Weights = Annotated[str | None, described("COLUMN", "The column of the rows' weights.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Save = Annotated[Path | None, described("MODEL", "Write a model file for exactfit predict.")]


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


def complete(data: Dataset, drop_missing: bool, features: bool = True) -> Dataset:
    """The rows with no missing value, if the user lets the others go."""
    try:
        return data.complete(drop=drop_missing, features=features)
    except InputError as error:
        raise InputError(f"{error}; --drop-missing leaves out such rows") from None
