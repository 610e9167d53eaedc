"""What the commands say about missing cells and unusable columns."""

import pytest

REGIONS = "region,age,fee,note,y\nNA,,$1,,1\nEU,5,,,2\nNA,NA,$2,,4\nEU,7,$2,,3\nAPAC,8,$3,,1\n"


def test_the_summary_counts_missing_cells(exactfit):
    assert exactfit("tree a.csv --target y", a=REGIONS).err.splitlines()[1:] == [
        "  nominal: 'region' (2 levels, 2 missing, counting NA)",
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
    assert "column 'note' has no value at all\n    --exclude note " in refusal
    refusal = exactfit(f"tree a.csv --target note {options}").refusal
    assert refusal.endswith("column 'note' has no value at all\n")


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
    assert [c for c in ("name", "ticket", "deck") if f"column {c!r}" in ran.refusal] == named
