"""`exactfit linear` with formulas, robust errors, tests and diagnostics, against statsmodels."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from reference.data.files import open_table

FIRMS = sm.datasets.grunfeld.load_pandas().data
PLAIN = "linear firms.csv --target invest --columns value,capital"


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.fixture
def run(exactfit):
    """The command, on a file whose empty columns make it so wide that it takes three chunks."""
    lines = FIRMS.to_csv(index=False).splitlines()
    Path("firms.csv").write_text("".join(line + "," * 500 + "\n" for line in lines))
    with open_table("firms.csv") as file:
        assert len([*file.chunks()]) == 3
    return exactfit


@pytest.mark.parametrize(
    ("options", "errors", "extra"),
    [
        ("--errors HC3", "HC3", None),
        ("--errors HAC --lags 3", "HAC", {"maxlags": 3}),
        ("--errors cluster --clusters year", "cluster", {"groups": FIRMS.year}),
    ],
)
def test_robust_errors_with_weights(run, options, errors, extra):
    model = smf.wls("invest ~ value", FIRMS, weights=FIRMS.capital)
    peer = model.fit(cov_type=errors, cov_kwds=extra, use_t=True)
    line = f"linear firms.csv --target invest --columns value --weights capital {options}"
    found = run(f"{line} --json --save fit.json").json
    close(found["standard_errors"], peer.bse)
    close(found["p_values"], peer.pvalues)
    assert f"Standard errors, tests and intervals: {found['errors']}" in run(line).out


def test_a_formula_with_its_tests_and_tables(run):
    peer = smf.ols("np.log(invest) ~ firm + value * capital", FIRMS).fit()
    small = smf.ols("np.log(invest) ~ value", FIRMS).fit()
    run("linear firms.csv --save small.json --formula", "log(invest) ~ value")
    line = "linear firms.csv --test firm --anova II --vif --compare small.json"
    more = (
        "--equation",
        "0," * 11 + "1,-2,0=-1/4",
        "--formula",
        "log(invest) ~ firm + value * capital",
    )
    found = run(f"{line} --json", *more).json
    close(found["coefficients"], peer.params)
    by_term = sm.stats.anova_lm(peer, typ=2).F
    close([row["f"] for row in found["anova_by_term"]["rows"]], by_term[:-1])
    equation = peer.f_test(([0] * 11 + [1, -2, 0], -0.25)).fvalue
    close(
        [t["f"] for t in found["tests"]], [by_term["firm"], equation, peer.compare_f_test(small)[0]]
    )
    inverse = np.linalg.inv(np.corrcoef(peer.model.exog[:, 1:].T))
    close([*found["vif"].values()], inverse.diagonal())
    text = run(line, *more).out
    for words in ("Test of firm = 0\nF: ", "Analysis of variance (type II)", "Variance inflation"):
        assert words in text


def test_a_formula_reads_only_its_columns_and_names_a_bad_line(exactfit):
    rows = "x,y,note\n1,1,\n2,2,a\n4,3,\n0,5,b\n"
    assert exactfit("linear a.csv --json --formula y~x", a=rows).json["n_rows"] == 4
    assert "a.csv: line 5: " in exactfit("linear a.csv --formula y~log(x)").refusal


def test_influence_and_its_plots(run):
    assert run(f"{PLAIN} --influence rows.csv --diagnostics four.svg").status == 0
    found = pd.read_csv("rows.csv")
    peer = smf.ols("invest ~ value + capital", FIRMS).fit().get_influence()
    assert found.line.tolist() == [*range(2, 222)]
    close(found.leverage, peer.hat_matrix_diag)
    close(found.cooks_distance, peer.cooks_distance[0])
    assert "Residuals vs leverage" in Path("four.svg").read_text()


def test_ridge(exactfit):
    """Sxy/(Sxx + λ) = 3/(14/3 + 4/3)."""
    found = exactfit("linear a.csv --target y --ridge 4/3 --json", a="x,y\n1,1\n2,2\n4,3\n").json
    assert (found["coefficients"][1], found["p_values"]) == (0.5, ["NaN", "NaN"])


def test_a_column_that_only_rounding_sets_apart(exactfit):
    degrees = [(67, 41), (72, 36), (74, 12), (62, 18), (65, 23), (59, 19)]
    rows = "F,C,y\n" + "".join(f"{f},{(f - 32) * 5 / 9:.10g},{y}\n" for f, y in degrees)
    found = exactfit("linear a.csv --target y --json", a=rows).json
    assert (found["rank"], found["notes"][0][:16]) == (2, "C: a combination")
    assert exactfit("linear a.csv --target y --json --exact-rank").json["rank"] == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--formula invest~value", "either --target COLUMN or --formula"),
        ("--errors cluster", "--errors cluster needs --clusters"),
        ("--lags 2", "--lags needs --errors HAC"),
        ("--errors HC4", "--errors must be one of"),
        ("--anova III", "--anova must be one of"),
        ("--equation 1,x", "--equation takes a number"),
        ("--equation 1,2", "rows of 3 numbers"),
        ("--test size", "no term or column 'size'"),
        ("--ridge 1 --vif", "ridge"),
        ("--influence firms.csv", "would replace an input"),
        ("--influence rows.xlsx", "writes CSV"),
    ],
)
def test_a_senseless_option_is_refused(run, options, message):
    assert message in run(f"{PLAIN} {options}").refusal


@pytest.mark.parametrize(("option", "error"), [("", 0.254128), ("--nested-levels count", 0.359391)])
def test_levels_nested_in_the_clusters(exactfit, option, error):
    rows = "firm,x,y\na,1,1\na,2,3\nb,1,2\nb,3,5\nc,2,4\nc,5,9\nd,1,0\nd,4,7\n"
    line = f"linear t.csv --formula y~x+firm --errors cluster --clusters firm --json {option}"
    found = exactfit(line, t=rows).json
    assert round(found["standard_errors"][1], 6) == error
    assert any("--nested-levels count" in note for note in found["notes"]) == (not option)


def test_a_weighted_prediction_interval_needs_the_new_weights(exactfit):
    rows = "x,y,w\n1,2.1,1000\n2,3.9,1000\n3,6.2,1000\n4,7.8,1000\n5,10.1,1000\n"
    exactfit("linear t.csv --target y --weights w --save m.json", t=rows)
    line = "predict m.json t.csv --intervals prediction"
    assert "--weights COLUMN" in exactfit(line).refusal
    assert [round(float(x), 2) for x in exactfit(f"{line} --weights w").rows[3][3:5]] == [
        5.36,
        6.68,
    ]
    assert "--intervals prediction" in exactfit("predict m.json t.csv --weights w").refusal
    assert "line 3" in exactfit(f"{line} --weights w", t="x,w\n1,2\n2,0\n").refusal


def test_a_line_is_nested_in_its_levels(exactfit):
    exactfit("linear t.csv --formula y~x --save m.json", t="x,y\n1,1\n1,2\n2,5\n2,6\n3,4\n3,5\n")
    found = exactfit("linear t.csv --formula y~C(x) --compare m.json --json").json
    close(found["tests"][0]["f"], 50 / 3)


@pytest.mark.parametrize(
    "larger",
    [
        "t.csv --formula y~town",
        "- --target y --exclude region",
        "t.csv --formula y~town --errors HC0",
    ],
)
def test_compare_finds_a_nesting_that_lies_in_the_rows(exactfit, monkeypatch, larger):
    """Town d has no target, so neither fit knows it, and the last row has no place at all."""
    rows = "town,region,y\na,w,1\na,w,3\nb,w,4\nb,w,8\nc,s,2\nc,s,4\nd,s,\n,,7\n"
    exactfit("linear t.csv --formula y~region --drop-missing --save m.json", t=rows)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(rows.encode())))
    found = exactfit(f"linear {larger} --drop-missing --compare m.json --json").json
    # The means of a and b are 4 apart. That has the variance s² = 12/3, or (2 + 8)/4 under HC0.
    close(found["tests"][0]["f"], 16 / (2.5 if "HC0" in larger else 4))


def test_compare_says_when_the_rows_show_no_nesting(exactfit):
    rows = "town,side,y\na,n,1\na,s,3\nb,n,4\nb,n,8\nc,s,2\nc,s,4\n"
    exactfit("linear t.csv --formula y~side --save m.json", t=rows)
    refusal = exactfit("linear t.csv --formula y~town --compare m.json").refusal
    assert "not nested" in refusal
    assert "as data" not in refusal


def test_equations_by_name(run):
    peer = smf.ols("invest ~ value + capital", FIRMS).fit()
    tests = "--test", "2*value = capital", "--test", "value = 0.1, capital = 0.2"
    single, joint = run(f"{PLAIN} --json --level 0.9", *tests).json["tests"]
    expected = peer.t_test("2*value = capital")
    close([single["lower"], single["upper"]], expected.conf_int(0.1)[0])
    close(joint["f"], peer.f_test("value = 0.1, capital = 0.2").fvalue)
    assert (joint["hypothesis"], "estimate" in joint) == ("value = 0.1 and capital = 0.2", False)
    assert f"Estimate: {expected.effect[0]:.6g}," in run(PLAIN, *tests).out


def test_a_table_from_model_files(run):
    run(f"{PLAIN} --save a.json")
    run(
        "linear firms.csv --formula invest~value+firm --errors cluster --clusters firm",
        "--save",
        "b.json",
    )
    run("tree firms.csv --target invest --columns value --save tree.json")
    lines = [line.split() for line in run("table a.json b.json --name A --name B").out.splitlines()]
    peers = (smf.ols(f"invest ~ value + {x}", FIRMS).fit() for x in ("capital", "firm"))
    assert lines[0] == ["A", "B"]
    assert ["value", *(f"{peer.params['value']:#.4g}" for peer in peers)] in lines
    assert ["Errors", "classical", "11", "clusters"] in lines
    for kind, start in (("markdown", "|"), ("latex", "\\begin{tabular}"), ("html", "<div")):
        assert run(f"table a.json --format {kind}").out.startswith(start)
    assert "holds a tree" in run("table a.json tree.json").refusal
    assert "once for each" in run("table a.json b.json --name A").refusal
