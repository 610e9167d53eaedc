"""Tables as people make them. Each function draws n rows, and the target without its noise."""

import numpy as np
from sklearn.preprocessing import SplineTransformer


def gaussians(g, n, width=50):
    x = np.r_[0, 1, g.uniform(0, 1, n - 2)]
    return np.exp(-((x[:, None] - np.linspace(0, 1, width)) ** 2) / 0.01), np.sin(12 * x)


def sigmoids(g, n):
    x = np.r_[0, 1, g.uniform(0, 1, n - 2)]
    return 1 / (1 + np.exp(-10 * (x[:, None] - np.linspace(0, 1, 45)))), np.sin(6 * x)


def splines(g, n):
    x = np.r_[0, 1, g.uniform(0, 1, n - 2)]
    return SplineTransformer(n_knots=8).fit_transform(x[:, None]), np.sin(6 * x)


def interpolated(g, n, knots=12, width=36):
    values, points = g.standard_normal((n, knots)), np.linspace(0, knots - 1, width)
    return np.array([np.interp(points, range(knots), row) for row in values]), values[:, :5].sum(1)


def spectra(g, n, width=60):
    height, centre, spread = g.uniform([0.5, 0, 0.1], [2, 1, 0.2], (n, 4, 1, 3)).transpose(
        3, 0, 1, 2
    )
    X = (height * np.exp(-(((np.linspace(0, 1, width) - centre) / spread) ** 2) / 2)).sum(axis=1)
    return X, X[:, width // 3] - X[:, width // 2]


def prices(g, n):
    bid, cents = g.uniform(4000, 6000, n).round(2), g.integers(1, 5, n)
    return np.c_[bid, (bid + cents / 100).round(2)], cents


def meter_readings(g, n):
    """The use on two meters and on their main one, and a clock that ticks evenly."""
    used = g.uniform(0.5, 2, (n + 1, 2)).round(2)
    readings = (40_000 + np.c_[used, used.sum(axis=1)].cumsum(axis=0)).round(2)
    X = np.diff(np.c_[readings, 100 + np.arange(n + 1) * 0.01], axis=0)
    return X, X[:, 0] - 2 * X[:, 1]


def totals(g, n):
    parts = g.uniform(1, 9, (n, 4)).round(2)
    return np.c_[parts.sum(axis=1), parts], parts @ [1, -1, 2, 0]


def other_units(g, n):
    fahrenheit, metres, dose = g.uniform([40, 1, 0], [100, 2, 1e-6], (n, 3)).T
    X = np.c_[fahrenheit, ((fahrenheit - 32) * 5 / 9).round(6), metres, metres / 0.3048, dose]
    return X, fahrenheit / 20 + metres + 1e6 * dose


def principal_components(g, n):
    """The scores of three components, beside the columns that they were taken from."""
    X = g.standard_normal((n, 5)) * [5, 3, 2, 1, 1]
    axes = np.linalg.qr(np.random.default_rng(0).standard_normal((5, 5)))[0]
    return np.c_[X, X @ axes[:, :3]], X[:, 0] - X[:, 3]


def repeated_rows(g, n):
    X = g.standard_normal((n, 4)) @ np.random.default_rng(0).standard_normal((4, 130))
    X += 0.1 * g.standard_normal(X.shape)
    X[-3:] = X[:3]
    return X, X[:, 0]


def averaged_rows(g, n):
    X, _ = repeated_rows(g, n)
    X[-1] = X[3:6].mean(axis=0)
    return X, X[:, 0]


ROWS = dict.fromkeys([gaussians, sigmoids, splines, spectra], 300)
ROWS |= dict.fromkeys([interpolated, prices, meter_readings, totals, other_units], 80)
ROWS |= {principal_components: 80, repeated_rows: 24, averaged_rows: 24}
