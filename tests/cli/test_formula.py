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
