"""A fit's public figures all describe one fit to the given rows, and that fit predicts well."""

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from reference import LinearFit, fit_linear
from tests.linear.tables import ROWS, gaussians

pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")

NOISE = 0.05


def check(draw, seed):
    g, n = np.random.default_rng(seed), ROWS[draw]
    (X, truth), w = draw(g, n), g.integers(1, 4, n) if seed % 2 else np.ones(n)
    y = truth + NOISE * g.standard_normal(n) / np.sqrt(w)
    fit = fit_linear(X, y, w)
    e, summary, df = fit.residuals(X, y), fit.summary(), n - fit.rank
    rss, tss = w @ e**2, w @ (y - np.average(y, weights=w)) ** 2
    assert fit.predict(X) == pytest.approx(y - e, rel=1e-13, abs=1e-14)
    assert fit.rss == pytest.approx(rss, rel=1e-12)
    assert fit.r_squared == summary.r_squared == pytest.approx(1 - rss / tss, rel=1e-12)
    density = stats.norm.logpdf(e, scale=np.sqrt(rss / n / w))
    assert fit.log_likelihood == pytest.approx(density.sum(), rel=1e-10)

    leverage = fit.influence(X, y, w).leverage
    assert leverage.sum() == pytest.approx(fit.rank, rel=1e-12)
    half = stats.t.ppf(0.975, df) * np.sqrt(rss / df * (1 + leverage) / w)
    band = fit.intervals(X, "prediction", weights=w)
    assert band.lower == pytest.approx(y - e - half, abs=1e-9)
    assert band.upper == pytest.approx(y - e + half, abs=1e-9)

    # The median, since a fit to a smooth basis swings where it saw no row.
    new, truth = draw(g, 200)
    ours, peer = (
        np.median(abs(m.predict(new) - truth)) for m in (fit, LinearRegression().fit(X, y, w))
    )
    assert ours <= max(1.5 * peer, NOISE / 3)


@pytest.mark.parametrize("draw", ROWS)
def test_a_fits_figures_agree_with_each_other(draw, effort):
    for seed in range(2 * effort):
        check(draw, seed)


def test_figures_of_other_rows_are_caught(monkeypatch):
    X, y = gaussians(np.random.default_rng(0), 300)
    monkeypatch.setattr(LinearFit, "rss", fit_linear(X.round(3), y).rss)
    with pytest.raises(AssertionError):
        check(gaussians, 0)
