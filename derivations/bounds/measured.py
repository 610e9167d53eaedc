"""The code that feeds the linear bounds, with its true errors measured.

A proved helper is no use if it is handed too small a radius. So the inputs here are made coarse on
purpose, and each result is compared, in rationals, with the radius that it claims.
"""

from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
from flint import arb, fmpq

from derivations.bounds.provers import BoundsPage, margin
from reference.exact.balanced import Balanced
from reference.exact.balls import working_precision
from reference.exact.definite import Definite
from reference.exact.digit_matrix import DigitMatrix
from reference.exact.double_word import DoubleWord
from reference.exact.matrices import Mat, integer_product
from reference.exact.rational import fraction
from reference.exact.reals import MAX_BITS, Real, exactly
from reference.formulas.inference import covariance_of, wald_form
from reference.linear import ERRORS, fit_linear
from reference.linear.design import Observations, observe
from reference.linear.engine import robust, scores
from reference.linear.engine.prediction import LinearForm, QuadraticForm
from reference.linear.engine.row_blocks import WordBlock
from reference.linear.fit import with_sandwich
from reference.linear.statistics.covariance import ErrorOptions

page = BoundsPage("measured", __doc__)

ROWS = 24


def table(seed: int) -> Observations:
    """Floats, long fractions and two columns of levels, with squares, at unlike scales."""
    generator = np.random.default_rng(seed)
    a, b, y = generator.normal(size=(3, ROWS)) * 10.0 ** generator.integers(-9, 9, (3, 1))
    X = {
        "a": a,
        "b": [Fraction(x) / k for k, x in enumerate(b, 1)],
        "g": np.arange(ROWS) % 5,
        "h": a > 0,
    }
    return observe(X, y, nominal=["g", "h"], degree=2 - seed % 2)


def share(found: DoubleWord, truth: list[Real]) -> Fraction:
    """The greatest error, as a share of its radius."""
    high, low, radius = (map(Fraction, x) for x in vars(found[:]).values())
    return max(
        abs(fraction(exactly(x)) - a - b) / r
        for x, a, b, r in zip(truth, high, low, radius, strict=True)
    )


def ball_share(ball: arb, truth: Real) -> Fraction:
    """The same for a ball."""
    return fraction(abs(ball.mid().fmpq() - exactly(truth)) / ball.rad().fmpq())


@page.bound("checked", LinearForm.in_words, QuadraticForm.in_words, WordBlock.of, DoubleWord.of)
def forms() -> str:
    """Residuals and quadratic forms are within their radii, where the true coefficients lie at the
    edges of their balls, and also where those have no width."""

    def shares(data: Observations, width: fmpq) -> list[Fraction]:
        *rows, y = np.array([data.column(j).exact().rationals() for j in range(data.design.width)])
        coef = np.array([fmpq(j + 1, 3) / max(abs(row)) for j, row in enumerate(rows)])
        X, columns = WordBlock.of(data), [*range(len(rows))]

        def ball(value: fmpq) -> arb:
            return arb(value * (1 + width)) + arb(value * width) * arb(0, 1)

        linear = LinearForm(data.design, columns, lambda _: [*map(ball, coef)])
        quadratic = QuadraticForm(data, columns, lambda i, j, _: ball(coef[i] * coef[j]), MAX_BITS)
        residuals = linear.in_words(data, X, residual=True)
        return [share(residuals, y - coef @ rows), share(quadratic.in_words(X), (coef @ rows) ** 2)]

    cases = product(map(table, range(6)), (fmpq(0), fmpq(1, 2**80), fmpq(1, 2**20)))
    return margin(1, max(max(shares(*case)) for case in cases))


@page.bound(
    "checked", DigitMatrix.solve, DigitMatrix.__matmul__, Balanced.inverse_form, Balanced.words
)
@working_precision(MAX_BITS)
def digit_matrices() -> str:
    """With one to three places, an inverse, a sandwich and a Wald form are within their errors."""
    generator, shares = np.random.default_rng(0), []
    for size, places in product((1, 2, 3, 6), (1, 2, 3) * 4):
        A, M, d = (
            integer_product(X.T, X)
            for X in generator.integers(2**50, size=(3, 4 * size, size)) >> np.arange(size)
        )
        scales, bread = np.array(Definite(A).scales), Mat.of(A, None).inverse()
        inverse = Balanced(
            DigitMatrix.of(A, np.add.outer(scales, scales), places).solve(), scales, fmpq(3)
        )
        sandwich, V = (
            inverse.around(Definite(M), 7),
            covariance_of(bread * 3, Mat.of(M, None) * fmpq(1, 7)),
        )
        for found, truth in (inverse, bread * 3), (sandwich, V):
            entries = product(range(size), range(size))
            shares += [ball_share(found[k], truth[k]) for k in entries]
            shares.append(share(found.words(1)[0], truth.entries()[:size]))
        form = wald_form(Mat.of(d[:, :1], None), V, Mat.solve)[0, 0]
        with suppress(np.linalg.LinAlgError):  # One place may not show that V is regular.
            shares.append(ball_share(sandwich.inverse_form(range(size), [*d[:, 0]]), form))
    return margin(1, max(shares))


@page.bound("checked", scores.Scorer.__call__, scores.total)
@patch.object(robust, "MAX_LEVELS_WITH_ERRORS", 2)
def score_sums() -> str:
    """With two places, each column of scores is within its error of the exact one, in length, and
    that error is a small share of it. The rows come in three chunks, of which the last has the
    smallest errors by far. A column of levels is absorbed, if there is one."""
    generator, shares = np.random.default_rng(0), []
    cells = generator.normal(size=(ROWS, 3)) * np.repeat([1, 1, 1e-9], 8)[:, None] * [1, 1e9, 1e-9]
    weights, clusters = generator.uniform(1, 2, ROWS), np.arange(ROWS) % 5
    for kind, nominal in product(ERRORS[1:], ([], [2])):
        X, y = np.c_[cells[:, :2], np.arange(ROWS) % 3], cells[:, 2]
        data = observe(X, y, weights, clusters if kind == "cluster" else None, nominal=nominal)

        def run(exact: scores.Scorer, data: Observations = data) -> scores.ScoreSums:
            coarse, truth = replace(exact, places=2), exact(data)
            found = scores.total(coarse(data.take(slice(k, k + 8))) for k in range(0, ROWS, 8))
            held, true = (np.sqrt(x.whole_meat().diagonal().astype(float)) for x in (found, truth))
            errors = found.errors.astype(float)
            shares.extend([*abs(held - true) / errors, *errors / true * 2**16])
            return truth

        fit = fit_linear(X, y, weights, intercept=False, nominal=nominal)
        with_sandwich(fit, ErrorOptions(kind, 3 * (kind == "HAC")), run)
    return margin(1, max(shares))
