"""Least squares in `Fraction`s by orthogonal projection. It shares nothing with the library."""

import math
from dataclasses import dataclass
from fractions import Fraction


def nearest(value):
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def exact(values):
    values = values.tolist() if hasattr(values, "tolist") else values
    return [exact(x) if isinstance(x, list) else Fraction(x) for x in values]


def dot(u, v, weights=None):
    terms = zip(u, v, weights or [1] * len(u), strict=True)
    return sum((a * b * w for a, b, w in terms if a and b), Fraction(0))


def less(u, share, v):
    return [a - share * b for a, b in zip(u, v, strict=True)]


@dataclass
class Answer:
    """Lists have the intercept first, if there is one."""

    coef: list
    rank: int
    estimable: list
    inverse: list
    """A generalised inverse of XᵀWX."""
    fitted: list
    rss: Fraction


def weights_or_ones(weights, y):
    return [1] * len(y) if weights is None else weights


def least_squares(X, y, weights=None, intercept=True, degree=1):
    """Gram–Schmidt on the columns gives one solution and the null space. Projecting the null
    space out of the slopes then gives the shortest."""
    counted = [row for row, w in zip(exact(X), weights_or_ones(weights, y), strict=True) if w]
    values = [len({*c}) - 1 if intercept else len({*c} - {0}) for c in zip(*counted, strict=True)]
    powers = [(j, k + 1) for j, most in enumerate(values) for k in range(min(degree, most or 1))]
    rows = [[1] * intercept + [row[j] ** k for j, k in powers] for row in exact(X)]
    y, weights, size = exact(y), None if weights is None else exact(weights), len(rows[0])
    basis, null = [], []  # each with its recipe in the original columns
    for j, column in enumerate(zip(*rows, strict=True)):
        recipe = [Fraction(i == j) for i in range(size)]
        for other, other_recipe, length in basis:
            share = dot(column, other, weights) / length
            column, recipe = less(column, share, other), less(recipe, share, other_recipe)
        if length := dot(column, column, weights):
            basis.append((column, recipe, length))
        else:
            null.append(recipe)

    coef = [Fraction(0)] * size
    for column, recipe, length in basis:
        coef = less(coef, -dot(y, column, weights) / length, recipe)
    slopes, done = [0] * intercept + [1] * (size - intercept), []
    for direction in null:
        for other in done:
            share = dot(direction, other, slopes) / dot(other, other, slopes)
            direction = less(direction, share, other)
        done.append(direction)
        share = dot(coef, direction, slopes) / dot(direction, direction, slopes)
        coef = less(coef, share, direction)

    def constant(direction):
        """Whether a dependence is only that of a constant column on the intercept."""
        return intercept and sum(map(bool, direction[1:])) == 1

    fitted = [dot(row, coef) for row in rows]
    errors = less(y, 1, fitted)
    return Answer(
        coef=coef,
        rank=len(basis),
        estimable=[not any(d[j] for d in null if j or not constant(d)) for j in range(size)],
        inverse=[
            [sum(r[i] * r[j] / length for _, r, length in basis) for j in range(size)]
            for i in range(size)
        ],
        fitted=fitted,
        rss=dot(errors, errors, weights),
    )
