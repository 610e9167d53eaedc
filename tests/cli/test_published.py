"""Tables as people publish them fit on the first command, or on the one that its message gives."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

TREE = "tree --max-depth 2 --prune none"


@pytest.mark.parametrize(
    ("file", "line", "advice", "n_rows"),
    [
        ("Advertising.csv", "linear --target Sales", "", 200),
        ("Auto.csv", "linear --target mpg", "--exclude name --missing ? --drop-missing", 392),
        ("Auto.csv", f"{TREE} --target mpg", "--exclude name --missing ?", 397),
        ("Carseats.csv", "linear --target Sales", "", 400),
        ("PlayTennis.csv", f"{TREE} --target PlayTennis", "--exclude sl.no", 14),
        ("Wage.csv", "linear --target wage", "", 3_000),
        ("credit.csv", f"{TREE} --target default", "", 1_000),
        ("housing.data", "linear --target MEDV", "--no-header --target V14", 506),
        ("aligned.txt", "linear --target y", "", 4),
        ("bands.csv", f"{TREE} --target band", "", 6),
        ("long-first-cell.csv", "linear --target y --exclude trees", "", 12),
        ("merged-cells.xlsx", "linear --target y", "", 6),
        ("row-number.csv", f"{TREE} --target go", "--exclude no", 6),
        ("spaces-and-tabs.txt", "linear --target y", "", 4),
        ("unsaved-formulas.xlsx", "linear --target y", "--exclude z", 6),
        ("utf8-naming-a-charset.csv", "linear --target y", "", 300),
    ],
)
def test_a_published_table(exactfit, shared, file, line, advice, n_rows):
    (path,) = [*shared.glob(f"data/published/{file}"), *shared.glob(f"cases/files/{file}")]
    ran = exactfit(f"{line} --json", path)
    if advice:
        assert ran.advised == [*line.split(), "--json", str(path), *advice.split()]
        ran = exactfit("", *ran.advised)
    assert ran.json["n_rows"] == n_rows


def test_utf8_that_names_another_charset(exactfit, shared):
    ran = exactfit("linear --target y", shared / "cases/files/utf8-naming-a-charset.csv")
    assert "Zürich" in ran.out


def test_a_format_that_is_not_read(exactfit, shared):
    ran = exactfit("tree --target play", shared / "data/published/weather.numeric.arff")
    assert "the ARFF format is not one that exactfit reads" in ran.refusal


@pytest.mark.skipif(os.name != "posix" or not shutil.which("bash"), reason="needs bash")
@pytest.mark.parametrize(
    "name",
    ["$(echo run)", "it's", 'a "b", c', "two\nlines", "-x", "*", "\x1b[2J", "long " * 20 + "é"],
)
def test_the_advised_command_survives_a_shell(exactfit, name):
    heading = '"' + name.replace('"', '""') + '"'
    Path("my file.csv").write_text(f"{heading},x,y\nAnn,1,1\nBob,2,3\nCy,4,4\n", encoding="utf-8")
    command = exactfit("linear --target y --json", "my file.csv").refusal.partition("each time:")[2]
    echoing = "exactfit() { printf '%s\\0' \"$@\"; }"
    words = subprocess.check_output(["bash", "-c", echoing + command]).decode().split("\0")[:-1]
    assert exactfit("", *words).json["terms"][1:] == ["x"]
