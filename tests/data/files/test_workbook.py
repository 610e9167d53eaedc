import datetime
import io
import sys
import zipfile
from fractions import Fraction

import openpyxl
import pytest

from reference import InputError
from reference.data.extras import MissingExtra
from reference.data.files import read_table
from tests.data.files.samples import EXPECTED, ROWS, cells

NUMBERS = [ROWS[0], *([float(a), float(b), c, int(d)] for a, b, c, d in ROWS[1:])]


def workbook(merge=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for span in merge:
            sheet.merge_cells(span)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    "rows",
    [NUMBERS, ROWS, [["Houses"], [], *NUMBERS], [[], *([None, *row] for row in NUMBERS)]],
    ids=["numbers", "numbers as text", "title", "starting at B2"],
)
def test_a_sheet_agrees_with_its_csv(read, rows):
    assert read(workbook(houses=rows)) == EXPECTED


@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_number_means_its_15_digits(read, decimal):
    found = read(workbook(a=[["x"], [0.1 + 0.2], [1 / 3], [1.234], [1e21]]), decimal=decimal)
    assert found["x"] == [*map(Fraction, ["0.3", "0.333333333333333", "1.234", "1e21"])]


def test_sheets(read):
    book = workbook(empty=[], first=[["x"], [1]], Second=[["y"], [True], [None], ["a\r\nb"]])
    assert read(book) == {"x": [1]}
    assert read(book, sheet="second") == {"y": ["TRUE", "a\nb"]}
    with pytest.raises(InputError, match="to read among 'empty', 'first', 'Second'"):
        read(book, sheet="third")


def test_the_target_finds_its_sheet(saved):
    data = read_table(saved(workbook(about=[["Exported today"]], houses=NUMBERS)), target="Price")
    assert cells(data.y) == EXPECTED["price"]
    assert "sheet 'houses'" in data.remarks[0]


def test_lines_are_the_sheets_rows(read):
    with pytest.raises(InputError, match="line 6, column 'x'"):
        read(workbook(a=[[], [], [None, "x"], [None, 1], [], [None, "oops"]]))


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        ([1, "#DIV/0!", 2], "line 3, column 'x': '#DIV/0!'"),
        (
            [datetime.date(2024, 1, day) for day in (31, 30)],
            "line 2, column 'x': '2024-01-31' is a date",
        ),
    ],
)
def test_errors_and_dates_are_not_numbers(read, column, cause):
    with pytest.raises(InputError, match=cause):
        read(workbook(a=[["x"], *([cell] for cell in column)]))


def test_a_merged_cell_counts_in_each_row_and_a_merged_title_once(read):
    rows = [["Sales"], ["g", "x", "y"], ["a", 1, 2], [None, 3], [], ["b", 4, 5]]
    book = workbook(["A1:C1", "A3:A5", "B4:C4"], a=rows)
    assert read(book) == {"g": ["a", "a", "b"], "x": [1, 3, 4], "y": [2, 3, 5]}


def test_a_formula_with_no_saved_value_among_numbers(read):
    book = workbook(a=[["x", "y"], *([n, 1] for n in range(1_500)), [7, "=A2+1"]])
    with pytest.raises(InputError, match=r"line 1502, column 'y': .* no saved value"):
        read(book)
    assert [*read(book, exclude=["y"])] == ["x"]


@pytest.mark.parametrize("declared", [b"A1:CU1000000", b"A1:A2"])
def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(read, declared):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["CU1000000"] = "x", 1, "stray"
    book.save(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as archive:
        parts = {n: archive.read(n).replace(b"A1:CU1000000", declared) for n in archive.namelist()}
    with pytest.raises(InputError, match="reaches to CU1000000 with 3 cells filled"):
        read(archived(parts))


def archived(parts):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return stream.getvalue()


def ods(cell="", after=""):
    """A column x of 1 and 2, with the empty cells and rows that LibreOffice adds at the ends."""
    number = '<table:table-cell office:value-type="float" office:value="{}" {}/>'.format
    name = '<table:table-cell office:value-type="string"><text:p>x</text:p></table:table-cell>'
    empty = '<table:table-cell table:number-columns-repeated="1023"/>'
    row = "<table:table-row {}>{}</table:table-row>".format
    rows = [row("", cells + empty) for cells in (name, number(1, cell), number(2, ""))]
    rows += [row('table:number-rows-repeated="1048000"', empty), row("", after) * bool(after)]
    return archived(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="a">{"".join(rows)}</table:table>',
        }
    )


def test_an_ods_file_is_refused_only_where_it_would_be_misread_or_huge(read):
    assert read(ods()) == read(ods('table:number-rows-spanned="1"')) == {"x": [1, 2]}
    stray = '<table:table-cell office:value-type="float" office:value="3"/>'
    for content in (ods('table:number-rows-spanned="2"'), ods(after=stray)):
        with pytest.raises(InputError, match="merged rows or a far-off cell"):
            read(content)


def test_a_damaged_workbook(read):
    with pytest.raises(InputError, match="file cannot be read"):
        read(workbook(a=ROWS)[:500])


def test_the_missing_extra_is_named(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(MissingExtra, match=r'pip install "\.\[excel\]"'):
        read(workbook(a=ROWS))
