"""Results that travel: the summary as a frame, and fits side by side."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from markdown_it import MarkdownIt

from reference import InputError, fit_formula, fit_linear, regression_table

FIRMS = sm.datasets.grunfeld.load_pandas().data
SMALL = fit_formula("invest ~ value", FIRMS)
LARGE = fit_formula("invest ~ firm + capital + value", FIRMS, errors="HC1")
AWKWARD = ["a|b", "*c*_d_", "<b>&amp;", "$x^2$", "[e](f)", "g\\h`i`", "50% #1 {~}", "j--k"]


def cells(markup):
    rows = ElementTree.fromstring(f"<all>{markup}</all>").iter("tr")
    return [tuple(cell.text or "" for cell in row) for row in rows]


def test_the_summary_as_a_frame():
    frame, peer = SMALL.summary().to_frame(), smf.ols("invest ~ value", FIRMS).fit()
    assert (frame.index.name, [*frame.index]) == ("term", ["(Intercept)", "value"])
    expected = peer.params, peer.bse, peer.tvalues, peer.pvalues, *peer.conf_int().T.to_numpy()
    columns = ["coefficient", "standard_error", "t", "p_value", "lower", "upper"]
    np.testing.assert_allclose(frame[columns], np.transpose(expected))
    assert frame.estimable.all()


def test_the_figures_are_those_of_statsmodels():
    table = regression_table({"pooled": SMALL, "within": LARGE}, digits=9)
    small = smf.ols("invest ~ value", FIRMS).fit()
    large = smf.ols("invest ~ firm + capital + value", FIRMS).fit(cov_type="HC1")
    assert table.headings == ("", "pooled", "within")
    assert [row[0] for row in table.terms] == ["(Intercept)", "", "value", "", "capital", ""]
    assert table.terms[2:4] == (
        ("value", *(f"{peer.params['value']:#.9g}" for peer in (small, large))),
        ("", *(f"({peer.bse['value']:#.9g})" for peer in (small, large))),
    )
    assert table.terms[4][1] == table.terms[5][1] == ""
    assert table.totals == (
        ("firm effects", "No", "Yes"),
        ("Target", "invest", "invest"),
        ("n", "220", "220"),
        ("R²", f"{small.rsquared:#.9g}", f"{large.rsquared:#.9g}"),
        ("Errors", "classical", "HC1"),
    )


def test_stars_and_folding():
    table = regression_table([LARGE], stars=True, max_levels=11)
    peer = smf.ols("invest ~ firm + capital + value", FIRMS).fit(cov_type="HC1", use_t=True)
    stars = [sum(p < level for level in (0.1, 0.05, 0.01)) for p in peer.pvalues]
    assert [row[1].count("*") for row in table.terms[::2]] == stars
    assert len({*stars}) > 1
    trends = regression_table([fit_formula("invest ~ firm * year", FIRMS)])
    assert [row[0] for row in trends.totals[:2]] == ["firm effects", "firm:year effects"]


@pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")
def test_a_figure_that_means_nothing_is_not_printed():
    X, y = [[1, 2], [2, 4], [4, 8]], [1e20, 3e20, 2e20]
    table = regression_table([fit_linear(X, y), fit_linear(X, y, ridge=1)])
    assert table.terms[2][1] == "not estimable"
    assert table.terms[:2] == (("(Intercept)", "1.500e+20", "1.521e+20"), ("", "(1.637e+20)", ""))
    assert table.totals[-1] == ("Errors", "classical", "none (ridge)")


def test_names_stay_text():
    X = np.random.default_rng(0).normal(size=(60, 41))
    names = [*AWKWARD, *(f"x{j}" for j in range(40 - len(AWKWARD)))]
    table = regression_table({"<i>|\n": fit_linear(X[:, 1:], X[:, 0], names=names)}, stars=True)
    expected = [table.headings, *table.terms, *table.totals]
    assert [row[0] for row in table.terms[2::2]] == names
    assert cells(table.to_html()) == cells(table._repr_html_()) == expected
    assert cells(MarkdownIt().enable("table").render(table.to_markdown())) == expected
    lines = table.to_latex().splitlines()
    assert [line.split(" & ")[0] for line in lines[6:22:2]] == [
        r"a\textbar{}b",
        r"{*}c{*}\_d\_",
        r"\textless{}b\textgreater{}\&amp;",
        r"\$x\textasciicircum{}2\$",
        "{[}e{]}(f)",
        r"g\textbackslash{}h\textasciigrave{}i\textasciigrave{}",
        r"50\% \#1 \{\textasciitilde{}\}",
        "j-{}-k",
    ]
    assert sum(len(re.findall(r"(?<!\\)&", line)) for line in lines) == len(expected)


@pytest.mark.parametrize("fits", [[], [SMALL.summary()], "ab", None])
def test_only_linear_fits_make_a_table(fits):
    with pytest.raises(InputError, match="linear fits"):
        regression_table(fits)


def test_an_offset_is_named():
    data = {"x": [1, 2, 3, 4], "z": [1, 0, 2, 5], "y": [3, 1, 4, 1]}
    table = regression_table([fit_formula(f"y ~ x{more}", data) for more in ("", " + offset(z)")])
    assert ("Offset", "", "offset(z)") in table.totals
