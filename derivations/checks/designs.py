"""Fits of formulas and of merged chunks, held to the derived gradient on columns built by hand."""

from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from fractions import Fraction
from importlib.util import find_spec
from operator import mul
from random import Random
from warnings import catch_warnings

from derivations.checks.datasets import Dataset, fractions
from derivations.checks.linear import Regression, as_column, coefficients
from derivations.proof.errors import Inapplicable, require, require_equal
from derivations.proof.evaluate import MatrixFormula, as_matrix, nearest_float
from reference.data.inputs import Data
from reference.exact.rational import fraction
from reference.linear import Accumulator, CollinearityWarning, LinearFit, fit_formula, fit_linear
from reference.linear.model_formula.factors import parse_factor
from reference.linear.model_formula.parsing import ModelFormula, parse_formula
from reference.plain.options import model_formula as plain

_ROWS, _LEVELS = 18, "abc"

_DECIMALS = Context(prec=60)
"""For logarithms and roots, before they are rounded to floats."""

_TEXT = "sqrt(y^2 + 1) ~ x * C(g, 'b') + I(x^2 / 3) + log(x^2 + 2)"
_TERMS = "x", "C(g, 'b')", "I(x^2 / 3)", "log(x^2 + 2)", "x:C(g, 'b')"


def formula(target: str, *terms: str, intercept: bool = True) -> ModelFormula:
    """A formula that is expanded by hand, so that it is fitted even without formulaic."""
    factors = tuple(tuple(map(parse_factor, term.split(":"))) for term in terms)
    return ModelFormula(f"{target} ~ {' + '.join(terms)}", parse_factor(target), factors, intercept)


def formula_is_fitted(gradient: MatrixFormula, data: Dataset) -> str:
    """Each chunk has one level, so no chunk alone knows the design."""
    problem, x, y = _first_column(data)
    model = formula("sqrt(y^2 + 1)", *_TERMS)
    if find_spec("formulaic"):
        require_equal("the expanded formula", parse_formula(_TEXT, ["x", "g", "y"]), model)
    chunks = [
        ({"x": x[k::3], "y": y[k::3], "g": [level] * len(x[k::3])}, model)
        for k, level in enumerate(_LEVELS)
    ]
    rows = []
    for i, value in enumerate(x):
        indicators = [Fraction(i % 3 == k) for k in (0, 2)]
        functions = [value**2 / 3, _rounded(_DECIMALS.ln, value**2 + 2)]
        rows.append([Fraction(1), value, *indicators, *functions, *(value * d for d in indicators)])
    target = [_rounded(_DECIMALS.sqrt, value**2 + 1) for value in y]
    _require_optimal(gradient, rows, target, _merged(chunks, degree=1))
    return f"{problem.extent}, in 3 chunks"


def columns_are_built(gradient: MatrixFormula) -> None:
    """With no intercept, the first factor with levels keeps them all."""
    random, n = Random(0), 16
    u, v, y = ([Fraction(random.randint(1, 40), 4) for _ in range(n)] for _ in range(3))
    levels = [i % 3 for i in range(n)]
    data = {"u": u, "v": v, "y": y, "g": levels, "w": [2] * n}
    g = [[Fraction(level == k) for level in levels] for k in (1, 0, 2)]
    powers = [[b**k for b in v] for k in (1, 2)]
    exps = [_rounded(_DECIMALS.exp, -a) for a in u]
    ratios = [Fraction(float(a / b)) for a, b in zip(u, v, strict=True)]
    products = [[*map(mul, u, column)] for column in powers]
    rows = [[*row] for row in zip(*g, *powers, exps, ratios, *products, strict=True)]

    terms: Sequence[str] = (
        "C(g, 1)",
        "poly(v, 2, raw=TRUE)",
        "exp(-u)",
        "I(u / v)",
        "poly(v, 2, raw=TRUE):u",
    )
    fits = [fit_linear(data, formula("y", *terms, intercept=False), intercept=False)]
    if find_spec("formulaic"):
        text = f"y ~ 0 + {terms[0]} + ({terms[1]} + u)^2 - u + {terms[2]} + {terms[3]}"
        fits.append(fit_formula(text, data, weights="w"))
    for fit in fits:
        _require_optimal(gradient, rows, y, fit)
        errors = (as_column(y) - as_matrix(rows) * coefficients(fit)).entries()
        expected = [nearest_float(fraction(error)) for error in errors]
        require_equal("the residuals", fit.residuals(data).tolist(), expected)

    # A function inside another is rounded first. This root lies just between two floats.
    flags = [bool(level) for level in levels]
    tie = Fraction(2**53 + 1, 2**53)
    other = {"f": flags, "u": [*map(float, u)], "t": [(tie * 2**i) ** 2 for i in range(n)], "y": y}
    terms = "C(f, Treatment(TRUE))", "I(+1 + exp(-u))", "sqrt(t)", "C(f, Treatment(TRUE)):u"
    columns: list[list[int | Fraction]] = [
        [not f, 1 + e, 2**i, a * f, a * (not f)]
        for i, (f, e, a) in enumerate(zip(flags, exps, u, strict=True))
    ]
    rows = [[Fraction(cell) for cell in (1, *row)] for row in columns]
    _require_optimal(gradient, rows, y, fit_linear(other, formula("y", *terms)))

    plain_data: dict[str, list[Fraction] | plain.Levels] = {"u": u}
    plain_data["g"] = plain.Levels(levels, order=[1, 0, 2])
    for intercept in (False, True):
        matrix = plain.design_matrix(plain.crossed([("g",)], [("u",)]), plain_data, intercept)
        by_hand = [*g[intercept:], u, *([*map(mul, u, column)] for column in g[1:])]
        require_equal("the plain columns", [*matrix.values()], by_hand)
    require_equal("the plain exp", [plain.function_value("exp", -a) for a in u], exps)


def chunks_agree_on_powers(gradient: MatrixFormula, data: Dataset) -> str:
    """One column has two values and another three, but each chunk has just one of the latter."""
    problem, _, y = _first_column(data)
    if len(y) < 2 * len(_LEVELS):
        raise Inapplicable("it has too few rows")
    flag, three = ([Fraction(i % count) for i in range(len(y))] for count in (2, 3))
    chunks = [({"flag": flag[k::3], "three": three[k::3]}, y[k::3]) for k in range(3)]
    fit = _merged(chunks, degree=2)
    require_equal("the terms", fit.terms, ("flag", "three", "three^2"))
    rows = [[Fraction(1), a, b, b**2] for a, b in zip(flag, three, strict=True)]
    _require_optimal(gradient, rows, y, fit)
    return f"{problem.extent}, in 3 chunks"


def _first_column(data: Dataset) -> tuple[Regression, list[Fraction], list[Fraction]]:
    problem = Regression.of(data.select(range(min(1, len(data.X.columns)))), _ROWS)
    if len(problem.data) < len(_LEVELS) or not problem.data.X.columns:
        raise Inapplicable("it has too few rows or columns")
    return problem, fractions(problem.data.X.columns[0]), fractions(problem.data.y)


def _merged(chunks: Sequence[tuple[Data, Data]], degree: int) -> LinearFit:
    first, *others = (Accumulator(degree=degree, exact_rank=True).add(*chunk) for chunk in chunks)
    with catch_warnings(action="ignore", category=CollinearityWarning):
        return sum(others, first).fit()


def _rounded(function: Callable[[Decimal], Decimal], x: Fraction) -> Fraction:
    return Fraction(float(function(_DECIMALS.divide(x.numerator, x.denominator))))


def _require_optimal(
    gradient: MatrixFormula, rows: list[list[Fraction]], y: list[Fraction], fit: LinearFit
) -> None:
    require_equal("the number of terms", len(fit.terms) + fit.has_intercept, len(rows[0]))
    entries = gradient(as_matrix(rows), as_column(y), coefficients(fit))
    require(not any(entries), "the derived gradient is not zero at the fitted coefficients")
