"""The covariance of many terms, which is worked out in digits, against balls and statsmodels."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from flint import fmpq

from reference import fit_linear
from reference.exact.matrices import Mat
from reference.linear.statistics import covariance
from reference.linear.statistics.inference import Inference

ROWS, COLUMNS = 200, 34
OPTIONS = {"cluster": {"clusters": np.arange(ROWS) % 67}, "HAC": {"lags": 2}}


def table(kind):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(ROWS, COLUMNS))
    y = X[:, :5].sum(axis=1) + generator.normal(size=ROWS) * (1 + abs(X[:, 0]))
    if kind == "years":
        X[:, 1] = np.rint(2000 + 3 * X[:, 1])
    return X * (10.0 ** generator.integers(-80, 80, COLUMNS) if kind == "scales" else 1), y


def figures(X, y, errors):
    fit = fit_linear(X, y, errors=errors, **OPTIONS.get(errors, {}))
    rows = fit.intervals(X[:9]).lower, fit.influence(X, y).leverage, fit.covariance()
    return fit.summary(), fit.vif(), fit.test(fit.terms[2:]), [x.tobytes() for x in rows]


@pytest.mark.parametrize("kind", ["plain", "years", "scales"])
@pytest.mark.parametrize("errors", ["classical", "HC1", "HC3", "cluster", "HAC"])
def test_digits_give_the_bits_that_balls_do(monkeypatch, kind, errors):
    found = figures(*table(kind), errors)
    monkeypatch.setattr(covariance, "MANY_TERMS", 10**6)
    assert found == figures(*table(kind), errors)


@pytest.mark.parametrize("errors", ["classical", "HC1"])
def test_a_summary_needs_no_inverse_in_balls(monkeypatch, errors):
    X, y = table("years")
    monkeypatch.delattr(Mat, "inverse")
    found = fit_linear(X, y, errors=errors).summary()
    peer = sm.OLS(y, sm.add_constant(X)).fit(cov_type=errors.replace("classical", "nonrobust"))
    np.testing.assert_allclose([*found.standard_errors, found.f], [*peer.bse, peer.fvalue], 1e-8)


def test_the_meats_own_error_sends_no_figure_to_rationals(monkeypatch):
    """Near t = 5 a p-value widens its ball by 28 bits, and 300 terms take minutes in rationals."""
    fit = fit_linear(*table("plain"), errors="HC1")
    expected = fit.summary().rows
    monkeypatch.delattr(Mat, "inverse")
    rough = replace(fit, sandwich=replace(fit.sandwich, error=fmpq(1, 2**50)))
    figures = Inference(rough._covariance)
    assert figures.term(1, "x0", fmpq(95, 100)) == expected[1]
