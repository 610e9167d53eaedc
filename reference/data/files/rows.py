"""Which of the rows below the header are data."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import dropwhile, islice, repeat

import numpy as np

from reference.data.columns import Levels
from reference.data.files.block import Block
from reference.data.files.decimals import Decimals
from reference.data.files.layout import Layout
from reference.data.files.notation import readings
from reference.data.files.options import Reading, quoted, tidy
from reference.data.files.source import SEPARATOR, Row, Source, unskipped
from reference.errors import InputError

_TOTALS = (
    r"totals?|grand totals?|sub-?totals?|sum|summe|gesamt|gesamtsumme|gesamtergebnis"
    r"|total g[eé]n[eé]ral|totale|totaal|итого|всего|合計|合计|总计|합계"
)
"""Each alternative begins with a plain letter."""

_INITIALS = "".join(word[0] for word in _TOTALS.split("|"))
_TOTAL = re.compile(rf"\s*+({_TOTALS}) ?:? *+(?:{SEPARATOR}|$)", re.IGNORECASE)

_LEAST_TERMS = 3
"""With fewer, 0, 1, 2, 3 would end in a total."""

_AGREEMENT = 1e-12
"""A spreadsheet adds in floats and exports 15 digits. This raises a question, never an answer."""


def blocks(
    source: Source, reading: Reading, layout: Layout, sizes: Iterator[int]
) -> Iterator[Block]:
    """The data, in blocks of at most these sizes. Each row has one cell for each column."""
    width = len(layout.names)
    name = next(filter(None, layout.names), "")
    initial = rf"(?=[\s{_INITIALS}{re.escape(name[:1])}]|$)"  # this spares most rows the rest
    suspect = re.compile(rf"{initial}\s*+(?:{_TOTALS}|{re.escape(name)}|$)", re.IGNORECASE)
    rows = dropwhile(lambda row: row[0] <= layout.line, unskipped(source, reading))
    while batch := [*islice(rows, next(sizes))]:
        records = [record for _, record in batch]
        counts = {*map(str.count, records, repeat(SEPARATOR))}
        if counts != {width - 1} or any(map(suspect.match, records)):
            batch = [kept for row in batch if (kept := _checked(row, reading, layout))]
        if batch:
            yield Block.of(batch, width)


def refuse_nameless(block: Block, layout: Layout) -> None:
    """Values in a column with no name would otherwise be lost without a word."""
    for column in (c for c, name in enumerate(layout.names) if not name and c != layout.row_names):
        for line, cell in zip(block.lines, block.cells(column), strict=True):
            if cell.strip():
                raise InputError(
                    f"line {line} has {quoted(cell)} in column {column + 1}, which has no name; "
                    f"choose among the others with --columns, or {layout.renaming}"
                )


@dataclass
class RunningSums:
    """Notices a last row that is the sum of the others, though nothing labels it so.

    It keeps the sum so far of each column that has no negative number, and its count of terms.
    """

    sums: dict[int, tuple[float, int]] = field(default_factory=dict)
    signed: set[int] = field(default_factory=set)
    last: dict[int, float] = field(default_factory=dict)
    last_has_gap: bool = False

    def add(self, columns: Mapping[int, Decimals | Levels]) -> None:
        self.last, self.last_has_gap = {}, any(column.missing[-1] for column in columns.values())
        for index, column in columns.items():
            if isinstance(column, Levels) or index in self.signed:
                continue
            if column.negative.any():  # Such a sum can be met by chance.
                self.signed.add(index)
                continue
            total, terms = self.sums.get(index, (0.0, 0))
            with np.errstate(all="ignore"):
                values = np.minimum(column.digits, 1e300).astype(float) * 10.0**column.powers
                self.sums[index] = (
                    total + float(values.sum()),
                    terms + int(np.count_nonzero(values)),
                )
            if not column.missing[-1]:
                self.last[index] = float(values[-1])

    def end_in_totals(self) -> bool:
        """Whether most of the last row's numbers are sums: two, or one beside an empty cell."""
        n_sums = sum(
            self.sums[index][1] > _LEAST_TERMS
            and math.isfinite(2 * value)
            and math.isclose(self.sums[index][0], 2 * value, rel_tol=_AGREEMENT)
            for index, value in self.last.items()
        )
        return 2 * n_sums >= len(self.last) and n_sums + self.last_has_gap >= 2


def _checked(row: Row, reading: Reading, layout: Layout) -> Row | None:
    """The row at the header's width, or None if it is blank or of a kind to be skipped."""
    line, record = row
    cells, width = record.split(SEPARATOR), len(layout.names)
    if not record.strip():
        return None
    if _is_header(cells, layout):
        kind, problem, advice = "headers", "repeats the header", ""
    elif (total := _TOTAL.match(record)) and not reading.keep_totals:
        kind, problem = "totals", f"looks like a totals row ({quoted(total[1])})"
        advice = "; if it is data, pass --keep-totals"
    elif any(map(str.strip, cells[width:])):
        kind, problem = "ragged", f"is ragged: it has {len(cells)} cells, not {width}"
        advice = "; a cell that holds the --delimiter needs quotes"
    elif any(layout.names[len(cells) :]) and not reading.pad_rows:
        kind, problem = "ragged", f"is ragged: it has {len(cells)} of {width} cells"
        advice = "; if the last cells are missing values, pass --pad-rows"
    else:
        return line, SEPARATOR.join((cells + [""] * width)[:width])
    if kind in reading.skip:
        return None
    raise InputError(
        f"line {line} {problem}. Leave it out with --skip {line}, "
        f"or all such rows with --skip {kind}{advice}"
    )


def _is_header(cells: list[str], layout: Layout) -> bool:
    """Under names that are all numbers, a row of data may well look like them."""
    names = [*filter(None, layout.names)]
    filled = filter(None, map(tidy, cells))
    return all(next(filled, None) == name for name in [*names, None]) and not all(
        map(readings, names)
    )
