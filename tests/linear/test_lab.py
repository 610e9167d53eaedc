"""The regression lab of An Introduction to Statistical Learning, and robust errors, beside R."""

import json
import shutil
import subprocess
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reference.linear import ERRORS, fit_formula

BOSTON = [
    "crim",
    "zn",
    "indus",
    "chas",
    "nox",
    "rm",
    "age",
    "dis",
    "rad",
    "tax",
    "ptratio",
    "b",
    "lstat",
    "medv",
]
FORMULAS = {
    "boston": [
        "medv ~ lstat",
        "medv ~ lstat + age",
        "medv ~ .",
        "medv ~ . - age",
        "medv ~ lstat * age",
        "medv ~ lstat + I(lstat^2)",
        "medv ~ poly(lstat, 5, raw = TRUE)",
        "medv ~ log(rm)",
    ],
    "carseats": ["Sales ~ . + Income:Advertising + Price:Age"],
}


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-7)


@pytest.fixture(scope="module")
def tables(shared):
    folder = shared / "data" / "published"
    boston = pd.read_csv(folder / "housing.data", sep=r"\s+", names=BOSTON)
    return {"boston": boston, "carseats": pd.read_csv(folder / "Carseats.csv")}


@pytest.fixture(scope="module")
def r(shared):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    command = ["Rscript", Path(__file__).with_name("lab.R"), shared / "data" / "published"]
    asked = json.dumps({**FORMULAS, "boston_names": BOSTON})
    ran = subprocess.run(command, input=asked, capture_output=True, text=True, timeout=120)
    if "there is no package called" in ran.stderr:
        pytest.skip("R lacks jsonlite or sandwich")
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


@pytest.mark.parametrize(("name", "formula"), [(n, f) for n in FORMULAS for f in FORMULAS[n]])
def test_each_model_of_the_lab(tables, r, name, formula):
    table, expected = tables[name], r[name][formula]
    fit = fit_formula(formula, table)
    s, found = fit.summary(), fit.influence(table)
    close([astuple(row)[1:5] for row in s.rows], expected["table"])
    close([(row.lower, row.upper) for row in s.rows], expected["confint"])
    whole = s.residual_sd, s.r_squared, s.adjusted_r_squared, s.f, s.log_likelihood
    close(whole, expected["whole"])
    for kind in ("confidence", "prediction"):
        close(np.transpose(astuple(fit.intervals(table[:3], kind))), expected[kind])
    close([astuple(row)[1:] for row in fit.anova()], expected["anova"])
    by_row = found.residuals, found.leverage, found.studentized, found.cooks_distance
    close(np.transpose(by_row), expected["influence"])
    close([*fit.vif().values()], expected["vif"])


def test_the_quadratic_against_the_line(tables, r):
    line, curve = (fit_formula(FORMULAS["boston"][k], tables["boston"]) for k in (0, 5))
    close(astuple(curve.test(line))[:2], r["nested"])


@pytest.mark.parametrize("errors", ERRORS[1:])
def test_robust_errors_with_weights_are_those_of_sandwich(tables, r, errors):
    options = {"cluster": {"clusters": "rad"}, "HAC": {"lags": 5}}.get(errors, {})
    fit = fit_formula("medv ~ lstat + rm + chas", tables["boston"], "dis", errors=errors, **options)
    close(fit.covariance(), r["robust"][errors])
