"""A formula's learned terms and offsets against `plain`: what they learn, and the fit to them."""

from collections.abc import Callable
from fractions import Fraction
from random import Random
from typing import Any, TypeAlias

from derivations.differential import linear
from derivations.differential.cases import Case, Figures, Model, Option, one_of
from derivations.differential.columns import EXACT, FLOATS, column, rows_of, weights
from reference.data.inputs import as_table
from reference.linear import fit_linear
from reference.linear.model_formula.learning import learned
from reference.linear.model_formula.parsing import ModelFormula
from reference.linear.model_formula.reading import parse_factor
from reference.plain.options import bases
from reference.plain.options.least_squares import least_squares
from reference.plain.options.model_formula import function_value

_Values: TypeAlias = list[Fraction]
_Term: TypeAlias = Callable[[_Values, _Values], list[_Values]]
"""From the training values and some others, the term's row at each of the others."""

_NEW_ROWS = 3
"""The last rows of a case are only predicted, so some lie beyond the boundary knots."""


def _sums(xs: _Values, highest: int) -> _Values:
    return [sum((x**k for x in xs), Fraction()) for k in range(highest + 1)]


def _knots(xs: _Values, count: int) -> _Values:
    lower, upper = min(xs), max(xs)
    return [lower, *bases.moved_inside(bases.quantiles(sorted(xs), count), lower, upper), upper]


def _center(xs: _Values, at: _Values) -> list[_Values]:
    return [[x - sum(xs, Fraction()) / len(xs)] for x in at]


def _poly(xs: _Values, at: _Values) -> list[_Values]:
    return [bases.orthogonal_polynomials(x, *bases.recurrence(_sums(xs, 6))) for x in at]


def _rounded(rows: list[_Values]) -> list[_Values]:
    return [[Fraction(float(value)) for value in row] for row in rows]


TERMS: dict[str, _Term] = {
    "center(x)": _center,
    "scale(x)": lambda xs, at: [
        [x / bases.standard_deviation(_sums(xs, 2))] for (x,) in _center(xs, at)
    ],
    "poly(x, 3)": _poly,
    "bs(x, df=4)": lambda xs, at: _rounded([bases.b_splines(x, _knots(xs, 1), 3)[1:] for x in at]),
    "bs(x, df=3, degree=1)": lambda xs, at: _rounded(
        [bases.b_splines(x, _knots(xs, 2), 1)[1:] for x in at]
    ),
    "ns(x, df=3)": lambda xs, at: _rounded(bases.natural_splines(at, _knots(xs, 2), 1)),
}
OFFSETS: dict[str, Callable[[Fraction], Fraction]] = {
    "offset(z)": lambda z: z,
    "offset(0.1 * z^2 - z)": lambda z: z**2 / 10 - z,
    "offset(z / (abs(z) + 3))": lambda z: Fraction(float(z / (abs(z) + 3))),
    "offset(log1p(abs(z)))": lambda z: Fraction(function_value("log", abs(z) + 1)),
}


def varied(random: Random) -> Case:
    """x may have many ties, but has enough different values, and a median between its ends."""
    n_rows, kinds = random.randint(10, 15), FLOATS | EXACT
    old: list[Any] = []
    while len({*old}) < 5 or old[len(old) // 2] in (old[0], old[-1]):
        x = column(random, n_rows, kinds)
        old = sorted(x[:-_NEW_ROWS])
    return Case(rows_of([x, column(random, n_rows, kinds)]), column(random, n_rows, kinds))


OPTIONS = {
    "term": one_of(1, *TERMS),
    "offset": one_of(0.6, *OFFSETS),
    "times z": one_of(0.3, True),
    "weights": Option(0.3, lambda r, case: weights(r, len(case.y) - _NEW_ROWS)),
    "intercept": one_of(0.2, False),
}

ROUTES = linear.ROUTES | {
    "linear.model_formula.arithmetic._MOST_FACTORS": [0, 2, 20, 20],
    "linear.model_formula.arithmetic._WORD_ROWS": [4],
}


def figures(_: Random, case: Case) -> Figures:
    """The formula is put together by hand, since reading its operators needs an extra."""
    options, n = case.options, len(case.y) - _NEW_ROWS
    w, first = options.get("weights"), options.get("intercept", True)
    offset, times_z = options.get("offset"), "times z" in options
    term = (*map(parse_factor, [options["term"], *["z"] * times_z]),)
    offsets = (parse_factor(offset),) if offset else ()
    data = dict(zip("xzy", [*rows_of(case.X), case.y], strict=True))
    old = {name: cells[:n] for name, cells in data.items()}
    formula = learned(ModelFormula("", parse_factor("y"), (term,), first, offsets), as_table(old))
    fit = fit_linear(old, formula, weights=w, intercept=first, exact_rank=True)

    xs, zs, ys = ([*map(Fraction, cells)] for cells in data.values())
    values = zip(TERMS[options["term"]](xs[:n], xs), zs, strict=True)
    X = [[value * z**times_z for value in row] for row, z in values]
    added = [OFFSETS[offset](z) if offset else Fraction() for z in zs]
    target = [y - a for y, a in zip(ys, added, strict=True)]
    plain = least_squares(X[:n], target[:n], w, intercept=first, exact_rank=True)
    yield "β", [fit.intercept] * first + [*fit.coef], plain.coef
    yield "the exact β", [fit.exact.intercept] * first + [*fit.exact.coef], plain.coef
    yield "the rank and RSS", (fit.rank, fit.exact.rss), (plain.rank, plain.rss)
    if not fit.inestimable:
        means = plain.predict([[Fraction(1)] * first + row for row in X])
        yield (
            "the predictions",
            fit.predict(data),
            [m + a for m, a in zip(means, added, strict=True)],
        )
        yield (
            "the residuals",
            fit.residuals(data),
            [y - m for y, m in zip(target, means, strict=True)],
        )


MODEL = Model([varied], OPTIONS, ROUTES, figures)
