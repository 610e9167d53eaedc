"""The inference table against mpmath, statsmodels, and its documented degenerate cases."""

import math
from dataclasses import astuple
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from reference import InputError, fit_linear
from tests.linear.brute import dot, exact, least_squares, nearest
from tests.linear.problems import ORDINARY, noisy, regression

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")

NAN, INF = math.nan, math.inf


def real(value):
    return mp.mpf(value.numerator) / value.denominator


def once(value):
    return nearest(Fraction(*mp.libmp.to_rational(value._mpf_)))


def f_tail(f, above, below):
    return mp.betainc(below / 2, above / 2, 0, real(below / (below + above * f)), regularized=True)


def t_quantile(level, df, near):
    def excess(t):
        return mp.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) - real(1 - level)

    return mp.findroot(excess, (near, near * (1 + 1e-9)))


def same(found, expected):
    np.testing.assert_array_equal(found, expected)


@pytest.fixture
def many_digits():
    with mp.workprec(300):
        yield


@pytest.mark.usefixtures("many_digits")
def test_every_figure_is_the_exact_one_rounded_once(effort):
    from scipy.stats import t as student

    compared = 0
    for seed in range(80 * effort):
        problem = regression(seed, ORDINARY, rows=14, columns=3)
        truth, y, intercept = least_squares(**problem), exact(problem["y"]), problem["intercept"]
        w = [1] * len(y) if problem["weights"] is None else exact(problem["weights"])
        n, rss, rank = sum(map(bool, w)), truth.rss, truth.rank
        intercept = intercept or not least_squares(**problem | {"y": [1] * len(y)}).rss
        tss = dot(y, y, w) - intercept * dot(y, w) ** 2 / sum(w)
        rows = problem["X"][[*map(bool, w)]]
        if not 0 < rss < tss or (problem["intercept"] and (rows == rows[0]).all(axis=0).any()):
            continue
        compared += 1
        df, explained, level = n - rank, rank - intercept, Fraction(seed % 99 + 1, 100)
        fit, variance = fit_linear(**problem, exact_rank=True), rss / df
        summary = fit.summary(level)
        quantile = t_quantile(level, df, student.ppf(float(1 + level) / 2, df))
        for j, row in enumerate(summary.rows):
            expected, coef = [NAN] * 5, truth.coef[j]
            if truth.estimable[j]:
                error = mp.sqrt(real(square := variance * truth.inverse[j][j]))
                ends = (real(coef) + side * quantile * error for side in (-1, 1))
                p_value = f_tail(coef**2 / square, 1, df)
                expected = [*map(once, (error, real(coef) / error, p_value, *ends))]
            same(astuple(row)[2:7], expected)
        covariance = [[nearest(variance * entry) for entry in row] for row in truth.inverse]
        same(fit.covariance(), np.where(np.outer(*[truth.estimable] * 2), covariance, NAN))

        ess, f = tss - rss, (tss - rss) / explained / variance
        anova = explained, ess, ess / explained, df, rss, variance, n - intercept, tss
        same(astuple(summary.anova), [*map(nearest, anova)])
        ratios = ess / tss, 1 - variance * (n - intercept) / tss, f, rss / n
        found = summary.r_squared, summary.adjusted_r_squared, summary.f, fit.ml_variance
        same(found, [*map(nearest, ratios)])
        logs = sum(mp.log(real(x)) for x in w if x)
        best = (logs - n * (mp.log(2 * mp.pi * real(rss / n)) + 1)) / 2
        criteria = 2 * rank - 2 * best, rank * mp.log(n) - 2 * best
        rest = mp.sqrt(real(variance)), f_tail(f, explained, df), best, *criteria
        found = summary.residual_sd, summary.f_p_value, fit.log_likelihood, fit.aic, fit.bic
        same(found, [*map(once, rest)])
    assert compared > 25 * effort


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", ["stackloss", "statecrime", "ccard", "randhie"])
def test_statsmodels_agrees_on_real_data(name, weighted, intercept):
    data = getattr(sm.datasets, name).load_pandas()
    X, y = data.exog, data.endog
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else None
    Z = sm.add_constant(X) if intercept else X
    peer = (sm.WLS(y, Z, weights) if weighted else sm.OLS(y, Z)).fit()
    fit = fit_linear(X, y, weights, intercept)
    ours = fit.summary(0.9)
    pairs = [
        (ours.coefficients, peer.params),
        (ours.standard_errors, peer.bse),
        (ours.t_values, peer.tvalues),
        (ours.p_values, peer.pvalues),
        ([(row.lower, row.upper) for row in ours.rows], peer.conf_int(0.1)),
        (fit.covariance(), peer.cov_params()),
        (fit.residuals(X, y), peer.resid),
        ((ours.r_squared, ours.adjusted_r_squared), (peer.rsquared, peer.rsquared_adj)),
        ((ours.f, ours.f_p_value, ours.residual_sd**2), (peer.fvalue, peer.f_pvalue, peer.scale)),
        ((ours.log_likelihood, ours.aic, ours.bic), (peer.llf, peer.aic, peer.bic)),
        (astuple(ours.anova)[:3], (peer.df_model, peer.ess, peer.mse_model)),
        (astuple(ours.anova)[3:6], (peer.df_resid, peer.ssr, peer.mse_resid)),
    ]
    assert fit.terms == tuple(X.columns)
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, rtol=1e-8, atol=1e-300)


def test_statsmodels_agrees_on_levels_and_powers():
    frame = sm.datasets.grunfeld.load_pandas().data
    peer = smf.ols("invest ~ firm + capital + I(capital ** 2)", frame).fit()
    ours = fit_linear(frame[["firm", "capital"]], frame.invest, degree=2).summary()
    assert ours.terms[1:-2] == tuple(name.replace("T.", "") for name in peer.params.index[1:-2])
    assert ours.terms[-2:] == ("capital", "capital^2")
    np.testing.assert_allclose(ours.t_values, peer.tvalues, rtol=1e-6)


def test_a_perfect_fit():
    fit = fit_linear([[1], [2], [4]], [-3, -6, -12])
    summary = fit.summary()
    same(astuple(summary.rows[0])[1:7], [0, 0, NAN, NAN, 0, 0])
    same(astuple(summary.rows[1])[1:7], [-3, 0, -INF, 0, -3, -3])
    same([summary.residual_sd, summary.r_squared, summary.f, summary.f_p_value], [0, 1, INF, 0])
    same([fit.log_likelihood, fit.aic, fit.bic], [INF, -INF, -INF])
    same(fit.covariance(), np.zeros((2, 2)))
    assert "perfect" in str(summary)


def test_no_residual_degrees_of_freedom():
    fit = fit_linear([[1], [2]], [3, 5])
    summary = fit.summary()
    same(astuple(summary.rows[1])[1:7], [2, NAN, NAN, NAN, NAN, NAN])
    same([summary.residual_sd, summary.adjusted_r_squared, summary.f], [NAN] * 3)
    same([summary.r_squared, fit.log_likelihood, fit.ml_variance], [1, INF, 0])
    assert np.isnan(fit.covariance()).all()
    assert "No degrees of freedom" in str(summary)


def test_a_constant_target():
    summary = fit_linear([[1], [2], [4]], [0.1] * 3).summary()
    assert (summary.coefficients, summary.residual_sd) == ((0.1, 0), 0)
    same([summary.r_squared, summary.adjusted_r_squared, summary.f, summary.f_p_value], [NAN] * 4)
    assert "does not vary" in str(summary)


def test_a_column_that_explains_nothing():
    summary = fit_linear([[-0.1], [0], [0.1]], [1, 5, 1]).summary()
    assert (summary.r_squared, summary.f, summary.f_p_value) == (0, 0, 1)
    assert (summary.rows[1].t, summary.rows[1].p_value) == (0, 1)


def test_no_columns_at_all():
    X = np.empty((3, 0))
    mean, nothing = fit_linear(X, [1, 2, 6]), fit_linear(X, [1, 2, 6], intercept=False)
    assert (mean.intercept, mean.rss, mean.summary().r_squared) == (3, 14, 0)
    assert (nothing.rank, nothing.summary().anova.residual_ss) == (0, 41)
    assert (mean.predict(X).tolist(), nothing.predict(X).tolist()) == ([3] * 3, [0] * 3)


def test_dependent_terms_are_named_and_the_others_keep_their_errors():
    X, y = noisy(20, 2)
    plain, repeated = fit_linear(X, y).summary(), fit_linear(X[:, [0, 1, 1]], y).summary()
    assert repeated.rows[:2] == plain.rows[:2]
    assert np.isnan(repeated.standard_errors[2:]).all()
    assert repeated.notes[0].startswith("x1, x2: not estimable")


def test_a_line_break_in_a_name_stays_out_of_the_table():
    X, y = noisy(5, 1)
    broken, plain = (fit_linear(X[:, [0, 0]], y, names=[a, "c"]) for a in ("a\nb", r"a\nb"))
    assert str(broken.summary()) == str(plain.summary())


@pytest.mark.parametrize("odd", [1, 3])
def test_a_standard_error_and_an_interval_just_between_two_floats(odd):
    """For the mean of 0 and 2h, the error is h; and on one degree of freedom t is 1 at 50%."""
    half = 1 + Fraction(odd, 2**53)
    row = fit_linear(np.empty((2, 0)), [0, 2 * half]).summary(0.5).rows[0]
    assert astuple(row)[1:7] == (float(half), float(half), 1, 0.5, 0, float(2 * half))


def test_digits_are_rounded_from_the_exact_figures():
    """The mean and its error are 0.35, and the interval ends at 0.7. The float 0.35 is lower."""
    fit = fit_linear(np.empty((2, 0)), [0, Fraction(7, 10)])
    assert astuple(fit.summary(0.5, digits=1).rows[0])[1:7] == (0.4, 0.4, 1, 0.5, 0, 0.7)
    tie = fit_linear(np.empty((2, 0)), [0, Fraction(35, 100)]).summary(0.5, digits=1)
    assert tie.rows[0].upper == 0.4
    assert fit.summary(digits=17).rows == fit.summary().rows
    with pytest.raises(InputError, match="digits"):
        fit.summary(digits=18)


@pytest.mark.usefixtures("many_digits")
@pytest.mark.parametrize("level", [Fraction(1, 10**40), 1 - Fraction(1, 10**40)])
def test_extreme_levels(level):
    row = fit_linear(np.empty((2, 0)), [-1, 1]).summary(level).rows[0]
    assert row.upper == -row.lower == once(mp.tan(mp.pi * real(level) / 2))


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, NAN, "95%"])
def test_a_senseless_level_is_refused(level):
    with pytest.raises(InputError, match="level"):
        fit_linear(*noisy(5, 1)).summary(level)
