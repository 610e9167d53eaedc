"""Files as people save them give the clean file's values."""

import bz2
import csv
import gzip
import io
import lzma
import unicodedata
import zipfile
from fractions import Fraction

import numpy as np
import pytest

from reference import InputError
from reference.data.files import Reading, read_table
from tests.data.files.samples import EXPECTED, ROWS, cells, contents, written

CLEAN = written()
COMMAS = [[cell.replace(".", ",") for cell in row] for row in ROWS]
NUMBERED = [[str(index or ""), *row] for index, row in enumerate(ROWS)]
NAMED = [[f"house {index}" if index else "", *row] for index, row in enumerate(ROWS)]


def with_prices(*prices, **form):
    return written([[p, *row[1:]] for p, row in zip(["price", *prices], ROWS, strict=True)], **form)


def zipped(**files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


FORMS = {
    "clean": CLEAN,
    "semicolons": written(delimiter=";"),
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "one space": written(delimiter=" "),
    "aligned": "".join("".join(f"{cell:>9}" for cell in row) + " \n" for row in ROWS),
    "aligned with tabs": written(delimiter="\t").replace("\tK", "\t\tK"),
    "spaces, then a tab": written(delimiter="\t").replace("\t", "   ").replace("   K", "\tK"),
    "aligned under a title": "Houses\n" + written(delimiter=" "),
    "aligned under comments": "# by hand, in May\n# 2024\n" + written(delimiter=" "),
    "aligned decimal commas": written(COMMAS, delimiter=" "),
    "as NumPy's savetxt": "# " + written(delimiter=" "),
    "as pandas prints": written(
        [ROWS[0], *([n, *r] for n, r in enumerate(ROWS[1:]))], delimiter=" "
    ),
    "as R's write.table": written([ROWS[0], *NUMBERED[1:]], delimiter=" ", quoting=csv.QUOTE_ALL),
    "single quotes": written(quotechar="'", quoting=csv.QUOTE_ALL),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "ZIP": zipped(houses=CLEAN),
    "decimal commas": written(COMMAS, delimiter=";"),
    "decimal commas and tabs": written(COMMAS, delimiter="\t"),
    "quoted decimal commas": written(COMMAS),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "mark before a quote": written(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "UTF-16": written(delimiter="\t", end="\r\n").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "cp1252": CLEAN.encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CLEAN),
    "CRLF": written(end="\r\n"),
    "CR": written(end="\r"),
    "doubled CR": written(end="\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "spaces": CLEAN.replace(",", "  , ").replace("\n", " \n "),
    "spaces around quotes": written(quoting=csv.QUOTE_ALL).replace(",", " , "),
    "no-break spaces": CLEAN.replace(",", ",\u00a0"),
    "blank rows": "\n\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "delimiters at the ends": CLEAN.replace("\n", ",\n"),
    "delimiters after the data only": CLEAN.replace("\n", ",\n").replace(",\n", "\n", 1),
    "empty first column": written([["", *row] for row in ROWS]),
    "title": "Houses sold\n\n" + CLEAN,
    "title with a comma": "Houses, by town\n" + CLEAN,
    "padded title": "Houses sold,,,\n,,,\n" + CLEAN,
    "export details": "Report,Houses\nExported,2024-01-31\nRows,5\n\n" + CLEAN,
    "Excel's sep line": "sep=;\n" + written(delimiter=";"),
    "comments": "# made by hand\n# in 2024\n" + CLEAN,
    "row numbers": written(NUMBERED),
    "row names": written(NAMED, quoting=csv.QUOTE_ALL),
    "row names with no heading cell": written([ROWS[0], *NAMED[1:]]),
    "row numbers with no heading cell": written([ROWS[0], *NUMBERED[1:]], delimiter="\t"),
    "saved twice by pandas": "Unnamed: 0" + written(NUMBERED),
    "exponents": with_prices("1.2505E+03", "23e2", "98075e-2", "+1500.", ".310025e4"),
    "typographic minus": CLEAN.replace("-", "−"),
    "full-width digits": with_prices("１２５０．５", "2300", "９８０.７５", "1500", "3100.25"),
    "grouped by commas": with_prices("1,250.5", "2,300", "980.75", "1,500", "3,100.25"),
    "grouped by spaces": with_prices("1 250.5", "2\u00a0300", "980.75", "1\u202f500", "3'100.25"),
    "grouped by points": written(COMMAS, delimiter=";")
    .replace("1250", "1.250")
    .replace("2300", "2.300"),
    "dollars": with_prices("$1,250.50", "$2,300", "$980.75", "$1,500.00", "$3,100.25"),
    "euros": with_prices("1250,5 €", "2300 €", "980,75 €", "1500 €", "3100,25 €").encode("cp1252"),
    "percent": with_prices("125050%", "230000%", "98075 %", "150000%", "310025%"),
}
NEED_NAMES = ("aligned under a title", "aligned under comments", "aligned decimal commas")


@pytest.mark.parametrize("form", FORMS)
def test_a_form_gives_the_clean_values(read, form):
    assert read(FORMS[form], columns=[*EXPECTED] * (form in NEED_NAMES)) == EXPECTED


def test_tabs_that_part_the_wanted_names_are_the_delimiter(read):
    text = "x\tg\n1\tbig  a\n2\tbig  a\n"
    assert read(text, columns=["x", "g"]) == {"x": [1, 2], "g": ["big  a"] * 2}


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FORMS["UTF-16"])))
    assert contents(read_table("-")) == EXPECTED


def test_the_target_in_another_case_leaves_the_features(saved):
    data = read_table(saved(CLEAN), target="PRICE", weights="Rooms")
    assert (data.target, data.X.names) == ("price", ("area", "town"))
    assert (cells(data.y), cells(data.weights)) == (EXPECTED["price"], EXPECTED["rooms"])


def test_an_exact_name_wins_over_another_case(saved):
    assert cells(read_table(saved("x,X\n1,2\n"), target="X").y) == [2]


def test_a_title_that_is_the_targets_name(saved):
    assert cells(read_table(saved("Price\n" + CLEAN), target="price").y) == EXPECTED["price"]


def test_the_target_finds_the_header_under_a_full_row(saved):
    data = read_table(saved("Sales,money,size\ny,x,z\n1,2,3\n4,5,7\n"), target="y")
    assert contents(data) == {"x": [2, 5], "z": [3, 7]}


@pytest.mark.parametrize(
    "cell",
    [
        *(".11019", "760.", "0.42E-03", "-0", "+5", "007", "1e-320", "1E400", "-1e+0005"),
        *("9223372036854775807", "-9223372036854775808", "9999999999999999999"),
        *("18446744073709551615", "18446744073709551616", "1" * 39, "0." + "0" * 30 + "1"),
        "0.1000000000000000055511151231257827021181583404541015625",
        "0." + str(5**1074).zfill(1074),
    ],
    ids=lambda cell: cell[:25],
)
def test_numbers_stay_exact(read, cell):
    assert read(f"x,y\n{cell},1\n0.5,2\n")["x"] == [Fraction(cell), Fraction(1, 2)]


@pytest.mark.parametrize("cell", ["9223372036854775807", "2." + "0" * 30])
def test_numerators_are_int64_where_they_fit(saved, cell):
    assert read_table(saved(f"x\n{cell}\n1\n")).X.columns[0].numerators.dtype == np.int64


def test_missing_cells(read):
    found = read("x,g\n1,None\n,NA\nNA,\nNaN,None\n-999,?\n", missing=["?", "-999"])
    assert found == {"x": [1, None, None, None, None], "g": ["None", None, None, "None", None]}


@pytest.mark.parametrize("other", ["0.5", "-999.5", "999", "1" * 30])
def test_a_number_that_means_missing_does_so_however_it_is_written(read, other):
    text = f"x\n-999\n-999.00\n-9.99e2\n{other}\n"
    gaps = ["-999", "0.55", "1e40", "1e999999999"]
    assert read(text, missing=gaps)["x"] == [None, None, None, Fraction(other)]


def test_na_can_be_a_level(read):
    text = "x,g\n1,NA\n2,ZA\n4,NA\n"
    assert read(text, not_missing=["NA"])["g"] == ["NA", "ZA", "NA"]
    assert read(text, ordinal={"g": ["NA", "ZA"]})["g"] == ["NA", "ZA", "NA"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["Ж", "几较九蠢", "שלום", "👩‍🎨", 'a "b", c', "a\nb", "it's", "=1+1", "a\\"]
)
def test_text_in_any_script_survives(read, text, encoding):
    assert read(written([["x", text], *[["1", text]] * 40]).encode(encoding))[text] == [text] * 40


@pytest.mark.parametrize("text", ["é", "ñ", "°C", "½ ¾ ±"])
def test_short_words_in_a_code_page(read, text):
    assert read(written([["x", "g"], *[["1", text]] * 40]).encode("cp1252"))["g"] == [text] * 40


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(read, encoding):
    assert read(("x,g\n" + "1,plain text\n" * 30_000 + "2,é\n").encode(encoding))["g"][-1] == "é"


def test_another_encoding(read):
    assert read("x,город\n1,Омск\n".encode("cp1251"), encoding="cp1251")["город"] == ["Омск"]


def test_spaces_between_cells(read):
    assert read("a  b\n1   2\n 3 4\n", delimiter="space") == {"a": [1, 3], "b": [2, 4]}


@pytest.mark.parametrize(
    ("text", "towns"),
    [
        ("town\nNew York\nNew York\n", ["New York"] * 2),
        ("Big towns listed\nn\ttown\n1\tNew York\n2\tNew York\n", ["New York"] * 2),
        ("n town\n1 'New York'\n2 Rome\n", ["New York", "Rome"]),
        ("n,town\n1,'Rome, NY'\n2,'Rome'\n3,Rome\n", ["Rome, NY", "Rome", "Rome"]),
        ("n,town\n1,'s-Hertogenbosch\n2,L'Aquila\n", ["'s-Hertogenbosch", "L'Aquila"]),
    ],
)
def test_spaces_and_apostrophes_in_labels(read, text, towns):
    assert read(text)["town"] == towns


def test_booleans(saved):
    path = saved("b,y\nTrue,TRUE\nfalse,FALSE\n,TRUE\nTRUE,TRUE\n")
    data = read_table(path, target="y", numeric=["y"])
    assert [*map(repr, contents(data)["b"])] == ["True", "False", "None", "True"]
    assert cells(data.y) == [1, 0, 1, 1]


def test_parquet(saved):
    import pandas as pd

    frame = pd.DataFrame(
        {"x": [0.1, None], "f": np.float32([0.1, 3]), "n": [2**62 + 1, 1], "b": [True, False]},
        index=["p", "q"],
    ).assign(g=pd.Categorical(["a,b", "c"]))
    data, tenth = read_table(saved(frame.to_parquet())), Fraction(1, 10)
    assert contents(data) == frame.to_dict("list") | {"x": [tenth, None], "f": [tenth, 3]}
    assert [column.source for column in data.X.columns[:2]] == ["decimal", "float32"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"% a note\n\n@RELATION weather\n", "the ARFF format"),
        (b'[{"x": 1, "y": 2}]', "the JSON format"),
        (gzip.compress(b"X\n\0\0\0\3"), "the R format"),
        (b"<stata_dta><header>", "the Stata format"),
        (b"ARROW1\0\0", "the Feather format"),
        (zipped(a=CLEAN, b=CLEAN), "a ZIP archive of 2 files"),
        (FORMS["gzip"][:-20], "this gzip file cannot be read"),
        (b"PAR1\x15 and no more", "this Parquet file cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_named(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_groups_can_be_a_feature_too(saved):
    path = saved("g,x,y\n7,1,1\n9,2,2\n7,3,4\n")
    assert read_table(path, target="y", groups="g").X.names == ("x",)
    data = read_table(path, Reading(columns=["g"]), target="y", groups="g")
    assert (data.groups.codes.tolist(), data.X.columns[0].numerators.tolist()) == (
        [0, 1, 0],
        [7, 9, 7],
    )


def test_a_column_with_two_roles_is_listed_once(saved):
    data = read_table(saved("w,y\n1,2\n3,4\n"), target="y", weights="w", choose=lambda _: ["w"])
    assert data.remarks[1] == "  numbers: 'w', 'y'"


def test_a_very_long_run_of_spaces(read):
    cell = "a" + " " * 1_000_000 + "b"
    assert read(f"n,g\n1,{cell}\n2,  c\n2,  c\n")["g"] == [cell, "c", "c"]


def test_a_named_counter_is_used(read):
    assert read("id,y\n1,5\n2,3\n3,9\n")["id"] == [1, 2, 3]


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert read("a;b\n1,234;2,5\n2,000;3\n")["a"] == [Fraction("1.234"), 2]


def test_the_decimal_mark_may_show_late(read):
    assert read("a;b\n1,234;1\n" + "1;2\n" * 5_000 + "2,5;1\n")["a"][0] == Fraction("1.234")


def test_a_decimal_comma_after_many_integers(read):
    assert read("a;b\n" + "1;2\n" * 5_000 + "2,5;1\n")["a"][-1] == Fraction(5, 2)


def test_a_repeated_name_can_be_left_out(read):
    assert read("x,note,note\n1,a,b\n", exclude=["Note"]) == {"x": [1]}


def test_an_order_takes_its_levels_in_any_case(read):
    order = {"g": ["low", "high", "AA", "aa"]}
    assert read("g\nLow\nHIGH\naa\nAA\n", ordinal=order)["g"] == ["low", "high", "aa", "AA"]


def test_declared_levels(saved):
    text = "size,code,zip,grade\n10,4,007,low\n2,4.0,7,high\n2,6,7,low\n"
    reading = Reading(nominal=["size", "code", "zip"], ordinal={"grade": ["low", "mid", "high"]})
    features = read_table(saved(text), reading).X.schema.features
    assert [f.levels for f in features] == [(2, 10), (4, 6), ("007", "7"), ("low", "mid", "high")]
    assert [f.kind for f in features] == ["nominal"] * 3 + ["ordinal"]


def test_a_thousand_levels_that_repeat(read):
    assert len({*read("g\n" + "".join(f"shop {i % 1000}\n" for i in range(5000)))["g"]}) == 1000


def test_the_remarks_say_what_was_read(saved):
    path = saved(("Houses\n" + written(NUMBERED, delimiter=";")).encode("cp1252"))
    assert read_table(path, Reading(exclude=["area"])).remarks == (
        f"Read 5 rows from {path} (cp1252, semicolon-separated).",
        "  numbers: 'price', 'rooms'",
        "  nominal: 'town' (3 levels)",
        "  not used: the row names, 'area'",
        "  taken for a title: line 1",
    )


def test_outside_files_need_no_options(shared):
    paths = [path for path in shared.glob("data/*/*.csv") if path.parent.name != "published"]
    assert len(paths) >= 29
    for path in paths:
        found = contents(read_table(path))
        for name, *column in zip(*csv.reader(path.read_text().splitlines()), strict=True):
            kind = str if any(cell[:1].isalpha() for cell in column) else Fraction
            assert found[name] == [kind(cell) if cell else None for cell in column], path
