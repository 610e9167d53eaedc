"""No command overwrites its input, and no advice throws away most of the rows."""

import io
import os
import sys
from pathlib import Path

import pytest

LINE = "x,y\n1,1\n2,2\n4,3\n5,5\n"


def table(header, row, n_rows=30):
    return "\n".join([header, *(",".join(map(str, row(k))) for k in range(n_rows))]) + "\n"


@pytest.mark.parametrize("way", ["name", "link", "hard link", "pipe"])
@pytest.mark.parametrize(
    "line",
    [
        "linear {} --target y --influence a.csv",
        "predict m.json {} --output a.csv",
        "tree {} --target y --save a.csv",
    ],
)
def test_no_command_replaces_its_input(exactfit, monkeypatch, line, way):
    assert exactfit("linear a.csv --target y --save m.json", a=LINE).status == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINE.encode())))
    if "link" in way:
        (os.symlink if way == "link" else os.link)("a.csv", "b.csv")
    name = {"name": "a.csv", "pipe": "-"}.get(way, "b.csv")
    assert "would replace" in exactfit(line.format(name)).refusal
    assert Path("a.csv").read_text() == LINE


def test_another_file_of_the_same_size_is_replaced(exactfit, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(LINE.encode())))
    ran = exactfit("linear - --target y --influence a.csv", a=LINE.replace("5", "6"))
    assert (ran.status, "Read 4 rows" in ran.err) == (0, True)
    assert "leverage" in Path("a.csv").read_text()


NOTES = table("x,note,y", lambda k: (k * k % 7, "ab"[k % 2] * (k < 4), k))


def test_a_mostly_empty_column_is_left_out_and_not_the_rows(exactfit):
    ran = exactfit("linear a.csv --target y", a=NOTES)
    assert "'note' has no value in 26 of 30 rows" in ran.refusal
    assert ran.advised[4:] == ["--exclude", "note"]
    assert exactfit("linear a.csv --formula y~.").advised[4:] == ["--exclude", "note"]


def test_a_formula_that_names_such_a_column_gets_no_command(exactfit):
    refusal = exactfit("linear a.csv --formula y~x+note", a=NOTES).refusal
    assert ("--formula ..." in refusal, "first choice" in refusal) == (True, False)


def test_columns_that_together_empty_most_rows(exactfit):
    """a lacks 12 of the 30 values, and b 9 others."""
    text = table("a,b,y", lambda k: (k % 7 if k >= 12 else "", k % 5 if k < 21 else "", k))
    assert exactfit("linear a.csv --target y", a=text).advised[4:] == [
        *("--exclude", "a", "--drop-missing")
    ]


def test_rows_with_no_target_blame_no_column(exactfit):
    text = table("a,b,y", lambda k: (k % 7, k % 5, k) if k < 9 else (k % 7, "", ""))
    assert exactfit("linear a.csv --target y", a=text).advised[4:] == ["--drop-missing"]


def test_dropped_rows_are_counted_by_column(exactfit):
    text = NOTES + ",a,1\nTotal,,\n"
    ran = exactfit("linear a.csv --target y --drop-missing --skip totals", a=text)
    assert "lack a needed value: 27 (26 in 'note', 1 in 'x')" in ran.err
    assert "rows skipped: 1 (totals)" in ran.err


def test_no_advice_skips_most_rows(exactfit):
    text = table("x,y", lambda k: (k % 7, k, *["a", "b"][: k % 3]))
    refusal = exactfit("linear a.csv --target y", a=text).refusal
    assert ("would lose 20 and keep only 10" in refusal, "first choice" in refusal) == (True, False)


def test_no_advice_calls_all_the_negative_numbers_missing(exactfit):
    text = table("x,y", lambda k: (k % 7, k if k % 3 else f"({k}.5)"))
    refusal = exactfit("linear a.csv --target y", a=text).refusal
    assert ("'(0.5)' is not a number" in refusal, "--missing" in refusal) == (True, False)
