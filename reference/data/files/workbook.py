"""The rows of a workbook's sheet, as the text that its CSV would hold."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from reference.data.extras import needs
from reference.data.files.options import Reading, quoted, tidy
from reference.data.files.source import SEPARATOR, Row, Source
from reference.errors import InputError

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How an .xlsx or .ods file starts, and how an .xls file does."""

_DIGITS = 15
"""What a spreadsheet shows and exports of a number. The digits after them are binary noise."""


def workbook_source(stream: BinaryIO, reading: Reading) -> Source:
    """The sheet that is asked for, or else the first visible one that has cells."""
    with needs("excel"):
        import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(stream)
        if reading.sheet is None:
            visible = calamine.SheetVisibleEnum.Visible
            names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == visible]
        else:
            wanted = tidy(reading.sheet).casefold()
            names = [name for name in book.sheet_names if tidy(name).casefold() == wanted]
        sheet = next((sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height), None)
        cells: Sequence[Sequence[object]] = (
            sheet.to_python(skip_empty_area=False, preserve_errors=True) if sheet else []
        )
    except calamine.CalamineError as error:
        raise InputError(f"this is not a workbook that can be read ({error})") from None
    listing = ", ".join(map(quoted, book.sheet_names))
    if sheet is None:
        raise InputError(f"found no sheet with cells to read; --sheet chooses among {listing}")
    mark = "," if reading.decimal == "comma" else "."
    done = 0

    def text(cell: object) -> str:
        if isinstance(cell, bool):
            return str(cell).upper()
        if isinstance(cell, int | float):
            return f"{cell:.{_DIGITS}g}".replace(".", mark)
        written = cell.value if isinstance(cell, calamine.CellError) else str(cell)
        return written.replace("\r\n", "\n").replace("\r", "\n")

    def rows() -> Iterator[Row]:
        nonlocal done
        for done, row in enumerate(cells, 1):
            yield done, SEPARATOR.join(map(text, row))

    others = f"; --sheet chooses among {listing}" if len(book.sheet_names) > 1 else ""
    return Source(rows, lambda: (done, len(cells)), f"sheet {quoted(sheet.name)}{others}", "point")
