"""What the user may say about a file, and how cells are compared and shown in messages."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Mark: TypeAlias = Literal["point", "comma"]

MISSING_WORDS = frozenset({"", "NA", "NaN", "nan", "#N/A"})
"""What R, pandas, NumPy and spreadsheets write for a value that they do not have."""

SEPARATOR = "\r"
"""Joins a row's cells. No cell holds it, because every kind of line end has become a line feed."""

UNCALCULATED = "#UNCALCULATED"
"""The cell that stands for a workbook's formula with no saved value."""

_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
_QUOTED_LENGTH = 60
_LISTED = 50
"""A message shows this much of a cell, and this many items of a list."""


@dataclass(frozen=True)
class Reading:
    """How to read a file. Each field is the command-line option of the same name.

    Parameters
    ----------
    encoding : str, optional
        The text encoding, which may be any that Python knows.
    delimiter : str, optional
        The character between cells, "tab", or "space" for any run of spaces and tabs.
    decimal : {"point", "comma"}, optional
        The decimal mark. The other one groups digits.
    sheet : str, optional
        The sheet of a workbook.
    skip : sequence of str
        Lines to leave out, as "7" or "1-3", and kinds of row: "totals", "headers" or "ragged".
    names : sequence of str
        The columns' names, for a file that has no header.
    missing : sequence of str
        Further words that mean a missing value.
    not_missing : sequence of str
        Words that are ordinary levels, even if they are NA or ?.
    pad_rows : bool, default False
        Fill short rows with missing values.
    keep_totals : bool, default False
        Keep rows that look like totals.
    columns : sequence of str
        Use only these columns as features, in this order.
    exclude : sequence of str
        Leave these columns out.
    nominal : sequence of str
        Read these columns as unordered levels.
    ordinal : mapping of str to sequence of str
        For each of these columns, its levels in order.
    ignore_unit : sequence of str
        Columns whose percent or currency sign need not be the one that a model was fitted to.
    no_header : bool, default False
        Read the first row as data, and name the columns V1, V2, ...
    numeric : sequence of str
        Read these columns as numbers, even if they only count the rows.
    """

    encoding: str | None = None
    delimiter: str | None = None
    decimal: Mark | None = None
    sheet: str | None = None
    skip: Sequence[str] = ()
    names: Sequence[str] = ()
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    pad_rows: bool = False
    keep_totals: bool = False
    columns: Sequence[str] = ()
    exclude: Sequence[str] = ()
    nominal: Sequence[str] = ()
    ordinal: Mapping[str, Sequence[str]] = field(default_factory=dict)
    ignore_unit: Sequence[str] = ()
    no_header: bool = False
    numeric: Sequence[str] = ()

    def missing_words(self, usual: frozenset[str] = MISSING_WORDS) -> frozenset[str]:
        """The cells that mean a missing value.

        Parameters
        ----------
        usual : frozenset of str
            Those that mean it without any option. By default, NA and its like.

        Returns
        -------
        frozenset of str
            The usual ones, as `missing` and `not_missing` amend them.
        """
        words = usual.union(map(tidy, self.missing)).difference(map(tidy, self.not_missing))
        return words | {f"'{word}'" for word in words} | {""}


def tidy(text: str) -> str:
    """Text without the differences that nobody sees: spaces around it, and how accents are kept."""
    return unicodedata.normalize("NFC", text.strip())


def unquoted(text: str) -> str:
    """Tidy text, without a pair of quotes of either kind around it."""
    return tidy(text[1:-1]) if _QUOTED.fullmatch(text := tidy(text)) else text


def boolean(text: str) -> bool | None:
    """What True or False means, in any letter case."""
    return {"true": True, "false": False}.get(unquoted(text).lower())


def quoted(text: str) -> str:
    """A cell or a name, as a message shows it."""
    return repr(text if len(text) <= _QUOTED_LENGTH else text[:_QUOTED_LENGTH] + "...")


def listing(items: Sequence[str]) -> str:
    """Items, as a message lists them."""
    more = f" and {len(items) - _LISTED:,} more" if len(items) > _LISTED else ""
    return ", ".join(items[:_LISTED]) + more


def cell_message(line: int, name: str, cell: str, problem: str) -> str:
    """What is wrong with a cell, and where it stands."""
    return f"line {line}, column {quoted(name)}: {quoted(cell.strip())} {problem}"
