"""The bases that a formula can make of one column: orthogonal polynomials and splines, as in R.

Each has two halves. The first learns a few numbers from the training values, such as the knots.
The second gives the basis at any x from those numbers alone, so it serves new rows too.

>>> knots = [Fraction(0), *quantiles([0, 1, 2, 3, 4], 1), Fraction(4)]
>>> [str(value) for value in b_splines(Fraction(1), knots, degree=2)]
['1/4', '5/8', '1/8', '0']
"""

from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, floor

from reference.plain.options.model_formula import function_value


def standard_deviation(sums: Sequence[Fraction]) -> Fraction:
    """From n, Σx and Σx², with the divisor n − 1. The root is rounded to the nearest float."""
    n, total, squares = sums
    return _root((squares - total**2 / n) / (n - 1))


def recurrence(sums: Sequence[Fraction]) -> tuple[list[Fraction], list[Fraction]]:
    """The centres a and scales b of the polynomials that are orthonormal on some values.

    `sums` is n, Σx, Σx², … up to twice the degree. The orthogonal polynomials with a leading 1 obey
    pⱼ₊₁ = (x − aⱼ)pⱼ − bⱼ²pⱼ₋₁, and so do the sums Σpⱼxᵏ, from which the next a and b follow. That
    is Chebyshev's algorithm. Each a and b is exact until it is rounded to the nearest float.
    """
    centres, scales = [], [_root(sums[0])]
    last, row = [Fraction(k == 0) for k in range(len(sums))], [*sums]  # row[k] is Σpⱼxʲ⁺ᵏ
    while len(row) > 1:
        a, b_squared = row[1] / row[0] - last[1] / last[0], row[0] / last[0]
        following = [row[k] - a * row[k - 1] - b_squared * last[k] for k in range(2, len(row))]
        last, row = row, following
        centres.append(Fraction(float(a)))
        scales.append(_root(row[0] / last[0]))
    return centres, scales


def orthogonal_polynomials(
    x: Fraction, centres: Sequence[Fraction], scales: Sequence[Fraction]
) -> list[Fraction]:
    """R's poly: q₁(x), q₂(x), …, where q₀ = 1/b₀ and bⱼ₊₁qⱼ₊₁ = (x − aⱼ)qⱼ − bⱼqⱼ₋₁."""
    q = [Fraction(0), 1 / scales[0]]
    for j, centre in enumerate(centres):
        q.append(((x - centre) * q[-1] - scales[j] * q[-2]) / scales[j + 1])
    return q[2:]


def quantiles(ordered: Sequence[float | Fraction], count: int) -> list[Fraction]:
    """So many quantiles at equal steps. Between two values they are interpolated, as in R."""
    positions = [Fraction(k * (len(ordered) - 1), count + 1) for k in range(1, count + 1)]
    return [
        (1 - p % 1) * Fraction(ordered[floor(p)]) + p % 1 * Fraction(ordered[ceil(p)])
        for p in positions
    ]


def moved_inside(knots: list[Fraction], lower: Fraction, upper: Fraction) -> list[Fraction]:
    """Where many values tie, a quantile may be a boundary. It moves ⅛ of the way to the next."""
    for end in (lower, upper):
        next_knot = min((k for k in knots if k != end), key=lambda k: abs(k - end), default=end)
        knots = [end + (next_knot - end) / 8 if knot == end else knot for knot in knots]
    return knots


def b_splines(
    x: Fraction, knots: Sequence[Fraction], degree: int, derivative: int = 0
) -> list[Fraction]:
    """All the B-splines at x, or a derivative of each, by the recursion of Cox and de Boor.

    The first and last knots are the boundaries. Beyond them, the outer polynomials go on.
    """
    t = [*[knots[0]] * degree, *knots, *[knots[-1]] * degree]
    interval = degree + bisect_right(knots[1:-1], x)
    values = [Fraction(i == interval) for i in range(len(t) - 1)]
    for d in range(1, degree + 1):
        s = [value and value / (t[i + d] - t[i]) for i, value in enumerate(values)]
        if d > degree - derivative:
            values = [d * (s[i] - s[i + 1]) for i in range(len(s) - 1)]
        else:
            values = [(x - t[i]) * s[i] + (t[i + d + 1] - x) * s[i + 1] for i in range(len(s) - 1)]
    return values


def natural_splines(
    xs: Sequence[Fraction], knots: Sequence[Fraction], first: int
) -> list[list[Fraction]]:
    """R's ns at each x: cubic splines with no curvature at the boundaries, and straight beyond.

    They combine the B-splines from the `first` on. Two reflections turn those so that only the
    first two have any curvature at a boundary, and these are dropped.
    """
    left, right = (b_splines(end, knots, 3, derivative=2)[first:] for end in (knots[0], knots[-1]))
    mirror = _mirror(left)
    second_mirror = _mirror(_reflected(right, mirror)[1:])
    rows = []
    for x in xs:
        edge = min(max(x, knots[0]), knots[-1])
        tangents = zip(b_splines(edge, knots, 3), b_splines(edge, knots, 3, 1), strict=True)
        row = [value + (x - edge) * slope for value, slope in tangents][first:]
        rows.append(_reflected(_reflected(row, mirror)[1:], second_mirror)[1:])
    return rows


def _mirror(v: list[Fraction]) -> list[Fraction]:
    """The normal of Householder's mirror, which reflects v onto the first axis."""
    length = _root(_dot(v, v))
    return [v[0] + (length if v[0] >= 0 else -length), *v[1:]]


def _reflected(v: list[Fraction], normal: list[Fraction]) -> list[Fraction]:
    share = 2 * _dot(v, normal) / _dot(normal, normal)
    return [a - share * b for a, b in zip(v, normal, strict=True)]


def _dot(u: list[Fraction], v: list[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(u, v, strict=True) if a and b), Fraction(0))


def _root(square: Fraction) -> Fraction:
    return Fraction(function_value("sqrt", square))
