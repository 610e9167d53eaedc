"""Formulas against R's `lm`, against their plain statement, and on text that is no formula."""

import json
import math
import pickle
import random
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import dask.dataframe as dd
import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest

from reference import Accumulator, CollinearityWarning, InputError, fit_formula, fit_linear
from reference.data.inputs import as_table
from reference.linear.design import observe
from reference.linear.model_formula.learning import learned
from reference.linear.model_formula.parsing import parse_formula
from reference.models import load, save
from reference.models.values import restore_design, store_design
from reference.plain.options import model_formula as plain
from reference.plain.options.least_squares import least_squares

# Some of these formulas have dependent columns, in R too.
pytestmark = pytest.mark.filterwarnings("ignore::reference.CollinearityWarning")


def table(n_rows=90, seed=0):
    generator = np.random.default_rng(seed)
    numbers = {name: generator.uniform(0.5, 3, n_rows) for name in ("y", "x", "z")}
    levels = {"f": "abc", "g": "pq", "h": "uv"}
    labels = {name: generator.choice(list(text), n_rows) for name, text in levels.items()}
    return pd.DataFrame(numbers | labels | {"k": generator.choice([4, 6, 8], n_rows)})


DATA = table()


def columns(formula, data):
    """The fitted columns by name, and the target, as `Fraction`s."""
    model = learned(parse_formula(formula, list(data)), as_table(data))
    rows = observe(data, model)

    def exact(index):
        return [Fraction(int(x.p), int(x.q)) for x in rows.column(index).exact().rationals()]

    fitted = rows.design.fitted_columns(model.intercept)[model.intercept :]
    return {rows.design.name(j): exact(j) for j in fitted}, exact(rows.design.width - 1)


def random_formula(generator):
    def part(depth):
        if not depth or generator.random() < 0.3:
            return generator.choice(["x", "z", "f", "g", "h", "log(z)", "I(x^2)"])
        return f"({part(depth - 1)}{generator.choice('+*:/')}{part(depth - 1)})"

    return f"y ~ {part(2)} + {part(2)} - {part(1)} + x{generator.choice(['', '', ' - 1', ' + 0'])}"


IN_R = """
d <- read.csv(commandArgs(TRUE)[1]); C <- function(x, base) relevel(factor(x), as.character(base))
answer <- function(text) {
  fit <- lm(as.formula(text), d); X <- model.matrix(fit)
  list(X = unname(X), fitted = unname(fitted(fit)), coef = unname(coef(fit)),
       term = attr(X, "assign"))
}
cat(jsonlite::toJSON(lapply(readLines(file("stdin")), answer), digits = NA, na = "null"))
"""


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_columns_terms_and_fits_agree_with_r(tmp_path, effort):
    generator = random.Random(0)
    formulas = [
        *("y ~ .", "y ~ . - z - 1", "y ~ 1", "y ~ (x + f + g)^2", "y ~ f:g", "y ~ f:g - 1"),
        *("log(y) ~ x * f + I(z^2) + C(k, 6)", "sqrt(y + x) ~ exp(-z) + I(x/z) + I(-x^2 * 2)"),
        *("y ~ poly(x, 3, raw=TRUE) * g", "y ~ x:f + x:g", "y ~ C(f, 'b'):x + x", "y ~ f*g*h"),
        *("y ~ 0 + x + x:f", "y ~ I(z^-2) + I((x - 1.5) / 3) + poly(log(z), 2, raw=TRUE)"),
        *(random_formula(generator) for _ in range(25 * effort)),
    ]
    DATA.to_csv(tmp_path / "data.csv", index=False)
    (tmp_path / "lm.R").write_text(IN_R)
    command = ["Rscript", tmp_path / "lm.R", tmp_path / "data.csv"]
    run = subprocess.run(command, input="\n".join(formulas) + "\n", text=True, capture_output=True)
    assert not run.returncode, run.stderr
    for formula, theirs in zip(formulas, json.loads(run.stdout), strict=True):
        fit = fit_formula(formula, DATA)
        first, design = int(fit.has_intercept), fit.moments.design
        ours = np.array([[1] * len(DATA)] * first + [*columns(formula, DATA)[0].values()], float)
        np.testing.assert_allclose(ours.T, theirs["X"], 1e-12, 1e-13, err_msg=formula)
        effects = enumerate(design.effects(fit.has_intercept), 1)
        assert [k for k, effect in effects for _ in effect.columns] == theirs["term"][first:]
        np.testing.assert_allclose(fit.predict(DATA), theirs["fitted"], 1e-7, err_msg=formula)
        if None not in theirs["coef"]:
            np.testing.assert_allclose(fit.coef, theirs["coef"][first:], 1e-6, err_msg=formula)


def test_the_engine_equals_the_plain_statement(effort):
    for seed in range(12 * effort):
        generator, data = random.Random(seed), table(14, seed)
        given = {name: plain.Categorical([*data[name]], sorted({*data[name]})) for name in "fg"}
        given["x"], given["I(x^2)"] = [*data.x], [Fraction(x) ** 2 for x in data.x]
        given["log(z)"] = [plain.function_value("log", z) for z in data.z]
        names = generator.sample(list(given), 4)
        a, b, c, d = ([(name,)] for name in names)
        pattern, terms = generator.choice(
            [
                ("{} * {} + {} + {}", plain.crossed(a, b) + c + d),
                ("{} + {}:({} + {})", a + plain.interactions(b, c + d)),
                ("({} + {}) * {} + {}", plain.crossed(a + b, c) + d),
                ("({} + {}) / {} + {}", plain.nested(a + b, c) + d),
                ("{}:{}:{} + {}", plain.interactions(plain.interactions(a, b), c) + d),
            ]
        )
        intercept = generator.random() < 0.6
        formula = f"sqrt(y) ~ {pattern.format(*names)}" + " - 1" * (not intercept)
        matrix = plain.design_matrix(terms, given, intercept)
        target = [plain.function_value("sqrt", y) for y in data.y]
        assert columns(formula, data) == (matrix, target), formula
        expected = least_squares([*zip(*matrix.values(), strict=True)], target, None, intercept)
        fit = fit_formula(formula, data)
        assert (fit.terms, list(fit.exact.coef)) == (tuple(matrix), expected.coef[intercept:])


@pytest.mark.parametrize("name", ["log", "exp", "sqrt"])
def test_functions_are_correctly_rounded(name):
    tie = (1 + Fraction(1, 2**53)) ** 2
    values = [Fraction(1), Fraction(1, 10), tie, tie + Fraction(1, 2**300), Fraction(709)]
    values += [1 + Fraction(1, 10**60), Fraction(5e-324), *map(Fraction, DATA.x)]
    with mpmath.workprec(2000):
        expected = [float(getattr(mpmath, name)(mpmath.mpmathify(x))) for x in values]
    ours = columns(f"y ~ {name}(x)", {"x": values, "y": [0] * len(values)})[0][f"{name}(x)"]
    assert ours == expected == [plain.function_value(name, x) for x in values]


def test_arithmetic_is_exact_and_a_quotient_by_a_column_is_rounded_once():
    x, z = Fraction(0.1), Fraction(3)
    found = columns("y ~ x:z + I(x^3 - 0.1) + I(x/3) + I(x/z*7)", {"x": [0.1], "z": [3], "y": [0]})
    expected = [x**3 - Fraction(1, 10), x / 3, float(x / z * 7), x * z]
    assert [cell for (cell,) in found[0].values()] == expected


FORMULA = "log(y) ~ x * f + g:h + C(k, 6) + I(z^2)"


def test_any_chunks_and_any_kind_of_table_give_the_same_fit():
    whole, total = fit_formula(FORMULA, DATA), Accumulator()
    for _, chunk in DATA.groupby(["k", "f"]):
        total.add(chunk, parse_formula(FORMULA, list(chunk)))
    assert total.fit() == whole == pickle.loads(pickle.dumps(whole))
    lists = DATA.to_dict("list")
    for data in (lists, pl.DataFrame(lists), dd.from_pandas(DATA, npartitions=7)):
        assert fit_formula(FORMULA, data) == whole
    array = fit_formula("y ~ x * z", DATA[["z", "y", "x"]].to_numpy(), names=["z", "y", "x"])
    assert array == fit_formula("y ~ x * z", DATA)


def test_a_polynomial_has_no_power_that_repeats_the_lower_ones(tmp_path):
    data, total = DATA.assign(flag=DATA.g == "p"), Accumulator()
    formula = "y ~ poly(k, 4, raw=TRUE) + poly(flag, 2, raw=TRUE) * x"
    fit = fit_formula(formula, data)
    assert (fit.terms, fit.inestimable) == (("k", "k^2", "flag", "x", "flag:x"), ())
    for _, chunk in data.groupby("k"):
        total.add(chunk, parse_formula(formula, list(chunk)))
    save(fit, tmp_path / "model.json")
    assert total.fit() == fit == load(tmp_path / "model.json")


def test_exact_powers_are_kept_and_rounded_logs_are_dependent():
    years = DATA.assign(year=2000 + 10 * DATA.x)
    assert fit_formula("y ~ poly(year, 7, raw=TRUE)", years).rank == 8
    with pytest.warns(CollinearityWarning, match=r"log\(x \* z\)"):
        assert fit_formula("y ~ log(x) + log(z) + log(x * z)", DATA).rank == 3


def test_names_of_terms_and_of_awkward_columns():
    data = DATA.rename(columns={"x": "class", "z": "floor area", "y": "log.y"})
    fit = fit_formula("log.y ~ class:g + log(`floor area`) + C(k, ref=8)", data)
    assert fit.terms == ("log(`floor area`)", "k[4]", "k[6]", "class:g[p]", "class:g[q]")


def test_unused_columns_may_hold_anything_and_a_dot_leaves_out_the_weights():
    data = DATA.assign(when=pd.Timestamp(0), gap=math.nan)
    assert fit_formula("y ~ x", data).coef == fit_linear(DATA[["x"]], DATA.y).coef
    weighted = fit_formula("y ~ .", DATA[["y", "x", "z"]], weights="z")
    assert weighted.exact == fit_linear(DATA[["x"]], DATA.y, DATA.z).exact


def test_rows_that_are_left_out_are_not_evaluated_and_keep_their_numbers():
    data = {"x": [None, 0, 1, 2, 4], "y": [1, 2, 3, 4, 5]}
    assert fit_formula("y ~ log(x)", data, [1, 0, 1, 1, 1], drop_missing=True).n_rows == 3
    with pytest.raises(InputError, match=r"row 1: log\(x\) takes the log of a number that is not"):
        fit_formula("y ~ log(x)", data, drop_missing=True)


def test_residuals_find_the_target_and_refuse_one_of_unknown_scale():
    fit = fit_formula(FORMULA, DATA)
    expected = np.log(DATA.y) - fit.predict(DATA.drop(columns="y"))
    np.testing.assert_allclose(fit.residuals(DATA), expected, atol=1e-14)
    with pytest.raises(InputError, match="either scale"):
        fit.residuals(DATA, DATA.y)


def test_a_saved_formula_opens_without_formulaic_and_runs_no_code(tmp_path, monkeypatch):
    fit, path = fit_formula(FORMULA, DATA), tmp_path / "model.json"
    save(fit, path)
    monkeypatch.setitem(sys.modules, "formulaic.parser", None)
    assert load(path) == fit
    assert load(path).predict(DATA).tolist() == fit.predict(DATA).tolist()
    stored = store_design(fit.moments.design)
    stored.formula.factors[0] = "print(x)"
    with pytest.raises(InputError, match="the function print is not supported"):
        restore_design(stored)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ np.floor(x)", "the function np.floor is not supported"),
        ("y ~ __import__('os')", "the function __import__ is not supported"),
        ("y ~ log(x, 3)", "the base must be 2 or 10"),
        ("y ~ np.log(x, 2)", "np.log takes one"),
        ("y ~ sqrt(x, 2)", "sqrt takes only x"),
        ("y ~ poly(x, z, degree=2)", "poly takes only x, degree, raw"),
        ("y ~ poly(k, 3)", r"poly\(k, 3\) needs more different values"),
        ("y ~ scale(x - x)", "needs more different values"),
        ("y ~ ns(0 * x, 3)", "needs different values"),
        ("y ~ ns(f, 3)", "'f' holds levels"),
        ("y ~ bs(x, 2)", "df must be a whole number from 3"),
        ("y ~ bs(x, knots=7)", "not between its boundaries"),
        ("y ~ log(ns(x))", "ns cannot stand inside"),
        ("y ~ z:offset(x)", "cannot be part of an interaction"),
        ("y ~ scale(log(x - 1))", r"row \d+: scale.* takes the log"),
        ("y ~ x^2", r"write a power as I\(x\^2\)"),
        ("y ~ (x - x) / z", "within no term"),
        ("y ~ f %in% g", "%in% is not supported"),
        ("y ~ x | f", r"\| is not supported"),
        ("y ~ (x > 1)", "as does a comparison"),
        ("y ~ I(1 < x < 2)", "cannot be chained"),
        ("y ~ I(k == '4')", "compares numbers with text"),
        ("y ~ I(f > 'a')", "text is no number"),
        ("y ~ I(x^1.5)", "a power must be a whole number"),
        ("y ~ 2 * x", "a number is no term"),
        ("y ~ z + (x - 1)", "outside any bracket"),
        ("y ~ w", "'w', but the data has no such column"),
        ("y ~ x z", "out of place"),
        ("y ~", "a term is missing"),
        ("y ~ log(x", "does not close"),
        ("y + z ~ x", "one target"),
        ("~ x", "one target"),
        ("f ~ x", "'f' holds levels"),
        ("y ~ log(f)", "'f' holds levels"),
        ("y ~ y + x", "both sides"),
        ("y ~ 0", "no terms"),
        ("y ~ k + C(k)", "both in"),
        ("y ~ C(f, 'z')", "no row has the baseline"),
        ("y ~ I(1 / (k - 4))", "divides by zero"),
        ("y ~ sqrt(-x)", "square root of a negative"),
        ("y ~ exp(1000 * x)", "too large for a float"),
        ("y ~ I(((x^50)^50)^50)", "past the limit"),
        ("y ~ I(x * 1e9999)", "past the limit"),
        ("y ~ C(x):C(z):f:g:h:C(k)", "past the limit"),
        pytest.param(
            "y ~ " + "*".join(f"I(x^{k})" for k in range(40)), "past the limit", id="2^40"
        ),
    ],
)
def test_what_is_refused_is_named(formula, message):
    with pytest.raises(InputError, match=message):
        fit_formula(formula, DATA)


def test_any_text_is_fitted_or_refused(effort):
    words = (
        "x z f k . 0 1 2 0.5 + + - * : ^ ** ( ) ) , = ~ / I( C( log( exp( poly( raw=T 'a' ` ' é \0"
        " ns( bs( scale( offset( df=4 c( > == & ! [ ] np.power( Q("
    )
    starts = ["x * f + I(z ^ 2 - 1 / x) - 1", "C(f , 'a' ) : poly(x , 2 , raw=T ) + ( k + . ) ^ 2"]
    starts += ["f / ns( x , 2 ) + offset( scale( z ) ) + I( x > 1 & f == 'a' ) + poly( z , 2 )"]
    generator, data, fitted = random.Random(0), DATA.head(6), 0
    for _ in range(500 * effort):
        parts = f"y ~ {generator.choice(starts)}".split()
        for _ in range(generator.randint(1, 3)):
            place = generator.randrange(len(parts))
            new = generator.choices(words.split(), k=generator.randint(0, 2))
            parts[place : place + generator.randint(0, 2)] = new
        try:
            fitted += bool(columns(" ".join(parts), data))
        except InputError:
            continue
    assert fitted > 10 * effort


@pytest.mark.parametrize("terms", ["x - -z", "x - + - z", "x * -z", "x:-z"])
def test_a_minus_after_another_operator_is_refused(terms):
    with pytest.raises(InputError, match="a - straight after another operator"):
        fit_formula(f"y ~ {terms}", DATA)


def test_deep_brackets_and_long_sums_need_no_recursion():
    names = [f"v{k}" for k in range(1100)]
    assert len(parse_formula("y ~ " + "x:(" * 1100 + "x" + ")" * 1100, "xy").terms) == 1
    assert len(parse_formula("y ~ " + "+".join(names), [*names, "y"]).terms) == 1100


def test_a_boolean_that_an_earlier_release_saved_stays_a_number():
    fit = load(Path(__file__).with_name("version2") / "boolean.json")
    assert fit.terms == ("b", "b:x")
    assert fit.predict({"b": [False, True], "x": [1, 2]}).tolist() == [4, 7 / 3]


def test_products_of_digits_equal_products_of_fractions():
    """So many rows go to the BLAS. One of them is too far off for the others' grid."""
    data = table(300).assign(big=np.arange(300) * 2**53 + 1, tenth=Fraction(1, 10))
    data.loc[7, "x"] = 1e-40
    fit = fit_formula("y ~ x:z + x:z:k + big:k + x:tenth:g", data, "z")
    x, z, k, big = ([*map(Fraction, data[name])] for name in ("x", "z", "k", "big"))
    rows = [
        [x[i] * z[i], big[i] * k[i], x[i] * z[i] * k[i], *(x[i] / 10 * (g == s) for s in "pq")]
        for i, g in enumerate(data.g)
    ]
    expected = fit_linear(rows, data.y, data.z)
    assert fit.exact == expected.exact
    assert fit.predict(data).tolist() == expected.predict(rows).tolist()
