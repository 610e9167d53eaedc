"""Which of the rows below the header are data."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import dropwhile, islice, repeat

from reference.data.files.decimals import CellBlock
from reference.data.files.doubts import Doubt, Options
from reference.data.files.layout import TableLayout
from reference.data.files.notation import readings
from reference.data.files.options import SEPARATOR, Reading, quoted, unquoted
from reference.data.files.source import NumberedRow, RowSource

_KINDS_OF_ROW = ("totals", "headers", "ragged")
_TOTALS = (
    r"totals?|grand totals?|sub-?totals?|sum|summe|gesamt|gesamtsumme|gesamtergebnis"
    r"|total g[eé]n[eé]ral|totale|totaal|итого|всего|合計|合计|总计|합계"
)
"""Each alternative begins with a plain letter."""

_INITIALS = "".join(word[0] for word in _TOTALS.split("|"))
_TOTAL = re.compile(rf"\s*+({_TOTALS}) ?:? *+(?:{SEPARATOR}|$)", re.IGNORECASE)


def unskipped(source: RowSource, reading: Reading) -> Iterator[NumberedRow]:
    """The rows, less those that `reading.skip` gives by their lines."""
    skipped, rows = [], source.rows()
    for item in {*reading.skip}.difference(_KINDS_OF_ROW):
        found = re.fullmatch(r"([0-9]{1,18})(?:-([0-9]{1,18}))?", item.strip())
        if not (found and (lines := range(int(found[1]), int(found[2] or found[1]) + 1))):
            problem = f"{quoted(item)} is neither lines, as 7 or 1-3, nor one of {_KINDS_OF_ROW}"
            raise Doubt(problem, {"skip": ...})
        skipped.append(lines)
    return (row for row in rows if not any(row[0] in r for r in skipped)) if skipped else rows


def blocks(
    source: RowSource,
    how: Reading,
    layout: TableLayout,
    sizes: Iterator[int],
    skipped: Counter[str],
) -> Iterator[CellBlock]:
    """The data, in blocks of at most these sizes. Each row has one cell for each column.

    `skipped` counts the rows of each kind that are left out.
    """
    width = len(layout.names)
    name = next(filter(None, layout.names), "")
    initial = rf"(?=[\s'{_INITIALS}{re.escape(name[:1])}]|$)"  # this spares most rows the rest
    check = partial(_checked, how, layout, source.delimiter == " ", skipped)
    suspect = re.compile(rf"{initial}\s*+(?:{_TOTALS}|'?{re.escape(name)}|$)", re.IGNORECASE)
    rows = dropwhile(lambda row: row[0] <= layout.line, unskipped(source, how))
    while batch := [*islice(rows, next(sizes))]:
        lines, records = [line for line, _ in batch], [record for _, record in batch]
        counts = {*map(str.count, records, repeat(SEPARATOR))}
        if counts != {width - 1} or any(map(suspect.match, records)):
            kept = {n: row for n, record in batch if (row := check(n, record))}
            lines, records = [*kept], [*kept.values()]
        text = SEPARATOR.join([*records, ""])
        # Only for speed: a number after a space would be read on its own.
        text = text.replace(SEPARATOR + " ", SEPARATOR) if " " in text else text
        if lines:
            yield CellBlock(lines, text.encode(errors="replace"), width)


def refuse_nameless(block: CellBlock, layout: TableLayout) -> None:
    """Values in a column with no name would otherwise be lost without a word."""
    for column in (c for c, name in enumerate(layout.names) if not name and c != layout.row_names):
        for line, cell in zip(block.lines, block.cells(column), strict=True):
            if cell.strip():
                problem = f"line {line} has {quoted(cell)} in column {column + 1}"
                raise Doubt(f"{problem}, which has no name", layout.renaming, {"columns": ...})


def _checked(
    reading: Reading,
    layout: TableLayout,
    is_aligned: bool,
    skipped: Counter[str],
    line: int,
    record: str,
) -> str | None:
    """The row at the header's width, or None if it is blank or of a kind to be skipped."""
    cells, width = record.split(SEPARATOR), len(layout.names)
    if not record.strip():
        return None
    others: list[Options] = []
    if _is_header(cells, layout):
        kind, problem = "headers", "repeats the header"
    elif (total := _TOTAL.match(record)) and not reading.keep_totals:
        kind, problem = "totals", f"looks like a totals row ({quoted(total[1])})"
        others = [{"keep_totals": True}]
    elif any(map(str.strip, cells[width:])):
        kind, problem = "ragged", f"is ragged: it has {len(cells)} cells, not {width}"
        problem += "; a cell that holds the delimiter needs quotes"
    elif any(layout.names[len(cells) :]) and not reading.pad_rows:
        kind, problem = "ragged", f"is ragged: it has {len(cells)} of {width} cells"
        others = [{"pad_rows": True}]
    else:
        return SEPARATOR.join((cells + [""] * width)[:width])
    if kind in reading.skip:
        skipped[kind] += 1
        return None
    choices: list[Options] = [{"skip": [kind]}, {"skip": [str(line)]}]
    # A note below the table lacks most cells. An aligned row does not show which one it lacks.
    lacks_little = kind == "ragged" and 2 * len(cells) > width and not is_aligned
    raise Doubt(f"line {line} {problem}", *(others + choices if lacks_little else choices + others))


def _is_header(cells: list[str], layout: TableLayout) -> bool:
    """Under names that are all numbers, a row of data may well look like them."""
    names = [*filter(None, layout.names)]
    filled = filter(None, map(unquoted, cells))
    return all(next(filled, None) == n for n in [*names, None]) and not all(map(readings, names))
