import random
from fractions import Fraction
from pathlib import Path

import pyarrow.parquet
import pytest

from reference import fit_classification_tree, fit_linear, fit_regression_tree
from reference.models import save
from tests.data.files.samples import written

GROUPS = "g,x,y\na,1,1\na,2,2\nb,1,11\nb,2,12\nb,3,13\n"
"""y is x, and 10 more in group b."""


@pytest.mark.parametrize("command", ["linear", "tree --prune none"])
def test_the_same_bits_as_in_memory_with_columns_matched_by_name(exactfit, command):
    rng = random.Random(0)

    def rows():
        return [[*(f"{rng.gauss(0, 9):.20f}" for _ in "yab"), rng.choice("pqr")] for _ in range(30)]

    def features(rows):
        return [[Fraction(a), Fraction(b), g] for _, a, b, g in rows]

    old, new = rows(), rows()
    fit = fit_linear if command == "linear" else fit_regression_tree
    model = fit(features(old), [Fraction(row[0]) for row in old], nominal=[2])
    exactfit(f"{command} a.csv --target y --save m.json", a=written(["yabg", *old]))
    text = written([row[::-1] for row in ["yAbg", *new]], delimiter="\t")
    header, *ours = exactfit("predict m.json b.csv", b=text).rows
    assert header == ["g", "b", "A", "y", "prediction"]
    assert [row[:-1] for row in ours] == [row[::-1] for row in new]
    assert [float(row[-1]) for row in ours] == model.predict(features(new)).tolist()


def test_a_parquet_column_of_lists_is_left_out_and_named(exactfit):
    save(fit_linear({"x": [0, 1]}, [1, 3]), "m.json")
    pyarrow.parquet.write_table(pyarrow.table({"tags": [[1, 2]], "x": [2]}), "a.parquet")
    ran = exactfit("predict m.json a.parquet")
    assert ran.rows == [["x", "prediction"], ["2", "5.0"]]
    assert "tags" in ran.err


def test_a_model_of_an_array_takes_columns_by_place(exactfit):
    save(fit_linear([[1, 0], [0, 1]], [1, 10], intercept=False), "m.json")
    assert exactfit("predict m.json a.csv", a="p,q\n2,3\n").rows[1] == ["2", "3", "32.0"]
    assert "--columns" in exactfit("predict m.json a.csv", a="p,q,r\n2,3,4\n").refusal
    assert exactfit("predict m.json a.csv --columns r,p").rows[1][-1] == "24.0"


def test_levels_from_python_are_found_as_a_spreadsheet_writes_them(exactfit):
    X = [[True, 4.0], [False, 4.0], [True, 2.5], [False, 2.5]]
    save(fit_regression_tree(X, [1, 2, 3, 4], nominal=[0, 1], names=["p", "q"]), "m.json")
    ran = exactfit("predict m.json a.csv", a="p;q\nFALSE;4\ntrue;2,5\n")
    assert ran.out == "p;q;prediction\nFALSE;4;2,0\ntrue;2,5;3,0\n"
    assert "new to the model" not in ran.err


def test_probabilities_and_a_name_that_is_taken(exactfit):
    save(fit_classification_tree([[0]] * 4, [*"abbb"], names=["prediction"]), "m.json")
    assert exactfit("predict m.json a.csv --probabilities", a=",prediction\nAnn,5\n").rows == [
        ["", "prediction", "probability a", "probability b", "prediction_"],
        ["Ann", "5", "0.25", "0.75", "b"],
    ]


def test_a_tree_takes_new_levels_and_gaps(exactfit):
    exactfit("tree a.csv --target y --max-depth 1 --prune none --save m.json", a=GROUPS)
    ran = exactfit("predict m.json b.csv", b="g,x\nA,1\nc,1\n,1\n")
    assert [row[-1] for row in ran.rows[1:]] == ["1.5", "12.0", "12.0"]
    assert "line 3, column 'g': 'c' is new to the model" in ran.err


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("g,x\na,1\nc,1\n", "", "line 3, column 'g': 'c' is new to the model"),
        ("g,x\na,1\nb,\n", "", "line 3, column 'x': the value is missing\n    --leave-blank"),
        ("g,x\n" + "a,1\n" * 26_000 + "a,oops\n", "", "line 26002"),
        ("g,z\na,1\n", "", "no column 'x'"),
        ("g,x\na,1\n", "--probabilities", "needs a classification tree"),
    ],
    ids=["level", "gap", "late word", "column", "probabilities"],
)
def test_a_refusal_leaves_no_half_of_a_table(exactfit, text, options, cause):
    exactfit("linear a.csv --target y --save m.json", a=GROUPS)
    assert cause in exactfit(f"predict m.json b.csv {options}", b=text).refusal
    assert cause in exactfit(f"predict m.json b.csv --output c.csv {options}", c="old").refusal
    assert Path("c.csv").read_text() == "old"


def test_the_model_remembers_what_means_a_missing_value(exactfit):
    exactfit("linear a.csv --target y --missing -999 --save m.json", a=GROUPS)
    assert "the value is missing" in exactfit("predict m.json b.csv", b="g,x\na,-999\n").refusal
    assert exactfit("predict m.json b.csv --not-missing -999").rows[1][-1] == "-999.0"


def test_rows_with_gaps_can_be_left_out(exactfit):
    exactfit("linear a.csv --target y --save m.json", a=GROUPS)
    ran = exactfit("predict m.json b.csv --drop-missing --output c.csv", b="g,x\na,\nb,7\n")
    assert Path("c.csv").read_text() == "g,x,prediction\nb,7,17.0\n"
    assert "left out for a missing value: 1." in ran.err
    assert exactfit("predict m.json b.csv --drop-missing", b="g,x\na,\n").rows == [
        ["g", "x", "prediction"]
    ]


@pytest.mark.parametrize(
    ("text", "is_formula"),
    [
        *((text, True) for text in ("=1+1", "+A1", "-2+3", "@SUM(A1)", '=HYPERLINK("x","y")')),
        *((text, False) for text in ("[bold]", "<b>", "$x$", '"', "a,b", "a\nb", "東京", "-")),
    ],
)
def test_text_stays_text(exactfit, text, is_formula):
    save(fit_classification_tree([[0]], [text], names=[text]), "m.json")
    table = written([[text, "note"], ["-1,5", text]])
    shown = "'" * is_formula + text
    expected = [[shown, "note", "prediction"], ["-1,5", shown, shown]]
    assert exactfit("predict m.json a.csv", a=table).rows == expected
    assert exactfit("predict m.json a.csv --verbatim").rows[1] == ["-1,5", text, text]


def test_rows_that_cannot_be_predicted_can_stay_with_a_blank(exactfit):
    exactfit("linear a.csv --target y --save m.json", a=GROUPS)
    for new in ("g,x\na,?\nc,1\nb,7\n", "g,x\nc,1\na,\nb,7\n"):
        ran = exactfit("", *exactfit("predict m.json b.csv", b=new).advised)
        assert [row[-1] for row in ran.rows] == ["prediction", "", "", "17.0"]
        assert "left blank: 2." in ran.err


def test_a_new_ordinal_level_stops_a_tree_or_is_left_blank(exactfit):
    exactfit(
        "tree a.csv --target y --columns g --ordinal g=a,b --prune none --save m.json", a=GROUPS
    )
    ran = exactfit("predict m.json b.csv", b="g\nc\nb\n")
    assert "line 2, column 'g': 'c' is new to the model" in ran.refusal
    assert exactfit("", *ran.advised).rows[1:] == [["c", ""], ["b", "12.0"]]


@pytest.mark.parametrize("kind", ["confidence", "prediction"])
def test_intervals_agree_with_statsmodels(exactfit, kind):
    import statsmodels.api as sm

    exactfit("linear a.csv --target y --save m.json", a="x,y\n1,1\n2,3\n4,4\n7,9\n")
    line = f"predict m.json b.csv --intervals {kind} --level 0.9 --leave-blank"
    header, blank, row = exactfit(line, b="x\nNA\n5\n").rows
    assert (header, blank) == (["x", "lower", "upper", "prediction"], ["NA", "", "", ""])
    theirs = sm.OLS([1, 3, 4, 9], sm.add_constant([1, 2, 4, 7])).fit().get_prediction([1, 5])
    ends = theirs.conf_int(obs=kind == "prediction", alpha=0.1)[0]
    assert [*map(float, row[1:])] == pytest.approx([*ends, *theirs.predicted_mean], rel=1e-12)


def test_the_models_complaints_name_the_files_line(exactfit):
    exactfit("linear a.csv --formula y~sqrt(x) --save m.json", a="x,y\n1,2\n4,4\n")
    ran = exactfit("predict m.json b.csv", b="x\n9\n\n-1\n16\n-2\n")
    assert "b.csv: line 4: sqrt(x)" in ran.refusal
    assert [row[1] for row in exactfit("", *ran.advised).rows[1:]] == ["6.0", "", "8.0", ""]
    exactfit("linear a.csv --target y --save m.json", a="a,b,y\n1,2,1\n2,4,3\n3,6,2\n")
    ran = exactfit("predict m.json b.csv", b="a,b\n" + "1,2\n" * 26_000 + "1,10\n")
    assert "Warning: b.csv: line 26002: the fitted columns are dependent" in ran.err


def test_a_new_number_among_levels_that_are_numbers(exactfit):
    exactfit("tree a.csv --target y --columns x --nominal x --alpha 0 --save m.json", a=GROUPS)
    assert "'7' is new to the model; such" in exactfit("predict m.json b.csv", b="x\n7\n").err


@pytest.mark.parametrize("fit", [fit_linear, fit_regression_tree])
@pytest.mark.parametrize("nominal", [[], ["b"]])
def test_booleans_from_python_and_their_csv(exactfit, fit, nominal):
    import pandas as pd

    X = pd.DataFrame({"b": [True, False, True, False], "x": [0, 0, 1, 1]})
    save(fit(X, [10, 0, 11, 1], nominal=nominal), "m.json")
    rows = exactfit("predict m.json a.csv", a=X.to_csv()).rows
    assert [float(row[-1]) for row in rows[1:]] == [10, 0, 11, 1]


@pytest.mark.parametrize("levels", [["'a'", "a", "'?'", "''"], ["True", "False", "TRUE", "'3'"]])
def test_cells_match_levels_that_were_stored_with_quotes_or_as_text(exactfit, levels):
    X = [[level] for level in levels]
    save(fit_regression_tree(X, [1, 2, 3, 4], nominal=[0], names=["'g'"]), "m.json")
    ran = exactfit("predict m.json a.csv", a="\n".join(["'g'", *levels]))
    assert [row[-1] for row in ran.rows[1:]] == ["1.0", "2.0", "3.0", "4.0"]


def test_the_arguments_the_wrong_way_round(exactfit):
    exactfit("linear a.csv --target y --save m.json", a=GROUPS)
    assert "a.csv is not a model file" in exactfit("predict a.csv m.json").refusal


@pytest.mark.parametrize("ask", ["predict m.json", "tree a.csv --target y --validation"])
def test_a_tree_needs_only_the_columns_that_it_asks_about(exactfit, ask):
    """x gives the split and twin its surrogate. The others tell nothing."""
    old = "size,x,n,twin,g,y\nS,1,1,1,p,0\nL,2,2,2,q,0\nS,3,1,3,p,8\nL,4,2,4,q,8\n"
    order = "--ordinal size=S,L" * ask.startswith("tree")
    exactfit("tree a.csv --target y --ordinal size=S,L --surrogates --alpha 0 --save m.json", a=old)
    line = f"{ask} b.csv {order}" + " --surrogates --json" * bool(order)
    for new in ["x,twin,y\n1,4,0\n,4,8\n", "n,size,x,twin,y\n?,XL,1,4,0\n5%,,,4,8\n"]:
        ran = exactfit(line, b=new)
        if order:
            assert (ran.json["n_leaves"], ran.json["validation_risk"]) == (2, 0)
        else:
            assert [row[-1] for row in ran.rows[1:]] == ["0.0", "8.0"]
    refusal = exactfit(line, b="g,y\np,0\n").refusal
    assert "no columns 'x', 'twin', which the model needs; line 1 has 'g', 'y'" in refusal


def test_a_tree_of_one_leaf_needs_no_column(exactfit):
    exactfit("tree a.csv --target y --max-depth 0 --save m.json", a=GROUPS)
    assert exactfit("predict m.json b.csv", b="who\nAnn\n").out == "who,prediction\nAnn,7.8\n"


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("who;x\nKöln;-1,5\n", "", "who;x;prediction\nKöln;-1,5;-0,75\n"),
        ("who;x\nKöln;1\n", "", "who;x;prediction\nKöln;1;0,5\n"),
        ("who;x\nBern;1.5\n", "", "who;x;prediction\nBern;1.5;0.75\n"),
        ("who;x\nBern;1\n", "--decimal point", "who;x;prediction\nBern;1;0.5\n"),
        ("z;x\n2.5;1\n", "", "z;x;prediction\n2.5;1;0.5\n"),
        ('who,x\nKöln,"1,5"\n', "", 'who,x,prediction\nKöln,"1,5","0,75"\n'),
        ('tags,x\n"1,5",1\n', "", 'tags,x,prediction\n"1,5",1,0.5\n'),
        ("who\tx\nKöln\t1,5\n", "", 'who,x,prediction\nKöln,"1,5",0.75\n'),
    ],
)
def test_a_csv_file_keeps_its_delimiter_and_decimal_mark(exactfit, text, options, expected):
    save(fit_linear([[0], [2]], [0, 1], names=["x"]), "m.json")
    assert exactfit(f"predict m.json a.csv {options}", a=text).out == expected


def test_a_decimal_comma_reaches_probabilities_and_no_text(exactfit):
    save(fit_classification_tree([[0]] * 4, ["a", *["v1.2"] * 3], names=["x"]), "m.json")
    ran = exactfit("predict m.json a.csv --probabilities", a="x;z\n1,5;p\n")
    assert ran.out.splitlines()[1] == "1,5;p;0,25;0,75;v1.2"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict m.json a.csv --output o.xlsx", "writes CSV, not .xlsx; name the file o.csv"),
        ("predict m.json a.csv --output o.TSV", "writes CSV, not .TSV"),
        ("linear a.csv --target y --save o.csv", "writes JSON, not .csv"),
        ("tree a.csv --target y --dot o.png", "writes DOT, not .png"),
    ],
)
def test_a_name_that_promises_another_format(exactfit, line, cause):
    exactfit("linear a.csv --target y --save m.json", a=GROUPS)
    assert cause in exactfit(line).refusal
    assert not [*Path().glob("o.*")]
