"""Seeded awkward columns and regressions."""

import sys

import numpy as np

EXTREMES = [0.0, -0.0, 5e-324, -5e-324, sys.float_info.min, sys.float_info.max, -1.7e308, 1.0]


def anywhere(generator, rows):
    """Floats drawn evenly over all finite bit patterns."""
    sizes = generator.integers(0, 0x7FF0 << 48, rows).view(np.float64)
    return sizes * generator.choice([-1, 1], rows)


def with_outliers(generator, rows):
    values = generator.standard_normal(rows) * 2.0 ** generator.integers(-200, 200)
    return np.where(generator.random(rows) < 0.15, anywhere(generator, rows), values)


ORDINARY = [
    lambda g, n: g.standard_normal(n),
    lambda g, n: g.integers(-1, 3, n).astype(float),
    lambda g, n: g.integers(-99, 99, n) / 10,
    lambda g, n: 1 + g.integers(-2, 3, n) * 2.0**-52,
    lambda g, n: 1e9 + g.standard_normal(n),
    lambda g, n: g.standard_normal(n) * 10.0 ** g.integers(-25, 26),
    lambda g, n: g.standard_normal(n) * 10.0 ** g.integers(-25, 26, n),
    lambda g, n: np.full(n, g.choice([0, 0.1])),
]
EXTREME = [
    anywhere,
    with_outliers,
    lambda g, n: g.choice(EXTREMES, n),
    lambda g, n: g.integers(-(2**30), 2**30, n) * 5e-324,
    lambda g, n: g.uniform(-1, 1, n) * sys.float_info.max,
    lambda g, n: np.ldexp(g.uniform(-1, 1, n), g.integers(-1074, 1024)),
]


def column(generator, rows, kinds):
    return kinds[generator.integers(len(kinds))](generator, rows)


def regression(seed, kinds=ORDINARY, rows=9, columns=5):
    """Arguments for `fit_linear`, often with dependent columns or more columns than rows."""
    generator = np.random.default_rng(seed)
    n, p = generator.integers(1, rows + 1), generator.integers(1, columns + 1)
    X = np.column_stack([column(generator, n, kinds) for _ in range(p)])
    for j in np.flatnonzero(generator.random(p) < 0.25):
        first, second = X[:, generator.integers(p, size=2)].T
        X[:, j] = first if generator.random() < 0.5 else first / 4 - second / 2
    y = X[:, 0].copy() if generator.random() < 0.1 else column(generator, n, kinds)
    weights = None
    if generator.random() < 0.35:
        weights = np.abs(column(generator, n, kinds))
        weights[0] = weights[0] or 1
    intercept = bool(generator.random() < 0.7)
    degree = int(generator.integers(1, 4)) if p <= 2 else 1
    return {"X": X, "y": y, "weights": weights, "intercept": intercept, "degree": degree}


def noisy(rows, columns, seed=0):
    """A well-conditioned X, and y."""
    generator = np.random.default_rng(seed)
    X = generator.standard_normal((rows, columns))
    return X, 2 + X @ generator.standard_normal(columns) + generator.standard_normal(rows)


SEVERAL_BLOCKS = 70_000
"""Rows that take the scan for rounding through more than two of its blocks."""


def spaced(cells):
    """The rows among so many rows of zeros, which show no rounding."""
    step = SEVERAL_BLOCKS // len(cells)
    rows = np.full((step * len(cells), cells.shape[1]), cells.flat[0] * 0, cells.dtype)
    rows[::step] = cells
    return rows
