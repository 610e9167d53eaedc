"""How people write numbers: decimal marks, grouped digits, currency and percent signs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

import numpy as np

from reference.data.cells import MAX_DIGITS
from reference.data.files.block import Block
from reference.data.files.decimals import Decimals, parts
from reference.data.files.options import Mark, option, tidy

_CURRENCY = r"[A-Z]{0,2}[$¢-¥₠-₿]"
_SPACED = " '’\u00a0\u2009\u202f"
"""Characters that group digits and are never a decimal mark."""

_WRITTEN = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<before>{_CURRENCY})\s?(?P<inner>-?))?"
    rf"(?P<digits>[0-9.,](?:[0-9.,]|[{_SPACED}](?=[0-9]))*+)(?P<exponent>[eE][-+]?[0-9]+)?"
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
_GROUPS_WITH: dict[Mark, str] = {"point": ",", "comma": "."}
_CHARACTER: dict[Mark | None, int] = {"point": ord("."), "comma": ord(","), None: 0}


class BadCell(Exception):
    """A cell that cannot be read. Whoever catches this knows its line and column."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@lru_cache(maxsize=4_096)  # The survey asks several questions about each of its first cells.
def readings(cell: str) -> Mapping[Mark, str]:
    """The plain decimal that a cell means, under each decimal mark with which it is a number.

    >>> readings("1,234"), readings("1.234,5 €"), readings("12%")
    ({'point': '1234', 'comma': '1.234'}, {'comma': '1234.5'}, {'point': '12', 'comma': '12'})
    """
    found = _WRITTEN.fullmatch(cell.translate(_TO_ASCII))
    if not found or (found["sign"] and found["inner"]) or (found["before"] and found["after"]):
        return {}
    digits: dict[Mark, str] = {
        "point": found["digits"],
        "comma": found["digits"].translate(_SWAPPED),
    }
    sign, exponent = found["sign"] or found["inner"] or "", found["exponent"] or ""
    return {
        mark: sign + text.translate(_UNGROUPED) + exponent
        for mark, text in digits.items()
        if _WITH_POINT.fullmatch(text)
    }


def unit(cell: str) -> str:
    """The currency or percent sign of a number, or nothing."""
    found = _WRITTEN.fullmatch(cell.translate(_TO_ASCII))
    return (found["before"] or found["after"] or "") if found else ""


def evident_mark(cells: Iterable[str]) -> Mark | None:
    """The decimal mark of the first cell that is a number with only one of them."""
    marked = (readings(cell) for cell in cells if "." in cell or "," in cell)
    return next((next(iter(found)) for found in marked if len(found) == 1), None)


def shows_groups(cells: Iterable[str], mark: Mark) -> bool:
    """Whether some cell, such as 1,234.5, leaves no doubt that the other mark groups digits."""
    return any(_GROUPS_WITH[mark] in cell and [*readings(cell)] == [mark] for cell in cells)


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    mark: Mark | None
    grouped: bool
    unit: str
    gaps: frozenset[str]

    def read(self, block: Block, column: int) -> Decimals:
        """The cells' exact values."""
        values = self._written(block, column)
        for gap in self._numeric_gaps:
            values = values.without(gap)
        return replace(values, powers=values.powers - 2) if self.unit == "%" else values

    def _written(self, block: Block, column: int) -> Decimals:
        """The plain cells are read all at once, and the others one by one."""
        plain, negative, digits, powers, marks = block.decimals(column)
        plain &= ((marks == 0) | (marks == _CHARACTER[self.mark])) & (not self.unit)
        rows = np.flatnonzero(~plain)
        missing = np.zeros(len(plain), dtype=bool)
        if not len(rows):
            return Decimals(negative, digits, powers, missing)
        cells = [*map(str.strip, block.cells(column, rows))]
        missing[rows] = [*map(self.gaps.__contains__, cells)]
        values = dict.fromkeys(self.gaps, (False, 0, 0))
        for row, cell in zip(rows.tolist(), cells, strict=True):
            if cell not in values:
                if (found := parts(self._plain(cell, row))) is None:
                    raise BadCell(row, f"is past the limit of {MAX_DIGITS:,} digits for a number")
                values[cell] = found
        negative[rows], others, powers[rows] = zip(*map(values.__getitem__, cells), strict=True)
        digits = digits.astype(object) if max(others) > np.iinfo(np.uint64).max else digits
        digits[rows] = others
        return Decimals(negative, digits, powers, missing)

    @cached_property
    def _numeric_gaps(self) -> list[Fraction]:
        """Numbers such as -999 that mean a missing value, also where they are written -999.0."""
        found = filter(None, map(readings, self.gaps))
        texts = (plain.get(self.mark or "point") or next(iter(plain.values())) for plain in found)
        return [Fraction(text) for text in texts if parts(text)]

    def _plain(self, cell: str, row: int) -> str:
        found = readings(cell)
        if not found:
            advice = f"if it means a missing value, pass {option('missing', tidy(cell))}"
            raise BadCell(row, f"is not a number; {advice}")
        if unit(cell) != self.unit:
            usual = f"have the sign {self.unit}" if self.unit else "have no such sign"
            raise BadCell(row, f"is not in the unit of the numbers above it, which {usual}")
        if len({*found.values()}) > 1 and (
            self.mark is None or (_GROUPS_WITH[self.mark] in cell and not self.grouped)
        ):
            raise BadCell(
                row,
                f"can be read two ways: as {found['point']} with --decimal point, "
                f"or as {found['comma']} with --decimal comma",
            )
        if self.mark is not None and self.mark not in found:
            raise BadCell(
                row,
                f"is not a number with a decimal {self.mark}, as this column is read; if the "
                f"whole file has the other mark, pass --decimal {next(iter(found))}",
            )
        return found[self.mark or next(iter(found))]
