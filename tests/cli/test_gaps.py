"""What the commands say about missing cells and unusable columns."""

from pathlib import Path

import pytest

from tests.data.files.test_workbook import workbook

REGIONS = "region,age,fee,note,y\nNA,,$1,,1\nEU,5,,,2\nNA,NA,$2,,4\nEU,7,$2,,3\nAPAC,8,$3,,1\n"


def test_the_summary_counts_missing_cells(exactfit):
    assert exactfit("tree a.csv --target y", a=REGIONS).err.splitlines()[1:] == [
        "  nominal: 'region' (2 levels, 2 missing; if NA is a level, pass --not-missing NA)",
        "  numbers: 'age' (2 missing), 'fee' ($, 1 missing), 'y'",
        "  empty: 'note'",
    ]
    ran = exactfit("tree a.csv --target y --columns region --not-missing NA")
    assert "'region' (3 levels)\n" in ran.err
    ran = exactfit("tree a.csv --target y", a=REGIONS.replace("NA", ""))
    assert "'region' (2 levels, 2 missing)\n" in ran.err


def test_the_count_covers_every_chunk_once(exactfit):
    text = "x,y\n" + "1,1\n,2\n2,4\n" * 9_000
    ran = exactfit("linear a.csv --target y --drop-missing --plot p.png", a=text)
    assert "'x' (9,000 missing)" in ran.err


@pytest.mark.parametrize("options", ["", "--drop-missing"])
def test_an_empty_column_is_named(exactfit, options):
    refusal = exactfit(f"linear a.csv --target y {options}", a=REGIONS).refusal
    assert "column 'note' has no value in any row; --exclude note leaves" in refusal
    refusal = exactfit(f"tree a.csv --target note {options}").refusal
    assert refusal.endswith("column 'note' has no value in any row\n")


def test_formulas_that_were_never_calculated(exactfit):
    Path("a.xlsx").write_bytes(workbook(a=[["x", "f", "y"], [1, "=A2*2", 1], [2, "=A3*2", 3]]))
    refusal = exactfit("linear a.xlsx --target y --drop-missing").refusal
    assert "column 'f' has no value in any row (a formula has no value until" in refusal
    assert "empty: 'f' (a formula has no value until" in exactfit("tree a.xlsx --target y").err


def test_gaps_that_leave_no_row(exactfit):
    refusal = exactfit("linear a.csv --target y --drop-missing", a="p,q,y\n1,,1\n,2,3\n").refusal
    assert "'p' (1 missing), 'q' (1 missing)" in refusal
    assert "every row has a missing value" in refusal


@pytest.mark.parametrize(
    ("options", "named"), [("", ["name", "ticket", "deck"]), ("--exclude name", ["ticket", "deck"])]
)
def test_all_doubtful_columns_are_named_at_once(exactfit, options, named):
    people = (
        f"Person no {n},{'PC ' * (n == 900)}{n},{n % 7 or 'top'},{n % 2}\n" for n in range(999)
    )
    ran = exactfit(f"tree a.csv --target y {options}", a="name,ticket,deck,y\n" + "".join(people))
    assert [c for c in ("name", "ticket", "deck") if f"--exclude {c}" in ran.refusal] == named
