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
    assert all(part in message for part in ("line 7", cause, "skip=['7']", f"skip=[{kind!r}]"))
    assert read(CLEAN + extra, skip=["7"]) == read(CLEAN + extra, skip=[kind]) == EXPECTED


@pytest.mark.parametrize("last", ["10,26", "10,"])
def test_totals_with_no_label(read, last):
    text = f"a,b\n1,5\n2,6\n3,7\n4,8\n{last}\n"
    assert "line 6 looks like a totals row" in refusal(read, text)
    assert read(text, keep_totals=True)["a"] == [1, 2, 3, 4, 10]


def test_counting_from_zero_is_no_total(read):
    assert read("a,b\n0,0\n1,2\n2,4\n3,6\n")["b"] == [0, 2, 4, 6]


@pytest.mark.parametrize(
    ("text", "settling"),
    [
        ("a b c\n1 2 3\n4   6\n7 8 9\n1 5 2\n", {"skip": ["ragged"]}),
        ("a,b\n(1.5),1\n(2.5),2\n3.5,3\n4.5,4\n5.5,5\n", {"exclude": ["a"]}),
    ],
    ids=["padding would shift an aligned row", "odd numbers at the top are no row of units"],
)
def test_the_first_choice_does_no_harm(read, text, settling):
    with pytest.raises(InputError) as caught:
        read(text, columns=["a", "b"])
    assert caught.value.settling == settling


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
        part in message for part in ("line 3", "two ways", "decimal='point'", "decimal='comma'")
    )
    assert read(text, decimal="point")["x"][1] == Fraction(point)
    assert read(text, decimal="comma")["x"][1] == Fraction(comma)


@pytest.mark.parametrize(
    ("cells", "line", "cause"),
    [
        (["1", "2", "oops", "4"], 4, "is not a number"),
        (["oops", "0", "1", "1", "0"], 2, "missing=['oops']"),
        (["1.5", "inf", "2.5"], 3, "is not a number"),
        (["1.5", "#DIV/0!", "2.5"], 3, "is not a number"),
        (["1.5", "(70)", "2.5"], 3, "is not a number"),
        (["1.5", "1_000", "2.5"], 3, "is not a number"),
        (["1.5", "1,234", "2.5"], 3, "two ways"),
        (["1.5", "2,5", "3.5"], 3, "decimal='comma'"),
        (["$1", "€2", "$3"], 3, "unit"),
        (["0.5", "20%", "0.1"], 3, "unit"),
        (["12 kg", "13 kg", "12 kg"], 2, "not a plain number"),
        (["USD 12", "USD 13", "USD 12"], 2, "not a plain number"),
        (["(12)", "(13)", "(12)"], 2, "not a plain number"),
        *(
            ([date, date, date.replace("9", "8").replace("24", "23")], 2, "date")
            for date in ("2024-01-31", "31.01.2024", "1/2/24", "5 Jan 2024", "Jan 5, 2024", "9:30")
        ),
        *((["yes", "no", "no", twin], 5, "nearly 'yes'") for twin in ("Yes", "yes.", "ｙｅｓ")),
        (["Ann", "Bob", "Cy"], 2, "text values that differ"),
        ([f"name {i}" for i in [*range(50), 1, 2]], 2, "text values that differ"),
    ],
)
def test_a_doubtful_column_never_becomes_levels_silently(read, cells, line, cause):
    message = refusal(read, column(*cells))
    assert all(
        p in message for p in (f"line {line}, column 'x'", cause, "nominal=['x']", "exclude=['x']")
    )
    assert read(column(*cells), nominal=["x"], not_missing=["#DIV/0!"])["x"] == cells
    assert [*read(column(*cells), exclude=["x"])] == ["n"]


@pytest.mark.parametrize(
    "cells",
    [
        *(["1st", "2nd", "3rd"], ["18-25", "26-35", "36-45"], ["May", "June"], ["A1", "B2"]),
        *(["<=50K", ">50K"], ["1. Male", "2. Female"], ["2", "3", "5more"], ["0", "1", "3+"]),
        *(["< 0 DM", "1 - 200 DM", "unknown"], ["2024-01", "2024-02"], ["+", "-"]),
    ],
)
def test_ordinary_levels_with_digits(read, cells):
    assert read(column(*cells, *cells))["x"] == cells * 2


def test_doubtful_columns_are_named_together(read):
    message = refusal(read, "who,day\nAnn,2024-01-31\nBob,2024-01-31\nCy,2024-02-29\n")
    assert all(part in message for part in ("exclude=['who']", "exclude=['day']"))
    assert message.endswith("exclude=['who', 'day']")


@pytest.mark.parametrize("text", [CLEAN, "size,town\nbig,Köln\nbig,Paris\nsmall,Paris\n"])
def test_a_value_given_as_the_target_makes_no_header_of_its_row(saved, text):
    with pytest.raises(InputError, match="no column 'Paris'; line 1 has"):
        read_table(saved(text), target="Paris")


def test_a_stray_word_far_down(read):
    assert "line 30002, column 'x': 'oops'" in refusal(read, column(*range(30_000), "oops"))


def test_a_decimal_comma_far_down_where_points_are_usual(read):
    text = column(*range(5_000), "2,5", delimiter="\t")
    assert all(part in refusal(read, text) for part in ("line 5002", "decimal='comma'"))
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
        ("1,2\n", "line 1 has values where the header should be", {"names": ["a", "b"]}),
        ("a,b,\n1,2,note\n", "line 2 has 'note' in column 3", {"columns": ["a", "b"]}),
        (",a,b\n0.5,1,2\n", "line 2 has '0.5' in column 1", {"columns": ["a", "b"]}),
        ("a,b\ncm,kg\n1,2\n", "skip=['2']", {"skip": ["2"]}),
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
        (b"a,b\n1,\x81\x8d\n", {}, "encoding=..."),
        ("a,b\n1,2\n".encode("utf-16-le"), {}, "encoding=..."),
        ("a,b\n1,2\n3,\0\n", {}, "it has a NUL"),
        (b"a,b\n1,\xe9\n", {"encoding": "utf-8"}, "encoding=..."),
        (CLEAN, {"encoding": "hex"}, "encoding=..."),
        (CLEAN, {"delimiter": "ab"}, "delimiter=..."),
        (CLEAN, {"skip": ["x"]}, "skip=..."),
        (CLEAN, {"skip": ["4-2"]}, "skip=..."),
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


def test_the_limit_on_levels(read, monkeypatch):
    assert len({*read(column(*range(50_000)), nominal=["x"])["x"]}) == 50_000
    monkeypatch.setattr("reference.data.files.kinds.MAX_FILE_LEVELS", 10_000)
    assert "10,000 levels" in refusal(read, column(*range(10_001)), nominal=["x"])


def test_missing_values_and_weights_name_their_line(saved):
    data = read_table(saved("y,x\n1,2\n\n3,\n,4\n"), target="y")
    with pytest.raises(InputError, match="line 4, column 'x'"):
        data.complete()
    with pytest.raises(InputError, match="line 3, column 'w': '-1' is negative"):
        read_table(saved("y,w\n1,-0\n2,-1\n"), Reading(), target="y", weights="w")


@pytest.mark.parametrize("word", ["?", "N/A", "null", "#DIV/0!"])
@pytest.mark.parametrize("quote", ["", "'"])
def test_a_level_that_may_be_a_gap(read, word, quote):
    text = column(*(quote + cell + quote for cell in ["a", "b", word, "a"]))
    assert "line 4, column 'x'" in refusal(read, text)
    assert read(text, missing=[word])["x"] == ["a", "b", None, "a"]
    assert read(text, not_missing=[word])["x"] == ["a", "b", word, "a"]


@pytest.mark.parametrize(
    ("name", "numbers", "fitting", "is_doubted"),
    [
        ("t", range(1, 7), "tree", True),
        ("t", range(3_000), "tree", True),
        ("t", range(1, 7), "linear", False),
        ("t", [*range(3_000), 0], "tree", False),
        ("year", range(1947, 1963), "tree", False),
        ("Id", range(1, 7), "linear", True),
        ("PassengerId", range(892, 900), "linear", True),
        ("shop_id", [1, 2, 3] * 3, "tree", False),
        ("paid", range(1, 7), "linear", False),
    ],
)
def test_a_column_that_numbers_the_rows(saved, name, numbers, fitting, is_doubted):
    path = saved(f"{name},x,y\n" + "".join(f"{n},{n % 2},{n % 5}\n" for n in numbers))
    if is_doubted:
        with pytest.raises(InputError, match=f"column '{name}' seems only to number the rows"):
            read_table(path, target="y", fitting=fitting)
    chosen = [Reading(numeric=[name]), Reading(columns=[name, "x"])]
    for reading in chosen if is_doubted else [Reading()]:
        assert read_table(path, reading, target="y", fitting=fitting).X.names == (name, "x")


def test_one_error_has_the_doubts_of_the_whole_file(saved):
    rows = [f"Person no {n},{n % 7},{n % 9},{n % 2}\n" for n in range(30_000)]
    rows[15_000], rows[29_000] = "Ann,?,1,0\n", "Bob,1,n.a.,0\n"
    path = saved("name,a,b,y\n" + "".join(rows) + "Total,,,15000\n")
    with pytest.raises(InputError) as caught:
        read_table(path, target="y", fitting="linear")
    assert all(f"line {line}" in str(caught.value) for line in (2, 15_002, 29_002, 30_002))
    assert "--" not in str(caught.value)
    options = dict(caught.value.settling)
    drop = options.pop("drop_missing")
    data = read_table(path, Reading(**options), target="y", fitting="linear", drop_missing=drop)
    assert (data.X.names, data.X.n_rows) == (("a", "b"), 29_998)


@pytest.mark.parametrize("text", ["1.5,2,a\n2.5,3,b\n4,5,a\n", "p,x,a\np,y,b\nq,x,a\nq,y,a\n"])
def test_a_first_row_of_values_is_no_header(saved, text):
    for target in (None, "a", "V3", "2"):
        with pytest.raises(InputError, match="no_header=True"):
            read_table(saved(text), target=target)
    data = read_table(saved("# a note\n" + text), Reading(no_header=True), target="V3")
    assert (data.X.names, data.X.n_rows) == (("V1", "V2"), text.count("\n"))
