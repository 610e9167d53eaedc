"""Formulas as people type them in R and statsmodels, and what their terms learn from the rows."""

import json
import pickle
import shutil
import subprocess
from fractions import Fraction

import dask.dataframe as dd
import mpmath
import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from reference import Accumulator, CollinearityWarning, InputError, fit_formula
from reference.exact.balls import working_precision
from reference.exact.double_word import DoubleWord
from reference.linear.model_formula import functions
from reference.linear.model_formula.parsing import parse_formula
from reference.models import load, save
from reference.models.values import restore_design, store_design
from reference.plain.options import bases
from reference.plain.options.model_formula import function_value
from tests.linear.test_formula import DATA, columns, table

NEW = table(12, seed=1).assign(x=np.linspace(0.2, 3.5, 12))
"""Rows that the fits never saw, some of them beyond the boundary knots."""

IN_R = """
library(splines); files <- commandArgs(TRUE); d <- read.csv(files[1]); new <- read.csv(files[2])
answer <- function(text) {
  fit <- lm(as.formula(text), d)
  list(coef = unname(coef(fit)), errors = unname(sqrt(diag(vcov(fit)))),
       r_squared = summary(fit)$r.squared, fitted = unname(fitted(fit)),
       new = unname(predict(fit, new, interval = "prediction")))
}
cat(jsonlite::toJSON(lapply(readLines(file("stdin")), answer), digits = NA))
"""

AS_IN_R = [
    "y ~ factor(k) * x + as.factor(g)",
    "y ~ relevel(factor(k), ref = '8') + relevel(factor(f), 'c')",
    "log10(y) ~ log2(x) + log1p(z) + abs(x - 2) + log(z, 10) + log(x + z, base = 2)",
    "y ~ I(x > 1.4) * z + I(k == 6)",
    "y ~ x + I((x - 2) * (x >= 2)) + I(z < 1 | !(k != 4) & x <= 2) + factor(z > 2)",
    "y ~ I(f == 'b'):x + I('p' != g)",
    "I(f == 'a') ~ x",
    "y ~ f / x",
    "y ~ f / g / z",
    "y ~ (f + g) / x - 1",
    "y ~ x + offset(z)",
    "log(y) ~ f * x + offset(log(z)) + offset(k / 10)",
    "y ~ 0 + x + offset(2 * x)",
    "y ~ scale(x) * g + scale(log(z), scale = FALSE)",
    "y ~ poly(x, 3) + poly(z, degree = 2):g",
    "y ~ poly(x) + poly(log(z), 5)",
    "y ~ bs(x, df = 5) + ns(z, df = 4)",
    "y ~ bs(x) + ns(z)",
    "y ~ ns(x, 2) * g + bs(z, 4, degree = 1)",
    "y ~ ns(x, df = 3) + bs(z, knots = c(1, 2), degree = 2)",
    "y ~ 0 + ns(x, df = 5, intercept = TRUE)",
    "y ~ 0 + bs(x, df = 7, intercept = TRUE)",
    "y ~ ns(x, knots = 2) + bs(z, df = 5, Boundary.knots = c(0, 4))",
    "y ~ ns(x, df = 4, Boundary.knots = c(1, 2.5))",
]


def from_r(folder, formulas, data):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    data.to_csv(folder / "data.csv", index=False)
    NEW.to_csv(folder / "new.csv", index=False)
    (folder / "lm.R").write_text(IN_R)
    command = ["Rscript", *(folder / name for name in ("lm.R", "data.csv", "new.csv"))]
    run = subprocess.run(command, input="\n".join(formulas) + "\n", text=True, capture_output=True)
    assert not run.returncode, run.stderr
    return zip(formulas, json.loads(run.stdout), strict=True)


def coefficients(fit):
    return [fit.intercept] * fit.has_intercept + fit.coef.tolist()


def test_fits_and_new_rows_agree_with_r(tmp_path):
    for formula, theirs in from_r(tmp_path, AS_IN_R, DATA):
        save(fit := fit_formula(formula, DATA), tmp_path / "model.json")
        assert load(tmp_path / "model.json") == fit == pickle.loads(pickle.dumps(fit))
        found = load(tmp_path / "model.json").intervals(NEW, "prediction")
        assert found.estimate.tolist() == fit.predict(NEW).tolist()
        ours = {
            "coef": coefficients(fit),
            "errors": np.sqrt(fit.covariance().diagonal()),
            "fitted": fit.influence(DATA).fitted,
            "new": np.transpose([found.estimate, found.lower, found.upper]),
        }
        if fit.has_intercept and "offset" not in formula:  # Elsewhere R has conventions of its own.
            ours["r_squared"] = fit.summary().r_squared
        for name, value in ours.items():
            np.testing.assert_allclose(value, theirs[name], 1e-9, err_msg=f"{name} of {formula}")


def test_a_term_learns_from_rows_that_lack_other_values_as_in_r(tmp_path):
    data = DATA.assign(y=DATA.y.where(DATA.x > 1), z=DATA.z.where(DATA.k != 4))
    for formula, theirs in from_r(tmp_path, ["y ~ ns(x, 3) + scale(z)"], data):
        fit = fit_formula(formula, data, drop_missing=True)
        np.testing.assert_allclose(coefficients(fit), theirs["coef"], 1e-9)


@pytest.mark.parametrize(
    "formula",
    [
        "np.log(y) ~ np.sqrt(x) + np.exp(z) + np.abs(x - 2) + np.log1p(k)",
        "y ~ np.power(x, 3) + np.square(z) + np.log2(Q('k')) + np.log10(x)",
        "y ~ center(x) + I(center(x) ** 2) + center(z):center(k)",
        "y ~ I((x > 1) & (z < 2)) + x",
        "y ~ bs(x, df=6, degree=2, lower_bound=0, upper_bound=4)",
        "y ~ 0 + bs(z, knots=[1, 2], include_intercept=True, lower_bound=0, upper_bound=4)",
    ],
)
def test_fits_and_new_rows_agree_with_statsmodels(formula):
    ours, theirs = fit_formula(formula, DATA), smf.ols(formula, DATA).fit()
    np.testing.assert_allclose(coefficients(ours), theirs.params, 1e-9)
    np.testing.assert_allclose(ours.predict(NEW), theirs.predict(NEW), 1e-9)


LEARNING = "scale(y) ~ poly(x, 2) + ns(z, 3):g + bs(scale(x * z), df=4) + offset(center(k))"


def test_what_is_learned_depends_on_no_order_and_no_chunks():
    whole, shuffled = fit_formula(LEARNING, DATA, errors="HC1"), DATA.sample(frac=1, random_state=0)
    lazy = dd.from_pandas(shuffled.reset_index(drop=True), npartitions=7)
    for data in (shuffled, lazy, pl.DataFrame(shuffled.to_dict("list"))):
        assert fit_formula(LEARNING, data, errors="HC1") == whole
    assert whole.predict(NEW[:1]) == whole.predict(NEW)[0]


@pytest.mark.parametrize("term", ["scale(x)", "ns(x, 3)"])
def test_one_pass_refuses_a_term_that_learns(term):
    with pytest.raises(InputError, match="must first see all the rows"):
        Accumulator().add(DATA, parse_formula(f"y ~ {term}", list(DATA)))


@pytest.mark.parametrize(
    ("learning", "raw"),
    [("poly(x, 4)", "poly(x, 4, raw=TRUE)"), ("scale(x) * center(z)", "x * z")],
)
def test_a_change_of_basis_is_exact(learning, raw):
    first, second = fit_formula(f"y ~ {learning}", DATA), fit_formula(f"y ~ {raw}", DATA)
    assert first.exact.rss == second.exact.rss
    assert first.predict(NEW).tolist() == second.predict(NEW).tolist()


def test_an_offset_is_exact_and_added_before_rounding():
    fit = fit_formula("y ~ x + offset(z)", DATA)
    assert fit.exact == fit_formula("I(y - z) ~ x", DATA).exact
    assert fit.summary().r_squared == fit_formula("I(y - z) ~ x", DATA).summary().r_squared
    exact = [fit.exact.intercept + fit.exact.coef[0] * Fraction(x) for x in DATA.x]
    exact = [value + Fraction(z) for value, z in zip(exact, DATA.z, strict=True)]
    assert fit.predict(DATA).tolist() == [*map(float, exact)]
    residuals = [float(Fraction(y) - value) for y, value in zip(DATA.y, exact, strict=True)]
    assert fit.residuals(DATA).tolist() == fit.residuals(DATA, DATA.y).tolist() == residuals


def test_the_engines_splines_are_the_plain_ones_rounded_once(effort):
    for seed in range(4 * effort):
        data = table(15, seed).round(seed % 4 + 1)
        xs = [*map(Fraction, data.x)]
        knots = [min(xs), *bases.quantiles(sorted(xs), 2), max(xs)]
        expected = {
            "bs(x, 5)": [bases.b_splines(x, knots, 3)[1:] for x in xs],
            "ns(x, 3)": bases.natural_splines(xs, knots, 1),
        }
        for term, rows in expected.items():
            found = [*zip(*columns(f"y ~ {term}", data)[0].values(), strict=True)]
            assert found == [tuple(map(float, row)) for row in rows]


def test_r_squared_with_an_offset_is_that_of_r_for_the_target_less_the_offset(tmp_path):
    ((_, theirs),) = from_r(tmp_path, ["I(y - log(z)) ~ x"], DATA)
    found = fit_formula("y ~ x + offset(log(z))", DATA).r_squared
    np.testing.assert_allclose(found, theirs["r_squared"], 1e-12)


@pytest.mark.parametrize(
    ("typed", "meant"), [("splines::ns(x, 3)", "ns(x, 3)"), ("I(x**0.5)", "sqrt(x)")]
)
def test_other_spellings(typed, meant):
    assert fit_formula(f"y ~ {typed}", DATA).exact == fit_formula(f"y ~ {meant}", DATA).exact


def test_a_mistyped_column_gets_the_nearest_name():
    with pytest.raises(InputError, match="no such column; it has 'Price'"):
        fit_formula("y ~ log(price)", {"y": [1], "Price": [1]})


@pytest.mark.parametrize("errors", ["classical", "HC1"])
def test_deferred_sums_fit_as_their_exact_cells_do(errors):
    """Several blocks of rows, with a few far-off values that wait for a later sweep."""
    x, z, y = np.random.default_rng(0).normal([50, 0, 0], 9, (2500, 3)).T.copy()
    x[::400], z[7::300] = 1e-30, 1e40
    exact = [[*map(Fraction, cells)] for cells in (x, z, y)]
    mean = sum(exact[0]) / len(x)
    rows = [
        (a - mean, (a - mean) * b, a**3 - b / 10, c - b) for a, b, c in zip(*exact, strict=True)
    ]
    options = {"errors": errors, "exact_rank": True}
    stated = fit_formula("t ~ a + b + c", np.array(rows), names=[*"abct"], **options)
    formula = "y ~ center(x) + I(center(x) * z) + I(x^3 - z / 10) + offset(z)"
    fit = fit_formula(formula, {"x": x, "z": z, "y": y}, **options)
    assert fit.exact == stated.exact
    assert fit.covariance().tolist() == stated.covariance().tolist()


def test_exp_rounds_as_the_plain_statement_does(effort):
    generator, count = np.random.default_rng(0), 1000 * effort
    xs = [*generator.uniform(-760, 709, count), *generator.normal(0, 3e-3, count), 0.0, 1e-300]
    found = columns("y ~ exp(x)", {"x": xs, "y": [0] * len(xs)})[0]["exp(x)"]
    assert found == [function_value("exp", x) for x in xs]


@pytest.mark.parametrize("name", ["log", "exp"])
def test_a_first_attempt_encloses_the_true_value(name):
    """Rounded values would seldom show a radius that is too small, so this looks at the words."""
    xs = 1 + np.random.default_rng(0).uniform(-1, 1, 2000) * np.repeat([1e-3, 0.9], 1000)
    with np.errstate(all="ignore"), working_precision(128):
        words = functions.in_words(name, DoubleWord.exact(xs))
    with mpmath.workprec(200):
        for x, high, low, radius in zip(xs, words.high, words.low, words.radius, strict=True):
            assert abs(getattr(mpmath, name)(x) - high - low) <= radius < 2**-60 * abs(high)


def test_a_first_attempt_decides_the_logs_of_huge_and_tiny_values():
    xs = [3e-305, 3e270, 1e308]
    with np.errstate(all="ignore"), working_precision(128):
        found = functions.in_words("log", DoubleWord.exact(xs)).rounded()
    assert found.tolist() == [function_value("log", x) for x in xs]


def test_a_quantile_on_the_boundary_moves_inside():
    """The quartiles are 0, 2 and 6, and from version 4.3 R moves the first to 2/8."""
    data = {"x": [0, 0, 0, 1, 2, 4, 6, 7, 9], "y": [1, 2, 4, 3, 7, 5, 9, 8, 6]}
    stated = fit_formula("y ~ ns(x, knots=c(0.25, 2, 6))", data)
    assert fit_formula("y ~ ns(x, 4)", data).exact == stated.exact


def test_splines_that_add_up_to_one_are_dependent_on_the_intercept():
    with pytest.warns(CollinearityWarning):
        assert fit_formula("y ~ bs(x, df=6, intercept=TRUE)", DATA).rank == 6


@pytest.mark.parametrize(
    "cells", [[0.1, 0.2, 0.3], np.float32([0.1, 0.2, 0.3]), [Fraction(k, 10) for k in (1, 2, 3)]]
)
def test_a_cell_equals_the_constant_that_it_was_typed_as(cells):
    found = columns("y ~ I(x > 0.1) + I(x >= 0.3) + I(x == 0.2)", {"x": cells, "y": [0] * 3})[0]
    assert [*found.values()] == [[0, 1, 1], [0, 0, 1], [0, 1, 0]]


def test_integers_are_compared_exactly():
    found = columns(f"y ~ I(x > {2**60})", {"x": [2**60, 2**60 + 1], "y": [0, 0]})[0]
    assert [*found.values()] == [[0, 1]]


@pytest.mark.parametrize(
    ("name", "function"),
    [("log10", mpmath.log10), ("log2", lambda x: mpmath.log(x, 2)), ("log1p", mpmath.log1p)],
)
def test_logarithms_are_correctly_rounded(name, function):
    values = [1, 1000, 1024, Fraction(1, 100), 1 + Fraction(1, 10**60), 5e-324, *DATA.x]
    with mpmath.workprec(2000):
        expected = [float(function(mpmath.mpmathify(x))) for x in values]
    found = columns(f"y ~ {name}(x)", {"x": values, "y": [0] * len(values)})[0]
    assert found[f"{name}(x)"] == expected


@pytest.mark.parametrize(
    "damage", [[], [["1", "2"]], [["3", "2", "1"]], [["1", "1", "3"]], [["1", "2", "3"]] * 2]
)
def test_damaged_knots_are_refused(damage):
    stored = store_design(fit_formula("y ~ ns(x, 2)", DATA).moments.design)
    stored.formula.learned = damage
    with pytest.raises(InputError, match="formula"):
        restore_design(stored)


@pytest.mark.parametrize("name", ["log", "log10", "log1p", "sqrt"])
def test_the_first_attempt_rounds_as_the_plain_statement_does(name, effort):
    """Near 1 a logarithm is small, so the terms that its series leaves out matter most there."""
    generator, count = np.random.default_rng(0), 1000 * effort
    floats = [*generator.lognormal(0, 9, count), *(1 + generator.uniform(-3e-3, 3e-3, count))]
    for xs in (floats, [Fraction(k, 1000) for k in range(1, 1 + count)], [1e-300, 1.5, 1.7e308]):
        found = columns(f"y ~ {name}(x)", {"x": xs, "y": [0] * len(xs)})[0][f"{name}(x)"]
        arguments = (Fraction(x) + (name == "log1p") for x in xs)
        assert found == [function_value(name.removesuffix("1p"), x) for x in arguments]
