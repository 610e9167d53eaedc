"""The pieces of the linear engine, each held to Python's integers and fractions.

A fit falls back on exact arithmetic where a piece reports too large an error, and so can be right
although the piece is wrong. These checks leave it nothing to fall back on.
"""

from fractions import Fraction
from random import Random

import numpy as np
from flint import arb, fmpq, fmpq_mat

from derivations.proof.errors import require, require_equal
from reference.data.inputs import as_numbers
from reference.exact import digits
from reference.exact.balls import working_precision
from reference.exact.definite import Definite
from reference.exact.digit_products import MANY_COLUMNS, add_square
from reference.exact.integers import over_power_of_two
from reference.exact.matrices import Mat
from reference.exact.rational import rational
from reference.linear.engine.fixed_point import Fixed, Fractions, gram, values

_ROWS = 12

_SPARE_BITS = 12
"""A bound may give away so many bits of the last place. A looser one would be of no use."""


def floats_become_integers() -> None:
    for cells in [
        [0.75, -6.0, 0.0],
        [4.0, 2.0**62],
        [2.0**63, 1.0],
        [0.1, 2.0**-70, -3e9],
        [5e-324],
    ]:
        numerators, denominator = over_power_of_two(np.array(cells))
        exact = [*map(Fraction, cells)]
        require_equal("the denominator", denominator, max(x.denominator for x in exact))
        require_equal("the numerators", numerators.tolist(), [x * denominator for x in exact])


def digits_hold_the_rows_that_fit() -> None:
    """The grid is chosen for ordinary rows. The last ones overflow, underflow, or are too long."""
    random = Random(0)
    for size, places in [(1.0, 3), (2.0**200, 3), (2.0**-90, 3)]:
        ordinary = [random.choice([-size, size]) * random.uniform(1, 2) for _ in range(_ROWS)]
        for odd in ([], [size * 2**30], [-size * 2**30], [5e-324, size * 2**-40 / 3]):
            cells = np.array([[*ordinary, 0.0, *odd]])
            grid = digits.float_grid(np.array([ordinary]))
            require_equal("the places for 53 bits", grid.places, places)
            fits = digits.split_floats(cells.copy(), grid, out := np.empty((places, *cells.shape)))
            require_equal("the rows that fit", fits.tolist(), [x not in odd for x in cells[0]])
            held = digits.join(out[:, 0, fits].astype(np.int64)) * grid.units()[0]
            require_equal("their digits' value", held.tolist(), [*map(rational, cells[0, fits])])
    for sample, places in [
        ([1.5, 300.25, 7.0, 9e4], 1),
        ([0.1, 0.3, 0.7, 0.9], 3),
        ([1e-3, 1e9], 5),
    ]:
        grid = digits.float_grid(cells := np.array([sample]))
        fits = digits.split_floats(cells, grid, np.empty((grid.places, *cells.shape)))
        require_equal(f"the places for {sample}", (grid.places, fits.all()), (places, True))


def integers_become_short_digits() -> None:
    random = Random(3)
    for bits in (21, 22, 43, 62, 130):
        cells = [
            2**bits - 1,
            1 - 2**bits,
            *(random.randint(-(2**bits) + 1, 2**bits - 1) for _ in range(_ROWS)),
        ]
        out = np.empty((digits.integer_grid(1, 2**bits - 1).places, len(cells)))
        digits.split_integers(np.array(cells, dtype=object if bits > 62 else np.int64), out)
        require_equal("the digits' value", digits.join(out.astype(np.int64)).tolist(), cells)
        require(abs(out).max() <= digits.LARGEST_DIGIT, f"a digit of {bits} bits is too large")


def products_of_places_are_exact() -> None:
    """Karatsuba's identity is used for small digits, and avoided for the largest."""
    generator, width = np.random.default_rng(0), MANY_COLUMNS
    for n_rows, least, in_use in [(40, -digits.LARGEST_DIGIT, 0.005), (600, 2**21 - 9, 1)]:
        whole = generator.integers(least, digits.LARGEST_DIGIT, (3 * width + 2, n_rows))
        whole[-1 - width : -1] *= generator.random((width, n_rows)) < in_use
        found = np.zeros((len(whole),) * 2, dtype=np.int64)
        add_square(found, whole.astype(float), slice(1, 1 + 3 * width), places=3)
        wrong = found - whole @ whole.T
        by_place = wrong[1:-1, 1:-1].reshape(3, width, 3, width)
        joined = [sum(by_place[a, :, t - a] for a in range(3) if 0 <= t - a < 3) for t in range(5)]
        edges = wrong[[0, -1]].any() or wrong[:, [0, -1]].any()
        require(
            not (any(map(np.any, joined)) or edges), f"the products over {n_rows} rows are wrong"
        )


def fixed_point_keeps_its_bounds() -> None:
    random = Random(1)
    columns: list[list[float] | list[Fraction]] = [
        [random.gauss() * 1e9 for _ in range(_ROWS)],
        [Fraction(random.randint(-99, 99), 7) for _ in range(_ROWS)],
        [Fraction(random.randint(-(3**90), 3**90), 11) for _ in range(_ROWS)],
    ]
    exact = np.array([[*map(rational, column)] for column in columns])
    matrix = np.array([[fmpq(random.randint(-99, 99), 13) / abs(x).max() for x in exact]] * 2)
    for places in (2, 5):
        one = fmpq(digits.BASE) ** places
        fixed = Fixed.of([as_numbers(column, "x", _ROWS) for column in columns], places)
        short = Fixed.of([as_numbers(range(_ROWS), "x", _ROWS)], places)
        codes = np.arange(_ROWS) % 5
        looked_up = Fixed.looked_up(exact, codes, places)
        ulps = np.array([int((x * one).floor()) + 300 for x in exact[1]], dtype=object)
        radii: Fractions = abs(matrix) * np.array(500 / one)
        for what, found, truth in [
            ("a column", fixed, exact),
            ("a square", fixed * fixed, exact * exact),
            ("a product", fixed * short, exact * np.arange(_ROWS)),
            ("a combination", fixed.combined(matrix + radii, radii), matrix @ exact),
            ("a looked-up column", looked_up.beside(fixed), np.vstack([exact[:, codes], exact])),
            ("a column of ulps", Fixed.from_ulps(ulps, places, 301), exact[1:2]),
        ]:
            _require_close(what, found, truth)
        held = values(fixed.digits, fixed.scales)
        require((gram(fixed.digits, fixed.scales) == held @ held.T).all(), "a Gram matrix is wrong")


def _require_close(what: str, found: Fixed, truth: Fractions) -> None:
    bounds, missed = found.errors(), abs(values(found.digits, found.scales) - truth).max(axis=1)
    require((missed <= bounds).all(), f"{what} is off by {missed}, but its bound is {bounds}")
    require(abs(found.digits).max() <= digits.BASE / 2, f"a digit of {what} is too large")
    useful = abs(truth).max(axis=1) * 2**_SPARE_BITS / fmpq(digits.BASE) ** found.places
    require((bounds <= useful).all(), f"the bound of {what} is too loose")


def refined_solutions_are_enclosed() -> None:
    """The columns' scales lie far apart, and in the second matrix past the range of floats."""
    random, size, bits = Random(2), 26, 256
    for step in (3, 30):
        X = np.array(
            [[random.randint(-99, 99) << step * j for j in range(size)] for _ in range(40)],
            dtype=object,
        )
        matrix, right = X.T @ X, X.T @ np.array([[random.randint(0, 99)] for _ in X], dtype=object)
        exact, definite = fmpq_mat(matrix.tolist()), Definite(matrix)
        require(definite.approximate is not None, "floats fail on a well-conditioned matrix")
        with working_precision(bits):
            balls = definite.solve(Mat.of(right, bits), bits).entries()
            rough = definite.rough_inverse(0, size - 1)
        pairs = zip(balls, exact.solve(fmpq_mat(right.tolist())).entries(), strict=True)
        last = exact.solve(fmpq_mat([[int(j == size - 1)] for j in range(size)]))[0, 0]
        with working_precision(8 * bits):
            for ball, truth, least in [*((*pair, bits // 2) for pair in pairs), (rough, last, 10)]:
                require(arb(truth) in arb(ball), f"{ball} does not hold the solution")
                require(arb(ball).rel_accuracy_bits() > least, f"{ball} is too wide")
