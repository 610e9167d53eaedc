"""New rows whose percent or currency signs are not those that a model was fitted to."""

from pathlib import Path

import pytest

from tests.data.files.test_workbook import workbook


def rows(x, y="{}"):
    """y is twice the number that is written for x."""
    return "x,y\n" + "".join(f"{x.format(n)},{y.format(2 * n)}\n" for n in (1, 2, 4, 5))


@pytest.mark.parametrize("command", ["linear", "tree --prune none"])
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{}%", "{}", "'1' has no sign, but the model was fitted to numbers with the sign %"),
        ("{}%", "${}", "'$1' has the sign $, but"),
        ("{}", "{}%", "'1%' has the sign %, but the model was fitted to numbers with no sign"),
        ("{} €", "${}", "'$1' has the sign $, but the model was fitted to numbers with the sign €"),
        ("{} €", "{}%", "'1%' has the sign %, but the model was fitted to numbers with the sign €"),
    ],
)
def test_a_change_of_unit_stops_with_a_question(exactfit, command, old, new, cause):
    exactfit(f"{command} a.csv --target y --save m.json", a=rows(old), b=rows(new))
    for line in ("predict m.json b.csv", "tree a.csv --target y --validation b.csv"):
        refusal = exactfit(line).refusal
        assert f"b.csv: line 2, column 'x': {cause}" in refusal
        assert refusal.endswith(f"exactfit {line} --ignore-unit x\n")
        assert exactfit(f"{line} --ignore-unit x").status == 0


@pytest.mark.parametrize(
    ("old", "new"), [("{}%", "4 %"), ("{} €", "€4"), ("{} €", "4"), ("{}", "$4")]
)
def test_the_same_unit_or_money_with_no_sign(exactfit, old, new):
    exactfit("linear a.csv --target y --save m.json", a=rows(old))
    assert exactfit("predict m.json b.csv", b=f"X\n{new}\n").rows[1] == [new, "8.0"]


def test_an_empty_column_has_no_unit_to_change(exactfit):
    exactfit("tree a.csv --target y --prune none --save m.json", a=rows("{}%"))
    assert exactfit("predict m.json b.csv", b="x,z\nNA,1\n").status == 0


def test_the_target_of_validation_rows_keeps_its_unit_too(exactfit):
    ran = exactfit("tree a.csv --target y --validation b.csv", a=rows("{}", "{}%"), b=rows("{}"))
    assert "column 'y': '2' has no sign" in ran.refusal


def test_a_percent_cell_of_a_workbook_is_not_divided_again(exactfit):
    exactfit("linear a.csv --target y --save m.json", a=rows("{}%"))
    Path("b.xlsx").write_bytes(workbook(new=[["x"], [0.04]]))
    assert "as a workbook holds it" in exactfit("predict m.json b.xlsx").refusal
    assert exactfit("predict m.json b.xlsx --ignore-unit x").out == "x,prediction\n0.04,8.0\n"
