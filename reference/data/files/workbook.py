"""The rows of a workbook's sheet, as the text that its CSV would hold."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import BinaryIO

from reference.data.extras import needs
from reference.data.files.layout import HEAD_ROWS, has_names
from reference.data.files.options import Reading, quoted
from reference.data.files.source import SEPARATOR, Row, Source
from reference.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How an .xlsx or .ods file starts, and how an .xls file does."""

_DIGITS = 15
"""What a spreadsheet shows and exports of a number. The digits after them are binary noise."""


def workbook_source(stream: BinaryIO, reading: Reading, wanted: Collection[str]) -> Source:
    """The sheet that is asked for, or else the first visible one that has the wanted names."""
    with needs("excel"):
        import python_calamine as calamine

    mark = "," if reading.decimal == "comma" else "."

    def text(cell: object) -> str:
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, int | float):
            return f"{cell:.{_DIGITS}g}".replace(".", mark)
        written = cell.value if isinstance(cell, calamine.CellError) else str(cell)
        return written.replace("\r\n", "\n").replace("\r", "\n")

    def is_offered(about: calamine.SheetMetadata) -> bool:
        if reading.sheet is None:
            return about.visible == calamine.SheetVisibleEnum.Visible
        return has_names([about.name], [reading.sheet])

    def has_header(sheet: calamine.CalamineSheet) -> bool:
        head = islice(sheet.iter_rows(), HEAD_ROWS)
        return not wanted or any(has_names(map(text, row), wanted) for row in head)

    with _unreadable(calamine.CalamineError):
        book = calamine.CalamineWorkbook.from_filelike(stream)
        names = [about.name for about in book.sheets_metadata if is_offered(about)]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = None
        for candidate in (each for each in sheets if each.height):
            if has_header(candidate):
                sheet = candidate
                break
            sheet = sheet or candidate
    choices = f"--sheet chooses among {', '.join(map(quoted, book.sheet_names))}"
    if sheet is None:
        raise InputError(f"found no sheet with cells to read; {choices}")
    done = 0

    def rows() -> Iterator[Row]:
        nonlocal done
        done = 0
        with _unreadable(calamine.CalamineError):
            for row in sheet.iter_rows(preserve_errors=True):
                done += 1
                if row.count("") < len(row):  # One stray cell can add a million empty rows.
                    yield done, SEPARATOR.join(map(text, row))

    description = f"sheet {quoted(sheet.name)}" + f"; {choices}" * (len(book.sheet_names) > 1)
    return Source(rows, lambda: (done, sheet.total_height + 1), description, "point")


@contextmanager
def _unreadable(fault: type[Exception]) -> Iterator[None]:
    try:
        yield
    except (fault, OverflowError) as error:  # A date or a duration can overflow.
        raise InputError(f"this is not a workbook that can be read ({error})") from None
