"""Numbers that carry a radius, against rationals.

A radius that is too small seldom changes a last bit, and one that is too large only costs time. So
each is measured: it must cover the true error, and not be far larger.
"""

import math
import operator
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

import numpy as np
from flint import arb, fmpq, fmpq_mat

from derivations.differential.cases import Figures
from reference.data.inputs import as_numbers
from reference.exact.balls import working_precision
from reference.exact.definite import Definite
from reference.exact.digit_matrix import DigitMatrix, unit
from reference.exact.digits import join
from reference.exact.double_word import DoubleWord, products
from reference.exact.matrices import Mat
from reference.exact.products import KEPT_BITS, Product
from reference.exact.rational import rational
from reference.linear.engine.score_cells import in_digits

_exact: Any = np.frompyfunc(rational, 1, 1)


def of_double_words(random: Random) -> Figures:
    """Each operand's true value is put at either end of its radius."""
    widths = [random.choice([0, 2.0**-70, 2.0**-20, 0.2]) for _ in range(2)]
    highs = np.array([[[random.uniform(1, 2) for _ in range(3)]] * 2, [[-0.7, 1e-3, 300.1]] * 2])
    highs *= 2.0 ** random.randint(-40, 40)  # A radius must scale as its number does.
    a, b = (DoubleWord(x, x * 2.0**-54, abs(x) * w) for x, w in zip(highs, widths, strict=True))
    ends = [
        [_exact(x.high) + _exact(x.low) + _exact(x.radius * s) for s in (-1, 1)] for x in (a, b)
    ]
    operations: list[tuple[str, DoubleWord, Any]] = [
        *(
            (f.__name__, f(a, b), f)
            for f in (operator.add, operator.sub, operator.mul, operator.truediv)
        ),
        ("a size", abs(-b), lambda _, y: abs(y)),
        ("a reciprocal", 1 / b, lambda _, y: 1 / y),
        ("a root", (a * a).sqrt() if widths[0] < 0.1 else a, lambda x, _: x),
        ("a matrix product", products(a, b), lambda x, y: x.T @ y),
    ]
    for name, found, operation in operations:
        middle = _exact(found.high) + _exact(found.low)
        error = np.max([abs(operation(x, y) - middle) for x, y in product(*ends)], axis=0)
        yield _measured(
            name, error, _exact(found.radius), 8 * error.max() + abs(middle).max() / 2**90
        )


def of_fixed_point(random: Random) -> Figures:
    """Columns of floats, and of short and long fractions. The matrix lies at its radius's end."""
    places = random.choice([2, 5])
    columns: list[list[Any]] = [
        [random.gauss() * 1e9 for _ in range(6)],
        [Fraction(random.randint(-99, 99), 7) for _ in range(6)],
        [Fraction(random.randint(-(3**90), 3**90), 11) for _ in range(6)],
    ]
    X, units = in_digits([as_numbers(column, "x", 6) for column in columns], places)
    exact, ulp = _exact(np.array(columns, dtype=object)) / units[:, None], unit(places)
    roots = np.array([[fmpq(random.randint(7, 13), 13) for _ in range(3)]])
    matrix = DigitMatrix.near(roots**2 + 500 * ulp, places, 500 * ulp)
    for name, found, truth in [
        ("a square", X * X - X, exact * exact - exact),
        ("a combination", matrix @ X, roots**2 @ exact),
        ("a reciprocal", matrix.reciprocal_root(1), roots**-2),
        ("a root", matrix.reciprocal_root(2), 1 / roots),
    ]:
        error = abs(join(found.digits.astype(np.int64)) * found.last_unit - truth)
        yield _measured(f"{name} in fixed point", error, found.error, 2**18 * ulp)


def of_refinement(random: Random) -> Figures:
    """The columns' scales lie far apart, perhaps past the range of floats."""
    size, bits, step = 26, 256, random.choice([3, 30])
    X = np.array(
        [[random.randint(-99, 99) << step * j for j in range(size)] for _ in range(40)], object
    )
    matrix, right = X.T @ X, X[:1].T
    with working_precision(bits):
        balls = np.array(Definite(matrix).solve(Mat.of(right, bits), bits).entries())
    with working_precision(8 * bits):
        truth = fmpq_mat(matrix.tolist()).solve(fmpq_mat(right.tolist())).entries()
        sharp = [
            arb(x) in ball and ball.rel_accuracy_bits() > bits / 2
            for x, ball in zip(truth, balls, strict=True)
        ]
    yield "whether narrow balls hold a refined solution", sharp, [True] * size


def of_a_product(random: Random) -> Figures:
    """The logarithm of the weights' product, which is cut short after every few factors."""
    numerators = [random.randint(1, 2 ** random.randint(1, 200)) for _ in range(40)]
    denominator = random.choice([1, 7, 3**70])
    first, second = (Product().times(numerators[k::2], denominator) for k in range(2))
    with working_precision(4 * KEPT_BITS):
        ball, truth = (first * second).log(), arb(fmpq(math.prod(numerators), denominator**40))
        found = truth.log() in ball, ball.rad() < 2.0 ** (8 - KEPT_BITS)
    yield "whether a narrow ball holds the logarithm of a product", found, (True, True)


def _measured(name: str, error: Any, radius: Any, most: Any) -> tuple[str, object, object]:
    found = bool(np.all(error <= radius)), bool(np.all(radius <= most))
    return f"whether the radius of {name} covers its error, and is tight", found, (True, True)
