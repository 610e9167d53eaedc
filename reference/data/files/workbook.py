"""The rows of a workbook's sheet, as the text that its CSV would hold."""

import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from functools import reduce
from typing import IO, cast
from xml.etree import ElementTree

from reference.data.extras import needs
from reference.data.files.doubts import Doubt
from reference.data.files.layout import HEAD_ROWS, has_names
from reference.data.files.options import SEPARATOR, UNCALCULATED, Reading, listing, quoted
from reference.data.files.source import NumberedRow, RowSource, readable

_SHOWN = "%.15g"
"""What a spreadsheet shows and exports of a number. The digits after them are binary noise."""

_MAX_SPARSE_CELLS = 5_000_000
"""Of a sheet that is nine tenths empty. Each cell takes 40 bytes, whether filled or not."""

_FORMULA = re.compile(rb'r="([A-Z]+)(\d+)"[^<]*+<f\b[^<]*+(?:</f>)?(?:<v>([^<]*))?')

_ODS_TROUBLE = re.compile(
    rb'(?s)rows-spanned="(?!1")|rows-repeated="\d{6}(?:(?!</table:table>).)*?value-type'
    rb'|<table:table-cell [^>]*columns-repeated="\d{4}(?:(?!</table:table-row>).)*?value-type'
)
"""Cells merged down a column, or a value after 100,000 empty rows or 1,000 empty columns."""


def workbook_source(stream: IO[bytes], reading: Reading, wanted: Collection[str]) -> RowSource:
    """The sheet that is asked for, or else the first visible one that has the wanted names."""
    with needs("excel"):
        import python_calamine as calamine

    mark, ods = "," if reading.decimal == "comma" else ".", b""

    def text(cell: object) -> str:
        if type(cell) is float or type(cell) is int:
            return (_SHOWN % cell).replace(".", mark)
        if isinstance(cell, bool):
            return str(cell).upper()
        written = cell.value if isinstance(cell, calamine.CellError) else str(cell)
        return written.replace("\r\n", "\n").replace("\r", "\n")

    def rows(name: str) -> list[NumberedRow]:
        formulas, may_merge = _inspect(stream, name)
        sheet = book.get_sheet_by_name(name, load_merged_cells=may_merge and not ods)
        grid = cast(list[list[object]], sheet.to_python(False, preserve_errors=True))  # from A1
        for line, column in formulas:
            with suppress(IndexError):
                grid[line][column] = UNCALCULATED
        with suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
            for (top, left), (bottom, right) in sheet.merged_cell_ranges:
                for row in grid[top : bottom + 1]:
                    # A blank row stays blank, and a heading, which has no number, does not widen.
                    end = min(right if float in map(type, row) else left, len(row) - 1) + 1
                    if left < end and row.count("") < len(row):
                        row[left:end] = [grid[top][left]] * (end - left)
        first = sheet.start[1] if sheet.start else 0
        filled = ((line, row) for line, row in enumerate(grid, 1) if row.count("") < len(row))
        return [(line, SEPARATOR.join(map(text, row[first:]))) for line, row in filled]

    def is_offered(about: calamine.SheetMetadata) -> bool:
        visible = about.visible == calamine.SheetVisibleEnum.Visible
        return has_names([about.name], [reading.sheet]) if reading.sheet else visible

    with readable("workbook", calamine.CalamineError, OverflowError, ElementTree.ParseError):
        with suppress(KeyError, zipfile.error):  # It is of another format.
            ods = zipfile.ZipFile(stream).read("content.xml")
        if _ODS_TROUBLE.search(ods):
            raise Doubt("this .ods file has merged rows or a far-off cell; save it as .xlsx")
        stream.seek(0)
        book, name, chosen = (
            calamine.CalamineWorkbook.from_filelike(stream),
            "",
            list[NumberedRow](),
        )
        for about in filter(is_offered, book.sheets_metadata):
            head = (found := rows(about.name))[:HEAD_ROWS]
            suits = any(not wanted or has_names(row.split(SEPARATOR), wanted) for _, row in head)
            name, chosen = (about.name, found) if suits or not chosen else (name, chosen)
            if suits:
                break
    sheets = listing([*map(quoted, book.sheet_names)])
    if not chosen:
        raise Doubt(f"found no sheet with cells to read among {sheets}", {"sheet": ...})
    description = f"sheet {quoted(name)}" + f" of {sheets}" * (len(book.sheet_names) > 1)
    return RowSource(lambda: iter(chosen), lambda line: (line, chosen[-1][0]), description)


def _inspect(stream: IO[bytes], name: str) -> tuple[list[tuple[int, int]], bool]:
    """The places of formulas that were never calculated, and whether cells may be merged.

    A program that cannot calculate saves nothing or 0 as a formula's value, and asks for a full
    calculation on loading. Only the XML shows that, or a far-off cell before it takes gigabytes.
    """
    try:
        archive = zipfile.ZipFile(stream)
        book, links = map(archive.read, ("xl/workbook.xml", "xl/_rels/workbook.xml.rels"))
        paths = {link.get("Id"): link.get("Target", "") for link in ElementTree.XML(links)}
        sheets = {s.get("name"): s for s in ElementTree.XML(book).iterfind(".//{*}sheet")}
        path = next(paths[key] for tag, key in sheets[name].items() if tag.endswith("}id"))
        xml = archive.read(path[1:] if path.startswith("/") else f"xl/{path}")
    except (KeyError, StopIteration, zipfile.error):  # It is of another format, or damaged.
        return [], True
    last = re.match(rb'(?s:.*)<c r="[A-Z]+(\d{1,9})"[^>/]*+>', xml)
    if last and (26 * int(last[1]) > _MAX_SPARSE_CELLS or re.search(rb'<c r="[A-Z][A-Z]', xml)):
        letters = re.findall(rb'<c r="([A-Z]+)\d+"[^>/]*+>', xml)
        right = max({*letters}, key=_column)
        if int(last[1]) * (_column(right) + 1) > max(_MAX_SPARSE_CELLS, 10 * len(letters)):
            extent = f"reaches to {(right + last[1]).decode()} with {len(letters):,} cells filled"
            raise Doubt(f"sheet {quoted(name)} {extent}; delete the stray cell far from the table")
    is_stale = b"</f>" in xml and (b"</f></c>" in xml or re.search(rb'CalcOnLoad="[1t]', book))
    found = _FORMULA.findall(xml) if is_stale else []
    found = [] if any(value not in (b"", b"0") for *_, value in found) else found
    return [(int(row) - 1, _column(column)) for column, row, _ in found], b"mergeCell" in xml


def _column(letters: bytes) -> int:
    """The place of a column such as AB. That of A is 0."""
    return reduce(lambda place, letter: 26 * place + letter - ord("@"), letters, 0) - 1
