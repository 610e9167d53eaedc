"""Tests, intervals and diagnostics: against statsmodels, and where they make no sense."""

import math
from dataclasses import astuple

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.stats.outliers_influence import variance_inflation_factor

from reference import CollinearityWarning, InputError, fit_linear, plot
from reference.linear import fit_formula
from tests.linear.problems import noisy


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.fixture(scope="module")
def firms():
    return sm.datasets.grunfeld.load_pandas().data


@pytest.mark.parametrize(("kind", "typ"), [("sequential", 1), ("II", 2)])
def test_the_analysis_of_variance_is_that_of_statsmodels(firms, kind, typ):
    formula, firms = "invest ~ firm + value + capital + value:capital", firms[7:]
    peer = sm.stats.anova_lm(smf.ols(formula, firms).fit(), typ=typ)
    table = fit_formula(formula, firms).anova(kind)
    assert [row.term for row in table] == [*peer.index[:-1]]
    for row in (*table, table.residual):
        expected = peer.loc[row.term, ["df", "sum_sq", "F", "PR(>F)"]]
        close([row.df, row.sum_of_squares, row.f, row.p_value], expected)


def test_three_ways_to_ask_one_question(firms):
    large = fit_linear(firms[["value", "firm"]], firms.invest)
    small = fit_linear(firms[["value"]].to_numpy(), firms.invest.to_numpy())
    peers = (smf.ols(f"invest ~ {terms}", firms).fit() for terms in ("value + firm", "value"))
    test = large.test("firm")
    close(astuple(test)[:3], next(peers).compare_f_test(next(peers)))
    assert test == large.test(small) == large.test(large.terms[1:])
    assert test == large.test(matrix=np.eye(12)[[2, *range(2, 12)]])
    assert large.test("value").p_value == large.summary().rows[1].p_value


def test_intervals_and_diagnostics_are_those_of_statsmodels():
    data = sm.datasets.stackloss.load_pandas()
    X, y, Z = data.exog, data.endog, sm.add_constant(data.exog)
    weights = np.linspace(0.5, 3, len(y))
    fit, peer = fit_linear(X, y, weights), sm.WLS(y, Z, weights).fit()
    theirs = peer.get_prediction(Z, weights=weights)
    means, new = fit.intervals(X, level=0.9), fit.intervals(X, "prediction", 0.9, weights)
    close(np.transpose([means.lower, means.upper]), theirs.conf_int(alpha=0.1))
    close(np.transpose([new.lower, new.upper]), theirs.conf_int(obs=True, alpha=0.1))

    found, roots = fit.influence(X, y, weights), np.sqrt(weights)
    expected = sm.OLS(y * roots, Z * roots[:, None]).fit().get_influence()
    close(found.leverage, expected.hat_matrix_diag)
    close(found.standardized, expected.resid_studentized_internal)
    close(found.studentized, expected.resid_studentized_external)
    close(found.cooks_distance, expected.cooks_distance[0])
    factors = [variance_inflation_factor(Z.to_numpy(), j) for j in (1, 2, 3)]
    close([*fit_linear(X, y).vif().values()], factors)


def test_rows_that_the_fit_left_out_keep_their_places():
    frame = pd.DataFrame({"x": [1, 2, None, 4, 5, 7, 8], "g": [*"aazbbab"]})
    y = [1, 3, 2, None, 4, 9, 6]
    fit, kept = fit_linear(frame, y, drop_missing=True), [0, 1, 4, 5, 6]
    alone = frame.iloc[kept], [y[k] for k in kept]
    for found, expected in [
        (fit.residuals(frame, y), fit.residuals(*alone)),
        (fit.influence(frame, y).leverage, fit.influence(*alone).leverage),
    ]:
        assert np.isnan(found[2:4]).all()
        assert found[kept].tolist() == expected.tolist()


def test_influence_at_its_edges():
    X, y = [[0, 0], [1, 0], [2, 0], [3, 0], [4, 1]], [0, 1, 2, 9, 5]
    found = fit_linear(X, y).influence(X, y)
    assert (found.leverage[4], found.studentized[3]) == (1, math.inf)
    assert np.isnan([found.standardized[4], found.studentized[4], found.cooks_distance[4]]).all()
    with pytest.raises(InputError, match="weights that were fitted"):
        fit_linear(X, y, [1, 2, 1, 1, 1]).influence(X, y)


def test_dependent_columns():
    X, y = [[1, 2, 0], [2, 4, 1], [3, 6, 1], [4, 8, 0], [5, 10, 3]], [1, 3, 2, 5, 4]
    fit, single = fit_linear(X, y), fit_linear(np.delete(X, 1, axis=1), y)
    assert [*fit.vif().values()] == [math.inf, math.inf, single.vif()["x1"]]
    assert fit.test(matrix=[0, 1, 2, 0]) == single.test("x0")
    assert [row.df for row in fit.anova()] == [1, 0, 1]
    for ask in (lambda: fit.test("x0"), lambda: fit.test(matrix=[0, 1, 0, 0])):
        with pytest.raises(InputError, match="cannot be estimated"):
            ask()
    with pytest.warns(CollinearityWarning, match="row 1: "):
        found = fit.intervals([[7, 14, 1], [1, 10, 1]])
    assert found.lower[0] == single.intervals([[7, 1]]).lower[0]
    assert np.isnan([found.lower[1], found.upper[1]]).all()


@pytest.mark.parametrize("errors", ["classical", "HC1"])
def test_r_squared_and_f_are_centred_when_the_columns_span_a_constant(errors):
    x, y = np.arange(1, 9), [101, 99, 102, 100, 103, 99, 101, 102]
    peer = sm.OLS(y, sm.add_constant(x)).fit(
        cov_type={"classical": "nonrobust"}.get(errors, errors)
    )
    summary = fit_linear(
        np.column_stack([x, x * 0 + 5]), y, intercept=False, errors=errors
    ).summary()
    close([summary.r_squared, summary.adjusted_r_squared], [peer.rsquared, peer.rsquared_adj])
    close([summary.f, summary.f_p_value], [peer.fvalue, peer.f_pvalue])
    levels = [[k % 3] for k in x]
    with_one, without = (
        fit_linear(levels, y, None, i, nominal=[0], errors=errors).summary() for i in (True, False)
    )
    assert (without.r_squared, without.f, without.notes) == (with_one.r_squared, with_one.f, ())


def test_the_summary_names_a_column_that_only_rounding_sets_apart():
    degrees = np.array([67, 72, 74, 62, 65, 59.0])
    with pytest.warns(CollinearityWarning, match="C: a combination"):
        fit = fit_linear({"F": degrees, "C": (degrees - 32) * 5 / 9}, [41, 36, 12, 18, 23, 19])
    assert fit.rounded_terms == ("C",)
    assert [row.df for row in (*fit.anova(), *fit.anova("II"))] == [1, 0, 0, 0]
    assert fit.summary().notes[0].startswith("C: a combination of other columns")


def test_exact_figures_of_any_length_have_a_repr():
    fit = fit_linear(*noisy(19, 1), degree=17)
    assert len(repr(fit.exact)) > 20 * 4300
    small = fit_linear([[1], [2], [4]], [1, 2, 3]).exact
    assert repr(small).startswith("ExactFit(coef=(Fraction(9, 14),), intercept=Fraction(1, 2), rss")


def test_ridge_gives_no_inference():
    X, y = noisy(9, 2)
    fit = fit_linear(X, y, ridge=2)
    summary = fit.summary()
    assert np.isnan([*summary.p_values, *summary.standard_errors, summary.f, fit.aic]).all()
    assert "Pr(" not in str(summary)
    close(summary.r_squared, 1 - (fit.residuals(X, y) ** 2).sum() / (9 * y.var()))
    asks = fit.anova, fit.vif, lambda: fit.test("x0"), lambda: fit.intervals(X)
    for ask in (*asks, lambda: fit.influence(X, y), lambda: fit_linear(X, y).test(fit)):
        with pytest.raises(InputError, match="ridge"):
            ask()


X, Y = noisy(9, 2)


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.test(), "either terms"),
        (lambda fit: fit.test("x0", values=[1]), "either terms"),
        (lambda fit: fit.test([]), "no term to test"),
        (lambda fit: fit.test("x9"), "no term or column 'x9'; it has 'x"),
        (lambda fit: fit.test(3), "list of names"),
        (lambda fit: fit.test(matrix=[[1, 0]]), "rows of 3 numbers"),
        (lambda fit: fit.test(matrix=[[0, 0, 0]]), "only zeros"),
        (lambda fit: fit.test(matrix=[[0, 1, math.nan]]), "matrix, row 0 is missing"),
        (lambda fit: fit.test(matrix=[[0, 1, 0]] * 2, values=[1, 2]), "contradict"),
        (lambda fit: fit.test(matrix=[[0, 1, 0]], values=[1, 2]), "one number for each row"),
        (lambda fit: fit.test(fit), "nothing to test"),
        (lambda fit: fit.test(fit_linear(X[1:, :1], Y[1:])), "differ in their rows"),
        (lambda fit: fit.test(fit_linear(X**2, Y)), "not nested"),
        (lambda fit: fit.anova("III"), "kind must be one of"),
        (lambda fit: fit.intervals(X, "mean"), "kind must be one of"),
        (lambda fit: fit.intervals(X, level=95), "between 0 and 1"),
        (lambda fit: fit.intervals(X, weights=[1] * 9), "only on prediction"),
        (lambda fit: fit.intervals(X[:1], "prediction", weights=[0]), "row 0 is zero"),
    ],
)
def test_a_senseless_request_is_refused(ask, message):
    with pytest.raises(InputError, match=message):
        ask(fit_linear(X, Y))


def test_fits_with_nothing_left_over():
    full, perfect = fit_linear([[1], [2]], [3, 5]), fit_linear([[1], [2], [4]], [2, 4, 8])
    assert np.isnan([full.test("x0").f, full.anova()["x0"].f, *full.intervals([[3]]).lower]).all()
    assert (perfect.test("x0").f, perfect.test(matrix=[0, 1], values=3).p_value) == (math.inf, 0)
    assert math.isnan(perfect.test(matrix=[0, 1], values=2).f)
    assert perfect.intervals([[3]], "prediction").upper.tolist() == [6]
    assert np.isnan(perfect.influence([[1], [2], [4]], [2, 4, 8]).studentized).all()


@pytest.mark.parametrize("scale", [1, 1e300])
def test_the_four_plots(scale):
    from scipy.stats import norm

    X, y = noisy(30, 2)
    y[7] = 40
    found = fit_linear(X, y * scale).influence(X, y * scale)
    panels = plot.draw_diagnostics(found, "y").axes
    points = [np.transpose(axes.collections[0].get_offsets()) for axes in panels]
    close(np.sort(points[1][0]), norm.ppf((np.arange(30) + 0.5) / 30))
    close(points[2][1] ** 2, np.abs(found.standardized))
    close(points[3], [found.leverage, found.standardized])
    assert panels[3].texts[-1].get_text() == "7"
