"""Hypotheses that are written in the terms' names, against statsmodels and against matrices."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from reference import InputError, fit_formula, fit_linear

generator = np.random.default_rng(0)
WAGES = pd.DataFrame({name: generator.normal(size=60) for name in ("wage", "educ", "exper")})
WAGES["region"], WAGES["firm"] = ["east", "north", "south"] * 20, np.arange(60) // 5
MODEL = "wage ~ educ + exper + region"
FIT = fit_formula(MODEL, WAGES)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"errors": "HC3"}, {"cov_type": "HC3"}),
        (
            {"errors": "cluster", "clusters": "firm"},
            {"cov_type": "cluster", "cov_kwds": {"groups": WAGES.firm}},
        ),
    ],
)
def test_equations_are_tested_as_in_statsmodels(ours, theirs):
    fit, peer = fit_formula(MODEL, WAGES, **ours), smf.ols(MODEL, WAGES).fit(use_t=True, **theirs)
    texts = ["region[north] = region[south]", "2*educ + exper = 1"]
    spelled = [text.replace("[", "[T.") for text in texts]
    for text, other in zip(texts, spelled, strict=True):
        found, expected = fit.test(text, level=0.9), peer.t_test(other)
        figures = found.estimate, found.standard_error, found.p_value, found.lower, found.upper
        truth = expected.effect, expected.sd, expected.pvalue, expected.conf_int(0.1)
        np.testing.assert_allclose(figures, np.concatenate([*map(np.ravel, truth)]))
    joint = fit.test(texts)
    np.testing.assert_allclose(joint.f, peer.f_test(spelled).fvalue)
    assert (joint.df, joint.estimate) == (2, None)


@pytest.mark.parametrize(
    ("text", "matrix", "values"),
    [
        ("educ - exper", [[0, 1, -1, 0, 0]], 0),
        ("-(educ+exper)/3==0.1", [[0, -10, -10, 0, 0]], 3),
        ("educ * 2 + 1e-1 = .5 * (Intercept) - 1", [[-5, 20, 0, 0, 0]], -11),
        ("`educ` = exper = 0", [[0, 1, 0, 0, 0], [0, 0, 1, 0, 0]], 0),
        ("educ = 1, exper = 2", [[0, 1, 0, 0, 0], [0, 0, 1, 0, 0]], [1, 2]),
        ("region[east] = region[south]", [[0, 0, 0, 0, 1]], 0),
        (["region", "educ = 1"], np.eye(5)[[1, 3, 4]], [1, 0, 0]),
    ],
)
def test_each_spelling_is_its_matrix(text, matrix, values):
    assert FIT.test(text) == FIT.test(matrix=matrix, values=values)


def test_one_coefficient_has_the_figures_of_the_summary():
    fit = fit_formula("wage ~ region * educ + I(exper ** 2)", WAGES, errors="HC1")
    rows = {row.term: row for row in fit.summary().rows}
    for term, row in rows.items():
        found = fit.test(f"{term} = 0")
        assert (found.estimate, found.standard_error) == (row.coefficient, row.standard_error)
        assert (found.lower, found.upper, found.p_value) == (row.lower, row.upper, row.p_value)


def test_names_may_hold_any_sign():
    names = ["a", "a - b", "b", "x=1", "2019", "lambda"]
    fit = fit_linear(generator.normal(size=(20, 6)), generator.normal(size=20), names=names)
    found = fit.test("a - b + 2019*`2019` = x=1 - lambda")
    assert found == fit.test(matrix=[0, 0, 1, 0, -1, 2019, 1])
    assert fit.test("`a` - b") == fit.test(matrix=[0, 1, 0, -1, 0, 0, 0])


def test_a_combination_of_dependent_columns():
    X, y = [[1, 2], [2, 4], [3, 6], [4, 8]], [1, 3, 2, 5]
    with pytest.warns(UserWarning, match="exactly a combination"):
        fit = fit_linear(X, y)
    found, row = fit.test("x0 + 2*x1 = 0"), fit_linear([[1], [2], [3], [4]], y).summary().rows[1]
    assert (found.estimate, found.upper) == (float(Fraction(11, 10)), row.upper)
    with pytest.raises(InputError, match="cannot be estimated"):
        fit.test("x0 = x1")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("educ = experience", "no term or column 'experience'; it has 'exper'"),
        ("region = 1", "it has 'region\\["),
        ("region[east]", "baseline"),
        ("educ = educ", "nothing to test"),
        ("educ > 0", "no term or column '>'"),
        ("__import__('os') = 1", "no term or column"),
        ("educ = 1e99999999", "no term or column"),
        (["educ = 1", "educ = 2"], "contradict"),
        ([1], "a name or an equation"),
        *(
            (text, "not a linear equation")
            for text in [
                "",
                "educ * exper",
                "1 / educ",
                "educ / 0",
                "educ =",
                "2 educ",
                "educ ** 2",
            ]
        ),
        pytest.param("(" * 999 + "educ" + ")" * 999, "not a linear equation", id="deep"),
    ],
)
def test_what_is_no_linear_hypothesis_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        FIT.test(text)


def test_spaces_in_a_call_and_the_order_of_an_interaction_do_not_matter():
    x = np.arange(12.0)
    fit = fit_formula("y ~ poly(x, 2) + g:z", {"x": x, "z": x % 5, "g": [*"ab"] * 6, "y": x**3 % 7})
    assert fit.test("poly(x,2)2 = z:g[b]") == fit.test(matrix=[[0, 0, 1, 0, -1]])
    with pytest.raises(InputError, match=r"no term or column 'poly\(x, 3\)2'"):
        fit.test("poly(x, 3)2 = 0")
