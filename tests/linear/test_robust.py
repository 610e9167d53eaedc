"""Robust standard errors on real data, on long and divided data, and where they make no sense."""

import math
import pickle
from dataclasses import replace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from flint import fmpq

from reference import Accumulator, InputError, fit_formula, fit_linear, models
from reference.linear import ERRORS
from reference.linear.design import observe
from reference.linear.engine import robust
from reference.linear.fit import with_sandwich
from reference.linear.statistics.covariance import ErrorOptions
from tests.linear.problems import noisy

ROBUST = ERRORS[1:]


def options_for(errors, clusters, lags=4):
    extra = {"cluster": {"clusters": clusters}, "HAC": {"lags": lags}}
    return {"errors": errors, **extra.get(errors, {})}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("errors", ROBUST)
@pytest.mark.parametrize("name", ["grunfeld", "randhie"])
def test_statsmodels_agrees_on_real_data(name, errors, weighted):
    frame = getattr(sm.datasets, name).load_pandas().data[:5000]
    if name == "grunfeld":
        X, y, clusters = frame[["value", "capital"]], frame.invest, frame.firm
    else:
        X, y, clusters = frame[["lncoins", "idp", "fmde"]], frame.mdvis, frame.lpi.round(1)
    weights = np.random.default_rng(0).uniform(0.1, 3, len(y)) if weighted else None
    extra = {"cluster": {"groups": clusters.factorize()[0]}, "HAC": {"maxlags": 4}}.get(errors)
    model = sm.WLS(y, Z := sm.add_constant(X), 1 if weights is None else weights)
    peer = model.fit(cov_type=errors, cov_kwds=extra, use_t=True)
    fit = fit_linear(X, y, weights, **options_for(errors, clusters))
    ours, means = fit.summary(), fit.intervals(X[:5])
    R, q = np.eye(Z.shape[1])[1:3] + 1, [1, 2]
    test, theirs = fit.test(matrix=R, values=q), peer.f_test((R, q))
    half = (peer.conf_int().iloc[0, 1] - peer.params.iloc[0]) / peer.bse.iloc[0]
    pairs = [
        (fit.covariance(), peer.cov_params()),
        (ours.t_values, peer.tvalues),
        (ours.p_values, peer.pvalues),
        ([(row.lower, row.upper) for row in ours.rows], peer.conf_int()),
        ((ours.f, ours.f_p_value), (peer.fvalue, peer.f_pvalue)),
        ((test.f, test.p_value, test.residual_df), (theirs.fvalue, theirs.pvalue, theirs.df_denom)),
        (means.upper - means.estimate, half * peer.get_prediction(Z[:5]).se_mean),
    ]
    for found, expected in pairs:
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-300)
    named = {"cluster": "clustered, in", "HAC": "Newey-West (HAC), with 4 lags"}.get(errors, errors)
    assert named in str(ours)
    assert named in str(test)


def test_levels_beside_clusters_and_a_singular_covariance():
    """With an indicator for each cluster, only two slopes' scores do not cancel within them."""
    frame = sm.datasets.grunfeld.load_pandas().data
    groups = {"groups": frame.firm.factorize()[0]}
    peer = smf.ols("invest ~ firm + value + capital", frame).fit(
        cov_type="cluster", cov_kwds=groups
    )
    X = frame[["firm", "value", "capital"]]
    fit = fit_linear(X, frame.invest, errors="cluster", clusters=frame.firm, nested_levels="count")
    np.testing.assert_allclose(fit.summary().standard_errors, peer.bse, rtol=1e-8)
    assert math.isfinite(fit.test(["value", "capital"]).f)
    assert math.isnan(fit.test("firm").f)
    assert math.isnan(fit.summary().f)
    assert "singular" in fit.summary().notes[0]


def test_many_levels_are_absorbed(tmp_path):
    (X, y), firms = noisy(1600, 2), np.arange(1600) % 400
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "firm": firms.astype(str)})
    fit = fit_linear(frame, y, errors="cluster", clusters=firms)
    within = frame.assign(y=y).groupby("firm").transform(lambda column: column - column.mean())
    peer = sm.OLS(within.y, within[["a", "b"]]).fit(cov_type="cluster", cov_kwds={"groups": firms})
    summary = fit.summary()
    np.testing.assert_allclose(summary.standard_errors[1:3], peer.bse * math.sqrt(1598 / 1597))
    assert np.isnan([*summary.standard_errors[3:], summary.f]).all()
    assert summary.notes[0].startswith("firm has 400 levels")
    for ask in (lambda: fit.test("firm"), lambda: fit.intervals(frame)):
        with pytest.raises(InputError, match="too many for robust errors"):
            ask()
    models.save(fit, tmp_path / "fit.json")
    assert models.load(tmp_path / "fit.json") == fit


def test_a_variance_that_is_zero_by_construction_gives_no_test():
    groups = [[1], [1], [2], [2], [3], [3]]
    fit = fit_linear(
        groups, [1, 2, 4, 7, 3, 9], nominal=[0], errors="cluster", clusters=[*"aabbcc"]
    )
    summary = fit.summary()
    assert summary.standard_errors == (0, 0, 0)
    assert np.isnan([*summary.p_values, summary.rows[1].lower]).all()
    assert "zero by construction" in summary.notes[-1]


@pytest.mark.parametrize("errors", ["HC0", "HC3"])
def test_covariances_of_exactly_zero_in_a_long_table(errors):
    """The mean of m values has the HC0 variance Σe²/m², and each row the leverage 1/m."""
    y = np.tile([1.0, 2.0, 2.0, 8.0], 600)
    fit = fit_linear(np.arange(2400)[:, None] % 2, y, intercept=False, nominal=[0], errors=errors)
    below = 1200**2 if errors == "HC0" else 1199**2
    assert fit.covariance().tolist() == [[300 / below, 0], [0, 10800 / below]]


@pytest.mark.parametrize("errors", ["HC2", "cluster", "HAC"])
def test_dask_and_row_order_change_no_bit(errors):
    X, y = noisy(2500, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=y, w=1 + y**2, g=np.arange(2500) % 41)

    def fitted(table):
        return fit_linear(table[["a", "b"]], table.y, table.w, **options_for(errors, table.g, 9))

    whole, divided = fitted(frame), dd.from_pandas(frame, npartitions=1)
    divided = divided.repartition(divisions=[0, 3, 5, 6, 1000, 2499])
    assert fitted(divided) == whole
    assert fitted(divided).summary() == whole.summary()
    assert fitted(frame[::-1]).summary() == whole.summary()
    assert (fitted(frame.sample(frac=1, random_state=0)) == whole) == (errors != "HAC")


def test_the_ordinary_table_takes_one_pass():
    X, y = noisy(3000, 5)
    fit, passes = fit_linear(X + 2000, y), []
    for errors in ROBUST:
        data = observe(X + 2000, y, None, np.arange(3000) % 50 if errors == "cluster" else None)
        options = ErrorOptions(errors, 4 * (errors == "HAC"))
        with_sandwich(fit, options, lambda scorer, d=data: passes.append(1) or scorer(d))
    assert len(passes) == len(ROBUST)


@pytest.mark.parametrize("rows", [9, 600])
@pytest.mark.parametrize("errors", ROBUST)
def test_a_model_file_and_a_pickle_keep_them(errors, rows, tmp_path):
    X, y = noisy(rows, 2)
    fit = fit_linear(X, y, **options_for(errors, np.arange(rows) % 4))
    models.save(fit, tmp_path / "fit.json")
    for copy in (models.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(fit))):
        assert copy == fit != fit_linear(X, y)
        assert copy.summary() == fit.summary()
        assert copy.intervals(X[:3]).lower.tolist() == fit.intervals(X[:3]).lower.tolist()


def test_a_made_up_meat_is_refused():
    fit = fit_linear(*noisy(9, 2), errors="HC0")
    meat = [[fmpq(1 if i == j else -1) for j in range(3)] for i in range(3)]
    with pytest.raises(InputError, match="no rows could"):
        replace(fit, sandwich=replace(fit.sandwich, meat=meat)).test(
            matrix=np.eye(3), values=-fit.covariance().sum(0) * 1e9
        )
    with pytest.raises(InputError, match="do not go with"):
        replace(fit, sandwich=replace(fit.sandwich, meat=meat[:2]))


def test_rows_with_gaps_leave_both_passes():
    X, y = noisy(12, 1)
    labels = [None, *"aabbbcccddd"]
    y[5] = np.nan
    kept = np.delete(np.arange(12), [0, 5])
    whole = fit_linear(X[kept], y[kept], errors="cluster", clusters=[labels[k] for k in kept])
    assert fit_linear(X, y, errors="cluster", clusters=labels, drop_missing=True) == whole


@pytest.mark.parametrize("rows", [6, 3000])
@pytest.mark.parametrize("errors", ["HC2", "HC3"])
def test_a_leverage_of_one_is_refused(errors, rows):
    X, y = noisy(rows, 1)
    with pytest.raises(InputError, match="leverage of 1"):
        fit_linear(np.column_stack([X, np.arange(rows) == 4]), y, errors=errors)


@pytest.mark.parametrize("errors", ["HC1", "cluster", "HAC"])
def test_perfect_fits(errors):
    options = options_for(errors, [1, 1, 2], 1)
    summary = fit_linear([[1], [2], [4]], [2, 4, 8], **options).summary()
    assert (summary.standard_errors, summary.f) == ((0, 0), math.inf)
    summary = fit_linear([[1, 0], [2, 0], [4, 1]], [2, 5, 8], **options).summary()
    assert np.isnan([*summary.standard_errors, summary.f]).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"errors": "robust"}, "errors must be one of"),
        ({"errors": "cluster"}, "needs clusters"),
        ({"errors": "cluster", "clusters": [7] * 5}, "two clusters or more"),
        ({"errors": "cluster", "clusters": [1, 2]}, "clusters has 2 rows"),
        ({"errors": "cluster", "clusters": [1, 2, None, 1, 2]}, "clusters, row 2 is missing"),
        ({"clusters": [1, 1, 2, 2, 2]}, "needs errors='cluster'"),
        ({"errors": "HAC"}, "needs lags"),
        ({"errors": "HAC", "lags": -1}, "at least 0"),
        ({"errors": "HAC", "lags": 5}, "fewer than the 5 rows"),
        ({"errors": "HC1", "lags": 1}, "needs errors='HAC'"),
        ({"errors": "HC1", "ridge": 1}, "ridge"),
    ],
)
def test_senseless_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        fit_linear(*noisy(5, 1), **options)


def test_what_needs_classical_errors_says_so():
    X, y = noisy(5, 1)
    fit = fit_linear(X, y, errors="HC1")
    for ask in (fit.anova, lambda: fit.intervals(X, "prediction")):
        with pytest.raises(InputError, match="need classical"):
            ask()
    with pytest.raises(InputError, match="second pass"):
        Accumulator(errors="HC1")


@pytest.mark.parametrize("most_levels", [5, 300])
@pytest.mark.parametrize("clusters", ["unit", "pair", "t", "half"])
def test_columns_within_one_cluster_change_no_error(clusters, most_levels, monkeypatch):
    """With the clusters "half", `shock` lies within one, though the absorbed levels do not."""
    (X, y), (unit, t) = noisy(160, 2), np.divmod(np.arange(160), 8)
    frame = pd.DataFrame({"x": X[:, 0], "y": y, "unit": unit, "t": t, "pair": unit // 2})
    frame = frame.assign(half=t // 3, shock=X[:, 1] * (t < 3), w=1 + t % 3)
    model, options = "y ~ x + shock + C(unit) * t", {"errors": "cluster", "clusters": clusters}
    monkeypatch.setattr(robust, "MAX_LEVELS_WITH_ERRORS", most_levels)
    fit = fit_formula(model, frame, "w", nested_levels="count", **options)
    peer = smf.wls(model, frame, weights=frame.w).fit(
        cov_type="cluster", cov_kwds={"groups": frame[clusters]}
    )
    found = fit.summary().to_frame().standard_error
    np.testing.assert_allclose(found[["x", "shock", "t"]], peer.bse[["x", "shock", "t"]])
    monkeypatch.setattr(robust, "FEW_COLUMNS", 1000)
    assert fit == fit_formula(model, frame, "w", nested_levels="count", **options)
