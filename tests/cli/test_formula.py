"""A formula tells the reader what it knows of a file's columns."""

import pytest

from reference import fit_formula
from reference.models import load


def fitted(exactfit, formula, text):
    ran = exactfit("linear a.csv --save m.json --formula", formula, a=text)
    assert ran.status == 0, ran.err
    return load("m.json")


@pytest.mark.parametrize(
    ("factor", "terms"),
    [("C(code)", ("code[1.10]", "code[1.2]")), ("C(code, 1.10)", ("code[1.1]", "code[1.2]"))],
)
def test_declared_levels_keep_their_spelling(exactfit, factor, terms):
    text = "code,y\n1.1,1\n1.1,2\n1.10,5\n1.10,6\n1.2,3\n1.2,4\n"
    assert fitted(exactfit, f"y ~ {factor}", text).terms == terms


def test_a_header_of_numbers_that_the_formula_names(exactfit):
    fit = fitted(exactfit, "`2020` ~ `2019`", "2019,2020\n1,3\n2,5\n4,9\n")
    assert (fit.intercept, *fit.coef) == (1, 2)


@pytest.mark.parametrize("formula", ["y ~ b + b:x", "y ~ b + I(b * x) + x", "b ~ x + y"])
def test_booleans_mean_the_same_in_a_file_and_in_memory(exactfit, formula):
    data = {"b": [False] * 3 + [True] * 3, "x": [1, 2, 3] * 2, "y": [2, 4, 6, 1, 2, 4]}
    text = "b,x,y\n" + "".join(f"{b},{x},{y}\n" for b, x, y in zip(*data.values(), strict=True))
    fit, own = fitted(exactfit, formula, text), fit_formula(formula, data)
    assert (fit.terms, fit.exact) == (own.terms, own.exact)
    if formula.startswith("y"):
        assert fit.predict(data).tolist()[:3] == own.predict(data).tolist()[:3] == [2, 4, 6]


def test_terms_learn_from_the_whole_file_and_predict_from_the_model(exactfit):
    """The file has several chunks, and a missing target in the row that has the largest x."""
    xs = [k * k % 1009 for k in range(20_000)]
    data = {"x": [*xs, 2000], "z": [*range(20_001)], "y": [*(x * x % 101 for x in xs), None]}
    rows = zip(*data.values(), strict=True)
    text = "x,z,y\n" + "".join(f"{x},{z},{'' if y is None else y}\n" for x, z, y in rows)
    formula = "y~ns(x,3)+scale(z)+offset(z/7)"
    ran = exactfit(f"linear a.csv --drop-missing --save m.json --formula {formula}", a=text)
    own = fit_formula(formula, data, drop_missing=True)
    assert (ran.status, load("m.json").exact) == (0, own.exact)
    predicted = exactfit("predict m.json b.csv", b="x,z\n5,3\n").rows[1][-1]
    assert float(predicted) == own.predict({"x": [5], "z": [3]})[0]


@pytest.mark.parametrize(
    ("hypothesis", "heading"),
    [
        ("g[b] = g[c>=1]", "g[b] = g[c>=1]"),
        ("g[c>=1]", "g[c>=1] = 0"),
        ("ns(log(x), knots=c(1))", "ns(log(x), knots=c(1)) = 0"),
    ],
)
def test_a_heading_states_the_hypothesis_that_was_tested(exactfit, hypothesis, heading):
    rows = "".join(f"{x},{['a', 'b', 'c>=1'][x % 3]},{x**3 % 11}\n" for x in range(1, 13))
    options = "y ~ g + ns(log(x), knots=c(1))", "--test", hypothesis
    ran = exactfit("linear a.csv --formula", *options, a=f"x,g,y\n{rows}")
    assert f"Test of {heading}\n" in ran.out
