"""Which of the rows below the header are data."""

import re
from collections.abc import Iterator
from itertools import dropwhile, islice, repeat

from reference.data.files.block import Block
from reference.data.files.layout import Layout
from reference.data.files.notation import readings
from reference.data.files.options import Reading, quoted, tidy
from reference.data.files.source import SEPARATOR, Row, Source, unskipped
from reference.errors import InputError

_TOTALS = (
    r"(?:grand |sub-?)?totals?|sum|summe|gesamt(?:summe|ergebnis)?|total g[eé]n[eé]ral|totale"
    r"|totaal|итого|всего|合計|合计|总计|합계"
)
_TOTAL = re.compile(rf"\s*+({_TOTALS}) ?:? *+(?:{SEPARATOR}|$)", re.IGNORECASE)


def blocks(source: Source, reading: Reading, layout: Layout, size: int) -> Iterator[Block]:
    """The data, at most `size` rows at a time, each with one cell for each column."""
    width = len(layout.names)
    name = next(filter(None, layout.names), "")
    not_number = "" if name[:1] in "-0123456789" else "(?![-0-9])"
    suspect = re.compile(rf"{not_number}\s*+(?:{_TOTALS}|{re.escape(name)}|$)", re.IGNORECASE)
    rows = dropwhile(lambda row: row[0] <= layout.line, unskipped(source, reading))
    while batch := [*islice(rows, size)]:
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
