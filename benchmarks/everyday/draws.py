"""Tables as people have them, in shapes that are drawn around a typical one."""

import numpy as np
import pandas as pd


def about(rng, *typical):
    """Sizes within a factor of 1.5 of the typical ones, drawn on a log scale."""
    return [max(2, round(size * 1.5 ** rng.uniform(-1, 1))) for size in typical]


def numbers(rng, rows, columns):
    """Correlated columns in different units: full floats, two decimals, and whole numbers."""
    X = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)) / 2
    effects = rng.normal(size=columns) / np.arange(1, columns + 1)
    y = X @ effects + np.sin(2 * X[:, 0]) + rng.normal(size=rows) / 2
    X = (X + rng.uniform(0, 5, columns)) * 10 ** rng.uniform(0.5, 2.5, columns)
    X[:, 1::3], X[:, 2::3] = X[:, 1::3].round(2), X[:, 2::3].round()
    return X, y


def classes(y, count):
    """Classes of equal size, in the order of y."""
    return np.argsort(np.argsort(y)) * count // len(y)


def frame(rng, rows, columns, levels=()):
    """Numbers x0, x1, … of two decimals, text g0, g1, … of so many levels each, and y."""
    X, y = numbers(rng, rows, columns)
    table = {f"x{j}": column.round(2) for j, column in enumerate(X.T)}
    for j, count in enumerate(levels):
        codes = rng.integers(count, size=rows)
        table[f"g{j}"] = [f"level{code}" for code in codes]
        y = y + rng.normal(size=count)[codes] / (j + 1)
    return pd.DataFrame({**table, "y": y.round(3)})


def shape(X):
    return " × ".join(f"{size:,}" for size in X.shape)
