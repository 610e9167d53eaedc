"""How people write numbers: decimal marks, grouped digits, currency and percent signs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from reference.data.cells import MAX_DIGITS
from reference.data.files.decimals import CellBlock, Decimals, scan
from reference.data.files.options import SEPARATOR, Mark, boolean

_CURRENCY = r"[A-Z]{0,2}[$¢-¥₠-₿]"
_SPACED = " '’\u00a0\u2009\u202f"
"""Characters that group digits and are never a decimal mark."""

_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{_CURRENCY})\s?(?P<inner>-?))?"
    rf"(?P<body>[0-9.,](?:[0-9.,]|[{_SPACED}](?=[0-9]))*+)(?P<exponent>[eE][-+]?[0-9]+)?"
    rf"\s?(?P<after>{_CURRENCY}|%)?"
)
_WITH_POINT = re.compile(
    rf"(?:[0-9]+|[1-9][0-9]{{0,2}}([,{_SPACED}])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})"  # 12,34,567, as in India
    r"(?:\.[0-9]*)?|\.[0-9]+"
)
_TO_ASCII = str.maketrans("−－＋．％０１２３４５６７８９", "--+.%0123456789")
_SWAPPED = str.maketrans(".,", ",.")
_UNGROUPED = str.maketrans("", "", "," + _SPACED)
GROUPS_WITH: dict[Mark, str] = {"point": ",", "comma": "."}
_CHARACTER: dict[Mark | None, int] = {"point": ord("."), "comma": ord(","), None: 0}


class BadCell(Exception):
    """A cell's row, its problem and any choices. Whoever catches this knows the line and column."""


def _written(cell: str) -> re.Match[str] | None:
    text = cell[1:-1] if cell[:1] == cell[-1:] == "'" else cell
    return _WRITTEN.fullmatch(text if text.isascii() else text.translate(_TO_ASCII))


@lru_cache(maxsize=4_096)  # The survey asks several questions about each of its first cells.
def readings(cell: str) -> Mapping[Mark, str]:
    """The plain decimal that a cell means, under each decimal mark with which it is a number.

    >>> readings("1,234"), readings("1.234,5 €"), readings("12%")
    ({'point': '1234', 'comma': '1.234'}, {'comma': '1234.5'}, {'point': '12', 'comma': '12'})
    """
    found = _written(cell)
    if not found or (found["sign"] and found["inner"]) or (found["before"] and found["after"]):
        return {}
    body: dict[Mark, str] = {"point": found["body"], "comma": found["body"].translate(_SWAPPED)}
    sign, exponent = found["sign"] or found["inner"] or "", found["exponent"] or ""
    return {
        mark: sign + text.translate(_UNGROUPED) + exponent
        for mark, text in body.items()
        if _WITH_POINT.fullmatch(text)
    }


def unit(cell: str) -> str:
    """The currency or percent sign of a number, or nothing."""
    found = _written(cell)
    return (found["before"] or found["after"] or "") if found else ""


def evident_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of the first cell that is a number with only one of them."""
    marked = (readings(cell) for cell in cells if "." in cell or "," in cell)
    return next((next(iter(found)) for found in marked if len(found) == 1), None)


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    mark: Mark | None
    grouped: bool
    unit: str
    missing_words: frozenset[str]
    booleans: bool
    """Whether it holds True and False, which count as 1 and 0."""

    @property
    def description(self) -> tuple[str, str]:
        kind = "numbers" + " with decimal commas" * (self.mark == "comma")
        return kind, "percent, divided by 100" if self.unit == "%" else self.unit

    def read(self, block: CellBlock, column: int) -> Decimals:
        """The cells' exact values. Those that are not plain are rewritten, and scanned again."""
        missing, negative, digits, powers, marks = block.decimals(column)
        missing |= ((marks != 0) & (marks != _CHARACTER[self.mark])) | bool(self.unit)
        if len(rows := np.flatnonzero(missing)):
            cells = [*map(str.strip, block.cells(column, rows))]
            missing[rows], powers[rows] = [*map(self.missing_words.__contains__, cells)], 0
        if len(rows := rows[~missing[rows]]):
            cells = [cell for cell in cells if cell not in self.missing_words]
            plain: dict[str, str] = {}
            for row, cell in zip(rows.tolist(), cells, strict=True):
                plain[cell] = plain.get(cell) or self._plain(cell, row) + SEPARATOR
            found = scan("".join(map(plain.__getitem__, cells)).encode(), long=True)
            for row in rows[found.missing].tolist():
                raise BadCell(row, f"is past the limit of {MAX_DIGITS:,} digits for a number")
            digits = digits.astype(found.digits.dtype)
            negative[rows], digits[rows], powers[rows] = found.negative, found.digits, found.powers
        for number in self._missing_numbers:
            exact = Decimals(missing, negative, digits, powers, marks).exact()
            scaled = number * exact.denominator
            missing |= (exact.numerators == scaled.numerator) & (scaled.denominator == 1)
        negative[missing], digits[missing] = False, 0
        return Decimals(missing, negative, digits, powers - 2 * (self.unit == "%"), marks)

    @cached_property
    def _missing_numbers(self) -> list[Fraction]:
        """Numbers such as -999 that mean a missing value, also where they are written -999.0."""
        found = filter(None, map(readings, self.missing_words))
        texts = {plain.get(self.mark or "point") or next(iter(plain.values())) for plain in found}
        return [Fraction(t) for t in texts if not scan(f"{t}{SEPARATOR}".encode(), True).missing]

    def _plain(self, cell: str, row: int) -> str:
        if self.booleans and (truth := boolean(cell)) is not None:
            return str(int(truth))
        if not (found := readings(cell)):
            raise BadCell(row, "is not a number")
        if unit(cell) != self.unit:
            usual = f"have the sign {self.unit}" if self.unit else "have no such sign"
            raise BadCell(row, f"is not in the unit of the numbers above it, which {usual}")
        if len({*found.values()}) > 1 and (
            self.mark is None or (GROUPS_WITH[self.mark] in cell and not self.grouped)
        ):
            marks = ["point", "comma"] if self.mark == "point" else ["comma", "point"]
            problem = f"can be read two ways: as {found['point']} with a decimal point, "
            problem += f"or as {found['comma']} with a decimal comma"
            raise BadCell(row, problem, *({"decimal": mark} for mark in marks))
        if self.mark is not None and self.mark not in found:
            problem = f"is not a number with a decimal {self.mark}, as this column is read"
            raise BadCell(row, problem, {"decimal": next(iter(found))})
        return found[self.mark or next(iter(found))]
