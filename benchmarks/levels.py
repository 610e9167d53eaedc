"""Trees on text columns, on many levels, and with several branches beside an outlier."""

from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.harness import against, header, row, seconds
from reference import InputError, fit_classification_tree, fit_regression_tree


def table(n, levels, classes):
    """Two coded columns and three normal ones. The target's quantiles are its classes."""
    rng = np.random.default_rng(0)
    state, sex, Z = rng.integers(levels, size=n), rng.integers(2, size=n), rng.normal(size=(n, 3))
    y = rng.normal(size=levels)[state] + sex + Z[:, 0] + rng.normal(size=n)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) / classes))
    codes = pd.DataFrame(Z, columns=["a", "b", "c"]).assign(state=state, sex=sex)
    return codes, codes.astype({"state": str, "sex": str}), y


def text_columns(n, levels, classes, bound=None, **options):
    codes, text, y = table(n, levels, classes)
    fit = partial(fit_classification_tree if classes else fit_regression_tree, **options)
    mine, coded = seconds(partial(fit, text, y), partial(fit, codes, y), budget=0, rounds=2)
    task = f"{classes} classes, {options.get('criterion', 'gini')}" if classes else "regression"
    row(f"{n:,} rows, {levels:,} levels", task, f"{mine:.2f} s", against(mine / coded, bound))


def refusal(levels, classes):
    _, text, y = table(10**4, levels, classes)
    with suppress(InputError):
        fit_classification_tree(text[["state"]], y)
        raise AssertionError("this table was expected to be refused")


def main():
    header("table", "task", "exactfit", "over our fit on integer codes")
    text_columns(10**4, 50, 0, bound=3)
    text_columns(10**4, 50, 2, bound=3)
    for levels, classes in [(50, 3), (300, 3), (50, 4)]:
        for criterion in ("gini", "entropy"):
            text_columns(10**4, levels, classes, criterion=criterion)
    text_columns(10**4, 100, 5)
    text_columns(10**4, 2000, 3)
    text_columns(10**4, 2000, 6, criterion="twoing")
    weights = np.random.default_rng(1).uniform(0.5, 2, 20_000)
    print("\nWeighted, with min_samples_leaf=100:")
    header("table", "task", "exactfit", "over our fit on integer codes")
    for classes in (0, 2):
        text_columns(20_000, 2000, classes, weights=weights, min_samples_leaf=100)

    header("work", "exactfit", "ratio")
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(3000, 1)), rng.normal(size=3000)
    fit = partial(fit_regression_tree, X, branches=5, max_depth=1)
    beside, without = seconds(partial(fit, [1e9, *y[1:]]), partial(fit, y), budget=0)
    row("five branches beside an outlier", f"{beside:.2f} s", against(beside / without, None))
    for levels, classes in [(50, 6), (50, 8), (50, 26)]:
        (time,) = seconds(partial(refusal, levels, classes), budget=0, rounds=1)
        row(f"refusing {levels} levels with {classes} classes", f"{time:.2f} s", "")


if __name__ == "__main__":
    main()
