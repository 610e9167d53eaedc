"""How numbers and records stand in a model file.

A number that may be long is a string, since many JSON tools would round it to a float.
"""

from typing import Annotated, TypeAlias

import msgspec
from flint import fmpq, fmpz

from reference.errors import InputError

MAX_NUMBER = 500_000
"""Characters. The library's own limits keep the longest sum to well under half of this."""

SHORT = 600
"""Digits that Python's own conversion always takes. It is quicker than FLINT's for so few."""

Integer: TypeAlias = Annotated[str, msgspec.Meta(pattern=r"\A-?[0-9]+\Z", max_length=MAX_NUMBER)]
Positive: TypeAlias = Annotated[
    str, msgspec.Meta(pattern=r"\A[1-9][0-9]*\Z", max_length=MAX_NUMBER)
]
Ratio: TypeAlias = Annotated[
    str, msgspec.Meta(pattern=r"\A-?[0-9]+(/[1-9][0-9]*)?\Z", max_length=MAX_NUMBER)
]
Count: TypeAlias = Annotated[int, msgspec.Meta(ge=0, le=2**53)]


class Record(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, gc=False):
    """A JSON object of the format."""


def require(holds: object, otherwise: str) -> None:
    """Refuse what no fit could have saved."""
    if not holds:
        raise InputError(otherwise)


def integer_text(value: int) -> str:
    return str(fmpz(value))  # Python's own conversion is slow, and stops at 4,300 digits.


def integer(text: str) -> int:
    return int(text) if len(text) < SHORT else int(fmpz(text))


def ratio(text: str) -> fmpq:
    return fmpq(*map(fmpz, text.split("/")))
