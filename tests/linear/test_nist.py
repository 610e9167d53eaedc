"""NIST's certified regressions and analyses of variance, to all 15 digits."""

import csv
import json
from dataclasses import asdict
from decimal import Decimal

import numpy as np
import pytest

from reference import fit_linear

REGRESSIONS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
REGRESSIONS += [f"Wampler{k}" for k in range(1, 6)]
ANALYSES = ["SiRstv", "AtmWtAg", *(f"SmLs0{k}" for k in range(1, 10))]


def read(folder, name):
    with (folder / f"{name}.csv").open() as file:
        _, *rows = csv.reader(file)
    cells = np.array([[*map(Decimal, row)] for row in rows])
    return cells[:, 1:], cells[:, 0], json.loads((folder / "certified.json").read_text())[name]


def digits(figure):
    return [*map(digits, figure)] if isinstance(figure, list | tuple) else f"{float(figure):.14e}"


def figures(summary):
    found = asdict(summary) | asdict(summary.anova)
    return found | {
        "coefficients": summary.coefficients,
        "standard_errors": summary.standard_errors,
    }


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("name", REGRESSIONS)
def test_regression(shared, name):
    X, y, certified = read(shared / "data/nist", name)
    del certified["columns"]
    options = {key: certified.pop(key) for key in ("intercept", "degree")}
    certified |= certified.pop("anova")
    fit = fit_linear(X, y, **options)
    found = figures(fit.summary(digits=15))
    assert len(certified) == 11
    assert {k: digits(found[k]) for k in certified} == {k: digits(x) for k, x in certified.items()}
    assert fit_linear(X.astype(float), y.astype(float), decimals=True, **options).exact == fit.exact


def test_printing_the_nearest_float_would_miss_a_digit(shared):
    X, y, certified = read(shared / "data/nist", "Pontius")
    fit, slope = fit_linear(X, y, degree=2), certified["coefficients"][1]
    assert digits(fit.coef[0]) != digits(slope)
    assert f"{float(slope):.15g}" in str(fit.summary(digits=15))


@pytest.mark.parametrize("name", ANALYSES)
def test_analysis_of_variance(shared, name):
    X, y, certified = read(shared / "data/nist_anova", name)
    found = figures(fit_linear(X.astype(int), y, nominal=[0]).summary(digits=15))
    assert len(certified) == 9
    for key, value in certified.items():
        ours = key.replace("between", "regression").replace("within", "residual")
        assert digits(found[ours]) == digits(value), key
