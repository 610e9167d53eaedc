"""A file that reads two ways gets the cause, the line and an option, and that option works."""

from fractions import Fraction

import pytest

from reference import InputError
from reference.data.files import Reading, read_table
from tests.data.files.samples import EXPECTED, written

CLEAN = written()
HEADER = CLEAN.splitlines(keepends=True)[0]


def column(*cells, delimiter=","):
    return written([["x", "n"], *([cell, "1"] for cell in cells)], delimiter=delimiter)


def refusal(read, content, **options):
    with pytest.raises(InputError) as caught:
        read(content, **options)
    assert "table.csv: " in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("extra", "cause", "kind"),
    [
        ("Total,,,17\n", "totals row", "totals"),
        (",,grand total:,17\n", "totals row", "totals"),
        (HEADER, "repeats the header", "headers"),
        ("1,2\n", "ragged", "ragged"),
        ("1,2,Paris,3,4\n", "ragged", "ragged"),
    ],
)
def test_rows_that_are_not_data(read, extra, cause, kind):
    message = refusal(read, CLEAN + extra)
    assert all(part in message for part in ("line 7", cause, "--skip 7", f"--skip {kind}"))
    assert read(CLEAN + extra, skip=["7"]) == read(CLEAN + extra, skip=[kind]) == EXPECTED


@pytest.mark.parametrize("last", ["10,26", "10,"])
def test_totals_with_no_label(read, last):
    text = f"a,b\n1,5\n2,6\n3,7\n4,8\n{last}\n"
    assert "line 6 looks like a totals row" in refusal(read, text)
    assert read(text, keep_totals=True)["a"] == [1, 2, 3, 4, 10]


def test_counting_from_zero_is_no_total(read):
    assert read("a,b\n0,0\n1,2\n2,4\n3,6\n")["b"] == [0, 2, 4, 6]


def test_short_rows_can_be_padded(read):
    assert read("a,b\n1,2\n3\n5,6\n", pad_rows=True)["b"] == [2, None, 6]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        (column("7", "1,234"), "1234", "1.234"),
        (column("7", "1,234", delimiter="\t"), "1234", "1.234"),
        (column("7", "1,234", delimiter=";"), "1234", "1.234"),
        (column("7", "1.234", delimiter=";"), "1.234", "1234"),
        (column("$7", "$1,234"), "1234", "1.234"),
    ],
)
def test_one_mark_before_three_digits(read, text, point, comma):
    message = refusal(read, text)
    assert all(
        part in message for part in ("line 3", "two ways", "--decimal point", "--decimal comma")
    )
    assert read(text, decimal="point")["x"][1] == Fraction(point)
    assert read(text, decimal="comma")["x"][1] == Fraction(comma)


@pytest.mark.parametrize(
    ("cells", "line", "cause"),
    [
        (["1", "2", "oops", "4"], 4, "is not a number"),
        (["oops", "0", "1", "1", "0"], 2, "--missing oops"),
        (["1.5", "inf", "2.5"], 3, "is not a number"),
        (["1.5", "#DIV/0!", "2.5"], 3, "is not a number"),
        (["1.5", "(70)", "2.5"], 3, "is not a number"),
        (["1.5", "1_000", "2.5"], 3, "is not a number"),
        (["1.5", "1,234", "2.5"], 3, "two ways"),
        (["1.5", "2,5", "3.5"], 3, "--decimal comma"),
        (["$1", "€2", "$3"], 3, "unit"),
        (["0.5", "20%", "0.1"], 3, "unit"),
        (["12 kg", "13 kg", "12 kg"], 2, "not a plain number"),
        (["USD 12", "USD 13", "USD 12"], 2, "not a plain number"),
        (["(12)", "(13)", "(12)"], 2, "not a plain number"),
        *(
            ([date, date], 2, "date")
            for date in ("2024-01-31", "31.01.2024", "1/2/24", "5 Jan 2024", "Jan 5, 2024", "9:30")
        ),
        *((["yes", "no", "no", twin], 5, "nearly 'yes'") for twin in ("Yes", "yes.", "ｙｅｓ")),
        (["Ann", "Bob", "Cy"], 2, "all differ"),
        ([f"name {i}" for i in [*range(50), 1, 2]], 2, "nearly all differ"),
    ],
)
def test_a_doubtful_column_never_becomes_levels_silently(read, cells, line, cause):
    message = refusal(read, column(*cells))
    assert all(
        p in message for p in (f"line {line}, column 'x'", cause, "--nominal x", "--exclude x")
    )
    assert read(column(*cells), nominal=["x"])["x"] == cells
    assert [*read(column(*cells), exclude=["x"])] == ["n"]


@pytest.mark.parametrize(
    "cells", [["1st", "2nd", "3rd"], ["18-25", "26-35", "36-45"], ["May", "June"], ["A1", "B2"]]
)
def test_ordinary_levels_with_digits(read, cells):
    assert read(column(*cells, *cells))["x"] == cells * 2


def test_doubtful_columns_are_named_together(read):
    message = refusal(read, "who,day\nAnn,2024-01-31\nBob,2024-01-31\nCy,2024-01-31\n")
    assert all(part in message for part in ("--exclude who", "--exclude day"))


@pytest.mark.parametrize("text", [CLEAN, "size,town\nbig,Köln\nbig,Paris\nsmall,Paris\n"])
def test_a_value_given_as_the_target_makes_no_header_of_its_row(saved, text):
    with pytest.raises(InputError, match="no column 'Paris'; line 1 has"):
        read_table(saved(text), target="Paris")


def test_a_stray_word_far_down(read):
    assert "line 30002, column 'x': 'oops'" in refusal(read, column(*range(30_000), "oops"))


def test_a_decimal_comma_far_down_where_points_are_usual(read):
    text = column(*range(5_000), "2,5", delimiter="\t")
    assert all(part in refusal(read, text) for part in ("line 5002", "--decimal comma"))
    assert read(text, decimal="comma")["x"][-1] == Fraction(5, 2)


def test_numbers_far_below_a_word(read):
    assert "line 2, column 'x'" in refusal(read, column(*["?"] * 5_000, *range(100)))


def test_lines_count_blank_rows_and_line_breaks_in_cells(read):
    assert "line 6" in refusal(read, 'g,x\n\n"a\nb",1\nc,2\nc,oops\nc,3\n')


@pytest.mark.parametrize(
    ("text", "cause", "options"),
    [
        (
            "a,a\n1,2\n",
            "line 1 repeats the column name 'a'",
            {"skip": ["1-1"], "names": ["a", "b"]},
        ),
        ("1,2\n", "line 1 has numbers where the header should be", {"names": ["a", "b"]}),
        ("a,b,\n1,2,note\n", "line 2 has 'note' in column 3", {"columns": ["a", "b"]}),
        (",a,b\n0.5,1,2\n", "line 2 has '0.5' in column 1", {"columns": ["a", "b"]}),
        ("a,b\ncm,kg\n1,2\n", "--skip 2", {"skip": ["2"]}),
    ],
)
def test_headers(read, text, cause, options):
    assert cause in refusal(read, text)
    assert read(text, **options) == {"a": [1], "b": [2]}


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("", {}, "empty"),
        ("a,b\n", {}, "no rows"),
        ('a,b\n1,"x\n2,y\n3,y\n', {}, "line 2 opens a quote"),
        ('a,b\n1,"x\n2,y\n3,"y\n', {}, "line 2 opens a quote"),
        (b"a,b\n1,\x81\x8d\n", {}, "--encoding"),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, "--encoding"),
        ("a,b\n1,2\n3,\0\n", {}, "line 3 has a NUL"),
        (b"a,b\n1,\xe9\n", {"encoding": "utf-8"}, "--encoding"),
        (CLEAN, {"encoding": "hex"}, "--encoding"),
        (CLEAN, {"delimiter": "ab"}, "--delimiter"),
        (CLEAN, {"skip": ["x"]}, "--skip"),
        (CLEAN, {"skip": ["4-2"]}, "--skip"),
        (CLEAN, {"columns": ["cost"]}, "no column 'cost'; line 1 has 'price', 'area'"),
        (CLEAN, {"ordinal": {"town": ["Köln", "Paris"]}}, "line 5, column 'town': 'None'"),
        (CLEAN, {"ordinal": {"town": ["a", "a"]}}, "repeats a level"),
        (CLEAN, {"ordinal": {"rooms": ["a"]}, "nominal": ["rooms"]}, "both"),
    ],
)
def test_bad_files_and_options(read, content, options, cause):
    assert cause in refusal(read, content, **options)


@pytest.mark.parametrize(
    "content",
    [
        *(
            column("1", cell)
            for cell in ("1e999999999", "1e-999999999", "9" * 1_101, "1e" + "9" * 5_000)
        ),
        ",".join(f"c{i}" for i in range(20_001)) + "\n" + "1," * 20_000 + "1\n",
        "a,b\n1," + "x" * 10_100_000,
        'a,b\n1,"' + "x," * 100_000 + '"',
    ],
    ids=["large", "small", "long", "exponent", "columns", "line", "quoted cell"],
)
def test_limits(read, content):
    assert "past the limit" in refusal(read, content)


def test_the_limit_on_levels(read):
    assert "10,000 levels" in refusal(read, column(*range(10_001)), nominal=["x"])


def test_missing_values_and_weights_name_their_line(saved):
    data = read_table(saved("y,x\n1,2\n\n3,\n,4\n"), target="y")
    with pytest.raises(InputError, match="line 4, column 'x'"):
        data.complete()
    assert data.complete(drop=True).lines.tolist() == [2]
    assert data.complete(drop=True, features=False).lines.tolist() == [2, 4]
    with pytest.raises(InputError, match="as are those below it; --exclude x"):
        read_table(saved("y,x\n1,\n2,\n"), target="y").complete()
    with pytest.raises(InputError, match="line 3, column 'w': '-1' is negative"):
        read_table(saved("y,w\n1,-0\n2,-1\n"), Reading(), target="y", weights="w")
