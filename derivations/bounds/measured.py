"""The code that feeds the linear bounds, with its true errors measured.

A proved helper is no use if it is handed too small a radius. So the inputs here are made coarse on
purpose, and each result is compared, in rationals, with the radius that it claims.
"""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
from flint import arb, fmpq

from derivations.bounds.provers import BoundsPage, margin
from reference.exact.double_word import DoubleWord
from reference.exact.rational import fraction
from reference.exact.reals import MAX_BITS
from reference.linear import ERRORS, fit_linear
from reference.linear.design import Observations, observe
from reference.linear.engine import robust, scores
from reference.linear.engine.prediction import LinearForm, QuadraticForm
from reference.linear.engine.row_blocks import WordBlock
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
    return observe(X, y, nominal=["g", "h"], degree=2)


def share(found: DoubleWord, truth: list[fmpq]) -> Fraction:
    """The greatest error, as a share of its radius."""
    high, low, radius = (map(Fraction, x) for x in vars(found[:]).values())
    return max(
        abs(fraction(x) - a - b) / r for x, a, b, r in zip(truth, high, low, radius, strict=True)
    )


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


@page.bound("checked", scores.Scorer.__call__, scores.total)
def score_sums() -> str:
    """With two places, each column of scores is within its error of the exact one, in length. The
    rows come in three chunks, of which the last has the smallest errors by far."""
    generator, shares = np.random.default_rng(0), []
    X, y = np.hsplit(generator.normal(size=(ROWS, 3)) * np.repeat([1, 1, 1e-9], 8)[:, None], [2])
    weights, clusters = generator.uniform(1, 2, ROWS), np.arange(ROWS) % 5
    for kind in ERRORS[1:]:
        data = observe(X, y, weights, clusters if kind == "cluster" else None)

        def run(exact: scores.Scorer, data: Observations = data) -> scores.ScoreSums:
            coarse, truth = replace(exact, places=2), exact(data)
            found = scores.total(coarse(data.take(slice(k, k + 8))) for k in range(0, ROWS, 8))
            squares = (sums.whole_meat().diagonal().astype(float) for sums in (found, truth))
            shares.extend(abs(np.subtract(*map(np.sqrt, squares))) / found.errors.astype(float))
            return truth

        fit = fit_linear(X, y, weights, intercept=False)
        robust.with_sandwich(fit, ErrorOptions(kind, 3 * (kind == "HAC")), run)
    return margin(1, max(shares))
