import io
import json
from decimal import Context
from pathlib import Path

import numpy as np
import pytest

from benchmarks.harness import peak_bytes

LINE = "x,y\n1,1\n2,2\n4,3\n"
"""By hand: the slope is Sxy/Sxx = 3/(14/3), and the line passes through (7/3, 2)."""

CERTIFIED = "--target y --json --digits 15"
NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{n}" for n in range(1, 6)]
NIST_ANOVA = ["SiRstv", "AtmWtAg", *(f"SmLs0{n}" for n in range(1, 10))]


def agrees(ours, certified):
    if isinstance(ours, str | int):
        return str(ours) == str(certified)
    digits = Context(prec=15).create_decimal
    return digits(ours) == digits(certified)


def test_agreement_sees_the_fifteenth_digit():
    assert agrees(1 / 3, "0.333333333333333")
    assert not agrees(1 / 3, "0.333333333333334")


@pytest.mark.parametrize("name", NIST)
def test_certified_regressions(exactfit, shared, name):
    certified = json.loads((shared / "data/nist/certified.json").read_text())[name]
    options = f"--degree {certified['degree']}" + " --no-intercept" * (not certified["intercept"])
    ours = exactfit(f"linear {CERTIFIED} {options}", shared / f"data/nist/{name}.csv").json
    pairs = [(ours[key], certified[key]) for key in ("residual_sd", "r_squared")]
    for key in ("coefficients", "standard_errors"):
        pairs += zip(ours[key], certified[key], strict=True)
    pairs += [((ours | ours["anova"])[key], value) for key, value in certified["anova"].items()]
    assert [pair for pair in pairs if not agrees(*pair)] == []


@pytest.mark.parametrize("name", NIST_ANOVA)
def test_certified_analyses_of_variance(exactfit, shared, name):
    folder = shared / "data/nist_anova"
    certified = json.loads((folder / "certified.json").read_text())[name]
    ours = exactfit(f"linear {CERTIFIED} --nominal group", folder / f"{name}.csv").json
    figures = ours | ours["anova"]
    pairs = [
        (figures[key.replace("between", "regression").replace("within", "residual")], value)
        for key, value in certified.items()
    ]
    assert len(pairs) == 9
    assert [pair for pair in pairs if not agrees(*pair)] == []


def test_printed_digits_are_rounded_once(exactfit):
    """The mean is 0.35 and a little, but its nearest float lies below 0.35."""
    line, text = "linear a.csv --target y", "y\n0\n0.7000000000000000000001\n"
    assert exactfit(f"{line} --digits 1", a=text).out.splitlines()[1].split()[1] == "0.4"
    assert exactfit(f"{line} --json").json["coefficients"] == [0.35]


def test_the_table_is_the_result_and_what_was_read_a_remark(exactfit):
    ran = exactfit("linear a.csv --target Y --digits 4", a=LINE)
    assert [line.split()[:2] for line in ran.out.splitlines()[1:3]] == [
        ["(Intercept)", "0.5"],
        ["x", "0.6429"],
    ]
    assert ran.err == "Read 3 rows from a.csv (UTF-8, comma-separated).\n  numbers: 'x', 'y'\n"


def test_standard_input(exactfit, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(LINE.encode())))
    assert exactfit("linear - --target y --json").json["coefficients"] == [1 / 2, 9 / 14]


def test_decimals_are_exact_so_a_sum_of_columns_is_dependent(exactfit):
    text = "a,b,c,y\n0.1,0.2,0.3,1\n0.2,0.5,0.7,2\n0.7,0.1,0.8,4\n0.3,0.3,0.6,1\n0,0.1,0.1,0\n"
    ran = exactfit("linear a.csv --target y --json", a=text)
    assert (ran.json["rank"], ran.json["standard_errors"][1:]) == (3, ["NaN"] * 3)
    assert "not estimable" in ran.err


def test_a_perfect_fit_has_infinity_as_a_string(exactfit):
    assert (
        exactfit("linear a.csv --target y --json", a="x,y\n1,1\n2,2\n4,4\n").json["f"] == "Infinity"
    )


def test_the_target_alone_gives_its_mean(exactfit):
    assert exactfit("linear a.csv --target y --json", a="y\n1\n2\n6\n").json["coefficients"] == [3]


def test_weights_columns_and_missing_rows(exactfit):
    text = "x,y,w,note\n1,1,1,a\n2,2,1,b\n4,3,2,c\n9,9,0,d\n,5,1,e\n"
    line = "linear a.csv --target y --weights w --columns x --json"
    assert (
        "line 6, column 'x': the value is missing\n    --drop-missing"
        in exactfit(line, a=text).refusal
    )
    ran = exactfit(f"{line} --drop-missing")
    assert ran.json["coefficients"] == [14 / 27, 17 / 27]  # Σw = 4, Σx = 11, Σx² = 37, Σxy = 29
    assert "weight of zero: 2." in ran.err


def test_a_level_may_first_come_in_a_late_chunk(exactfit):
    text = "g,y\n" + "b,1\nc,5\n" * 15_000 + "a,3\n"
    ours = exactfit("linear a.csv --target y --json", a=text).json
    assert (ours["terms"], ours["coefficients"]) == (["(Intercept)", "g[b]", "g[c]"], [3, -2, 2])


def test_memory_does_not_grow_with_the_rows(exactfit):
    def peak(n_rows):
        cells = np.random.default_rng(0).integers(0, 100, (n_rows, 20))
        np.savetxt("a.csv", cells, "%d", ",", header=",".join("abcdefghijklmnopqrsy"), comments="")
        return peak_bytes(lambda: exactfit("linear a.csv --target y --json").json)

    peak(100)  # loads what is loaded once
    assert peak(50_000) < 1.5 * peak(8_000)  # keeping the numbers alone would double it


def test_the_residual_plot(exactfit):
    assert exactfit("linear a.csv --target y --plot r.png", a=LINE).status == 0
    assert Path("r.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--target z", "no column 'z'"),
        ("--target y --weights y", "the same column"),
        ("--target y --nominal y", "cannot be both"),
        ("--target y --level 95", "--level"),
        ("--target y --level 1e999999999", "past the limit"),
        ("--target y --level nan", "--level"),
        ("--target y --degree 1000000", "--degree"),
        ("--target y --save a.csv", "would replace an input"),
        ("--target y --save m.png --plot ./m.png", "would replace --save"),
        ("--target y --save absent/m.json", "no folder"),
        ("--target y --plot r.doc", ".png"),
        ("", "--target"),
    ],
)
def test_bad_options_change_no_file(exactfit, options, cause):
    assert cause in exactfit(f"linear a.csv {options}", a=LINE).refusal
    assert [(p.name, p.read_text()) for p in Path().iterdir()] == [("a.csv", LINE)]


def test_a_text_target_is_refused(exactfit):
    assert "must hold numbers" in exactfit("linear a.csv --target y", a="x,y\n1,a\n2,b\n").refusal


def test_an_absent_file(exactfit):
    assert (
        exactfit("linear a.csv --target y").refusal == "Error: a.csv: No such file or directory\n"
    )
